// ascend-match alone leaves an ascend.matmul with no schedule, which can be read back and lowered.
// RUN: ascend-opt %s -p 'ascend-match{scales=nearest}' | filecheck %s
// RUN: ascend-opt %s -p 'ascend-match{scales=nearest}' | ascend-opt -p 'ascend-schedule{scales=nearest}' | ascend-opt -p ascend-tile > %t
// RUN: ascend-opt %s -p 'ascend-match-linalg{scales=nearest}' | ascend-opt | diff - %t

// CHECK-LABEL: @plain(
// CHECK-NEXT: ascend.matmul %a, %b into %out{{$}}
// CHECK-NEXT: func.return
func.func @plain(%a: tensor<16x32xi8>, %b: tensor<32x48xi8>) -> tensor<16x48xi32> {
  %zeros = arith.constant dense<0> : tensor<16x48xi32>
  %sums = linalg.matmul ins(%a, %b : tensor<16x32xi8>, tensor<32x48xi8>) outs(%zeros : tensor<16x48xi32>) -> tensor<16x48xi32>
  return %sums : tensor<16x48xi32>
}

// CHECK-LABEL: @scaled(
// CHECK-NEXT: ascend.matmul %a, %b into %out epilogue(%[[SUM:.*]]: i32) {
// CHECK-NEXT: %[[Q:.*]] = ascend.convert %[[SUM]], scale = 0.25 : i32 to f16
// CHECK-NEXT: ascend.yield %[[Q]] : f16
func.func @scaled(%a: tensor<16x32xi8>, %b: tensor<32x48xi8>) -> tensor<16x48xf16> {
  %zeros = arith.constant dense<0> : tensor<16x48xi32>
  %sums = linalg.matmul ins(%a, %b : tensor<16x32xi8>, tensor<32x48xi8>) outs(%zeros : tensor<16x48xi32>) -> tensor<16x48xi32>
  %empty = tensor.empty() : tensor<16x48xf16>
  %half = linalg.map ins(%sums : tensor<16x48xi32>) outs(%empty : tensor<16x48xf16>) (%sum: i32) {
    %real = arith.sitofp %sum : i32 to f32
    %quarter = arith.constant 0.25 : f32
    %scaled = arith.mulf %real, %quarter : f32
    %narrow = arith.truncf %scaled : f32 to f16
    linalg.yield %narrow : f16
  }
  return %half : tensor<16x48xf16>
}

// CHECK-LABEL: @tiled(
// CHECK-NEXT: ascend.matmul %a, %b into %c, accumulate, source_tiling = #ascend.source_tiling<m = 32>, source_loop = "{{.*}}to_matmul.mlir:39:3"
func.func @tiled(%a: memref<64x32xf16>, %b: memref<32x48xf16>, %c: memref<64x48xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c32 {
    %rows = memref.subview %a[%i, 0] [32, 32] [1, 1] : memref<64x32xf16> to memref<32x32xf16, strided<[32, 1], offset: ?>>
    %part = memref.subview %c[%i, 0] [32, 48] [1, 1] : memref<64x48xf32> to memref<32x48xf32, strided<[48, 1], offset: ?>>
    linalg.matmul ins(%rows, %b : memref<32x32xf16, strided<[32, 1], offset: ?>>, memref<32x48xf16>) outs(%part : memref<32x48xf32, strided<[48, 1], offset: ?>>)
  }
  return
}
