// What no sequence of kernels computes. The sound neighbours are in partition.mlir.
// RUN: ascend-opt %s -p ascend-match --verify-diagnostics

!row = tensor<32xi32>
#same = affine_map<(i) -> (i)>

func.func @reversed(%x: !row) -> !row {
  // expected-error @-1 {{an array is read backwards}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (31 - i)>, #same], iterator_types = ["parallel"]} ins(%x : !row) outs(%x : !row) {
  ^bb0(%e: i32, %old: i32):
    linalg.yield %e : i32
  } -> !row
  return %0 : !row
}

func.func @gathered(%table: !row, %places: !row) -> !row {
  %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]} ins(%places : !row) outs(%places : !row) {
  ^bb0(%place: i32, %old: i32):
    %at = arith.index_cast %place : i32 to index
    // expected-error @below {{gathers: which element it reads comes from an array}}
    %e = tensor.extract %table[%at] : !row
    linalg.yield %e : i32
  } -> !row
  return %0 : !row
}

func.func @product_of_all(%x: !row) -> tensor<i32> {
  %one = arith.constant dense<1> : tensor<i32>
  // expected-error @below {{reduces a loop by an op that the vector cores cannot reduce by}}
  %0 = linalg.reduce { arith.muli } ins(%x : !row) outs(%one : tensor<i32>) dimensions = [0]
  return %0 : tensor<i32>
}

func.func @piece_is_missing(%x: !row) -> tensor<64xi32> {
  // expected-error @below {{elements of this tensor.empty that nothing wrote}}
  %room = tensor.empty() : tensor<64xi32>
  %0 = tensor.insert_slice %x into %room[0] [32] [1] : !row into tensor<64xi32>
  return %0 : tensor<64xi32>
}
