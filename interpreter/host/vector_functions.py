"""Runs a program's vector functions on the machine; vector_runtime/functions.cpp is the other end.

The program computes each function itself, on a copy of UB in a file that both sides map. It does so
when the vector pipe reaches the function, which is always while the program awaits an answer.
"""

import struct
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from ...dialect.diagnostics import Location, Note, Problem, Report
from ...dialect.target import hazards
from ...dialect.target.effects import Window
from ...dialect.target.hardware import CoreKind, Space
from ...dialect.target.vector_costs import InstructionMix, function_cost
from ..machine import Address
from ..machine.vector_work import VectorWork
from ..numerics.lanes import ulp_setting
from . import vector_faults
from .channel import Channel
from .launches import Launches, outside_kernel

_HEADER = struct.Struct("=QQq")
_RUN = 1 << 62

Issue = Callable[[Location, bytes, list[int]], None]
Serve = Callable[[object, Issue, str], None]
"""Serves the program with one more service and a taker of instructions, up to the named request."""


class VectorFunctions:
    """Each public method with an `at` answers the request of that name."""

    def __init__(self, channel: Channel, launches: Launches, report: Report, serve: Serve) -> None:
        self._channel, self._launches, self._report, self._serve = channel, launches, report, serve
        self._shared = np.zeros(0, np.uint8)
        self._ulp = 0

    def share_ub(self, at: Location, path: str) -> int:
        self._ulp = ulp_setting()
        size = _HEADER.size + 2 * Space.UB.capacity
        self._shared = np.asarray(np.memmap(Path(path), np.uint8, "w+", shape=size))
        return Space.UB.capacity

    def outside_vector_function(self, at: Location, call: str) -> None:
        self._report.add(at, vector_faults.outside_function(call), repeats=True)

    def vector_function(self, at: Location, name: str, index: int) -> None:
        launches = self._launches
        if launches.core is None:
            self._report.add(at, outside_kernel(name), repeats=True)
        elif launches.core.kind is not CoreKind.AIV:
            self._report.add(at, vector_faults.on_cube_core(name), repeats=True)
        else:
            bits = launches.saturation
            header = _HEADER.pack(bits.values, bits.set_bits, self._ulp)
            launches.issue_vector_work(name, partial(self._run, index, header), at)

    def _run(self, index: int, header: bytes, work: VectorWork) -> int:
        """Has the program run a function, and returns how many cycles that takes."""
        self._shared[: _HEADER.size] = np.frombuffer(header, np.uint8)
        data, marks = self._shared[_HEADER.size :].reshape(2, -1)
        data[:], marks[:] = work.ub.data, work.ub.stale
        with suppress(BrokenPipeError):
            self._channel.answer(_RUN + index)
        run = _Run(work, self._channel, self._launches)
        self._serve(run, run.take, "function_ended")
        work.ub.data[:], work.ub.stale[:] = data, marks
        return run.cycles


class _Run:
    """One run of a function. Each public method with an `at` takes the message of that name."""

    def __init__(self, work: VectorWork, channel: Channel, launches: Launches) -> None:
        self._work, self._channel, self._launches = work, channel, launches
        self.cycles = 0

    def take(self, at: Location, body: bytes, _: list[int]) -> None:
        """Takes a message that needs no answer. Any but the runtime's is a misplaced call."""
        name, values = self._channel.decode(body)
        if handle := getattr(self, name, None):
            handle(at, **values)
        else:
            self.nested_function(at, f"asc_{name}")

    def nested_function(self, at: Location, name: str) -> None:
        self._work.report(vector_faults.inside_function(name), at)

    def array_bounds(self, at: Location, pointer: int) -> int:
        """The start and end in UB of the array behind a pointer, or 0 if there is none."""
        address = self._launches.resolve("the address", pointer, Space.UB, at)
        if isinstance(address, Problem):
            self._work.report(address, at)
            self._work.findings.call_was_dropped(synchronises=False)
            return 0
        return address[0].start << 32 | address[0].start + address[0].size

    def undefined_lanes(self, at: Location, call: str, what: str) -> int:
        return self._work.findings.mark_for(Note(at, f"{call} {what}"))

    def undefined_reduction(self, at: Location, call: str, mark: int) -> None:
        origin = self._work.findings.origin_of(mark)
        self._work.report(vector_faults.undefined_reduction(call, origin), at)

    def misaligned_access(self, at: Location, call: str, address: int, alignment: int) -> None:
        problem = hazards.misaligned(f"the address of {call}", Space.UB, alignment, address)
        self._work.report(problem, at)

    def stray_access(
        self, at: Location, call: str, writes: int, pointer: int, first: int, last: int
    ) -> None:
        array, _ = self._address(pointer, at)
        where, size = str(array), array.size
        if array.start + last >= Space.UB.capacity and not writes:
            first, last = array.start + first, array.start + last
            where, size = str(Space.UB), Space.UB.capacity
        problem = hazards.out_of_bounds(call, bool(writes), where, f"{first} to {last}", size)
        self._work.report(problem, at)
        self._work.findings.call_was_dropped(synchronises=False)

    def missing_barrier(
        self,
        at: Location,
        call: str,
        writes: int,
        same_register: int,
        pointer: int,
        other_call: str,
        other_writes: int,
        other_file: str,
        other_line: int,
    ) -> None:
        problem = vector_faults.missing_barrier(
            self._address(pointer, at)[0],
            (call, writes),
            (other_call, other_writes),
            Location(other_file, other_line),
            same_register=bool(same_register),
        )
        self._work.report(problem, at)

    def depends_on_ctrl(self, at: Location, call: str, bits: int) -> None:
        self._work.report(vector_faults.depends_on_ctrl(call, bits), at)

    def access(
        self, at: Location, writes: int, pointer: int, size: int, count: int, stride: int
    ) -> None:
        window = Window("", 0, size, ((count, stride),))
        self._work.access(self._address(pointer, at), window, writes=bool(writes))

    def cost(self, at: Location, occupancy: int, loads: int, stores: int) -> None:
        self.cycles = function_cost([(1, InstructionMix(occupancy, loads, stores))]).cycles

    def _address(self, pointer: int, at: Location) -> Address:
        """The place of a pointer that `array_bounds` has accepted."""
        address = self._launches.resolve("the address", pointer, Space.UB, at)
        assert not isinstance(address, Problem)
        return address
