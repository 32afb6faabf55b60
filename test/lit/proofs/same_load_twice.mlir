// RUN: ascend-opt %s -p ascend-verify -o %t
// Proved: both loads read t[0], so notify and wait pair up.
func.func @k(%a: memref<32x64xi8>, %t: memref<2xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 1 : i64} {
  %c0 = arith.constant 0 : index
  %w0 = arith.constant 0 : i32
  ascend.init
  %x = memref.load %t[%c0] : memref<2xi32>
  %p = arith.cmpi sgt, %x, %w0 : i32
  scf.if %p {
    ascend.sync_notify MTE2, MTE1, 0
  }
  %y = memref.load %t[%c0] : memref<2xi32>
  %q = arith.cmpi sgt, %y, %w0 : i32
  scf.if %q {
    ascend.sync_wait MTE2, MTE1, 0
  }
  ascend.sync_pipe ALL
  func.return
}
