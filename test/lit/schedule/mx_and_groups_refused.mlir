// RUN: not ascend-opt %s -p ascend-schedule --split-input-file 2>&1 | filecheck %s

// CHECK: error: {{.*}}only one operand has MX scales
func.func @one_scale(%a: memref<16x96xf8E4M3FN>, %b: memref<96x32xf8E4M3FN>,
    %sa: memref<16x4xf8E8M0FNU>, %sb: memref<32x4xf8E8M0FNU>, %out: memref<16x32xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa
  func.return
}

// -----
// CHECK: error: {{.*}}without MX scales; give a_scales and b_scales
func.func @fp4_without_scales(%a: memref<16x96xf4E2M1FN>, %b: memref<96x32xf4E2M1FN>,
    %sa: memref<16x4xf8E8M0FNU>, %sb: memref<32x4xf8E8M0FNU>, %out: memref<16x32xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out
  func.return
}

// -----
// CHECK: error: {{.*}}with MX scales; give two fp8 types, or two fp4 types
func.func @fp8_by_fp4(%a: memref<16x96xf8E4M3FN>, %b: memref<96x32xf4E2M1FN>,
    %sa: memref<16x4xf8E8M0FNU>, %sb: memref<32x4xf8E8M0FNU>, %out: memref<16x32xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb
  func.return
}

// -----
// CHECK: error: {{.*}}give 4 along k
func.func @unpadded_scales(%a: memref<16x96xf8E4M3FN>, %b: memref<96x32xf8E4M3FN>,
    %sa: memref<16x3xf8E8M0FNU>, %sb: memref<32x4xf8E8M0FNU>, %out: memref<16x32xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb
  func.return
}

// -----
// CHECK: error: {{.*}}which its layout does not fit
func.func @scales_with_k_first(%a: memref<16x96xf8E4M3FN>, %b: memref<96x32xf8E4M3FN>,
    %sa: memref<16x4xf8E8M0FNU>, %sb: memref<4x32xf8E8M0FNU>, %out: memref<16x32xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb, b_scales_layout = [k, n]
  func.return
}

// -----
// CHECK: error: {{.*}}give it the size 32 along n
func.func @too_few_lines(%a: memref<16x96xf8E4M3FN>, %b: memref<96x32xf8E4M3FN>,
    %sa: memref<16x4xf8E8M0FNU>, %sb: memref<16x4xf8E8M0FNU>, %out: memref<16x32xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb
  func.return
}

// -----
// CHECK: error: {{.*}}k_l1 is 32
func.func @step_inside_a_pair(%a: memref<16x96xf8E4M3FN>, %b: memref<96x32xf8E4M3FN>,
    %sa: memref<16x4xf8E8M0FNU>, %sb: memref<32x4xf8E8M0FNU>, %out: memref<16x32xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb,
      schedule = #ascend.schedule<k_l1 = 32>
  func.return
}

// -----
// CHECK: error: {{.*}}a tile of 16x17 would end inside a byte of b
func.func @tile_inside_a_byte(%a: memref<16x96xf4E2M1FN>, %b: memref<96x32xf4E2M1FN>,
    %sa: memref<16x4xf8E8M0FNU>, %sb: memref<32x4xf8E8M0FNU>, %out: memref<16x32xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb,
      schedule = #ascend.schedule<tile = 16x17>
  func.return
}

// -----
// CHECK: error: {{.*}}groups cannot be a memref<4xf32>
func.func @float_counts(%a: memref<16x96xi8>, %b: memref<4x96x32xi8>, %counts: memref<4xf32>,
    %out: memref<16x32xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, groups = %counts
  func.return
}

// -----
// CHECK: error: {{.*}}b is a memref<3x96x32xi8>, for 4 groups
func.func @too_few_weights(%a: memref<16x96xi8>, %b: memref<3x96x32xi8>, %counts: memref<4xi64>,
    %out: memref<16x32xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, groups = %counts
  func.return
}

// -----
// CHECK: error: {{.*}}a grouped matmul has no batches
func.func @groups_and_batches(%a: memref<16x96xi8>, %b: memref<4x96x32xi8>,
    %counts: memref<4xi64>, %out: memref<4x16x32xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, groups = %counts
  func.return
}

// -----
// CHECK: error: {{.*}}tail_split=2x1 does not suit groups
func.func @tail_split(%a: memref<16x96xi8>, %b: memref<4x96x32xi8>, %counts: memref<4xi64>,
    %out: memref<16x32xi32>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, groups = %counts,
      schedule = #ascend.schedule<tail_split = 2x1>
  func.return
}

// -----
// CHECK: error: {{.*}}a group could start inside a byte of a
func.func @group_inside_a_byte(%a: memref<96x16xf4E2M1FN>, %b: memref<96x32xf4E2M1FN>,
    %sa: memref<16x4xf8E8M0FNU>, %sb: memref<32x4xf8E8M0FNU>, %out: memref<16x32xf32>,
    %counts: memref<4xi64>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb, groups = %counts, a_layout = km
  func.return
}
