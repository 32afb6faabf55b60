// RUN: ascend-opt %s -p ascend-verify-memory --split-input-file --verify-diagnostics

func.func @fits() attributes {ascend.core = #ascend.core<aic>} {
  %other = memref.alloc() : memref<16x16xf16, #ascend.space<l0b>>
  %b_l0 = memref.alloc() : memref<128x240xf16, #ascend.space<l0b>>
  func.return
}
// -----
func.func @all_of_b_in_l0b() attributes {ascend.core = #ascend.core<aic>} {
  %other = memref.alloc() : memref<16x16xf16, #ascend.space<l0b>>
  // expected-error @below {{the arrays in L0B need 131584 bytes of 65536: 'other' 512, 'b_l0' 131072}}
  %b_l0 = memref.alloc() : memref<128x512xf16, #ascend.space<l0b>>
  func.return
}
// -----
func.func @aligned_buffer() attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() {ascend.address = 512} : memref<512xi8, #ascend.space<l0a>>
  func.return
}
// -----
func.func @misaligned_buffer() attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{'a_l0' is at byte 32 of L0A, which is not a multiple of 512}}
  %a_l0 = memref.alloc() {ascend.address = 32} : memref<512xi8, #ascend.space<l0a>>
  func.return
}
// -----
func.func @loop_stays_inside(%a: memref<1000000x512xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c512 = arith.constant 512 : index
  %c512000000 = arith.constant 512000000 : index
  %tile = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  scf.for %at = %c0 to %c512000000 step %c512 {
    ascend.copy_gm2l1 %tile, %a[%at], len_burst = 16
  }
  func.return
}
// -----
func.func @last_pass_leaves(%a: memref<999999x512xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c512 = arith.constant 512 : index
  %c512000000 = arith.constant 512000000 : index
  %tile = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  scf.for %at = %c0 to %c512000000 step %c512 {
    // expected-error @below {{of 'a' in GM, which has}}
    ascend.copy_gm2l1 %tile, %a[%at], len_burst = 16
  }
  func.return
}
// -----
func.func @blocks_stay_inside(%a: memref<32x512xi8>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32} {
  %c512 = arith.constant 512 : index
  %tile = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %i = ascend.block_idx
  %at = arith.muli %i, %c512 : index
  ascend.copy_gm2l1 %tile, %a[%at], len_burst = 16
  func.return
}
// -----
func.func @last_block_leaves(%a: memref<31x512xi8>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32} {
  %c512 = arith.constant 512 : index
  %tile = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %i = ascend.block_idx
  %at = arith.muli %i, %c512 : index
  // expected-error @below {{of 'a' in GM, which has}}
  ascend.copy_gm2l1 %tile, %a[%at], len_burst = 16
  func.return
}
// -----
func.func @aligned_slots(%a: memref<512xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c512 = arith.constant 512 : index
  %c1024 = arith.constant 1024 : index
  %tile = memref.alloc() : memref<4096xi8, #ascend.space<l1>>
  scf.for %at = %c0 to %c1024 step %c512 {
    ascend.copy_gm2l1 %tile[%at], %a, len_burst = 16
  }
  func.return
}
// -----
func.func @second_slot_misaligned(%a: memref<512xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c528 = arith.constant 528 : index
  %c1024 = arith.constant 1024 : index
  %tile = memref.alloc() : memref<4096xi8, #ascend.space<l1>>
  scf.for %at = %c0 to %c1024 step %c528 {
    // expected-error @below {{dst is at byte 528 of L1, which is not a multiple of 32}}
    ascend.copy_gm2l1 %tile[%at], %a, len_burst = 16
  }
  func.return
}
// -----
func.func @computed_operand_fits() attributes {ascend.core = #ascend.core<aic>} {
  %c1 = arith.constant 1 : index
  %c2097152 = arith.constant 2097152 : index
  scf.for %count = %c1 to %c2097152 step %c1 {
    ascend.set_gm2l1_loop_size loop1_size = %count
  }
  func.return
}
// -----
func.func @computed_operand_is_cut() attributes {ascend.core = #ascend.core<aic>} {
  %c1 = arith.constant 1 : index
  %c2097153 = arith.constant 2097153 : index
  scf.for %count = %c1 to %c2097153 step %c1 {
    // expected-error @below {{loop1_size must be in [0, 2097151], got 2097152}}
    ascend.set_gm2l1_loop_size loop1_size = %count
  }
  func.return
}
// -----
func.func @any_number_of_rows(%a: memref<?x64xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %tile = memref.alloc() : memref<64x64xi8, #ascend.space<l1>>
  %rows = memref.dim %a, %c0 : memref<?x64xi8>
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  scf.for %row = %c0 to %rows step %c64 {
    %left = arith.subi %rows, %row : index
    %count = arith.minsi %left, %c64 : index
    %at = arith.muli %row, %c64 : index
    ascend.copy_gm2l1_nd2nz %tile, %a[%at], loop1_src_stride = 64, n_value = %count, d_value = 64
  }
  func.return
}
// -----
func.func @only_multiples_of_64_rows(%a: memref<?x64xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %tile = memref.alloc() : memref<64x64xi8, #ascend.space<l1>>
  %rows = memref.dim %a, %c0 : memref<?x64xi8>
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  scf.for %row = %c0 to %rows step %c64 {
    %left = arith.subi %rows, %row : index
    %count = arith.minsi %left, %c64 : index
    %at = arith.muli %row, %c64 : index
    // expected-error @below {{reads bytes 0 to 4095 of 'a' in GM, which has 64, when a_0_dim0 = 1}}
    ascend.copy_gm2l1_nd2nz %tile, %a[%at], loop1_src_stride = 64, n_value = 64, d_value = 64
  }
  func.return
}
// -----
func.func @one_row_with_a_k_tail(%a: memref<16x128xf16>, %b: memref<32x128xf16>, %out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<16x128xf16, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<32x128xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<16x128xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<32x128xf16, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x32xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 256, n_value = 1, d_value = 72
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 256, n_value = 32, d_value = 72
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 5, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 5, src_stride = 2, dst_stride = 2
  ascend.mmad %acc, %a_l0, %b_l0, m = 1, k = 72, n = 32, c_matrix_init_val = true
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 1, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}
// -----
func.func @pitch_of_the_allocation(%a: memref<16x128xf16>, %b: memref<32x128xf16>, %out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<16x128xf16, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<32x128xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<16x128xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<32x128xf16, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x32xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 256, n_value = 16, d_value = 64
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 256, n_value = 32, d_value = 64
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 4, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 4, src_stride = 2, dst_stride = 2
  // expected-note @below {{written here}}
  ascend.mmad %acc, %a_l0, %b_l0, m = 16, k = 64, n = 32, c_matrix_init_val = true
  ascend.set_l0c_copy_nz_para
  // expected-error @below {{assumes a pitch of 64 rows in 'acc' in L0C, but it was written with 16}}
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 64, enable_nz2nd = true
  func.return
}
// -----
func.func @l1_read_at_another_pitch(%a: memref<16x128xf16>, %b: memref<32x128xf16>, %out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<16x128xf16, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<32x128xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<16x128xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<32x128xf16, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x32xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 256, n_value = 16, d_value = 64
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  // expected-note @below {{written here}}
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 256, n_value = 32, d_value = 64
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 4, src_stride = 1, dst_stride = 1
  // expected-error @below {{assumes a pitch of 16 rows in 'b_l1' in L1, but it was written with 32}}
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 4, src_stride = 1, dst_stride = 2
  ascend.mmad %acc, %a_l0, %b_l0, m = 16, k = 64, n = 32, c_matrix_init_val = true
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}
// -----
func.func @gemv_of_blocks(%a: memref<16x128xf16>, %b: memref<32x128xf16>, %out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<16x128xf16, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<32x128xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<16x128xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<32x128xf16, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x32xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 256, n_value = 1, d_value = 64
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 256, n_value = 32, d_value = 64
  // expected-note @below {{written here}}
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 4, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 4, src_stride = 2, dst_stride = 2
  // expected-error @below {{reads 'a_l0' in L0A as a plain row, but it was loaded as Nz}}
  ascend.mmad %acc, %a_l0, %b_l0, m = 1, k = 64, n = 32, disable_gemv = false, c_matrix_init_val = true
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 1, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}
// -----
func.func @k_past_what_was_loaded(%a: memref<16x128xf16>, %b: memref<32x128xf16>, %out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<16x128xf16, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<32x128xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<16x128xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<32x128xf16, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x32xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 256, n_value = 16, d_value = 64
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 256, n_value = 32, d_value = 72
  // expected-note @below {{copy_l12l0a reads them here, from 'a_l1' in L1}}
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 5, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 5, src_stride = 2, dst_stride = 2
  ascend.mmad %acc, %a_l0, %b_l0, m = 16, k = 72, n = 32, c_matrix_init_val = true
  ascend.set_l0c_copy_nz_para
  // expected-error @below {{depends on bytes that nothing wrote}}
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}
// -----
func.func @accumulator_never_started(%a: memref<16x128xf16>, %b: memref<32x128xf16>, %out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<16x128xf16, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<32x128xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<16x128xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<32x128xf16, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x32xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 256, n_value = 16, d_value = 64
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 256, n_value = 32, d_value = 64
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 4, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 4, src_stride = 2, dst_stride = 2
  // expected-note @below {{mmad reads them here, from 'acc' in L0C}}
  ascend.mmad %acc, %a_l0, %b_l0, m = 16, k = 64, n = 32
  ascend.set_l0c_copy_nz_para
  // expected-error @below {{depends on bytes that nothing wrote}}
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}
// -----
func.func @two_accumulators(%a: memref<16x128xf16>, %b: memref<32x128xf16>, %out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<16x128xf16, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<32x128xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<16x128xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<32x128xf16, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x32xf32, #ascend.space<l0c>>
  %other = memref.alloc() {ascend.address = 8192} : memref<16x32xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 256, n_value = 16, d_value = 64
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 256, n_value = 32, d_value = 64
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 4, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 4, src_stride = 2, dst_stride = 2
  ascend.mmad %acc, %a_l0, %b_l0, m = 16, k = 64, n = 32, c_matrix_init_val = true
  ascend.mmad %other, %a_l0, %b_l0, m = 16, k = 64, n = 32, c_matrix_init_val = true
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}
// -----
func.func @two_accumulators_at_one_address(%a: memref<16x128xf16>, %b: memref<32x128xf16>, %out: memref<16x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l1 = memref.alloc() : memref<16x128xf16, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<32x128xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<16x128xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<32x128xf16, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x32xf32, #ascend.space<l0c>>
  %other = memref.alloc() {ascend.address = 0} : memref<16x32xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 256, n_value = 16, d_value = 64
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 256, n_value = 32, d_value = 64
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 4, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 4, src_stride = 2, dst_stride = 2
  ascend.mmad %acc, %a_l0, %b_l0, m = 16, k = 64, n = 32, c_matrix_init_val = true
  // expected-note @below {{overwritten here}}
  ascend.mmad %other, %a_l0, %b_l0, m = 16, k = 64, n = 32, c_matrix_init_val = true
  ascend.set_l0c_copy_nz_para
  // expected-error @below {{reads 'acc' in L0C, whose bytes were last written as 'other' in L0C}}
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  func.return
}

