"""ascend-check's data shows each input's effect, and its sizes reach beyond one tile."""

import re
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.cli import check as check_command
from xdsl_ascend.tools.cli import compile as compile_command
from xdsl_ascend.tools.cli import run as run_command
from xdsl_ascend.tools.crosscheck import check, sample_arguments

M, ROWS = "m", "rows"


def gated(activation):
    @xa.kernel
    def layer(
        x: xa.i8[32, 256],
        w: xa.i8[256, 64],
        by_token: xa.f32[32],
        by_column: xa.f32[64],
        bias: xa.f32[64],
        out: xa.f16[32, 64],
    ):
        acc = xa.alloc((32, 64), xa.i32)
        xa.mmad(acc, xa.load(x, "l0a"), xa.load(w, "l0b"), first=True)
        out[...] = activation(acc.astype(xa.f32) * by_token[:, None] * by_column + bias)

    return xa.compile(layer, werror=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("activation", [xa.silu, xa.gelu, xa.tanh], ids=["silu", "gelu", "tanh"])
def test_an_activation_gets_inputs_on_its_curve(activation, seed):
    x, w, by_token, by_column, bias, _ = sample_arguments(gated(activation), seed)
    assert by_token.all() and by_column.all()
    scaled = x.astype(float) @ w * by_token[:, None] * by_column
    assert 0.1 < np.median(abs(scaled + bias)) < 8
    assert 1 / 16 < bias.std() / scaled.std() < 16


def test_a_result_of_signed_zeros_is_weak():
    @xa.kernel
    def zeros(x: xa.f32[16, 64], out: xa.f32[16, 64]):
        out[...] = x * 0.0

    with pytest.raises(xa.CompileError, match=r"100% of it is unaffected.*\[weak-data\]"):
        check(xa.compile(zeros, werror=True))


def test_a_result_that_starts_with_a_constant_row_is_not_weak():
    @xa.kernel
    def headed(x: xa.f32[4, 4096], out: xa.f32[4, 4096]):
        out[:1] = xa.minimum(abs(x[:1]) * 1e9, 1.0)
        out[1:] = x[1:] * 2.0

    assert "agrees" in check(xa.compile(headed, werror=True))


@xa.kernel
def tied(x: xa.f32[M, 64], out: xa.f32[ROWS, 64]):
    xa.require(x.shape[0] == out.shape[0])
    for i in xa.grid(x.shape[0], 64):
        out[i : i + 64] = x[i : i + 64] + 1.0


def sizes_tried(summary, name):
    return {int(each) for each in re.findall(rf"\b{name} = (\d+)", summary)}


def test_sizes_that_must_be_equal_grow_together():
    summary = check(xa.compile(tied))
    assert sizes_tried(summary, "m") == sizes_tried(summary, "rows")
    assert max(sizes_tried(summary, "m")) > 512 and "no run has" not in summary


def test_the_summary_names_a_size_that_stayed_small():
    @xa.kernel
    def short(x: xa.f32[M, 64], out: xa.f32[M, 64]):
        xa.require(x.shape[0] <= 20)
        out[:20] = x[:20] + 1.0

    assert re.search(r"no run has m above \d\d?\n", check(xa.compile(short)))


def test_a_chosen_size_takes_those_that_are_tied_to_it_along():
    x, out = sample_arguments(xa.compile(tied), sizes={"rows": 1234})
    assert x.shape == out.shape == (1234, 64)


@pytest.mark.parametrize(
    ("sizes", "words"),
    [
        ({"m": 5, "rows": 6}, "no sizes and integers were found"),
        ({"row": 5}, "has no size or integer argument 'row'"),
        ({"m": -1}, "m cannot be -1"),
        ({"m": [1, 2]}, "m cannot be"),
        ({"m": 2**30}, "is larger than"),
    ],
)
def test_sizes_that_cannot_be_had_are_refused(sizes, words):
    with pytest.raises(xa.CompileError, match=words):
        check(xa.compile(tied), sizes=sizes)


@xa.kernel
def doubled(x: xa.f32[M, 64], out: xa.f32[ROWS, 64]):
    assert out.shape[0] == 2 * x.shape[0]
    assert x.shape[0] % 16 == 0, "whole tiles"
    for i in xa.grid(x.shape[0], 16):
        out[i : i + 16] = x[i : i + 16] + 1


def test_the_other_sizes_are_solved_for_beside_a_chosen_one():
    x, out = sample_arguments(xa.compile(doubled), sizes={"m": 160})
    assert (len(x), len(out)) == (160, 320)


def test_chosen_sizes_are_refused_with_the_requirement_that_they_break():
    with pytest.raises(xa.CompileError, match=r"note: .*whole tiles"):
        check(xa.compile(doubled), sizes={"m": 17, "rows": 34})


def test_an_empty_result_is_not_weak_data():
    x, _ = sample_arguments(xa.compile(tied, werror=True), sizes={"rows": 0})
    assert x.shape == (0, 64)


SHIFT = """
import xdsl_ascend as xa

@xa.kernel
def shift(x: xa.i32["m", 8], by: xa.i32, out: xa.i32["m", 8]):
    for i in xa.grid(x.shape[0], 64):
        out[i : i + 64] = x[i : i + 64] + by
"""


def test_every_command_takes_the_sizes(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("k.py").write_text(SHIFT)
    sized = ["k.py", "--size", "m=321", "by=-7"]
    assert check_command.main(sized) == 0
    assert "run with m = 321, %by = -7" in capfd.readouterr().out
    assert run_command.main([*sized, "-o", "out.npy"]) == 0
    assert np.load("out.npy").shape == (321, 8)
    assert compile_command.main([*sized, "--emit", "program", "-o", "k.asc"]) == 0
    assert run_command.main(["k.asc"]) == 0
    assert f"all {321 * 8} elements match" in capfd.readouterr().out
