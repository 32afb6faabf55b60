"""Tile programs that use the vector cores: each is proved, and agrees with plain NumPy."""

import math

import ml_dtypes
import numpy as np
import pytest
import vector_tile_kernels as kernels

import xdsl_ascend as xa

RANDOM = np.random.default_rng(0)
ROW_COUNTS = (1, 2, 7, 33, 64, 131)
"""An empty half, odd halves, whole tiles, and several tiles for each block."""


def integers(*shape, limit=128):
    return RANDOM.integers(-limit, limit, shape).astype(np.int8)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def row_counts(m):
    return ROW_COUNTS if m == "m" else (m,)


def dequantised(x, w, row_scales, scales, bias):
    sums = (x.astype(np.int32) @ w.T.astype(np.int32)).astype(np.float32)
    return sums * scales * row_scales[:, None] + bias


def quantised(rows):
    scales = np.abs(rows).max(axis=1) / np.float32(127)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def layer_inputs(m, k, n):
    return integers(m, k), integers(n, k), floats(m) / 100, floats(n) / 100, floats(n)


def result_of(kernel, inputs, shape, dtype):
    kernel(*inputs, out := np.zeros(shape, dtype))
    return out


def assert_layer_is_exact(kernel, m, k, n):
    inputs = layer_inputs(m, k, n)
    out = result_of(kernel, inputs, (m, n), ml_dtypes.bfloat16)
    np.testing.assert_array_equal(out, np.abs(dequantised(*inputs)).astype(out.dtype))


@pytest.mark.parametrize(
    ("m", "n", "shape", "buffers"),
    [
        (64, 96, (32, 48), 1),
        (97, 101, (32, 48), 2),
        (1, 50, (32, 48), 1),
        (5, 50, (1, 48), 1),
        (20, 50, (2, 48), 1),
        (40, 3, (15, 1), 1),
        ("m", 101, (32, 48), 1),
        ("m", "n", (32, 48), 2),
    ],
)
def test_per_token_scales_are_exact(m, n, shape, buffers):
    kernel = xa.compile(kernels.per_token_w8a8(m, 100, n, shape, buffers=buffers))
    for rows in row_counts(m):
        assert_layer_is_exact(kernel, rows, 100, 59 if n == "n" else n)


def test_gelu_is_within_a_step_of_bf16():
    kernel = xa.compile(kernels.per_token_w8a8(45, 100, 70, activation=kernels.GELU))
    inputs = layer_inputs(45, 100, 70)
    x = dequantised(*inputs).astype(np.float64)
    out = result_of(kernel, inputs, x.shape, ml_dtypes.bfloat16).astype(np.float64)
    exact = x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))
    np.testing.assert_allclose(out, exact, rtol=2**-8, atol=1e-5)


def test_relu_in_the_copy_leaves_the_work_to_one_core():
    kernel = xa.compile(kernels.per_token_w8a8(45, 100, 70, store=", relu = true"))
    x, w, row_scales, scales, bias = inputs = layer_inputs(45, 100, 70)
    sums = np.maximum(x.astype(np.int32) @ w.T.astype(np.int32), 0).astype(np.float32)
    out = result_of(kernel, inputs, sums.shape, ml_dtypes.bfloat16)
    expected = np.abs(sums * scales * row_scales[:, None] + bias)
    np.testing.assert_array_equal(out, expected.astype(out.dtype))


@pytest.mark.parametrize(("m", "rows"), [(21, 8), (21, 5), (3, 1), ("m", 8)])
def test_row_quantisation_is_exact(m, rows):
    kernel = xa.compile(kernels.row_quantisation(m, 100, rows))
    for count in row_counts(m):
        x, q, scales = floats(count, 100), np.zeros((count, 100), np.int8), floats(count)
        kernel(x, q, scales)
        for got, expected in zip((q, scales), quantised(x), strict=True):
            np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(("m", "n"), [(21, 70), ("m", 100)])
