"""Under the default policy a store multiplies by all the bits of its scale, wherever it goes."""

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa

TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "i8": np.int8,
    "u8": np.uint8,
    "i4": ml_dtypes.int4,
}
M, K = "m", 32
SCALE = np.float32(0.0123)


def operands(m, n, dtype=np.int8):
    rng = np.random.default_rng(m * n)
    x, w = (rng.integers(-50, 50, shape).astype(dtype) for shape in ((m, K), (K, n)))
    return x, w, rng.uniform(-0.02, 0.02, n).astype(np.float32)


def stored(x, w, scale, out, offset=0, slope=None):
    """The store's formula in NumPy alone."""
    sums = (x.astype(np.float64) @ w.astype(np.float64)).astype(np.float32)
    y = sums * scale if slope is None else sums * np.where(sums < 0, slope * scale, scale)
    if out[0] not in "iu":
        return y.astype(TYPES[out])
    limits, reach = ml_dtypes.iinfo(TYPES[out]), 16 if out == "i4" else 256
    whole = np.rint(np.nan_to_num(y)).clip(-reach, reach - 1) + offset
    return whole.clip(limits.min, limits.max).astype(TYPES[out])


def product(x, w, shape, dtype=xa.i32):
    acc = xa.alloc(shape, dtype)
    xa.mmad(acc, xa.load(x, "l0a"), xa.load(w, "l0b"), first=True)
    return acc


def check(function, inputs, expected, start=0):
    """The eager run and the compiled kernel both give `expected`. Returns the kernel."""
    kernel = xa.compile(function)
    for run in (function, kernel):
        run(*inputs, out := np.full(expected.shape, start).astype(expected.dtype))
        np.testing.assert_array_equal(out.astype(np.float32), expected.astype(np.float32))
    return kernel


@pytest.mark.parametrize(
    ("operand", "result"),
    [("i8", each) for each in ("f16", "bf16", "i8", "u8", "i4")] + [("f16", e) for e in TYPES],
)
def test_each_type_with_a_scale_for_each_column(operand, result):
    a, y, sums = getattr(xa, operand), getattr(xa, result), xa.i32 if operand == "i8" else xa.f32
    offset = {"i8": 3, "u8": -20, "i4": -2}.get(result, 0)

    @xa.kernel
    def layer(x: a[M, K], w: a[K, 100], s: xa.f32[100], out: y[M, 100]):
        for i, j in xa.grid(out.shape, (32, 64)):
            acc = product(x[i : i + 32], w[:, j : j + 64], (32, 64), sums)
            xa.store(out[i : i + 32, j : j + 64], acc, scale=s[j : j + 64], offset=offset)

    x, w, s = operands(33, 100, TYPES[operand])
    if operand == "f16":
        x[0, 0], x[1, 0] = np.nan, np.inf
    with np.errstate(all="ignore"):
        check(layer, (x, w, s), stored(x, w, s, result, offset))


@pytest.mark.parametrize("rows", [1, 21])
@pytest.mark.parametrize("kind", ["constant", "scalar", "entry"])
def test_one_scale_with_a_leak_and_a_run_time_offset(kind, rows):
    @xa.kernel
    def layer(
        x: xa.i8[rows, K], w: xa.i8[K, 40], s: xa.f32, t: xa.f32[2], z: xa.i32, out: xa.i8[rows, 40]
    ):
        scale = {"constant": float(SCALE), "scalar": s, "entry": t[1]}[kind]
        xa.store(out, product(x, w, (rows, 40)), scale=scale, leaky_relu=0.3, offset=z)

    x, w, _ = operands(rows, 40)
    expected = stored(x, w, SCALE, "i8", -7, np.float32(0.3))
    check(layer, (x, w, SCALE, np.float32([1, SCALE]), -7), expected)


@pytest.mark.parametrize("scale", [0.375, 0.0123])
def test_only_a_scale_that_fits_stays_on_the_cube_and_both_saturate(scale):
    @xa.kernel
    def layer(x: xa.i8[16, K], w: xa.i8[K, 16], b: xa.i32[16], out: xa.f16[16, 16]):
        acc = xa.alloc((16, 16), xa.i32)
        xa.mmad(acc, xa.load(x, "l0a"), xa.load(w, "l0b"), first=True, bias=b)
        xa.store(out, acc, scale=scale, relu=True)

    x, w, _ = operands(16, 16)
    bias = np.int32([2**30, 0] * 8)
    y = np.maximum(x.astype(np.int32) @ w + bias, 0).astype(np.float32) * np.float32(scale)
    source = check(layer, (x, w, bias), y.clip(max=65504).astype(np.float16)).source
    assert ("asc_set_l0c_copy_prequant" in source) == (scale == 0.375)
    assert ("__simd_vf__" in source) == (scale != 0.375)


@pytest.mark.parametrize("transposed", [False, True])
def test_an_accumulator_that_fills_l0c_goes_in_strips(transposed):
    shape = (300, 270) if transposed else (270, 300)

    @xa.kernel
    def layer(x: xa.f16[270, K], w: xa.f16[K, 300], s: xa.f32[300], out: xa.f32[shape]):
        for i, j in xa.grid((270, 300), (256, 256)):
            rows, columns = slice(i, i + 256), slice(j, j + 256)
            acc = product(x[rows], w[:, columns], (256, 256), xa.f32)
            window = out[columns, rows].T if transposed else out[rows, columns]
            xa.store(window, acc, scale=s[columns])

    x, w, s = operands(270, 300, np.float16)
    expected = stored(x, w, s, "f32")
    check(layer, (x, w, s), expected.T if transposed else expected)


