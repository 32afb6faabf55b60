// RUN: ascend-opt %s -p ascend-lower --split-input-file --verify-diagnostics

// Another shape, another signedness, one array read twice and a result without elements are all sound.
func.func @sound(%x: memref<4x8x32xui8>, %y: memref<1024xi32> {ascend.result}, %empty: memref<0xi8> {ascend.result}) attributes {ascend.launcher} {
  ascend.launch @product(%x, %x, %y)
  func.return
}
func.func private @product(%a: memref<32x32xi8>, %b: memref<32x32xi8>, %c: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c
  func.return
}
// -----
func.func @signatures(%x: memref<32x32xi8>, %f: memref<32x32xf32>, %y: memref<32x32xi32>, %n: index, %gaps: memref<32x32xi8, strided<[64, 1]>>) attributes {ascend.launcher} {
  // expected-error @below {{there is no kernel @prodcut}}
  ascend.launch @prodcut(%x, %x, %y)
  // expected-error @below {{@helper is no kernel}}
  ascend.launch @helper()
  // expected-error @below {{@product takes 3 arguments, got 2}}
  ascend.launch @product(%x, %y)
  // expected-error @below {{@product has 0 run-time sizes, got 1}}
  ascend.launch @product(%x, %x, %y) sizes(%n)
  // expected-error @below {{%f is of type memref<32x32xf32>, but %c of @product takes memref<32x32xi32>}}
  ascend.launch @product(%x, %x, %f)
  // expected-error @below {{%n is of type index, but %b of @product takes}}
  ascend.launch @product(%x, %n, %y)
  // expected-error @below {{%gaps is of type memref<32x32xi8, strided<[64, 1]>>, but %a}}
  ascend.launch @product(%gaps, %x, %y)
  // expected-error @below {{%c of @returning has ascend.result}}
  ascend.launch @returning(%y)
  func.return
}
// expected-note @below {{@helper is defined here}}
func.func private @helper() {
  func.return
}
// expected-note @below {{@returning is defined here}}
func.func private @returning(%c: memref<32x32xi32> {ascend.result}) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
// expected-note @+5 {{@product is defined here}}
// expected-note @+4 {{@product is defined here}}
// expected-note @+3 {{@product is defined here}}
// expected-note @+2 {{@product is defined here}}
// expected-note @+1 {{@product is defined here}}
func.func private @product(%a: memref<32x32xi8>, %b: memref<32x32xi8>, %c: memref<32x32xi32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c
  func.return
}
// -----
func.func @in_place(%x: memref<32x32xf32>, %w: memref<32x32xf32>) attributes {ascend.launcher} {
  // expected-error @below {{%x is passed for %a and for %c, and @product writes %c}}
  ascend.launch @product(%x, %w, %x)
  func.return
}
// expected-note @below {{defined here}}
func.func private @product(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c
  func.return
}
// -----
// expected-error @below {{no launch writes the result %forgotten}}
func.func @flow(%x: memref<32x32xf32>, %early: memref<32x32xf32> {ascend.result}, %forgotten: memref<4xf32> {ascend.result}) attributes {ascend.launcher} {
  %t = memref.alloc() : memref<32x32xf32>
  %u = memref.alloc() : memref<32x32xf32>
  %sum = memref.alloc() : memref<32x32xf32>
  // expected-error @below {{@product reads %t, which no launch has written yet}}
  ascend.launch @product(%t, %x, %u)
  // expected-error @below {{@product reads %early, which no launch has written yet}}
  ascend.launch @product(%early, %u, %t)
  // expected-error @below {{@adding adds to %sum, which no launch has written yet}}
  ascend.launch @adding(%x, %x, %sum)
  ascend.launch @adding(%x, %x, %u)
  func.return
}
func.func private @product(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c
  func.return
}
func.func private @adding(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c, accumulate
  func.return
}
// -----
func.func @counts(%x: memref<?x?x32xf32> {ascend.dims = ["batch", "m"]}, %w: memref<32x32xf32>, %y: memref<?x32xf32> {ascend.result, ascend.dims = ["m * batch"]}) attributes {ascend.launcher} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = memref.dim %x, %c0 : memref<?x?x32xf32>
  %m = memref.dim %x, %c1 : memref<?x?x32xf32>
  %rows = arith.muli %batch, %m : index
  ascend.launch @product(%x, %w, %y) sizes(%rows)
  // expected-error @below {{is passed for %a of @product, which has the shape}}
  ascend.launch @product(%x, %w, %y) sizes(%m)
  func.return
}
func.func @static_count(%x: memref<8x32xf32>, %w: memref<32x31xf32>, %y: memref<8x32xf32>) attributes {ascend.launcher} {
  %c8 = arith.constant 8 : index
  // expected-error @below {{an array of shape (32, 31) is passed for %b of @product, which has the shape (32, 32)}}
  ascend.launch @product(%x, %w, %y) sizes(%c8)
  func.return
}
func.func @required_count(%x: memref<?x32xf32> {ascend.dims = ["m"]}, %w: memref<32x32xf32>, %y: memref<?x32xf32> {ascend.dims = ["n"]}) attributes {ascend.launcher} {
  %c0 = arith.constant 0 : index
  %m = memref.dim %x, %c0 : memref<?x32xf32>
  %n = memref.dim %y, %c0 : memref<?x32xf32>
  %same = arith.cmpi eq, %m, %n : index
  ascend.require %same, "m == n"
  ascend.launch @product(%x, %w, %y) sizes(%m)
  func.return
}
func.func private @product(%a: memref<?x32xf32> {ascend.dims = ["m"]}, %b: memref<32x32xf32>, %c: memref<?x32xf32> {ascend.dims = ["m"]}) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %c
  func.return
}
// -----
func.func @ops(%x: memref<4xi32>, %n: index) attributes {ascend.launcher} {
  %c0 = arith.constant 0 : index
  // expected-error @below {{memref.load has no place in a launcher}}
  %first = memref.load %x[%c0] : memref<4xi32>
  // expected-error @below {{ascend.init has no place in a launcher}}
  ascend.init
  // expected-error @below {{a launcher cannot allocate in L1}}
  %tile = memref.alloc() : memref<32xi8, #ascend.space<l1>>
  // expected-error @below {{the workspace cannot depend on %n}}
  %t = memref.alloc(%n) : memref<?xi8>
  // expected-error @below {{memref.dealloc has no place in a launcher}}
  memref.dealloc %t : memref<?xi8>
  // expected-error @below {{ascend.holds cannot be array<i64: 1>}}
  %u = memref.alloc() {ascend.holds = array<i64: 1>} : memref<4xi8>
  // expected-error @below {{a launcher divides by what may be zero}}
  %quotient = arith.divsi %n, %n : index
  // expected-error @below {{cannot shift an index left}}
  %shifted = arith.shli %n, %n : index
  func.return
}
func.func @kernel(%x: memref<4xi32>, %n: index) attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{only a launcher can launch a kernel}}
  ascend.launch @kernel(%x, %n)
  // expected-error @below {{@ops is a launcher, which only the host can call}}
  func.call @ops(%x, %n) : (memref<4xi32>, index) -> ()
  func.return
}
// -----
// expected-error @below {{%y is a result with the size 'n', which no argument tells}}
func.func @formula(%x: memref<?xi8> {ascend.dims = ["m"]}, %y: memref<?xi8> {ascend.result, ascend.dims = ["2*m+n"]}) attributes {ascend.launcher} {
  func.return
}
// -----
// expected-error @below {{ascend.prepared has no meaning here}}
func.func @prepared(%x: memref<1xi8> {ascend.prepared = {times = [0 : i64]}}) attributes {ascend.launcher} {
  func.return
}
// -----
// expected-error @below {{@idle launches no kernel}}
func.func @idle() attributes {ascend.launcher} {
  func.return
}
// -----
func.func @late_scale(%s: memref<4xf32>) attributes {ascend.launcher} {
  %t = memref.alloc() : memref<4xf32>
  ascend.launch @scaled(%s)
  // expected-error @below {{the host computes a scale from %s of @scaled, but cannot know %t}}
  ascend.launch @scaled(%t)
  func.return
}
// expected-note @below {{defined here}}
func.func private @scaled(%s: memref<4xf32>, %words: memref<4xi64> {ascend.prepared = {times = [0]}}) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
