"""Arrays, tiles and their windows, and the calls that move and multiply them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NoReturn, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, f32
from xdsl.ir import SSAValue

from ..attributes import SpaceAttr
from ..diagnostics import choose_from
from ..kernel import shape_of
from ..mixed_fields import FieldError
from ..target.elements import Element
from ..tiles import (
    AllocOp,
    BarrierOp,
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
    describe,
    dimension,
    distance,
    element,
    flag_of,
    integer,
    length,
    value_of,
)
from .trace import current, is_tracing, misuse

_ENTRY_TYPES = (Element.INT32, Element.INT8, Element.UINT8, Element.F32)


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


def _refusal(what: str, fix: str) -> Callable[..., NoReturn]:
    """A method for something that NumPy's arrays do, and a kernel's do not."""

    def refuse(self: "Matrix", *_: object, **__: object) -> NoReturn:
        raise misuse(f"a kernel cannot {what} {self!r}", fix)

    return refuse


_NO_ARITHMETIC = (
    "sum products with xa.mmad, whose bias= adds a row; "
    "xa.store takes scale=, offset=, relu=, leaky_relu= and accumulate="
)
_NO_VALUES = "to see its values, call the kernel on NumPy arrays"
_INSTEAD = {
    "astype": "store it to an array or a tile of that type",
    "reshape": "give the argument that shape; a window may slice any one axis and the last",
    "transpose": "write .T",
}


@dataclass(frozen=True, repr=False, eq=False)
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

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> DataType:
        return DataType(TileWindow.of("src", self.base).pointer.element)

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

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not is_tracing():
            raise AttributeError(name)
        fix = _INSTEAD.get(name, f"it has shape, ndim, dtype, T and nz; {_NO_VALUES}")
        raise misuse(f"in a kernel, {self!r} has no '{name}'", fix)

    __array_ufunc__ = None
    __hash__ = object.__hash__
    __matmul__ = __rmatmul__ = _refusal(
        "apply @ to", 'load both to "l0a" and "l0b", and write xa.mmad(acc, a, b, first=...)'
    )
    __add__ = __radd__ = __sub__ = __rsub__ = _refusal("do arithmetic on", _NO_ARITHMETIC)
    __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __add__
    __mod__ = __rmod__ = __pow__ = __rpow__ = __neg__ = __pos__ = __abs__ = __round__ = __add__
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __invert__ = __add__
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __add__
    __lt__ = __le__ = __gt__ = __ge__ = __contains__ = _refusal(
        "compare", "compare one entry of an integer array; for max(x, 0), store with relu=True"
    )
    __eq__ = __ne__ = __lt__
    __iter__ = __reversed__ = _refusal("iterate over", "loop over its indices, and take windows")
    __array__ = __int__ = __float__ = _refusal("give Python the values of", _NO_VALUES)
    __call__ = __delitem__ = _refusal("do that with", "take a window with [...]")

    def __getitem__(self, key: Any) -> Any:
        """A window, or with an index on every axis one entry: an integer or a scale."""
        window = self._window(key)
        return window if any(each.stop is not None for each in window.axes) else window._entry()

    def __setitem__(self, key: Any, tile: "Matrix") -> None:
        store(self._window(key), tile)

    def _window(self, key: Any) -> "Matrix":
        keys = list(cast(tuple[Any, ...], key) if isinstance(key, tuple) else (key,))
        dots = next((at for at, each in enumerate(keys) if each is Ellipsis), len(keys))
        keys[dots : dots + 1] = [slice(None)] * (len(self.axes) - len(keys) + (dots < len(keys)))
        if self.is_window or self.is_transposed or len(keys) > len(self.axes):
            message = f"this takes up to {len(self.axes)} indices, once, and before .T"
            raise misuse(message, "write the whole window, as in w[j : j + 128, k : k + 64].T")
        return replace(self, axes=tuple(map(_axis, keys, self.axes)), is_window=True)

    def _entry(self) -> Integer | SSAValue:
        kind, indices = self.dtype.element, [each.start for each in self.axes]
        if isinstance(self.base.type, TileType) or self.is_nz or kind not in _ENTRY_TYPES:
            raise misuse(
                "a kernel reads single entries only of i32, i8 and u8 arrays, and scales of f32",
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
            raise misuse(message, "pick one entry of each other axis; one column is j : j + 1")
        extents: list[tuple[int, Index | None]] = []
        for start, stop in ((each.start, cast(Integer, each.stop)) for each in matrix):
            if (size := distance(start, stop)) is None or size < 1:
                message = "a window needs a constant, positive size"
                raise misuse(message, "write start : start + 128; it is cut off at the edge")
            is_limited = distance(stop, start) is None
            extents.append((size, argument_of(length(start, stop)) if is_limited else None))
        return extents[::-1] if self.is_transposed else extents


def _axis(key: Any, whole: Axis) -> Axis:
    if key is None or key is Ellipsis:
        raise misuse("a window takes no new axis, and one ... at most", "give integers and slices")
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
        message = f"{role} cannot be {_describe(value)}"
        raise misuse(message, "give a tile, or a slice of one of the kernel's arguments")
    if plain and (value.is_window or value.is_transposed):
        raise misuse(f"{role} must be a whole tile", "slice and transpose in xa.load")
    return value


def _describe(value: object) -> str:
    if isinstance(value, Matrix):
        return repr(value)
    return "a run-time integer" if isinstance(value, Traced) else describe(value)


def _switch(value: object, name: str) -> bool:
    """An option that chooses the instruction, and so has to be known now."""
    if not isinstance(holds := flag_of(value), bool):
        message = f"{name}= has to be known when the kernel is compiled"
        raise misuse(message, "write an if, with one call in each branch")
    return holds


def _setting(value: object, name: str) -> int | None:
    if value is None or isinstance(value, Integral):
        return None if value is None else int(value)
    raise misuse(f"{name}= cannot be {_describe(value)}", "give a plain integer")


def _factor(value: object, name: str) -> SSAValue | float | None:
    if isinstance(value, Real):
        return float(value)
    if value is None or (isinstance(value, SSAValue) and value.type == f32):
        return cast(SSAValue | None, value)
    fix = "give a number, an xa.f32 argument, or an entry of an xa.f32 array"
    raise misuse(f"{name}= cannot be {_describe(value)}", fix)


def _append(make: Callable[[], TileOp]) -> TileOp:
    """Adds a new op to the kernel. An operand of the wrong kind is the caller's mistake."""
    try:
        return current().append(make())
    except FieldError as error:
        raise misuse(error.message, error.fix) from None


