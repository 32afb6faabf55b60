"""Hands a tile in UB from the cube core to its first vector core and back, by two flags a slot."""

from typing import cast

from xdsl.ir import Operation, SSAValue

from ...dialect import faults
from ...dialect.target.hardware import Pipe, Space
from ...dialect.target.instructions.sync import SyncIntraArrive, SyncIntraWait
from ...dialect.tiles import AllocOp
from .accesses import Access
from .context import BAD_TILE, Lowering, put_after, put_before

_FLAG_IDS = 11
"""The vendor's libraries use those above."""


def pass_through_ub(lowering: Lowering, accesses: dict[SSAValue, list[Access]]) -> None:
    body, first_id = lowering.function.body.block, 0
    for tile, own in accesses.items():
        if not isinstance(alloc := tile.owner, AllocOp) or alloc.tile.space is not Space.UB:
            continue
        slots, slot = alloc.get("buffers", 1), lowering.expr(alloc, "slot")
        full, free = first_id, first_id + slots
        blocks = {each.op.parent for each in own}
        if [each.writes for each in own] != [True, False] or len(blocks) > 1:
            fix = "store into it once, and then store it to an array once, in the same block"
            lowering.add(alloc, BAD_TILE("a tile in UB has one writer and one reader", fix))
            continue
        if (first_id := free + slots) > _FLAG_IDS:
            message = f"the tiles in UB have more than {_FLAG_IDS // 2} slots"
            lowering.add(alloc, faults.LIMIT(message, "give them fewer buffers"))
        for (op, pipe, _), awaited, sent in zip(own, (free, full), (full, free), strict=True):
            put_before(op, lowering.call(SyncIntraWait, on=pipe, flag_id=awaited + slot))
            put_after(op, lowering.call(SyncIntraArrive, on=pipe, flag_id=sent + slot))
        start, end = body.find_ancestor_op_in_block(alloc), body.last_op
        for flag in range(free, free + slots):
            put_before(
                cast(Operation, start), lowering.call(SyncIntraArrive, on=Pipe.MTE3, flag_id=flag)
            )
            put_before(
                cast(Operation, end), lowering.call(SyncIntraWait, on=Pipe.FIX, flag_id=flag)
            )
