"""Tile programs whose windows depend on the launch: what is refused, when, and at which line."""

import itertools
import re

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.passes.verify import requirements
from xdsl_ascend.tools.crosscheck import check


def multiply(a, b):
    acc = xa.alloc((32, 32), xa.i32)
    xa.mmad(acc, xa.load(a, "l0a"), xa.load(b, "l0b"), first=True)
    return acc


def window_kernel(moved):
    """One index of one window is the argument `at`."""

    @xa.kernel
    def windows(x: xa.i8[3, 96, 96], w: xa.i8[96, 96], at: xa.i32, out: xa.i32[2, 96, 96]):
        names = "batch", "row", "k", "column", "out_batch", "out_row", "out_column"
        e, i, k, j, f, r, c = (at if each == moved else 0 for each in names)
        acc = multiply(x[e, i : i + 32, k : k + 32], w[k : k + 32, j : j + 32])
        xa.store(out[f, r : r + 32, c : c + 32], acc)

    return xa.compile(windows)


@pytest.mark.parametrize(
    ("moved", "size"),
    [
        *[("batch", 3), ("row", 96), ("k", 96), ("column", 96)],
        *[("out_batch", 2), ("out_row", 96), ("out_column", 96)],
    ],
)
def test_a_window_must_start_inside_its_source_on_every_axis(moved, size):
    kernel = window_kernel(moved)
    x, w = np.ones((3, 96, 96), np.int8), np.ones((96, 96), np.int8)
    for at in (0, size - 1):
        kernel(x, w, at, out := np.zeros((2, 96, 96), np.int32))
        assert out.max() == (1 if moved == "k" and at else 32)
    line = "xa.store" if moved.startswith("out") else "xa.mmad"
    for at in (-1, size):
        with pytest.raises(xa.CompileError, match=rf"at = {at} breaks .*\n.*{line}"):
            kernel(x, w, at, out)


def test_a_static_window_at_the_very_edge_is_an_error():
    def program(stop):
        @xa.kernel
        def pages(x: xa.i8[32, 64], w: xa.i8[64, 32], out: xa.i32[96, 32]):
            for k in xa.range(0, stop, 32):
                xa.store(out[k : k + 32], multiply(x[:, k : k + 32], w[k : k + 32]))

        return pages

    xa.compile(program(64))
    with pytest.raises(xa.CompileError, match="first column in 'x' is 64, on an axis of size 64"):
        xa.compile(program(96))


@pytest.mark.parametrize("is_required", [False, True])
def test_a_sum_over_no_k_names_the_size(is_required):
    @xa.kernel
    def short(x: xa.i8[32, "k"], w: xa.i8["k", 32], out: xa.i32[32, 32]):
        if is_required:
            xa.require(w.shape[0] > 0, "k is not 0")
        xa.store(out, multiply(x[:, :64], w[:64]))

    x, out = np.ones((32, 0), np.int8), np.zeros((32, 32), np.int32)
    message = "k = 0 breaks this requirement: k is not 0" if is_required else "K .* when k = 0"
    with pytest.raises(xa.CompileError, match=message):
        xa.compile(short)(x, x.T, out)


def test_one_tile_of_run_time_rows_needs_a_row():
    @xa.kernel
    def decode(x: xa.i8["m", 32], w: xa.i8[32, 32], out: xa.i32["m", 32]):
        xa.store(out[:32], multiply(x[:32], w))

    kernel = xa.compile(decode)
    assert "m >= 1" in kernel.source and "agrees" in check(kernel)


def batched(overlap=0, short=0):
    @xa.kernel
    def products(x: xa.i8["b", "m", 32], w: xa.i8["b", 32, "n"], out: xa.i32["b", "m", "n"]):
        batch, rows, columns = out.shape
        for e, i, j in xa.grid([batch + short, rows, columns], [1, 32, 32 - overlap], blocks=4):
            xa.store(
                out[e, i : i + 32, j : j + 32], multiply(x[e, i : i + 32], w[e, :, j : j + 32])
            )

    return xa.compile(products)


def test_a_grid_of_three_run_time_sizes_is_proved():
    rng = np.random.default_rng(0)
    x, w = rng.integers(-9, 9, (3, 70, 32), np.int8), rng.integers(-9, 9, (3, 32, 45), np.int8)
    batched()(x, w, out := np.zeros((3, 70, 45), np.int32))
    np.testing.assert_array_equal(out, x.astype(np.int32) @ w)


