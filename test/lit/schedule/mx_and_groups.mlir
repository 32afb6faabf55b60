// RUN: ascend-opt %s --split-input-file --print-op-generic | ascend-opt --split-input-file | filecheck %s --check-prefix SYNTAX
// RUN: ascend-opt %s -p ascend-schedule,ascend-tile --split-input-file | filecheck %s

// Scales come to L1 once for two chunks, and go to L0 with each slice.
// SYNTAX: ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb, b_scales_layout = [k, n, k], schedule
// CHECK-LABEL: @mx
// CHECK: scf.for %k =
// CHECK: ascend.tile.load {{.*}}%sa[
// CHECK: ascend.tile.load {{.*}}%sb[{{.*}} nz
// CHECK: scf.for %chunk =
// CHECK: ascend.tile.load {{.*}}%a[
// CHECK: scf.for %slice =
// CHECK: ascend.tile.load {{.*}}scales = %sa_l1
// CHECK: ascend.tile.load {{.*}}scales = %sb_l1
// CHECK: ascend.tile.mmad
func.func @mx(%a: memref<64x1000xf4E2M1FN>, %b: memref<1000x64xf4E2M1FN>,
              %sa: memref<64x32xf8E8M0FNU>, %sb: memref<16x64x2xf8E8M0FNU>,
              %out: memref<64x64xf32>) attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb, b_scales_layout = [k, n, k],
      schedule = #ascend.schedule<k_l0 = 128, k_l1 = 256, k_scales = 512, resident = none>
  func.return
}

// -----
// SYNTAX: ascend.matmul %a, %b into %out, bias = %bias, groups = %ends, group_ends epilogue(%sum: i32, %s: f32 = %scales[g, n])
// CHECK-LABEL: @groups
// CHECK-SAME: %out: memref<?x64xf16> {ascend.partly_written}
// CHECK: scf.for %group = {{.*}} iter_args(%start =
// CHECK: memref.load %ends[%group]
// CHECK: scf.for %tile =
// CHECK: ascend.tile.load {{.*}}%b[%group,
// CHECK: ascend.tile.mmad {{.*}}%bias[%group,
// CHECK: ascend.tile.store {{.*}}%scales[%group,
func.func @groups(%a: memref<?x96xi8>, %b: memref<4x96x64xi8>, %ends: memref<4xi32>,
                  %bias: memref<4x64xi32>, %scales: memref<4x64xf32>, %out: memref<?x64xf16>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, bias = %bias, groups = %ends, group_ends
      epilogue(%sum: i32, %s: f32 = %scales[g, n]) {
    %q = ascend.convert %sum, scale = %s : i32 to f16
    ascend.yield %q : f16
  }
  func.return
}