@pytest.mark.parametrize("first", [0.5, 0.3])
def test_stores_to_one_window_keep_their_order_on_either_kind_of_core(first):
    @xa.kernel
    def layer(x: xa.i8[21, K], w: xa.i8[K, 40], s: xa.f32, out: xa.f16[21, 40]):
        acc = product(x, w, (21, 40))
        xa.store(out, acc, scale=first)
        xa.store(out, acc, scale=s, accumulate=True)
        xa.store(out, acc, scale=0.25, accumulate=True)

    x, w, _ = operands(21, 40)
    parts = [stored(x, w, np.float32(each), "f16") for each in (first, SCALE, 0.25)]
    check(layer, (x, w, SCALE), parts[0] + parts[1] + parts[2], start=9)


def test_stores_that_overlap_in_other_rows_keep_their_order():
    @xa.kernel
    def layer(x: xa.i8[32, K], w: xa.i8[K, 40], out: xa.f16[40, 40]):
        acc = product(x, w, (32, 40))
        xa.store(out[:32], acc, scale=0.3)
        xa.store(out[8:], acc, scale=0.7)

    x, w, _ = operands(32, 40)
    first, second = (stored(x, w, np.float32(each), "f16") for each in (0.3, 0.7))
    check(layer, (x, w), np.vstack([first[:8], second]))


@pytest.mark.parametrize("memory", ["l1", "gm"])
def test_a_result_is_handed_on_to_the_next_multiply(memory):
    @xa.kernel
    def layers(
        x: xa.i8[50, K],
        w: xa.i8[K, 80],
        s: xa.f32[80],
        v: xa.i8[80, 16],
        room: xa.i8[50, 80],
        out: xa.i32[50, 16],
    ):
        for i in xa.grid(50, 32):
            hidden = xa.alloc((32, 80), xa.i8, "l1") if memory == "l1" else None
            for j in xa.range(0, 80, 32):
                acc = product(x[i : i + 32], w[:, j : j + 32], (32, 32))
                part = hidden[:, j : j + 32] if memory == "l1" else room[i : i + 32, j : j + 32]
                xa.store(part, acc, scale=s[j : j + 32])
            out[i : i + 32] = product(hidden if memory == "l1" else room[i : i + 32], v, (32, 16))

    x, w, s = operands(50, 80)
    v, room = np.arange(80 * 16).reshape(80, 16).astype(np.int8), np.zeros((50, 80), np.int8)
    check(layers, (x, w, s, v, room), stored(x, w, s, "i8").astype(np.int32) @ v)


@pytest.mark.parametrize("part", [(32, 64), (32, 32), (16, 64)])
def test_a_tile_in_ub_is_filled_whole_or_in_parts(part):
    @xa.kernel
    def layer(x: xa.i8[32, K], w: xa.i8[K, 64], s: xa.f32[64], out: xa.f16[32, 64]):
        tile = xa.alloc((32, 64), xa.f16, "ub")
        for i in xa.range(0, 32, part[0]):
            for j in xa.range(0, 64, part[1]):
                rows, columns = slice(i, i + part[0]), slice(j, j + part[1])
                acc = product(x[rows], w[:, columns], part)
                xa.store(tile[rows, columns], acc, scale=s[columns])
        xa.store(out, tile)

    x, w, s = operands(32, 64)
    check(layer, (x, w, s), stored(x, w, s, "f16"))


def test_more_stores_than_there_are_flags():
    @xa.kernel
    def layer(x: xa.i8[16, K], w: xa.i8[K, 208], s: xa.f32[208], out: xa.f16[16, 208]):
        for j in range(0, 208, 16):
            acc = product(x, w[:, j : j + 16], (16, 16))
            xa.store(out[:, j : j + 16], acc, scale=s[j : j + 16])

    x, w, s = operands(16, 208)
    check(layer, (x, w, s), stored(x, w, s, "f16"))


@pytest.mark.parametrize("pins", ["", "through_ub=true,tile=256x256", "unit_flag=true"])
def test_ascend_convert_takes_the_same_route(pins):
    source = """
    func.func @f(%x: memref<260x32xi8>, %w: memref<32x320xi8>, %s: memref<320xf32>,
                 %y: memref<260x320xf16>) attributes {ascend.core = #ascend.core<aic>} {
      ascend.matmul %x, %w into %y epilogue(%sum: i32, %e: f32 = %s[n]) {
        %q = ascend.convert %sum, scale = %e : i32 to f16
        ascend.yield %q : f16
      }
      func.return
    }"""
    x, w, s = operands(260, 320)
    kernel = xa.compile(source, schedule=xa.Schedule.parse(pins) if pins else None)
    kernel(x, w, s, out := np.zeros((260, 320), np.float16))
    np.testing.assert_array_equal(out, stored(x, w, s, "f16"))


def test_hif8_has_no_route_and_the_error_names_nearest():
    with pytest.raises(xa.CompileError, match=r"(?s)cannot convert to .*'nearest'"):
        xa.matmul(16, 32, 16, a="f16", out="hif8", scale=0.3)
    for options in ({"scale": 0.3, "scales": "nearest"}, {"scale": 0.25}):
        assert "prequant" in xa.matmul(16, 32, 16, a="f16", out="hif8", **options).source
