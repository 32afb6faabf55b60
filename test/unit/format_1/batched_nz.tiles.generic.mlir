"builtin.module"() ({
  "func.func"() <{sym_name = "matmul", function_type = (memref<2x64x40xi8>, memref<2x2x48x32xi8>, memref<48xf32>, memref<2x40x48xf16>) -> (), arg_attrs = [{}, {}, {}, {ascend.result}]}> ({
  ^bb0(%a: memref<2x64x40xi8>, %b: memref<2x2x48x32xi8>, %scale: memref<48xf32>, %out: memref<2x40x48xf16>):
    %0 = "ascend.block_idx"() : () -> index
    %1 = "arith.constant"() <{value = 2 : index}> : () -> index
    %2 = "ascend.block_num"() : () -> index
    "scf.for"(%0, %1, %2) ({
    ^bb0(%tile: index):
      %acc = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<40x48xi32, l0c>
      %3 = "arith.constant"() <{value = 0 : index}> : () -> index
      %4 = "arith.constant"() <{value = 64 : index}> : () -> index
      %5 = "arith.constant"() <{value = 64 : index}> : () -> index
      "scf.for"(%3, %4, %5) ({
      ^bb0(%k: index):
        %6 = "arith.constant"() <{value = 1 : index}> : () -> index
        %7 = "arith.floordivsi"(%tile, %6) : (index, index) -> index
        %a_l1 = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<64x40xi8, l1>
        "ascend.tile.load"(%a_l1, %a, %7, %k) <{src.2 = 0 : i64, operand_names = ["dst", "src", "src.0", "src.1"]}> : (!ascend.tile<64x40xi8, l1>, memref<2x64x40xi8>, index, index) -> ()
        %8 = "arith.constant"() <{value = 1 : index}> : () -> index
        %9 = "arith.floordivsi"(%tile, %8) : (index, index) -> index
        %10 = "arith.constant"() <{value = -1 : index}> : () -> index
        %11 = "arith.muli"(%k, %10) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %12 = "arith.addi"(%k, %11) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %13 = "arith.constant"() <{value = 64 : index}> : () -> index
        %14 = "arith.addi"(%12, %13) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %15 = "arith.addi"(%11, %13) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %16 = "arith.minsi"(%14, %15) : (index, index) -> index
        %b_l1 = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<48x64xi8, l1>
        "ascend.tile.load"(%b_l1, %b, %9, %k, %16) <{src.1 = 0 : i64, nz = true, operand_names = ["dst", "src", "src.0", "src.2", "columns"]}> : (!ascend.tile<48x64xi8, l1>, memref<2x2x48x32xi8>, index, index, index) -> ()
        %17 = "arith.constant"() <{value = 0 : index}> : () -> index
        %18 = "arith.constant"() <{value = 64 : index}> : () -> index
        %19 = "arith.constant"() <{value = -1 : index}> : () -> index
        %20 = "arith.muli"(%k, %19) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %21 = "arith.addi"(%20, %18) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %22 = "arith.minsi"(%18, %21) : (index, index) -> index
        %23 = "arith.constant"() <{value = 64 : index}> : () -> index
        "scf.for"(%17, %22, %23) ({
        ^bb0(%slice: index):
          %a_l0a = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<40x64xi8, l0a>
          "ascend.tile.load"(%a_l0a, %a_l1, %slice) <{src.1 = 0 : i64, transposed = true, operand_names = ["dst", "src", "src.0"]}> : (!ascend.tile<40x64xi8, l0a>, !ascend.tile<64x40xi8, l1>, index) -> ()
          %b_l0b = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<64x48xi8, l0b>
          "ascend.tile.load"(%b_l0b, %b_l1, %slice) <{src.0 = 0 : i64, transposed = true, operand_names = ["dst", "src", "src.1"]}> : (!ascend.tile<64x48xi8, l0b>, !ascend.tile<48x64xi8, l1>, index) -> ()
          %24 = "arith.constant"() <{value = 0 : index}> : () -> index
          %is_first = "arith.cmpi"(%k, %24) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_1 = "arith.cmpi"(%slice, %24) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_2 = "arith.andi"(%is_first, %is_first_1) : (i1, i1) -> i1
          "ascend.tile.mmad"(%acc, %a_l0a, %b_l0b, %is_first_2) <{operand_names = ["acc", "a", "b", "first"]}> : (!ascend.tile<40x48xi32, l0c>, !ascend.tile<40x64xi8, l0a>, !ascend.tile<64x48xi8, l0b>, i1) -> ()
          "scf.yield"() : () -> ()
        }) : (index, index, index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      %25 = "arith.constant"() <{value = 1 : index}> : () -> index
      %26 = "arith.floordivsi"(%tile, %25) : (index, index) -> index
      "ascend.tile.store"(%out, %26, %acc, %scale) <{dst.1 = 0 : i64, dst.2 = 0 : i64, scale.0 = 0 : i64, operand_names = ["dst", "dst.0", "src", "scale"]}> : (memref<2x40x48xf16>, index, !ascend.tile<40x48xi32, l0c>, memref<48xf32>) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 2 : i64} : () -> ()
}) : () -> ()
