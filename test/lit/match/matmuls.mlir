// The ways to write a matmul. Their near misses are in matmuls_refused.mlir.
// RUN: ascend-opt %s -p 'ascend-match-linalg{scales=nearest}' | filecheck %s
// RUN: ascend-opt %s -p 'ascend-match-linalg{scales=nearest}' --split-input-file --verify-diagnostics

!a = tensor<16x32xi8>
!b = tensor<32x48xi8>
!c = tensor<16x48xi32>
#mk = affine_map<(m, n, k) -> (m, k)>
#km = affine_map<(m, n, k) -> (k, m)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>

// CHECK-NOT: func.func private
// CHECK-LABEL: @generic_with_b_first(
// CHECK-SAME: %b: memref<48x32xi8>, %a: memref<32x16xi8>, %out: memref<16x48xi32> {ascend.result})
func.func @generic_with_b_first(%arg0: tensor<48x32xi8>, %arg1: tensor<32x16xi8>) -> !c {
  %zeros = arith.constant dense<0> : !c
  %0 = linalg.generic {indexing_maps = [#nk, #km, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%arg0, %arg1 : tensor<48x32xi8>, tensor<32x16xi8>) outs(%zeros : !c) {
  ^bb0(%y: i8, %x: i8, %sum: i32):
    %wide_x = arith.extsi %x : i8 to i16
    %wide_y = arith.extsi %y : i8 to i16
    %product = arith.muli %wide_y, %wide_x : i16
    %wide = arith.extsi %product : i16 to i32
    %next = arith.addi %wide, %sum : i32
    linalg.yield %next : i32
  } -> !c
  return %0 : !c
}

// CHECK-LABEL: @from_a_bias_and_then_transposed(
// CHECK: ascend.tile.mmad {{.*}} bias = %bias[
// CHECK: ascend.tile.store {{.*}} transposed = true
func.func @from_a_bias_and_then_transposed(%a: !a, %b: !b, %bias: tensor<48xi32>) -> tensor<48x16xi32> {
  %room = tensor.empty() : !c
  %start = linalg.broadcast ins(%bias : tensor<48xi32>) outs(%room : !c) dimensions = [0]
  %0 = linalg.matmul ins(%a, %b : !a, !b) outs(%start : !c) -> !c
  %turned = tensor.empty() : tensor<48x16xi32>
  %1 = linalg.transpose ins(%0 : !c) outs(%turned : tensor<48x16xi32>) permutation = [1, 0]
  return %1 : tensor<48x16xi32>
}

// CHECK-LABEL: @batches_merged_into_rows(
// CHECK-SAME: %a: memref<2x8x32xi8>, %b: memref<32x48xi8>, %out: memref<2x8x48xi32>
func.func @batches_merged_into_rows(%a: tensor<2x8x32xi8>, %b: !b) -> tensor<2x8x48xi32> {
  %rows = tensor.collapse_shape %a [[0, 1], [2]] : tensor<2x8x32xi8> into !a
  %zeros = arith.constant dense<0> : !c
  %0 = linalg.matmul ins(%rows, %b : !a, !b) outs(%zeros : !c) -> !c
  %1 = tensor.expand_shape %0 [[0, 1], [2]] output_shape [2, 8, 48] : !c into tensor<2x8x48xi32>
  return %1 : tensor<2x8x48xi32>
}

// CHECK-LABEL: @matrix_times_vector(
// CHECK-SAME: %b: memref<16x32xi8>, %a: memref<32xi8>, %out: memref<16xi32>
func.func @matrix_times_vector(%arg0: !a, %arg1: tensor<32xi8>) -> tensor<16xi32> {
  %zeros = arith.constant dense<0> : tensor<16xi32>
  %0 = linalg.matvec ins(%arg0, %arg1 : !a, tensor<32xi8>) outs(%zeros : tensor<16xi32>) -> tensor<16xi32>
  return %0 : tensor<16xi32>
}

// CHECK-LABEL: @outer_product(
func.func @outer_product(%a: tensor<16x1xi8>, %b: tensor<1x48xi8>) -> !c {
  %zeros = arith.constant dense<0> : !c
  %0 = linalg.matmul ins(%a, %b : tensor<16x1xi8>, tensor<1x48xi8>) outs(%zeros : !c) -> !c
  return %0 : !c
}

// The column sums are 9 and -12.
// CHECK-LABEL: @zero_point_with_constant_weights(
// CHECK-SAME: %b: memref<3x2xi8> {ascend.constant = "01fe03fc05fa"}
// CHECK-SAME: %bias: memref<2xi32> {ascend.constant = "eeffffff18000000"}
func.func @zero_point_with_constant_weights(%a: tensor<16x3xi8>) -> tensor<16x2xi32> {
  %b = arith.constant dense<[[1, -2], [3, -4], [5, -6]]> : tensor<3x2xi8>
  %zeros = arith.constant dense<0> : tensor<16x2xi32>
  %two = arith.constant 2 : i32
  %zero = arith.constant 0 : i32
  %0 = linalg.quantized_matmul ins(%a, %b, %two, %zero : tensor<16x3xi8>, tensor<3x2xi8>, i32, i32)
      outs(%zeros : tensor<16x2xi32>) -> tensor<16x2xi32>
  return %0 : tensor<16x2xi32>
}

// CHECK-LABEL: @dequantised_operands_and_bias(
// CHECK-SAME: %scale: memref<2xf32> {ascend.constant = "0000803b0000403c"}
// CHECK: ascend.tile.mmad {{.*}} bias = %bias[
func.func @dequantised_operands_and_bias(%a: !a, %b: tensor<32x2xi8>, %bias: tensor<2xi32>) -> tensor<16x2xf16> {
  %a_scale = arith.constant dense<0.125> : tensor<16x32xf32>
  %real_a = linalg.copy ins(%a : !a) outs(%a_scale : tensor<16x32xf32>) -> tensor<16x32xf32>
  %x = arith.mulf %real_a, %a_scale : tensor<16x32xf32>
  %b_scales = arith.constant dense<[0.03125, 0.09375]> : tensor<2xf32>
  %room = tensor.empty() : tensor<32x2xf32>
  %b_scale = linalg.broadcast ins(%b_scales : tensor<2xf32>) outs(%room : tensor<32x2xf32>) dimensions = [0]
  %real_b = linalg.copy ins(%b : tensor<32x2xi8>) outs(%room : tensor<32x2xf32>) -> tensor<32x2xf32>
  %y = arith.mulf %b_scale, %real_b : tensor<32x2xf32>
  %bias_scale = arith.constant dense<[0.00390625, 0.01171875]> : tensor<2xf32>
  %real_bias = linalg.copy ins(%bias : tensor<2xi32>) outs(%bias_scale : tensor<2xf32>) -> tensor<2xf32>
  %row = arith.mulf %real_bias, %bias_scale : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : tensor<16x2xf32>
  %z = linalg.broadcast ins(%row : tensor<2xf32>) outs(%zeros : tensor<16x2xf32>) dimensions = [0]
  // expected-remark @below {{where the kernel sums exact integers}}
  %0 = linalg.matmul ins(%x, %y : tensor<16x32xf32>, tensor<32x2xf32>) outs(%zeros : tensor<16x2xf32>) -> tensor<16x2xf32>
  // expected-remark @below {{where the kernel adds it to the integer sum}}
  %1 = arith.addf %0, %z : tensor<16x2xf32>
  %2 = arith.truncf %1 : tensor<16x2xf32> to tensor<16x2xf16>
  return %2 : tensor<16x2xf16>
}

// CHECK-LABEL: @summed_in_f16(
func.func @summed_in_f16(%a: tensor<16x16xf16>, %b: tensor<16x16xf16>) -> tensor<16x16xf16> {
  %zeros = arith.constant dense<0.0> : tensor<16x16xf16>
  // expected-remark @below {{rounds to f16, where the kernel keeps f32}}
  %0 = linalg.matmul ins(%a, %b : tensor<16x16xf16>, tensor<16x16xf16>) outs(%zeros : tensor<16x16xf16>) -> tensor<16x16xf16>
  return %0 : tensor<16x16xf16>
}

// CHECK-LABEL: @added_to_a_memref(
// CHECK-SAME: %a: memref<?x32xi8> {ascend.dims = ["m"]}, %b: memref<32x48xi8>, %c: memref<?x48xi32> {ascend.dims = ["m"]})
// CHECK: ascend.tile.store %c{{.*}} accumulate = true
func.func @added_to_a_memref(%a: memref<?x32xi8>, %b: memref<32x48xi8>, %c: memref<?x48xi32>) {
  linalg.matmul ins(%a, %b : memref<?x32xi8>, memref<32x48xi8>) outs(%c : memref<?x48xi32>)
  return
}

// CHECK-LABEL: @assertion_on_shapes(
// CHECK-SAME: %out: memref<?x48xi32> {ascend.result, ascend.dims = ["m"]})
func.func @assertion_on_shapes(%a: tensor<?x32xi8>, %b: !b) -> tensor<?x48xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %m = tensor.dim %a, %c0 : tensor<?x32xi8>
  %room = tensor.empty(%m) : tensor<?x48xi32>
  %rows = tensor.dim %room, %c0 : tensor<?x48xi32>
  %same = arith.cmpi eq, %m, %rows : index
  cf.assert %same, "mismatched size"
  %zeros = linalg.fill ins(%zero : i32) outs(%room : tensor<?x48xi32>) -> tensor<?x48xi32>
  %0 = linalg.matmul ins(%a, %b : tensor<?x32xi8>, !b) outs(%zeros : tensor<?x48xi32>) -> tensor<?x48xi32>
  return %0 : tensor<?x48xi32>
}

