// RUN: ascend-opt %s -p 'ascend-tile-scales{scales=nearest}' | filecheck %s --check-prefix=NEAREST
// RUN: ascend-opt %s -p 'ascend-tile-scales{scales=truncate}' | filecheck %s --check-prefix=TRUNCATE
// RUN: ascend-opt %s -p ascend-tile-tails,ascend-tile-scales | filecheck %s --check-prefix=EXACT
// RUN: not ascend-opt %s -p ascend-tile-scales 2>&1 | filecheck %s --check-prefix=EARLY

// NEAREST: scale = 0.30004883
// TRUNCATE: scale = 0.2998047
// EXACT: ascend.tile.store %sums_ub, %acc, rows = 30, columns = 40
// EXACT: ascend.tile.map {{.*}}ins(%{{.*}}: i32 = %sums_ub) outs(%result_ub)
// EXACT: arith.constant 3.000000e-01 : f32
// EXACT: ascend.tile.store %out[0, 0], %result_ub, rows = 30, columns = 40
// EARLY: fix: run ascend-tile-tails first
// EARLY: remark: the scale 0.3 does not fit 10 mantissa bits, so the vector cores apply it [vector-scale]
// EARLY: fix: to stay on the cube, give a scale that fits, or use the policy 'nearest'
func.func @constant(%a: memref<30x70xi8>, %b: memref<70x40xi8>, %out: memref<30x40xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<30x70xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<30x40xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.3
  func.return
}

// NEAREST: %s_fitted: f32 {ascend.prepared = {times = [3 : i64], scales = "nearest"}}
// NEAREST: scale = %s_fitted
// EXACT-LABEL: @argument
// EXACT-NOT: ascend.prepared
// EXACT: ascend.tile.map {{.*}}: f32 = %s) outs(
func.func @argument(%a: memref<30x70xi8>, %b: memref<70x40xi8>, %out: memref<30x40xi8>, %s: f32) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<30x70xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<30x40xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = %s
  func.return
}
