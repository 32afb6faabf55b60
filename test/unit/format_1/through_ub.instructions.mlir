builtin.module {
  func.func @matmul(%a: memref<70x64xf16>, %b: memref<64x50xf16>, %out: memref<70x50xf16> {ascend.result}) attributes {ascend.core = #ascend.core<mix>, ascend.blocks = 5 : i64} {
    %acc = memref.alloc() {ascend.address = 0 : i64} : memref<1x1024xf32, #ascend.space<l0c>>
    %a_l1 = memref.alloc() {ascend.address = 0 : i64} : memref<1x1024xf16, #ascend.space<l1>>
    %b_l1 = memref.alloc() {ascend.address = 2048 : i64} : memref<1x4096xf16, #ascend.space<l1>>
    %a_l0a = memref.alloc() {ascend.address = 0 : i64} : memref<1x1024xf16, #ascend.space<l0a>>
    %b_l0b = memref.alloc() {ascend.address = 0 : i64} : memref<1x4096xf16, #ascend.space<l0b>>
    %result_ub = memref.alloc() {ascend.address = 0 : i64} : memref<1x1024xf16, #ascend.space<ub>>
    %0 = ascend.is_aic
    %1 = ascend.is_aiv
    %block = ascend.block_idx
    %c16 = arith.constant 16 : index
    %2 = arith.muli %block, %c16 : index
    %c70 = arith.constant 70 : index
    %rows_part = arith.subi %c70, %2 : index
    %rows = arith.minsi %c16, %rows_part : index
    %c1024 = arith.constant 1024 : index
    %a_at = arith.muli %block, %c1024 : index
    %c800 = arith.constant 800 : index
    %out_at = arith.muli %block, %c800 : index
    ascend.init
    ascend.disable_dma_atomic
    %ctrl = ascend.get_ctrl
    %3 = arith.constant 281474976710656 : i64
    %4 = arith.ori %ctrl, %3 : i64
    ascend.set_ctrl %4
    scf.if %0 {
      ascend.lock MTE2, 0
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
      ascend.copy_gm2l1_nd2nz %a_l1, %a[%a_at], loop1_src_stride = 128, n_value = %rows, d_value = 64
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
      ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 100, n_value = 64, d_value = 50
      ascend.unlock MTE2, 0
      ascend.lock MTE1, 0
      ascend.lock MTE1, 1
      ascend.copy_l12l0a %a_l0a, %a_l1, m_step = 1, k_step = 4, src_stride = 1, dst_stride = 1
      ascend.copy_l12l0b_transpose %b_l0b, %b_l1, m_step = 4, k_step = 4, src_stride = 4, dst_stride = 4
      ascend.unlock MTE1, 1
      ascend.unlock MTE1, 0
      ascend.lock M, 1
      ascend.set_mmad_direction_n
      ascend.mmad %acc, %a_l0a, %b_l0b, m = %rows, k = 64, n = 50, unit_flag_mode = ENABLE_UPDATE, c_matrix_init_val = true
      ascend.unlock M, 1
    }
    scf.if %1 {
      %5 = ascend.get_sub_block_id
      %6 = arith.constant 0 : index
      %7 = arith.cmpi eq, %5, %6 : index
      scf.if %7 {
        ascend.sync_intra_arrive MTE3, 1
      }
    }
    scf.if %0 {
      ascend.sync_intra_wait FIX, 1
      ascend.set_l0c_copy_nz_para
      ascend.copy_l0c %result_ub, %acc, n_size = 64, m_size = %rows, dst_stride = 64, src_stride = 16, quant_pre_mode = F322F16, enable_nz2nd = true, unit_flag_mode = ENABLE_UPDATE
      ascend.sync_intra_arrive FIX, 0
    }
    scf.if %1 {
      %8 = ascend.get_sub_block_id
      %9 = arith.constant 0 : index
      %10 = arith.cmpi eq, %8, %9 : index
      scf.if %10 {
        ascend.sync_intra_wait MTE3, 0
        ascend.copy_ub2gm_align %out[%out_at], %result_ub, burst_count = %rows, burst_len = 100, src_stride = 128, dst_stride = 100
        ascend.sync_intra_arrive MTE3, 1
      }
    }
    scf.if %0 {
      ascend.sync_intra_wait FIX, 1
    }
    ascend.sync_pipe ALL
    ascend.set_ctrl %ctrl
    func.return
  }
}
