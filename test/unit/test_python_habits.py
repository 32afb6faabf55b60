"""A kernel in the habits of Triton or NumPy gets the same advice compiled as run eagerly."""

import runpy
import textwrap

import numpy as np
import pytest

import xdsl_ascend as xa

HEAD = """\
import numpy as np
import xdsl_ascend as xa

@xa.kernel
def layer(x: xa.i8[32, "k"], w: xa.i8["k", 32], s: xa.f32[32], out: xa.f32[32, 32]):
    acc = xa.alloc((32, 32), xa.i32)
    a, b = xa.load(x[:, :32], "l0a"), xa.load(w[:32], "l0b")
    xa.mmad(acc, a, b, first=True)
"""
ONES = np.ones((32, 32), np.int8)


@pytest.mark.parametrize(
    ("habit", "advice"),
    [
        ("acc += a @ b", "xa.mmad(acc, a, b, first=...)"),
        ("acc = xa.dot(a, b, acc)", "xa.mmad(acc, a, b, first=...)"),
        ("out[...] = xa.mmad(acc, a, b, first=False)", "leave out the assignment"),
        ("acc = xa.zeros((32, 32), xa.i32)", "xa.alloc(shape, dtype)"),
        ("i = xa.program_id(0)", "xa.grid(out.shape"),
        ("out[...] = np.exp(acc.astype(xa.f32))", "xa.exp"),
        ("out[...] = acc.to(xa.f32)", "astype(xa.f32)"),
        ("out[...] = acc.astype(xa.float32)", "use xa.f32"),
        ("acc = xa.alloc((32, 32), np.int32)", "use xa.i32"),
        ("xa.store(out, acc, scale=s[:, None])", "to scale each row"),
        ('for k in xa.range(0, "k", 32): pass', "as in x.shape[1]"),
    ],
)
def test_advice(tmp_path, habit, advice):
    (file := tmp_path / "layer.py").write_text(HEAD + textwrap.indent(habit, "    "))
    layer = runpy.run_path(str(file))["layer"]
    with pytest.raises(xa.CompileError) as compiled:
        xa.compile(layer)
    with pytest.raises((TypeError, ValueError, AttributeError)) as eager:
        layer(ONES, ONES, np.ones(32, np.float32), np.zeros((32, 32), np.float32))
    assert compiled.value.report.diagnostics[0].location.line == 9
    for each in compiled, eager:
        assert advice in str(each.value).partition("\n  fix: ")[2]


@xa.kernel
def doubled(x: xa.f32[4, 8], out: xa.f32[4, 8], factor: xa.f32 = 2.0):
    out[...] = x * factor


def test_a_kernel_takes_no_launch_grid():
    for each in doubled, xa.compile(doubled):
        with pytest.raises(TypeError, match=r"fix: call kernel.* with no grid"):
            each[(2,)]


def test_a_compiled_kernel_takes_the_names_and_defaults_of_its_function():
    x = np.ones((4, 8), np.float32)
    for run in doubled, xa.compile(doubled):
        run(out=(out := np.zeros_like(x)), x=x)
        assert (out == 2).all()
        run(x, out, factor=3.0)
        assert (out == 3).all()


def test_a_kernel_from_ir_takes_its_arguments_by_name():
    assert (xa.matmul(32, 32, 32)(b=ONES, a=2 * ONES) == 64).all()


@pytest.mark.parametrize(
    ("named", "words"),
    [
        ({"x": 0}, "got 'x' twice"),
        ({"outs": 0}, "no argument 'outs'"),
        ({"factor": 1.0}, "got nothing for out"),
        ({"num_warps": 4}, "with no grid"),
    ],
)
def test_a_wrong_keyword_is_refused(named, words):
    with pytest.raises(xa.CompileError, match=words):
        xa.compile(doubled)(np.ones((4, 8), np.float32), **named)


def row_sums(columns):
    @xa.kernel
    def sums(x: xa.f32[4, columns], out: xa.f32[4]):
        total = xa.alloc((4, 64), xa.f32, "ub")
        total[...] = 0
        for j in xa.range(0, columns, 64):
            total[...] = total + x[:, j : j + 64]
        out[:] = total.sum(axis=1)

    return sums, np.ones((4, columns), np.float32), np.zeros(4, np.float32)


def test_a_running_total_of_whole_chunks():
    sums, x, out = row_sums(128)
    sums(x, out)
    assert (out == 128).all()


def test_a_running_total_that_a_short_chunk_cuts_is_refused_both_ways():
    sums, x, out = row_sums(100)
    with pytest.raises(ValueError, match=r"'total' held 4 x 64 .* cut it to 4 x 36"):
        sums(x, out)
    with pytest.raises(xa.CompileError, match="reduce each chunk"):
        xa.compile(sums)


def test_a_tile_is_shown_by_the_name_of_its_variable():
    @xa.kernel
    def named(x: xa.i8[32, 32], out: xa.i32[32, 32]):
        sums = xa.alloc((32, 32), xa.i32)
        left, right = xa.load(x, "l0a"), xa.load(x, "l0b")
        xa.mmad(sums, left, right, first=True)
        out[...] = sums

    line, out = named.body.__code__.co_firstlineno + 4, np.zeros((32, 32), np.int32)
    for name, value in ("sums", 32), ("left", 1):
        (shown,) = xa.compile(named).inspect(ONES, out, line=line, name=name)
        assert (shown.values == value).all()
