"builtin.module"() ({
  "func.func"() <{sym_name = "matmul", function_type = (memref<2x64x40xi8>, memref<2x2x48x32xi8>, memref<48xf32>, memref<2x40x48xf16>, memref<48xi64>) -> (), arg_attrs = [{}, {}, {}, {ascend.result}, {ascend.prepared = {times = [2 : i64], scales = "nearest"}}]}> ({
  ^bb0(%a: memref<2x64x40xi8>, %b: memref<2x2x48x32xi8>, %scale: memref<48xf32>, %out: memref<2x40x48xf16>, %scale_words: memref<48xi64>):
    %scale_table = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x512xi64, #ascend.space<fb>>
    %acc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x3072xi32, #ascend.space<l0c>>
    %a_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x4096xi8, #ascend.space<l1>>
    %b_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 4096 : i64} : () -> memref<1x3072xi8, #ascend.space<l1>>
    %a_l0a = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x4096xi8, #ascend.space<l0a>>
    %b_l0b = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 0 : i64} : () -> memref<1x3072xi8, #ascend.space<l0b>>
    %scale_words_l1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> {ascend.address = 7168 : i64} : () -> memref<1x48xi64, #ascend.space<l1>>
    %block = "ascend.block_idx"() : () -> index
    %c2560 = "arith.constant"() <{value = 2560 : index}> : () -> index
    %a_at = "arith.muli"(%block, %c2560) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c3072 = "arith.constant"() <{value = 3072 : index}> : () -> index
    %b_at = "arith.muli"(%block, %c3072) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %c1920 = "arith.constant"() <{value = 1920 : index}> : () -> index
    %out_at = "arith.muli"(%block, %c1920) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    "ascend.init"() : () -> ()
    "ascend.disable_dma_atomic"() : () -> ()
    "ascend.lock"() <{on = "MTE2", mutex_id = 0 : i64}> : () -> ()
    "ascend.set_gm2l1_nz_para"() <{dst_nz_c0_stride = 64 : i64}> : () -> ()
    "ascend.copy_gm2l1_nd2nz"(%a_l1, %a, %a_at) <{loop1_src_stride = 40 : i64, n_value = 64 : i64, d_value = 40 : i64, operand_names = ["dst", "src", "src.offset"]}> : (memref<1x4096xi8, #ascend.space<l1>>, memref<2x64x40xi8>, index) -> ()
    "ascend.copy_gm2l1"(%b_l1, %b, %b_at) <{n_burst = 2 : i64, len_burst = 48 : i64, src_stride = 48 : i64, dst_stride = 48 : i64, operand_names = ["dst", "src", "src.offset"]}> : (memref<1x3072xi8, #ascend.space<l1>>, memref<2x2x48x32xi8>, index) -> ()
    "ascend.unlock"() <{on = "MTE2", mutex_id = 0 : i64}> : () -> ()
    "ascend.lock"() <{on = "MTE1", mutex_id = 0 : i64}> : () -> ()
    "ascend.lock"() <{on = "MTE1", mutex_id = 1 : i64}> : () -> ()
    "ascend.copy_l12l0a_transpose"(%a_l0a, %a_l1) <{m_step = 4 : i64, k_step = 2 : i64, src_stride = 4 : i64, dst_stride = 4 : i64, operand_names = ["dst", "src"]}> : (memref<1x4096xi8, #ascend.space<l0a>>, memref<1x4096xi8, #ascend.space<l1>>) -> ()
    "ascend.copy_l12l0b"(%b_l0b, %b_l1) <{m_step = 3 : i64, k_step = 2 : i64, src_stride = 3 : i64, dst_stride = 3 : i64, operand_names = ["dst", "src"]}> : (memref<1x3072xi8, #ascend.space<l0b>>, memref<1x3072xi8, #ascend.space<l1>>) -> ()
    "ascend.unlock"() <{on = "MTE1", mutex_id = 1 : i64}> : () -> ()
    "ascend.unlock"() <{on = "MTE1", mutex_id = 0 : i64}> : () -> ()
    "ascend.lock"() <{on = "M", mutex_id = 1 : i64}> : () -> ()
    "ascend.lock"() <{on = "M", mutex_id = 2 : i64}> : () -> ()
    "ascend.mmad"(%acc, %a_l0a, %b_l0b) <{m = 64 : i64, k = 64 : i64, n = 48 : i64, c_matrix_init_val = true, operand_names = ["c_matrix", "a_matrix", "b_matrix"]}> : (memref<1x3072xi32, #ascend.space<l0c>>, memref<1x4096xi8, #ascend.space<l0a>>, memref<1x3072xi8, #ascend.space<l0b>>) -> ()
    "ascend.unlock"() <{on = "M", mutex_id = 2 : i64}> : () -> ()
    "ascend.unlock"() <{on = "M", mutex_id = 1 : i64}> : () -> ()
    "ascend.lock"() <{on = "MTE2", mutex_id = 3 : i64}> : () -> ()
    "ascend.copy_gm2l1"(%scale_words_l1, %scale_words) <{len_burst = 12 : i64, operand_names = ["dst", "src"]}> : (memref<1x48xi64, #ascend.space<l1>>, memref<48xi64>) -> ()
    "ascend.unlock"() <{on = "MTE2", mutex_id = 3 : i64}> : () -> ()
    "ascend.lock"() <{on = "FIX", mutex_id = 3 : i64}> : () -> ()
    "ascend.copy_l12fb"(%scale_table, %scale_words_l1) <{len_burst = 6 : i64, operand_names = ["dst", "src"]}> : (memref<1x512xi64, #ascend.space<fb>>, memref<1x48xi64, #ascend.space<l1>>) -> ()
    "ascend.sync_pipe"() <{on = "FIX"}> : () -> ()
    "ascend.unlock"() <{on = "FIX", mutex_id = 3 : i64}> : () -> ()
    "ascend.lock"() <{on = "FIX", mutex_id = 2 : i64}> : () -> ()
    "ascend.set_l0c_copy_config"() : () -> ()
    "ascend.set_l0c_copy_nz_para"() : () -> ()
    "ascend.copy_l0c"(%out, %out_at, %acc) <{n_size = 48 : i64, m_size = 40 : i64, dst_stride = 48 : i64, src_stride = 64 : i64, quant_pre_mode = "VDEQF16", enable_nz2nd = true, operand_names = ["dst", "dst.offset", "src"]}> : (memref<2x40x48xf16>, index, memref<1x3072xi32, #ascend.space<l0c>>) -> ()
    "ascend.unlock"() <{on = "FIX", mutex_id = 2 : i64}> : () -> ()
    "ascend.sync_pipe"() <{on = "ALL"}> : () -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 2 : i64} : () -> ()
}) : () -> ()
