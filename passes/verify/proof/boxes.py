"""Whether two accesses to GM can share a byte, in any iterations and in any blocks."""

import math
from collections.abc import Callable, Generator
from functools import lru_cache, partial
from typing import NamedTuple

from xdsl.ir import Operation

from ....dialect.analysis.affine import (
    Affine,
    Atom,
    Value,
    choice,
    combine,
    content_of,
    exprs_in,
    high_of,
    low_of,
    substitute,
    unknown,
    unknowns_of,
)
from ....dialect.analysis.budget import spend
from ....dialect.analysis.injectivity import determines
from ....dialect.analysis.solver import NO_FACTS, Facts, assume, implies
from .recurrences import Addresses, Differs, Recurrence

_IS_FIRST = unknown(-1, 0, depth=1)
_COMPARISON_ROWS = 100
"""What taking two addresses apart costs of the solver's budget, beyond the rows that it solves."""


class Box(NamedTuple):
    """An access to GM: runs of bytes at symbolic addresses, and the facts that hold there."""

    start: Value
    run: Value
    axes: tuple[tuple[Value, Value], ...]
    facts: Facts
    calls: tuple[Operation, ...]
    iterations: tuple[Value, ...]
    """The iteration of each loop around it. With `calls` they tell one execution from another."""
    loops: tuple[Recurrence, ...] = ()
    """The outermost of those loops, if its place may depend on what they carry."""

    def renamed(self, differs: Differs, block: Value) -> tuple["Box", Value]:
        twin = partial(_renamed, differs=differs)
        box = self._replace(
            start=twin(self.start),
            run=twin(self.run),
            axes=tuple((twin(count), twin(stride)) for count, stride in self.axes),
            facts=assume(NO_FACTS, *map(twin, self.facts)) or frozenset(),
            iterations=tuple(map(twin, self.iterations)),
        )
        return box, twin(block)

    def any_byte(self) -> tuple[Value, Facts]:
        """The address of an arbitrary byte of the box, and the facts about it."""
        address, facts = self.start, set(self.facts)
        for axis, (count, stride) in enumerate(((self.run, 1), *self.axes)):
            index = _index(axis, max(high_of(count) - 1, 0))
            address += index * stride
            if isinstance(count, Affine) and isinstance(left := count - 1 - index, Affine):
                facts.add(left)
        return address, frozenset(facts)

    def spans(self, line: Value | None) -> list[tuple[Value, Value]] | None:
        """The box's first and last row and column, in an array with rows of `line` bytes."""
        if line is None:
            reach = sum((count - 1) * stride for count, stride in self.axes)
            return [(self.start, self.start + reach + self.run - 1)]
        row, column = _split(self.start, line)
        last_row, last_column = row, column + self.run - 1
        for count, stride in self.axes:
            down, across = _split(stride, line)
            if not (implies(self.facts, down) and implies(self.facts, across)):
                return None
            last_row, last_column = (
                last_row + (count - 1) * down,
                last_column + (count - 1) * across,
            )
        if implies(self.facts, column) and implies(self.facts, line - 1 - last_column):
            return [(row, last_row), (column, last_column)]
        return None


NOWHERE = Box(0, 0, (), frozenset(), (), ())


class Stripes(NamedTuple):
    """Runs of bytes on chip, in terms of the current iteration of each loop."""

    start: Value
    run: Value
    runs: Value
    stride: Value
    facts: tuple[Affine, ...]

    def is_apart_from(self, other: "Stripes") -> bool:
        """Whether one ends before the other starts, or each lies in the other's gaps."""
        facts = frozenset((*self.facts, *other.facts))
        for first, second in ((self, other), (other, self)):
            distance = second.start - first.start
            if implies(facts, distance - (first.runs - 1) * first.stride - first.run):
                return True
            for stride in (first.stride, second.stride):
                if stride == 0 or any(e.runs != 1 and e.stride != stride for e in (self, other)):
                    continue
                across = _split(distance, stride)[1] if isinstance(stride, int) else distance
                gaps = across - first.run, stride - across - second.run
                if all(implies(facts, each) for each in gaps):
                    return True
        return False


def _renamed(value: Value, differs: Differs) -> Value:
    """The value in the other of two executions."""
    return substitute(value, {each: _twin(each) for each in unknowns_of(value) if differs(each)})


@lru_cache(maxsize=1 << 12)
def _twin(atom: Atom) -> Value:
    """A second unknown like `atom`. It is cached, so that the solver can reuse its results."""
    return unknown(atom.low, atom.high)


