// RUN: not ascend-compile %s --api integer 2>&1 | filecheck %s --check-prefix=INTEGER
// RUN: ascend-compile %s --api typed | filecheck %s --check-prefix=TYPED

// INTEGER: missing_call.mlir:11:3: error: the integer API cannot write QS322BF16_PRE results to L1
// INTEGER: fix: compile with --api typed
// TYPED: asc_copy_l0c2l1(tile, acc,
func.func @to_l1() attributes {ascend.core = #ascend.core<aic>} {
  %tile = memref.alloc() : memref<16x16xbf16, #ascend.space<l1>>
  %acc = memref.alloc() : memref<16x16xi32, #ascend.space<l0c>>
  ascend.set_prequant scale = 0.5
  ascend.copy_l0c %tile, %acc, n_size = 16, m_size = 16, dst_stride = 256, src_stride = 16, quant_pre_mode = QS322BF16_PRE
  func.return
}
