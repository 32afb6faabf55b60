"builtin.module"() ({
  "func.func"() <{sym_name = "mixed_through_ub", function_type = (memref<48x128xi8>, memref<80x128xi8>, memref<48x80xf16>) -> ()}> ({
  ^bb0(%a: memref<48x128xi8>, %b: memref<80x128xi8>, %out: memref<48x80xf16>):
    %rows = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<24x80xf16, #ascend.space<ub>>
    "ascend.init"() : () -> ()
    %is_cube = "ascend.is_aic"() : () -> i1
    "scf.if"(%is_cube) ({
      %a_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<48x128xi8, #ascend.space<l1>>
      %b_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<80x128xi8, #ascend.space<l1>>
      %a_l0 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<48x128xi8, #ascend.space<l0a>>
      %b_l0 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<80x128xi8, #ascend.space<l0b>>
      %acc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<48x80xi32, #ascend.space<l0c>>
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 48 : i64}> : () -> ()
      "ascend.copy_gm2l1_nd2nz"(%a_l1, %a) <{loop1_src_stride = 128 : i64, n_value = 48 : i64, d_value = 128 : i64, operand_names = ["dst", "src"]}> : (memref<48x128xi8, #ascend.space<l1>>, memref<48x128xi8>) -> ()
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 80 : i64}> : () -> ()
      "ascend.copy_gm2l1_nd2nz"(%b_l1, %b) <{loop1_src_stride = 128 : i64, n_value = 80 : i64, d_value = 128 : i64, operand_names = ["dst", "src"]}> : (memref<80x128xi8, #ascend.space<l1>>, memref<80x128xi8>) -> ()
      "ascend.sync_notify"() <{producer = "MTE2", consumer = "MTE1", id = 0 : i64}> : () -> ()
      "ascend.sync_wait"() <{producer = "MTE2", consumer = "MTE1", id = 0 : i64}> : () -> ()
      "ascend.copy_l12l0a"(%a_l0, %a_l1) <{m_step = 3 : i64, k_step = 4 : i64, src_stride = 3 : i64, dst_stride = 3 : i64, operand_names = ["dst", "src"]}> : (memref<48x128xi8, #ascend.space<l0a>>, memref<48x128xi8, #ascend.space<l1>>) -> ()
      "ascend.copy_l12l0b"(%b_l0, %b_l1) <{m_step = 5 : i64, k_step = 4 : i64, src_stride = 5 : i64, dst_stride = 5 : i64, operand_names = ["dst", "src"]}> : (memref<80x128xi8, #ascend.space<l0b>>, memref<80x128xi8, #ascend.space<l1>>) -> ()
      "ascend.sync_notify"() <{producer = "MTE1", consumer = "M", id = 0 : i64}> : () -> ()
      "ascend.sync_wait"() <{producer = "MTE1", consumer = "M", id = 0 : i64}> : () -> ()
      "ascend.mmad"(%acc, %a_l0, %b_l0) <{m = 48 : i64, k = 128 : i64, n = 80 : i64, c_matrix_init_val = true, operand_names = ["c_matrix", "a_matrix", "b_matrix"]}> : (memref<48x80xi32, #ascend.space<l0c>>, memref<48x128xi8, #ascend.space<l0a>>, memref<80x128xi8, #ascend.space<l0b>>) -> ()
      "ascend.sync_notify"() <{producer = "M", consumer = "FIX", id = 0 : i64}> : () -> ()
      "ascend.sync_wait"() <{producer = "M", consumer = "FIX", id = 0 : i64}> : () -> ()
      "ascend.set_prequant"() <{scale = 3.906250e-03 : f32}> : () -> ()
      "ascend.set_l0c_copy_nz_para"() : () -> ()
      "ascend.copy_l0c"(%rows, %acc) <{n_size = 80 : i64, m_size = 24 : i64, dst_stride = 80 : i64, src_stride = 48 : i64, quant_pre_mode = "DEQF16", enable_nz2nd = true, sub_blockid = 0 : i64, operand_names = ["dst", "src"]}> : (memref<24x80xf16, #ascend.space<ub>>, memref<48x80xi32, #ascend.space<l0c>>) -> ()
      "ascend.copy_l0c"(%rows, %acc) <{src.offset = 384 : i64, n_size = 80 : i64, m_size = 24 : i64, dst_stride = 80 : i64, src_stride = 48 : i64, quant_pre_mode = "DEQF16", enable_nz2nd = true, sub_blockid = 1 : i64, operand_names = ["dst", "src"]}> : (memref<24x80xf16, #ascend.space<ub>>, memref<48x80xi32, #ascend.space<l0c>>) -> ()
      "ascend.sync_block_arrive"() <{on = "FIX", flag_id = 0 : i64}> : () -> ()
      "scf.yield"() : () -> ()
    }, {
      %share = "arith.constant"() <{value = 1920 : index}> : () -> index
      %id = "ascend.get_sub_block_id"() : () -> index
      %start = "arith.muli"(%id, %share) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "ascend.sync_block_wait"() <{on = "MTE3", flag_id = 0 : i64}> : () -> ()
      "ascend.copy_ub2gm"(%out, %start, %rows) <{burst_len = 3840 : i64, operand_names = ["dst", "dst.offset", "src"]}> : (memref<48x80xf16>, index, memref<24x80xf16, #ascend.space<ub>>) -> ()
      "scf.yield"() : () -> ()
    }) : (i1) -> ()
    "ascend.sync_pipe"() <{on = "ALL"}> : () -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<mix>} : () -> ()
}) : () -> ()
