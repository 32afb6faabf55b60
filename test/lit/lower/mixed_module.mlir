// RUN: ascend-opt %s -p ascend-lower | filecheck %s
// RUN: ascend-opt %s -p 'ascend-lower,ascend-place-settings{kernels=tiled}' | filecheck %s
// RUN: ascend-opt %s -p 'ascend-lower,ascend-place-settings{scales=truncate}' | filecheck %s --check-prefix=ALL

// Lowering a tile program leaves a hand-written kernel beside it as it was written.
// CHECK-LABEL: @by_hand
// CHECK-COUNT-2: ascend.set_prequant
// ALL-LABEL: @by_hand
// ALL-NEXT: ascend.set_prequant
// ALL-NEXT: func.return
func.func @by_hand() attributes {ascend.core = #ascend.core<aic>} {
  ascend.set_prequant scale = 2.0
  ascend.set_prequant scale = 2.0
  func.return
}

// CHECK-LABEL: @tiled
// CHECK: ascend.set_prequant scale = 0.5
// CHECK-NOT: ascend.set_prequant
func.func @tiled(%x: memref<32x64xi8>, %w: memref<64x32xi8>, %out: memref<64x32xf16>)
    attributes {ascend.core = #ascend.core<aic>} {
  %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.load %a, %x[0, 0]
  ascend.tile.load %b, %w[0, 0]
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  ascend.tile.store %out[32, 0], %acc, scale = 0.5
  func.return
}
