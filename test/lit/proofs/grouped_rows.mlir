// RUN: ascend-opt %s -p ascend-verify
// RUN: sed 's/%%start = %%c0/%%start = %%core/' %s | not ascend-opt -p ascend-verify 2>&1 | filecheck %s
// RUN: sed 's/%%counts\[%%group\]/%%counts[%%block]/' %s | not ascend-opt -p ascend-verify 2>&1 | filecheck %s
// RUN: sed 's/yield %%stop/yield %%count/' %s | not ascend-opt -p ascend-verify 2>&1 | filecheck %s
// RUN: sed 's/maxsi %%entry/addi %%entry/' %s | not ascend-opt -p ascend-verify 2>&1 | filecheck %s --check-prefix=BOUNDS

// The vector cores of two blocks take the rows of each group in turn. That is proved, but not if the
// start row depends on the core or the block, if it may shrink, or if a count may be negative.
// CHECK: error: {{.*}}copy_ub2gm writes 'out' in GM while {{.*}}race
// BOUNDS: error: {{.*}}copy_ub2gm writes {{.*}}'out'
func.func @k(%a: memref<32xi8>, %counts: memref<8xi64>, %out: memref<?x32xi8>) attributes {ascend.core = #ascend.core<mix>, ascend.blocks = 2 : i64} {
  ascend.init
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %m = memref.dim %out, %c0 : memref<?x32xi8>
  %block = ascend.block_idx
  %u = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  %is_aiv = ascend.is_aiv
  scf.if %is_aiv {
    %core = ascend.get_sub_block_id
    %pair = arith.muli %block, %c2 : index
    %own = arith.addi %pair, %core : index
    ascend.copy_gm2ub %u, %a, burst_len = 32
    ascend.sync_pipe ALL
    %total = scf.for %group = %c0 to %c8 step %c1 iter_args(%start = %c0) -> (index) {
      %word = memref.load %counts[%group] : memref<8xi64>
      %entry = arith.index_cast %word : i64 to index
      %positive = arith.maxsi %entry, %c0 : index
      %left = arith.subi %m, %start : index
      %count = arith.minsi %positive, %left : index
      %stop = arith.addi %start, %count : index
      %first = arith.addi %start, %own : index
      scf.for %row = %first to %stop step %c4 {
        %at = arith.muli %row, %c32 : index
        ascend.copy_ub2gm %out[%at], %u, burst_len = 32
      }
      scf.yield %stop : index
    }
  }
  ascend.sync_pipe ALL
  func.return
}
