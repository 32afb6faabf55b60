"builtin.module"() ({
  "func.func"() <{sym_name = "w8a8", function_type = (memref<?x1000xi8>, memref<600x1000xi8>, memref<600xi32>, memref<600xf32>, memref<?x600xf16>) -> (), arg_attrs = [{ascend.dims = ["m"]}, {}, {}, {}, {ascend.dims = ["m"]}]}> ({
  ^bb0(%x: memref<?x1000xi8>, %w: memref<600x1000xi8>, %bias: memref<600xi32>, %scales: memref<600xf32>, %out: memref<?x600xf16>):
    %0 = "ascend.block_idx"() : () -> index
    %1 = "arith.constant"() <{value = 0 : index}> : () -> index
    %2 = "memref.dim"(%out, %1) : (memref<?x600xf16>, index) -> index
    %3 = "arith.constant"() <{value = 255 : index}> : () -> index
    %4 = "arith.addi"(%2, %3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %5 = "arith.constant"() <{value = 256 : index}> : () -> index
    %6 = "arith.floordivsi"(%4, %5) : (index, index) -> index
    %7 = "arith.constant"() <{value = 1 : index}> : () -> index
    %8 = "arith.muli"(%6, %7) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %9 = "arith.constant"() <{value = 3 : index}> : () -> index
    %10 = "arith.muli"(%8, %9) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %11 = "ascend.block_num"() : () -> index
    "scf.for"(%0, %10, %11) ({
    ^bb0(%tile: index):
      %12 = "arith.constant"() <{value = 3 : index}> : () -> index
      %13 = "arith.floordivsi"(%tile, %12) : (index, index) -> index
      %14 = "arith.constant"() <{value = 256 : index}> : () -> index
      %i = "arith.muli"(%13, %14) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %15 = "arith.constant"() <{value = 3 : index}> : () -> index
      %16 = "arith.floordivsi"(%tile, %15) : (index, index) -> index
      %17 = "arith.muli"(%16, %15) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %18 = "arith.subi"(%tile, %17) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %19 = "arith.constant"() <{value = 256 : index}> : () -> index
      %j = "arith.muli"(%18, %19) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %acc = "ascend.tile.alloc"() <{buffers = 1 : i64}> : () -> !ascend.tile<256x256xi32, l0c>
      %20 = "arith.constant"() <{value = 0 : index}> : () -> index
      %21 = "arith.constant"() <{value = 1000 : index}> : () -> index
      %22 = "arith.constant"() <{value = 384 : index}> : () -> index
      "scf.for"(%20, %21, %22) ({
      ^bb0(%k: index):
        %x_l1 = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<256x384xi8, l1>
        "ascend.tile.load"(%x_l1, %x, %i, %k) <{operand_names = ["dst", "src", "src.0", "src.1"]}> : (!ascend.tile<256x384xi8, l1>, memref<?x1000xi8>, index, index) -> ()
        %w_l1 = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<256x384xi8, l1>
        "ascend.tile.load"(%w_l1, %w, %j, %k) <{operand_names = ["dst", "src", "src.0", "src.1"]}> : (!ascend.tile<256x384xi8, l1>, memref<600x1000xi8>, index, index) -> ()
        %23 = "arith.constant"() <{value = 0 : index}> : () -> index
        %24 = "arith.constant"() <{value = 384 : index}> : () -> index
        %25 = "arith.constant"() <{value = 128 : index}> : () -> index
        "scf.for"(%23, %24, %25) ({
        ^bb0(%s: index):
          %x_l0a = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<256x128xi8, l0a>
          "ascend.tile.load"(%x_l0a, %x_l1, %s) <{src.0 = 0 : i64, operand_names = ["dst", "src", "src.1"]}> : (!ascend.tile<256x128xi8, l0a>, !ascend.tile<256x384xi8, l1>, index) -> ()
          %w_l0b = "ascend.tile.alloc"() <{buffers = 2 : i64}> : () -> !ascend.tile<128x256xi8, l0b>
          "ascend.tile.load"(%w_l0b, %w_l1, %s) <{src.0 = 0 : i64, transposed = true, operand_names = ["dst", "src", "src.1"]}> : (!ascend.tile<128x256xi8, l0b>, !ascend.tile<256x384xi8, l1>, index) -> ()
          %26 = "arith.constant"() <{value = 0 : index}> : () -> index
          %is_first = "arith.cmpi"(%k, %26) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_1 = "arith.cmpi"(%s, %26) <{predicate = 0 : i64}> : (index, index) -> i1
          %is_first_2 = "arith.andi"(%is_first, %is_first_1) : (i1, i1) -> i1
          "ascend.tile.mmad"(%acc, %x_l0a, %w_l0b, %is_first_2, %bias, %j) <{operand_names = ["acc", "a", "b", "first", "bias", "bias.0"]}> : (!ascend.tile<256x256xi32, l0c>, !ascend.tile<256x128xi8, l0a>, !ascend.tile<128x256xi8, l0b>, i1, memref<600xi32>, index) -> ()
          "scf.yield"() : () -> ()
        }) : (index, index, index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      "ascend.tile.store"(%out, %i, %j, %acc, %scales, %j) <{operand_names = ["dst", "dst.0", "dst.1", "src", "scale", "scale.0"]}> : (memref<?x600xf16>, index, index, !ascend.tile<256x256xi32, l0c>, memref<600xf32>, index) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) {ascend.core = #ascend.core<aic>, ascend.blocks = 32 : i64} : () -> ()
}) : () -> ()
