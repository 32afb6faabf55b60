// RUN: ascend-opt %s -p ascend-tile-buffers | filecheck %s

// The slot goes on rotating from one iteration of the outer loop to the next.
// CHECK-LABEL: @odd_inner_loop
// CHECK:   %[[OUTER:.*]] = arith.muli %i, %c3
// CHECK:   %[[COUNT:.*]] = arith.addi %[[OUTER]], %j
// CHECK:   %l1_slot = arith.andi %[[COUNT]], %c1
// CHECK:   ascend.tile.alloc buffers = 2, slot = %l1_slot
func.func @odd_inner_loop() attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c3 step %c1 {
      %t = ascend.tile.alloc buffers = 2 : !ascend.tile<16x32xi8, l1>
    }
  }
  func.return
}

// CHECK-LABEL: @no_more_slots_than_iterations
// CHECK:   ascend.tile.alloc : !ascend.tile
// CHECK:   ascend.tile.alloc buffers = 3, slot = %i
func.func @no_more_slots_than_iterations() attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %once = ascend.tile.alloc buffers = 2 : !ascend.tile<16x32xi8, l1>
  scf.for %i = %c0 to %c3 step %c1 {
    %t = ascend.tile.alloc buffers = 4 : !ascend.tile<16x32xi8, l1>
  }
  func.return
}
