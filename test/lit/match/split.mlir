// Near misses of the epilogues in epilogues.mlir. Each is left to the vector cores.
// RUN: ascend-opt %s -p ascend-match | filecheck %s

!a = tensor<16x32xi8>
!b = tensor<32x32xi8>
!i8 = tensor<16x32xi8>
!i32 = tensor<16x32xi32>
!f16 = tensor<16x32xf16>
!bf16 = tensor<16x32xbf16>
!row = tensor<32xf32>
#all = affine_map<(m, n) -> (m, n)>
#alone = {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
#with_row = {indexing_maps = [#all, affine_map<(m, n) -> (n)>, #all], iterator_types = ["parallel", "parallel"]}

func.func private @sums(%a: !a, %b: !b) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %sums = linalg.matmul ins(%a, %b : !a, !b) outs(%zeros : !i32) -> !i32
  return %sums : !i32
}

// CHECK-LABEL: @ties_away(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @ties_away(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.round %v2 : f32
    %c4 = arith.constant -128.0 : f32
    %v4 = arith.maximumf %v3, %c4 : f32
    %c5 = arith.constant 127.0 : f32
    %v5 = arith.minimumf %v4, %c5 : f32
    %v6 = arith.fptosi %v5 : f32 to i8
    linalg.yield %v6 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @no_rounding(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @no_rounding(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant -128.0 : f32
    %v3 = arith.maximumf %v2, %c3 : f32
    %c4 = arith.constant 127.0 : f32
    %v4 = arith.minimumf %v3, %c4 : f32
    %v5 = arith.fptosi %v4 : f32 to i8
    linalg.yield %v5 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @fixed_point(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @fixed_point(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %c1 = arith.constant 3 : i32
    %v1 = arith.muli %v0, %c1 : i32
    %c2 = arith.constant 256 : i32
    %v2 = arith.addi %v1, %c2 : i32
    %c3 = arith.constant 9 : i32
    %v3 = arith.shrsi %v2, %c3 : i32
    %c4 = arith.constant -128 : i32
    %v4 = arith.maxsi %v3, %c4 : i32
    %c5 = arith.constant 127 : i32
    %v5 = arith.minsi %v4, %c5 : i32
    %v6 = arith.trunci %v5 : i32 to i8
    linalg.yield %v6 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @odd_offset_before_rounding(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @odd_offset_before_rounding(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 3.0 : f32
    %v3 = arith.addf %v2, %c3 : f32
    %v4 = math.roundeven %v3 : f32
    %c5 = arith.constant -128.0 : f32
    %v5 = arith.maximumf %v4, %c5 : f32
    %c6 = arith.constant 127.0 : f32
    %v6 = arith.minimumf %v5, %c6 : f32
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @relu_after_a_negative_offset(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @relu_after_a_negative_offset(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %c4 = arith.constant -7.0 : f32
    %v4 = arith.addf %v3, %c4 : f32
    %c5 = arith.constant 0.0 : f32
    %v5 = arith.maximumf %v4, %c5 : f32
    %c6 = arith.constant 127.0 : f32
    %v6 = arith.minimumf %v5, %c6 : f32
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @symmetric_clamp(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @symmetric_clamp(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %c4 = arith.constant -127.0 : f32
    %v4 = arith.maximumf %v3, %c4 : f32
    %c5 = arith.constant 127.0 : f32
    %v5 = arith.minimumf %v4, %c5 : f32
    %v6 = arith.fptosi %v5 : f32 to i8
    linalg.yield %v6 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @relu6_that_shows(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @relu6_that_shows(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 0.0 : f32
    %v3 = arith.maximumf %v2, %c3 : f32
    %c4 = arith.constant 6.0 : f32
    %v4 = arith.minimumf %v3, %c4 : f32
    %c5 = arith.constant 16.0 : f32
    %v5 = arith.mulf %v4, %c5 : f32
    %v6 = math.roundeven %v5 : f32
    %c7 = arith.constant -128.0 : f32
    %v7 = arith.maximumf %v6, %c7 : f32
    %c8 = arith.constant 127.0 : f32
    %v8 = arith.minimumf %v7, %c8 : f32
    %v9 = arith.fptosi %v8 : f32 to i8
    linalg.yield %v9 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @wrapping_cast(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @wrapping_cast(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %v4 = arith.fptosi %v3 : f32 to i32
    %c5 = arith.constant -128 : i32
    %v5 = arith.maxsi %v4, %c5 : i32
    %v6 = arith.trunci %v5 : i32 to i8
    linalg.yield %v6 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @offset_after_the_clamp(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @offset_after_the_clamp(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %c4 = arith.constant -128.0 : f32
    %v4 = arith.maximumf %v3, %c4 : f32
    %c5 = arith.constant 127.0 : f32
    %v5 = arith.minimumf %v4, %c5 : f32
    %c6 = arith.constant 3.0 : f32
    %v6 = arith.addf %v5, %c6 : f32
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @first_clamp_shows(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @first_clamp_shows(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %c4 = arith.constant -100.0 : f32
    %v4 = arith.addf %v3, %c4 : f32
    %c5 = arith.constant 0.0 : f32
    %v5 = arith.maximumf %v4, %c5 : f32
    %c6 = arith.constant 255.0 : f32
    %v6 = arith.minimumf %v5, %c6 : f32
    %v7 = arith.fptoui %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @offset_for_each_column(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @offset_for_each_column(%a: !a, %b: !b, %z: !row) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #with_row ins(%sums, %z : !i32, !row) outs(%room : !i8) {
  ^bb0(%v0: i32, %other: f32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %v4 = arith.addf %v3, %other : f32
    %c5 = arith.constant -128.0 : f32
    %v5 = arith.maximumf %v4, %c5 : f32
    %c6 = arith.constant 127.0 : f32
    %v6 = arith.minimumf %v5, %c6 : f32
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @relu_after_a_negative_scale(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @relu_after_a_negative_scale(%a: !a, %b: !b) -> !bf16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !bf16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !bf16) {
  ^bb0(%v0: i32, %old: bf16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant -0.25 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 0.0 : f32
    %v3 = arith.maximumf %v2, %c3 : f32
    %v4 = arith.truncf %v3 : f32 to bf16
    linalg.yield %v4 : bf16
  } -> !bf16
  return %out : !bf16
}

// CHECK-LABEL: @leaky_relu(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @leaky_relu(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %zero = arith.constant 0.0 : f32
    %slope = arith.constant 0.1 : f32
    %leak = arith.mulf %v2, %slope : f32
    %below = arith.cmpf olt, %v2, %zero : f32
    %v3 = arith.select %below, %leak, %v2 : f32
    %v4 = arith.truncf %v3 : f32 to f16
    linalg.yield %v4 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @gelu(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @gelu(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 0.70710678 : f32
    %v3 = arith.mulf %v2, %c3 : f32
    %v4 = math.erf %v3 : f32
    %c5 = arith.constant 1.0 : f32
    %v5 = arith.addf %v4, %c5 : f32
    %v6 = arith.mulf %v5, %v2 : f32
    %v7 = arith.truncf %v6 : f32 to f16
    linalg.yield %v7 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @float_bias_after_the_scale(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @float_bias_after_the_scale(%a: !a, %b: !b, %bias: !row) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #with_row ins(%sums, %bias : !i32, !row) outs(%room : !f16) {
  ^bb0(%v0: i32, %other: f32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = arith.addf %v2, %other : f32
    %v4 = arith.truncf %v3 : f32 to f16
    linalg.yield %v4 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @offset_on_half(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @offset_on_half(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 3.0 : f32
    %v3 = arith.addf %v2, %c3 : f32
    %v4 = arith.truncf %v3 : f32 to f16
    linalg.yield %v4 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @scale_for_each_row(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @scale_for_each_row(%a: !a, %b: !b, %s: tensor<16xf32>) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic {indexing_maps = [#all, affine_map<(m, n) -> (m)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums, %s : !i32, tensor<16xf32>) outs(%room : !f16) {
  ^bb0(%v0: i32, %other: f32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %v2 = arith.mulf %v1, %other : f32
    %v3 = arith.truncf %v2 : f32 to f16
    linalg.yield %v3 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @residual(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @residual(%a: !a, %b: !b, %c: !i32) -> !i32 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i32
  %out = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums, %c : !i32, !i32) outs(%room : !i32) {
  ^bb0(%v0: i32, %other: i32, %old: i32):
    %v1 = arith.addi %v0, %other : i32
    linalg.yield %v1 : i32
  } -> !i32
  return %out : !i32
}

// CHECK-LABEL: @dequantised_again(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @dequantised_again(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %c4 = arith.constant -128.0 : f32
    %v4 = arith.maximumf %v3, %c4 : f32
    %c5 = arith.constant 127.0 : f32
    %v5 = arith.minimumf %v4, %c5 : f32
    %v6 = arith.fptosi %v5 : f32 to i8
    %v7 = arith.sitofp %v6 : i8 to f32
    %c8 = arith.constant 0.5 : f32
    %v8 = arith.mulf %v7, %c8 : f32
    %v9 = arith.truncf %v8 : f32 to f16
    linalg.yield %v9 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @integers_to_f32(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @integers_to_f32(%a: !a, %b: !b) -> tensor<16x32xf32> {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : tensor<16x32xf32>
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : tensor<16x32xf32>) {
  ^bb0(%v0: i32, %old: f32):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.5 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    linalg.yield %v2 : f32
  } -> tensor<16x32xf32>
  return %out : tensor<16x32xf32>
}

// CHECK-LABEL: @coarser_than_the_result(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @coarser_than_the_result(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = arith.truncf %v2 : f32 to bf16
    %v4 = arith.extf %v3 : bf16 to f32
    %v5 = arith.truncf %v4 : f32 to f16
    linalg.yield %v5 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @subnormal_scale(
// CHECK-NOT: ascend.convert
// CHECK: ascend.yield
func.func @subnormal_scale(%a: !a, %b: !b) -> !bf16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !bf16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !bf16) {
  ^bb0(%v0: i32, %old: bf16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 1.0e-40 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = arith.truncf %v2 : f32 to bf16
    linalg.yield %v3 : bf16
  } -> !bf16
  return %out : !bf16
}

// The start of the sums is added to them afterwards, and the sum is used twice.
// CHECK-LABEL: @square_of_a_sum_that_starts_from_a_tensor(
// CHECK-NEXT: ascend.matmul %a, %b into %out epilogue(%sum: i32, %[[C:.*]]: i32 = %c[m, n]) {
// CHECK-NEXT: %[[S:.*]] = arith.addi %sum, %[[C]] : i32
// CHECK-NEXT: %[[R:.*]] = arith.muli %[[S]], %[[S]] : i32
// CHECK-NEXT: ascend.yield %[[R]] : i32
func.func @square_of_a_sum_that_starts_from_a_tensor(%a: !a, %b: !b, %c: !i32) -> !i32 {
  %sums = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !i32) -> !i32
  %out = arith.muli %sums, %sums : !i32
  return %out : !i32
}

// CHECK-LABEL: @added_to_a_memref_and_clamped(
// CHECK-NEXT: ascend.matmul %a, %b into %c epilogue(%sum: i32, %{{.*}}: i32 = %c[m, n]) {
func.func @added_to_a_memref_and_clamped(%a: memref<16x32xi8>, %b: memref<32x32xi8>, %c: memref<16x32xi32>) {
  linalg.matmul ins(%a, %b : memref<16x32xi8>, memref<32x32xi8>) outs(%c : memref<16x32xi32>)
  linalg.generic #alone ins(%c : memref<16x32xi32>) outs(%c : memref<16x32xi32>) {
  ^bb0(%v0: i32, %old: i32):
    %limit = arith.constant 1000 : i32
    %v1 = arith.minsi %v0, %limit : i32
    linalg.yield %v1 : i32
  }
  return
}
