"""The register calls of hand-written vector functions, against NumPy and ml_dtypes."""

from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa

SOURCE = Path(__file__).resolve().parents[1] / "lit/host/vector/Inputs/lanes.asc"
CASES = [
    line.split("(")[1].split(",")[0]
    for line in SOURCE.read_text().splitlines()
    if line.lstrip().startswith(("SAME(", "CAST(", "CASE("))
]
KERNEL = xa.load_asc(SOURCE, werror=True)
WORDS = 4096
KEEP_INF, SATURATE_INTEGERS, WRAP_CASTS, IGNORE_SUFFIX = (1 << bit for bit in (48, 53, 59, 60))

f32, f16, bf16 = np.float32, np.float16, ml_dtypes.bfloat16
e4m3, e5m2 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def run(case, dtype, *operands, ctrl=KEEP_INF):
    data, out = np.zeros((3, WORDS), np.uint32), np.zeros(WORDS, np.uint32)
    for row, operand in zip(data, operands, strict=False):
        row[:] = operand.view(np.uint32)
    KERNEL(out, data, CASES.index(case), ctrl)
    return out.view(dtype)


def random(dtype, count=1):
    """Any bits, then for floats moderate values, ties, and every pair of special values."""
    rng = np.random.default_rng(0)
    values = rng.integers(0, 2**32, (count, WORDS), np.uint32).view(dtype)
    if not np.issubdtype(dtype, np.integer):
        values[:, :1024] = rng.normal(0, 30, (count, 1024))
        values[:, 1024:1536] = rng.integers(-600, 600, (count, 512)) / 2
        info = ml_dtypes.finfo(dtype)
        special = np.array([0, -0.0, np.inf, -np.inf, np.nan, info.max, info.tiny, -1], dtype)
        values[:, :64] = [np.tile(special, 8), special.repeat(8), np.tile(special, 8)][:count]
    return values


def assert_same(got, expected):
    got, expected = (np.asarray(each).astype(np.float64) for each in (got, expected))
    np.testing.assert_array_equal(got, expected)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(expected[got == 0]))


def flushed(values):
    return np.where(np.abs(values) < np.finfo(values.dtype).tiny, values * 0, values)


def maximum(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


@pytest.mark.parametrize(
    ("case", "dtype", "reference"),
    [
        ("add_f32", f32, np.add),
        ("mul_f32", f32, np.multiply),
        ("sub_f16", f16, np.subtract),
        ("mul_f16", f16, np.multiply),
        ("mul_bf16", bf16, np.multiply),
        ("max_f32", f32, maximum),
        ("min_i8", np.int8, np.minimum),
        ("mul_i32", np.int32, np.multiply),
        ("mull_high", np.int32, lambda a, b: a.astype(np.int64) * b >> 32),
        ("mul_then_add", f32, lambda a, b: a * b + a),
        ("select_less", f32, lambda a, b: np.where(a < b, a, b)),
        ("rint_f16", f16, lambda a, _: np.rint(a)),
        ("floor_f32", f32, lambda a, _: np.floor(a)),
        ("div_f32", f32, lambda a, b: flushed(flushed(a) / flushed(b))),
        ("sqrt_f16", f16, lambda a, _: np.sqrt(flushed(a))),
        ("exp_f32", f32, lambda a, _: flushed(np.exp(a.astype(np.longdouble)).astype(f32))),
        ("ln_f32", f32, lambda a, _: np.log(flushed(a).astype(np.longdouble)).astype(f32)),
    ],
)
def test_arithmetic(case, dtype, reference):
    a, b = random(dtype, 2)
    assert_same(run(case, dtype, a, b), reference(a, b))


def test_madd_rounds_once():
    rng = np.random.default_rng(1)
    # The product is a tie in f32, and the addend is too small to survive in an f64 sum.
    a, b = (1 + (2 * rng.integers(0, 400, (2, WORDS)) + 1) / 4096).astype(f32)
    c = rng.choice([-(2.0**-80), 2.0**-80], WORDS).astype(f32)
    exact = [
        Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z))
        for x, y, z in zip(a, b, c, strict=True)
    ]
    assert_same(run("madd_f32", f32, a, b, c), [round(each * 2**23) / 2**23 for each in exact])


@pytest.mark.parametrize("ulp", [-1, 1])
def test_ulp_setting_moves_a_quotient(ulp, monkeypatch):
    monkeypatch.setenv("ASCEND_VECTOR_ULP", str(ulp))
    a, b = np.random.default_rng(2).uniform(-9, 9, (2, WORDS)).astype(f32)
    assert_same(run("div_f32", np.int32, a, b), (a / b).view(np.int32) + ulp)