!open = memref<16x16xf32, strided<[?, ?], offset: ?>>

// CHECK-LABEL: @as_bufferization_leaves_it(
// CHECK-SAME: %a: memref<16x16xf32>, %b: memref<16x16xf32>, %out: memref<16x16xf32> {ascend.result})
// expected-warning @below {{the strides or the offset of arguments 0, 1 are '?'}}
func.func @as_bufferization_leaves_it(%a: !open, %b: !open) -> memref<16x16xf32> {
  %zero = arith.constant 0.0 : f32
  %c = memref.alloc() : memref<16x16xf32>
  linalg.fill ins(%zero : f32) outs(%c : memref<16x16xf32>)
  linalg.matmul ins(%a, %b : !open, !open) outs(%c : memref<16x16xf32>)
  return %c : memref<16x16xf32>
}

// CHECK-LABEL: @heads_are_merged(
// CHECK-SAME: %a: memref<2x8x4x8xi8>, %b: memref<32x3x16xi8>, %out: memref<2x8x48xi32>
// CHECK: ascend.tile.load {{.*}}, %a[{{.*}} flatten = 2
// CHECK: ascend.tile.load {{.*}}, %b[{{.*}} flatten = 1
// CHECK: ascend.tile.store %out[{{.*}} flatten = 2
func.func @heads_are_merged(%a: tensor<2x8x4x8xi8>, %b: tensor<32x3x16xi8>) -> tensor<2x8x48xi32> {
  %rows = tensor.collapse_shape %a [[0, 1], [2, 3]] : tensor<2x8x4x8xi8> into !a
  %columns = tensor.collapse_shape %b [[0], [1, 2]] : tensor<32x3x16xi8> into !b
  %zeros = arith.constant dense<0> : !c
  %0 = linalg.matmul ins(%rows, %columns : !a, !b) outs(%zeros : !c) -> !c
  %1 = tensor.expand_shape %0 [[0, 1], [2]] output_shape [2, 8, 48] : !c into tensor<2x8x48xi32>
  return %1 : tensor<2x8x48xi32>
}

