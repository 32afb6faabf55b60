// RUN: ascend-opt %s -p ascend-lower | filecheck %s

// Scales travel in pairs, from either layout. K = 70 is padded to 128 before L1 is handed on:
// by one slab where it runs along the columns, and by 58 rows of each slab where it does not.
// CHECK:      ascend.lock MTE2, [[L1:[0-9]+]]
// CHECK-NEXT: ascend.set_gm2l1_nz_para dst_nz_c0_stride = 2
// CHECK-NEXT: ascend.copy_gm2l1_dn2nz %xs_l1, %xs, loop1_src_stride = 4, n_value = 2, d_value = 40
// CHECK-NEXT: ascend.copy_gm2l1_nd2nz %ws_l1, %ws, loop1_src_stride = 100, n_value = 2, d_value = 50
// CHECK:      ascend.fill_l1 %x_l1[4608], value = 0, blk_num = 48
// CHECK:      ascend.fill_l1 %w_l1[2240], value = 0, repeat = 2, blk_num = 58, dst_gap = 70
// CHECK-NEXT: ascend.unlock MTE2, [[L1]]
// CHECK:      ascend.copy_l12l0a %a, %x_l1, m_step = 3, k_step = 4, src_stride = 3, dst_stride = 3
// CHECK-NEXT: ascend.copy_l12l0a_mx %a, %xs_l1, x_step = 3, y_step = 2, src_stride = 2, dst_stride = 2
// CHECK-NEXT: ascend.copy_l12l0b_transpose %b, %w_l1, m_step = 8, k_step = 2, src_stride = 8, dst_stride = 4
// CHECK-NEXT: ascend.copy_l12l0b_mx %b, %ws_l1, x_step = 4, y_step = 2, src_stride = 2, dst_stride = 2
// CHECK:      ascend.mmad_mx %acc, %a, %b, m = 40, k = 128, n = 50
func.func @mxfp8(%x: memref<40x70xf8E4M3FN>, %xs: memref<40x4xf8E8M0FNU>,
                 %w: memref<70x50xf8E5M2>, %ws: memref<2x50x2xf8E8M0FNU>, %out: memref<40x50xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  %xs_l1 = ascend.tile.alloc : !ascend.tile<40x4xf8E8M0FNU, l1>
  ascend.tile.load %xs_l1, %xs[0, 0]
  %ws_l1 = ascend.tile.alloc : !ascend.tile<50x4xf8E8M0FNU, l1>
  ascend.tile.load %ws_l1, %ws[0, 0], nz = true
  %a = ascend.tile.alloc : !ascend.tile<40x70xf8E4M3FN, l0a>
  ascend.tile.load %a, %x[0, 0], scales = %xs_l1
  %b = ascend.tile.alloc : !ascend.tile<70x50xf8E5M2, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %ws_l1
  %acc = ascend.tile.alloc : !ascend.tile<40x50xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
