builtin.module {
  func.func @matmul(%a: memref<2x64x40xi8>, %b: memref<2x2x48x32xi8>, %scale: memref<48xf32>, %out: memref<2x40x48xf16> {ascend.result}) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2 : i64} {
    %0 = ascend.block_idx
    %1 = arith.constant 2 : index
    %2 = ascend.block_num
    scf.for %tile = %0 to %1 step %2 {
      %acc = ascend.tile.alloc buffers = 1 : !ascend.tile<40x48xi32, l0c>
      %3 = arith.constant 0 : index
      %4 = arith.constant 64 : index
      %5 = arith.constant 64 : index
      scf.for %k = %3 to %4 step %5 {
        %6 = arith.constant 1 : index
        %7 = arith.floordivsi %tile, %6 : index
        %a_l1 = ascend.tile.alloc buffers = 1 : !ascend.tile<64x40xi8, l1>
        ascend.tile.load %a_l1, %a[%7, %k, 0]
        %8 = arith.constant 1 : index
        %9 = arith.floordivsi %tile, %8 : index
        %10 = arith.constant -1 : index
        %11 = arith.muli %k, %10 : index
        %12 = arith.addi %k, %11 : index
        %13 = arith.constant 64 : index
        %14 = arith.addi %12, %13 : index
        %15 = arith.addi %11, %13 : index
        %16 = arith.minsi %14, %15 : index
        %b_l1 = ascend.tile.alloc buffers = 1 : !ascend.tile<48x64xi8, l1>
        ascend.tile.load %b_l1, %b[%9, 0, %k], nz = true, columns = %16
        %17 = arith.constant 0 : index
        %18 = arith.constant 64 : index
        %19 = arith.constant -1 : index
        %20 = arith.muli %k, %19 : index
        %21 = arith.addi %20, %18 : index
        %22 = arith.minsi %18, %21 : index
        %23 = arith.constant 64 : index
        scf.for %slice = %17 to %22 step %23 {
          %a_l0a = ascend.tile.alloc buffers = 1 : !ascend.tile<40x64xi8, l0a>
          ascend.tile.load %a_l0a, %a_l1[%slice, 0], transposed = true
          %b_l0b = ascend.tile.alloc buffers = 1 : !ascend.tile<64x48xi8, l0b>
          ascend.tile.load %b_l0b, %b_l1[0, %slice], transposed = true
          %24 = arith.constant 0 : index
          %is_first = arith.cmpi eq, %k, %24 : index
          %is_first_1 = arith.cmpi eq, %slice, %24 : index
          %is_first_2 = arith.andi %is_first, %is_first_1 : i1
          ascend.tile.mmad %acc, %a_l0a, %b_l0b, first = %is_first_2
        }
      }
      %25 = arith.constant 1 : index
      %26 = arith.floordivsi %tile, %25 : index
      ascend.tile.store %out[%26, 0, 0], %acc, scale = %scale[0]
    }
    func.return
  }
}
