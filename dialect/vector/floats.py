"""The float ops that take several primitive operations. docs/vector.md states their errors."""

import math
from collections.abc import Sequence

from ..target.lanes import Step
from ..target.quant import float_from_bits
from .steps import F32, I32, P, StepBuilder

_LEAST_NORMAL = 2.0**-126
_SUBNORMAL_SCALE = 2.0**24

# erf(t) / t as a quotient of polynomials in t^2, from the highest power down.
_ERF_LIMIT = 3.92
_ERF_ABOVE = (0.053443748819, 7.5517016694, 101.62808918, 1393.8061484, 5063.791506, 29639.384698)
_ERF_BELOW = (1, 31.212858877, 398.56963806, 3023.124815, 13243.365831, 26267.224157)
# The Taylor series of tanh(x) / x in x^2, for where the formula with exp would cancel.
_TANH_LIMIT = 0.55
_TANH_SERIES = (
    *(6404582 / 10854718875, -929569 / 638512875, 21844 / 6081075, -1382 / 155925),
    *(62 / 2835, -17 / 315, 2 / 15, -1 / 3, 1),
)


def divide(b: StepBuilder, dividend: Step, divisor: Step) -> Step:
    """The correctly rounded quotient, unless it is subnormal."""
    if divisor.primitive is P.CONSTANT:
        fraction, exponent = math.frexp(number := float_from_bits(divisor.literal))
        if abs(fraction) == 0.5 and abs(exponent) < 126:
            return b(P.MUL, dividend, 1 / number)
    # Scaling keeps the operands normal and the residuals from underflowing. Where it overflows,
    # the quotient is out of range anyway.
    is_tiny = b(P.LT, b(P.MIN, b(P.ABS, dividend), b(P.ABS, divisor)), 2.0**-64)
    scale = b.select(is_tiny, b.constant(2.0**64, F32), 1)
    dividend, divisor = b(P.MUL, dividend, scale), b(P.MUL, divisor, scale)
    estimate = b(P.DIV, dividend, divisor)

    def residual(quotient: Step) -> Step:
        return b(P.ABS, b(P.MADD, quotient, b(P.NEG, divisor), dividend))

    best = estimate
    for distance in (-1, 1):
        neighbour = b.bitcast(b(P.ADD, b.bitcast(estimate, I32), distance), F32)
        best = b.select(b(P.LT, residual(neighbour), residual(estimate)), neighbour, best)
    size = b(P.ABS, estimate)
    is_normal = b(P.AND, b(P.GT, size, 0), b(P.LT, size, math.inf))
    return b.correction(estimate, b.select(is_normal, best, estimate))


def _made_normal(b: StepBuilder, x: Step) -> tuple[Step, Step]:
    """Whether x is subnormal, which the chip would flush, and x scaled up if so."""
    is_subnormal = b(P.LT, b(P.ABS, x), _LEAST_NORMAL)
    return is_subnormal, b.select(is_subnormal, b(P.MUL, x, _SUBNORMAL_SCALE), x)


def log(b: StepBuilder, x: Step) -> Step:
    was_scaled, normal = _made_normal(b, x)
    result = b(P.LN, normal)
    return b.select(was_scaled, b(P.ADD, result, -math.log(_SUBNORMAL_SCALE)), result)


def sqrt(b: StepBuilder, x: Step) -> Step:
    was_scaled, normal = _made_normal(b, x)
    result = b(P.SQRT, normal)
    return b.select(was_scaled, b(P.MUL, result, _SUBNORMAL_SCALE**-0.5), result)


def rsqrt(b: StepBuilder, x: Step) -> Step:
    return b(P.DIV, b.constant(1, F32), sqrt(b, x))


def _polynomial(b: StepBuilder, x: Step, coefficients: Sequence[float]) -> Step:
    result = b.constant(coefficients[0], F32)
    for coefficient in coefficients[1:]:
        result = b(P.MADD, result, x, coefficient)
    return result


def erf(b: StepBuilder, x: Step) -> Step:
    square = b(P.MIN, b(P.MUL, x, x), _ERF_LIMIT**2)
    slope = b(P.DIV, _polynomial(b, square, _ERF_ABOVE), _polynomial(b, square, _ERF_BELOW))
    # Past the limit the slope stays, so the clamp gives exactly 1 or -1.
    return clamp(b, b(P.MUL, x, slope), -1, 1)


def tanh(b: StepBuilder, x: Step) -> Step:
    size = b(P.ABS, x)
    series = b(P.MUL, x, _polynomial(b, b(P.MUL, x, x), _TANH_SERIES))
    growth = b(P.ADD, b(P.EXP, b(P.ADD, size, size)), 1)
    far = b(P.ADD, b(P.DIV, b.constant(-2, F32), growth), 1)
    return b.select(b(P.LT, size, _TANH_LIMIT), series, copysign(b, far, x))


def clamp(b: StepBuilder, x: Step, low: Step | float, high: Step | float) -> Step:
    return b(P.MAX, b(P.MIN, x, high), low)


def copysign(b: StepBuilder, size: Step, sign: Step) -> Step:
    sign_bit = b(P.AND, b.bitcast(sign, I32), 1 << 31)
    return b.bitcast(b(P.OR, b.bitcast(b(P.ABS, size), I32), sign_bit), F32)


def ignoring_nan(b: StepBuilder, extreme: P, left: Step, right: Step) -> Step:
    """`maxnumf` or `minnumf`: a NaN loses against a number."""
    result = b(extreme, left, right)
    for one, other in ((left, right), (right, left)):
        if one.primitive is not P.CONSTANT:
            result = b.select(b(P.NE, one, one), other, result)
    return result


def compare(b: StepBuilder, predicate: int, left: Step, right: Step) -> Step:
    """`arith.cmpf`, by the number of its predicate."""
    if predicate in _ORDERED:
        return b(_ORDERED[predicate], left, right)
    if predicate in _OPPOSITES:
        return b(P.NOT, compare(b, _OPPOSITES[predicate], left, right))
    if predicate == _ONE:
        return b(P.OR, b(P.LT, left, right), b(P.GT, left, right))
    if predicate == _ORD:
        return b(P.AND, b(P.EQ, left, left), b(P.EQ, right, right))
    return b.constant(predicate != 0, None)


_ONE, _ORD = 6, 7
_ORDERED = {1: P.EQ, 2: P.GT, 3: P.GE, 4: P.LT, 5: P.LE, 13: P.NE}
_OPPOSITES = {8: _ONE, 9: 5, 10: 4, 11: 3, 12: 2, 14: _ORD}
"""ueq, ugt, uge, ult, ule and uno hold exactly where one, ole, olt, oge, ogt and ord do not."""
