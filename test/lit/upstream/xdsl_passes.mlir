// xDSL's own passes work on our linalg ops, also on those that xDSL lacks or cannot verify.
// RUN: ascend-opt %s -p convert-linalg-to-loops | filecheck %s --check-prefix=LOOPS
// RUN: ascend-opt %s -p linalg-generalize-named-ops | filecheck %s --check-prefix=GENERIC
// RUN: ascend-opt %s -p test-linalg-tiling | filecheck %s --check-prefix=TILED
// RUN: ascend-opt %s -p linalg-generalize-named-ops,ascend-lower | filecheck %s --check-prefix=LOWERED
// RUN: ascend-opt %s -p test-linalg-tiling,ascend-lower | filecheck %s --check-prefix=LOWERED
// RUN: ascend-opt %s > %t && ascend-opt %s -p cse | diff - %t

// LOOPS-NOT: linalg.
// LOOPS: arith.extsi
// LOOPS-NOT: linalg.
// GENERIC: linalg.generic
// GENERIC: linalg.generic {{.*}}(d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>
// GENERIC: arith.extsi
// TILED: scf.for
// TILED: scf.for
// TILED: linalg.matmul_transpose_b ins({{.*}} : memref<32x64xi8, {{.*}}>, memref<16x64xi8,
// LOWERED: ascend.mmad
func.func @widening(%a: memref<64x64xi8>, %b: memref<48x64xi8>, %c: memref<64x48xi32>) {
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%c : memref<64x48xi32>)
  linalg.matmul_transpose_b {test_tile_sizes = array<i32: 32, 16, 0>} ins(%a, %b : memref<64x64xi8>, memref<48x64xi8>) outs(%c : memref<64x48xi32>)
  func.return
}
