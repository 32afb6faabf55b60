builtin.module {
  func.func @w8a8(%x: memref<?x1000xi8> {ascend.dims = ["m"]}, %w: memref<600x1000xi8>, %bias: memref<600xi32>, %scales: memref<600xf32>, %out: memref<?x600xf16> {ascend.dims = ["m"]}) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 32 : i64} {
    %0 = ascend.block_idx
    %1 = arith.constant 0 : index
    %2 = memref.dim %out, %1 : memref<?x600xf16>
    %3 = arith.constant 255 : index
    %4 = arith.addi %2, %3 : index
    %5 = arith.constant 256 : index
    %6 = arith.floordivsi %4, %5 : index
    %7 = arith.constant 1 : index
    %8 = arith.muli %6, %7 : index
    %9 = arith.constant 3 : index
    %10 = arith.muli %8, %9 : index
    %11 = ascend.block_num
    scf.for %tile = %0 to %10 step %11 {
      %12 = arith.constant 3 : index
      %13 = arith.floordivsi %tile, %12 : index
      %14 = arith.constant 256 : index
      %i = arith.muli %13, %14 : index
      %15 = arith.constant 3 : index
      %16 = arith.floordivsi %tile, %15 : index
      %17 = arith.muli %16, %15 : index
      %18 = arith.subi %tile, %17 : index
      %19 = arith.constant 256 : index
      %j = arith.muli %18, %19 : index
      %acc = ascend.tile.alloc buffers = 1 : !ascend.tile<256x256xi32, l0c>
      %20 = arith.constant 0 : index
      %21 = arith.constant 1000 : index
      %22 = arith.constant 384 : index
      scf.for %k = %20 to %21 step %22 {
        %x_l1 = ascend.tile.alloc buffers = 2 : !ascend.tile<256x384xi8, l1>
        ascend.tile.load %x_l1, %x[%i, %k]
        %w_l1 = ascend.tile.alloc buffers = 2 : !ascend.tile<256x384xi8, l1>
        ascend.tile.load %w_l1, %w[%j, %k]
        %23 = arith.constant 0 : index
        %24 = arith.constant 384 : index
        %25 = arith.constant 128 : index
        scf.for %s = %23 to %24 step %25 {
          %x_l0a = ascend.tile.alloc buffers = 2 : !ascend.tile<256x128xi8, l0a>
          ascend.tile.load %x_l0a, %x_l1[0, %s]
          %w_l0b = ascend.tile.alloc buffers = 2 : !ascend.tile<128x256xi8, l0b>
          ascend.tile.load %w_l0b, %w_l1[0, %s], transposed = true
          %26 = arith.constant 0 : index
          %is_first = arith.cmpi eq, %k, %26 : index
          %is_first_1 = arith.cmpi eq, %s, %26 : index
          %is_first_2 = arith.andi %is_first, %is_first_1 : i1
          ascend.tile.mmad %acc, %x_l0a, %w_l0b, first = %is_first_2, bias = %bias[%j]
        }
      }
      ascend.tile.store %out[%i, %j], %acc, scale = %scales[%j]
    }
    func.return
  }
}
