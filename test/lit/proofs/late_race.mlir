// RUN: not ascend-opt %s -p ascend-verify 2>&1 | grep ': error: ' > %t
// RUN: not grep -vF '[race]' %t
// Every error is [race]: tiles of different iterations overlap only at i = 20000.
func.func @k(%a: memref<32x64xi8>, %out: memref<30720000xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 1 : i64} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  %c20000 = arith.constant 20000 : index
  %c30000 = arith.constant 30000 : index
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
  scf.for %i = %c0 to %c30000 step %c1 {
    %j = arith.minsi %i, %c20000 : index
    %p = arith.muli %j, %c1024 : index
    ascend.copy_l0c %out[%p], %acc, n_size = 32, m_size = 32, dst_stride = 32, src_stride = 32, enable_nz2nd = true
  }
  ascend.sync_pipe ALL
  func.return
}
