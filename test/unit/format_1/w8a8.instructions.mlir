builtin.module {
  func.func @w8a8(%x: memref<?x1000xi8> {ascend.dims = ["m"]}, %w: memref<600x1000xi8>, %bias: memref<600xi32>, %scales: memref<600xf32>, %out: memref<?x600xf16> {ascend.dims = ["m"]}, %scales_words: memref<600xi64> {ascend.prepared = {times = [3 : i64], scales = "nearest"}}) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32 : i64} {
    %scale_table = memref.alloc() {ascend.address = 0 : i64} : memref<1x512xi64, #ascend.space<fb>>
    %bias_table = memref.alloc() {ascend.address = 0 : i64} : memref<1x1024xi32, #ascend.space<bt>>
    %acc = memref.alloc() {ascend.address = 0 : i64} : memref<1x65536xi32, #ascend.space<l0c>>
    %bias_l1 = memref.alloc() {ascend.address = 0 : i64} : memref<2x256xi32, #ascend.space<l1>>
    %x_l1 = memref.alloc() {ascend.address = 2048 : i64} : memref<2x98304xi8, #ascend.space<l1>>
    %w_l1 = memref.alloc() {ascend.address = 198656 : i64} : memref<2x98304xi8, #ascend.space<l1>>
    %x_l0a = memref.alloc() {ascend.address = 0 : i64} : memref<2x32768xi8, #ascend.space<l0a>>
    %w_l0b = memref.alloc() {ascend.address = 0 : i64} : memref<2x32768xi8, #ascend.space<l0b>>
    %scales_words_l1 = memref.alloc() {ascend.address = 395264 : i64} : memref<2x256xi64, #ascend.space<l1>>
    %block = ascend.block_idx
    %c0 = arith.constant 0 : index
    %passes_part = memref.dim %out, %c0 : memref<?x600xf16>
    %c255 = arith.constant 255 : index
    %passes_part_1 = arith.addi %passes_part, %c255 : index
    %c8 = arith.constant 8 : index
    %passes_part_2 = arith.shrsi %passes_part_1, %c8 : index
    %c3 = arith.constant 3 : index
    %passes_part_3 = arith.muli %passes_part_2, %c3 : index
    %c31 = arith.constant 31 : index
    %passes_part_4 = arith.addi %passes_part_3, %c31 : index
    %passes_part_5 = arith.subi %passes_part_4, %block : index
    %c5 = arith.constant 5 : index
    %passes = arith.shrsi %passes_part_5, %c5 : index
    %c1 = arith.constant 1 : index
    %c384 = arith.constant 384 : index
    %c32 = arith.constant 32 : index
    %c256 = arith.constant 256 : index
    %c1000 = arith.constant 1000 : index
    %c127 = arith.constant 127 : index
    %c7 = arith.constant 7 : index
    %c128 = arith.constant 128 : index
    %c600 = arith.constant 600 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c9 = arith.constant 9 : index
    %c98304 = arith.constant 98304 : index
    %c256000 = arith.constant 256000 : index
    %c32768 = arith.constant 32768 : index
    %c15 = arith.constant 15 : index
    %c153600 = arith.constant 153600 : index
    %c16 = arith.constant 16 : index
    ascend.init
    ascend.disable_dma_atomic
    ascend.set_mmad_direction_n
    ascend.set_l0c_copy_config
    ascend.set_l0c_copy_nz_para
    scf.for %tile_pass = %c0 to %passes step %c1 {
      %tile_part = arith.muli %tile_pass, %c32 : index
      %tile = arith.addi %block, %tile_part : index
      %i_part = arith.divsi %tile, %c3 : index
      %i = arith.muli %i_part, %c256 : index
      %j_part = arith.remsi %tile, %c3 : index
      %j = arith.muli %j_part, %c256 : index
      %rows_part = arith.subi %passes_part, %i : index
      %rows = arith.minsi %c256, %rows_part : index
      %columns_part = arith.subi %c600, %j : index
      %columns = arith.minsi %c256, %columns_part : index
      %0 = arith.addi %columns, %c3 : index
      %len_burst = arith.shrsi %0, %c2 : index
      %1 = arith.muli %len_burst, %c4 : index
      %l1_slot = arith.andi %tile_pass, %c1 : index
      %l1_slot_part = arith.muli %tile_pass, %c3 : index
      %l0a_slot_part = arith.muli %tile_pass, %c9 : index
      %mutex_id = arith.addi %l1_slot, %c7 : index
      %is_small = arith.cmpi slt, %rows, %c32 : index
      %bias_l1_at = arith.muli %l1_slot, %c256 : index
      %x_at_part = arith.muli %i_part, %c256000 : index
      %w_at_part = arith.muli %j_part, %c256000 : index
      %m_step_part = arith.addi %rows, %c15 : index
      %m_step = arith.shrsi %m_step_part, %c4 : index
      %m_step_part_1 = arith.addi %columns, %c15 : index
      %m_step_1 = arith.shrsi %m_step_part_1, %c4 : index
      %len_burst_1 = arith.muli %m_step_1, %c2 : index
      %len_burst_part = arith.addi %1, %c15 : index
      %len_burst_part_1 = arith.shrsi %len_burst_part, %c4 : index
      %len_burst_2 = arith.muli %len_burst_part_1, %c2 : index
      %out_at_part = arith.muli %i_part, %c153600 : index
      %out_at = arith.addi %out_at_part, %j : index
      %src_stride = arith.muli %m_step, %c16 : index
      ascend.lock MTE2, %l1_slot
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 1
      ascend.copy_gm2l1_nd2nz %bias_l1[%bias_l1_at], %bias[%j], loop1_src_stride = 2400, n_value = 1, d_value = %columns
      ascend.unlock MTE2, %l1_slot
      ascend.lock MTE1, %l1_slot
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 256
      scf.for %k_pass = %c0 to %c3 step %c1 {
        %k = arith.muli %k_pass, %c384 : index
        %is_first = arith.cmpi eq, %k, %c0 : index
        %passes_part_6 = arith.subi %c1000, %k : index
        %passes_part_7 = arith.minsi %c384, %passes_part_6 : index
        %passes_part_8 = arith.addi %passes_part_7, %c127 : index
        %passes_1 = arith.shrsi %passes_part_8, %c7 : index
        %l1_slot_part_1 = arith.addi %l1_slot_part, %k_pass : index
        %l1_slot_1 = arith.andi %l1_slot_part_1, %c1 : index
        %l0a_slot_part_1 = arith.muli %k_pass, %c3 : index
        %l0a_slot_part_2 = arith.addi %l0a_slot_part, %l0a_slot_part_1 : index
        %is_last = arith.cmpi eq, %k_pass, %c2 : index
        %2 = arith.subi %passes_1, %c1 : index
        %mutex_id_1 = arith.addi %l1_slot_1, %c2 : index
        %x_l1_at = arith.muli %l1_slot_1, %c98304 : index
        %x_at = arith.addi %x_at_part, %k : index
        %w_at = arith.addi %w_at_part, %k : index
        ascend.lock MTE2, %mutex_id_1
        ascend.copy_gm2l1_nd2nz %x_l1[%x_l1_at], %x[%x_at], loop1_src_stride = 1000, n_value = %rows, d_value = %passes_part_7
        ascend.copy_gm2l1_nd2nz %w_l1[%x_l1_at], %w[%w_at], loop1_src_stride = 1000, n_value = %columns, d_value = %passes_part_7
        ascend.unlock MTE2, %mutex_id_1
        ascend.lock MTE1, %mutex_id_1
        scf.for %s_pass = %c0 to %passes_1 step %c1 {
          %s = arith.muli %s_pass, %c128 : index
          %is_first_1 = arith.cmpi eq, %s, %c0 : index
          %is_first_2 = arith.andi %is_first, %is_first_1 : i1
          %depth_part = arith.subi %passes_part_7, %s : index
          %depth = arith.minsi %c128, %depth_part : index
          %l0a_slot_part_3 = arith.addi %l0a_slot_part_2, %s_pass : index
          %l0a_slot = arith.andi %l0a_slot_part_3, %c1 : index
          %is_last_1 = arith.cmpi eq, %s_pass, %2 : index
          %is_last_2 = arith.andi %is_last, %is_last_1 : i1
          %mutex_id_2 = arith.addi %l0a_slot, %c4 : index
          %x_l0a_at = arith.muli %l0a_slot, %c32768 : index
          %k_start_position = arith.muli %s_pass, %c4 : index
          %k_step_part = arith.addi %depth, %c31 : index
          %k_step = arith.shrsi %k_step_part, %c5 : index
          %unit_flag_mode = arith.select %is_last_2, %c3, %c2 : index
          ascend.lock MTE1, %mutex_id_2
          ascend.copy_l12l0a %x_l0a[%x_l0a_at], %x_l1[%x_l1_at], k_start_position = %k_start_position, m_step = %m_step, k_step = %k_step, src_stride = 16, dst_stride = %m_step
          ascend.copy_l12l0b %w_l0b[%x_l0a_at], %w_l1[%x_l1_at], k_start_position = %k_start_position, m_step = %m_step_1, k_step = %k_step, src_stride = 16, dst_stride = %m_step_1
          ascend.unlock MTE1, %mutex_id_2
          scf.if %is_first_2 {
            ascend.lock MTE1, 6
            ascend.copy_l12bt %bias_table, %bias_l1[%bias_l1_at], len_burst = %len_burst_1
            ascend.unlock MTE1, 6
            ascend.lock M, 6
          }
          ascend.lock M, %mutex_id_2
          scf.if %is_small {
            ascend.sync_pipe M
          }
          ascend.mmad %acc, %x_l0a[%x_l0a_at], %w_l0b[%x_l0a_at], m = %rows, k = %depth, n = %columns, unit_flag_mode = %unit_flag_mode, c_matrix_source = %is_first_2
          ascend.unlock M, %mutex_id_2
          scf.if %is_first_2 {
            ascend.unlock M, 6
          }
        }
        ascend.unlock MTE1, %mutex_id_1
      }
      ascend.unlock MTE1, %l1_slot
      ascend.lock MTE2, %mutex_id
      ascend.copy_gm2l1 %scales_words_l1[%bias_l1_at], %scales_words[%j], len_burst = %len_burst
      ascend.unlock MTE2, %mutex_id
      ascend.lock FIX, %mutex_id
      ascend.sync_pipe FIX
      ascend.copy_l12fb %scale_table, %scales_words_l1[%bias_l1_at], len_burst = %len_burst_2
      ascend.sync_pipe FIX
      ascend.unlock FIX, %mutex_id
      ascend.copy_l0c %out[%out_at], %acc, n_size = %columns, m_size = %rows, dst_stride = 600, src_stride = %src_stride, quant_pre_mode = VDEQF16, enable_nz2nd = true, unit_flag_mode = ENABLE_UPDATE
    }
    ascend.sync_pipe ALL
    ascend.set_mmad_direction_m
    func.return
  }
}
