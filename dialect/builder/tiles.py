"""Arrays, tiles and their windows, and the calls that move and multiply them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue

from ..habits import NO_RESULT, instead_of_type, scale_rows
from ..kernel import shape_of
from ..target.elements import Element
from ..target.hardware import MX_BLOCK, Space, ceil_div, round_up
from ..tiles import (
    BarrierOp,
    Conversion,
    Index,
    LoadOp,
    MmadOp,
    StoreOp,
    TileType,
    TileWindow,
    flattened_at,
    tile_of,
)
from .allocation import allocate, append
from .elementwise import Computed, Elementwise
from .expressions import Expression, converted, is_float_scalar, scalar
from .scalars import (
    Condition,
    Integer,
    argument_of,
    describe,
    dimension,
    distance,
    element,
    flag_of,
    integer,
    is_name,
    length,
    value_of,
)
from .trace import current, misuse
from .types import DataType, element_named

_ENTRY_TYPES = (Element.INT64, Element.INT32, Element.INT8, Element.UINT8, Element.F32)


@dataclass(frozen=True)
class Axis:
    start: Integer
    stop: Integer | None
    """Nothing for an axis that an index has picked one entry of."""


@dataclass(frozen=True, repr=False, eq=False)
class Matrix(Elementwise):
    """An array or a tile, or a window of one. Slices end at the edge, as NumPy's do."""

    base: SSAValue
    axes: tuple[Axis, ...]
    is_transposed: bool = False
    is_window: bool = False
    is_nz: bool = False
    flatten: int | None = None

    ATTRIBUTES: ClassVar = "shape, ndim, dtype, T, nz, pair_major"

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
        return self._from_slabs()

    @property
    def pair_major(self) -> "Matrix":
        """The MX scales [..., rows, 2 * pairs] that an array [..., pairs, rows, 2] holds."""
        if self.is_window or len(self.axes) < 3 or self.dtype.element is not Element.E8M0:
            message = "only a whole e8m0 array of the shape [..., pairs, rows, 2] is pair-major"
            raise misuse(message, "write scales.pair_major[...]")
        return self._from_slabs()

    def _from_slabs(self) -> "Matrix":
        *batch, slabs, rows, width = self.axes
        columns = Axis(0, cast(Integer, slabs.stop) * cast(Integer, width.stop))
        return Matrix(self.base, (*batch, rows, columns), is_nz=True)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> DataType:
        return DataType(TileWindow.of("src", self.base).pointer.element)

    @property
    def space(self) -> Space:
        return TileWindow.of("src", self.base).pointer.space

    @property
    def name(self) -> str:
        """For the tiles that are filled from it."""
        return (self.base.name_hint or "tile").removesuffix("_l1").removesuffix("_ub")

    def take_name(self, name: str) -> None:
        """A tile is named after the first variable that holds all of it."""
        is_tile = isinstance(self.base.type, TileType) and not self.is_window
        if is_tile and is_name(name) and self.base not in current().names:
            self.base.name_hint = current().names[self.base] = name

    def whole_tile(self, role: str) -> SSAValue:
        """The tile in UB that it is all of, as a map needs."""
        ends = [each for axis in self.axes for each in (axis.start, axis.stop)]
        rows, columns = tile_of(self.base)[:2]
        is_whole = all(isinstance(e, int) for e in ends) and ends == [0, rows, 0, columns]
        if self.is_transposed or not is_whole:
            message = f"{role} must be all of a tile in UB, and not transposed"
            raise misuse(message, "slice the array or the accumulator, with a tile for each part")
        return self.base

    def expression(self) -> Expression:
        if self.space is Space.UB:
            # A later store to the tile must not reach the expression. Needless copies are removed.
            held = Expression.of_tile(self.whole_tile("an operand"))
            return Expression.of_tile(held.new_tile(f"{self.name}_before"))
        return Expression.of_tile(load(self, "ub").base)

    @property
    def array_name(self) -> str | None:
        is_argument = self.space is Space.GM and not self.is_window
        return (self.base.name_hint or "array") if is_argument else None

    def __repr__(self) -> str:
        sizes = " x ".join(str(each) if isinstance(each, int) else "?" for each in self.shape)
        space, element = TileWindow.of("src", self.base).pointer
        is_tile = isinstance(self.base.type, TileType)
        whole = f"a tile in {space}" if is_tile else f"the array '{self.base.name_hint or ''}'"
        return f"{'a window of ' * self.is_window}{whole} ({sizes} {element.ir_name})"

    def __bool__(self) -> bool:
        """For `tile or other` in a pass. The frontend refuses a kernel's own branch on one."""
        return True

    def __len__(self) -> int:
        if not isinstance(size := self.shape[0], int):
            message = f"the length of {self!r} is known only at run time"
            raise misuse(message, "write .shape[0] for len()")
        return size

    def __getitem__(self, key: Any) -> Any:
        """A window, or with an index on every axis one entry: an integer or a scale."""
        window = self._window(key)
        return window if any(each.stop is not None for each in window.axes) else window._entry()

    def __setitem__(self, key: Any, value: object) -> None:
        store(self._window(key), value)

    def _window(self, key: Any) -> "Matrix":
        keys = list(cast(tuple[Any, ...], key) if isinstance(key, tuple) else (key,))
        if any(each is None for each in keys):
            return self._with_new_axis(keys)
        dots = next((at for at, each in enumerate(keys) if each is Ellipsis), len(keys))
        keys[dots : dots + 1] = [slice(None)] * (len(self.axes) - len(keys) + (dots < len(keys)))
        if self.is_window or self.is_transposed or len(keys) > len(self.axes):
            message = f"this takes up to {len(self.axes)} indices, once, and before .T"
            raise misuse(message, "write the whole window, as in w[j : j + 128, k : k + 64].T")
        return replace(self, axes=tuple(map(_axis, keys, self.axes)), is_window=True)

    def _with_new_axis(self, keys: list[Any]) -> "Matrix":
        """`s[i : i + 64, None]` is a column, and `s[None, j : j + 64]` a row."""
        others = tuple(each for each in keys if each is not None)
        is_all = self.ndim == 1 and others in ((slice(None),), (...,), ())
        line = self if is_all else self._window(others)
        is_at_an_end = len(keys) == len(others) + 1 and (keys[0] is None or keys[-1] is None)
        if line.ndim != 1 or line.is_transposed or not is_at_an_end:
            message = "None makes a row or a column of a window with one axis, and nothing else"
            raise misuse(message, "write s[i : i + 64, None] for a column")
        return line.T if keys[-1] is None and len(keys) > 1 else line

    def _entry(self) -> Integer | SSAValue:
        kind, indices = self.dtype.element, [each.start for each in self.axes]
        if isinstance(self.base.type, TileType) or self.is_nz or kind not in _ENTRY_TYPES:
            raise misuse(
                "a kernel reads single entries only of i64, i32, i8 and u8, and scales of f32",
                "slice the last axis, as in j : j + 1",
            )
        if kind is Element.F32:
            return current().append(memref.LoadOp.get(self.base, [*map(value_of, indices)])).res
        entry = element(self.base, indices)
        return entry & 0xFF if kind is Element.UINT8 else entry

    @property
    def row_axis(self) -> int | None:
        """The sliced axis before the last, unless that is the last but one."""
        sliced = (at for at, each in enumerate(self.axes[:-2]) if each.stop is not None)
        return next(sliced, None)

    @property
    def origin(self) -> list[Index]:
        return [argument_of(each.start) for each in self.axes]

    def extents(self) -> list[tuple[int, Index | None]]:
        """For the rows and the columns: the most there are, and a run-time limit if it has one."""
        *sliced, last = [e for e in self.axes[:-1] if e.stop is not None] + [self.axes[-1]]
        matrix = [sliced[0] if sliced else Axis(0, 1), last]
        if len(sliced) > 1 or last.stop is None:
            message = "a window is a slice of the last axis, and of one other at most"
            raise misuse(
                message, "pick one entry of each other axis, and write one column as j : j + 1"
            )
        extents: list[tuple[int, Index | None]] = []
        for start, stop in ((each.start, cast(Integer, each.stop)) for each in matrix):
            if (size := distance(start, stop)) is None or size < 1:
                message = "a window needs a constant, positive size"
                raise misuse(
                    message,
                    "write start : start + 128",
                    note="a window is cut off at the edge of its array",
                )
            is_limited = distance(stop, start) is None
            extents.append((size, argument_of(length(start, stop)) if is_limited else None))
        return extents[::-1] if self.is_transposed else extents


