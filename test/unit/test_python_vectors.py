"""Arithmetic on tiles in Python kernels: plain NumPy, the eager run and the compiled kernel."""

import inspect
import math

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.dialect.target.hardware import DEFAULT_SOC, Space
from xdsl_ascend.dialect.target.quant import Scales
from xdsl_ascend.dialect.tile_map import MapOp
from xdsl_ascend.dialect.tiles import AllocOp
from xdsl_ascend.interpreter.numerics.lanes import ULP_VARIABLE
from xdsl_ascend.interpreter.reference.tiles import evaluate_tiles

TYPES = {
    xa.f32: np.float32,
    xa.f16: np.float16,
    xa.bf16: ml_dtypes.bfloat16,
    xa.e5m2: ml_dtypes.float8_e5m2,
    xa.i32: np.int32,
    xa.i8: np.int8,
    xa.u8: np.uint8,
}
M, ROWS, COLUMNS = "m", 11, 70
F32, I32 = xa.f32[16, 64], xa.i32[16, 64]


def widened(array):
    """As the references hold it."""
    is_narrow_float = isinstance(array, np.ndarray) and array.dtype.kind not in "iu"
    return array.astype(np.float32) if is_narrow_float else array


def bounds_of(program, arguments):
    """The last argument's, from the function and from its tile IR."""
    given = [*map(widened, arguments)]
    (original,), report = kernels_of(program.translate(DEFAULT_SOC)), Report()
    in_ir = evaluate_tiles(original, given, {}, Scales.NEAREST, report)
    report.raise_if_failed()
    return [each[len(given) - 1] for each in (program.bounds(given, Scales.NEAREST), in_ir)]


def assert_gives(expected, program, *inputs):
    """Four ways: eager, compiled, and both evaluations with bounds."""
    for run in (program, xa.compile(program)):
        run(*inputs, out := np.zeros_like(expected))
        np.testing.assert_array_equal(widened(out), widened(expected))
    for bounds in bounds_of(program, [*inputs, np.zeros_like(expected)]):
        assert bounds.holds(widened(expected)).all()
        assert bounds.is_inexact().mean() < 0.1


def ops_of(program, kind):
    return [op for op in program.translate(DEFAULT_SOC).walk() if isinstance(op, kind)]


class Ours:
    where, maximum, minimum, clip = map(staticmethod, (xa.where, xa.maximum, xa.minimum, xa.clip))
    rint, floor, ceil = map(staticmethod, (xa.rint, xa.floor, xa.ceil))

    @staticmethod
    def cast(x, dtype):
        return x.astype(dtype)


class Plain:
    where, maximum, minimum = map(staticmethod, (np.where, np.maximum, np.minimum))
    rint, floor, ceil = map(staticmethod, (np.rint, np.floor, np.ceil))

    @staticmethod
    def clip(x, low, high):
        return np.minimum(np.maximum(x, low), high)

    @staticmethod
    def cast(x, dtype):
        if dtype.element.is_float:
            return x.astype(np.float32).astype(TYPES[dtype])
        if x.dtype.kind not in "iub":
            limits = np.iinfo(TYPES[dtype])
            x = np.nan_to_num(x.astype(float)).clip(limits.min, limits.max)
        return x.astype(TYPES[dtype])


ON_NUMBERS = [
    lambda lib, x, y: x + y,
    lambda lib, x, y: y - x,
    lambda lib, x, y: x * y,
    lambda lib, x, y: 3 - x,
    lambda lib, x, y: -x,
    lambda lib, x, y: abs(x),
    lambda lib, x, y: x**2,
    lambda lib, x, y: lib.maximum(x, y),
    lambda lib, x, y: lib.clip(x, y, 100),
    lambda lib, x, y: lib.where(x < y, x, y),
    lambda lib, x, y: lib.where(~(x >= y) | (x == 2), y, x),
    lambda lib, x, y: x * ((x != y) & (y <= 5) ^ (x > 1)),
    lambda lib, x, y: x - x.max(axis=1, keepdims=True),
    lambda lib, x, y: x + x.min(axis=-1, keepdims=True),
]
ON_FLOATS = [
    lambda lib, x, y: x / y,
    lambda lib, x, y: 0.75 * x,
    lambda lib, x, y: lib.rint(x),
    lambda lib, x, y: lib.floor(x) + lib.ceil(y),
]
ON_INTEGERS = [
    lambda lib, x, y: (x & y) ^ ~x | 9,
    lambda lib, x, y: x << y,
    lambda lib, x, y: x >> y,
    lambda lib, x, y: (x << 3) >> 1,
]


