// RUN: ascend-opt %s --print-op-generic | ascend-opt | filecheck %s
// RUN: ascend-opt %s -p ascend-lower | filecheck %s
// RUN: ascend-opt %s -p ascend-lower | ascend-opt -p ascend-clean-indices,ascend-place-settings,cse,dce,ascend-verify | filecheck %s

// CHECK:      func.func @twice(%x: memref<?x32xi8> {ascend.dims = ["m"]}, %w: memref<32x32xi8>, %y: memref<?x32xi8> {ascend.result, ascend.dims = ["m"]}) attributes {ascend.launcher} {
// CHECK-NEXT:   %c0 = arith.constant 0 : index
// CHECK-NEXT:   %m = memref.dim %x, %c0 : memref<?x32xi8>
// CHECK-NEXT:   %hidden = memref.alloc(%m) {ascend.holds = array<i64: 2, 0>} : memref<?x32xi8>
// CHECK-NEXT:   ascend.launch @layer(%x, %w, %hidden) sizes(%m)
// CHECK-NEXT:   ascend.launch @layer(%hidden, %w, %y) sizes(%m)
// CHECK-NEXT:   ascend.launch @nothing(){{$}}
// CHECK-NEXT:   func.return
func.func @twice(%x: memref<?x32xi8> {ascend.dims = ["m"]}, %w: memref<32x32xi8>, %y: memref<?x32xi8> {ascend.result, ascend.dims = ["m"]}) attributes {ascend.launcher} {
  %c0 = arith.constant 0 : index
  %m = memref.dim %x, %c0 : memref<?x32xi8>
  %hidden = memref.alloc(%m) {ascend.holds = array<i64: 2, 0>} : memref<?x32xi8>
  ascend.launch @layer(%x, %w, %hidden) sizes(%m)
  ascend.launch @layer(%hidden, %w, %y) sizes(%m)
  ascend.launch @nothing()
  func.return
}
// CHECK: func.func private @layer(
func.func private @layer(%x: memref<?x32xi8> {ascend.dims = ["m"]}, %w: memref<32x32xi8>, %y: memref<?x32xi8> {ascend.dims = ["m"]}) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %x, %w into %y epilogue(%sum: i32) {
    %q = ascend.convert %sum, scale = 0.0625 : i32 to i8
    ascend.yield %q : i8
  }
  func.return
}
func.func private @nothing() attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
