// RUN: ascend-opt %s -p ascend-lower --split-input-file --verify-diagnostics

func.func @sound(%x: memref<16x128xf8E4M3FN>, %w: memref<128x16xf8E4M3FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l0a>
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<128x16xf8E4M3FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @one_side_without_scales(%x: memref<16x128xf8E4M3FN>, %w: memref<128x16xf8E4M3FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l0a>
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<128x16xf8E4M3FN, l0b>
  // expected-note @below {{loaded without them here}}
  ascend.tile.load %b, %w[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  // expected-error @below {{this is an MX multiply, but b has no scales}}
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @fp4_without_scales(%x: memref<16x128xf4E2M1FN>, %w: memref<128x16xf4E2M1FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf4E2M1FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x128xf4E2M1FN, l0a>
  // expected-error @below {{an operand of f4E2M1FN needs scales}}
  ascend.tile.load %a, %x_l1[0, 0]
  %b = ascend.tile.alloc : !ascend.tile<128x16xf4E2M1FN, l0b>
  // expected-error @below {{an operand of f4E2M1FN needs scales}}
  ascend.tile.load %b, %w[0, 0]
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @fp8_by_fp4(%x: memref<16x128xf8E4M3FN>, %w: memref<128x16xf4E2M1FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l0a>
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<128x16xf4E2M1FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  // expected-error @below {{cannot accumulate fp8_e4m3fn_t x fp4x2_e2m1_t}}
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @scales_in_an_array(%x: memref<16x128xf8E4M3FN>, %w: memref<128x16xf8E4M3FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l0a>
  // expected-error @below {{the scales cannot be memref}}
  ascend.tile.load %a, %x_l1[0, 0], scales = %s[0, 0]
  %b = ascend.tile.alloc : !ascend.tile<128x16xf8E4M3FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @data_would_be_padding(%x: memref<16x128xf8E4M3FN>, %w: memref<128x16xf8E4M3FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x96xf8E4M3FN, l0a>
  // expected-error @below {{this window may end within one}}
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<96x16xf8E4M3FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @uneven_depth(%x: memref<16x128xf8E4M3FN>, %w: memref<64x16xf8E4M3FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l0a>
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<128x16xf8E4M3FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  // expected-error @below {{which an MX multiply cannot take}}
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @odd_row_of_scales(%x: memref<16x96xf8E4M3FN>, %w: memref<96x16xf8E4M3FN>, %s: memref<16x3xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  // expected-error @below {{the length of a row of 's' is 3, but scales move in pairs}}
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x96xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x96xf8E4M3FN, l0a>
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<96x16xf8E4M3FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @odd_row_of_fp4(%x: memref<16x71xf4E2M1FN>, %w: memref<71x16xf4E2M1FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x71xf4E2M1FN, l1>
  // expected-error @below {{the length of a row of 'x' is 71}}
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x71xf4E2M1FN, l0a>
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<71x16xf4E2M1FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @inside_a_pair(%x: memref<16x128xf8E4M3FN>, %w: memref<128x16xf8E4M3FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x64xf8E4M3FN, l0a>
  // expected-error @below {{may start at a column that is no multiple of 2}}
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1[0, 1]
  %b = ascend.tile.alloc : !ascend.tile<64x16xf8E4M3FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @inside_a_step(%x: memref<16x128xf8E4M3FN>, %w: memref<128x16xf8E4M3FN>, %s: memref<16x4xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x64xf8E4M3FN, l0a>
  // expected-error @below {{may start at a column that is no multiple of 64}}
  ascend.tile.load %a, %x_l1[0, 32], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<64x16xf8E4M3FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @too_few_scales(%x: memref<16x128xf8E4M3FN>, %w: memref<128x16xf8E4M3FN>, %s: memref<16x2xf8E8M0FNU>, %out: memref<16x16xf32>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x2xf8E8M0FNU, l1>
  ascend.tile.load %s_l1, %s[0, 0]
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l1>
  ascend.tile.load %x_l1, %x[0, 0]
  %a = ascend.tile.alloc : !ascend.tile<16x128xf8E4M3FN, l0a>
  // expected-error @below {{the operand's last block in 's_l1'}}
  ascend.tile.load %a, %x_l1[0, 0], scales = %s_l1
  %b = ascend.tile.alloc : !ascend.tile<128x16xf8E4M3FN, l0b>
  ascend.tile.load %b, %w[0, 0], scales = %s_l1
  %acc = ascend.tile.alloc : !ascend.tile<16x16xf32, l0c>
  ascend.tile.mmad %acc, %a, %b, first = true
  ascend.tile.store %out[0, 0], %acc
  func.return
}
// -----
func.func @scales_transposed(%s: memref<4x16xf8E8M0FNU>) attributes {ascend.core = #ascend.core<aic>} {
  %s_l1 = ascend.tile.alloc : !ascend.tile<16x4xf8E8M0FNU, l1>
  // expected-error @below {{scales move in pairs along K, so they cannot be transposed}}
  ascend.tile.load %s_l1, %s[0, 0], transposed = true
  func.return
}
// -----
func.func @fp4_transposed_to_l1(%x: memref<64x16xf4E2M1FN>) attributes {ascend.core = #ascend.core<aic>} {
  %x_l1 = ascend.tile.alloc : !ascend.tile<16x64xf4E2M1FN, l1>
  // expected-error @below {{cannot be transposed on the way to L1}}
  ascend.tile.load %x_l1, %x[0, 0], transposed = true
  func.return
}