def random_array(random, dtype, shape):
    numbers = random.normal(size=shape) * random.choice([2, 10, 300], shape)
    if not dtype.element.is_float:
        return numbers.astype(np.int64).astype(TYPES[dtype])
    if numbers.size > 100:
        numbers.flat[:6] = np.nan, np.inf, -np.inf, 2.5, 2.0**31, -3e9
    return numbers.astype(TYPES[dtype])


def sample(choices, random):
    return choices[random.integers(len(choices))]


@pytest.mark.parametrize("seed", range(16))
@np.errstate(all="ignore")
def test_random_expressions_agree_with_numpy(seed):
    random = np.random.default_rng(seed)
    first, second, third, last = (sample([*TYPES], random) for _ in range(4))
    steps = []
    for dtype in (first, sample([*TYPES], random)):
        ops = ON_NUMBERS + 2 * (ON_FLOATS if dtype.element.is_float else ON_INTEGERS)
        steps += [(dtype, sample(ops, random), random.integers(3)) for _ in range(3)]

    def formula(lib, *operands):
        x = operands[0]
        for dtype, op, other in steps:
            # ml_dtypes widens beside a Python number, so each result is rounded again.
            x = lib.cast(op(lib, lib.cast(x, dtype), lib.cast(operands[other], dtype)), dtype)
        return lib.cast(x, last)

    @xa.kernel
    def program(
        x: first[ROWS, COLUMNS], row: second[COLUMNS], column: third[ROWS], out: last[ROWS, COLUMNS]
    ):
        for i in xa.grid(ROWS, 8):
            out[i : i + 8, :96] = formula(Ours, x[i : i + 8, :96], row[:96], column[i : i + 8].T)

    x, row, column = map(
        random_array, [random] * 3, (first, second, third), ((ROWS, COLUMNS), COLUMNS, ROWS)
    )
    assert_gives(formula(Plain, x, row, column[:, None]), program, x, row, column)


ERF = np.vectorize(math.erf)
FUNCTIONS = {
    xa.exp: np.exp,
    xa.log: np.log,
    xa.erf: ERF,
    xa.tanh: np.tanh,
    xa.sqrt: np.sqrt,
    xa.rsqrt: lambda x: x**-0.5,
    xa.sigmoid: lambda x: 1 / (1 + np.exp(-x)),
    xa.silu: lambda x: x * (1 + np.tanh(x / 2)) / 2,
    xa.gelu: lambda x: x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2,
}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda each: each.__name__)
@np.errstate(all="ignore")
def test_bounds_of_functions_are_tight_and_hold_whichever_way_the_chip_errs(function, monkeypatch):
    @xa.kernel
    def program(x: F32, out: F32):
        out[...] = function(x)

    x = np.random.default_rng(0).uniform(-6, 6, (16, 64)).astype(np.float32)
    x[0, :8] = 0, 1, 1e-42, -1e-40, -95, -87.5, 88, 1e-20
    exact, compiled = FUNCTIONS[function](x.astype(float)), xa.compile(program)
    program(x, out := np.zeros_like(x))
    np.testing.assert_allclose(out, exact, rtol=3e-7, atol=3e-7)
    for bounds in bounds_of(program, [x, out]):
        # Far to the left, GELU multiplies the error of erf by x / 2.
        slack = 2e-6 * np.maximum(abs(exact), abs(x) / 2) + 2.0**-126
        assert not any((abs(end - exact) > slack).any() for end in bounds.ends)
        assert (np.isfinite(bounds.ends) == np.isfinite(exact)).all()
        for ulp in ("-1", "0", "1"):
            monkeypatch.setenv(ULP_VARIABLE, ulp)
            compiled(x, out)
            assert bounds.holds(out).all()


