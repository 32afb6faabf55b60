"""Hands a tile in UB from the cube core to its first vector core and back, by two flags a slot.

The accesses to a tile are cut into rounds. In a round, the cube core waits for `free`, does its
accesses and sets `full`; the vector core waits for `full`, does its own and sets `free`. Every
block holds whole rounds, so the flags stay paired however often it runs.
"""

from dataclasses import dataclass
from typing import cast

from xdsl.ir import Block, Operation, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import Value
from ...dialect.target.hardware import CoreKind, Pipe, Space
from ...dialect.target.instructions.sync import SyncIntraArrive, SyncIntraWait
from ...dialect.tiles import AllocOp
from .accesses import TileAccess, crosses_cores
from .context import BAD_TILE, Lowering, put_after, put_before

_FLAG_IDS = 11
"""The vendor's libraries use those above."""


def pass_through_ub(
    lowering: Lowering, accesses: dict[SSAValue, list[TileAccess]], first_id: int
) -> None:
    body = lowering.function.body.block
    for tile, own in accesses.items():
        if not isinstance(alloc := tile.owner, AllocOp) or alloc.tile.space is not Space.UB:
            continue
        if not crosses_cores(own):
            fix = "store it to an array, or remove it"
            lowering.add(alloc, BAD_TILE("this tile in UB is filled and never read", fix))
            continue
        full, free, slot = first_id, first_id + alloc.buffers, lowering.expr(alloc.slot)
        if (first_id := free + alloc.buffers) > _FLAG_IDS:
            message = f"the tiles in UB have more than {_FLAG_IDS // 2} slots"
            lowering.add(alloc, faults.LIMIT(message, "give them fewer buffers"))
        pipes = {_is_on_cube(each): each.pipe for each in own}
        cube = _Side(lowering, pipes[True], awaited=free + slot, sent=full + slot)
        vector = _Side(lowering, pipes[False], awaited=full + slot, sent=free + slot)
        _hand_over(cast(Block, alloc.parent), own, cube, vector)
        # Every slot starts free, and the kernel ends once all are free again.
        start, end = body.find_ancestor_op_in_block(alloc), body.last_op
        for flag in range(free, first_id):
            arrive = lowering.call(SyncIntraArrive, on=vector.pipe, flag_id=flag)
            put_before(cast(Operation, start), arrive)
            wait = lowering.call(SyncIntraWait, on=cube.pipe, flag_id=flag)
            put_before(cast(Operation, end), wait)


def _is_on_cube(access: TileAccess) -> bool:
    return CoreKind.AIC in access.op.runs_on


@dataclass(frozen=True)
class _Side:
    """One core's half of a round."""

    lowering: Lowering
    pipe: Pipe
    awaited: Value
    sent: Value

    def wait(self) -> Operation:
        return self.lowering.call(SyncIntraWait, on=self.pipe, flag_id=self.awaited)

    def arrive(self) -> Operation:
        return self.lowering.call(SyncIntraArrive, on=self.pipe, flag_id=self.sent)


def _hand_over(block: Block, accesses: list[TileAccess], cube: _Side, vector: _Side) -> None:
    """Brackets the rounds of a block. A loop or a branch that only one core uses is one access."""
    inside: dict[Operation, list[TileAccess]] = {}
    for each in accesses:
        holder = cast(Operation, block.find_ancestor_op_in_block(each.op))
        inside.setdefault(holder, []).append(each)
    on_cube, on_vector = list[Operation](), list[Operation]()

    def end_round() -> None:
        if on_cube or on_vector:
            _bracket(on_cube, on_vector, cube, vector)
        on_cube.clear()
        on_vector.clear()

    for op, own in inside.items():
        if crosses_cores(own):
            end_round()
            for inner in (each for region in op.regions for each in region.blocks):
                _hand_over(inner, [e for e in own if inner.is_ancestor(e.op)], cube, vector)
        elif _is_on_cube(own[0]):
            if on_vector:
                end_round()
            on_cube.append(op)
        else:
            on_vector.append(op)
    end_round()


def _bracket(
    on_cube: list[Operation], on_vector: list[Operation], cube: _Side, vector: _Side
) -> None:
    """A core that has nothing to do in a round passes the tile straight on."""
    if not on_cube:
        put_before(on_vector[0], cube.wait(), cube.arrive())
    if not on_vector:
        put_after(on_cube[-1], vector.wait(), vector.arrive())
    for ops, side in ((on_cube, cube), (on_vector, vector)):
        if ops:
            put_before(ops[0], side.wait())
            put_after(ops[-1], side.arrive())