def _axis(key: Any, whole: Axis) -> Axis:
    if key is Ellipsis:
        raise misuse("a window takes one ... at most", "give integers and slices")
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
        fix = "give a tile, or a slice of one of the kernel's arguments"
        if isinstance(value, Computed):
            fix = 'use it in arithmetic, or put it in a tile, as in xa.load(value, "l0a")'
        raise misuse(f"{role} cannot be {describe(value)}", NO_RESULT if value is None else fix)
    if plain and (value.is_window or value.is_transposed):
        raise misuse(f"{role} must be a whole tile", "slice and transpose in xa.load")
    return value


def _switch(value: object, name: str) -> bool:
    """An option that chooses the instruction, and so has to be known now."""
    if not isinstance(holds := flag_of(value), bool):
        message = f"{name}= has to be known when the kernel is compiled"
        raise misuse(message, "write an if, with one call in each branch")
    return holds


def _factor(value: object, name: str) -> SSAValue | float | None:
    if isinstance(value, Real):
        return float(value)
    if value is None or is_float_scalar(value):
        return cast(SSAValue | None, value)
    fix = "give a number, an xa.f32 argument, or an entry of an xa.f32 array"
    raise misuse(f"{name}= cannot be {describe(value)}", fix)


def alloc(
    shape: Sequence[int],
    dtype: object,
    memory: str = "l0c",
    *,
    buffers: int = 1,
    unit_flag: bool | None = None,
) -> Matrix:
    """An accumulator, or a tile in "l1" or "ub" to store into."""
    if (element := element_named(dtype)) is None:
        raise misuse(f"{dtype!r} is no element type", instead_of_type(dtype))
    unit_flag = None if unit_flag is None else _switch(unit_flag, "unit_flag")
    name = "acc" if memory == "l0c" else "result_l1" if memory == "l1" else "result_ub"
    tile = allocate(name, shape, element, memory, buffers=buffers, unit_flag=unit_flag)
    return Matrix.whole(tile)


