"""`ascend-tile-buffers`: multi-buffering."""

from dataclasses import dataclass

from ...dialect.analysis.affine import Value, high_of
from ...dialect.tiles import AllocOp
from .context import Lowering, loops_around
from .inputs import Prerequisite
from .tile_pass import TilePass


@dataclass(frozen=True)
class RotateSlotsPass(TilePass):
    """Give each allocation with several `buffers` its `slot`: each execution takes the next.

    A tile keeps no more buffers than its allocation has executions.
    """

    name = "ascend-tile-buffers"

    def lower(self, lowering: Lowering) -> None:
        for op in lowering.ops(AllocOp):
            count: Value = 0
            executions = 1
            for loop in loops_around(op):
                count += executions * lowering.expr(loop.body.block.args[0])
                executions *= high_of(lowering.expr(loop.ub))
            if (buffers := min(op.buffers, executions)) > 1:
                name = f"{op.tile.space.name.lower()}_slot"
                op.buffers, op.slot = buffers, lowering.builder.argument(count % buffers, name)
            else:
                op.buffers = op.slot = None


SLOTS_ROTATED = Prerequisite(
    RotateSlotsPass.name,
    "the slot of each tile that has several buffers",
    lambda op: isinstance(op, AllocOp) and op.buffers > 1 and op.slot is None,
)
