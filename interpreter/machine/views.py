"""A window of a call, at the address where the call puts it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...dialect.diagnostics import Location, Note
from ...dialect.effects import Window
from ...dialect.hazards import Manner
from .findings import Findings
from .memory import NEVER_WRITTEN, Array, Bytes, Memory, strided


class View:
    def __init__(
        self, window: Window, array: Array, memory: Memory, start: int, manner: Manner
    ) -> None:
        self.window, self.array, self.memory, self.start = window, array, memory, start
        self.manner = manner
        self.region = memory.region(start, *window.footprint(), writes=manner.writes)

    def typed(self, dtype: DTypeLike) -> NDArray[Any]:
        return strided(self.memory.data, self.start, dtype, self.window.axes)

    @cached_property
    def items(self) -> NDArray[Any]:
        """The window's items as opaque values, which NumPy moves fastest."""
        size = self.window.item
        return self.typed(f"u{size}" if size in (1, 2, 4, 8) else f"V{size}")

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
        """The marks of its bytes, along one more axis, with this read named as their origin."""
        marks = self.bytes_in(self.memory.stale).copy()
        origin = Note(location, f"{self.manner.call} reads them here, from {self.array}")
        marks[marks == NEVER_WRITTEN] = findings.mark_for(origin)
        return marks

    def set_defined(self) -> None:
        region = self.region
        if not (region.is_defined or self.memory.is_defined):
            region.bytes_in(self.memory.stale)[...] = 0
            region.is_defined = True

    def set_stale(self, marks: Bytes | int) -> None:
        self.bytes_in(self.memory.stale)[...] = marks
        for region in self.region.neighbours:
            region.is_defined = False
