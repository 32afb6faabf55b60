// RUN: ascend-opt %s -p ascend-tile-memory --split-input-file --verify-diagnostics | filecheck %s

// A tile takes bytes of its own while there are some, at its padded size.
// CHECK-LABEL: @room_for_both
// CHECK: %first = ascend.tile.alloc address = 0
// CHECK: %second = ascend.tile.alloc address = 114688
func.func @room_for_both(%x: memref<512x1024xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %first = ascend.tile.alloc : !ascend.tile<100x1024xi8, l1>
  ascend.tile.load %first, %x[0, 0]
  %second = ascend.tile.alloc : !ascend.tile<100x1024xi8, l1>
  ascend.tile.load %second, %x[0, 0]
  func.return
}
// -----
// CHECK-LABEL: @one_after_the_other
// CHECK: %first = ascend.tile.alloc address = 0
// CHECK: %second = ascend.tile.alloc address = 0
func.func @one_after_the_other(%x: memref<512x1024xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %first = ascend.tile.alloc : !ascend.tile<300x1024xi8, l1>
  ascend.tile.load %first, %x[0, 0]
  %second = ascend.tile.alloc : !ascend.tile<300x1024xi8, l1>
  ascend.tile.load %second, %x[0, 0]
  func.return
}
// -----
// CHECK: error: the arrays in L1 need 622592 bytes of 524288: 'first' 311296, 'second' 311296
// CHECK: note: 1 x 311296 bytes, each 304 x 1024 int8_t with its padding
// CHECK: note: 1 x 311296 bytes
func.func @live_together(%x: memref<512x1024xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %first = ascend.tile.alloc : !ascend.tile<300x1024xi8, l1>
  ascend.tile.load %first, %x[0, 0]
  %second = ascend.tile.alloc : !ascend.tile<300x1024xi8, l1>
  ascend.tile.load %second, %x[0, 0]
  ascend.tile.load %first, %x[0, 0]
  func.return
}
