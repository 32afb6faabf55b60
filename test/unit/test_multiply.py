"""The multiply at the edges of its arithmetic."""

import numpy as np
import pytest
from legal_kernels_bench import Bench
from legal_kernels_plan import up

from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import Space
from xdsl_ascend.dialect.target.instructions import control
from xdsl_ascend.dialect.target.instructions.multiply import Mmad
from xdsl_ascend.dialect.target.operands import Pointer

INT32 = np.iinfo(np.int32)
LARGEST = np.finfo(np.float32).max


def loaded(a, b, start=None):
    """A is [m, k] and B is [n, k]. The padding keeps its noise."""
    bench = Bench()
    for space, matrix in ((Space.L0A, a), (Space.L0B, b)):
        (i, p), c0 = np.indices(matrix.shape), 32 // matrix.itemsize
        at = (p // c0 * up(len(matrix), 16) + i) * c0 + p % c0
        bench.before[space].view(matrix.dtype)[at] = matrix
    if start is not None:
        bench.before[Space.L0C].view(start.dtype)[in_l0c(*start.shape)] = start
    return bench


def in_l0c(m, n):
    i, j = np.indices((m, n))
    return (j // 16 * up(m, 16) + i) * 16 + j % 16


def mmad(element, m, k, n, **operands):
    return Mmad(
        c_matrix=Pointer(Space.L0C, Element.INT32 if element is Element.INT8 else Element.F32),
        a_matrix=Pointer(Space.L0A, element),
        b_matrix=Pointer(Space.L0B, element),
        m=m,
        k=k,
        n=n,
        **operands,
    )


def result(bench, m, n, dtype=np.int32):
    return bench.after[Space.L0C].view(dtype)[in_l0c(m, n)]


@pytest.mark.parametrize("k", [1023, 1024, 1025, 1100, 4095])
def test_int8_is_exact_at_extreme_values(k):
    rng = np.random.default_rng(k)
    a, b = rng.choice(np.array([-128, -127, 127], np.int8), (2, 16, k))
    a[0], a[1], b[0], b[1] = -128, 127, -128, 127
    a[2, :-1], b[2, :-1], a[2, -1], b[2, -1] = -128, -128, 1, 1
    bench = loaded(a, b).run(mmad(Element.INT8, 16, k, 16, c_matrix_init_val=True))
    assert (result(bench, 16, 16) == a.astype(np.int64) @ b.T).all()


@pytest.mark.parametrize("from_bias", [False, True])
@pytest.mark.parametrize("edge", [INT32.max, INT32.min])
def test_int32_saturates(from_bias, edge):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-128, 128, (2, 20, 64), np.int8)
    start = (edge - np.sign(edge) * rng.integers(0, 50000, (20, 20))).astype(np.int32)
    bench = loaded(a, b, start)
    bench.put(Space.BT, start[0])
    bench.run(mmad(Element.INT8, 20, 64, 20, c_matrix_source=from_bias), diagnostics=["saturated"])
    exact = a.astype(np.int64) @ b.T + (start[0] if from_bias else start)
    expected = exact.clip(INT32.min, INT32.max)
    assert 0.1 < (expected != exact).mean() < 0.9
    assert (result(bench, 20, 20) == expected).all()


def test_a_long_sum_saturates():
    a = np.full((16, 4095), -128, np.int8)
    b = np.repeat(np.array([-128, 127, 1, -1], np.int8), 4)[:, None].repeat(4095, 1)
    first, more = (mmad(Element.INT8, 16, 4095, 16, c_matrix_init_val=v) for v in (True, False))
    bench = loaded(a, b).run(first, *[more] * 34, diagnostics=["saturated"])
    expected = (35 * (a.astype(np.int64) @ b.T)).clip(INT32.min, INT32.max)
    assert {INT32.min, INT32.max} < set(expected.flat)
    assert (result(bench, 16, 16) == expected).all()


@pytest.mark.parametrize("m, k, n", [(0, 32, 16), (16, 0, 16), (16, 32, 0)])
def test_an_empty_multiply_does_not_clear_the_tile(m, k, n):
    Bench().run(mmad(Element.INT8, m, k, n, c_matrix_init_val=True)).check()


def test_padding_becomes_undefined_and_starting_from_zero_beats_the_bias():
    a, b = np.random.default_rng(0).integers(-128, 128, (2, 19, 37), np.int8)
    call = mmad(Element.INT8, 5, 37, 19, c_matrix_init_val=True, c_matrix_source=True)
    bench = loaded(a[:5], b).run(call)
    expected = np.ones(2 * 16 * 16, bool)
    expected[in_l0c(5, 19)] = False
    assert (result(bench, 5, 19) == a[:5].astype(np.int64) @ b.T).all()
    assert [*np.flatnonzero(bench.undefined[Space.L0C][::4])] == [*np.flatnonzero(expected)]


@pytest.mark.parametrize(
    "rounding, expected",
    [(None, 1 + 2**-11), ("NEAREST_EVEN", 1), ("NEAREST_AWAY", 1 + 2**-10)],
)
def test_hf32_ties(rounding, expected):
    modes = []
    if rounding:
        modes = [
            control.EnableHf32(),
            control.SetHf32RoundMode(mode=control.Hf32Rounding[rounding]),
        ]
    values = np.array([[1 + 2**-11], [-1]], np.float32)
    bench = loaded(values, values).run(*modes, mmad(Element.F32, 2, 1, 2, c_matrix_init_val=True))
    product = result(bench, 2, 2, np.float32)
    assert product[0, 1] == product[1, 0] == -expected


@pytest.mark.parametrize(
    "element, modes, expected",
    [
        (Element.E4M3, [], 2**-12),
        (Element.E4M3, [control.EnableHif8()], 1),
        (Element.HIF8, [], 1),
        (Element.E5M2, [control.EnableHif8()], 2**-26),
    ],
)
def test_hif8_mode_rereads_e4m3_only(element, modes, expected):
    code = np.array([[0x08]], np.uint8)
    bench = loaded(code, code).run(*modes, mmad(element, 1, 1, 1, c_matrix_init_val=True))
    assert result(bench, 1, 1, np.float32) == expected


@pytest.mark.parametrize(
    "keeps, expected", [(True, [np.inf, -np.inf, np.nan, 6]), (False, [LARGEST, -LARGEST, 0, 6])]
)
def test_float_overflow_follows_the_saturation_bit(keeps, expected):
    a = np.array([[3e38, 0], [-3e38, 0], [1, np.inf], [3, 0]], np.float32)
    bench = loaded(a, np.array([[2, 0]], np.float32))
    bench.run(mmad(Element.F32, 4, 2, 1, c_matrix_init_val=True), keep_inf_nan=keeps)
    np.testing.assert_array_equal(result(bench, 4, 1, np.float32)[:, 0], expected)


@pytest.mark.parametrize("m, k", [(1, 1), (1, 8), (3, 1), (16, 8)])
def test_a_sum_from_zero_is_never_negative_zero(m, k):
    a, b = np.zeros((m, k), np.float32), np.full((16, k), -1, np.float32)
    bench = loaded(a, b).run(mmad(Element.F32, m, k, 16, c_matrix_init_val=True))
    assert not result(bench, m, 16).any()
