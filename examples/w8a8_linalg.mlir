// A linear layer with int8 activations and weights, in the linalg that front ends print:
//
//   y = f16((x @ weights^T + bias) * scale)
//
// The weights are stored as [N, K]. Each output channel has an i32 bias and an f32 scale.

#element = affine_map<(m, n) -> (m, n)>
#channel = affine_map<(m, n) -> (n)>

func.func @w8a8_linear(%x: tensor<64x512xi8>, %weights: tensor<256x512xi8>,
                       %bias: tensor<256xi32>, %scale: tensor<256xf32>) -> tensor<64x256xf16> {
  %zero = arith.constant 0 : i32
  %room = tensor.empty() : tensor<64x256xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%room : tensor<64x256xi32>) -> tensor<64x256xi32>
  %sums = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                       affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %weights : tensor<64x512xi8>, tensor<256x512xi8>)
      outs(%zeros : tensor<64x256xi32>) -> tensor<64x256xi32>

  %result = tensor.empty() : tensor<64x256xf16>
  %y = linalg.generic
      {indexing_maps = [#element, #channel, #channel, #element],
       iterator_types = ["parallel", "parallel"]}
      ins(%sums, %bias, %scale : tensor<64x256xi32>, tensor<256xi32>, tensor<256xf32>)
      outs(%result : tensor<64x256xf16>) {
  ^bb0(%sum: i32, %b: i32, %s: f32, %unused: f16):
    %biased = arith.addi %sum, %b : i32
    %real = arith.sitofp %biased : i32 to f32
    %scaled = arith.mulf %real, %s : f32
    %half = arith.truncf %scaled : f32 to f16
    linalg.yield %half : f16
  } -> tensor<64x256xf16>
  return %y : tensor<64x256xf16>
}
