// What each policy leaves to the copy-out, which `ascend.convert` stands for.
// RUN: ascend-opt %s -p 'ascend-match{scales=nearest}' | filecheck %s --check-prefixes CHECK,FITTED,NEAREST
// RUN: ascend-opt %s -p 'ascend-match{scales=truncate}' | filecheck %s --check-prefixes CHECK,FITTED,TRUNCATE
// RUN: ascend-opt %s -p 'ascend-match{scales=exact}' | filecheck %s --check-prefixes CHECK,EXACT
// RUN: ascend-opt %s -p 'ascend-match{scales=nearest}' 2>&1 | filecheck %s --check-prefix REMARK

!f16 = tensor<16x16xf16>
!bf16 = tensor<16x16xbf16>
!f32 = tensor<16x16xf32>

func.func private @sums(%a: !f16, %b: !f16) -> !f32 {
  %zeros = arith.constant dense<0.0> : !f32
  %sums = linalg.matmul ins(%a, %b : !f16, !f16) outs(%zeros : !f32) -> !f32
  return %sums : !f32
}

// CHECK-LABEL: @power_of_two_commutes_with_bf16(
// FITTED: ascend.convert
// EXACT: arith.mulf
func.func @power_of_two_commutes_with_bf16(%a: !f16, %b: !f16) -> !bf16 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %1 = arith.truncf %0 : !f32 to !bf16
  %eighth = arith.constant dense<0.125> : !bf16
  %2 = arith.mulf %1, %eighth : !bf16
  return %2 : !bf16
}

// CHECK-LABEL: @f32_result_of_a_scale_that_fits(
// CHECK: ascend.convert
func.func @f32_result_of_a_scale_that_fits(%a: !f16, %b: !f16) -> !f32 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %scale = arith.constant dense<0.75> : !f32
  %1 = arith.mulf %0, %scale : !f32
  return %1 : !f32
}

// CHECK-LABEL: @f16_may_overflow_before_the_scale(
// FITTED: ascend.convert
// EXACT: arith.mulf
// REMARK: remark: arith.truncf rounds to f16, where the kernel keeps f32 [more-precise]
func.func @f16_may_overflow_before_the_scale(%a: !f16, %b: !f16) -> !f16 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %1 = arith.truncf %0 : !f32 to !f16
  %eighth = arith.constant dense<0.125> : !f16
  %2 = arith.mulf %1, %eighth : !f16
  return %2 : !f16
}

// CHECK-LABEL: @f32_result_of_an_inexact_scale(
// NEAREST: arith.mulf
// TRUNCATE: ascend.convert
// EXACT: arith.mulf
func.func @f32_result_of_an_inexact_scale(%a: !f16, %b: !f16) -> !f32 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %scale = arith.constant dense<0.1> : !f32
  %1 = arith.mulf %0, %scale : !f32
  return %1 : !f32
}

// CHECK-LABEL: @f32_result_of_an_unknown_scale(
// NEAREST: arith.mulf
// TRUNCATE: ascend.convert
// EXACT: arith.mulf
func.func @f32_result_of_an_unknown_scale(%a: !f16, %b: !f16, %s: f32) -> !f32 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %scale = tensor.splat %s : !f32
  %1 = arith.mulf %0, %scale : !f32
  return %1 : !f32
}
