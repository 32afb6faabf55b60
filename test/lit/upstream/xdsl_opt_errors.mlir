// Under stock xdsl-opt an error is the first thing printed: no traceback comes before it.
// RUN: not xdsl-opt %s -p ascend-verify 2>&1 | filecheck %s
// RUN: xdsl-opt %s -p ascend-verify --verify-diagnostics | filecheck %s

// CHECK-NOT: Traceback
// CHECK: @unprimed, op 2 (ascend.sync_wait): error: this wait never ends
func.func @unprimed() attributes {ascend.core = #ascend.core<aic>} {
  ascend.init
  ascend.sync_wait MTE1, MTE2, 0
  func.return
}

// CHECK: layer.py:7:3: error: this wait never ends
func.func @with_a_location() attributes {ascend.core = #ascend.core<aic>} {
  ascend.init
  ascend.sync_wait MTE1, MTE2, 0 loc("layer.py":7:3)
  func.return
}