// CHECK-LABEL: @heads_are_split(
// CHECK: ascend.tile.mmad {{.*}} bias = %bias[
// CHECK: ascend.tile.store %out[{{.*}} flatten = 1
func.func @heads_are_split(%a: !a, %b: !b, %bias: tensor<48xi32>) -> tensor<16x2x3x8xi32> {
  %room = tensor.empty() : !c
  %start = linalg.broadcast ins(%bias : tensor<48xi32>) outs(%room : !c) dimensions = [0]
  %0 = linalg.matmul ins(%a, %b : !a, !b) outs(%start : !c) -> !c
  %1 = tensor.expand_shape %0 [[0], [1, 2, 3]] output_shape [16, 2, 3, 8] : !c into tensor<16x2x3x8xi32>
  return %1 : tensor<16x2x3x8xi32>
}

// CHECK-LABEL: @adds_to_a_reshaped_memref(
// CHECK: ascend.tile.store %c[{{.*}} accumulate = true, flatten = 1
func.func @adds_to_a_reshaped_memref(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %c: memref<16x3x16xi32>) {
  %matrix = memref.collapse_shape %c [[0], [1, 2]] : memref<16x3x16xi32> into memref<16x48xi32>
  linalg.matmul ins(%a, %b : memref<16x32xi8>, memref<32x48xi8>) outs(%matrix : memref<16x48xi32>)
  return
}

// CHECK-LABEL: @a_dynamic_axis_is_merged_and_split(
// CHECK: ascend.tile.store %out[{{.*}} flatten = 2
func.func @a_dynamic_axis_is_merged_and_split(%a: tensor<2x?x32xi8>, %b: !b) -> tensor<2x?x48xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %length = tensor.dim %a, %c1 : tensor<2x?x32xi8>
  %rows = tensor.collapse_shape %a [[0, 1], [2]] : tensor<2x?x32xi8> into tensor<?x32xi8>
  %m = tensor.dim %rows, %c0 : tensor<?x32xi8>
  %zero = arith.constant 0 : i32
  %room = tensor.empty(%m) : tensor<?x48xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%room : tensor<?x48xi32>) -> tensor<?x48xi32>
  %0 = linalg.matmul ins(%rows, %b : tensor<?x32xi8>, !b) outs(%zeros : tensor<?x48xi32>) -> tensor<?x48xi32>
  %1 = tensor.expand_shape %0 [[0, 1], [2]] output_shape [2, %length, 48] : tensor<?x48xi32> into tensor<2x?x48xi32>
  return %1 : tensor<2x?x48xi32>
}

// -----

// CHECK-LABEL: @sizes_of_one_name_are_one
// CHECK-SAME: %x: memref<?x?xi8> {ascend.dims = ["side", "side"]}
func.func @sizes_of_one_name_are_one(%x: memref<?x?xi8> {ascend.dims = ["side", ""]},
                                     %w: memref<?x16xi8> {ascend.dims = ["side"]},
                                     %out: memref<?x16xi32>) {
  linalg.matmul ins(%x, %w : memref<?x?xi8>, memref<?x16xi8>) outs(%out : memref<?x16xi32>)
  func.return
}
