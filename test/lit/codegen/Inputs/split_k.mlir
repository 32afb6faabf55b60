// Two blocks add a half of K each.
func.func @split(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %part = ascend.block_idx
  %start = arith.muli %part, %c128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %step = %c0 to %c128 step %c64 {
    %k = arith.addi %start, %step : index
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %step, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc, accumulate = true
  func.return
}
