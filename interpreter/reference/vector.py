"""The vector cores' arithmetic on enclosures, within the bounds that docs/vector.md states.

It builds on the scalar ops of the linalg evaluator. It uses neither the expansion of a region into
the chip's operations, nor the machine's code.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Block, Operation

from ...dialect.attributes import IR_TYPES
from ...dialect.target.elements import Element
from .cube import dtype_of
from .enclosures import Enclosure, Numbers
from .linalg import arithmetic, sums
from .linalg.arithmetic import FLOAT_ROUNDING, Function, float_op
from .linalg.formats import Float, Format, Integer, format_of
from .linalg.scalars import Relaxations, Scalars, format_for
from .linalg.sums import F32

Shape = tuple[int, ...]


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


def element_format(element: Element) -> Format:
    return format_of(IR_TYPES[element]) if element.is_float else Integer(element.bits)


def is_unsigned(element: Element) -> bool:
    return element.dtype_name.startswith("u")


def widened(values: Enclosure) -> Enclosure:
    """In the types that the scalar ops work on."""
    wide = np.float64 if values.low.dtype.kind == "f" else np.int64
    return values.map(lambda each: each.astype(wide))


def narrowed(values: Enclosure, element: Element) -> Enclosure:
    """In the types that tiles hold. Integers wrap."""
    if isinstance(type_ := element_format(element), Integer):
        values = type_.signed(values, is_unsigned(element))
    return values.map(lambda each: each.astype(dtype_of(element))).simplified()


def common_extent(shape: Shape, tiles: Sequence[tuple[Shape, Shape]]) -> Shape:
    """Where a map ends, given the full shape and the extent of each of its inputs."""
    return tuple(
        min([size, *(got[axis] for full, got in tiles if full[axis] == size or not got[axis])])
        for axis, size in enumerate(shape)
    )


def _flushed(exact: Enclosure) -> Enclosure:
    """A result that is subnormal in f32, or one step from it, may become zero."""
    limit, (low, high) = F32.smallest_normal * (1 + 2 * F32.error), exact.ends
    return Enclosure.of(
        np.where((low > 0) & (low <= limit), 0, low),
        np.where((high < 0) & (high >= -limit), 0, high),
    ).simplified()


def quotient(dividend: Enclosure, divisor: Enclosure, type_: Float) -> Enclosure:
    return arithmetic.rounded(_flushed(float_op(np.divide, [dividend, divisor], type_)), type_)


def approximated(name: str, x: Enclosure, type_: Float) -> Enclosure:
    """All that one of `APPROXIMATIONS` may give."""
    function, ulps = APPROXIMATIONS[name]

    def moved(numbers: Numbers, sign: int) -> Numbers:
        return np.where(numbers == 0, numbers, numbers + sign * ulps * F32.step(numbers))

    exact = float_op(function, [x], type_)
    low, high = moved(exact.low, -1), moved(exact.high, 1)
    bounds = _flushed(Enclosure.of(low.clip(0), high)) if name == "exp" else Enclosure.of(low, high)
    return arithmetic.rounded(type_.unknown(exact.is_unknown(), bounds.map(F32.rounded)), type_)


def reduced(name: str, values: Enclosure, type_: Format) -> Enclosure:
    """The sum, max or min of each row. Floats are summed in f32, in any order."""
    if not values.shape[1]:
        return values
    if name == "sum" and isinstance(type_, Float):
        total = sums.float_products(values, Enclosure.of(np.ones((1, values.shape[1]))), [1])
        return arithmetic.rounded(sums.closed(total), type_)
    result = values.map(lambda each: getattr(np, name)(each, axis=1, keepdims=True))
    if isinstance(type_, Integer) or values.is_point:
        return result
    return type_.unknown(values.is_unknown().any(axis=1, keepdims=True), result)


class _Lanes(Scalars):
    def compute(self, op: Operation) -> Enclosure:
        name, type_ = op.name.removeprefix("math."), format_for(op.results[0])
        if isinstance(type_, Float):
            if name in APPROXIMATIONS:
                return approximated(name, self.numbers(op.operands[0]), type_)
            if name == "arith.divf":
                return quotient(self.numbers(op.operands[0]), self.numbers(op.operands[1]), type_)
            if name == "copysign":
                size, sign = map(self.numbers, op.operands)
                size = float_op(np.abs, [size], type_)
                is_negative = Enclosure.of(np.signbit(sign.high), np.signbit(sign.low))
                return arithmetic.chosen(is_negative, sums.negated(size), size, type_)
        return super().compute(op)


@np.errstate(all="ignore")
def evaluate_region(
    block: Block, inputs: Sequence[Enclosure], outputs: Sequence[tuple[Element, str]], extent: Shape
) -> list[Enclosure]:
    """The outputs of a map, given the element and the reduction of each."""
    arguments: Any = zip(block.args, (widened(each).simplified() for each in inputs), strict=True)
    lanes, (*body, end) = _Lanes(Relaxations(), dict(arguments)), block.ops
    for op in body:
        lanes.values[op.results[0]] = lanes.compute(op)
    results: list[Enclosure] = []
    for value, (element, reduction) in zip(end.operands, outputs, strict=True):
        numbers = lanes.numbers(value, is_unsigned(element))
        numbers = numbers.map(lambda each: np.broadcast_to(each, extent))
        if reduction:
            numbers = reduced(reduction, numbers, element_format(element))
        results.append(narrowed(numbers, element))
    return results