@pytest.mark.parametrize(("fault", "kind"), [("overlap", "race"), ("short", "out-of-bounds")])
def test_its_faulty_twins_are_errors(fault, kind):
    with pytest.raises(xa.CompileError, match=rf"\[{kind}\]"):
        batched(**{fault: 1})


@xa.kernel
def from_row(x: xa.i8["t", 32], w: xa.i8[32, 32], start: xa.i32, out: xa.i32["m", 32]):
    for (i,) in xa.grid([out.shape[0]], [32], blocks=2):
        xa.store(out[i : i + 32], multiply(x[start + i : start + i + 32], w))


def test_requirements_refuse_exactly_the_launches_that_fault():
    kernel, w = xa.compile(from_row), np.ones((32, 32), np.int8)
    for t, m, start in itertools.product((0, 1, 33, 97), (0, 1, 32, 33, 97), (-1, 0, 1, 32, 96)):
        arguments = np.ones((t, 32), np.int8), w, start, np.zeros((m, 32), np.int32)
        if all(0 <= start + i < t for i in range(0, m, 32)):
            kernel(*arguments)
        else:
            with pytest.raises(xa.CompileError, match=r"\[requirement\]"):
                kernel(*arguments)


def test_stored_ir_gains_no_second_requirement():
    text = xa.compile(from_row).ir
    assert xa.compile(text).ir == text


def test_the_launcher_refuses_what_the_kernel_call_does(tmp_path):
    main = """
    int main() {
        aclInit(nullptr);
        aclrtSetDevice(0);
        void* p[3];
        for (void*& each : p) aclrtMalloc(&each, 1 << 16, ACL_MEM_MALLOC_HUGE_FIRST);
        for (void* each : p) aclrtMemset(each, 1 << 16, 0, 1 << 16);
        const auto launch = [&](int start) {
            return launch_from_row(
                nullptr, (int8_t*)p[0], (int8_t*)p[1], start, (int32_t*)p[2], 64, 32);
        };
        const bool is_right = launch(63) == ACL_SUCCESS && launch(64) == ACL_ERROR_INVALID_PARAM
            && launch(-1) == ACL_ERROR_INVALID_PARAM;
        return aclrtSynchronizeDevice() + !is_right;
    }"""
    (tmp_path / "k.asc").write_text(xa.compile(from_row).source + main)
    assert run_program(tmp_path / "k.asc", report := Report(), portable=True) == 0, str(report)


def requirements_of(program):
    text = xa.compile(program).ir
    return set(re.findall(r'ascend.require %\w+, "(.*?) \((?:against|so that)', text))


def test_a_grid_of_four_run_time_sizes_is_proved():
    def program(overlap):
        @xa.kernel
        def heads(x: xa.i8["b", "h", "m", 32], w: xa.i8[32, "n"], out: xa.i32["b", "h", "m", "n"]):
            for e, h, i, j in xa.grid(out.shape, [1, 1, 32 - overlap, 32]):
                acc = multiply(x[e, h, i : i + 32], w[:, j : j + 32])
                xa.store(out[e, h, i : i + 32, j : j + 32], acc)

        return heads

    assert "b * h <= 2147483647" in requirements_of(program(0))
    with pytest.raises(xa.CompileError, match=r"\[race\]"):
        xa.compile(program(1))


def test_a_kernel_past_the_budget_is_unproved(monkeypatch):
    monkeypatch.setattr(requirements, "_BUDGET", 100)
    with pytest.raises(xa.CompileError, match=r"solver's budget allows \[unproved\]"):
        xa.compile(from_row)
    assert "ascend.require" not in xa.compile(from_row, allow_unproved=True).ir


@pytest.mark.parametrize("pins", ["", "option", "attribute"])
def test_past_the_budget_a_pinned_schedule_is_named_in_the_fix(monkeypatch, pins):
    monkeypatch.setattr(requirements, "_BUDGET", 0)
    attribute = ", schedule = #ascend.schedule<tile = 32x32>" * (pins == "attribute")
    source = f"""
    func.func @k(%a: memref<?x64xi8> {{ascend.dims = ["m"]}}, %b: memref<64x64xi8>,
                 %out: memref<?x64xi32> {{ascend.dims = ["m"]}})
        attributes {{ascend.core = #ascend.core<aic>}} {{
      ascend.matmul %a, %b into %out{attribute}
      return
    }}"""
    with pytest.raises(xa.CompileError, match="solver's budget") as caught:
        xa.compile(source, schedule=xa.Schedule(tile=(32, 32)) if pins == "option" else None)
    assert ("fix: remove pins from the schedule; or make" in str(caught.value)) == bool(pins)