// -----

func.func @copies_inside_ub(%x: memref<256xf32>) attributes {ascend.core = #ascend.core<aiv>} {
  %ub = memref.alloc() : memref<256xf32, #ascend.space<ub>>
  ascend.copy_gm2ub %ub, %x, burst_len = 1024
  ascend.sync_pipe ALL
  // Neighbours, alternate blocks, and a copy onto itself.
  ascend.copy_ub2ub %ub[32], %ub, burst_len = 4
  ascend.sync_pipe ALL
  ascend.copy_ub2ub %ub[8], %ub, burst_count = 4, burst_len = 1, src_gap = 1, dst_gap = 1
  ascend.sync_pipe ALL
  ascend.copy_ub2ub %ub, %ub, burst_len = 4
  ascend.sync_pipe ALL
  // expected-error @below {{dst overlaps src, and the order in which the blocks move is undefined}}
  ascend.copy_ub2ub %ub[24], %ub, burst_len = 4
  func.return
}

// -----

func.func @copy_reaches_its_source_in_one_iteration(%x: memref<2048xf32>)
    attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c2000 = arith.constant 2000 : index
  %ub = memref.alloc() : memref<2048xf32, #ascend.space<ub>>
  ascend.copy_gm2ub %ub, %x, burst_len = 8192
  scf.for %at = %c0 to %c2000 step %c16 {
    ascend.sync_pipe ALL
    // expected-error @below {{dst overlaps src}}
    ascend.copy_ub2ub %ub[%at], %ub[1000], burst_len = 2
  }
  func.return
}
