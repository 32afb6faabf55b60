"""A Python kernel means what its Python says: compiled and eager runs agree."""

import functools
import random
import runpy
import subprocess
import sys
from collections import Counter

import ml_dtypes
import numpy as np
import pytest
from python_programs import from_cell, outcome
from tile_programs import PROGRAMS

import xdsl_ascend as xa
from xdsl_ascend.tools.crosscheck import check, sample_arguments
from xdsl_ascend.tools.frontends.python import frame

X, OUT = xa.i8[64, 32], xa.i32[64, 16]


def add_rows(x, out, row):
    acc = xa.alloc((16, 16), xa.i32)
    xa.mmad(acc, xa.load(x[row : row + 16], "l0a"), xa.load(x[:16].T, "l0b"), first=True)
    xa.store(out[row : row + 16], acc, accumulate=True)


def returns_early(x: X, n: xa.i32, out: OUT):
    with xa.when(n == 0):
        return
    add_rows(x, out, 0)


def continues(x: X, n: xa.i32, out: OUT):
    for i in xa.range(0, 64, 16):
        if i == n * 16:
            continue
        add_rows(x, out, i)


def breaks(x: X, n: xa.i32, out: OUT):
    for i in xa.range(4):
        if i > n:
            break
        add_rows(x, out, 16 * i)


def counts(x: X, n: xa.i32, out: OUT):
    row = 0
    for _ in range(min(max(n, 0), 3)):
        row += 16
    add_rows(x, out, row)


def counts_the_tiles_of_a_grid(x: X, n: xa.i32, out: OUT):
    row = 0
    for _, _ in xa.grid((2, 2), (1, 1)):
        if row != 16 * n:
            add_rows(x, out, row)
        row += 16


def has_a_plain_index_in_a_grid_of_one_axis(x: X, n: xa.i32, out: OUT):
    for i in xa.grid(64, 16):
        if 0 < n <= i // 16 or not i:
            add_rows(x, out, i)


def inverts_python_s_own_bools(x: X, n: xa.i32, out: OUT):
    for i in range(4):
        with xa.when(~(i == 0) & ~(n == i)):
            add_rows(x, out, 16 * i)


def rows_from(start):
    for i in xa.range(4):
        if i >= start:
            yield 16 * i


def loops_over_a_generator(x: X, n: xa.i32, out: OUT):
    for row in rows_from(n):
        add_rows(x, out, row)


class Tiling:
    def __init__(self, height):
        self.height = height

    def row(self, index, last=3):
        if index > last:
            return last * self.height
        return self.height * (index if index > 0 else 0)


def calls_methods_and_partials(x: X, n: xa.i32, out: OUT):
    functools.partial(add_rows, x)(out, Tiling(16).row(n, last=2))


class Rows(Tiling):
    def __init__(self, count):
        super().__init__(16)
        self.count = count if count < 4 else 4

    def __iter__(self):
        for i in xa.range(self.count):
            yield super().row(i)


def loops_over_an_object(x: X, n: xa.i32, out: OUT):
    for row in Rows(n):
        add_rows(x, out, row)


def row_after_an_early_return(n):
    def read():
        return row

    row = 0
    if (n, 1) == (2, 1):
        row = 32
        return read
    return read


def reads_a_closure_after_its_return(x: X, n: xa.i32, out: OUT):
    add_rows(x, out, row_after_an_early_return(n)())


def prints_only_when_run(x: X, n: xa.i32, out: OUT):
    print(np.asarray(x).max(), f"{n}")
    add_rows(x, out, 16 * (n % 4))


ROWS_ADDED = {
    returns_early: lambda n: [0] * (n != 0),
    continues: lambda n: {0, 1, 2, 3} - {n},
    breaks: lambda n: range(min(n + 1, 4)),
    counts: lambda n: [min(max(n, 0), 3)],
    counts_the_tiles_of_a_grid: lambda n: {0, 1, 2, 3} - {n},
    has_a_plain_index_in_a_grid_of_one_axis: lambda n: {0, *range(n if n > 0 else 4, 4)},
    inverts_python_s_own_bools: lambda n: {1, 2, 3} - {n},
    loops_over_a_generator: lambda n: range(max(n, 0), 4),
    calls_methods_and_partials: lambda n: [min(max(n, 0), 2)],
    loops_over_an_object: lambda n: range(min(n, 4)),
    reads_a_closure_after_its_return: lambda n: [2 * (n == 2)],
    prints_only_when_run: lambda n: [n % 4],
}


