// RUN: ascend-opt %s -p transform-interpreter | filecheck %s
// RUN: ascend-opt %s -p transform-interpreter,test-transform-dialect-erase-schedule,ascend-lower | filecheck %s --check-prefix=LOWERED

// CHECK: scf.for
// CHECK: linalg.matmul ins({{.*}} : tensor<32x64xf16>, tensor<64x16xf16>)
// LOWERED: ascend.mmad
module attributes {transform.with_named_sequence} {
  func.func @tiled(%a: tensor<64x64xf16>, %b: tensor<64x48xf16>) -> tensor<64x48xf32> {
    %zero = arith.constant 0.0 : f32
    %empty = tensor.empty() : tensor<64x48xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x48xf32>) -> tensor<64x48xf32>
    %c = linalg.matmul ins(%a, %b : tensor<64x64xf16>, tensor<64x48xf16>) outs(%zeros : tensor<64x48xf32>) -> tensor<64x48xf32>
    func.return %c : tensor<64x48xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %matmul = "transform.structured.match"(%root) <{ops = ["linalg.matmul"]}> : (!transform.any_op) -> !transform.any_op
    %tiled, %rows, %columns = "transform.structured.tile_using_for"(%matmul) <{static_sizes = array<i64: 32, 16, 0>}> : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
