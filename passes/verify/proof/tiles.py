"""What on-chip memory is sure to hold: matrices of unknown size, at their pitches."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xdsl.ir import Operation

from ....dialect.analysis.affine import Value, high_of
from ....dialect.analysis.arithmetic import least
from ....dialect.analysis.solver import Facts, assume, implies
from ....dialect.target.effects import BlockedMatrix, Window
from ....dialect.target.hardware import BLOCK, ceil_div
from .evaluator import Extent

Defined = BlockedMatrix[Value]
"""The bytes from some address on that are sure to have been written."""


class HeldTile(NamedTuple):
    memory: Hashable
    extent: Extent
    start: Value
    defined: Defined
    low: int
    high: int
    is_padded: bool = False
    """A fill has extended it."""
    is_used: bool = False
    """It holds MX scales that a multiply has read, and that expire with their operand."""

    def lives_in(self, depth: int) -> bool:
        return all(isinstance(e, int) or e.depth <= depth for e in (self.start, *self.defined))


Tiles = dict[HeldTile, Operation]
"""Each tile, with the op that wrote it."""


class TileUses:
    """When a walk last wrote each tile or relied on it, whatever its bounds were then."""

    def __init__(self) -> None:
        self.now = 0
        self._latest: dict[Hashable, int] = {}

    def note(self, tiles: Iterable[HeldTile]) -> None:
        self.now += 1
        for tile in tiles:
            self._latest[tile[:4]] = self.now

    def is_used_after(self, time: int, tile: HeldTile) -> bool:
        return self._latest.get(tile[:4], 0) > time


def common(mine: Tiles, theirs: Tiles) -> Tiles:
    """The tiles of both paths. Each path's facts may have bounded the same tile differently."""
    if mine is theirs:
        return mine
    bounds = {tile[:4]: tile for tile in theirs}
    return {
        tile._replace(
            low=min(tile.low, other.low),
            high=max(tile.high, other.high),
            is_used=tile.is_used or other.is_used,
        ): op
        for tile, op in mine.items()
        if (other := bounds.get(tile[:4]))
    }


def are_equal(facts: Facts, left: Value, right: Value) -> bool:
    gap = left - right
    return gap == 0 if isinstance(gap, int) else implies(facts, gap) and implies(facts, -gap)


def covers(facts: Facts, tile: HeldTile, other: HeldTile) -> bool:
    """Whether `tile` says all that `other` does."""
    mine, theirs = tile.defined, other.defined
    gaps = mine.rows - theirs.rows, mine.width - theirs.width
    is_alike = tile[:3] == other[:3] and mine[:2] == theirs[:2]
    return is_alike and all(implies(facts, each) for each in gaps)


def padded(facts: Facts, tile: HeldTile, start: Value, fill: Window) -> Defined | None:
    """A matrix with the slab to its right, or the rows below it, that a fill at `start` adds."""
    pitch, row, rows, width = tile.defined
    ((runs, stride),) = fill.axes
    run, distance = fill.item, start - tile.start
    if row != BLOCK or pitch == 0:
        return None
    length = runs * run if are_equal(facts, stride, run) else run
    is_next_slab = are_equal(facts, BLOCK * distance, width * pitch)
    if is_next_slab and are_equal(facts, width % BLOCK, 0) and implies(facts, length - row * rows):
        return tile.defined._replace(width=width + BLOCK)
    is_below = are_equal(facts, distance, BLOCK * rows) and implies(facts, BLOCK * runs - width)
    if is_below and (are_equal(facts, stride, pitch) or are_equal(facts, runs, 1)):
        return tile.defined._replace(rows=rows + run // BLOCK)
    return None


def joined(parts: Tiles, facts: Facts) -> Tiles:
    """The tiles of one buffer, with each that continues another, to the right or below, in it."""
    tiles: Tiles = {}

    def grown(tile: HeldTile) -> HeldTile:
        for other in reversed(tiles):
            for first, second in ((other, tile), (tile, other)):
                if defined := _continued(first, second, facts):
                    del tiles[other]
                    low, high = min(other.low, tile.low), max(other.high, tile.high)
                    return grown(first._replace(defined=defined, low=low, high=high))
        return tile

    for part, writer in parts.items():
        tiles[grown(part)] = writer
    return tiles


def _continued(first: HeldTile, second: HeldTile, facts: Facts) -> Defined | None:
    (pitch, row, rows, width), added = first.defined, second.defined
    distance = second.start - first.start
    if added.row != row or not isinstance(row, int) or distance == 0:
        return None
    # The last slab of one part may be known further, from what its buffer held before.
    same_slabs = row == BLOCK and (high_of(width) - 1) // row == (high_of(added.width) - 1) // row
    is_alike = added.pitch == pitch and (width == added.width or same_slabs)
    if is_alike and are_equal(facts, distance, rows * row):
        return Defined(pitch, row, rows + added.rows, least(facts, width, added.width))
    if added.rows != rows or row == 0:
        return None
    if pitch == added.pitch == 0 and implies(facts, row - width - added.width):
        # Plain rows go on at any byte.
        return first.defined._replace(width=width + added.width) if distance == width else None
    if pitch == added.pitch == 0:
        # Slabs that are written one by one show their pitch only with the second.
        if not (implies(facts, row - width) and implies(facts, distance - rows * row)):
            return None
        pitch = distance
    if added.pitch != pitch and not (added.pitch == 0 and implies(facts, row - added.width)):
        return None
    if isinstance(pitch, int) and isinstance(distance, int):
        slabs = distance // pitch if pitch else 0
    else:
        slabs = ceil_div(high_of(width), row)
    if slabs < 1 or not are_equal(facts, distance, slabs * pitch):
        return None
    # Where a ragged matrix ends before `second`, its width is negative by as much as is missing.
    total = slabs * row + added.width
    is_whole = implies(facts, width - slabs * row)
    if is_whole or assume(facts, slabs * row - 1 - width, total - 1 - width) is None:
        return Defined(pitch, row, rows, total) if high_of(width) <= slabs * row else None
    return None
