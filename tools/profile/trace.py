"""The slowest core's pipes over time, in Chrome's trace format, for Perfetto."""

import json
from collections.abc import Generator, Mapping, Sequence

from ...dialect.target import rates
from ...dialect.target.hardware import PIPES, CoreKind
from ...interpreter.timing import Profile
from ...interpreter.timing.chip import Lane
from ...interpreter.timing.profile import lane_job, lane_name

Event = dict[str, object]

_PROCESS, _LAUNCHES = 1, 2
"""A thread that had the number of its process would be labelled as the main one."""


def trace_json(profiles: Sequence[Profile]) -> str:
    """A thread for the launches, one after another, and a thread for each pipe that works.

    All are in one process, since Perfetto sorts processes by name and starts with them folded.
    """
    lanes = sorted({each.lane for profile in profiles for each in profile.activities}, key=_rank)
    threads = {lane: tid for tid, lane in enumerate(lanes, _LAUNCHES + 1)}
    # Perfetto puts the number after each name. The brackets keep it from reading as a part of it.
    events = [_metadata("process_name", 0, name="The slowest core (an estimate)")]
    names = {tid: f"{lane_name(lane)} ({lane_job(lane)})" for lane, tid in threads.items()}
    for tid, name in {_LAUNCHES: "Launches (all cores)", **names}.items():
        events.append(_metadata("thread_name", tid, name=name))
        events.append(_metadata("thread_sort_index", tid, sort_index=tid))
    origin = 0.0
    for profile in profiles:
        events += _slices(profile, origin, threads)
        origin += profile.microseconds
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}, separators=(",", ":"))


def _rank(lane: Lane) -> tuple[bool, int, int]:
    kind, sub_block, pipe = lane
    return kind is not CoreKind.AIC, sub_block, PIPES[kind].index(pipe)


def _metadata(what: str, tid: int, **arguments: object) -> Event:
    return {"ph": "M", "name": what, "pid": _PROCESS, "tid": tid, "args": arguments}


def _slices(profile: Profile, origin: float, threads: Mapping[Lane, int]) -> Generator[Event]:
    def event(name: str, tid: int, start: float, end: float, **details: object) -> Event:
        # Perfetto rounds a start and a length apart, which could make neighbours overlap.
        first, last = (round(1000 * (origin + time)) for time in (start, end))
        when = {"ts": first / 1000, "dur": (last - first) / 1000}
        return {"ph": "X", "name": name, **when, "pid": _PROCESS, "tid": tid, "args": details}

    end = profile.microseconds
    yield event(
        profile.name, _LAUNCHES, 0, end, part=profile.soc.name, bottleneck=profile.bottleneck
    )
    yield event("fixed cost", _LAUNCHES, 0, rates.LAUNCH_MICROSECONDS)
    yield event("start of a block", _LAUNCHES, rates.LAUNCH_MICROSECONDS, profile.first_call)
    if profile.is_abridged:
        yield event("not traced", _LAUNCHES, max(each.end for each in profile.activities), end)
    for each in profile.activities:
        tid = threads[each.lane]
        yield event(each.name, tid, each.start, each.end, block=each.block, round=each.round)
