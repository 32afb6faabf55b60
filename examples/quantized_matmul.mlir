// out = int8(a @ transpose(b) * 2^-10 + 3), with K in two slices.
func.func @quantized_matmul(%a: memref<48x128xi8>, %b: memref<80x128xi8>, %out: memref<48x80xi8>)
    attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<48x128xi8, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<80x128xi8, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<48x64xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<80x64xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<48x80xi32, #ascend.space<l0c>>
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  ascend.init

  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 48
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 128, n_value = 48, d_value = 128
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 80
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 128, n_value = 80, d_value = 128
  ascend.sync_notify MTE2, MTE1, 0
  ascend.sync_wait MTE2, MTE1, 0

  ascend.sync_notify M, MTE1, 0
  scf.for %slab = %c0 to %c4 step %c2 {
    ascend.sync_wait M, MTE1, 0
    ascend.copy_l12l0a %a_l0, %a_l1, k_start_position = %slab, m_step = 3, k_step = 2, src_stride = 3, dst_stride = 3
    ascend.copy_l12l0b %b_l0, %b_l1, k_start_position = %slab, m_step = 5, k_step = 2, src_stride = 5, dst_stride = 5
    ascend.sync_notify MTE1, M, 0
    ascend.sync_wait MTE1, M, 0
    %first = arith.cmpi eq, %slab, %c0 : index
    ascend.mmad %acc, %a_l0, %b_l0, m = 48, k = 64, n = 80, c_matrix_init_val = %first
    ascend.sync_notify M, MTE1, 0
  }
  ascend.sync_wait M, MTE1, 0

  ascend.sync_notify M, FIX, 0
  ascend.sync_wait M, FIX, 0
  ascend.set_prequant scale = 0.0009765625, offset = 3, signed = true
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 80, m_size = 48, dst_stride = 80, src_stride = 48, quant_pre_mode = REQ8, enable_nz2nd = true
  ascend.sync_pipe ALL
  func.return
}
