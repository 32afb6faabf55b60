// RUN: ascend-opt %s -p ascend-lower | filecheck %s

// The vector cores scale each row of A on its way to L1, and take the result's absolute value.
// CHECK-LABEL: @both_directions
// CHECK-SAME:  #ascend.core<mix>

// CHECK:       ascend.get_sub_block_id
// CHECK:       ascend.lock MTE2
// CHECK:       ascend.copy_gm2ub_align %v, %x[{{.*}}], burst_count = 16, burst_len = 64, src_stride = 64, dst_stride = 64
// CHECK:       ascend.copy_gm2ub_align %s, %scales[{{.*}}], {{.*}}burst_len = 32
// CHECK:       ascend.lock V
// CHECK:       ascend.vector rows = 16, columns = 32 ins(%{{.*}}: f16 = %v along mn pitch 32, %{{.*}}: f16 = %s along m pitch 1) outs(%v along mn pitch 32)
// CHECK:       ascend.sync_block_arrive MTE1, [[L1_FREE:[0-9]+]]
// CHECK:       ascend.sync_block_wait MTE3, [[L1_FREE]]
// CHECK:       scf.for %slab
// CHECK:       ascend.copy_ub2l1 %l1[{{.*}}], %v[{{.*}}], burst_count = 16, burst_len = 1, src_gap = 1
// CHECK:       ascend.sync_block_arrive MTE3, [[L1_FULL:[0-9]+]]
// CHECK:       ascend.sync_block_wait MTE1, [[L1_FULL]]
// CHECK:       ascend.sync_block_arrive MTE1, [[L1_FREE]]
// CHECK:       ascend.sync_block_wait FIX, [[UB_FREE:[0-9]+]]
// CHECK:       ascend.copy_l0c %y, %acc, {{.*}}m_size = 32, {{.*}}DUAL_DST_SPLIT_M
// CHECK-NEXT:  ascend.sync_block_arrive FIX, [[UB_FULL:[0-9]+]]
// CHECK:       ascend.sync_block_wait V, [[UB_FULL]]
// CHECK:       ascend.vector rows = 16
// CHECK:       ascend.copy_ub2gm_align
// CHECK-NEXT:  ascend.sync_block_arrive MTE3, [[UB_FREE]]

// The vector cores report to their cube core before a barrier, and wait for it afterwards.
// CHECK:       ascend.sync_pipe ALL
// CHECK-NEXT:  ascend.sync_block_arrive MTE3, 2
// CHECK:       ascend.sync_block_wait S, 2
// CHECK:       ascend.sync_inter_wait S, 0
// CHECK-NEXT:  ascend.sync_block_arrive FIX, 2
// CHECK:       ascend.sync_block_wait S, 2
func.func @both_directions(%x: memref<32x32xf16>, %scales: memref<32xf16>, %out: memref<32x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %v = ascend.tile.alloc : !ascend.tile<32x32xf16, ub>
  ascend.tile.load %v, %x[0, 0]
  %s = ascend.tile.alloc : !ascend.tile<32x1xf16, ub>
  ascend.tile.load %s, %scales[0], transposed = true
  ascend.tile.map ins(%e: f16 = %v, %f: f16 = %s) outs(%v) {
    %p = arith.mulf %e, %f : f16
    ascend.yield %p : f16
  }
  %l1 = ascend.tile.alloc : !ascend.tile<32x32xf16, l1>
  ascend.tile.store %l1, %v
  %a = ascend.tile.alloc : !ascend.tile<32x32xf16, l0a>
  ascend.tile.load %a, %l1
  %b = ascend.tile.alloc : !ascend.tile<32x32xf16, l0b>
  ascend.tile.load %b, %x[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  %y = ascend.tile.alloc : !ascend.tile<32x32xf32, ub>
  ascend.tile.store %y, %acc
  ascend.tile.map ins(%e: f32 = %y) outs(%y) {
    %r = math.absf %e : f32
    ascend.yield %r : f32
  }
  ascend.tile.store %out[0, 0], %y
  ascend.tile.barrier
  func.return
}
