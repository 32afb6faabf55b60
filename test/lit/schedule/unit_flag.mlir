// RUN: ascend-opt %s -p ascend-lower --split-input-file --verify-diagnostics | filecheck %s

// The last slice of K is shorter than the others, but never empty, so its last multiply runs.
// CHECK-LABEL: func.func @uneven_slices(
// CHECK: ascend.mmad {{.*}} unit_flag_mode = %
// CHECK: ascend.copy_l0c {{.*}} unit_flag_mode = ENABLE_UPDATE
func.func @uneven_slices(%a: memref<16x4096xi8>, %b: memref<4096x256xi8>, %c: memref<16x256xf16>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c, schedule = #ascend.schedule<k_split = 5, unit_flag = true> epilogue(%sum: i32) {
    %0 = ascend.convert %sum, scale = 0.5 : i32 to f16
    ascend.yield %0 : f16
  }
  func.return
}

// -----

// The launcher requires a dynamic K to be at least 1.
// CHECK-LABEL: func.func @dynamic_k(
// CHECK: ascend.mmad {{.*}} unit_flag_mode = %
// CHECK: ascend.copy_l0c {{.*}} unit_flag_mode = ENABLE_UPDATE
func.func @dynamic_k(%a: memref<16x?xi8> {ascend.dims = ["k"]}, %b: memref<?x32xi8> {ascend.dims = ["k"]},
                     %c: memref<16x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c, schedule = #ascend.schedule<unit_flag = true>
  func.return
}

// -----

// A pin that cannot be met is a fault of the schedule, with a split K as without.
// CHECK: error: the unit flag cannot be used: {{.*}} pads N to a multiple of 32, {{.*}} [bad-schedule]
func.func @padded_slices(%a: memref<16x4096xi8>, %b: memref<4096x48xi8>, %c: memref<16x48xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c, schedule = #ascend.schedule<tile = 16x48, k_split = 5, unit_flag = true>
  func.return
}

// -----

// A loop that really may be empty still cannot set the flag.
// CHECK: error: this accumulator cannot use the unit flag: its last multiply may not run [bad-tile]
func.func @empty_loop(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %c: memref<32x32xi32>, %count: index)
    attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc unit_flag = true : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  scf.for %i = %c0 to %count step %c1 {
    ascend.tile.mmad %acc, %a0, %b0, first = false
  }
  ascend.tile.store %c[0, 0], %acc
  func.return
}
