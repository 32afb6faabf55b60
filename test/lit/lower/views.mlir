// RUN: ascend-opt %s -p ascend-tile-tails,ascend-tile-views | filecheck %s

// CHECK-LABEL: @nested
// CHECK-NOT: memref.subview
// CHECK: ascend.tile.load %t, %x[2, 24, 32], rows = 12, columns = 32
func.func @nested(%x: memref<4x64x64xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %matrix = memref.subview %x[2, 16, 0] [1, 48, 64] [1, 1, 1] : memref<4x64x64xi8> to memref<48x64xi8, strided<[64, 1], offset: 9216>>
  %part = memref.subview %matrix[4, 32] [16, 32] [1, 1] : memref<48x64xi8, strided<[64, 1], offset: 9216>> to memref<16x32xi8, strided<[64, 1], offset: 9504>>
  %t = ascend.tile.alloc : !ascend.tile<32x64xi8, l1>
  ascend.tile.load %t, %part[4, 0]
  func.return
}

// The rows of one head of [tokens, heads, depth] run along the first axis.
// CHECK-LABEL: @inner_axis_dropped
// CHECK: ascend.tile.load %t, %x[0, 3, 0], row_axis = 0, rows = 16, columns = 32
func.func @inner_axis_dropped(%x: memref<16x4x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %head = memref.subview %x[0, 3, 0] [16, 1, 32] [1, 1, 1] : memref<16x4x32xi8> to memref<16x32xi8, strided<[128, 1], offset: 96>>
  %t = ascend.tile.alloc : !ascend.tile<16x64xi8, l1>
  ascend.tile.load %t, %head[0, 0]
  func.return
}
