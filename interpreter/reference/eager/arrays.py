"""A kernel's arrays, their windows and its tiles, as an eager run holds them."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NoReturn, cast

import numpy as np

from ....dialect.builder.types import DataType, element_named
from ....dialect.habits import FILL_FIRST, MULTIPLY, advised, in_place, no_attribute
from ....dialect.target.elements import Element
from ...numerics import code_dtype, decode, encode
from ..enclosures import Enclosure, Numbers
from ..vector import widened
from . import elementwise
from .elementwise import Operand
from .totals import Chunks, Origin


class Storage:
    """One plane of values, or two of bounds, in the caller's types or in those of `Enclosure`."""

    def __init__(
        self,
        name: str,
        element: Element,
        planes: tuple[Numbers, ...],
        store: "Callable[[View, object], None] | None" = None,
    ) -> None:
        """`store` carries out `window[...] = value`, unless it cannot be written."""
        self.store = store
        self.name, self.element, self.planes = name, element, planes
        self.extent: tuple[int, ...] = planes[0].shape
        """How much holds data. In a tile at the edge of an array, that is less than its shape."""
        self.scaled: Enclosure | None = None
        """For an MX operand, its values times their scales."""
        self.origin = Origin()
        self.origins = frozenset([self.origin])
        """The arrays and tiles whose data it holds. A constant has none."""
        self.chunks: Chunks = {}
        """For a tile that is filled as a whole, the windows that its data comes from."""
        self.is_filled = True

    def read(self, key: tuple[int | slice, ...]) -> Enclosure:
        return Enclosure(tuple(self._numbers(each[key]) for each in self.planes)).simplified()

    def write(self, key: tuple[int | slice, ...], values: Enclosure) -> None:
        for plane, numbers in zip(self.planes, values.ends, strict=False):
            is_coded = self.element.is_float and plane.dtype != np.float32
            stored = encode(numbers, self.element).view(plane.dtype) if is_coded else numbers
            plane[key] = stored.reshape(plane[key].shape)

    def fill(self, values: Enclosure) -> None:
        """Gives a tile new values, and their extent."""
        self.extent, self.is_filled = values.shape, True
        self.write(tuple(slice(0, each) for each in values.shape), values)

    def _numbers(self, stored: Numbers) -> Numbers:
        if self.element.is_float and stored.dtype != np.float32:
            return decode(np.ascontiguousarray(stored).view(code_dtype(self.element)), self.element)
        return np.array(stored, np.int8 if self.element is Element.INT4 else None)


def operand_of(value: object) -> Any:
    """An `Operand` for a tile or a window. Anything else stays as it is."""
    if not isinstance(window := value.window if isinstance(value, Tile) else value, View):
        return value
    storage, values = window.storage, widened(window.read())
    keeps_bounds = len(storage.planes) > 1
    shape = window.matrix_shape
    return Operand(values, storage.element, shape, keeps_bounds, storage.origins, window.chunks)


def tile_from(result: Operand) -> "Tile":
    held = result.held()
    planes = tuple(np.zeros(result.shape, held.low.dtype) for _ in range(1 + result.keeps_bounds))
    storage = Storage("a computed tile", result.element, planes)
    storage.fill(held)
    storage.origins, storage.chunks = result.origins, result.chunks
    return Tile.of(storage)


_UFUNCS = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "negative": np.negative,
    "abs": np.abs,
    "~": np.invert,
}
_OPERATORS: dict[object, str] = {ufunc: name for name, ufunc in _UFUNCS.items()}


