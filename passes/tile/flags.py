"""Hands a tile or an array between the cube core and the vector cores, by two flags a slot.

The producer is the kind of core that uses the tile first. The accesses are cut into rounds. In a
round, the producer waits for `free`, does its accesses and sets `full`; the consumer waits for
`full`, does its own and sets `free`. Every block holds whole rounds, so the flags stay paired
however often it runs. A vector core with no rows of the tile still takes part.
"""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import cast

from xdsl.ir import Block, Operation, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import Value
from ...dialect.target.hardware import Pipe, Space
from ...dialect.target.instructions import sync
from ...dialect.target.instructions.sync import CrossCore
from ...dialect.tiles import AllocOp, BarrierOp, TileAccessOp, TileOp
from .accesses import TileAccess, accesses_of, by_core, crosses_cores
from .context import BAD_TILE, Lowering, on_core_of, put_after, put_before
from .halves import uses_both_vector_cores

_FLAG_IDS = 11
"""The vendor's libraries use those above."""
_WITH_BOTH = sync.SyncBlockWait, sync.SyncBlockArrive
_WITH_THE_FIRST = sync.SyncIntraWait, sync.SyncIntraArrive


def arrays_between_cores(lowering: Lowering) -> list[SSAValue]:
    """The arrays that one kind of core stores to and the other uses, with no barrier between."""
    phases = groupby(lowering.ops(TileOp), lambda op: isinstance(op, BarrierOp))
    return list(
        dict.fromkeys(
            value
            for _, ops in phases
            for value, own in accesses_of(e for e in ops if isinstance(e, TileAccessOp)).items()
            if not isinstance(value.owner, AllocOp)
            if crosses_cores(own) and any(each.writes for each in own)
        )
    )


def pass_between_cores(
    lowering: Lowering,
    accesses: dict[SSAValue, list[TileAccess]],
    arrays: list[SSAValue],
    first_id: int,
) -> None:
    """Hands over each tile that both kinds of core use, and each of `arrays` as one slot."""
    body = lowering.function.body.block
    uses_both = uses_both_vector_cores(lowering)
    calls = _WITH_BOTH if uses_both else _WITH_THE_FIRST
    # Each core counts its own flags, so where ids may be short, one serves both directions.
    most_slots = (_FLAG_IDS - first_id) // (1 if uses_both else 2)
    for value in [*(each for each in accesses if isinstance(each.owner, AllocOp)), *arrays]:
        own, alloc = accesses[value], value.owner if isinstance(value.owner, AllocOp) else None
        if alloc and not crosses_cores(own):
            if alloc.tile.space is Space.UB and own[0].pipe is Pipe.FIX:
                fix = "store it to an array, or remove it"
                lowering.add(alloc, BAD_TILE("this tile in UB is filled and never read", fix))
            continue
        first, slots, slot = (
            (alloc, alloc.buffers, lowering.expr(alloc.slot)) if alloc else (own[0].op, 1, 0)
        )
        full = first_id
        free = full if uses_both else full + slots
        if (first_id := free + slots) > _FLAG_IDS:
            if not alloc:
                return  # The cores may use different parts of it, which the proofs will tell.
            message = f"the tiles that pass between cores have more than {most_slots} slots"
            lowering.add(alloc, faults.LIMIT(message, "give them fewer buffers"))
        produced, consumed = by_core(own)
        producer = _Side(lowering, calls, produced, awaited=free + slot, sent=full + slot)
        consumer = _Side(lowering, calls, consumed, awaited=full + slot, sent=free + slot)
        # Every slot starts free, and the kernel ends once all are free again.
        for flag in range(free, first_id):
            start = cast(Operation, body.find_ancestor_op_in_block(first))
            put_before(start, *replace(consumer, sent=flag).arrive())
        _hand_over(cast(Block, alloc.parent) if alloc else body, own, producer, consumer)
        for flag in range(free, first_id):
            put_before(cast(Operation, body.last_op), *replace(producer, awaited=flag).wait())


@dataclass(frozen=True)
class _Side:
    """One kind of core's half of a round.

    The tile's mutex orders the core's own pipes, so only the first has to wait, and only the last
    has to signal.
    """

    lowering: Lowering
    calls: tuple[type[CrossCore], type[CrossCore]]
    accesses: list[TileAccess]
    awaited: Value
    sent: Value

    def wait(self) -> list[Operation]:
        return self._call(self.calls[0], self.accesses[0], self.awaited)

    def arrive(self) -> list[Operation]:
        return self._call(self.calls[1], self.accesses[-1], self.sent)

    def _call(self, kind: type[CrossCore], access: TileAccess, flag: Value) -> list[Operation]:
        call = self.lowering.call(kind, on=access.pipe, flag_id=flag)
        if access.pipe is not Pipe.MTE2:
            return [call]
        # Both kinds of core load on this pipe, so it does not say whose call this is.
        return on_core_of(access.op, call)

    def bracket(self, ops: dict[Operation, list[TileAccess]]) -> None:
        side = replace(self, accesses=[each for own in ops.values() for each in own])
        put_before(next(iter(ops)), *side.wait())
        put_after(next(reversed(ops)), *side.arrive())

    def pass_on(self) -> list[Operation]:
        """A core that has nothing to do in a round passes the tile straight on."""
        side = replace(self, accesses=self.accesses[-1:])
        return side.wait() + side.arrive()


def _hand_over(block: Block, accesses: list[TileAccess], producer: _Side, consumer: _Side) -> None:
    """Brackets the rounds of a block. A loop or a branch that only one core uses is one access."""
    inside: dict[Operation, list[TileAccess]] = {}
    for each in accesses:
        holder = cast(Operation, block.find_ancestor_op_in_block(each.op))
        inside.setdefault(holder, []).append(each)
    producing: dict[Operation, list[TileAccess]] = {}
    consuming: dict[Operation, list[TileAccess]] = {}

    def end_round() -> None:
        if consuming and not producing:
            put_before(next(iter(consuming)), *producer.pass_on())
        if producing and not consuming:
            put_after(next(reversed(producing)), *consumer.pass_on())
        for ops, side in ((producing, producer), (consuming, consumer)):
            if ops:
                side.bracket(ops)
            ops.clear()

    for op, own in inside.items():
        if crosses_cores(own):
            end_round()
            for inner in (each for region in op.regions for each in region.blocks):
                _hand_over(inner, [e for e in own if inner.is_ancestor(e.op)], producer, consumer)
        elif own[0] in producer.accesses:
            if consuming:
                end_round()
            producing[op] = own
        else:
            consuming[op] = own
    end_round()
