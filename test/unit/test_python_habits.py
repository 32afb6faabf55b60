"""A kernel in the habits of Triton or NumPy gets the same advice compiled as run eagerly."""

import re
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
        ("out[...] = acc.to(xa.f16)", "astype(dtype), with the type that you want"),
        ("out[...] = acc.half()", "tile.astype(xa.f16)"),
        ("out[...] = acc.float()", "tile.astype(xa.f32)"),
        ("out[...] = acc.astype(xa.int64)", "for arithmetic that fits it, use xa.i32"),
        ('out[...] = acc.astype("float16")', "xa.f16"),
        ("out[...] = np.matmul(a, b)", "xa.mmad"),
        ("out[...] = np.dot(a, b)", "xa.mmad"),
        ("out[...] = xa.ones((32, 32), xa.f32)", "tile[...] = 1"),
        ("out[...] = xa.full((32, 32), -1e30, xa.f32)", "tile[...] = value"),
        ("out[0] = xa.sum(acc, axis=0)", "to reduce each column"),
        ('out[...] = xa.load(out, "ub", mask=None, other=0)', "take a slice"),
        ("xa.store(out, acc, mask=None)", "take a slice"),
        ('xa.alloc((32, 32), xa.f32, "ub", fill=1)', "use its parameters"),
        ("for k in xa.range(0, 32, 16, num_stages=2): pass", "buffers=2"),
        ("out += s", "out[...] += "),
        ("out **= 2", "out[...] **= "),
        ('out[...] = xa.alloc((32, 32), xa.f32, "ub") + 1', "store into it first"),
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
        _, fix = str(each.value).split("\n  fix: ")
        assert advice in fix


def kernel_of(tmp_path, parameters, body):
    head = f"import numpy as np\nimport xdsl_ascend as xa\n@xa.kernel\ndef k({parameters}):\n"
    (file := tmp_path / "k.py").write_text(head + textwrap.indent(textwrap.dedent(body), "    "))
    return runpy.run_path(str(file))["k"]


def assert_both_give(expected, kernel, *inputs):
    for run in kernel, xa.compile(kernel):
        run(*inputs, out := np.zeros_like(expected))
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(
    ("result", "dtype"), [("i8", np.int8), ("u8", np.uint8), ("f16", np.float16)]
)
def test_the_advised_scale_for_rows_rounds_and_saturates_as_one_for_columns(
    tmp_path, result, dtype
):
    def storing(statement):
        body = f"""
            acc, i = xa.alloc((64, 64), xa.i32), 0
            xa.mmad(acc, xa.load(x, "l0a"), xa.load(x.T, "l0b"), first=True)
            {statement}
        """
        return kernel_of(
            tmp_path, f"x: xa.i8[64, 32], s: xa.f32[64], out: xa.{result}[64, 64]", body
        )

    x = np.ones((64, 32), np.int8)
    s = np.resize(np.float32([7 / 128, -7 / 128, 5 / 64, 3 / 64, 4096, -4096]), 64)
    storing("xa.store(out, acc, scale=s[:])")(x, s, by_columns := np.zeros((64, 64), dtype))
    wrong = storing("xa.store(out, acc, scale=s[:, None])")
    with pytest.raises(ValueError) as eager:
        wrong(x, s, np.zeros_like(by_columns))
    with pytest.raises(xa.CompileError) as compiled:
        xa.compile(wrong)
    (value,) = {re.search("store (.*) with no scale=", str(e.value))[1] for e in (eager, compiled)}
    assert_both_give(by_columns.T, storing(f"out[...] = {value}"), x, s)