@pytest.mark.filterwarnings("ignore:Bitwise inversion")
@pytest.mark.parametrize("function", ROWS_ADDED)
def test_control_flow_has_its_python_meaning(function):
    x = np.random.default_rng(0).integers(-9, 9, (64, 32), np.int8)
    program = xa.kernel(function)
    kernel = xa.compile(program)
    for n in range(-1, 6):
        is_added = np.isin(np.arange(64) // 16, list(ROWS_ADDED[function](n)))
        for run in (program, kernel):
            run(x, n, out := np.zeros((64, 16), np.int32))
            np.testing.assert_array_equal(out, is_added[:, None] * (x.astype(int) @ x[:16].T))


@pytest.mark.filterwarnings("ignore:Bitwise inversion")
@pytest.mark.parametrize(("seeds", "compiles"), [(range(50), False), (range(5), True)])
def test_random_control_flow_agrees_with_its_eager_run(seeds, compiles):
    outcomes = Counter(outcome(each, compiles=compiles) for each in seeds)
    assert outcomes["agrees"] >= 0.9 * len(seeds), outcomes


@pytest.mark.parametrize("make", PROGRAMS)
def test_eager_runs_of_ragged_programs_give_the_kernel_s_bits(make):
    kernel = xa.compile(program := make(random.Random(5), 37).kernel)
    compiled, eager = sample_arguments(kernel), sample_arguments(kernel)
    kernel(*compiled)
    program(*eager)
    for one, other in zip(compiled, eager, strict=True):
        np.testing.assert_array_equal(one, other)


def test_tiles_are_arrays_in_an_eager_run(capsys):
    @xa.kernel
    def shows(x: xa.bf16[3, 2], out: xa.bf16[3, 3]):
        a, acc = xa.load(x[:4], "l0a"), xa.alloc((4, 4), xa.f32)
        xa.mmad(acc, a, xa.load(x[:4].T, "l0b"), first=True)
        print(a.shape, acc[1, :3], (acc * 2).max(), isinstance(acc, np.ndarray))
        xa.store(out[:4, :4], acc)

    x, out = np.arange(6).reshape(3, 2).astype(ml_dtypes.bfloat16), np.zeros((3, 3), "bfloat16")
    shows(x, out)
    assert capsys.readouterr().out == "(4, 2) [ 3. 13. 23.] 82.0 True\n"
    assert out[2].tolist() == [5, 23, 41]
    with pytest.raises(TypeError, match="x holds bfloat16, but the array holds float32"):
        shows(x.astype(np.float32), out)
    with pytest.raises(ValueError, match=r"out has the shape \(3, 3\)"):
        shows(x, out[:2])


def test_the_check_sees_a_translation_that_is_wrong(monkeypatch):
    program = xa.kernel(returns_early)
    assert "run as plain Python" in check(xa.compile(program))
    monkeypatch.setattr(frame._Frame, "_with", lambda self, items, body: self.block(body))
    with pytest.raises(xa.CompileError, match=r"\[mismatch\]"):
        check(xa.compile(xa.kernel(continues_under_when)))


def continues_under_when(x: X, n: xa.i32, out: OUT):
    add_rows(x, out, 0)
    for i in xa.range(16, 64, 16):
        with xa.when(i == 16):
            continue
        add_rows(x, out, i)


CELL = """
import xdsl_ascend as xa
@xa.kernel
def cell(x: xa.i8[16, 32], n: xa.i32):
    if n > 0:
        xa.load(x, "l1")
"""


def test_source_is_found_in_a_notebook_and_on_the_command_line():
    assert "scf.if" in xa.compile(from_cell(CELL, "<cell 1>")["cell"]).ir
    subprocess.run([sys.executable, "-c", f"{CELL}xa.compile(cell)"], check=True)
    exec(compile(CELL, "<nowhere>", "exec"), names := {})
    with pytest.raises(xa.CompileError, match="the source of cell cannot be read"):
        xa.compile(names["cell"])


def test_a_file_is_compiled_again_after_an_edit(tmp_path):
    for text in (CELL, f"# edited\n{CELL}"):
        (path := tmp_path / "kernel.py").write_text(text)
        assert "scf.if" in xa.compile(path).ir


def test_a_helper_that_was_edited_after_its_import_keeps_its_old_meaning(tmp_path):
    (path := tmp_path / "helper.py").write_text("def row():\n    return 16 + 16\n")
    row = runpy.run_path(str(path))["row"]
    path.write_text("def row():\n    return 16 - 16\n")

    @xa.kernel
    def program(x: X, out: OUT):
        add_rows(x, out, row())

    xa.compile(program)(np.ones((64, 32), np.int8), out := np.zeros((64, 16), np.int32))
    assert out[::16, 0].tolist() == [0, 0, 32, 0]


def test_a_debugger_keeps_stepping_past_a_branch_that_is_skipped():
    program, lines = xa.kernel(returns_early), []

    def tracer(frame, event, _):
        if frame.f_code is returns_early.__code__:
            lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
            return tracer
        return None

    outer = sys.gettrace()
    sys.settrace(tracer)
    try:
        program(np.ones((64, 32), np.int8), 1, np.zeros((64, 16), np.int32))
    finally:
        sys.settrace(outer)
    assert 3 in lines and 2 not in lines


def test_an_eager_run_takes_the_spellings_that_the_translation_takes():
    @xa.kernel
    def program(x: xa.i8[16, 64], w: xa.i8[64, 32], bias: xa.i32[32], out: xa.i32[16, 32]):
        staged = xa.load(bias, "l1")
        for j in xa.range(0, 32, step=16):
            acc = xa.alloc((len(x), 16), out.dtype)
            a, b = xa.load(x, "l0a"), xa.load(w[:, j : j + 16], "l0b")
            xa.mmad(acc, a, b, first=True, bias=staged[0, j : j + 16])
            out[:, j : j + 16] = acc

    x, w, bias = np.ones((16, 64), np.int8), np.ones((64, 32), np.int8), np.arange(32, dtype="i4")
    for run in (program, xa.compile(program)):
        run(x, w, bias, out := np.zeros((16, 32), np.int32))
        assert (out == 64 + bias).all()
