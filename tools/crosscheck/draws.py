"""Random numbers that suit an argument's purpose, and keep a layer's values near 1."""

import math

import numpy as np

from ...dialect.target.elements import Element
from .purposes import Purpose, Quantity
from .values import Numbers, extremes

_SIZES = {Quantity.SCALE: 2.0**-8, Quantity.STEP: 2.0**-5, Quantity.POSITIVE: 1.0}
_WIDE_INTEGERS = 1 << 12
"""The amplitude of integers wider than 8 bits, which is that of a bias."""


def float_size(purpose: Purpose) -> float:
    """How large the floats for a purpose are, at level 0."""
    return _SIZES.get(purpose.quantity, 1 / math.sqrt(purpose.terms or 1))


def drawn(
    purpose: Purpose,
    element: Element,
    count: int,
    random: np.random.Generator,
    level: int = 0,
    is_coarse: bool = False,
    exponent: int = 0,
) -> Numbers:
    """Each `level` doubles the products. Coarse numbers have few bits, so they often tie.

    Floats are larger than their `float_size` by two to the `exponent`.
    """
    gain, (low, high) = 2.0 ** (level / 2), extremes(element)
    match purpose.quantity:
        case Quantity.MASK:
            return random.integers(0, 2, count)
        case Quantity.LENGTH:
            return random.integers(1, 17, count)
        case Quantity.ZERO_POINT:
            is_shifted = element.bits <= 8 and (purpose.is_unsigned or not low)
            offsets = random.choice([-1, 1], count) * random.integers(1, 8, count)
            return offsets + (1 << element.bits - 1) * is_shifted
        case Quantity.DATA if not element.is_float:
            most = max(1, round(min(high + 1, _WIDE_INTEGERS) * min(gain, 1)))
            numbers = random.integers(-most if low else 0, most, count)
            return numbers & -(1 << max(most.bit_length() - 4, 0)) if is_coarse else numbers
        case Quantity.DATA:
            numbers = random.normal(size=count)
            if not purpose.terms:
                # A range that is wider above zero keeps a computed zero point below 128.
                numbers = np.where(numbers > 0, numbers, numbers * 0.7)
            numbers = np.rint(numbers * 4) / 4 + 0.0 if is_coarse else numbers
        case _:
            numbers = np.ones(count) if is_coarse else random.uniform(0.6, 1.5, count)
    size = float_size(purpose) * (
        gain if purpose.quantity in (Quantity.DATA, Quantity.SCALE) else 1
    )
    return (numbers * 2.0 ** (round(math.log2(size)) + exponent)).clip(low, high)
