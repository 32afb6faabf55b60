"""Why pipes wait for each other, from the chain of calls that decides when a core ends."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...dialect.target.hardware import CoreKind, Pipe
from .pipes import BusyInterval
from .steps import Buffer

_SIGNAL_SLACK = 100
"""A call that shares a buffer counts as the awaited one, though it was ready this much sooner."""
_CALLS_PER_SIGNAL = 4
"""One signal often stands for several calls, such as the loads of both operands."""

Unit = tuple[CoreKind, Pipe]
"""A pipe. The two vector cores count as one."""


class Stall(NamedTuple):
    """One pipe waits for another."""

    waiting: Unit
    awaited: Unit
    buffer: Buffer | None
    """The buffer that they share, if any."""
    refills: bool
    """The waiting pipe writes what the other reads, which another slot could let it do sooner."""


def _unit_of(span: BusyInterval) -> Unit:
    return span.core[1], span.pipe


def stalls_of(spans: Sequence[BusyInterval], is_single: Callable[[Buffer], bool]) -> Counter[Stall]:
    """The cycles, by their cause, that the pipe with most of the critical path spends waiting.

    `is_single` says whether a buffer has only one slot.
    """
    path, shares = _critical_path(spans), Counter[Unit]()
    for each, _ in path:
        shares[_unit_of(each)] += each.end - each.start
    lost, waits = Counter[Stall](), list[Stall]()
    main, last = max(shares, key=shares.__getitem__, default=None), None
    for (earlier, stall), (later, _) in pairwise(path):
        if _unit_of(earlier) == main:
            last, waits = earlier, []
        waits += [stall] if stall else []
        if last and waits and _unit_of(later) == main:
            lost[_cause(waits, is_single)] += max(later.start - last.end, 0)
    return lost


def _cause(waits: Sequence[Stall], is_single: Callable[[Buffer], bool]) -> Stall:
    """The wait to blame in a chain: a refill if there is one, and first that of a single buffer."""
    refills = [each for each in waits if each.refills]
    singles = [each for each in refills if each.buffer and is_single(each.buffer)]
    return (singles or refills or waits)[0]


class _Link(NamedTuple):
    """A call, and how the next one on the critical path waits for it, if on another pipe."""

    call: BusyInterval
    stall: Stall | None


def _critical_path(spans: Sequence[BusyInterval]) -> list[_Link]:
    """The last call, what it waited for longest, and so on, in the order of time."""
    lanes: dict[object, list[BusyInterval]] = defaultdict(list)
    for each in spans:
        lanes[each.core[1:], each.pipe].append(each)
    path = [_Link(max(spans, key=lambda each: each.end), None)] if spans else []
    while path:
        awaited = (_last_before(lane, path[-1].call) for lane in lanes.values())
        if (found := max(filter(None, awaited), key=lambda each: each[0], default=None)) is None:
            break
        path.append(found[1])
    return path[::-1]


def _last_before(lane: list[BusyInterval], call: BusyInterval) -> tuple[int, _Link] | None:
    """The last call on a pipe that `call` may have waited for, after a time to rank it by."""
    is_own = (lane[0].core[1:], lane[0].pipe) == (call.core[1:], call.pipe)
    place = bisect_right(lane, call.start, key=lambda each: each.end if is_own else each.ready)
    if call.work.handover and not is_own:
        # Under the unit flag, a call trails one that is still running.
        running = bisect_right(lane, call.start - 1, key=lambda each: each.start)
        if running > place and (ahead := lane[running - 1]).work.handover:
            return call.start + _SIGNAL_SLACK, _Link(ahead, _stall([ahead], call))
    if not place or (found := lane[place - 1]).start >= call.start:
        return None
    if is_own:
        return found.end + 2 * _SIGNAL_SLACK * (found.end == call.start), _Link(found, None)
    stall = _stall(lane[max(place - _CALLS_PER_SIGNAL, 0) : place], call)
    return found.ready + _SIGNAL_SLACK * (stall.buffer is not None), _Link(found, stall)


def _stall(awaited: list[BusyInterval], call: BusyInterval) -> Stall:
    last = awaited[-1]
    read = {buffer for each in awaited for buffer in each.work.reads}
    written = {buffer for each in awaited for buffer in each.work.writes}
    refilled = [each for each in call.work.writes if each in read]
    shared = refilled or [each for each in call.work.reads if each in written]
    if last.core[1] is call.core[1] and last.core != call.core:
        shared = []  # Each vector core has a UB of its own.
    buffer = shared[0] if shared else None
    return Stall(_unit_of(call), _unit_of(last), buffer, bool(refilled and buffer))
