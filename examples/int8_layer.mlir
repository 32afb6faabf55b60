// A linear layer from int8 to int8, with one scale for the whole tensor:
//
//   y = clamp(round((x @ w) * 2^-11), -128, 127)
//
// The scale fits the hardware's 10 mantissa bits, so the whole layer runs on the cube cores.

#each = affine_map<(m, n) -> (m, n)>

func.func @layer(%x: tensor<1024x4096xi8>, %w: tensor<4096x2048xi8>) -> tensor<1024x2048xi8> {
  %zero = arith.constant 0 : i32
  %scale = arith.constant 4.8828125e-4 : f32
  %least = arith.constant -128.0 : f32
  %greatest = arith.constant 127.0 : f32

  %empty = tensor.empty() : tensor<1024x2048xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<1024x2048xi32>) -> tensor<1024x2048xi32>
  %sums = linalg.matmul ins(%x, %w : tensor<1024x4096xi8>, tensor<4096x2048xi8>)
      outs(%zeros : tensor<1024x2048xi32>) -> tensor<1024x2048xi32>

  %result = tensor.empty() : tensor<1024x2048xi8>
  %y = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%sums : tensor<1024x2048xi32>) outs(%result : tensor<1024x2048xi8>) {
  ^bb0(%sum: i32, %unused: i8):
    %real = arith.sitofp %sum : i32 to f32
    %scaled = arith.mulf %real, %scale : f32
    %rounded = math.roundeven %scaled : f32
    %above = arith.maximumf %rounded, %least : f32
    %clamped = arith.minimumf %above, %greatest : f32
    %byte = arith.fptosi %clamped : f32 to i8
    linalg.yield %byte : i8
  } -> tensor<1024x2048xi8>
  return %y : tensor<1024x2048xi8>
}
