// RUN: ascend-opt %S/Inputs/w8a8.mlir -p 'ascend-tile-tails,ascend-tile-scales{scales=nearest},ascend-tile-stage' | filecheck %s

// Scales become words that the host prepares. Rows that no pass changes are loaded once.
// CHECK:      %scales_words: memref<72xi64> {ascend.prepared = {times = [3 : i64], scales = "nearest"}}
// CHECK:      ascend.tile.load %bias_l1, %bias[0], rows = 1, columns = 72
// CHECK:      ascend.tile.load %scales_words_l1, %scales_words[0], rows = 1, columns = 72
// CHECK-NEXT: scf.for
// CHECK:          ascend.tile.load %x_l1, %x[%i, %k]
// CHECK:          ascend.tile.load %w_l1, %w[0, %k], rows = 72, columns = %depth
// CHECK:          ascend.tile.load %a, %x_l1
// CHECK:          ascend.tile.load %b, %w_l1, transposed = true
// CHECK-NEXT:     scf.if %first {
// CHECK-NEXT:       ascend.tile.load %bias_table, %bias_l1
// CHECK:        ascend.tile.load %scale_table, %scales_words_l1
// CHECK-NEXT:   ascend.tile.store %out[%i, 0], %acc, scale = %scale_table
