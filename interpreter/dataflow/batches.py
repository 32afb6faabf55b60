"""Like nodes as one batch, whose operands and results are stacked along a first axis.

A batch costs a few calls of NumPy however many tiles it has, which matters when tiles are small.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from .graph import Array, Box, Gather, Node, Operand, Store, Value
from .operations import DecodeOperand

Arrays = MutableMapping[Value, Array]
Places = Mapping[Value, tuple[Value, int]]
"""For each result of a node, its batch's result and its position in that."""
Picks = slice | NDArray[np.intp]

BATCH_ELEMENTS = 1 << 17
"""Enough to hide the cost of a call, and few enough to fit the processor's cache."""


def grouped(nodes: Iterable[Node]) -> list[list[Node]]:
    """Nodes in an order that they can run in, with like ones together."""
    groups: list[list[Node]] = []
    positions: dict[Node, int] = {}
    latest: dict[Hashable, int] = {}
    for node in sorted(nodes, key=lambda each: each.serial):
        kind = node.operation, *map(_kind_of, node.operands)
        position = latest.get(kind, -1)
        earliest = 1 + max((positions.get(each, -1) for each in node.producers), default=-1)
        if (
            position < earliest
            or (len(groups[position]) + 1) * node.size > BATCH_ELEMENTS
            or isinstance(node.operation, DecodeOperand)  # Each has a layout of its own.
        ):
            position = latest[kind] = len(groups)
            groups.append([])
        groups[position].append(node)
        positions[node] = position
    return groups


def _kind_of(operand: Operand) -> Hashable:
    return (operand.shape, operand.dtype) if isinstance(operand, Gather) else None


class Batch:
    def __init__(
        self, nodes: Sequence[Node], places: MutableMapping[Value, tuple[Value, int]]
    ) -> None:
        """Adds its own results to `places`, which has those of all that it reads."""
        self._operation, self._count = nodes[0].operation, len(nodes)
        self._operands = [
            _Stack(each, places) if isinstance(each[0], Gather) else _Entries(each, places)
            for each in zip(*(node.operands for node in nodes), strict=True)
        ]
        self.sources = {source for each in self._operands for source in each.sources}
        self.results = [Value() for _ in nodes[0].results]
        for position, node in enumerate(nodes):
            for own, stacked in zip(node.results, self.results, strict=True):
                places[own] = stacked, position

    def run(self, arrays: Arrays) -> None:
        if isinstance(self._operation, Store):
            window, items = cast(list[_Stack], self._operands)
            window.write(arrays, items.read(arrays))
            return
        results = self._operation(self._count, *(each.read(arrays) for each in self._operands))
        arrays.update(zip(self.results, results, strict=True))


class _Entries:
    """Whole results of other nodes, one for each node of a batch."""

    def __init__(self, values: Sequence[Value], places: Places) -> None:
        self._places = [places[each] for each in values]
        self.sources = [source for source, _ in self._places]

    def read(self, arrays: Arrays) -> list[Array]:
        return [arrays[source][position] for source, position in self._places]


class _Part(NamedTuple):
    """Boxes that differ only in their offsets, as entries of one view with evenly spaced ones."""

    source: Value
    view: Box
    picks: Picks
    target: tuple[Picks, ...]
    """Where they are in the stack."""


class _Stack:
    """A gather for each node of a batch."""

    def __init__(self, gathers: Sequence[Gather], places: Places) -> None:
        self._shape, self._dtype = (len(gathers), *gathers[0].shape), gathers[0].dtype
        alike: dict[tuple[Value, Box], list[tuple[int, int]]] = defaultdict(list)
        for position, gather in enumerate(gathers):
            for value, (corner, shape, offset, strides) in gather.pieces:
                source, entry = places.get(value, (value, 0))
                place = position, entry * value.bytes + offset
                alike[source, Box(corner, shape, 0, strides)].append(place)
        self._parts = [_part(source, box, found) for (source, box), found in alike.items()]
        self.sources = [each.source for each in self._parts]
        self._is_one_part = [(len(e), *box.shape) for (_, box), e in alike.items()] == [self._shape]

    def read(self, arrays: Arrays) -> Array:
        found = [self._view(arrays, each)[each.picks] for each in self._parts]
        if self._is_one_part:
            return found[0]
        # Keeping the order of the source's axes saves transposing it here.
        stack = np.zeros_like(found[0] if found else np.empty(0, self._dtype), shape=self._shape)
        for part, entries in zip(self._parts, found, strict=True):
            stack[part.target] = entries
        return stack

    def write(self, arrays: Arrays, stack: Array) -> None:
        for part in self._parts:
            self._view(arrays, part)[part.picks] = stack[part.target]

    def _view(self, arrays: Arrays, part: _Part) -> NDArray[Any]:
        _, shape, offset, strides = part.view
        return np.ndarray(shape, self._dtype, arrays[part.source], offset, strides)


def _part(source: Value, box: Box, found: Sequence[tuple[int, int]]) -> _Part:
    """`found` has the position in the stack and the offset in the source of each box."""
    positions, offsets = zip(*found, strict=True)
    first = min(offsets)
    step = math.gcd(*(each - first for each in offsets)) or 1
    entries = [(each - first) // step for each in offsets]
    view = Box((), (max(entries) + 1, *box.shape), first, (step, *box.strides))
    return _Part(source, view, _picks(entries), (_picks(positions), *box.slices))


def _picks(entries: Sequence[int]) -> Picks:
    """A slice if the entries are consecutive, since that makes no copy."""
    run = range(entries[0], entries[0] + len(entries))
    return slice(run.start, run.stop) if [*run] == [*entries] else np.array(entries)
