// RUN: ascend-opt %s -p ascend-place-settings | filecheck %s

// CHECK-LABEL: @one_value
// CHECK: set_prequant scale = 2.0
// CHECK-NEXT: scf.for
// CHECK-NOT: set_prequant
func.func @one_value(%out: memref<4096xi8>, %n: index) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %acc = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  scf.for %i = %c0 to %n step %c1 {
    ascend.set_prequant scale = 2.0
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
    ascend.set_prequant scale = 2.0
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  }
  func.return
}

// From the second pass on, the first copy would see 0.5.
// CHECK-LABEL: @two_values
// CHECK: scf.for
// CHECK-NEXT: set_prequant scale = 2.0
// CHECK: set_prequant scale = 0.5
func.func @two_values(%out: memref<4096xi8>, %n: index) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %acc = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  scf.for %i = %c0 to %n step %c1 {
    ascend.set_prequant scale = 2.0
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
    ascend.set_prequant scale = 0.5
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  }
  func.return
}

// If the loop makes no pass, the copy after it must see 0.5.
// CHECK-LABEL: @read_after_the_loop
// CHECK: scf.for
// CHECK-NEXT: set_prequant scale = 2.0
func.func @read_after_the_loop(%out: memref<4096xi8>, %n: index) attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %acc = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.set_prequant scale = 0.5
  scf.for %i = %c0 to %n step %c1 {
    ascend.set_prequant scale = 2.0
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  }
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}

// CHECK-LABEL: @repeat_on_every_path
// CHECK: scf.if
// CHECK-NOT: set_prequant
func.func @repeat_on_every_path(%out: memref<4096xi8>, %flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.set_prequant scale = 2.0
  scf.if %flag {
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  }
  ascend.set_prequant scale = 2.0
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}

// CHECK-LABEL: @repeat_on_one_path
// CHECK: scf.if
// CHECK: copy_l0c
// CHECK: set_prequant scale = 2.0
func.func @repeat_on_one_path(%out: memref<4096xi8>, %flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  scf.if %flag {
    ascend.set_prequant scale = 2.0
    ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  }
  ascend.set_prequant scale = 2.0
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}

// CHECK-LABEL: @two_zeros
// CHECK: set_prequant scale = 0.0
// CHECK: set_prequant scale = -0.0
func.func @two_zeros(%out: memref<4096xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %acc = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.set_prequant scale = 0.0
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  ascend.set_prequant scale = -0.0
  ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8
  func.return
}
