// RUN: ascend-opt %s -p ascend-split-cores | filecheck %s
// RUN: ascend-opt %s -p ascend-split-cores,ascend-split-cores,ascend-verify | filecheck %s

// Both kinds of core have MTE2, so each lock goes with the copy that it guards.
// CHECK-LABEL: @shared_pipe
// CHECK-SAME: #ascend.core<mix>
// CHECK: %[[CUBE:.*]] = ascend.is_aic
// CHECK-NEXT: %[[VECTOR:.*]] = ascend.is_aiv
// CHECK-NEXT: ascend.init
// CHECK-NEXT: scf.if %[[CUBE]] {
// CHECK-NEXT:   ascend.lock MTE2, 0
// CHECK-NEXT:   ascend.copy_gm2l1_align
// CHECK-NEXT:   ascend.unlock MTE2, 0
// CHECK-NEXT: }
// CHECK-NEXT: scf.if %[[VECTOR]] {
// CHECK-NEXT:   ascend.get_sub_block_id
// CHECK:        scf.if
// CHECK-NEXT:     ascend.lock MTE2, 0
// CHECK-NEXT:     ascend.copy_gm2ub
// CHECK-NEXT:     ascend.unlock MTE2, 0
// CHECK-NEXT:     ascend.lock MTE3, 0
// CHECK-NEXT:     ascend.copy_ub2gm
// CHECK-NEXT:     ascend.unlock MTE3, 0
// CHECK: {{^}}    ascend.sync_pipe ALL
func.func @shared_pipe(%x: memref<32xi8>, %out: memref<32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %l1 = memref.alloc() : memref<32xi8, #ascend.space<l1>>
  %ub = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  ascend.init
  ascend.lock MTE2, 0
  ascend.copy_gm2l1_align %l1, %x, n_burst = 1, len_burst = 32, burst_src_stride = 32, burst_dst_stride = 32
  ascend.unlock MTE2, 0
  ascend.lock MTE2, 0
  ascend.copy_gm2ub %ub, %x, burst_count = 1, burst_len = 32, src_stride = 32, dst_stride = 32
  ascend.unlock MTE2, 0
  ascend.lock MTE3, 0
  ascend.copy_ub2gm %out, %ub, burst_count = 1, burst_len = 32, src_stride = 32, dst_stride = 32
  ascend.unlock MTE3, 0
  ascend.sync_pipe ALL
  func.return
}

// An arrival goes with the copy before it, and a wait with the copy after it, in a callee too.
// CHECK-LABEL: func.func @handover
// CHECK-NEXT: %[[CUBE:.*]] = ascend.is_aic
// CHECK-NEXT: %[[VECTOR:.*]] = ascend.is_aiv
// CHECK-NEXT: scf.if %[[CUBE]] {
// CHECK-NEXT:   ascend.copy_gm2l1_align
// CHECK-NEXT:   ascend.sync_block_arrive MTE2, 0
// CHECK-NEXT: }
// A block flag needs both vector cores, so neither is left out.
// CHECK-NEXT: scf.if %[[VECTOR]] {
// CHECK-NEXT:   ascend.sync_block_wait MTE2, 0
// CHECK-NEXT:   ascend.copy_gm2ub
func.func @handover(%x: memref<32xi8>, %l1: memref<32xi8, #ascend.space<l1>>, %ub: memref<32xi8, #ascend.space<ub>>) {
  ascend.copy_gm2l1_align %l1, %x, n_burst = 1, len_burst = 32, burst_src_stride = 32, burst_dst_stride = 32
  ascend.sync_block_arrive MTE2, 0
  ascend.sync_block_wait MTE2, 0
  ascend.copy_gm2ub %ub, %x, burst_count = 1, burst_len = 32, src_stride = 32, dst_stride = 32
  func.return
}

func.func @flags(%x: memref<32xi8>) attributes {ascend.core = #ascend.core<mix>} {
  %l1 = memref.alloc() : memref<32xi8, #ascend.space<l1>>
  %ub = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  ascend.init
  func.call @handover(%x, %l1, %ub) : (memref<32xi8>, memref<32xi8, #ascend.space<l1>>, memref<32xi8, #ascend.space<ub>>) -> ()
  ascend.sync_pipe ALL
  func.return
}

// CHECK-LABEL: @one_kind_is_enough
// CHECK-SAME: #ascend.core<aiv>
// CHECK-NOT: scf.if
func.func @one_kind_is_enough(%x: memref<32xi8>) attributes {ascend.core = #ascend.core<aiv>} {
  %ub = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  ascend.init
  ascend.copy_gm2ub %ub, %x, burst_count = 1, burst_len = 32, src_stride = 32, dst_stride = 32
  ascend.sync_pipe ALL
  func.return
}

// CHECK-LABEL: @vector_core_adds
// CHECK: ascend.get_sub_block_id
// CHECK: ascend.set_atomic_add_int8
// CHECK-NEXT: ascend.copy_ub2gm
// CHECK: {{^}}    ascend.disable_dma_atomic
func.func @vector_core_adds(%x: memref<32xi8>, %out: memref<32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %ub = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  ascend.init
  ascend.copy_gm2ub %ub, %x, burst_count = 1, burst_len = 32, src_stride = 32, dst_stride = 32
  ascend.sync_notify MTE2, MTE3, 0
  ascend.sync_wait MTE2, MTE3, 0
  ascend.set_atomic_add_int8
  ascend.copy_ub2gm %out, %ub, burst_count = 1, burst_len = 32, src_stride = 32, dst_stride = 32
  ascend.sync_pipe ALL
  ascend.disable_dma_atomic
  func.return
}
