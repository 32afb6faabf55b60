"""The two hardware loops around a copy, and the padding of its bursts, for every such copy."""

from collections.abc import Generator
from typing import ClassVar, NamedTuple

from ... import faults
from ...diagnostics import Problem
from ..effects import Effect, Fill, copy
from ..elements import Element
from ..hardware import BLOCK, round_up
from ..instruction import Instruction, rule
from ..operands import integer
from .common import multiple_of

Loop = tuple[int, int, int]
"""A count, then the strides of the destination and the source in bytes."""


class SetLoopSize(Instruction, family=True):
    loop1_size: int = integer("uint64_t", 0, 2**21 - 1, "inner count", default=1)
    loop2_size: int = integer("uint64_t", 0, 2**21 - 1, "outer count", default=1)

    @property
    def loops(self) -> bool:
        return self.loop1_size != 1 or self.loop2_size != 1


class SetLoopStride(Instruction, family=True):
    on_chip_stride: ClassVar[str] = "dst_stride"
    src_stride: int = integer("uint64_t", 0, 2**40 - 1, "bytes")
    dst_stride: int = integer("uint64_t", 0, 2**21 - 1, "bytes")

    @rule
    def whole_blocks(self) -> Problem | None:
        return multiple_of(BLOCK, self.on_chip_stride, getattr(self, self.on_chip_stride))


def repeats_inner(call: Instruction) -> bool:
    return _counts_of(call).loop1_size > 1


def repeats_outer(call: Instruction) -> bool:
    return _counts_of(call).loop2_size > 1


def loops_of(call: Instruction) -> list[Loop]:
    """The loops of a copy that captures `counts`, `inner` and `outer`. Counts of 1 are left out."""

    def loop(count: int, name: str) -> Loop:
        if count == 0:
            return 0, 0, 0
        strides: SetLoopStride = getattr(call, name)
        return count, strides.dst_stride, strides.src_stride

    counts = _counts_of(call)
    both = (counts.loop2_size, "outer"), (counts.loop1_size, "inner")
    return [loop(count, name) for count, name in both if count != 1]


def _counts_of(call: Instruction, name: str = "counts") -> SetLoopSize:
    return getattr(call, name)


class PaddedBursts(NamedTuple):
    """Bursts that are each padded to 32 bytes, or once at the end if they lie back to back."""

    item: int
    bursts: Loop
    length: int
    left: int
    right: int
    """The margins, in elements."""

    @property
    def is_compact(self) -> bool:
        return self.bursts[1] == self.length

    @property
    def has_filler(self) -> bool:
        return (self.bursts[0] if self.is_compact else 1) * self.length % BLOCK != 0

    @property
    def runs(self) -> tuple[int, int]:
        """How many runs are padded, and the bytes of each."""
        if self.is_compact:
            return 1, round_up(self.bursts[0] * self.length, BLOCK)
        return self.bursts[0], round_up(self.length + self.item * (self.left + self.right), BLOCK)

    def effects(self, loops: list[Loop], pad: int | None) -> Generator[Effect]:
        """Without a `pad`, each burst is padded with its first element."""
        item, (runs, run) = self.item, self.runs
        before = item * self.left
        used = self.bursts[0] * self.length if self.is_compact else before + self.length
        for start, size in ((0, before), (used, run - used)):
            margin = copy(
                item, *loops, (runs, *self.bursts[1:]), (size // item, item, 0), dst=start
            )
            if size == 0:
                continue
            if pad is not None:
                yield Fill(margin.dst, pad, item)
            elif runs < self.bursts[0]:
                # No source says which burst's first element pads a compact copy.
                yield Fill(margin.dst, None)
            else:
                yield margin
        yield copy(self.length, *loops, self.bursts, dst=before)


def margin_problem(element: Element, left: int, right: int) -> Problem | None:
    most = BLOCK // element.bytes()
    if left <= most and right <= most:
        return None
    message = f"a padding count is above {most}, one block of {element}"
    return faults.OUT_OF_RANGE(message, "pad by at most 32 bytes on each side")