def load(
    source: Matrix | Computed,
    memory: str,
    *,
    buffers: int | None = None,
    mutex: int | None = None,
    scales: Matrix | None = None,
) -> Matrix:
    """A new tile in "l1", "l0a", "l0b" or "ub" that holds a window, or the result of arithmetic.

    With `buffers=2`, the next load fills a second slot while this one is read. There is one by
    default, but in UB a loop gets two where there is room.

    With `scales`, a tile in "l0a" or "l0b" is an MX operand. They are a window of e8m0, in an array
    or in L1, with a row for each row of A or column of B and a column for each 32 elements of K.
    """
    if scales is not None and memory not in ("l0a", "l0b"):
        fix = 'give them to the load to "l0a" or "l0b", or load them to "l1" on their own'
        raise misuse(f"a load to {memory!r} takes no scales", fix)
    slots = 1 if buffers is None and memory != "ub" else buffers
    options: dict[str, Any] = {"buffers": slots, "mutex": mutex}
    if isinstance(source, Computed):
        if memory == "ub":
            return Matrix.whole(source.value.new_tile("value_ub", **options))
        source = Matrix.whole(source.value.tile("value_ub"))
    source = _matrix(source, "the source")
    if source.space is Space.UB and memory == "ub":
        held = Expression.of_tile(source.whole_tile("the source"))
        return Matrix.whole(held.new_tile(f"{source.name}_copy", **options))
    if source.space is Space.UB and memory in ("l0a", "l0b"):
        staged = load(replace(source, is_transposed=False), "l1", buffers=buffers)
        source = replace(staged, is_transposed=source.is_transposed)
    if memory == "ub" and source.space not in (Space.GM, Space.L0C):
        message = f"the vector cores cannot read {source!r}"
        raise misuse(message, "use the window of the array that it was loaded from")
    origin = source.origin
    (rows, row_limit), (columns, column_limit) = source.extents()
    if scales is not None:
        lines, depth = (rows, columns) if memory == "l0a" else (columns, rows)
        scales = _scales_in_l1(scales, lines, depth, buffers)
    scales_tile, scales_origin = (None, ()) if scales is None else (scales.base, scales.origin)
    tile = allocate("tile", (rows, columns), source.dtype.element, memory, **options)
    tile.name_hint = f"{source.name}_{memory}"
    if (source.space, memory) in ((Space.L0C, "ub"), (Space.UB, "l1")):
        store(Matrix.whole(tile), source)
        return Matrix.whole(tile)
    append(
        lambda: LoadOp(
            tile,
            source.base,
            origin,
            transposed=source.is_transposed,
            nz=source.is_nz,
            flatten=source.flatten,
            row_axis=source.row_axis,
            rows=row_limit,
            columns=column_limit,
            scales=scales_tile,
            scales_origin=scales_origin,
        )
    )
    return Matrix.whole(tile)


