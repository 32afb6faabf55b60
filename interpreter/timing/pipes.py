"""One core's pipes, as clocks.

Time is in whole cycles, and a `State` counts from the scalar unit's clock. So a steady state
repeats exactly, and a round that has run from the same state at the same prices is looked up.
"""

from collections import deque
from collections.abc import Generator, Hashable, Iterable
from typing import NamedTuple

from ...dialect.target import hazards, rates
from ...dialect.target.hardware import Pipe
from ...dialect.target.instructions.sync import CrossCore, Scope
from ..machine.signals import CoreId
from .mailbox import Mailbox
from .recording import Run
from .steps import Action, Handover, Step, Work
from .traffic import Prices

_Flagged = tuple[Pipe, Handover, int, int]
"""A call that flips unit flags, with its start and end."""
_SLOTS = max(Pipe) + 1


class BusyInterval(NamedTuple):
    """A call at work on its pipe, in cycles."""

    core: CoreId
    pipe: Pipe
    work: Work
    round: int
    start: int
    end: int
    ready: int
    """When its result can be used."""


class State(NamedTuple):
    free: tuple[int, ...] = (0,) * _SLOTS
    """When each pipe can start its next call."""
    done: tuple[int, ...] = (0,) * _SLOTS
    """When the results of each pipe's calls so far are ready."""
    queued: tuple[tuple[int, ...], ...] = ((),) * _SLOTS
    """When each pipe's queued calls start."""
    unlocks: frozenset[tuple[int, Pipe, int]] = frozenset()
    events: frozenset[tuple[Hashable, tuple[int, ...]]] = frozenset()
    flagged: tuple[_Flagged, ...] = ()


class Outcome(NamedTuple):
    """The timing of one stretch of a round."""

    state: State
    issued: int
    """The cycles until the scalar unit has issued its last call."""
    busy: tuple[int, ...]


Outcomes = dict[tuple[Run, Prices, State], Outcome]


