"""What a loop's text shows about how its iterations differ."""

import math
from collections.abc import Iterable
from functools import cached_property

from xdsl.dialects import arith, func, scf
from xdsl.ir import Operation, OpResult, SSAValue, Use

from ....dialect.analysis.slicing import trace_forward
from ....dialect.arguments import constant_of
from ....dialect.attributes import pointer_of
from ....dialect.ops import OFFSET, GetCtrlOp, InstructionOp, IsAicOp, IsAivOp
from ....dialect.target.hardware import Space
from ....dialect.target.instructions.sync import CrossCore, Mutex, Scope, Synchronisation, SyncPipe

_MAX_PERIOD = 24
MAX_SLOTS = 8


class LoopTraits:
    def __init__(self, loop: scf.ForOp) -> None:
        self._loop, ops = loop, list(loop.walk())
        self._varying = varying = _reached(loop.body.block.args)
        computed = {each.op for each in varying if type(each) is OpResult}
        period = math.lcm(*(_slots(op) for op in computed if _slots(op) and _picks_a_slot(op)))
        self.period = min(period, _MAX_PERIOD)
        """The iterations after which the slots that it chooses repeat."""
        self._guarded = [
            (branch, op)
            for branch in ops
            if type(branch) is scf.IfOp and not isinstance(branch.cond.owner, IsAicOp | IsAivOp)
            for op in branch.walk()
            if _synchronises(op)
        ]
        self.synchronises_conditionally = any(_signals(op) for _, op in self._guarded)
        """It signals under a branch, as when it prefetches, so its state changes near its end."""
        growing = _reached([loop.body.block.args[0]], only_growing=True)
        users = {use.operation for each in growing for use in each.uses}
        self.fills_in_parts = any(_moves_on_chip(op, growing) for op in users.intersection(ops))
        """Each iteration writes another part of a buffer on chip."""

    @cached_property
    def orders_alike(self) -> bool:
        """Whether all iterations synchronise in the same way, but for their slots."""
        is_steered = any(branch.cond in self._varying for branch, _ in self._guarded)
        return not (self._loop.iter_args or is_steered)

    @cached_property
    def can_be_entered_late(self) -> bool:
        """Whether skipping iterations leaves later values, registers and flags unchanged."""
        loop = self._loop
        traces = (_leaves_a_trace(op, loop, self._varying) for op in loop.walk())
        return not (loop.iter_args or any(traces))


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
        kind = type(op := use.operation)
        is_bounded = only_growing and (kind in (arith.MinSIOp, arith.MinUIOp) or _slots(op) > 0)
        return is_bounded or kind in (scf.YieldOp, func.ReturnOp)

    return set(trace_forward(starts, stop=ends_at))


def is_flag(op: Operation, *scopes: Scope) -> bool:
    """Whether `op` arrives at or waits for a cross-core flag, of one of `scopes` if given."""
    if not isinstance(op, InstructionOp) or not issubclass(op.instruction, CrossCore):
        return False
    return not scopes or op.instruction.scope in scopes


def _slots(op: Operation) -> int:
    if type(op) not in (arith.RemSIOp, arith.RemUIOp, arith.AndIOp):
        return 0
    constant = constant_of(op.operands[1])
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
