"""Arithmetic on tiles, carried out at once. Each op rounds to its own type."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import permutations
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ....dialect.target.elements import Element
from .. import vector
from ..enclosures import Enclosure
from ..linalg import arithmetic
from ..linalg.approximations import APPROXIMATIONS, approximated, quotient
from ..linalg.formats import Float, Integer
from ..linalg.sums import F32
from .totals import Chunks, Cut, Origin, along, follows, merged, require_uncut

_MASK = Element.VOID
_OUTCOMES = {"==": "=", "!=": "<>?", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_ON_FLOATS: dict[str, arithmetic.Function] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "negative": np.negative,
    "abs": np.abs,
    "rint": np.rint,
    "floor": np.floor,
    "ceil": np.ceil,
} | {name: each.function for name, each in APPROXIMATIONS.items()}
_ON_INTEGERS = {
    "+": "arith.addi",
    "-": "arith.subi",
    "*": "arith.muli",
    "&": "arith.andi",
    "|": "arith.ori",
    "^": "arith.xori",
    "<<": "arith.shli",
    ">>": "arith.shrsi",
    "maximum": "arith.maxsi",
    "minimum": "arith.minsi",
    "abs": "math.absi",
}
"""They work on the numbers themselves, in 64 bits, and the result then wraps."""
_WIDE = Integer(64)
_TOTALS = ("+", "*", "&", "|", "^", "maximum", "minimum")
"""The ops that combine a row's chunks in any order. A difference of two windows is no total."""


class Operand(NamedTuple):
    """A tile's values up to the edge, as float64 or int64. A mask holds 0 and 1."""

    values: Enclosure
    element: Element
    """`VOID` for a mask."""
    shape: tuple[int, ...]
    keeps_bounds: bool
    origins: frozenset[Origin] = frozenset()
    """The arrays and tiles whose data it is computed from. A constant has none."""
    chunks: Chunks = MappingProxyType({})

    def held(self) -> Enclosure:
        """The values in the type that a tile holds them in."""
        if self.element is _MASK:
            return self.values.map(lambda each: each != 0)
        return vector.narrowed(self.values, self.element)


def _format(element: Element) -> Any:
    return Integer(2) if element is _MASK else vector.element_format(element)


def _name(element: Element) -> str:
    return "a mask" if element is _MASK else element.dtype_name


def _common_type(one: Element, other: Element) -> Element:
    for narrow, wide in ((one, other), (other, one)):
        fits = wide is Element.F32 or (wide is Element.INT32 and not narrow.is_float)
        if narrow in (wide, _MASK) or (narrow.bits < 32 and fits):
            return wide
    raise TypeError(f"{_name(one)} and {_name(other)} have no common type; convert with .astype")


@np.errstate(all="ignore")
def scalar(number: object, element: Element) -> Operand:
    """A number in the type of the tile that it meets, by way of i32 or f32."""
    if isinstance(number, Integral) and element is not _MASK:
        word = (int(number) + 2**31) % 2**32 - 2**31
        given = Operand(Enclosure.of([[word]]), Element.INT32, (1, 1), False)
        return converted(converted(given, Element.F32) if element.is_float else given, element)
    if isinstance(number, Real) and element.is_float:
        real = Enclosure.of(F32.rounded(np.array([[float(number)]])))
        return converted(Operand(real, Element.F32, (1, 1), False), element)
    raise TypeError(f"{_name(element)} cannot meet {number!r}; convert the tile with .astype")


@np.errstate(all="ignore")
def converted(x: Operand, to: Element) -> Operand:
    """Floats round to nearest even, and integers wrap. A float truncates and saturates."""
    if x.element is to:
        return x
    type_, values = _format(to), x.values
    if isinstance(type_, Float):
        values = arithmetic.rounded(values.map(lambda each: each.astype(np.float64)), type_)
    elif x.element.is_float:
        least, most = type_.limits(vector.is_unsigned(to))
        values = values.map(lambda each: np.nan_to_num(each).clip(least, most).astype(np.int64))
    else:
        values = type_.signed(values, vector.is_unsigned(to))
    return x._replace(values=values, element=to)


def _alike(*operands: object) -> list[Operand]:
    tiles = [each.element for each in operands if isinstance(each, Operand)]
    are_integers = all(isinstance(each, Integral) for each in operands)
    element = reduce(_common_type, tiles or [Element.INT32 if are_integers else Element.F32])
    return [
        converted(each, element) if isinstance(each, Operand) else scalar(each, element)
        for each in operands
    ]


