builtin.module {
  func.func @mixed_through_ub(%a: memref<48x128xi8>, %b: memref<80x128xi8>, %out: memref<48x80xf16>) attributes {ascend.core = #ascend.core<mix>} {
    %rows = memref.alloc() : memref<24x80xf16, #ascend.space<ub>>
    ascend.init
    %is_cube = ascend.is_aic
    scf.if %is_cube {
      %a_l1 = memref.alloc() : memref<48x128xi8, #ascend.space<l1>>
      %b_l1 = memref.alloc() : memref<80x128xi8, #ascend.space<l1>>
      %a_l0 = memref.alloc() : memref<48x128xi8, #ascend.space<l0a>>
      %b_l0 = memref.alloc() : memref<80x128xi8, #ascend.space<l0b>>
      %acc = memref.alloc() : memref<48x80xi32, #ascend.space<l0c>>
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 48
      ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 128, n_value = 48, d_value = 128
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 80
      ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 128, n_value = 80, d_value = 128
      ascend.sync_notify MTE2, MTE1, 0
      ascend.sync_wait MTE2, MTE1, 0
      ascend.copy_l12l0a %a_l0, %a_l1, m_step = 3, k_step = 4, src_stride = 3, dst_stride = 3
      ascend.copy_l12l0b %b_l0, %b_l1, m_step = 5, k_step = 4, src_stride = 5, dst_stride = 5
      ascend.sync_notify MTE1, M, 0
      ascend.sync_wait MTE1, M, 0
      ascend.mmad %acc, %a_l0, %b_l0, m = 48, k = 128, n = 80, c_matrix_init_val = true
      ascend.sync_notify M, FIX, 0
      ascend.sync_wait M, FIX, 0
      ascend.set_prequant scale = 0.00390625
      ascend.set_l0c_copy_nz_para
      ascend.copy_l0c %rows, %acc, n_size = 80, m_size = 24, dst_stride = 80, src_stride = 48, quant_pre_mode = DEQF16, enable_nz2nd = true, sub_blockid = 0
      ascend.copy_l0c %rows, %acc[384], n_size = 80, m_size = 24, dst_stride = 80, src_stride = 48, quant_pre_mode = DEQF16, enable_nz2nd = true, sub_blockid = 1
      ascend.sync_block_arrive FIX, 0
    } else {
      %share = arith.constant 1920 : index
      %id = ascend.get_sub_block_id
      %start = arith.muli %id, %share : index
      ascend.sync_block_wait MTE3, 0
      ascend.copy_ub2gm %out[%start], %rows, burst_len = 3840
    }
    ascend.sync_pipe ALL
    func.return
  }
}
