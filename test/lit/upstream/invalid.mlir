// RUN: ascend-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4x8xi8>, %c: tensor<4x8xi32>) {
  // expected-error @below {{axis 0 of operand 1 has size 4, but an earlier operand makes it 8}}
  %0 = linalg.matmul ins(%a, %a : tensor<4x8xi8>, tensor<4x8xi8>) outs(%c : tensor<4x8xi32>) -> tensor<4x8xi32>
  // expected-error @below {{operand 0 must have rank 3, but is tensor<4x8xi8>}}
  %1 = linalg.batch_matmul ins(%a, %a : tensor<4x8xi8>, tensor<4x8xi8>) outs(%c : tensor<4x8xi32>) -> tensor<4x8xi32>
  // expected-error @below {{with these outputs it must return tensor<4x8xi32>}}
  linalg.copy ins(%a : tensor<4x8xi8>) outs(%c : tensor<4x8xi32>)
  // expected-error @below {{it needs indexing_maps}}
  %2 = linalg.contract ins(%a, %a : tensor<4x8xi8>, tensor<4x8xi8>) outs(%c : tensor<4x8xi32>) -> tensor<4x8xi32>
  // expected-error @below {{permutation must list different axes below 2}}
  %3 = linalg.transpose ins(%a : tensor<4x8xi8>) outs(%a : tensor<4x8xi8>) permutation = [1, 1]
  // expected-error @below {{its body must yield (i32)}}
  %4 = linalg.map ins(%a : tensor<4x8xi8>) outs(%c : tensor<4x8xi32>) (%in: i8) {
    // expected-error @below {{has no loop 2}}
    %i = linalg.index 2 : index
    linalg.yield %in : i8
  }
  return
}
// -----
func.func @f(%a: tensor<4xi8>, %m: memref<4xi8>) {
  // expected-error @below {{it mixes tensors and memrefs}}
  linalg.copy ins(%a : tensor<4xi8>) outs(%m : memref<4xi8>)
  // expected-error @below {{its steps must be positive}}
  scf.forall (%i) = (0) to (4) step (0) {
  }
  // expected-error @below {{may only insert into shared_outs}}
  scf.forall (%i) in (4) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %a[0] [4] [1] : tensor<4xi8> into tensor<4xi8>
    }
  }
  return
}
// -----
func.func @f(%a: memref<4x4xi8>) {
  // expected-error @below {{linalg.matmul takes 2 ins and 1 outs}}
  linalg.matmul ins(%a : memref<4x4xi8>) outs(%a : memref<4x4xi8>)
  return
}
// -----
func.func @f(%a: memref<4x4xui8>, %c: memref<4x4xi32>) {
  // expected-error @below {{signless integers, not ui8: write i8, and}}
  linalg.matmul ins(%a, %a : memref<4x4xui8>, memref<4x4xui8>) outs(%c : memref<4x4xi32>)
  return
}
// -----
func.func @f(%a: memref<4xi8>) {
  // expected-error @below {{expected one of cast_signed, cast_unsigned}}
  linalg.copy {cast = #linalg.type_fn<unsigned>} ins(%a : memref<4xi8>) outs(%a : memref<4xi8>)
  return
}
// -----
// expected-error @below {{the file has no data for '__elided__'; print it without eliding constants}}
%0 = arith.constant dense_resource<__elided__> : tensor<2xf32>
// -----
// expected-error @below {{'blob' has 4 bytes, but tensor<2xf32> needs 8}}
%0 = arith.constant dense_resource<blob> : tensor<2xf32>
{-# dialect_resources: {builtin: {blob: "0x040000000000803F"}} #-}
// -----
// expected-error @below {{these are not the bits of an f16}}
%0 = arith.constant dense<[0x3F800000]> : tensor<1xf16>
// -----
// expected-error @below {{a constant may have at most 1073741824 bytes}}
%0 = arith.constant dense<0> : tensor<100000x100000xi8>
// -----
func.func @f(%a: !torch.vtensor<[4,4],f32>) {
  // expected-error @below {{torch.aten.mm is not modelled}}
  // expected-fix @below {{lower the program to linalg}}
  %0 = torch.aten.mm %a, %a : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
}
// -----
func.func @f(%a: memref<4x4xf32>) {
  // expected-error @below {{linalg.conv_2d is not modelled}}
  // expected-fix @below {{write it as matmuls}}
  linalg.conv_2d ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%a : memref<4x4xf32>)
}
