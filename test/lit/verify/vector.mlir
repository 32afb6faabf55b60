// RUN: ascend-opt %s -p ascend-verify --split-input-file --verify-diagnostics

func.func @malformed(%gm: memref<64xf32>, %n: index, %outer: f32)
    attributes {ascend.core = #ascend.core<aiv>} {
  %f = memref.alloc() : memref<1024xf32, #ascend.space<ub>>
  // expected-error @below {{in0 is in GM}}
  ascend.vector rows = 1, columns = 8 ins(%x: f32 = %gm along n) outs(%f along mn pitch 8) {
    ascend.yield %x : f32
  }
  // expected-error @below {{in0 cannot be index}}
  ascend.vector rows = 1, columns = 8 ins(%x: index = %n) outs(%f along mn pitch 8) {
    ascend.yield %x : index
  }
  // expected-error @below {{out0 needs a pitch}}
  ascend.vector rows = 1, columns = 8 ins(%x: f32 = %f) outs(%f[8] along mn) {
    ascend.yield %x : f32
  }
  // expected-error @below {{out0 cannot vary along 'n'}}
  ascend.vector rows = 1, columns = 8 ins(%x: f32 = %f) outs(%f[8] along n) {
    ascend.yield %x : f32
  }
  // expected-error @below {{it needs a reduction}}
  ascend.vector rows = 1, columns = 8 ins(%x: f32 = %f) outs(%f[8] along m) {
    ascend.yield %x : f32
  }
  // expected-error @below {{uses a value from outside it}}
  ascend.vector rows = 1, columns = 8 outs(%f along mn pitch 8) {
    // expected-note @below {{used here}}
    ascend.yield %outer : f32
  }
  // expected-error @below {{the region takes (f16)}}
  ascend.vector rows = 1, columns = 8 ins(%x: f16 = %f) outs(%f[8] along mn pitch 8) {
    ascend.yield %x : f16
  }
  func.return
}

// -----

func.func @geometry() attributes {ascend.core = #ascend.core<aiv>} {
  %f = memref.alloc() : memref<1024xf32, #ascend.space<ub>>
  %q = memref.alloc() : memref<1024xi4, #ascend.space<ub>>
  // expected-error @below {{the pitch of out0 is 12, so its rows are misaligned}}
  ascend.vector rows = 2, columns = 8 ins(%x: f32 = %f) outs(%f[8] along mn pitch 12) {
    ascend.yield %x : f32
  }
  // expected-error @below {{the rows of out0 overlap}}
  ascend.vector rows = 2, columns = 9 ins(%x: f32 = %f) outs(%f[8] along mn pitch 8) {
    ascend.yield %x : f32
  }
  // expected-error @below {{a store cannot write half a byte}}
  ascend.vector rows = 1, columns = 9 ins(%x: i4 = %q along n) outs(%q[64] along mn pitch 64) {
    ascend.yield %x : i4
  }
  func.return
}

// -----

func.func @region() attributes {ascend.core = #ascend.core<aiv>} {
  %f = memref.alloc() : memref<1024xf32, #ascend.space<ub>>
  ascend.vector rows = 1, columns = 8 ins(%x: f32 = %f) outs(%f[8] along mn pitch 8) {
    // expected-error @below {{the vector cores cannot compute math.sin}}
    %sine = math.sin %x : f32
    // expected-error @below {{the vector cores cannot compute in f64}}
    %double = arith.extf %x : f32 to f64
    // expected-error @below {{do not convert between i64 and floats}}
    %long = arith.fptosi %x : f32 to i64
    // expected-error @below {{do not round arith.truncf toward_zero}}
    %cut = arith.truncf %x toward_zero : f32 to f16
    ascend.yield %x : f32
  }
  func.return
}

// -----

// expected-note @below {{runs on a cube core}}
func.func @on_the_cube() attributes {ascend.core = #ascend.core<aic>} {
  %f = memref.alloc() : memref<1024xf32, #ascend.space<ub>>
  // expected-error @below {{ascend.vector needs a vector core}}
  ascend.vector rows = 1, columns = 8 outs(%f along mn pitch 8) {
    %zero = arith.constant 0.0 : f32
    ascend.yield %zero : f32
  }
  func.return
}
