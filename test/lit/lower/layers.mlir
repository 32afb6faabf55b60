// RUN: ascend-opt %s --print-op-generic | ascend-opt -p 'ascend-lower{scales=nearest}' | filecheck %s

// Two layers through GM. The first has a leaky ReLU, and the second a row of scales for each block.
// CHECK-LABEL: @layers
// CHECK-SAME: memref<64xi64> {ascend.prepared
// CHECK-SAME: #ascend.core<mix
// CHECK: ascend.set_l0c_copy_relu_alpha {{.*}}0.125
// CHECK: relu_pre_mode = SCALAR
// CHECK: ascend.sync_pipe ALL
// CHECK-NEXT: ascend.sync_inter_arrive FIX, 0
// CHECK-NEXT: ascend.sync_inter_wait S, 0
// CHECK: ascend.copy_gm2l1_nd2nz {{.*}}%h
func.func @layers(%x: memref<32x2x32xi8>, %s: memref<2x32xf32>, %h: memref<2x32x32xi8>, %out: memref<2x32x32xf16>)
    attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2} {
  %c1 = arith.constant 1 : index
  %block = ascend.block_idx
  %other = arith.subi %c1, %block : index
  %a = ascend.tile.alloc : !ascend.tile<32x32xi8, l0a>
  ascend.tile.load %a, %x[0, %block, 0], row_axis = 0
  %b = ascend.tile.alloc : !ascend.tile<32x32xi8, l0b>
  ascend.tile.load %b, %x[0, %other, 0], transposed = true, row_axis = 0
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %h[%block, 0, 0], %acc, scale = 0.5, leaky_relu = 0.25
  ascend.tile.barrier
  %hidden = ascend.tile.alloc : !ascend.tile<32x32xi8, l0a>
  ascend.tile.load %hidden, %h[%other, 0, 0]
  %sum = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %sum, %hidden, %b, first = true
  ascend.tile.store %out[%block, 0, 0], %sum, scale = %s[%block, 0]
  func.return
}
