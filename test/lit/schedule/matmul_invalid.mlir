// The verifier of ascend.matmul, and its parser.
// RUN: ascend-opt %s --split-input-file --verify-diagnostics

func.func @sound(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out
  func.return
}

// -----

func.func @wrong_k(%a: memref<16x32xi8>, %b: memref<48x32xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{a is 16 x 32, b is 48 x 32 and out is 16 x 48}}
  ascend.matmul %a, %b into %out
  func.return
}

// -----

func.func @mixed_types(%a: memref<16x32xi8>, %b: memref<32x48xf16>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the cube cannot multiply i8 by f16}}
  ascend.matmul %a, %b into %out
  func.return
}

// -----

func.func @on_chip(%a: memref<16x32xi8, #ascend.space<l1>>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{give an array in GM}}
  ascend.matmul %a, %b into %out
  func.return
}

// -----

func.func @batches(%a: memref<3x16x32xi8>, %b: memref<32x48xi8>, %out: memref<2x16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{a has the batch sizes [3] and out [2]}}
  ascend.matmul %a, %b into %out
  func.return
}

// -----

func.func @short_bias(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>, %bias: memref<16xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{give one row of 48 columns}}
  ascend.matmul %a, %b into %out, bias = %bias
  func.return
}

// -----

func.func @layout(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{b_layout cannot be mk}}
  ascend.matmul %a, %b into %out, b_layout = mk
  func.return
}

// -----

func.func @not_slabs(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{a b in nz has the shape [..., K slabs, N, 32]}}
  ascend.matmul %a, %b into %out, b_layout = nz
  func.return
}

// -----

func.func @flatten(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{a_flatten is 2, but a has 2 axes}}
  ascend.matmul %a, %b into %out, a_flatten = 2
  func.return
}

// -----

func.func @no_conversion(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xf16>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the epilogue yields i32, but out holds f16}}
  ascend.matmul %a, %b into %out
  func.return
}

// -----

func.func @sum_type(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the epilogue takes (f32); make it (i32)}}
  ascend.matmul %a, %b into %out epilogue(%sum: f32) {
    ascend.yield %sum : f32
  }
  func.return
}

// -----

func.func @short_input(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>, %s: memref<16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the index n needs an axis of 48}}
  ascend.matmul %a, %b into %out epilogue(%sum: i32, %e: f32 = %s[n]) {
    ascend.yield %sum : i32
  }
  func.return
}

// -----

func.func @typo(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{did you mean 'accumulate'?}}
  ascend.matmul %a, %b into %out, acumulate
  func.return
}

// -----

func.func @bad_pin(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{l1_buffers cannot be 9}}
  ascend.matmul %a, %b into %out, schedule = #ascend.schedule<l1_buffers = 9>
  func.return
}

// -----

func.func @sound_list(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  ascend.matmul %a, %b into %out, a_layout = [m, b0, k]
  func.return
}

// -----

func.func @short_list(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{give an index for each of the 3 axes of a}}
  ascend.matmul %a, %b into %out, a_layout = [m, k]
  func.return
}

// -----

func.func @foreign_index(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{index a by m, k, b0, b1... or 0}}
  ascend.matmul %a, %b into %out, a_layout = [m, n, k]
  func.return
}

// -----

func.func @repeated_index(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{name each index once}}
  ascend.matmul %a, %b into %out, a_layout = [m, m, k]
  func.return
}

// -----

func.func @long_unit_axis(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{keep 0 for an axis of size 1}}
  ascend.matmul %a, %b into %out, a_layout = [m, 0, k]
  func.return
}

// -----

func.func @batch_last(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{put m or k on the last axis}}
  ascend.matmul %a, %b into %out, a_layout = [m, k, b0]
  func.return
}

// -----

func.func @gap(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{number the batch indices from b0}}
  ascend.matmul %a, %b into %out, a_layout = [m, b0, k], out_layout = [b1, m, n]
  func.return
}

// -----

func.func @batch_that_out_lacks(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{a_layout names b1, and out_layout does not}}
  ascend.matmul %a, %b into %out, a_layout = [m, b1, k]
  func.return
}

// -----

func.func @other_batch_size(%a: memref<16x3x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{b0 has the size 3 in a and 2 in out}}
  ascend.matmul %a, %b into %out, a_layout = [m, b0, k]
  func.return
}

// -----

func.func @flattened_list(%a: memref<16x2x32xi8>, %b: memref<2x32x48xi8>, %out: memref<2x16x48xi32>) {
  // expected-error @below {{a_layout indexes every axis}}
  ascend.matmul %a, %b into %out, a_layout = [m, b0, k], a_flatten = 2
  func.return
}

// -----

func.func @dynamic_nz(%a: memref<16x2x32xi8>, %b: memref<1x?x32xi8>, %out: memref<2x16x?xi32>) {
  // expected-error @below {{its K and N cannot be run-time sizes}}
  ascend.matmul %a, %b into %out, a_layout = [m, b0, k], b_layout = nz
  func.return
}
