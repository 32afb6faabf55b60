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
// -----
// CHECK-LABEL: @blocks_at_a_run_time_stride
// CHECK-DAG: ascend.require %{{.*}}, "stride >= 32 (
// CHECK-DAG: ascend.require %{{.*}}, "stride <= 1354 (
func.func @blocks_at_a_run_time_stride(%x: memref<4096xi8>, %y: memref<4096xi8>, %stride: index) attributes {ascend.core = #ascend.core<aiv>, ascend.blocks = 4} {
  %u = memref.alloc() : memref<256xi8, #ascend.space<ub>>
  ascend.init
  ascend.disable_dma_atomic
  ascend.copy_gm2ub %u, %x, burst_len = 32
  ascend.sync_pipe ALL
  %block = ascend.block_idx
  %at = arith.muli %block, %stride : index
  ascend.copy_ub2gm %y[%at], %u, burst_len = 32
  ascend.sync_pipe ALL
  func.return
}
// -----
// CHECK-LABEL: @mask_bounds_an_offset
// CHECK-NOT: ascend.require
// CHECK: func.return
func.func @mask_bounds_an_offset(%x: memref<4096xi8>, %start: index) attributes {ascend.core = #ascend.core<aiv>} {
  %mask = arith.constant 4064 : index
  %u = memref.alloc() : memref<256xi8, #ascend.space<ub>>
  %at = arith.andi %start, %mask : index
  ascend.copy_gm2ub %u, %x[%at], burst_len = 32
  func.return
}
// -----
// CHECK-LABEL: @narrow_product_may_not_wrap
// CHECK-DAG: ascend.require %{{.*}}, "page >= 0 (
// CHECK-DAG: ascend.require %{{.*}}, "page <= 127 (
func.func @narrow_product_may_not_wrap(%x: memref<4096xi8>, %page: i32) attributes {ascend.core = #ascend.core<aiv>} {
  %c32 = arith.constant 32 : i32
  %u = memref.alloc() : memref<256xi8, #ascend.space<ub>>
  %narrow = arith.muli %page, %c32 : i32
  %at = arith.index_cast %narrow : i32 to index
  ascend.copy_gm2ub %u, %x[%at], burst_len = 32
  func.return
}
// -----
// CHECK-LABEL: @signed_division_rounds_to_zero
// CHECK-DAG: ascend.require %{{.*}}, "bits >= -7 (
// CHECK-DAG: ascend.require %{{.*}}, "bits <= 32519 (
func.func @signed_division_rounds_to_zero(%x: memref<4096xi8>, %bits: index) attributes {ascend.core = #ascend.core<aiv>} {
  %c8 = arith.constant 8 : index
  %u = memref.alloc() : memref<256xi8, #ascend.space<ub>>
  %at = arith.divsi %bits, %c8 : index
  ascend.copy_gm2ub %u, %x[%at], burst_len = 32
  func.return
}
// -----
// A window at a run-time row, with no `assert_in_bounds`, whose length may be zero or negative.
// CHECK-LABEL: @length_follows_from_a_scalar
// CHECK-DAG: ascend.require %{{.*}}, "start >= 0 (
// CHECK-DAG: ascend.require %{{.*}}, "start <= 127 (
func.func @length_follows_from_a_scalar(%x: memref<128x32xf16>, %start: i32) attributes {ascend.core = #ascend.core<aic>} {
  %c32 = arith.constant 32 : index
  %c128 = arith.constant 128 : index
  %l1 = memref.alloc() : memref<1024xf16, #ascend.space<l1>>
  %row = arith.index_cast %start : i32 to index
  %left = arith.subi %c128, %row : index
  %rows = arith.minsi %c32, %left : index
  %at = arith.muli %row, %c32 : index
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %l1, %x[%at], loop1_src_stride = 64, n_value = %rows, d_value = 32
  func.return
}
// -----
func.func @unproved_fault_names_its_launch(%x: memref<4096xi8>, %y: memref<4096xi8>, %length: index) attributes {ascend.core = #ascend.core<aiv>} {
  %u = memref.alloc() : memref<256xi8, #ascend.space<ub>>
  ascend.init
  ascend.disable_dma_atomic
  ascend.copy_gm2ub %u, %x, burst_len = 32
  ascend.sync_pipe ALL
  // expected-error-re @below {{could not rule out {{.*}}, when length = {{.*}}unproved}}
  ascend.copy_ub2gm %y, %u, burst_len = %length
  ascend.sync_pipe ALL
  func.return
}
