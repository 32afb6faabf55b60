// Every op prints as it is written here, after a trip through either form.
// RUN: grep -E '^  (%[a-z_]+ = )?ascend' %s | sed 's/^/CHECK: /' > %t
// RUN: ascend-opt %s | ascend-opt | filecheck %t --match-full-lines
// RUN: ascend-opt %s --print-op-generic | ascend-opt | filecheck %t --match-full-lines

func.func @every_op(%gm_i8: memref<4096xi8>, %gm_f32: memref<4096xf32>, %scale: f32, %flag: i1) {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  %a_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0a>>
  %l1_f32 = memref.alloc() : memref<512xf32, #ascend.space<l1>>
  %b_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0b>>
  %bt_f32 = memref.alloc() : memref<512xf32, #ascend.space<bt>>
  %fb_f32 = memref.alloc() : memref<512xf32, #ascend.space<fb>>
  %c_f32 = memref.alloc() : memref<512xf32, #ascend.space<l0c>>
  %ub_f32 = memref.alloc() : memref<512xf32, #ascend.space<ub>>
  %a_fp4 = memref.alloc() : memref<1024xf4E2M1FN, #ascend.space<l0a>>
  %b_fp4 = memref.alloc() : memref<1024x!ascend.e1m2, #ascend.space<l0b>>
  %l1_scales = memref.alloc() : memref<512xf8E8M0FNU, #ascend.space<l1>>
  %block = ascend.block_idx
  %blocks = ascend.block_num
  %sub_block = ascend.get_sub_block_id
  %cube = ascend.is_aic
  %vector = ascend.is_aiv
  %ctrl = ascend.get_ctrl
  ascend.set_prequant scale = -1.5258789e-05, offset = -3, signed = false
  ascend.set_prequant scale = 1234944.0
  ascend.set_prequant scale = %scale, offset = %block, signed = %flag
  ascend.set_prequant config = 0x8000406040000000
  ascend.set_prequant config = %ctrl
  ascend.copy_l0c %gm_i8[%block], %c_i32[256], n_size = 32, m_size = %blocks, dst_stride = 32, src_stride = 16, quant_pre_mode = REQ8, enable_nz2nd = true
  ascend.init
  ascend.set_ctrl 0x20
  ascend.disable_dma_atomic
  ascend.set_atomic_add_float
  ascend.set_atomic_add_float16
  ascend.set_atomic_add_int32
  ascend.set_atomic_add_int8
  ascend.set_atomic_add_bfloat
  ascend.enable_hif8
  ascend.disable_hif8
  ascend.enable_hf32
  ascend.disable_hf32
  ascend.set_hf32_round_mode NEAREST_AWAY
  ascend.set_mmad_direction_m
  ascend.set_mmad_direction_n
  ascend.set_l0c_copy_nz_para
  ascend.set_l0c_copy_channel_para
  ascend.set_l0c_copy_config
  ascend.set_l0c_copy_relu_alpha alpha = 0.5
  ascend.copy_l12l0a %a_f32, %l1_f32, m_step = 32, k_step = 32, src_stride = 32, dst_stride = 32
  ascend.copy_l12l0a_transpose %a_f32, %l1_f32, m_step = 32, k_step = 32, src_stride = 32, dst_stride = 32
  ascend.copy_l12l0b %b_f32, %l1_f32, m_step = 32, k_step = 32, src_stride = 32, dst_stride = 32
  ascend.copy_l12l0b_transpose %b_f32, %l1_f32, m_step = 32, k_step = 32, src_stride = 32, dst_stride = 32
  ascend.copy_l12l0b_trans %b_f32, %l1_f32, repeat = 1, src_stride = 2
  ascend.copy_l12l0a_mx %a_fp4, %l1_scales, x_step = 1, y_step = 1, src_stride = 2, dst_stride = 1
  ascend.copy_l12l0b_mx %b_fp4[%block], %l1_scales, y_start_pos = 1, x_step = 1, y_step = 1, src_stride = 2, dst_stride = 1
  ascend.mmad_mx %c_f32, %a_fp4, %b_fp4, m = 16, k = 64, n = 16, c_matrix_init_val = true
  ascend.copy_l12bt %bt_f32, %l1_f32, len_burst = 32
  ascend.copy_l12fb %fb_f32, %l1_f32, len_burst = 32
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %l1_f32, %gm_f32, loop1_src_stride = 32, n_value = 32, d_value = 32
  ascend.copy_gm2l1_dn2nz %l1_f32, %gm_f32, loop1_src_stride = 32, n_value = 32, d_value = 32
  ascend.set_gm2l1_padding value = 32
  ascend.copy_gm2l1 %l1_f32, %gm_f32, len_burst = 32
  ascend.copy_gm2l1_fractals %l1_f32, %gm_f32, m_step = 32
  ascend.set_gm2l1_pad pad_val = 32
  ascend.set_gm2l1_loop_size
  ascend.set_gm2l1_loop1_stride src_stride = 32, dst_stride = 32
  ascend.set_gm2l1_loop2_stride src_stride = 32, dst_stride = 32
  ascend.copy_gm2l1_align %l1_f32, %gm_f32, len_burst = 32, burst_dst_stride = 32
  ascend.fill_l1 %l1_f32, value = 32, blk_num = 32
  ascend.mmad %c_f32, %a_f32, %b_f32, m = 32, k = 32, n = 32
  ascend.sync_notify M, FIX, 2
  ascend.sync_wait M, FIX, 2
  ascend.sync_pipe MTE2
  ascend.lock MTE2, 2
  ascend.unlock MTE2, 2
  ascend.sync_block_arrive MTE2, 2
  ascend.sync_block_wait MTE2, 2
  ascend.sync_intra_arrive MTE2, 2
  ascend.sync_intra_wait MTE2, 2
  ascend.sync_subblock_arrive MTE2, 2
  ascend.sync_subblock_wait MTE2, 2
  ascend.sync_inter_arrive MTE2, 2
  ascend.sync_inter_wait MTE2, 2
  ascend.copy_l12ub %ub_f32, %l1_f32, burst_len = 32
  ascend.copy_ub2l1 %l1_f32, %ub_f32, burst_len = 32
  ascend.copy_ub2ub %ub_f32, %ub_f32, burst_len = 32
  ascend.copy_gm2ub %ub_f32, %gm_f32, burst_len = 32
  ascend.copy_gm2ub_align %ub_f32, %gm_f32, burst_len = 32
  ascend.copy_ub2gm %gm_f32, %ub_f32, burst_len = 32
  ascend.copy_ub2gm_align %gm_f32, %ub_f32, burst_len = 32
  ascend.set_copy_pad_val pad_value = 7
  ascend.set_gm2ub_loop_size loop1_size = 2
  ascend.set_gm2ub_loop1_stride src_stride = 64, dst_stride = 32
  ascend.set_gm2ub_loop2_stride src_stride = 64, dst_stride = 32
  ascend.set_ub2gm_loop_size loop1_size = 2
  ascend.set_ub2gm_loop1_stride src_stride = 64, dst_stride = 32
  ascend.set_ub2gm_loop2_stride src_stride = 64, dst_stride = 32
  ascend.set_ndim_loop0_stride dst_stride = 1, src_stride = 2
  ascend.set_ndim_loop1_stride dst_stride = 1, src_stride = 2
  ascend.set_ndim_loop2_stride dst_stride = 1, src_stride = 2
  ascend.set_ndim_loop3_stride dst_stride = 1, src_stride = 2
  ascend.set_ndim_loop4_stride dst_stride = 1, src_stride = 2
  ascend.set_ndim_pad_count loop1_lp_count = 2
  ascend.set_ndim_pad_value pad_value = 7
  ascend.ndim_copy_gm2ub %ub_f32, %gm_f32, loop0_size = 8
  %index = arith.constant 0 : index
  ascend.require %flag, "the flag is set"
  ascend.assert_in_bounds %index, %index, "an index"
  %tile = ascend.tile.alloc buffers = 2, slot = %index : !ascend.tile<16x32xi8, l0a>
  ascend.tile.load %tile, %gm_i8[%index], transposed = true, rows = 3
  ascend.tile.mmad %tile, %tile, %tile, first = %flag, bias = %gm_f32[16]
  ascend.tile.store %gm_i8[0], %tile[0, 16], scale = 0.5, offset = -3, relu = true, mode = REQ8
  ascend.tile.map rows = %index, columns = 3 ins(%byte: i8 = %tile, %factor: f32 = %scale) outs(%tile, %tile reduce max) {
    ascend.yield %byte, %byte : i8, i8
  }
  ascend.tile.barrier
  ascend.check_in_bounds %index, %index, "an index"
  func.return
}

func.func @whole_arrays(%a: memref<16x32xi8>, %b: memref<32x48xi8>, %out: memref<16x48xi8>) {
  ascend.matmul %a, %b into %out epilogue(%sum: i32) {
  %q = ascend.convert %sum, scale = 0.5, offset = -3, relu : i32 to i8
  ascend.yield %q : i8
  }
  func.return
}

func.func @vector_function(%ub: memref<512xf32, #ascend.space<ub>>, %rows: index) {
  ascend.vector rows = %rows, columns = 8 ins(%x: f32 = %ub along mn pitch 8) outs(%ub[256] along m reduce sum) {
  ascend.yield %x : f32
  }
  func.return
}

func.func @launcher(%x: memref<?xi8>, %scale: f32, %m: index) attributes {ascend.launcher} {
  ascend.launch @kernel(%x, %scale) sizes(%m)
  func.return
}

func.func @rows(%x: memref<4x8xi32>, %out: memref<4xi32>) {
  ascend.map ins(%e: i32 = %x[m, n]) outs(%out[m]) {
  %column = ascend.index n
  %last = ascend.reduce max %column : i32
  ascend.yield %last : i32
  }
  func.return
}
