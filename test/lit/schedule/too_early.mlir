// ascend-tile says what it needs, and checks a schedule that it is given.
// RUN: ascend-opt %s -p ascend-tile --split-input-file --verify-diagnostics

func.func @sound(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, schedule = #ascend.schedule<tile = 16x48, k_l0 = 32, k_l1 = 32, l1_buffers = 1, l0_buffers = 1, accumulators = 1, tail_split = 1x1, through_ub = false, cores = 1, order = rows, resident = none>
  func.return
}

// -----

func.func @linalg(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) {
  // expected-error @below {{ascend-tile takes ascend.matmul, and not linalg.matmul}}
  linalg.matmul ins(%a, %b : memref<16x32xi8>, memref<32x48xi8>) outs(%out : memref<16x48xi32>)
  func.return
}

// -----

func.func @unscheduled(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{needs a complete schedule, and this matmul has none}}
  ascend.matmul %a, %b into %out
  func.return
}

// -----

func.func @only_pins(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{this matmul leaves order, resident open}}
  ascend.matmul %a, %b into %out, schedule = #ascend.schedule<tile = 16x48, k_l0 = 32, k_l1 = 32, l1_buffers = 1, l0_buffers = 1, accumulators = 1, tail_split = 1x1, through_ub = false, cores = 1>
  func.return
}

// -----

func.func @illegal(%a: memref<?x32xi8>, %b: memref<32x48xi8>, %out: memref<?x48xi32>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{resident=a needs M to be known when compiling}}
  ascend.matmul %a, %b into %out, schedule = #ascend.schedule<tile = 16x48, k_l0 = 32, k_l1 = 32, l1_buffers = 1, l0_buffers = 1, accumulators = 1, tail_split = 1x1, through_ub = false, cores = 1, order = rows, resident = a>
  func.return
}
