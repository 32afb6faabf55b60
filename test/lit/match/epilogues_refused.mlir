// Near misses of the epilogues in epilogues.mlir.
// RUN: ascend-opt %s -p ascend-match-linalg --split-input-file --verify-diagnostics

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

func.func @ties_away(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    // expected-error @below {{math.round rounds ties away from zero}}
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
    // expected-error @below {{arith.fptosi rounds toward zero}}
    %v5 = arith.fptosi %v4 : f32 to i8
    linalg.yield %v5 : i8
  } -> !i8
  return %out : !i8
}

func.func @another_rounding_mode(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    // expected-error @below {{cannot apply arith.truncf toward_zero}}
    %v3 = arith.truncf %v2 toward_zero : f32 to f16
    linalg.yield %v3 : f16
  } -> !f16
  return %out : !f16
}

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
    // expected-error @below {{arith.shrsi rounds down}}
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

func.func @odd_offset_before_rounding(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 3.0 : f32
    // expected-error @below {{adds an offset before the rounding}}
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
    // expected-error @below {{clamps to [0, 127], but the cube saturates to all of [-128, 127]}}
    // expected-fix @below {{clamp to [-128, 127], or to [-7, 127] for a ReLU}}
    %v5 = arith.maximumf %v4, %c5 : f32
    %c6 = arith.constant 127.0 : f32
    %v6 = arith.minimumf %v5, %c6 : f32
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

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
    // expected-error @below {{clamps to [-127, 127], but the cube saturates to all of [-128, 127]}}
    %v4 = arith.maximumf %v3, %c4 : f32
    %c5 = arith.constant 127.0 : f32
    %v5 = arith.minimumf %v4, %c5 : f32
    %v6 = arith.fptosi %v5 : f32 to i8
    linalg.yield %v6 : i8
  } -> !i8
  return %out : !i8
}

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
    // expected-error @below {{clamps to [0, 96]}}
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
    // expected-error @below {{arith.trunci may wrap}}
    %v6 = arith.trunci %v5 : i32 to i8
    linalg.yield %v6 : i8
  } -> !i8
  return %out : !i8
}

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
    // expected-error @below {{takes values in [-125, 130] as i8}}
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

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
    // expected-error @below {{clamps to [-256, 255] before it adds an offset}}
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

func.func @offset_for_each_column(%a: !a, %b: !b, %z: !row) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #with_row ins(%sums, %z : !i32, !row) outs(%room : !i8) {
  ^bb0(%v0: i32, %other: f32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    // expected-error @below {{not one small constant integer}}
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

func.func @relu_after_a_negative_scale(%a: !a, %b: !b) -> !bf16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !bf16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !bf16) {
  ^bb0(%v0: i32, %old: bf16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant -0.25 : f32
    // expected-note @below {{the scale is here}}
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 0.0 : f32
    // expected-error @below {{a ReLU after a negative scale}}
    %v3 = arith.maximumf %v2, %c3 : f32
    %v4 = arith.truncf %v3 : f32 to bf16
    linalg.yield %v4 : bf16
  } -> !bf16
  return %out : !bf16
}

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
    // expected-error @below {{neither a ReLU nor a clamp}}
    %v3 = arith.select %below, %leak, %v2 : f32
    %v4 = arith.truncf %v3 : f32 to f16
    linalg.yield %v4 : f16
  } -> !f16
  return %out : !f16
}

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
    // expected-error @below {{cannot apply math.erf}}
    %v4 = math.erf %v3 : f32
    %c5 = arith.constant 1.0 : f32
    %v5 = arith.addf %v4, %c5 : f32
    %v6 = arith.mulf %v5, %v2 : f32
    %v7 = arith.truncf %v6 : f32 to f16
    linalg.yield %v7 : f16
  } -> !f16
  return %out : !f16
}

func.func @float_bias_after_the_scale(%a: !a, %b: !b, %bias: !row) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #with_row ins(%sums, %bias : !i32, !row) outs(%room : !f16) {
  ^bb0(%v0: i32, %other: f32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    // expected-error @below {{adds a float bias after the scale}}
    // expected-fix @below {{divide the bias by the scale}}
    %v3 = arith.addf %v2, %other : f32
    %v4 = arith.truncf %v3 : f32 to f16
    linalg.yield %v4 : f16
  } -> !f16
  return %out : !f16
}

func.func @offset_on_half(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 3.0 : f32
    // expected-error @below {{adds a float bias after the scale}}
    %v3 = arith.addf %v2, %c3 : f32
    %v4 = arith.truncf %v3 : f32 to f16
    linalg.yield %v4 : f16
  } -> !f16
  return %out : !f16
}

func.func @scale_for_each_row(%a: !a, %b: !b, %s: tensor<16xf32>) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic {indexing_maps = [#all, affine_map<(m, n) -> (m)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums, %s : !i32, tensor<16xf32>) outs(%room : !f16) {
  ^bb0(%v0: i32, %other: f32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    // expected-error @below {{has a scale for each row}}
    %v2 = arith.mulf %v1, %other : f32
    %v3 = arith.truncf %v2 : f32 to f16
    linalg.yield %v3 : f16
  } -> !f16
  return %out : !f16
}

func.func @residual(%a: !a, %b: !b, %c: !i32) -> !i32 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i32
  %out = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums, %c : !i32, !i32) outs(%room : !i32) {
  ^bb0(%v0: i32, %other: i32, %old: i32):
    // expected-error @below {{has a bias for each element}}
    %v1 = arith.addi %v0, %other : i32
    linalg.yield %v1 : i32
  } -> !i32
  return %out : !i32
}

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
    // expected-error @below {{scales a value that is already rounded}}
    %v8 = arith.mulf %v7, %c8 : f32
    %v9 = arith.truncf %v8 : f32 to f16
    linalg.yield %v9 : f16
  } -> !f16
  return %out : !f16
}

func.func @integers_to_f32(%a: !a, %b: !b) -> tensor<16x32xf32> {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : tensor<16x32xf32>
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : tensor<16x32xf32>) {
  ^bb0(%v0: i32, %old: f32):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.5 : f32
    // expected-error @below {{cannot turn a sum in i32 into f32}}
    %v2 = arith.mulf %v1, %c2 : f32
    linalg.yield %v2 : f32
  } -> tensor<16x32xf32>
  return %out : tensor<16x32xf32>
}

func.func @coarser_than_the_result(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    // expected-error @below {{rounds to bf16 on the way}}
    %v3 = arith.truncf %v2 : f32 to bf16
    %v4 = arith.extf %v3 : bf16 to f32
    %v5 = arith.truncf %v4 : f32 to f16
    linalg.yield %v5 : f16
  } -> !f16
  return %out : !f16
}

func.func @in_f64(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    // expected-error @below {{computes in f64, but the cube in f32}}
    %v1 = arith.sitofp %v0 : i32 to f64
    %c2 = arith.constant 0.75 : f64
    %v2 = arith.mulf %v1, %c2 : f64
    %v3 = arith.truncf %v2 : f64 to f16
    linalg.yield %v3 : f16
  } -> !f16
  return %out : !f16
}

func.func @subnormal_scale(%a: !a, %b: !b) -> !bf16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !bf16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !bf16) {
  ^bb0(%v0: i32, %old: bf16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 1.0e-40 : f32
    // expected-error @below {{the scale is subnormal}}
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = arith.truncf %v2 : f32 to bf16
    linalg.yield %v3 : bf16
  } -> !bf16
  return %out : !bf16
}
