"""The accesses to each tile and array, gathered from the ops' own `HardwareOp` interface."""

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.ir import SSAValue

from ...dialect.target.hardware import Pipe
from ...dialect.tiles import TileAccessOp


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


def by_core(accesses: Iterable[TileAccess]) -> list[list[TileAccess]]:
    """The accesses from each kind of core, starting with the kind that comes first."""
    found: dict[object, list[TileAccess]] = {}
    for each in accesses:
        found.setdefault(each.op.runs_on, []).append(each)
    return list(found.values())


def crosses_cores(accesses: Iterable[TileAccess]) -> bool:
    """Whether the accesses come from different kinds of core, which no mutex can order."""
    return len(by_core(accesses)) > 1
