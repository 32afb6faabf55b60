// Custom to custom, and through the generic form.
// RUN: ascend-opt %s | ascend-opt - | filecheck %s
// RUN: ascend-opt %s --print-op-generic | ascend-opt - | filecheck %s

#a = affine_map<(m, n, k) -> (m, k)>
#b = affine_map<(m, n, k) -> (k, n)>
#bt = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>
#all = affine_map<(m, n) -> (m, n)>
#row = affine_map<(m, n) -> (n)>

// CHECK-LABEL: @products
func.func @products(%a: tensor<4x4xi8>, %c: tensor<4x4xi32>, %z: i32) {
  // CHECK-NEXT: linalg.matmul ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  %0 = linalg.matmul indexing_maps = [#a, #b, #c] ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  // CHECK-NEXT: linalg.matmul indexing_maps = [{{.*}} -> (d0, d2)>, {{.*}} -> (d1, d2)>, {{.*}}] {cast = #linalg.type_fn<cast_unsigned>, note} ins
  %1 = linalg.matmul indexing_maps = [#a, #bt, #c] {note, cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  // CHECK-NEXT: linalg.matmul indexing_maps = [{{.*}} -> (d1, d2)>
  %2 = linalg.matmul {indexing_maps = [#a, #bt, #c]} ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  // CHECK-NEXT: linalg.matmul indexing_maps = [{{.*}} -> (d1, d2)>
  %3 = linalg.matmul ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32> indexing_maps = [#a, #bt, #c]
  // CHECK-NEXT: linalg.contract indexing_maps = [{{.*}} -> (d2, d1)>
  %4 = linalg.contract indexing_maps = [#a, #b, #c] ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  // CHECK-NEXT: linalg.matmul_transpose_b ins
  %5 = linalg.matmul_transpose_b {linalg.memoized_indexing_maps = [#a, #bt, #c]} ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  // CHECK-NEXT: linalg.quantized_matmul ins(%a, %a, %z, %z :
  %6 = linalg.quantized_matmul ins(%a, %a, %z, %z : tensor<4x4xi8>, tensor<4x4xi8>, i32, i32) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return
}

// A body that its name does not imply would be lost in the custom form.
// CHECK-LABEL: @other_body
// CHECK-NEXT: linalg.generic {{.*}} iterator_types = ["parallel", "parallel", "reduction"]
// CHECK: arith.subf
func.func @other_body(%a: memref<4x4xf32>, %c: memref<4x4xf32>) {
  "linalg.matmul"(%a, %a, %c) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %0 = arith.mulf %x, %y : f32
    %1 = arith.subf %sum, %0 : f32
    linalg.yield %1 : f32
  }) : (memref<4x4xf32>, memref<4x4xf32>, memref<4x4xf32>) -> ()
  return
}

// CHECK-LABEL: @elementwise
func.func @elementwise(%f: tensor<4x4xf32>, %v: tensor<4xf32>, %s: f32) {
  // CHECK-NEXT: linalg.elementwise kind=#linalg.elementwise_kind<add> indexing_maps = [{{.*}} -> (d1)>
  %0 = linalg.elementwise kind=#linalg.elementwise_kind<add> indexing_maps = [#all, #row, #all] ins(%f, %v : tensor<4x4xf32>, tensor<4xf32>) outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
  // CHECK-NEXT: linalg.elementwise kind=#linalg.elementwise_kind<round> ins
  %1 = linalg.elementwise <round> ins(%f : tensor<4x4xf32>) outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
  // CHECK-NEXT: linalg.elemwise_binary {fun = #linalg.binary_fn<max_signed>} ins
  %2 = linalg.elemwise_binary {fun = #linalg.binary_fn<max_signed>} ins(%f, %s : tensor<4x4xf32>, f32) outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
  // CHECK-NEXT: linalg.broadcast ins({{.*}}) outs({{.*}}) dimensions = [0] {note}
  %3 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%f : tensor<4x4xf32>) dimensions = [0] {note}
  // CHECK-NEXT: linalg.transpose ins({{.*}}) outs({{.*}}) permutation = [1, 0]
  %4 = linalg.transpose ins(%f : tensor<4x4xf32>) outs(%f : tensor<4x4xf32>) permutation = [1, 0]
  // CHECK-NEXT: linalg.map {{.*}} ([[X:%\w+]]: f32, [[Y:%\w+]]: f32, %{{\w+}}: f32) {
  // CHECK-NEXT: arith.subf [[X]], [[Y]] fastmath<nnan>
  %5 = linalg.map { arith.subf {fastmath = #arith.fastmath<nnan>} } ins(%f, %f : tensor<4x4xf32>, tensor<4x4xf32>) outs(%f : tensor<4x4xf32>)
  // CHECK: linalg.map {{.*}} (%in: f32, %{{\w+}}: f32) {
  %6 = linalg.map ins(%f : tensor<4x4xf32>) outs(%f : tensor<4x4xf32>) (%in: f32 loc(unknown)) {
    linalg.yield %in : f32
  }
  // CHECK: linalg.reduce {{.*}} dimensions = [1] ([[X:%\w+]]: f32, [[SUM:%\w+]]: f32) {
  // CHECK-NEXT: arith.addf [[SUM]], [[X]]
  %7 = linalg.reduce { arith.addf } ins(%f : tensor<4x4xf32>) outs(%v : tensor<4xf32>) dimensions = [1]
  // CHECK: linalg.generic {doc = "x", {{.*}}} outs({{.*}}) attrs = {note} {
  // CHECK: linalg.index 1 : index
  // CHECK: } -> (tensor<4x4xf32>, tensor<4x4xf32>)
  %8:2 = linalg.generic {doc = "x", indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]} outs(%f, %f : tensor<4x4xf32>, tensor<4x4xf32>) attrs = {note} {
  ^bb0(%x: f32, %y: f32):
    %i = linalg.index 1 : index
    linalg.yield %y, %x : f32, f32
  } -> (tensor<4x4xf32>, tensor<4x4xf32>)
  return
}
