"""Clocks for calls and for processes, and the rows of the table."""

import gc
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

HEADER = """\
| Work | Ours | Baseline | Its figure | Ratio | Target | |
|---|--:|---|--:|--:|--:|---|"""


class Seconds(NamedTuple):
    wall: float
    cpu: float

    def __str__(self):
        return f"{_digits(self.wall * 1e3)} ({_digits(self.cpu * 1e3)}) ms"


Clock = Callable[[], Seconds]
"""Does the work once."""


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str = ""
    theirs: str = ""
    ratio: float | None = None
    target: float | None = None
    cpu_ratio: float | None = None

    def __str__(self):
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}"
        if self.cpu_ratio is not None:
            ratio += f" ({self.cpu_ratio:.2f})"
        target = verdict = ""
        if self.target is not None:
            target, verdict = f"{self.target:g}", "not measured"
            if self.ratio is not None:
                verdict = "met" if self.ratio <= self.target else "**missed**"
        return f"| {' | '.join([*self[:4], ratio, target, verdict])} |"


def _digits(number):
    return f"{number:.0f}" if number >= 100 else f"{number:.3g}"


def calling(function, draw=tuple, repeats=1) -> Clock:
    """`draw` gives fresh arguments, off the clock. `repeats` is for calls too short to time."""

    def clock():
        inputs = [draw() for _ in range(repeats)]
        gc.collect()  # Each call pays for its own garbage only.
        wall, cpu = time.perf_counter(), time.process_time()
        for arguments in inputs:
            function(*arguments)
        return Seconds(
            (time.perf_counter() - wall) / repeats, (time.process_time() - cpu) / repeats
        )

    return clock


def running(*command, before=tuple, environment=None) -> Clock:
    """A whole process, with its children. `before` writes fresh inputs, off the clock."""

    def children_cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def clock():
        before()
        wall, cpu = time.perf_counter(), children_cpu()
        output_of(*command, environment=environment)
        return Seconds(time.perf_counter() - wall, children_cpu() - cpu)

    return clock


def output_of(*command, environment=None):
    words = [str(each) for each in command]
    result = subprocess.run(
        words, capture_output=True, text=True, env=os.environ | (environment or {})
    )
    if result.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def script(name):
    """One of our commands, from the environment that runs the benchmark."""
    return Path(sys.executable).with_name(name)


class Timer(NamedTuple):
    rounds: int

    def medians(self, *clocks: Clock) -> list[Seconds]:
        """The clocks take turns, so that a change in the load meets all of them alike."""
        _warm_up, *rounds = [[clock() for clock in clocks] for _ in range(self.rounds + 1)]
        return [
            Seconds(*map(median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)
        ]

    def row(self, work, ours: Clock, baseline="", theirs: Clock | None = None, target=None) -> Row:
        if theirs is None:
            absent = "not installed" if baseline else ""
            return Row(work, str(*self.medians(ours)), baseline, absent, None, target)
        first, second = self.medians(ours, theirs)
        return compared(work, first, baseline, second, target)


def compared(work, ours: Seconds, baseline, theirs: Seconds, target=None) -> Row:
    wall, cpu = ours.wall / theirs.wall, ours.cpu / theirs.cpu
    return Row(work, str(ours), baseline, str(theirs), wall, target, cpu)