def test_softmax(m, n):
    kernel = xa.compile(kernels.softmax(m, n, 8, 100))
    for count in row_counts(m):
        x = floats(count, n) - 5
        powers = np.exp(x.astype(np.float64))
        out = result_of(kernel, [x], x.shape, np.float32)
        np.testing.assert_allclose(out, powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize("m", [21, "m"])
def test_rms_norm_of_rows_longer_than_a_tile(m):
    kernel = xa.compile(kernels.rms_norm(m, 150, 8, 64))
    for count in row_counts(m):
        x, gains = floats(count, 150), floats(150)
        norms = np.sqrt((x.astype(np.float64) ** 2).mean(axis=1, keepdims=True) + 0.25)
        out = result_of(kernel, [x, gains, 0.25], x.shape, np.float32)
        np.testing.assert_allclose(out, x / norms * gains, rtol=1e-5)


@pytest.mark.parametrize(
    ("m", "k", "n", "element", "buffers"),
    [
        (32, 128, 96, "i8", 2),
        (45, 150, 97, "i8", 1),
        ("m", 150, 61, "i8", 2),
        (45, 150, "n", "i8", 2),
        (9, 150, 61, "i4", 2),
    ],
)
def test_weights_pass_through_the_vector_cores(m, k, n, element, buffers):
    kernel = xa.compile(kernels.weight_only(m, k, n, element, buffers))
    n = 51 if n == "n" else n
    for count in row_counts(m):
        x, w, zeros = integers(count, k), integers(n, k, limit=8), integers(n, limit=8)
        given = w.astype(ml_dtypes.int4) if element == "i4" else w
        out = result_of(kernel, [x, given, zeros], (count, n), np.int32)
        np.testing.assert_array_equal(out, x.astype(np.int32) @ (w - zeros[:, None]).T)


@pytest.mark.parametrize("m", [45, "m"])
def test_quantisation_and_its_matmul_in_one_kernel(m):
    kernel = xa.compile(kernels.dynamic_w8a8(m, 100, 70))
    for count in row_counts(m):
        x, w, row_scales, scales, bias = layer_inputs(count, 100, 70)
        rows = floats(count, 100)
        inputs = rows, x, w, row_scales, scales, bias
        out = result_of(kernel, inputs, (count, 70), ml_dtypes.bfloat16)
        q, steps = quantised(rows)
        expected = np.abs(dequantised(q, w, steps, scales, bias))
        np.testing.assert_array_equal(out, expected.astype(out.dtype))


def test_without_the_barrier_it_is_a_race():
    with pytest.raises(xa.CompileError, match=r"(?s)\[race\].*ascend\.tile\.barrier"):
        xa.compile(kernels.dynamic_w8a8(45, 100, 70, barrier=""))


@pytest.mark.parametrize("m", [45, "m"])
def test_a_slot_is_free_only_after_its_store(m):
    kernel = xa.compile(kernels.negated_in_place(m, 100, 150))
    for count in row_counts(m):
        x, w = integers(count, 100), integers(150, 100)
        out = result_of(kernel, [x, w], (count, 150), np.int32)
        np.testing.assert_array_equal(out, -(x.astype(np.int32) @ w.T))


@pytest.mark.parametrize("m", [45, "m"])
def test_cube_to_vector_and_back(m):
    kernel = xa.compile(kernels.chained(m))
    for count in row_counts(m):
        x, w, v = integers(count, 100), integers(150, 100), integers(40, 150)
        out = result_of(kernel, [x, w, v], (count, 40), np.int32)
        np.testing.assert_array_equal(out, (x.astype(np.int32) @ w.T & 63) @ v.T)


@pytest.mark.parametrize(("m", "columns"), [(70, 30), (70, 3000), ("m", 3000)])
def test_tiles_share_ub_where_it_is_too_small_for_all(m, columns):
    kernel = xa.compile(kernels.negated_in_steps(m, 16, columns, steps=3))
    x = integers(70, columns).astype(np.int32)
    kernel(in_place := x.copy())
    np.testing.assert_array_equal(in_place, -x)


def test_a_row_may_be_a_column_of_its_array():
    x = integers(19, 5).astype(np.int32)
    xa.compile(kernels.negated_column())(out := x.copy())
    x[:, 3] = -x[:, 2]
    np.testing.assert_array_equal(out, x)
