// What the op allows and the tiling pass does not.
// RUN: ascend-opt %s -p ascend-schedule,ascend-tile --split-input-file --verify-diagnostics

func.func @sound(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out epilogue(%sum: i32) {
    %0 = ascend.convert %sum, relu : i32 to i32
    ascend.yield %0 : i32
  }
  func.return
}

// -----

func.func @arithmetic(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out epilogue(%sum: i32) {
  // expected-error @below {{the vector cores cannot compute arith.divsi}}
    %0 = arith.divsi %sum, %sum : i32
    ascend.yield %0 : i32
  }
  func.return
}

// -----

func.func @two_conversions(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out epilogue(%sum: i32) {
    %0 = ascend.convert %sum, relu : i32 to i32
  // expected-error @below {{ascend.convert takes the sum itself}}
    %1 = ascend.convert %0 : i32 to i32
    ascend.yield %1 : i32
  }
  func.return
}

// -----

func.func @conversion_and_arithmetic(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out epilogue(%sum: i32) {
    %0 = ascend.convert %sum, relu : i32 to i32
  // expected-error @below {{arith.muli cannot share an epilogue with ascend.convert}}
    %1 = arith.muli %0, %0 : i32
    ascend.yield %1 : i32
  }
  func.return
}

// -----

func.func @conversion_by_rows(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xf16>, %s: memref<16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out epilogue(%sum: i32, %e: f32 = %s[m]) {
  // expected-error @below {{and a scalar or an input %s[n] as scale}}
    %0 = ascend.convert %sum, scale = %e : i32 to f16
    ascend.yield %0 : f16
  }
  func.return
}

// -----

func.func @transposed_nz(%a: memref<16x32xi8>, %b: memref<1x48x32xi8>, %out: memref<48x16xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{compute this transposed result as b.T @ a.T, and b is in nz}}
  ascend.matmul %a, %b into %out, b_layout = nz, out_layout = nm epilogue(%sum: i32) {
    %0 = arith.muli %sum, %sum : i32
    ascend.yield %0 : i32
  }
  func.return
}

// -----

func.func @transposed_bias(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %bias: memref<48xf32>, %out: memref<48x16xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{cannot start from a bias of}}
  ascend.matmul %a, %b into %out, bias = %bias, out_layout = nm epilogue(%sum: i32) {
    %0 = arith.muli %sum, %sum : i32
    ascend.yield %0 : i32
  }
  func.return
}

// -----

func.func @input_not_transposed(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %mask: memref<16x48xi32>, %out: memref<48x16xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{epilogue input 1 is not transposed}}
  ascend.matmul %a, %b into %out, out_layout = nm epilogue(%sum: i32, %e: i32 = %mask[m, n]) {
    %0 = arith.muli %sum, %sum : i32
    ascend.yield %0 : i32
  }
  func.return
}

// -----

func.func @no_kernel(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) {
  // expected-error @below {{stands only at the top level of a kernel}}
  ascend.matmul %a, %b into %out
  func.return
}

// -----

func.func @two_cores_too_many(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{cores is 99}}
  ascend.matmul %a, %b into %out, schedule = #ascend.schedule<cores = 99>
  func.return
}

// -----

func.func @int4_rows(%a: memref<16x32xi8>, %b: memref<32x?xi8>, %out: memref<16x?xi4>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the rows of a 4-bit result need a length that is known when compiling}}
  ascend.matmul %a, %b into %out epilogue(%sum: i32) {
    %0 = ascend.convert %sum, scale = 0.5 : i32 to i4
    ascend.yield %0 : i4
  }
  func.return
}

// -----

func.func @resident_with_any_k(%a: memref<16x?xi8>, %b: memref<?x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{resident=b needs K to be known when compiling}}
  ascend.matmul %a, %b into %out, schedule = #ascend.schedule<resident = b>
  func.return
}

// -----

func.func @bands_with_any_n(%a: memref<16x32xi8>, %b: memref<32x?xi8>, %out: memref<16x?xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{order=bands needs N to be known when compiling}}
  ascend.matmul %a, %b into %out, schedule = #ascend.schedule<order = bands>
  func.return
}
