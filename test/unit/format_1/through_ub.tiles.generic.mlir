"builtin.module"() ({
  "func.func"() <{sym_name = "matmul", function_type = (memref<70x64xf16>, memref<64x50xf16>, memref<70x50xf16>) -> (), arg_attrs = [{}, {}, {ascend.result}]}> ({
  ^bb0(%a: memref<70x64xf16>, %b: memref<64x50xf16>, %out: memref<70x50xf16>):
    %0 = "ascend.block_idx"() : () -> index
    %1 = "arith.constant"() <{value = 5 : index}> : () -> index
    %2 = "ascend.block_num"() : () -> index
    "scf.for"(%0, %1, %2) ({
    ^bb0(%tile: index):
      %acc = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<16x50xf32, l0c>
      %3 = "arith.constant"() <{value = 0 : index}> : () -> index
      %4 = "arith.constant"() <{value = 64 : index}> : () -> index
      %5 = "arith.constant"() <{value = 64 : index}> : () -> index
      "scf.for"(%3, %4, %5) ({
      ^bb0(%k: index):
        %6 = "arith.constant"() <{value = 5 : index}> : () -> index
        %7 = "arith.floordivsi"(%tile, %6) : (index, index) -> index
        %8 = "arith.muli"(%7, %6) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %9 = "arith.subi"(%tile, %8) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %10 = "arith.constant"() <{value = 16 : index}> : () -> index
        %11 = "arith.muli"(%9, %10) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %a_l1 = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<16x64xf16, l1>
        "ascend.tile.load"(%a_l1, %a, %11, %k) <{operand_names = ["dst", "src", "src.0", "src.1"]}> : (!ascend.tile<16x64xf16, l1>, memref<70x64xf16>, index, index) -> ()
        %b_l1 = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<64x50xf16, l1>
        "ascend.tile.load"(%b_l1, %b, %k) <{src.1 = 0 : i64, operand_names = ["dst", "src", "src.0"]}> : (!ascend.tile<64x50xf16, l1>, memref<64x50xf16>, index) -> ()
        %12 = "arith.constant"() <{value = 0 : index}> : () -> index
        %13 = "arith.constant"() <{value = 64 : index}> : () -> index
        %14 = "arith.constant"() <{value = -1 : index}> : () -> index
        %15 = "arith.muli"(%k, %14) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %16 = "arith.addi"(%15, %13) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %17 = "arith.minsi"(%13, %16) : (index, index) -> index
        %18 = "arith.constant"() <{value = 64 : index}> : () -> index
        "scf.for"(%12, %17, %18) ({
        ^bb0(%slice: index):
          %a_l0a = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<16x64xf16, l0a>
          "ascend.tile.load"(%a_l0a, %a_l1, %slice) <{src.0 = 0 : i64, operand_names = ["dst", "src", "src.1"]}> : (!ascend.tile<16x64xf16, l0a>, !ascend.tile<16x64xf16, l1>, index) -> ()
          %b_l0b = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<64x50xf16, l0b>
          "ascend.tile.load"(%b_l0b, %b_l1, %slice) <{src.1 = 0 : i64, operand_names = ["dst", "src", "src.0"]}> : (!ascend.tile<64x50xf16, l0b>, !ascend.tile<64x50xf16, l1>, index) -> ()
          %19 = "arith.constant"() <{value = 0 : index}> : () -> index
          %is_first = "arith.cmpi"(%k, %19) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_1 = "arith.cmpi"(%slice, %19) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_2 = "arith.andi"(%is_first, %is_first_1) : (i1, i1) -> i1
          "ascend.tile.mmad"(%acc, %a_l0a, %b_l0b, %is_first_2) <{operand_names = ["acc", "a", "b", "first"]}> : (!ascend.tile<16x50xf32, l0c>, !ascend.tile<16x64xf16, l0a>, !ascend.tile<64x50xf16, l0b>, i1) -> ()
          "scf.yield"() : () -> ()
        }) : (index, index, index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      %result_ub = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<16x50xf16, ub>
      "ascend.tile.store"(%result_ub, %acc) <{operand_names = ["dst", "src"]}> : (!ascend.tile<16x50xf16, ub>, !ascend.tile<16x50xf32, l0c>) -> ()
      %20 = "arith.constant"() <{value = 5 : index}> : () -> index
      %21 = "arith.floordivsi"(%tile, %20) : (index, index) -> index
      %22 = "arith.muli"(%21, %20) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %23 = "arith.subi"(%tile, %22) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %24 = "arith.constant"() <{value = 16 : index}> : () -> index
      %25 = "arith.muli"(%23, %24) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "ascend.tile.store"(%out, %25, %result_ub) <{dst.1 = 0 : i64, operand_names = ["dst", "dst.0", "src"]}> : (memref<70x50xf16>, index, !ascend.tile<16x50xf16, ub>) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 5 : i64} : () -> ()
}) : () -> ()
