// RUN: ascend-opt %s -p ascend-tile-tails,ascend-tile-coverage --split-input-file --verify-diagnostics

// The last step is cut off at the edge.
func.func @sound(%x: memref<32x200xi8>, %w: memref<200x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c200 = arith.constant 200 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c200 step %c64 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
// The step is half the windows' depth.
func.func @overlap(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c256 = arith.constant 256 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c256 step %c32 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c0 : index
    // expected-warning @below {{matmul of 'x' and 'w' sums K 32:256 twice}}
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
// The step is twice the windows' depth.
func.func @gap(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c256 step %c128 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c0 : index
    // expected-warning @below {{never sums K 64:128 of 256}}
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
// The loop ends before K does.
func.func @short_loop(%x: memref<32x200xi8>, %w: memref<200x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c192 = arith.constant 192 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c192 step %c64 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c0 : index
    // expected-warning @below {{never sums K 192:200 of 200}}
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
// A whole fraction of K may be one head of several.
func.func @first_head(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c128 step %c64 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
// Two blocks add a half of K each.
func.func @split(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %part = ascend.block_idx
  %start = arith.muli %part, %c128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %step = %c0 to %c128 step %c64 {
    %k = arith.addi %start, %step : index
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %step, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc, accumulate = true
  func.return
}
// -----
// Each part fills the other's gaps.
func.func @interleaved(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %part = ascend.block_idx
  %start = arith.muli %part, %c64 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %step = %c0 to %c256 step %c128 {
    %k = arith.addi %start, %step : index
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %step, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc, accumulate = true
  func.return
}
// -----
// The first part runs into the second.
func.func @parts_overlap(%x: memref<32x320xi8>, %w: memref<320x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c192 = arith.constant 192 : index
  %part = ascend.block_idx
  %start = arith.muli %part, %c128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %step = %c0 to %c192 step %c64 {
    %k = arith.addi %start, %step : index
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %step, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  // expected-warning @below {{2 parts of the split matmul of 'x' and 'w' each add K 128:192}}
  ascend.tile.store %out[0, 0], %acc, accumulate = true
  func.return
}
// -----
// The first part ends before the second starts.
func.func @parts_leave_a_gap(%x: memref<32x320xi8>, %w: memref<320x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c192 = arith.constant 192 : index
  %part = ascend.block_idx
  %start = arith.muli %part, %c192 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %step = %c0 to %c128 step %c64 {
    %k = arith.addi %start, %step : index
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %step, %c0 : index
    // expected-warning @below {{never sums K 128:192 of 320}}
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  ascend.tile.store %out[0, 0], %acc, accumulate = true
  func.return
}
// -----
// With K whole, each is applied once.
func.func @bias_and_relu(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %bias: memref<32xi32>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %k = %c0 to %c256 step %c64 {
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %k, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first, bias = %bias[0]
  }
  ascend.tile.store %out[0, 0], %acc, relu = true
  func.return
}
// -----
// The result holds the bias twice.
func.func @bias_in_each_part(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %bias: memref<32xi32>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %part = ascend.block_idx
  %start = arith.muli %part, %c128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %step = %c0 to %c128 step %c64 {
    %k = arith.addi %start, %step : index
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %step, %c0 : index
    // expected-warning @below {{the bias is added in 2 parts of the split matmul of 'x' and 'w', such as those with K 0:128 and K 128:256}}
    ascend.tile.mmad %acc, %a, %b, first = %first, bias = %bias[0]
  }
  ascend.tile.store %out[0, 0], %acc, accumulate = true
  func.return
}
// -----
// A negative part is lost.
func.func @relu_in_each_part(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %out: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %part = ascend.block_idx
  %start = arith.muli %part, %c128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %step = %c0 to %c128 step %c64 {
    %k = arith.addi %start, %step : index
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %step, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  // expected-warning @below {{ReLU is applied in 2 parts}}
  ascend.tile.store %out[0, 0], %acc, relu = true, accumulate = true
  func.return
}
// -----
// The result holds the offset twice.
func.func @offset_in_each_part(%x: memref<32x256xi8>, %w: memref<256x32xi8>, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %part = ascend.block_idx
  %start = arith.muli %part, %c128 : index
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  scf.for %step = %c0 to %c128 step %c64 {
    %k = arith.addi %start, %step : index
    %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
    ascend.tile.load %a, %x[0, %k]
    %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
    ascend.tile.load %b, %w[%k, 0]
    %first = arith.cmpi eq, %step, %c0 : index
    ascend.tile.mmad %acc, %a, %b, first = %first
  }
  // expected-warning @below {{the offset is added in 2 parts}}
  ascend.tile.store %out[0, 0], %acc, scale = 0.5, offset = 3, accumulate = true
  func.return
}
