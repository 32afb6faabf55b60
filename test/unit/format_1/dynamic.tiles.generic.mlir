"builtin.module"() ({
  "func.func"() <{sym_name = "matmul", function_type = (memref<?x96xi8>, memref<96x80xi8>, memref<80xi32>, f32, memref<?x80xi8>) -> (), arg_attrs = [{ascend.dims = ["m"]}, {}, {}, {}, {ascend.result, ascend.dims = ["m"]}]}> ({
  ^bb0(%a: memref<?x96xi8>, %b: memref<96x80xi8>, %bias: memref<80xi32>, %scale: f32, %out: memref<?x80xi8>):
    %0 = "ascend.block_idx"() : () -> index
    %1 = "arith.constant"() <{value = 0 : index}> : () -> index
    %2 = "memref.dim"(%out, %1) : (memref<?x80xi8>, index) -> index
    %3 = "arith.constant"() <{value = 127 : index}> : () -> index
    %4 = "arith.addi"(%2, %3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %5 = "arith.constant"() <{value = 128 : index}> : () -> index
    %6 = "arith.floordivsi"(%4, %5) : (index, index) -> index
    %7 = "arith.constant"() <{value = 1 : index}> : () -> index
    %8 = "arith.muli"(%6, %7) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %9 = "arith.muli"(%8, %7) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %10 = "ascend.block_num"() : () -> index
    "scf.for"(%0, %9, %10) ({
    ^bb0(%tile: index):
      %acc = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<128x80xi32, l0c>
      %11 = "arith.constant"() <{value = 0 : index}> : () -> index
      %12 = "arith.constant"() <{value = 96 : index}> : () -> index
      %13 = "arith.constant"() <{value = 96 : index}> : () -> index
      "scf.for"(%11, %12, %13) ({
      ^bb0(%k: index):
        %14 = "arith.constant"() <{value = 1 : index}> : () -> index
        %15 = "arith.floordivsi"(%tile, %14) : (index, index) -> index
        %16 = "arith.constant"() <{value = 128 : index}> : () -> index
        %17 = "arith.muli"(%15, %16) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %a_l1 = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x96xi8, l1>
        "ascend.tile.load"(%a_l1, %a, %17, %k) <{operand_names = ["dst", "src", "src.0", "src.1"]}> : (!ascend.tile<128x96xi8, l1>, memref<?x96xi8>, index, index) -> ()
        %b_l1 = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<96x80xi8, l1>
        "ascend.tile.load"(%b_l1, %b, %k) <{src.1 = 0 : i64, operand_names = ["dst", "src", "src.0"]}> : (!ascend.tile<96x80xi8, l1>, memref<96x80xi8>, index) -> ()
        %18 = "arith.constant"() <{value = 0 : index}> : () -> index
        %19 = "arith.constant"() <{value = 96 : index}> : () -> index
        %20 = "arith.constant"() <{value = -1 : index}> : () -> index
        %21 = "arith.muli"(%k, %20) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %22 = "arith.addi"(%21, %19) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %23 = "arith.minsi"(%19, %22) : (index, index) -> index
        %24 = "arith.constant"() <{value = 96 : index}> : () -> index
        "scf.for"(%18, %23, %24) ({
        ^bb0(%slice: index):
          %a_l0a = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x96xi8, l0a>
          "ascend.tile.load"(%a_l0a, %a_l1, %slice) <{src.0 = 0 : i64, operand_names = ["dst", "src", "src.1"]}> : (!ascend.tile<128x96xi8, l0a>, !ascend.tile<128x96xi8, l1>, index) -> ()
          %b_l0b = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<96x80xi8, l0b>
          "ascend.tile.load"(%b_l0b, %b_l1, %slice) <{src.1 = 0 : i64, operand_names = ["dst", "src", "src.0"]}> : (!ascend.tile<96x80xi8, l0b>, !ascend.tile<96x80xi8, l1>, index) -> ()
          %25 = "arith.constant"() <{value = 0 : index}> : () -> index
          %is_first = "arith.cmpi"(%k, %25) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_1 = "arith.cmpi"(%slice, %25) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_2 = "arith.andi"(%is_first, %is_first_1) : (i1, i1) -> i1
          "ascend.tile.mmad"(%acc, %a_l0a, %b_l0b, %is_first_2, %bias) <{bias.0 = 0 : i64, operand_names = ["acc", "a", "b", "first", "bias"]}> : (!ascend.tile<128x80xi32, l0c>, !ascend.tile<128x96xi8, l0a>, !ascend.tile<96x80xi8, l0b>, i1, memref<80xi32>) -> ()
          "scf.yield"() : () -> ()
        }) : (index, index, index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      %result_ub = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x80xi8, ub>
      "ascend.tile.store"(%result_ub, %acc, %scale) <{offset = 3 : i64, relu = true, operand_names = ["dst", "src", "scale"]}> : (!ascend.tile<128x80xi8, ub>, !ascend.tile<128x80xi32, l0c>, f32) -> ()
      %26 = "arith.constant"() <{value = 1 : index}> : () -> index
      %27 = "arith.floordivsi"(%tile, %26) : (index, index) -> index
      %28 = "arith.constant"() <{value = 128 : index}> : () -> index
      %29 = "arith.muli"(%27, %28) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "ascend.tile.store"(%out, %29, %result_ub) <{dst.1 = 0 : i64, operand_names = ["dst", "dst.0", "src"]}> : (memref<?x80xi8>, index, !ascend.tile<128x80xi8, ub>) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 32 : i64} : () -> ()
}) : () -> ()
