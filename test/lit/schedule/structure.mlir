// RUN: ascend-opt %s -p ascend-lower --verify-diagnostics

// What stands beside a matmul is checked, even if tiling would erase it as unused.
func.func @unused_value(%x: memref<16x32xi8>, %w: memref<32x16xi8>, %y: memref<16x16xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{a value of type f64 is not modelled}}
  %unused = arith.constant 1.0 : f64
  ascend.matmul %x, %w into %y
  func.return
}
