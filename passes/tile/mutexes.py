"""Which tiles share mutex ids, and the ids that they get."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import cast

from xdsl.ir import Block, Operation, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import Value
from ...dialect.diagnostics import Kind, Severity
from ...dialect.target.hardware import Pipe, Space
from ...dialect.tiles import AllocOp, TileOp
from .accesses import Access, pipe_of
from .context import Lowering, ops_in
from .liveness import Span, pack

SHARED_MUTEX = Kind("shared-mutex", Severity.REMARK, "Slots wait for one another, for lack of ids.")

HANDOVER_ID = 27
"""The ids below it guard tiles. The vendor's C++ layer keeps those above for itself."""

_ALWAYS = 0, 2**63


@dataclass(eq=False)
class Guard:
    """Accesses that run in program order, slot by slot."""

    home: Block
    """Its slot is the same throughout this block."""
    span: Span
    slots: int = 1
    slot: Value = 0
    is_bias: bool = False
    first_id: int = 0
    accesses: list[Access] = field(default_factory=list[Access])


def guards_of(
    lowering: Lowering, accesses: dict[SSAValue, list[Access]], spans: dict[AllocOp, Span]
) -> list[Guard]:
    body, guards = lowering.function.body.block, dict[Hashable, Guard]()
    always = Span(lowering.function, lowering.function, *_ALWAYS)
    for value, own in accesses.items():
        alloc, pipes = value.owner, {each.pipe for each in own}
        if len(pipes) < 2 or Pipe.MTE3 in pipes:
            continue
        if not isinstance(alloc, AllocOp):
            key, guard = value, Guard(body, always)
        elif alloc.get("unit_flag"):
            continue
        elif (pinned := alloc.get("mutex")) is not None:
            key, guard = pinned, Guard(body, always)
        else:
            slots, slot = alloc.get("buffers", 1), lowering.expr(alloc, "slot")
            is_bias = alloc.tile.space is Space.BT
            guard = Guard(cast(Block, alloc.parent), spans[alloc], slots, slot, is_bias)
            key = guard.home, slots, slot, is_bias, _phases(guard.home, own)
        known = guards.setdefault(key, guard)
        known.accesses += own
        start, stop = min(known.span.start, guard.span.start), max(known.span.stop, guard.span.stop)
        known.span = known.span._replace(start=start, stop=stop)
    _assign_ids(lowering, list(guards.values()))
    return list(guards.values())


def _phases(home: Block, accesses: list[Access]) -> Hashable:
    """Tiles that are filled together and read together lose nothing by sharing a mutex."""
    phase, previous, phases = 0, None, dict[Operation, int]()
    for op in home.ops:
        inner = (each for each in (op, *ops_in(op)) if isinstance(each, TileOp))
        if pipes := {pipe_of(each) for each in inner if not isinstance(each, AllocOp)}:
            phase, previous = phase + (pipes != previous), pipes
            phases[op] = phase
    return frozenset(
        (phases[cast(Operation, home.find_ancestor_op_in_block(each.op))], each.pipe)
        for each in accesses
    )


def _assign_ids(lowering: Lowering, guards: list[Guard]) -> None:
    while True:
        starts, end = pack(
            [each.slots for each in guards], [each.span for each in guards], HANDOVER_ID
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
