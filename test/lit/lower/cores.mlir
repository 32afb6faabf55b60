// RUN: ascend-opt %s -p ascend-lower | filecheck %s

// CHECK: #ascend.core<mix>
// CHECK: %[[CUBE:.*]] = ascend.is_aic
// CHECK: %[[VECTOR:.*]] = ascend.is_aiv
// CHECK: scf.if %[[VECTOR]] {
// CHECK:   ascend.sync_intra_arrive MTE3, 1
// CHECK: scf.if %[[CUBE]] {
// CHECK:   ascend.sync_intra_wait FIX, 1
// CHECK:   ascend.copy_l0c %staged, %acc, n_size = 48, m_size = 30, dst_stride = 48
// CHECK-NEXT: ascend.sync_intra_arrive FIX, 0
// CHECK: scf.if %[[VECTOR]] {
// CHECK:   ascend.sync_intra_wait MTE3, 0
// CHECK-NEXT: ascend.copy_ub2gm_align %out, %staged, burst_count = 30, burst_len = 80, src_stride = 96, dst_stride = 80
// CHECK-NEXT: ascend.sync_intra_arrive MTE3, 1
// CHECK: scf.if %[[CUBE]] {
// CHECK-NEXT: ascend.sync_intra_wait FIX, 1
func.func @through_ub(%a: memref<30x70xf16>, %b: memref<70x40xf16>, %out: memref<30x40xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<30x70xf16, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xf16, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<30x40xf32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  %staged = ascend.tile.alloc : !ascend.tile<30x40xf16, ub>
  ascend.tile.store %staged, %acc
  ascend.tile.store %out[0, 0], %staged
  func.return
}
