// RUN: not ascend-compile %s 2>&1 | filecheck %s
// RUN: ascend-compile %s --api integer | filecheck %s --check-prefix=INTEGER

func.func @newer() attributes {ascend.core = #ascend.core<aic>} {
  %tile = memref.alloc() : memref<16x16xbf16, #ascend.space<l1>>
  %acc = memref.alloc() : memref<16x16xf32, #ascend.space<l0c>>
  // CHECK: :10:3: error: the portable API lacks a call that sets all four bytes of the channel padding
  // CHECK: fix: compile with --api integer, which needs CANN newer than 9.2.0-beta.1
  // INTEGER: asc_set_gm2l1_padding(7u);
  ascend.set_gm2l1_padding value = 7
  // CHECK: :13:3: error: the portable API lacks a copy of bfloat16_t results to L1
  // INTEGER: asc_copy_l0c2l1(tile, acc,
  ascend.copy_l0c %tile, %acc, n_size = 16, m_size = 16, dst_stride = 256, src_stride = 16, quant_pre_mode = F322BF16
  func.return
}
