"""The legend of a function's mutexes, events and cross-core flags: what each id stands for."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects import func

from ..dialect.arguments import Argument
from ..dialect.hardware_op import HardwareOp, OperandAccess
from ..dialect.op_kinds import of_kind, ops_under
from ..dialect.ops import InstructionOp
from ..dialect.target.hardware import Pipe, Space
from ..dialect.target.instructions import sync
from .expressions import IntegerRange
from .stages import NameOf, listed, space_of


class _Ids(NamedTuple):
    """The ids that one call may name, such as one for each slot of a buffer."""

    kind: str
    bounds: IntegerRange | None
    """`None` if nothing narrows them to the legal ones."""

    def is_among(self, other: "_Ids") -> bool:
        if self == other or self.kind != other.kind or not self.bounds or not other.bounds:
            return False
        return self.bounds.within(other.bounds)

    def __str__(self) -> str:
        if self.bounds is None:
            return f"{self.kind} chosen at run time"
        low, high = self.bounds
        return f"{self.kind} {low}" + f"..{high}" * (high > low)


@dataclass
class _Mutex:
    accesses: dict[Pipe, list[OperandAccess]] = field(
        default_factory=dict[Pipe, list[OperandAccess]]
    )
    """What each pipe touches on the chip while it holds the mutex."""

    def meaning(self, name_of: NameOf) -> str:
        touched = [[name_of(e.value) for e in each] for each in self.accesses.values()]
        shared = [e for names in touched for e in names if sum(e in o for o in touched) > 1]
        # No operand of a multiply names the bias table, so only its writer is seen to touch it.
        written = [name_of(e.value) for e in next(iter(self.accesses.values())) if e.writes]
        guarded, pipes = listed(shared or written), listed(each.name for each in self.accesses)
        return f"guards {guarded}; " * bool(guarded) + f"locked by {pipes}"


@dataclass
class _Flag:
    setters: dict[Pipe, str] = field(default_factory=dict[Pipe, str])
    """Each pipe that sets the flag, and what it has done by then."""
    waiters: list[Pipe] = field(default_factory=list[Pipe])

    def has_pipes_of(self, other: "_Flag") -> bool:
        return self.setters.keys() <= other.setters.keys() and {*self.waiters} <= {*other.waiters}

    def meaning(self) -> str:
        setters = listed(pipe.name + done for pipe, done in self.setters.items())
        waiters = listed(each.name for each in self.waiters)
        parts = (("set by", setters), ("awaited by", waiters))
        return "; ".join(f"{verb} {pipes}" for verb, pipes in parts if pipes)


def legend_of(
    function: func.FuncOp, name_of: NameOf, bounds_of: Callable[[Argument], IntegerRange]
) -> list[tuple[str, str]]:
    """The ids that the function uses, each with its meaning."""
    mutexes, flags = defaultdict[_Ids, _Mutex](_Mutex), defaultdict[_Ids, _Flag](_Flag)
    held, last_work = defaultdict[Pipe, set[_Ids]](set), dict[Pipe, list[OperandAccess]]()

    def ids_of(op: InstructionOp, kind: str, operand: str) -> _Ids:
        bounds = bounds_of(op.arguments[operand])
        return _Ids(kind, bounds if bounds.within(IntegerRange(0, 31)) else None)

    for op in of_kind(HardwareOp, ops_under(function)):
        if accesses := op.accesses:
            last_work[op.pipe] = [e for e in accesses if space_of(e.value) is not Space.GM]
            for ids in held[op.pipe]:
                mutexes[ids].accesses[op.pipe] += last_work[op.pipe]
        elif isinstance(op, InstructionOp) and issubclass(op.instruction, sync.Synchronisation):
            match call := op.known_call():
                case sync.Lock():
                    held[call.on].add(ids := ids_of(op, "mutex", "mutex_id"))
                    mutexes[ids].accesses.setdefault(call.on, [])
                    continue
                case sync.Unlock():
                    held[call.on].discard(ids_of(op, "mutex", "mutex_id"))
                    continue
                case sync.Event():
                    ids = ids_of(op, f"{call.producer.name} to {call.consumer.name} event", "id")
                case sync.CrossCore():
                    ids = ids_of(op, f"{call.scope} flag", "flag_id")
                case _:
                    continue
            if call.waits:
                flags[ids].waiters.append(call.on)
            elif not flags[ids].setters.get(call.on):
                flags[ids].setters[call.on] = _after(last_work.get(call.on, []), name_of)
    meanings = {ids: each.meaning(name_of) for ids, each in mutexes.items()}
    # The flags of a buffer's slots are set one by one before its loop, and awaited so after it.
    meanings |= {
        ids: flag.meaning()
        for ids, flag in flags.items()
        if not any(ids.is_among(wider) and flag.has_pipes_of(flags[wider]) for wider in flags)
    }
    ordered = sorted(meanings, key=lambda ids: (ids in flags, ids.kind, ids.bounds or ()))
    return [(str(ids), meanings[ids]) for ids in ordered]


def _after(accesses: list[OperandAccess], name_of: NameOf) -> str:
    written = listed(name_of(each.value) for each in accesses if each.writes)
    read = listed(name_of(each.value) for each in accesses if not each.writes)
    done = listed(f"{verb} {e}" for verb, e in (("reading", read), ("writing", written)) if e)
    return done and f" after {done}"
