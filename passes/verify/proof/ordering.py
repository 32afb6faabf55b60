"""Which earlier accesses each pipe cannot count on having finished.

Each distinct access has a bit. Pipes, and signals on their way, hold a mask of the accesses that
may still be running. There are no counters, so the state of a loop soon repeats.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable
from functools import reduce
from typing import NamedTuple, Self, cast

from xdsl.ir import Operation

from ....dialect.analysis.affine import depth_of
from ....dialect.diagnostics import Problem
from ....dialect.ops import location_of
from ....dialect.target import hazards
from ....dialect.target.effects import Axis, overlap
from ....dialect.target.hardware import PIPES, Cores, Pipe, Space
from ....dialect.target.hazards import Manner
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions import sync
from .evaluator import CoreId, Extent

PipeId = tuple[CoreId, Pipe]
Found = tuple[Operation, Problem]


class MemoryUse(NamedTuple):
    op: Operation
    core: CoreId
    manner: Manner
    extent: Extent
    memory: Hashable
    low: int
    high: int
    """It stays inside these bytes of its memory."""
    footprint: tuple[int, tuple[Axis, ...]] | None
    """Exactly which bytes from `low`, where numbers tell."""
    expr: Hashable = None
    """The same in terms of unknowns. Two accesses of one expression touch the same bytes."""
    pointer: str = ""
    """The operand that the access goes through."""

    def may_overlap(self, other: "MemoryUse") -> bool:
        if self.low >= other.high or other.low >= self.high:
            return False
        if self.footprint is None or other.footprint is None:
            return True
        return overlap(other.low - self.low, *self.footprint, *other.footprint)

    def has_bytes_of(self, other: "MemoryUse") -> bool:
        if self.footprint is not None:
            return (self.low, self.footprint) == (other.low, other.footprint)
        return self.expr is not None and self.expr == other.expr


def memory_of(extent: Extent, core: CoreId, sub_block: int | None) -> Hashable:
    if extent.space is Space.GM:
        return extent.value
    return extent.space, (core[1] if sub_block is None else sub_block) * (extent.space is Space.UB)


def conflict(first: MemoryUse, second: MemoryUse, *, same_block: bool = True) -> Found | None:
    """The fault in two accesses that overlap and are not ordered."""
    same_pipe = same_block and (first.core, first.manner.pipe) == (second.core, second.manner.pipe)
    kind = hazards.conflict(
        second.extent.space,
        first.manner,
        second.manner,
        same_pipe=same_pipe,
        same_bytes=first.has_bytes_of(second),
    )
    if kind is None:
        return None
    label = second.extent.label
    for scalar, writer in ((first, second), (second, first)):
        if scalar.manner.pipe is Pipe.S:
            return scalar.op, hazards.scalar_read_of_result(label, location_of(writer.op))
    parties = (hazards.Party(e.manner, location_of(e.op), *e.core) for e in (first, second))
    return second.op, hazards.race(kind, label, *parties, same_block=same_block)


class Ledger:
    """Gives out the bits. All paths through one kernel share it."""

    def __init__(self, may_overlap: Callable[[MemoryUse, MemoryUse], bool]) -> None:
        self._may_overlap = may_overlap
        self.flag_uses = hazards.FlagUses()
        self.pairs = 0
        """How many it has compared."""
        self._bits: dict[Hashable, int] = {}
        self.accesses: dict[int, MemoryUse] = {}
        self.of_pipe: dict[PipeId, int] = defaultdict(int)
        self._of_memory: dict[tuple[Hashable, bool], int] = defaultdict(int)
        self._harmless: dict[int, int] = defaultdict(int)
        self._of_tile: dict[Hashable, int] = defaultdict(int)
        self._form_depths: dict[int, int] = {}

    def bit(self, key: Hashable, pipe: PipeId | None) -> int:
        if (bit := self._bits.get(key)) is None:
            bit = self._bits[key] = 1 << len(self._bits)
            if pipe:
                self.of_pipe[pipe] |= bit
        return bit

    def enter(self, access: MemoryUse) -> int:
        # No event makes the scalar cache coherent, so a scalar read never counts as finished.
        pipe = access.manner.pipe
        bit = self.bit(access, None if pipe is Pipe.S else (access.core, pipe))
        if bit not in self.accesses:
            self.accesses[bit] = access
            if access.extent.space is not Space.GM and (depth := depth_of(access.expr)):
                self._form_depths[bit] = depth
            self._of_memory[access.memory, access.manner.writes] |= bit
            if pipe is Pipe.M and access.manner.writes and (access.footprint or access.expr):
                self._of_tile[access.low, access.footprint, access.expr] |= bit
        return bit

    def with_exprs_below(self, depth: int) -> list[tuple[int, MemoryUse]]:
        """The accesses on chip whose expressions change with the iterations of deeper loops."""
        return [(bit, self.accesses[bit]) for bit, own in self._form_depths.items() if own > depth]

    def replaced_by(self, access: MemoryUse) -> int:
        """The earlier multiplies into a tile that this one supersedes, in order or racing."""
        if access.manner.pipe is not Pipe.M or not access.manner.writes:
            return 0
        return self._of_tile[access.low, access.footprint, access.expr]

    def conflicts(self, bit: int, running: int) -> Generator[Found]:
        access = self.accesses[bit]
        rivals = self._of_memory[access.memory, True]
        if access.manner.writes:
            rivals |= self._of_memory[access.memory, False]
        for other in bits_of(running & rivals & ~self._harmless[bit]):
            self._harmless[bit] |= other
            self.pairs += 1
            earlier = self.accesses[other]
            if self._may_overlap(earlier, access) and (found := conflict(earlier, access)):
                self._harmless[bit] ^= other
                yield found


def bits_of(mask: int) -> Generator[int]:
    while mask:
        yield (bit := mask & -mask)
        mask ^= bit


class Sent(NamedTuple):
    op: Operation
    call: sync.Event | sync.CrossCore


class Ordering:
    """The synchronisation state of one block on one path."""

    def __init__(self, ledger: Ledger, kernel: Cores, flag_depth: int) -> None:
        """A flag is reported once `flag_depth` of its arrivals may be waiting."""
        self._ledger, self._kernel, self._flag_depth = ledger, kernel, flag_depth
        self.running: dict[Hashable, int] = {
            (core, pipe): 0 for core in kernel.members for pipe in PIPES[core[0]]
        }
        self._sent: dict[Hashable, tuple[Sent, ...]] = {}
        self._waits: dict[Hashable, tuple[tuple[int, Operation], ...]] = {}
        """The latest waits of each channel, with a bit that says whether they have run."""
        self._held: dict[tuple[CoreId, int], tuple[Pipe, int, Operation]] = {}

    def copy(self) -> Self:
        other = self.__new__(type(self))
        other.__dict__ = vars(self).copy()
        other.running, other._sent = self.running.copy(), self._sent.copy()
        other._waits, other._held = self._waits.copy(), self._held.copy()
        return other

    def key(self) -> Hashable:
        """The key by which states are merged: the pending signals and the held mutexes."""
        pending = frozenset((channel, len(sent)) for channel, sent in self._sent.items() if sent)
        return pending, frozenset((mutex, held[:2]) for mutex, held in self._held.items())

    def contents(self) -> Hashable:
        tables = self.running, self._sent, self._waits, self._held
        return tuple([frozenset(each.items()) for each in tables])

    def absorb(self, other: Self) -> bool:
        """Allow for the other path too, and say whether that changes anything."""
        mine, theirs = self.running, other.running
        # Where a mutex was never unlocked, locking it promises nothing.
        all_mine, all_theirs = (reduce(int.__or__, each.values()) for each in (mine, theirs))
        self.running = {
            holder: mine.get(holder, all_mine) | theirs.get(holder, all_theirs)
            for holder in mine | theirs
        }
        known_waits, self._waits = len(self._waits), other._waits | self._waits
        return self.running != mine or len(self._waits) > known_waits

    def _start(self, bit: int, replaced: int = 0) -> None:
        running, kept = self.running, ~replaced
        for holder in running:
            running[holder] = running[holder] & kept | bit

    def access(self, accesses: Iterable[tuple[int, MemoryUse]]) -> list[Found]:
        """Starts one call's accesses and gives their races. They do not race with each other."""
        found: list[Found] = []
        started = replaced = 0
        for bit, access in accesses:
            # No event makes an earlier write visible to the scalar cache.
            pipe = access.manner.pipe
            running = -1 if pipe is Pipe.S else self.running[access.core, pipe]
            found += self._ledger.conflicts(bit, running)
            started, replaced = started | bit, replaced | self._ledger.replaced_by(access)
        self._start(started, replaced)
        return found

    def forget(self) -> None:
        """Count all that has started as finished."""
        self.running = dict.fromkeys(self.running, 0)

    def mark_arrival(self, bit: int, call: sync.CrossCore, core: CoreId) -> int:
        """Lets `bit` run until a wait takes the arrival just made. Gives what may outlast that."""
        self._start(bit)
        for channel in self.channels(call, core):
            self.running["signal", channel, len(self._sent[channel]) - 1] &= ~bit
        return self._finished(core, call.on)

    def lead(self, call: sync.CrossCore, core: CoreId) -> int:
        """How many of its own arrivals at a barrier a core may not yet have waited for."""
        channel, running = (core, core, call.scope, call.flag_id), self._finished(core, call.on)
        late = [bit for bit, _ in self._waits.get(channel, ()) if bit & running]
        return len(self._sent[channel]) + len(late)

    def replace(self, old: int, new: int) -> None:
        for holder, mask in self.running.items():
            if mask & old:
                self.running[holder] = mask & ~old | new

    def is_busy(self, core: CoreId, pipe: Pipe) -> bool:
        """Whether a pipe's next call may meet one of its earlier ones."""
        return bool(self.running[core, pipe] & self._ledger.of_pipe[core, pipe])

    def _finished(self, core: CoreId, pipe: Pipe) -> int:
        return self.running[core, pipe] & ~self._ledger.of_pipe[core, pipe]

    def _learn(self, core: CoreId, pipe: Pipe, mask: int) -> None:
        for each in PIPES[core[0]] if pipe is Pipe.S else (pipe,):
            self.running[core, each] &= mask

    def hand_over(self, blocks: Hashable, pipe: PipeId) -> None:
        """Notes that a call, which may still be running, flips the unit flags of these blocks."""
        self.running["unit flags", blocks] = self.running[pipe]

    def take_over(self, blocks: Hashable, pipe: PipeId) -> None:
        self._learn(*pipe, self.running["unit flags", blocks])

    def channels(self, call: sync.Event | sync.CrossCore, core: CoreId) -> list[Hashable]:
        if isinstance(call, sync.Event):
            return [(core, call.producer, call.consumer, call.id)]
        partners, counter = hazards.flag_partners(call, core, self._kernel.members)
        ends = [(each, core) if call.waits else (core, each) for each in partners]
        return [(*each, call.scope, counter) for each in ends]

    def is_ready(self, wait: sync.Event | sync.CrossCore, core: CoreId) -> bool:
        return all(self._sent.get(each) for each in self.channels(wait, core))

    def synchronise(self, op: Operation, call: Instruction, core: CoreId) -> list[Problem]:
        match call:
            case sync.SyncPipe():
                pipes = PIPES[core[0]] if call.on is Pipe.ALL else (call.on,)
                for pipe in pipes:
                    self._learn(core, pipes[0], self._finished(core, pipe))
                return []
            case sync.Mutex():
                return self._lock_or_unlock(op, call, core)
            case sync.Event() | sync.CrossCore():
                step = self._wait if call.waits else self._send
                found = [step(each, op, call, core) for each in self.channels(call, core)]
                if isinstance(call, sync.CrossCore):
                    found.append(self._ledger.flag_uses.add(call, location_of(op)))
                return [problem for problem in found if problem]
            case _:
                return []

    def _send(
        self, channel: Hashable, op: Operation, call: sync.Event | sync.CrossCore, core: CoreId
    ) -> Problem | None:
        sent, mask = self._sent.get(channel, ()), self._finished(core, call.on)
        depth = 1 if isinstance(call, sync.Event) else self._flag_depth
        # A core that waits before it arrives again is at most two barriers ahead of the others.
        # That it does is checked on its channel to itself.
        if depth == 1 and isinstance(call, sync.CrossCore):
            sender, receiver = cast("tuple[CoreId, ...]", channel)[:2]
            depth += sender != receiver and sender[0] is receiver[0]
        if len(sent) >= depth:
            if isinstance(call, sync.Event):
                return hazards.notified_twice(call, location_of(sent[0].op))
            return hazards.reused_early(call, None)
        self._sent[channel] = (*sent, Sent(op, call))
        self.running["signal", channel, len(sent)] = mask
        waits = self._waits.get(channel, ()) if depth <= self._flag_depth else ()
        for bit, wait in waits[::-1][depth - len(sent) - 1 :][:1]:
            if mask & bit:
                return hazards.reused_early(call, location_of(wait))
        return None

    def _wait(
        self, channel: Hashable, op: Operation, call: sync.Event | sync.CrossCore, core: CoreId
    ) -> Problem | None:
        if not (sent := self._sent.get(channel)):
            return hazards.hang(call)
        masks = [self.running.pop(("signal", channel, place)) for place in range(len(sent))]
        self.running.update((("signal", channel, place), m) for place, m in enumerate(masks[1:]))
        self._sent[channel] = sent[1:]
        depth = 1 if isinstance(call, sync.Event) else self._flag_depth
        waits = self._waits.get(channel, ())
        if len(waits) == depth and depth > 1:
            bit = self._ledger.bit(object(), (core, call.on))
        else:
            bit = self._ledger.bit((channel, call.on, len(waits) % depth), (core, call.on))
        self._waits[channel] = (*waits, (bit, op))[-depth:]
        self._learn(core, call.on, masks[0])
        self._start(bit)
        if call.on is Pipe.S:
            self._learn(core, Pipe.S, ~bit)
        return None

    def _lock_or_unlock(self, op: Operation, call: sync.Mutex, core: CoreId) -> list[Problem]:
        mutex, locking = (core, call.mutex_id), isinstance(call, sync.Lock)
        held = self._held.pop(mutex, None)
        if not locking:
            self.running["unlock", mutex, call.on] = self._finished(core, call.on)
        else:
            self._held[mutex] = call.on, call.mode, op
            for pipe in PIPES[core[0]] if call.mode is sync.LockMode.BLOCK else ():
                if pipe is not call.on:
                    self._learn(core, call.on, self.running.get(("unlock", mutex, pipe), -1))
        if held if locking else held is None or held[:2] != (call.on, call.mode):
            place = held and location_of(held[2])
            return [hazards.lock_misuse(call.mutex_id, place, locking=locking)]
        return []

    def leftovers(self) -> Generator[Found]:
        for channel, sent in self._sent.items():
            for op, call in sent:
                # An event's channel starts with its core, a flag's with its sender and receiver.
                waiter = cast("tuple[CoreId, ...]", channel)[isinstance(call, sync.CrossCore)]
                yield op, hazards.left_set(call, *waiter)
        for (_, mutex_id), (_, _, op) in self._held.items():
            yield op, hazards.lock_left(mutex_id)
