"""The type of a tile, and the windows of arrays and tiles that tile ops refer to."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple, cast

from xdsl.ir import Attribute, Data, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from ..arguments import Argument
from ..attributes import IR_TYPES, SpaceAttr, element_of, pointer_of, require_type
from ..diagnostics import choose_from
from ..target.elements import Element
from ..target.hardware import Space
from ..target.operands import Pointer

Index = SSAValue | int


class Tile(NamedTuple):
    """The largest size of a tile, its element and its memory."""

    rows: int
    columns: int
    element: Element
    space: Space


@irdl_attr_definition
class TileType(Data[Tile], TypeAttribute):
    """Such as `!ascend.tile<128x256xi8, l1>`."""

    name = "ascend.tile"

    def __init__(self, data: Tile) -> None:
        """The tile's element may also be an IR type, and its memory a keyword such as "l0a"."""
        require_type("a tile", data, Tile, "Tile(rows, columns, element, space)")
        rows, columns, element, space = cast(tuple[Any, ...], data)
        if isinstance(element, Attribute):
            element = cast(Any, element_of(element) or element)
        require_type("a tile's element", element, Element, "an Element, such as Element.INT8")
        for size in (rows, columns):
            require_type("a tile's size", size, Integral, "its largest size, as an int")
        super().__init__(Tile(int(rows), int(columns), element, SpaceAttr.meaning_of(space)))

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Tile:
        with parser.in_angle_brackets():
            start = parser.pos
            shape, type_ = parser.parse_ranked_shape()
            parser.parse_punctuation(",", " and the tile's memory")
            keyword, element = parser.parse_identifier(), element_of(type_)
            if len(shape) != 2 or min(shape) < 1 or element is None:
                message = "a tile has two positive sizes and one of the C API's element types"
                parser.raise_error(message, start)
            if keyword not in SpaceAttr.keywords:
                advice = choose_from(keyword, SpaceAttr.keywords)
                parser.raise_error(f"there is no memory '{keyword}'; {advice}", start)
            return Tile(shape[0], shape[1], element, SpaceAttr.keywords[keyword])

    def print_parameter(self, printer: Printer) -> None:
        rows, columns, element, space = self.data
        printer.print_string(f"<{rows}x{columns}x{IR_TYPES[element]}, {space.name.lower()}>")


def tile_of(value: SSAValue) -> Tile:
    return cast(TileType, value.type).data


def flattened_at(axis: int | None, sizes: Sequence[Any]) -> list[Any]:
    """The axes before `axis` count rows, and the others columns. With none, they stay apart."""
    return list(sizes) if axis is None else [math.prod(sizes[:axis]), math.prod(sizes[axis:])]


class TileWindow(NamedTuple):
    """The part of an array or a tile that the operand `name` of a tile op refers to."""

    name: str
    base: SSAValue
    origin: Sequence[Index]
    """Where the window starts: one index for each axis."""
    flatten: int | None = None
    """The axis at which the array is taken as one matrix, if it is."""
    row_axis: int | None = None
    """The axis that counts the window's rows, unless that is the last but one."""

    @classmethod
    def of(
        cls,
        name: str,
        base: SSAValue,
        origin: Sequence[Index] = (),
        flatten: int | None = None,
        row_axis: int | None = None,
    ) -> "TileWindow":
        """A tile with no origin is taken from its corner, and is never flattened."""
        if is_tile(base):
            return cls(name, base, origin or (0, 0))
        return cls(name, base, origin, flatten, row_axis)

    def rows_last(self, by_axis: Sequence[Any]) -> list[Any]:
        """One entry for each axis, reordered to end with those of the rows and the columns."""
        entries = list(by_axis)
        if self.row_axis is not None:
            entries.insert(len(entries) - 2, entries.pop(self.row_axis))
        return entries

    @property
    def is_tile(self) -> bool:
        return is_tile(self.base)

    @property
    def pointer(self) -> Pointer:
        if self.is_tile:
            return Pointer(tile_of(self.base).space, tile_of(self.base).element)
        return cast(Pointer, pointer_of(self.base.type))


def is_tile(argument: Argument | None) -> bool:
    return isinstance(argument, SSAValue) and isinstance(argument.type, TileType)
