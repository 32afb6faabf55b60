"""Arrays, tiles and their windows, and the calls that move and multiply them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue

from ..attributes import SpaceAttr
from ..diagnostics import choose_from
from ..kernel import shape_of
from ..mixed_fields import FieldError
from ..target.elements import Element
from ..tiles import (
    AllocOp,
    Conversion,
    Index,
    LoadOp,
    MmadOp,
    StoreOp,
    Tile,
    TileOp,
    TileType,
    TileWindow,
    flattened_at,
    tile_of,
)
from .scalars import (
    Condition,
    Integer,
    Traced,
    argument_of,
    dimension,
    distance,
    integer,
    length,
    value_of,
)
from .trace import current, misuse


@dataclass(frozen=True)
class DataType:
    """`xa.i8[128, 256]` annotates an array, and `xa.f32` alone a scalar."""

    element: Element
    shape: tuple[int | str, ...] | None = None

    def __getitem__(self, shape: int | str | tuple[int | str, ...]) -> "DataType":
        return DataType(self.element, shape if isinstance(shape, tuple) else (shape,))


@dataclass(frozen=True)
class Axis:
    start: Integer
    stop: Integer | None
    """Nothing for an axis that an index has picked one entry of."""


@dataclass(frozen=True)
class Matrix:
    """An array or a tile, or a window of one. Slices end at the edge, as NumPy's do."""

    base: SSAValue
    axes: tuple[Axis, ...]
    is_transposed: bool = False
    is_window: bool = False
    is_nz: bool = False
    flatten: int | None = None

    @classmethod
    def whole(cls, base: SSAValue, flatten: int | None = None) -> "Matrix":
        sizes = tile_of(base)[:2] if isinstance(base.type, TileType) else shape_of(base)
        stops = (dimension(base, axis) if e == DYNAMIC_INDEX else e for axis, e in enumerate(sizes))
        axes = tuple(Axis(0, each) for each in flattened_at(flatten, [*stops]))
        return cls(base, axes, flatten=flatten)

    @property
    def shape(self) -> tuple[Integer, ...]:
        sizes = tuple(
            e.stop - e.start if (size := distance(e.start, e.stop)) is None else size
            for e in self.axes
            if e.stop is not None
        )
        return sizes[::-1] if self.is_transposed else sizes

    @property
    def T(self) -> "Matrix":
        return replace(self, is_transposed=not self.is_transposed)

    @property
    def nz(self) -> "Matrix":
        """The matrix that an array of the shape [..., slabs, rows, 32 bytes] holds."""
        if self.is_window or len(self.axes) < 3:
            raise misuse("only a whole array of three axes or more is Nz", "write w.nz[...]")
        *batch, slabs, rows, width = self.axes
        columns = Axis(0, cast(Integer, slabs.stop) * cast(Integer, width.stop))
        return Matrix(self.base, (*batch, rows, columns), is_nz=True)

    def __getitem__(self, key: Any) -> "Matrix":
        keys = cast(tuple[Any, ...], key if isinstance(key, tuple) else (key,))
        if self.is_window or self.is_transposed or len(keys) > len(self.axes):
            message = f"this takes up to {len(self.axes)} indices, once, and before .T"
            raise misuse(message, "write the whole window, as in w[j : j + 128, k : k + 64].T")
        picked = [_axis(each, axis) for each, axis in zip(keys, self.axes, strict=False)]
        return replace(self, axes=(*picked, *self.axes[len(keys) :]), is_window=True)

    @property
    def origin(self) -> list[Index]:
        return [argument_of(each.start) for each in self.axes]

    def extents(self) -> list[tuple[int, Index | None]]:
        """For the rows and the columns: the most there are, and a run-time limit if it has one."""
        matrix = [Axis(0, 1), *self.axes][-2:]
        if any(each.stop is not None for each in self.axes[:-2]) or matrix[1].stop is None:
            message = "a window is a slice of the last axis, or of the last two"
            raise misuse(message, "pick one entry of each other axis; one column is j : j + 1")
        extents: list[tuple[int, Index | None]] = []
        for start, stop in ((e.start, e.start + 1 if e.stop is None else e.stop) for e in matrix):
            if (size := distance(start, stop)) is None or size < 1:
                message = "a window needs a constant, positive size"
                raise misuse(message, "write start : start + 128; it is cut off at the edge")
            is_limited = distance(stop, start) is None
            extents.append((size, argument_of(length(start, stop)) if is_limited else None))
        return extents[::-1] if self.is_transposed else extents


def _axis(key: Any, whole: Axis) -> Axis:
    if not isinstance(key, slice):
        axis = Axis(integer(key), None)
    elif cast(Any, key).step is None:
        start, stop = cast(Any, key).start, cast(Any, key).stop
        start = 0 if start is None else integer(start)
        axis = Axis(start, whole.stop if stop is None else integer(stop))
    else:
        raise misuse("a slice cannot have a step", "take whole rows and columns")
    if any(isinstance(each, int) and each < 0 for each in (axis.start, axis.stop)):
        raise misuse("an index cannot be negative", "count from the start")
    return axis


def _matrix(value: object, role: str, *, plain: bool = False) -> Matrix:
    if not isinstance(value, Matrix):
        message = f"{role} cannot be a {type(value).__name__}"
        raise misuse(message, "give a tile, or a slice of one of the kernel's arguments")
    if plain and (value.is_window or value.is_transposed):
        raise misuse(f"{role} must be a whole tile", "slice and transpose in xa.load")
    return value


