// RUN: ascend-opt %s -p ascend-verify-placement --split-input-file --verify-diagnostics

func.func @cube() attributes {ascend.core = #ascend.core<aic>} {
  ascend.set_prequant scale = 2.0
  ascend.sync_notify M, FIX, 0
  ascend.sync_pipe FIX
  ascend.lock MTE1, 0
  func.return
}
// -----
// expected-note @below {{@vector runs on a vector core}}
func.func @vector() attributes {ascend.core = #ascend.core<aiv>} {
  ascend.init
  // expected-error @below {{needs a cube core, but a vector core reaches it}}
  ascend.set_prequant scale = 2.0
  func.return
}
// -----
func.func @inner() {
  // expected-error @below {{needs a cube core}}
  // expected-fix @below {{scf.if on ascend.is_aic}}
  ascend.set_prequant scale = 2.0
  func.return
}
func.func @outer() {
  // expected-note @below {{@inner is called here}}
  func.call @inner() : () -> ()
  func.return
}
// expected-note @below {{runs on a vector core}}
func.func @unguarded() attributes {ascend.core = #ascend.core<mix>} {
  // expected-note @below {{@outer is called here}}
  func.call @outer() : () -> ()
  func.return
}
// -----
func.func @inner() {
  ascend.set_prequant scale = 2.0
  func.return
}
func.func @guarded() attributes {ascend.core = #ascend.core<mix>} {
  %l1_i8 = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %ub_i8 = memref.alloc() : memref<512xi8, #ascend.space<ub>>
  %ub_f32 = memref.alloc() : memref<512xf32, #ascend.space<ub>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  %vector = ascend.is_aiv
  scf.if %vector {
    ascend.copy_ub2l1 %l1_i8, %ub_i8, burst_len = 1
    ascend.sync_intra_wait V, 15
    ascend.sync_subblock_arrive V, 0
  } else {
    func.call @inner() : () -> ()
    ascend.copy_l12ub %ub_i8, %l1_i8, burst_len = 1
    ascend.copy_l0c %ub_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
    ascend.sync_intra_arrive FIX, 31
    ascend.sync_block_arrive FIX, 0
  }
  func.return
}
// -----
func.func @dead_arm() attributes {ascend.core = #ascend.core<aic>} {
  %vector = ascend.is_aiv
  scf.if %vector {
    // expected-error @below {{no core runs ascend.set_prequant}}
    ascend.set_prequant scale = 2.0
  }
  func.return
}
// -----
// expected-error @below {{no kernel calls @no_kernel}}
func.func @no_kernel() {
  // expected-note @below {{it holds ascend.set_prequant}}
  ascend.set_prequant scale = 2.0
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{no event from MTE2 to M}}
  // expected-fix @below {{through MTE1 or FIX}}
  ascend.sync_notify MTE2, M, 0
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<aiv>} {
  // expected-error @below {{a vector core has no event from M to FIX}}
  ascend.sync_wait M, FIX, 0
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{sync_pipe cannot use PIPE_V}}
  ascend.sync_pipe V
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{lock cannot use PIPE_V}}
  ascend.lock V, 0
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<mix>} {
  // expected-error @below {{sync_block_arrive cannot use PIPE_FIX}}
  ascend.sync_block_arrive FIX, 0
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{does not work on a cube core of a __cube__ kernel}}
  ascend.sync_block_arrive FIX, 0
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<mix>} {
  // expected-error @below {{on a vector core flag_id must be in [0, 15]}}
  ascend.sync_intra_wait S, 16
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<aic>} {
  %ub_f32 = memref.alloc() : memref<512xf32, #ascend.space<ub>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  // expected-error @below {{lacks the vector core}}
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<aic>} {
  %ub_i8 = memref.alloc() : memref<512xi8, #ascend.space<ub>>
  %l1_i8 = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  // expected-error @below {{does not work in a __cube__ kernel}}
  ascend.copy_l12ub %ub_i8, %l1_i8, burst_len = 1
  func.return
}
// -----
// expected-note @below {{runs on a}}
func.func @on_the_core() attributes {ascend.core = #ascend.core<aiv>} {
  %l1_i8 = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %ub_i8 = memref.alloc() : memref<512xi8, #ascend.space<ub>>
  // expected-error @below {{has no L1}}
  ascend.copy_ub2l1 %l1_i8, %ub_i8, burst_len = 1
  func.return
}
