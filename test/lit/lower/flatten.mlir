// RUN: ascend-opt %s -p ascend-lower --split-input-file --verify-diagnostics
// RUN: sed "/^\/\/ -----/q" %s | ascend-opt -p ascend-lower | filecheck %s

// The two stores overlap, though their origins do not show it.
// CHECK-LABEL: @sound(
// CHECK: ascend.init
// CHECK: %out
// CHECK: sync_pipe FIX
// CHECK: %out
func.func @sound(%a: memref<2x16x64xi8>, %b: memref<64x2x16xi8>, %out: memref<2x16x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0], flatten = 2
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0], flatten = 1
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, flatten = 2
  ascend.tile.store %out[1, 0, 0], %acc
  func.return
}
// -----
func.func @unsound(%a: memref<2x16x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a1 = ascend.tile.alloc : !ascend.tile<32x32xi8, l1>
  // expected-error @below {{cannot be flattened at axis 4}}
  ascend.tile.load %a1, %a[0, 0], flatten = 4
  // expected-error @below {{cannot be flattened at axis 1}}
  ascend.tile.load %a1, %a[0, 0], flatten = 1, nz = true
  // expected-error @below {{src needs 2 to index, but has 3 indices}}
  ascend.tile.load %a1, %a[0, 0, 0], flatten = 2
  %a0 = ascend.tile.alloc : !ascend.tile<32x32xi8, l0a>
  // expected-error @below {{'flatten' is for an array, not for a tile}}
  ascend.tile.load %a0, %a1, flatten = 1
  func.return
}
