"""What `ascend-run` makes of profiles: the report, the trace and the picture."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..dialect.diagnostics import Kind, Location, Severity, refuse
from ..dialect.hardware import Pipe
from ..dialect.kernel import KernelFunction
from ..interpreter.timing import Profile
from ..interpreter.timing.profile import lane_job, lane_name
from .binding import Binding
from .files import STANDARD_STREAM, write_files
from .profile_timeline import timeline_svg

NO_LAUNCH = Kind("no-launch", Severity.ERROR, "A program to profile launches no kernel.")


def sizes_in(kernel: KernelFunction, arguments: Sequence[object]) -> dict[str, int]:
    """The dynamic sizes and the integers of a run."""
    binding = Binding(kernel, arguments)
    values = zip(kernel.parameters, binding.values, strict=True)
    return binding.sizes | {each.name: value for each, value in values if isinstance(value, int)}


def show_profiles(
    profiles: Sequence[Profile],
    options: Namespace,
    results: Mapping[Path, bytes],
    schedule: object = None,
) -> None:
    """Serves --profile, --trace and --timeline. The picture is of the longest launch.

    The `results` are written with those files, so that all change or none does.
    """
    if not profiles:
        problem = NO_LAUNCH("the program launched no kernel", "launch one, or leave the option out")
        raise refuse(Location(str(options.file)), problem)
    files = dict(results)
    if options.trace:
        files[options.trace] = trace_json(profiles).encode()
    if options.timeline:
        longest = max(profiles, key=lambda each: each.microseconds)
        files[options.timeline] = timeline_svg(longest).encode()
    write_files(files)
    if options.profile:
        is_taken = STANDARD_STREAM in files
        chosen = [f"  Schedule: {schedule}"] if schedule else []
        print(*profiles, *chosen, sep="\n", file=sys.stderr if is_taken else sys.stdout)


def trace_json(profiles: Sequence[Profile]) -> str:
    """Chrome's trace format: a process for each launch, one after another, and a thread a pipe."""
    events: list[dict[str, object]] = []
    origin = 0.0

    def describe(what: str, pid: int, tid: int, **arguments: object) -> None:
        events.append({"ph": "M", "name": what, "pid": pid, "tid": tid, "args": arguments})

    for pid, profile in enumerate(profiles, 1):
        part = "the start of the slowest core" if profile.is_abridged else "the slowest core"
        describe("process_name", pid, 0, name=f"{profile.name}: an estimate, {part}")
        lanes = (each for each in profile.lanes if each[2] is not Pipe.S)
        threads = {lane: tid for tid, lane in enumerate(lanes, 100 * pid)}
        for lane, tid in threads.items():
            describe("thread_name", pid, tid, name=f"{lane_name(lane)} {lane_job(lane)}")
            describe("thread_sort_index", pid, tid, sort_index=tid)
        for each in profile.activities:
            # Whole nanoseconds, and one short: Perfetto drops slices that overlap after rounding.
            start, end = (round(1000 * (origin + time)) for time in (each.start, each.end))
            when = {"ts": start / 1000, "dur": max(end - start - 1, 0) / 1000}
            where = {"pid": pid, "tid": threads[each.lane]}
            details = {"block": each.block, "round": each.round}
            events.append({"ph": "X", "name": each.name, **when, **where, "args": details})
        origin += profile.microseconds
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}, separators=(",", ":"))
