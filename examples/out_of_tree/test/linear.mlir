// RUN: %tiny-opt %s -p tiny-to-ascend | filecheck %s --check-prefix=TILES
// RUN: %tiny-opt %s -p tiny-to-ascend,ascend-lower | filecheck %s --check-prefix=CALLS
// RUN: %tiny-opt %s -p tiny-to-ascend,ascend-lower -t asc | filecheck %s --check-prefix=ASC
// RUN: %tiny-opt %s -p tiny-to-ascend | ascend-check - | filecheck %s --check-prefix=RUNS

func.func @layer(%x: memref<200x128xi8>, %w: memref<96x128xi8>, %out: memref<200x96xi8>)
    attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  tiny.linear %x, %w into %out rows 64 scale 0.0078125 : f32
      : memref<200x128xi8>, memref<96x128xi8>, memref<200x96xi8>
  func.return
}

// TILES:      ascend.tile.load %{{.*}}, %w[0, 0], transposed = true
// TILES:      scf.for
// TILES:        ascend.tile.mmad
// TILES-NEXT:   ascend.tile.store %out[%{{.*}}, 0], %{{.*}}, scale = 0.0078125

// CALLS: ascend.set_prequant scale = 0.0078125
// CALLS: scf.for
// CALLS:   ascend.copy_l0c {{.*}}quant_pre_mode = REQ8

// ASC: asc_set_l0c_copy_prequant(prequant_word(/*scale=*/0.0078125f
// ASC: extern "C" aclError launch_layer(

// RUNS: agrees with the emitted source
// RUNS: agrees with the tile program on plain arrays exactly
