"""`xa.matmul` with MX scales and with groups, against plain NumPy."""

import math
from itertools import product

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa

DTYPES = {
    "i8": np.int8,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e2m1": ml_dtypes.float4_e2m1fn,
}
PAIRS = [*product(("e4m3", "e5m2"), repeat=2), *product(("e2m1", "e1m2"), repeat=2)]
LAYOUTS = [*product(("mk", "km"), ("nk", "kn"), ("rows", "pairs"), ("rows", "pairs"))]


def operand(rng, shape, type_):
    """Elements and their values, which are so coarse that every sum is exact in float32."""
    if type_ == "e1m2":
        codes = rng.integers(0, 16, shape, np.uint8)
        return codes, np.where(codes & 8, -0.25, 0.25) * (codes & 7)
    values = rng.integers(-4, 5, shape)
    return values.astype(np.float32).astype(DTYPES[type_]), values.astype(np.float64)


def with_scales(rng, values, layout):
    """MX scales for `values`, whose last axis is K, and the values that they make."""
    *lines, k = values.shape
    exponents = rng.integers(-1, 3, (*lines, 2 * -(-k // 64)))
    scales = (exponents + 127).astype(np.uint8).view(ml_dtypes.float8_e8m0fnu)
    if layout == "pairs":
        scales = scales.reshape(*lines, -1, 2).swapaxes(-3, -2).copy()
    return scales, values * 2.0 ** np.repeat(exponents, 32, -1)[..., :k]


def stored(lines, layout, type_):
    """An operand whose last axis is K, in a layout."""
    if layout != "nz":
        return lines if layout[1] == "k" else lines.swapaxes(-1, -2).copy()
    return xa.pack_nz(lines, type_)


def check(m, k, n, *, counts=None, is_dynamic=False, pins="", **options):
    """Runs `xa.matmul` on seeded arguments, and compares. Returns the kernel."""
    rng, get = np.random.default_rng([m, k, n]), options.get
    groups = {} if counts is None else {"groups": len(counts)}
    schedule = xa.Schedule.parse(pins)
    kernel = xa.matmul(None if is_dynamic else m, k, n, schedule=schedule, **groups, **options)
    batch, each = (get("batch"),) if get("batch") else (), tuple(groups.values())
    types = get("a", "i8"), get("b", get("a", "i8"))
    a, left = operand(rng, (*batch, m, k), types[0])
    b, right = operand(rng, (*batch, *each, n, k), types[1])
    arguments = [stored(a, get("a_layout", "mk"), types[0])]
    arguments.append(stored(b, get("b_layout", "kn"), types[1]))
    written, owners = m, ()
    if counts is not None:
        ends = np.minimum(np.cumsum([min(max(count, 0), m) for count in counts]), m)
        arguments.append(np.array(ends if get("group_ends") else counts, np.int64))
        written = ends[-1]
        owners = np.minimum(np.searchsorted(ends, np.arange(m), "right"), len(counts) - 1)

    def per_row(array):
        """Appends an argument that has a first axis for the group, if there are groups."""
        arguments.append(array)
        return array[owners].astype(np.float64)

    bias = 0
    if get("bias"):
        bias = per_row(rng.integers(-99, 99, (*each, n)).astype("i4" if types[0] == "i8" else "f4"))
    if get("mx") or types[0] in ("e2m1", "e1m2"):
        a_scales, left = with_scales(rng, left, get("a_scales_layout"))
        b_scales, right = with_scales(rng, right, get("b_scales_layout"))
        arguments += [a_scales, b_scales]
    sums = left @ right.swapaxes(-1, -2)
    wanted = (sums[owners, np.arange(m)] if each else sums) + bias
    wanted = np.maximum(wanted, 0) if get("relu") else wanted
    if get("scale") == "column":
        wanted = wanted * per_row(rng.integers(1, 99, (*each, n)).astype("f4") / 1024)
    elif get("scale") == "scalar":
        wanted = wanted * per_row(rng.integers(1, 99, each).astype("f4") / 1024)[..., None]
    if get("row_scale"):
        arguments.append(rng.integers(1, 9, (*batch, m)).astype("f4") / 8)
        wanted = wanted * arguments[-1][..., None]
    if get("float_bias"):
        wanted = wanted + per_row(rng.integers(-9, 9, (*each, n)).astype("f4"))
    if get("activation") == "silu":
        wanted = wanted * (1 + np.tanh(wanted / 2)) / 2
    wanted[..., written:, :] = 0

    result = kernel(*arguments)
    if get("activation"):
        np.testing.assert_allclose(result.astype(np.float64), wanted, rtol=1e-5, atol=1e-6)
    else:
        rounded = np.rint(wanted).clip(-128, 127) if result.dtype == np.int8 else wanted
        np.testing.assert_array_equal(result, rounded.astype(result.dtype))
    return kernel


@pytest.mark.parametrize("number", range(len(LAYOUTS)))
def test_mx_in_every_layout_and_pair_of_types(number):
    names = "a_layout", "b_layout", "a_scales_layout", "b_scales_layout"
    a, b = PAIRS[(5 * number + number // 8) % len(PAIRS)]
    k = (70, 96, 34, 200)[number % 3 + number // 12]
    check(40, k, 50, a=a, b=b, mx=True, **dict(zip(names, LAYOUTS[number], strict=True)))


@pytest.mark.parametrize(
    ("type_", "pins", "options"),
    [
        ("e4m3", "tile=32x32,k_l0=64,k_l1=128,k_scales=256,cores=2,resident=none", {}),
        ("e2m1", "tile=32x64,k_l0=64,k_l1=128,k_scales=130,cores=2,resident=none", {}),
        ("e2m1", "tile=64x64,k_l0=64,k_l1=64,k_scales=64,cores=3", {"a_layout": "km"}),
        ("e5m2", "tile=32x32,k_l0=64,k_l1=128,resident=a,cores=2", {"a_scales_layout": "pairs"}),
        ("e2m1", "tile=64x128,k_l0=128,k_l1=256,resident=b,tail_split=2x2,cores=3", {}),
    ],
)
def test_mx_under_pinned_schedules(type_, pins, options):
    check(70, 330, 140, a=type_, mx=True, pins=pins, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"a": "e4m3", "out": "bf16", "bias": True, "relu": True, "is_dynamic": True},
        {"a": "e2m1", "batch": 2, "b_scales_layout": "pairs", "bias": True},
        {"a": "e4m3", "batch": 1, "a_scales_layout": "pairs", "is_dynamic": True},
        {"a": "e2m1", "scale": "column", "row_scale": True, "activation": "silu"},
        {"a": "e5m2", "out": "f16", "scale": "column", "scales": "nearest"},
    ],
    ids=str,
)
def test_mx_with_batches_run_time_rows_and_epilogues(options):
    check(33, 130, 40, mx=True, **options)


@pytest.mark.parametrize(("type_", "k"), [("e4m3", 160), ("e2m1", 192)])
def test_mx_weights_in_nz_come_in_whole_slabs(type_, k):
    check(20, k, 40, a=type_, mx=True, b_layout="nz", b_scales_layout="pairs", pins="k_l1=128")
    with pytest.raises(xa.CompileError, match="would sum the padding of a b in nz"):
        xa.matmul(20, k - 2, 40, a=type_, mx=True, b_layout="nz")


RUN_TIME_SIZES = """
func.func @f(%a: memref<?x?xTYPE> {ascend.dims = ["m", "k"]},
             %b: memref<?x?xTYPE> {ascend.dims = ["k", "n"]},
             %sa: memref<?x?xf8E8M0FNU> {ascend.dims = ["m", "blocks"]},
             %sb: memref<?x?x2xf8E8M0FNU> {ascend.dims = ["pairs", "n"]},
             %out: memref<?x?xf32> {ascend.result, ascend.dims = ["m", "n"]})
    attributes {ascend.core = #ascend.core<aic>} {
  ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb, b_scales_layout = [k, n, k],
      schedule = #ascend.schedule<tile = 64x64, k_l0 = 64, k_l1 = 128>
  func.return
}
"""


@pytest.mark.parametrize(("type_", "ir_name"), [("e4m3", "f8E4M3FN"), ("e2m1", "f4E2M1FN")])
def test_mx_with_every_size_left_to_run_time(type_, ir_name):
    kernel, rng = xa.compile(RUN_TIME_SIZES.replace("TYPE", ir_name)), np.random.default_rng(0)
    for m, k, n in ((1, 2, 2), (70, 300, 66)):
        (a, left), (b, right) = (operand(rng, (lines, k), type_) for lines in (m, n))
        a_scales, left = with_scales(rng, left, "rows")
        b_scales, right = with_scales(rng, right, "pairs")
        np.testing.assert_array_equal(kernel(a, b.T.copy(), a_scales, b_scales), left @ right.T)
    with pytest.raises(xa.CompileError, match="a pair of scales for each 64 of K"):
        kernel(a, b.T.copy(), a_scales, b_scales[:-1])


def test_mx_with_a_transposed_result_from_the_vector_cores():
    kernel = xa.compile("""
    func.func @f(%a: memref<24x70xf8E4M3FN>, %b: memref<40x70xf8E5M2>,
                 %sa: memref<2x24x2xf8E8M0FNU>, %sb: memref<40x4xf8E8M0FNU>,
                 %out: memref<40x24xf32> {ascend.result})
        attributes {ascend.core = #ascend.core<aic>} {
      ascend.matmul %a, %b into %out, a_scales = %sa, b_scales = %sb, b_layout = nk,
          out_layout = nm, a_scales_layout = [k, m, k] epilogue(%sum: f32) {
        %negated = arith.negf %sum : f32
        ascend.yield %negated : f32
      }
      func.return
    }""")
    rng = np.random.default_rng(0)
    (a, left), (b, right) = operand(rng, (24, 70), "e4m3"), operand(rng, (40, 70), "e5m2")
    a_scales, left = with_scales(rng, left, "pairs")
    b_scales, right = with_scales(rng, right, "rows")
    np.testing.assert_array_equal(kernel(a, b, a_scales, b_scales), -right @ left.T)


@pytest.mark.parametrize(
    "options",
    [
        {"bias": True, "is_dynamic": True},
        {"group_ends": True, "a_layout": "km", "b_layout": "nk"},
        {"out": "i8", "scale": "column", "scales": "nearest", "bias": True, "b_layout": "nz"},
        {"out": "f16", "scale": "scalar", "scales": "nearest", "relu": True},
        {"out": "f16", "scale": "scalar", "is_dynamic": True},
        {"out": "f32", "scale": "column", "row_scale": True, "activation": "silu"},
        {"a": "bf16", "out": "bf16", "float_bias": True, "is_dynamic": True},
        {"a": "e4m3", "mx": True, "bias": True, "a_scales_layout": "pairs", "is_dynamic": True},
        {"a": "e2m1", "b_scales_layout": "pairs", "out": "bf16", "row_scale": True},
    ],
    ids=str,
)
def test_groups_with_every_type_and_epilogue(options):
    check(90, 70, 40, counts=[3, 0, 50, 1, 20], pins="tile=32x32,cores=3", **options)


@pytest.mark.parametrize(
    "counts", [[0, 0], [70], [60, 60, 60], [-5, 2**63 - 1, 7], [1, -(2**63), 1]], ids=str
)
def test_counts_are_cut_to_the_rows_that_are_left(counts):
    check(70, 40, 24, counts=counts, bias=True, is_dynamic=True)


def test_groups_in_bands_with_rows_left_over():
    check(200, 64, 100, counts=[3, 150, 33], pins="tile=32x32,band=2,cores=5")


def test_groups_with_a_vector_epilogue_go_in_bands_and_are_proved():
    epilogue = {"out": "f16", "scale": "column", "row_scale": True, "activation": "gelu"}
    kernel = xa.matmul(None, 1024, 8192, groups=8, **epilogue)
    assert kernel.profile(m=8192, counts=[1024] * 8).microseconds <= 175


def test_tuning_gives_the_model_counts_and_scales():
    check(40, 64, 16, counts=[9, 30], a="e4m3", mx=True, group_ends=True, tune=True)


def test_gelu_is_as_exact_as_float32_allows():
    x = np.concatenate([np.linspace(-14, 14, 2042), [0, 1e-20, -1e-3, 1e30, -1e30, np.inf]])
    x, zeros = x.astype(np.float32), np.zeros((1, x.size), np.int8)
    kernel = xa.matmul(1, 1, x.size, out="f32", float_bias=True, activation="gelu")
    wanted = [each * math.erfc(-each / math.sqrt(2)) / 2 for each in x.tolist()]
    np.testing.assert_allclose(kernel(zeros[:, :1], zeros, x)[0], wanted, rtol=4e-7, atol=4e-8)


def test_the_launcher_says_that_rows_past_the_groups_are_not_written():
    assert "Initialise 'out'" in xa.matmul(None, 64, 32, groups=2).source
    assert "Initialise 'out'" not in xa.matmul(None, 64, 32).source


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mx": True}, "cannot multiply int8 by int8 with MX scales"),
        ({"a": "e4m3", "b": "e2m1"}, "cannot multiply e4m3 by e2m1 with MX scales"),
        ({"a": "e2m1", "mx": False}, "without MX scales; leave mx out"),
        ({"a": "e2m1"}, "n must be even, got 33"),
        ({"a": "e4m3", "b_scales_layout": "pairs"}, "give mx=True too"),
        ({"groups": 2, "batch": 2}, "give batch or groups"),
        ({"group_ends": True}, "give groups too"),
        ({"groups": 0}, "groups must be in"),
    ],
)
def test_options_that_contradict(options, message):
    with pytest.raises(ValueError, match=message):
        xa.matmul(16, 64, 33, **options)


def test_mx_weights_in_nz_need_whole_pairs_of_blocks_for_run_time_rows():
    with pytest.raises(xa.CompileError, match="pad K to a multiple of 64"):
        xa.matmul(None, 96, 64, a="e4m3", mx=True, b_layout="nz")
