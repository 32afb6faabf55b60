// RUN: %tiny-opt %s -p tiny-to-ascend,ascend-lower --verify-diagnostics

func.func @too_tall(%x: memref<2048x128xi8>, %w: memref<32x128xi8>, %out: memref<2048x32xi8>)
    attributes {ascend.core = #ascend.core<aic>} {
  // expected-error @below {{the arrays in L0A need 131072 bytes}}
  // expected-note @below {{each 512 x 128 int8_t}}
  tiny.linear %x, %w into %out rows 512 scale 0.0078125 : f32
      : memref<2048x128xi8>, memref<32x128xi8>, memref<2048x32xi8>
  func.return
}
