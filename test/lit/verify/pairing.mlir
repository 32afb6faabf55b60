// RUN: ascend-opt %s -p ascend-verify-pairing --split-input-file --verify-diagnostics

func.func @paired(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 2.0
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @unset(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  // expected-error @below {{reads the scale, which nothing has set}}
  // expected-fix @below {{put a set_prequant before it}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @one_arm(%gm_i8: memref<4096xi8>, %flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  scf.if %flag {
    // expected-note @below {{not on every path}}
    ascend.set_prequant scale = 2.0
  }
  // expected-error @below {{reads the scale, which some paths do not set}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @both_arms(%gm_i8: memref<4096xi8>, %flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  scf.if %flag {
    ascend.set_prequant scale = 2.0
  } else {
    ascend.set_prequant scale = 2.0, offset = 1
  }
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @constant_condition(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  %yes = arith.constant true
  scf.if %yes {
    ascend.set_prequant scale = 2.0
  }
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @loop_may_not_run(%gm_i8: memref<4096xi8>, %n: index) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  ascend.init
  // expected-note @below {{this loop runs zero times}}
  scf.for %i = %zero to %n step %one {
    // expected-note @below {{not on every path}}
    ascend.set_prequant scale = 2.0
  }
  // expected-error @below {{reads the scale, which some paths do not set}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @loop_runs(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  ascend.init
  scf.for %i = %zero to %two step %one {
    ascend.set_prequant scale = 2.0
  }
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @loop_never_runs(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  ascend.init
  scf.for %i = %zero to %zero step %one {
    ascend.set_prequant scale = 2.0
  }
  // expected-error @below {{nothing has set}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @set_too_late(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  ascend.init
  scf.for %i = %zero to %two step %one {
    // expected-error @below {{reads the scale, which some paths do not set}}
    ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
    // expected-note @below {{not on every path}}
    ascend.set_prequant scale = 2.0
  }
  func.return
}
// -----
func.func @late_setting_reaches_next_pass(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  ascend.init
  ascend.set_prequant scale = 2.0
  scf.for %i = %zero to %two step %one {
    // expected-error @below {{sign bit asks for uint8_t, but dst holds int8_t}}
    ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
    // expected-note @below {{this sets the scale}}
    ascend.set_prequant scale = 2.0, signed = false
  }
  func.return
}
// -----
func.func @no_next_pass(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  ascend.init
  ascend.set_prequant scale = 2.0
  scf.for %i = %zero to %one step %one {
    ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
    // expected-warning @below {{nothing uses this}}
    ascend.set_prequant scale = 2.0, signed = false
  }
  func.return
}
// -----
func.func @set() {
  ascend.set_prequant scale = 2.0
  func.return
}
func.func @nothing() {
  ascend.sync_pipe ALL
  func.return
}
func.func @set_in_a_call(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  func.call @nothing() : () -> ()
  func.call @set() : () -> ()
  func.call @nothing() : () -> ()
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @store(%gm_i8: memref<4096xi8>) {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
func.func @read_in_a_call(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.init
  ascend.set_prequant scale = 2.0
  func.call @store(%gm_i8) : (memref<4096xi8>) -> ()
  func.call @store(%gm_i8) : (memref<4096xi8>) -> ()
  func.return
}
// -----
func.func @store(%gm_i8: memref<4096xi8>) {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  // expected-error @below {{reads the scale, which some paths do not set}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
func.func @read_in_a_call(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.init
  func.call @store(%gm_i8) : (memref<4096xi8>) -> ()
  // expected-note @below {{not on every path}}
  ascend.set_prequant scale = 2.0
  func.call @store(%gm_i8) : (memref<4096xi8>) -> ()
  func.return
}
// -----
func.func @each_core_has_its_own(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<mix>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  %cube = ascend.is_aic
  scf.if %cube {
    ascend.set_prequant scale = 2.0
  }
  scf.if %cube {
    ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  }
  func.return
}
// -----
func.func @signs(%gm_i8: memref<4096xi8>, %gm_ui8: memref<4096xui8>, %flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  // expected-note @below {{this sets the scale}}
  ascend.set_prequant config = 0x40000000
  // expected-error @below {{sign bit asks for uint8_t}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  ascend.copy_l0c %gm_ui8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  ascend.set_prequant scale = 2.0, signed = %flag
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @offsets(%gm_i8: memref<4096xi8>, %gm_f16: memref<4096xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  // expected-note @below {{this sets the scale}}
  ascend.set_prequant scale = 2.0, offset = 3
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  // expected-warning @below {{DEQF16 ignores the offset 3}}
  ascend.copy_l0c %gm_f16, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = DEQF16
  func.return
}
// -----
func.func @overwritten(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  // expected-warning @below {{nothing uses this ascend.set_prequant}}
  ascend.set_prequant scale = 2.0
  ascend.set_prequant scale = 2.0
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
// -----
func.func @mode_without_a_scale(%gm_i32: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  // expected-warning @below {{nothing uses this}}
  ascend.set_prequant scale = 2.0
  ascend.copy_l0c %gm_i32, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16
  func.return
}
// -----
func.func @other_registers(%gm_i8: memref<4096xi8>, %gm_i32: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %l1_i8 = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  // expected-error @below {{reads the L1 geometry}}
  ascend.copy_gm2l1_nd2nz %l1_i8, %gm_i8, loop1_src_stride = 64, n_value = 16, d_value = 64
  // expected-error @below {{reads the ND and DN geometry}}
  ascend.copy_l0c %gm_i32, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{reads the table addresses}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = VREQ8
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %l1_i8, %gm_i8, loop1_src_stride = 64, n_value = 16, d_value = 64
  // expected-note @below {{this sets the L1 geometry}}
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 8
  // expected-error @below {{land on the same address}}
  ascend.copy_gm2l1_nd2nz %l1_i8, %gm_i8, loop1_src_stride = 64, n_value = 16, d_value = 64
  ascend.set_l0c_copy_config is_clean_unit_flag = true
  func.return
}
// -----
func.func @load_loops(%gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %l1_i8 = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  ascend.init
  ascend.copy_gm2l1_align %l1_i8, %gm_i8, len_burst = 64, burst_dst_stride = 64
  ascend.set_gm2l1_loop_size loop1_size = 2
  // expected-error @below {{reads the inner loop's strides}}
  ascend.copy_gm2l1_align %l1_i8, %gm_i8, len_burst = 64, burst_dst_stride = 64
  ascend.set_gm2l1_loop1_stride src_stride = 64, dst_stride = 64
  ascend.copy_gm2l1_align %l1_i8, %gm_i8, len_burst = 64, burst_dst_stride = 64
  // expected-note @below {{this sets the load's loop counts}}
  ascend.set_gm2l1_loop_size loop1_size = 3
  // expected-note @below {{this sets the inner loop's strides}}
  ascend.set_gm2l1_loop1_stride src_stride = 64, dst_stride = 32
  // expected-error @below {{land on the same address}}
  ascend.copy_gm2l1_align %l1_i8, %gm_i8, len_burst = 64, burst_dst_stride = 64
  ascend.set_gm2l1_loop_size
  func.return
}
// -----
func.func @row_step(%gm_f32: memref<4096xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_l0c_copy_nz_para
  ascend.set_l0c_copy_channel_para
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 16, m_size = 16, dst_stride = 16, src_stride = 16, enable_nz2dn = true, unit_flag_mode = ENABLE_UPDATE
  // expected-note @below {{this sets the DN row step}}
  ascend.set_l0c_copy_channel_para src_nz_fractal_stride = 2
  // expected-error @below {{only with a row step of 1}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 16, m_size = 16, dst_stride = 16, src_stride = 16, enable_nz2dn = true, unit_flag_mode = ENABLE_UPDATE
  func.return
}
// -----
func.func @int4_matrices(%gm_i4: memref<4096xi4>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 2.0
  ascend.set_l0c_copy_nz_para matrix_num = 2, dst_matrix_stride = 512
  ascend.copy_l0c %gm_i4, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, quant_pre_mode = REQ4
  // expected-note @below {{this sets the ND and DN geometry}}
  ascend.set_l0c_copy_nz_para matrix_num = 2, dst_matrix_stride = 513
  // expected-error @below {{dst_matrix_stride must be a multiple of 2}}
  ascend.copy_l0c %gm_i4, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, quant_pre_mode = REQ4
  func.return
}
// -----
func.func @atomics(%gm_i32: memref<4096xi32>, %gm_f32: memref<4096xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  ascend.init
  // expected-note @below {{this sets the atomic mode}}
  ascend.set_atomic_add_int32
  ascend.copy_l0c %gm_i32, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16
  // expected-error @below {{atomic add is on for int32_t, but the copy writes float}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16
  // expected-note @below {{this sets the atomic mode}}
  // expected-warning @below {{ends with the saturation bit}}
  ascend.set_ctrl 0x240
  // expected-error @below {{atomic max and min are not modelled}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16
  ascend.disable_dma_atomic
  // expected-warning @below {{nothing uses this ascend.enable_hf32}}
  // expected-warning @below {{ends with HF32 mode}}
  ascend.enable_hf32
  func.return
}
// -----
func.func @vector_atomics(%gm_f32: memref<4096xf32>, %gm_i8: memref<4096xi8>) attributes {ascend.core = #ascend.core<aiv>} {
  %ub_f32 = memref.alloc() : memref<512xf32, #ascend.space<ub>>
  %ub_i8 = memref.alloc() : memref<512xi8, #ascend.space<ub>>
  ascend.init
  // expected-note @below {{this sets the atomic mode}}
  // expected-warning @below {{ends with the atomic mode}}
  ascend.set_atomic_add_float
  ascend.copy_ub2gm %gm_f32, %ub_f32, burst_len = 32
  // expected-error @below {{atomic add is on for float}}
  ascend.copy_ub2gm %gm_i8, %ub_i8, burst_len = 32
  func.return
}
// -----
func.func @no_init(%gm_i32: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  %a_f16 = memref.alloc() : memref<512xf16, #ascend.space<l0a>>
  %b_f16 = memref.alloc() : memref<512xf16, #ascend.space<l0b>>
  // expected-warning @below {{depends on CTRL}}
  // expected-fix @below {{call init}}
  ascend.copy_l0c %gm_i32, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16
  ascend.mmad %c_f32, %a_f16, %b_f16, m = 16, k = 32, n = 16
  func.return
}
