"""K in slices for different cores, and long loads of A. Times are estimates of the timing model."""

import random

import numpy as np
import pytest
from linalg_layers import linalg_layer

import xdsl_ascend as xa
from xdsl_ascend.tools.crosscheck import check, sample_arguments

pins = xa.Schedule.parse
NARROW = {"m": 16, "k": 16384, "n": 64}
"""Without a split, four cores have work at most."""


def integers(seed, *shapes):
    rng = np.random.default_rng(seed)
    return [rng.integers(-128, 128, each, np.int8) for each in shapes]


@pytest.mark.parametrize("seed", range(10))
def test_integer_sums_are_exact(seed):
    pick = random.Random(seed).choice
    m, k, n, batch = (
        pick([1, 37, 100]),
        pick([300, 515, 1024]),
        pick([1, 50, 301]),
        pick([(), (3,)]),
    )
    text = pick(["", "tile=32x64,", "k_l1=96,", "k_l1=64,k_l1_a=150,", "cores=3,"])
    b_layout, is_dynamic = pick(["kn", "nk", "nz"]), seed % 3 == 0
    options = {"b_layout": b_layout, "batch": next(iter(batch), None), "bias": True}
    schedule = pins(f"{text}k_split={pick([2, 3, 8])}")
    kernel = xa.matmul(None if is_dynamic else m, k, n, **options, schedule=schedule)
    a, w = integers(seed, (*batch, m, k), (*batch, n, k))
    bias = np.random.default_rng(seed).integers(-(2**30), 2**30, n, np.int32)
    b = {"kn": w.swapaxes(-1, -2).copy(), "nk": w, "nz": xa.pack_nz(w)}[b_layout]
    assert kernel.schedule.k_split > 1
    assert np.array_equal(kernel(a, b, bias), a.astype(np.int32) @ w.swapaxes(-1, -2) + bias)


@pytest.mark.parametrize(
    "options",
    [
        {"relu": True, "bias": True},
        {"out": "i8", "scale": 2**-9, "offset": 3},
        {"out": "u8", "scale": 2**-9, "offset": 100, "relu": True},
        {"out": "f16", "scale": 0.75},  # The largest sums saturate.
        {"out": "bf16", "scale": "column", "row_scale": True, "bias": True},
    ],
)
def test_an_epilogue_gives_the_bits_that_it_does_with_k_whole(options):
    whole, split = (
        xa.matmul(20, 300, 70, **options, schedule=e) for e in (None, pins("k_split=3"))
    )
    arguments = [*integers(0, (20, 300), (300, 70)), *sample_arguments(whole)[2:]]
    assert split(*arguments).tobytes() == whole(*arguments).tobytes()


@pytest.mark.parametrize("options", [{"out": "f16"}, {"out": "bf16", "relu": True}, {"relu": True}])
def test_infinities_and_nans_convert_as_in_the_copy_out(options):
    a, b = np.zeros((6, 128), np.float16), np.full((128, 16), 4, np.float16)
    a[:, 100] = [np.inf, -np.inf, np.nan, 60000, -60000, 2**-24]
    kernels = (
        xa.matmul(6, 128, 16, a="f16", **options, schedule=e) for e in (None, pins("k_split=2"))
    )
    whole, split = (each(a, b).astype(np.float32) for each in kernels)
    assert np.array_equal(split, whole, equal_nan=True) and np.isinf(split[0]).all()


@pytest.mark.parametrize("text", ["k_split=3", "k_split=3,cores=1", "k_split=3,tile=16x16"])
def test_float_slices_are_added_in_the_order_of_k(text):
    """The first two slices cancel, and either would absorb the third."""
    a, b = np.zeros((32, 96), np.float32), np.ones((96, 32), np.float32)
    a[:, ::32] = [2**30, -(2**30), 1]
    assert (xa.matmul(32, 96, 32, a="f32", schedule=pins(text))(a, b) == 1).all()


def test_a_bias_that_overflows_wraps_as_in_numpy():
    a, b = np.full((1, 256), 127, np.int8), np.full((256, 2), 127, np.int8)
    bias = np.array([2**31 - 5, 5], np.int32)
    kernel = xa.matmul(1, 256, 2, bias=True, schedule=pins("k_split=2"))
    assert np.array_equal(kernel(a, b, bias), a.astype(np.int32) @ b + bias)


def test_mx_scales_follow_their_slice():
    options = {"a": "e4m3", "mx": True, "b_layout": "nk"}
    kernel = xa.matmul(20, 320, 24, **options, schedule=pins("k_split=3"))
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-2, 3, (e, 320)) * np.repeat(2.0 ** np.arange(10), 32) for e in (20, 24))
    b = b[:, ::-1] * 2.0**-4
    (x, x_scales), (w, w_scales) = (xa.quantize_mx(e.astype(np.float32), "e4m3") for e in (a, b))
    assert np.array_equal(kernel(x, w, x_scales, w_scales), a @ b.T)


