// RUN: ascend-opt %s -p ascend-tile-sums --split-input-file --verify-diagnostics

func.func @sound(%x: memref<32x128xi8>, %w: memref<128x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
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
// -----
func.func @starts_late(%x: memref<32x128xi8>, %w: memref<128x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c128 step %c64 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c128 : index
    // expected-error @below {{may not start the sum}}
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @starts_twice(%x: memref<32x128xi8>, %w: memref<128x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-note @below {{this loop}}
  scf.for %k = %c0 to %c128 step %c64 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi sge, %k, %c0 : index
    // expected-warning @below {{holds again in a loop's second iteration}}
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
