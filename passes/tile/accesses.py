"""The accesses to each tile and array, gathered from the ops' own `HardwareOp` interface."""

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.ir import SSAValue

from ...dialect.analysis.solver import NO_FACTS, implies
from ...dialect.target.hardware import Pipe
from ...dialect.tiles import StoreOp, TileAccessOp
from .context import Lowering


class TileAccess(NamedTuple):
    """One op's use of a tile or an array."""

    op: TileAccessOp
    pipe: Pipe
    writes: bool


def accesses_of(ops: Iterable[TileAccessOp]) -> dict[SSAValue, list[TileAccess]]:
    """The accesses to each value, in the order of `ops`."""
    found: dict[SSAValue, list[TileAccess]] = {}
    for op in ops:
        pipe = op.pipe
        for each in op.accesses:
            found.setdefault(each.value, []).append(TileAccess(op, pipe, each.writes))
    return found


def may_collide(lowering: Lowering, first: StoreOp, second: StoreOp) -> bool:
    """Whether the order of two stores to one array or tile may show."""

    def ends_before(one: StoreOp, other: StoreOp) -> bool:
        starts, other_starts = (lowering.origin(each.dst_window) for each in (one, other))
        sizes = lowering.extents(one)[:: -1 if one.transposed else 1]
        axes = zip(starts, [*[1] * (len(starts) - 2), *sizes], other_starts, strict=True)
        return any(implies(NO_FACTS, limit - start - size) for start, size, limit in axes)

    are_atomic = first.accumulate and second.accumulate
    if (first.flatten, first.row_axis) != (second.flatten, second.row_axis):  # Other axes.
        return not are_atomic
    return not (are_atomic or ends_before(first, second) or ends_before(second, first))


def by_core(accesses: Iterable[TileAccess]) -> list[list[TileAccess]]:
    """The accesses from each kind of core, starting with the kind that comes first."""
    found: dict[object, list[TileAccess]] = {}
    for each in accesses:
        found.setdefault(each.op.runs_on, []).append(each)
    return list(found.values())


def crosses_cores(accesses: Iterable[TileAccess]) -> bool:
    """Whether the accesses come from different kinds of core, which no mutex can order."""
    return len(by_core(accesses)) > 1
