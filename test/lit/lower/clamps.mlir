// RUN: ascend-opt %s -p ascend-tile-clamps | filecheck %s
// RUN: ascend-opt %s -p ascend-lower | filecheck %s --check-prefix=LOWERED

// CHECK-LABEL: @paged
// CHECK: ascend.check_in_bounds %page, %c8, "the window's first index on axis 0 of 'kv'"
// CHECK: ascend.tile.load %t, %kv[%clamped, 0, 0]
// LOWERED-LABEL: @paged
// LOWERED: %[[LOW:.*]] = arith.maxsi %page, %c0
// LOWERED: arith.minsi %[[LOW]], %c7
func.func @paged(%kv: memref<8x16x32xi8>, %table: memref<4xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c1 = arith.constant 1 : index
  %entry = memref.load %table[%c1] : memref<4xi32>
  %page = arith.index_cast %entry : i32 to index
  %t = ascend.tile.alloc : !ascend.tile<16x32xi8, l1>
  ascend.tile.load %t, %kv[%page, 0, 0]
  func.return
}

// CHECK-LABEL: @guarded
// CHECK-NOT: ascend.check_in_bounds
// CHECK: ascend.tile.load %t, %kv[%page, 0, 0]
func.func @guarded(%kv: memref<8x16x32xi8>, %table: memref<4xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %entry = memref.load %table[%c0] : memref<4xi32>
  %page = arith.index_cast %entry : i32 to index
  %low = arith.cmpi sge, %page, %c0 : index
  %high = arith.cmpi slt, %page, %c8 : index
  %inside = arith.andi %low, %high : i1
  scf.if %inside {
    %t = ascend.tile.alloc : !ascend.tile<16x32xi8, l1>
    ascend.tile.load %t, %kv[%page, 0, 0]
  }
  func.return
}

// CHECK-LABEL: @two_levels
// CHECK: ascend.check_in_bounds %slot, %c4, "the index on axis 0 of 'table'"
// CHECK: ascend.check_in_bounds %page, %c8, "the index on axis 0 of 'kv'"
// CHECK: memref.subview %kv[%clamped
func.func @two_levels(%kv: memref<8x16x32xi8>, %table: memref<4xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %first = memref.load %table[%c0] : memref<4xi32>
  %slot = arith.index_cast %first : i32 to index
  %second = memref.load %table[%slot] : memref<4xi32>
  %page = arith.index_cast %second : i32 to index
  %view = memref.subview %kv[%page, 0, 0] [1, 16, 32] [1, 1, 1] : memref<8x16x32xi8> to memref<16x32xi8, strided<[32, 1], offset: ?>>
  %t = ascend.tile.alloc : !ascend.tile<16x32xi8, l1>
  ascend.tile.load %t, %view[0, 0]
  func.return
}
