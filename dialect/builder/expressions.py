"""Elementwise expressions on tiles in UB, and the types of their ops.

An expression is a graph, which becomes one `ascend.tile.map` where it is stored or reduced. Its
inputs are never written again, so it has the same value wherever that happens.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType, f32, i1, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..diagnostics import Location
from ..epilogue import YieldOp
from ..habits import NAMED_SIZE, NO_RESULT
from ..target.elements import Element
from ..tile_map import MapOp, lane_type_of
from ..tiles import TileType, tile_of
from ..vector.region import ELEMENTS, lane_type
from .allocation import allocate, append
from .scalars import Index, describe, value_of
from .trace import attribute_of, current, misuse

F32, I32 = Element.F32, Element.INT32
MASK = Element.VOID
"""Stands for the element type of a comparison's result."""

_F32_OVERFLOW = 2.0**128 - 2.0**103
"""The least number that rounds to infinity."""
_PREDICATES = {
    "==": ("oeq", "eq", "eq"),
    "!=": ("une", "ne", "ne"),
    "<": ("olt", "slt", "ult"),
    "<=": ("ole", "sle", "ule"),
    ">": ("ogt", "sgt", "ugt"),
    ">=": ("oge", "sge", "uge"),
}
"""For floats, signed integers and unsigned ones."""

_serials = itertools.count()


def type_name(element: Element) -> str:
    """As it is spelled after `xa.`."""
    names = {Element.UINT8: "u8", Element.E4M3: "e4m3", Element.E5M2: "e5m2", Element.HIF8: "hif8"}
    return "mask" if element is MASK else names.get(element, element.ir_name)


@dataclass(frozen=True, eq=False)
class Expression:
    element: Element
    shape: tuple[int, int]
    source: SSAValue | type[Operation]
    """An input of the map, or the op that computes one element from those of the operands."""
    operands: tuple["Expression", ...] = ()
    properties: Mapping[str, Attribute] = field(default_factory=dict[str, Attribute])
    location: Location = field(default_factory=lambda: current().location)
    serial: int = field(default_factory=_serials.__next__)
    """Greater than those of its operands."""

    @classmethod
    def of_tile(cls, tile: SSAValue) -> "Expression":
        """Needs a tile in UB that nothing will write again."""
        rows, columns, element, _ = tile_of(tile)
        return cls(computable(element), (rows, columns), tile)

    @property
    def is_float(self) -> bool:
        return self.element.is_float

    @property
    def kind(self) -> int:
        """0 for floats, 1 for signed integers, 2 for unsigned ones and 3 for masks."""
        if self.element is MASK:
            return 3
        return 0 if self.is_float else 1 + (self.element is Element.UINT8)

    def graph(self) -> list["Expression"]:
        """All that it is computed from, operands first, and then itself."""
        found, pending = set[Expression](), list[Expression]([self])
        while pending:
            if (each := pending.pop()) not in found:
                found.add(each)
                pending += each.operands
        return sorted(found, key=lambda each: each.serial)

    def inputs(self) -> list[SSAValue]:
        sources = (each.source for each in self.graph())
        return list(dict.fromkeys(each for each in sources if isinstance(each, SSAValue)))

    def write_to(self, tile: SSAValue, reduction: str = "") -> None:
        inputs, lanes = self.inputs(), dict[Expression, SSAValue]()
        block = Block(arg_types=[*map(lane_type_of, inputs)])
        for each in self.graph():
            current().unread.pop(each, None)
            if isinstance(each.source, SSAValue):
                lanes[each] = block.args[inputs.index(each.source)]
                continue
            op = each.source.create(
                operands=[lanes[operand] for operand in each.operands],
                result_types=[i1 if each.element is MASK else lane_type(each.element)],
                properties=dict(each.properties),
            )
            op.location, lanes[each] = attribute_of(each.location), op.results[0]
            block.add_op(op)
        block.add_op(YieldOp.create(operands=[lanes[self]]))
        append(lambda: MapOp(inputs, [tile], block, reductions=[reduction]))

    def new_tile(self, name: str, reduction: str = "", **options: object) -> SSAValue:
        """A tile in UB that holds it, or the reduction of each of its rows."""
        if self.element is MASK:
            raise misuse("a tile cannot hold a mask", "convert it, as in mask.astype(xa.u8)")
        shape = self.shape[0], 1 if reduction else self.shape[1]
        self.write_to(tile := allocate(name, shape, self.element, "ub", **options), reduction)
        return tile

    def tile(self, name: str) -> SSAValue:
        """A tile in UB that holds it, and is only to be read."""
        source = self.source
        is_held = isinstance(source, SSAValue) and isinstance(source.type, TileType)
        return source if isinstance(source, SSAValue) and is_held else self.new_tile(name)