X = np.arange(400, dtype=np.float32).reshape(4, 100) - 500


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("out[...] = 1; out[...] += x[0]", X[0] + 1),
        ("row = x[0]; row += 1; out[...] = row", X[0] + 1),
        ("out[...] = np.shape(x)[0]", np.full(100, 4, np.float32)),
        (
            """
            t = xa.alloc((1, 100), xa.f32, "ub")
            t[...] = -1e30
            for i in xa.range(4):
                t[...] = xa.maximum(t, x[i])
                t[...] += 0
            out[...] = t
            """,
            X.max(axis=0),
        ),
    ],
)
def test_advised_updates_keep_their_values(tmp_path, body, expected):
    assert_both_give(expected, kernel_of(tmp_path, "x: xa.f32[4, 100], out: xa.f32[100]", body), X)


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("rows = x[:2]; rows += 1", "out[i : i + 64] += x"),
        ("np.sum(x, axis=0)", "to reduce each column"),
        ("np.max(x, axis=1)", ".max(axis=1)"),
        ("np.where(x > 0, x, 0)", "call xa.where"),
        ("x.astype(xa.i64)", "use xa.i32"),
        ("t = 0.0\nfor i in xa.range(4): t = xa.maximum(t, x[i])", "its first value to t[...]"),
    ],
)
def test_the_compiler_gives_one_fix(tmp_path, body, advice):
    with pytest.raises(xa.CompileError) as compiled:
        xa.compile(kernel_of(tmp_path, "x: xa.f32[4, 100]", body))
    _, fix = str(compiled.value).split("\n  fix: ")
    assert advice in fix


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


@pytest.mark.parametrize("columns", [100, '"n"'])
@pytest.mark.parametrize(
    ("first", "update"),
    [
        ("x[:, :64]", "t = t + chunk"),
        ("x[:, :64] ** 2", "t += chunk * chunk"),
        ('xa.load(x[:, :64], "ub")', 't = xa.maximum(xa.load(chunk, "ub"), t)'),
    ],
)
def test_a_cut_total_in_a_variable_is_refused_both_ways(tmp_path, columns, first, update):
    body = f"""
        t = {first}
        for j in range(64, x.shape[1], 64):
            chunk = x[:, j : j + 64]
            {update}
        out[:] = t.sum(axis=1)
    """
    sums = kernel_of(tmp_path, f"x: xa.f32[4, {columns}], out: xa.f32[4]", body)
    with pytest.raises(ValueError, match=r"total held 4 x 64 .* cut it to 4 x 36"):
        sums(X, np.zeros(4, np.float32))
    with pytest.raises(xa.CompileError):
        xa.compile(sums)


def test_a_cut_total_is_refused_beside_a_dynamic_axis(tmp_path):
    body = """
        for i in xa.grid(x.shape[0], 4):
            out[i : i + 4] = (x[i : i + 4, :64] + x[i : i + 4, 64:128]).sum(axis=1)
    """
    sums = kernel_of(tmp_path, 'x: xa.f32["m", 100], out: xa.f32["m"]', body)
    with pytest.raises(xa.CompileError, match=r"hold \? x 36 and \? x 64 elements"):
        xa.compile(sums)


def test_a_cut_total_of_rows_is_refused_both_ways(tmp_path):
    body = "out[...] = sum(x[i : i + 3] for i in range(0, 4, 3))"
    sums = kernel_of(tmp_path, "x: xa.f32[4, 100], out: xa.f32[3, 100]", body)
    with pytest.raises(ValueError, match=r"total held 3 x 100 .* cut it to 1 x 100"):
        sums(X, np.zeros((3, 100), np.float32))
    with pytest.raises(xa.CompileError, match="left out"):
        xa.compile(sums)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("x[:, :64] + x[:, 50:114]", X[:, :50] + X[:, 50:]),
        ("x[:, :64] - x[:, 64:128]", X[:, :36] - X[:, 64:]),
        ("x[:, :64].max(axis=1) + y[:, :64] + x[:, 64:128]", X[:, 63:64] + X[:, :36] + X[:, 64:]),
    ],
)
def test_what_is_no_total_ends_with_its_shortest_operand(tmp_path, value, expected):
    parameters = 'x: xa.f32[4, "n"], y: xa.f32[4, "n"], out: xa.f32[4]'
    body = f"assert x.shape[1] > 64\nout[:] = ({value}).sum(axis=1)"
    assert_both_give(expected.sum(axis=1), kernel_of(tmp_path, parameters, body), X, X)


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
