"""Loads as strided accesses, and the view of an array that a kernel takes for each."""

from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

from ....dialect.analysis.affine import Atom, Shape
from ....dialect.analysis.polynomials import ONE, ZERO, Polynomial, product
from ..positions import Indivisible, Positions
from ..terms import ELSEWHERE, NO_MATMUL, Load, Position, Refusal

Group = tuple[Atom, ...]
"""Indices that count one axis together, the slowest first."""


class StridedAccess(NamedTuple):
    """A row-major position in an array: the offset, plus each index times its stride."""

    strides: dict[Atom, Polynomial]
    offset: Polynomial

    @property
    def fastest(self) -> Atom | None:
        """The index that steps from an element to its neighbour."""
        return next((index for index, by in self.strides.items() if by == ONE), None)


def access_of(term: Load | Position, positions: Positions) -> StridedAccess:
    """A term's strides. Raises `Indivisible` if it has a quotient or a remainder of an index."""
    position = Polynomial.of(term.address if isinstance(term, Load) else term.value)
    strides, offset = position.linear_in(positions.extents)
    _require_only_sizes([offset, *strides.values()], term, positions)
    return StridedAccess({index: by for index, by in strides.items() if by}, offset)


def _require_only_sizes(
    values: Iterable[Polynomial], term: Load | Position, positions: Positions
) -> None:
    for atom in sorted({e for value in values for e in value.atoms}, key=lambda each: each.serial):
        if atom.unknowns.isdisjoint(positions.extents):
            continue
        if atom.shape not in (Shape.QUOTIENT, Shape.REMAINDER):
            raise _irregular(term)
        strides, offset = Polynomial.of(atom.parts[0]).linear_in(positions.extents)
        _require_only_sizes([offset, *strides.values()], term, positions)
        raise Indivisible(term.op, atom.parts[0], atom.parts[1], positions.reshaped.get(atom))


def _irregular(term: Load | Position) -> Refusal:
    message = "an array is read backwards, along a diagonal, in overlapping windows or unevenly"
    return Refusal(term.op, NO_MATMUL, message, f"rearrange it {ELSEWHERE}")


def merged(
    indices: Sequence[Atom], accesses: Sequence[StridedAccess], positions: Positions
) -> list[Group]:
    """Joins two indices wherever every access takes the one for whole runs of the other."""
    groups: list[Group] = [(each,) for each in indices]

    def continues(outer: Atom, inner: Atom) -> bool:
        run = positions.extents[inner]
        return all(e.strides.get(outer, ZERO) == e.strides.get(inner, ZERO) * run for e in accesses)

    while pair := next((e for e in permutations(groups, 2) if continues(e[0][-1], e[1][0])), None):
        groups = [pair[0] + pair[1] if e == pair[0] else e for e in groups if e != pair[1]]
    return groups


def size_of(group: Iterable[Atom], positions: Positions) -> Polynomial:
    return product(positions.extents[each] for each in group)


class ViewAxis(NamedTuple):
    """The view takes `size` of the `extent` entries of an axis, from `start`."""

    group: Group
    """It is empty for an axis of which one entry is taken."""
    extent: Polynomial
    start: Polynomial
    size: Polynomial


def view_of(load: Load, groups: Sequence[Group], positions: Positions) -> tuple[ViewAxis, ...]:
    """A shape for the array in which each group that the load uses counts one axis."""
    strides, offset = access_of(load, positions)
    steps = [(each, strides[each[-1]]) for each in groups if each[-1] in strides]
    assert strides.keys() <= {index for each in groups for index in each}
    steps.sort(key=lambda each: -each[1].magnitude)
    outer = product(map(Polynomial.of, load.source.shape))
    if (steps[-1][1] if steps else outer) != ONE:
        steps.append(((), ONE))
    axes: list[ViewAxis] = []
    for group, stride in steps:
        if not stride.is_never_negative or (extent := outer.exact_quotient(stride)) is None:
            raise _irregular(load)
        start, offset = divmod(offset, stride)
        if offset.magnitude < 0:  # As for the last of a run-time number of rows.
            start, offset = start - ONE, offset + stride
        size, outer = size_of(group, positions), stride
        spare = (extent - start - size).value
        if isinstance(spare, int) and spare < 0:
            raise _irregular(load)
        axes.append(ViewAxis(group, extent, start, size))
    return tuple(axes)


def has_view(load: Load, positions: Positions) -> bool:
    try:
        view_of(load, [(each,) for each in access_of(load, positions).strides], positions)
    except Refusal:
        return False
    return True


def is_whole(view: Iterable[ViewAxis]) -> bool:
    return all(each.size == each.extent for each in view)


def in_order(indices: Iterable[Atom]) -> list[Atom]:
    """The indices by age, which puts the axes of a result before those that are summed."""
    return sorted(indices, key=lambda each: each.serial)
