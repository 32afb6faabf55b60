"""Tile ops as Python objects, each tile pass on its own, and windows of views and of UB."""

from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects.builtin import IndexType, MemRefType, i8
from xdsl.ir import Block
from xdsl.traits import MemoryEffectKind, get_effects
from xdsl.utils.exceptions import VerifyException

import xdsl_ascend as xa
from xdsl_ascend.dialect import Conversion, CoreKind, Element, Pipe, Space, Tile
from xdsl_ascend.dialect.analysis.indices import IndexAnalysis
from xdsl_ascend.dialect.diagnostics import CompileError, Report, collecting
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.dialect.target.quant import Scales
from xdsl_ascend.dialect.tiles import AllocOp, LoadOp, StoreOp
from xdsl_ascend.passes import PASSES
from xdsl_ascend.passes.lower_tiles import tile_passes
from xdsl_ascend.tools.crosscheck import check
from xdsl_ascend.tools.frontends.mlir import new_context, parse_module

STORED = Path(__file__).with_name("format_1")
KERNEL = "attributes {ascend.core = #ascend.core<aic>}"
STEPS = [each.name for each in tile_passes(Scales.NEAREST)]
LINALG = """func.func @f(%a: memref<4x4xf32>, %b: memref<4x4xf32>, %c: memref<4x4xf32>) {
  linalg.matmul ins(%a, %b : memref<4x4xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
  func.return
}"""


def tile(space, element=Element.INT8):
    return AllocOp(Tile(32, 32, element, space)).result


def parsed(text):
    return parse_module(new_context(), "input.mlir", text, Report())


def run(module, *names):
    with collecting(Report()):
        for name in names:
            PASSES[name]()().apply(new_context(), module)


def test_fields_hold_literals_and_values():
    x, i = Block(arg_types=[MemRefType(i8, [64, 64]), IndexType()]).args
    op = LoadOp(dst=(dst := tile(Space.L1)), src=x, origin=[i, 0], transposed=True)
    assert (op.origin, op.transposed, op.nz, op.rows) == ((i, 0), True, False, None)
    op.columns, op.rows, op.origin = i, 7, [3, 0]
    op.verify()
    assert (op.rows, op.columns, tuple(op.operands)) == (7, i, (dst, x, i))
    with pytest.raises(VerifyException, match="rows cannot be memref"):
        op.rows = x


def test_ops_say_where_they_run_and_what_they_touch():
    (out,) = Block(arg_types=[MemRefType(i8, [64, 64])]).args
    acc, ub = tile(Space.L0C, Element.INT32), tile(Space.UB)
    conversion = Conversion(relu=True, scale=0.5, offset=3)
    fill, drain = StoreOp(ub, acc, conversion=conversion), StoreOp(out, ub, [0, 0])
    assert fill.conversion == conversion
    assert (fill.pipe, fill.runs_on) == (Pipe.FIX, (CoreKind.AIC,))
    assert (drain.pipe, drain.runs_on) == (Pipe.MTE3, (CoreKind.AIV,))
    effects = {(each.kind, each.value) for each in get_effects(fill) if each.value}
    assert effects == {(MemoryEffectKind.WRITE, ub), (MemoryEffectKind.READ, acc)}


def test_the_index_analysis_leaves_the_ir_alone():
    module = parsed((STORED / "dynamic.tiles.mlir").read_text())
    before, analysis = str(module), IndexAnalysis(kernels_of(module)[0].function)
    indices = [e for op in module.walk() for e in op.operands if e.type == IndexType()]
    assert len({analysis.expr(each) for each in indices}) > 5
    assert str(module) == before


