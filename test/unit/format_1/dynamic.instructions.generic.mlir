"builtin.module"() ({
  "func.func"() <{sym_name = "matmul", function_type = (memref<?x96xi8>, memref<96x80xi8>, memref<80xi32>, f32, memref<?x80xi8>, f32) -> (), arg_attrs = [{ascend.dims = ["m"]}, {}, {}, {}, {ascend.result, ascend.dims = ["m"]}, {ascend.prepared = {times = [3 : i64], scales = "nearest"}}]}> ({
  ^bb0(%a: memref<?x96xi8>, %b: memref<96x80xi8>, %bias: memref<80xi32>, %scale: f32, %out: memref<?x80xi8>, %scale_fitted: f32):
    %bias_table = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x1024xi32, #ascend.space<bt>>
    %bias_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x80xi32, #ascend.space<l1>>
    %acc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x12288xi32, #ascend.space<l0c>>
    %a_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 320 : i64} : () -> memref<2x12288xi8, #ascend.space<l1>>
    %b_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 24896 : i64} : () -> memref<2x9216xi8, #ascend.space<l1>>
    %a_l0a = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x12288xi8, #ascend.space<l0a>>
    %b_l0b = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x9216xi8, #ascend.space<l0b>>
    %result_ub = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x12288xi8, #ascend.space<ub>>
    %0 = "ascend.is_aic"() : () -> i1
    %1 = "ascend.is_aiv"() : () -> i1
    %block = "ascend.block_idx"() : () -> index
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %passes_part = "memref.dim"(%out, %c0) : (memref<?x80xi8>, index) -> index
    %c127 = "arith.constant"() <{value = 127 : index}> : () -> index
    %passes_part_1 = "arith.addi"(%passes_part, %c127) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c7 = "arith.constant"() <{value = 7 : index}> : () -> index
    %passes_part_2 = "arith.shrsi"(%passes_part_1, %c7) : (index, index) -> index
    %c31 = "arith.constant"() <{value = 31 : index}> : () -> index
    %passes_part_3 = "arith.addi"(%passes_part_2, %c31) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %passes_part_4 = "arith.subi"(%passes_part_3, %block) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c5 = "arith.constant"() <{value = 5 : index}> : () -> index
    %passes = "arith.shrsi"(%passes_part_4, %c5) : (index, index) -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c4096 = "arith.constant"() <{value = 4096 : index}> : () -> index
    %c128 = "arith.constant"() <{value = 128 : index}> : () -> index
    %2 = "arith.muli"(%block, %c128) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %rows_part = "arith.subi"(%passes_part, %2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c3 = "arith.constant"() <{value = 3 : index}> : () -> index
    %c2 = "arith.constant"() <{value = 2 : index}> : () -> index
    %c32 = "arith.constant"() <{value = 32 : index}> : () -> index
    %c12288 = "arith.constant"() <{value = 12288 : index}> : () -> index
    %c393216 = "arith.constant"() <{value = 393216 : index}> : () -> index
    %a_at_part = "arith.muli"(%block, %c12288) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c9216 = "arith.constant"() <{value = 9216 : index}> : () -> index
    %c15 = "arith.constant"() <{value = 15 : index}> : () -> index
    %c4 = "arith.constant"() <{value = 4 : index}> : () -> index
    %c16 = "arith.constant"() <{value = 16 : index}> : () -> index
    %c327680 = "arith.constant"() <{value = 327680 : index}> : () -> index
    %c10240 = "arith.constant"() <{value = 10240 : index}> : () -> index
    %out_at_part = "arith.muli"(%block, %c10240) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    "ascend.init"() : () -> ()
    "ascend.disable_dma_atomic"() : () -> ()
    "scf.if"(%0) ({
      "ascend.lock"() <{on = "MTE2", mutex_id = 0 : i64}> : () -> ()
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 1 : i64}> : () -> ()
      "ascend.copy_gm2l1_nd2nz"(%bias_l1, %bias) <{loop1_src_stride = 320 : i64, n_value = 1 : i64, d_value = 80 : i64, operand_names = ["dst", "src"]}> : (memref<1x80xi32, #ascend.space<l1>>, memref<80xi32>) -> ()
      "ascend.unlock"() <{on = "MTE2", mutex_id = 0 : i64}> : () -> ()
      "ascend.lock"() <{on = "MTE1", mutex_id = 0 : i64}> : () -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "scf.if"(%1) ({
      %3 = "ascend.get_sub_block_id"() : () -> index
      %4 = "arith.constant"() <{value = 0 : index}> : () -> index
      %5 = "arith.cmpi"(%3, %4) <{predicate = 0 : i64}> : (index, index) -> i1
      "scf.if"(%5) ({
        "ascend.sync_intra_arrive"() <{on = "MTE3", flag_id = 2 : i64}> : () -> ()
        "ascend.sync_intra_arrive"() <{on = "MTE3", flag_id = 3 : i64}> : () -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "scf.if"(%0) ({
      "ascend.set_mmad_direction_n"() : () -> ()
      "ascend.set_prequant"(%scale_fitted) <{offset = 3 : i64, operand_names = ["scale"]}> : (f32) -> ()
      "ascend.set_l0c_copy_nz_para"() : () -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "scf.for"(%c0, %passes, %c1) ({
    ^bb0(%tile_pass: index):
      %6 = "arith.muli"(%tile_pass, %c4096) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %rows_part_1 = "arith.subi"(%rows_part, %6) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %rows = "arith.minsi"(%c128, %rows_part_1) : (index, index) -> index
      %l1_slot = "arith.andi"(%tile_pass, %c1) : (index, index) -> index
      %mutex_id = "arith.addi"(%l1_slot, %c1) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %mutex_id_1 = "arith.addi"(%l1_slot, %c3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %flag_id = "arith.addi"(%l1_slot, %c2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %is_small = "arith.cmpi"(%rows, %c32) <{predicate = 2 : i64}> : (index, index) -> i1
      %a_l1_at = "arith.muli"(%l1_slot, %c12288) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %a_at_part_1 = "arith.muli"(%tile_pass, %c393216) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %a_at = "arith.addi"(%a_at_part, %a_at_part_1) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %b_l1_at = "arith.muli"(%l1_slot, %c9216) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %m_step_part = "arith.addi"(%rows, %c15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %m_step = "arith.shrsi"(%m_step_part, %c4) : (index, index) -> index
      %src_stride = "arith.muli"(%m_step, %c16) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %out_at_part_1 = "arith.muli"(%tile_pass, %c327680) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %out_at = "arith.addi"(%out_at_part, %out_at_part_1) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "scf.if"(%0) ({
        "ascend.lock"(%mutex_id) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 128 : i64}> : () -> ()
        "ascend.copy_gm2l1_nd2nz"(%a_l1, %a_l1_at, %a, %a_at, %rows) <{loop1_src_stride = 96 : i64, d_value = 96 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "n_value"]}> : (memref<2x12288xi8, #ascend.space<l1>>, index, memref<?x96xi8>, index, index) -> ()
        "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 96 : i64}> : () -> ()
        "ascend.copy_gm2l1_nd2nz"(%b_l1, %b_l1_at, %b) <{loop1_src_stride = 80 : i64, n_value = 96 : i64, d_value = 80 : i64, operand_names = ["dst", "dst.offset", "src"]}> : (memref<2x9216xi8, #ascend.space<l1>>, index, memref<96x80xi8>) -> ()
        "ascend.unlock"(%mutex_id) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.lock"(%mutex_id) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.lock"(%mutex_id_1) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.copy_l12l0a"(%a_l0a, %a_l1_at, %a_l1, %a_l1_at, %m_step, %m_step) <{k_step = 3 : i64, src_stride = 8 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "m_step", "dst_stride"]}> : (memref<2x12288xi8, #ascend.space<l0a>>, index, memref<2x12288xi8, #ascend.space<l1>>, index, index, index) -> ()
        "ascend.copy_l12l0b_transpose"(%b_l0b, %b_l1_at, %b_l1, %b_l1_at) <{m_step = 6 : i64, k_step = 3 : i64, src_stride = 6 : i64, dst_stride = 6 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset"]}> : (memref<2x9216xi8, #ascend.space<l0b>>, index, memref<2x9216xi8, #ascend.space<l1>>, index) -> ()
        "ascend.unlock"(%mutex_id_1) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.unlock"(%mutex_id) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.lock"() <{on = "MTE1", mutex_id = 5 : i64}> : () -> ()
        "ascend.copy_l12bt"(%bias_table, %bias_l1) <{len_burst = 10 : i64, operand_names = ["dst", "src"]}> : (memref<1x1024xi32, #ascend.space<bt>>, memref<1x80xi32, #ascend.space<l1>>) -> ()
        "ascend.unlock"() <{on = "MTE1", mutex_id = 5 : i64}> : () -> ()
        "ascend.lock"() <{on = "M", mutex_id = 5 : i64}> : () -> ()
        "ascend.lock"(%mutex_id_1) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
        "scf.if"(%is_small) ({
          "ascend.sync_pipe"() <{on = "M"}> : () -> ()
          "scf.yield"() : () -> ()
        }, {
        }) : (i1) -> ()
        "ascend.mmad"(%acc, %a_l0a, %a_l1_at, %b_l0b, %b_l1_at, %rows) <{k = 96 : i64, n = 96 : i64, unit_flag_mode = "ENABLE_UPDATE", c_matrix_source = true, operand_names = ["c_matrix", "a_matrix", "a_matrix.offset", "b_matrix", "b_matrix.offset", "m"]}> : (memref<1x12288xi32, #ascend.space<l0c>>, memref<2x12288xi8, #ascend.space<l0a>>, index, memref<2x9216xi8, #ascend.space<l0b>>, index, index) -> ()
        "ascend.unlock"(%mutex_id_1) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.unlock"() <{on = "M", mutex_id = 5 : i64}> : () -> ()
        "ascend.sync_intra_wait"(%flag_id) <{on = "FIX", operand_names = ["flag_id"]}> : (index) -> ()
        "ascend.copy_l0c"(%result_ub, %a_l1_at, %acc, %rows, %src_stride) <{n_size = 96 : i64, dst_stride = 96 : i64, quant_pre_mode = "REQ8", relu_pre_mode = "NORMAL", enable_nz2nd = true, unit_flag_mode = "ENABLE_UPDATE", operand_names = ["dst", "dst.offset", "src", "m_size", "src_stride"]}> : (memref<2x12288xi8, #ascend.space<ub>>, index, memref<1x12288xi32, #ascend.space<l0c>>, index, index) -> ()
        "ascend.sync_intra_arrive"(%l1_slot) <{on = "FIX", operand_names = ["flag_id"]}> : (index) -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      "scf.if"(%1) ({
        %7 = "ascend.get_sub_block_id"() : () -> index
        %8 = "arith.constant"() <{value = 0 : index}> : () -> index
        %9 = "arith.cmpi"(%7, %8) <{predicate = 0 : i64}> : (index, index) -> i1
        "scf.if"(%9) ({
          "ascend.sync_intra_wait"(%l1_slot) <{on = "MTE3", operand_names = ["flag_id"]}> : (index) -> ()
          "ascend.copy_ub2gm_align"(%out, %out_at, %result_ub, %a_l1_at, %rows) <{burst_len = 80 : i64, src_stride = 96 : i64, dst_stride = 80 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "burst_count"]}> : (memref<?x80xi8>, index, memref<2x12288xi8, #ascend.space<ub>>, index, index) -> ()
          "ascend.sync_intra_arrive"(%flag_id) <{on = "MTE3", operand_names = ["flag_id"]}> : (index) -> ()
          "scf.yield"() : () -> ()
        }, {
        }) : (i1) -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "scf.if"(%0) ({
      "ascend.unlock"() <{on = "MTE1", mutex_id = 0 : i64}> : () -> ()
      "ascend.sync_intra_wait"() <{on = "FIX", flag_id = 2 : i64}> : () -> ()
      "ascend.sync_intra_wait"() <{on = "FIX", flag_id = 3 : i64}> : () -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "ascend.sync_pipe"() <{on = "ALL"}> : () -> ()
    "scf.if"(%0) ({
      "ascend.set_mmad_direction_m"() : () -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<mix>, ascend.blocks = 32 : i64} : () -> ()
}) : () -> ()
