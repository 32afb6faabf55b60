func.func @pipelined(%a: memref<8192x${depth}xi8>, %b: memref<8192x${depth}xi8>, %out: memref<8192x8192xi32>)
    attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32 : i64} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %round = arith.constant 2048 : index
  %size = arith.constant 8192 : index
  %depth = arith.constant $depth : index
  %stride = arith.constant $stride : index
  %slot0 = arith.constant 0 : index
  %slot1 = arith.constant 4096 : index
  ascend.init
  %a_l1 = memref.alloc() : memref<8192xi8, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<8192xi8, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<8192xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<8192xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<4096xi32, #ascend.space<l0c>>
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  ascend.set_l0c_copy_nz_para
  %block = ascend.block_idx
  %top = arith.muli %block, %c64 : index
  ascend.sync_notify MTE1, MTE2, 0
  ascend.sync_notify MTE1, MTE2, 1
  ascend.sync_notify M, MTE1, 0
  ascend.sync_notify M, MTE1, 1
  ascend.sync_notify FIX, M, 0
  scf.for %m = %top to %size step %round {
    scf.for %n = %c0 to %size step %c64 {
      %a_row = arith.muli %m, %depth : index
      %b_row = arith.muli %n, %depth : index
      ascend.sync_wait FIX, M, 0
      scf.for %k = %c0 to %depth step %stride {
$steps
      }
      ascend.sync_notify M, FIX, 0
      ascend.sync_wait M, FIX, 0
      %out_row = arith.muli %m, %size : index
      %out_at = arith.addi %out_row, %n : index
      ascend.copy_l0c %out[%out_at], %acc, n_size = 64, m_size = 64, dst_stride = 8192, src_stride = 64, enable_nz2nd = true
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
