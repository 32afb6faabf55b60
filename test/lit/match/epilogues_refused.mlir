// Epilogues that neither the copy-out nor the vector cores compute.
// RUN: ascend-opt %s -p ascend-match-linalg --split-input-file --verify-diagnostics

!a = tensor<16x32xi8>
!b = tensor<32x32xi8>
!i32 = tensor<16x32xi32>
!f16 = tensor<16x32xf16>
#all = affine_map<(m, n) -> (m, n)>
#alone = {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}

func.func private @sums(%a: !a, %b: !b) -> !i32 {
  %zeros = arith.constant dense<0> : !i32
  %sums = linalg.matmul ins(%a, %b : !a, !b) outs(%zeros : !i32) -> !i32
  return %sums : !i32
}

func.func @another_rounding_mode(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    %v1 = arith.sitofp %v0 : i32 to f32
    %c2 = arith.constant 0.00390625 : f32
    %v2 = arith.mulf %v1, %c2 : f32
    // expected-error @below {{the vector cores do not round arith.truncf toward_zero}}
    %v3 = arith.truncf %v2 toward_zero : f32 to f16
    linalg.yield %v3 : f16
  } -> !f16
  return %out : !f16
}

func.func @in_f64(%a: !a, %b: !b) -> !f16 {
  %sums = func.call @sums(%a, %b) : (!a, !b) -> !i32
  %room = tensor.empty() : !f16
  %out = linalg.generic #alone ins(%sums : !i32) outs(%room : !f16) {
  ^bb0(%v0: i32, %old: f16):
    // expected-error @below {{the vector cores cannot compute in f64}}
    %v1 = arith.sitofp %v0 : i32 to f64
    %c2 = arith.constant 0.75 : f64
    %v2 = arith.mulf %v1, %c2 : f64
    %v3 = arith.truncf %v2 : f64 to f16
    linalg.yield %v3 : f16
  } -> !f16
  return %out : !f16
}