def _plain(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(np.asarray(each) if isinstance(each, _Arithmetic) else each for each in values)


def _operate(name: str, values: Sequence[Any]) -> Any:
    operands = [*map(operand_of, values)]
    if all(isinstance(each, Operand | Real) for each in operands):
        return tile_from(elementwise.apply(name, *operands))
    return _UFUNCS[name](*_plain(values))


def _operator(name: str, *, reflected: bool = False) -> Any:
    def method(*values: Any) -> Any:
        return _operate(name, values[::-1] if reflected else values)

    return method


def _augmented(symbol: str, operate: Callable[[Any, Any], Any]) -> Any:
    """`a += b` makes a new tile. On an array argument that would pass for a write."""

    def method(self: object, other: object) -> Any:
        if isinstance(self, View) and not self.is_window:
            message, fix = in_place(self.storage.name, symbol)
            raise advised(TypeError(message), fix)
        return operate(self, other)

    return method


def _both_ways(name: str) -> tuple[Any, Any, Any]:
    """`a + b`, `b + a` and `a += b`."""
    return _operator(name), _operator(name, reflected=True), _augmented(name, _operator(name))


def _reduction(name: str) -> Any:
    def method(self: Any, axis: Any = None, *others: Any, **options: Any) -> Any:
        is_ours = axis in (1, -1) and not others and options.keys() <= {"keepdims"}
        if is_ours and isinstance(x := operand_of(self), Operand):
            return tile_from(elementwise.reduced(name, x))
        return getattr(np.asarray(self), name)(axis, *others, **options)

    return method


class _Arithmetic:
    """A kernel's operators. With a plain array or a NumPy type they are NumPy's, for debugging."""

    __add__, __radd__, __iadd__ = _both_ways("+")
    __sub__, __rsub__, __isub__ = _both_ways("-")
    __mul__, __rmul__, __imul__ = _both_ways("*")
    __truediv__, __rtruediv__, __itruediv__ = _both_ways("/")
    __and__, __rand__, __iand__ = _both_ways("&")
    __or__, __ror__, __ior__ = _both_ways("|")
    __xor__, __rxor__, __ixor__ = _both_ways("^")
    __lshift__, __rlshift__, __ilshift__ = _both_ways("<<")
    __rshift__, __rrshift__, __irshift__ = _both_ways(">>")
    __eq__, __ne__ = _operator("=="), _operator("!=")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    __neg__, __abs__ = _operator("negative"), _operator("abs")
    __invert__ = _operator("~")
    sum, max, min = _reduction("sum"), _reduction("max"), _reduction("min")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """A NumPy scalar on the left of an operator comes here, and not to `__rmul__`."""
        if method == "__call__" and ufunc in _OPERATORS and not options and not np.ndim(inputs[0]):
            return _operate(_OPERATORS[ufunc], (np.asarray(inputs[0]).item(), *inputs[1:]))
        options |= {"out": _plain(options["out"])} if "out" in options else {}
        return getattr(ufunc, method)(*_plain(inputs), **options)

    def __matmul__(self, other: Any) -> Any:
        if all(isinstance(operand_of(each), Operand) for each in (self, other)):
            raise advised(TypeError("a kernel cannot apply @ to tiles"), MULTIPLY)
        return np.matmul(*_plain([self, other]))

    def __getattr__(self, name: str) -> NoReturn:
        raise no_attribute("a tile or a window", name, is_tile=True)

    def __pos__(self) -> Any:
        return tile_from(x) if isinstance(x := operand_of(self), Operand) else np.array(self)

    def __pow__(self, exponent: Any) -> Any:
        is_square = isinstance(exponent, int) and exponent == 2
        return _operate("*", (self, self)) if is_square else _plain([self])[0] ** exponent

    __ipow__ = _augmented("**", __pow__)

    def astype(self, dtype: Any, *others: Any, **options: Any) -> Any:
        if (element := element_named(dtype)) and isinstance(x := operand_of(self), Operand):
            return tile_from(elementwise.converted(x, element))
        return _plain([self])[0].astype(dtype, *others, **options)


@dataclass(frozen=True, repr=False, eq=False)
class View(_Arithmetic):
    """An array or a tile, or a window of one. A slice keeps the length that it was asked with."""

    storage: Storage
    key: tuple[int | slice, ...]
    is_transposed: bool = False
    is_window: bool = False

    @classmethod
    def whole(cls, storage: Storage) -> "View":
        return cls(storage, tuple(slice(0, each) for each in storage.planes[0].shape))

    @property
    def shape(self) -> tuple[int, ...]:
        sizes = tuple(e.stop - e.start for e in self.key if isinstance(e, slice))
        return sizes[::-1] if self.is_transposed else sizes

    @property
    def matrix_shape(self) -> tuple[int, ...]:
        """A window of one axis is a row, or a column if it is transposed."""
        shape = self.shape
        return shape if len(shape) > 1 else (*shape, 1) if self.is_transposed else (1, *shape)

    @property
    def is_whole(self) -> bool:
        return self.key == View.whole(self.storage).key and not self.is_transposed

    @property
    def chunks(self) -> Chunks:
        """Where it starts in the arrays that its data comes from."""
        starts = [0, 0, *(each.start for each in self.key if isinstance(each, slice))][-2:]
        whole = self.storage.chunks or {(self.storage.origin, axis): 0 for axis in (0, 1)}
        return {
            (source, axis ^ self.is_transposed): start + starts[axis]
            for (source, axis), start in whole.items()
        }

    @property
    def T(self) -> "View":
        return replace(self, is_transposed=not self.is_transposed)

    @property
    def nz(self) -> "View":
        def matrix(plane: Numbers) -> Numbers:
            *batch, slabs, rows, width = plane.shape
            return plane.swapaxes(-3, -2).reshape(*batch, rows, slabs * width)

        storage = self.storage
        return View.whole(
            Storage(f"{storage.name}.nz", storage.element, tuple(map(matrix, storage.planes)))
        )

    @property
    def pair_major(self) -> "View":
        """Pairs of scales lie as the slabs of Nz do."""
        return self.nz

    def __getitem__(self, key: Any) -> Any:
        keys = list(cast("tuple[Any, ...]", key) if isinstance(key, tuple) else (key,))
        if any(each is None for each in keys):
            others = tuple(each for each in keys if each is not None)
            is_all = len(self.shape) == 1 and others in ((slice(None),), (...,), ())
            line = self if is_all else self[others]
            return line.T if keys[-1] is None and len(keys) > 1 else line
        dots = next((at for at, each in enumerate(keys) if each is Ellipsis), len(keys))
        keys[dots : dots + 1] = [slice(None)] * (len(self.key) - len(keys) + (dots < len(keys)))
        if len(keys) != len(self.key):
            raise IndexError(f"'{self.storage.name}' has {len(self.key)} axes")
        picked = tuple(map(_picked, keys, self.storage.planes[0].shape))
        window = replace(self, key=picked, is_window=True)
        return window if window.shape else window.read().low.item()

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> DataType:
        return DataType(self.storage.element)

    def __len__(self) -> int:
        return self.shape[0]

    def __setitem__(self, key: Any, value: object) -> None:
        if self.storage.store is None:
            raise TypeError(f"a kernel cannot store into {self.storage.name}")
        self.storage.store(self[key], value)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Numbers:
        values = self.storage.planes[0][self.key]
        return np.asarray(values.T if self.is_transposed else values, dtype)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def cut(self, extent: tuple[int, ...]) -> tuple[int | slice, ...]:
        """Its key, with each slice ended at the edge. One that starts past the edge is empty."""
        for axis, (each, size) in enumerate(zip(self.key, extent, strict=True)):
            start = each.start if isinstance(each, slice) else each
            if start < 0 or (start >= size and not isinstance(each, slice)):
                where = f"axis {axis} of '{self.storage.name}', which has {size}"
                raise IndexError(f"a window starts at {start} on {where}")
        return tuple(
            slice(each.start, max(each.start, min(each.stop, size)))
            if isinstance(each, slice)
            else each
            for each, size in zip(self.key, extent, strict=True)
        )

    def read(self) -> Enclosure:
        """What it holds up to the edge, as a matrix."""
        if not self.storage.is_filled:
            error = ValueError(f"nothing has filled {self.storage.name} yet")
            raise advised(error, FILL_FIRST)
        values = self.storage.read(self.cut(self.storage.extent)).map(np.atleast_2d)
        return values.map(np.transpose) if self.is_transposed else values


def _picked(key: Any, size: int) -> int | slice:
    if not isinstance(key, slice):
        return operator.index(key)
    start, stop, step = cast(Any, key).start, cast(Any, key).stop, cast(Any, key).step
    if step is not None:
        raise IndexError("a window cannot have a step")
    return slice(operator.index(start or 0), size if stop is None else operator.index(stop))


class Tile(_Arithmetic, np.ndarray[Any, Any]):  # pyright: ignore[reportIncompatibleMethodOverride, reportIncompatibleVariableOverride]
    """A tile's values. Past the edge of the array that it came from, they show as zeros.

    NumPy's functions work on it. A slice or `.T` of it is also a window in `load` and `store`.
    """

    window: View | None = None

    @classmethod
    def of(cls, storage: Storage) -> "Tile":
        return _tagged(storage.planes[0].view(cls), View.whole(storage))

    @property
    def T(self) -> "Tile":  # pyright: ignore[reportIncompatibleMethodOverride]
        return _tagged(self.transpose(), None if self.window is None else self.window.T)

    def __getitem__(self, key: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        keys = cast("tuple[Any, ...]", key) if isinstance(key, tuple) else (key,)
        if self.window is not None and self.shape[1] == 1 and len(keys) == 2 and keys[1] is None:
            return self  # A reduction is a column already.
        values: Any = np.asarray(self)[key]
        is_window = np.ndim(values) and all(
            cast(Any, e).step is None
            if isinstance(e, slice)
            else e is Ellipsis or (isinstance(e, int) and e >= 0)
            for e in keys
        )
        window = self.window
        if window is None or not is_window or not window.is_whole:
            return values
        return _tagged(values.view(Tile), window[key])

    def __setitem__(self, key: Any, value: Any) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        if self.window is None:
            super().__setitem__(key, value)
        else:
            self.window[key] = value

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __str__(self) -> str:
        return str(np.asarray(self))


def _tagged(values: Any, window: View | None) -> Tile:
    values.window = window
    return values
