"""Turns each `ascend.tile.barrier` into flags between the cube cores of all blocks.

Vector cores that have work report to their cube core before it arrives, and wait for it after.
"""

from xdsl.ir import Operation

from ...dialect.attributes import CORE, CoreAttr
from ...dialect.ops import IsAicOp, IsAivOp
from ...dialect.target.hardware import MIXED_KERNEL, Pipe, Space
from ...dialect.target.instructions import sync
from ...dialect.tiles import AllocOp, BarrierOp
from .context import Lowering, put_before
from .halves import uses_both_vector_cores

_BARRIER_IDS = (0, 1)
"""Successive barriers take these in turn: a fast block may reach the next before a slow one has
left the last."""
_STORES_DONE_ID = 2


def place_barriers(lowering: Lowering) -> int:
    """Gives the first flag id that is left free."""
    if not (barriers := lowering.ops(BarrierOp)):
        return 0
    # Only the blocks of a mixed kernel can signal one another.
    lowering.function.attributes[CORE] = CoreAttr(MIXED_KERNEL)
    uses_ub = any(op.tile.space is Space.UB for op in lowering.ops(AllocOp))
    uses_both = uses_both_vector_cores(lowering)
    is_straight = all(op.parent_op() is lowering.function for op in barriers)
    for place, op in enumerate(barriers):
        on_cube: list[Operation] = []
        if uses_both:
            put_before(op, is_vector := IsAivOp())
            drain = lowering.call(sync.SyncPipe, on=Pipe.ALL)
            done = lowering.call(sync.SyncBlockArrive, on=Pipe.MTE3, flag_id=_STORES_DONE_ID)
            put_before(op, drain, done, condition=is_vector.result)
            on_cube.append(lowering.call(sync.SyncBlockWait, on=Pipe.S, flag_id=_STORES_DONE_ID))
        elif uses_ub:
            done = lowering.call(sync.SyncIntraArrive, on=Pipe.MTE3, flag_id=_STORES_DONE_ID)
            put_before(op, done)
            on_cube.append(lowering.call(sync.SyncIntraWait, on=Pipe.S, flag_id=_STORES_DONE_ID))
        on_cube.append(lowering.call(sync.SyncPipe, on=Pipe.ALL))
        # In loops and branches any barrier may follow any other, so each goes through both ids.
        for flag in [_BARRIER_IDS[place % 2]] if is_straight else _BARRIER_IDS:
            on_cube.append(lowering.call(sync.SyncInterArrive, on=Pipe.FIX, flag_id=flag))
            on_cube.append(lowering.call(sync.SyncInterWait, on=Pipe.S, flag_id=flag))
        put_before(op, is_cube := IsAicOp())
        put_before(op, *on_cube, condition=is_cube.result)
        if uses_both:
            # Each direction has a counter of its own, so one id serves both.
            release = lowering.call(sync.SyncBlockArrive, on=Pipe.FIX, flag_id=_STORES_DONE_ID)
            put_before(op, release, condition=is_cube.result)
            put_before(op, is_vector := IsAivOp())
            wait = lowering.call(sync.SyncBlockWait, on=Pipe.S, flag_id=_STORES_DONE_ID)
            put_before(op, wait, condition=is_vector.result)
        op.detach()
        op.erase()
    return _STORES_DONE_ID + 1 if uses_ub else len(_BARRIER_IDS)
