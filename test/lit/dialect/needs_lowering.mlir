// A pass on instructions says what to run first when it meets an op of a higher level.
// RUN: ascend-opt %s -p ascend-verify --split-input-file --verify-diagnostics
// RUN: ascend-opt %s -p ascend-place-settings --split-input-file --verify-diagnostics
// RUN: ascend-opt %s -p ascend-split-cores --split-input-file --verify-diagnostics

func.func @matmul(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xf16>) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{ascend.matmul is no instruction}}
  ascend.matmul %a, %b into %out epilogue(%sum: i32) {
    %half = ascend.convert %sum : i32 to f16
    ascend.yield %half : f16
  }
  func.return
}

// -----

func.func @tiles() attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{ascend.tile.alloc is no instruction}}
  %tile = ascend.tile.alloc : !ascend.tile<16x32xi8, l1>
  func.return
}

// -----

func.func @instructions() attributes {ascend.core = #ascend.core<aic>} {
  ascend.init
  func.return
}
