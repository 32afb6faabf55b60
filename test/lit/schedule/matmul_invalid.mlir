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
  // expected-error @below {{the epilogue takes (f32); it needs (i32)}}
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
