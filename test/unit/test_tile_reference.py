"""Tile programs on plain arrays, and the leg of ascend-check that compares with them."""

from dataclasses import replace

import numpy as np
import pytest
from reading import read_module
from small_matmul import K, M, N, matmul_ir

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.dialect.target.quant import QuantMode, Scales
from xdsl_ascend.interpreter.reference.tiles import evaluate_tiles
from xdsl_ascend.tools.crosscheck import check

CORE = "ascend.core = #ascend.core<aic>"


def tile(name, shape, space):
    return f"%{name} = ascend.tile.alloc : !ascend.tile<{shape}, {space}>"


def evaluated(text, *arguments, scales=Scales.NEAREST):
    (kernel,) = kernels_of(read_module(text, report := Report()))
    (result,) = evaluate_tiles(kernel, arguments, {}, scales, report).values()
    assert not report.failed
    assert not result.is_inexact().any()
    return result.low


def integers(*shapes):
    random = np.random.default_rng(0)
    return [random.integers(-9, 10, each, np.int8) for each in shapes]


@pytest.mark.parametrize(("scales", "fitted"), [("nearest", 1 + 2**-10), ("truncate", 1)])
def test_blocks_tails_batches_bias_and_column_scales(scales, fitted):
    text = f"""
func.func @f(%a: memref<2x21x40xi8>, %b: memref<19x40xi8>, %bias: memref<1x19xi32>,
    %s: memref<19xf32>, %out: memref<19x21xf16>) attributes {{{CORE}, ascend.blocks = 2}} {{
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c40 = arith.constant 40 : index
  %block = ascend.block_idx
  %i = arith.muli %block, %c16 : index
  scf.for %j = %c0 to %c32 step %c16 {{
    {tile("acc", "16x16xi32", "l0c")}
    scf.for %k = %c0 to %c40 step %c32 {{
      {tile("x", "16x32xi8", "l0a")}
      {tile("y", "32x16xi8", "l0b")}
      ascend.tile.load %x, %a[1, %i, %k]
      ascend.tile.load %y, %b[%j, %k], transposed = true
      %first = arith.cmpi eq, %k, %c0 : index
      ascend.tile.mmad %acc, %x, %y, first = %first, bias = %bias[0, %j]
    }}
    ascend.tile.store %out[%j, %i], %acc, scale = %s[%j], relu = true, transposed = true
  }}
  func.return
}}"""
    a, b, bias = integers((2, 21, 40), (19, 40), (1, 19))
    powers, bias = np.exp2(np.arange(19, dtype=np.float32) - 15), bias.astype(np.int32)
    out = np.zeros((19, 21), np.float32)
    result = evaluated(text, a, b, bias, powers * (1 + 3 * 2**-12), out, scales=Scales(scales))
    expected = np.maximum(a[1].astype(int) @ b.T + bias, 0) * powers * fitted
    np.testing.assert_array_equal(result, expected.astype(np.float16).T)
    assert not out.any()


def test_nz_and_a_chain_through_l1_and_ub():
    text = f"""
func.func @f(%a: memref<2x5x32xi8>, %b: memref<64x20xi8>, %c: memref<32x7xi8>,
    %out: memref<9x9xi32>) attributes {{{CORE}}} {{
  {tile("x", "16x64xi8", "l0a")}  {tile("y", "64x32xi8", "l0b")}  {tile("p", "16x32xi32", "l0c")}
  {tile("z", "16x32xi8", "l0a")}  {tile("w", "32x16xi8", "l0b")}  {tile("q", "16x16xi32", "l0c")}
  {tile("hidden", "16x32xi8", "l1")}  {tile("last", "16x16xi32", "ub")}
  ascend.tile.load %x, %a[0, 0], nz = true
  ascend.tile.load %y, %b[0, 0]
  ascend.tile.mmad %p, %x, %y, first = true
  ascend.tile.store %hidden, %p, scale = 0.5, offset = 3
  ascend.tile.load %z, %hidden
  ascend.tile.load %w, %c[0, 0]
  ascend.tile.mmad %q, %z, %w, first = true
  ascend.tile.store %last, %q
  ascend.tile.store %out[1, 1], %last, rows = 4
  func.return
}}"""
    a, b, c = integers((2, 5, 32), (64, 20), (32, 7))
    hidden = (np.rint(np.hstack(a).astype(int) @ b / 2) + 3).clip(-128, 127)
    expected = np.ones((9, 9), np.int32)
    result = evaluated(text, a, b, c, expected)
    expected[1:5, 1:8] = (hidden @ c[:20])[:4]
    np.testing.assert_array_equal(result, expected)


def as_tiles(mode, epilogue):
    """The tile program that `matmul_ir` is a lowering of."""
    accumulator, result = (each.ir_name for each in mode.conversions[0])
    operand = "i8" if accumulator == "i32" else "f16"
    return f"""
func.func @matmul(%a: memref<{M}x{K}x{operand}>, %b: memref<{N}x{K}x{operand}>,
    %out: memref<{M}x{N}x{result}>) attributes {{{CORE}}} {{
  {tile("x", f"32x{K}x{operand}", "l0a")}
  {tile("y", f"{K}x{N}x{operand}", "l0b")}
  {tile("acc", f"32x{N}x{accumulator}", "l0c")}
  ascend.tile.load %x, %a[0, 0]
  ascend.tile.load %y, %b[0, 0], transposed = true
  ascend.tile.mmad %acc, %x, %y, first = true
  ascend.tile.store %out[0, 0], %acc, {epilogue}
  func.return
}}"""


def paired(mode, prequant, original):
    kernel = xa.compile(matmul_ir(mode, prequant), scales="nearest")
    return replace(kernel, original=lambda: read_module(original, Report()))


@pytest.mark.parametrize("name", ["REQ4", "QF322F32_PRE", "QF322FP8_PRE", "QF322HIF8_PRE_HYBRID"])
def test_the_leg_agrees_with_a_right_lowering(name):
    mode = QuantMode[name]
    kernel = paired(mode, "scale = 0.01171875", as_tiles(mode, f"scale = 0.011718, mode = {name}"))
    assert "agrees with the tile program on plain arrays exactly on" in check(kernel)


@pytest.mark.parametrize(
    "epilogue",
    ["scale = 0.01171", "scale = 0.01171875, rows = 23", "scale = 0.01171875, relu = true"],
)
def test_the_leg_catches_a_wrong_lowering(epilogue):
    mode = QuantMode.QF322F16_PRE
    with pytest.raises(xa.CompileError, match=r"the tile program .* %out differ by up to"):
        check(paired(mode, "scale = 0.01171875", as_tiles(mode, epilogue)))
