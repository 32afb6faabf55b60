"""The number types of a source program."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType
from xdsl.ir import Attribute

from ....dialect.target.elements import Element
from ..enclosures import Enclosure, Numbers


class Unsupported(Exception):
    """The evaluator met a construct that it does not support, which the message names."""


class Float(NamedTuple):
    dtype: np.dtype[Any]
    digits: int
    smallest_normal: float
    largest: float
    overflow: float
    """Infinity, or NaN in a type that has none."""

    @property
    def error(self) -> float:
        """The most by which one rounding changes a normal number, relative to it."""
        return 2.0**-self.digits

    def step(self, numbers: Numbers) -> Numbers:
        """The distance to the next number away from zero."""
        sizes = np.clip(np.abs(numbers), self.smallest_normal, self.largest)
        return np.ldexp(1.0, np.frexp(sizes)[1] - self.digits)

    def rounded(self, numbers: Numbers) -> Numbers:
        """Rounds to nearest even, and only once: ml_dtypes would go by way of float32."""
        if self.dtype.itemsize >= 4:
            return numbers.astype(self.dtype).astype(np.float64)
        step = self.step(numbers := numbers.astype(np.float64, copy=False))
        nearest = np.rint(numbers / step) * step
        return np.where(np.abs(nearest) > self.largest, nearest * self.overflow, nearest)

    def above(self, numbers: Numbers) -> Numbers:
        """The next number of the type."""
        step = self.step(np.where(numbers < 0, np.nextafter(numbers, 0), numbers))
        following = np.where(numbers == -np.inf, -self.largest, numbers + step)
        return np.where(following > self.largest, np.inf, following)

    def unknown(self, where: Any, bounds: Enclosure) -> Enclosure:
        return bounds.replaced(where, -np.inf, np.inf)

    def read(self, array: Numbers) -> Enclosure:
        return Enclosure.of(array.astype(np.float64))


class Integer(NamedTuple):
    width: int

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type in which a constant stores this type."""
        return np.dtype(f"i{next(size for size in (1, 2, 4, 8) if size * 8 >= self.width)}")

    def limits(self, unsigned: bool = False) -> tuple[int, int]:
        least = 0 if unsigned else -(1 << self.width - 1)
        return least, least + (1 << self.width) - 1

    def wrapped(self, numbers: Numbers, unsigned: bool = False) -> Numbers:
        if numbers.dtype.kind == "i" and numbers.itemsize * 8 <= self.width and not unsigned:
            return numbers
        spare = 64 - self.width
        words = numbers.astype(np.int64, copy=False).view(np.uint64 if unsigned else np.int64)
        bits = np.asarray(words << spare)
        bits >>= spare
        return bits.view(np.uint64 if unsigned and not spare else np.int64)

    def signed(self, bounds: Enclosure, unsigned: bool = False) -> Enclosure:
        """The bounds as numbers. A range that crosses the end of the type covers all of it."""
        ends = bounds.map(lambda each: self.wrapped(each, unsigned))
        if bounds.is_point:
            return ends
        is_wide = bounds.high.astype(np.float64) - bounds.low >= 2.0**self.width
        return ends.replaced(is_wide | (ends.low > ends.high), *self.limits(unsigned))

    def unknown(self, where: Any, bounds: Enclosure) -> Enclosure:
        return bounds.map(lambda x: x.astype(np.int64, copy=False)).replaced(where, *self.limits())

    def read(self, array: Numbers) -> Enclosure:
        return self.signed(
            Enclosure.of(array if array.dtype.kind == "i" else array.astype(np.int64))
        )


Format = Float | Integer

_FLOAT_NAMES = {"f64": "float64"} | {
    each.ir_name: each.dtype_name for each in Element if "float" in each.dtype_name
}


@cache
def format_of(type_: Attribute) -> Format:
    if isinstance(type_, IndexType):
        return Integer(64)
    if isinstance(type_, IntegerType) and 0 < type_.bitwidth <= 64:
        return Integer(type_.bitwidth)
    if not isinstance(type_, AnyFloat) or (name := _FLOAT_NAMES.get(str(type_))) is None:
        raise Unsupported(f"the type {type_}")
    module: Any = np
    if not hasattr(np, name):
        import ml_dtypes as module  # Slow to load.

    dtype = np.dtype(getattr(module, name))
    facts, overflow = module.finfo(dtype), float(np.array(np.inf).astype(dtype))
    return Float(dtype, facts.nmant + 1, float(facts.smallest_normal), float(facts.max), overflow)


def unknown_array(format_: Format, shape: tuple[int, ...]) -> Enclosure:
    """What memory holds before it is written."""
    return format_.unknown(np.True_, Enclosure.of(0.0)).map(lambda x: np.broadcast_to(x, shape))
