// The upstream ops that we define or respell, with distinct operands, as MLIR 24 prints them
// (iree-opt --mlir-print-op-generic).
#map = affine_map<(d0)[s0] -> (d0 * 2, s0)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0) -> ()>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d1)>
#map5 = affine_map<(d0, d1) -> (d0)>
#map6 = affine_map<(d0, d1) -> (d1, d0)>
#map7 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map8 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map9 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map10 = affine_map<(d0, d1, d2) -> ()>
#map11 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map12 = affine_map<(d0, d1, d2) -> (d0, d2, d1)>
#map13 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>
#map14 = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>
#map15 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map16 = affine_map<(d0, d1, d2, d3) -> ()>
#map17 = affine_map<(d0, d1, d2, d3) -> (d1, d2)>
#map18 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d2, d3, d5)>
#map19 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d1, d2, d4, d5)>
#map20 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d3, d4)>
#map21 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d3, d4, d6)>
#map22 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d2, d3, d5, d6)>
#map23 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d4, d5)>
#map24 = affine_map<(d0, d1, d2) -> (d2, d0)>
#map25 = affine_map<(d0, d1, d2) -> (d1, d2)>
"builtin.module"() ({
  "func.func"() <{function_type = (f32, f32, f32, i32, index, index) -> (), sym_name = "scalars"}> ({
  ^bb0(%arg218: f32, %arg219: f32, %arg220: f32, %arg221: i32, %arg222: index, %arg223: index):
    %84 = "math.exp"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %85 = "math.log"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %86 = "math.ceil"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %87 = "math.floor"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %88 = "math.round"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %89 = "math.sqrt"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %90 = "math.rsqrt"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %91 = "math.tanh"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %92 = "math.erf"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %93 = "math.sin"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %94 = "math.cos"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %95 = "math.tan"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %96 = "math.acos"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %97 = "math.acosh"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %98 = "math.asin"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %99 = "math.asinh"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %100 = "math.atan"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %101 = "math.atanh"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %102 = "math.log10"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %103 = "math.log1p"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %104 = "math.log2"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %105 = "math.absf"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %106 = "math.cbrt"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %107 = "math.cosh"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %108 = "math.erfc"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %109 = "math.exp2"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %110 = "math.expm1"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %111 = "math.roundeven"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %112 = "math.sinh"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %113 = "math.trunc"(%arg218) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %114 = "math.absi"(%arg221) : (i32) -> i32
    %115 = "math.ctlz"(%arg221) : (i32) -> i32
    %116 = "math.ctpop"(%arg221) : (i32) -> i32
    %117 = "math.cttz"(%arg221) : (i32) -> i32
    %118 = "math.atan2"(%arg218, %arg219) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    %119 = "math.copysign"(%arg218, %arg219) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    %120 = "math.powf"(%arg218, %arg219) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    %121 = "math.fma"(%arg218, %arg219, %arg220) <{fastmath = #arith.fastmath<contract>}> : (f32, f32, f32) -> f32
    %122 = "math.clampf"(%arg218, %arg219, %arg220) <{fastmath = #arith.fastmath<none>}> : (f32, f32, f32) -> f32
    %123 = "math.fpowi"(%arg218, %arg221) <{fastmath = #arith.fastmath<none>}> : (f32, i32) -> f32
    %124 = "arith.index_castui"(%arg221) : (i32) -> index
    %125 = "arith.subf"(%arg218, %arg219) <{fastmath = #arith.fastmath<nnan>}> : (f32, f32) -> f32
    %126 = "arith.subi"(%arg222, %arg223) <{overflowFlags = #arith.overflow<nsw>}> : (index, index) -> index
    %127 = "arith.truncf"(%arg219) <{roundingmode = 1 : i32}> : (f32) -> f16
    %128 = "affine.max"(%arg222, %arg223) <{map = #map}> : (index, index) -> index
    "func.return"() : () -> ()
  }) : () -> ()
  "memref.global"() <{constant, initial_value = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>, sym_name = "table", sym_visibility = "private", type = memref<2xf32>}> : () -> ()
  "func.func"() <{function_type = (memref<?xf32>, memref<?xf32, strided<[?], offset: ?>>, tensor<?xf32>, tensor<?xf32>, index, index, index, index) -> (), sym_name = "arrays"}> ({
  ^bb0(%arg208: memref<?xf32>, %arg209: memref<?xf32, strided<[?], offset: ?>>, %arg210: tensor<?xf32>, %arg211: tensor<?xf32>, %arg212: index, %arg213: index, %arg214: index, %arg215: index):
    "memref.copy"(%arg208, %arg209) : (memref<?xf32>, memref<?xf32, strided<[?], offset: ?>>) -> ()
    %76 = "memref.cast"(%arg208) : (memref<?xf32>) -> memref<4xf32>
    %77 = "memref.expand_shape"(%arg208, %arg212, %arg213) <{reassociation = [[0, 1]], static_output_shape = array<i64: -9223372036854775808, -9223372036854775808>}> : (memref<?xf32>, index, index) -> memref<?x?xf32>
    %78 = "tensor.expand_shape"(%arg210, %arg213, %arg212) <{reassociation = [[0, 1]], static_output_shape = array<i64: -9223372036854775808, -9223372036854775808>}> : (tensor<?xf32>, index, index) -> tensor<?x?xf32>
    %79 = "tensor.bitcast"(%arg211) : (tensor<?xf32>) -> tensor<?xi32>
    %80 = "bufferization.to_tensor"(%arg209) <{restrict, writable}> : (memref<?xf32, strided<[?], offset: ?>>) -> tensor<?xf32>
    %81 = "bufferization.to_buffer"(%arg211) <{read_only}> : (tensor<?xf32>) -> memref<?xf32, strided<[?], offset: ?>>
    %82 = "bufferization.materialize_in_destination"(%arg210, %arg211) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    "bufferization.materialize_in_destination"(%arg210, %arg209) <{writable}> : (tensor<?xf32>, memref<?xf32, strided<[?], offset: ?>>) -> ()
    %83 = "scf.forall"(%arg212, %arg213, %arg214, %arg211) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>, staticLowerBound = array<i64: -9223372036854775808>, staticStep = array<i64: -9223372036854775808>, staticUpperBound = array<i64: -9223372036854775808>}> ({
    ^bb0(%arg216: index, %arg217: tensor<?xf32>):
      "scf.forall.in_parallel"() ({
        "tensor.parallel_insert_slice"(%arg210, %arg217, %arg216, %arg214, %arg215) <{operandSegmentSizes = array<i32: 1, 1, 1, 1, 1>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: -9223372036854775808>}> : (tensor<?xf32>, tensor<?xf32>, index, index, index) -> ()
      }) : () -> ()
    }) : (index, index, index, tensor<?xf32>) -> tensor<?xf32>
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<5xi8>, memref<5xi16>, memref<i32>) -> (), sym_name = "dot"}> ({
  ^bb0(%arg202: memref<5xi8>, %arg203: memref<5xi16>, %arg204: memref<i32>):
    "linalg.dot"(%arg202, %arg203, %arg204) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg205: i8, %arg206: i16, %arg207: i32):
      %72 = "arith.extsi"(%arg205) : (i8) -> i32
      %73 = "arith.extsi"(%arg206) : (i16) -> i32
      %74 = "arith.muli"(%72, %73) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %75 = "arith.addi"(%arg207, %74) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%75) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map1, #map1, #map2]} : (memref<5xi8>, memref<5xi16>, memref<i32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<3x5xi8>, memref<5xi16>, memref<3xi32>) -> (), sym_name = "matvec"}> ({
  ^bb0(%arg196: memref<3x5xi8>, %arg197: memref<5xi16>, %arg198: memref<3xi32>):
    "linalg.matvec"(%arg196, %arg197, %arg198) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg199: i8, %arg200: i16, %arg201: i32):
      %68 = "arith.extsi"(%arg199) : (i8) -> i32
      %69 = "arith.extsi"(%arg200) : (i16) -> i32
      %70 = "arith.muli"(%68, %69) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %71 = "arith.addi"(%arg201, %70) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%71) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map3, #map4, #map5]} : (memref<3x5xi8>, memref<5xi16>, memref<3xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<5xi8>, memref<5x4xi16>, memref<4xi32>) -> (), sym_name = "vecmat"}> ({
  ^bb0(%arg190: memref<5xi8>, %arg191: memref<5x4xi16>, %arg192: memref<4xi32>):
    "linalg.vecmat"(%arg190, %arg191, %arg192) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg193: i8, %arg194: i16, %arg195: i32):
      %64 = "arith.extsi"(%arg193) : (i8) -> i32
      %65 = "arith.extsi"(%arg194) : (i16) -> i32
      %66 = "arith.muli"(%64, %65) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %67 = "arith.addi"(%arg195, %66) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%67) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map4, #map6, #map5]} : (memref<5xi8>, memref<5x4xi16>, memref<4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<3x5xi8>, memref<5x4xi16>, memref<3x4xi32>) -> (), sym_name = "matmul"}> ({
  ^bb0(%arg184: memref<3x5xi8>, %arg185: memref<5x4xi16>, %arg186: memref<3x4xi32>):
    "linalg.matmul"(%arg184, %arg185, %arg186) <{indexing_maps = [#map7, #map8, #map9], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg187: i8, %arg188: i16, %arg189: i32):
      %60 = "arith.extsi"(%arg187) : (i8) -> i32
      %61 = "arith.extsi"(%arg188) : (i16) -> i32
      %62 = "arith.muli"(%60, %61) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %63 = "arith.addi"(%arg189, %62) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%63) : (i32) -> ()
    }) : (memref<3x5xi8>, memref<5x4xi16>, memref<3x4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<3x5xi8>, memref<5x4xi16>, i32, i32, memref<3x4xi32>) -> (), sym_name = "quantized_matmul"}> ({
  ^bb0(%arg174: memref<3x5xi8>, %arg175: memref<5x4xi16>, %arg176: i32, %arg177: i32, %arg178: memref<3x4xi32>):
    "linalg.quantized_matmul"(%arg174, %arg175, %arg176, %arg177, %arg178) <{operandSegmentSizes = array<i32: 4, 1>}> ({
    ^bb0(%arg179: i8, %arg180: i16, %arg181: i32, %arg182: i32, %arg183: i32):
      %54 = "arith.extsi"(%arg179) : (i8) -> i32
      %55 = "arith.subi"(%54, %arg181) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %56 = "arith.extsi"(%arg180) : (i16) -> i32
      %57 = "arith.subi"(%56, %arg182) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %58 = "arith.muli"(%55, %57) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %59 = "arith.addi"(%arg183, %58) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%59) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map7, #map8, #map10, #map10, #map9]} : (memref<3x5xi8>, memref<5x4xi16>, i32, i32, memref<3x4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x3x5xi8>, memref<2x5xi16>, memref<2x3xi32>) -> (), sym_name = "batch_matvec"}> ({
  ^bb0(%arg168: memref<2x3x5xi8>, %arg169: memref<2x5xi16>, %arg170: memref<2x3xi32>):
    "linalg.batch_matvec"(%arg168, %arg169, %arg170) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg171: i8, %arg172: i16, %arg173: i32):
      %50 = "arith.extsi"(%arg171) : (i8) -> i32
      %51 = "arith.extsi"(%arg172) : (i16) -> i32
      %52 = "arith.muli"(%50, %51) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %53 = "arith.addi"(%arg173, %52) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%53) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map11, #map7, #map9]} : (memref<2x3x5xi8>, memref<2x5xi16>, memref<2x3xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x5xi8>, memref<2x5x4xi16>, memref<2x4xi32>) -> (), sym_name = "batch_vecmat"}> ({
  ^bb0(%arg162: memref<2x5xi8>, %arg163: memref<2x5x4xi16>, %arg164: memref<2x4xi32>):
    "linalg.batch_vecmat"(%arg162, %arg163, %arg164) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg165: i8, %arg166: i16, %arg167: i32):
      %46 = "arith.extsi"(%arg165) : (i8) -> i32
      %47 = "arith.extsi"(%arg166) : (i16) -> i32
      %48 = "arith.muli"(%46, %47) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %49 = "arith.addi"(%arg167, %48) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%49) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map7, #map12, #map9]} : (memref<2x5xi8>, memref<2x5x4xi16>, memref<2x4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x3x5xi8>, memref<2x5x4xi16>, memref<2x3x4xi32>) -> (), sym_name = "batch_matmul"}> ({
  ^bb0(%arg156: memref<2x3x5xi8>, %arg157: memref<2x5x4xi16>, %arg158: memref<2x3x4xi32>):
    "linalg.batch_matmul"(%arg156, %arg157, %arg158) <{indexing_maps = [#map13, #map14, #map15], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg159: i8, %arg160: i16, %arg161: i32):
      %42 = "arith.extsi"(%arg159) : (i8) -> i32
      %43 = "arith.extsi"(%arg160) : (i16) -> i32
      %44 = "arith.muli"(%42, %43) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %45 = "arith.addi"(%arg161, %44) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%45) : (i32) -> ()
    }) : (memref<2x3x5xi8>, memref<2x5x4xi16>, memref<2x3x4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x3x5xi8>, memref<2x5x4xi16>, i32, i32, memref<2x3x4xi32>) -> (), sym_name = "quantized_batch_matmul"}> ({
  ^bb0(%arg146: memref<2x3x5xi8>, %arg147: memref<2x5x4xi16>, %arg148: i32, %arg149: i32, %arg150: memref<2x3x4xi32>):
    "linalg.quantized_batch_matmul"(%arg146, %arg147, %arg148, %arg149, %arg150) <{operandSegmentSizes = array<i32: 4, 1>}> ({
    ^bb0(%arg151: i8, %arg152: i16, %arg153: i32, %arg154: i32, %arg155: i32):
      %36 = "arith.extsi"(%arg151) : (i8) -> i32
      %37 = "arith.subi"(%36, %arg153) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %38 = "arith.extsi"(%arg152) : (i16) -> i32
      %39 = "arith.subi"(%38, %arg154) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %40 = "arith.muli"(%37, %39) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %41 = "arith.addi"(%arg155, %40) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%41) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map13, #map14, #map16, #map16, #map15]} : (memref<2x3x5xi8>, memref<2x5x4xi16>, i32, i32, memref<2x3x4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x3x5xi8>, memref<2x5x4xi16>, memref<3x4xi32>) -> (), sym_name = "batch_reduce_matmul"}> ({
  ^bb0(%arg140: memref<2x3x5xi8>, %arg141: memref<2x5x4xi16>, %arg142: memref<3x4xi32>):
    "linalg.batch_reduce_matmul"(%arg140, %arg141, %arg142) <{indexing_maps = [#map13, #map14, #map17], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg143: i8, %arg144: i16, %arg145: i32):
      %32 = "arith.extsi"(%arg143) : (i8) -> i32
      %33 = "arith.extsi"(%arg144) : (i16) -> i32
      %34 = "arith.muli"(%32, %33) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %35 = "arith.addi"(%arg145, %34) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%35) : (i32) -> ()
    }) : (memref<2x3x5xi8>, memref<2x5x4xi16>, memref<3x4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<3x5x6x8xi8>, memref<4x5x7x8xi16>, memref<3x4x6x7xi32>) -> (), sym_name = "mmt4d"}> ({
  ^bb0(%arg134: memref<3x5x6x8xi8>, %arg135: memref<4x5x7x8xi16>, %arg136: memref<3x4x6x7xi32>):
    "linalg.mmt4d"(%arg134, %arg135, %arg136) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg137: i8, %arg138: i16, %arg139: i32):
      %28 = "arith.extsi"(%arg137) : (i8) -> i32
      %29 = "arith.extsi"(%arg138) : (i16) -> i32
      %30 = "arith.muli"(%28, %29) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %31 = "arith.addi"(%arg139, %30) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%31) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map18, #map19, #map20]} : (memref<3x5x6x8xi8>, memref<4x5x7x8xi16>, memref<3x4x6x7xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x3x5x6x8xi8>, memref<2x4x5x7x8xi16>, memref<2x3x4x6x7xi32>) -> (), sym_name = "batch_mmt4d"}> ({
  ^bb0(%arg128: memref<2x3x5x6x8xi8>, %arg129: memref<2x4x5x7x8xi16>, %arg130: memref<2x3x4x6x7xi32>):
    "linalg.batch_mmt4d"(%arg128, %arg129, %arg130) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg131: i8, %arg132: i16, %arg133: i32):
      %24 = "arith.extsi"(%arg131) : (i8) -> i32
      %25 = "arith.extsi"(%arg132) : (i16) -> i32
      %26 = "arith.muli"(%24, %25) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %27 = "arith.addi"(%arg133, %26) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%27) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map21, #map22, #map23]} : (memref<2x3x5x6x8xi8>, memref<2x4x5x7x8xi16>, memref<2x3x4x6x7xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<5x3xf16>, memref<4x5xf32>, memref<3x4xf32>) -> (), sym_name = "contract"}> ({
  ^bb0(%arg122: memref<5x3xf16>, %arg123: memref<4x5xf32>, %arg124: memref<3x4xf32>):
    "linalg.contract"(%arg122, %arg123, %arg124) <{indexing_maps = [#map24, #map25, #map9], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg125: f16, %arg126: f32, %arg127: f32):
      %21 = "arith.extf"(%arg125) : (f16) -> f32
      %22 = "arith.mulf"(%21, %arg126) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %23 = "arith.addf"(%arg127, %22) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%23) : (f32) -> ()
    }) : (memref<5x3xf16>, memref<4x5xf32>, memref<3x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f32, memref<4xf32>) -> (), sym_name = "fill"}> ({
  ^bb0(%arg118: f32, %arg119: memref<4xf32>):
    "linalg.fill"(%arg118, %arg119) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg120: f32, %arg121: f32):
      "linalg.yield"(%arg120) : (f32) -> ()
    }) : (f32, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>, memref<4xf32>) -> (), sym_name = "copy"}> ({
  ^bb0(%arg114: memref<4xf16>, %arg115: memref<4xf32>):
    "linalg.copy"(%arg114, %arg115) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg116: f16, %arg117: f32):
      %20 = "arith.extf"(%arg116) : (f16) -> f32
      "linalg.yield"(%20) : (f32) -> ()
    }) : (memref<4xf16>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "add_f32"}> ({
  ^bb0(%arg108: memref<4xf32>, %arg109: memref<4xf32>, %arg110: memref<4xf32>):
    "linalg.elementwise"(%arg108, %arg109, %arg110) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<add>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg111: f32, %arg112: f32, %arg113: f32):
      %19 = "arith.addf"(%arg111, %arg112) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%19) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "sub_f32"}> ({
  ^bb0(%arg102: memref<4xf32>, %arg103: memref<4xf32>, %arg104: memref<4xf32>):
    "linalg.elementwise"(%arg102, %arg103, %arg104) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<sub>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg105: f32, %arg106: f32, %arg107: f32):
      %18 = "arith.subf"(%arg105, %arg106) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%18) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "mul_f32"}> ({
  ^bb0(%arg96: memref<4xf32>, %arg97: memref<4xf32>, %arg98: memref<4xf32>):
    "linalg.elementwise"(%arg96, %arg97, %arg98) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<mul>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg99: f32, %arg100: f32, %arg101: f32):
      %17 = "arith.mulf"(%arg99, %arg100) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%17) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "div_f32"}> ({
  ^bb0(%arg90: memref<4xf32>, %arg91: memref<4xf32>, %arg92: memref<4xf32>):
    "linalg.elementwise"(%arg90, %arg91, %arg92) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<div>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg93: f32, %arg94: f32, %arg95: f32):
      %16 = "arith.divf"(%arg93, %arg94) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%16) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "powf_f32"}> ({
  ^bb0(%arg84: memref<4xf32>, %arg85: memref<4xf32>, %arg86: memref<4xf32>):
    "linalg.elementwise"(%arg84, %arg85, %arg86) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<powf>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg87: f32, %arg88: f32, %arg89: f32):
      %15 = "math.powf"(%arg87, %arg88) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%15) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "max_signed_f32"}> ({
  ^bb0(%arg78: memref<4xf32>, %arg79: memref<4xf32>, %arg80: memref<4xf32>):
    "linalg.elementwise"(%arg78, %arg79, %arg80) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<max_signed>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg81: f32, %arg82: f32, %arg83: f32):
      %14 = "arith.maximumf"(%arg81, %arg82) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%14) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "min_signed_f32"}> ({
  ^bb0(%arg72: memref<4xf32>, %arg73: memref<4xf32>, %arg74: memref<4xf32>):
    "linalg.elementwise"(%arg72, %arg73, %arg74) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<min_signed>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg75: f32, %arg76: f32, %arg77: f32):
      %13 = "arith.minimumf"(%arg75, %arg76) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%13) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> (), sym_name = "sub_i32"}> ({
  ^bb0(%arg66: memref<4xi32>, %arg67: memref<4xi32>, %arg68: memref<4xi32>):
    "linalg.elementwise"(%arg66, %arg67, %arg68) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<sub>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg69: i32, %arg70: i32, %arg71: i32):
      %12 = "arith.subi"(%arg69, %arg70) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%12) : (i32) -> ()
    }) : (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> (), sym_name = "div_i32"}> ({
  ^bb0(%arg60: memref<4xi32>, %arg61: memref<4xi32>, %arg62: memref<4xi32>):
    "linalg.elementwise"(%arg60, %arg61, %arg62) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<div>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg63: i32, %arg64: i32, %arg65: i32):
      %11 = "arith.divsi"(%arg63, %arg64) : (i32, i32) -> i32
      "linalg.yield"(%11) : (i32) -> ()
    }) : (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> (), sym_name = "div_unsigned_i32"}> ({
  ^bb0(%arg54: memref<4xi32>, %arg55: memref<4xi32>, %arg56: memref<4xi32>):
    "linalg.elementwise"(%arg54, %arg55, %arg56) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<div_unsigned>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg57: i32, %arg58: i32, %arg59: i32):
      %10 = "arith.divui"(%arg57, %arg58) : (i32, i32) -> i32
      "linalg.yield"(%10) : (i32) -> ()
    }) : (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> (), sym_name = "max_unsigned_i32"}> ({
  ^bb0(%arg48: memref<4xi32>, %arg49: memref<4xi32>, %arg50: memref<4xi32>):
    "linalg.elementwise"(%arg48, %arg49, %arg50) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<max_unsigned>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg51: i32, %arg52: i32, %arg53: i32):
      %9 = "arith.maxui"(%arg51, %arg52) : (i32, i32) -> i32
      "linalg.yield"(%9) : (i32) -> ()
    }) : (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> (), sym_name = "min_unsigned_i32"}> ({
  ^bb0(%arg42: memref<4xi32>, %arg43: memref<4xi32>, %arg44: memref<4xi32>):
    "linalg.elementwise"(%arg42, %arg43, %arg44) <{indexing_maps = [#map1, #map1, #map1], kind = #linalg.elementwise_kind<min_unsigned>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg45: i32, %arg46: i32, %arg47: i32):
      %8 = "arith.minui"(%arg45, %arg46) : (i32, i32) -> i32
      "linalg.yield"(%8) : (i32) -> ()
    }) : (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xi1>, memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "select"}> ({
  ^bb0(%arg34: memref<4xi1>, %arg35: memref<4xf32>, %arg36: memref<4xf32>, %arg37: memref<4xf32>):
    "linalg.elementwise"(%arg34, %arg35, %arg36, %arg37) <{indexing_maps = [#map1, #map1, #map1, #map1], kind = #linalg.elementwise_kind<select>, operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg38: i1, %arg39: f32, %arg40: f32, %arg41: f32):
      %7 = "arith.select"(%arg38, %arg39, %arg40) : (i1, f32, f32) -> f32
      "linalg.yield"(%7) : (f32) -> ()
    }) : (memref<4xi1>, memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>) -> (), sym_name = "reciprocal"}> ({
  ^bb0(%arg30: memref<4xf32>, %arg31: memref<4xf32>):
    "linalg.elementwise"(%arg30, %arg31) <{indexing_maps = [#map1, #map1], kind = #linalg.elementwise_kind<reciprocal>, operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg32: f32, %arg33: f32):
      %5 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32
      %6 = "arith.divf"(%5, %arg32) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%6) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>) -> (), sym_name = "square"}> ({
  ^bb0(%arg26: memref<4xf32>, %arg27: memref<4xf32>):
    "linalg.elementwise"(%arg26, %arg27) <{indexing_maps = [#map1, #map1], kind = #linalg.elementwise_kind<square>, operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg28: f32, %arg29: f32):
      %4 = "arith.mulf"(%arg28, %arg28) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%4) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>) -> (), sym_name = "negf"}> ({
  ^bb0(%arg22: memref<4xf32>, %arg23: memref<4xf32>):
    "linalg.elementwise"(%arg22, %arg23) <{indexing_maps = [#map1, #map1], kind = #linalg.elementwise_kind<negf>, operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg24: f32, %arg25: f32):
      %3 = "arith.negf"(%arg24) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%3) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>) -> (), sym_name = "abs"}> ({
  ^bb0(%arg18: memref<4xf32>, %arg19: memref<4xf32>):
    "linalg.elementwise"(%arg18, %arg19) <{indexing_maps = [#map1, #map1], kind = #linalg.elementwise_kind<abs>, operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg20: f32, %arg21: f32):
      %2 = "math.absf"(%arg20) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%2) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x3x4xf32>, memref<3x4x2xf32>) -> (), sym_name = "transpose"}> ({
  ^bb0(%arg14: memref<2x3x4xf32>, %arg15: memref<3x4x2xf32>):
    "linalg.transpose"(%arg14, %arg15) <{permutation = array<i64: 1, 2, 0>}> ({
    ^bb0(%arg16: f32, %arg17: f32):
      "linalg.yield"(%arg16) : (f32) -> ()
    }) : (memref<2x3x4xf32>, memref<3x4x2xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<3xf32>, memref<3x4xf32>) -> (), sym_name = "broadcast"}> ({
  ^bb0(%arg10: memref<3xf32>, %arg11: memref<3x4xf32>):
    "linalg.broadcast"(%arg10, %arg11) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg12: f32, %arg13: f32):
      "linalg.yield"(%arg12) : (f32) -> ()
    }) : (memref<3xf32>, memref<3x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> (), sym_name = "map"}> ({
  ^bb0(%arg4: memref<4xf32>, %arg5: memref<4xf32>, %arg6: memref<4xf32>):
    "linalg.map"(%arg4, %arg5, %arg6) ({
    ^bb0(%arg7: f32, %arg8: f32, %arg9: f32):
      %1 = "math.powf"(%arg7, %arg8) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%1) : (f32) -> ()
    }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<3x4xf32>, memref<4xf32>) -> (), sym_name = "reduce"}> ({
  ^bb0(%arg0: memref<3x4xf32>, %arg1: memref<4xf32>):
    "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg2: f32, %arg3: f32):
      %0 = "arith.subf"(%arg3, %arg2) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%0) : (f32) -> ()
    }) : (memref<3x4xf32>, memref<4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
