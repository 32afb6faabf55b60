// Programs that are already tiled. Their near misses are in tiled_refused.mlir.
// RUN: ascend-opt %s -p ascend-match-linalg | filecheck %s
// RUN: ascend-opt %s -p ascend-match-linalg --split-input-file --verify-diagnostics

!a = tensor<80x96xi8>
!b = tensor<96x64xi8>
!c = tensor<80x64xi32>
#rows = affine_map<(i) -> (32, 80 - i)>
#all = affine_map<(m, n) -> (m, n)>

// CHECK-LABEL: @forall_with_a_tail(
// CHECK: %acc = ascend.tile.alloc {{.*}}<32x16xi32, l0c>
func.func @forall_with_a_tail(%a: !a, %b: !b) -> !c {
  %zero = arith.constant 0 : i32
  %room = tensor.empty() : !c
  %c = scf.forall (%row, %column) in (3, 4) shared_outs(%shared = %room) -> (!c) {
    %i = affine.apply affine_map<(i) -> (i * 32)>(%row)
    %j = affine.apply affine_map<(j) -> (j * 16)>(%column)
    %m = affine.min affine_map<(i) -> (i * -32 + 80, 32)>(%row)
    %x = tensor.extract_slice %a[%i, 0] [%m, 96] [1, 1] : !a to tensor<?x96xi8>
    %y = tensor.extract_slice %b[0, %j] [96, 16] [1, 1] : !b to tensor<96x16xi8>
    %tile = tensor.empty(%m) : tensor<?x16xi32>
    %zeros = linalg.fill ins(%zero : i32) outs(%tile : tensor<?x16xi32>) -> tensor<?x16xi32>
    %z = linalg.matmul ins(%x, %y : tensor<?x96xi8>, tensor<96x16xi8>) outs(%zeros : tensor<?x16xi32>) -> tensor<?x16xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %z into %shared[%i, %j] [%m, 16] [1, 1] : tensor<?x16xi32> into !c
    }
  }
  return %c : !c
}

// CHECK-LABEL: @k_outermost(
// CHECK: %acc = ascend.tile.alloc {{.*}}<32x64xi32, l0c>
func.func @k_outermost(%a: !a, %b: !b) -> !c {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c80 = arith.constant 80 : index
  %c96 = arith.constant 96 : index
  %zeros = arith.constant dense<0> : !c
  // expected-remark @below {{the loop over K goes innermost}}
  %c = scf.for %k = %c0 to %c96 step %c32 iter_args(%outer = %zeros) -> (!c) {
    %next = scf.for %i = %c0 to %c80 step %c32 iter_args(%inner = %outer) -> (!c) {
      %m = affine.min #rows(%i)
      %x = tensor.extract_slice %a[%i, %k] [%m, 32] [1, 1] : !a to tensor<?x32xi8>
      %y = tensor.extract_slice %b[%k, 0] [32, 64] [1, 1] : !b to tensor<32x64xi8>
      %old = tensor.extract_slice %inner[%i, 0] [%m, 64] [1, 1] : !c to tensor<?x64xi32>
      %z = linalg.matmul ins(%x, %y : tensor<?x32xi8>, tensor<32x64xi8>) outs(%old : tensor<?x64xi32>) -> tensor<?x64xi32>
      %new = tensor.insert_slice %z into %inner[%i, 0] [%m, 64] [1, 1] : tensor<?x64xi32> into !c
      scf.yield %new : !c
    }
    scf.yield %next : !c
  }
  return %c : !c
}

// CHECK-LABEL: @partial_sums_that_are_added(
func.func @partial_sums_that_are_added(%a: !a, %b: !b) -> !c {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %zeros = arith.constant dense<0> : !c
  %c = scf.for %k = %c0 to %c96 step %c64 iter_args(%total = %zeros) -> (!c) {
    %left = arith.subi %c96, %k : index
    %depth = arith.minsi %left, %c64 : index
    %x = tensor.extract_slice %a[0, %k] [80, %depth] [1, 1] : !a to tensor<80x?xi8>
    %y = tensor.extract_slice %b[%k, 0] [%depth, 64] [1, 1] : !b to tensor<?x64xi8>
    %part = linalg.matmul ins(%x, %y : tensor<80x?xi8>, tensor<?x64xi8>) outs(%zeros : !c) -> !c
    %new = linalg.add ins(%total, %part : !c, !c) outs(%total : !c) -> !c
    scf.yield %new : !c
  }
  return %c : !c
}

