// RUN: ascend-opt %s -p ascend-schedule | filecheck %s --check-prefix OWN
// RUN: ascend-opt %s -p 'ascend-schedule{pins="tile=64x32,cores=2" tune=true}' | filecheck %s --check-prefix OPTION
// RUN: ascend-opt %s -p ascend-schedule,ascend-tile | filecheck %s --check-prefix TILES
// RUN: xdsl-opt %s -p 'ascend-lower{schedule="cores=2"}' | filecheck %s --check-prefix LOWERED
// RUN: not ascend-opt %s -p 'ascend-schedule{pins="tiles=4x4"}' 2>&1 | filecheck %s --check-prefix TYPO
// RUN: not ascend-opt %examples/w8a8_linalg.mlir -p ascend-schedule 2>&1 | filecheck %s --check-prefix EARLY

// OWN: schedule = #ascend.schedule<tile = 32x64, k_l0 = {{[0-9]+}}, k_l1 = 64, {{.*}}, cores = 8>
// OPTION: schedule = #ascend.schedule<tile = 64x32, k_l0 = {{[0-9]+}}, k_l1 = 64, {{.*}}, cores = 2>
// TILES-NOT: ascend.matmul
// TILES: ascend.tile.alloc {{.*}}!ascend.tile<32x64xi32, l0c>
// TILES: ascend.tile.mmad
// TILES: ascend.tile.store %y[{{.*}}scale = 0.5, offset = 3, relu = true
// LOWERED: ascend.blocks = 2
// LOWERED: ascend.mmad
// TYPO: error: a schedule has no 'tiles'
// EARLY: error: ascend-schedule takes ascend.matmul, and not linalg.
// EARLY: fix: run ascend-match first
func.func @layer(%x: memref<128x256xi8>, %w: memref<256x128xi8>, %y: memref<128x128xi8>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %x, %w into %y, schedule = #ascend.schedule<tile = 32x64, k_l1 = 64> epilogue(%sum: i32) {
    %0 = ascend.convert %sum, scale = 0.5, offset = 3, relu : i32 to i8
    ascend.yield %0 : i8
  }
  func.return
}
