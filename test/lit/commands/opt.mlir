// RUN: not ascend-opt %s --split-input-file -p ascend-verify 2>&1 | filecheck %s
// RUN: not ascend-opt %s --split-input-file -t asc 2>&1 | filecheck %s
// RUN: ascend-opt %s --split-input-file -p canonicalize,cse | filecheck %s --check-prefix FOLDED
// RUN: not ascend-opt %s -p ascend-verfy 2>&1 | filecheck %s --check-prefix UNKNOWN
// RUN: not ascend-opt %s -p 'cse{' 2>&1 | filecheck %s --check-prefix BROKEN
// RUN: ascend-opt %examples/quantized_matmul.mlir -t 'asc{api=typed}' | filecheck %s --check-prefix ASC
// RUN: xdsl-opt %examples/quantized_matmul.mlir -p ascend-verify -t asc | filecheck %s --check-prefix ASC

// UNKNOWN: error: there is no pass 'ascend-verfy'
// UNKNOWN-NEXT: fix: did you mean 'ascend-verify'?
// BROKEN: ascend-opt: error: cannot use the pass 'cse{'
// ASC: asc_set_l0c_copy_prequant(

// A banner does not split the file: // ----- here, or the line below.
// ----------
// FOLDED: arith.constant 2 : index
// FOLDED-NEXT: ascend.sync_notify
func.func @sound() attributes {ascend.core = #ascend.core<aic>} {
  %one = arith.constant 1 : index
  %two = arith.addi %one, %one : index
  ascend.sync_notify M, FIX, %two
  ascend.sync_wait M, FIX, %two
  func.return
}
// -----
// CHECK: opt.mlir:32:3: error: ascend.set_prequant needs a cube core, {{.*}} [wrong-core]
// CHECK-NEXT: 32 | ascend.set_prequant scale = 2.0
// CHECK-NEXT: opt.mlir:31:1: note: @vector runs on a vector core
// CHECK-NEXT: 31 | func.func @vector()
// CHECK-NEXT: fix: make the kernel #ascend.core<aic>
func.func @vector() attributes {ascend.core = #ascend.core<aiv>} {
  ascend.set_prequant scale = 2.0
  func.return
}
