// RUN: not ascend-compile %s 2>&1 | filecheck %s --check-prefix=REFUSED
// RUN: ascend-compile %s --allow-unproved | filecheck %s
// RUN: ascend-opt %s --allow-unproved -t asc | filecheck %s
// Having been allowed once does not carry over.
// RUN: ascend-compile %s --allow-unproved --emit mlir | not ascend-compile - 2>&1 | filecheck %s --check-prefix=REFUSED

// REFUSED: error: could not rule out {{.*}} [unproved]
// REFUSED: fix: {{.*}}--allow-unproved

// CHECK: // It queues nothing and returns ACL_ERROR_INVALID_PARAM unless:
// CHECK-NEXT: //   - a message stays text: #error {{ *$}}
// CHECK-NEXT: // UNPROVED
// CHECK-NEXT: //   - line {{[0-9]+}}: could not rule out that for some inputs, copy_gm2ub reads
// CHECK-LABEL: extern "C" aclError launch_gather(
// CHECK-NEXT: {
// CHECK-NEXT: if (!(count > 0)) return ACL_ERROR_INVALID_PARAM;
func.func @gather(%x: memref<4096xi8>, %table: memref<1xi32>, %count: index) attributes {ascend.core = #ascend.core<aiv>} {
  %c0 = arith.constant 0 : index
  %some = arith.cmpi sgt, %count, %c0 : index
  ascend.require %some, "a message stays text:\0A#error \\"
  %u = memref.alloc() : memref<32xi8, #ascend.space<ub>>
  %start = memref.load %table[%c0] : memref<1xi32>
  ascend.copy_gm2ub %u, %x[%start], burst_len = 32
  func.return
}
