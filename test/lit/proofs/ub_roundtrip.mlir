// RUN: ascend-opt %s -p ascend-verify -o %t
// Proved: GM to UB to GM in a long loop.
func.func @k(%a: memref<640000xi8>, %out: memref<640000xi8>) attributes {ascend.core = #ascend.core<aiv>, ascend.blocks = 1 : i64} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c640000 = arith.constant 640000 : index
  ascend.init
  %u = memref.alloc() : memref<64xi8, #ascend.space<ub>>
  scf.for %i = %c0 to %c640000 step %c64 {
    ascend.copy_gm2ub %u, %a[%i], burst_len = 64
    ascend.sync_notify MTE2, MTE3, 0
    ascend.sync_wait MTE2, MTE3, 0
    ascend.copy_ub2gm %out[%i], %u, burst_len = 64
    ascend.sync_notify MTE3, MTE2, 0
    ascend.sync_wait MTE3, MTE2, 0
  }
  ascend.sync_pipe ALL
  func.return
}
