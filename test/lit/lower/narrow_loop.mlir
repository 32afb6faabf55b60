// RUN: ascend-check %s | filecheck %s
// CHECK: agrees with the tile program on plain arrays exactly on 14000 elements

// The loop over K counts in i32, and its last slice is short.
func.func @narrow(%a: memref<70x100xi8>, %w: memref<100x50xi8>, %out: memref<70x50xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %start = arith.constant 0 : i32
  %stop = arith.constant 100 : i32
  %step = arith.constant 32 : i32
  %acc = ascend.tile.alloc : !ascend.tile<70x50xi32, l0c>
  scf.for %i = %start to %stop step %step : i32 {
    %k = arith.index_cast %i : i32 to index
    %x = ascend.tile.alloc buffers = 2 : !ascend.tile<70x32xi8, l0a>
    %y = ascend.tile.alloc buffers = 2 : !ascend.tile<32x50xi8, l0b>
    ascend.tile.load %x, %a[0, %k]
    ascend.tile.load %y, %w[%k, 0]
    %first = arith.cmpi eq, %i, %start : i32
    ascend.tile.mmad %acc, %x, %y, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
