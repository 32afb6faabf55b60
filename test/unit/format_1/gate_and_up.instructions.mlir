builtin.module {
  func.func @gate_and_up(%x: memref<200x700xf16>, %w_gate: memref<700x900xf16>, %w_up: memref<700x900xf16>, %gate: memref<200x900xf32>, %up: memref<200x900xf32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 16 : i64} {
    %acc = memref.alloc() {ascend.address = 0 : i64} : memref<1x16384xf32, #ascend.space<l0c>>
    %acc_1 = memref.alloc() {ascend.address = 65536 : i64} : memref<1x16384xf32, #ascend.space<l0c>>
    %x_l1 = memref.alloc() {ascend.address = 0 : i64} : memref<2x8192xf16, #ascend.space<l1>>
    %w_gate_l1 = memref.alloc() {ascend.address = 32768 : i64} : memref<2x8192xf16, #ascend.space<l1>>
    %x_l0a = memref.alloc() {ascend.address = 0 : i64} : memref<2x8192xf16, #ascend.space<l0a>>
    %w_gate_l0b = memref.alloc() {ascend.address = 0 : i64} : memref<2x8192xf16, #ascend.space<l0b>>
    %w_up_l1 = memref.alloc() {ascend.address = 65536 : i64} : memref<2x8192xf16, #ascend.space<l1>>
    %w_up_l0b = memref.alloc() {ascend.address = 32768 : i64} : memref<2x8192xf16, #ascend.space<l0b>>
    %block = ascend.block_idx
    %c0 = arith.constant 0 : index
    %c11 = arith.constant 11 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %i_part = arith.shrsi %block, %c3 : index
    %c128 = arith.constant 128 : index
    %i = arith.muli %i_part, %c128 : index
    %c64 = arith.constant 64 : index
    %c7 = arith.constant 7 : index
    %j_part = arith.andi %block, %c7 : index
    %j = arith.muli %j_part, %c128 : index
    %c700 = arith.constant 700 : index
    %c200 = arith.constant 200 : index
    %rows_part = arith.subi %c200, %i : index
    %rows = arith.minsi %c128, %rows_part : index
    %c900 = arith.constant 900 : index
    %columns_part = arith.subi %c900, %j : index
    %columns = arith.minsi %c128, %columns_part : index
    %c10 = arith.constant 10 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c6 = arith.constant 6 : index
    %c8 = arith.constant 8 : index
    %c48 = arith.constant 48 : index
    %is_small = arith.cmpi slt, %columns, %c48 : index
    %c8192 = arith.constant 8192 : index
    %c89600 = arith.constant 89600 : index
    %x_at_part = arith.muli %i_part, %c89600 : index
    %c57600 = arith.constant 57600 : index
    %c15 = arith.constant 15 : index
    %m_step_part = arith.addi %rows, %c15 : index
    %m_step = arith.shrsi %m_step_part, %c4 : index
    %k_step_part = arith.addi %columns, %c15 : index
    %k_step = arith.shrsi %k_step_part, %c4 : index
    %c115200 = arith.constant 115200 : index
    %gate_at_part = arith.muli %i_part, %c115200 : index
    %gate_at = arith.addi %gate_at_part, %j : index
    %c16 = arith.constant 16 : index
    %src_stride = arith.muli %m_step, %c16 : index
    ascend.init
    ascend.disable_dma_atomic
    %ctrl = ascend.get_ctrl
    %0 = arith.constant 281474976710656 : i64
    %1 = arith.ori %ctrl, %0 : i64
    ascend.set_ctrl %1
    ascend.set_mmad_direction_n
    scf.for %k_pass = %c0 to %c11 step %c1 {
      %k = arith.muli %k_pass, %c64 : index
      %is_first = arith.cmpi eq, %k, %c0 : index
      %depth_part = arith.subi %c700, %k : index
      %depth = arith.minsi %c64, %depth_part : index
      %l1_slot = arith.andi %k_pass, %c1 : index
      %is_last = arith.cmpi eq, %k_pass, %c10 : index
      %mutex_id = arith.addi %l1_slot, %c2 : index
      %mutex_id_1 = arith.addi %l1_slot, %c4 : index
      %mutex_id_2 = arith.addi %l1_slot, %c6 : index
      %mutex_id_3 = arith.addi %l1_slot, %c8 : index
      %x_l1_at = arith.muli %l1_slot, %c8192 : index
      %x_at = arith.addi %x_at_part, %k : index
      %w_gate_at_part = arith.muli %k_pass, %c57600 : index
      %w_gate_at = arith.addi %j, %w_gate_at_part : index
      %unit_flag_mode = arith.select %is_last, %c3, %c2 : index
      ascend.lock MTE2, %l1_slot
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 128
      ascend.copy_gm2l1_nd2nz %x_l1[%x_l1_at], %x[%x_at], loop1_src_stride = 1400, n_value = %rows, d_value = %depth
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
      ascend.copy_gm2l1_nd2nz %w_gate_l1[%x_l1_at], %w_gate[%w_gate_at], loop1_src_stride = 1800, n_value = %depth, d_value = %columns
      ascend.unlock MTE2, %l1_slot
      ascend.lock MTE1, %l1_slot
      ascend.lock MTE1, %mutex_id
      ascend.copy_l12l0a %x_l0a[%x_l1_at], %x_l1[%x_l1_at], m_step = %m_step, k_step = 4, src_stride = 8, dst_stride = %m_step
      ascend.unlock MTE1, %mutex_id
      ascend.lock MTE1, %mutex_id_1
      ascend.copy_l12l0b_transpose %w_gate_l0b[%x_l1_at], %w_gate_l1[%x_l1_at], m_step = 4, k_step = %k_step, src_stride = 4, dst_stride = %k_step
      ascend.unlock MTE1, %mutex_id_1
      ascend.unlock MTE1, %l1_slot
      ascend.lock M, %mutex_id
      ascend.lock M, %mutex_id_1
      scf.if %is_small {
        ascend.sync_pipe M
      }
      ascend.mmad %acc, %x_l0a[%x_l1_at], %w_gate_l0b[%x_l1_at], m = %rows, k = %depth, n = %columns, unit_flag_mode = %unit_flag_mode, c_matrix_init_val = %is_first
      ascend.unlock M, %mutex_id_1
      ascend.lock MTE2, %mutex_id_2
      ascend.copy_gm2l1_nd2nz %w_up_l1[%x_l1_at], %w_up[%w_gate_at], loop1_src_stride = 1800, n_value = %depth, d_value = %columns
      ascend.unlock MTE2, %mutex_id_2
      ascend.lock MTE1, %mutex_id_2
      ascend.lock MTE1, %mutex_id_3
      ascend.copy_l12l0b_transpose %w_up_l0b[%x_l1_at], %w_up_l1[%x_l1_at], m_step = 4, k_step = %k_step, src_stride = 4, dst_stride = %k_step
      ascend.unlock MTE1, %mutex_id_3
      ascend.unlock MTE1, %mutex_id_2
      ascend.lock M, %mutex_id_3
      scf.if %is_small {
        ascend.sync_pipe M
      }
      ascend.mmad %acc_1, %x_l0a[%x_l1_at], %w_up_l0b[%x_l1_at], m = %rows, k = %depth, n = %columns, unit_flag_mode = %unit_flag_mode, c_matrix_init_val = %is_first
      ascend.unlock M, %mutex_id_3
      ascend.unlock M, %mutex_id
    }
    ascend.set_l0c_copy_nz_para
    ascend.copy_l0c %gate[%gate_at], %acc, n_size = %columns, m_size = %rows, dst_stride = 900, src_stride = %src_stride, enable_nz2nd = true, unit_flag_mode = ENABLE_UPDATE
    ascend.copy_l0c %up[%gate_at], %acc_1, n_size = %columns, m_size = %rows, dst_stride = 900, src_stride = %src_stride, enable_nz2nd = true, unit_flag_mode = ENABLE_UPDATE
    ascend.sync_pipe ALL
    ascend.set_ctrl %ctrl
    func.return
  }
}
