// The upstream ops that we define or respell, with distinct operands, as MLIR 24 prints them
// (iree-opt).
#map = affine_map<(d0)[s0] -> (d0 * 2, s0)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d0)>
#map2 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @scalars(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: i32, %arg4: index, %arg5: index) {
    %0 = math.exp %arg0 : f32
    %1 = math.log %arg0 : f32
    %2 = math.ceil %arg0 : f32
    %3 = math.floor %arg0 : f32
    %4 = math.round %arg0 : f32
    %5 = math.sqrt %arg0 : f32
    %6 = math.rsqrt %arg0 : f32
    %7 = math.tanh %arg0 : f32
    %8 = math.erf %arg0 : f32
    %9 = math.sin %arg0 : f32
    %10 = math.cos %arg0 : f32
    %11 = math.tan %arg0 : f32
    %12 = math.acos %arg0 : f32
    %13 = math.acosh %arg0 : f32
    %14 = math.asin %arg0 : f32
    %15 = math.asinh %arg0 : f32
    %16 = math.atan %arg0 : f32
    %17 = math.atanh %arg0 : f32
    %18 = math.log10 %arg0 : f32
    %19 = math.log1p %arg0 : f32
    %20 = math.log2 %arg0 : f32
    %21 = math.absf %arg0 : f32
    %22 = math.cbrt %arg0 : f32
    %23 = math.cosh %arg0 : f32
    %24 = math.erfc %arg0 : f32
    %25 = math.exp2 %arg0 : f32
    %26 = math.expm1 %arg0 : f32
    %27 = math.roundeven %arg0 : f32
    %28 = math.sinh %arg0 : f32
    %29 = math.trunc %arg0 : f32
    %30 = math.absi %arg3 : i32
    %31 = math.ctlz %arg3 : i32
    %32 = math.ctpop %arg3 : i32
    %33 = math.cttz %arg3 : i32
    %34 = math.atan2 %arg0, %arg1 : f32
    %35 = math.copysign %arg0, %arg1 : f32
    %36 = math.powf %arg0, %arg1 : f32
    %37 = math.fma %arg0, %arg1, %arg2 fastmath<contract> : f32
    %38 = math.clampf %arg0 to [%arg1, %arg2] : f32
    %39 = math.fpowi %arg0, %arg3 : f32, i32
    %40 = arith.index_castui %arg3 : i32 to index
    %41 = arith.subf %arg0, %arg1 fastmath<nnan> : f32
    %42 = arith.subi %arg4, %arg5 overflow<nsw> : index
    %43 = arith.truncf %arg1 downward : f32 to f16
    %44 = affine.max #map(%arg4)[%arg5]
    return
  }
  memref.global "private" constant @table : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]>
  func.func @arrays(%arg0: memref<?xf32>, %arg1: memref<?xf32, strided<[?], offset: ?>>, %arg2: tensor<?xf32>, %arg3: tensor<?xf32>, %arg4: index, %arg5: index, %arg6: index, %arg7: index) {
    memref.copy %arg0, %arg1 : memref<?xf32> to memref<?xf32, strided<[?], offset: ?>>
    %cast = memref.cast %arg0 : memref<?xf32> to memref<4xf32>
    %expand_shape = memref.expand_shape %arg0 [[0, 1]] output_shape [%arg4, %arg5] : memref<?xf32> into memref<?x?xf32>
    %expanded = tensor.expand_shape %arg2 [[0, 1]] output_shape [%arg5, %arg4] : tensor<?xf32> into tensor<?x?xf32>
    %0 = tensor.bitcast %arg3 : tensor<?xf32> to tensor<?xi32>
    %1 = bufferization.to_tensor %arg1 restrict writable : memref<?xf32, strided<[?], offset: ?>> to tensor<?xf32>
    %2 = bufferization.to_buffer %arg3 read_only : tensor<?xf32> to memref<?xf32, strided<[?], offset: ?>>
    %3 = bufferization.materialize_in_destination %arg2 in %arg3 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    bufferization.materialize_in_destination %arg2 in writable %arg1 : (tensor<?xf32>, memref<?xf32, strided<[?], offset: ?>>) -> ()
    %4 = scf.forall (%arg8) = (%arg4) to (%arg5) step (%arg6) shared_outs(%arg9 = %arg3) -> (tensor<?xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %arg2 into %arg9[%arg8] [%arg6] [%arg7] : tensor<?xf32> into tensor<?xf32>
      }
    }
    return
  }
  func.func @dot(%arg0: memref<5xi8>, %arg1: memref<5xi16>, %arg2: memref<i32>) {
    linalg.dot ins(%arg0, %arg1 : memref<5xi8>, memref<5xi16>) outs(%arg2 : memref<i32>)
    return
  }
  func.func @matvec(%arg0: memref<3x5xi8>, %arg1: memref<5xi16>, %arg2: memref<3xi32>) {
    linalg.matvec ins(%arg0, %arg1 : memref<3x5xi8>, memref<5xi16>) outs(%arg2 : memref<3xi32>)
    return
  }
  func.func @vecmat(%arg0: memref<5xi8>, %arg1: memref<5x4xi16>, %arg2: memref<4xi32>) {
    linalg.vecmat ins(%arg0, %arg1 : memref<5xi8>, memref<5x4xi16>) outs(%arg2 : memref<4xi32>)
    return
  }
  func.func @matmul(%arg0: memref<3x5xi8>, %arg1: memref<5x4xi16>, %arg2: memref<3x4xi32>) {
    linalg.matmul ins(%arg0, %arg1 : memref<3x5xi8>, memref<5x4xi16>) outs(%arg2 : memref<3x4xi32>)
    return
  }
  func.func @quantized_matmul(%arg0: memref<3x5xi8>, %arg1: memref<5x4xi16>, %arg2: i32, %arg3: i32, %arg4: memref<3x4xi32>) {
    linalg.quantized_matmul ins(%arg0, %arg1, %arg2, %arg3 : memref<3x5xi8>, memref<5x4xi16>, i32, i32) outs(%arg4 : memref<3x4xi32>)
    return
  }
  func.func @batch_matvec(%arg0: memref<2x3x5xi8>, %arg1: memref<2x5xi16>, %arg2: memref<2x3xi32>) {
    linalg.batch_matvec ins(%arg0, %arg1 : memref<2x3x5xi8>, memref<2x5xi16>) outs(%arg2 : memref<2x3xi32>)
    return
  }
  func.func @batch_vecmat(%arg0: memref<2x5xi8>, %arg1: memref<2x5x4xi16>, %arg2: memref<2x4xi32>) {
    linalg.batch_vecmat ins(%arg0, %arg1 : memref<2x5xi8>, memref<2x5x4xi16>) outs(%arg2 : memref<2x4xi32>)
    return
  }
  func.func @batch_matmul(%arg0: memref<2x3x5xi8>, %arg1: memref<2x5x4xi16>, %arg2: memref<2x3x4xi32>) {
    linalg.batch_matmul ins(%arg0, %arg1 : memref<2x3x5xi8>, memref<2x5x4xi16>) outs(%arg2 : memref<2x3x4xi32>)
    return
  }
  func.func @quantized_batch_matmul(%arg0: memref<2x3x5xi8>, %arg1: memref<2x5x4xi16>, %arg2: i32, %arg3: i32, %arg4: memref<2x3x4xi32>) {
    linalg.quantized_batch_matmul ins(%arg0, %arg1, %arg2, %arg3 : memref<2x3x5xi8>, memref<2x5x4xi16>, i32, i32) outs(%arg4 : memref<2x3x4xi32>)
    return
  }
  func.func @batch_reduce_matmul(%arg0: memref<2x3x5xi8>, %arg1: memref<2x5x4xi16>, %arg2: memref<3x4xi32>) {
    linalg.batch_reduce_matmul ins(%arg0, %arg1 : memref<2x3x5xi8>, memref<2x5x4xi16>) outs(%arg2 : memref<3x4xi32>)
    return
  }
  func.func @mmt4d(%arg0: memref<3x5x6x8xi8>, %arg1: memref<4x5x7x8xi16>, %arg2: memref<3x4x6x7xi32>) {
    linalg.mmt4d ins(%arg0, %arg1 : memref<3x5x6x8xi8>, memref<4x5x7x8xi16>) outs(%arg2 : memref<3x4x6x7xi32>)
    return
  }
  func.func @batch_mmt4d(%arg0: memref<2x3x5x6x8xi8>, %arg1: memref<2x4x5x7x8xi16>, %arg2: memref<2x3x4x6x7xi32>) {
    linalg.batch_mmt4d ins(%arg0, %arg1 : memref<2x3x5x6x8xi8>, memref<2x4x5x7x8xi16>) outs(%arg2 : memref<2x3x4x6x7xi32>)
    return
  }
  func.func @contract(%arg0: memref<5x3xf16>, %arg1: memref<4x5xf32>, %arg2: memref<3x4xf32>) {
    linalg.contract indexing_maps = [#map1, #map2, #map3] ins(%arg0, %arg1 : memref<5x3xf16>, memref<4x5xf32>) outs(%arg2 : memref<3x4xf32>)
    return
  }
  func.func @fill(%arg0: f32, %arg1: memref<4xf32>) {
    linalg.fill ins(%arg0 : f32) outs(%arg1 : memref<4xf32>)
    return
  }
  func.func @copy(%arg0: memref<4xf16>, %arg1: memref<4xf32>) {
    linalg.copy ins(%arg0 : memref<4xf16>) outs(%arg1 : memref<4xf32>)
    return
  }
  func.func @add_f32(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<4xf32>) {
    linalg.elementwise <add> ins(%arg0, %arg1 : memref<4xf32>, memref<4xf32>) outs(%arg2 : memref<4xf32>)
    return
  }
  func.func @sub_f32(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<4xf32>) {
    linalg.elementwise <sub> ins(%arg0, %arg1 : memref<4xf32>, memref<4xf32>) outs(%arg2 : memref<4xf32>)
    return
  }
  func.func @mul_f32(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<4xf32>) {
    linalg.elementwise <mul> ins(%arg0, %arg1 : memref<4xf32>, memref<4xf32>) outs(%arg2 : memref<4xf32>)
    return
  }
  func.func @div_f32(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<4xf32>) {
    linalg.elementwise <div> ins(%arg0, %arg1 : memref<4xf32>, memref<4xf32>) outs(%arg2 : memref<4xf32>)
    return
  }
  func.func @powf_f32(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<4xf32>) {
    linalg.elementwise <powf> ins(%arg0, %arg1 : memref<4xf32>, memref<4xf32>) outs(%arg2 : memref<4xf32>)
    return
  }
  func.func @max_signed_f32(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<4xf32>) {
    linalg.elementwise <max_signed> ins(%arg0, %arg1 : memref<4xf32>, memref<4xf32>) outs(%arg2 : memref<4xf32>)
    return
  }
  func.func @min_signed_f32(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<4xf32>) {
    linalg.elementwise <min_signed> ins(%arg0, %arg1 : memref<4xf32>, memref<4xf32>) outs(%arg2 : memref<4xf32>)
    return
  }
  func.func @sub_i32(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: memref<4xi32>) {
    linalg.elementwise <sub> ins(%arg0, %arg1 : memref<4xi32>, memref<4xi32>) outs(%arg2 : memref<4xi32>)
    return
  }
  func.func @div_i32(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: memref<4xi32>) {
    linalg.elementwise <div> ins(%arg0, %arg1 : memref<4xi32>, memref<4xi32>) outs(%arg2 : memref<4xi32>)
    return
  }
  func.func @div_unsigned_i32(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: memref<4xi32>) {
    linalg.elementwise <div_unsigned> ins(%arg0, %arg1 : memref<4xi32>, memref<4xi32>) outs(%arg2 : memref<4xi32>)
    return
  }
  func.func @max_unsigned_i32(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: memref<4xi32>) {
    linalg.elementwise <max_unsigned> ins(%arg0, %arg1 : memref<4xi32>, memref<4xi32>) outs(%arg2 : memref<4xi32>)
    return
  }
  func.func @min_unsigned_i32(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: memref<4xi32>) {
    linalg.elementwise <min_unsigned> ins(%arg0, %arg1 : memref<4xi32>, memref<4xi32>) outs(%arg2 : memref<4xi32>)
    return
  }
  func.func @select(%arg0: memref<4xi1>, %arg1: memref<4xf32>, %arg2: memref<4xf32>, %arg3: memref<4xf32>) {
    linalg.elementwise <select> ins(%arg0, %arg1, %arg2 : memref<4xi1>, memref<4xf32>, memref<4xf32>) outs(%arg3 : memref<4xf32>)
    return
  }
  func.func @reciprocal(%arg0: memref<4xf32>, %arg1: memref<4xf32>) {
    linalg.elementwise <reciprocal> ins(%arg0 : memref<4xf32>) outs(%arg1 : memref<4xf32>)
    return
  }
  func.func @square(%arg0: memref<4xf32>, %arg1: memref<4xf32>) {
    linalg.elementwise <square> ins(%arg0 : memref<4xf32>) outs(%arg1 : memref<4xf32>)
    return
  }
  func.func @negf(%arg0: memref<4xf32>, %arg1: memref<4xf32>) {
    linalg.elementwise <negf> ins(%arg0 : memref<4xf32>) outs(%arg1 : memref<4xf32>)
    return
  }
  func.func @abs(%arg0: memref<4xf32>, %arg1: memref<4xf32>) {
    linalg.elementwise <abs> ins(%arg0 : memref<4xf32>) outs(%arg1 : memref<4xf32>)
    return
  }
  func.func @transpose(%arg0: memref<2x3x4xf32>, %arg1: memref<3x4x2xf32>) {
    linalg.transpose ins(%arg0 : memref<2x3x4xf32>) outs(%arg1 : memref<3x4x2xf32>) permutation = [1, 2, 0] 
    return
  }
  func.func @broadcast(%arg0: memref<3xf32>, %arg1: memref<3x4xf32>) {
    linalg.broadcast ins(%arg0 : memref<3xf32>) outs(%arg1 : memref<3x4xf32>) dimensions = [1] 
    return
  }
  func.func @map(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<4xf32>) {
    linalg.map { math.powf } ins(%arg0, %arg1 : memref<4xf32>, memref<4xf32>) outs(%arg2 : memref<4xf32>)
    return
  }
  func.func @reduce(%arg0: memref<3x4xf32>, %arg1: memref<4xf32>) {
    linalg.reduce { arith.subf } ins(%arg0 : memref<3x4xf32>) outs(%arg1 : memref<4xf32>) dimensions = [0] 
    return
  }
}
