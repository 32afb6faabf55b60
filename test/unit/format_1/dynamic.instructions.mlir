builtin.module {
  func.func @matmul(%a: memref<?x96xi8> {ascend.dims = ["m"]}, %b: memref<96x80xi8>, %bias: memref<80xi32>, %scale: f32, %out: memref<?x80xi8> {ascend.result, ascend.dims = ["m"]}, %scale_fitted: f32 {ascend.prepared = {times = [3 : i64], scales = "nearest"}}) attributes {ascend.core = #ascend.core<mix>, ascend.blocks = 32 : i64} {
    %bias_table = memref.alloc() {ascend.address = 0 : i64} : memref<1x1024xi32, #ascend.space<bt>>
    %bias_l1 = memref.alloc() {ascend.address = 0 : i64} : memref<1x80xi32, #ascend.space<l1>>
    %acc = memref.alloc() {ascend.address = 0 : i64} : memref<1x12288xi32, #ascend.space<l0c>>
    %a_l1 = memref.alloc() {ascend.address = 320 : i64} : memref<2x12288xi8, #ascend.space<l1>>
    %b_l1 = memref.alloc() {ascend.address = 24896 : i64} : memref<2x9216xi8, #ascend.space<l1>>
    %a_l0a = memref.alloc() {ascend.address = 0 : i64} : memref<2x12288xi8, #ascend.space<l0a>>
    %b_l0b = memref.alloc() {ascend.address = 0 : i64} : memref<2x9216xi8, #ascend.space<l0b>>
    %result_ub = memref.alloc() {ascend.address = 0 : i64} : memref<2x12288xi8, #ascend.space<ub>>
    %0 = ascend.is_aic
    %1 = ascend.is_aiv
    %block = ascend.block_idx
    %c0 = arith.constant 0 : index
    %passes_part = memref.dim %out, %c0 : memref<?x80xi8>
    %c127 = arith.constant 127 : index
    %passes_part_1 = arith.addi %passes_part, %c127 : index
    %c7 = arith.constant 7 : index
    %passes_part_2 = arith.shrsi %passes_part_1, %c7 : index
    %c31 = arith.constant 31 : index
    %passes_part_3 = arith.addi %passes_part_2, %c31 : index
    %passes_part_4 = arith.subi %passes_part_3, %block : index
    %c5 = arith.constant 5 : index
    %passes = arith.shrsi %passes_part_4, %c5 : index
    %c1 = arith.constant 1 : index
    %c4096 = arith.constant 4096 : index
    %c128 = arith.constant 128 : index
    %2 = arith.muli %block, %c128 : index
    %rows_part = arith.subi %passes_part, %2 : index
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %c32 = arith.constant 32 : index
    %c12288 = arith.constant 12288 : index
    %c393216 = arith.constant 393216 : index
    %a_at_part = arith.muli %block, %c12288 : index
    %c9216 = arith.constant 9216 : index
    %c15 = arith.constant 15 : index
    %c4 = arith.constant 4 : index
    %c16 = arith.constant 16 : index
    %c327680 = arith.constant 327680 : index
    %c10240 = arith.constant 10240 : index
    %out_at_part = arith.muli %block, %c10240 : index
    ascend.init
    ascend.disable_dma_atomic
    scf.if %0 {
      ascend.lock MTE2, 0
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 1
      ascend.copy_gm2l1_nd2nz %bias_l1, %bias, loop1_src_stride = 320, n_value = 1, d_value = 80
      ascend.unlock MTE2, 0
      ascend.lock MTE1, 0
    }
    scf.if %1 {
      %3 = ascend.get_sub_block_id
      %4 = arith.constant 0 : index
      %5 = arith.cmpi eq, %3, %4 : index
      scf.if %5 {
        ascend.sync_intra_arrive MTE3, 2
        ascend.sync_intra_arrive MTE3, 3
      }
    }
    scf.if %0 {
      ascend.set_mmad_direction_n
      ascend.set_prequant scale = %scale_fitted, offset = 3
      ascend.set_l0c_copy_nz_para
    }
    scf.for %tile_pass = %c0 to %passes step %c1 {
      %6 = arith.muli %tile_pass, %c4096 : index
      %rows_part_1 = arith.subi %rows_part, %6 : index
      %rows = arith.minsi %c128, %rows_part_1 : index
      %l1_slot = arith.andi %tile_pass, %c1 : index
      %mutex_id = arith.addi %l1_slot, %c1 : index
      %mutex_id_1 = arith.addi %l1_slot, %c3 : index
      %flag_id = arith.addi %l1_slot, %c2 : index
      %is_small = arith.cmpi slt, %rows, %c32 : index
      %a_l1_at = arith.muli %l1_slot, %c12288 : index
      %a_at_part_1 = arith.muli %tile_pass, %c393216 : index
      %a_at = arith.addi %a_at_part, %a_at_part_1 : index
      %b_l1_at = arith.muli %l1_slot, %c9216 : index
      %m_step_part = arith.addi %rows, %c15 : index
      %m_step = arith.shrsi %m_step_part, %c4 : index
      %src_stride = arith.muli %m_step, %c16 : index
      %out_at_part_1 = arith.muli %tile_pass, %c327680 : index
      %out_at = arith.addi %out_at_part, %out_at_part_1 : index
      scf.if %0 {
        ascend.lock MTE2, %mutex_id
        ascend.set_gm2l1_nz_para dst_nz_c0_stride = 128
        ascend.copy_gm2l1_nd2nz %a_l1[%a_l1_at], %a[%a_at], loop1_src_stride = 96, n_value = %rows, d_value = 96
        ascend.set_gm2l1_nz_para dst_nz_c0_stride = 96
        ascend.copy_gm2l1_nd2nz %b_l1[%b_l1_at], %b, loop1_src_stride = 80, n_value = 96, d_value = 80
        ascend.unlock MTE2, %mutex_id
        ascend.lock MTE1, %mutex_id
        ascend.lock MTE1, %mutex_id_1
        ascend.copy_l12l0a %a_l0a[%a_l1_at], %a_l1[%a_l1_at], m_step = %m_step, k_step = 3, src_stride = 8, dst_stride = %m_step
        ascend.copy_l12l0b_transpose %b_l0b[%b_l1_at], %b_l1[%b_l1_at], m_step = 6, k_step = 3, src_stride = 6, dst_stride = 6
        ascend.unlock MTE1, %mutex_id_1
        ascend.unlock MTE1, %mutex_id
        ascend.lock MTE1, 5
        ascend.copy_l12bt %bias_table, %bias_l1, len_burst = 10
        ascend.unlock MTE1, 5
        ascend.lock M, 5
        ascend.lock M, %mutex_id_1
        scf.if %is_small {
          ascend.sync_pipe M
        }
        ascend.mmad %acc, %a_l0a[%a_l1_at], %b_l0b[%b_l1_at], m = %rows, k = 96, n = 96, unit_flag_mode = ENABLE_UPDATE, c_matrix_source = true
        ascend.unlock M, %mutex_id_1
        ascend.unlock M, 5
        ascend.sync_intra_wait FIX, %flag_id
        ascend.copy_l0c %result_ub[%a_l1_at], %acc, n_size = 96, m_size = %rows, dst_stride = 96, src_stride = %src_stride, quant_pre_mode = REQ8, relu_pre_mode = NORMAL, enable_nz2nd = true, unit_flag_mode = ENABLE_UPDATE
        ascend.sync_intra_arrive FIX, %l1_slot
      }
      scf.if %1 {
        %7 = ascend.get_sub_block_id
        %8 = arith.constant 0 : index
        %9 = arith.cmpi eq, %7, %8 : index
        scf.if %9 {
          ascend.sync_intra_wait MTE3, %l1_slot
          ascend.copy_ub2gm_align %out[%out_at], %result_ub[%a_l1_at], burst_count = %rows, burst_len = 80, src_stride = 96, dst_stride = 80
          ascend.sync_intra_arrive MTE3, %flag_id
        }
      }
    }
    scf.if %0 {
      ascend.unlock MTE1, 0
      ascend.sync_intra_wait FIX, 2
      ascend.sync_intra_wait FIX, 3
    }
    ascend.sync_pipe ALL
    scf.if %0 {
      ascend.set_mmad_direction_m
    }
    func.return
  }
}
