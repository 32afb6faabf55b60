// RUN: ascend-opt %s -p 'ascend-lower{scales=nearest}' --split-input-file --verify-diagnostics

func.func @sound(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @misspelt(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-error @below {{has no attribute 'frist'}}
  ascend.tile.mmad %acc, %a0, %b0, frist = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @flag_of_another_type(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-error @below {{first cannot be 1}}
  ascend.tile.mmad %acc, %a0, %b0, first = 1
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @too_few_indices(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  // expected-error @below {{src needs 2 to index, but has 1}}
  ascend.tile.load %a0, %a[0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @decided_later(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  // expected-error @below {{the lowering works out 'address'}}
  %acc = ascend.tile.alloc address = 0 : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @too_many_buffers(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  // expected-error @below {{buffers must be in [1, 8]}}
  %acc = ascend.tile.alloc buffers = 9 : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @instruction_among_tiles(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  // expected-error @below {{cannot hold ascend.sync_pipe}}
  ascend.sync_pipe ALL
  func.return
}
// -----
func.func @load_converts(%a: memref<32x64xi8>, %b: memref<64x32xf16>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  // expected-error @below {{a load converts nothing}}
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @operands_swapped(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-error @below {{a is in L0B}}
  ascend.tile.mmad %acc, %b0, %a0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @float_bias_on_integers(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-error @below {{cannot start from a bias of float}}
  ascend.tile.mmad %acc, %a0, %b0, first = true, bias = %floats[0]
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @bias_never_used(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-error @below {{the bias is never used}}
  ascend.tile.mmad %acc, %a0, %b0, bias = %row[0]
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @bias_too_short(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-error @below {{the bias may end before the tile does}}
  ascend.tile.mmad %acc, %a0, %b0, first = true, bias = %row[16]
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @window_outside(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  // expected-error @below {{the window starts outside src}}
  ascend.tile.load %a0, %a[32, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @never_loaded(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-error @below {{nothing has filled a yet}}
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @uneven_depth(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 32]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  // expected-warning @below {{more or fewer columns than B has rows}}
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @no_such_conversion(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  // expected-error @below {{no mode scales int32_t to float}}
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @mode_of_another_scale(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  // expected-error @below {{VREQ8 takes a per-column scale}}
  ascend.tile.store %out[0, 0], %acc, scale = 0.5, mode = VREQ8
  func.return
}
// -----
func.func @integer_scales(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  // expected-error @below {{the scales cannot be}}
  ascend.tile.store %out[0, 0], %acc, scale = %row[0]
  func.return
}
// -----
func.func @offset_too_large(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  // expected-error @below {{offset must be in [-256, 255]}}
  ascend.tile.store %out[0, 0], %acc, scale = 0.5, offset = 256
  func.return
}
// -----
func.func @infinite_scale(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  // expected-error @below {{scale is infinite}}
  ascend.tile.store %out[0, 0], %acc, scale = inf
  func.return
}
// -----
func.func @rounded_scale(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  // expected-remark @below {{the scale 0.3 is rounded to 0.300048828125}}
  ascend.tile.store %out[0, 0], %acc, scale = 0.3
  func.return
}
// -----
func.func @computed_scale(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  %twice = arith.addf %s, %s : f32
  // expected-error @below {{cannot be rounded to nearest}}
  ascend.tile.store %out[0, 0], %acc, scale = %twice
  func.return
}
// -----
func.func @unit_flag_on_a_part(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  // expected-error @below {{may not read exactly the blocks}}
  %acc = ascend.tile.alloc unit_flag = true : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc, scale = 0.5, rows = 16
  func.return
}
// -----
func.func @misaligned_window(%a: memref<32x64xi8>, %b: memref<64x32xi8>, %row: memref<32xi32>, %floats: memref<32xf32>, %s: f32, %out: memref<32x32xi8>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
  %a1 = ascend.tile.alloc : !ascend.tile<32x64xi8, l1>
  ascend.tile.load %a1, %a[0, 0]
  // expected-error @below {{may start at a row that is no multiple of 16}}
  ascend.tile.load %a0, %a1[8, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  // expected-warning @below {{rows 24:32 of the 32 in 'out' are never written}}
  ascend.tile.store %out[0, 0], %acc, scale = 0.5
  func.return
}
// -----
func.func @k_past_its_field(%a: memref<16x4096xi8>, %b: memref<4096x16xi8>, %out: memref<16x16xi32>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<16x4096xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<4096x16xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<16x16xi32, l0c>
  // expected-error @below {{at most 4095 elements of K}}
  ascend.tile.mmad %acc, %a0, %b0, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @offset_on_floats(%a: memref<30x70xi8>, %b: memref<70x40xi8>, %out: memref<30x40xf16>) attributes {ascend.core = #ascend.core<aic>} {
  %a0 = ascend.tile.alloc : !ascend.tile<30x70xi8, l0a>
  ascend.tile.load %a0, %a[0, 0]
  %b0 = ascend.tile.alloc : !ascend.tile<70x40xi8, l0b>
  ascend.tile.load %b0, %b[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<30x40xi32, l0c>
  ascend.tile.mmad %acc, %a0, %b0, first = true
  // expected-error @below {{adds no offset to a result of half}}
  ascend.tile.store %out[0, 0], %acc, offset = 3
  func.return
}
