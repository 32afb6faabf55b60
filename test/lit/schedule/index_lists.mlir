// RUN: ascend-opt %s -p ascend-schedule,ascend-tile --split-input-file | filecheck %s
// RUN: ascend-opt %s -p ascend-schedule --split-input-file | filecheck %s --check-prefix SWAP

// One loop takes all tiles, and the rows of b and out run along their second axes.
// CHECK-LABEL: @weighted_values
// CHECK: ascend.require %{{.*}}, "K >= 1
// CHECK: ascend.require %{{.*}}, "there are fewer than 2^31 tiles"
// CHECK: scf.for %tile =
// CHECK: arith.divsi
// CHECK: arith.remsi
// CHECK: scf.for %k =
// CHECK: ascend.tile.load %{{.*}}, %p[{{.*}}]{{$}}
// CHECK: ascend.tile.load %{{.*}}, %v[{{.*}}row_axis = 1
// CHECK: ascend.tile.store %out[{{.*}}row_axis = 1
func.func @weighted_values(%p: memref<?x3x?x?xf16> {ascend.dims = ["batch", "queries", "keys"]},
                           %v: memref<?x?x3x64xf16> {ascend.dims = ["batch", "keys"]},
                           %out: memref<?x?x3x64xf32> {ascend.dims = ["batch", "queries"]})
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %p, %v into %out, b_layout = [b0, k, b1, n], out_layout = [b0, m, b1, n]
  func.return
}

// -----

// SWAP-LABEL: @transposed
// SWAP: ascend.matmul %b, %a into %out, a_layout = km, b_layout = nk, schedule =
// SWAP-SAME: epilogue(%[[SUM:.*]]: i32, %[[ROW:.*]]: i32 = %rows[n], %[[BIAS:.*]]: i32 = %bias[m])
// SWAP-NEXT: %[[TOTAL:.*]] = arith.addi %[[SUM]], %[[BIAS]]
// SWAP-NEXT: arith.muli %[[TOTAL]], %[[ROW]]
func.func @transposed(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %bias: memref<48xi32>,
                      %rows: memref<16xi32>, %out: memref<48x16xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, bias = %bias, out_layout = nm epilogue(%sum: i32, %row: i32 = %rows[m]) {
    %0 = arith.muli %sum, %row : i32
    ascend.yield %0 : i32
  }
  func.return
}
