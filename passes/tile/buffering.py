"""`ascend-tile-buffers`: multi-buffering."""

from dataclasses import dataclass
from typing import ClassVar

from ...dialect.analysis.affine import Value, high_of
from ...dialect.target.hardware import Space
from ...dialect.tiles import AllocOp
from .context import Lowering, loops_around
from .inputs import Prerequisite
from .tile_pass import TilePass

_MEMORIES = {Space.L0A: "l0", Space.L0B: "l0"}


@dataclass(frozen=True)
class RotateSlotsPass(TilePass):
    """Give each allocation with several `buffers` its `slot`: each execution takes the next.

    A tile keeps no more buffers than its allocation has executions.
    """

    name = "ascend-tile-buffers"
    preserves_indices: ClassVar = True

    def lower(self, lowering: Lowering) -> None:
        rotating: dict[Value, list[AllocOp]] = {}
        for op in lowering.ops(AllocOp):
            count: Value = 0
            executions = 1
            for loop in loops_around(op):
                count += executions * lowering.expr(loop.body.block.args[0])
                executions *= high_of(lowering.expr(loop.ub))
            if (buffers := min(op.buffers, executions)) > 1:
                op.buffers = buffers
                rotating.setdefault(count % buffers, []).append(op)
            else:
                op.buffers = op.slot = None
        names = [_slot_name(ops) for ops in rotating.values()]
        for (slot, ops), name in zip(rotating.items(), names, strict=True):
            counter = loops_around(ops[0])[0].body.block.args[0].name_hint or "i"
            prefix = f"{counter.removesuffix('_iter')}_" * (names.count(name) > 1)
            for op in ops:
                op.slot = lowering.builder.argument(slot, prefix + name)


def _slot_name(ops: list[AllocOp]) -> str:
    """Names the memories whose tiles rotate together, unless they are many."""
    memories = dict.fromkeys(_MEMORIES.get(op.tile.space, op.tile.space.name.lower()) for op in ops)
    return "_".join([*memories, "slot"]) if len(memories) <= 2 else "buffer_slot"


SLOTS_ROTATED = Prerequisite(
    RotateSlotsPass.name,
    "the slot of each tile that has several buffers",
    lambda op: isinstance(op, AllocOp) and op.buffers > 1 and op.slot is None,
)
