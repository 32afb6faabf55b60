builtin.module {
  func.func @matmul(%a: memref<?x96xi8> {ascend.dims = ["m"]}, %b: memref<96x80xi8>, %bias: memref<80xi32>, %scale: f32, %out: memref<?x80xi8> {ascend.result, ascend.dims = ["m"]}) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32 : i64} {
    %0 = ascend.block_idx
    %1 = arith.constant 0 : index
    %2 = memref.dim %out, %1 : memref<?x80xi8>
    %3 = arith.constant 127 : index
    %4 = arith.addi %2, %3 : index
    %5 = arith.constant 128 : index
    %6 = arith.floordivsi %4, %5 : index
    %7 = arith.constant 1 : index
    %8 = arith.muli %6, %7 : index
    %9 = arith.muli %8, %7 : index
    %10 = ascend.block_num
    scf.for %tile = %0 to %9 step %10 {
      %acc = ascend.tile.alloc buffers = 1 : !ascend.tile<128x80xi32, l0c>
      %11 = arith.constant 0 : index
      %12 = arith.constant 96 : index
      %13 = arith.constant 96 : index
      scf.for %k = %11 to %12 step %13 {
        %14 = arith.constant 1 : index
        %15 = arith.floordivsi %tile, %14 : index
        %16 = arith.constant 128 : index
        %17 = arith.muli %15, %16 : index
        %a_l1 = ascend.tile.alloc buffers = 2 : !ascend.tile<128x96xi8, l1>
        ascend.tile.load %a_l1, %a[%17, %k]
        %b_l1 = ascend.tile.alloc buffers = 2 : !ascend.tile<96x80xi8, l1>
        ascend.tile.load %b_l1, %b[%k, 0]
        %18 = arith.constant 0 : index
        %19 = arith.constant 96 : index
        %20 = arith.constant -1 : index
        %21 = arith.muli %k, %20 : index
        %22 = arith.addi %21, %19 : index
        %23 = arith.minsi %19, %22 : index
        %24 = arith.constant 96 : index
        scf.for %slice = %18 to %23 step %24 {
          %a_l0a = ascend.tile.alloc buffers = 2 : !ascend.tile<128x96xi8, l0a>
          ascend.tile.load %a_l0a, %a_l1[0, %slice]
          %b_l0b = ascend.tile.alloc buffers = 2 : !ascend.tile<96x80xi8, l0b>
          ascend.tile.load %b_l0b, %b_l1[%slice, 0]
          %25 = arith.constant 0 : index
          %is_first = arith.cmpi eq, %k, %25 : index
          %is_first_1 = arith.cmpi eq, %slice, %25 : index
          %is_first_2 = arith.andi %is_first, %is_first_1 : i1
          ascend.tile.mmad %acc, %a_l0a, %b_l0b, first = %is_first_2, bias = %bias[0]
        }
      }
      %result_ub = ascend.tile.alloc buffers = 2 : !ascend.tile<128x80xi8, ub>
      ascend.tile.store %result_ub, %acc, scale = %scale, offset = 3, relu = true
      %26 = arith.constant 1 : index
      %27 = arith.floordivsi %tile, %26 : index
      %28 = arith.constant 128 : index
      %29 = arith.muli %27, %28 : index
      ascend.tile.store %out[%29, 0], %result_ub
    }
    func.return
  }
}
