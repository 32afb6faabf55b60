"""Kernels of one `ascend.map`: each is proved, and agrees with plain NumPy."""

import ml_dtypes
import numpy as np
import pytest
from array_maps import RandomMap, array, map_kernel

import xdsl_ascend as xa
from xdsl_ascend.tools.crosscheck import check

SOFTMAX = """
  %x32 = arith.extf %x_in : f16 to f32
  %peak = ascend.reduce max %x32 : f32
  %shifted = arith.subf %x32, %peak : f32
  %power = math.exp %shifted : f32
  %total = ascend.reduce sum %power : f32
  %share = arith.divf %power, %total : f32
  ascend.yield %share : f32"""
LAYER_NORM = """
  %one = arith.constant 1.0 : f32
  %epsilon = arith.constant 1.0e-5 : f32
  %count = ascend.reduce sum %one : f32
  %total = ascend.reduce sum %x_in : f32
  %mean = arith.divf %total, %count : f32
  %centred = arith.subf %x_in, %mean : f32
  %square = arith.mulf %centred, %centred : f32
  %squares = ascend.reduce sum %square : f32
  %variance = arith.divf %squares, %count : f32
  %safe = arith.addf %variance, %epsilon : f32
  %factor = math.rsqrt %safe : f32
  %normal = arith.mulf %centred, %factor : f32
  %scaled = arith.mulf %normal, %gamma_in : f32
  ascend.yield %scaled : f32"""
QUANTISE = """
  %limit = arith.constant 127.0 : f32
  %size = math.absf %x_in : f32
  %peak = ascend.reduce max %size : f32
  %step = arith.divf %peak, %limit : f32
  %steps = arith.divf %x_in, %step : f32
  %whole = math.roundeven %steps : f32
  %code = arith.fptosi %whole : f32 to i8
  ascend.yield %code, %step : i8, f32"""
CAUSAL = """
  %row = ascend.index m
  %column = ascend.index n
  %hidden = arith.constant 0xFF800000 : f32
  %is_past = arith.cmpi sle, %column, %row : i32
  %masked = arith.select %is_past, %x_in, %hidden : f32
  ascend.yield %masked : f32"""

SHAPES = [
    pytest.param(1, 1, "", id="1x1"),
    pytest.param(67, 101, "", id="ragged"),
    pytest.param(3, 70_001, "", id="longer than UB"),
    pytest.param(131, 384, "m", id="run-time rows"),
    pytest.param(5, 4500, "mn", id="run-time rows and length"),
]


