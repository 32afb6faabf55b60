func.func @w8a8(%x: memref<100x200xi8>, %w: memref<72x200xi8>, %bias: memref<72xi32>,
    %scales: memref<72xf32>, %out: memref<100x72xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c100 = arith.constant 100 : index
  %c200 = arith.constant 200 : index
  scf.for %i = %c0 to %c100 step %c64 {
    %acc = ascend.tile.alloc : !ascend.tile<64x72xi32, l0c>
    scf.for %k = %c0 to %c200 step %c64 {
      %a = ascend.tile.alloc buffers = 2 : !ascend.tile<64x64xi8, l0a>
      ascend.tile.load %a, %x[%i, %k]
      %b = ascend.tile.alloc buffers = 2 : !ascend.tile<64x72xi8, l0b>
      ascend.tile.load %b, %w[0, %k], transposed = true
      %first = arith.cmpi eq, %k, %c0 : index
      ascend.tile.mmad %acc, %a, %b, first = %first, bias = %bias[0]
    }
    ascend.tile.store %out[%i, 0], %acc, scale = %scales[0], relu = true
  }
  func.return
}
