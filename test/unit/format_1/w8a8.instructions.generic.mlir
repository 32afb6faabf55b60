"builtin.module"() ({
  "func.func"() <{sym_name = "w8a8", function_type = (memref<?x1000xi8>, memref<600x1000xi8>, memref<600xi32>, memref<600xf32>, memref<?x600xf16>, memref<600xi64>) -> (), arg_attrs = [{ascend.dims = ["m"]}, {}, {}, {}, {ascend.dims = ["m"]}, {ascend.prepared = {times = [3 : i64], scales = "nearest"}}]}> ({
  ^bb0(%x: memref<?x1000xi8>, %w: memref<600x1000xi8>, %bias: memref<600xi32>, %scales: memref<600xf32>, %out: memref<?x600xf16>, %scales_words: memref<600xi64>):
    %scale_table = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x512xi64, #ascend.space<fb>>
    %bias_table = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x1024xi32, #ascend.space<bt>>
    %acc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x65536xi32, #ascend.space<l0c>>
    %bias_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x256xi32, #ascend.space<l1>>
    %x_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 2048 : i64} : () -> memref<2x98304xi8, #ascend.space<l1>>
    %w_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 198656 : i64} : () -> memref<2x98304xi8, #ascend.space<l1>>
    %x_l0a = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x32768xi8, #ascend.space<l0a>>
    %w_l0b = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x32768xi8, #ascend.space<l0b>>
    %scales_words_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 395264 : i64} : () -> memref<2x256xi64, #ascend.space<l1>>
    %block = "ascend.block_idx"() : () -> index
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %passes_part = "memref.dim"(%out, %c0) : (memref<?x600xf16>, index) -> index
    %c255 = "arith.constant"() <{value = 255 : index}> : () -> index
    %passes_part_1 = "arith.addi"(%passes_part, %c255) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c8 = "arith.constant"() <{value = 8 : index}> : () -> index
    %passes_part_2 = "arith.shrsi"(%passes_part_1, %c8) : (index, index) -> index
    %c3 = "arith.constant"() <{value = 3 : index}> : () -> index
    %passes_part_3 = "arith.muli"(%passes_part_2, %c3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c31 = "arith.constant"() <{value = 31 : index}> : () -> index
    %passes_part_4 = "arith.addi"(%passes_part_3, %c31) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %passes_part_5 = "arith.subi"(%passes_part_4, %block) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c5 = "arith.constant"() <{value = 5 : index}> : () -> index
    %passes = "arith.shrsi"(%passes_part_5, %c5) : (index, index) -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c384 = "arith.constant"() <{value = 384 : index}> : () -> index
    %c32 = "arith.constant"() <{value = 32 : index}> : () -> index
    %c256 = "arith.constant"() <{value = 256 : index}> : () -> index
    %c1000 = "arith.constant"() <{value = 1000 : index}> : () -> index
    %c127 = "arith.constant"() <{value = 127 : index}> : () -> index
    %c7 = "arith.constant"() <{value = 7 : index}> : () -> index
    %c128 = "arith.constant"() <{value = 128 : index}> : () -> index
    %c600 = "arith.constant"() <{value = 600 : index}> : () -> index
    %c2 = "arith.constant"() <{value = 2 : index}> : () -> index
    %c4 = "arith.constant"() <{value = 4 : index}> : () -> index
    %c9 = "arith.constant"() <{value = 9 : index}> : () -> index
    %c98304 = "arith.constant"() <{value = 98304 : index}> : () -> index
    %c256000 = "arith.constant"() <{value = 256000 : index}> : () -> index
    %c32768 = "arith.constant"() <{value = 32768 : index}> : () -> index
    %c15 = "arith.constant"() <{value = 15 : index}> : () -> index
    %c153600 = "arith.constant"() <{value = 153600 : index}> : () -> index
    %c16 = "arith.constant"() <{value = 16 : index}> : () -> index
    "ascend.init"() : () -> ()
    "ascend.disable_dma_atomic"() : () -> ()
    "ascend.set_mmad_direction_n"() : () -> ()
    "ascend.set_l0c_copy_config"() : () -> ()
    "ascend.set_l0c_copy_nz_para"() : () -> ()
    "scf.for"(%c0, %passes, %c1) ({
    ^bb0(%tile_pass: index):
      %tile_part = "arith.muli"(%tile_pass, %c32) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %tile = "arith.addi"(%block, %tile_part) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %i_part = "arith.divsi"(%tile, %c3) : (index, index) -> index
      %i = "arith.muli"(%i_part, %c256) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %j_part = "arith.remsi"(%tile, %c3) : (index, index) -> index
      %j = "arith.muli"(%j_part, %c256) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %rows_part = "arith.subi"(%passes_part, %i) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %rows = "arith.minsi"(%c256, %rows_part) : (index, index) -> index
      %columns_part = "arith.subi"(%c600, %j) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %columns = "arith.minsi"(%c256, %columns_part) : (index, index) -> index
      %0 = "arith.addi"(%columns, %c3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %len_burst = "arith.shrsi"(%0, %c2) : (index, index) -> index
      %1 = "arith.muli"(%len_burst, %c4) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %l1_slot = "arith.andi"(%tile_pass, %c1) : (index, index) -> index
      %l1_slot_part = "arith.muli"(%tile_pass, %c3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %l0a_slot_part = "arith.muli"(%tile_pass, %c9) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %mutex_id = "arith.addi"(%l1_slot, %c7) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %is_small = "arith.cmpi"(%rows, %c32) <{predicate = 2 : i64}> : (index, index) -> i1
      %bias_l1_at = "arith.muli"(%l1_slot, %c256) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %x_at_part = "arith.muli"(%i_part, %c256000) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %w_at_part = "arith.muli"(%j_part, %c256000) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %m_step_part = "arith.addi"(%rows, %c15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %m_step = "arith.shrsi"(%m_step_part, %c4) : (index, index) -> index
      %m_step_part_1 = "arith.addi"(%columns, %c15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %m_step_1 = "arith.shrsi"(%m_step_part_1, %c4) : (index, index) -> index
      %len_burst_1 = "arith.muli"(%m_step_1, %c2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %len_burst_part = "arith.addi"(%1, %c15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %len_burst_part_1 = "arith.shrsi"(%len_burst_part, %c4) : (index, index) -> index
      %len_burst_2 = "arith.muli"(%len_burst_part_1, %c2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %out_at_part = "arith.muli"(%i_part, %c153600) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %out_at = "arith.addi"(%out_at_part, %j) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %src_stride = "arith.muli"(%m_step, %c16) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "ascend.lock"(%l1_slot) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 1 : i64}> : () -> ()
      "ascend.copy_gm2l1_nd2nz"(%bias_l1, %bias_l1_at, %bias, %j, %columns) <{loop1_src_stride = 2400 : i64, n_value = 1 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "d_value"]}> : (memref<2x256xi32, #ascend.space<l1>>, index, memref<600xi32>, index, index) -> ()
      "ascend.unlock"(%l1_slot) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%l1_slot) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 256 : i64}> : () -> ()
      "scf.for"(%c0, %c3, %c1) ({
      ^bb0(%k_pass: index):
        %k = "arith.muli"(%k_pass, %c384) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %is_first = "arith.cmpi"(%k, %c0) <{predicate = 0 : i64}> : (index, index) -> i1
        %passes_part_6 = "arith.subi"(%c1000, %k) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %passes_part_7 = "arith.minsi"(%c384, %passes_part_6) : (index, index) -> index
        %passes_part_8 = "arith.addi"(%passes_part_7, %c127) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %passes_1 = "arith.shrsi"(%passes_part_8, %c7) : (index, index) -> index
        %l1_slot_part_1 = "arith.addi"(%l1_slot_part, %k_pass) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %l1_slot_1 = "arith.andi"(%l1_slot_part_1, %c1) : (index, index) -> index
        %l0a_slot_part_1 = "arith.muli"(%k_pass, %c3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %l0a_slot_part_2 = "arith.addi"(%l0a_slot_part, %l0a_slot_part_1) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %is_last = "arith.cmpi"(%k_pass, %c2) <{predicate = 0 : i64}> : (index, index) -> i1
        %2 = "arith.subi"(%passes_1, %c1) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %mutex_id_1 = "arith.addi"(%l1_slot_1, %c2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %x_l1_at = "arith.muli"(%l1_slot_1, %c98304) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %x_at = "arith.addi"(%x_at_part, %k) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %w_at = "arith.addi"(%w_at_part, %k) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        "ascend.lock"(%mutex_id_1) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.copy_gm2l1_nd2nz"(%x_l1, %x_l1_at, %x, %x_at, %rows, %passes_part_7) <{loop1_src_stride = 1000 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "n_value", "d_value"]}> : (memref<2x98304xi8, #ascend.space<l1>>, index, memref<?x1000xi8>, index, index, index) -> ()
        "ascend.copy_gm2l1_nd2nz"(%w_l1, %x_l1_at, %w, %w_at, %columns, %passes_part_7) <{loop1_src_stride = 1000 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "n_value", "d_value"]}> : (memref<2x98304xi8, #ascend.space<l1>>, index, memref<600x1000xi8>, index, index, index) -> ()
        "ascend.unlock"(%mutex_id_1) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
        "ascend.lock"(%mutex_id_1) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
        "scf.for"(%c0, %passes_1, %c1) ({
        ^bb0(%s_pass: index):
          %s = "arith.muli"(%s_pass, %c128) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          %is_first_1 = "arith.cmpi"(%s, %c0) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_2 = "arith.andi"(%is_first, %is_first_1) : (i1, i1) -> i1
          %depth_part = "arith.subi"(%passes_part_7, %s) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          %depth = "arith.minsi"(%c128, %depth_part) : (index, index) -> index
          %l0a_slot_part_3 = "arith.addi"(%l0a_slot_part_2, %s_pass) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          %l0a_slot = "arith.andi"(%l0a_slot_part_3, %c1) : (index, index) -> index
          %is_last_1 = "arith.cmpi"(%s_pass, %2) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_last_2 = "arith.andi"(%is_last, %is_last_1) : (i1, i1) -> i1
          %mutex_id_2 = "arith.addi"(%l0a_slot, %c4) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          %x_l0a_at = "arith.muli"(%l0a_slot, %c32768) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          %k_start_position = "arith.muli"(%s_pass, %c4) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          %k_step_part = "arith.addi"(%depth, %c31) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          %k_step = "arith.shrsi"(%k_step_part, %c5) : (index, index) -> index
          %unit_flag_mode = "arith.select"(%is_last_2, %c3, %c2) : (i1, index, index) -> index
          "ascend.lock"(%mutex_id_2) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
          "ascend.copy_l12l0a"(%x_l0a, %x_l0a_at, %x_l1, %x_l1_at, %k_start_position, %m_step, %k_step, %m_step) <{src_stride = 16 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "k_start_position", "m_step", "k_step", "dst_stride"]}> : (memref<2x32768xi8, #ascend.space<l0a>>, index, memref<2x98304xi8, #ascend.space<l1>>, index, index, index, index, index) -> ()
          "ascend.copy_l12l0b"(%w_l0b, %x_l0a_at, %w_l1, %x_l1_at, %k_start_position, %m_step_1, %k_step, %m_step_1) <{src_stride = 16 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "k_start_position", "m_step", "k_step", "dst_stride"]}> : (memref<2x32768xi8, #ascend.space<l0b>>, index, memref<2x98304xi8, #ascend.space<l1>>, index, index, index, index, index) -> ()
          "ascend.unlock"(%mutex_id_2) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
          "scf.if"(%is_first_2) ({
            "ascend.lock"() <{on = "MTE1", mutex_id = 6 : i64}> : () -> ()
            "ascend.copy_l12bt"(%bias_table, %bias_l1, %bias_l1_at, %len_burst_1) <{operand_names = ["dst", "src", "src.offset", "len_burst"]}> : (memref<1x1024xi32, #ascend.space<bt>>, memref<2x256xi32, #ascend.space<l1>>, index, index) -> ()
            "ascend.unlock"() <{on = "MTE1", mutex_id = 6 : i64}> : () -> ()
            "ascend.lock"() <{on = "M", mutex_id = 6 : i64}> : () -> ()
            "scf.yield"() : () -> ()
          }, {
          }) : (i1) -> ()
          "ascend.lock"(%mutex_id_2) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
          "scf.if"(%is_small) ({
            "ascend.sync_pipe"() <{on = "M"}> : () -> ()
            "scf.yield"() : () -> ()
          }, {
          }) : (i1) -> ()
          "ascend.mmad"(%acc, %x_l0a, %x_l0a_at, %w_l0b, %x_l0a_at, %rows, %depth, %columns, %unit_flag_mode, %is_first_2) <{operand_names = ["c_matrix", "a_matrix", "a_matrix.offset", "b_matrix", "b_matrix.offset", "m", "k", "n", "unit_flag_mode", "c_matrix_source"]}> : (memref<1x65536xi32, #ascend.space<l0c>>, memref<2x32768xi8, #ascend.space<l0a>>, index, memref<2x32768xi8, #ascend.space<l0b>>, index, index, index, index, index, i1) -> ()
          "ascend.unlock"(%mutex_id_2) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
          "scf.if"(%is_first_2) ({
            "ascend.unlock"() <{on = "M", mutex_id = 6 : i64}> : () -> ()
            "scf.yield"() : () -> ()
          }, {
          }) : (i1) -> ()
          "scf.yield"() : () -> ()
        }) : (index, index, index) -> ()
        "ascend.unlock"(%mutex_id_1) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      "ascend.unlock"(%l1_slot) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_gm2l1"(%scales_words_l1, %bias_l1_at, %scales_words, %j, %len_burst) <{operand_names = ["dst", "dst.offset", "src", "src.offset", "len_burst"]}> : (memref<2x256xi64, #ascend.space<l1>>, index, memref<600xi64>, index, index) -> ()
      "ascend.unlock"(%mutex_id) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id) <{on = "FIX", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.sync_pipe"() <{on = "FIX"}> : () -> ()
      "ascend.copy_l12fb"(%scale_table, %scales_words_l1, %bias_l1_at, %len_burst_2) <{operand_names = ["dst", "src", "src.offset", "len_burst"]}> : (memref<1x512xi64, #ascend.space<fb>>, memref<2x256xi64, #ascend.space<l1>>, index, index) -> ()
      "ascend.sync_pipe"() <{on = "FIX"}> : () -> ()
      "ascend.unlock"(%mutex_id) <{on = "FIX", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_l0c"(%out, %out_at, %acc, %columns, %rows, %src_stride) <{dst_stride = 600 : i64, quant_pre_mode = "VDEQF16", enable_nz2nd = true, unit_flag_mode = "ENABLE_UPDATE", operand_names = ["dst", "dst.offset", "src", "n_size", "m_size", "src_stride"]}> : (memref<?x600xf16>, index, memref<1x65536xi32, #ascend.space<l0c>>, index, index, index) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "ascend.sync_pipe"() <{on = "ALL"}> : () -> ()
    "ascend.set_mmad_direction_m"() : () -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 32 : i64} : () -> ()
}) : () -> ()
