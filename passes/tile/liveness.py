"""When tiles are live, and first-fit placement of the bytes or ids that they hold meanwhile."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from xdsl.ir import Block, Operation

from ...dialect.op_kinds import of_kind
from ...dialect.tiles import AllocOp
from .context import Lowering, users_of


class LiveRange(NamedTuple):
    """The ops of the allocation's block, from the first that uses the tile to the last."""

    first: Operation
    last: Operation
    start: int
    stop: int

    def meets(self, other: "LiveRange") -> bool:
        return self.start < other.stop and other.start < self.stop


def live_ranges(lowering: Lowering) -> dict[AllocOp, LiveRange]:
    """When each tile is live. None outlives an iteration of a loop around its allocation."""
    places = {op: place for place, op in enumerate(lowering.ops(Operation))}
    ranges: dict[AllocOp, LiveRange] = {}
    for alloc in of_kind(AllocOp, places):
        block = cast(Block, alloc.parent)
        users = map(block.find_ancestor_op_in_block, users_of(alloc.results[0]))
        ops = sorted(filter(None, users), key=places.__getitem__) or [alloc]
        after = cast(Operation, ops[-1].next_op)
        ranges[alloc] = LiveRange(ops[0], ops[-1], places[ops[0]], places[after])
    return ranges


def pack(sizes: Sequence[int], ranges: Sequence[LiveRange], capacity: int) -> tuple[list[int], int]:
    """Where each item starts, and where the last ends.

    Sharing makes one item wait for another, so an item shares only if it finds no room of its own.
    """
    starts = _first_fit(sizes, ranges, capacity, range(len(sizes)))
    if _end(starts, sizes) > capacity:
        largest_first = sorted(range(len(sizes)), key=lambda each: -sizes[each])
        starts = _first_fit(sizes, ranges, 0, largest_first)
    return starts, _end(starts, sizes)


def _end(starts: Sequence[int], sizes: Sequence[int]) -> int:
    return max(map(sum, zip(starts, sizes, strict=True)), default=0)


def _first_fit(
    sizes: Sequence[int], ranges: Sequence[LiveRange], room: int, order: Sequence[int]
) -> list[int]:
    placed: dict[int, int] = {}
    for item in order:
        start = max((at + sizes[each] for each, at in placed.items()), default=0)
        if start + sizes[item] > room:
            start = 0
            for at, each in sorted(
                (at, e) for e, at in placed.items() if ranges[e].meets(ranges[item])
            ):
                if at < start + sizes[item]:
                    start = max(start, at + sizes[each])
        placed[item] = start
    return [placed[each] for each in range(len(sizes))]
