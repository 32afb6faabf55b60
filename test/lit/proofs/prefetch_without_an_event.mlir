// RUN: not ascend-opt %s -p ascend-verify 2>&1 | grep ': error: ' > %t
// RUN: not grep -vF '[race]' %t
// Every error is [race]: M->FIX is missing.
func.func @k(%a: memref<8192x8192xi8>, %b: memref<8192x8192xi8>, %out: memref<8192x8192xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32 : i64} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c2 = arith.constant 2 : index
  %c2048 = arith.constant 2048 : index
  %c4096 = arith.constant 4096 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  ascend.init
  %a1 = memref.alloc() : memref<8192xi8, #ascend.space<l1>>
  %b1 = memref.alloc() : memref<8192xi8, #ascend.space<l1>>
  %a0 = memref.alloc() : memref<8192xi8, #ascend.space<l0a>>
  %b0 = memref.alloc() : memref<8192xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<4096xi32, #ascend.space<l0c>>
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  ascend.set_l0c_copy_nz_para
  %blk = ascend.block_idx
  %m0 = arith.muli %blk, %c64 : index
  ascend.sync_notify MTE1, MTE2, 0
  ascend.sync_notify MTE1, MTE2, 1
  ascend.sync_notify M, MTE1, 0
  ascend.sync_notify M, MTE1, 1
  ascend.sync_notify FIX, M, 0
  scf.for %m = %m0 to %c8192 step %c2048 {
    %left = arith.subi %c8192, %m : index
    %rows = arith.minsi %left, %c64 : index
    %frs = arith.ceildivsi %rows, %c16 : index
    %pitch = arith.muli %frs, %c16 : index
    scf.for %n = %c0 to %c8192 step %c64 {
      %ar = arith.muli %m, %c8192 : index
      %br = arith.muli %n, %c8192 : index
      ascend.sync_wait FIX, M, 0
      %lop = arith.muli %c0, %c4096 : index
      %app = arith.addi %ar, %c0 : index
      %bpp = arith.addi %br, %c0 : index
      ascend.sync_wait MTE1, MTE2, %c0
      ascend.copy_gm2l1_nd2nz %a1[%lop], %a[%app], loop1_src_stride = 8192, n_value = %rows, d_value = 64
      ascend.copy_gm2l1_nd2nz %b1[%lop], %b[%bpp], loop1_src_stride = 8192, n_value = 64, d_value = 64
      ascend.sync_notify MTE2, MTE1, %c0
      scf.for %k = %c0 to %c8192 step %c64 {
        %q = arith.divui %k, %c64 : index
        %s = arith.remui %q, %c2 : index
        %k2 = arith.addi %k, %c64 : index
        %s2 = arith.subi %c1, %s : index
        %more = arith.cmpi slt, %k2, %c8192 : index
        scf.if %more {
          %lo = arith.muli %s2, %c4096 : index
          %ap = arith.addi %ar, %k2 : index
          %bp = arith.addi %br, %k2 : index
          ascend.sync_wait MTE1, MTE2, %s2
          ascend.copy_gm2l1_nd2nz %a1[%lo], %a[%ap], loop1_src_stride = 8192, n_value = %rows, d_value = 64
          ascend.copy_gm2l1_nd2nz %b1[%lo], %b[%bp], loop1_src_stride = 8192, n_value = 64, d_value = 64
          ascend.sync_notify MTE2, MTE1, %s2
        }
        %o = arith.muli %s, %c4096 : index
        ascend.sync_wait MTE2, MTE1, %s
        ascend.sync_wait M, MTE1, %s
        ascend.copy_l12l0a %a0[%o], %a1[%o], m_step = %frs, k_step = 2, src_stride = 4, dst_stride = %frs
        ascend.copy_l12l0b %b0[%o], %b1[%o], m_step = 4, k_step = 2, src_stride = 4, dst_stride = 4
        ascend.sync_notify MTE1, MTE2, %s
        ascend.sync_notify MTE1, M, %s
        ascend.sync_wait MTE1, M, %s
        %f = arith.cmpi eq, %k, %c0 : index
        ascend.sync_pipe M
        ascend.mmad %acc, %a0[%o], %b0[%o], m = %rows, k = 64, n = 64, c_matrix_init_val = %f
        ascend.sync_notify M, MTE1, %s
      }
      %cr = arith.muli %m, %c8192 : index
      %cp = arith.addi %cr, %n : index
      ascend.copy_l0c %out[%cp], %acc, n_size = 64, m_size = %rows, dst_stride = 8192, src_stride = %pitch, enable_nz2nd = true
      ascend.sync_notify FIX, M, 0
    }
  }
  ascend.sync_wait MTE1, MTE2, 0
  ascend.sync_wait MTE1, MTE2, 1
  ascend.sync_wait M, MTE1, 0
  ascend.sync_wait M, MTE1, 1
  ascend.sync_wait FIX, M, 0
  ascend.sync_pipe ALL
  func.return
}
