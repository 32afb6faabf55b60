// MX matmuls. test_mx_linalg.py has their numbers.
// RUN: ascend-opt %s -p ascend-match --verify-diagnostics | filecheck %s

#a = affine_map<(m, n, k) -> (m, k)>
#a_scales = affine_map<(m, n, k) -> (m, k floordiv 32)>
#b = affine_map<(m, n, k) -> (k, n)>
#b_scales = affine_map<(m, n, k) -> (k floordiv 32, n)>
#out = affine_map<(m, n, k) -> (m, n)>
!out = tensor<16x48xf32>

// Scales that are row-major or pair-major already are read where they lie.
// CHECK-LABEL: func.func @pair_major(
// CHECK-NEXT: ascend.launch
// CHECK-NEXT: func.return
// CHECK: a_scales_layout = [m, k], b_scales_layout = [k, n, k]
func.func @pair_major(%a: tensor<16x128xf8E4M3FN>, %sa: tensor<16x4xf8E8M0FNU>,
                      %b: tensor<128x48xf8E4M3FN>, %pairs: tensor<2x48x2xf8E8M0FNU>) -> !out {
  %room = tensor.empty() : tensor<2x2x48xf8E8M0FNU>
  %turned = linalg.transpose ins(%pairs : tensor<2x48x2xf8E8M0FNU>) outs(%room : tensor<2x2x48xf8E8M0FNU>) permutation = [0, 2, 1]
  %sb = tensor.collapse_shape %turned [[0, 1], [2]] : tensor<2x2x48xf8E8M0FNU> into tensor<4x48xf8E8M0FNU>
  %zeros = arith.constant dense<0.0> : !out
  %0 = linalg.scaled_contract indexing_maps = [#a, #a_scales, #b, #b_scales, #out]
      ins(%a, %sa, %b, %sb : tensor<16x128xf8E4M3FN>, tensor<16x4xf8E8M0FNU>, tensor<128x48xf8E4M3FN>, tensor<4x48xf8E8M0FNU>)
      outs(%zeros : !out) -> !out
  return %0 : !out
}

// Three scales are no whole number of pairs, and those of B are in neither layout.
// CHECK-LABEL: func.func @repacked(
// CHECK: memref.alloc() : memref<16x4xf8E8M0FNU>
// CHECK: memref.alloc() : memref<48x4xf8E8M0FNU>
// CHECK: a_scales_layout = [m, k], b_scales_layout = [n, k]
func.func @repacked(%a: tensor<16x96xf8E4M3FN>, %sa: tensor<16x3xf8E8M0FNU>,
                    %b: tensor<96x48xf8E4M3FN>, %sb: tensor<3x48xf8E8M0FNU>) -> !out {
  %zeros = arith.constant dense<0.0> : !out
  %0 = linalg.scaled_contract indexing_maps = [#a, #a_scales, #b, #b_scales, #out]
      ins(%a, %sa, %b, %sb : tensor<16x96xf8E4M3FN>, tensor<16x3xf8E8M0FNU>, tensor<96x48xf8E4M3FN>, tensor<3x48xf8E8M0FNU>)
      outs(%zeros : !out) -> !out
  return %0 : !out
}