def _append(make: Callable[[], TileOp]) -> TileOp:
    """Adds a new op to the kernel. An operand of the wrong kind is the caller's mistake."""
    try:
        return current().append(make())
    except FieldError as error:
        raise misuse(error.message, error.fix) from None


def _allocate(shape: Sequence[int], element: Element, memory: str, **options: Any) -> SSAValue:
    if memory not in SpaceAttr.keywords:
        raise misuse(f"there is no memory {memory!r}", choose_from(str(memory), SpaceAttr.keywords))
    sizes = [int(integer(each)) for each in shape]
    if len(sizes) != 2 or min(sizes) < 1:
        raise misuse(f"a tile cannot have the shape {shape!r}", "give its rows and columns")
    tile = Tile(sizes[0], sizes[1], element, SpaceAttr.keywords[memory])
    return _append(lambda: AllocOp(tile, **options)).results[0]


def alloc(
    shape: Sequence[int],
    dtype: DataType,
    memory: str = "l0c",
    *,
    buffers: int = 1,
    unit_flag: bool | None = None,
) -> Matrix:
    """An accumulator, or a tile in "l1" or "ub" to store into."""
    if not isinstance(cast(object, dtype), DataType):
        raise misuse(f"{dtype!r} is no element type", "give one such as xa.i32 or xa.f32")
    tile = _allocate(shape, dtype.element, memory, buffers=buffers, unit_flag=unit_flag)
    tile.name_hint = "acc" if memory == "l0c" else f"result_{memory}"
    return Matrix.whole(tile)


def load(source: Matrix, memory: str, *, buffers: int = 1, mutex: int | None = None) -> Matrix:
    """A new tile in "l1", "l0a" or "l0b" that holds a window.

    With `buffers=2`, the next load fills a second slot while this one is read.
    """
    source = _matrix(source, "the source")
    origin = source.origin
    element = TileWindow.of("src", source.base).pointer.element
    (rows, row_limit), (columns, column_limit) = source.extents()
    tile = _allocate((rows, columns), element, memory, buffers=buffers, mutex=mutex)
    tile.name_hint = f"{(source.base.name_hint or 'tile').removesuffix('_l1')}_{memory}"
    _append(
        lambda: LoadOp(
            tile,
            source.base,
            origin,
            transposed=source.is_transposed,
            nz=source.is_nz,
            flatten=source.flatten,
            rows=row_limit,
            columns=column_limit,
        )
    )
    return Matrix.whole(tile)


def mmad(
    acc: Matrix, a: Matrix, b: Matrix, *, first: Condition | bool, bias: Matrix | None = None
) -> None:
    """`acc += a @ b`. Where `first` holds, the sum starts anew: from zero, or from `bias`."""
    tiles = {"acc": acc, "a": a, "b": b}
    operands = {name: _matrix(each, name, plain=True).base for name, each in tiles.items()}
    start, origin = (None, ()) if bias is None else _row(bias, "the bias", acc.shape[-1])
    flag = value_of(first, "is_first") if isinstance(first, Traced) else first
    _append(lambda: MmadOp(**operands, first=flag, bias=start, bias_origin=origin))


def store(
    destination: Matrix,
    source: Matrix,
    *,
    scale: float | SSAValue | Matrix | None = None,
    offset: Integer | None = None,
    relu: bool = False,
    mode: str | None = None,
    accumulate: bool = False,
) -> None:
    """Write an accumulator, or `acc.T`, through its epilogue: ReLU, scale, rounding, offset."""
    destination, source = _matrix(destination, "the destination"), _matrix(source, "the source")
    transposed = source.is_transposed != destination.is_transposed
    source = replace(source, is_transposed=False)
    extents = replace(destination, is_transposed=transposed).extents()
    (rows, row_limit), (columns, column_limit) = extents
    if (rows, columns) != source.shape:
        message = f"a {' x '.join(map(str, source.shape))} tile is stored to {rows} x {columns}"
        raise misuse(message, "slice the destination to the tile's size")
    factor, scale_origin = (
        _row(scale, "the scale", columns) if isinstance(scale, Matrix) else (scale, ())
    )
    origin, src_origin = destination.origin, source.origin
    conversion = Conversion(
        relu=relu or None,
        scale=float(factor) if isinstance(factor, Real) else factor,
        scale_origin=scale_origin,
        offset=None if offset is None else argument_of(integer(offset)),
        mode=mode,
    )
    _append(
        lambda: StoreOp(
            destination.base,
            source.base,
            origin,
            src_origin=src_origin,
            conversion=conversion,
            transposed=transposed,
            accumulate=accumulate,
            flatten=destination.flatten,
            rows=row_limit or (rows if source.is_window else None),
            columns=column_limit or (columns if source.is_window else None),
        )
    )


def _row(value: object, role: str, columns: Integer) -> tuple[SSAValue, Sequence[Index]]:
    """The array and the origin of a window that has one entry for each column."""
    row = _matrix(value, role)
    if (sizes := [size for size, _ in row.extents()]) != [1, columns]:
        message = f"{role} is {sizes[0]} x {sizes[1]}, for a tile of {columns} columns"
        raise misuse(message, f"give one entry for each column, such as [j : j + {columns}]")
    return row.base, row.origin
