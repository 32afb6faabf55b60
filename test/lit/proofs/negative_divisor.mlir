// RUN: ascend-opt %s -p ascend-verify -o %t
// Proved: 2i-1 is never zero.
func.func @k(%a: memref<32x64xi8>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 1 : i64} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c101 = arith.constant 101 : index
  %c2 = arith.constant 2 : index
  %c30000 = arith.constant 30000 : index
  %c64 = arith.constant 64 : index
  ascend.init
  scf.for %i = %c0 to %c30000 step %c1 {
    %d = arith.muli %i, %c2 : index
    %e = arith.subi %d, %c101 : index
    %q = arith.divsi %c64, %e : index
  }
  ascend.sync_pipe ALL
  func.return
}
