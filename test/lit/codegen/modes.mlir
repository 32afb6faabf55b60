// RUN: xdsl-opt %s -t 'asc{api=integer}' | filecheck %s --check-prefixes=CHECK,INTEGER
// RUN: xdsl-opt %s -t 'asc{api=typed}' | filecheck %s --check-prefixes=CHECK,TYPED
// These are fragments, which the proofs would refuse; xdsl-opt prints without them.

// CHECK-LABEL: void qf322hif8_pre_kernel(
// CHECK: __gm__ hifloat8_t* out = reinterpret_cast<__gm__ hifloat8_t*>(out_bits);
// CHECK: __cc__ float* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, 0, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QF322HIF8_PRE),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QF322HIF8_PRE,
func.func @qf322hif8_pre(%out: memref<16x128x!ascend.hif8>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QF322HIF8_PRE, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void qf322hif8_pre_hybrid_kernel(
// CHECK: __gm__ hifloat8_t* out = reinterpret_cast<__gm__ hifloat8_t*>(out_bits);
// CHECK: __cc__ float* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, 0, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QF322HIF8_PRE_HYBRID),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QF322HIF8_PRE_HYBRID,
func.func @qf322hif8_pre_hybrid(%out: memref<16x128x!ascend.hif8>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QF322HIF8_PRE_HYBRID, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void req8_kernel(
// CHECK: __cc__ int32_t* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, -3 & 0x1ff, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::REQ8),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::REQ8,
func.func @req8(%out: memref<16x128xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = -3
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = REQ8, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void deqf16_kernel(
// CHECK: __gm__ half* out = reinterpret_cast<__gm__ half*>(out_bits);
// CHECK: __cc__ int32_t* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, 0, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::DEQF16),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::DEQF16,
func.func @deqf16(%out: memref<16x128xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = DEQF16, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void qf322fp8_pre_kernel(
// CHECK: __gm__ fp8_e4m3fn_t* out = reinterpret_cast<__gm__ fp8_e4m3fn_t*>(out_bits);
// CHECK: __cc__ float* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, 0, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QF322FP8_PRE),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QF322FP8_PRE,
func.func @qf322fp8_pre(%out: memref<16x128xf8E4M3FN>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QF322FP8_PRE, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void qf322f32_pre_kernel(
// CHECK: __cc__ float* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, 0, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QF322F32_PRE),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QF322F32_PRE,
func.func @qf322f32_pre(%out: memref<16x128xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QF322F32_PRE, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void req4_kernel(
// CHECK: __cc__ int32_t* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, -3 & 0x1ff, true);
// CHECK: asc_copy_l0c2gm(reinterpret_cast<__gm__ int4b_t*>(out), acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::REQ4),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::REQ4,
func.func @req4(%out: memref<16x128xi4>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = -3
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = REQ4, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void qf322b8_pre_kernel(
// CHECK: __cc__ float* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, -3 & 0x1ff, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QF322B8_PRE),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QF322B8_PRE,
func.func @qf322b8_pre(%out: memref<16x128xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = -3
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QF322B8_PRE, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void qf322s4_pre_kernel(
// CHECK: __cc__ float* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, -3 & 0x1ff, true);
// CHECK: asc_copy_l0c2gm(reinterpret_cast<__gm__ int4b_t*>(out), acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QF322S4_PRE),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QF322S4_PRE,
func.func @qf322s4_pre(%out: memref<16x128xi4>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = -3
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QF322S4_PRE, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void qf322f16_pre_kernel(
// CHECK: __gm__ half* out = reinterpret_cast<__gm__ half*>(out_bits);
// CHECK: __cc__ float* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, 0, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QF322F16_PRE),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QF322F16_PRE,
func.func @qf322f16_pre(%out: memref<16x128xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QF322F16_PRE, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void qf322bf16_pre_kernel(
// CHECK: __gm__ bfloat16_t* out = reinterpret_cast<__gm__ bfloat16_t*>(out_bits);
// CHECK: __cc__ float* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, 0, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QF322BF16_PRE),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QF322BF16_PRE,
func.func @qf322bf16_pre(%out: memref<16x128xbf16>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QF322BF16_PRE, enable_nz2nd = true
  func.return
}

// CHECK-LABEL: void qs322bf16_pre_kernel(
// CHECK: __gm__ bfloat16_t* out = reinterpret_cast<__gm__ bfloat16_t*>(out_bits);
// CHECK: __cc__ int32_t* acc =
// CHECK: asc_set_l0c_copy_prequant(0.375f, 0, true);
// CHECK: asc_copy_l0c2gm(out, acc, /*n_size=*/64, /*m_size=*/16,
// INTEGER: /*quant_pre_mode=*/static_cast<uint64_t>(QuantMode_t::QS322BF16_PRE),
// TYPED: /*quant_pre_mode=*/asc_quant_mode::QS322BF16_PRE,
func.func @qs322bf16_pre(%out: memref<16x128xbf16>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<16x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.set_prequant scale = 0.375, offset = 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 16, dst_stride = 128, src_stride = 16, quant_pre_mode = QS322BF16_PRE, enable_nz2nd = true
  func.return
}
