// RUN: ascend-opt %s -p ascend-verify-structure --split-input-file --verify-diagnostics
// A line with no comment is a sound twin.

// expected-error @below {{stands outside any function}}
%stray = arith.constant 0 : index
// expected-error @below {{needs a body}}
func.func private @declared()
func.func @one(%x: index) -> index {
  func.return %x : index
}
// expected-error @below {{has 2 results}}
func.func @two(%x: index) -> (index, index) {
  func.return %x, %x : index, index
}
func.func @sound(%x: memref<?x4xi8> {ascend.dims = ["m"]}, %s: f32) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 65535} {
  func.return
}
// expected-error @below {{returns a value}}
func.func @result(%x: index) -> index attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{only the host can launch}}
  func.call @on_chip_twin() : () -> ()
  func.return %x : index
}
func.func @on_chip_twin() attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
// expected-error @below {{which is in L1}}
func.func @on_chip(%x: memref<4xi8, #ascend.space<l1>>) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
// expected-error @below {{which has a layout}}
func.func @layout(%x: memref<4xi8, strided<[2]>>) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
// expected-error @below {{is not modelled}}
func.func @map(%x: memref<4xi8, affine_map<(d) -> (d floordiv 2)>>) {
  func.return
}
// expected-error @below {{the C API has no pointer}}
func.func @double(%x: memref<4xf64>) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
// expected-error @below {{a value of type tensor<4xi8> is not modelled}}
func.func @tensor(%x: tensor<4xi8>) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
// expected-error @below {{ascend.dims cannot be}}
func.func @dims(%x: memref<?x?xi8> {ascend.dims = ["m"]}) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
// expected-error @below {{ascend.core cannot be "aic"}}
func.func @core() attributes {ascend.core = "aic"} {
  func.return
}
// expected-error @below {{ascend.blocks cannot be 0}}
func.func @blocks() attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 0} {
  func.return
}
// expected-error @below {{there is no attribute ascend.cor}}
// expected-fix @below {{did you mean 'ascend.core'?}}
func.func @typo() attributes {ascend.cor = #ascend.core<aic>} {
  func.return
}
// expected-error @below {{ascend.blocks has no meaning here}}
func.func @helper() attributes {ascend.blocks = 2} {
  func.return
}
// -----
func.func @scalars_and_control(%x: f32, %flag: i1) attributes {ascend.core = #ascend.core<aic>} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  // expected-error @below {{%late is used before it is defined}}
  %early = arith.addi %late, %one : index
  // expected-note @below {{defined here}}
  %late = arith.addi %zero, %one : index
  // expected-error @below {{arith.negf is not modelled}}
  %negated = arith.negf %x : f32
  // expected-error @below {{type f16 is not modelled}}
  %half = arith.constant 1.0 : f16
  scf.for %i = %zero to %one step %one {
  }
  // expected-error @below {{the step must be positive, got 0}}
  scf.for %i = %zero to %one step %zero {
  }
  // expected-error @below {{cannot count in i1}}
  scf.for %i = %flag to %flag step %flag : i1 {
  }
  // expected-error @below {{can only be the condition of an scf.if}}
  %cube = ascend.is_aic
  // expected-note @below {{used here}}
  %both = arith.andi %cube, %flag : i1
  %vector = ascend.is_aiv
  %chosen = scf.if %vector -> (index) {
    scf.yield %one : index
  } else {
    scf.yield %zero : index
  }
  // expected-error @below {{has results but no else}}
  %partial = scf.if %flag -> (index) {
    scf.yield %one : index
  }
  // expected-error @below {{yields other types}}
  %mixed = scf.if %flag -> (index) {
    scf.yield %one : index
  } else {
    scf.yield %x : f32
  }
  func.return
}
// -----
func.func @memrefs(%x: memref<8x16xi8>, %n: index) attributes {ascend.core = #ascend.core<aic>} {
  %zero = arith.constant 0 : index
  %eight = arith.constant 8 : index
  %tile = memref.alloc() {ascend.address = 64} : memref<8xi8, #ascend.space<l1>>
  // expected-error @below {{ascend.address cannot be 524288}}
  %far = memref.alloc() {ascend.address = 524288} : memref<8xi8, #ascend.space<l1>>
  // expected-error @below {{cannot allocate in GM}}
  %global = memref.alloc() : memref<8xi8>
  // expected-error @below {{needs static, positive sizes}}
  %sized = memref.alloc(%n) : memref<?xi8, #ascend.space<l1>>
  // expected-error @below {{cannot have a layout}}
  %spread = memref.alloc() : memref<8xi8, strided<[2]>, #ascend.space<l1>>
  %corner = memref.subview %x[4, 8] [4, 8] [1, 1] : memref<8x16xi8> to memref<4x8xi8, strided<[16, 1], offset: 72>>
  %row = memref.subview %x[%n, 0] [1, 16] [1, 1] : memref<8x16xi8> to memref<16xi8, strided<[1], offset: ?>>
  // expected-error @below {{[5, 9) is outside axis 0}}
  %past = memref.subview %x[5, 0] [4, 16] [1, 1] : memref<8x16xi8> to memref<4x16xi8, strided<[16, 1], offset: 80>>
  // expected-error @below {{this subview is not a memref<4x8xi8>}}
  // expected-fix @below {{strided<[16, 1]>}}
  %other = memref.subview %x[0, 0] [4, 8] [1, 1] : memref<8x16xi8> to memref<4x8xi8>
  // expected-error @below {{this subview is not a}}
  %moved = memref.subview %x[0, 0] [8, 16] [1, 1] : memref<8x16xi8> to memref<8x16xi8, #ascend.space<l1>>
  // expected-error @below {{needs 2 offsets, sizes and strides}}
  %short = memref.subview %x[0] [4] [1] : memref<8x16xi8> to memref<4xi8>
  // expected-error @below {{negative size}}
  %minus = memref.subview %x[0, 0] [-1, 16] [1, 1] : memref<8x16xi8> to memref<1x16xi8>
  // expected-error @below {{static, positive strides}}
  %stepped = memref.subview %x[0, 0] [1, 1] [%n, 1] : memref<8x16xi8> to memref<1x1xi8>
  %first = memref.load %x[%zero, %eight] : memref<8x16xi8>
  // expected-error @below {{[8, 9) is outside axis 0}}
  %outside = memref.load %x[%eight, %zero] : memref<8x16xi8>
  // expected-error @below {{a scalar load from L1}}
  %local = memref.load %tile[%zero] : memref<8xi8, #ascend.space<l1>>
  %loose = "memref.cast"(%x) : (memref<8x16xi8>) -> memref<?x?xi8>
  // expected-error @below {{cannot cast}}
  %wrong = "memref.cast"(%x) : (memref<8x16xi8>) -> memref<8x8xi8>
  // expected-error @below {{needs static strides}}
  %unknown = memref.load %loose[%zero, %zero] : memref<?x?xi8>
  %rows = memref.dim %x, %zero : memref<8x16xi8>
  // expected-error @below {{a constant below 2}}
  %ninth = memref.dim %x, %eight : memref<8x16xi8>
  // expected-error @below {{on a kernel's arguments only}}
  %view_rows = memref.dim %loose, %zero : memref<?x?xi8>
  func.return
}
// -----
func.func @ping() {
  // expected-error @below {{@ping is recursive}}
  func.call @pong() : () -> ()
  func.return
}
func.func @pong() {
  // expected-note @below {{@ping is called here}}
  func.call @ping() : () -> ()
  func.return
}
func.func @itself() {
  // expected-error @below {{@itself is recursive}}
  func.call @itself() : () -> ()
  func.return
}
