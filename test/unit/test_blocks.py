"""The linalg reference gives the same bounds in blocks as on whole tensors."""

from dataclasses import replace

import numpy as np
import pytest
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.interpreter.reference.linalg import promised
from xdsl_ascend.tools.crosscheck import blocks, check, compare
from xdsl_ascend.tools.crosscheck.linalg_reference import linalg_reference

RANDOM = np.random.default_rng(0)
X, W = RANDOM.integers(-9, 9, (6, 32), np.int8), RANDOM.integers(-9, 9, (32, 10), np.int8)
T = "tensor<6x10xi32>"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ELEMENTS", 128)


def layer(weights=W, index=None, body=""):
    """A matmul, and if `index` is given, a step that also reads the sums through that map."""
    step = f"""%y = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps =
          [#all, affine_map<(m, n) -> ({index})>, #all]}}
          ins(%c, %c : {T}, {T}) outs(%empty : {T}) {{
      ^bb0(%own: i32, %other: i32, %old: i32):
        {body or "%r = arith.addi %own, %other : i32"}
        linalg.yield %r : i32
      }} -> {T}"""
    return f"""#all = affine_map<(m, n) -> (m, n)>
    func.func @f(%x: tensor<6x32xi8>) -> {T} {{
      %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : tensor<32x10xi8>
      %z = arith.constant dense<0> : {T}
      %empty = tensor.empty() : {T}
      %c = linalg.matmul ins(%x, %w : tensor<6x32xi8>, tensor<32x10xi8>) outs(%z : {T}) -> {T}
      {step if index else ""}
      return {"%y" if index else "%c"} : {T}
    }}"""


COLUMN = """%n = linalg.index 1 : index
    %number = arith.index_cast %n : index to i32
    %r = arith.addi %own, %number : i32"""
CORNER = f"""%first = arith.constant 0 : index
    %corner = tensor.extract %c[%first, %first] : {T}
    %r = arith.addi %own, %corner : i32"""


@pytest.mark.parametrize(
    ("index", "body", "axes", "expected"),
    [
        ("m, n", "", 2, lambda c: 2 * c),
        ("m, 9 - n", "", 1, lambda c: c + c[:, ::-1]),
        ("m, 0", "", 1, lambda c: c + c[:, :1]),
        ("m, n", COLUMN, 1, lambda c: c + np.arange(10)),
        ("0, 0", "", 0, lambda c: c + c[0, 0]),
        ("m, n", CORNER, 0, lambda c: c + c[0, 0]),
    ],
    ids=["elementwise", "mirrored", "first column", "counter", "first element", "captured"],
)
def test_a_function_is_cut_only_where_the_blocks_are_independent(index, body, axes, expected):
    (function,) = read_module(layer(W, index, body), Report()).ops
    result, times = np.zeros((6, 10), np.int64), np.zeros((6, 10))
    found = list(blocks.blocks_of(function, [X]))
    for each in found:
        (bounds,) = promised(each.function, each.arguments).values()
        assert bounds.is_point and len(each.window) == axes
        result[each.window] = bounds.low
        times[each.window] += 1
    assert (len(found) > 1) == bool(axes) and (times == 1).all()
    assert np.array_equal(result, expected(X.astype(np.int64) @ W))


def test_a_difference_in_the_last_block_is_found(monkeypatch):
    monkeypatch.setattr(compare, "REFERENCES", [linalg_reference])
    kernel, other = xa.compile(layer()), W.copy()
    assert "exactly on 240 elements" in check(kernel)
    other[-1, -1] += 1
    with pytest.raises(xa.CompileError, match=r"of %out\[:, 8:10\] differ.* first at \[\d, 1\]"):
        check(replace(kernel, original=lambda: read_module(layer(other), Report())))