def test_a_float_sum_lies_in_its_bounds_and_ends_at_the_edge():
    @xa.kernel
    def program(x: xa.f32[ROWS, COLUMNS], out: xa.f32[ROWS]):
        out[:16] = (x[:16, :128] + 1).sum(axis=1)

    x = np.random.default_rng(0).normal(size=(ROWS, COLUMNS)).astype(np.float32)
    xa.compile(program)(x, out := np.zeros(ROWS, np.float32))
    for bounds in bounds_of(program, [x, out]):
        assert bounds.holds(out).all() and bounds.holds((x + 1).sum(axis=1)).all()
        assert (bounds.high - bounds.low).max() < 1e-3


X = np.arange(16 * 64, dtype=np.int32).reshape(16, 64) % 37 - 18


def test_a_sum_of_narrow_floats_does_not_overflow():
    @xa.kernel
    def program(x: xa.f16[4, 128], out: xa.f32[4]):
        out[:] = x.sum(axis=1)

    assert_gives(np.full(4, 128000, np.float32), program, np.full((4, 128), 1000, np.float16))


def test_columns_are_summed_over_a_run_time_number_of_rows():
    @xa.kernel
    def program(x: xa.i32[M, 40], out: xa.i32[40]):
        (total := xa.alloc((1, 40), xa.i32, "ub"))[...] = 0
        for i in xa.range(x.shape[0]):
            total[...] = total + x[i]
        out[:] = total

    x = np.arange(200, dtype=np.int32).reshape(5, 40)
    assert_gives(x.sum(axis=0, dtype=np.int32), program, x)


def test_scalars_stand_on_either_side():
    @xa.kernel
    def program(x: I32, gains: xa.f32[2], gain: xa.f32, n: xa.i32, out: F32):
        for i in xa.range(0, 16, 8):
            y = (n * x[i : i + 8] - i + (n > x[i : i + 8]) + (n == x[i : i + 8])).astype(xa.f32)
            out[i : i + 8] = gain * y + (i + 1) / (y + gains[1]) + np.float32(2) * y * (gain == y)
            out[i : i + 8] -= gain != y

    i = np.arange(16)[:, None] // 8 * 8
    y = (3 * X - i + (X <= 3)).astype(np.float32)
    expected = 6 * y + (i + 1).astype(np.float32) / (y + 0.25) + 2 * y * (y == 6) - (y != 6)
    assert_gives(expected, program, X, np.float32([9, 0.25]), 6.0, 3)


def test_a_result_keeps_the_values_that_a_tile_had():
    @xa.kernel
    def program(x: I32, out: xa.i32[3, 16, 64]):
        tile = xa.load(x, "ub")
        doubled = tile * 2
        for k in xa.range(3):
            out[k] = doubled + tile
            tile[...] = tile + 1

    assert_gives(np.stack([3 * X + k for k in range(3)]), program, X)
    assert len(ops_of(program, MapOp)) == 3, "only the first reading of the tile needs a copy"


