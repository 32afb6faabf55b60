// RUN: ascend-opt %s | filecheck %s
// RUN: ascend-opt %s --print-op-generic | ascend-opt | filecheck %s
// RUN: ascend-opt %s --print-op-generic | filecheck %s --check-prefix=GENERIC

// CHECK:      ascend.map ins(%e: i8 = %x[b0, 0, n], %s: f32 = %scale, %z: f32 = %zero) outs(%y[n, b0], %top[b0]) {
// CHECK-NEXT:   %column = ascend.index n
// CHECK:        %peak = ascend.reduce max %f : f32
// CHECK-NEXT:   ascend.yield %column, %peak : i32, f32
// CHECK:      ascend.map outs(%zero) attributes {note = "kept"} {

// GENERIC:      "ascend.map"(%x, %scale, %zero, %y, %top) <{axes = {{\[\[}}"b0", "0", "n"], [], [], ["n", "b0"], ["b0"]], operandSegmentSizes = array<i32: 3, 2>}>
// GENERIC:      "ascend.index"() <{axis = "n"}> : () -> i32
// GENERIC:      "ascend.reduce"(%f) <{kind = "max"}> : (f32) -> f32
func.func @forms(%x: memref<?x1x8xui8>, %scale: f32, %zero: memref<f32>, %y: memref<8x?xi32>, %top: memref<?xf32>) {
  ascend.map ins(%e: i8 = %x[b0, 0, n], %s: f32 = %scale, %z: f32 = %zero[]) outs(%y[n, b0], %top[b0]) {
    %column = ascend.index n
    %f = arith.uitofp %e : i8 to f32
    %peak = ascend.reduce max %f : f32
    ascend.yield %column, %peak : i32, f32
  }
  ascend.map outs(%zero) attributes {note = "kept"} {
    %none = arith.constant 0.0 : f32
    ascend.yield %none : f32
  }
  func.return
}