def test_ragged_and_run_time_sizes_pass_the_cross_check():
    text = linalg_layer(37, 300, 50, "i8", "f16", "kn", batch="?", bias=True, scale="column")
    kernel = xa.compile(text, schedule=pins("k_split=2"))
    assert kernel.workspace_size(batch=5) >= 5 * 2 * 37 * 50 * 4
    assert "linalg source on plain arrays exactly" in check(kernel)


def test_a_lone_kernel_takes_a_workspace_only_if_it_may():
    whole, split = (xa.matmul(**NARROW, schedule=each) for each in (None, pins("workspace=true")))
    assert "workspace" not in whole.source and whole.schedule.k_split is None
    assert split.names == whole.names and split.workspace_size() > 0
    assert split.profile().microseconds < 0.8 * whole.profile().microseconds
    assert xa.matmul(**NARROW, schedule=split.schedule).source == split.source


def test_the_search_keeps_k_whole_where_a_split_loses():
    kernel = xa.matmul(16, 512, 4096, schedule=pins("workspace=true"))
    assert kernel.schedule.k_split == 1 and "workspace" not in kernel.source


TWO_LAYERS = """
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%x: tensor<16x16384xi8>, %w: tensor<16384x64xi8>) -> tensor<16x8xi32> {
  %v = arith.constant dense<3> : tensor<64x8xi8>
  %zeros = arith.constant dense<0> : tensor<16x64xi32>
  %sums = linalg.matmul ins(%x, %w : tensor<16x16384xi8>, tensor<16384x64xi8>)
    outs(%zeros : tensor<16x64xi32>) -> tensor<16x64xi32>
  %room = tensor.empty() : tensor<16x64xi8>
  %hidden = linalg.generic {
      indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%sums : tensor<16x64xi32>) outs(%room : tensor<16x64xi8>) {
  ^bb0(%sum: i32, %unused: i8):
    %low = arith.trunci %sum : i32 to i8
    linalg.yield %low : i8
  } -> tensor<16x64xi8>
  %start = arith.constant dense<0> : tensor<16x8xi32>
  %y = linalg.matmul ins(%hidden, %v : tensor<16x64xi8>, tensor<64x8xi8>)
    outs(%start : tensor<16x8xi32>) -> tensor<16x8xi32>
  return %y : tensor<16x8xi32>
}"""


def test_a_launcher_that_has_a_workspace_splits_by_default():
    split, whole = (xa.compile(TWO_LAYERS, schedule=e) for e in (None, pins("workspace=false")))
    assert split.workspace_size() > whole.workspace_size() > 0
    x, w = integers(0, (16, 16384), (16384, 64))
    hidden = (x.astype(np.int32) @ w).astype(np.int8)
    assert np.array_equal(split(x, w), hidden @ np.full((64, 8), 3))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {"m": None, "groups": 2}, "the rows are in groups"),
        ("", {"out": "f16", "scale": "column", "scales": "nearest"}, "only the copy-out"),
        ("", {"out": "f16", "scale": 0.1, "scales": "nearest"}, "only the copy-out"),
        ("", {"out": "f16", "scale": 0.5, "offset": 1}, "only the copy-out"),
        ("", {"out": "i4", "scale": 1.0}, "the result is of"),
        (",resident=a", {}, "cannot be resident, since K is split"),
        (",through_ub=true", {}, "go to the workspace"),
    ],
)
def test_what_cannot_be_split(text, options, message):
    with pytest.raises(xa.CompileError, match=r"\[bad-schedule\]") as error:
        xa.matmul(**{"m": 16, "k": 512, "n": 64} | options, schedule=pins(f"k_split=2{text}"))
    assert message in str(error.value)


def test_a_short_k_has_fewer_slices():
    kernel = xa.matmul(16, 300, 64, schedule=pins("k_split=8"))
    assert "k_split=8 becomes 3 [pin-reduced]" in str(kernel.report)


@pytest.mark.parametrize("text", ["k_l1=64,k_l1_a=150", "k_l0=64,k_l1=96,k_l1_a=2000,cores=2"])
@pytest.mark.parametrize("a_layout", ["mk", "km"])
def test_long_loads_of_a_leave_the_sums_as_they_are(text, a_layout):
    a, b = integers(1, (37, 515), (515, 70))
    kernel = xa.matmul(37, 515, 70, a_layout=a_layout, schedule=pins(text))
    assert np.array_equal(kernel(a if a_layout == "mk" else a.T.copy(), b), a.astype(np.int32) @ b)


def test_the_search_loads_ahead_an_a_that_is_short_but_too_long_to_stay():
    options = {"m": 16, "k": 14336, "n": 4096, "a": "bf16", "out": "bf16"}
    chosen, resident = (xa.matmul(**options, schedule=e) for e in (None, pins("resident=a")))
    assert chosen.schedule.k_l1_a > chosen.schedule.k_l1
    assert chosen.profile().microseconds < resident.profile().microseconds


def test_a_split_matmul_is_checked_against_its_tile_program():
    kernel = xa.matmul(20, 1024, 40, out="f16", scale=2**-8, schedule=xa.Schedule(k_split=2))
    assert "tile program" in check(kernel)
