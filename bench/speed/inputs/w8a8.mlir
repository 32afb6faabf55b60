// out = int8(scale * (x @ w)), rounded to even and saturated.
#element = affine_map<(m, n) -> (m, n)>
func.func @w8a8(%x: tensor<${size}x${size}xi8>, %w: tensor<${size}x${size}xi8>) -> tensor<${size}x${size}xi8> {
  %zero = arith.constant 0 : i32
  %scale = arith.constant $scale : f32
  %low = arith.constant -128.0 : f32
  %high = arith.constant 127.0 : f32
  %room = tensor.empty() : tensor<${size}x${size}xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%room : tensor<${size}x${size}xi32>) -> tensor<${size}x${size}xi32>
  %sums = linalg.matmul ins(%x, %w : tensor<${size}x${size}xi8>, tensor<${size}x${size}xi8>)
      outs(%zeros : tensor<${size}x${size}xi32>) -> tensor<${size}x${size}xi32>
  %result = tensor.empty() : tensor<${size}x${size}xi8>
  %y = linalg.generic {indexing_maps = [#element, #element], iterator_types = ["parallel", "parallel"]}
      ins(%sums : tensor<${size}x${size}xi32>) outs(%result : tensor<${size}x${size}xi8>) {
  ^bb0(%sum: i32, %unused: i8):
    %real = arith.sitofp %sum : i32 to f32
    %scaled = arith.mulf %real, %scale : f32
    %rounded = math.roundeven %scaled : f32
    %raised = arith.maximumf %rounded, %low : f32
    %clamped = arith.minimumf %raised, %high : f32
    %byte = arith.fptosi %clamped : f32 to i8
    linalg.yield %byte : i8
  } -> tensor<${size}x${size}xi8>
  return %y : tensor<${size}x${size}xi8>
}
