"""Programs in which each step uses those before it twice. A pass that follows each use hangs."""

import numpy as np
import pytest
from xdsl.context import Context

import xdsl_ascend as xa
from xdsl_ascend.dialect.assertions import AssertInBoundsOp
from xdsl_ascend.dialect.target.hardware import DEFAULT_SOC
from xdsl_ascend.passes.tile.tails import CutTailsPass

MATRIX, M = "tensor<32x32xf32>", "m"


def doubling_calls(levels):
    """A function that adds its argument to itself 2^levels times."""
    head = f"(%x: {MATRIX}) -> {MATRIX}"
    lines = [
        f"func.func private @f0{head} {{",
        f"  %y = linalg.add ins(%x, %x : {MATRIX}, {MATRIX}) outs(%x : {MATRIX}) -> {MATRIX}",
        f"  return %y : {MATRIX} }}",
    ]
    for level in range(1, levels + 1):
        lines += [
            f"func.func {'private ' * (level < levels)}@f{level}{head} {{",
            f"  %once = func.call @f{level - 1}(%x) : ({MATRIX}) -> {MATRIX}",
            f"  %twice = func.call @f{level - 1}(%once) : ({MATRIX}) -> {MATRIX}",
            f"  return %twice : {MATRIX} }}",
        ]
    return "\n".join(lines)


def test_too_many_calls_are_refused_at_the_outermost():
    assert xa.compile(doubling_calls(2)).names == ["f2"]
    with pytest.raises(xa.CompileError, match=r"<text>:121:3: error: .* more than 100000 ops"):
        xa.compile(doubling_calls(30))


@xa.kernel
def chosen_row(x: xa.f32[M, 64], out: xa.f32[8, 64]):
    for i in xa.range(8):
        row = i
        for limit in list(range(30)):
            row = xa.select(row > limit, row + 1, row * 2)
        xa.store(out[i : i + 1, :], xa.load(x[row : row + 1, :], "ub"))


def test_an_index_may_follow_from_a_long_chain_of_choices():
    CutTailsPass().apply(Context(), module := chosen_row.translate(DEFAULT_SOC))
    assert sum(isinstance(op, AssertInBoundsOp) for op in module.walk()) == 1


@xa.kernel
def chosen_from_an_argument(x: xa.f32[M, 64], out: xa.f32[1, 64], first: xa.i32):
    row = first
    for limit in list(range(30)):
        row = xa.select(row > limit, row + 1, row - 2)
    xa.store(out, xa.load(x[row : row + 1, :], "ub"))


def test_a_requirement_is_inferred_through_a_long_chain_of_choices():
    x, out = np.arange(64 * 64, dtype=np.float32).reshape(64, 64), np.empty((1, 64), np.float32)
    xa.compile(chosen_from_an_argument)(x, out, 3)
    assert (out == x[33]).all()


def test_a_function_may_have_many_layers():
    layers = 150
    lines = [
        f"func.func @deep(%x0: {MATRIX}, %w: {MATRIX}, %zeros: {MATRIX}) -> {MATRIX} {{",
        *(
            f"%x{i + 1} = linalg.matmul ins(%x{i}, %w : {MATRIX}, {MATRIX}) "
            f"outs(%zeros : {MATRIX}) -> {MATRIX}"
            for i in range(layers)
        ),
        f"return %x{layers} : {MATRIX} }}",
    ]
    x, shift = np.arange(1024, dtype=np.float32).reshape(32, 32), np.eye(32, dtype=np.float32)
    result = xa.compile("\n".join(lines))(x, np.roll(shift, 1, axis=1), 0 * x)
    assert (result == np.roll(x, layers, axis=1)).all()


def column_copies(last_column):
    """Each block fills 19 windows of its own rows, and one of the next block's."""

    @xa.kernel
    def copies(x: xa.f32[256, 64], out: xa.f32[264, 1280]):
        for i in xa.grid((256,), (8,)):
            tile = xa.load(x[i : i + 8, :], "ub")
            for column in list(range(0, 1216, 64)):
                xa.store(out[i : i + 8, column : column + 64], tile)
            xa.store(out[i + 8 : i + 16, last_column : last_column + 64], tile)

    return copies


def test_among_many_stores_one_shared_column_is_a_race():
    assert xa.compile(column_copies(1216)).source
    with pytest.raises(xa.CompileError, match=r"\[race\]"):
        xa.compile(column_copies(1215))
