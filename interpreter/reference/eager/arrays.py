"""A kernel's arrays, their windows and its tiles, as an eager run holds them."""

import operator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ....dialect.target.elements import Element
from ...numerics import code_dtype, decode, encode
from ..enclosures import Enclosure, Numbers


class Storage:
    """One plane of values, or two of bounds, in the caller's types or in those of `Enclosure`."""

    def __init__(self, name: str, element: Element, planes: tuple[Numbers, ...]) -> None:
        self.name, self.element, self.planes = name, element, planes
        self.extent: tuple[int, ...] = planes[0].shape
        """How much holds data. In a tile at the edge of an array, that is less than its shape."""

    def read(self, key: tuple[int | slice, ...]) -> Enclosure:
        return Enclosure(tuple(self._numbers(each[key]) for each in self.planes)).simplified()

    def write(self, key: tuple[int | slice, ...], values: Enclosure) -> None:
        for plane, numbers in zip(self.planes, values.ends, strict=False):
            is_coded = self.element.is_float and plane.dtype != np.float32
            stored = encode(numbers, self.element).view(plane.dtype) if is_coded else numbers
            plane[key] = stored.reshape(plane[key].shape)

    def _numbers(self, stored: Numbers) -> Numbers:
        if self.element.is_float and stored.dtype != np.float32:
            return decode(np.ascontiguousarray(stored).view(code_dtype(self.element)), self.element)
        return np.array(stored, np.int8 if self.element is Element.INT4 else None)


@dataclass(frozen=True, repr=False)
class View:
    """An array or a tile, or a window of one. A slice keeps the length that it was asked with."""

    storage: Storage
    key: tuple[int | slice, ...]
    is_transposed: bool = False

    @classmethod
    def whole(cls, storage: Storage) -> "View":
        return cls(storage, tuple(slice(0, each) for each in storage.planes[0].shape))

    @property
    def shape(self) -> tuple[int, ...]:
        sizes = tuple(e.stop - e.start for e in self.key if isinstance(e, slice))
        return sizes[::-1] if self.is_transposed else sizes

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
            Storage(storage.name, storage.element, tuple(map(matrix, storage.planes)))
        )

    def __getitem__(self, key: Any) -> Any:
        keys = list(cast("tuple[Any, ...]", key) if isinstance(key, tuple) else (key,))
        dots = next((at for at, each in enumerate(keys) if each is Ellipsis), len(keys))
        keys[dots : dots + 1] = [slice(None)] * (len(self.key) - len(keys) + (dots < len(keys)))
        if len(keys) != len(self.key):
            raise IndexError(f"'{self.storage.name}' has {len(self.key)} axes")
        window = replace(self, key=tuple(map(_picked, keys, self.storage.planes[0].shape)))
        return window if window.shape else window.read().low.item()

    def __setitem__(self, key: Any, tile: "Tile") -> None:
        from .operations import store  # It is built on this module.

        store(self[key], tile)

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
        values = self.storage.read(self.cut(self.storage.extent)).map(np.atleast_2d)
        return values.map(np.transpose) if self.is_transposed else values


def _picked(key: Any, size: int) -> int | slice:
    if not isinstance(key, slice):
        return operator.index(key)
    start, stop, step = cast(Any, key).start, cast(Any, key).stop, cast(Any, key).step
    if step is not None:
        raise IndexError("a window cannot have a step")
    return slice(operator.index(start or 0), size if stop is None else operator.index(stop))


class Tile(np.ndarray[Any, Any]):
    """A tile's values. Past the edge of the array that it came from, they show as zeros.

    All of NumPy works on it. A slice or `.T` of it also serves as a window in `load` and `store`.
    """

    window: View | None = None

    @classmethod
    def of(cls, storage: Storage) -> "Tile":
        return _tagged(storage.planes[0].view(cls), View.whole(storage))

    @property
    def T(self) -> "Tile":  # pyright: ignore[reportIncompatibleMethodOverride]
        return _tagged(self.transpose(), self.window and self.window.T)

    def __getitem__(self, key: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        values: Any = np.asarray(self)[key]
        keys = cast("tuple[Any, ...]", key) if isinstance(key, tuple) else (key,)
        is_window = all(
            e is Ellipsis or (isinstance(e, slice) and cast(Any, e).step is None) for e in keys
        )
        window = self.window
        if window is None or not is_window or window != View.whole(window.storage):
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