// CHECK-LABEL: @a_loop_over_batches(
func.func @a_loop_over_batches(%a: tensor<3x80x96xi8>, %b: !b) -> tensor<3x80x64xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0> : !c
  %room = tensor.empty() : tensor<3x80x64xi32>
  %c = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %room) -> (tensor<3x80x64xi32>) {
    %x = tensor.extract_slice %a[%i, 0, 0] [1, 80, 96] [1, 1, 1] : tensor<3x80x96xi8> to !a
    %z = linalg.matmul ins(%x, %b : !a, !b) outs(%zeros : !c) -> !c
    %new = tensor.insert_slice %z into %all[%i, 0, 0] [1, 80, 64] [1, 1, 1] : !c into tensor<3x80x64xi32>
    scf.yield %new : tensor<3x80x64xi32>
  }
  return %c : tensor<3x80x64xi32>
}

!x = memref<?x96xi8, strided<[96, 1], offset: ?>>
!z = memref<?x64xi32, strided<[64, 1], offset: ?>>

// CHECK-LABEL: @tiles_of_tiles_and_a_full_size_accumulator(
// CHECK-SAME: %out: memref<?x64xf16> {ascend.dims = ["m"]}
// CHECK-NOT: memref.alloc
// CHECK: %acc = ascend.tile.alloc {{.*}}<16x64xi32, l0c>
func.func @tiles_of_tiles_and_a_full_size_accumulator(%a: memref<?x96xi8>, %b: memref<96x64xi8>, %out: memref<?x64xf16>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c48 = arith.constant 48 : index
  %zero = arith.constant 0 : i32
  %scale = arith.constant 0.0078125 : f32
  %rows = memref.dim %a, %c0 : memref<?x96xi8>
  %sums = memref.alloc(%rows) : memref<?x64xi32>
  linalg.fill ins(%zero : i32) outs(%sums : memref<?x64xi32>)
  scf.for %i = %c0 to %rows step %c48 {
    %m = affine.min affine_map<(i)[rows] -> (48, rows - i)>(%i)[%rows]
    %x = memref.subview %a[%i, 0] [%m, 96] [1, 1] : memref<?x96xi8> to !x
    %z = memref.subview %sums[%i, 0] [%m, 64] [1, 1] : memref<?x64xi32> to !z
    scf.for %ii = %c0 to %m step %c16 {
      %mm = affine.min affine_map<(i)[rows] -> (rows - i, 16)>(%ii)[%m]
      %xx = memref.subview %x[%ii, 0] [%mm, 96] [1, 1] : !x to !x
      %zz = memref.subview %z[%ii, 0] [%mm, 64] [1, 1] : !z to !z
      linalg.matmul ins(%xx, %b : !x, memref<96x64xi8>) outs(%zz : !z)
    }
  }
  linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums : memref<?x64xi32>) outs(%out : memref<?x64xf16>) {
  ^bb0(%sum: i32, %old: f16):
    %real = arith.sitofp %sum : i32 to f32
    %scaled = arith.mulf %real, %scale : f32
    %half = arith.truncf %scaled : f32 to f16
    linalg.yield %half : f16
  }
  memref.dealloc %sums : memref<?x64xi32>
  return
}

// CHECK-LABEL: @one_buffer_for_every_tile(
// CHECK: %acc = ascend.tile.alloc {{.*}}<32x64xi32, l0c>
// CHECK-NOT: accumulate
func.func @one_buffer_for_every_tile(%a: memref<80x96xi8>, %b: memref<96x64xi8>, %c: memref<80x64xi32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c80 = arith.constant 80 : index
  %zero = arith.constant 0 : i32
  %buffer = memref.alloca() : memref<32x64xi32>
  scf.for %i = %c0 to %c80 step %c32 {
    %m = affine.min #rows(%i)
    %x = memref.subview %a[%i, 0] [%m, 96] [1, 1] : memref<80x96xi8> to !x
    %tile = memref.subview %buffer[0, 0] [%m, 64] [1, 1] : memref<32x64xi32> to memref<?x64xi32, strided<[64, 1]>>
    linalg.fill ins(%zero : i32) outs(%buffer : memref<32x64xi32>)
    linalg.matmul ins(%x, %b : !x, memref<96x64xi8>) outs(%tile : memref<?x64xi32, strided<[64, 1]>>)
    %z = memref.subview %c[%i, 0] [%m, 64] [1, 1] : memref<80x64xi32> to !z
    memref.copy %tile, %z : memref<?x64xi32, strided<[64, 1]>> to !z
  }
  return
}
