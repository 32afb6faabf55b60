// RUN: ascend-opt %s --split-input-file --verify-diagnostics
// Every malformed op is reported in one run, and so are the bad values beside them.

func.func @operands(%gm_i8: memref<4096xi8>, %gm_i32: memref<4096xi32>, %n: index) {
  %c_i32 = memref.alloc() : memref<512xi32, #ascend.space<l0c>>
  ascend.set_prequant scale = 2.0, offset = 3
  // expected-error @below {{has no attribute 'ofset'}}
  // expected-fix @below {{did you mean 'offset'?}}
  ascend.set_prequant scale = 2.0, ofset = 3
  // expected-error @below {{has no attribute 'offset'}}
  // expected-fix @below {{among the operands}}
  ascend.set_prequant scale = 2.0 {offset = 3}
  // expected-error @below {{scale cannot be index}}
  ascend.set_prequant scale = %n
  // expected-error @below {{signed cannot be 1}}
  ascend.set_prequant scale = 2.0, signed = 1
  // expected-error @below {{offset cannot be 1.5}}
  ascend.set_prequant scale = 2.0, offset = 1.5
  // expected-error @below {{got 600}}
  ascend.set_prequant scale = 2.0, offset = 600
  // expected-error @below {{needs 'dst_nz_c0_stride'}}
  ascend.set_gm2l1_nz_para
  ascend.copy_l0c %gm_i8[%n], %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, quant_pre_mode = REQ8
  // expected-error @below {{'REQ9' is no value of quant_pre_mode}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, quant_pre_mode = REQ9
  // expected-error @below {{quant_pre_mode cannot be index}}
  ascend.copy_l0c %gm_i8, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true, quant_pre_mode = %n
  // expected-error @below {{dst.offset must be an integer}}
  ascend.copy_l0c %gm_i32[0.5], %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{dst cannot be index}}
  ascend.copy_l0c %n, %c_i32, n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true
  // expected-error @below {{must name each SSA operand once}}
  "ascend.set_ctrl"(%n) <{config = 0}> : (index) -> ()
  // expected-error @below {{has no results or regions}}
  %result = "ascend.init"() : () -> index
  // expected-error @below {{gives one index}}
  %block = "ascend.block_idx"() : () -> i32
  // expected-error @below {{takes nothing}}
  %count = "ascend.block_num"(%n) : (index) -> index
  // expected-error @below {{arith.constant}}
  %none = "arith.constant"() : () -> index
  ascend.set_ctrl %none
  // expected-error @below {{has no such predicate}}
  %odd = "arith.cmpi"(%n, %n) <{predicate = 10}> : (index, index) -> i1
  // expected-error @below {{could not be found}}
  func.call @missing() : () -> ()
  func.return
}
// -----
// expected-note @below {{first defined here}}
func.func @twice() {
  func.return
}
// expected-error @below {{@twice is defined twice}}
func.func @twice() {
  func.return
}
// expected-error @below {{has no terminator}}
func.func @open() {
  ascend.init
}
