// Custom to custom, and through the generic form.
// RUN: ascend-opt %s | ascend-opt - | filecheck %s
// RUN: ascend-opt %s --print-op-generic | ascend-opt - | filecheck %s

#early = loc("model.py":3:4 to :9)
#target = #hal.executable.target<"llvm-cpu", "embedded-elf-x86_64", {cpu = "a>b"}>

// CHECK: hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64", {cpu = "a>b"}>]> : !hal.device]
// CHECK-SAME: torch.debug_module_name = "Layer"
module @layer attributes {hal.device.targets = [#hal.device.target<"local", [#target]> : !hal.device], torch.debug_module_name = "Layer"} {

// CHECK: dense<[1.000000e+00, 0x7f800000]> {{.*}} alignment = 64 : i64
memref.global "private" constant @old : memref<2xf32> = dense<[1.0, 0x7F800000]> {alignment = 64 : i64}
// CHECK: dense<[1.000000e+00, 2.000000e+00]> {{.*}} alignment = 64 : i64
memref.global constant @new : memref<2xf32> = dense_resource<blob> alignment = 64 loc(#late)

// CHECK-LABEL: @attributes(%a: memref<4xf32, #hal.descriptor_type<storage_buffer>> {mhlo.precision = #mhlo<precision DEFAULT>})
func.func @attributes(%a: memref<4xf32, #hal.descriptor_type<storage_buffer>> {mhlo.precision = #mhlo<precision DEFAULT>} loc("a)"(#early))) {
  return loc(fused<"cse">[#late, callsite("f" at "g.py":1:2 to 3:4), unknown])
} loc("model.py":7)

// CHECK-LABEL: @constants
func.func @constants() {
  // CHECK-NEXT: dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>
  %0 = arith.constant dense_resource<"blob"> : tensor<2xf32>
  // CHECK-NEXT: dense<[0x4B3C614E, 0xff800000]>
  %1 = arith.constant dense<[12345678.0, 0xFF800000]> : tensor<2xf32>
  // CHECK-NEXT: dense<1.500000e+00> : tensor<64x64xbf16>
  %2 = arith.constant dense<0x3FC0> : tensor<64x64xbf16>
  // CHECK-NEXT: dense<"0x00000080">
  %3 = arith.constant dense<[0.0, -0.0]> : tensor<2xf16>
  return
}

// CHECK-LABEL: @flags
func.func @flags(%x: f32, %i: i32) {
  // CHECK-NEXT: [[H:%\w+]] = arith.truncf %x : f32 to f16
  %0 = arith.truncf %x to_nearest_even fastmath<contract> : f32 to f16
  // CHECK-NEXT: [[D:%\w+]] = "arith.truncf"(%x) <{roundingmode = 1 : i32}>
  %1 = arith.truncf %x downward : f32 to f16
  // CHECK-NEXT: "arith.addf"([[H]], [[D]]) <{fastmath = #arith.fastmath<nnan>, roundingmode = 3 : i32}>
  %2 = arith.addf %0, %1 toward_zero fastmath<nnan> : f16
  // CHECK-NEXT: arith.trunci %i : i32 to i8
  %3 = arith.trunci %i overflow<nsw, nuw> : i32 to i8
  // CHECK-NEXT: arith.extui %i : i32 to i64
  %4 = arith.extui %i nneg : i32 to i64
  // CHECK-NEXT: arith.shrsi %i, %i : i32
  %5 = "arith.shrsi"(%i, %i) <{isExact}> : (i32, i32) -> i32
  // CHECK-NEXT: arith.index_castui %i : i32 to index
  %6 = arith.index_castui %i : i32 to index
  // CHECK-NEXT: math.clampf %x to [%x, %x] : f32
  %7 = math.clampf %x to [%x, %x] : f32
  return
}

// CHECK-LABEL: @buffers
func.func @buffers(%t: tensor<4xf32>, %n: index) {
  // CHECK-NEXT: memref.alloc() {alignment = 64 : i64}
  %0 = memref.alloc() alignment = 64 : memref<4xf32>
  // CHECK-NEXT: memref.alloca() {alignment = 32 : i64}
  %1 = memref.alloca() alignment = 32 : memref<4xf32>
  // CHECK-NEXT: "memref.copy"(%0, %1)
  memref.copy %0, %1 : memref<4xf32> to memref<4xf32>
  // CHECK-NEXT: "memref.cast"(%0) : (memref<4xf32>) -> memref<?xf32>
  %2 = memref.cast %0 : memref<4xf32> to memref<?xf32>
  // CHECK-NEXT: tensor.expand_shape %t {{.*}} output_shape [1, 4]
  %3 = tensor.expand_shape %t [[0, 1]] : tensor<4xf32> into tensor<1x4xf32>
  // CHECK-NEXT: memref.expand_shape %2 {{.*}} output_shape [%n, 2]
  %4 = memref.expand_shape %2 [[0, 1]] output_shape [%n, 2] : memref<?xf32> into memref<?x2xf32>
  // CHECK-NEXT: "affine.max"(%n, %n) <{map = affine_map<(d0)[s0] -> (d0, s0)>}>
  %5 = affine.max affine_map<(d0)[s0] -> (d0, s0)>(%n)[%n]
  return
}

// CHECK-LABEL: @forall
func.func @forall(%t: tensor<4x4xf32>, %part: tensor<2x2xf32>, %n: index) {
  // CHECK-NEXT: scf.forall (%i, %j) = (0, 2) to (4, %n) step (2, 2) shared_outs(%out = %t) -> (tensor<4x4xf32>) {
  // CHECK-NEXT: scf.forall.in_parallel {
  // CHECK-NEXT: tensor.parallel_insert_slice %part into %out[%i, %j] [2, 2] [1, 1]
  // CHECK: } {mapping = [#gpu.block<y>, #gpu.block<x>]}
  %0 = scf.forall (%i, %j) = (0, 2) to (4, %n) step (2, 2) shared_outs(%out = %t) -> (tensor<4x4xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i, %j] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<4x4xf32>
    }
  } {mapping = [#gpu.block<y>, #gpu.block<x>]}
  // CHECK-NEXT: scf.forall (%k) = (0) to (%n) step (1) {
  scf.forall (%k) in (%n) {
  }
  return
}
}
#late = loc(fused[#early, "name"])

{-#
  dialect_resources: {
    builtin: {
      blob: "0x040000000000803F00000040"
    }
  },
  external_resources: {
    mlir_reproducer: {pipeline: "builtin.module(cse)", verify_each: true}
  }
#-}
