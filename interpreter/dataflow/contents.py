"""What the memories hold while a launch is recorded: for each write, where its bytes came from."""

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ...dialect.target.effects import Window
from ..machine.memory import Memory, Region
from ..machine.views import View, geometry_of
from .graph import Box, Gather, NeedsBytes, Node, Store, Value
from .patterns import Mask, Pattern, Tags

Root = tuple[Value, int]
"""An array, and the byte of it that a pattern's tags count from."""

_MOST_PHASES = 16
"""Each phase may copy the arguments that the launch writes."""
_stamp_of = attrgetter("stamp")


class Contents(NamedTuple):
    pattern: Pattern
    roots: tuple[Root, ...] = ()

    def gather(
        self, layout: Callable[..., Tags], *arguments: Hashable
    ) -> tuple[Gather, Mask | None]:
        """The array that a layout picks, and which of its elements are known unless all are."""
        arrangement = self.pattern.arranged(layout, *arguments)
        pieces: list[tuple[Value, Box]] = []
        for number, (corner, shape, offset, strides) in arrangement.boxes:
            source, start = self.roots[number]
            pieces.append((source, Box(corner, shape, start + offset, strides)))
        return Gather(arrangement.shape, arrangement.dtype, (*pieces,)), arrangement.known

    def known(self, layout: Callable[..., Tags], *arguments: Hashable) -> Gather:
        """`gather`, where each element matters."""
        gather, known = self.gather(layout, *arguments)
        if known is not None:
            raise NeedsBytes("bytes that matter may be undefined")
        return gather


class _Write(NamedTuple):
    """What `Region.contents` holds."""

    stamp: int
    window: Window
    start: int
    contents: Contents


def bytes_of(window: Window) -> int:
    return math.prod(geometry_of(window).shape) * window.item


def by_item(tags: Tags) -> Tags:
    """The layout in which a window's items are elements."""
    return tags


def by_byte(tags: Tags) -> Tags:
    return tags[..., None]


class Memories:
    """On chip, a read is traced to the writes that it finds. In GM it is a view of an argument."""

    def __init__(self, arguments: Sequence[Memory]) -> None:
        self._positions = {memory: position for position, memory in enumerate(arguments)}
        self.loaded: dict[tuple[int, int], Value] = {}
        """The argument at a position, as a phase finds it."""
        self.stored: dict[int, Value] = {}
        """The argument at a position, for stores to write."""
        self.stores: list[Node] = []
        self._stamps = itertools.count()
        self._last_loads: dict[Region, int] = {}
        self._last_stores: dict[Region, int] = {}
        self._unwritten: dict[Window, Pattern] = {}
        self._in_place: dict[Window, Pattern] = {}

    def read(self, view: View) -> Contents:
        if view.array.memory:
            return self._load(view)
        window = view.window
        if (pattern := self._unwritten.get(window)) is None:
            pattern = self._unwritten[window] = Pattern.unwritten(window)
        roots: tuple[Root, ...] = ()
        writes: list[_Write] = [each.contents for each in view.region.neighbours if each.contents]
        for _, written, start, (by, more) in sorted(writes, key=_stamp_of, reverse=True):
            overlaid = pattern.overlaid(window, written, start - view.start, by)
            if overlaid is not pattern:
                pattern, roots = overlaid, roots + more
                if pattern.is_complete:
                    return Contents(pattern, roots)
        return Contents(pattern.completed, roots)

    def write(self, view: View, contents: Contents) -> None:
        if view.array.memory:
            self._store(view, contents)
        else:
            view.region.contents = _Write(next(self._stamps), view.window, view.start, contents)

    def _load(self, view: View) -> Contents:
        if not view.is_defined:
            raise NeedsBytes("a load reads bytes of GM that were never written")
        phase, region, window = self._phase_after_stores(view), view.region, view.window
        self._last_loads[region] = phase
        key = self._positions[view.memory], phase
        if key not in self.loaded:
            self.loaded[key] = Value(phase=phase)
        if (pattern := self._in_place.get(window)) is None:
            pattern = self._in_place[window] = Pattern.in_place(window)
        return Contents(pattern, ((self.loaded[key], view.start),))

    def _store(self, view: View, contents: Contents) -> None:
        geometry = geometry_of(view.window)
        if geometry.opaque.kind == "u" and geometry.shape:
            items, strides = contents.known(_as_items, geometry.shape), geometry.strides
        else:
            items, strides = contents.known(by_byte), (*geometry.strides, 1)
        argument = self.stored.setdefault(self._positions[view.memory], Value())
        box = Box((0,) * len(strides), items.shape, view.start, strides)
        window = Gather(items.shape, items.dtype, ((argument, box),))
        store = Node(Store(), [window, items], bytes_of(view.window) // 4, ())
        # A phase reads the arguments as it finds them, so it may overwrite what it loads.
        loads = (self._last_loads.get(each, 0) for each in view.region.neighbours)
        store.phase = max(store.phase, self._phase_after_stores(view), *loads)
        if store.phase >= _MOST_PHASES:
            raise NeedsBytes("the launch goes back to its results too often")
        self._last_stores[view.region] = store.phase
        self.stores.append(store)
        view.set_defined()

    def _phase_after_stores(self, view: View) -> int:
        return 1 + max(self._last_stores.get(each, -1) for each in view.region.neighbours)


def _as_items(tags: Tags, shape: tuple[int, ...]) -> Tags:
    return np.reshape(tags, (*shape, -1))
