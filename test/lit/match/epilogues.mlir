// Epilogues that match. Their near misses are in epilogues_refused.mlir.
// RUN: ascend-opt %s -p 'ascend-match-linalg{scales=nearest}' | filecheck %s
// RUN: ascend-opt %s -p 'ascend-match-linalg{scales=nearest}' --split-input-file --verify-diagnostics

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

// CHECK-LABEL: @clamp_in_floats(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.00390625, offset = 3{{$}}
func.func @clamp_in_floats(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %c4 = arith.constant 3.0 : f32
    %v4 = arith.addf %v3, %c4 : f32
    %c5 = arith.constant -128.0 : f32
    %v5 = arith.maximumf %v4, %c5 : f32
    %c6 = arith.constant 127.0 : f32
    %v6 = arith.minimumf %v5, %c6 : f32
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @clamp_in_integers(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.00390625, offset = -5{{$}}
func.func @clamp_in_integers(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %v4 = arith.fptosi %v3 : f32 to i32
    %c5 = arith.constant 5 : i32
    %v5 = arith.subi %v4, %c5 : i32
    %c6 = arith.constant 127 : i32
    %v6 = arith.minsi %v5, %c6 : i32
    %c7 = arith.constant -128 : i32
    %v7 = arith.maxsi %v6, %c7 : i32
    %v8 = arith.trunci %v7 : i32 to i8
    linalg.yield %v8 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @clamp_before_rounding_and_offset(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.00390625, offset = 3{{$}}
func.func @clamp_before_rounding_and_offset(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant -131.0 : f32
    %v3 = arith.maxnumf %v2, %c3 : f32
    %c4 = arith.constant 124.0 : f32
    %v4 = arith.minnumf %v3, %c4 : f32
    %v5 = math.roundeven %v4 : f32
    %c6 = arith.constant 3.0 : f32
    %v6 = arith.addf %v5, %c6 : f32
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @even_offset_added_exactly_before_rounding(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.00390625, offset = 4{{$}}
func.func @even_offset_added_exactly_before_rounding(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant 4.0 : f32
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

// CHECK-LABEL: @unsigned(
// CHECK-SAME: memref<16x32xui8> {ascend.result}
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.00390625, offset = 119{{$}}
func.func @unsigned(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %v3 = math.roundeven %v2 : f32
    %c4 = arith.constant 119.0 : f32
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

// CHECK-LABEL: @relu_in_the_clamp(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.00390625, offset = -7, relu = true{{$}}
func.func @relu_in_the_clamp(%a: !a, %b: !b) -> !i8 {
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
    %c5 = arith.constant -7.0 : f32
    %v5 = arith.maximumf %v4, %c5 : f32
    %c6 = arith.constant 127.0 : f32
    %v6 = arith.minimumf %v5, %c6 : f32
    %v7 = arith.fptosi %v6 : f32 to i8
    linalg.yield %v7 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @relu6_that_the_saturation_covers(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.125, relu = true{{$}}
func.func @relu6_that_the_saturation_covers(%a: !a, %b: !b) -> !i8 {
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
    %c5 = arith.constant 32.0 : f32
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

// CHECK-LABEL: @saturation_alone(
// CHECK: ascend.tile.store {{.*}}%acc{{$}}
func.func @saturation_alone(%a: !a, %b: !b) -> !i8 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i8
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i8) {
  ^bb0(%v0: i32, %old: i8):
    %c1 = arith.constant -128 : i32
    %v1 = arith.maxsi %v0, %c1 : i32
    %c2 = arith.constant 127 : i32
    %v2 = arith.minsi %v1, %c2 : i32
    %v3 = arith.trunci %v2 : i32 to i8
    linalg.yield %v3 : i8
  } -> !i8
  return %out : !i8
}

// CHECK-LABEL: @relu_on_integers(
// CHECK: ascend.tile.store {{.*}}%acc, relu = true{{$}}
func.func @relu_on_integers(%a: !a, %b: !b) -> !i32 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i32
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i32) {
  ^bb0(%v0: i32, %old: i32):
    %c1 = arith.constant 0 : i32
    %v1 = arith.maxsi %v0, %c1 : i32
    linalg.yield %v1 : i32
  } -> !i32
  return %out : !i32
}

// CHECK-LABEL: @relu_as_a_select(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.00390625, relu = true{{$}}
func.func @relu_as_a_select(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %zero = arith.constant 0.0 : f32
    %below = arith.cmpf olt, %v2, %zero : f32
    %v3 = arith.select %below, %zero, %v2 : f32
    %v4 = arith.truncf %v3 : f32 to f16
    linalg.yield %v4 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @relu_before_a_negative_scale(
// CHECK: ascend.tile.store {{.*}}%acc, scale = -0.25, relu = true{{$}}
func.func @relu_before_a_negative_scale(%a: !a, %b: !b) -> !bf16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !bf16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !bf16) {
  ^bb0(%v0: i32, %old: bf16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.0 : f32
    %v2 = arith.maximumf %v1, %c2 : f32
    %c3 = arith.constant -0.25 : f32
    %v3 = arith.mulf %v2, %c3 : f32
    %v4 = arith.truncf %v3 : f32 to bf16
    linalg.yield %v4 : bf16
  } -> !bf16
  return %out : !bf16
}

// CHECK-LABEL: @relu_after_a_run_time_scale(
// CHECK-SAME: ascend.prepared = {times = [2 : i64], not_negative = [2 : i64]}
// CHECK: ascend.tile.store {{.*}}relu = true
func.func @relu_after_a_run_time_scale(%a: !a, %b: !b, %s: !row) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #with_row ins(%sums, %s : !i32, !row) outs(%room : !f16) {
  ^bb0(%v0: i32, %other: f32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %v2 = arith.mulf %v1, %other : f32
    %c3 = arith.constant 0.0 : f32
    %v3 = arith.maximumf %v2, %c3 : f32
    %v4 = arith.truncf %v3 : f32 to f16
    linalg.yield %v4 : f16
  } -> !f16
  return %out : !f16
}

// CHECK-LABEL: @scale_in_run_time_parts(
// CHECK-SAME: memref<32xf32> {ascend.prepared = {times = [3 : i64, 2 : i64], over = [4.000000e+00 : f32]}}
func.func @scale_in_run_time_parts(%a: !a, %b: !b, %s: !row, %t: f32) -> !bf16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !bf16
  %out = linalg.generic #with_row ins(%sums, %s : !i32, !row) outs(%room : !bf16) {
  ^bb0(%v0: i32, %other: f32, %old: bf16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %v2 = arith.mulf %v1, %t : f32
    // expected-remark @below {{rounds a part of the scale}}
    %v3 = arith.mulf %v2, %other : f32
    %c4 = arith.constant 4.0 : f32
    %v4 = arith.divf %v3, %c4 : f32
    %v5 = arith.truncf %v4 : f32 to bf16
    linalg.yield %v5 : bf16
  } -> !bf16
  return %out : !bf16
}

// CHECK-LABEL: @constant_biases_add_up(
// CHECK-SAME: %bias: memref<32xi32> {ascend.constant = "0200000002000000
func.func @constant_biases_add_up(%a: !a, %b: !b) -> !i32 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !i32
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !i32) {
  ^bb0(%v0: i32, %old: i32):
    %c1 = arith.constant 3 : i32
    %v1 = arith.addi %v0, %c1 : i32
    %c2 = arith.constant 1 : i32
    %v2 = arith.subi %v1, %c2 : i32
    linalg.yield %v2 : i32
  } -> !i32
  return %out : !i32
}

// CHECK-LABEL: @rounding_before_the_scale(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.75{{$}}
func.func @rounding_before_the_scale(%a: !a, %b: !b) -> !bf16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !bf16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !bf16) {
  ^bb0(%v0: i32, %old: bf16):
    %v1 = arith.sitofp %v0 : i32 to f32
    // expected-remark @below {{rounds to bf16, where the kernel keeps f32}}
    %v2 = arith.truncf %v1 : f32 to bf16
    %c3 = arith.constant 0.75 : bf16
    %v3 = arith.mulf %v2, %c3 : bf16
    linalg.yield %v3 : bf16
  } -> !bf16
  return %out : !bf16
}

// CHECK-LABEL: @half_saturates_anyway(
// CHECK: ascend.tile.store {{.*}}%acc, scale = 0.00390625{{$}}
func.func @half_saturates_anyway(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    %c3 = arith.constant -65504.0 : f32
    %v3 = arith.maximumf %v2, %c3 : f32
    %c4 = arith.constant 65504.0 : f32
    %v4 = arith.minimumf %v3, %c4 : f32
    %v5 = arith.truncf %v4 : f32 to f16
    linalg.yield %v5 : f16
  } -> !f16
  return %out : !f16
}