@lru_cache(maxsize=1 << 10)
def _index(axis: int, last: int) -> Value:
    return unknown(0, last, depth=1)


def _split(value: Value, line: Value) -> tuple[Value, Value]:
    """Whole lines, and the rest. A line of run-time length is a multiple of one size."""
    if isinstance(line, int):
        return divmod(value, line) if isinstance(value, int) else value.split(line)
    if value == line or isinstance(value, int):
        return (1, 0) if value == line else (0, value)
    atom, factor = line.terms[0]
    size = combine([(atom, 1)], 0)
    count, _ = value.split_by(size)
    lines = _split(count + dict(value.terms).get(atom, 0), abs(factor))[0]
    return lines, value - lines * line


def meet_in_one_block(first: Box, second: Box, addresses: Addresses, *, same_op: bool) -> bool:
    are_in_loops = bool(first.iterations and second.iterations)
    counts_iterations = same_op and are_in_loops and first.calls == second.calls
    goals = (
        [first.iterations] if counts_iterations and first.iterations == second.iterations else []
    )

    def meet(differs: Differs) -> bool:
        if _address_tells(first, second, differs, goals):
            return False
        twin, _ = second.renamed(differs, 0)
        return _meet(
            first,
            twin,
            list(_differences(first.iterations, twin.iterations)) if counts_iterations else [0],
        )

    return _meet_in_any_iterations(first, second, lambda atom: atom.depth > 0, addresses, meet)


def meet_across_blocks(
    first: Box, second: Box, block: Value, uniform: set[Atom], addresses: Addresses
) -> bool:
    """Whether two accesses may overlap when different blocks make them.

    `uniform` holds the unknowns that are the same in every block.
    """

    def meet(differs: Differs) -> bool:
        if _address_tells(first, second, differs, [(block,)]):
            return False
        twin, other_block = second.renamed(differs, block)
        return _meet(first, twin, list(_differences((block,), (other_block,))))

    return _meet_in_any_iterations(first, second, lambda atom: atom not in uniform, addresses, meet)


def _meet_in_any_iterations(
    first: Box, second: Box, differs: Differs, addresses: Addresses, meet: Callable[[Differs], bool]
) -> bool:
    """Loop by loop, rules out two different iterations. `meet` then has less that differs."""
    if _are_always_apart(first, second):
        return False
    spend(_COMPARISON_ROWS)
    narrowed = differs
    for loop, other in zip(first.loops, second.loops, strict=False):
        within = loop.within(narrowed, addresses)
        if loop != other or _meet_in_two_iterations(first, second, loop, narrowed, within):
            break
        narrowed = within
    return meet(narrowed)


def _are_always_apart(first: Box, second: Box) -> bool:
    """Whether two boxes keep to different columns, as many do in unrolled code."""
    mine, theirs = _columns(first), _columns(second)
    return any(
        line in theirs and (last < theirs[line][0] or theirs[line][1] < start)
        for line, (start, last) in mine.items()
    )


@lru_cache(maxsize=1 << 12)
def _columns(box: Box) -> dict[int, tuple[int, int]]:
    """The least and the greatest column that a box touches, for each constant row length."""
    lines = (stride for _, stride in box.axes if isinstance(stride, int) and stride > 0)
    spans = {line: each[1] for line in lines if (each := box.spans(line))}
    return {line: (low_of(start), high_of(last)) for line, (start, last) in spans.items()}


def _meet_in_two_iterations(
    first: Box, second: Box, loop: Recurrence, differs: Differs, within: Differs
) -> bool:
    """Whether two boxes may overlap in different iterations of a loop around both."""
    for value, _, following, never_shrinks in loop.carried:
        if never_shrinks and not any(map(within, unknowns_of(value))):
            if _keep_to_rows((first, second), value, following):
                return False
            twin, _ = second.renamed(differs, 0)
            its_value, its_following = (_renamed(each, differs) for each in (value, following))
            if not _meet(first, twin, [its_value - following, value - its_following]):
                return False
    return not _address_tells(first, second, differs, [(loop.number,)])


def _keep_to_rows(boxes: tuple[Box, Box], start: Value, stop: Value) -> bool:
    """Whether both boxes lie in these rows, which is far cheaper to ask than comparing them."""

    def is_inside(box: Box, line: Value) -> bool:
        if (spans := box.spans(line)) is None:
            return False
        first, last = spans[0]
        return implies(box.facts, first - start) and implies(box.facts, stop - 1 - last)

    lines = (stride for _, stride in boxes[0].axes if isinstance(stride, Affine) or stride > 0)
    return any(all(is_inside(box, line) for box in boxes) for line in lines)


