// Near misses of the products in matmuls.mlir.
// RUN: ascend-opt %s -p ascend-match-linalg --split-input-file --verify-diagnostics

!i8 = tensor<32x32xi8>
!i32 = tensor<32x32xi32>
!f32 = tensor<32x32xf32>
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

func.func @wrapping_sum(%a: !i8, %b: !i8) -> !i8 {
  %zeros = arith.constant dense<0> : !i8
  // expected-error @below {{may overflow in i8}}
  %0 = linalg.matmul ins(%a, %b : !i8, !i8) outs(%zeros : !i8) -> !i8
  return %0 : !i8
}

func.func @unsigned(%a: !i8, %b: !i8) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  // expected-error @below {{reads an operand as unsigned}}
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

func.func @only_the_weights_are_quantised(%a: !f32, %b: !i8) -> !f32 {
  %zeros = arith.constant dense<0.0> : !f32
  // expected-error @below {{cannot multiply f32 by i8}}
  %0 = linalg.matmul ins(%a, %b : !f32, !i8) outs(%zeros : !f32) -> !f32
  return %0 : !f32
}

func.func @zero_point_with_unknown_weights(%a: !i8, %b: !i8) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %two = arith.constant 2 : i32
  %zero = arith.constant 0 : i32
  // expected-error @below {{A has the zero point 2}}
  // expected-fix @below {{add -2 times its column sums to the bias}}
  %0 = linalg.quantized_matmul ins(%a, %b, %two, %zero : !i8, !i8, i32, i32) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

func.func @part_of_an_argument(%a: tensor<64x32xi8>, %b: !i8) -> !i32 {
  %part = tensor.extract_slice %a[8, 0] [32, 32] [1, 1] : tensor<64x32xi8> to !i8
  %zeros = arith.constant dense<0> : !i32
  // expected-error @below {{not a matmul of all of its arrays, 64x32xi8 and 32x32xi8}}
  %0 = linalg.matmul ins(%part, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

func.func @rows_are_shuffled_before_they_merge(%a: tensor<4x8x32xi8>, %b: !i8) -> !i32 {
  %room = tensor.empty() : tensor<8x4x32xi8>
  %turned = linalg.transpose ins(%a : tensor<4x8x32xi8>) outs(%room : tensor<8x4x32xi8>) permutation = [1, 0, 2]
  %rows = tensor.collapse_shape %turned [[0, 1], [2]] : tensor<8x4x32xi8> into !i8
  %zeros = arith.constant dense<0> : !i32
  // expected-error @below {{not a matmul of all of its arrays, 4x8x32xi8 and 32x32xi8}}
  %0 = linalg.matmul ins(%rows, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

func.func @chained(%a: !i8, %b: !i8) -> !i32 {
  %first = func.call @sums(%a, %b) : (!i8, !i8) -> !i32
  %zeros = arith.constant dense<0> : !i32
  // expected-error @below {{is itself made by a matmul}}
  // expected-fix @below {{write a tile program}}
  %0 = linalg.matmul ins(%first, %b : !i32, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

func.func @two_results(%a: !i8, %b: !i8) -> (!i32, !i32) {
  %0 = func.call @sums(%a, %b) : (!i8, !i8) -> !i32
  %1 = func.call @sums(%b, %a) : (!i8, !i8) -> !i32
  // expected-error @below {{gives 2 results}}
  return %0, %1 : !i32, !i32
}

func.func @no_product(%a: !i32) -> !i32 {
  // expected-error @below {{the result is no matmul}}
  %0 = linalg.add ins(%a, %a : !i32, !i32) outs(%a : !i32) -> !i32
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

func.func @dynamic_depth(%a: memref<32x?xi8>, %b: memref<?x32xi8>, %c: !out) {
  // expected-error @below {{K of linalg.matmul is dynamic}}
  linalg.matmul ins(%a, %b : memref<32x?xi8>, memref<?x32xi8>) outs(%c : !out)
  return
}

// expected-error @below {{a kernel takes dense arrays}}
func.func @padded_rows(%a: memref<32x32xi8, strided<[40, 1]>>, %b: !in, %c: !out) {
  linalg.matmul ins(%a, %b : memref<32x32xi8, strided<[40, 1]>>, !in) outs(%c : !out)
  return
}

func.func @another_store(%a: !in, %b: !in, %c: !out, %value: i32) {
  %c0 = arith.constant 0 : index
  linalg.matmul ins(%a, %b : !in, !in) outs(%c : !out)
  // expected-error @below {{this memref.store has no place in a matmul}}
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
