"""The tile level: logical matrices that are loaded, multiplied and stored.

A tile's type gives its largest size. A window is cut off at the edge of what it lies in, as a
NumPy slice is. The passes of the lowering record their decisions as more fields of these ops.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

from xdsl.dialects.builtin import (
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    StringAttr,
    f32,
    i1,
)
from xdsl.ir import Data, SSAValue, TypeAttribute
from xdsl.irdl import base, irdl_attr_definition, irdl_op_definition, result_def, traits_def
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryAllocEffect, MemoryReadEffect, MemoryWriteEffect

from .arguments import Argument, constant_of, is_integer
from .attributes import IR_TYPES, SpaceAttr, element_of, pointer_of
from .diagnostics import choose_from
from .hardware_op import HardwareEffects, HardwareOp, NeedsLowering, OperandAccess
from .mixed_fields import Accepts, Field, FieldError, FieldsOp, IndicesField
from .target.elements import Element
from .target.hardware import CoreKind, Pipe, Space
from .target.instruction import Instruction
from .target.instructions import loads_to_l0, loads_to_l1, ub_copies
from .target.instructions.copy_out import CopyL0c
from .target.instructions.multiply import Mmad, MmadMx
from .target.instructions.vector import VectorFunction
from .target.operands import Pointer
from .target.quant import QuantMode, Scaling, modes_for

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
        if _is_tile(base):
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
        return isinstance(self.base.type, TileType)

    @property
    def pointer(self) -> Pointer:
        if self.is_tile:
            return Pointer(tile_of(self.base).space, tile_of(self.base).element)
        return cast(Pointer, pointer_of(self.base.type))


def _typed(argument: Argument | None, type_: object) -> bool:
    return isinstance(argument, SSAValue) and argument.type == type_


def _is_tile(argument: Argument | None) -> bool:
    return isinstance(argument, SSAValue) and isinstance(argument.type, TileType)


def _is_matrix(argument: Argument | None) -> bool:
    return _is_tile(argument) or (
        isinstance(argument, SSAValue) and bool(pointer_of(argument.type))
    )


def _unless_corner(matrix: Argument | None, origin: Sequence[Index]) -> Sequence[Index]:
    """The origin to store: a tile's corner goes without saying."""
    return () if _is_tile(matrix) and tuple(origin) == (0, 0) else origin


_MATRICES = base(TileType) | base(MemRefType)
_TILE = Accepts("a tile", _is_tile, TileType)
_MATRIX = Accepts("an array or a tile", _is_matrix, _MATRICES)
_INDEX = Accepts("an integer or an index", is_integer, IndexType | IntegerType, IntegerAttr)
_NUMBER = Accepts("an integer", lambda each: type(each) is int, literal=IntegerAttr)
_SWITCH = Accepts("true or false", lambda each: isinstance(each, bool), literal=IntegerAttr)
_FLAG = Accepts(
    "true, false or an i1", lambda each: isinstance(each, bool) or _typed(each, i1), i1, IntegerAttr
)
_SCALE = Accepts(
    "a float, an f32, or an array of them",
    lambda each: isinstance(each, float) or _typed(each, f32) or _is_matrix(each),
    _MATRICES | base(type(f32)),
    FloatAttr,
    is_float=True,
)
_COEFFICIENT = Accepts(
    "a float or an f32",
    lambda each: isinstance(each, float) or _typed(each, f32),
    base(type(f32)),
    FloatAttr,
    is_float=True,
)
_MODE = Accepts(
    "a quant_pre_mode, such as REQ8", lambda each: each in QuantMode.__members__, literal=StringAttr
)


class TileOp(FieldsOp):
    """An op of the tile level."""

    traits = traits_def(NeedsLowering())


@irdl_op_definition
class AllocOp(TileOp):
    """Make room for a tile, whose contents are undefined.

    With `buffers` above 1, each execution takes the next of that many slots, so that one can be
    filled while another is read. `unit_flag` says whether an accumulator is handed to its store
    block by block; by default it is where that pays. Tiles with one `mutex` wait for one another.
    The lowering fills in `rows`, `columns`, `slot` and `address`.
    """

    name = "ascend.tile.alloc"

    buffers = Field[int](_NUMBER, 1)
    unit_flag = Field[bool | None](_SWITCH)
    mutex = Field[int | None](_NUMBER)
    rows = Field[Index | None](_INDEX)
    columns = Field[Index | None](_INDEX)
    slot = Field[Index | None](_INDEX)
    address = Field[int | None](_NUMBER)
    result = result_def(TileType)

    traits = traits_def(MemoryAllocEffect())

    def __init__(
        self,
        tile: Tile,
        *,
        buffers: int | None = None,
        unit_flag: bool | None = None,
        mutex: int | None = None,
    ) -> None:
        given = {"buffers": buffers, "unit_flag": unit_flag, "mutex": mutex}
        super().__init__(given, TileType(tile))

    @property
    def tile(self) -> Tile:
        return tile_of(self.results[0])


