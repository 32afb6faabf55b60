// RUN: ascend-opt %s -p ascend-lower | filecheck %s

// The atomic mode of the cube's store must not reach the plain store that a vector core makes next.
// CHECK: %[[CUBE:.*]] = ascend.is_aic
// CHECK: scf.if %[[CUBE]] {
// CHECK-NOT: }
// CHECK: ascend.set_atomic_add_float16
// CHECK-NEXT: ascend.copy_l0c %sums
// CHECK-NOT: set_atomic
// CHECK: ascend.copy_ub2gm_align %out
func.func @adds_then_stores(%a: memref<30x70xf16>, %b: memref<70x40xf16>, %sums: memref<30x40xf16>, %out: memref<30x40xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<30x70xf16, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xf16, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<30x40xf32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %sums[0, 0], %acc, accumulate = true
  %staged = ascend.tile.alloc : !ascend.tile<30x40xf16, ub>
  ascend.tile.store %staged, %acc
  ascend.tile.store %out[0, 0], %staged
  func.return
}