@pytest.mark.parametrize("name", [*STEPS, "ascend-clean-indices"])
def test_a_pass_alone_works_or_names_the_pass_to_run_first(name):
    with pytest.raises(CompileError, match=r"run ascend-(match-linalg|lower) first"):
        run(parsed(LINALG), name)
    run(parsed((STORED / "w8a8.instructions.mlir").read_text()), name)
    tiles = parsed((STORED / "w8a8.tiles.mlir").read_text())
    if name.split("-", 2)[2] in (
        "check",
        "clamps",
        "tails",
        "sums",
        "buffers",
        "memory",
        "indices",
    ):
        run(tiles, name)
    else:
        with pytest.raises(CompileError, match=r"run ascend-(tile-tails|lower) first"):
            run(tiles, name)


@pytest.mark.parametrize("program", ["w8a8", "through_ub", "dynamic"])
def test_the_passes_hand_on_nothing_but_ir(program):
    text = (STORED / f"{program}.tiles.mlir").read_text()
    for name in STEPS:
        run(module := parsed(text), name)
        text = str(module)
    run(parsed(text), "ascend-verify")
    assert "ascend.tile" not in text


def random(*shape):
    return np.random.default_rng(shape).integers(-9, 9, shape).astype(np.int8)


def multiply(a, b):
    return f"""
      %acc = ascend.tile.alloc : !ascend.tile<32x32xi32, l0c>
      %a = ascend.tile.alloc : !ascend.tile<32x64xi8, l0a>
      ascend.tile.load %a, {a}
      %b = ascend.tile.alloc : !ascend.tile<64x32xi8, l0b>
      ascend.tile.load %b, {b}
      ascend.tile.mmad %acc, %a, %b, first = true"""


def checked(text, *arrays):
    """Runs a kernel, which is proved, and has it cross-checked against the tile program."""
    kernel = xa.compile(text)
    kernel(*arrays)
    check(kernel)
    return kernel


def test_ragged_subviews_as_a_tiler_writes_them():
    rows = "memref<?x64xi8, strided<[64, 1], offset: ?>>"
    block = "memref<?x?xi32, strided<[?, 1], offset: ?>>"
    weights = "memref<64x?xi8, strided<[?, 1], offset: ?>>"
    x, w, out = random(70, 64), random(64, 45), np.zeros((70, 45), np.int32)
    text = f"""func.func @f(%x: memref<?x64xi8> {{ascend.dims = ["m"]}},
        %w: memref<64x?xi8> {{ascend.dims = ["n"]}},
        %out: memref<?x?xi32> {{ascend.dims = ["m", "n"]}}) {KERNEL} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %m = memref.dim %x, %c0 : memref<?x64xi8>
      %n = memref.dim %w, %c1 : memref<64x?xi8>
      %count = affine.apply affine_map<()[s0] -> (s0 ceildiv 32)>()[%m]
      scf.for %t = %c0 to %count step %c1 {{
        scf.for %j = %c0 to %n step %c32 {{
          %i = affine.apply affine_map<(d0) -> (d0 * 32)>(%t)
          %h = affine.min affine_map<(d0)[s0] -> (32, s0 - d0)>(%i)[%m]
          %left = affine.max affine_map<(d0)[s0] -> (0, s0 - d0)>(%j)[%n]
          %v = affine.min affine_map<(d0) -> (32, d0)>(%left)
          %xs = memref.subview %x[%i, 0] [%h, 64] [1, 1] : memref<?x64xi8> to {rows}
          %ws = memref.subview %w[0, %j] [64, %v] [1, 1] : memref<64x?xi8> to {weights}
          %os = memref.subview %out[%i, %j] [%h, %v] [1, 1] : memref<?x?xi32> to {block}
          {multiply("%xs[0, 0]", "%ws[0, 0]")}
          ascend.tile.store %os[0, 0], %acc
        }}
      }}
      func.return
    }}"""
    checked(text, x, w, out)
    np.testing.assert_array_equal(out, x.astype(np.int32) @ w)


