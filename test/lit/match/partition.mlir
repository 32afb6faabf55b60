// Whole functions. test_partition.py holds each against NumPy.
// RUN: ascend-opt %s -p ascend-match --verify-diagnostics | filecheck %s

!i8 = tensor<32x32xi8>
!i32 = tensor<32x32xi32>
!f32 = tensor<32x32xf32>
!out = memref<32x32xi32>
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#matmul = {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}
#by_row = {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}

func.func private @sums(%a: !i8, %b: !i8) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %0 = linalg.matmul ins(%a, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

// A sum that wraps to 8 bits is the cube's, cut short.
// CHECK-LABEL: func.func @wrapping_sum(
// CHECK: ascend.matmul
// CHECK: arith.trunci %sum : i32 to i8
func.func @wrapping_sum(%a: !i8, %b: !i8) -> !i8 {
  %zeros = arith.constant dense<0> : !i8
  %0 = linalg.matmul ins(%a, %b : !i8, !i8) outs(%zeros : !i8) -> !i8
  return %0 : !i8
}

// Each operand has its top bit flipped, and the sums of the other's lines make up for that.
// CHECK-LABEL: func.func @unsigned(
// CHECK: ascend.launch @unsigned_0(%a,
// CHECK-NEXT: ascend.launch @unsigned_0(%b,
// CHECK: func.func private @unsigned_0(
// CHECK: arith.xori
// CHECK: ascend.reduce sum
// CHECK: ascend.matmul
func.func @unsigned(%a: !i8, %b: !i8) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

// The weights are widened in the order that they have.
// CHECK-LABEL: func.func @only_the_weights_are_quantised(
// CHECK: ascend.map ins(%{{.*}}: i8 = %b[m, n]) outs(%out[m, n])
// CHECK: arith.sitofp
// CHECK: b_layout = [k, n]
func.func @only_the_weights_are_quantised(%a: !f32, %b: !i8) -> !f32 {
  %zeros = arith.constant dense<0.0> : !f32
  %0 = linalg.matmul ins(%a, %b : !f32, !i8) outs(%zeros : !f32) -> !f32
  return %0 : !f32
}

// CHECK-LABEL: func.func @zero_point_with_unknown_weights(
func.func @zero_point_with_unknown_weights(%a: !i8, %b: !i8) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %two = arith.constant 2 : i32
  %zero = arith.constant 0 : i32
  %0 = linalg.quantized_matmul ins(%a, %b, %two, %zero : !i8, !i8, i32, i32) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

// A slice is read where it lies.
// CHECK-LABEL: func.func @part_of_an_argument(
// CHECK-NOT: memref.alloc
// CHECK: memref.subview %a[8, 0] [32, 32]
func.func @part_of_an_argument(%a: tensor<64x32xi8>, %b: !i8) -> !i32 {
  %part = tensor.extract_slice %a[8, 0] [32, 32] [1, 1] : tensor<64x32xi8> to !i8
  %zeros = arith.constant dense<0> : !i32
  %0 = linalg.matmul ins(%part, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

// A transpose becomes a layout.
// CHECK-LABEL: func.func @rows_are_shuffled_before_they_merge(
// CHECK-NOT: memref.alloc
// CHECK: a_layout = [b0, m, k], b_layout = [k, n], out_layout = [m, b0, n]
func.func @rows_are_shuffled_before_they_merge(%a: tensor<4x8x32xi8>, %b: !i8) -> !i32 {
  %room = tensor.empty() : tensor<8x4x32xi8>
  %turned = linalg.transpose ins(%a : tensor<4x8x32xi8>) outs(%room : tensor<8x4x32xi8>) permutation = [1, 0, 2]
  %rows = tensor.collapse_shape %turned [[0, 1], [2]] : tensor<8x4x32xi8> into !i8
  %zeros = arith.constant dense<0> : !i32
  %0 = linalg.matmul ins(%rows, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

// CHECK-LABEL: func.func @chained(
func.func @chained(%a: !i8, %b: !i8) -> !i32 {
  %first = func.call @sums(%a, %b) : (!i8, !i8) -> !i32
  %zeros = arith.constant dense<0> : !i32
  // expected-warning @below {{the cube cannot accumulate this matmul}}
  %0 = linalg.matmul ins(%first, %b : !i32, !i8) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

// CHECK-LABEL: func.func @two_results(
// CHECK: ascend.launch @two_results_0(%a, %b, %out)
// CHECK-NEXT: ascend.launch @two_results_0(%b, %a, %out2)
func.func @two_results(%a: !i8, %b: !i8) -> (!i32, !i32) {
  %0 = func.call @sums(%a, %b) : (!i8, !i8) -> !i32
  %1 = func.call @sums(%b, %a) : (!i8, !i8) -> !i32
  return %0, %1 : !i32, !i32
}

// CHECK-LABEL: func.func @no_product(
func.func @no_product(%a: !i32) -> !i32 {
  %0 = linalg.add ins(%a, %a : !i32, !i32) outs(%a : !i32) -> !i32
  return %0 : !i32
}

// CHECK-LABEL: func.func @dynamic_depth(
func.func @dynamic_depth(%a: memref<32x?xi8>, %b: memref<?x32xi8>, %c: !out) {
  linalg.matmul ins(%a, %b : memref<32x?xi8>, memref<?x32xi8>) outs(%c : !out)
  return
}

// CHECK-LABEL: func.func @transposed_residual(
func.func @transposed_residual(%a: !i8, %b: !i8, %c: !i32) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %sums = linalg.matmul ins(%a, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  %turned = linalg.transpose ins(%c : !i32) outs(%zeros : !i32) permutation = [1, 0]
  %out = arith.addi %sums, %turned : !i32
  return %out : !i32
}

// CHECK-LABEL: func.func @two_of_its_sums(
func.func @two_of_its_sums(%a: !i8, %b: !i8) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %sums = linalg.matmul ins(%a, %b : !i8, !i8) outs(%zeros : !i32) -> !i32
  %turned = linalg.transpose ins(%sums : !i32) outs(%zeros : !i32) permutation = [1, 0]
  %out = arith.addi %sums, %turned : !i32
  return %out : !i32
}

// CHECK-LABEL: func.func @swapped_in_place(
func.func @swapped_in_place(%x: !out, %y: !out) {
  %kept = memref.alloc() : !out
  memref.copy %x, %kept : !out to !out
  linalg.transpose ins(%y : !out) outs(%x : !out) permutation = [1, 0]
  linalg.add ins(%kept, %y : !out, !out) outs(%y : !out)
  return
}

// CHECK-LABEL: func.func @one_window_written(
// CHECK: ascend.launch @one_window_written_0(%x, %y)
// CHECK-NEXT: func.return
func.func @one_window_written(%x: memref<8x32xi32>, %y: !out) {
  %window = memref.subview %y[4, 0] [8, 32] [1, 1] : !out to memref<8x32xi32, strided<[32, 1], offset: 128>>
  linalg.copy ins(%x : memref<8x32xi32>) outs(%window : memref<8x32xi32, strided<[32, 1], offset: 128>>)
  return
}

// CHECK-LABEL: func.func @reshape_across_a_transpose(
func.func @reshape_across_a_transpose(%x: tensor<6x4xi32>) -> tensor<6x4xi32> {
  %room = tensor.empty() : tensor<4x6xi32>
  %turned = linalg.transpose ins(%x : tensor<6x4xi32>) outs(%room : tensor<4x6xi32>) permutation = [1, 0]
  %flat = tensor.collapse_shape %turned [[0, 1]] : tensor<4x6xi32> into tensor<24xi32>
  %0 = tensor.expand_shape %flat [[0, 1]] output_shape [6, 4] : tensor<24xi32> into tensor<6x4xi32>
  return %0 : tensor<6x4xi32>
}

// CHECK-LABEL: func.func @peaks_without_nan(
func.func @peaks_without_nan(%x: !f32) -> tensor<32xf32> {
  %nans = arith.constant dense<0x7FC00000> : tensor<32xf32>
  %0 = linalg.reduce { arith.maxnumf } ins(%x : !f32) outs(%nans : tensor<32xf32>) dimensions = [1]
  return %0 : tensor<32xf32>
}

// CHECK-LABEL: func.func @column_sums_and_total(
func.func @column_sums_and_total(%x: !i32) -> (tensor<32xi32>, tensor<i32>) {
  %ones = arith.constant dense<1> : tensor<32xi32>
  %seven = arith.constant dense<7> : tensor<i32>
  %0 = linalg.reduce { arith.addi } ins(%x : !i32) outs(%ones : tensor<32xi32>) dimensions = [0]
  %1 = linalg.reduce { arith.addi } ins(%x : !i32) outs(%seven : tensor<i32>) dimensions = [0, 1]
  return %0, %1 : tensor<32xi32>, tensor<i32>
}

// The matmul runs once, and one kernel both reduces its rows and uses the result.
// CHECK-LABEL: func.func @less_the_peak_of_its_row(
// CHECK: ascend.launch @{{.*}}_0(%a, %b, %temporary)
// CHECK-NEXT: ascend.launch @{{.*}}_1(%temporary, %out)
// CHECK-NEXT: func.return
// CHECK: ascend.reduce max
// CHECK: arith.subi
func.func @less_the_peak_of_its_row(%a: !i8, %b: !i8) -> !i32 {
  %sums = func.call @sums(%a, %b) : (!i8, !i8) -> !i32
  %lowest = arith.constant dense<-2147483648> : tensor<32xi32>
  %peaks = linalg.reduce { arith.maxsi } ins(%sums : !i32) outs(%lowest : tensor<32xi32>) dimensions = [1]
  %0 = linalg.generic #by_row ins(%sums, %peaks : !i32, tensor<32xi32>) outs(%sums : !i32) {
  ^bb0(%sum: i32, %peak: i32, %old: i32):
    %gap = arith.subi %sum, %peak : i32
    linalg.yield %gap : i32
  } -> !i32
  return %0 : !i32
}

// CHECK-LABEL: func.func @depth_over_two_axes(
func.func @depth_over_two_axes(%a: tensor<32x4x8xi8>, %b: tensor<32x8x4xi8>) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %0 = linalg.contract indexing_maps = [affine_map<(m, n, h, d) -> (m, h, d)>, affine_map<(m, n, h, d) -> (n, d, h)>, affine_map<(m, n, h, d) -> (m, n)>]
      ins(%a, %b : tensor<32x4x8xi8>, tensor<32x8x4xi8>) outs(%zeros : !i32) -> !i32
  return %0 : !i32
}

// Work on constants is done when compiling.
// CHECK-LABEL: func.func @weights_are_computed(
// CHECK: ascend.launch @weights_are_computed_0(%a, %out)
// CHECK-NEXT: func.return
// CHECK: %b: memref<32x32xi8> {ascend.constant = "000000000000000000000000000000000000000000000000000000000000000000010203
func.func @weights_are_computed(%a: !i8) -> !i32 {
  %room = tensor.empty() : !i8
  %b = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%room : !i8) {
  ^bb0(%old: i8):
    %k = linalg.index 0 : index
    %n = linalg.index 1 : index
    %product = arith.muli %k, %n : index
    %wrapped = arith.index_cast %product : index to i8
    linalg.yield %wrapped : i8
  } -> !i8
  %0 = func.call @sums(%a, %b) : (!i8, !i8) -> !i32
  return %0 : !i32
}

// The pieces go straight to the result, whose size is a formula.
// CHECK-LABEL: func.func @joined_rows(
// CHECK: ascend.dims = ["m+size"]
// CHECK-NOT: memref.alloc
// CHECK: ascend.launch @joined_rows_0(%x, %out)
func.func @joined_rows(%x: tensor<?x32xi32>, %y: tensor<?x32xi32>) -> tensor<?x32xi32> {
  %0 = tensor.concat dim(0) %x, %y : (tensor<?x32xi32>, tensor<?x32xi32>) -> tensor<?x32xi32>
  return %0 : tensor<?x32xi32>
}

// CHECK-LABEL: func.func @last_of_each_batch(
func.func @last_of_each_batch(%x: tensor<?x?x8xi32>) -> tensor<?x8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = tensor.dim %x, %c0 : tensor<?x?x8xi32>
  %length = tensor.dim %x, %c1 : tensor<?x?x8xi32>
  %last = arith.subi %length, %c1 : index
  %0 = tensor.extract_slice %x[0, %last, 0] [%batch, 1, 8] [1, 1, 1] : tensor<?x?x8xi32> to tensor<?x8xi32>
  return %0 : tensor<?x8xi32>
}

// CHECK-LABEL: func.func @table_cut_to_length(
// CHECK: axis 0 of %x must be at most 32
func.func @table_cut_to_length(%x: tensor<?x32xi32>, %table: !i32) -> tensor<?x32xi32> {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %length = tensor.dim %x, %c0 : tensor<?x32xi32>
  %rows = arith.minsi %length, %c32 : index
  %part = tensor.extract_slice %table[0, 0] [%rows, 32] [1, 1] : !i32 to tensor<?x32xi32>
  %0 = arith.addi %x, %part : tensor<?x32xi32>
  return %0 : tensor<?x32xi32>
}

// CHECK-LABEL: func.func @odd_columns(
func.func @odd_columns(%x: !i32) -> tensor<32x16xi32> {
  %0 = tensor.extract_slice %x[0, 1] [32, 16] [1, 2] : !i32 to tensor<32x16xi32>
  return %0 : tensor<32x16xi32>
}

// One piece is in [0, 255] and the other is signed, so the result stays i8.
// CHECK-LABEL: func.func @signed_and_unsigned_pieces(
// CHECK-SAME: memref<64x32xi8>
func.func @signed_and_unsigned_pieces(%a: !i8, %x: !f32) -> tensor<64x32xi8> {
  %codes = linalg.map ins(%x : !f32) outs(%a : !i8) (%real: f32) {
    %code = arith.fptoui %real : f32 to i8
    linalg.yield %code : i8
  }
  %0 = tensor.concat dim(0) %a, %codes : (!i8, !i8) -> tensor<64x32xi8>
  return %0 : tensor<64x32xi8>
}

// Constants are rounded and shifted as the source would, at the ends of their types too.
// CHECK-LABEL: func.func @folded_extremes(
func.func @folded_extremes(%x: tensor<3xf32>, %y: tensor<3xi32>) -> (tensor<3xf32>, tensor<3xi32>) {
  %reals = arith.constant dense<[-2.5, 0xFF800000, 0x7F800000]> : tensor<3xf32>
  %rounded = math.round %reals : tensor<3xf32>
  %0 = arith.addf %x, %rounded : tensor<3xf32>
  %ones = arith.constant dense<-1> : tensor<3xi64>
  %shifts = arith.constant dense<[2, 20, 40]> : tensor<3xi64>
  %masks = arith.shrui %ones, %shifts : tensor<3xi64>
  %1 = linalg.map ins(%y, %masks : tensor<3xi32>, tensor<3xi64>) outs(%y : tensor<3xi32>) (%e: i32, %mask: i64) {
    %wide = arith.extsi %e : i32 to i64
    %sum = arith.addi %wide, %mask : i64
    %twenty = arith.constant 20 : i64
    %high = arith.shrsi %sum, %twenty : i64
    %low = arith.trunci %high : i64 to i32
    linalg.yield %low : i32
  }
  return %0, %1 : tensor<3xf32>, tensor<3xi32>
}

// With a zero point that may be any i32, the sum may not fit i32, so it is taken in floats.
// CHECK-LABEL: func.func @any_zero_point(
// CHECK: ascend.matmul
// CHECK-NOT: %sum: i32
func.func @any_zero_point(%a: tensor<32x?xi8>, %b: tensor<?x32xi8>, %zero: i32) -> !f32 {
  %zeros = arith.constant dense<0.0> : !f32
  %0 = linalg.generic #matmul ins(%a, %b : tensor<32x?xi8>, tensor<?x32xi8>) outs(%zeros : !f32) {
  ^bb0(%x: i8, %y: i8, %sum: f32):
    %wide = arith.extsi %x : i8 to i32
    %shifted = arith.subi %wide, %zero : i32
    %left = arith.sitofp %shifted : i32 to f32
    %right = arith.sitofp %y : i8 to f32
    %product = arith.mulf %left, %right : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> !f32
  return %0 : !f32
}

// The scales meet before they meet the sum, which the first alone would take to infinity.
// CHECK-LABEL: func.func @scales_that_cancel(
func.func @scales_that_cancel(%a: !i8, %b: !i8, %s: f32, %t: f32) -> !f32 {
  %zeros = arith.constant dense<0.0> : !f32
  // expected-remark @below {{sums dequantised operands as floats}}
  %0 = linalg.generic #matmul ins(%a, %b : !i8, !i8) outs(%zeros : !f32) {
  ^bb0(%x: i8, %y: i8, %sum: f32):
    %p = arith.sitofp %x : i8 to f32
    %q = arith.sitofp %y : i8 to f32
    %left = arith.mulf %p, %s : f32
    %right = arith.mulf %q, %t : f32
    %product = arith.mulf %left, %right : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> !f32
  return %0 : !f32
}

// 40 rows have no view of their first 32 as 2 x 16, so those go through a dense array.
// CHECK-LABEL: func.func @split_window(
func.func @split_window(%x: tensor<40x4xi32>) -> tensor<40x4xi32> {
  %top = tensor.extract_slice %x[0, 0] [32, 4] [1, 1] : tensor<40x4xi32> to tensor<32x4xi32>
  %rest = tensor.extract_slice %x[32, 0] [8, 4] [1, 1] : tensor<40x4xi32> to tensor<8x4xi32>
  %split = tensor.expand_shape %top [[0, 1], [2]] output_shape [2, 16, 4] : tensor<32x4xi32> into tensor<2x16x4xi32>
  %room = tensor.empty() : tensor<16x2x4xi32>
  %turned = linalg.transpose ins(%split : tensor<2x16x4xi32>) outs(%room : tensor<16x2x4xi32>) permutation = [1, 0, 2]
  %merged = tensor.collapse_shape %turned [[0, 1], [2]] : tensor<16x2x4xi32> into tensor<32x4xi32>
  %0 = tensor.concat dim(0) %rest, %merged : (tensor<8x4xi32>, tensor<32x4xi32>) -> tensor<40x4xi32>
  return %0 : tensor<40x4xi32>
}

// An array of i64, such as an attention mask, is loaded in halves.
// CHECK-LABEL: func.func @wide_integers(
// CHECK: memref<64x2xi32>
func.func @wide_integers(%x: tensor<64xi64>) -> tensor<64xf32> {
  %room = tensor.empty() : tensor<64xf32>
  %0 = linalg.copy ins(%x : tensor<64xi64>) outs(%room : tensor<64xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}
