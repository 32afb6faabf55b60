"""Which entries an array of indices may hold, judged from the checks that they reach."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import SSAValue

from ...dialect.analysis.affine import Affine
from ...dialect.analysis.indices import IndexAnalysis
from ...dialect.assertions import CheckInBoundsOp
from ...dialect.kernel import KernelFunction
from ...passes.tile.context import influenced_by


class IndexLimit(NamedTuple):
    """An entry times `step` has to stay below `size`."""

    size: int | str | None
    """A number or a run-time size. With none, the entry is a length, and has to be positive."""
    step: int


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
    return tuple(limits)


def entries_within(limits: Sequence[IndexLimit], sizes: Mapping[str, int], most: int) -> range:
    start = int(any(each.size is None for each in limits))
    stops = (
        -(-(sizes[size] if isinstance(size, str) else size) // step)
        for size, step in limits
        if size is not None
    )
    return range(start, max(min(stops, default=most), start + 1))
