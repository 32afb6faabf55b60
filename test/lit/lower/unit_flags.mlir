// RUN: ascend-opt %s -p ascend-tile-tails,ascend-tile-stage,ascend-tile-unit-flags | filecheck %s

// CHECK-LABEL: @one_slot
// CHECK: %acc = ascend.tile.alloc unit_flag = true
// CHECK: %is_last = arith.cmpi eq, %k_iter, %c1
// CHECK: ascend.tile.mmad {{.*}}, last = %is_last
func.func @one_slot(%x: memref<32x128xi8>, %w: memref<128x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c128 step %c64 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}

// CHECK-LABEL: @declined
// CHECK: %acc = ascend.tile.alloc unit_flag = false
// CHECK-NOT: last =
func.func @declined(%x: memref<32x128xi8>, %w: memref<128x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %acc = ascend.tile.alloc unit_flag = false : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c128 step %c64 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
