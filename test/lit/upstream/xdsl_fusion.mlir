// RUN: ascend-opt %s -p linalg-fuse-multiply-add | filecheck %s

// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>,
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NOT: linalg.add
func.func @of_matrices(%a: tensor<4x8xf32>, %b: tensor<4x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %empty = tensor.empty() : tensor<4x8xf32>
  %scaled = linalg.mul ins(%a, %b : tensor<4x8xf32>, tensor<4x8xf32>) outs(%empty : tensor<4x8xf32>) -> tensor<4x8xf32>
  %sum = linalg.add ins(%scaled, %c : tensor<4x8xf32>, tensor<4x8xf32>) outs(%empty : tensor<4x8xf32>) -> tensor<4x8xf32>
  func.return %sum : tensor<4x8xf32>
}
