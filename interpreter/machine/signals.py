"""Events, locks and cross-core flags.

Each wait is paired with its signals in program order, when it is issued. The pipes run later.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from operator import attrgetter
from typing import Generic, TypeVar

from ...dialect.diagnostics import Location, Problem
from ...dialect.target import hazards
from ...dialect.target.hardware import CoreKind, Pipe
from ...dialect.target.instructions.sync import (
    MAX_FLAG_COUNT,
    CrossCore,
    Event,
    LockMode,
    Mutex,
    Scope,
)
from .findings import Findings
from .pipes import Clock, PipeState, Task

CoreId = tuple[int, CoreKind, int]
"""A block, a kind of core and a sub-block."""

_clock_of = attrgetter("clock")
_BLOCKING = LockMode.BLOCK


class Signal:
    """One setting of an event or a flag."""

    __slots__ = ("call", "clock", "location", "sender", "taken")

    def __init__(self) -> None:
        self.call: Event | CrossCore | None = None
        self.location: Location | None = None
        """The location of the call that sets the signal, once that call is issued."""
        self.sender: PipeState | None = None
        """The pipe that sets the signal, once that call has run."""
        self.clock: Clock | None = None
        self.taken: tuple[PipeState, int, Location] | None = None


class Channel:
    """The signals from one sender to one receiver, where `depth` of them fit at a time."""

    def __init__(self, depth: int = MAX_FLAG_COUNT) -> None:
        self.unpaired: deque[Signal] = deque()
        self.surplus = 0
        """The number of signals so far, minus the number of waits."""
        self.recent: deque[Signal] = deque(maxlen=depth)

    def pair(self, step: int) -> Signal:
        """The signal of the next sender (1) or wait (-1)."""
        if self.surplus * step < 0:
            signal = self.unpaired.popleft()
        else:
            self.unpaired.append(signal := Signal())
        self.surplus += step
        return signal

    def send(self, call: Event | CrossCore, location: Location) -> tuple[Signal, Signal | None]:
        """The next signal, and the one that has to be taken before it fits."""
        signal, recent = self.pair(1), self.recent
        signal.call, signal.location = call, location
        displaced = recent[0] if len(recent) == recent.maxlen else None
        recent.append(signal)
        return signal, displaced


class Post(Task):
    __slots__ = ("displaced", "findings", "signal")

    def __init__(self, findings: Findings, signal: Signal, displaced: Signal | None) -> None:
        self.findings, self.signal, self.displaced = findings, signal, displaced

    def run(self, pipe: PipeState) -> None:
        signal = self.signal
        signal.sender = pipe
        clock = signal.clock = pipe.finished()
        if self.displaced and signal.call and signal.location:
            taken = self.displaced.taken
            if taken is None or clock.get(taken[0], 0) < taken[1]:
                problem = hazards.reused_early(signal.call, taken and taken[2])
                self.findings.add(signal.location, problem)


class Release(Task):
    """An unlock. It has a clock once it has run."""

    clock: Clock | None = None

    def run(self, pipe: PipeState) -> None:
        self.clock = pipe.finished()


Awaited = TypeVar("Awaited", Signal, Release)


class Wait(Task, Generic[Awaited]):
    """Holds its pipe until each of `awaited` has a clock, and then learns those clocks.

    A lock is a plain wait for unlocks. Those are earlier calls, so a lock never causes a hang.
    """

    __slots__ = ("awaited",)

    def __init__(self, awaited: Sequence[Awaited]) -> None:
        self.awaited: Sequence[Awaited] = awaited

    def is_ready(self) -> bool:
        return None not in map(_clock_of, self.awaited)

    def run(self, pipe: PipeState) -> None:
        pipe.serial += 1
        for each in self.awaited:
            pipe.learn(each.clock or {})


class Await(Wait[Signal]):
    """A wait for an event or a flag, which takes its signals."""

    __slots__ = ("call", "location")

    def __init__(
        self, signals: Sequence[Signal], call: Event | CrossCore | None, location: Location
    ) -> None:
        super().__init__(signals)
        self.call, self.location = call, location

    def run(self, pipe: PipeState) -> None:
        super().run(pipe)
        for signal in self.awaited:
            signal.taken = pipe, pipe.serial, self.location

    def hang(self) -> tuple[int, Location, Problem] | None:
        if self.call is None:
            return None
        never_set = any(signal.location is None for signal in self.awaited)
        return 0 if never_set else 3, self.location, hazards.hang(self.call)


class EarlyAwait(Await):
    """A wait for an event that is issued before its notify."""

    __slots__ = ("findings",)

    def __init__(self, findings: Findings, signal: Signal, call: Event, location: Location) -> None:
        super().__init__((signal,), call, location)
        self.findings = findings

    def run(self, pipe: PipeState) -> None:
        super().run(pipe)
        if (notify := self.awaited[0].location) and isinstance(self.call, Event):
            self.findings.add(self.location, hazards.wait_before_notify(self.call, notify))

    def hang(self) -> tuple[int, Location, Problem] | None:
        stuck = super().hang()
        return stuck and (min(stuck[0], 1), *stuck[1:])


def _report_unclaimed(findings: Findings, channel: Channel, receiver: CoreId | None = None) -> None:
    """Names the core that fails to wait. An event has no `receiver`: it stays on its own core."""
    for signal in channel.unpaired:
        if signal.call and signal.location and (sender := signal.sender):
            block, kind, sub_block = receiver or (sender.block, sender.core, sender.sub_block)
            findings.add(signal.location, hazards.left_set(signal.call, kind, sub_block, block))


class CoreSignals:
    """The events and mutexes of one core."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._events: dict[object, Channel] = defaultdict(lambda: Channel(depth=1))
        self._lost: dict[Channel, Signal] = {}
        """An event is one bit, so a second notify is lost. It still serves a wait that has none."""
        self._held: dict[int, tuple[Mutex, Location]] = {}
        self._unlocks: dict[int, dict[Pipe, Release]] = defaultdict(dict)

    def notify(self, call: Event, location: Location) -> Task:
        channel = self._events[call.producer, call.consumer, call.id]
        if channel.surplus > 0 and (first := channel.unpaired[-1].location):
            self._findings.add(location, hazards.notified_twice(call, first))
            self._lost[channel] = Signal()
            return Post(self._findings, self._lost[channel], None)
        signal, displaced = channel.send(call, location)
        return Post(self._findings, signal, None if channel in self._lost else displaced)

    def wait(self, call: Event, location: Location) -> Task:
        channel = self._events[call.producer, call.consumer, call.id]
        if channel in self._lost and channel.surplus <= 0:
            return Await((self._lost[channel],), None, location)
        signal = channel.pair(-1)
        if signal.location is None:
            return EarlyAwait(self._findings, signal, call, location)
        return Await((signal,), call, location)

    def lock(self, call: Mutex, location: Location) -> Task:
        mutex_id = call.mutex_id
        if held := self._held.pop(mutex_id, None):
            self._findings.add(location, hazards.lock_misuse(mutex_id, held[1], locking=True))
        self._held[mutex_id] = call, location
        if call.mode is not _BLOCKING:
            return Wait(())
        others = self._unlocks[mutex_id].copy()
        others.pop(call.on, None)
        return Wait([*others.values()])

    def unlock(self, call: Mutex, location: Location) -> Task:
        mutex_id, on = call.mutex_id, call.on
        held, held_at = self._held.pop(mutex_id, (None, None))
        if held is None or held.on is not on or held.mode is not call.mode:
            self._findings.add(location, hazards.lock_misuse(mutex_id, held_at, locking=False))
        release = self._unlocks[mutex_id][on] = Release()
        return release

    def report_leftovers(self) -> None:
        for channel in self._events.values():
            if channel not in self._lost:
                _report_unclaimed(self._findings, channel)
        for mutex_id, (_, location) in self._held.items():
            self._findings.add(location, hazards.lock_left(mutex_id))


