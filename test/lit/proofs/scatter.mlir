// RUN: not ascend-opt %s -p ascend-verify 2>&1 | grep ': error: ' > %t
// RUN: not grep -vF '[unproved]' %t
// Every error is [unproved]: each block writes the tile that the table names.
func.func @k(%a: memref<32x64xi8>, %t: memref<4xi32>, %out: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 4 : i64} {
  %c1024 = arith.constant 1024 : index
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
  %b = ascend.block_idx
  %x = memref.load %t[%b] : memref<4xi32>
  %xi = arith.index_cast %x : i32 to index
  %p = arith.muli %xi, %c1024 : index
  ascend.copy_l0c %out[%p], %acc, n_size = 32, m_size = 32, dst_stride = 32, src_stride = 32, enable_nz2nd = true
  ascend.sync_pipe ALL
  func.return
}
