"""`ascend.matmul` written by hand, modules as input, and pickled kernels."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from xdsl.builder import ImplicitBuilder
from xdsl.context import Context
from xdsl.dialects import func, get_all_dialects
from xdsl.dialects.builtin import MemRefType, ModuleOp, f16, i8
from xdsl.parser import Parser
from xdsl.traits import MemoryEffectKind, get_effects

import xdsl_ascend as xa
from xdsl_ascend.dialect import CoreAttr, MatmulOp
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.ops import location_of
from xdsl_ascend.tools.crosscheck import check
from xdsl_ascend.tools.frontends.mlir import new_context, parse_module

EXAMPLES = Path(__file__).parents[2] / "examples"

BY_HAND = """
func.func @layer(%x: memref<?x64xi8>, %w: memref<48x64xi8>, %bias: memref<48xi32>,
                 %scales: memref<48xf32>, %y: memref<?x48xf16>)
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %x, %w into %y, bias = %bias, b_layout = nk,
      schedule = #ascend.schedule<tile = 16x32> epilogue(%sum: i32, %s: f32 = %scales[n]) {
    %0 = ascend.convert %sum, scale = %s, relu : i32 to f16
    ascend.yield %0 : f16
  }
  func.return
}
"""

STOCK = """
func.func @plain(%a: memref<16x32xf32>, %b: memref<32x48xf32>, %c: memref<16x48xf32>) {
  linalg.matmul ins(%a, %b : memref<16x32xf32>, memref<32x48xf32>) outs(%c : memref<16x48xf32>)
  func.return
}
"""


def test_a_matmul_written_by_hand_agrees_with_numpy():
    rng = np.random.default_rng(0)
    x, w = (rng.integers(-4, 5, (rows, 64), np.int8) for rows in (37, 48))
    bias = rng.integers(-99, 99, 48, np.int32)
    scales = (2.0 ** rng.integers(-3, 2, 48)).astype(np.float32)
    kernel, y = xa.compile(BY_HAND), np.empty((37, 48), np.float16)
    kernel(x, w, bias, scales, y)
    assert (y == np.maximum(x.astype(int) @ w.T + bias, 0) * scales).all()
    assert kernel.schedule.tile == (16, 32)
    with pytest.raises(xa.CompileError, match="requir"):
        kernel(x[:20], w, bias, scales, y)


def test_a_matmul_reads_its_inputs_and_writes_its_result():
    module = parse_module(new_context(), "layer", BY_HAND, Report())
    (matmul,) = (op for op in module.walk() if isinstance(op, MatmulOp))
    effects = {(each.value.name_hint, each.kind) for each in get_effects(matmul)}
    reads = {(name, MemoryEffectKind.READ) for name in ("x", "w", "bias", "scales")}
    assert effects == {*reads, ("y", MemoryEffectKind.WRITE)}


def test_a_module_of_stock_classes_compiles_and_is_left_unchanged():
    context = Context()
    for name, load in get_all_dialects().items():
        context.register_dialect(name, load)
    module = Parser(context, STOCK).parse_module()
    before = str(module), list(module.walk())
    kernel = xa.compile(module, soc="Ascend950PR_9599")
    assert (str(module), list(module.walk())) == before
    assert kernel.source == xa.compile(STOCK, soc="Ascend950PR_9599").source


def test_a_malformed_module_is_a_compile_error():
    module = parse_module(new_context(), "layer", BY_HAND, Report())
    (matmul,) = (op for op in module.walk() if isinstance(op, MatmulOp))
    matmul.b_layout = None
    with pytest.raises(xa.CompileError, match=r"layer:5:3: error: .* b is 48 x 64"):
        xa.compile(module)


@pytest.mark.parametrize("name", ["w8a8_linalg.mlir", "w8a8_tiles.py", "quantized_matmul.mlir"])
def test_a_copied_kernel_is_the_same_kernel(name):
    kernel = xa.compile(EXAMPLES / name)
    for other in (pickle.loads(pickle.dumps(kernel)), copy.deepcopy(kernel)):
        assert (other.source, other.schedule) == (kernel.source, kernel.schedule)
        assert str(other.report) == str(kernel.report)
        places = ([location_of(op) for op in each.module.walk()] for each in (other, kernel))
        assert next(places) == next(places)


def test_a_matmul_can_be_made_under_an_implicit_builder():
    types = [MemRefType(i8, [16, 32]), MemRefType(i8, [32, 16]), MemRefType(f16, [16, 16])]
    function = func.FuncOp("layer", (types, []))
    function.attributes["ascend.core"] = CoreAttr(CoreAttr.keywords["aic"])
    with ImplicitBuilder(function.body) as (x, w, y):
        MatmulOp(a=x, b=w, out=y).with_conversion(scale=0.5)
        func.ReturnOp()
    kernel, out = xa.compile(ModuleOp([function])), np.zeros((16, 16), np.float16)
    kernel(np.full((16, 32), 3, np.int8), np.ones((32, 16), np.int8), out)
    assert (out == 48).all()


def test_a_large_kernel_pickles():
    kernel = xa.matmul(4097, 4097, 4097, out="f16", bias=True, scale="column")
    assert (
        pickle.loads(pickle.dumps(kernel)).profile().microseconds == kernel.profile().microseconds
    )


def test_an_unpickled_kernel_passes_the_cross_check_in_a_new_process():
    kernel = xa.compile(EXAMPLES / "w8a8_linalg.mlir")
    script = (
        "import pickle, sys; kernel = pickle.load(sys.stdin.buffer); "
        "from xdsl_ascend.tools.crosscheck import check; print(check(kernel))"
    )
    said = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(kernel))
    assert said.decode().strip() == check(kernel)
    assert b"the linalg source" in said
