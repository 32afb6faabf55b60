// Near misses of the products in matmuls.mlir.
// RUN: ascend-opt %s -p ascend-match-linalg --split-input-file --verify-diagnostics

!i8 = tensor<32x32xi8>
!i32 = tensor<32x32xi32>
!in = memref<32x32xi8>
!out = memref<32x32xi32>

func.func private @sums(%a: !i8, %b: !i8) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %0 = linalg.matmul ins(%a, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

func.func @not_filled(%a: !i8, %b: !i8) -> !i32 {
  // expected-error @below {{elements of this tensor.empty that nothing wrote}}
  %room = tensor.empty() : !i32
  %0 = linalg.matmul ins(%a, %b : !i8, !i8) outs(%room : !i32) -> !i32
  return %0 : !i32
}

func.func @used_too_early(%a: !i32) -> !i32 {
  %0 = linalg.map ins(%a : !i32) outs(%a : !i32) (%x: i32) {
    // expected-error @below {{uses a value that is not defined above it}}
    %y = arith.addi %x, %y : i32
    linalg.yield %y : i32
  }
  return %0 : !i32
}

// expected-error @below {{a kernel takes dense arrays}}
func.func @padded_rows(%a: memref<32x32xi8, strided<[40, 1]>>, %b: !in, %c: !out) {
  linalg.matmul ins(%a, %b : memref<32x32xi8, strided<[40, 1]>>, !in) outs(%c : !out)
  return
}

func.func @another_store(%a: !in, %b: !in, %c: !out, %value: i32) {
  %c0 = arith.constant 0 : index
  linalg.matmul ins(%a, %b : !in, !in) outs(%c : !out)
  // expected-error @below {{this memref.store is not supported}}
  memref.store %value, %c[%c0, %c0] : !out
  return
}

func.func @in_place(%a: memref<32x32xf32>, %b: memref<32x32xf32>) {
  // expected-error @below {{writes a memref that it also reads at other places}}
  linalg.matmul ins(%a, %b : memref<32x32xf32>, memref<32x32xf32>) outs(%a : memref<32x32xf32>)
  return
}

func.func @assertion_that_may_fail(%a: memref<?x32xi8>, %b: !in, %c: memref<?x32xi32>) {
  %c0 = arith.constant 0 : index
  %limit = arith.constant 64 : index
  %m = memref.dim %a, %c0 : memref<?x32xi8>
  %small = arith.cmpi slt, %m, %limit : index
  // expected-error @below {{this assertion may fail}}
  cf.assert %small, "too many rows"
  linalg.matmul ins(%a, %b : memref<?x32xi8>, !in) outs(%c : memref<?x32xi32>)
  return
}

// expected-error @below {{this function is recursive}}
func.func @recursive(%a: !i8) -> !i32 {
  %0 = func.call @recursive(%a) : (!i8) -> !i32
  %1 = func.call @sums(%a, %a) : (!i8, !i8) -> !i32
  return %1 : !i32
}

// -----

// expected-error @below {{every function in linalg is private}}
func.func private @hidden(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) {
  linalg.matmul ins(%a, %b : memref<32x32xf32>, memref<32x32xf32>) outs(%c : memref<32x32xf32>)
  return
}
