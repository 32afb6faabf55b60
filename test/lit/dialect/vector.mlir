// RUN: ascend-opt %s | ascend-opt | filecheck %s
// RUN: ascend-opt %s --print-op-generic | ascend-opt | filecheck %s
// RUN: ascend-opt %s -p licm,cse,canonicalize,dce | filecheck %s

// CHECK:      ascend.vector rows = %rows, columns = 100
// CHECK-SAME:   ins(%x: i8 = %a[%at] along mn pitch 128, %s: f32 = %f along n, %r: f32 = %f[128] along m pitch 8, %one: f32 = %f[3], %k: f32 = %scale)
// CHECK-SAME:   outs(%f[256] along mn pitch 104, %f[200] along m reduce max) {
// CHECK-NEXT:   %two = arith.constant 2.000000e+00 : f32
// CHECK:        ascend.yield %twice, %wide : f32, f32
func.func @every_kind_of_operand(%rows: index, %at: index, %scale: f32) {
  %a = memref.alloc() : memref<1024xui8, #ascend.space<ub>>
  %f = memref.alloc() : memref<2048xf32, #ascend.space<ub>>
  ascend.vector rows = %rows, columns = 100
      ins(%x: i8 = %a[%at] along mn pitch 128, %s: f32 = %f along n,
          %r: f32 = %f[128] along m pitch 8, %one: f32 = %f[3], %k: f32 = %scale)
      outs(%f[256] along mn pitch 104, %f[200] along m reduce max) {
    %two = arith.constant 2.0 : f32
    %wide = arith.uitofp %x : i8 to f32
    %twice = arith.mulf %wide, %two : f32
    ascend.yield %twice, %wide : f32, f32
  }
  func.return
}
