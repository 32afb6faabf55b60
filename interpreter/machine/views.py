"""A window of a call, at the address where the call puts it."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...dialect.diagnostics import Location, Note
from ...dialect.target.effects import Axis, Window
from ...dialect.target.hazards import Manner
from .findings import Findings
from .memory import NEVER_WRITTEN, Array, Bytes, Memory, strided


class Geometry(NamedTuple):
    """The properties of a window that do not depend on its address."""

    end: int
    run: int
    footprint: tuple[Axis, ...]
    opaque: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]


@lru_cache(maxsize=4096)
def geometry_of(window: Window) -> Geometry:
    size, axes = window.item, window.axes
    opaque = np.dtype(f"u{size}" if size in (1, 2, 4, 8) else f"V{size}")
    shape, strides = (tuple(each[part] for each in axes) for part in (0, 1))
    return Geometry(window.end, *window.footprint(), opaque, shape, strides)


class View:
    def __init__(
        self, window: Window, array: Array, memory: Memory, start: int, manner: Manner
    ) -> None:
        self.window, self.array, self.memory, self.start = window, array, memory, start
        self.manner, self.writes = manner, manner.writes
        self.is_exempt = bool(manner.atomic or (manner.unit_flag and not manner.writes))
        """The access is exempt from some of the conflicts that a plain access has."""
        self._geometry = geometry = geometry_of(window)
        self.region = memory.region(start, geometry.run, geometry.footprint, writes=manner.writes)
        self.items = self._items_in(memory.data)
        """The window's items as opaque values, which NumPy moves fastest."""

    def _items_in(self, buffer: Bytes) -> NDArray[Any]:
        geometry = self._geometry
        return np.ndarray(geometry.shape, geometry.opaque, buffer, self.start, geometry.strides)

    def bytes_in(self, buffer: Bytes) -> Bytes:
        return strided(buffer, self.start, np.uint8, (*self.window.axes, (self.window.item, 1)))

    @property
    def is_defined(self) -> bool:
        region = self.region
        if not (region.is_defined or self.memory.is_defined):
            region.is_defined = not region.bytes_in(self.memory.stale).any()
            return region.is_defined
        return True

    def stale(self, findings: Findings, location: Location) -> Bytes:
        """The stale marks of the view's bytes, on an extra axis, with this read as origin."""
        marks = self._items_in(self.memory.stale).copy()[..., None].view(np.uint8)
        origin = Note(location, f"{self.manner.call} reads them here, from {self.array}")
        marks[marks == NEVER_WRITTEN] = findings.mark_for(origin)
        return marks

    def set_defined(self) -> None:
        region = self.region
        if not (region.is_defined or self.memory.is_defined):
            region.bytes_in(self.memory.stale)[...] = 0
            region.is_defined = True

    def set_stale(self, marks: Bytes | int) -> None:
        items = self._items_in(self.memory.stale)
        if isinstance(marks, int) or marks.shape != (*items.shape, items.itemsize):
            self.bytes_in(self.memory.stale)[...] = marks
        else:
            items[...] = np.ascontiguousarray(marks).view(items.dtype)[..., 0]
        for region in self.region.neighbours:
            region.is_defined = False
