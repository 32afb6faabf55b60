// RUN: xdsl-opt %s -t asc | filecheck %s
// RUN: xdsl-opt %s -t 'asc{api=integer}' | filecheck %s --check-prefix=INTEGER

// CHECK: // Toolkit: CANN 9.1.0 and later.
// INTEGER: // Toolkit: CANN newer than 9.2.0-beta.1.
// CHECK: namespace xdsl_ascend_settings {

// CHECK-LABEL: void settings_kernel(
// CHECK-NOT: loop_size
// CHECK: asc_init();
// CHECK-NEXT: reset_modes();
// CHECK-NEXT: asc_set_l0c_copy_prequant(prequant_word(/*scale=*/0.375f, /*offset=*/-3 & 0x1ff, /*signed=*/true));
// CHECK-NEXT: asc_set_l0c_copy_prequant(prequant_word(/*scale=*/scale, /*offset=*/0, /*signed=*/false));
// CHECK-NEXT: asc_set_l0c2gm_nz2nd(2, 3, 4u);
// CHECK-NEXT: asc_set_l0c2gm_channel_para(channel_para_word(/*src_nz_fractal_stride=*/static_cast<uint16_t>(step)));
// CHECK-NEXT: asc_set_gm2l1_nz_para(nz_para_word(/*matrix_num=*/1, /*dst_nz_n_stride=*/1, /*dst_nz_c0_stride=*/48,
// CHECK: asc_enable_hf32_trans(/*ties_away=*/1);
// CHECK-NEXT: asc_enable_hf32_trans(/*ties_away=*/0);
// INTEGER: asc_set_l0c_copy_prequant(0.375f, -3 & 0x1ff, true);
// INTEGER: asc_set_l0c_copy_nz_para(2, 3, 4u);
// INTEGER: asc_set_hf32_round_mode(asc_hf32_round_mode::NEAREST_AWAY);
func.func @settings(%scale: f32, %step: i32) attributes {ascend.core = #ascend.core<aic>} {
  ascend.init
  ascend.set_prequant scale = 0.375, offset = -3
  ascend.set_prequant scale = %scale, signed = false
  ascend.set_l0c_copy_nz_para matrix_num = 2, src_nz_matrix_stride = 3, dst_matrix_stride = 4
  ascend.set_l0c_copy_channel_para src_nz_fractal_stride = %step
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 48
  ascend.set_hf32_round_mode NEAREST_AWAY
  ascend.set_hf32_round_mode NEAREST_EVEN
  func.return
}

// The loop counts are reset for the copies of a helper too.
func.func @store(%out: memref<8xi32>, %ub: memref<8xi32, #ascend.space<ub>>) {
  ascend.copy_ub2gm_align %out, %ub, burst_len = 32
  func.return
}

// CHECK-LABEL: void through_ub_kernel(
// CHECK: asc_set_gm2ub_loop_size(1, 1);
// CHECK-NEXT: asc_set_ub2gm_loop_size(1, 1);
// CHECK: asc_copy_gm2ub(
func.func @through_ub(%in: memref<8xi32>, %out: memref<8xi32>) attributes {ascend.core = #ascend.core<aiv>} {
  %ub = memref.alloc() : memref<8xi32, #ascend.space<ub>>
  ascend.copy_gm2ub %ub, %in, burst_len = 32
  ascend.sync_pipe ALL
  func.call @store(%out, %ub) : (memref<8xi32>, memref<8xi32, #ascend.space<ub>>) -> ()
  func.return
}

// CHECK-LABEL: void to_int4_kernel(
// CHECK: /*quant_pre_mode=*/26 /* QF322S4_PRE */,
// INTEGER: QuantMode_t::QF322S4_PRE
func.func @to_int4(%out: memref<16x64xi4>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 1024, src_stride = 16, quant_pre_mode = QF322S4_PRE
  func.return
}

// CHECK-LABEL: extern "C" aclError launch_settings(
// CHECK: (void)aclrtGetLastError(ACL_RT_THREAD_LEVEL);
// CHECK-NEXT: xdsl_ascend_settings::settings_kernel<<<1, 0, stream>>>(scale, step);
// CHECK-NEXT: return aclrtGetLastError(ACL_RT_THREAD_LEVEL);
