// RUN: ascend-opt %s | ascend-opt | filecheck %s
// RUN: ascend-opt %s --print-op-generic | ascend-opt | filecheck %s
// The op's effects keep it alive, and its conversion with it.
// RUN: xdsl-opt %s -p canonicalize,cse,dce | filecheck %s

func.func @syntax(%a: memref<2x16x32xi8>, %b: memref<48x32xi8>, %nz: memref<1x48x32xi8>, %bias: memref<48xi32>,
                  %sums: memref<32x48xi32>, %y: memref<2x16x48xi8>, %s: f32, %columns: memref<48xf32>,
                  %rows: memref<16xf32>, %table: memref<16x48xf32>) {
  // CHECK: ascend.matmul %a, %b into %sums, bias = %bias, b_layout = nk, a_flatten = 2, accumulate, schedule = #ascend.schedule<tile = 16x32, unit_flag = false, order = bands, band = 2>{{$}}
  ascend.matmul %a, %b into %sums, accumulate, a_flatten = 2, b_layout = nk, bias = %bias,
      schedule = #ascend.schedule<band = 2, unit_flag = false, tile = 16x32>

  // CHECK-NEXT: ascend.matmul %a, %nz into %y, b_layout = nz, source_tiling = #ascend.source_tiling<k = 16, rows_outermost = false> epilogue(%sum: i32, %p: f32 = %s, %q: f32 = %columns[n], %r: f32 = %rows[m], %t: f32 = %table[m, n]) {
  // CHECK-NEXT: %[[V:.*]] = ascend.convert %sum, scale = %q, offset = -3, relu, mode = VREQ8 : i32 to i8
  // CHECK-NEXT: ascend.yield %[[V]] : i8
  ascend.matmul %a, %nz into %y, b_layout = nz, source_tiling = #ascend.source_tiling<k = 16, rows_outermost = false>
      epilogue(%sum: i32, %p: f32 = %s, %q: f32 = %columns[n], %r: f32 = %rows[m], %t: f32 = %table[m, n]) {
    %0 = ascend.convert %sum, relu, mode = VREQ8, offset = -3, scale = %q : i32 to i8
    ascend.yield %0 : i8
  }

  // CHECK: ascend.convert %whole, scale = 1234567.0 : i32 to i8
  ascend.matmul %a, %b into %y, b_layout = nk epilogue(%whole: i32) {
    %0 = ascend.convert %whole, scale = 1234567 : i32 to i8
    ascend.yield %0 : i8
  }
  func.return
}

func.func @index_lists(%q: memref<?x?x3x64xf16>, %w: memref<64x?xf16>, %out: memref<?x3x?x?xf32>,
                       %row: memref<64xf16>, %sums: memref<?x3x?x1xf32>) {
  // CHECK: ascend.matmul %q, %w into %out, a_layout = [b0, m, b1, k], out_layout = [b0, b1, n, m]{{$}}
  ascend.matmul %q, %w into %out, out_layout = [b0, b1, n, m], a_layout = [b0, m, b1, k]
  // CHECK: ascend.matmul %q, %row into %sums, a_layout = [b0, m, b1, k], b_layout = nk, out_layout = [b0, b1, m, 0]{{$}}
  ascend.matmul %q, %row into %sums, a_layout = [b0, m, b1, k], b_layout = nk, out_layout = [b0, b1, m, 0]
  func.return
}
