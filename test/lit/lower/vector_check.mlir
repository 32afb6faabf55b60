// RUN: ascend-opt %s -p ascend-tile-check,ascend-tile-tails,ascend-tile-halves,ascend-tile-memory --split-input-file --verify-diagnostics

// The tile's halves leave exactly the spare bytes of UB.
func.func @sound(%x: memref<2x63424xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %v = ascend.tile.alloc : !ascend.tile<2x63424xf32, ub>
  ascend.tile.load %v, %x[0, 0]
  ascend.tile.map ins(%e: f32 = %v) outs(%v) { ascend.yield %e : f32 }
  func.return
}
// -----
func.func @no_spare_bytes(%x: memref<2x63432xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-note @+2 {{1 x 253728 bytes}}
  // expected-error @below {{253984 bytes of 253952}}
  %v = ascend.tile.alloc : !ascend.tile<2x63432xf32, ub>
  ascend.tile.load %v, %x[0, 0]
  ascend.tile.map ins(%e: f32 = %v) outs(%v) { ascend.yield %e : f32 }
  func.return
}
// -----
func.func @shapes() attributes {ascend.core = #ascend.core<aic>} {
  %v = ascend.tile.alloc : !ascend.tile<8x32xf32, ub>
  %short = ascend.tile.alloc : !ascend.tile<4x32xf32, ub>
  %column = ascend.tile.alloc : !ascend.tile<8x1xf32, ub>
  %acc = ascend.tile.alloc : !ascend.tile<8x32xf32, l0c>
  // expected-error @below {{in0 is 4 x 32, which does not broadcast to 8 x 32}}
  ascend.tile.map ins(%e: f32 = %short) outs(%v) { ascend.yield %e : f32 }
  // expected-error @below {{out0 is 8 x 1, but this map gives 8 x 32}}
  ascend.tile.map ins(%e: f32 = %v) outs(%column) { ascend.yield %e : f32 }
  // expected-error @below {{a map works on tiles in UB, but in0 is in L0C}}
  ascend.tile.map ins(%e: f32 = %acc) outs(%v) { ascend.yield %e : f32 }
  // expected-error @below {{this map writes one tile twice}}
  ascend.tile.map ins(%e: f32 = %v) outs(%v, %v) { ascend.yield %e, %e : f32, f32 }
  ascend.tile.map ins(%e: f32 = %v) outs(%v) {
    // expected-error @below {{the vector cores cannot compute math.sin}}
    %s = math.sin %e : f32
    ascend.yield %s : f32
  }
  func.return
}
// -----
func.func @region_types() attributes {ascend.core = #ascend.core<aic>} {
  %v = ascend.tile.alloc : !ascend.tile<8x32xf32, ub>
  // expected-error @below {{the region takes (i32); make it (f32)}}
  ascend.tile.map ins(%e: i32 = %v) outs(%v) { ascend.yield %e : i32 }
  func.return
}
// -----
func.func @copies(%x: memref<32x32xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %v = ascend.tile.alloc : !ascend.tile<32x32xf16, ub>
  %l1 = ascend.tile.alloc : !ascend.tile<32x32xf16, l1>
  // expected-error @below {{a copy cannot transpose a tile of 32 x 32}}
  ascend.tile.load %v, %x[0, 0], transposed = true
  // expected-error @below {{cannot be transposed on the way to L1}}
  ascend.tile.store %l1, %v, transposed = true
  // expected-error @below {{a tile in UB is stored as it is}}
  ascend.tile.store %x[0, 0], %v, relu = true
  func.return
}
// -----
func.func @never_filled() attributes {ascend.core = #ascend.core<aic>} {
  %v = ascend.tile.alloc : !ascend.tile<8x32xf32, ub>
  // expected-error @below {{nothing has filled 'v' yet}}
  ascend.tile.map ins(%e: f32 = %v) outs(%v) { ascend.yield %e : f32 }
  func.return
}
