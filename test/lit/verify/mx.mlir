// RUN: ascend-opt %s -p ascend-verify-memory,ascend-verify-sync --split-input-file --verify-diagnostics

// This loop is too long to walk, so the kernel passes only by proof.
func.func @scales_before_their_operand(%x: memref<16x64xf8E5M2>, %s: memref<16x2xf8E8M0FNU>)
    attributes {ascend.core = #ascend.core<aic>} {
  %x_l1 = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l1>>
  %s_l1 = memref.alloc() : memref<16x2xf8E8M0FNU, #ascend.space<l1>>
  %a = memref.alloc() : memref<32x64xf8E5M2, #ascend.space<l0a>>
  %b = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l0b>>
  %c = memref.alloc() : memref<16x16xf32, #ascend.space<l0c>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %many = arith.constant 100000 : index
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 1
  ascend.copy_gm2l1_dn2nz %s_l1, %s, loop1_src_stride = 2, n_value = 1, d_value = 16
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %x_l1, %x, loop1_src_stride = 64, n_value = 16, d_value = 64
  ascend.sync_pipe ALL
  ascend.copy_l12l0b %b, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b_mx %b, %s_l1, x_step = 1, y_step = 1, src_stride = 1, dst_stride = 1
  scf.for %i = %c0 to %many step %c1 {
    ascend.copy_l12l0a_mx %a, %s_l1, x_step = 1, y_step = 1, src_stride = 1, dst_stride = 1
    ascend.copy_l12l0a %a, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
    ascend.sync_pipe ALL
    ascend.mmad_mx %c, %a, %b, m = 16, k = 64, n = 16, c_matrix_init_val = true
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
func.func @forgotten(%x: memref<16x64xf8E5M2>, %s: memref<16x2xf8E8M0FNU>)
    attributes {ascend.core = #ascend.core<aic>} {
  %x_l1 = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l1>>
  %s_l1 = memref.alloc() : memref<16x2xf8E8M0FNU, #ascend.space<l1>>
  %a = memref.alloc() : memref<32x64xf8E5M2, #ascend.space<l0a>>
  %b = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l0b>>
  %c = memref.alloc() : memref<16x16xf32, #ascend.space<l0c>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %many = arith.constant 3 : index
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 1
  ascend.copy_gm2l1_dn2nz %s_l1, %s, loop1_src_stride = 2, n_value = 1, d_value = 16
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %x_l1, %x, loop1_src_stride = 64, n_value = 16, d_value = 64
  ascend.sync_pipe ALL
  ascend.copy_l12l0b %b, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b_mx %b, %s_l1, x_step = 1, y_step = 1, src_stride = 1, dst_stride = 1
  scf.for %i = %c0 to %many step %c1 {
    ascend.copy_l12l0a %a, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
    ascend.sync_pipe ALL
    // expected-error @below {{mmad_mx reads 'a' in L0A_MX, but none were loaded for this operand}}
    ascend.mmad_mx %c, %a, %b, m = 16, k = 64, n = 16, c_matrix_init_val = true
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
func.func @stale(%x: memref<16x64xf8E5M2>, %s: memref<16x2xf8E8M0FNU>)
    attributes {ascend.core = #ascend.core<aic>} {
  %x_l1 = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l1>>
  %s_l1 = memref.alloc() : memref<16x2xf8E8M0FNU, #ascend.space<l1>>
  %a = memref.alloc() : memref<32x64xf8E5M2, #ascend.space<l0a>>
  %b = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l0b>>
  %c = memref.alloc() : memref<16x16xf32, #ascend.space<l0c>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %many = arith.constant 3 : index
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 1
  ascend.copy_gm2l1_dn2nz %s_l1, %s, loop1_src_stride = 2, n_value = 1, d_value = 16
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %x_l1, %x, loop1_src_stride = 64, n_value = 16, d_value = 64
  ascend.sync_pipe ALL
  ascend.copy_l12l0b %b, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b_mx %b, %s_l1, x_step = 1, y_step = 1, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0a_mx %a, %s_l1, x_step = 1, y_step = 1, src_stride = 1, dst_stride = 1
  scf.for %i = %c0 to %many step %c1 {
    // expected-note @below {{replaces the operand here, and leaves the scales of the one before}}
    ascend.copy_l12l0a %a, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
    ascend.sync_pipe ALL
    // expected-error @below {{mmad_mx reads 'a' in L0A_MX, but none were loaded for this operand}}
    ascend.mmad_mx %c, %a, %b, m = 16, k = 64, n = 16, c_matrix_init_val = true
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
func.func @scales_after_the_barrier(%x: memref<16x64xf8E5M2>, %s: memref<16x2xf8E8M0FNU>)
    attributes {ascend.core = #ascend.core<aic>} {
  %x_l1 = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l1>>
  %s_l1 = memref.alloc() : memref<16x2xf8E8M0FNU, #ascend.space<l1>>
  %a = memref.alloc() : memref<32x64xf8E5M2, #ascend.space<l0a>>
  %b = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l0b>>
  %c = memref.alloc() : memref<16x16xf32, #ascend.space<l0c>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %many = arith.constant 3 : index
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 1
  ascend.copy_gm2l1_dn2nz %s_l1, %s, loop1_src_stride = 2, n_value = 1, d_value = 16
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %x_l1, %x, loop1_src_stride = 64, n_value = 16, d_value = 64
  ascend.sync_pipe ALL
  ascend.copy_l12l0b %b, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b_mx %b, %s_l1, x_step = 1, y_step = 1, src_stride = 1, dst_stride = 1
  scf.for %i = %c0 to %many step %c1 {
    ascend.copy_l12l0a %a, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
    ascend.sync_pipe ALL
    // expected-note @below {{copy_l12l0a_mx writes it here}}
    ascend.copy_l12l0a_mx %a, %s_l1, x_step = 1, y_step = 1, src_stride = 1, dst_stride = 1
    // expected-error @below {{mmad_mx reads 'a' in L0A_MX while copy_l12l0a_mx on MTE1 may be writing it}}
    ascend.mmad_mx %c, %a, %b, m = 16, k = 64, n = 16, c_matrix_init_val = true
    ascend.sync_pipe ALL
  }
  func.return
}
// -----
func.func @misaligned(%x: memref<16x64xf8E5M2>, %s: memref<16x2xf8E8M0FNU>)
    attributes {ascend.core = #ascend.core<aic>} {
  %x_l1 = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l1>>
  %s_l1 = memref.alloc() : memref<16x2xf8E8M0FNU, #ascend.space<l1>>
  %a = memref.alloc() : memref<32x64xf8E5M2, #ascend.space<l0a>>
  %b = memref.alloc() : memref<16x64xf8E5M2, #ascend.space<l0b>>
  %c = memref.alloc() : memref<16x16xf32, #ascend.space<l0c>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %many = arith.constant 3 : index
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 1
  ascend.copy_gm2l1_dn2nz %s_l1, %s, loop1_src_stride = 2, n_value = 1, d_value = 16
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %x_l1, %x, loop1_src_stride = 64, n_value = 16, d_value = 64
  ascend.sync_pipe ALL
  ascend.copy_l12l0b %b, %x_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b_mx %b, %s_l1, x_step = 1, y_step = 1, src_stride = 1, dst_stride = 1
  scf.for %i = %c0 to %many step %c1 {
    // expected-error @below {{a_matrix is at byte 512 of L0A, but fp8 with MX scales must be aligned to 1024}}
    ascend.mmad_mx %c, %a[512], %b, m = 16, k = 64, n = 16, c_matrix_init_val = true
    ascend.sync_pipe ALL
  }
  func.return
}
