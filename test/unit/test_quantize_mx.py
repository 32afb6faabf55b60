"""`xa.quantize_mx`, against the definition and the roundings of ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa

FORMATS = {
    "e4m3": (ml_dtypes.float8_e4m3fn, 8, 448),
    "e5m2": (ml_dtypes.float8_e5m2, 15, 57344),
    "e2m1": (ml_dtypes.float4_e2m1fn, 2, 6),
    "e1m2": (None, 0, 1.75),
}


@pytest.mark.parametrize("name", FORMATS)
def test_blocks_follow_the_definition(name):
    dtype, emax, largest = FORMATS[name]
    random = np.random.default_rng(0)
    x = np.round(random.normal(size=(50, 70)) * 64) * 2.0 ** random.integers(-60, 60, (50, 1))
    elements, scales = xa.quantize_mx(x, getattr(xa, name))
    assert (elements.shape, scales.shape) == ((50, 70), (50, 4))
    assert not scales.view(np.uint8)[:, 3].any()
    for block in range(3):
        values, got = (each[:, 32 * block : 32 * block + 32] for each in (x, elements))
        scale = 2.0 ** (np.floor(np.log2(np.abs(values).max(1, keepdims=True))) - emax)
        np.testing.assert_array_equal(scales[:, block].astype(np.float64), scale[:, 0])
        scaled = (values / scale).clip(-largest, largest)
        quarters = np.rint(np.abs(scaled) * 4) + 8 * np.signbit(scaled)
        codes = scaled.astype(dtype).view(np.uint8) if dtype else quarters
        np.testing.assert_array_equal(got.view(np.uint8), codes)


def test_zeros_tiny_values_infinities_and_nans():
    x = np.zeros((4, 32), np.float32)
    x[1:, 0], x[2:, 1] = (2.0**-126, np.inf, np.nan), 1
    elements, scales = xa.quantize_mx(x, xa.e4m3)
    assert scales.view(np.uint8)[:, 0].tolist() == [0, 0, 255, 255]
    assert elements.astype(np.float32).sum(1).tolist() == [0, 2, 0, 0]


def test_k_may_be_the_rows_and_the_scales_pair_major():
    x = np.random.default_rng(0).normal(size=(2, 5, 130)) * 2.0 ** np.arange(130 / 2, step=0.5)
    elements, scales = (each.view(np.uint8) for each in xa.quantize_mx(x, xa.e2m1))
    turned, pairs = xa.quantize_mx(x.swapaxes(1, 2), xa.e2m1, axis=1, layout="pairs")
    assert pairs.shape == (2, 3, 5, 2)
    assert turned.flags.c_contiguous
    np.testing.assert_array_equal(turned.view(np.uint8), elements.swapaxes(1, 2))
    for block in range(6):
        got = pairs.view(np.uint8)[:, block // 2, :, block % 2]
        np.testing.assert_array_equal(got, scales[..., block])


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((2, 32), {"type": xa.i8}, "give xa.e4m3"),
        ((2, 32), {"layout": "nz"}, '"rows" or "pairs"'),
        ((2, 2, 32), {"axis": 0}, "last two axes"),
        ((32,), {}, "give a matrix"),
    ],
)
def test_bad_arguments_are_refused(shape, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        xa.quantize_mx(np.ones(shape), **{"type": xa.e4m3} | options)
