"builtin.module"() ({
  "func.func"() <{sym_name = "gate_and_up", function_type = (memref<200x700xf16>, memref<700x900xf16>, memref<700x900xf16>, memref<200x900xf32>, memref<200x900xf32>) -> ()}> ({
  ^bb0(%x: memref<200x700xf16>, %w_gate: memref<700x900xf16>, %w_up: memref<700x900xf16>, %gate: memref<200x900xf32>, %up: memref<200x900xf32>):
    %0 = "ascend.block_idx"() : () -> index
    %1 = "arith.constant"() <{value = 16 : index}> : () -> index
    %2 = "ascend.block_num"() : () -> index
    "scf.for"(%0, %1, %2) ({
    ^bb0(%tile: index):
      %3 = "arith.constant"() <{value = 8 : index}> : () -> index
      %4 = "arith.floordivsi"(%tile, %3) : (index, index) -> index
      %5 = "arith.constant"() <{value = 128 : index}> : () -> index
      %i = "arith.muli"(%4, %5) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %6 = "arith.constant"() <{value = 8 : index}> : () -> index
      %7 = "arith.floordivsi"(%tile, %6) : (index, index) -> index
      %8 = "arith.muli"(%7, %6) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %9 = "arith.subi"(%tile, %8) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %10 = "arith.constant"() <{value = 128 : index}> : () -> index
      %j = "arith.muli"(%9, %10) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %acc = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x128xf32, l0c>
      %acc_1 = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x128xf32, l0c>
      %11 = "arith.constant"() <{value = 0 : index}> : () -> index
      %12 = "arith.constant"() <{value = 700 : index}> : () -> index
      %13 = "arith.constant"() <{value = 64 : index}> : () -> index
      "scf.for"(%11, %12, %13) ({
      ^bb0(%k: index):
        %x_l0a = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x64xf16, l0a>
        "ascend.tile.load"(%x_l0a, %x, %i, %k) <{operand_names = ["dst", "src", "src.0", "src.1"]}> : (!ascend.tile<128x64xf16, l0a>, memref<200x700xf16>, index, index) -> ()
        %w_gate_l0b = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<64x128xf16, l0b>
        "ascend.tile.load"(%w_gate_l0b, %w_gate, %k, %j) <{operand_names = ["dst", "src", "src.0", "src.1"]}> : (!ascend.tile<64x128xf16, l0b>, memref<700x900xf16>, index, index) -> ()
        %14 = "arith.constant"() <{value = 0 : index}> : () -> index
        %is_first = "arith.cmpi"(%k, %14) <{predicate = 0 : i64}> : (index, index) -> i1
        "ascend.tile.mmad"(%acc, %x_l0a, %w_gate_l0b, %is_first) <{operand_names = ["acc", "a", "b", "first"]}> : (!ascend.tile<128x128xf32, l0c>, !ascend.tile<128x64xf16, l0a>, !ascend.tile<64x128xf16, l0b>, i1) -> ()
        %w_up_l0b = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<64x128xf16, l0b>
        "ascend.tile.load"(%w_up_l0b, %w_up, %k, %j) <{operand_names = ["dst", "src", "src.0", "src.1"]}> : (!ascend.tile<64x128xf16, l0b>, memref<700x900xf16>, index, index) -> ()
        %15 = "arith.constant"() <{value = 0 : index}> : () -> index
        %is_first_1 = "arith.cmpi"(%k, %15) <{predicate = 0 : i64}> : (index, index) -> i1
        "ascend.tile.mmad"(%acc_1, %x_l0a, %w_up_l0b, %is_first_1) <{operand_names = ["acc", "a", "b", "first"]}> : (!ascend.tile<128x128xf32, l0c>, !ascend.tile<128x64xf16, l0a>, !ascend.tile<64x128xf16, l0b>, i1) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      "ascend.tile.store"(%gate, %i, %j, %acc) <{operand_names = ["dst", "dst.0", "dst.1", "src"]}> : (memref<200x900xf32>, index, index, !ascend.tile<128x128xf32, l0c>) -> ()
      "ascend.tile.store"(%up, %i, %j, %acc_1) <{operand_names = ["dst", "dst.0", "dst.1", "src"]}> : (memref<200x900xf32>, index, index, !ascend.tile<128x128xf32, l0c>) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 16 : i64} : () -> ()
}) : () -> ()
