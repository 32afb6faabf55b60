"""Which tiles share mutex ids, and the ids that they get."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import cast

from xdsl.ir import Block, Operation, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import Value
from ...dialect.diagnostics import Kind, Severity
from ...dialect.op_kinds import of_kind
from ...dialect.target.hardware import Space
from ...dialect.tiles import AllocOp, TileAccessOp
from .accesses import TileAccess, by_core
from .context import Lowering, ops_in
from .liveness import LiveRange, pack

SHARED_MUTEX = Kind("shared-mutex", Severity.REMARK, "Slots wait for one another, for lack of ids.")

HANDOVER_ID = 27
"""The ids below it guard tiles. The vendor's C++ layer keeps those above for itself."""

_ALWAYS = 0, 2**63


@dataclass(eq=False)
class Guard:
    """Accesses that run in program order, slot by slot."""

    home: Block
    """The slot is the same throughout this block."""
    live: LiveRange
    slots: int = 1
    slot: Value = 0
    is_bias: bool = False
    first_id: int = 0
    accesses: list[TileAccess] = field(default_factory=list[TileAccess])


def guards_of(
    lowering: Lowering, accesses: dict[SSAValue, list[TileAccess]], ranges: dict[AllocOp, LiveRange]
) -> list[Guard]:
    body, guards = lowering.function.body.block, dict[Hashable, Guard]()
    always = LiveRange(lowering.function, lowering.function, *_ALWAYS)
    # Each core has mutexes of its own.
    for value, own in ((value, own) for value, each in accesses.items() for own in by_core(each)):
        alloc, pipes = value.owner, {each.pipe for each in own}
        if len(pipes) < 2:
            continue
        if not isinstance(alloc, AllocOp):
            key, guard = value, Guard(body, always)
        elif alloc.unit_flag:
            continue
        elif (pinned := alloc.mutex) is not None:
            key, guard = pinned, Guard(body, always)
        else:
            slots, slot = alloc.buffers, lowering.expr(alloc.slot)
            is_bias = alloc.tile.space is Space.BT
            guard = Guard(cast(Block, alloc.parent), ranges[alloc], slots, slot, is_bias)
            key = guard.home, slots, slot, is_bias, _phases(guard.home, own)
        known = guards.setdefault((key, own[0].op.runs_on), guard)
        known.accesses += own
        start, stop = min(known.live.start, guard.live.start), max(known.live.stop, guard.live.stop)
        known.live = known.live._replace(start=start, stop=stop)
    _assign_ids(lowering, list(guards.values()))
    return list(guards.values())


def _phases(home: Block, accesses: list[TileAccess]) -> Hashable:
    """Tiles that are filled together and read together lose nothing by sharing a mutex."""
    phase, previous, phases = 0, None, dict[Operation, int]()
    for op in home.ops:
        if pipes := {each.pipe for each in of_kind(TileAccessOp, [op, *ops_in(op)])}:
            phase, previous = phase + (pipes != previous), pipes
            phases[op] = phase
    return frozenset(
        (phases[cast(Operation, home.find_ancestor_op_in_block(each.op))], each.pipe)
        for each in accesses
    )


def _assign_ids(lowering: Lowering, guards: list[Guard]) -> None:
    while True:
        starts, end = pack(
            [each.slots for each in guards], [each.live for each in guards], HANDOVER_ID
        )
        if end <= HANDOVER_ID:
            break
        deepest = max(guards, key=lambda each: each.slots)
        if deepest.slots == 1:
            message = f"more than {HANDOVER_ID} tiles that are live together need a mutex"
            lowering.add(lowering.function, faults.LIMIT(message, "give some the same 'mutex'"))
            return
        message = f"the {deepest.slots} slots of this tile share one mutex, so they do not overlap"
        problem = SHARED_MUTEX(message, f"use at most {HANDOVER_ID} slots at a time")
        lowering.add(deepest.accesses[0].op, problem)
        deepest.slots, deepest.slot = 1, 0
    for guard, start in zip(guards, starts, strict=True):
        guard.first_id = start
