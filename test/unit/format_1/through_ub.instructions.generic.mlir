"builtin.module"() ({
  "func.func"() <{sym_name = "matmul", function_type = (memref<70x64xf16>, memref<64x50xf16>, memref<70x50xf16>) -> (), arg_attrs = [{}, {}, {ascend.result}]}> ({
  ^bb0(%a: memref<70x64xf16>, %b: memref<64x50xf16>, %out: memref<70x50xf16>):
    %acc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x1024xf32, #ascend.space<l0c>>
    %a_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x1024xf16, #ascend.space<l1>>
    %b_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 2048 : i64} : () -> memref<1x4096xf16, #ascend.space<l1>>
    %a_l0a = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x1024xf16, #ascend.space<l0a>>
    %b_l0b = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x4096xf16, #ascend.space<l0b>>
    %result_ub = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x1024xf16, #ascend.space<ub>>
    %0 = "ascend.is_aic"() : () -> i1
    %1 = "ascend.is_aiv"() : () -> i1
    %block = "ascend.block_idx"() : () -> index
    %c16 = "arith.constant"() <{value = 16 : index}> : () -> index
    %2 = "arith.muli"(%block, %c16) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c70 = "arith.constant"() <{value = 70 : index}> : () -> index
    %rows_part = "arith.subi"(%c70, %2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %rows = "arith.minsi"(%c16, %rows_part) : (index, index) -> index
    %c1024 = "arith.constant"() <{value = 1024 : index}> : () -> index
    %a_at = "arith.muli"(%block, %c1024) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c800 = "arith.constant"() <{value = 800 : index}> : () -> index
    %out_at = "arith.muli"(%block, %c800) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    "ascend.init"() : () -> ()
    "ascend.disable_dma_atomic"() : () -> ()
    %ctrl = "ascend.get_ctrl"() : () -> i64
    %3 = "arith.constant"() <{value = 281474976710656 : i64}> : () -> i64
    %4 = "arith.ori"(%ctrl, %3) : (i64, i64) -> i64
    "ascend.set_ctrl"(%4) <{operand_names = ["config"]}> : (i64) -> ()
    "scf.if"(%0) ({
      "ascend.lock"() <{on = "MTE2", mutex_id = 0 : i64}> : () -> ()
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 16 : i64}> : () -> ()
      "ascend.copy_gm2l1_nd2nz"(%a_l1, %a, %a_at, %rows) <{loop1_src_stride = 128 : i64, d_value = 64 : i64, operand_names = ["dst", "src", "src.offset", "n_value"]}> : (memref<1x1024xf16, #ascend.space<l1>>, memref<70x64xf16>, index, index) -> ()
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 64 : i64}> : () -> ()
      "ascend.copy_gm2l1_nd2nz"(%b_l1, %b) <{loop1_src_stride = 100 : i64, n_value = 64 : i64, d_value = 50 : i64, operand_names = ["dst", "src"]}> : (memref<1x4096xf16, #ascend.space<l1>>, memref<64x50xf16>) -> ()
      "ascend.unlock"() <{on = "MTE2", mutex_id = 0 : i64}> : () -> ()
      "ascend.lock"() <{on = "MTE1", mutex_id = 0 : i64}> : () -> ()
      "ascend.lock"() <{on = "MTE1", mutex_id = 1 : i64}> : () -> ()
      "ascend.copy_l12l0a"(%a_l0a, %a_l1) <{m_step = 1 : i64, k_step = 4 : i64, src_stride = 1 : i64, dst_stride = 1 : i64, operand_names = ["dst", "src"]}> : (memref<1x1024xf16, #ascend.space<l0a>>, memref<1x1024xf16, #ascend.space<l1>>) -> ()
      "ascend.copy_l12l0b_transpose"(%b_l0b, %b_l1) <{m_step = 4 : i64, k_step = 4 : i64, src_stride = 4 : i64, dst_stride = 4 : i64, operand_names = ["dst", "src"]}> : (memref<1x4096xf16, #ascend.space<l0b>>, memref<1x4096xf16, #ascend.space<l1>>) -> ()
      "ascend.unlock"() <{on = "MTE1", mutex_id = 1 : i64}> : () -> ()
      "ascend.unlock"() <{on = "MTE1", mutex_id = 0 : i64}> : () -> ()
      "ascend.lock"() <{on = "M", mutex_id = 1 : i64}> : () -> ()
      "ascend.set_mmad_direction_n"() : () -> ()
      "ascend.mmad"(%acc, %a_l0a, %b_l0b, %rows) <{k = 64 : i64, n = 50 : i64, unit_flag_mode = "ENABLE_UPDATE", c_matrix_init_val = true, operand_names = ["c_matrix", "a_matrix", "b_matrix", "m"]}> : (memref<1x1024xf32, #ascend.space<l0c>>, memref<1x1024xf16, #ascend.space<l0a>>, memref<1x4096xf16, #ascend.space<l0b>>, index) -> ()
      "ascend.unlock"() <{on = "M", mutex_id = 1 : i64}> : () -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "scf.if"(%1) ({
      %5 = "ascend.get_sub_block_id"() : () -> index
      %6 = "arith.constant"() <{value = 0 : index}> : () -> index
      %7 = "arith.cmpi"(%5, %6) <{predicate = 0 : i64}> : (index, index) -> i1
      "scf.if"(%7) ({
        "ascend.sync_intra_arrive"() <{on = "MTE3", flag_id = 1 : i64}> : () -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "scf.if"(%0) ({
      "ascend.sync_intra_wait"() <{on = "FIX", flag_id = 1 : i64}> : () -> ()
      "ascend.set_l0c_copy_nz_para"() : () -> ()
      "ascend.copy_l0c"(%result_ub, %acc, %rows) <{n_size = 64 : i64, dst_stride = 64 : i64, src_stride = 16 : i64, quant_pre_mode = "F322F16", enable_nz2nd = true, unit_flag_mode = "ENABLE_UPDATE", operand_names = ["dst", "src", "m_size"]}> : (memref<1x1024xf16, #ascend.space<ub>>, memref<1x1024xf32, #ascend.space<l0c>>, index) -> ()
      "ascend.sync_intra_arrive"() <{on = "FIX", flag_id = 0 : i64}> : () -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "scf.if"(%1) ({
      %8 = "ascend.get_sub_block_id"() : () -> index
      %9 = "arith.constant"() <{value = 0 : index}> : () -> index
      %10 = "arith.cmpi"(%8, %9) <{predicate = 0 : i64}> : (index, index) -> i1
      "scf.if"(%10) ({
        "ascend.sync_intra_wait"() <{on = "MTE3", flag_id = 0 : i64}> : () -> ()
        "ascend.copy_ub2gm_align"(%out, %out_at, %result_ub, %rows) <{burst_len = 100 : i64, src_stride = 128 : i64, dst_stride = 100 : i64, operand_names = ["dst", "dst.offset", "src", "burst_count"]}> : (memref<70x50xf16>, index, memref<1x1024xf16, #ascend.space<ub>>, index) -> ()
        "ascend.sync_intra_arrive"() <{on = "MTE3", flag_id = 1 : i64}> : () -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "scf.if"(%0) ({
      "ascend.sync_intra_wait"() <{on = "FIX", flag_id = 1 : i64}> : () -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "ascend.sync_pipe"() <{on = "ALL"}> : () -> ()
    "ascend.set_ctrl"(%ctrl) <{operand_names = ["config"]}> : (i64) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<mix>, ascend.blocks = 5 : i64} : () -> ()
}) : () -> ()
