"""`xa.pack_nz`, against the address formula of Nz and through kernels."""

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa

# The dtype of each type that an operand may have, and its elements in 32 bytes.
TYPES = {
    "i8": (np.int8, 32),
    "e4m3": (ml_dtypes.float8_e4m3fn, 32),
    "e5m2": (ml_dtypes.float8_e5m2, 32),
    "hif8": (np.uint8, 32),
    "f16": (np.float16, 16),
    "bf16": (ml_dtypes.bfloat16, 16),
    "f32": (np.float32, 8),
    "e2m1": (ml_dtypes.float4_e2m1fn, 64),
    "e1m2": (np.uint8, 64),
}


def drawn(name, shape):
    numbers = np.random.default_rng(0).integers(1, 5, shape)
    return numbers.astype(np.float32).astype(TYPES[name][0])


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("shape", [(1, 1), (32, 128), (3, 17, 70), (2, 3, 33, 9)], ids=str)
def test_each_element_is_at_its_address_and_the_rest_is_zero(name, shape):
    (*outer, n, k), weights, width = shape, drawn(name, shape), TYPES[name][1]
    rows, slabs = n + -n % 16, -(-k // width)
    row, column = np.indices((n, k))
    expected = np.zeros((*outer, slabs * rows * width), weights.dtype)
    expected[..., column // width * rows * width + row * width + column % width] = weights
    for packed in (
        xa.pack_nz(weights, getattr(xa, name)),
        xa.pack_nz(weights.swapaxes(-1, -2), name, axis=-2),
        xa.pack_nz(weights, name if weights.dtype == np.uint8 else None),
    ):
        assert (packed.shape, packed.dtype) == ((*outer, slabs, rows, width), weights.dtype)
        assert packed.flags.c_contiguous
        assert packed.tobytes() == expected.tobytes()


@pytest.mark.parametrize("name", TYPES)
def test_a_kernel_gives_the_same_for_packed_weights(name):
    is_mx = TYPES[name][1] == 64
    k = 128 if is_mx else 70
    x, w = drawn(name, (2, 5, k)), drawn(name, (2, 20, k))
    scales = [np.full((2, lines, 4), 127, np.uint8) for lines in (5, 20)] * is_mx
    plain, nz = (xa.matmul(5, k, 20, a=name, batch=2, b_layout=each) for each in ("nk", "nz"))
    expected = plain(x, w, *scales)
    assert len(np.unique(expected)) > 10
    np.testing.assert_array_equal(nz(x, xa.pack_nz(w, name), *scales), expected)


@pytest.mark.parametrize(
    ("weights", "options", "error", "message"),
    [
        (np.zeros(4, np.int8), {}, ValueError, "give a matrix"),
        (np.zeros((2, 4, 4), np.int8), {"axis": 0}, ValueError, "last two axes"),
        (np.zeros((4, 4)), {}, TypeError, "no weights of float64"),
        (np.zeros((4, 4), np.uint8), {}, TypeError, "raw codes and their type"),
        (np.zeros((4, 4), np.float32), {"type": xa.f16}, TypeError, "these are float32"),
        (np.zeros((4, 4), np.int32), {"type": xa.i32}, ValueError, "type cannot be"),
        (np.full((4, 4), 0x21, np.uint8), {"type": xa.e2m1}, ValueError, "unpack each byte"),
    ],
)
def test_what_is_no_weights_is_refused(weights, options, error, message):
    with pytest.raises(error, match=message):
        xa.pack_nz(weights, **options)
