// RUN: ascend-opt %s --split-input-file --verify-diagnostics
// The rules of the loads, the multiply and the UB copies. A line with no comment is a sound twin.

func.func @to_l1(%gm_i8: memref<4096xi8>, %gm_f16: memref<4096xf16>) {
  %l1_i8 = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %l1_f16 = memref.alloc() : memref<512xf16, #ascend.space<l1>>
  ascend.copy_gm2l1_nd2nz %l1_i8, %gm_i8, loop1_src_stride = 64, n_value = 16, d_value = 64
  // expected-error @below {{this copy converts nothing}}
  ascend.copy_gm2l1_nd2nz %l1_i8, %gm_f16, loop1_src_stride = 64, n_value = 16, d_value = 64
  // expected-error @below {{small-C0 mode is not modelled}}
  ascend.copy_gm2l1_dn2nz %l1_i8, %gm_i8, loop1_src_stride = 64, n_value = 16, d_value = 64, smallc0_en = true
  ascend.copy_gm2l1 %l1_i8, %gm_i8, n_burst = 2, len_burst = 2, dst_stride = 2
  // expected-error @below {{land on the same address}}
  ascend.copy_gm2l1 %l1_i8, %gm_i8, n_burst = 2, len_burst = 2, dst_stride = 1
  ascend.copy_gm2l1 %l1_i8, %gm_i8, len_burst = 1, pad_func_mode = EXPAND_1B
  // expected-error @below {{do not suit EXPAND_1B}}
  ascend.copy_gm2l1 %l1_i8, %gm_i8, len_burst = 2, pad_func_mode = EXPAND_1B
  ascend.copy_gm2l1 %l1_i8, %gm_i8, len_burst = 2, pad_func_mode = COMPACT_4B
  // expected-error @below {{do not suit COMPACT_4B}}
  ascend.copy_gm2l1 %l1_i8, %gm_i8, len_burst = 2, pad_func_mode = COMPACT_4B, dst_stride = 2
  ascend.copy_gm2l1_fractals %l1_i8, %gm_i8, m_step = 2
  // expected-error @below {{past the first slab}}
  ascend.copy_gm2l1_fractals %l1_i8, %gm_i8, m_step = 2, k_step = 2
  ascend.set_gm2l1_loop1_stride src_stride = 1, dst_stride = 32
  // expected-error @below {{dst_stride must be a multiple of 32}}
  ascend.set_gm2l1_loop1_stride src_stride = 1, dst_stride = 16
  ascend.copy_gm2l1_align %l1_f16, %gm_f16, len_burst = 6, burst_dst_stride = 64, left_padding_count = 16
  // expected-error @below {{len_burst must be a multiple of 2}}
  ascend.copy_gm2l1_align %l1_f16, %gm_f16, len_burst = 5, burst_dst_stride = 64
  // expected-error @below {{multiple of 32 or equal len_burst}}
  ascend.copy_gm2l1_align %l1_f16, %gm_f16, len_burst = 6, burst_dst_stride = 48
  // expected-error @below {{a padding count is above 16}}
  ascend.copy_gm2l1_align %l1_f16, %gm_f16, len_burst = 6, burst_dst_stride = 64, left_padding_count = 17
  // expected-error @below {{cannot go with compact bursts}}
  ascend.copy_gm2l1_align %l1_f16, %gm_f16, len_burst = 6, burst_dst_stride = 6, left_padding_count = 1
  func.return
}
// -----
func.func @to_l0() {
  %a_i8 = memref.alloc() : memref<512xi8, #ascend.space<l0a>>
  %l1_i8 = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %b_i8 = memref.alloc() : memref<512xi8, #ascend.space<l0b>>
  %a_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0a>>
  %l1_f32 = memref.alloc() : memref<512xf32, #ascend.space<l1>>
  ascend.copy_l12l0a %a_i8, %l1_i8, m_step = 2, k_step = 2, src_stride = 2, dst_stride = 4
  // expected-error @below {{negative src_stride}}
  ascend.copy_l12l0a %a_i8, %l1_i8, m_step = 2, k_step = 2, src_stride = -2, dst_stride = 4
  // expected-error @below {{land on the same address}}
  ascend.copy_l12l0b %b_i8, %l1_i8, m_step = 2, k_step = 2, src_stride = 2, dst_stride = 1
  ascend.copy_l12l0b_transpose %b_i8, %l1_i8, m_step = 2, k_step = 2, src_stride = 2, dst_stride = 4
  // expected-error @below {{m_step must be a multiple of 2 to transpose int8_t}}
  ascend.copy_l12l0b_transpose %b_i8, %l1_i8, m_step = 1, k_step = 2, src_stride = 2, dst_stride = 4
  // expected-error @below {{k_step must be a multiple of 2 to transpose float}}
  ascend.copy_l12l0a_transpose %a_f32, %l1_f32, m_step = 2, k_step = 1, src_stride = 2, dst_stride = 4
  ascend.copy_l12l0b_trans %b_i8, %l1_i8, repeat = 2, src_stride = 2, dst_gap = 1
  // expected-error @below {{land on the same address}}
  ascend.copy_l12l0b_trans %b_i8, %l1_i8, repeat = 2, src_stride = 2
  func.return
}
// -----
func.func @to_tables() {
  %bt_f32 = memref.alloc() : memref<512xf32, #ascend.space<bt>>
  %l1_f16 = memref.alloc() : memref<512xf16, #ascend.space<l1>>
  %l1_f32 = memref.alloc() : memref<512xf32, #ascend.space<l1>>
  %fb_i64 = memref.alloc() : memref<512xi64, #ascend.space<fb>>
  %l1_i64 = memref.alloc() : memref<512xi64, #ascend.space<l1>>
  ascend.copy_l12bt %bt_f32, %l1_f16, len_burst = 1, conv_control = 1
  ascend.copy_l12bt %bt_f32, %l1_f32, len_burst = 2
  // expected-error @below {{conv_control converts half}}
  ascend.copy_l12bt %bt_f32, %l1_f32, len_burst = 2, conv_control = 1
  // expected-error @below {{len_burst must be a multiple of 2 for 32-bit data}}
  ascend.copy_l12bt %bt_f32, %l1_f32, len_burst = 1
  // expected-error @below {{dst_gap must be a multiple of 2 for 32-bit data}}
  ascend.copy_l12bt %bt_f32, %l1_f32, len_burst = 2, dst_gap = 1
  // expected-warning @below {{dst_gap must be a multiple of 2}}
  ascend.copy_l12bt %bt_f32, %l1_f16, len_burst = 1, dst_gap = 1
  ascend.copy_l12fb %fb_i64, %l1_i64, len_burst = 2
  // expected-error @below {{several bursts to FB}}
  ascend.copy_l12fb %fb_i64, %l1_i64, len_burst = 2, n_burst = 2
  // expected-error @below {{multiple of 2 for config words}}
  ascend.copy_l12fb %fb_i64, %l1_i64, len_burst = 1
  func.return
}
// -----
func.func @multiply() {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %a_i8 = memref.alloc() : memref<512xi8, #ascend.space<l0a>>
  %b_i8 = memref.alloc() : memref<512xi8, #ascend.space<l0b>>
  %b_f16 = memref.alloc() : memref<512xf16, #ascend.space<l0b>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  ascend.mmad %c_i32, %a_i8, %b_i8, m = 16, k = 4095, n = 16, bias = 64
  // expected-error @below {{k must be in [0, 4095], got 4096}}
  ascend.mmad %c_i32, %a_i8, %b_i8, m = 16, k = 4096, n = 16
  // expected-error @below {{cannot multiply int8_t by half}}
  ascend.mmad %c_i32, %a_i8, %b_f16, m = 16, k = 32, n = 16
  // expected-error @below {{operands accumulate in int32_t, not float}}
  ascend.mmad %c_f32, %a_i8, %b_i8, m = 16, k = 32, n = 16
  // expected-error @below {{bias must be a multiple of 64}}
  ascend.mmad %c_i32, %a_i8, %b_i8, m = 16, k = 32, n = 16, bias = 32
  %one = arith.constant 1 : i8
  %two = arith.constant 2 : i8
  ascend.mmad %c_i32, %a_i8, %b_i8, m = 16, k = 32, n = 16, unit_flag_mode = %two
  // expected-error @below {{unit_flag_mode cannot be 1}}
  ascend.mmad %c_i32, %a_i8, %b_i8, m = 16, k = 32, n = 16, unit_flag_mode = %one
  func.return
}
// -----
func.func @ub(%gm_f16: memref<4096xf16>) {
  %ub_f16 = memref.alloc() : memref<512xf16, #ascend.space<ub>>
  ascend.copy_gm2ub %ub_f16, %gm_f16, burst_count = 2, burst_len = 40, dst_stride = 64
  // expected-error @below {{multiple of 32 or equal burst_len}}
  ascend.copy_gm2ub %ub_f16, %gm_f16, burst_count = 2, burst_len = 40, dst_stride = 48
  // expected-error @below {{land on the same address}}
  ascend.copy_gm2ub %ub_f16, %gm_f16, burst_count = 2, burst_len = 40, dst_stride = 32
  // expected-error @below {{src_stride is 0 with several bursts}}
  ascend.copy_ub2gm %gm_f16, %ub_f16, burst_count = 2, burst_len = 40, dst_stride = 40
  // expected-error @below {{burst_len must be a multiple of 2}}
  ascend.copy_gm2ub %ub_f16, %gm_f16, burst_len = 3
  ascend.copy_gm2ub_align %ub_f16, %gm_f16, burst_len = 4
  ascend.copy_gm2ub_align %ub_f16, %gm_f16, burst_len = 4, left_padding_num = 16
  // expected-error @below {{a padding count is above 16}}
  ascend.copy_gm2ub_align %ub_f16, %gm_f16, burst_len = 4, left_padding_num = 17
  func.return
}