@np.errstate(all="ignore")
def _mapped(compute: Callable[..., Enclosure], element: Element, *operands: Operand) -> Operand:
    """The result ends at the edge, with the shortest operand that is not broadcast."""
    shape = np.broadcast_shapes(*(each.shape for each in operands))
    extent = vector.common_extent(shape, [(each.shape, each.values.shape) for each in operands])
    values = compute(*(each.values.corner(*extent) for each in operands))
    values = values.map(lambda each: np.broadcast_to(each, extent))
    origins = frozenset(origin for each in operands for origin in each.origins)
    chunks = merged(*(each.chunks for each in operands))
    keeps_bounds = any(each.keeps_bounds for each in operands)
    return Operand(values, element, shape, keeps_bounds, origins, chunks)


def _with_cuts(result: Operand, operands: Sequence[Operand]) -> Operand:
    """Notes in the result where one operand is a total, and the other its next, short chunk."""
    cuts = {
        Origin(Cut(total.values.shape, result.values.shape))
        for total, chunk in permutations(operands, 2)
        for axis, size in enumerate(result.shape)
        if total.shape[axis] == chunk.shape[axis]
        and chunk.values.shape[axis] < total.values.shape[axis]
        and follows(chunk.chunks, total.chunks, axis, size)
    }
    return result._replace(origins=result.origins | cuts)


def apply(name: str, *given: object) -> Operand:
    """An operator or a function, on operands and numbers."""
    operands = _alike(*given)
    element, keeps_bounds = operands[0].element, any(each.keeps_bounds for each in operands)
    type_ = _format(element)

    def on_floats(*values: Enclosure) -> Enclosure:
        if keeps_bounds and name in APPROXIMATIONS:
            return approximated(name, values[0], type_)
        if keeps_bounds and name == "/":
            return quotient(values[0], values[1], type_)
        return arithmetic.rounded(arithmetic.float_op(_ON_FLOATS[name], values, type_), type_)

    def on_integers(*values: Enclosure) -> Enclosure:
        if name in ("<<", ">>"):  # 32 shifts every bit out, as any count out of range does.
            count = values[1].replaced(values[1].low < 0, 32, 32).map(lambda each: each.clip(0, 32))
            values = values[0], count.replaced(values[1].is_inexact(), 0, 32).simplified()
        if name == "abs" and not values[0].is_point:
            return arithmetic.float_op(np.abs, values, F32)
        result = arithmetic.integer_op(_ON_INTEGERS[name], values, _WIDE)
        if element is _MASK:
            return result.map(lambda each: each.clip(0, 1))
        return type_.signed(result, vector.is_unsigned(element))

    def compared(left: Enclosure, right: Enclosure) -> Enclosure:
        return arithmetic.compare(_OUTCOMES[name], left, right)

    if name in _OUTCOMES:
        return _mapped(compared, _MASK, *operands)
    if not element.is_float and name == "negative":
        return apply("-", 0, operands[0])
    if not element.is_float and name == "~":
        return apply("^", operands[0], operands[0]._replace(values=_all_set(element), shape=(1, 1)))
    if name not in (_ON_FLOATS if element.is_float else _ON_INTEGERS):
        raise TypeError(f"{name} cannot take {_name(element)}; convert it with .astype")
    result = _mapped(on_floats if element.is_float else on_integers, element, *operands)
    return _with_cuts(result, operands) if name in _TOTALS and not keeps_bounds else result


def _all_set(element: Element) -> Enclosure:
    return Enclosure.of([[1 if element is _MASK else -1]])


def where(mask: object, chosen: object, otherwise: object) -> Operand:
    if not isinstance(mask, Operand) or mask.element is not _MASK:
        raise TypeError("xa.where needs a mask, such as x != 0")
    first, second = _alike(chosen, otherwise)

    def choose(holds: Enclosure, one: Enclosure, other: Enclosure) -> Enclosure:
        return arithmetic.chosen(holds, one, other, _format(first.element))

    return _mapped(choose, first.element, mask, first, second)


@np.errstate(all="ignore")
def reduced(name: str, x: Operand) -> Operand:
    """The sum, max or min of each row, up to the edge."""
    require_uncut(x.origins, x.values.shape, (0, x.shape[1]))
    if name == "sum" or x.element is Element.INT4:
        x = converted(x, Element.F32 if x.element.is_float else Element.INT32)
    if name == "sum" and x.element.is_float and not x.keeps_bounds and x.values.shape[1]:
        total = x.values.low.sum(axis=1, keepdims=True)
        values = Enclosure.of(F32.rounded(total))
    else:
        values = vector.reduced(name, x.values, _format(x.element))
    return x._replace(values=values, shape=(x.shape[0], 1), chunks=along(x.chunks, 0))