def alloc_of(tile: SSAValue) -> AllocOp:
    return cast(AllocOp, tile.owner)


class TileAccessOp(TileOp, HardwareOp):
    """A tile op that reads and writes windows. It runs where its instruction does."""

    traits = traits_def(HardwareEffects())

    @property
    @abstractmethod
    def instruction(self) -> type[Instruction]:
        """The instruction that will do the op's work."""

    @property
    @abstractmethod
    def windows(self) -> list[TileWindow]:
        """The window that the op writes, and then those that it reads."""

    def move(self, name: str, base: SSAValue, origin: Sequence[Index]) -> None:
        """Gives the window of the operand `name` another base and origin."""
        setattr(self, name, base)
        setattr(self, cast(IndicesField, self._indices_of(name)).name, origin)

    @property
    def pipe(self) -> Pipe:
        return self.instruction.pipe

    @property
    def runs_on(self) -> tuple[CoreKind, ...]:
        return self.instruction.runs_on

    @property
    def accesses(self) -> Sequence[OperandAccess]:
        return [OperandAccess(e.name, e.base, not place) for place, e in enumerate(self.windows)]


_LOADS_TO_L0 = {
    (Space.L0A, False): loads_to_l0.CopyL12l0a,
    (Space.L0A, True): loads_to_l0.CopyL12l0aTranspose,
    (Space.L0B, False): loads_to_l0.CopyL12l0b,
    (Space.L0B, True): loads_to_l0.CopyL12l0bTranspose,
}
_LOADS_TO_TABLES = {Space.BT: loads_to_l0.CopyL12bt, Space.FB: loads_to_l0.CopyL12fb}


@irdl_op_definition
class LoadOp(TileAccessOp):
    """Fill a tile from a window of an array, or a tile in L0A or L0B from one of a tile in L1.

    The window has the tile's size, or that size turned if it is `transposed`. `rows` and `columns`
    cut the tile shorter. With `nz`, the array holds its matrix in slabs: [slabs, rows, 32 bytes];
    the origin is still a row and a column of that matrix. With `flatten`, the array is one matrix,
    whose rows are counted by that many axes and whose columns by the rest. With `row_axis`, the
    window's rows run along that axis of the array, not along the last but one.

    With `scales`, a tile in L0A or L0B is an MX operand. They are a window of an e8m0 tile in L1,
    with a row for each row of A or column of B, and a column for each 32 elements of K. The slabs
    of an array of scales are one pair wide, so `nz` takes it as pair-major: [pairs, rows, 2].
    """

    name = "ascend.tile.load"

    dst = Field[SSAValue](_TILE, required=True)
    src = Field[SSAValue](_MATRIX, required=True)
    origin = IndicesField(_INDEX, of="src")
    transposed = Field[bool](_SWITCH, False)
    nz = Field[bool](_SWITCH, False)
    flatten = Field[int | None](_NUMBER)
    row_axis = Field[int | None](_NUMBER)
    rows = Field[Index | None](_INDEX)
    columns = Field[Index | None](_INDEX)
    scales = Field[SSAValue | None](_MATRIX)
    scales_origin = IndicesField(_INDEX, of="scales")

    def __init__(
        self,
        dst: SSAValue,
        src: SSAValue,
        origin: Sequence[Index] = (),
        *,
        transposed: bool = False,
        nz: bool = False,
        flatten: int | None = None,
        row_axis: int | None = None,
        rows: Index | None = None,
        columns: Index | None = None,
        scales: SSAValue | None = None,
        scales_origin: Sequence[Index] = (),
    ) -> None:
        super().__init__(
            {
                "dst": dst,
                "src": src,
                "origin": _unless_corner(src, origin),
                "transposed": transposed or None,
                "nz": nz or None,
                "flatten": flatten,
                "row_axis": row_axis,
                "rows": rows,
                "columns": columns,
                "scales": scales,
                "scales_origin": _unless_corner(scales, scales_origin),
            }
        )

    @property
    def src_window(self) -> TileWindow:
        return TileWindow.of("src", self.src, self.origin, self.flatten, self.row_axis)

    @property
    def scales_window(self) -> TileWindow | None:
        scales = self.scales
        return None if scales is None else TileWindow.of("scales", scales, self.scales_origin)

    @property
    def windows(self) -> list[TileWindow]:
        windows = [TileWindow.of("dst", self.dst), self.src_window]
        return [*windows, scales] if (scales := self.scales_window) else windows

    def lines_and_depth(self, rows_and_columns: Sequence[Any]) -> tuple[Any, Any]:
        """Two sizes of the tile in L0, as that along M or N and that along K."""
        rows, columns = rows_and_columns
        return (columns, rows) if tile_of(self.dst).space is Space.L0B else (rows, columns)

    @property
    def turns_fractals(self) -> bool:
        """Whether a load to L0 transposes what L1 holds.

        L0A and L0B both hold K along their slabs, so a plain K x N window has to be turned.
        """
        space = tile_of(self.dst).space
        return space in (Space.L0A, Space.L0B) and (space is Space.L0B) != self.transposed

    @property
    def instruction(self) -> type[Instruction]:
        """For a load from an array to L0, which takes two instructions, the second."""
        _, _, element, space = tile_of(self.dst)
        if space in (Space.L0A, Space.L0B):
            return _LOADS_TO_L0[space, self.turns_fractals]
        if space in _LOADS_TO_TABLES:
            return _LOADS_TO_TABLES[space]
        if space is Space.UB:
            return ub_copies.CopyGm2ub if element is Element.INT4 else ub_copies.CopyGm2ubAlign
        if element is Element.E8M0:  # L1 holds scales with a row for each pair.
            return loads_to_l1.CopyGm2l1Nd2nz if self.nz else loads_to_l1.CopyGm2l1Dn2nz
        if self.nz or element is Element.INT64:
            return loads_to_l1.CopyGm2l1
        return loads_to_l1.CopyGm2l1Dn2nz if self.transposed else loads_to_l1.CopyGm2l1Nd2nz


