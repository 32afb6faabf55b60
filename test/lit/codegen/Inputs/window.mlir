// The output has more room than the operand has rows.
func.func @padded(%x: memref<70x64xi8>, %w: memref<64x32xi8>, %out: memref<96x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c70 = arith.constant 70 : index
  scf.for %i = %c0 to %c70 step %c16 {
    %a = ascend.tile.alloc : !ascend.tile<16x64xi8, l0a>
    ascend.tile.load %a, %x[%i, 0]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[0, 0]
    %acc = ascend.tile.alloc : !ascend.tile<16x32xi32, l0c>
    ascend.tile.mmad %acc, %a, %b, first = true
    ascend.tile.store %out[%i, 0], %acc
  }
  func.return
}
