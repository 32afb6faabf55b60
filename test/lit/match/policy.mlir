// What each policy lets through. The diagnostics are numbered, so the first functions have none.
// RUN: not ascend-opt %s -p ascend-match-linalg 2>&1 | grep -E ': (error|remark): ' | grep -n '' | filecheck %s --check-prefix NEAREST
// RUN: ascend-opt %s -p 'ascend-match-linalg{scales=truncate}' 2>&1 | grep -E ': (error|remark): ' | grep -n '' | filecheck %s --check-prefix TRUNCATE
// RUN: not ascend-opt %s -p 'ascend-match-linalg{scales=exact}' 2>&1 | grep -E ': (error|remark): ' | grep -n '' | filecheck %s --check-prefix EXACT

!f16 = tensor<16x16xf16>
!bf16 = tensor<16x16xbf16>
!f32 = tensor<16x16xf32>

func.func private @sums(%a: !f16, %b: !f16) -> !f32 {
  %zeros = arith.constant dense<0.0> : !f32
  %sums = linalg.matmul ins(%a, %b : !f16, !f16) outs(%zeros : !f32) -> !f32
  return %sums : !f32
}

func.func @power_of_two_commutes_with_bf16(%a: !f16, %b: !f16) -> !bf16 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %1 = arith.truncf %0 : !f32 to !bf16
  %eighth = arith.constant dense<0.125> : !bf16
  %2 = arith.mulf %1, %eighth : !bf16
  return %2 : !bf16
}

func.func @f32_result_of_a_scale_that_fits(%a: !f16, %b: !f16) -> !f32 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %scale = arith.constant dense<0.75> : !f32
  %1 = arith.mulf %0, %scale : !f32
  return %1 : !f32
}

// NEAREST: {{^1:.*}} remark: arith.truncf rounds to f16, where the kernel keeps f32 [more-precise]
// TRUNCATE: {{^1:.*}} remark: arith.truncf rounds to f16
// TRUNCATE-NOT: policy.mlir
// EXACT: {{^1:.*}} error: arith.truncf rounds to f16, where the kernel keeps f32, so bits may differ [inexact-scale]
func.func @f16_may_overflow_before_the_scale(%a: !f16, %b: !f16) -> !f16 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %1 = arith.truncf %0 : !f32 to !f16
  %eighth = arith.constant dense<0.125> : !f16
  %2 = arith.mulf %1, %eighth : !f16
  return %2 : !f16
}

// NEAREST-NEXT: error: the scale 0.1 does not fit 10 mantissa bits, which an f32 result would show
func.func @f32_result_of_an_inexact_scale(%a: !f16, %b: !f16) -> !f32 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %scale = arith.constant dense<0.1> : !f32
  %1 = arith.mulf %0, %scale : !f32
  return %1 : !f32
}

// NEAREST-NEXT: error: a run-time scale may not fit 10 mantissa bits
func.func @f32_result_of_an_unknown_scale(%a: !f16, %b: !f16, %s: f32) -> !f32 {
  %0 = func.call @sums(%a, %b) : (!f16, !f16) -> !f32
  %scale = tensor.splat %s : !f32
  %1 = arith.mulf %0, %scale : !f32
  return %1 : !f32
}
