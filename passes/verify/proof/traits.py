"""What a loop's text shows about how its passes differ."""

import math
from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple, TypeVar, cast

from xdsl.dialects import arith, func, scf
from xdsl.ir import Operation, SSAValue

from ....dialect.analysis.slicing import callee_of
from ....dialect.arguments import constant_of
from ....dialect.attributes import pointer_of
from ....dialect.ops import OFFSET, GetCtrlOp, InstructionOp, IsAicOp, IsAivOp
from ....dialect.target.hardware import Space
from ....dialect.target.instructions.sync import CrossCore, Mutex, Scope, Synchronisation, SyncPipe

_MAX_PERIOD = 24
MAX_SLOTS = 8

T = TypeVar("T")


class LoopTraits(NamedTuple):
    period: int
    """The passes after which the slots that it chooses repeat."""
    synchronises_conditionally: bool
    """As one that prefetches does, whose state depends on how near its end it is."""
    fills_in_parts: bool
    """Each pass writes another part of a buffer on chip."""
    orders_alike: bool
    """All passes synchronise in the same way, but for their slots."""
    can_be_entered_late: bool
    """After any one pass, values, registers and flags are as if all earlier ones had run."""


def traits_of(loop: scf.ForOp) -> LoopTraits:
    varying = _reached(list(loop.body.block.args))
    remainders = [op for op in {each.owner for each in varying} if isinstance(op, Operation)]
    period = math.lcm(*(_slots(op) for op in remainders if _slots(op) and _picks_a_slot(op)))
    guarded = [
        (branch, op)
        for branch in loop.walk()
        if isinstance(branch, scf.IfOp) and not isinstance(branch.cond.owner, IsAicOp | IsAivOp)
        for op in branch.walk()
        if _synchronises(op)
    ]
    growing = _reached([loop.body.block.args[0]], through_slots=False)
    return LoopTraits(
        min(period, _MAX_PERIOD),
        any(_signals(op) for _, op in guarded),
        any(_moves_on_chip(op, growing) for op in loop.walk()),
        not loop.iter_args and not any(branch.cond in varying for branch, _ in guarded),
        not loop.iter_args and not any(_leaves_a_trace(op, loop, varying) for op in loop.walk()),
    )


def _leaves_a_trace(op: Operation, loop: scf.ForOp, varying: set[SSAValue]) -> bool:
    """Whether it may matter, many passes later, that one pass ran it."""
    if isinstance(op, InstructionOp) and op.instruction.sets:
        around = (each for each in loop.body.walk() if each is not op and each.is_ancestor(op))
        return any(e.results or not varying.isdisjoint(e.operands) for e in around)
    return is_flag(op) or isinstance(op, func.CallOp | GetCtrlOp)


def closure(starts: Iterable[T], onward: Callable[[T], Iterable[T]]) -> set[T]:
    pending = list(seen := set(starts))
    while pending:
        pending += (found := set(onward(pending.pop())) - seen)
        seen |= found
    return seen


def reached_from(starts: list[SSAValue]) -> set[SSAValue]:
    """The values that may depend on these, those that regions and functions return too."""

    def onward(value: SSAValue) -> Generator[SSAValue]:
        for use in value.uses:
            yield from _onward(op := use.operation, use.index)
            if isinstance(op, scf.YieldOp):
                yield (parent := cast(Operation, op.parent_op())).results[use.index]
                if isinstance(parent, scf.ForOp):
                    yield parent.body.block.args[use.index + 1]
            elif isinstance(op, func.ReturnOp):
                calls = (e for e in op.get_toplevel_object().walk() if isinstance(e, func.CallOp))
                yield from (e.results[use.index] for e in calls if callee_of(e) is op.parent_op())
            elif isinstance(op, scf.ForOp) and use.index == 2:
                yield op.body.block.args[0]

    return closure(starts, onward)


def _reached(starts: list[SSAValue], *, through_slots: bool = True) -> set[SSAValue]:
    def onward(value: SSAValue) -> Generator[SSAValue]:
        for use in value.uses:
            if through_slots or not _slots(use.operation):
                yield from _onward(use.operation, use.index)

    return closure(starts, onward)


def is_flag(op: Operation, *scopes: Scope) -> bool:
    """Whether it arrives at or waits for a cross-core flag, of one of `scopes` if any are given."""
    if not isinstance(op, InstructionOp) or not issubclass(op.instruction, CrossCore):
        return False
    return not scopes or op.instruction.scope in scopes


def _onward(op: Operation, index: int) -> Generator[SSAValue]:
    yield from op.results
    if isinstance(op, func.CallOp):
        yield callee_of(op).args[index]
    elif isinstance(op, scf.ForOp) and index not in (1, 2):
        yield op.body.block.args[max(index - 2, 0)]


def _slots(op: Operation) -> int:
    if not isinstance(op, arith.RemSIOp | arith.RemUIOp | arith.AndIOp):
        return 0
    constant = constant_of(op.rhs)
    slots = constant + isinstance(op, arith.AndIOp) if isinstance(constant, int) else 0
    return slots if 1 < slots <= MAX_SLOTS else 0


def _picks_a_slot(remainder: Operation) -> bool:
    """Not so for one that only finds a tile's place in an array."""
    values = _reached(list(remainder.results))
    users = {use.operation for each in values for use in each.uses}
    tests = (use.operation for use in remainder.results[0].uses)
    branches = (u.operation for op in tests if isinstance(op, arith.CmpiOp) for u in op.result.uses)
    return any(isinstance(op, scf.IfOp) for op in branches) or any(
        _synchronises(op) or isinstance(op, scf.YieldOp) or _moves_on_chip(op, values)
        for op in users
    )


def _moves_on_chip(op: Operation, values: set[SSAValue]) -> bool:
    """Whether one of the values moves the place where it writes on chip."""
    if not isinstance(op, InstructionOp) or not op.instruction.pointers:
        return False
    name, arguments = op.instruction.pointers[0].name, op.arguments
    pointer = isinstance(dst := arguments[name], SSAValue) and pointer_of(dst.type)
    is_on_chip = pointer and pointer.space is not Space.GM
    return bool(is_on_chip) and (dst in values or arguments.get(name + OFFSET) in values)


def _synchronises(op: Operation) -> bool:
    if isinstance(op, InstructionOp):
        return issubclass(op.instruction, Synchronisation)
    return isinstance(op, func.CallOp)


def _signals(op: Operation) -> bool:
    """Whether it may leave something pending for a later pass. Barriers and locks do not."""
    return not isinstance(op, InstructionOp) or not issubclass(op.instruction, SyncPipe | Mutex)
