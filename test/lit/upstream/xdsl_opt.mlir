// Stock xdsl-opt parses linalg into xDSL's own classes, and our passes lower those.
// RUN: xdsl-opt %s -p ascend-lower --split-input-file | filecheck %s --check-prefixes=CHECK,IR
// RUN: xdsl-opt %s -p ascend-lower --split-input-file -t asc | filecheck %s --check-prefixes=CHECK,ASC

// CHECK: plain
// IR: ascend.mmad
// ASC: asc_mmad(
func.func @plain(%a: tensor<32x64xf32>, %b: tensor<64x48xf32>) -> tensor<32x48xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<32x48xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x48xf32>) -> tensor<32x48xf32>
  %c = linalg.matmul ins(%a, %b : tensor<32x64xf32>, tensor<64x48xf32>) outs(%zeros : tensor<32x48xf32>) -> tensor<32x48xf32>
  func.return %c : tensor<32x48xf32>
}

// -----

// CHECK: mixed_precision
// IR: ascend.mmad
// ASC: asc_mmad(
func.func @mixed_precision(%a: memref<32x64xf16>, %b: memref<64x48xf16>, %c: memref<32x48xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<32x48xf32>)
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : memref<32x64xf16>, memref<64x48xf16>) outs(%c : memref<32x48xf32>) {
  ^bb0(%x: f16, %y: f16, %sum: f32):
    %wide_x = arith.extf %x : f16 to f32
    %wide_y = arith.extf %y : f16 to f32
    %term = arith.mulf %wide_x, %wide_y : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  }
  func.return
}

// -----

// CHECK: quantized
// IR: ascend.mmad
// ASC: asc_mmad(
func.func @quantized(%a: tensor<32x64xi8>, %b: tensor<64x48xi8>) -> tensor<32x48xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<32x48xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<32x48xi32>) -> tensor<32x48xi32>
  %c = linalg.quantized_matmul ins(%a, %b, %zero, %zero : tensor<32x64xi8>, tensor<64x48xi8>, i32, i32) outs(%zeros : tensor<32x48xi32>) -> tensor<32x48xi32>
  func.return %c : tensor<32x48xi32>
}
