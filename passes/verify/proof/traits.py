"""What a loop's text shows about how its iterations differ."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from xdsl.dialects import arith, func, scf
from xdsl.ir import Operation, SSAValue, Use

from ....dialect.analysis.slicing import trace_forward
from ....dialect.arguments import constant_of
from ....dialect.attributes import pointer_of
from ....dialect.ops import OFFSET, GetCtrlOp, InstructionOp, IsAicOp, IsAivOp
from ....dialect.target.hardware import Space
from ....dialect.target.instructions.sync import CrossCore, Mutex, Scope, Synchronisation, SyncPipe

_MAX_PERIOD = 24
MAX_SLOTS = 8


class LoopTraits(NamedTuple):
    period: int
    """The iterations after which the slots that it chooses repeat."""
    synchronises_conditionally: bool
    """The loop signals under a branch, as when it prefetches, so its state changes near its end."""
    fills_in_parts: bool
    """Each iteration writes another part of a buffer on chip."""
    orders_alike: bool
    """All iterations synchronise in the same way, but for their slots."""
    can_be_entered_late: bool
    """After any one iteration, values, registers and flags are as if all earlier ones had run."""


def traits_of(loop: scf.ForOp) -> LoopTraits:
    varying = _reached(loop.body.block.args)
    remainders = [op for op in {each.owner for each in varying} if isinstance(op, Operation)]
    period = math.lcm(*(_slots(op) for op in remainders if _slots(op) and _picks_a_slot(op)))
    guarded = [
        (branch, op)
        for branch in loop.walk()
        if isinstance(branch, scf.IfOp) and not isinstance(branch.cond.owner, IsAicOp | IsAivOp)
        for op in branch.walk()
        if _synchronises(op)
    ]
    growing = _reached([loop.body.block.args[0]], only_growing=True)
    return LoopTraits(
        min(period, _MAX_PERIOD),
        any(_signals(op) for _, op in guarded),
        any(_moves_on_chip(op, growing) for op in loop.walk()),
        not loop.iter_args and not any(branch.cond in varying for branch, _ in guarded),
        not loop.iter_args and not any(_leaves_a_trace(op, loop, varying) for op in loop.walk()),
    )


def _leaves_a_trace(op: Operation, loop: scf.ForOp, varying: set[SSAValue]) -> bool:
    """Whether it may matter, many iterations later, that one iteration ran `op`."""
    if isinstance(op, InstructionOp) and op.instruction.sets:
        around = (each for each in loop.body.walk() if each is not op and each.is_ancestor(op))
        return any(e.results or not varying.isdisjoint(e.operands) for e in around)
    return is_flag(op) or isinstance(op, func.CallOp | GetCtrlOp)


def _reached(starts: Iterable[SSAValue], *, only_growing: bool = False) -> set[SSAValue]:
    """The values computed from `starts`, short of what a region or a function returns.

    With `only_growing`, it also stops at a buffer slot, and at the size of a ragged tile.
    """

    def ends_at(use: Use) -> bool:
        op = use.operation
        is_bounded = _slots(op) > 0 or isinstance(op, arith.MinSIOp | arith.MinUIOp)
        return isinstance(op, scf.YieldOp | func.ReturnOp) or (only_growing and is_bounded)

    return set(trace_forward(starts, stop=ends_at))


def is_flag(op: Operation, *scopes: Scope) -> bool:
    """Whether `op` arrives at or waits for a cross-core flag, of one of `scopes` if given."""
    if not isinstance(op, InstructionOp) or not issubclass(op.instruction, CrossCore):
        return False
    return not scopes or op.instruction.scope in scopes


def _slots(op: Operation) -> int:
    if not isinstance(op, arith.RemSIOp | arith.RemUIOp | arith.AndIOp):
        return 0
    constant = constant_of(op.rhs)
    slots = constant + isinstance(op, arith.AndIOp) if isinstance(constant, int) else 0
    return slots if 1 < slots <= MAX_SLOTS else 0


def _picks_a_slot(remainder: Operation) -> bool:
    """Whether a remainder chooses a buffer slot, and not only a tile's place in an array."""
    values = _reached(remainder.results)
    users = {use.operation for each in values for use in each.uses}
    tests = (use.operation for use in remainder.results[0].uses)
    branches = (u.operation for op in tests if isinstance(op, arith.CmpiOp) for u in op.result.uses)
    return any(isinstance(op, scf.IfOp) for op in branches) or any(
        _synchronises(op) or isinstance(op, scf.YieldOp) or _moves_on_chip(op, values)
        for op in users
    )


def _moves_on_chip(op: Operation, values: set[SSAValue]) -> bool:
    """Whether one of the values moves the place where `op` writes on chip."""
    if not isinstance(op, InstructionOp) or not op.instruction.pointers:
        return False
    return any(
        value in values or op.argument(name + OFFSET) in values
        for name, value, writes in op.accesses
        if writes and (pointer := pointer_of(value.type)) and pointer.space is not Space.GM
    )


def _synchronises(op: Operation) -> bool:
    if isinstance(op, InstructionOp):
        return issubclass(op.instruction, Synchronisation)
    return isinstance(op, func.CallOp)


def _signals(op: Operation) -> bool:
    """Whether `op` may leave a signal for a later iteration. Barriers and locks do not."""
    return not isinstance(op, InstructionOp) or not issubclass(op.instruction, SyncPipe | Mutex)
