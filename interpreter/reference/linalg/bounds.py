"""Arrays whose elements are known to lie between two bounds, and buffers that hold them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..intervals import Mask, Numbers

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
class Bounds:
    """Floats are held as float64, and the range from -inf to inf includes NaN. Integers have no
    sign until an op gives them one, so their bounds count modulo 2^width.
    """

    planes: tuple[Numbers, ...]
    """The values; or the low and the high bounds; or those of an exact sum, and its `Terms`."""

    @classmethod
    def of(cls, *planes: Any) -> "Bounds":
        return cls((np.asarray(*planes),) if len(planes) == 1 else np.broadcast_arrays(*planes))

    @property
    def low(self) -> Numbers:
        return self.planes[0]

    @property
    def high(self) -> Numbers:
        return self.planes[:2][-1]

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
        """A value that is no sum is one term."""
        if self.is_sum:
            return Terms(*self.planes[2:])
        mass = np.maximum(finite_sizes(self.low), finite_sizes(self.high))
        grid = np.where(self.in_doubt(), 0, grid_of(self.low))
        return Terms(mass, np.zeros(self.shape), grid)

    def map(self, function: Move) -> "Bounds":
        return Bounds(tuple(np.asarray(function(each)) for each in self.planes))

    def in_doubt(self) -> Mask:
        return self.low < self.high

    def is_unknown(self) -> Mask:
        """For floats."""
        return (self.low == -np.inf) & (self.high == np.inf)

    def may_be_nan(self) -> Mask:
        return np.isnan(self.low) | self.is_unknown()

    def holds(self, numbers: Numbers) -> Mask:
        """The two zeros count as one number, and so do all NaNs."""
        is_inside = (self.low <= numbers) & (numbers <= self.high)
        return is_inside | (np.isnan(numbers) & self.may_be_nan())

    def replaced(self, where: Mask, low: float, high: float) -> "Bounds":
        if not where.any():
            return self
        ends = np.where(where, low, self.low), np.where(where, high, self.high)
        return Bounds.of(*ends, *self.planes[2:])

    def simplified(self) -> "Bounds":
        """Without the planes that say nothing."""
        if self.is_point or (self.is_sum and self.terms.roundings.any()):
            return self
        return Bounds(self.planes[: 1 + bool(self.in_doubt().any())])

    def with_planes(self, count: int) -> "Bounds":
        if count <= len(self.planes):
            return self
        return Bounds((self.low, self.high, *(self.terms if count > 2 else ())))


def finite_sizes(numbers: Numbers) -> Numbers:
    return np.where(np.isfinite(numbers), np.abs(numbers), 0)


def grid_of(numbers: Numbers) -> Numbers:
    """The lowest bit that is set in each. Zeros, infinities and NaNs lie on every grid."""
    fractions, exponents = np.frexp(finite_sizes(numbers))
    digits = np.ldexp(fractions, 53).astype(np.int64)
    return np.where(digits, np.ldexp((digits & -digits).astype(np.float64), exponents - 53), np.inf)


def at_corners(function: Callable[..., Numbers], *operands: Bounds) -> list[Numbers]:
    """A function that is monotone in each operand has its extremes among these."""
    return [function(*corner) for corner in product(*(each.planes[:2] for each in operands))]


class View(NamedTuple):
    """A memref: a part of some planes that can be written."""

    planes: list[Numbers]
    move: Move = np.asarray

    @classmethod
    def holding(cls, contents: Bounds) -> "View":
        dtype = np.float64 if contents.low.dtype.kind == "f" else np.int64
        return cls([each.astype(dtype, order="C") for each in contents.planes])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.move(self.planes[0]).shape

    def map(self, function: Move) -> "View":
        def move(plane: Numbers) -> Numbers:
            return function(self.move(plane))

        return View(self.planes, move)

    def contents(self) -> Bounds:
        """They change with the next write."""
        return Bounds(tuple(self.planes)).map(self.move)

    def write(self, values: Bounds) -> None:
        more = Bounds(tuple(self.planes)).with_planes(len(values.planes)).planes
        self.planes.extend([np.array(each, order="C") for each in more[len(self.planes) :]])
        values = values.with_planes(len(self.planes))
        for plane, new in zip(self.planes, values.planes, strict=True):
            self.move(plane)[...] = new
