// RUN: ascend-opt %s -p ascend-clean-indices | filecheck %s

// CHECK-LABEL: @nested
// CHECK:      scf.for %i_iter = %c0 to %c4 step %c1 {
// CHECK-NEXT:   %[[ROW:.*]] = arith.muli %i_iter, %c16384
// CHECK-NEXT:   scf.for %k_iter = %c0 to %c4 step %c1 {
// CHECK-NEXT:     %k = arith.muli %k_iter, %c64
// CHECK-NEXT:     %at = arith.addi %[[ROW]], %k
// CHECK-NEXT:     %slab = arith.muli %k_iter, %c2
// CHECK-NEXT:     ascend.copy_gm2l1 %tile, %x[%at], len_burst = %c2, src_stride = %slab
func.func @nested(%x: memref<256x256xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %tile = memref.alloc() : memref<64xi8, #ascend.space<l1>>
  scf.for %i = %c0 to %c256 step %c64 {
    scf.for %k = %c0 to %c256 step %c64 {
      %row = arith.muli %i, %c256 : index
      %at = arith.addi %k, %row : index
      %slab = arith.divsi %k, %c32 : index
      %length = arith.divsi %c64, %c32 : index
      ascend.copy_gm2l1 %tile, %x[%at], len_burst = %length, src_stride = %slab
    }
  }
  func.return
}

// A division that may be by zero stays where it is.
// CHECK-LABEL: @guarded
// CHECK:      scf.if
// CHECK-NEXT:   arith.divsi %c64, %n
func.func @guarded(%n: index, %flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  %c64 = arith.constant 64 : index
  scf.if %flag {
    %count = arith.divsi %c64, %n : index
    ascend.set_gm2l1_loop_size loop1_size = %count
  }
  func.return
}
