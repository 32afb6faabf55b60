builtin.module {
  func.func @matmul(%a: memref<70x64xf16>, %b: memref<64x50xf16>, %out: memref<70x50xf16> {ascend.result}) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 5 : i64} {
    %0 = ascend.block_idx
    %1 = arith.constant 5 : index
    %2 = ascend.block_num
    scf.for %tile = %0 to %1 step %2 {
      %acc = ascend.tile.alloc buffers = 1 : !ascend.tile<16x50xf32, l0c>
      %3 = arith.constant 0 : index
      %4 = arith.constant 64 : index
      %5 = arith.constant 64 : index
      scf.for %k = %3 to %4 step %5 {
        %6 = arith.constant 5 : index
        %7 = arith.floordivsi %tile, %6 : index
        %8 = arith.muli %7, %6 : index
        %9 = arith.subi %tile, %8 : index
        %10 = arith.constant 16 : index
        %11 = arith.muli %9, %10 : index
        %a_l1 = ascend.tile.alloc buffers = 1 : !ascend.tile<16x64xf16, l1>
        ascend.tile.load %a_l1, %a[%11, %k]
        %b_l1 = ascend.tile.alloc buffers = 1 : !ascend.tile<64x50xf16, l1>
        ascend.tile.load %b_l1, %b[%k, 0]
        %12 = arith.constant 0 : index
        %13 = arith.constant 64 : index
        %14 = arith.constant -1 : index
        %15 = arith.muli %k, %14 : index
        %16 = arith.addi %15, %13 : index
        %17 = arith.minsi %13, %16 : index
        %18 = arith.constant 64 : index
        scf.for %slice = %12 to %17 step %18 {
          %a_l0a = ascend.tile.alloc buffers = 1 : !ascend.tile<16x64xf16, l0a>
          ascend.tile.load %a_l0a, %a_l1[0, %slice]
          %b_l0b = ascend.tile.alloc buffers = 1 : !ascend.tile<64x50xf16, l0b>
          ascend.tile.load %b_l0b, %b_l1[%slice, 0]
          %19 = arith.constant 0 : index
          %is_first = arith.cmpi eq, %k, %19 : index
          %is_first_1 = arith.cmpi eq, %slice, %19 : index
          %is_first_2 = arith.andi %is_first, %is_first_1 : i1
          ascend.tile.mmad %acc, %a_l0a, %b_l0b, first = %is_first_2
        }
      }
      %result_ub = ascend.tile.alloc buffers = 2 : !ascend.tile<16x50xf16, ub>
      ascend.tile.store %result_ub, %acc
      %20 = arith.constant 5 : index
      %21 = arith.floordivsi %tile, %20 : index
      %22 = arith.muli %21, %20 : index
      %23 = arith.subi %tile, %22 : index
      %24 = arith.constant 16 : index
      %25 = arith.muli %23, %24 : index
      ascend.tile.store %out[%25, 0], %result_ub
    }
    func.return
  }
}
