"builtin.module"() ({
  "func.func"() <{sym_name = "two_layers", function_type = (memref<1000x200xi8>, memref<600x200xi8>, memref<100x600xi8>, memref<1000x100xf16>) -> ()}> ({
  ^bb0(%x: memref<1000x200xi8>, %w1: memref<600x200xi8>, %w2: memref<100x600xi8>, %out: memref<1000x100xf16>):
    %0 = "ascend.block_idx"() : () -> index
    %1 = "arith.constant"() <{value = 8 : index}> : () -> index
    %2 = "ascend.block_num"() : () -> index
    "scf.for"(%0, %1, %2) ({
    ^bb0(%tile: index):
      %3 = "arith.constant"() <{value = 128 : index}> : () -> index
      %i = "arith.muli"(%tile, %3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %result_l1 = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<128x600xi8, l1>
      %x_l0a = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<128x200xi8, l0a>
      "ascend.tile.load"(%x_l0a, %x, %i) <{src.1 = 0 : i64, operand_names = ["dst", "src", "src.0"]}> : (!ascend.tile<128x200xi8, l0a>, memref<1000x200xi8>, index) -> ()
      %4 = "arith.constant"() <{value = 0 : index}> : () -> index
      %5 = "arith.constant"() <{value = 600 : index}> : () -> index
      %6 = "arith.constant"() <{value = 128 : index}> : () -> index
      "scf.for"(%4, %5, %6) ({
      ^bb0(%j: index):
        %acc = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x128xi32, l0c>
        %w1_l0b = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<200x128xi8, l0b>
        "ascend.tile.load"(%w1_l0b, %w1, %j) <{src.1 = 0 : i64, transposed = true, operand_names = ["dst", "src", "src.0"]}> : (!ascend.tile<200x128xi8, l0b>, memref<600x200xi8>, index) -> ()
        "ascend.tile.mmad"(%acc, %x_l0a, %w1_l0b) <{first = true, operand_names = ["acc", "a", "b"]}> : (!ascend.tile<128x128xi32, l0c>, !ascend.tile<128x200xi8, l0a>, !ascend.tile<200x128xi8, l0b>) -> ()
        "ascend.tile.store"(%result_l1, %j, %acc) <{dst.0 = 0 : i64, scale = 0.0009765625 : f32, relu = true, operand_names = ["dst", "dst.1", "src"]}> : (!ascend.tile<128x600xi8, l1>, index, !ascend.tile<128x128xi32, l0c>) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      %acc_1 = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<128x100xi32, l0c>
      %7 = "arith.constant"() <{value = 0 : index}> : () -> index
      %8 = "arith.constant"() <{value = 600 : index}> : () -> index
      %9 = "arith.constant"() <{value = 256 : index}> : () -> index
      "scf.for"(%7, %8, %9) ({
      ^bb0(%k: index):
        %result_l0a = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x256xi8, l0a>
        "ascend.tile.load"(%result_l0a, %result_l1, %k) <{src.0 = 0 : i64, operand_names = ["dst", "src", "src.1"]}> : (!ascend.tile<128x256xi8, l0a>, !ascend.tile<128x600xi8, l1>, index) -> ()
        %w2_l0b = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<256x100xi8, l0b>
        "ascend.tile.load"(%w2_l0b, %w2, %k) <{src.0 = 0 : i64, transposed = true, operand_names = ["dst", "src", "src.1"]}> : (!ascend.tile<256x100xi8, l0b>, memref<100x600xi8>, index) -> ()
        %10 = "arith.constant"() <{value = 0 : index}> : () -> index
        %is_first = "arith.cmpi"(%k, %10) <{predicate = 0 : i64}> : (index, index) -> i1
        "ascend.tile.mmad"(%acc_1, %result_l0a, %w2_l0b, %is_first) <{operand_names = ["acc", "a", "b", "first"]}> : (!ascend.tile<128x100xi32, l0c>, !ascend.tile<128x256xi8, l0a>, !ascend.tile<256x100xi8, l0b>, i1) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      "ascend.tile.store"(%out, %i, %acc_1) <{dst.1 = 0 : i64, scale = 0.000244140625 : f32, operand_names = ["dst", "dst.0", "src"]}> : (memref<1000x100xf16>, index, !ascend.tile<128x100xi32, l0c>) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 8 : i64} : () -> ()
}) : () -> ()
