builtin.module {
  func.func @two_layers(%x: memref<1000x200xi8>, %w1: memref<600x200xi8>, %w2: memref<100x600xi8>, %out: memref<1000x100xf16>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 8 : i64} {
    %0 = ascend.block_idx
    %1 = arith.constant 8 : index
    %2 = ascend.block_num
    scf.for %tile = %0 to %1 step %2 {
      %3 = arith.constant 128 : index
      %i = arith.muli %tile, %3 : index
      %result_l1 = ascend.tile.alloc buffers = 1 : !ascend.tile<128x600xi8, l1>
      %x_l0a = ascend.tile.alloc buffers = 1 : !ascend.tile<128x200xi8, l0a>
      ascend.tile.load %x_l0a, %x[%i, 0]
      %4 = arith.constant 0 : index
      %5 = arith.constant 600 : index
      %6 = arith.constant 128 : index
      scf.for %j = %4 to %5 step %6 {
        %acc = ascend.tile.alloc buffers = 2 : !ascend.tile<128x128xi32, l0c>
        %w1_l0b = ascend.tile.alloc buffers = 2 : !ascend.tile<200x128xi8, l0b>
        ascend.tile.load %w1_l0b, %w1[%j, 0], transposed = true
        ascend.tile.mmad %acc, %x_l0a, %w1_l0b, first = true
        ascend.tile.store %result_l1[0, %j], %acc, scale = 0.0009765625, relu = true
      }
      %acc_1 = ascend.tile.alloc buffers = 1 : !ascend.tile<128x100xi32, l0c>
      %7 = arith.constant 0 : index
      %8 = arith.constant 600 : index
      %9 = arith.constant 256 : index
      scf.for %k = %7 to %8 step %9 {
        %result_l0a = ascend.tile.alloc buffers = 2 : !ascend.tile<128x256xi8, l0a>
        ascend.tile.load %result_l0a, %result_l1[0, %k]
        %w2_l0b = ascend.tile.alloc buffers = 2 : !ascend.tile<256x100xi8, l0b>
        ascend.tile.load %w2_l0b, %w2[0, %k], transposed = true
        %10 = arith.constant 0 : index
        %is_first = arith.cmpi eq, %k, %10 : index
        ascend.tile.mmad %acc_1, %result_l0a, %w2_l0b, first = %is_first
      }
      ascend.tile.store %out[%i, 0], %acc_1, scale = 0.00024414062
    }
    func.return
  }
}
