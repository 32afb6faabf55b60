// Two quantised layers behind one launcher. The hidden activations live in the workspace.
func.func @ffn(%x: memref<?x?x64xi8> {ascend.dims = ["batch", "m"]},
               %up: memref<96x64xi8>, %down: memref<32x96xi8>,
               %out: memref<?x32xf16> {ascend.result, ascend.dims = ["batch*m"]})
    attributes {ascend.launcher} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = memref.dim %x, %c0 : memref<?x?x64xi8>
  %m = memref.dim %x, %c1 : memref<?x?x64xi8>
  %rows = arith.muli %batch, %m : index
  %hidden = memref.alloc(%batch, %m) : memref<?x?x96xi8>
  ascend.launch @ffn_up(%x, %up, %hidden) sizes(%rows)
  ascend.launch @ffn_down(%hidden, %down, %out) sizes(%rows)
  func.return
}

func.func private @ffn_up(%x: memref<?x64xi8> {ascend.dims = ["m"]}, %w: memref<96x64xi8>,
                          %y: memref<?x96xi8> {ascend.dims = ["m"]})
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %x, %w into %y, b_layout = nk epilogue(%sum: i32) {
    %q = ascend.convert %sum, scale = 0.0625, relu : i32 to i8
    ascend.yield %q : i8
  }
  func.return
}

func.func private @ffn_down(%x: memref<?x96xi8> {ascend.dims = ["m"]}, %w: memref<32x96xi8>,
                            %y: memref<?x32xf16> {ascend.dims = ["m"]})
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %x, %w into %y, b_layout = nk epilogue(%sum: i32) {
    %q = ascend.convert %sum, scale = 0.015625 : i32 to f16
    ascend.yield %q : f16
  }
  func.return
}
