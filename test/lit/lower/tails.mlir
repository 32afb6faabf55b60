// RUN: ascend-opt %S/Inputs/w8a8.mlir -p ascend-tile-tails | filecheck %s

// Loops count passes, and each op gets what is left of its window at the array's edge.
// CHECK:      scf.for %i_iter = %c0 to %c2 step %c1
// CHECK:        %[[LEFT:.*]] = arith.subi %c100, %i
// CHECK-NEXT:   %rows = arith.minsi %c64, %[[LEFT]]
// CHECK-NEXT:   ascend.tile.alloc rows = %rows, columns = 72
// CHECK:          %depth = arith.minsi %c64
// CHECK:          ascend.tile.load %a, %x[%i, %k], rows = %rows, columns = %depth
// CHECK:          ascend.tile.load %b, %w[0, %k], transposed = true, rows = %depth, columns = 72
// CHECK:          ascend.tile.mmad {{.*}} depth = %depth
// CHECK:        ascend.tile.store {{.*}} rows = %rows, columns = 72