def _allocate(shape: Sequence[int], kind: Element, memory: str, **options: Any) -> SSAValue:
    if not isinstance(cast(object, memory), str):
        raise misuse(f"the memory cannot be {_describe(memory)}", 'give its name, such as "l1"')
    if memory not in SpaceAttr.keywords:
        raise misuse(f"there is no memory {memory!r}", choose_from(memory, SpaceAttr.keywords))
    sizes = [int(integer(e)) for e in shape] if isinstance(cast(object, shape), Sequence) else []
    if len(sizes) != 2 or min(sizes) < 1:
        raise misuse(f"a tile cannot have the shape {shape!r}", "give its rows and columns")
    options |= {name: _setting(options.get(name), name) for name in ("buffers", "mutex")}
    tile = Tile(sizes[0], sizes[1], kind, SpaceAttr.keywords[memory])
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
    unit_flag = None if unit_flag is None else _switch(unit_flag, "unit_flag")
    tile = _allocate(shape, dtype.element, memory, buffers=buffers, unit_flag=unit_flag)
    tile.name_hint = "acc" if memory == "l0c" else f"result_{memory}"
    return Matrix.whole(tile)


def load(source: Matrix, memory: str, *, buffers: int = 1, mutex: int | None = None) -> Matrix:
    """A new tile in "l1", "l0a" or "l0b" that holds a window.

    With `buffers=2`, the next load fills a second slot while this one is read.
    """
    source = _matrix(source, "the source")
    origin = source.origin
    (rows, row_limit), (columns, column_limit) = source.extents()
    tile = _allocate((rows, columns), source.dtype.element, memory, buffers=buffers, mutex=mutex)
    tile.name_hint = f"{(source.base.name_hint or 'tile').removesuffix('_l1')}_{memory}"
    _append(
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
    starts = flag_of(first)
    flag = starts if isinstance(starts, bool) else value_of(starts, "is_first")
    _append(lambda: MmadOp(**operands, first=flag, bias=start, bias_origin=origin))


def store(
    destination: Matrix,
    source: Matrix,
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
    """
    destination, source = _matrix(destination, "the destination"), _matrix(source, "the source")
    transposed = source.is_transposed != destination.is_transposed
    source = replace(source, is_transposed=False)
    if not isinstance(source.base.type, TileType):
        raise misuse(f"the source cannot be {source!r}", "give an accumulator, or a tile in UB")
    if not isinstance(cast(object, mode), str | None):
        raise misuse(f"mode= cannot be {_describe(mode)}", 'give a name, such as "REQ8"')
    if len(source.shape) != 2 or not all(isinstance(each, int) for each in source.shape):
        raise misuse(f"{source!r} cannot be stored", "slice both axes, to constant sizes")
    extents = replace(destination, is_transposed=transposed).extents()
    (rows, row_limit), (columns, column_limit) = extents
    if (rows, columns) != source.shape:
        message = f"a {' x '.join(map(str, source.shape))} tile is stored to {rows} x {columns}"
        raise misuse(message, "slice the destination to the tile's size")
    factor, scale_origin = (
        _row(scale, "the scale", columns)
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
    _append(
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


def barrier() -> None:
    """Between two grids: afterwards, each block may load what any block has stored."""
    current().append(BarrierOp())


def _row(value: object, role: str, columns: Integer) -> tuple[SSAValue, Sequence[Index]]:
    """The array and the origin of a window that has one entry for each column."""
    row = _matrix(value, role)
    if (sizes := [size for size, _ in row.extents()]) != [1, columns]:
        message = f"{role} is {sizes[0]} x {sizes[1]}, for a tile of {columns} columns"
        raise misuse(message, f"give one entry for each column, such as [j : j + {columns}]")
    return row.base, row.origin
