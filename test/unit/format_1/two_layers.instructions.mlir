builtin.module {
  func.func @two_layers(%x: memref<1000x200xi8>, %w1: memref<600x200xi8>, %w2: memref<100x600xi8>, %out: memref<1000x100xf16>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 8 : i64} {
    %result_l1 = memref.alloc() {ascend.address = 0 : i64} : memref<1x77824xi8, #ascend.space<l1>>
    %x_l1 = memref.alloc() {ascend.address = 77824 : i64} : memref<1x28672xi8, #ascend.space<l1>>
    %x_l0a = memref.alloc() {ascend.address = 0 : i64} : memref<1x28672xi8, #ascend.space<l0a>>
    %acc = memref.alloc() {ascend.address = 0 : i64} : memref<2x16384xi32, #ascend.space<l0c>>
    %w1_l1 = memref.alloc() {ascend.address = 106496 : i64} : memref<2x28672xi8, #ascend.space<l1>>
    %w1_l0b = memref.alloc() {ascend.address = 0 : i64} : memref<2x28672xi8, #ascend.space<l0b>>
    %acc_1 = memref.alloc() {ascend.address = 131072 : i64} : memref<1x14336xi32, #ascend.space<l0c>>
    %w2_l1 = memref.alloc() {ascend.address = 163840 : i64} : memref<2x28672xi8, #ascend.space<l1>>
    %result_l0a = memref.alloc() {ascend.address = 0 : i64} : memref<2x32768xi8, #ascend.space<l0a>>
    %w2_l0b = memref.alloc() {ascend.address = 0 : i64} : memref<2x28672xi8, #ascend.space<l0b>>
    %block = ascend.block_idx
    %c128 = arith.constant 128 : index
    %i = arith.muli %block, %c128 : index
    %c0 = arith.constant 0 : index
    %c5 = arith.constant 5 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c256 = arith.constant 256 : index
    %c1000 = arith.constant 1000 : index
    %rows_part = arith.subi %c1000, %i : index
    %rows = arith.minsi %c128, %rows_part : index
    %c600 = arith.constant 600 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c6 = arith.constant 6 : index
    %c9 = arith.constant 9 : index
    %c11 = arith.constant 11 : index
    %c25600 = arith.constant 25600 : index
    %x_at = arith.muli %block, %c25600 : index
    %c15 = arith.constant 15 : index
    %m_step_part = arith.addi %rows, %c15 : index
    %m_step = arith.shrsi %m_step_part, %c4 : index
    %c28672 = arith.constant 28672 : index
    %c16384 = arith.constant 16384 : index
    %c31 = arith.constant 31 : index
    %c32 = arith.constant 32 : index
    %c16 = arith.constant 16 : index
    %src_stride = arith.muli %m_step, %c16 : index
    %c32768 = arith.constant 32768 : index
    %c8 = arith.constant 8 : index
    %c12800 = arith.constant 12800 : index
    %out_at = arith.muli %block, %c12800 : index
    ascend.init
    ascend.disable_dma_atomic
    ascend.lock MTE2, 0
    ascend.set_gm2l1_nz_para dst_nz_c0_stride = 128
    ascend.copy_gm2l1_nd2nz %x_l1, %x[%x_at], loop1_src_stride = 200, n_value = %rows, d_value = 200
    ascend.unlock MTE2, 0
    ascend.lock MTE1, 0
    ascend.lock MTE1, 1
    ascend.copy_l12l0a %x_l0a, %x_l1, m_step = %m_step, k_step = 7, src_stride = 8, dst_stride = %m_step
    ascend.unlock MTE1, 1
    ascend.unlock MTE1, 0
    ascend.lock M, 1
    ascend.lock FIX, 8
    ascend.set_prequant scale = 0.0009765625
    scf.for %j_pass = %c0 to %c5 step %c1 {
      %j = arith.muli %j_pass, %c128 : index
      %columns_part = arith.subi %c600, %j : index
      %columns = arith.minsi %c128, %columns_part : index
      %l0c_slot = arith.andi %j_pass, %c1 : index
      %mutex_id = arith.addi %l0c_slot, %c2 : index
      %mutex_id_1 = arith.addi %l0c_slot, %c4 : index
      %mutex_id_2 = arith.addi %l0c_slot, %c6 : index
      %w1_l1_at = arith.muli %l0c_slot, %c28672 : index
      %w1_at = arith.muli %j_pass, %c25600 : index
      %m_step_part_1 = arith.addi %columns, %c15 : index
      %m_step_1 = arith.shrsi %m_step_part_1, %c4 : index
      %acc_at = arith.muli %l0c_slot, %c16384 : index
      %result_l1_at = arith.muli %j_pass, %c16384 : index
      %n_size_part = arith.addi %columns, %c31 : index
      %n_size_part_1 = arith.shrsi %n_size_part, %c5 : index
      %n_size = arith.muli %n_size_part_1, %c32 : index
      ascend.lock MTE2, %mutex_id
      ascend.copy_gm2l1_nd2nz %w1_l1[%w1_l1_at], %w1[%w1_at], loop1_src_stride = 200, n_value = %columns, d_value = 200
      ascend.unlock MTE2, %mutex_id
      ascend.lock MTE1, %mutex_id
      ascend.lock MTE1, %mutex_id_1
      ascend.copy_l12l0b %w1_l0b[%w1_l1_at], %w1_l1[%w1_l1_at], m_step = %m_step_1, k_step = 7, src_stride = 8, dst_stride = %m_step_1
      ascend.unlock MTE1, %mutex_id_1
      ascend.unlock MTE1, %mutex_id
      ascend.lock M, %mutex_id_1
      ascend.lock M, %mutex_id_2
      ascend.mmad %acc[%acc_at], %x_l0a, %w1_l0b[%w1_l1_at], m = %rows, k = 200, n = %columns, c_matrix_init_val = true
      ascend.unlock M, %mutex_id_2
      ascend.unlock M, %mutex_id_1
      ascend.lock FIX, %mutex_id_2
      ascend.sync_pipe FIX
      ascend.copy_l0c %result_l1[%result_l1_at], %acc[%acc_at], n_size = %n_size, m_size = %rows, dst_stride = 4096, src_stride = %src_stride, quant_pre_mode = REQ8, relu_pre_mode = NORMAL
      ascend.unlock FIX, %mutex_id_2
    }
    ascend.unlock FIX, 8
    ascend.unlock M, 1
    ascend.lock M, 27
    ascend.unlock M, 27
    ascend.lock MTE1, 27
    ascend.unlock MTE1, 27
    ascend.sync_pipe MTE1
    ascend.lock MTE1, 8
    ascend.set_gm2l1_nz_para dst_nz_c0_stride = 112
    ascend.set_mmad_direction_n
    scf.for %k_pass = %c0 to %c3 step %c1 {
      %k = arith.muli %k_pass, %c256 : index
      %is_first = arith.cmpi eq, %k, %c0 : index
      %depth_part = arith.subi %c600, %k : index
      %depth = arith.minsi %c256, %depth_part : index
      %l1_slot = arith.andi %k_pass, %c1 : index
      %is_last = arith.cmpi eq, %k_pass, %c2 : index
      %mutex_id_3 = arith.addi %l1_slot, %c9 : index
      %mutex_id_4 = arith.addi %l1_slot, %c11 : index
      %w2_l1_at = arith.muli %l1_slot, %c28672 : index
      %result_l0a_at = arith.muli %l1_slot, %c32768 : index
      %k_start_position = arith.muli %k_pass, %c8 : index
      %k_step_part = arith.addi %depth, %c31 : index
      %k_step = arith.shrsi %k_step_part, %c5 : index
      %unit_flag_mode = arith.select %is_last, %c3, %c2 : index
      ascend.lock MTE2, %mutex_id_3
      ascend.copy_gm2l1_nd2nz %w2_l1[%w2_l1_at], %w2[%k], loop1_src_stride = 600, n_value = 100, d_value = %depth
      ascend.unlock MTE2, %mutex_id_3
      ascend.lock MTE1, %mutex_id_4
      ascend.copy_l12l0a %result_l0a[%result_l0a_at], %result_l1, k_start_position = %k_start_position, m_step = %m_step, k_step = %k_step, src_stride = 8, dst_stride = %m_step
      ascend.lock MTE1, %mutex_id_3
      ascend.copy_l12l0b %w2_l0b[%w2_l1_at], %w2_l1[%w2_l1_at], m_step = 7, k_step = %k_step, src_stride = 7, dst_stride = 7
      ascend.unlock MTE1, %mutex_id_4
      ascend.unlock MTE1, %mutex_id_3
      ascend.lock M, %mutex_id_4
      ascend.mmad %acc_1, %result_l0a[%result_l0a_at], %w2_l0b[%w2_l1_at], m = %rows, k = %depth, n = 100, unit_flag_mode = %unit_flag_mode, c_matrix_init_val = %is_first
      ascend.unlock M, %mutex_id_4
    }
    ascend.unlock MTE1, 8
    ascend.set_prequant scale = 0.00024414062
    ascend.set_l0c_copy_nz_para
    ascend.copy_l0c %out[%out_at], %acc_1, n_size = 100, m_size = %rows, dst_stride = 100, src_stride = %src_stride, quant_pre_mode = DEQF16, enable_nz2nd = true, unit_flag_mode = ENABLE_UPDATE
    ascend.sync_pipe ALL
    ascend.set_mmad_direction_m
    func.return
  }
}
