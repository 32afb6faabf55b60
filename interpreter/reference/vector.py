"""The vector cores' arithmetic on enclosures, within the bounds that docs/vector.md states.

It builds on the scalar ops of the linalg evaluator. It uses neither the expansion of a region into
the chip's operations, nor the machine's code.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Block

from ...dialect.attributes import IR_TYPES
from ...dialect.target.elements import Element
from ...dialect.vector.index import IndexOp
from .cube import dtype_of
from .enclosures import Enclosure
from .linalg import arithmetic, sums
from .linalg.formats import Float, Format, Integer, format_of
from .linalg.scalars import Relaxations, Scalars

Shape = tuple[int, ...]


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


def _positions(op: IndexOp, extent: Shape) -> Enclosure:
    return Enclosure.of(np.indices(extent, np.int64, sparse=True)["mn".index(op.axis.data)])


@np.errstate(all="ignore")
def evaluate_region(
    block: Block, inputs: Sequence[Enclosure], outputs: Sequence[tuple[Element, str]], extent: Shape
) -> list[Enclosure]:
    """The outputs of a map, given the element and the reduction of each."""
    arguments: Any = zip(block.args, (widened(each).simplified() for each in inputs), strict=True)
    lanes, (*body, end) = Scalars(Relaxations(), dict(arguments)), block.ops
    for op in body:
        is_index = isinstance(op, IndexOp)
        lanes.values[op.results[0]] = _positions(op, extent) if is_index else lanes.compute(op)
    results: list[Enclosure] = []
    for value, (element, reduction) in zip(end.operands, outputs, strict=True):
        numbers = lanes.numbers(value, is_unsigned(element))
        numbers = numbers.map(lambda each: np.broadcast_to(each, extent))
        if reduction:
            numbers = reduced(reduction, numbers, element_format(element))
        results.append(narrowed(numbers, element))
    return results
