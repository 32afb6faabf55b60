"""The accesses to each tile and array, gathered from the ops' own `HardwareOp` interface."""

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.ir import SSAValue

from ...dialect.analysis.affine import Value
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


class StoredBox(NamedTuple):
    """Where a store writes, and how."""

    starts: list[Value]
    sizes: list[Value]
    axes: tuple[int | None, int | None]
    """The store's `flatten` and `row_axis`, which say how it sees the array."""
    is_atomic: bool

    @classmethod
    def of(cls, lowering: Lowering, op: StoreOp) -> "StoredBox":
        starts = lowering.origin(op.dst_window)
        sizes = [*[1] * (len(starts) - 2), *lowering.extents(op)[:: -1 if op.transposed else 1]]
        return cls(starts, sizes, (op.flatten, op.row_axis), op.accumulate)

    def may_collide(self, other: "StoredBox") -> bool:
        """Whether the order of two stores to one array or tile may show."""
        if self.is_atomic and other.is_atomic:
            return False
        return self.axes != other.axes or not (self._ends_before(other) or other._ends_before(self))

    def _ends_before(self, other: "StoredBox") -> bool:
        axes = zip(self.starts, self.sizes, other.starts, strict=True)
        return any(implies(NO_FACTS, limit - start - size) for start, size, limit in axes)


def may_collide(lowering: Lowering, first: StoreOp, second: StoreOp) -> bool:
    return StoredBox.of(lowering, first).may_collide(StoredBox.of(lowering, second))


def by_core(accesses: Iterable[TileAccess]) -> list[list[TileAccess]]:
    """The accesses from each kind of core, starting with the kind that comes first."""
    found: dict[object, list[TileAccess]] = {}
    for each in accesses:
        found.setdefault(each.op.runs_on, []).append(each)
    return list(found.values())


def crosses_cores(accesses: Iterable[TileAccess]) -> bool:
    """Whether the accesses come from different kinds of core, which no mutex can order."""
    return len(by_core(accesses)) > 1
