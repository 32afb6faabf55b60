// RUN: ascend-opt %s -p ascend-verify --split-input-file --verify-diagnostics

func.func @accepted(%s: f16, %t: memref<1x3xbf16>, %x: memref<?xi8> {ascend.dims = ["m"]},
    %words: memref<16xi64> {ascend.prepared = {times = [0, 1], over = [5, 2.0 : f32], offset = -256}},
    %y: memref<?xi8> {ascend.result, ascend.dims = ["m"]}, %c: memref<f32> {ascend.constant = "0000803F"})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{has both ascend.result and ascend.constant}}
func.func @f(%x: memref<1xi8> {ascend.result, ascend.constant = "00"})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{%y is the function's own, but follows %x}}
func.func @f(%x: memref<1xi8> {ascend.result}, %y: f32)
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{has ascend.result = 1}}
func.func @f(%x: memref<1xi8> {ascend.result = 1})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{is an f32, which cannot receive a result}}
func.func @f(%x: f32 {ascend.result})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{the size 'n', which no argument tells}}
func.func @f(%x: memref<?xi8> {ascend.dims = ["m"]}, %y: memref<?xi8> {ascend.result, ascend.dims = ["n"]})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{the size '?', which no argument tells}}
func.func @f(%x: memref<?xi8> {ascend.result})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{cannot be a constant of type f32}}
func.func @f(%x: f32 {ascend.constant = "00000000"})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{cannot be a constant of type memref<?xi8>}}
func.func @f(%x: memref<?xi8> {ascend.constant = "00"})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{not a string of hexadecimal digits}}
func.func @f(%x: memref<1xi8> {ascend.constant = "0x"})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{not a string of hexadecimal digits}}
func.func @f(%x: memref<1xi8> {ascend.constant = 7})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{has an ascend.constant of type tensor<2xi32>}}
func.func @f(%x: memref<2xf32> {ascend.constant = dense<1> : tensor<2xi32>},
    %sound: memref<2xf32> {ascend.constant = dense<1.0> : tensor<2xf32>},
    %packed: memref<3xi4> {ascend.constant = dense<[33, 3]> : tensor<2xi8>})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{takes 4 hexadecimal digits, but its ascend.constant has 3}}
func.func @f(%x: memref<3xi4> {ascend.constant = "000"})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{has ascend.prepared = [0 : i64]}}
func.func @f(%s: f16, %x: f32 {ascend.prepared = [0]})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{the unknown field 'time'}}
func.func @f(%x: f32 {ascend.prepared = {time = []}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{whose 'times' cannot be 0}}
func.func @f(%x: f32 {ascend.prepared = {times = 0}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{whose 'over' cannot be [2.0}}
func.func @f(%x: f32 {ascend.prepared = {over = [2.0]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{whose 'over' cannot be [true]}}
func.func @f(%x: f32 {ascend.prepared = {over = [true]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{whose 'scales' cannot be "up"}}
func.func @f(%x: f32 {ascend.prepared = {scales = "up"}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{whose 'offset' cannot be 512}}
func.func @f(%x: memref<1xi64> {ascend.prepared = {offset = 512}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{whose 'signed' cannot be 1}}
func.func @f(%x: memref<1xi64> {ascend.prepared = {signed = 1}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{cannot be prepared as i64}}
func.func @f(%x: i64 {ascend.prepared = {}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{cannot be prepared as memref<1x4xi64>}}
func.func @f(%x: memref<1x4xi64> {ascend.prepared = {}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{cannot be prepared as memref<?xf32>}}
func.func @f(%x: memref<?xf32> {ascend.prepared = {}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{no place for an offset or a sign}}
func.func @f(%x: f32 {ascend.prepared = {offset = 1}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{names argument -1, of 1}}
func.func @f(%x: f32 {ascend.prepared = {times = [-1]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{names argument 1, of 1}}
func.func @f(%x: f32 {ascend.prepared = {over = [1]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{the factor %x, which has ascend.prepared}}
func.func @f(%x: f32 {ascend.prepared = {times = [0]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{the factor %s of type i32}}
func.func @f(%s: i32, %x: f32 {ascend.prepared = {times = [0]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{the factor %s of type memref<?xf32>}}
func.func @f(%s: memref<?xf32>, %x: f32 {ascend.prepared = {times = [0]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{factors of 2 and of 3 elements}}
func.func @f(%s: memref<2xf32>, %t: memref<3xf32>, %x: memref<4xi64> {ascend.prepared = {times = [0, 1]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{is of type memref<2xi64>, but its host expression gives 3 scales}}
func.func @f(%s: memref<3xf32>, %x: memref<2xi64> {ascend.prepared = {times = [0]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{is of type f32, but its host expression gives 3 scales}}
func.func @f(%s: memref<3xf32>, %x: f32 {ascend.prepared = {times = [0]}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{a value of type f16 is not modelled}}
func.func @f(%s: f16, %x: f32 {ascend.prepared = {}})
    attributes {ascend.core = #ascend.core<aic>} { func.return }
// -----
// expected-error @below {{ascend.result has no meaning here}}
func.func @helper(%x: memref<1xi8> {ascend.result}) { func.return }
// -----
// expected-error @below {{%x has ascend.constant, but the kernel writes it}}
func.func @f(%x: memref<1xi8> {ascend.constant = "00"}) attributes {ascend.core = #ascend.core<aiv>} {
  %ub = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  ascend.copy_ub2gm %x, %ub, burst_len = 1
  func.return
}

// -----

// expected-error @below {{'not_negative' names something other than its factors}}
func.func @checks_no_factor(%x: f32, %y: f32, %scale: f32 {ascend.prepared = {times = [0], not_negative = [1]}}) attributes {ascend.core = #ascend.core<aic>} {
  func.return
}
