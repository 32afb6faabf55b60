"""The tile level: logical matrices that are loaded, multiplied and stored.

A tile's type gives its largest size. A window is cut off at the edge of what it lies in, as a
NumPy slice is. The passes of the lowering record their decisions as more operands of these ops.
"""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self, cast

from xdsl.dialects.builtin import f32, i1
from xdsl.ir import Data, OpTraits, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition, traits_def
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import VerifyException

from . import faults
from .arguments import (
    Argument,
    NamedOperandsOp,
    is_integer,
    keyword_follows,
    parse_argument,
    print_argument,
)
from .attributes import IR_TYPES, SpaceAttr, element_of, pointer_of
from .diagnostics import Problem, choose_from
from .target.elements import Element
from .target.hardware import Space
from .target.operands import Pointer
from .target.quant import QuantMode, Scaling, modes_for


class Tile(NamedTuple):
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


class Window(NamedTuple):
    """An array or a tile, and where the window starts in it: one index for each axis."""

    base: SSAValue
    origin: Sequence[SSAValue | int]

    @property
    def is_tile(self) -> bool:
        return isinstance(self.base.type, TileType)

    @property
    def pointer(self) -> Pointer:
        if self.is_tile:
            return Pointer(tile_of(self.base).space, tile_of(self.base).element)
        return cast(Pointer, pointer_of(self.base.type))


@dataclass(frozen=True)
class Accepts:
    what: str
    test: Callable[[Argument], object]


def _typed(argument: Argument, *types: object) -> bool:
    return isinstance(argument, SSAValue) and argument.type in types


def _is_tile(argument: Argument) -> bool:
    return isinstance(argument, SSAValue) and isinstance(argument.type, TileType)


def _is_matrix(argument: Argument) -> bool:
    return _is_tile(argument) or (
        isinstance(argument, SSAValue) and bool(pointer_of(argument.type))
    )


_TILE = Accepts("a tile", _is_tile)
_WINDOW = Accepts("an array or a tile", _is_matrix)
_INDEX = Accepts("an integer or an index", is_integer)
_NUMBER = Accepts("an integer", lambda each: type(each) is int)
_SWITCH = Accepts("true or false", lambda each: isinstance(each, bool))
_FLAG = Accepts("true, false or an i1", lambda each: isinstance(each, bool) or _typed(each, i1))
_SCALE = Accepts(
    "a float, an f32, or an array of them",
    lambda each: isinstance(each, float) or _typed(each, f32) or _is_matrix(each),
)
_MODE = Accepts("a quant_pre_mode, such as REQ8", lambda each: each in QuantMode.__members__)
_EXTENTS = {"rows": _INDEX, "columns": _INDEX}


