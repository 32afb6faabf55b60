"builtin.module"() ({
  "func.func"() <{sym_name = "gate_and_up", function_type = (memref<200x700xf16>, memref<700x900xf16>, memref<700x900xf16>, memref<200x900xf32>, memref<200x900xf32>) -> ()}> ({
  ^bb0(%x: memref<200x700xf16>, %w_gate: memref<700x900xf16>, %w_up: memref<700x900xf16>, %gate: memref<200x900xf32>, %up: memref<200x900xf32>):
    %acc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x16384xf32, #ascend.space<l0c>>
    %acc_1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 65536 : i64} : () -> memref<1x16384xf32, #ascend.space<l0c>>
    %x_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x8192xf16, #ascend.space<l1>>
    %w_gate_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 32768 : i64} : () -> memref<2x8192xf16, #ascend.space<l1>>
    %x_l0a = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x8192xf16, #ascend.space<l0a>>
    %w_gate_l0b = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x8192xf16, #ascend.space<l0b>>
    %w_up_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 65536 : i64} : () -> memref<2x8192xf16, #ascend.space<l1>>
    %w_up_l0b = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 32768 : i64} : () -> memref<2x8192xf16, #ascend.space<l0b>>
    %block = "ascend.block_idx"() : () -> index
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c11 = "arith.constant"() <{value = 11 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c3 = "arith.constant"() <{value = 3 : index}> : () -> index
    %i_part = "arith.shrsi"(%block, %c3) : (index, index) -> index
    %c128 = "arith.constant"() <{value = 128 : index}> : () -> index
    %i = "arith.muli"(%i_part, %c128) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c64 = "arith.constant"() <{value = 64 : index}> : () -> index
    %c7 = "arith.constant"() <{value = 7 : index}> : () -> index
    %j_part = "arith.andi"(%block, %c7) : (index, index) -> index
    %j = "arith.muli"(%j_part, %c128) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c700 = "arith.constant"() <{value = 700 : index}> : () -> index
    %c200 = "arith.constant"() <{value = 200 : index}> : () -> index
    %rows_part = "arith.subi"(%c200, %i) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %rows = "arith.minsi"(%c128, %rows_part) : (index, index) -> index
    %c900 = "arith.constant"() <{value = 900 : index}> : () -> index
    %columns_part = "arith.subi"(%c900, %j) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %columns = "arith.minsi"(%c128, %columns_part) : (index, index) -> index
    %c10 = "arith.constant"() <{value = 10 : index}> : () -> index
    %c2 = "arith.constant"() <{value = 2 : index}> : () -> index
    %c4 = "arith.constant"() <{value = 4 : index}> : () -> index
    %c6 = "arith.constant"() <{value = 6 : index}> : () -> index
    %c8 = "arith.constant"() <{value = 8 : index}> : () -> index
    %c48 = "arith.constant"() <{value = 48 : index}> : () -> index
    %is_small = "arith.cmpi"(%columns, %c48) <{predicate = 2 : i64}> : (index, index) -> i1
    %c8192 = "arith.constant"() <{value = 8192 : index}> : () -> index
    %c89600 = "arith.constant"() <{value = 89600 : index}> : () -> index
    %x_at_part = "arith.muli"(%i_part, %c89600) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c57600 = "arith.constant"() <{value = 57600 : index}> : () -> index
    %c15 = "arith.constant"() <{value = 15 : index}> : () -> index
    %m_step_part = "arith.addi"(%rows, %c15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %m_step = "arith.shrsi"(%m_step_part, %c4) : (index, index) -> index
    %k_step_part = "arith.addi"(%columns, %c15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %k_step = "arith.shrsi"(%k_step_part, %c4) : (index, index) -> index
    %c115200 = "arith.constant"() <{value = 115200 : index}> : () -> index
    %gate_at_part = "arith.muli"(%i_part, %c115200) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %gate_at = "arith.addi"(%gate_at_part, %j) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c16 = "arith.constant"() <{value = 16 : index}> : () -> index
    %src_stride = "arith.muli"(%m_step, %c16) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    "ascend.init"() : () -> ()
    "ascend.disable_dma_atomic"() : () -> ()
    %ctrl = "ascend.get_ctrl"() : () -> i64
    %0 = "arith.constant"() <{value = 281474976710656 : i64}> : () -> i64
    %1 = "arith.ori"(%ctrl, %0) : (i64, i64) -> i64
    "ascend.set_ctrl"(%1) <{operand_names = ["config"]}> : (i64) -> ()
    "ascend.set_mmad_direction_n"() : () -> ()
    "scf.for"(%c0, %c11, %c1) ({
    ^bb0(%k_pass: index):
      %k = "arith.muli"(%k_pass, %c64) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %is_first = "arith.cmpi"(%k, %c0) <{predicate = 0 : i64}> : (index, index) -> i1
      %depth_part = "arith.subi"(%c700, %k) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %depth = "arith.minsi"(%c64, %depth_part) : (index, index) -> index
      %l1_slot = "arith.andi"(%k_pass, %c1) : (index, index) -> index
      %is_last = "arith.cmpi"(%k_pass, %c10) <{predicate = 0 : i64}> : (index, index) -> i1
      %mutex_id = "arith.addi"(%l1_slot, %c2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %mutex_id_1 = "arith.addi"(%l1_slot, %c4) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %mutex_id_2 = "arith.addi"(%l1_slot, %c6) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %mutex_id_3 = "arith.addi"(%l1_slot, %c8) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %x_l1_at = "arith.muli"(%l1_slot, %c8192) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %x_at = "arith.addi"(%x_at_part, %k) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %w_gate_at_part = "arith.muli"(%k_pass, %c57600) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %w_gate_at = "arith.addi"(%j, %w_gate_at_part) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %unit_flag_mode = "arith.select"(%is_last, %c3, %c2) : (i1, index, index) -> index
      "ascend.lock"(%l1_slot) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 128 : i64}> : () -> ()
      "ascend.copy_gm2l1_nd2nz"(%x_l1, %x_l1_at, %x, %x_at, %rows, %depth) <{loop1_src_stride = 1400 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "n_value", "d_value"]}> : (memref<2x8192xf16, #ascend.space<l1>>, index, memref<200x700xf16>, index, index, index) -> ()
      "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 64 : i64}> : () -> ()
      "ascend.copy_gm2l1_nd2nz"(%w_gate_l1, %x_l1_at, %w_gate, %w_gate_at, %depth, %columns) <{loop1_src_stride = 1800 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "n_value", "d_value"]}> : (memref<2x8192xf16, #ascend.space<l1>>, index, memref<700x900xf16>, index, index, index) -> ()
      "ascend.unlock"(%l1_slot) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%l1_slot) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_l12l0a"(%x_l0a, %x_l1_at, %x_l1, %x_l1_at, %m_step, %m_step) <{k_step = 4 : i64, src_stride = 8 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "m_step", "dst_stride"]}> : (memref<2x8192xf16, #ascend.space<l0a>>, index, memref<2x8192xf16, #ascend.space<l1>>, index, index, index) -> ()
      "ascend.unlock"(%mutex_id) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_1) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_l12l0b_transpose"(%w_gate_l0b, %x_l1_at, %w_gate_l1, %x_l1_at, %k_step, %k_step) <{m_step = 4 : i64, src_stride = 4 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "k_step", "dst_stride"]}> : (memref<2x8192xf16, #ascend.space<l0b>>, index, memref<2x8192xf16, #ascend.space<l1>>, index, index, index) -> ()
      "ascend.unlock"(%mutex_id_1) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.unlock"(%l1_slot) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_1) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "scf.if"(%is_small) ({
        "ascend.sync_pipe"() <{on = "M"}> : () -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      "ascend.mmad"(%acc, %x_l0a, %x_l1_at, %w_gate_l0b, %x_l1_at, %rows, %depth, %columns, %unit_flag_mode, %is_first) <{operand_names = ["c_matrix", "a_matrix", "a_matrix.offset", "b_matrix", "b_matrix.offset", "m", "k", "n", "unit_flag_mode", "c_matrix_init_val"]}> : (memref<1x16384xf32, #ascend.space<l0c>>, memref<2x8192xf16, #ascend.space<l0a>>, index, memref<2x8192xf16, #ascend.space<l0b>>, index, index, index, index, index, i1) -> ()
      "ascend.unlock"(%mutex_id_1) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_2) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_gm2l1_nd2nz"(%w_up_l1, %x_l1_at, %w_up, %w_gate_at, %depth, %columns) <{loop1_src_stride = 1800 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "n_value", "d_value"]}> : (memref<2x8192xf16, #ascend.space<l1>>, index, memref<700x900xf16>, index, index, index) -> ()
      "ascend.unlock"(%mutex_id_2) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_2) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_3) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_l12l0b_transpose"(%w_up_l0b, %x_l1_at, %w_up_l1, %x_l1_at, %k_step, %k_step) <{m_step = 4 : i64, src_stride = 4 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "k_step", "dst_stride"]}> : (memref<2x8192xf16, #ascend.space<l0b>>, index, memref<2x8192xf16, #ascend.space<l1>>, index, index, index) -> ()
      "ascend.unlock"(%mutex_id_3) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.unlock"(%mutex_id_2) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_3) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "scf.if"(%is_small) ({
        "ascend.sync_pipe"() <{on = "M"}> : () -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      "ascend.mmad"(%acc_1, %x_l0a, %x_l1_at, %w_up_l0b, %x_l1_at, %rows, %depth, %columns, %unit_flag_mode, %is_first) <{operand_names = ["c_matrix", "a_matrix", "a_matrix.offset", "b_matrix", "b_matrix.offset", "m", "k", "n", "unit_flag_mode", "c_matrix_init_val"]}> : (memref<1x16384xf32, #ascend.space<l0c>>, memref<2x8192xf16, #ascend.space<l0a>>, index, memref<2x8192xf16, #ascend.space<l0b>>, index, index, index, index, index, i1) -> ()
      "ascend.unlock"(%mutex_id_3) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.unlock"(%mutex_id) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "ascend.set_l0c_copy_nz_para"() : () -> ()
    "ascend.copy_l0c"(%gate, %gate_at, %acc, %columns, %rows, %src_stride) <{dst_stride = 900 : i64, enable_nz2nd = true, unit_flag_mode = "ENABLE_UPDATE", operand_names = ["dst", "dst.offset", "src", "n_size", "m_size", "src_stride"]}> : (memref<200x900xf32>, index, memref<1x16384xf32, #ascend.space<l0c>>, index, index, index) -> ()
    "ascend.copy_l0c"(%up, %gate_at, %acc_1, %columns, %rows, %src_stride) <{dst_stride = 900 : i64, enable_nz2nd = true, unit_flag_mode = "ENABLE_UPDATE", operand_names = ["dst", "dst.offset", "src", "n_size", "m_size", "src_stride"]}> : (memref<200x900xf32>, index, memref<1x16384xf32, #ascend.space<l0c>>, index, index, index) -> ()
    "ascend.sync_pipe"() <{on = "ALL"}> : () -> ()
    "ascend.set_ctrl"(%ctrl) <{operand_names = ["config"]}> : (i64) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 16 : i64} : () -> ()
}) : () -> ()
