// RUN: ascend-opt %s -p ascend-lower | filecheck %s

// A transposed 8-bit load leaves an even number of fractals, so N is rounded up for the multiply.
// CHECK-LABEL: @int8
// CHECK: ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
// CHECK: ascend.set_gm2l1_nz_para dst_nz_c0_stride = 96
// CHECK: ascend.copy_l12l0a {{.*}}, m_step = 2, k_step = 3, src_stride = 2, dst_stride = 2
// CHECK: ascend.copy_l12l0b_transpose {{.*}}, m_step = 6, k_step = 2, src_stride = 6, dst_stride = 4
// CHECK: ascend.mmad {{.*}}, m = 30, k = 70, n = 64,
// CHECK: ascend.set_prequant scale = 0.5, offset = 3
// CHECK: ascend.copy_l0c {{.*}} n_size = 40, m_size = 30, dst_stride = 40, src_stride = 32, quant_pre_mode = REQ8, enable_nz2nd = true{{$}}
func.func @int8(%a: memref<30x70xi8>, %b: memref<70x40xi8>, %out: memref<30x40xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<30x70xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<30x40xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5, offset = 3
  func.return
}

// CHECK-LABEL: @half
// CHECK: %ctrl = ascend.get_ctrl
// CHECK: ascend.set_ctrl
// CHECK: ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
// CHECK: ascend.set_gm2l1_nz_para dst_nz_c0_stride = 80
// CHECK: ascend.copy_l12l0a {{.*}}, m_step = 2, k_step = 5, src_stride = 2, dst_stride = 2
// CHECK: ascend.copy_l12l0b_transpose {{.*}}, m_step = 5, k_step = 3, src_stride = 5, dst_stride = 3
// CHECK: ascend.mmad {{.*}}, m = 30, k = 70, n = 40,
// CHECK: quant_pre_mode = F322BF16, enable_nz2nd = true, unit_flag_mode = ENABLE_UPDATE
// CHECK: ascend.set_ctrl %ctrl
func.func @half(%a: memref<30x70xf16>, %b: memref<70x40xf16>, %out: memref<30x40xbf16>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<30x70xf16, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xf16, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<30x40xf32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}

// CHECK-LABEL: @float
// CHECK: ascend.disable_hf32
// CHECK: ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
// CHECK: ascend.set_gm2l1_nz_para dst_nz_c0_stride = 80
// CHECK: ascend.copy_l12l0a {{.*}}, m_step = 2, k_step = 9, src_stride = 2, dst_stride = 2
// CHECK: ascend.copy_l12l0b_transpose {{.*}}, m_step = 5, k_step = 6, src_stride = 5, dst_stride = 3
// CHECK: ascend.mmad {{.*}}, m = 30, k = 70, n = 40,
func.func @float(%a: memref<30x70xf32>, %b: memref<70x40xf32>, %out: memref<30x40xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<30x70xf32, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xf32, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<30x40xf32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}

// One row stays in Nz, so GEMV stays off.
// CHECK-LABEL: @one_row
// CHECK: ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
// CHECK-NOT: disable_gemv
func.func @one_row(%a: memref<1x70xf16>, %b: memref<70x40xf16>, %out: memref<1x40xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<1x70xf16, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xf16, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<1x40xf32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
