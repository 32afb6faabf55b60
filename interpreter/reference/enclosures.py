"""Interval arithmetic's values: arrays in which each element lies between two bounds.

The evaluators of linalg and of tile programs share this domain. They judge the machine's
arithmetic, so this module uses none of the machine's code, and the machine none of this.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]
Mask = NDArray[np.bool_]
Move = Callable[[Numbers], Numbers]
"""Picks or rearranges elements, and computes nothing."""


class Terms(NamedTuple):
    """What the error of a float sum depends on, whatever its order."""

    mass: Numbers
    """The sum of the sizes of its finite terms."""
    roundings: Numbers
    grid: Numbers
    """A power of two that divides every term, or else 0."""


@dataclass(frozen=True)
class Enclosure:
    """An array of intervals. An interval is a single number unless a float sum depends on its
    order, or memory was never written. The interval from -inf to inf includes NaN.
    """

    planes: tuple[Numbers, ...]
    """The values; or the low and the high bounds; or those of an exact sum, and its `Terms`."""

    @classmethod
    def of(cls, *planes: Any) -> "Enclosure":
        return cls((np.asarray(*planes),) if len(planes) == 1 else np.broadcast_arrays(*planes))

    @property
    def low(self) -> Numbers:
        return self.planes[0]

    @property
    def high(self) -> Numbers:
        return self.planes[:2][-1]

    @property
    def ends(self) -> tuple[Numbers, Numbers]:
        return self.low, self.high

    @property
    def shape(self) -> tuple[int, ...]:
        return self.low.shape

    @property
    def is_point(self) -> bool:
        return len(self.planes) == 1

    @property
    def is_sum(self) -> bool:
        """An f32 sum that more terms may still join, in any order. `sums.closed` ends it."""
        return len(self.planes) > 2

    @property
    def terms(self) -> Terms:
        """The terms of the sum. A value that is not a sum counts as one term."""
        if self.is_sum:
            return Terms(*self.planes[2:])
        mass = np.maximum(finite_sizes(self.low), finite_sizes(self.high))
        grid = np.where(self.is_inexact(), 0, grid_of(self.low))
        return Terms(mass, np.zeros(self.shape), grid)

    def map(self, function: Move) -> "Enclosure":
        return Enclosure(tuple(np.asarray(function(each)) for each in self.planes))

    def corner(self, rows: int, columns: int) -> "Enclosure":
        """The first rows and columns of a matrix."""
        return self.map(lambda each: each[: max(rows, 0), : max(columns, 0)])

    def centred(self) -> tuple[Numbers, Numbers]:
        """The midpoints in float64, and the radii: a single 0 if every element is exact."""
        low = self.low.astype(np.float64, copy=False)
        if self.is_point or not (inexact := self.is_inexact()).any():
            return low, np.zeros(())
        radius = np.where(inexact, (self.high - low) / 2, 0)
        return np.where(np.isinf(radius), 0, low + radius), radius

    def is_inexact(self) -> Mask:
        """Where the interval holds more than one number."""
        return self.low < self.high

    def is_unknown(self) -> Mask:
        """Where a float may be any number, or NaN."""
        return (self.low == -np.inf) & (self.high == np.inf)

    def may_be_nan(self) -> Mask:
        return np.isnan(self.low) | self.is_unknown()

    def holds(self, numbers: Numbers) -> Mask:
        """The two zeros count as one number, and so do all NaNs."""
        is_inside = (self.low <= numbers) & (numbers <= self.high)
        return is_inside | (np.isnan(numbers) & self.may_be_nan())

    def replaced(self, where: Mask, low: float, high: float) -> "Enclosure":
        if not where.any():
            return self
        ends = np.where(where, low, self.low), np.where(where, high, self.high)
        return Enclosure.of(*ends, *self.planes[2:])

    def simplified(self) -> "Enclosure":
        """The same intervals, without redundant planes."""
        if self.is_point or (self.is_sum and self.terms.roundings.any()):
            return self
        return Enclosure(self.planes[: 1 + bool(self.is_inexact().any())])

    def with_planes(self, count: int) -> "Enclosure":
        if count <= len(self.planes):
            return self
        return Enclosure((self.low, self.high, *(self.terms if count > 2 else ())))


def finite_sizes(numbers: Numbers) -> Numbers:
    """The magnitudes, with 0 for infinities and NaNs."""
    sizes, is_finite = np.abs(numbers), np.isfinite(numbers)
    return sizes if is_finite.all() else np.where(is_finite, sizes, 0)


def grid_of(numbers: Numbers) -> Numbers:
    """The lowest set bit of each number. Zeros, infinities and NaNs lie on every grid."""
    fractions, exponents = np.frexp(finite_sizes(numbers))
    digits = np.ldexp(fractions, 53).astype(np.int64)
    return np.where(digits, np.ldexp((digits & -digits).astype(np.float64), exponents - 53), np.inf)


def at_corners(function: Callable[..., Numbers], *operands: Enclosure) -> list[Numbers]:
    """`function` at each combination of bounds. A monotone one has its extremes there."""
    return [function(*corner) for corner in product(*(each.planes[:2] for each in operands))]


def sum_error(mass: Numbers, roundings: Numbers | int, error: float, tiniest: float) -> Numbers:
    """How far a float sum can be from the exact one, in any order, unless it overflows.

    `mass` is the sum of the terms' sizes. A rounding is off by the share `error`, or by `tiniest`.
    """
    growth = np.expm1(roundings * error)
    return growth * mass + (1 + growth) * roundings * tiniest
