// A program that is already tiled keeps its sizes and its order, or gets a remark for each change.
// RUN: ascend-opt %s -p ascend-match-linalg | filecheck %s
// RUN: ascend-opt %s -p ascend-match-linalg --split-input-file --verify-diagnostics

// CHECK-LABEL: @rows_first(
// CHECK: %acc = ascend.tile.alloc {{.*}}<32x64xi32, l0c>
// CHECK: %[[COLUMNS:.*]] = arith.constant 5 : index
// CHECK-NEXT: arith.floordivsi %tile, %[[COLUMNS]]
// CHECK: %a_l1 = ascend.tile.alloc {{.*}}<32x128xi8, l1>
func.func @rows_first(%a: memref<96x256xi8>, %b: memref<256x320xi8>, %c: memref<96x320xi32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %c320 = arith.constant 320 : index
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%c : memref<96x320xi32>)
  scf.for %i = %c0 to %c96 step %c32 {
    scf.for %j = %c0 to %c320 step %c64 {
      scf.for %k = %c0 to %c256 step %c128 {
        %x = memref.subview %a[%i, %k] [32, 128] [1, 1] : memref<96x256xi8> to memref<32x128xi8, strided<[256, 1], offset: ?>>
        %y = memref.subview %b[%k, %j] [128, 64] [1, 1] : memref<256x320xi8> to memref<128x64xi8, strided<[320, 1], offset: ?>>
        %z = memref.subview %c[%i, %j] [32, 64] [1, 1] : memref<96x320xi32> to memref<32x64xi32, strided<[320, 1], offset: ?>>
        linalg.matmul ins(%x, %y : memref<32x128xi8, strided<[256, 1], offset: ?>>, memref<128x64xi8, strided<[320, 1], offset: ?>>) outs(%z : memref<32x64xi32, strided<[320, 1], offset: ?>>)
      }
    }
  }
  return
}

// CHECK-LABEL: @columns_first(
// CHECK: %acc = ascend.tile.alloc {{.*}}<32x64xi32, l0c>
// CHECK: %[[ROWS:.*]] = arith.constant 3 : index
// CHECK-NEXT: arith.floordivsi %tile, %[[ROWS]]
func.func @columns_first(%a: memref<96x256xi8>, %b: memref<256x320xi8>, %c: memref<96x320xi32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %c320 = arith.constant 320 : index
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%c : memref<96x320xi32>)
  scf.for %j = %c0 to %c320 step %c64 {
    scf.for %i = %c0 to %c96 step %c32 {
      scf.for %k = %c0 to %c256 step %c128 {
        %x = memref.subview %a[%i, %k] [32, 128] [1, 1] : memref<96x256xi8> to memref<32x128xi8, strided<[256, 1], offset: ?>>
        %y = memref.subview %b[%k, %j] [128, 64] [1, 1] : memref<256x320xi8> to memref<128x64xi8, strided<[320, 1], offset: ?>>
        %z = memref.subview %c[%i, %j] [32, 64] [1, 1] : memref<96x320xi32> to memref<32x64xi32, strided<[320, 1], offset: ?>>
        linalg.matmul ins(%x, %y : memref<32x128xi8, strided<[256, 1], offset: ?>>, memref<128x64xi8, strided<[320, 1], offset: ?>>) outs(%z : memref<32x64xi32, strided<[320, 1], offset: ?>>)
      }
    }
  }
  return
}

// CHECK-LABEL: @tile_too_large(
// CHECK: %a_l1 = ascend.tile.alloc {{.*}}x128xi8, l1>
func.func @tile_too_large(%a: memref<1024x256xi8>, %b: memref<256x1024xi8>, %c: memref<1024x1024xi32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %c512 = arith.constant 512 : index
  %c1024 = arith.constant 1024 : index
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%c : memref<1024x1024xi32>)
  // expected-remark @below {{the loop over K goes innermost}}
  // expected-remark @below {{tiles of 512 x 512 do not fit on chip}}
  scf.for %k = %c0 to %c256 step %c128 {
    scf.for %i = %c0 to %c1024 step %c512 {
      scf.for %j = %c0 to %c1024 step %c512 {
        %x = memref.subview %a[%i, %k] [512, 128] [1, 1] : memref<1024x256xi8> to memref<512x128xi8, strided<[256, 1], offset: ?>>
        %y = memref.subview %b[%k, %j] [128, 512] [1, 1] : memref<256x1024xi8> to memref<128x512xi8, strided<[1024, 1], offset: ?>>
        %z = memref.subview %c[%i, %j] [512, 512] [1, 1] : memref<1024x1024xi32> to memref<512x512xi32, strided<[1024, 1], offset: ?>>
        linalg.matmul ins(%x, %y : memref<512x128xi8, strided<[256, 1], offset: ?>>, memref<128x512xi8, strided<[1024, 1], offset: ?>>) outs(%z : memref<512x512xi32, strided<[1024, 1], offset: ?>>)
      }
    }
  }
  return
}

// CHECK-LABEL: @step_too_long(
// CHECK: %acc = ascend.tile.alloc {{.*}}<256x256xi32, l0c>
func.func @step_too_long(%a: memref<512x4096xi8>, %b: memref<4096x512xi8>, %c: memref<512x512xi32>) {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c512 = arith.constant 512 : index
  %c2048 = arith.constant 2048 : index
  %c4096 = arith.constant 4096 : index
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%c : memref<512x512xi32>)
  // expected-remark @below {{a K step of 2048 does not fit L1}}
  scf.for %i = %c0 to %c512 step %c256 {
    scf.for %j = %c0 to %c512 step %c256 {
      scf.for %k = %c0 to %c4096 step %c2048 {
        %x = memref.subview %a[%i, %k] [256, 2048] [1, 1] : memref<512x4096xi8> to memref<256x2048xi8, strided<[4096, 1], offset: ?>>
        %y = memref.subview %b[%k, %j] [2048, 256] [1, 1] : memref<4096x512xi8> to memref<2048x256xi8, strided<[512, 1], offset: ?>>
        %z = memref.subview %c[%i, %j] [256, 256] [1, 1] : memref<512x512xi32> to memref<256x256xi32, strided<[512, 1], offset: ?>>
        linalg.matmul ins(%x, %y : memref<256x2048xi8, strided<[4096, 1], offset: ?>>, memref<2048x256xi8, strided<[512, 1], offset: ?>>) outs(%z : memref<256x256xi32, strided<[512, 1], offset: ?>>)
      }
    }
  }
  return
}