class Flags:
    """The cross-core flags of one launch."""

    def __init__(self, findings: Findings, blocks: int) -> None:
        self._findings, self._blocks = findings, blocks
        self._channels: dict[tuple[CoreId, CoreId, Scope, int], Channel] = defaultdict(Channel)
        """By sender, receiver, scope and counter."""
        self._uses = hazards.FlagUses()
        self.joins_blocks = False

    def tasks(self, call: CrossCore, core: CoreId, location: Location) -> list[Task]:
        if problem := self._uses.add(call, location):
            self._findings.add(location, problem)
        self.joins_blocks |= call.scope is Scope.INTER
        members, counter = hazards.flag_partners(call, core[1:], call.kernel.members)
        blocks = range(self._blocks) if call.scope is Scope.INTER else core[:1]
        partners = [(block, *member) for block in blocks for member in members]
        if call.waits:
            channels = (self._channels[each, core, call.scope, counter] for each in partners)
            return [Await([channel.pair(-1) for channel in channels], call, location)]
        channels = (self._channels[core, each, call.scope, counter] for each in partners)
        return [Post(self._findings, *channel.send(call, location)) for channel in channels]

    def report_leftovers(self) -> None:
        for (_, receiver, _, _), channel in self._channels.items():
            _report_unclaimed(self._findings, channel, receiver)
