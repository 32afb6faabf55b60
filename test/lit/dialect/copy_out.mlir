// RUN: ascend-opt %s --split-input-file --verify-diagnostics
// The rules of the copy out of L0C and its setters. A line with no comment is a sound twin.

func.func @prequant(%scale: f32, %word: i64) {
  ascend.set_prequant scale = 2.0, offset = 255, signed = false
  ascend.set_prequant scale = 0.0, offset = -256
  ascend.set_prequant config = 0x406040000000
  ascend.set_prequant scale = %scale
  ascend.set_prequant config = %word
  // expected-error @below {{takes a scale or a config word}}
  ascend.set_prequant
  // expected-error @below {{takes a scale or a config word}}
  ascend.set_prequant scale = 2.0, config = %word
  // expected-error @below {{takes a scale or a config word}}
  ascend.set_prequant offset = 3, config = %word
  // expected-error @below {{scale is infinite}}
  ascend.set_prequant scale = inf
  // expected-error @below {{scale is NaN}}
  ascend.set_prequant scale = nan
  // expected-error @below {{scale is subnormal}}
  ascend.set_prequant scale = 1.0e-40
  %huge = arith.constant 1.0e39 : f32
  // expected-error @below {{scale is infinite}}
  ascend.set_prequant scale = %huge
  // expected-error @below {{the scale in the config word is infinite}}
  ascend.set_prequant config = 0x7f800000
  // expected-error @below {{looks like a number, not its bits}}
  ascend.set_prequant config = 2
  // expected-warning @below {{offset 256 acts as -256}}
  ascend.set_prequant scale = 2.0, offset = 256
  // expected-error @below {{offset must be in [-256, 511], got 512}}
  ascend.set_prequant scale = 2.0, offset = 512
  // expected-error @below {{offset must be in [-256, 511], got -257}}
  ascend.set_prequant scale = 2.0, offset = -257
  // expected-remark @below {{scale 0.1 acts as 0.0999755859375}}
  ascend.set_prequant scale = 0.1
  ascend.set_l0c_copy_relu_alpha alpha = 0.25
  // expected-error @below {{alpha is NaN}}
  ascend.set_l0c_copy_relu_alpha alpha = nan
  func.return
}
// -----
func.func @types(%gm_i8: memref<4096xi8>, %gm_i16: memref<4096xi16>, %gm_f16: memref<4096xf16>) {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  %c_f16 = memref.alloc() : memref<512xf16, #ascend.space<l0c>>
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, quant_pre_mode = REQ8
  // expected-error @below {{but this copy is from float to int8_t}}
  // expected-fix @below {{QF322B8_PRE}}
  ascend.copy_l0c %gm_i8, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, quant_pre_mode = REQ8
  // expected-error @below {{NoQuant converts}}
  // expected-note @below {{no mode converts between these types}}
  // expected-fix @below {{change dst's type}}
  ascend.copy_l0c %gm_i16, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{dst is in L0C}}
  ascend.copy_l0c %c_i32, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{src holds half}}
  ascend.copy_l0c %gm_f16, %c_f16, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}
// -----
func.func @layouts(%gm_f32: memref<4096xf32>, %gm_i32: memref<4096xi32>) {
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %ub_f32 = memref.alloc() : memref<512xf32, #ascend.space<ub>>
  %l1_f32 = memref.alloc() : memref<512xf32, #ascend.space<l1>>
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{clip ReLU is not modelled}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, enable_clip_relu_pre = true
  // expected-error @below {{are both set}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, enable_nz2dn = true
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, enable_channel_split = true
  // expected-error @below {{channel split needs a float result}}
  ascend.copy_l0c %gm_i32, %c_i32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, enable_channel_split = true
  // expected-error @below {{n_size must be a multiple of 16 for float in Nz, got 24}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 24, m_size = 16, dst_stride = 512, src_stride = 16
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{n_size must be a multiple of 8 for float in UB}}
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 20, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{dst_stride must be a multiple of 8 for float in UB}}
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 36, src_stride = 16, enable_nz2nd = true
  ascend.copy_l0c %l1_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16
  // expected-warning @below {{dst_stride must be a multiple of 8 for float in L1}}
  ascend.copy_l0c %l1_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 514, src_stride = 16
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 8192, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-warning @below {{stop at 8192}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 8193, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{land on the same address}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 31, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{land on the same address}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 255, src_stride = 16
  func.return
}
// -----
func.func @both_vector_cores(%gm_f32: memref<4096xf32>) {
  %ub_f32 = memref.alloc() : memref<512xf32, #ascend.space<ub>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, dual_dst_ctrl = DUAL_DST_SPLIT_M
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, dual_dst_ctrl = DUAL_DST_SPLIT_N
  // expected-error @below {{choose a UB, but dst is in GM}}
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, sub_blockid = 1
  // expected-error @below {{cannot convert, apply ReLU or write DN}}
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, dual_dst_ctrl = DUAL_DST_SPLIT_M, relu_pre_mode = NORMAL
  // expected-error @below {{multiple of 2 to split M}}
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 32, m_size = 15, dst_stride = 32, src_stride = 16, enable_nz2nd = true, dual_dst_ctrl = DUAL_DST_SPLIT_M
  // expected-error @below {{multiple of 32 to split N}}
  ascend.copy_l0c %ub_f32, %c_f32, n_size = 16, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, dual_dst_ctrl = DUAL_DST_SPLIT_N
  func.return
}
// -----
func.func @leaky_relu(%gm_i32: memref<4096xi32>, %gm_f32: memref<4096xf32>) {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  ascend.copy_l0c %gm_f32, %c_f32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, relu_pre_mode = SCALAR
  ascend.copy_l0c %gm_i32, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, relu_pre_mode = NORMAL
  // expected-error @below {{is not modelled}}
  ascend.copy_l0c %gm_i32, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, relu_pre_mode = SCALAR
  func.return
}
