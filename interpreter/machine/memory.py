"""Memories, the arrays in them, and the regions that calls touch."""

from array import array
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...dialect.diagnostics import Location
from ...dialect.target.effects import Axis, overlap
from ...dialect.target.hardware import MX_ADDRESS_RATIO, SCALE_SPACES, Space
from ...dialect.target.hazards import Manner
from ...dialect.target.layouts import ArrayId, Written

if TYPE_CHECKING:
    from .pipes import PipeState

Bytes = NDArray[np.uint8]

NEVER_WRITTEN = 1
"""A mark in `Memory.stale`. 0 is a defined byte; higher marks name the call that first read one."""


def strided(buffer: Bytes, start: int, dtype: DTypeLike, axes: tuple[Axis, ...]) -> NDArray[Any]:
    shape, strides = zip(*axes, strict=True) if axes else ((), ())
    return np.ndarray(shape, dtype, buffer, start, strides)


Access = tuple["PipeState", int, Manner, Location]
"""A pipe, the serial number of the call on it, and the call's manner and place."""


class Region:
    """One footprint in one memory, with the latest access to it from each pipe.

    Work on a pipe is ordered by prefix, so the latest access stands for the earlier ones.
    """

    __slots__ = (
        *("start", "run", "axes", "end", "neighbours"),
        *("reads", "writes", "own", "written", "is_defined", "contents"),
    )

    def __init__(self, start: int, run: int, axes: tuple[Axis, ...]) -> None:
        self.start, self.run, self.axes = start, run, axes
        self.end = start + run + sum((count - 1) * stride for count, stride in axes)
        self.neighbours = [self]
        """The regions that share a byte with it."""
        self.forget()

    def forget(self) -> None:
        self.reads: dict[object, Access] = {}
        self.writes: dict[object, Access] = {}
        self.own: tuple[int, Written] | None = None
        """The last write to exactly this footprint, after a stamp that orders all writes."""
        self.written: Written | None = None
        """The last write to any of its bytes."""
        self.is_defined = False
        """The region has no stale byte, so `Memory.stale` need not be read."""
        self.contents: Any = None
        """What the last write to this footprint left, for semantics that move no bytes."""

    def bytes_in(self, buffer: Bytes) -> Bytes:
        return strided(buffer, self.start, np.uint8, (*self.axes[::-1], (self.run, 1)))


class Memory:
    def __init__(self, data: Bytes, *, written: bool) -> None:
        self.data = data
        self.is_defined = written
        """No byte is stale, and `stale` need not exist."""
        self.used: Bytes | None = None
        """In a memory of MX scales, the bytes that a multiply has read since they were loaded."""
        self.written_end = 0
        """The byte after the last one that any call writes."""
        self.forget_regions()

    @cached_property
    def stale(self) -> Bytes:
        return np.full(self.data.size, 0 if self.is_defined else NEVER_WRITTEN, np.uint8)

    @property
    def marks(self) -> Bytes | bool:
        """A copy of `stale` between launches, or whether all bytes are defined if they agree."""
        if self.is_defined or "stale" not in vars(self):
            return self.is_defined
        return self.stale.copy() if self.stale.any() else True

    @marks.setter
    def marks(self, marks: Bytes | bool) -> None:
        self.is_defined = marks is True
        vars(self).pop("stale", None)
        if not isinstance(marks, bool):
            self.stale = marks.copy()

    def forget_regions(self) -> None:
        self._regions: dict[tuple[int, int, tuple[Axis, ...]], Region] = {}
        self._linked: list[Region] = []
        self._bounds = array("q")
        self._touched: Bytes | None = None

    def power_on(self) -> None:
        """Makes every byte undefined. The regions stay, since bound calls refer to them."""
        self.stale.fill(NEVER_WRITTEN)
        self.used = None
        for region in self._regions.values():
            region.forget()

    def recheck_regions(self) -> None:
        """To be called when `stale` was changed other than through a region."""
        for region in self._regions.values():
            region.is_defined = False

    def region(self, start: int, run: int, axes: tuple[Axis, ...], *, writes: bool) -> Region:
        # Reads cannot race with reads, so an input's regions are never compared.
        if writes and self._touched is None:
            self._touched = np.zeros(self.data.size, np.uint8)
            for earlier in self._regions.values():
                self._link(earlier, self._touched)
        region = self._regions.get((start, run, axes))
        if region is None:
            region = self._regions[start, run, axes] = Region(start, run, axes)
            if self._touched is not None:
                self._link(region, self._touched)
        if writes:
            self.written_end = max(self.written_end, region.end)
        return region

    def _link(self, region: Region, touched: Bytes) -> None:
        start, run, axes, end = region.start, region.run, region.axes, region.end
        marks = region.bytes_in(touched)
        if marks.any():
            starts, ends = np.array(self._bounds).reshape(-1, 2).T
            for index in np.flatnonzero((starts < end) & (ends > start)).tolist():
                other = self._linked[index]
                if overlap(other.start - start, run, axes, other.run, other.axes):
                    region.neighbours.append(other)
                    other.neighbours.append(region)
            if writes := [each.own for each in region.neighbours if each.own]:
                region.written = max(writes)[1]
        marks[...] = 1
        self._linked.append(region)
        self._bounds.extend((start, end))


@dataclass(eq=False)
class Array:
    """A named extent. One in GM has a memory of its own; one on chip exists in every block."""

    name: str
    space: Space
    start: int
    size: int
    location: Location
    memory: Memory | None = None

    def __str__(self) -> str:
        return f"'{self.name}' in {self.space}" if self.name else str(self.space)

    @cached_property
    def scales(self) -> "Array":
        """The part of the hidden memory that belongs to this array in L0A or L0B."""
        start, size = self.start // MX_ADDRESS_RATIO, self.size // MX_ADDRESS_RATIO
        return Array(self.name, SCALE_SPACES[self.space], start, size, self.location)

    @cached_property
    def place(self) -> ArrayId:
        return ArrayId(self.space, str(self), self if self.name else None)

    def mark_written(self, offset: int, size: int) -> None:
        if self.memory is None or self.memory.is_defined:
            return
        if size == self.size:
            self.memory.is_defined = True
            vars(self.memory).pop("stale", None)
        else:
            self.memory.stale[offset : offset + size] = 0

    def unwritten(self, offset: int, size: int) -> bool:
        if self.memory is None or self.memory.is_defined:
            return False
        return bool(self.memory.stale[offset : offset + size].any())


Address = tuple[Array, int]
"""An array, and a count of bytes from its start."""


def global_array(name: str, data: Bytes, location: Location, *, written: bool) -> Array:
    return Array(name, Space.GM, 0, data.size, location, Memory(data, written=written))


def on_chip_array(name: str, space: Space, start: int, size: int, location: Location) -> Array:
    return Array(name, space, start, size, location)