def _scales_in_l1(value: object, lines: int, depth: int, buffers: int | None) -> Matrix:
    """The scales of an operand with so many rows of A or columns of B, and so much of K."""
    scales = _matrix(value, "the scales")
    if scales.dtype.element is not Element.E8M0:
        fix = "give a window of an xa.e8m0 array, such as xa.quantize_mx makes"
        raise misuse(f"the scales cannot be {scales!r}", fix)
    (rows, _), (columns, _) = scales.extents()
    blocks = ceil_div(depth, MX_BLOCK)
    if scales.is_transposed or rows != lines or columns not in (blocks, round_up(blocks, 2)):
        given = f"{rows} x {columns}{', transposed' * scales.is_transposed}"
        raise misuse(
            f"the scales are {given}, but this operand takes {lines} x {round_up(blocks, 2)}",
            f"give a row for each row of A or column of B, and a column for each {MX_BLOCK} of K, "
            "without .T",
        )
    return load(scales, "l1", buffers=buffers) if scales.space is Space.GM else scales


def mmad(
    acc: Matrix, a: Matrix, b: Matrix, *, first: Condition | bool, bias: Matrix | None = None
) -> None:
    """`acc += a @ b`. Where `first` holds, the sum starts anew: from zero, or from `bias`."""
    tiles = {"acc": acc, "a": a, "b": b}
    operands = {name: _matrix(each, name, plain=True).base for name, each in tiles.items()}
    start, origin = (None, ()) if bias is None else _row(bias, "the bias", acc.shape[-1])
    starts = flag_of(first)
    flag = starts if isinstance(starts, bool) else value_of(starts, "is_first")
    append(lambda: MmadOp(**operands, first=flag, bias=start, bias_origin=origin))