def computable(element: Element) -> Element:
    if element not in ELEMENTS:
        message = f"the vector cores cannot compute in {type_name(element)}"
        fixes = {
            Element.HIF8: "let xa.store convert an accumulator to it, or use xa.e4m3",
            Element.INT64: "if the values fit, use xa.i32",
        }
        raise misuse(message, fixes.get(element, "use another type, such as xa.e4m3 or xa.f32"))
    return element


def apply(
    op: type[Operation], element: Element, *operands: Expression, **properties: Attribute
) -> Expression:
    """One op, whose operands are broadcast as in NumPy."""
    current().spend()
    rows, columns = ({1, *(each.shape[axis] for each in operands)} for axis in (0, 1))
    if len(rows) > 2 or len(columns) > 2:
        shapes = dict.fromkeys(f"{e.shape[0]} x {e.shape[1]}" for e in operands)
        raise misuse(
            f"tiles of {' and '.join(shapes)} do not broadcast to one shape",
            "give them one size on each axis, or 1: s[j : j + 64] is a row, "
            "and s[i : i + 64, None] a column",
        )
    return Expression(element, (max(rows), max(columns)), op, operands, properties)


def limits(element: Element) -> tuple[int, int]:
    least = 0 if element is Element.UINT8 else -(1 << element.bits - 1)
    return least, least + (1 << element.bits) - 1


def scalar(value: object, element: Element) -> Expression:
    """A number, or a run-time scalar, in the type of the tile that it meets."""
    is_integer = not isinstance(value, bool) and isinstance(value, Integral | Index)
    if not (is_integer or is_float_scalar(value)):
        fix = "give a tile, a window, a number, or an xa.f32 or xa.i32 scalar"
        fixes: dict[type, str] = {str: NAMED_SIZE, type(None): NO_RESULT}
        message = f"arithmetic on tiles cannot take {describe(value)}"
        raise misuse(message, fixes.get(type(value), fix))
    if element is MASK or not (is_integer or element.is_float):
        wanted = "xa.i32" if is_integer else "xa.f32"
        given = "a mask" if element is MASK else f"a tile of {type_name(element)}"
        message = f"{given} cannot meet {'an integer' if is_integer else 'a float'}"
        raise misuse(message, f"convert the tile first, with .astype({wanted})")
    if isinstance(value, Integral):
        least, most = limits(held := I32 if element.is_float else element)
        if not least <= int(value) <= most:
            fix = "write it as a float" if element.is_float else "widen the tile with .astype"
            raise misuse(f"{value} does not fit {type_name(held)}", fix)
        if not element.is_float:
            number = IntegerAttr(int(value), IntegerType(element.bits))
            return apply(arith.ConstantOp, element, value=number)
    if isinstance(value, Index):
        word = current().append(arith.IndexCastOp(value_of(value), i32)).result
        given = Expression(I32, (1, 1), word)
        return converted(converted(given, F32) if element.is_float else given, element)
    if isinstance(value, SSAValue):
        return converted(Expression(F32, (1, 1), cast(SSAValue, value)), element)
    assert isinstance(value, Real)
    real = float(value) * (math.inf if abs(float(value)) >= _F32_OVERFLOW else 1)
    return converted(apply(arith.ConstantOp, F32, value=FloatAttr(real, f32)), element)


