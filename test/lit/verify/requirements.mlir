// RUN: ascend-opt %s -p ascend-verify --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: @offset_is_checked_at_launch
// CHECK-DAG: ascend.require %{{.*}}, "start >= 0 (
// CHECK-DAG: ascend.require %{{.*}}, "start <= 4064 (
func.func @offset_is_checked_at_launch(%x: memref<4096xi8>, %start: index) attributes {ascend.core = #ascend.core<aiv>} {
  %u = memref.alloc() : memref<256xi8, #ascend.space<ub>>
  ascend.copy_gm2ub %u, %x[%start], burst_len = 32
  func.return
}
// -----
// CHECK-LABEL: @two_sizes_are_related_at_launch
// CHECK: ascend.require %{{.*}}, "{{.*}}m <= n
func.func @two_sizes_are_related_at_launch(%x: memref<?x32xi8> {ascend.dims = ["m"]}, %y: memref<?x32xi8> {ascend.dims = ["n"]}) attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %u = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  %m = memref.dim %x, %c0 : memref<?x32xi8>
  scf.for %i = %c0 to %m step %c1 {
    %at = arith.muli %i, %c32 : index
    ascend.copy_gm2ub %u, %y[%at], burst_len = 32
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
func.func @one_size_is_never_narrowed(%x: memref<?xi8> {ascend.dims = ["n"]}) attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %u = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  %n = memref.dim %x, %c0 : memref<?xi8>
  scf.for %i = %c0 to %n step %c32 {
    // expected-error @below {{reads bytes 0 to 31 of 'x' in GM, which has 1, when n = 1}}
    ascend.copy_gm2ub %u, %x[%i], burst_len = 32
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
// CHECK-LABEL: @unless_the_kernel_says_so
func.func @unless_the_kernel_says_so(%x: memref<?xi8> {ascend.dims = ["n"]}) attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %u = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  %n = memref.dim %x, %c0 : memref<?xi8>
  %rest = arith.remsi %n, %c32 : index
  %whole = arith.cmpi eq, %rest, %c0 : index
  ascend.require %whole, "n is a multiple of 32"
  scf.for %i = %c0 to %n step %c32 {
    ascend.copy_gm2ub %u, %x[%i], burst_len = 32
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
func.func @a_fault_under_a_flag_is_not_the_callers(%x: memref<16xi8>, %flag: i1) attributes {ascend.core = #ascend.core<aiv>} {
  %u = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  scf.if %flag {
    // expected-error @below {{reads bytes 0 to 31 of 'x' in GM, which has 16}}
    ascend.copy_gm2ub %u, %x, burst_len = 32
  }
  func.return
}
// -----
func.func @loaded_index(%x: memref<4096xi8>, %table: memref<1xi32>) attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %u = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  %start = memref.load %table[%c0] : memref<1xi32>
  // expected-error @below {{could not rule out that for some inputs, copy_gm2ub reads}}
  ascend.copy_gm2ub %u, %x[%start], burst_len = 32
  func.return
}
// -----
// CHECK-LABEL: @clamped_index
// CHECK-NOT: ascend.require
// CHECK: func.return
func.func @clamped_index(%x: memref<4096xi8>, %table: memref<1xi32>) attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %last = arith.constant 4064 : i32
  %u = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  %loaded = memref.load %table[%c0] : memref<1xi32>
  %above = arith.maxsi %loaded, %zero : i32
  %start = arith.minsi %above, %last : i32
  ascend.copy_gm2ub %u, %x[%start], burst_len = 32
  func.return
}
// -----
func.func @counter_overflows() attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %step = arith.constant 4611686018427387904 : index
  %top = arith.constant 9223372036854775807 : index
  // expected-error @below {{the loop's counter overflows 64 bits}}
  scf.for %i = %c0 to %top step %step {
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
// CHECK-LABEL: @counter_just_fits
func.func @counter_just_fits() attributes {ascend.core = #ascend.core<aiv>} {
  %c1 = arith.constant -1 : index
  %step = arith.constant 4611686018427387904 : index
  %top = arith.constant 9223372036854775807 : index
  scf.for %i = %c1 to %top step %step {
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
func.func @contradiction(%n: index) attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %above = arith.cmpi sgt, %n, %c0 : index
  %below = arith.cmpi slt, %n, %c0 : index
  ascend.require %above, "n > 0"
  // expected-error @below {{no launch meets this requirement}}
  ascend.require %below, "n < 0"
  func.return
}
// -----
func.func @not_known_to_the_host() attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  // expected-note @below {{it is here}}
  %block = ascend.block_idx
  %first = arith.cmpi eq, %block, %c0 : index
  // expected-error @below {{the launcher cannot check a condition that depends on ascend.block_idx}}
  ascend.require %first, ""
  func.return
}
// -----
func.func @nested(%flag: i1) attributes {ascend.core = #ascend.core<aiv>} {
  scf.if %flag {
    // expected-error @below {{is checked before the launch}}
    ascend.require %flag, ""
  }
  func.return
}
// -----
func.func @one_vector_core_leaves_a_flag() attributes {ascend.core = #ascend.core<mix>} {
  %c0 = arith.constant 0 : index
  %cube = ascend.is_aic
  %vector = ascend.is_aiv
  scf.if %cube {
    // expected-error @below {{on vector core 1, the block flag 3 is still set}}
    ascend.sync_block_arrive FIX, 3
  }
  scf.if %vector {
    %core = ascend.get_sub_block_id
    %first = arith.cmpi eq, %core, %c0 : index
    scf.if %first {
      ascend.sync_block_wait MTE3, 3
    }
  }
  func.return
}