def loads_into(tile: SSAValue) -> list[LoadOp]:
    users = dict.fromkeys(use.operation for use in tile.uses)
    return [each for each in users if isinstance(each, LoadOp) and each.dst is tile]


def has_scales(operand: SSAValue) -> bool:
    """Whether a tile in L0A or L0B is an MX operand."""
    return any(each.scales is not None for each in loads_into(operand))


@irdl_op_definition
class MmadOp(TileAccessOp):
    """Add the product of an M x K tile in L0A and a K x N tile in L0B to an accumulator.

    Where `first` holds, the sum starts anew: from zero, or from a row of `bias`. Operands that
    were loaded with `scales` make it an MX multiply. The lowering fills in `depth` and `last`.
    """

    name = "ascend.tile.mmad"

    acc = Field[SSAValue](_TILE, required=True)
    a = Field[SSAValue](_TILE, required=True)
    b = Field[SSAValue](_TILE, required=True)
    first = Field[SSAValue | bool](_FLAG, False)
    bias = Field[SSAValue | None](_MATRIX)
    bias_origin = IndicesField(_INDEX, of="bias")
    depth = Field[Index | None](_INDEX)
    last = Field[SSAValue | bool](_FLAG, False)

    def __init__(
        self,
        acc: SSAValue,
        a: SSAValue,
        b: SSAValue,
        *,
        first: SSAValue | bool | None = None,
        bias: SSAValue | None = None,
        bias_origin: Sequence[Index] = (),
    ) -> None:
        origin = _unless_corner(bias, bias_origin)
        super().__init__(
            {"acc": acc, "a": a, "b": b, "first": first, "bias": bias, "bias_origin": origin}
        )

    @property
    def starts_sum(self) -> SSAValue | bool:
        """`first`, as a bool if it is a constant."""
        return self.first if (known := constant_of(self.first)) is None else bool(known)

    @property
    def bias_window(self) -> TileWindow | None:
        return None if self.bias is None else TileWindow.of("bias", self.bias, self.bias_origin)

    @property
    def windows(self) -> list[TileWindow]:
        tiles = [*map(TileWindow.of, ("acc", "a", "b"), (self.acc, self.a, self.b))]
        return [*tiles, bias] if (bias := self.bias_window) else tiles

    @property
    def instruction(self) -> type[Instruction]:
        return MmadMx if has_scales(self.a) else Mmad


