"""The float ops that a kernel may approximate, within the bounds that docs/vector.md states."""

import math
from typing import NamedTuple

import numpy as np

from ..enclosures import Enclosure, Numbers
from . import arithmetic
from .arithmetic import FLOAT_ROUNDING, Function, float_op
from .formats import Float
from .sums import F32


class Approximation(NamedTuple):
    function: Function
    ulps: float
    """The most by which the result in f32 differs from the true value."""


APPROXIMATIONS = {
    "exp": Approximation(np.exp, 1.5),
    "log": Approximation(np.log, 2.5),
    "sqrt": Approximation(np.sqrt, 1.5),
    "rsqrt": Approximation(FLOAT_ROUNDING["math.rsqrt"], 4),
    "tanh": Approximation(np.tanh, 3),
    "erf": Approximation(np.vectorize(math.erf, [np.float64]), 10),
}


def flushed(exact: Enclosure) -> Enclosure:
    """A result that is subnormal in f32, or one step from it, may become zero."""
    limit, (low, high) = F32.smallest_normal * (1 + 2 * F32.error), exact.ends
    return Enclosure.of(
        np.where((low > 0) & (low <= limit), 0, low),
        np.where((high < 0) & (high >= -limit), 0, high),
    ).simplified()


def quotient(dividend: Enclosure, divisor: Enclosure, type_: Float) -> Enclosure:
    return arithmetic.rounded(flushed(float_op(np.divide, [dividend, divisor], type_)), type_)


def approximated(name: str, x: Enclosure, type_: Float) -> Enclosure:
    """All that one of `APPROXIMATIONS` may give."""
    function, ulps = APPROXIMATIONS[name]

    def moved(numbers: Numbers, sign: int) -> Numbers:
        return np.where(numbers == 0, numbers, numbers + sign * ulps * F32.step(numbers))

    exact = float_op(function, [x], type_)
    low, high = moved(exact.low, -1), moved(exact.high, 1)
    bounds = flushed(Enclosure.of(low.clip(0), high)) if name == "exp" else Enclosure.of(low, high)
    return arithmetic.rounded(type_.unknown(exact.is_unknown(), bounds.map(F32.rounded)), type_)


def power(base: Enclosure, exponent: Enclosure, type_: Float) -> Enclosure:
    """A whole power is a chain of products in `type_`, and any other is exp(y * log x) in f32."""
    exponent = exponent.map(lambda each: each.astype(np.float64))
    y, exact = exponent.low, float_op(np.power, [base, exponent], type_)
    is_whole = (y == np.rint(y)) & ~exponent.is_inexact()
    spans_zero = (base.low <= 0) & (base.high >= 0) & base.is_inexact()

    def moved(numbers: Numbers, sign: int) -> Numbers:
        # The last product's rounding follows below, so a square is exact.
        products = np.expm1((np.abs(y) - 2 + (y < 0)).clip(0) * type_.error)
        error = np.where(is_whole, products, (8 + 6 * np.abs(np.log(numbers))) * F32.error)
        is_plain = np.isfinite(numbers) & (numbers != 0)
        return np.where(is_plain, numbers + sign * error * np.abs(numbers), numbers)

    low = np.where(spans_zero, np.minimum(exact.low, 0), exact.low)
    bounds = Enclosure.of(moved(low, -1), moved(exact.high, 1))
    is_lost = (
        exact.is_unknown() | (spans_zero & (y < 0)) | (exponent.is_inexact() & (base.low <= 0))
    )
    return arithmetic.rounded(type_.unknown(is_lost, flushed(bounds)), type_)
