"""Programs in which each step uses those before it twice. A pass that follows each use hangs."""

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
