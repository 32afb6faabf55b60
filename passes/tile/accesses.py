"""Which pipe touches which tile or array, in each tile op."""

from typing import NamedTuple

from xdsl.ir import SSAValue

from ...dialect.target.hardware import Pipe, Space
from ...dialect.tiles import AllocOp, LoadOp, MmadOp, TileOp, tile_of

_LOADERS = {Space.L1: Pipe.MTE2, Space.FB: Pipe.FIX}


class Access(NamedTuple):
    op: TileOp
    pipe: Pipe
    writes: bool


def pipe_of(op: TileOp) -> Pipe:
    if isinstance(op, LoadOp):
        return _LOADERS.get(tile_of(op.get("dst")).space, Pipe.MTE1)
    if isinstance(op, MmadOp):
        return Pipe.M
    return Pipe.MTE3 if op.window("src").pointer.space is Space.UB else Pipe.FIX


def accesses_of(ops: list[TileOp]) -> dict[SSAValue, list[Access]]:
    """In program order. Every op names what it writes first."""
    found: dict[SSAValue, list[Access]] = {}
    for op in ops:
        if not isinstance(op, AllocOp):
            pipe = pipe_of(op)
            for place, name in enumerate(op.windows):
                found.setdefault(op.get(name), []).append(Access(op, pipe, place == 0))
    return found
