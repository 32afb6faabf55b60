// RUN: ascend-opt %s --split-input-file --verify-diagnostics
// Text that does not parse. round_trip.mlir has the sound twins.

func.func @f() {
  // expected-error @below {{there is no op 'ascend.set_prequnt'}}
  // expected-fix @below {{did you mean 'ascend.set_prequant'?}}
  ascend.set_prequnt scale = 2.0
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{a float needs a point}}
  // expected-fix @below {{write 1.0e-3}}
  ascend.set_prequant scale = 1e-3
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{'scale' is given twice}}
  ascend.set_prequant scale = 2.0, scale = 2.0
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{%later is used before it is defined}}
  ascend.set_prequant scale = %later
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{does not fit 64 bits}}
  ascend.set_ctrl 0x10000000000000000
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{%x is not defined}}
  %sum = arith.addi %x, %x : index
  ascend.init
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{out of range}}
  %big = arith.constant 300 : i8
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{Unexpected character}}
  // expected-fix @below {{U+FF1A}}
  %x = arith.constant 1 ： i8
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{#ascend.space cannot be 'l0'}}
  %x = memref.alloc() : memref<4xi8, #ascend.space<l0>>
  func.return
}
// -----
func.func @f() {
  // expected-error @below {{config cannot be 1.5}}
  ascend.set_ctrl 1.5 loc("elsewhere.py":90:1)
  func.return
}
// -----
func.func @f(%x: memref<4xi8>) {
  // expected-error @below {{this string has no closing quote}}
  "memref.cast(%x) : (memref<4xi8>) -> memref<?xi8> and a long line after it
  func.return
}
// -----
func.func @f(%x: memref<4xi8>) {
  // expected-error @below {{does not have a custom format}}
  // expected-fix @below {{write the generic form}}
  %y = memref.rank %x : memref<4xi8>
  func.return
}
// -----
func.func @cut() {
  // expected-error @below {{the file ends in the middle of an op}}
  func.return
