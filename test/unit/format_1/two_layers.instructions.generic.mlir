"builtin.module"() ({
  "func.func"() <{sym_name = "two_layers", function_type = (memref<1000x200xi8>, memref<600x200xi8>, memref<100x600xi8>, memref<1000x100xf16>) -> ()}> ({
  ^bb0(%x: memref<1000x200xi8>, %w1: memref<600x200xi8>, %w2: memref<100x600xi8>, %out: memref<1000x100xf16>):
    %result_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x77824xi8, #ascend.space<l1>>
    %x_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 77824 : i64} : () -> memref<1x28672xi8, #ascend.space<l1>>
    %x_l0a = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x28672xi8, #ascend.space<l0a>>
    %acc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x16384xi32, #ascend.space<l0c>>
    %w1_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 106496 : i64} : () -> memref<2x28672xi8, #ascend.space<l1>>
    %w1_l0b = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x28672xi8, #ascend.space<l0b>>
    %acc_1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 131072 : i64} : () -> memref<1x14336xi32, #ascend.space<l0c>>
    %w2_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 163840 : i64} : () -> memref<2x28672xi8, #ascend.space<l1>>
    %result_l0a = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x32768xi8, #ascend.space<l0a>>
    %w2_l0b = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<2x28672xi8, #ascend.space<l0b>>
    %block = "ascend.block_idx"() : () -> index
    %c128 = "arith.constant"() <{value = 128 : index}> : () -> index
    %i = "arith.muli"(%block, %c128) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c5 = "arith.constant"() <{value = 5 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c3 = "arith.constant"() <{value = 3 : index}> : () -> index
    %c256 = "arith.constant"() <{value = 256 : index}> : () -> index
    %c1000 = "arith.constant"() <{value = 1000 : index}> : () -> index
    %rows_part = "arith.subi"(%c1000, %i) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %rows = "arith.minsi"(%c128, %rows_part) : (index, index) -> index
    %c600 = "arith.constant"() <{value = 600 : index}> : () -> index
    %c2 = "arith.constant"() <{value = 2 : index}> : () -> index
    %c4 = "arith.constant"() <{value = 4 : index}> : () -> index
    %c6 = "arith.constant"() <{value = 6 : index}> : () -> index
    %c9 = "arith.constant"() <{value = 9 : index}> : () -> index
    %c11 = "arith.constant"() <{value = 11 : index}> : () -> index
    %c25600 = "arith.constant"() <{value = 25600 : index}> : () -> index
    %x_at = "arith.muli"(%block, %c25600) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c15 = "arith.constant"() <{value = 15 : index}> : () -> index
    %m_step_part = "arith.addi"(%rows, %c15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %m_step = "arith.shrsi"(%m_step_part, %c4) : (index, index) -> index
    %c28672 = "arith.constant"() <{value = 28672 : index}> : () -> index
    %c16384 = "arith.constant"() <{value = 16384 : index}> : () -> index
    %c31 = "arith.constant"() <{value = 31 : index}> : () -> index
    %c32 = "arith.constant"() <{value = 32 : index}> : () -> index
    %c16 = "arith.constant"() <{value = 16 : index}> : () -> index
    %src_stride = "arith.muli"(%m_step, %c16) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c32768 = "arith.constant"() <{value = 32768 : index}> : () -> index
    %c8 = "arith.constant"() <{value = 8 : index}> : () -> index
    %c12800 = "arith.constant"() <{value = 12800 : index}> : () -> index
    %out_at = "arith.muli"(%block, %c12800) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    "ascend.init"() : () -> ()
    "ascend.disable_dma_atomic"() : () -> ()
    "ascend.lock"() <{on = "MTE2", mutex_id = 0 : i64}> : () -> ()
    "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 128 : i64}> : () -> ()
    "ascend.copy_gm2l1_nd2nz"(%x_l1, %x, %x_at, %rows) <{loop1_src_stride = 200 : i64, d_value = 200 : i64, operand_names = ["dst", "src", "src.offset", "n_value"]}> : (memref<1x28672xi8, #ascend.space<l1>>, memref<1000x200xi8>, index, index) -> ()
    "ascend.unlock"() <{on = "MTE2", mutex_id = 0 : i64}> : () -> ()
    "ascend.lock"() <{on = "MTE1", mutex_id = 0 : i64}> : () -> ()
    "ascend.lock"() <{on = "MTE1", mutex_id = 1 : i64}> : () -> ()
    "ascend.copy_l12l0a"(%x_l0a, %x_l1, %m_step, %m_step) <{k_step = 7 : i64, src_stride = 8 : i64, operand_names = ["dst", "src", "m_step", "dst_stride"]}> : (memref<1x28672xi8, #ascend.space<l0a>>, memref<1x28672xi8, #ascend.space<l1>>, index, index) -> ()
    "ascend.unlock"() <{on = "MTE1", mutex_id = 1 : i64}> : () -> ()
    "ascend.unlock"() <{on = "MTE1", mutex_id = 0 : i64}> : () -> ()
    "ascend.lock"() <{on = "M", mutex_id = 1 : i64}> : () -> ()
    "ascend.lock"() <{on = "FIX", mutex_id = 8 : i64}> : () -> ()
    "ascend.set_prequant"() <{scale = 0.0009765625 : f32}> : () -> ()
    "scf.for"(%c0, %c5, %c1) ({
    ^bb0(%j_pass: index):
      %j = "arith.muli"(%j_pass, %c128) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %columns_part = "arith.subi"(%c600, %j) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %columns = "arith.minsi"(%c128, %columns_part) : (index, index) -> index
      %l0c_slot = "arith.andi"(%j_pass, %c1) : (index, index) -> index
      %mutex_id = "arith.addi"(%l0c_slot, %c2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %mutex_id_1 = "arith.addi"(%l0c_slot, %c4) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %mutex_id_2 = "arith.addi"(%l0c_slot, %c6) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %w1_l1_at = "arith.muli"(%l0c_slot, %c28672) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %w1_at = "arith.muli"(%j_pass, %c25600) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %m_step_part_1 = "arith.addi"(%columns, %c15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %m_step_1 = "arith.shrsi"(%m_step_part_1, %c4) : (index, index) -> index
      %acc_at = "arith.muli"(%l0c_slot, %c16384) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %result_l1_at = "arith.muli"(%j_pass, %c16384) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %n_size_part = "arith.addi"(%columns, %c31) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %n_size_part_1 = "arith.shrsi"(%n_size_part, %c5) : (index, index) -> index
      %n_size = "arith.muli"(%n_size_part_1, %c32) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "ascend.lock"(%mutex_id) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_gm2l1_nd2nz"(%w1_l1, %w1_l1_at, %w1, %w1_at, %columns) <{loop1_src_stride = 200 : i64, d_value = 200 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "n_value"]}> : (memref<2x28672xi8, #ascend.space<l1>>, index, memref<600x200xi8>, index, index) -> ()
      "ascend.unlock"(%mutex_id) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_1) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_l12l0b"(%w1_l0b, %w1_l1_at, %w1_l1, %w1_l1_at, %m_step_1, %m_step_1) <{k_step = 7 : i64, src_stride = 8 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "m_step", "dst_stride"]}> : (memref<2x28672xi8, #ascend.space<l0b>>, index, memref<2x28672xi8, #ascend.space<l1>>, index, index, index) -> ()
      "ascend.unlock"(%mutex_id_1) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.unlock"(%mutex_id) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_1) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_2) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.mmad"(%acc, %acc_at, %x_l0a, %w1_l0b, %w1_l1_at, %rows, %columns) <{k = 200 : i64, c_matrix_init_val = true, operand_names = ["c_matrix", "c_matrix.offset", "a_matrix", "b_matrix", "b_matrix.offset", "m", "n"]}> : (memref<2x16384xi32, #ascend.space<l0c>>, index, memref<1x28672xi8, #ascend.space<l0a>>, memref<2x28672xi8, #ascend.space<l0b>>, index, index, index) -> ()
      "ascend.unlock"(%mutex_id_2) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.unlock"(%mutex_id_1) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_2) <{on = "FIX", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.sync_pipe"() <{on = "FIX"}> : () -> ()
      "ascend.copy_l0c"(%result_l1, %result_l1_at, %acc, %acc_at, %n_size, %rows, %src_stride) <{dst_stride = 4096 : i64, quant_pre_mode = "REQ8", relu_pre_mode = "NORMAL", operand_names = ["dst", "dst.offset", "src", "src.offset", "n_size", "m_size", "src_stride"]}> : (memref<1x77824xi8, #ascend.space<l1>>, index, memref<2x16384xi32, #ascend.space<l0c>>, index, index, index, index) -> ()
      "ascend.unlock"(%mutex_id_2) <{on = "FIX", operand_names = ["mutex_id"]}> : (index) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "ascend.unlock"() <{on = "FIX", mutex_id = 8 : i64}> : () -> ()
    "ascend.unlock"() <{on = "M", mutex_id = 1 : i64}> : () -> ()
    "ascend.lock"() <{on = "M", mutex_id = 27 : i64}> : () -> ()
    "ascend.unlock"() <{on = "M", mutex_id = 27 : i64}> : () -> ()
    "ascend.lock"() <{on = "MTE1", mutex_id = 27 : i64}> : () -> ()
    "ascend.unlock"() <{on = "MTE1", mutex_id = 27 : i64}> : () -> ()
    "ascend.sync_pipe"() <{on = "MTE1"}> : () -> ()
    "ascend.lock"() <{on = "MTE1", mutex_id = 8 : i64}> : () -> ()
    "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 112 : i64}> : () -> ()
    "ascend.set_mmad_direction_n"() : () -> ()
    "scf.for"(%c0, %c3, %c1) ({
    ^bb0(%k_pass: index):
      %k = "arith.muli"(%k_pass, %c256) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %is_first = "arith.cmpi"(%k, %c0) <{predicate = 0 : i64}> : (index, index) -> i1
      %depth_part = "arith.subi"(%c600, %k) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %depth = "arith.minsi"(%c256, %depth_part) : (index, index) -> index
      %l1_slot = "arith.andi"(%k_pass, %c1) : (index, index) -> index
      %is_last = "arith.cmpi"(%k_pass, %c2) <{predicate = 0 : i64}> : (index, index) -> i1
      %mutex_id_3 = "arith.addi"(%l1_slot, %c9) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %mutex_id_4 = "arith.addi"(%l1_slot, %c11) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %w2_l1_at = "arith.muli"(%l1_slot, %c28672) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %result_l0a_at = "arith.muli"(%l1_slot, %c32768) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %k_start_position = "arith.muli"(%k_pass, %c8) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %k_step_part = "arith.addi"(%depth, %c31) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %k_step = "arith.shrsi"(%k_step_part, %c5) : (index, index) -> index
      %unit_flag_mode = "arith.select"(%is_last, %c3, %c2) : (i1, index, index) -> index
      "ascend.lock"(%mutex_id_3) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_gm2l1_nd2nz"(%w2_l1, %w2_l1_at, %w2, %k, %depth) <{loop1_src_stride = 600 : i64, n_value = 100 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "d_value"]}> : (memref<2x28672xi8, #ascend.space<l1>>, index, memref<100x600xi8>, index, index) -> ()
      "ascend.unlock"(%mutex_id_3) <{on = "MTE2", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_4) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_l12l0a"(%result_l0a, %result_l0a_at, %result_l1, %k_start_position, %m_step, %k_step, %m_step) <{src_stride = 8 : i64, operand_names = ["dst", "dst.offset", "src", "k_start_position", "m_step", "k_step", "dst_stride"]}> : (memref<2x32768xi8, #ascend.space<l0a>>, index, memref<1x77824xi8, #ascend.space<l1>>, index, index, index, index) -> ()
      "ascend.lock"(%mutex_id_3) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.copy_l12l0b"(%w2_l0b, %w2_l1_at, %w2_l1, %w2_l1_at, %k_step) <{m_step = 7 : i64, src_stride = 7 : i64, dst_stride = 7 : i64, operand_names = ["dst", "dst.offset", "src", "src.offset", "k_step"]}> : (memref<2x28672xi8, #ascend.space<l0b>>, index, memref<2x28672xi8, #ascend.space<l1>>, index, index) -> ()
      "ascend.unlock"(%mutex_id_4) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.unlock"(%mutex_id_3) <{on = "MTE1", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.lock"(%mutex_id_4) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "ascend.mmad"(%acc_1, %result_l0a, %result_l0a_at, %w2_l0b, %w2_l1_at, %rows, %depth, %unit_flag_mode, %is_first) <{n = 100 : i64, operand_names = ["c_matrix", "a_matrix", "a_matrix.offset", "b_matrix", "b_matrix.offset", "m", "k", "unit_flag_mode", "c_matrix_init_val"]}> : (memref<1x14336xi32, #ascend.space<l0c>>, memref<2x32768xi8, #ascend.space<l0a>>, index, memref<2x28672xi8, #ascend.space<l0b>>, index, index, index, index, i1) -> ()
      "ascend.unlock"(%mutex_id_4) <{on = "M", operand_names = ["mutex_id"]}> : (index) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "ascend.unlock"() <{on = "MTE1", mutex_id = 8 : i64}> : () -> ()
    "ascend.set_prequant"() <{scale = 0.000244140625 : f32}> : () -> ()
    "ascend.set_l0c_copy_nz_para"() : () -> ()
    "ascend.copy_l0c"(%out, %out_at, %acc_1, %rows, %src_stride) <{n_size = 100 : i64, dst_stride = 100 : i64, quant_pre_mode = "DEQF16", enable_nz2nd = true, unit_flag_mode = "ENABLE_UPDATE", operand_names = ["dst", "dst.offset", "src", "m_size", "src_stride"]}> : (memref<1000x100xf16>, index, memref<1x14336xi32, #ascend.space<l0c>>, index, index) -> ()
    "ascend.sync_pipe"() <{on = "ALL"}> : () -> ()
    "ascend.set_mmad_direction_m"() : () -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 8 : i64} : () -> ()
}) : () -> ()
