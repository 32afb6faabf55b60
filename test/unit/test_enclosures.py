"""Bounds on float sums: they hold every order of summation, and little else."""

import numpy as np
import pytest

from xdsl_ascend import pack_config, quantize
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.quant import QuantMode, Scales
from xdsl_ascend.interpreter.reference.cube import (
    Epilogue,
    added,
    anything,
    converted,
    multiply_add,
)
from xdsl_ascend.interpreter.reference.enclosures import Enclosure

F32 = Element.F32
ZERO = Enclosure.of(np.zeros((1, 1)))


def exact(numbers, dtype=np.float32):
    numbers = np.array(numbers, dtype)
    return Enclosure.of(numbers)


def summed(a, b, order):
    total = np.zeros((len(a), b.shape[1]), np.float32)
    with np.errstate(all="ignore"):
        for k in order:
            total += np.outer(a[:, k], b[k])
    return total


def operands(kind, random):
    a, b = random.normal(size=(2, 24, 24)).astype(np.float32)
    if kind == "overflowing":
        a[:12], b[:, :12] = np.sign(a[:12]) * 1.5e19, np.sign(b[:, :12]) * 1.5e19
    elif kind == "underflowing":
        a, b = a * np.float32(1e-22), b * np.float32(1e-22)
    elif kind == "infinite":
        a[0, 0], a[1, 1], b[0, 2], b[3, 3] = np.inf, np.nan, 0, -np.inf
    return a, b


@pytest.mark.parametrize("kind", ["plain", "overflowing", "underflowing", "infinite"])
def test_two_layers_hold_every_order(kind):
    random = np.random.default_rng(0)
    a, b = operands(kind, random)
    c, word = random.normal(size=(24, 8)).astype(np.float32), pack_config(-0.75)
    first = multiply_add(ZERO, exact(a), exact(b), F32)
    epilogue = Epilogue(QuantMode.QF322F16_PRE, -0.75, offset=0, relu=True, leaky_relu=None)
    hidden = converted(first, epilogue, Element.F16, Scales.EXACT)
    second = multiply_add(ZERO, hidden, exact(c), F32)
    for _ in range(20):
        one = summed(a, b, random.permutation(24))
        between = quantize(one, "QF322F16_PRE", word, relu=1).astype(np.float32)
        two = summed(between, c, random.permutation(24))
        assert first.holds(one).all()
        assert hidden.holds(between).all()
        assert second.holds(two).all()
    if kind == "plain":
        assert not first.holds(one + np.float32(1e-4)).any()
        assert hidden.is_inexact().mean() < 0.05
        assert not second.holds(two + np.float32(0.05)).any()


def test_exactly_summable_data_is_exact():
    a, b = np.random.default_rng(1).integers(-64, 65, (2, 32, 32)) / 8
    result = multiply_add(exact(np.full((1, 32), 0.25)), exact(a), exact(b), F32)
    np.testing.assert_array_equal(result.low, a @ b + 0.25)
    assert not result.is_inexact().any()
    assert multiply_add(exact([[2.0**24]]), exact([[1, 1]]), exact([[1], [1]]), F32).is_inexact()


def test_a_zero_cancels_an_undefined_integer_but_no_float():
    def product(element, accumulator, dtype):
        unknown = anything(element).map(lambda each: each.reshape(1, 1))
        return multiply_add(ZERO, unknown, exact([[0, 2]], dtype), accumulator)

    assert np.ravel(product(Element.INT8, Element.INT32, np.int8).ends).tolist() == [
        0,
        -256,
        0,
        254,
    ]
    assert product(Element.F16, F32, np.float32).holds(np.float32([[np.nan, 7]])).all()


def test_integer_sums_saturate_and_atomic_adds_round():
    start, one = exact([[2**31 - 1]], np.int32), exact([[1]], np.int8)
    assert multiply_add(start, one, one, Element.INT32).low.item() == 2**31 - 1
    assert added(exact([2048, 2048]), exact([1, 3]), Element.F16).low.tolist() == [2048, 2052]
