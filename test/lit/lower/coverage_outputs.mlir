// RUN: ascend-opt %s -p ascend-tile-tails,ascend-tile-coverage --split-input-file --verify-diagnostics

// The last tile is cut off at the edge.
func.func @sound(%x: memref<70x64xi8>, %w: memref<64x32xi8>, %out: memref<70x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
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
// -----
// The step is twice the tile.
func.func @long_step(%x: memref<64x64xi8>, %w: memref<64x32xi8>, %out: memref<64x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c32 {
    %a = ascend.tile.alloc : !ascend.tile<16x64xi8, l0a>
    ascend.tile.load %a, %x[%i, 0]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[0, 0]
    %acc = ascend.tile.alloc : !ascend.tile<16x32xi32, l0c>
    ascend.tile.mmad %acc, %a, %b, first = true
    // expected-warning @below {{rows 16:32 of the 64 in 'out' are never written}}
    ascend.tile.store %out[%i, 0], %acc
  }
  func.return
}
// -----
// The loop ends before the rows do.
func.func @short_loop(%x: memref<70x64xi8>, %w: memref<64x32xi8>, %out: memref<70x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c16 {
    %a = ascend.tile.alloc : !ascend.tile<16x64xi8, l0a>
    ascend.tile.load %a, %x[%i, 0]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[0, 0]
    %acc = ascend.tile.alloc : !ascend.tile<16x32xi32, l0c>
    ascend.tile.mmad %acc, %a, %b, first = true
    // expected-warning @below {{rows 64:70 of the 70 in 'out' are never written}}
    ascend.tile.store %out[%i, 0], %acc
  }
  func.return
}
// -----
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
// -----
// The loop ends with the run-time size.
func.func @every_size(%x: memref<?x64xi8> {ascend.dims = ["m"]}, %w: memref<64x32xi8>, %out: memref<?x32xi32> {ascend.dims = ["m"]}) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %m = memref.dim %x, %c0 : memref<?x64xi8>
  scf.for %i = %c0 to %m step %c16 {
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
// -----
// The count of tiles is rounded down.
func.func @floor(%x: memref<?x64xi8> {ascend.dims = ["m"]}, %w: memref<64x32xi8>, %out: memref<?x32xi32> {ascend.dims = ["m"]}) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %m = memref.dim %x, %c0 : memref<?x64xi8>
  %tiles = arith.divsi %m, %c16 : index
  %end = arith.muli %tiles, %c16 : index
  scf.for %i = %c0 to %end step %c16 {
    %a = ascend.tile.alloc : !ascend.tile<16x64xi8, l0a>
    ascend.tile.load %a, %x[%i, 0]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[0, 0]
    %acc = ascend.tile.alloc : !ascend.tile<16x32xi32, l0c>
    ascend.tile.mmad %acc, %a, %b, first = true
    // expected-warning @below {{with m = 333, rows 320:333 of the 333 in 'out' are never written}}
    ascend.tile.store %out[%i, 0], %acc
  }
  func.return
}
// -----
// The launcher refuses the sizes that would leave rows over.
func.func @floor_of_a_multiple(%x: memref<?x64xi8> {ascend.dims = ["m"]}, %w: memref<64x32xi8>, %out: memref<?x32xi32> {ascend.dims = ["m"]}) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %m = memref.dim %x, %c0 : memref<?x64xi8>
  %tiles = arith.divsi %m, %c16 : index
  %end = arith.muli %tiles, %c16 : index
  %is_whole = arith.cmpi eq, %end, %m : index
  ascend.require %is_whole, "m is a multiple of 16"
  scf.for %i = %c0 to %end step %c16 {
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
// -----
// The caller chooses which rows are written.
func.func @run_time_offset(%x: memref<64x64xi8>, %w: memref<64x32xi8>, %out: memref<64x32xi32>, %start: index) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  scf.for %i = %c0 to %c32 step %c16 {
    %a = ascend.tile.alloc : !ascend.tile<16x64xi8, l0a>
    ascend.tile.load %a, %x[%i, 0]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[0, 0]
    %acc = ascend.tile.alloc : !ascend.tile<16x32xi32, l0c>
    ascend.tile.mmad %acc, %a, %b, first = true
    %row = arith.addi %i, %start : index
    ascend.tile.store %out[%row, 0], %acc
  }
  func.return
}
