// RUN: not ascend-opt %s -p ascend-verify 2>&1 | grep ': error: ' > %t
// RUN: not grep -vF '[bad-scale]' %t
// Every error is [bad-scale]: 1e30 * 1e30 is inf in iteration 1.
func.func @k(%a: memref<32x64xi8>, %out: memref<32x32xi8>, %n: index) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 1 : i64} {
  %c5 = arith.constant 5 : index
  ascend.init
  %a1 = memref.alloc() : memref<32x64xi8, #ascend.space<l1>>
  %b1 = memref.alloc() : memref<32x64xi8, #ascend.space<l1>>
  %a0 = memref.alloc() : memref<32x64xi8, #ascend.space<l0a>>
  %b0 = memref.alloc() : memref<32x64xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<4096xi32, #ascend.space<l0c>>
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %a1, %a, loop1_src_stride = 64, n_value = 32, d_value = 64
  ascend.copy_gm2l1_nd2nz %b1, %a, loop1_src_stride = 64, n_value = 32, d_value = 64
  ascend.sync_notify MTE2, MTE1, 0
  ascend.sync_wait MTE2, MTE1, 0
  ascend.copy_l12l0a %a0, %a1, m_step = 2, k_step = 2, src_stride = 2, dst_stride = 2
  ascend.copy_l12l0b %b0, %b1, m_step = 2, k_step = 2, src_stride = 2, dst_stride = 2
  ascend.sync_notify MTE1, M, 0
  ascend.sync_wait MTE1, M, 0
  ascend.set_l0c_copy_nz_para
  ascend.mmad %acc, %a0, %b0, m = 32, k = 64, n = 32, c_matrix_init_val = true
  ascend.sync_notify M, FIX, 0
  ascend.sync_wait M, FIX, 0
  %one = arith.constant 1.0 : f32
  %big = arith.constant 1.0e30 : f32
  %t = arith.cmpi sgt, %n, %c5 : index
  %f = arith.select %t, %big, %one : f32
  %g = arith.mulf %f, %big : f32
  ascend.set_prequant scale = %g
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 32, dst_stride = 32, src_stride = 32, enable_nz2nd = true, quant_pre_mode = REQ8
  ascend.sync_pipe ALL
  func.return
}