def test_views_that_drop_axes():
    x, w, out = random(20, 3, 64), random(2, 64, 32), np.full((20, 3, 32), 7, np.int32)
    text = f"""func.func @f(%x: memref<20x3x64xi8>, %w: memref<2x64x32xi8>,
        %out: memref<20x3x32xi32>) {KERNEL} {{
      %xs = memref.subview %x[0, 2, 0] [20, 1, 64] [1, 1, 1]
        : memref<20x3x64xi8> to memref<20x64xi8, strided<[192, 1], offset: 128>>
      %ws = memref.subview %w[1, 0, 0] [1, 64, 32] [1, 1, 1]
        : memref<2x64x32xi8> to memref<64x32xi8, strided<[32, 1], offset: 2048>>
      %os = memref.subview %out[0, 1, 0] [20, 1, 24] [1, 1, 1]
        : memref<20x3x32xi32> to memref<20x24xi32, strided<[96, 1], offset: 32>>
      {multiply("%xs[0, 0]", "%ws[0, 0]")}
      ascend.tile.store %os[0, 0], %acc
      func.return
    }}"""
    expected = out.copy()
    expected[:, 1, :24] = (x[:, 2].astype(np.int32) @ w[1])[:, :24]
    checked(text, x, w, out)
    np.testing.assert_array_equal(out, expected)


def test_strided_arguments_are_given_in_their_logical_shape():
    x, w, out = random(30, 64), random(64, 20), np.zeros((30, 20), np.int32)
    text = f"""func.func @f(%x: memref<?x64xi8, strided<[100, 1]>> {{ascend.dims = ["m"]}},
        %w: memref<64x20xi8>,
        %out: memref<?x20xi32, strided<[50, 1]>> {{ascend.dims = ["m"]}}) {KERNEL} {{
      {multiply("%x[0, 0]", "%w[0, 0]")}
      ascend.tile.store %out[0, 0], %acc
      func.return
    }}"""
    assert "with strides [100, 1]" in checked(text, x, w, out).source
    np.testing.assert_array_equal(out, x.astype(np.int32) @ w)


FILL = "ascend.tile.store %ub, %acc"
DRAIN = "ascend.tile.store %out[0, 0, 0], %ub\nascend.tile.store %out[1, 0, 0], %ub"
EACH_HALF = "scf.for %j = %c0 to %c32 step %c16 {{\n{}\n}}"


@pytest.mark.parametrize(
    "lines",
    [
        [f"{FILL}, columns = 16", "ascend.tile.store %ub[0, 16], %acc[0, 16]", DRAIN],
        [EACH_HALF.format("ascend.tile.store %ub[0, %j], %acc[0, %j], columns = 16"), DRAIN],
        [f"{FILL}, relu = true", FILL, DRAIN],
        [EACH_HALF.format(FILL), DRAIN],
        [f"{FILL}, relu = true", DRAIN, FILL, DRAIN, f"{FILL}, relu = true"],
        [
            f"{FILL}, relu = true",
            EACH_HALF.format(f"{FILL}\nascend.tile.store %out[0, 0, %j], %ub[0, %j], columns = 16"),
            "ascend.tile.store %out[1, 0, 0], %ub",
        ],
    ],
    ids=["parts", "parts in a loop", "overwritten", "refilled", "rounds", "rounds in a loop"],
)
def test_a_tile_in_ub_takes_any_writers_and_readers(lines):
    x, w, out = random(32, 64), random(64, 32), np.zeros((2, 32, 32), np.int32)
    body = "\n".join(lines)
    text = f"""func.func @f(%x: memref<32x64xi8>, %w: memref<64x32xi8>,
        %out: memref<2x32x32xi32>) {KERNEL} {{
      %c0 = arith.constant 0 : index
      %c16 = arith.constant 16 : index
      %c32 = arith.constant 32 : index
      {multiply("%x[0, 0]", "%w[0, 0]")}
      %ub = ascend.tile.alloc : !ascend.tile<32x32xi32, ub>
      {body}
      func.return
    }}"""
    xa.compile(text)(x, w, out)
    np.testing.assert_array_equal(out, [x.astype(np.int32) @ w] * 2)
