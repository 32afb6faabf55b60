"""Unions of intervals, and of boxes of any rank, on plain numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple


class Interval(NamedTuple):
    start: int
    stop: int

    def __str__(self) -> str:
        return f"{self.start}:{self.stop}"


Box = tuple[Interval, ...]
"""One interval for each axis."""


def multiplicities(intervals: Iterable[Interval]) -> list[tuple[Interval, int]]:
    """The stretches that the intervals cover, in order, each with how many of them cover it."""
    changes = Counter[int]()
    for start, stop in intervals:
        changes[start] += 1
        changes[stop] -= 1
    stretches, count = list[tuple[Interval, int]](), 0
    for start, stop in pairwise(sorted(at for at, change in changes.items() if change)):
        if count := count + changes[start]:
            stretches.append((Interval(start, stop), count))
    return stretches


def merged(intervals: Iterable[Interval]) -> tuple[Interval, ...]:
    """The union, as intervals in order that neither overlap nor touch."""
    union: list[Interval] = []
    for start, stop in sorted(intervals):
        if union and start <= union[-1].stop:
            union[-1] = Interval(union[-1].start, max(stop, union[-1].stop))
        else:
            union.append(Interval(start, stop))
    return tuple(union)


def gaps_between(union: Sequence[Interval]) -> list[Interval]:
    return [Interval(left.stop, right.start) for left, right in pairwise(union)]


def factors_of(boxes: Iterable[Box]) -> tuple[tuple[Interval, ...], ...] | None:
    """The union's intervals on each axis, if it is their product. A triangle, say, is none.

    Needs at least one box, and no empty one.
    """
    rests = defaultdict[Interval, set[Box]](set)
    for box in boxes:
        if not box:
            return ()
        rests[box[0]].add(box[1:])
    waiting, crossed = sorted(rests, reverse=True), list[Interval]()
    sections: set[frozenset[Box]] = set()
    for edge in sorted({edge for interval in rests for edge in interval}):
        while waiting and waiting[-1].start == edge:
            crossed.append(waiting.pop())
        if crossed := [each for each in crossed if each.stop > edge]:
            sections.add(frozenset(rest for each in crossed for rest in rests[each]))
    inner, *others = {factors_of(each) for each in sections}
    return None if others or inner is None else (merged(rests), *inner)