@dataclass(frozen=True)
class Conversion:
    """What a store does to an accumulator's values. Each field is the `StoreOp`'s of that name."""

    relu: bool | None = None
    scale: SSAValue | float | None = None
    scale_origin: Sequence[Index] = ()
    offset: Index | None = None
    mode: str | None = None
    leaky_relu: SSAValue | float | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it asks for no more than the change of type."""
        has_factor = self.scale is not None or self.leaky_relu is not None
        return not (self.relu or self.offset or self.mode or has_factor)


@irdl_op_definition
class StoreOp(TileAccessOp):
    """Write an accumulator to a window of an array, or of a tile in L1 or UB.

    On the way it goes through `relu`, is multiplied by `scale` (a number, or a row of an array),
    is rounded to the type of `dst`, and gets `offset`. The `mode` follows from the types. To an
    array it may be written `transposed`, or added with `accumulate`. A tile in UB is stored as it
    is, to an array or to a tile in L1. `flatten` and `row_axis` are as in a load.

    With `leaky_relu`, negative sums are multiplied by it too. The lowering replaces it by
    `negative_scale`, its product with the scale, which is what the hardware takes. It also sets
    `split` where each vector core's UB gets half of the rows. Only the lowering transposes on the
    way to UB, and from UB adds to an array or stores to another tile in UB.
    """

    name = "ascend.tile.store"

    dst = Field[SSAValue](_MATRIX, required=True)
    origin = IndicesField(_INDEX, of="dst")
    src = Field[SSAValue](_MATRIX, required=True)
    src_origin = IndicesField(_INDEX, of="src")
    scale = Field[SSAValue | float | None](_SCALE)
    scale_origin = IndicesField(_INDEX, of="scale")
    offset = Field[Index](_INDEX, 0)
    relu = Field[bool](_SWITCH, False)
    mode = Field[str | None](_MODE)
    transposed = Field[bool](_SWITCH, False)
    accumulate = Field[bool](_SWITCH, False)
    flatten = Field[int | None](_NUMBER)
    row_axis = Field[int | None](_NUMBER)
    rows = Field[Index | None](_INDEX)
    columns = Field[Index | None](_INDEX)
    leaky_relu = Field[SSAValue | float | None](_COEFFICIENT)
    negative_scale = Field[SSAValue | float | None](_COEFFICIENT)
    split = Field[bool](_SWITCH, False)

    def __init__(
        self,
        dst: SSAValue,
        src: SSAValue,
        origin: Sequence[Index] = (),
        *,
        src_origin: Sequence[Index] = (),
        conversion: Conversion | None = None,
        transposed: bool = False,
        accumulate: bool = False,
        flatten: int | None = None,
        row_axis: int | None = None,
        rows: Index | None = None,
        columns: Index | None = None,
    ) -> None:
        super().__init__(
            {
                "dst": dst,
                "origin": _unless_corner(dst, origin),
                "src": src,
                "src_origin": _unless_corner(src, src_origin),
                **vars(conversion or Conversion()),
                "transposed": transposed or None,
                "accumulate": accumulate or None,
                "flatten": flatten,
                "row_axis": row_axis,
                "rows": rows,
                "columns": columns,
            }
        )

    def verify_(self) -> None:
        super().verify_()
        if self.scale_origin and not self.per_column:
            raise FieldError("a scale that is one number takes no indices", "leave them out")

    @property
    def conversion(self) -> Conversion:
        given = {name: self.fields()[name].given(self) for name in vars(Conversion())}
        return Conversion(**{name: each for name, each in given.items() if each is not None})

    @property
    def dst_window(self) -> TileWindow:
        return TileWindow.of("dst", self.dst, self.origin, self.flatten, self.row_axis)

    @property
    def src_window(self) -> TileWindow:
        return TileWindow.of("src", self.src, self.src_origin)

    @property
    def per_column(self) -> bool:
        """Whether each column has a scale of its own."""
        return _is_matrix(self.scale)

    @property
    def scale_window(self) -> TileWindow:
        """The row of scales. Needs a store that is `per_column`."""
        return TileWindow.of("scale", cast(SSAValue, self.scale), self.scale_origin)

    @property
    def windows(self) -> list[TileWindow]:
        windows = [self.dst_window, self.src_window]
        return [*windows, self.scale_window] if self.per_column else windows

    @property
    def instruction(self) -> type[Instruction]:
        if self.src_window.pointer.space is not Space.UB:
            return CopyL0c
        space, element = self.dst_window.pointer
        if space is Space.L1:
            return ub_copies.CopyUb2l1
        if space is Space.UB:
            return VectorFunction
        return ub_copies.CopyUb2gm if element is Element.INT4 else ub_copies.CopyUb2gmAlign

    @property
    def quant_mode(self) -> QuantMode | None:
        """The mode that `mode` names, else the plainest that does the work, if there is one."""
        if self.mode:
            return QuantMode[self.mode]
        wanted = Scaling.PER_COLUMN if self.per_column else Scaling.SCALAR
        modes = modes_for(self.src_window.pointer.element, self.dst_window.pointer.element)
        scalings = (Scaling.NONE, wanted) if self.scale is None else (wanted,)
        return next((mode for each in scalings for mode in modes if mode.scaling is each), None)


@irdl_op_definition
class BarrierOp(TileOp):
    """Wait until every block has got here, and has finished its loads and stores.

    Afterwards a block may load what any block has stored, and overwrite what any has loaded.
    All blocks must reach it equally often, so it cannot stand in a grid.
    """

    name = "ascend.tile.barrier"

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    def __init__(self) -> None:
        super().__init__({})

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        """A keyword after this op starts the next one, since it has no fields."""
        return cls()


TILE_OPS = (AllocOp, BarrierOp, LoadOp, MmadOp, StoreOp)
