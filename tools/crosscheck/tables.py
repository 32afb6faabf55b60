"""Which entries an array of indices may hold, judged from the checks and loops they reach."""

from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.ir import SSAValue

from ...dialect.analysis.affine import Affine, evaluate, high_of, unknowns_of
from ...dialect.analysis.indices import IndexAnalysis
from ...dialect.analysis.induction import steps_of
from ...dialect.analysis.solver import NO_FACTS, assume, implies
from ...dialect.assertions import CheckInBoundsOp
from ...dialect.kernel import MAX_SIZE, KernelFunction
from ...passes.tile.context import influenced_by

_EIGHTHS = (0, 0, 1, 3, 4, 5, 7, 9)
"""Of the most that a group should take. So some groups are empty, and a few lists overrun."""
_MOST_GROUPS = 1024


class IndexLimit(NamedTuple):
    """An entry times `step` has to stay below `size`."""

    size: int | str | None
    """A number or a run-time size. With none, the entry is a length, and has to be positive."""
    step: int
    splits_rows: bool = False
    """The entries divide `size` rows into groups. The kernel cuts one that is too large."""


def limits_of(kernel: KernelFunction, entries: Sequence[SSAValue]) -> tuple[IndexLimit, ...]:
    reached, indices = influenced_by([*entries]), IndexAnalysis(kernel.function)
    limits: list[IndexLimit] = []
    for op in kernel.walk():
        if isinstance(op, CheckInBoundsOp) and op.index in reached:
            index, size = indices.expr(op.index), indices.expr(op.size)
            steps = [abs(factor) for _, factor in index.terms] if isinstance(index, Affine) else [1]
            names = (name for name, each in indices.sizes.items() if each == size)
            limits.append(
                IndexLimit(size if isinstance(size, int) else next(names, None), min(steps))
            )
        elif isinstance(op, scf.ForOp):
            limits += _group_limits(op, indices, reached)
    return tuple(limits)


def _group_limits(
    loop: scf.ForOp, indices: IndexAnalysis, reached: set[SSAValue]
) -> Generator[IndexLimit]:
    """A limit for each start row that the loop carries, and moves on by one of the entries."""
    for argument, (high, limits) in indices.invariants(loop).items():
        start, end = indices.expr(argument), indices.expr(steps_of(loop)[argument].following)
        sizes = [*map(indices.expr, limits)]
        facts = assume(NO_FACTS, *(each - start for each in sizes)) or NO_FACTS
        if argument in reached and implies(facts, end - start):
            # From row 1, a count of 1 leads to row 2, and an end of 1 leads nowhere.
            ones = {e: 1 if indices.sources[e] in reached else e.high for e in unknowns_of(end)}
            groups = high_of(indices.iterations(loop) or 1)
            are_counts = evaluate(end, ones) > 1 and groups <= _MOST_GROUPS
            names = [name for name, each in indices.sizes.items() if each in sizes]
            if names or high < MAX_SIZE:
                step = max(groups // 2, 1) if are_counts else 1
                yield IndexLimit(next(iter(names), high), step, splits_rows=True)


def entries_within(
    limits: Sequence[IndexLimit], sizes: Mapping[str, int], most: int
) -> range | tuple[int, ...]:
    start = int(any(each.size is None for each in limits))
    stops = (
        -(-(sizes[size] if isinstance(size, str) else size) // step)
        for size, step, _ in limits
        if size is not None
    )
    stop = max(min(stops, default=most), start + 1)
    if all(each.splits_rows for each in limits):
        return tuple(-(-stop * each // 8) for each in _EIGHTHS)
    return range(start, stop)
