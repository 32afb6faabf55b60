// RUN: ascend-opt %s -p ascend-lower --split-input-file --verify-diagnostics

func.func @sound(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m, n]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @sound_in_place(%x: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f32 = %x[m, n]) outs(%x[m, n]) {
    %v = arith.negf %e : f32
    ascend.yield %v : f32
  }
  func.return
}
// -----
func.func @transposed_in_place(%x: memref<8x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the map may overwrite elements of x before it reads them}}
  ascend.map ins(%e: f32 = %x[m, n]) outs(%x[n, m]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @views_apart(%x: memref<16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %from = memref.subview %x[0] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1]>>
  %to = memref.subview %x[8] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 8>>
  ascend.map ins(%e: f32 = %from[n]) outs(%to[n]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @views_overlap(%x: memref<16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %from = memref.subview %x[0] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1]>>
  %to = memref.subview %x[7] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 7>>
  // expected-error @below {{the map may overwrite elements of x}}
  ascend.map ins(%e: f32 = %from[n]) outs(%to[n]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @too_few_indices(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{give an index for each axis of an array}}
  ascend.map ins(%e: f32 = %x[n]) outs(%y[m, n]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @unknown_index(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{input 1 cannot have the index 'k'}}
  ascend.map ins(%e: f32 = %x[m, k]) outs(%y[m, n]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @index_twice(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{output 1 has the index n twice}}
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[n, n]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @long_unit_axis(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{use the index 0 only on an axis of 1}}
  ascend.map ins(%e: f32 = %x[0, n]) outs(%y[m, n]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @sizes_differ(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{output 1 has 4 entries along n, but input 1 has 8}}
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[n, m]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @not_reduced(%x: memref<4x8xf32>, %y: memref<4xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the value of output 1 varies along n, which it lacks; give the output that index, or reduce it}}
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @reduced_along_n_only(%x: memref<4x8xf32>, %y: memref<f32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{varies along m, which it lacks}}
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y) {
    %v = ascend.reduce sum %e : f32
    ascend.yield %v : f32
  }
  func.return
}
// -----
func.func @yields_another_type(%x: memref<4x8xf32>, %y: memref<4x8xf16>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the region yields (f32); make it (f16)}}
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m, n]) {
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @index_scalar(%i: index, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{input 1 cannot be a index}}
  ascend.map ins(%e: index = %i) outs(%y[m, n]) {
    %v = arith.constant 0.0 : f32
    ascend.yield %v : f32
  }
  func.return
}
// -----
func.func @unknown_reduction(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m, n]) {
    // expected-error @below {{there is no reduction 'mean'}}
    %v = ascend.reduce mean %e : f32
    ascend.yield %v : f32
  }
  func.return
}
// -----
func.func @unknown_position(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m, n]) {
    // expected-error @below {{there is no index 'k'}}
    %v = ascend.index k
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @wide_reduction(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m, n]) {
    %one = arith.constant 1 : i64
    // expected-error @below {{the vector cores cannot reduce i64}}
    %v = ascend.reduce sum %one : i64
    ascend.yield %e : f32
  }
  func.return
}
// -----
func.func @unknown_op(%x: memref<4x8xf32>, %y: memref<4x8xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m, n]) {
    // expected-error @below {{the vector cores cannot compute math.sin}}
    %v = math.sin %e : f32
    ascend.yield %v : f32
  }
  func.return
}
// -----
func.func @wide_elements(%x: memref<8xi64>, %y: memref<8xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the vector cores cannot compute in int64_t}}
  ascend.map ins(%e: i64 = %x[n]) outs(%y[n]) {
    %v = arith.trunci %e : i64 to i32
    ascend.yield %v : i32
  }
  func.return
}
// -----
func.func @int4_transposed(%x: memref<4x8xi4>, %y: memref<8x4xi8>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: i4 = %x[m, n]) outs(%y[n, m]) {
    %v = arith.extsi %e : i4 to i8
    ascend.yield %v : i8
  }
  func.return
}
// -----
func.func @int4_for_each_row(%x: memref<4x8xi4>, %y: memref<4xi4>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{in whole bytes, which no tile of this map allows}}
  ascend.map ins(%e: i4 = %x[m, n]) outs(%y[m]) {
    %v = ascend.reduce max %e : i4
    ascend.yield %v : i4
  }
  func.return
}
// -----
func.func @int4_of_any_length(%x: memref<?xi4>, %y: memref<?xi8>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{may end inside a byte}}
  ascend.map ins(%e: i4 = %x[n]) outs(%y[n]) {
    %v = arith.extsi %e : i4 to i8
    ascend.yield %v : i8
  }
  func.return
}
// -----
func.func @batch_index_in_a_tile(%y: memref<4x8xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %t = ascend.tile.alloc : !ascend.tile<4x8xi32, ub>
  ascend.tile.map outs(%t) {
    // expected-error @below {{this region has no index b0}}
    %v = ascend.index b0
    ascend.yield %v : i32
  }
  ascend.tile.store %y[0, 0], %t
  func.return
}
