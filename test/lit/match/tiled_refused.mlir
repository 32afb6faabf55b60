// Loops that skip or repeat work. Their sound twins are in tiled.mlir.
// RUN: ascend-opt %s -p ascend-match-linalg --split-input-file --verify-diagnostics

!all = memref<64x64xf32>
!rows = memref<16x64xf32, strided<[64, 1], offset: ?>>
!columns = memref<64x16xf32, strided<[64, 1], offset: ?>>

func.func @stops_early(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c48 = arith.constant 48 : index
  // expected-error @below {{writes [0:48, 0:64], but [0:64, 0:64] is needed}}
  scf.for %i = %c0 to %c48 step %c16 {
    %x = memref.subview %a[%i, 0] [16, 64] [1, 1] : !all to !rows
    %z = memref.subview %c[%i, 0] [16, 64] [1, 1] : !all to !rows
    linalg.matmul ins(%x, %b : !rows, !all) outs(%z : !rows)
  }
  return
}

func.func @goes_past_the_end(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c80 = arith.constant 80 : index
  scf.for %i = %c0 to %c80 step %c16 {
    // expected-error @below {{leaves axis 0 of its array, which has 64 elements}}
    %x = memref.subview %a[%i, 0] [16, 64] [1, 1] : !all to !rows
    %z = memref.subview %c[%i, 0] [16, 64] [1, 1] : !all to !rows
    linalg.matmul ins(%x, %b : !rows, !all) outs(%z : !rows)
  }
  return
}

func.func @skips_tiles(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  // expected-error @below {{takes tiles 32 apart that leave gaps}}
  scf.for %i = %c0 to %c64 step %c32 {
    %x = memref.subview %a[%i, 0] [16, 64] [1, 1] : !all to !rows
    %z = memref.subview %c[%i, 0] [16, 64] [1, 1] : !all to !rows
    // expected-note @below {{in this op}}
    linalg.matmul ins(%x, %b : !rows, !all) outs(%z : !rows)
  }
  return
}

func.func @overlapping_tiles(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c56 = arith.constant 56 : index
  // expected-error @below {{takes tiles 8 apart that leave gaps, overlap}}
  scf.for %i = %c0 to %c56 step %c8 {
    %x = memref.subview %a[%i, 0] [16, 64] [1, 1] : !all to !rows
    %z = memref.subview %c[%i, 0] [16, 64] [1, 1] : !all to !rows
    // expected-note @below {{in this op}}
    linalg.matmul ins(%x, %b : !rows, !all) outs(%z : !rows)
  }
  return
}

func.func @always_the_first_rows(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  // expected-error @below {{reads a tile that does not move}}
  scf.for %i = %c0 to %c64 step %c16 {
    %x = memref.subview %a[%c0, 0] [16, 64] [1, 1] : !all to !rows
    %z = memref.subview %c[%i, 0] [16, 64] [1, 1] : !all to !rows
    linalg.matmul ins(%x, %b : !rows, !all) outs(%z : !rows)
  }
  return
}

func.func @adds_the_product_four_times(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  // expected-error @below {{reads a tile that does not move}}
  scf.for %i = %c0 to %c64 step %c16 {
    linalg.matmul ins(%a, %b : !all, !all) outs(%c : !all)
  }
  return
}

func.func @half_of_k(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  // expected-error @below {{does not sum over all of K}}
  scf.for %i = %c0 to %c32 step %c16 {
    %x = memref.subview %a[0, %i] [64, 16] [1, 1] : !all to !columns
    %y = memref.subview %b[%i, 0] [16, 64] [1, 1] : !all to !rows
    linalg.matmul ins(%x, %y : !columns, !rows) outs(%c : !all)
  }
  return
}

func.func @cleared_in_the_loop_over_k(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  // expected-error @below {{writes the same elements in every iteration}}
  scf.for %i = %c0 to %c64 step %c16 {
    %x = memref.subview %a[0, %i] [64, 16] [1, 1] : !all to !columns
    %y = memref.subview %b[%i, 0] [16, 64] [1, 1] : !all to !rows
    linalg.fill ins(%zero : f32) outs(%c : !all)
    // expected-note @below {{in this op}}
    linalg.matmul ins(%x, %y : !columns, !rows) outs(%c : !all)
  }
  return
}

func.func @buffer_that_is_never_cleared(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %tile = memref.alloc() : memref<16x64xf32>
  linalg.fill ins(%zero : f32) outs(%tile : memref<16x64xf32>)
  // expected-error @below {{uses what an earlier iteration has written}}
  scf.for %i = %c0 to %c64 step %c16 {
    %x = memref.subview %a[%i, 0] [16, 64] [1, 1] : !all to !rows
    %z = memref.subview %c[%i, 0] [16, 64] [1, 1] : !all to !rows
    linalg.matmul ins(%x, %b : !rows, !all) outs(%tile : memref<16x64xf32>)
    memref.copy %tile, %z : memref<16x64xf32> to !rows
  }
  return
}

func.func @relu_inside_the_loop_over_k(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %floor = memref.alloc() : !all
  linalg.fill ins(%zero : f32) outs(%floor : !all)
  // expected-error @below {{writes the same elements in every iteration}}
  scf.for %i = %c0 to %c64 step %c16 {
    %x = memref.subview %a[0, %i] [64, 16] [1, 1] : !all to !columns
    %y = memref.subview %b[%i, 0] [16, 64] [1, 1] : !all to !rows
    linalg.matmul ins(%x, %y : !columns, !rows) outs(%c : !all)
    // expected-note @below {{in this op}}
    linalg.max ins(%c, %floor : !all, !all) outs(%c : !all)
  }
  return
}

func.func @sum_in_a_forall(%a: !all, %b: !all, %c: !all) {
  // expected-error @below {{adds to one sum in iterations that may run at once}}
  scf.forall (%i) = (0) to (64) step (16) {
    %x = memref.subview %a[0, %i] [64, 16] [1, 1] : !all to !columns
    %y = memref.subview %b[%i, 0] [16, 64] [1, 1] : !all to !rows
    // expected-note @below {{in this op}}
    linalg.matmul ins(%x, %y : !columns, !rows) outs(%c : !all)
  }
  return
}
