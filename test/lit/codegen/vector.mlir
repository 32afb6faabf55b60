// RUN: ascend-compile %s | filecheck %s --check-prefixes=CHECK,PORTABLE
// RUN: ascend-compile %s --api typed | filecheck %s --check-prefixes=CHECK,TYPED
// RUN: ascend-check %s | filecheck %s --check-prefix=AGREES

// CHECK:      asc_set_ctrl((old | keep_inf_nan) & ~(saturate_integers | override_casts));
// CHECK:      __simd_vf__ inline void out_vf(
// CHECK:        vector_bool all = asc_create_mask_b32(PAT_ALL);
// CHECK:        for (uint16_t row = 0; row < rows; ++row) {
// PORTABLE:       asc_loadalign_brc(s, scales + row);
// TYPED:          asc_loadalign_brc_elem(s, scales + row);
// CHECK:          uint32_t left = columns;
// CHECK-NEXT:     for (uint16_t part = 0; part < parts; ++part) {
// CHECK-NEXT:       vector_bool tail = asc_update_mask_b32(left);
// PORTABLE:         asc_loadalign_unpack_v2(q, codes + row * 128 + part * 64);
// TYPED:            asc_loadalign_unpack4(q, codes + row * 128 + part * 64);
// CHECK:            asc_float2bfloat16_rn(as_bfloat16, mul, all);
// CHECK-NEXT:       asc_storealign_pack(reinterpret_cast<__ubuf__ uint32_t*>(out + row * 112 + part * 64),
// CHECK:            asc_select(kept, mul, neutral, tail);
// CHECK-NEXT:       asc_max(gathered, gathered, kept, all);
// CHECK:          asc_storealign_1st(peaks + row, reduce_max);
// CHECK:      __global__ __vector__ void
// CHECK:        asc_set_gm2ub_loop_size(1, 1);
// CHECK-NEXT:   asc_set_ub2gm_loop_size(1, 1);
// CHECK:        const uint64_t saved_ctrl = set_vector_modes();
// CHECK-NEXT:   out_vf(out, peaks, codes, scales);
// CHECK-NEXT:   asc_set_ctrl(saved_ctrl);

// AGREES: the emitted source
func.func @dequantise(%x: memref<8x100xi8>, %scale: memref<8xf32>, %y: memref<8x100xbf16>,
    %top: memref<8xf32>) attributes {ascend.core = #ascend.core<aiv>} {
  ascend.init
  %codes = memref.alloc() : memref<8x128xi8, #ascend.space<ub>>
  %scales = memref.alloc() : memref<8xf32, #ascend.space<ub>>
  %out = memref.alloc() : memref<8x112xbf16, #ascend.space<ub>>
  %peaks = memref.alloc() : memref<8xf32, #ascend.space<ub>>
  ascend.copy_gm2ub_align %codes, %x, burst_count = 8, burst_len = 100, src_stride = 100, dst_stride = 128
  ascend.copy_gm2ub_align %scales, %scale, burst_len = 32
  ascend.sync_notify MTE2, V, 0
  ascend.sync_wait MTE2, V, 0
  ascend.vector rows = 8, columns = 100
      ins(%q: i8 = %codes along mn pitch 128, %s: f32 = %scales along m)
      outs(%out along mn pitch 112, %peaks along m reduce max) {
    %f = arith.sitofp %q : i8 to f32
    %p = arith.mulf %f, %s : f32
    %h = arith.truncf %p : f32 to bf16
    ascend.yield %h, %p : bf16, f32
  }
  ascend.sync_notify V, MTE3, 0
  ascend.sync_wait V, MTE3, 0
  ascend.copy_ub2gm_align %y, %out, burst_count = 8, burst_len = 200, src_stride = 224, dst_stride = 200
  ascend.copy_ub2gm_align %top, %peaks, burst_len = 32
  func.return
}