class CoreClock:
    def __init__(
        self, core: CoreId, start: int, latency: int, mailbox: Mailbox, blocks: range, spans: int
    ) -> None:
        """`latency` is that of a signal, and `blocks` are those that run together.

        It keeps about `spans` of its first calls.
        """
        self.core, self._latency, self._mailbox, self._blocks = core, latency, mailbox, blocks
        self._now, self._state = start, State()
        self.busy = [0] * _SLOTS
        self.spans: list[BusyInterval] = []
        self._span_limit, self._rounds = spans, 0

    @property
    def end(self) -> int:
        return self._now + max(*self._state.free, *self._state.done)

    def run(self, rounds: Iterable[tuple[Run, Prices]], known: Outcomes) -> Generator[None]:
        """Times the core's rounds, and yields whenever it waits for another core."""
        mailbox = self._mailbox
        for run, prices in rounds:
            keeps_spans = len(self.spans) < self._span_limit
            for stretch in run.stretches:
                key, is_alone = (stretch, prices, self._state), not mailbox.owed
                if keeps_spans or not (outcome := is_alone and known.get(key)):
                    uses = mailbox.uses
                    outcome = yield from self._walk(stretch.steps, prices, keeps_spans)
                    if is_alone and mailbox.uses == uses:
                        known[key] = outcome
                self._state = outcome.state
                self._now += outcome.issued
                self.busy = [*map(int.__add__, self.busy, outcome.busy)]
            self._rounds += 1

    def _walk(
        self, steps: list[Step], prices: Prices, keeps_spans: bool
    ) -> Generator[None, None, Outcome]:
        state, origin, mailbox, latency = self._state, self._now, self._mailbox, self._latency
        free, done, flagged = list(state.free), list(state.done), list(state.flagged)
        queued = [deque(each) for each in state.queued]
        events = {event: deque(times) for event, times in state.events}
        unlocks: dict[int, dict[Pipe, int]] = {}
        for mutex, pipe, time in state.unlocks:
            unlocks.setdefault(mutex, {})[pipe] = time
        busy, now = [0] * _SLOTS, 0
        _, work, lock, unlock, notify, wait, barrier, arrive, await_ = Action

        for action, pipe, what in steps:
            now += rates.CALL_CYCLES
            if action is work:
                queue = queued[pipe]
                if len(queue) == rates.QUEUE_DEPTH:
                    now = max(now, queue.popleft())
                start, cycles = max(now, free[pipe]), _cycles(what, prices)
                end = start + cycles
                if what.handover:
                    start, end = _hand_over(flagged, pipe, what.handover, start, cycles)
                queue.append(start)
                free[pipe] = end
                delay = prices.load_latency if what.loaded else what.latency
                done[pipe] = max(done[pipe], end + delay)
                busy[pipe] += cycles
                if keeps_spans:
                    # The wait of a call that trails another shows as a gap before it.
                    ends = origin + end - cycles, origin + end, origin + done[pipe]
                    self.spans.append(BusyInterval(self.core, pipe, what, self._rounds, *ends))
            elif action is lock:
                for other, time in unlocks.get(what, {}).items():
                    if other is not pipe and time > free[pipe]:
                        free[pipe] = time
            elif action is unlock:
                unlocks.setdefault(what, {})[pipe] = max(now, free[pipe], done[pipe]) + latency
            elif action is notify:
                time = max(now, free[pipe], done[pipe]) + latency
                if mailbox.owed and mailbox.is_owed((self.core, what)):
                    mailbox.send((self.core, what), origin + time)
                else:
                    events.setdefault(what, deque()).append(time)
            elif action is wait:
                if events.get(what):
                    time = events[what].popleft()
                else:
                    time = (yield from mailbox.take((self.core, what))) - origin
                free[pipe] = max(free[pipe], time)
            elif action is barrier:
                if pipe is Pipe.ALL:
                    now = max(now, *free, *done) + latency
                else:
                    free[pipe] = max(free[pipe], done[pipe])
            elif action is arrive:
                for channel in self._channels(what):
                    mailbox.send(channel, origin + max(now, free[pipe], done[pipe]) + latency)
            elif action is await_:
                for channel in self._channels(what):
                    free[pipe] = max(free[pipe], (yield from mailbox.take(channel)) - origin)
            if free[0] > now:
                now = free[0]

        def ahead(times: Iterable[int]) -> tuple[int, ...]:
            return tuple([time - now if time > now else 0 for time in times])

        busy[Pipe.S] = rates.CALL_CYCLES * len(steps)
        state = State(
            ahead(free),
            ahead(done),
            tuple([tuple([time - now for time in each if time > now]) for each in queued]),
            frozenset(
                (mutex, pipe, time - now)
                for mutex, times in unlocks.items()
                for pipe, time in times.items()
                if time > now
            ),
            frozenset((event, ahead(times)) for event, times in events.items() if times),
            tuple(
                (p, tile, start - now, end - now) for p, tile, start, end in flagged if end > now
            ),
        )
        return Outcome(state, now, tuple(busy))

    def _channels(self, call: CrossCore) -> list[Hashable]:
        members, counter = hazards.flag_partners(call, self.core[1:], call.kernel.members)
        blocks = self._blocks if call.scope is Scope.INTER else self.core[:1]
        pairs = ((self.core, (block, *member)) for block in blocks for member in members)
        return [(pair[::-1] if call.waits else pair, call.scope, counter) for pair in pairs]


def _cycles(work: Work, prices: Prices) -> int:
    if work.loaded:
        # While one core starts a load, the others keep HBM busy.
        from_l2 = prices.load_start + work.weighted * prices.l2_byte
        return round(max(from_l2, work.weighted * prices.weighted_byte))
    if work.stored:
        to_gm = work.stored * prices.stored_byte + work.misaligned * prices.misaligned_row
        return max(work.cycles, round(to_gm))
    return work.cycles


def _hand_over(
    flagged: list[_Flagged], pipe: Pipe, tile: Handover, start: int, cycles: int
) -> tuple[int, int]:
    """The start and end of a call that trails the other pipe through the blocks of L0C."""
    end = 0
    for entry in tuple(flagged):
        other, ahead, begins, ends = entry
        low, high = max(tile.start, ahead.start), min(tile.end, ahead.end)
        if other is pipe or low >= high:
            continue
        multiply, copy = (tile, ahead) if pipe is Pipe.M else (ahead, tile)
        crossed = copy.by_rows and not multiply.by_rows
        lag = rates.CROSSED_UNIT_FLAG_LAG if crossed else rates.UNIT_FLAG_LAG
        pace = (ends - begins) / (ahead.end - ahead.start)
        start = max(start, begins + round(pace * (low - ahead.start + lag * (high - low))))
        end = max(end, begins + round(pace * (high - ahead.start) + lag * cycles))
        # The pipe's later calls are behind this one anyway.
        if (low, high) == (ahead.start, ahead.end):
            flagged.remove(entry)
    end = max(end, start + cycles)
    if tile.flips:
        flagged[:] = [each for each in flagged if each[:2] != (pipe, tile)]
        flagged.append((pipe, tile, start, end))
    return start, end