class TileOp(NamedOperandsOp):
    """`required` operands come first, with no names. An origin follows its array: `%x[%i, 0]`."""

    required: ClassVar[Mapping[str, Accepts]] = {}
    optional: ClassVar[Mapping[str, Accepts]]
    result_count: ClassVar[int] = 0
    traits: ClassVar[OpTraits] = traits_def()

    @classmethod
    def new(cls, *results: TileType, **given: Argument | Window | None) -> Self:
        return cls.of(_flattened(given), *results)

    def variant(self, **given: Argument | Window | None) -> Self:
        """A copy with these operands. `None` removes one."""
        kept = {k: v for k, v in self.arguments.items() if k.partition(".")[0] not in given}
        new = self.of(kept | _flattened(given), *self.result_types)
        new.location = self.location
        return new

    def changed(self, **given: Argument | Window | None) -> None:
        """Replaces the op by a `variant`."""
        Rewriter.replace_op(self, self.variant(**given))

    @property
    def windows(self) -> list[str]:
        """The operands that are tiles or arrays."""
        arguments = self.arguments
        return [e for e in (*self.required, *self.optional) if _is_matrix(arguments.get(e, 0))]

    def get(self, name: str, default: object = None) -> Any:
        return self.arguments.get(name, default)

    def window(self, name: str) -> Window:
        """A tile that is given with no origin is taken from its corner."""
        arguments = self.arguments
        base, origin = cast(SSAValue, arguments[name]), _origin(arguments, name)
        return Window(base, cast(Any, origin) or ((0, 0) if _is_tile(base) else ()))

    def flatten(self, name: str) -> int | None:
        """The axis at which this window's array is taken as one matrix, if it is."""
        is_array = name in self.required and not self.window(name).is_tile
        return self.get("flatten") if is_array else None

    def malformations(self) -> Generator[Problem]:
        arguments, accepted = self.arguments, {**self.required, **self.optional}
        windows = [name for name, accepts in accepted.items() if accepts in (_WINDOW, _SCALE)]
        indices = {
            f"{name}.{axis}": _INDEX
            for name in windows
            for axis in range(len(_origin(arguments, name)))
            if _is_matrix(arguments.get(name, 0))
        }
        yield from self.stray_problems(accepted, indices)
        types = [each for each in self.result_types if isinstance(each, TileType)]
        if self.regions or not len(self.results) == len(types) == self.result_count:
            gives = "one !ascend.tile" if self.result_count else "nothing"
            yield faults.INVALID_IR(f"{self.name} gives {gives}, and has no regions", "")
        for name, accepts in (accepted | indices).items():
            what, test = accepts.what, accepts.test
            if name not in arguments and name in self.required:
                yield faults.INVALID_IR(f"{self.name} needs '{name}'", f"give {what}")
            elif name in arguments and not test(argument := arguments[name]):
                given = argument.type if isinstance(argument, SSAValue) else argument
                yield faults.INVALID_IR(f"{name} cannot be {given}", f"give {what}")

    def verify_(self) -> None:
        for problem in self.malformations():
            raise VerifyException(f"{problem.message}; {problem.fix}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        arguments: dict[str, Argument] = {}

        def parse_operand(name: str) -> None:
            arguments[name] = parse_argument(parser, as_float=name == "scale")
            square = Parser.Delimiter.SQUARE
            origin = parser.parse_optional_comma_separated_list(
                square, lambda: parse_argument(parser)
            )
            arguments.update((f"{name}.{axis}", each) for axis, each in enumerate(origin or ()))

        for name in cls.required:
            if arguments:
                parser.parse_punctuation(",", f" before the operand '{name}'")
            parse_operand(name)
        while parser.parse_optional_punctuation(",") if arguments else keyword_follows(parser):
            start, name = parser.pos, parser.parse_identifier(context_msg=" that names an operand")
            if name in arguments:
                parser.raise_error(f"'{name}' is given twice", start)
            parser.parse_punctuation("=")
            parse_operand(name)
        if not cls.result_count:
            return cls.of(arguments)
        parser.parse_punctuation(":", " and the tile's type")
        return cls.of(arguments, parser.parse_type())

    def print(self, printer: Printer) -> None:
        arguments = self.arguments
        names = [name for name in (*self.required, *self.optional) if name in arguments]
        for index, name in enumerate(names):
            printer.print_string(", " if index else " ")
            printer.print_string("" if name in self.required else f"{name} = ")
            print_argument(printer, arguments[name])
            if origin := _origin(arguments, name):
                with printer.in_square_brackets():
                    printer.print_list(origin, lambda each: print_argument(printer, each))
        for type_ in self.result_types:
            printer.print_string(" : ")
            printer.print_attribute(type_)


def _origin(arguments: Mapping[str, Argument], name: str) -> list[Argument]:
    origin: list[Argument] = []
    while (key := f"{name}.{len(origin)}") in arguments:
        origin.append(arguments[key])
    return origin


def _flattened(given: Mapping[str, Argument | Window | None]) -> dict[str, Argument]:
    arguments: dict[str, Argument] = {}
    for name, each in given.items():
        if isinstance(each, Window):
            arguments[name] = each.base
            if not (each.is_tile and all(index == 0 for index in each.origin)):
                arguments.update((f"{name}.{axis}", at) for axis, at in enumerate(each.origin))
        elif each is not None:
            arguments[name] = each
    return arguments


class AllocOp(TileOp):
    """Make room for a tile, whose contents are undefined.

    With `buffers` above 1, each execution takes the next of that many slots, so that one can be
    filled while another is read. `unit_flag` says whether an accumulator is handed to its store
    block by block; by default it is where that pays. Tiles with one `mutex` wait for one another.
    """

    name = "ascend.tile.alloc"
    optional: ClassVar = {
        "buffers": _NUMBER,
        "unit_flag": _SWITCH,
        "mutex": _NUMBER,
        **_EXTENTS,
        "slot": _INDEX,
        "address": _NUMBER,
    }
    result_count = 1

    @property
    def tile(self) -> Tile:
        return tile_of(self.results[0])


def alloc_of(tile: SSAValue) -> AllocOp:
    return cast(AllocOp, tile.owner)


class LoadOp(TileOp):
    """Fill a tile in L1, L0A or L0B from a window of an array, or of a tile in L1.

    The window has the tile's size, or that size turned if it is `transposed`. `rows` and `columns`
    cut the tile shorter. With `nz`, the array holds its matrix in slabs: [slabs, rows, 32 bytes];
    the origin is still a row and a column of that matrix. With `flatten`, the array is one matrix,
    whose rows are counted by that many axes and whose columns by the rest.
    """

    name = "ascend.tile.load"
    required: ClassVar = {"dst": _TILE, "src": _WINDOW}
    optional: ClassVar = {"transposed": _SWITCH, "nz": _SWITCH, "flatten": _NUMBER, **_EXTENTS}


class MmadOp(TileOp):
    """Add the product of an M x K tile in L0A and a K x N tile in L0B to an accumulator.

    Where `first` holds, the sum starts anew: from zero, or from a row of `bias`.
    """

    name = "ascend.tile.mmad"
    required: ClassVar = {"acc": _TILE, "a": _TILE, "b": _TILE}
    optional: ClassVar = {"first": _FLAG, "bias": _WINDOW, "depth": _INDEX, "last": _FLAG}


class StoreOp(TileOp):
    """Write an accumulator to a window of an array, or of a tile in L1 or UB.

    On the way it goes through `relu`, is multiplied by `scale` (a number, or a row of an array),
    is rounded to the type of `dst`, and gets `offset`. The `mode` follows from the types. To an
    array it may be written `transposed`, or added with `accumulate`. A tile in UB is stored to an
    array as it is. `flatten` is as in a load.
    """

    name = "ascend.tile.store"
    required: ClassVar = {"dst": _WINDOW, "src": _WINDOW}
    optional: ClassVar = {
        "scale": _SCALE,
        "offset": _INDEX,
        "relu": _SWITCH,
        "mode": _MODE,
        "transposed": _SWITCH,
        "accumulate": _SWITCH,
        "flatten": _NUMBER,
        **_EXTENTS,
    }

    @property
    def per_column(self) -> bool:
        return _is_matrix(self.get("scale", 0))

    @property
    def mode(self) -> QuantMode | None:
        """The one that is named, else the plainest that does the work, if there is one."""
        if named := self.get("mode"):
            return QuantMode[named]
        wanted = Scaling.PER_COLUMN if self.per_column else Scaling.SCALAR
        modes = modes_for(self.window("src").pointer.element, self.window("dst").pointer.element)
        scalings = (wanted,) if "scale" in self.arguments else (Scaling.NONE, wanted)
        return next((mode for each in scalings for mode in modes if mode.scaling is each), None)


TILE_OPS = (AllocOp, LoadOp, MmadOp, StoreOp)
