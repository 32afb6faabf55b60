// RUN: xdsl-opt %s -t asc | filecheck %s
// These are fragments, which the proofs would refuse; xdsl-opt prints without them.

!tile = memref<64xi32, #ascend.space<l1>>

// CHECK: __aicore__ inline __cbuf__ int32_t* spare_helper(__cbuf__ uint8_t* l1_memory)
// CHECK: return tile;
func.func @spare() -> !tile {
  %tile = memref.alloc() : !tile
  func.return %tile : !tile
}

// CHECK-LABEL: __global__ __mix__(1, 2) void forms_kernel(
// CHECK-SAME: __gm__ int32_t* x, float alpha, int64_t rows)
// CHECK: const uint64_t slopes = 0x10000;
func.func @forms(%x: memref<?x64xi32> {ascend.dims = ["rows"]}, %alpha: f32)
    attributes {ascend.core = #ascend.core<mix>, ascend.blocks = 4} {
  %ping = memref.alloc() : !tile
  %slopes = memref.alloc() : memref<32xf32, #ascend.space<fb_relu>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x64xi32>
  ascend.init

  // A read of CTRL stays where it is, though it has one use.
  // CHECK: const int64_t saved = asc_get_ctrl();
  // CHECK-EMPTY:
  // CHECK-NEXT: asc_set_atomic_add_int();
  // CHECK-NEXT: asc_set_ctrl(static_cast<uint64_t>(saved));
  %saved = ascend.get_ctrl
  ascend.set_atomic_add_int32
  ascend.set_ctrl %saved

  // CHECK: if ASC_IS_AIC {
  // CHECK-NEXT: __cbuf__ int32_t* pong = spare_helper(l1_memory);
  %is_aic = ascend.is_aic
  scf.if %is_aic {
    %pong = func.call @spare() : () -> !tile
    // CHECK: for (int64_t row = 0; row < rows; ++row) {
    // CHECK: asc_copy_gm2l1(reinterpret_cast<__cbuf__ void*>(front), reinterpret_cast<__gm__ void*>(x + row * 64),
    // CHECK: asc_sync_notify(PIPE_MTE2, PIPE_MTE1, static_cast<event_t>(id));
    // CHECK: __cbuf__ int32_t* back_next = front;
    // CHECK-NEXT: front = back;
    // CHECK-NEXT: back = back_next;
    %last:2 = scf.for %row = %c0 to %rows step %c1 iter_args(%front = %ping, %back = %pong) -> (!tile, !tile) {
      %line = memref.subview %x[%row, 0] [1, 64] [1, 1] : memref<?x64xi32> to memref<1x64xi32, strided<[64, 1], offset: ?>>
      ascend.copy_gm2l1 %front, %line, len_burst = 8
      %id = arith.andi %row, %c1 : index
      ascend.sync_notify MTE2, MTE1, %id
      ascend.sync_wait MTE2, MTE1, %id
      scf.yield %back, %front : !tile, !tile
    }

    // The value's type chooses among the overloads.
    // CHECK: asc_fill_value_config config;
    // CHECK: config.blk_num = 8;
    // CHECK: asc_fill_l1(reinterpret_cast<__cbuf__ uint32_t*>(ping), 0u, config);
    ascend.fill_l1 %ping, value = 0, blk_num = 8
    // CHECK: /*dst_frac_gap=*/uint16_t{0},
    %b = memref.alloc() : memref<256xf16, #ascend.space<l0b>>
    %b_l1 = memref.alloc() : memref<256xf16, #ascend.space<l1>>
    ascend.copy_l12l0b_trans %b, %b_l1, repeat = 1, src_stride = 1
    // CHECK: asc_copy_l12fb(reinterpret_cast<__fbuf__ void*>(slopes + 64),
    ascend.copy_l12fb %slopes[16], %ping, len_burst = 1
    // CHECK: asc_set_l0c2gm_relu_alpha(float_bits(alpha));
    // CHECK-NEXT: asc_set_l0c2gm_relu_alpha(0x3dcccccdull /* 0.1f */);
    ascend.set_l0c_copy_relu_alpha alpha = %alpha
    ascend.set_l0c_copy_relu_alpha alpha = 0.1
  }
  func.return
}
// CHECK: extern "C" aclError launch_forms(aclrtStream stream, const int32_t* x, float alpha, int64_t rows)
// CHECK: if (rows < 0 || rows > 0x7fffffff) return ACL_ERROR_INVALID_PARAM;
// CHECK: forms_kernel<<<4, 0, stream>>>(const_cast<int32_t*>(x), alpha, rows);
