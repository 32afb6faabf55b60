// RUN: ascend-opt %s --split-input-file --verify-diagnostics

func.func @mixed_fp4(%c: memref<4096xf32, #ascend.space<l0c>>,
    %a: memref<4096xf4E2M1FN, #ascend.space<l0a>>,
    %b: memref<4096x!ascend.e1m2, #ascend.space<l0b>>) {
  ascend.mmad_mx %c, %a, %b, m = 1, k = 64, n = 16
  func.return
}
// -----
func.func @half_a_pair(%c: memref<4096xf32, #ascend.space<l0c>>,
    %a: memref<4096xf8E5M2, #ascend.space<l0a>>,
    %b: memref<4096xf8E5M2, #ascend.space<l0b>>) {
  // expected-error @below {{k must be a multiple of 64, got 96}}
  ascend.mmad_mx %c, %a, %b, m = 16, k = 96, n = 16
  func.return
}
// -----
func.func @fp8_by_fp4(%c: memref<4096xf32, #ascend.space<l0c>>,
    %a: memref<4096xf8E5M2, #ascend.space<l0a>>,
    %b: memref<4096xf4E2M1FN, #ascend.space<l0b>>) {
  // expected-error @below {{the cube cannot multiply fp8_e5m2_t by fp4x2_e2m1_t}}
  ascend.mmad_mx %c, %a, %b, m = 16, k = 64, n = 16
  func.return
}
// -----
func.func @fp4_without_scales(%c: memref<4096xf32, #ascend.space<l0c>>,
    %a: memref<4096xf8E5M2, #ascend.space<l0a>>,
    %b: memref<4096xf4E2M1FN, #ascend.space<l0b>>) {
  // expected-error @below {{b_matrix holds fp4x2_e2m1_t}}
  ascend.mmad %c, %a, %b, m = 16, k = 64, n = 16
  func.return
}
// -----
func.func @gemv(%c: memref<4096xf32, #ascend.space<l0c>>,
    %a: memref<4096xf8E5M2, #ascend.space<l0a>>,
    %b: memref<4096xf8E5M2, #ascend.space<l0b>>) {
  // expected-error @below {{the layout of MX scales in GEMV mode is not documented}}
  ascend.mmad_mx %c, %a, %b, m = 1, k = 64, n = 16, disable_gemv = false
  func.return
}
// -----
func.func @half_a_square(%a: memref<4096xf4E2M1FN, #ascend.space<l0a>>, %x: memref<4096xf4E2M1FN, #ascend.space<l1>>) {
  // expected-error @below {{m_step must be a multiple of 4 to transpose fp4x2_e2m1_t, got 2}}
  ascend.copy_l12l0a_transpose %a, %x, m_step = 2, k_step = 1, src_stride = 4, dst_stride = 4
  func.return
}
// -----
func.func @transposed_bytes(%a: memref<4096xf4E2M1FN, #ascend.space<l1>>, %x: memref<4096xf4E2M1FN>) {
  // expected-error @below {{would transpose the bytes of fp4x2_e2m1_t, not its elements}}
  ascend.copy_gm2l1_dn2nz %a, %x, loop1_src_stride = 32, n_value = 32, d_value = 32
  func.return
}
