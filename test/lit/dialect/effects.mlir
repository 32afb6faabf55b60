// RUN: ascend-opt %s -p licm,cse,canonicalize,dce | filecheck %s

// No call is merged with its twin or leaves its loop, though all operands are invariant.
// CHECK-LABEL: @calls_stay
// CHECK: scf.for
// CHECK-NEXT: ascend.set_prequant
// CHECK-NEXT: ascend.sync_wait
// CHECK-NEXT: ascend.sync_wait
// CHECK-NEXT: ascend.sync_pipe
// CHECK-NEXT: ascend.copy_l0c
// CHECK-NEXT: ascend.copy_l0c
func.func @calls_stay(%out: memref<4096xi8>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %acc = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  scf.for %i = %c0 to %n step %c1 {
    ascend.set_prequant scale = 2.0
    ascend.sync_wait M, FIX, 0
    ascend.sync_wait M, FIX, 0
    ascend.sync_pipe FIX
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  }
  func.return
}

// An assertion holds only where it is reached, so it stays in a loop that may not run.
// CHECK-LABEL: @assertions_stay
// CHECK: ascend.require
// CHECK: scf.for
// CHECK-NEXT: ascend.assert_in_bounds
func.func @assertions_stay(%n: index, %at: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %positive = arith.cmpi sgt, %at, %c0 : index
  ascend.require %positive, "at > 0"
  scf.for %i = %c0 to %n step %c1 {
    ascend.assert_in_bounds %at, %n, "the row"
  }
  func.return
}

// Two reads of CTRL are one only if nothing sets it in between.
// CHECK-LABEL: @reads_of_ctrl
// CHECK-NEXT: %first = ascend.get_ctrl
// CHECK-NEXT: ascend.enable_hf32
// CHECK-NEXT: %changed = ascend.get_ctrl
// CHECK-NEXT: func.return %first, %first, %changed
func.func @reads_of_ctrl() -> (i64, i64, i64) {
  %first = ascend.get_ctrl
  %same = ascend.get_ctrl
  ascend.enable_hf32
  %changed = ascend.get_ctrl
  func.return %first, %same, %changed : i64, i64, i64
}

// A wait may let another core's write land, so a load after it is not the load before it.
// CHECK-LABEL: @loads_across_a_wait
// CHECK: func.return %before, %after
func.func @loads_across_a_wait(%table: memref<4xi64>, %at: index) -> (i64, i64) {
  %before = memref.load %table[%at] : memref<4xi64>
  ascend.sync_inter_wait S, 0
  %after = memref.load %table[%at] : memref<4xi64>
  func.return %before, %after : i64, i64
}
