"""What a call does to memory, as strided windows of bytes."""

from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from .elements import Element
from .hardware import BLOCK, Space

Axis = tuple[int, int]
"""A count and a stride."""


Size = TypeVar("Size")


class BlockedMatrix(NamedTuple, Generic[Size]):
    """`rows` x `width` bytes, in slabs of `row` bytes a row that lie `pitch` bytes apart.

    Plain rows are one slab, with a `pitch` of 0.
    """

    pitch: Size
    row: Size
    rows: Size
    width: Size


Matrices = dict[str, BlockedMatrix[int]]
"""By the name of a pointer operand."""


def plain_run(length: Size) -> BlockedMatrix[Size | int]:
    """Consecutive bytes, as a matrix of one row."""
    return BlockedMatrix(BLOCK, BLOCK, 1, length)


class Window(NamedTuple):
    """Items of `item` bytes, at `offset` plus a multiple of each axis's stride."""

    base: str | Space
    """The pointer operand that `offset` counts from, or a table that is addressed from 0."""
    offset: int
    item: int
    axes: tuple[Axis, ...] = ()
    sub_block: int | None = None
    """Whose UB it is, when a cube core makes the access."""

    @property
    def end(self) -> int:
        return self.offset + self.item + sum((count - 1) * stride for count, stride in self.axes)

    @property
    def is_empty(self) -> bool:
        return self.item == 0 or any(count == 0 for count, _ in self.axes)

    def footprint(self) -> tuple[int, tuple[Axis, ...]]:
        """The same bytes as the longest runs, and the fewest axes in order of rising stride."""
        merged = [(self.item, 1)]
        moving = [(stride, count) for count, stride in self.axes if count != 1 and stride != 0]
        for stride, count in sorted(moving):
            inner_count, inner_stride = merged[-1]
            if stride == inner_count * inner_stride:
                merged[-1] = inner_count * count, inner_stride
            else:
                merged.append((count, stride))
        return merged[0][0], tuple(merged[1:])


class Copy(NamedTuple):
    dst: Window
    src: Window

    @property
    def reads(self) -> tuple[Window, ...]:
        return (self.src,)


class Fill(NamedTuple):
    """Repeats the low `width` bytes of `value`. With no value, the bytes become undefined."""

    dst: Window
    value: int | None
    width: int = 1

    @property
    def reads(self) -> tuple[Window, ...]:
        return ()


class Widen(NamedTuple):
    """Converts 16-bit floats to float32."""

    dst: Window
    src: Window
    element: Element

    @property
    def reads(self) -> tuple[Window, ...]:
        return (self.src,)


class TransposeNibbles(NamedTuple):
    """Transposes squares of 64 x 64 half bytes. The last axis of each window is a square's rows."""

    dst: Window
    src: Window

    @property
    def reads(self) -> tuple[Window, ...]:
        return (self.src,)


class Multiply(NamedTuple):
    """The windows are whole fractals, with the axes (slab, row)."""

    dst: Window
    a: Window
    b: Window
    start: Window | None
    """The bias row, `dst` itself, or nothing for zero."""
    scales: tuple[Window, ...] = ()
    """In an MX multiply those of A and of B, with the axes (16 lines, pair, line)."""

    @property
    def reads(self) -> tuple[Window, ...]:
        return (self.a, self.b, *self.scales, *([self.start] if self.start else []))


class Convert(NamedTuple):
    """A copy out of L0C. For int4, the sources have one more axis, last: the two nibbles."""

    dst: Window
    src: Window
    words: Window | None
    alphas: Window | None

    @property
    def reads(self) -> tuple[Window, ...]:
        return tuple(each for each in (self.src, self.words, self.alphas) if each)


class Compute(NamedTuple):
    """An output of a vector function. All inputs are read before any output is written."""

    dst: Window
    reads: tuple[Window, ...]


Effect = Copy | Fill | Widen | TransposeNibbles | Multiply | Convert | Compute


def copy(item: int, *axes: tuple[int, int, int], dst: int = 0, src: int = 0) -> Copy:
    """From the operand `src` to `dst`. Each axis is a count, then its two strides, `dst` first."""
    return Copy(
        Window("dst", dst, item, tuple((count, stride) for count, stride, _ in axes)),
        Window("src", src, item, tuple((count, stride) for count, _, stride in axes)),
    )


def runs_of(start: int, axes: Iterable[Axis]) -> list[int]:
    """Where each run of a footprint starts."""
    starts = [start]
    for count, stride in axes:
        starts = [each + step * stride for step in range(count) for each in starts]
    return starts


def collides(run: int, *axes: Axis) -> bool:
    """Whether two of the runs of length `run` that the axes place share an address."""
    moving = [(count, stride) for count, stride in axes if count > 1]
    if run == 0 or any(count == 0 for count, _ in axes):
        return False
    reach = run
    for count, stride in sorted(moving, key=lambda axis: axis[1]):
        if stride < reach:
            break
        reach += (count - 1) * stride
    else:
        return False
    if len(moving) == 1:
        return True
    for first, (count, stride) in enumerate(moving):
        steps = [(stride, 1, count - 1)]
        steps += [(other, 1 - length, length - 1) for length, other in moving[first + 1 :]]
        if _can_sum_to(1 - run, run - 1, sorted(steps)):
            return True
    return False


def overlap(
    distance: int, run: int, axes: Iterable[Axis], other_run: int, other_axes: Iterable[Axis]
) -> bool:
    """Whether two footprints share a byte, when the other one starts `distance` later."""
    factors: dict[int, tuple[int, int]] = {}
    for sign, group in ((1, axes), (-1, other_axes)):
        for count, stride in group:
            low, high = factors.get(stride, (0, 0))
            factors[stride] = (low, high + count - 1) if sign > 0 else (low - count + 1, high)
    steps = sorted((stride, low, high) for stride, (low, high) in factors.items())
    return _can_sum_to(distance - run + 1, distance + other_run - 1, steps)


def _can_sum_to(low: int, high: int, steps: Sequence[tuple[int, int, int]]) -> bool:
    """Whether some sum of stride times factor is in [low, high]. Steps rise by stride."""
    if not steps or steps[-1][0] == 0:
        return low <= 0 <= high
    *rest, (stride, least, most) = steps
    first = max(least, -((sum(size * top for size, _, top in rest) - low) // stride))
    last = min(most, (high - sum(size * bottom for size, bottom, _ in rest)) // stride)
    return any(
        _can_sum_to(low - factor * stride, high - factor * stride, rest)
        for factor in range(first, last + 1)
    )
