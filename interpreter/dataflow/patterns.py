"""Where each byte of a window comes from, as one tag for each byte.

A tag is an offset into one of several roots, which a pattern only numbers. A tile loop repeats a
few patterns with other roots, so all work on tags is done once and kept with the pattern.
"""

from collections.abc import Callable, Hashable
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...dialect.target.effects import Window
from ..machine.views import geometry_of
from .graph import Box, NeedsBytes

Tags = NDArray[np.int32]
Mask = NDArray[np.bool_]

ZERO = -1
"""The tag of a byte that was filled with zero."""
UNKNOWN = -2
"""The tag of a byte that is undefined, or whose origin is not followed."""
_UNWRITTEN = -3
"""The tag of a byte that none of the writes met so far has covered."""

_TAG_BYTES = 4
_MOST_BOXES = 8
"""For one root. What more boxes would cover stays unknown."""


class Arrangement(NamedTuple):
    """A pattern as an array of elements."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    boxes: list[tuple[int, Box]]
    """Each with the number of its root."""
    known: Mask | None
    """The elements that are in a box or zero, unless that is all of them."""


class Pattern:
    """`tags` has a window's axes, then an item's bytes. Root `i` has the tags up to `ends[i]`."""

    def __init__(self, tags: Tags, ends: tuple[int, ...], *, is_complete: bool = True) -> None:
        if ends and ends[-1] >= 2**31:
            raise NeedsBytes("a window spans more than its tags can count")
        self.tags, self.ends, self.is_complete = tags, ends, is_complete
        self._overlays: dict[tuple[Window, int, Pattern], Pattern] = {}
        self._arrangements: dict[Hashable, Arrangement] = {}

    @classmethod
    def filled(cls, window: Window, tag: int) -> "Pattern":
        shape = *geometry_of(window).shape, window.item
        return cls(np.broadcast_to(np.int32(tag), shape), (), is_complete=tag != _UNWRITTEN)

    @classmethod
    def unwritten(cls, window: Window) -> "Pattern":
        """What a window holds before `overlaid` has added any write."""
        return cls.filled(window, _UNWRITTEN)

    @classmethod
    def in_place(cls, window: Window) -> "Pattern":
        """A window whose bytes are those of a root, at the same distances from its start."""
        geometry = geometry_of(window)
        tags = _grid((*geometry.shape, window.item), (*geometry.strides, 1))
        return cls(tags, (window.end - window.offset,))

    @classmethod
    def dense(cls, shape: tuple[int, ...], known: Mask | None = None) -> "Pattern":
        """The bytes of a root in their own order. `known` broadcasts to the shape."""
        tags = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
        return cls(tags if known is None else np.where(known, tags, UNKNOWN), (tags.size,))

    @cached_property
    def completed(self) -> "Pattern":
        """The pattern once no older write is left, which makes its gaps undefined."""
        return Pattern(np.maximum(self.tags, UNKNOWN), self.ends)

    def overlaid(self, window: Window, written: Window, distance: int, by: "Pattern") -> "Pattern":
        """This pattern of `window`, with its gaps filled from an older write `distance` later.

        The write's roots follow this pattern's own. If it fills no gap, the result is `self`.
        """
        key = written, distance, by
        if key not in self._overlays:
            self._overlays[key] = self._overlay(window, written, distance, by)
        return self._overlays[key]

    def _overlay(self, window: Window, written: Window, distance: int, by: "Pattern") -> "Pattern":
        first = min(0, distance)
        end = max(window.end - window.offset, distance + written.end - written.offset)
        memory = np.empty(end - first, np.int32)
        seen, stored = _items(memory, -first, window), _items(memory, distance - first, written)
        memory[-first : window.end - window.offset - first] = _UNWRITTEN
        stored[...] = (
            np.ascontiguousarray(by.tags).reshape(*stored.shape, -1).view(stored.dtype)[..., 0]
        )
        tags: Tags = seen.copy()[..., None].view(np.int32)
        gaps = self.tags == _UNWRITTEN
        if not (gaps & (tags != _UNWRITTEN)).any():
            return self
        base = self.ends[-1] if self.ends else 0
        if base:
            np.add(tags, base, out=tags, where=tags >= 0)
        if not gaps.all():
            np.copyto(tags, self.tags, where=~gaps)
        ends = *self.ends, *(base + each for each in by.ends)
        return Pattern(tags, ends, is_complete=bool(tags.min() > _UNWRITTEN))

    def arranged(self, layout: Callable[..., Tags], *arguments: Hashable) -> Arrangement:
        """The array that `layout(tags, *arguments)` picks. Its last axis has an element's bytes."""
        key = layout, arguments
        if key not in self._arrangements:
            self._arrangements[key] = _arrange(layout(self.tags, *arguments), self.ends)
        return self._arrangements[key]


def _items(memory: Tags, start: int, window: Window) -> NDArray[Any]:
    """A window of a memory of tags, with the tags of each item as one opaque value."""
    axes = tuple((count, _TAG_BYTES * stride) for count, stride in window.axes)
    geometry = geometry_of(Window("", 0, _TAG_BYTES * window.item, axes))
    return np.ndarray(geometry.shape, geometry.opaque, memory, _TAG_BYTES * start, geometry.strides)


def _grid(shape: tuple[int, ...], strides: tuple[int, ...]) -> Tags:
    offsets = np.zeros(1, np.int32)
    for count, stride in zip(shape[::-1], strides[::-1], strict=True):
        if count > 1:
            offsets = np.add.outer((np.arange(count) * stride).astype(np.int32), offsets).ravel()
    return offsets.reshape(shape)


def _arrange(by_byte: Tags, ends: tuple[int, ...]) -> Arrangement:
    size = by_byte.shape[-1]
    tags = by_byte[..., 0].copy()
    for byte in range(1, size):
        tags[by_byte[..., byte] != tags + byte * (tags >= 0).view(np.int8)] = UNKNOWN
    known = tags == ZERO
    boxes: list[tuple[int, Box]] = []
    for root, (low, end) in enumerate(pairwise((0, *ends))):
        high = end - size
        left = (tags >= low) & (tags <= high)
        for _ in range(_MOST_BOXES):
            if not left.flat[first := left.argmax()]:
                break
            corner = (*np.array(np.unravel_index(first, tags.shape), np.intp).tolist(),)
            box = _largest_box(tags, corner, high)
            left[box.slices], known[box.slices] = False, True
            boxes.append((root, box._replace(offset=box.offset - low)))
    return Arrangement(tags.shape, np.dtype(f"u{size}"), boxes, None if known.all() else known)


def _largest_box(tags: Tags, corner: tuple[int, ...], high: int) -> Box:
    """Grows a box from its first element, last axis first, while its tags rise evenly to `high`."""
    box = Box((), (), int(tags[corner]), ())
    last = box.offset
    for axis in reversed(range(tags.ndim)):
        ahead = tags[(*corner[:axis], slice(corner[axis], None), *box.slices)]
        rows = ahead.reshape(len(ahead), -1)
        count, stride = 1, int(rows[1, 0]) - box.offset if len(rows) > 1 else -1
        if stride >= 0:
            breaks = np.flatnonzero((rows[1:] - rows[:-1] != stride).any(1))
            count = int(breaks[0]) + 1 if breaks.size else len(rows)
            count = min(count, (high - last) // stride + 1) if stride else count
        stride *= count > 1
        last += (count - 1) * stride
        box = Box(corner[axis:], (count, *box.shape), box.offset, (stride, *box.strides))
    return box
