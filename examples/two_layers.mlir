// Two quantised layers. The first one's int8 result stays in L1, and never travels to GM:
//   hidden = int8(relu(x @ transpose(w1)) * 2^-10)
//   out    = int8(hidden @ transpose(w2) * 2^-9 - 5)
func.func @two_layers(%x: memref<48x128xi8>, %w1: memref<96x128xi8>, %w2: memref<32x96xi8>, %out: memref<48x32xi8>)
    attributes {ascend.core = #ascend.core<aic>} {
  %x_l1 = memref.alloc() : memref<48x128xi8, #ascend.space<l1>>
  %w1_l1 = memref.alloc() : memref<96x128xi8, #ascend.space<l1>>
  %w2_l1 = memref.alloc() : memref<32x96xi8, #ascend.space<l1>>
  %hidden_l1 = memref.alloc() : memref<48x96xi8, #ascend.space<l1>>
  // Both layers use these three, which are sized for the first.
  %a_l0 = memref.alloc() : memref<48x128xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<96x128xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<48x96xi32, #ascend.space<l0c>>
  ascend.init

  // The second layer's weights have an event of their own, so they load while the first computes.
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 48
  ascend.copy_gm2l1_nd2nz %x_l1, %x, loop1_src_stride = 128, n_value = 48, d_value = 128
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 96
  ascend.copy_gm2l1_nd2nz %w1_l1, %w1, loop1_src_stride = 128, n_value = 96, d_value = 128
  ascend.sync_notify MTE2, MTE1, 0
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %w2_l1, %w2, loop1_src_stride = 96, n_value = 32, d_value = 96
  ascend.sync_notify MTE2, MTE1, 1

  // The first layer.
  ascend.sync_wait MTE2, MTE1, 0
  ascend.copy_l12l0a %a_l0, %x_l1, m_step = 3, k_step = 4, src_stride = 3, dst_stride = 3
  ascend.copy_l12l0b %b_l0, %w1_l1, m_step = 6, k_step = 4, src_stride = 6, dst_stride = 6
  ascend.sync_notify MTE1, M, 0
  ascend.sync_wait MTE1, M, 0
  ascend.mmad %acc, %a_l0, %b_l0, m = 48, k = 128, n = 96, c_matrix_init_val = true
  ascend.sync_notify M, FIX, 0
  ascend.sync_wait M, FIX, 0

  // An int8 result in Nz has slabs of 32 columns, which is the layout that copy_l12l0a reads.
  // dst_stride is one slab: 48 rows of 32 elements.
  ascend.set_prequant scale = 0.0009765625, signed = true
  ascend.copy_l0c %hidden_l1, %acc, n_size = 96, m_size = 48, dst_stride = 1536, src_stride = 48, quant_pre_mode = REQ8, relu_pre_mode = NORMAL

  // The copy followed the multiply, so this one event also frees L0A, L0B and L0C.
  ascend.sync_notify FIX, MTE1, 0
  ascend.sync_wait FIX, MTE1, 0

  // The second layer.
  ascend.sync_wait MTE2, MTE1, 1
  ascend.copy_l12l0a %a_l0, %hidden_l1, m_step = 3, k_step = 3, src_stride = 3, dst_stride = 3
  ascend.copy_l12l0b %b_l0, %w2_l1, m_step = 2, k_step = 3, src_stride = 2, dst_stride = 2
  ascend.sync_notify MTE1, M, 0
  ascend.sync_wait MTE1, M, 0
  ascend.mmad %acc, %a_l0, %b_l0, m = 48, k = 96, n = 32, c_matrix_init_val = true
  ascend.sync_notify M, FIX, 0
  ascend.sync_wait M, FIX, 0

  ascend.set_prequant scale = 0.001953125, offset = -5, signed = true
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 48, dst_stride = 32, src_stride = 48, quant_pre_mode = REQ8, enable_nz2nd = true
  ascend.sync_pipe ALL
  func.return
}