def test_a_tile_carries_a_maximum_through_a_loop():
    @xa.kernel
    def program(x: xa.i32[16, 64], out: xa.i32[16]):
        peaks = xa.alloc((16, 1), xa.i32, "ub")
        peaks[...] = -100
        for j in xa.range(0, 64, 24):
            peaks[...] = xa.maximum(peaks, (x[:, j : j + 24] - j).max(axis=1)[:, None])
        out[:, None] = peaks

    assert_gives((X - np.arange(64, dtype=np.int32) // 24 * 24).max(axis=1), program, X)


def test_results_go_to_the_cube_and_back():
    @xa.kernel
    def program(x: I32, w: xa.i8[32, 64], out: xa.i32[16, 32]):
        acc = xa.alloc((16, 32), xa.i32)
        a, w_l1 = xa.load((x * 3).astype(xa.i8), "l0a"), xa.load(w >> 1, "l1")
        xa.mmad(acc, a, xa.load(w_l1.T, "l0b"), first=True)
        out[...] = acc - acc.min(axis=1)

    w = np.random.default_rng(0).integers(-128, 128, (32, 64), np.int8)
    sums = (3 * X) @ (w.T >> 1)
    assert_gives(sums - sums.min(axis=1, keepdims=True), program, X, w)


def test_a_window_is_copied_or_filled():
    @xa.kernel
    def program(x: I32, out: xa.i32[24, 64]):
        out[:16] = x
        out[16:] = 7

    assert_gives(np.concatenate([X, np.full((8, 64), 7, np.int32)]), program, X)


@pytest.mark.parametrize(
    ("rows", "buffers", "expected"),
    [(64, None, [2, 2]), (160, None, [2, 1]), (224, None, [1, 1]), (64, 3, [3, 2])],
)
def test_tiles_in_a_loop_get_second_buffers_while_there_is_room(rows, buffers, expected):
    @xa.kernel
    def program(x: xa.f32[M, 256], out: xa.f32[M, 256]):
        for i in xa.grid(x.shape[0], rows):
            out[i : i + rows] = xa.gelu(xa.load(x[i : i + rows], "ub", buffers=buffers)) + 1

    assert len(ops_of(program, MapOp)) == 1
    assert [op.buffers for op in ops_of(program, AllocOp) if op.tile.space is Space.UB] == expected
    xa.compile(program)


def mixes_types(x: F32, n: I32):
    return x + n  # convert the i32 with .astype(xa.f32)


def scales_integers(n: I32):
    return n * 0.5  # a tile of i32 cannot meet a float


def divides_integers(n: I32):
    return n / n  # / cannot take a tile of i32


def takes_gelu_of_integers(n: I32):
    return xa.gelu(n)  # xa.gelu cannot take a tile of i32


def exceeds_a_type(x: xa.i8[16, 64]):
    return x + 200  # 200 does not fit i8


def forgets_a_column(x: F32, s: xa.f32[16]):
    return x * s[:16]  # tiles of 16 x 64 and 1 x 16 do not broadcast


def reduces_columns(x: F32):
    return x.sum(axis=0)  # write .sum(axis=1)


def branches_on_a_mask(x: F32):
    return max(x, 0)  # use xa.where, xa.maximum


def chooses_by_numbers(x: F32):
    return xa.where(x, x, 0)  # xa.where needs a mask


def reads_l1(x: xa.f16[16, 64]):
    return xa.load(x, "l1") + 1  # the vector cores cannot read a tile in L1


def calls_numpy(x: F32):
    return np.exp(x + 1)  # such as xa.exp


def gives_a_result_an_epilogue(x: F32, out: F32):
    xa.store(out, x + 1, relu=True)  # only an accumulator takes an epilogue


def stores_to_another_size(x: F32, out: F32):
    out[:8] = x + 1  # a 16 x 64 tile is stored to 8 x 64


def slices_a_tile_in_ub(x: F32):
    return xa.load(x, "ub")[:8] + 1  # must be all of a tile in UB


def carries_a_result(x: F32):
    total = x * 0
    for _ in xa.range(4):
        total += x  # write tile[...] = value


def keeps_a_result_past_its_loop(x: F32, out: F32):
    for _ in xa.range(4):
        y = x + 1
    out[...] = y  # outside the loop


def adds_a_short_chunk(x: F32):
    (total := xa.alloc((16, 48), xa.f32, "ub"))[...] = 0
    for j in range(0, 64, 48):
        total[...] = total + x[:, j : j + 48]  # reduce each chunk first


def inverts_a_scale(x: F32, scale: xa.f32):
    return x * (1 / scale)  # apply each to the tile


def adds_chunks_of_two_widths(x: F32):
    (x[:, :48] + x[:, 48:96]).sum(axis=1)  # 16 x 16 and 16 x 48 elements


@pytest.mark.parametrize(
    "function",
    [
        *(mixes_types, scales_integers, divides_integers, takes_gelu_of_integers, exceeds_a_type),
        *(forgets_a_column, reduces_columns, branches_on_a_mask, chooses_by_numbers, reads_l1),
        *(calls_numpy, gives_a_result_an_epilogue, stores_to_another_size, slices_a_tile_in_ub),
        *(carries_a_result, keeps_a_result_past_its_loop, adds_a_short_chunk),
        *(adds_chunks_of_two_widths, inverts_a_scale),
    ],
)
def test_a_mistake_is_refused_at_its_line(function):
    lines, first = inspect.getsourcelines(function)
    with pytest.raises(xa.CompileError) as refusal:
        xa.compile(xa.kernel(function))
    assert f"{__file__}:{first + len(lines) - 1}:" in str(refusal.value).splitlines()[0]
    assert lines[-1].partition("# ")[2].strip() in str(refusal.value)
