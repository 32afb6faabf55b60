// RUN: ascend-opt %s -p ascend-tile | filecheck %s
// RUN: ascend-compile %s | filecheck %s --check-prefix=SOURCE

// A row that fits is loaded once, its powers stay in UB, and the reciprocal is taken once a row.
// CHECK-LABEL: @resident
// CHECK-SAME:  ascend.blocks = 32
// CHECK:       %x_ub = ascend.tile.alloc buffers = 2 : !ascend.tile<[[ROWS:[0-9]+]]x256xf32, ub>
// CHECK-NEXT:  ascend.tile.load %x_ub
// CHECK-NOT:   ascend.tile.load
// CHECK:       outs(%total reduce sum, %power) {
// CHECK-NEXT:    math.exp
// CHECK:       %factor = ascend.tile.alloc buffers = 1 : !ascend.tile<[[ROWS]]x1xf32, ub>
// CHECK-NEXT:  columns = 1 ins(%{{.*}} = %total) outs(%factor) {
// CHECK:       ins(%{{.*}} = %power, %{{.*}} = %factor) outs(%y_ub) {
// CHECK-NEXT:    arith.mulf
// CHECK-NOT:   ascend.tile.load
// CHECK:       ascend.tile.store %y
func.func @resident(%x: memref<4096x256xf32>, %y: memref<4096x256xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m, n]) {
    %one = arith.constant 1.0 : f32
    %power = math.exp %e : f32
    %total = ascend.reduce sum %power : f32
    %factor = arith.divf %one, %total : f32
    %share = arith.mulf %power, %factor : f32
    ascend.yield %share : f32
  }
  func.return
}

// A run-time length takes a loop for each stage, and the two sizes must be equal.
// CHECK-LABEL: @chunked
// CHECK:       "the operands of the map have one size along n"
// CHECK:       arith.constant 0xff800000 : f32
// CHECK:       scf.for %column
// CHECK:         ascend.tile.load
// CHECK:         outs(%peak_part reduce max)
// CHECK:         arith.maximumf
// CHECK:       scf.for %column
// CHECK:         ascend.tile.load
// CHECK:         ascend.tile.store %y
func.func @chunked(%x: memref<64x?xf32>, %y: memref<64x?xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f32 = %x[m, n]) outs(%y[m, n]) {
    %peak = ascend.reduce max %e : f32
    %shifted = arith.subf %e, %peak : f32
    ascend.yield %shifted : f32
  }
  func.return
}

// Along a leading axis, a tile spans the other two. One map adds four entries of n to the totals,
// and a second loop takes the entries that are left.
// CHECK-LABEL: @column_sums
// CHECK:       %total = ascend.tile.alloc buffers = 1 : !ascend.tile<{{[0-9][0-9]+}}x32xi32, ub>
// CHECK:       scf.for
// CHECK-COUNT-4: ascend.tile.load {{.*}} row_axis = 0
// CHECK-NEXT:    ascend.tile.map {{.*}} outs(%total) {
// CHECK-COUNT-4:   arith.addi
// CHECK-NEXT:      ascend.yield
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK:       scf.for
// CHECK:         ascend.tile.load
// CHECK-NEXT:    ascend.tile.map {{.*}} outs(%total) {
// CHECK-NOT:   ascend.tile.map
// CHECK:       ascend.tile.store %y[{{.*}}], %total
func.func @column_sums(%x: memref<?x?x32xi8>, %y: memref<?x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: i8 = %x[m, n, b0]) outs(%y[m, b0]) {
    %wide = arith.extsi %e : i8 to i32
    %total = ascend.reduce sum %wide : i32
    ascend.yield %total : i32
  }
  func.return
}

// Moving whole rows takes no arithmetic.
// CHECK-LABEL: @heads
// CHECK:       ascend.tile.load %x_ub
// CHECK-NOT:   ascend.tile.map
// CHECK:       ascend.tile.store %y[{{.*}}], %x_ub
func.func @heads(%x: memref<128x12x32xf16>, %y: memref<12x128x32xf16>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map ins(%e: f16 = %x[m, b0, n]) outs(%y[b0, m, n]) {
    ascend.yield %e : f16
  }
  func.return
}

// SOURCE: asc_arange({{.*}}, static_cast<int32_t>(part * 64));
func.func @positions(%y: memref<512x128xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.map outs(%y[m, n]) {
    %i = ascend.index m
    %j = ascend.index n
    %distance = arith.subi %i, %j : i32
    ascend.yield %distance : i32
  }
  func.return
}