def _address_tells(
    first: Box, second: Box, differs: Differs, goals: list[tuple[Value, ...]]
) -> bool:
    """Whether a byte's address determines which box it lies in, or every value of some goal."""
    if first != second:
        if [stride for _, stride in first.axes] != [stride for _, stride in second.axes]:
            return False
        first, goals = _either(first, second), [*goals, (choice(_IS_FIRST, 1, 0),)]
    address, facts = first.any_byte()
    same = frozenset(each for each in unknowns_of(address, *facts) if not differs(each))
    return bool(goals) and determines(facts, same, [address], goals)


def _either(first: Box, second: Box) -> Box:
    """One box that an unknown makes the first or the second."""
    own = [choice(_IS_FIRST, each, 0) for each in first.facts - second.facts]
    own += (choice(_IS_FIRST, 0, each) for each in second.facts - first.facts)
    addresses = exprs_in((first.any_byte()[0], second.start))
    sizes = (size for each in addresses for size in each.sizes())
    axes = zip(first.axes, second.axes, strict=True)
    return first._replace(
        start=_either_address(first.start, second.start, list(dict.fromkeys(sizes))),
        run=choice(_IS_FIRST, first.run, second.run),
        axes=tuple(
            (choice(_IS_FIRST, count, other), stride) for (count, stride), (other, _) in axes
        ),
        facts=first.facts & second.facts | {each for each in own if isinstance(each, Affine)},
    )


def _either_address(one: Value, other: Value, sizes: list[Value]) -> Value:
    """One of two addresses. The choice goes inside each product, to keep the digits apart."""
    (mine, start), (theirs, other_start) = (
        ((), each) if isinstance(each, int) else (each.terms, each.constant)
        for each in (one, other)
    )
    shared = combine(set(mine) & set(theirs), min(start, other_start))
    one, other = one - shared, other - shared
    for size in sizes:
        parts = ((0, e) if isinstance(e, int) else e.split_whole(size) for e in (one, other))
        (count, rest), (other_count, other_rest) = parts
        if count != 0 or other_count != 0:
            either_count = _either_address(count, other_count, sizes)
            return shared + either_count * size + _either_address(rest, other_rest, sizes)
    step = math.gcd(content_of(one), content_of(other)) or 1
    return shared + step * choice(_IS_FIRST, one // step, other // step)


def _differences(left: tuple[Value, ...], right: tuple[Value, ...]) -> Generator[Value]:
    for a, b in zip(left, right, strict=True):
        yield from (a - b - 1, b - a - 1)


def _meet(first: Box, second: Box, alternatives: list[Value]) -> bool:
    """Whether two boxes may overlap while one of `alternatives` is not negative."""
    # Most are apart whatever path leads to them, and many paths share that question.
    bare = (each._replace(facts=frozenset()) for each in (first, second))
    return _may_touch(*bare, tuple(alternatives)) and _may_touch(first, second, tuple(alternatives))


@lru_cache(maxsize=1 << 10)
def _may_touch(first: Box, second: Box, alternatives: tuple[Value, ...]) -> bool:
    strides = {stride for box in (first, second) for count, stride in box.axes if count != 1}
    lines = sorted(each for each in strides if isinstance(each, int) and each > 0)
    run_time = (stride for _, stride in first.axes if isinstance(stride, Affine))
    facts = first.facts | second.facts
    for line in (*lines, *run_time, None):
        if (mine := first.spans(line)) is None or (theirs := second.spans(line)) is None:
            continue
        touching, same = list[Value](), list[Value]()
        for (a, z), (b, y) in zip(mine, theirs, strict=True):
            touching += y - a, z - b
            same += _equal_digits(facts, [y - a, z - b], a, b)
        if all(
            assume(facts, each, *same) is None or assume(facts, each, *same, *touching) is None
            for each in alternatives
        ):
            return False
    return True


def _equal_digits(facts: Facts, touching: list[Value], left: Value, right: Value) -> list[Value]:
    """The leading digits that two overlapping addresses share: batch, row of tiles, and so on.

    Each step is easy for the solver alone, where all of them at once are not.
    """
    same: list[Value] = []
    exprs = [each for each in (left, right) if isinstance(each, Affine)]
    for radix in sorted(
        {abs(f) for each in exprs for atom, f in each.terms if atom.parts}, reverse=True
    ):
        (mine, rest), (theirs, other_rest) = _split(left, radix), _split(right, radix)
        gap = mine - theirs
        if all(assume(facts, each - 1, *touching, *same) is None for each in (gap, -gap)):
            same += gap, -gap
            left, right = rest, other_rest
    return same
