builtin.module {
  func.func @gate_and_up(%x: memref<200x700xf16>, %w_gate: memref<700x900xf16>, %w_up: memref<700x900xf16>, %gate: memref<200x900xf32>, %up: memref<200x900xf32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 16 : i64} {
    %0 = ascend.block_idx
    %1 = arith.constant 16 : index
    %2 = ascend.block_num
    scf.for %tile = %0 to %1 step %2 {
      %3 = arith.constant 8 : index
      %4 = arith.floordivsi %tile, %3 : index
      %5 = arith.constant 128 : index
      %i = arith.muli %4, %5 : index
      %6 = arith.constant 8 : index
      %7 = arith.floordivsi %tile, %6 : index
      %8 = arith.muli %7, %6 : index
      %9 = arith.subi %tile, %8 : index
      %10 = arith.constant 128 : index
      %j = arith.muli %9, %10 : index
      %acc = ascend.tile.alloc buffers = 2 : !ascend.tile<128x128xf32, l0c>
      %acc_1 = ascend.tile.alloc buffers = 2 : !ascend.tile<128x128xf32, l0c>
      %11 = arith.constant 0 : index
      %12 = arith.constant 700 : index
      %13 = arith.constant 64 : index
      scf.for %k = %11 to %12 step %13 {
        %x_l0a = ascend.tile.alloc buffers = 2 : !ascend.tile<128x64xf16, l0a>
        ascend.tile.load %x_l0a, %x[%i, %k]
        %w_gate_l0b = ascend.tile.alloc buffers = 2 : !ascend.tile<64x128xf16, l0b>
        ascend.tile.load %w_gate_l0b, %w_gate[%k, %j]
        %14 = arith.constant 0 : index
        %is_first = arith.cmpi eq, %k, %14 : index
        ascend.tile.mmad %acc, %x_l0a, %w_gate_l0b, first = %is_first
        %w_up_l0b = ascend.tile.alloc buffers = 2 : !ascend.tile<64x128xf16, l0b>
        ascend.tile.load %w_up_l0b, %w_up[%k, %j]
        %15 = arith.constant 0 : index
        %is_first_1 = arith.cmpi eq, %k, %15 : index
        ascend.tile.mmad %acc_1, %x_l0a, %w_up_l0b, first = %is_first_1
      }
      ascend.tile.store %gate[%i, %j], %acc
      ascend.tile.store %up[%i, %j], %acc_1
    }
    func.return
  }
}
