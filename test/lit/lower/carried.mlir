// RUN: ascend-opt %s -p ascend-clean-indices --split-input-file | filecheck %s

// A carried index that is clamped at both ends stays in bounds, so a test of its sign is folded.
// CHECK-LABEL: @clamped
// CHECK-NOT: arith.cmpi
// CHECK: func.return
func.func @clamped(%counts: memref<8xi64>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %m = arith.constant 300 : index
  %total = scf.for %group = %c0 to %c8 step %c1 iter_args(%start = %c0) -> (index) {
    %word = memref.load %counts[%group] : memref<8xi64>
    %entry = arith.index_cast %word : i64 to index
    %end = arith.maxsi %entry, %start : index
    %stop = arith.minsi %end, %m : index
    %is_negative = arith.cmpi slt, %start, %c0 : index
    scf.if %is_negative {
      ascend.sync_pipe ALL
    }
    scf.yield %stop : index
  }
  func.return
}

// -----

// The sum with an entry of 64 bits may wrap, even if that is not negative.
// CHECK-LABEL: @may_wrap
// CHECK: arith.cmpi slt, %start
func.func @may_wrap(%counts: memref<8xi64>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %m = arith.constant 300 : index
  %total = scf.for %group = %c0 to %c8 step %c1 iter_args(%start = %c0) -> (index) {
    %word = memref.load %counts[%group] : memref<8xi64>
    %entry = arith.index_cast %word : i64 to index
    %count = arith.maxsi %entry, %c0 : index
    %end = arith.addi %start, %count : index
    %stop = arith.minsi %end, %m : index
    %is_negative = arith.cmpi slt, %start, %c0 : index
    scf.if %is_negative {
      ascend.sync_pipe ALL
    }
    scf.yield %stop : index
  }
  func.return
}