def store(
    destination: Matrix,
    source: object,
    *,
    scale: float | SSAValue | Matrix | None = None,
    offset: Integer | None = None,
    relu: bool = False,
    leaky_relu: float | SSAValue | None = None,
    mode: str | None = None,
    accumulate: bool = False,
) -> None:
    """Write an accumulator, or `acc.T`, through its epilogue: ReLU, scale, rounding, offset.

    With `leaky_relu`, negative sums are multiplied by it instead of becoming zero.
    Any other source takes no epilogue, and is converted as `astype` does.
    """
    destination = _matrix(destination, "the destination")
    if source is None:
        raise misuse("the source cannot be None", NO_RESULT)
    if not (isinstance(source, Matrix) and source.space is Space.L0C):
        switches = _switch(relu, "relu") or _switch(accumulate, "accumulate")
        if switches or any(each is not None for each in (scale, offset, leaky_relu, mode)):
            fix = "write it as arithmetic, such as xa.maximum(value, 0) * scale"
            raise misuse(f"only an accumulator takes an epilogue, not {describe(source)}", fix)
        if (source := _through_ub(destination, source)) is None:
            return
        if destination.ndim == 1 and source.shape[1:] == (1,) and not source.is_transposed:
            destination = replace(destination, is_transposed=True)
    transposed = source.is_transposed != destination.is_transposed
    source = replace(source, is_transposed=False)
    if not isinstance(cast(object, mode), str | None):
        raise misuse(f"mode= cannot be {describe(mode)}", 'give a name, such as "REQ8"')
    if len(source.shape) != 2 or not all(isinstance(each, int) for each in source.shape):
        raise misuse(f"{source!r} cannot be stored", "slice both axes, to constant sizes")
    extents = replace(destination, is_transposed=transposed).extents()
    (rows, row_limit), (columns, column_limit) = extents
    if (rows, columns) != source.shape:
        message = f"a {' x '.join(map(str, source.shape))} tile is stored to {rows} x {columns}"
        fix = "slice the destination to the tile's size"
        raise misuse(message, fix, note="a store does not broadcast")
    by_rows = scale_rows(source.dtype.element, destination.dtype.element)
    factor, scale_origin = (
        _row(scale, "the scale", columns, by_rows)
        if isinstance(scale, Matrix)
        else (_factor(scale, "scale"), ())
    )
    origin, src_origin = destination.origin, source.origin
    conversion = Conversion(
        relu=_switch(relu, "relu") or None,
        leaky_relu=_factor(leaky_relu, "leaky_relu"),
        scale=factor,
        scale_origin=scale_origin,
        offset=None if offset is None else argument_of(integer(offset)),
        mode=mode,
    )
    append(
        lambda: StoreOp(
            destination.base,
            source.base,
            origin,
            src_origin=src_origin,
            conversion=conversion,
            transposed=transposed,
            accumulate=_switch(accumulate, "accumulate"),
            flatten=destination.flatten,
            row_axis=destination.row_axis,
            rows=row_limit or (rows if source.is_window else None),
            columns=column_limit or (columns if source.is_window else None),
        )
    )


def _through_ub(destination: Matrix, source: object) -> Matrix | None:
    """A tile in UB with the destination's type. Nothing if the destination is that tile."""
    element, is_to_ub = destination.dtype.element, destination.space is Space.UB
    if isinstance(source, Matrix) and source.dtype.element is element and not is_to_ub:
        return source if source.space is Space.UB else load(source, "ub")
    (rows, _), (columns, _) = destination.extents()
    if isinstance(source, Elementwise):
        value = converted(source.expression(), element)
    else:
        value = replace(scalar(source, element), shape=(rows, columns))
    if not is_to_ub:
        return Matrix.whole(value.tile(f"{destination.name}_ub"))
    if value.shape != (rows, columns):
        message = f"a {value.shape[0]} x {value.shape[1]} tile is stored to {rows} x {columns}"
        raise misuse(message, "give the destination the tile's size")
    value.write_to(destination.whole_tile("the destination"))
    return None


def barrier() -> None:
    """Between two grids: afterwards, each block may load what any block has stored."""
    current().append(BarrierOp())


def _row(
    value: object, role: str, columns: Integer, fix: str = ""
) -> tuple[SSAValue, Sequence[Index]]:
    """The array and the origin of a window that has one entry for each column.

    `fix` is further advice for one that has not.
    """
    row = _matrix(value, role)
    if (sizes := [size for size, _ in row.extents()]) != [1, columns]:
        message = f"{role} is {sizes[0]} x {sizes[1]}, for a tile of {columns} columns"
        resize = f"give one entry for each column, such as [j : j + {columns}]"
        raise misuse(message, f"{resize}; {fix}" if fix else resize)
    return row.base, row.origin
