func.func @square(%x: memref<64xf32>, %y: memref<64xf32>)
    attributes {ascend.core = #ascend.core<aiv>} {
  ascend.init
  %values = memref.alloc() : memref<64xf32, #ascend.space<ub>>
  %squares = memref.alloc() : memref<64xf32, #ascend.space<ub>>
  ascend.copy_gm2ub_align %values, %x, burst_len = 256
  ascend.sync_notify MTE2, V, 0
  ascend.sync_wait MTE2, V, 0
  ascend.vector rows = 1, columns = 64
      ins(%v: f32 = %values along mn pitch 64) outs(%squares along mn pitch 64) {
    %square = arith.mulf %v, %v : f32
    ascend.yield %square : f32
  }
  ascend.sync_notify V, MTE3, 0
  ascend.sync_wait V, MTE3, 0
  ascend.copy_ub2gm_align %y, %squares, burst_len = 256
  func.return
}
