// RUN: ascend-opt %s -p ascend-tile-check,ascend-tile-tails,ascend-tile-halves --split-input-file --verify-diagnostics | filecheck %s

// 21 real rows are cut at 11. Both cores load the row of gains.
// CHECK-LABEL: @odd_rows
// CHECK:       %[[CORE:.*]] = ascend.get_sub_block_id
// CHECK-DAG:   %[[ROWS:.*]] = arith.subi %c11, %[[CORE]]
// CHECK-DAG:   %[[START:.*]] = arith.muli %[[CORE]], %c11
// CHECK:       %v = ascend.tile.alloc : !ascend.tile<16x64xf32, ub>
// CHECK-NEXT:  ascend.tile.load %v, %x[%[[START]], 0], rows = %[[ROWS]], columns = 50
// CHECK:       ascend.tile.load %g, %gains[0], rows = 1, columns = 50
// CHECK:       %sums = ascend.tile.alloc : !ascend.tile<16x1xf32, ub>
// CHECK-NEXT:  ascend.tile.map rows = %[[ROWS]], columns = 50 ins(
// CHECK:       ascend.tile.store %out[%[[START]]], %sums, transposed = true, rows = %[[ROWS]], columns = 1
func.func @odd_rows(%x: memref<21x50xf32>, %gains: memref<50xf32>, %out: memref<21xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %v = ascend.tile.alloc : !ascend.tile<32x64xf32, ub>
  ascend.tile.load %v, %x[0, 0]
  %g = ascend.tile.alloc : !ascend.tile<1x64xf32, ub>
  ascend.tile.load %g, %gains[0]
  %sums = ascend.tile.alloc : !ascend.tile<32x1xf32, ub>
  ascend.tile.map ins(%e: f32 = %v, %w: f32 = %g) outs(%sums reduce sum) {
    %p = arith.mulf %e, %w : f32
    ascend.yield %p : f32
  }
  ascend.tile.store %out[0], %sums, transposed = true
  func.return
}
// -----
// CHECK-LABEL: @converted_on_the_way
// CHECK:       %[[CORE:.*]] = ascend.get_sub_block_id
// CHECK:       %[[SKIPPED:.*]] = arith.muli %[[CORE]], %c32
// CHECK:       %[[ROWS:.*]] = arith.subi %c32, %[[SKIPPED]]
// CHECK:       %v = ascend.tile.alloc : !ascend.tile<32x32xf16, ub>
// CHECK-NEXT:  ascend.tile.store %v, %acc, rows = 32, columns = 32{{$}}
// CHECK-NEXT:  ascend.tile.map rows = %[[ROWS]], columns = 32
func.func @converted_on_the_way(%x: memref<32x32xf16>, %out: memref<32x32xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %a = ascend.tile.alloc : !ascend.tile<32x32xf16, l0a>
  ascend.tile.load %a, %x[0, 0]
  %b = ascend.tile.alloc : !ascend.tile<32x32xf16, l0b>
  ascend.tile.load %b, %x[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  %v = ascend.tile.alloc : !ascend.tile<32x32xf16, ub>
  // expected-remark @below {{one vector core does all the work on this tile, since a copy to both cores cannot convert}}
  ascend.tile.store %v, %acc
  ascend.tile.map ins(%e: f16 = %v) outs(%v) {
    %r = math.absf %e : f16
    ascend.yield %r : f16
  }
  ascend.tile.store %out[0, 0], %v
  func.return
}
// -----
// CHECK-LABEL: @rows_in_parts
// CHECK:       !ascend.tile<32x32xf32, ub>
func.func @rows_in_parts(%out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %v = ascend.tile.alloc : !ascend.tile<32x32xf32, ub>
  ascend.tile.map outs(%v) {
    %one = arith.constant 1.0 : f32
    ascend.yield %one : f32
  }
  // expected-remark @below {{since its rows are taken in parts}}
  ascend.tile.store %out[0, 0], %v[16, 0]
  func.return
}