def test_shifts():
    [a], counts = random(np.int32), np.arange(WORDS, dtype=np.int32) % 40
    assert_same(run("shift_right", np.int32, a, counts), a.astype(np.int64) >> counts)
    assert_same(run("shift_left", np.int32, a, counts), (a.astype(np.int64) << counts).astype("i4"))


def test_ctrl_makes_arithmetic_saturate():
    a, b = random(np.int32, 2)
    expected = np.clip(a.astype(np.int64) * b, -(2**31), 2**31 - 1)
    assert_same(run("mul_i32", np.int32, a, b, ctrl=SATURATE_INTEGERS), expected)
    a, b = random(f16, 2)
    assert_same(run("mul_f16", f16, a, b, ctrl=0), np.nan_to_num(a * b))


@pytest.mark.parametrize(
    ("case", "source", "result", "position"),
    [
        ("f32_f16", f32, f16, 0),
        ("f32_bf16_odd", f32, bf16, 1),
        ("f32_e4m3", f32, e4m3, 0),
        ("f32_e5m2_fourth", f32, e5m2, 3),
        ("i32_f32", np.int32, f32, 0),
        ("f16_bf16", f16, bf16, 0),
        ("f16_f32_odd", f16, f32, 1),
        ("e4m3_f32_third", e4m3, f32, 2),
        ("e5m2_f32", e5m2, f32, 0),
        ("i8_f16", np.int8, f16, 0),
        ("i32_u8", np.int32, np.uint8, 0),
    ],
)
def test_cast(case, source, result, position):
    [a] = random(source)
    got = run(case, result, a)
    expected = np.zeros_like(got)
    if got.size > a.size:
        expected[position :: got.size // a.size] = a.astype(result)
    else:
        expected[:] = a[position :: a.size // got.size].astype(result)
    assert_same(got, expected)


def test_directed_roundings_bracket_the_value():
    [a] = random(f32)
    nearest = a.astype(f16)
    down = np.where(nearest > a, np.nextafter(nearest, f16(-np.inf)), nearest)
    up = np.where(nearest < a, np.nextafter(nearest, f16(np.inf)), nearest)
    assert_same(run("f32_f16_down", f16, a)[::2], down)
    assert_same(run("f32_f16_up", f16, a)[::2], up)
    assert_same(run("f32_f16_zero", f16, a)[::2], np.where(np.signbit(a), up, down))
    assert_same(run("f32_f16_to_odd", f16, a)[::2], np.where(down.view("u2") & 1, down, up))


@pytest.mark.parametrize(
    ("case", "ctrl", "saturates"),
    [
        ("f32_f16_sat", KEEP_INF, True),
        ("f32_f16_sat", KEEP_INF | IGNORE_SUFFIX, False),
        ("f32_f16", IGNORE_SUFFIX, True),
    ],
)
def test_ctrl_or_suffix_decides_saturation(case, ctrl, saturates):
    [a] = random(f32)
    expected = np.nan_to_num(a.astype(f16)) if saturates else a.astype(f16)
    assert_same(run(case, f16, a, ctrl=ctrl)[::2], expected)


def test_casts_to_integers():
    [a] = random(f32)
    wide = np.nan_to_num(a.astype(np.float64))
    whole = np.trunc(wide + np.copysign(0.5, wide))
    clamped = np.clip(whole, -(2**31), 2**31 - 1).astype(np.int32)
    assert_same(run("f32_i32_away_sat", np.int32, a), clamped)
    wrapped = np.where(np.isinf(a), clamped, np.fmod(whole, 2**32).astype("i8").astype(np.int32))
    assert_same(run("f32_i32_away_sat", np.int32, a, ctrl=IGNORE_SUFFIX | WRAP_CASTS), wrapped)


def test_int4_is_low_nibble_first():
    [packed] = random(np.int8)
    used = packed.reshape(-1, 256)[:, :64].ravel()
    values = np.stack([used << 4 >> 4, used >> 4], 1).ravel().astype(f16)
    assert_same(run("i4_f16", f16, packed), values)
    assert_same(run("f16_i4", np.int8, values)[::4], used)


def test_reductions():
    a = np.random.default_rng(3).normal(0, 9, (WORDS // 64, 64)).astype(f32)
    sums = a
    while sums.shape[1] > 1:
        sums = sums[:, ::2] + sums[:, 1::2]
    assert_same(run("sum", f32, a.ravel()).reshape(a.shape), np.pad(sums, ((0, 0), (0, 63))))
    got = run("max_of_half_the_lanes", f32, a.ravel()).reshape(a.shape)
    assert_same(got[:, 0], a[:, :32].max(1))
    assert_same(got.view(np.int32)[:, 1], a[:, :32].argmax(1))


def test_deinterleave():
    a, b = random(np.int32, 2)
    both = np.hstack([a.reshape(-1, 64), b.reshape(-1, 64)])
    assert_same(run("odd_lanes", np.int32, a, b), both[:, 1::2].ravel())
