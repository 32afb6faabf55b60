// RUN: ascend-opt %S/Inputs/w8a8.mlir -p 'ascend-tile-check,ascend-tile-tails,ascend-tile-scales{scales=nearest},ascend-tile-stage,ascend-tile-buffers,ascend-tile-memory,ascend-tile-unit-flags,ascend-tile-sync' | filecheck %s

// Tiles that are filled and read together share a mutex for each slot. The unit flag hands the
// accumulator over, so it has none.
// CHECK:      ascend.tile.alloc unit_flag = true
// CHECK:        ascend.lock MTE2, %[[L1:.*]]
// CHECK-NEXT:   ascend.tile.load %x_l1
// CHECK:        ascend.tile.load %w_l1
// CHECK-NEXT:   ascend.unlock MTE2, %[[L1]]
// CHECK:        ascend.lock MTE1, %[[L1]]
// CHECK-NEXT:   ascend.lock MTE1, %[[L0:.*]]
// CHECK-NEXT:   ascend.tile.load %a
// CHECK:        ascend.tile.load %b
// CHECK-NEXT:   ascend.unlock MTE1, %[[L0]]
// CHECK-NEXT:   ascend.unlock MTE1, %[[L1]]
// CHECK:        ascend.lock M, %[[L0]]
// CHECK-NEXT:   scf.if %is_small {
// CHECK-NEXT:     ascend.sync_pipe M
// CHECK-NEXT:   }
// CHECK-NEXT:   ascend.tile.mmad {{.*}} last = %is_last
// CHECK-NEXT:   ascend.unlock M, %[[L0]]
// CHECK:      ascend.sync_pipe FIX
// CHECK-NEXT: ascend.tile.load %scale_table
// CHECK-NEXT: ascend.sync_pipe FIX
// CHECK-NEXT: ascend.tile.store
