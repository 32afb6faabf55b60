// RUN: ascend-opt %s -p ascend-verify-sync --split-input-file --verify-diagnostics

func.func @events_both_ways(%a: memref<64x64xf16>, %depth: index) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %a_l1 = memref.alloc() : memref<64x64xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<64x64xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x64xf16, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<64x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  ascend.sync_notify MTE1, MTE2, 0
  ascend.sync_notify M, MTE1, 0
  scf.for %k = %c0 to %depth step %c64 {
    ascend.sync_wait MTE1, MTE2, 0
    ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 128, n_value = 64, d_value = 64
    ascend.sync_notify MTE2, MTE1, 0
    ascend.sync_wait MTE2, MTE1, 0
    ascend.sync_wait M, MTE1, 0
    ascend.copy_l12l0a %a_l0, %a_l1, m_step = 4, k_step = 4, src_stride = 4, dst_stride = 4
    ascend.sync_notify MTE1, MTE2, 0
    ascend.sync_notify MTE1, M, 0
    ascend.sync_wait MTE1, M, 0
    ascend.mmad %acc, %a_l0, %b_l0, m = 64, k = 64, n = 64
    ascend.sync_notify M, MTE1, 0
  }
  ascend.sync_wait MTE1, MTE2, 0
  ascend.sync_wait M, MTE1, 0
  func.return
}
// -----
func.func @forward_events_only(%a: memref<64x64xf16>, %depth: index) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %a_l1 = memref.alloc() : memref<64x64xf16, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<64x64xf16, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x64xf16, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<64x64xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  scf.for %k = %c0 to %depth step %c64 {
    // expected-error @below {{writes 'a_l1' in L1 while copy_l12l0a on MTE1 may be reading it}}
    // expected-fix @below {{an event from MTE1 to MTE2}}
    // expected-error @below {{while copy_gm2l1_nd2nz on MTE2 may be writing it}}
    // expected-note @below {{copy_gm2l1_nd2nz writes it here}}
    ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 128, n_value = 64, d_value = 64
    // expected-warning @below {{may be set again before its previous wait}}
    ascend.sync_notify MTE2, MTE1, 0
    // expected-note @below {{this wait may not have run yet}}
    ascend.sync_wait MTE2, MTE1, 0
    // expected-note @below {{copy_l12l0a reads it here}}
    // expected-error @below {{writes 'a_l0' in L0A while mmad on M may be reading it}}
    // expected-fix @below {{an event from M to MTE1}}
    // expected-error @below {{while copy_l12l0a on MTE1 may be writing it}}
    // expected-note @below {{copy_l12l0a writes it here}}
    ascend.copy_l12l0a %a_l0, %a_l1, m_step = 4, k_step = 4, src_stride = 4, dst_stride = 4
    // expected-warning @below {{may be set again before its previous wait}}
    ascend.sync_notify MTE1, M, 0
    // expected-note @below {{this wait may not have run yet}}
    ascend.sync_wait MTE1, M, 0
    // expected-note @below {{mmad reads it here}}
    ascend.mmad %acc, %a_l0, %b_l0, m = 64, k = 64, n = 64
  }
  func.return
}
// -----
func.func @primed_and_drained() attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  ascend.sync_notify MTE1, MTE2, 0
  scf.for %i = %c0 to %c2 step %c1 {
    ascend.sync_wait MTE1, MTE2, 0
    ascend.sync_notify MTE2, MTE1, 0
    ascend.sync_wait MTE2, MTE1, 0
    ascend.sync_notify MTE1, MTE2, 0
  }
  ascend.sync_wait MTE1, MTE2, 0
  func.return
}
// -----
func.func @not_primed() attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c2 step %c1 {
    // expected-error @below {{this wait never ends}}
    // expected-fix @below {{notify once before the loop}}
    ascend.sync_wait MTE1, MTE2, 0
    ascend.sync_notify MTE2, MTE1, 0
    ascend.sync_wait MTE2, MTE1, 0
    ascend.sync_notify MTE1, MTE2, 0
  }
  func.return
}
// -----
func.func @not_drained() attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  ascend.sync_notify MTE1, MTE2, 0
  scf.for %i = %c0 to %c2 step %c1 {
    ascend.sync_wait MTE1, MTE2, 0
    ascend.sync_notify MTE2, MTE1, 0
    ascend.sync_wait MTE2, MTE1, 0
    // expected-error @below {{still set when the kernel ends}}
    ascend.sync_notify MTE1, MTE2, 0
  }
  func.return
}
// -----
func.func @two_ids() attributes {ascend.core = #ascend.core<aic>} {
  ascend.sync_notify MTE2, MTE1, 0
  ascend.sync_notify MTE2, MTE1, 1
  ascend.sync_wait MTE2, MTE1, 0
  ascend.sync_wait MTE2, MTE1, 1
  func.return
}
// -----
func.func @notified_twice() attributes {ascend.core = #ascend.core<aic>} {
  // expected-note @below {{first notified here}}
  ascend.sync_notify MTE2, MTE1, 0
  // expected-error @below {{notified again before its wait}}
  ascend.sync_notify MTE2, MTE1, 0
  ascend.sync_wait MTE2, MTE1, 0
  ascend.sync_wait MTE2, MTE1, 0
  func.return
}
// -----
func.func @wait_before_its_notify() attributes {ascend.core = #ascend.core<aic>} {
  // expected-warning @below {{comes before its notify}}
  ascend.sync_wait MTE2, MTE1, 0
  // expected-note @below {{notified here}}
  ascend.sync_notify MTE2, MTE1, 0
  func.return
}
// -----
func.func @same_condition_twice(%flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  scf.if %flag {
    ascend.sync_notify M, FIX, 0
  }
  scf.if %flag {
    ascend.sync_wait M, FIX, 0
  }
  func.return
}
// -----
func.func @notified_in_one_arm(%flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  scf.if %flag {
    ascend.sync_notify M, FIX, 0
  }
  // expected-error @below {{this wait never ends}}
  ascend.sync_wait M, FIX, 0
  func.return
}
// -----
func.func @wait_in_no_pass() attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1000000 = arith.constant 1000000 : index
  scf.for %i = %c0 to %c1000000 step %c1 {
    %late = arith.cmpi eq, %i, %c1000000 : index
    scf.if %late {
      ascend.sync_wait M, FIX, 0
    }
  }
  func.return
}
// -----
func.func @wait_in_the_last_of_many_passes() attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c999999 = arith.constant 999999 : index
  %c1000000 = arith.constant 1000000 : index
  scf.for %i = %c0 to %c1000000 step %c1 {
    %late = arith.cmpi eq, %i, %c999999 : index
    scf.if %late {
      // expected-error @below {{this wait never ends}}
      ascend.sync_wait M, FIX, 0
    }
  }
  func.return
}
// -----
func.func @locks(%a: memref<512xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %tile = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<512xi8, #ascend.space<l0a>>
  ascend.lock MTE2, 0
  ascend.copy_gm2l1 %tile, %a, len_burst = 16
  ascend.unlock MTE2, 0
  ascend.lock MTE1, 0
  ascend.copy_l12l0a %a_l0, %tile, m_step = 1, k_step = 1, src_stride = 1, dst_stride = 1
  ascend.unlock MTE1, 0
  func.return
}
// -----
func.func @locks_of_two_ids(%a: memref<512xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %tile = memref.alloc() : memref<512xi8, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<512xi8, #ascend.space<l0a>>
  ascend.lock MTE2, 0
  // expected-note @below {{writes it here}}
  ascend.copy_gm2l1 %tile, %a, len_burst = 16
  ascend.unlock MTE2, 0
  ascend.lock MTE1, 1
  // expected-error @below {{reads 'tile' in L1 while copy_gm2l1 on MTE2}}
  ascend.copy_l12l0a %a_l0, %tile, m_step = 1, k_step = 1, src_stride = 1, dst_stride = 1
  ascend.unlock MTE1, 1
  func.return
}
// -----
func.func @never_unlocked() attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{mutex 3 is still locked}}
  ascend.lock MTE2, 3
  func.return
}
// -----
func.func @never_locked() attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{mutex 3 is unlocked, but it is not locked}}
  ascend.unlock MTE2, 3
  func.return
}
// -----
func.func @large_tile_orders_itself() attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<64x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.mmad %acc, %a_l0, %b_l0, m = 64, k = 32, n = 64, c_matrix_init_val = true
  ascend.mmad %acc, %a_l0, %b_l0, m = 64, k = 32, n = 64
  func.return
}
// -----
func.func @small_tile_with_a_barrier() attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<64x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.mmad %acc, %a_l0, %b_l0, m = 48, k = 32, n = 48, c_matrix_init_val = true
  ascend.sync_pipe M
  ascend.mmad %acc, %a_l0, %b_l0, m = 48, k = 32, n = 48
  func.return
}
// -----
func.func @small_tile() attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<64x64xi32, #ascend.space<l0c>>
  ascend.init
  // expected-note @below {{mmad writes it here}}
  ascend.mmad %acc, %a_l0, %b_l0, m = 48, k = 32, n = 48, c_matrix_init_val = true
  // expected-error @below {{while mmad on M may be writing it}}
  // expected-fix @below {{sync_pipe(M)}}
  ascend.mmad %acc, %a_l0, %b_l0, m = 48, k = 32, n = 48
  func.return
}
// -----
func.func @unit_flags(%out: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<64x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.mmad %acc, %a_l0, %b_l0, m = 64, k = 32, n = 64, c_matrix_init_val = true, unit_flag_mode = ENABLE_UPDATE
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 64, dst_stride = 1024, src_stride = 64, unit_flag_mode = ENABLE_UPDATE
  func.return
}
// -----
func.func @unit_flags_never_set(%out: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<64x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.mmad %acc, %a_l0, %b_l0, m = 64, k = 32, n = 64, c_matrix_init_val = true, unit_flag_mode = ENABLE_KEEP
  // expected-error @below {{copy_l0c waits for ever}}
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 64, dst_stride = 1024, src_stride = 64, unit_flag_mode = ENABLE_UPDATE
  func.return
}
// -----
func.func @unit_flags_never_cleared(%out: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<64x64xi32, #ascend.space<l0c>>
  ascend.init
  // expected-error @below {{still set when the kernel ends}}
  ascend.mmad %acc, %a_l0, %b_l0, m = 64, k = 32, n = 64, c_matrix_init_val = true, unit_flag_mode = ENABLE_UPDATE
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 64, dst_stride = 1024, src_stride = 64, unit_flag_mode = ENABLE_KEEP
  func.return
}
// -----
func.func @address_reused_after_an_event(%out: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x64xi32, #ascend.space<l0c>>
  ascend.init
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 64, dst_stride = 1024, src_stride = 64
  %next = memref.alloc() {ascend.address = 0} : memref<64x64xi32, #ascend.space<l0c>>
  ascend.sync_notify FIX, M, 0
  ascend.sync_wait FIX, M, 0
  ascend.mmad %next, %a_l0, %b_l0, m = 64, k = 32, n = 64, c_matrix_init_val = true
  func.return
}
// -----
func.func @address_reused_at_once(%out: memref<4096xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %a_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<64x32xi8, #ascend.space<l0b>>
  %acc = memref.alloc() {ascend.address = 0} : memref<64x64xi32, #ascend.space<l0c>>
  ascend.init
  // expected-note @below {{copy_l0c reads it here}}
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 64, dst_stride = 1024, src_stride = 64
  %next = memref.alloc() {ascend.address = 0} : memref<64x64xi32, #ascend.space<l0c>>
  // expected-error @below {{writes 'next' in L0C while copy_l0c on FIX may be reading it}}
  ascend.mmad %next, %a_l0, %b_l0, m = 64, k = 32, n = 64, c_matrix_init_val = true
  func.return
}
// -----
func.func @table_then_a_barrier(%out: memref<1024xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %words = memref.alloc() : memref<32xi64, #ascend.space<l1>>
  %table = memref.alloc() : memref<32xi64, #ascend.space<fb>>
  %acc = memref.alloc() : memref<16x32xi32, #ascend.space<l0c>>
  ascend.init
  ascend.set_l0c_copy_config
  ascend.copy_l12fb %table, %words, len_burst = 4
  ascend.sync_pipe FIX
  ascend.copy_l0c %out[0], %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = VREQ8
  func.return
}
// -----
func.func @table_that_no_operand_names(%out: memref<1024xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %words = memref.alloc() : memref<32xi64, #ascend.space<l1>>
  %table = memref.alloc() : memref<32xi64, #ascend.space<fb>>
  %acc = memref.alloc() : memref<16x32xi32, #ascend.space<l0c>>
  ascend.init
  ascend.set_l0c_copy_config
  // expected-note @below {{copy_l12fb writes it here}}
  ascend.copy_l12fb %table, %words, len_burst = 4
  // expected-error @below {{reads FB while copy_l12fb on FIX may be writing it}}
  ascend.copy_l0c %out[0], %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = VREQ8
  func.return
}
// -----
func.func @blocks_write_apart(%out: memref<8192xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32} {
  %c256 = arith.constant 256 : index
  %acc = memref.alloc() : memref<16x16xi32, #ascend.space<l0c>>
  ascend.init
  %block = ascend.block_idx
  %at = arith.muli %block, %c256 : index
  ascend.copy_l0c %out[%at], %acc, n_size = 16, m_size = 16, dst_stride = 256, src_stride = 16
  func.return
}
// -----
func.func @blocks_write_together(%out: memref<8192xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32} {
  %c240 = arith.constant 240 : index
  %acc = memref.alloc() : memref<16x16xi32, #ascend.space<l0c>>
  ascend.init
  %block = ascend.block_idx
  %at = arith.muli %block, %c240 : index
  // expected-error @below {{in another block may be writing it}}
  // expected-note @below {{copy_l0c writes it here}}
  ascend.copy_l0c %out[%at], %acc, n_size = 16, m_size = 16, dst_stride = 256, src_stride = 16
  func.return
}
// -----
func.func @cross_core_flag(%out: memref<512xi32>) attributes {ascend.core = #ascend.core<mix>} {
  %c256 = arith.constant 256 : index
  %acc = memref.alloc() : memref<16x16xi32, #ascend.space<l0c>>
  %ub = memref.alloc() : memref<16x16xi32, #ascend.space<ub>>
  ascend.init
  %cube = ascend.is_aic
  scf.if %cube {
    ascend.copy_l0c %ub, %acc, n_size = 16, m_size = 16, dst_stride = 256, src_stride = 16
    ascend.sync_block_arrive FIX, 0
  } else {
    ascend.sync_block_wait MTE3, 0
    %half = ascend.get_sub_block_id
    %at = arith.muli %half, %c256 : index
    ascend.copy_ub2gm %out[%at], %ub, burst_len = 1024
  }
  func.return
}
// -----
func.func @flag_never_sent(%out: memref<512xi32>) attributes {ascend.core = #ascend.core<mix>} {
  %c256 = arith.constant 256 : index
  %acc = memref.alloc() : memref<16x16xi32, #ascend.space<l0c>>
  %ub = memref.alloc() : memref<16x16xi32, #ascend.space<ub>>
  ascend.init
  %cube = ascend.is_aic
  scf.if %cube {
    ascend.copy_l0c %ub, %acc, n_size = 16, m_size = 16, dst_stride = 256, src_stride = 16
  } else {
    // expected-error @below {{nothing can set the block flag 0}}
    ascend.sync_block_wait MTE3, 0
    %half = ascend.get_sub_block_id
    %at = arith.muli %half, %c256 : index
    ascend.copy_ub2gm %out[%at], %ub, burst_len = 1024
  }
  func.return
}
// -----
func.func @no_flag(%out: memref<512xi32>) attributes {ascend.core = #ascend.core<mix>} {
  %c256 = arith.constant 256 : index
  %acc = memref.alloc() : memref<16x16xi32, #ascend.space<l0c>>
  %ub = memref.alloc() : memref<16x16xi32, #ascend.space<ub>>
  ascend.init
  %cube = ascend.is_aic
  scf.if %cube {
    // expected-note @below {{writes it here}}
    ascend.copy_l0c %ub, %acc, n_size = 16, m_size = 16, dst_stride = 256, src_stride = 16
  } else {
    %half = ascend.get_sub_block_id
    %at = arith.muli %half, %c256 : index
    // expected-error @below {{while copy_l0c on the cube core may be writing it}}
    ascend.copy_ub2gm %out[%at], %ub, burst_len = 1024
  }
  func.return
}
// -----
func.func @one_id_for_each_purpose() attributes {ascend.core = #ascend.core<mix>} {
  %vector = ascend.is_aiv
  scf.if %vector {
    ascend.sync_block_arrive MTE3, 0
    ascend.sync_subblock_arrive MTE3, 1
    ascend.sync_subblock_wait MTE2, 1
  } else {
    ascend.sync_block_wait MTE1, 0
  }
  func.return
}
// -----
func.func @one_id_for_two_purposes() attributes {ascend.core = #ascend.core<mix>} {
  %vector = ascend.is_aiv
  scf.if %vector {
    // expected-note @below {{the other use}}
    ascend.sync_block_arrive MTE3, 0
    // expected-error @below {{serves as a subblock flag and as a block flag}}
    ascend.sync_subblock_arrive MTE3, 0
    ascend.sync_subblock_wait MTE2, 0
  } else {
    ascend.sync_block_wait MTE1, 0
  }
  func.return
}
