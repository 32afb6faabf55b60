"""Multi-buffering: each execution of an allocation takes the next of its slots."""

from ...dialect.analysis.affine import Value, high_of
from ...dialect.tiles import AllocOp
from .context import Lowering, loops_around


def rotate_slots(lowering: Lowering) -> None:
    indices = lowering.indices
    for op in lowering.ops(AllocOp):
        count: Value = 0
        executions = 1
        for loop in loops_around(op):
            count += executions * indices.expr(loop.body.block.args[0])
            executions *= high_of(indices.expr(loop.ub))
        if (wanted := op.get("buffers")) is not None:
            buffers = min(wanted, max(executions, 1))
            name = f"{op.tile.space.name.lower()}_slot"
            slot = indices.argument(count % buffers, name) if buffers > 1 else None
            op.changed(buffers=buffers if buffers > 1 else None, slot=slot)