def is_float_scalar(value: object) -> bool:
    if isinstance(value, SSAValue):
        return cast(SSAValue, value).type == f32
    return isinstance(value, Real) and not isinstance(value, Integral)


def common_type(one: Element, other: Element) -> Element:
    """NumPy's promotion, where that is to one of the two types, and the type is f32 or i32."""
    for narrow, wide in ((one, other), (other, one)):
        if narrow is wide or narrow is MASK:
            return wide
        if narrow.bits < 32 and (wide is F32 or (wide is I32 and not narrow.is_float)):
            return wide
    is_float = one.is_float or other.is_float
    wanted = F32 if is_float else I32
    names = " and ".join(type_name(each) for each in (one, other) if each is not wanted)
    raise misuse(
        f"tiles of {type_name(one)} and {type_name(other)} have no common type",
        f"convert the {names} with .astype(xa.{type_name(wanted)})",
    )


def compare(symbol: str, left: Expression, right: Expression) -> Expression:
    """Needs operands of one type."""
    predicate = _PREDICATES[symbol][min(left.kind, 2)]
    names = arith.CMPF_COMPARISON_OPERATIONS if left.is_float else arith.CMPI_COMPARISON_OPERATIONS
    op = arith.CmpfOp if left.is_float else arith.CmpiOp
    return apply(op, MASK, left, right, predicate=IntegerAttr(names.index(predicate), i64))


def choose(mask: Expression, chosen: Expression, otherwise: Expression) -> Expression:
    return apply(arith.SelectOp, chosen.element, mask, chosen, otherwise)


def converted(x: Expression, to: Element) -> Expression:
    """`x.astype(to)`. Integers wrap, and floats round to nearest even."""
    if x.element is to:
        return x
    computable(to)
    if x.element is MASK:
        return choose(x, scalar(1, to), scalar(0, to))
    is_unsigned = x.element is Element.UINT8
    if x.is_float and x.element is not F32:
        return converted(apply(arith.ExtFOp, F32, x), to)
    if x.is_float:
        return apply(arith.TruncFOp, to, x) if to.is_float else _saturated(x, to)
    if to.is_float:
        return apply(arith.UIToFPOp if is_unsigned else arith.SIToFPOp, to, x)
    if x.element is not I32:
        return converted(apply(arith.ExtUIOp if is_unsigned else arith.ExtSIOp, I32, x), to)
    return apply(arith.TruncIOp, to, x)


def _saturated(x: Expression, to: Element) -> Expression:
    """An f32 as an integer: toward zero, within the type's range, and 0 for a NaN."""
    least, most = limits(to)
    top = min(most, 2**31 - 128)  # The largest i32 that an f32 holds.
    number = choose(compare("==", x, x), x, scalar(0, F32))
    number = apply(arith.MaximumfOp, F32, number, scalar(least, F32))
    number = apply(arith.MinimumfOp, F32, number, scalar(top, F32))
    whole = converted(apply(arith.FPToSIOp, I32, number), to)
    if top == most:
        return whole
    return choose(compare(">", x, scalar(top, F32)), scalar(most, to), whole)


def shifted(x: Expression, count: Expression, *, left: bool) -> Expression:
    """As in NumPy, a count that is negative, or the width or more, shifts every bit out."""
    element = x.element
    is_signed = element is not Element.UINT8
    op = arith.ShLIOp if left else arith.ShRSIOp if is_signed else arith.ShRUIOp
    known = count.properties.get("value")
    if isinstance(known, IntegerAttr) and 0 <= known.value.data < element.bits:
        return apply(op, element, x, count)
    limited = apply(arith.MinUIOp, element, count, scalar(element.bits - 1, element))
    result = apply(op, element, x, limited)
    if op is arith.ShRSIOp:
        return result
    return choose(compare("==", limited, count), result, scalar(0, element))
