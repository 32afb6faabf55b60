// RUN: ascend-opt %s -p ascend-schedule,ascend-tile --split-input-file --verify-diagnostics | filecheck %s

// A kernel that a user can run gets a launcher, which keeps its name, its result and its sizes.
// CHECK-LABEL: func.func @lone(
// CHECK-SAME: memref<?x40xf16> {ascend.result, ascend.dims = ["m"]}) attributes {ascend.launcher}
// CHECK: %[[M:.*]] = memref.dim %x
// CHECK: %partial_sums = memref.alloc(%[[M]]) : memref<3x?x40xi32>
// CHECK: ascend.launch @lone_kernel(%x, %w, %y, %partial_sums) sizes(%[[M]])
// CHECK: func.func private @lone_kernel({{.*}}, %partial_sums: memref<3x?x40xi32> {ascend.dims = ["m"]}, %bias:
// CHECK: ascend.tile.mmad
// CHECK-NOT: bias =
// CHECK: ascend.tile.store %partial_sums[{{.*}}], %acc{{$}}
// CHECK: ascend.tile.barrier
// CHECK: ascend.tile.load %{{.*}}, %partial_sums[0,
// CHECK: ascend.tile.load %{{.*}}, %partial_sums[1,
// CHECK: ascend.tile.load %{{.*}}, %partial_sums[2,
// CHECK: ascend.tile.load %{{.*}}, %bias[
// CHECK: ascend.tile.map ins(%[[S0:[^:]*]]: i32 = {{[^,]*}}, %[[S1:[^:]*]]: i32 = {{[^,]*}}, %[[S2:[^:]*]]: i32 = {{[^,]*}}, %[[B:[^:]*]]: i32
// CHECK-NEXT: %[[TWO:.*]] = arith.addi %[[S0]], %[[S1]]
// CHECK-NEXT: %[[ALL:.*]] = arith.addi %[[TWO]], %[[S2]]
// CHECK-NEXT: arith.addi %[[ALL]], %[[B]]
// CHECK: arith.truncf
// CHECK: ascend.tile.store %y[
func.func @lone(%x: memref<?x300xi8> {ascend.dims = ["m"]}, %w: memref<300x40xi8>,
                %bias: memref<40xi32> {ascend.constant = dense<7> : tensor<40xi32>},
                %y: memref<?x40xf16> {ascend.result, ascend.dims = ["m"]})
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %x, %w into %y, bias = %bias, schedule = #ascend.schedule<k_split = 3> epilogue(%sum: i32) {
    %0 = ascend.convert %sum, scale = 0.5 : i32 to f16
    ascend.yield %0 : f16
  }
  func.return
}

// -----

// Each launch of a kernel gets a temporary of its own.
// CHECK-LABEL: func.func @twice(
// CHECK: %[[FIRST:.*]] = memref.alloc() : memref<2x16x32xi32>
// CHECK-NEXT: ascend.launch @layer(%x, %w, %y, %[[FIRST]])
// CHECK-NEXT: %[[SECOND:.*]] = memref.alloc() : memref<2x16x32xi32>
// CHECK-NEXT: ascend.launch @layer(%x, %w, %z, %[[SECOND]])
func.func @twice(%x: memref<16x256xi8>, %w: memref<256x32xi8>, %y: memref<16x32xi32>,
                 %z: memref<16x32xi32>) attributes {ascend.launcher} {
  ascend.launch @layer(%x, %w, %y)
  ascend.launch @layer(%x, %w, %z)
  func.return
}
func.func private @layer(%a: memref<16x256xi8>, %b: memref<256x32xi8>, %c: memref<16x32xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c, schedule = #ascend.schedule<k_split = 2>
  func.return
}

// -----

// A launcher with no temporary may be given a null workspace, so the search adds none.
// CHECK-LABEL: func.func @no_temporary(
// CHECK-NOT: partial_sums
// CHECK: ascend.tile.store %c[
func.func @no_temporary(%x: memref<16x16384xi8>, %w: memref<16384x64xi8>, %y: memref<16x64xi32>)
    attributes {ascend.launcher} {
  ascend.launch @narrow(%x, %w, %y)
  func.return
}
func.func private @narrow(%a: memref<16x16384xi8>, %b: memref<16384x64xi8>, %c: memref<16x64xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c
  func.return
}

// -----

// One load of A serves four of B.
// CHECK-LABEL: func.func @long_loads(
// CHECK: scf.for %k =
// CHECK: ascend.tile.alloc buffers = 2 : !ascend.tile<16x256xi8, l1>
// CHECK: scf.for %chunk =
// CHECK: ascend.tile.alloc buffers = 2 : !ascend.tile<64x32xi8, l1>
func.func @long_loads(%a: memref<16x1024xi8>, %b: memref<1024x32xi8>, %c: memref<16x32xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c, schedule = #ascend.schedule<tile = 16x32, k_l1 = 64, k_l1_a = 256, l1_buffers = 2, resident = none>
  func.return
}

// -----

// CHECK: error: K cannot be split, since it is known only at run time [bad-schedule]
func.func @run_time_k(%a: memref<16x?xi8> {ascend.dims = ["k"]}, %b: memref<?x32xi8> {ascend.dims = ["k"]},
                      %c: memref<16x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c, schedule = #ascend.schedule<k_split = 2>
  func.return
}

// -----

// CHECK: error: K cannot be split, since the result is added to an array [bad-schedule]
func.func @added(%a: memref<16x256xi8>, %b: memref<256x32xi8>, %c: memref<16x32xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c, accumulate, schedule = #ascend.schedule<k_split = 2>
  func.return
}