def test_a_counter_times_a_scalar_is_extreme_at_the_counters_ends():
    @xa.kernel
    def strided(x: xa.i8["m", 32], w: xa.i8[32, 32], s: xa.i32, out: xa.i32[128, 32]):
        for i in xa.range(0, 4, 1):
            xa.store(out[32 * i : 32 * i + 32], multiply(x[i * s : i * s + 32], w))

    assert requirements_of(strided) == {"s >= 0", "3 * s <= m - 1"}


def test_a_scalar_divisor_keeps_its_quotient_in_bounds():
    @xa.kernel
    def grouped(x: xa.i8[8, 32, 32], w: xa.i8[4, 32, 32], s: xa.i32, out: xa.i32[8, 32, 32]):
        for (h,) in xa.grid([8], [1]):
            xa.store(out[h], multiply(x[h], w[h // s]))

    assert requirements_of(grouped) == {"s >= 2"}


def test_a_scalar_may_not_leave_a_sum_without_terms():
    @xa.kernel
    def shifted(x: xa.i8[32, 256], w: xa.i8[256, 32], s: xa.i32, out: xa.i32[32, 32]):
        acc = xa.alloc((32, 32), xa.i32)
        for k in xa.range(0, 64, 32):
            a, b = x[:, k + s : k + s + 32], w[k + s : k + s + 32]
            xa.mmad(acc, xa.load(a, "l0a"), xa.load(b, "l0b"), first=k == 0)
        xa.store(out, acc)

    assert requirements_of(shifted) == {"s >= 0", "s <= 255"}


def test_a_scalar_may_not_leave_a_window_empty():
    @xa.kernel
    def rows(x: xa.i8[128, 32], w: xa.i8[32, 32], s: xa.i32, t: xa.i32, out: xa.i32[128, 32]):
        end = xa.minimum(s + 32, t)
        xa.store(out[s:end], multiply(x[s:end], w))

    assert requirements_of(rows) == {"s >= 0", "s <= 127", "s <= t - 1"}


def test_requirements_on_a_grid_refuse_exactly_the_launches_that_fault():
    @xa.kernel
    def flat(x: xa.i8["b", "m", 32], w: xa.i8[32, 32], out: xa.i32["n", 32]):
        for e, i in xa.grid(x.shape[:2], [1, 32], blocks=2):
            first, end = e * x.shape[1] + i, (e + 1) * x.shape[1]
            xa.store(out[first : xa.minimum(first + 32, end)], multiply(x[e, i : i + 32], w))

    kernel, w = xa.compile(flat), np.ones((32, 32), np.int8)
    for b, m, n in itertools.product((0, 1, 3), (0, 1, 33), (0, 2, 3, 98, 99)):
        arguments = np.ones((b, m, 32), np.int8), w, np.zeros((n, 32), np.int32)
        if all(e * m + i < n for e in range(b) for i in range(0, m, 32)):
            kernel(*arguments)
        else:
            with pytest.raises(xa.CompileError, match=r"\[requirement\]"):
                kernel(*arguments)


@pytest.mark.parametrize("is_around", [False, True])
def test_only_a_loop_that_the_fault_follows_is_said_to_be_empty(is_around):
    @xa.kernel
    def program(x: xa.i8[32, "k"], w: xa.i8["k", 32], out: xa.i32[32, 32]):
        acc = xa.alloc((32, 32), xa.i32)
        for k in xa.range(0, w.shape[0], 32):
            a, b = x[:, k : k + 32], w[k : k + 32]
            xa.mmad(acc, xa.load(a, "l0a"), xa.load(b, "l0b"), first=k == 0)
        xa.store(out, acc)

    @xa.kernel
    def one_tile(x: xa.i8["m", 32], w: xa.i8[32, 32], out: xa.i32["m", 32]):
        for (i,) in xa.grid([out.shape[0]], [32], blocks=4):
            xa.store(out[i + 1 : i + 33], multiply(x[i : i + 32], w))

    with pytest.raises(xa.CompileError, match=r"when (k = 0|m = 1)") as error:
        xa.compile(one_tile if is_around else program)
    assert ("runs zero times" in str(error.value)) != is_around
    assert "xa.require" in str(error.value)