def floats(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def compiled(inputs, outputs, body, dynamic="", **sizes):
    known = {name: None if name in dynamic else size for name, size in sizes.items()}
    return xa.compile(map_kernel([*map(array, inputs)], [*map(array, outputs)], known, body))


@pytest.mark.parametrize(("m", "n", "dynamic"), SHAPES)
def test_softmax(m, n, dynamic):
    x, y = (floats(m, n) * 3).astype(np.float16), np.zeros((m, n), np.float32)
    compiled(["x f16 m n"], ["y f32 m n"], SOFTMAX, dynamic, m=m, n=n)(x, y)
    powers = np.exp(x.astype(float))
    np.testing.assert_allclose(y, powers / powers.sum(1, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize(("m", "n", "dynamic"), SHAPES)
def test_layer_norm(m, n, dynamic):
    x, gamma, y = floats(m, n) + 2, floats(n), np.zeros((m, n), np.float32)
    compiled(["x f32 m n", "gamma f32 n"], ["y f32 m n"], LAYER_NORM, dynamic, m=m, n=n)(
        x, gamma, y
    )
    centred = x - x.mean(1, float, keepdims=True)
    expected = centred / np.sqrt(centred.var(1, keepdims=True) + 1e-5) * gamma
    np.testing.assert_allclose(y, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("m", "n", "dynamic"), SHAPES)
def test_quantising_each_token_is_exact(m, n, dynamic):
    x, codes, steps = floats(m, n), np.zeros((m, n), np.int8), np.zeros(m, np.float32)
    kernel = compiled(["x f32 m n"], ["q i8 m n", "s f32 m"], QUANTISE, dynamic, m=m, n=n)
    kernel(x, codes, steps)
    np.testing.assert_array_equal(steps, np.abs(x).max(1) / np.float32(127))
    np.testing.assert_array_equal(codes, np.rint(x / steps[:, None]))


def test_ragged_rows_between_two_run_time_sizes_are_proved():
    x, y = floats(3, 33, 50).astype(np.float16), np.zeros((3, 33, 50), np.float32)
    compiled(["x f16 b0 m n"], ["y f32 b0 m n"], SOFTMAX, "b0 n", b0=3, m=33, n=50)(x, y)
    np.testing.assert_allclose(y.sum(-1), 1, rtol=1e-5)


@pytest.mark.parametrize("dynamic", ["", "b0 m n"])
@pytest.mark.parametrize("order", [(0, 2, 1, 3), (0, 1, 3, 2), (3, 2, 1, 0)])
def test_a_transpose_keeps_every_bit(order, dynamic):
    names, sizes = ["b0", "b1", "m", "n"], {"b0": 2, "b1": 3, "m": 19, "n": 37}
    x = np.random.default_rng(0).integers(0, 2**16, [*sizes.values()], np.uint16)
    y = np.zeros(x.transpose(order).shape, np.float16)
    inputs, outputs = [f"x f16 {' '.join(names)}"], [f"y f16 {' '.join(names[e] for e in order)}"]
    compiled(inputs, outputs, "ascend.yield %x_in : f16", dynamic, **sizes)(x.view(np.float16), y)
    np.testing.assert_array_equal(y.view(np.uint16), x.transpose(order))


@pytest.mark.parametrize(("m", "n", "dynamic"), [(700, 9, ""), (3, 5000, ""), (45, 70, "mn")])
@pytest.mark.parametrize("kind", ["max", "min"])
def test_a_column_reduction_keeps_nans(kind, m, n, dynamic):
    x, y = floats(n, m).astype(np.float16), np.zeros(m, np.float16)
    x[n - 1, 1] = np.nan
    body = f"%r = ascend.reduce {kind} %x_in : f16\nascend.yield %r : f16"
    compiled(["x f16 n m"], ["y f16 m"], body, dynamic, m=m, n=n)(x, y)
    np.testing.assert_array_equal(y, getattr(x, kind)(0))


SUM_MAX_MIN = """
  %wide = arith.extsi %x_in : i8 to i32
  %total = ascend.reduce sum %wide : i32
  %high = ascend.reduce max %x_in : i8
  %low = ascend.reduce min %x_in : i8
  ascend.yield %total, %high, %low : i32, i8, i8"""


@pytest.mark.parametrize(
    ("dynamic", "shapes"),
    [
        ("", [(13, 7, 101)]),
        ("", [(37, 3, 33)]),
        ("m b0", [(5, 8, 67), (1, 8, 1), (35, 8, 530)]),
        ("m n", [(5, n, 70) for n in (0, 1, 3, 4, 5, 18)]),
        ("m n b0", [(3, 11, 600), (19, 2, 5)]),
    ],
)
def test_reductions_along_a_leading_axis(dynamic, shapes):
    sizes = dict(zip(("m", "n", "b0"), shapes[0], strict=True))
    outputs = ["sums i32 m b0", "highs i8 m b0", "lows i8 m b0"]
    kernel = compiled(["x i8 m n b0"], outputs, SUM_MAX_MIN, dynamic, **sizes)
    for shape in shapes:
        x = np.random.default_rng(0).integers(-128, 128, shape, np.int8)
        sums, highs, lows = (np.ones(shape[::2], each) for each in (np.int32, np.int8, np.int8))
        kernel(x, sums, highs, lows)
        np.testing.assert_array_equal(sums, x.sum(1))
        np.testing.assert_array_equal(highs, x.max(1, initial=-128))
        np.testing.assert_array_equal(lows, x.min(1, initial=127))


@pytest.mark.parametrize("dynamic", ["", "m n"])
def test_floats_are_summed_across_tiles_in_the_order_of_n(dynamic):
    body = "%r = ascend.reduce sum %x_in : f32\nascend.yield %r : f32"
    kernel = compiled(["x f32 m n b0"], ["y f32 m b0"], body, dynamic, m=9, n=11, b0=70)
    kernel(x := floats(9, 11, 70), y := np.zeros((9, 70), np.float32))
    np.testing.assert_array_equal(y, x.cumsum(1)[:, -1])
    assert "agrees with the emitted source" in check(kernel)


def test_softmax_along_a_leading_axis():
    x, y = floats(35, 7, 70).astype(np.float16), np.zeros((35, 7, 70), np.float32)
    compiled(["x f16 m n b0"], ["y f32 m n b0"], SOFTMAX, m=35, n=7, b0=70)(x, y)
    powers = np.exp(x.astype(float))
    np.testing.assert_allclose(y, powers / powers.sum(1, keepdims=True), rtol=1e-5)


def test_each_entry_of_an_unrolled_reduction_has_its_own_position():
    body = """
      %position = ascend.index n
      %weighted = arith.muli %x_in, %position : i32
      %total = ascend.reduce sum %weighted : i32
      ascend.yield %total : i32"""
    x, y = (floats(9, 11, 70) * 99).astype(np.int32), np.zeros((9, 70), np.int32)
    compiled(["x i32 m n b0"], ["y i32 m b0"], body, m=9, n=11, b0=70)(x, y)
    np.testing.assert_array_equal(y, np.arange(11) @ x)


def test_int4_is_reduced_along_a_leading_axis():
    body = "%r = ascend.reduce max %x_in : i4\nascend.yield %r : i4"
    x, y = (floats(7, 70) * 3).clip(-8, 7).astype(np.int8), np.zeros(70, ml_dtypes.int4)
    compiled(["x i4 n m"], ["y i4 m"], body, n=7, m=70)(x.astype(ml_dtypes.int4), y)
    np.testing.assert_array_equal(y.astype(np.int8), x.max(0))


@pytest.mark.parametrize(
    ("kind", "type_", "identity"),
    [("sum", "f32", 0), ("max", "f32", -np.inf), ("min", "i32", 2**31 - 1), ("max", "i8", -128)],
)
def test_an_empty_row_gives_the_identity(kind, type_, identity):
    dtype = {"f32": np.float32, "i32": np.int32, "i8": np.int8}[type_]
    body = f"%r = ascend.reduce {kind} %x_in : {type_}\nascend.yield %r : {type_}"
    kernel = compiled([f"x {type_} m n"], [f"y {type_} m"], body, "n", m=3, n=0)
    kernel(np.zeros((3, 0), dtype), y := np.ones(3, dtype))
    np.testing.assert_array_equal(y, [identity] * 3)


def test_a_causal_mask_takes_any_sizes_and_agrees_with_its_source():
    kernel = compiled(["x f32 b0 m n"], ["y f32 b0 m n"], CAUSAL, "b0 m n", b0=0, m=0, n=0)
    for shape in ((1, 1, 1), (2, 75, 300), (0, 4, 4), (40, 3, 2)):
        kernel(x := floats(*shape), y := np.zeros_like(x))
        np.testing.assert_array_equal(y, np.where(np.tri(*shape[1:], dtype=bool), x, -np.inf))
    assert "agrees with the emitted source" in check(kernel)


def test_a_whole_array_is_reduced_to_one_of_rank_0():
    body = "%r = ascend.reduce max %x_in : f32\nascend.yield %r : f32"
    kernel = compiled(["x f32 n"], ["y f32"], body, n=300)
    kernel(x := floats(300), y := np.zeros((), np.float32))
    assert y == x.max()
    assert "agrees with the tile program" in check(kernel)


def test_a_matmul_epilogue_takes_positions():
    kernel = xa.compile("""
    func.func @f(%a: memref<2x?x32xi8>, %b: memref<32x300xi8>, %y: memref<2x?x300xi32>)
        attributes {ascend.core = #ascend.core<aic>} {
      ascend.matmul %a, %b into %y epilogue(%sum: i32) {
        %batch = ascend.index b0
        %row = ascend.index m
        %column = ascend.index n
        %shifted = arith.shli %row, %batch : i32
        %distance = arith.subi %shifted, %column : i32
        %result = arith.addi %sum, %distance : i32
        ascend.yield %result : i32
      }
      func.return
    }""")
    a, b = (floats(2, 301, 32) * 9).astype(np.int8), (floats(32, 300) * 9).astype(np.int8)
    kernel(a, b, y := np.zeros((2, 301, 300), np.int32))
    batch, row, column = np.indices(y.shape)
    np.testing.assert_array_equal(y, a.astype(int) @ b + (row << batch) - column)
    assert "agrees with the emitted source" in check(kernel)


@pytest.mark.parametrize("dynamic", ["", "m"])
def test_int4_weights_are_dequantised_by_row(dynamic):
    body = """
      %code = arith.sitofp %w_in : i4 to f32
      %weight = arith.mulf %code, %s_in : f32
      ascend.yield %weight : f32"""
    w, s = (floats(37, 70) * 3).clip(-8, 7).astype(np.int8), floats(37)
    kernel = compiled(["w i4 m n", "s f32 m"], ["y f32 m n"], body, dynamic, m=37, n=70)
    kernel(w.astype(ml_dtypes.int4), s, y := np.zeros(w.shape, np.float32))
    np.testing.assert_array_equal(y, w * s[:, None])


VIEWS = """
func.func @f(%x: memref<?x96xf32>, %scale: f32, %start: index, %y: memref<?x40xf32>)
    attributes {ascend.core = #ascend.core<aic>} {
  %c0 = arith.constant 0 : index
  %rows = memref.dim %y, %c0 : memref<?x40xf32>
  %part = memref.subview %x[%start, 50] [%rows, 20] [1, 1]
      : memref<?x96xf32> to memref<?x20xf32, strided<[96, 1], offset: ?>>
  %left = memref.subview %y[0, 0] [%rows, 20] [1, 1]
      : memref<?x40xf32> to memref<?x20xf32, strided<[40, 1]>>
  %right = memref.subview %y[0, 20] [%rows, 20] [1, 1]
      : memref<?x40xf32> to memref<?x20xf32, strided<[40, 1], offset: 20>>
  ascend.map ins(%e: f32 = %part[m, n], %s: f32 = %scale, %old: f32 = %left[m, n])
      outs(%left[m, n], %right[m, n]) {
    %scaled = arith.mulf %e, %s : f32
    ascend.yield %scaled, %old : f32, f32
  }
  func.return
}"""


def test_subviews_are_read_written_and_kept_inside_their_source():
    kernel, x, y = xa.compile(VIEWS), floats(90, 96), floats(70, 40)
    expected = np.hstack([x[20:, 50:70] * np.float32(0.3), y[:, :20]])
    kernel(x, 0.3, 20, y)
    np.testing.assert_array_equal(y, expected)
    for start in (21, -1):
        with pytest.raises(xa.CompileError, match="the subview of x lies inside axis 0"):
            kernel(x, 0.3, start, y)


def test_a_mask_and_an_i64_of_each_row_cross_a_stage():
    body = """
      %zero = arith.constant 0 : i32
      %shift = arith.constant 33 : i64
      %total = ascend.reduce sum %x_in : i32
      %is_negative = arith.cmpi slt, %total, %zero : i32
      %wide = arith.extsi %total : i32 to i64
      %element = arith.extsi %x_in : i32 to i64
      %product = arith.muli %wide, %element : i64
      %high = arith.shrsi %product, %shift : i64
      %low = arith.trunci %high : i64 to i32
      %result = arith.select %is_negative, %x_in, %low : i32
      ascend.yield %result : i32"""
    x, y = (floats(70, 90) * 1e6).astype(np.int32), np.zeros((70, 90), np.int32)
    compiled(["x i32 m n"], ["y i32 m n"], body, m=70, n=90)(x, y)
    totals = x.sum(1, np.int64, keepdims=True)
    np.testing.assert_array_equal(y, np.where(totals < 0, x, totals * x >> 33))


@pytest.mark.parametrize("seed", range(24))
def test_a_random_map_is_exact(seed):
    drawn = RandomMap(seed)
    arguments, expected = drawn.case()
    xa.compile(drawn.text)(*arguments)
    for got, wanted in zip(arguments[len(drawn.inputs) :], expected, strict=True):
        np.testing.assert_array_equal(got, wanted)
