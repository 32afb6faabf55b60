// RUN: ascend-opt %s -p ascend-verify --split-input-file --verify-diagnostics
// One run reports the errors of every check, but none that unsound structure could cause.

// expected-error @below {{is not an Ascend 950 part}}
builtin.module attributes {ascend.soc = "Ascend310P3"} {
  // expected-note @below {{runs on a cube core}}
  func.func @many(%out: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
    %acc = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
    ascend.init
    // expected-error @below {{id must be in [0, 7], got 8}}
    ascend.sync_notify M, FIX, 8
    // expected-error @below {{cannot use PIPE_V}}
    ascend.sync_pipe V
    // expected-error @below {{reads the scale}}
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
    func.return
  }
}
// -----
func.func @unsound(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  // expected-error @below {{cannot allocate in GM}}
  %x = memref.alloc() : memref<4xi8>
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
