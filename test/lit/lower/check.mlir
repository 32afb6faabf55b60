// RUN: ascend-opt %s -p ascend-tile-check --split-input-file --verify-diagnostics

func.func @sound(%x: memref<4x32x64xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %view = memref.subview %x[1, 0, 0] [1, 32, 64] [1, 1, 1] : memref<4x32x64xi8> to memref<32x64xi8, strided<[64, 1], offset: 2048>>
  %t = ascend.tile.alloc : !ascend.tile<32x64xi8, l1>
  ascend.tile.load %t, %view[0, 0]
  func.return
}
// -----
func.func @converts(%x: memref<32x64xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %t = ascend.tile.alloc : !ascend.tile<32x64xi8, l1>
  // expected-error @below {{a load converts nothing}}
  ascend.tile.load %t, %x[0, 0]
  func.return
}
// -----
func.func @every_other_row(%x: memref<64x64xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %view = memref.subview %x[0, 0] [32, 64] [2, 1] : memref<64x64xi8> to memref<32x64xi8, strided<[128, 1]>>
  %t = ascend.tile.alloc : !ascend.tile<32x64xi8, l1>
  // expected-error @below {{skips rows or columns}}
  ascend.tile.load %t, %view[0, 0]
  func.return
}
// -----
func.func @last_axis_dropped(%x: memref<32x64x4xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %view = memref.subview %x[0, 0, 0] [32, 64, 1] [1, 1, 1] : memref<32x64x4xi8> to memref<32x64xi8, strided<[256, 4]>>
  %t = ascend.tile.alloc : !ascend.tile<32x64xi8, l1>
  // expected-error @below {{drops the last axis}}
  ascend.tile.load %t, %view[0, 0]
  func.return
}
// -----
func.func @flattened_gaps(%x: memref<2x16x64xi8, strided<[4096, 64, 1]>>) attributes {ascend.core = #ascend.core<aic>} {
  %t = ascend.tile.alloc : !ascend.tile<32x64xi8, l1>
  // expected-error @below {{'flatten' cannot be applied}}
  ascend.tile.load %t, %x[0, 0], flatten = 2
  func.return
}
// -----
// expected-error @below {{a layout that is not modelled}}
func.func @rows_overlap(%x: memref<32x64xi8, strided<[32, 1]>>) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
