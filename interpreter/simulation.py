"""Runs a kernel or a launcher: each launch from its recorded graph, or else on bytes."""

import math
import weakref
from collections import deque
from collections.abc import Hashable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import KW_ONLY, dataclass
from typing import cast

import numpy as np
from xdsl.dialects import func, scf
from xdsl.ir import Block

from ..dialect import ops
from ..dialect.diagnostics import Location, Note, Problem, Report
from ..dialect.kernel import EntryPoint, KernelFunction, Launch
from ..dialect.launch_plan import Allocated, Stop, plan_launches
from ..dialect.ops import location_of
from ..dialect.target.hardware import Space
from .blas import one_blas_thread
from .dataflow import NeedsBytes, Recorder, Schedule
from .ir_driver import MAX_ITERATIONS, Closure, Issuer, Program
from .machine import Address, Array, Core, Machine
from .machine.inspection import Inspector
from .machine.memory import Bytes, Memory
from .machine.semantics import Semantics
from .progress import showing_progress, stage

Argument = Memory | int | float

_RECORDINGS_KEPT = 16
"""For each kernel, the most recently used."""


def run_kernel(
    entry: EntryPoint,
    arguments: Sequence[Bytes | int | float],
    sizes: Mapping[str, int],
    report: Report,
    inspector: Inspector | None = None,
    *,
    on_bytes: bool = False,
) -> dict[Allocated, Bytes]:
    """Runs a kernel, or a launcher's kernels up to the first that faults. Gives the temporaries.

    A run `on_bytes` or with an `inspector` stages every byte as the chip does. That is slower, and
    gives the same results and diagnostics.
    """
    for op, problem in (each for kernel in entry.kernels for each in kernel.buffer_problems()):
        report.add(location_of(op), problem)
    # Each temporary has a memory of its own, so that a read of what no launch wrote shows.
    temporaries: dict[Allocated, Memory] = {}

    def bound(argument: object) -> Argument:
        if isinstance(argument, np.ndarray):
            return Memory(cast(Bytes, argument), written=True)
        if not isinstance(argument, Allocated):
            return cast(Argument, argument)
        if argument not in temporaries:
            size = argument.temporary.element.bytes(math.prod(argument.shape))
            temporaries[argument] = Memory(np.zeros(size, np.uint8), written=False)
        return temporaries[argument]

    try:
        with one_blas_thread() as threads, showing_progress():
            for launch, given, own_sizes in plan_launches(entry, arguments, sizes):
                run = _Launch(launch.kernel, [*map(bound, given)], own_sizes)
                if on_bytes or inspector or not run.from_graph(threads):
                    run.on_machine(_report_of(launch, entry, report), Semantics(), inspector)
                if report.failed:
                    break
    except Stop as stop:
        report.add(location_of(stop.op), stop.problem)
    return {each: memory.data for each, memory in temporaries.items()}


def unmet_requirement(
    entry: EntryPoint, arguments: Sequence[object], sizes: Mapping[str, int]
) -> Stop | None:
    """Why the launcher would refuse these sizes and scalars, if it would. It reads no array."""
    try:
        plan_launches(entry, arguments, sizes)
    except Stop as stop:
        return stop
    return None


@dataclass(frozen=True, eq=False)
class _Recording:
    """What a run without bytes has shown of the launches that have its `key` and `scalars`."""

    key: Hashable
    scalars: Mapping[tuple[int, int], bytes]
    """What the kernel loaded into scalars, by the position of the array and the offset in it."""
    schedule: Schedule | None
    """None if only a run on bytes will do."""
    marks: Sequence[Bytes | bool]
    """Which bytes of each array are defined afterwards; see `Memory.marks`."""


_recordings: dict[int, deque[_Recording]] = {}


def _recordings_of(kernel: KernelFunction) -> deque[_Recording]:
    """They belong to this very object: an equal one may have been made after its IR changed."""
    if id(kernel) not in _recordings:
        _recordings[id(kernel)] = deque(maxlen=_RECORDINGS_KEPT)
        weakref.finalize(kernel, _recordings.pop, id(kernel), None)
    return _recordings[id(kernel)]


class _NoFindings(Report):
    def add(self, location: Location, problem: Problem, *, repeats: bool = False) -> None:
        raise NeedsBytes(problem.message)


@dataclass
class _WithNote(Report):
    """Hands each problem on to another report, with one more note."""

    _: KW_ONLY
    outer: Report
    note: Note

    def add(self, location: Location, problem: Problem, *, repeats: bool = False) -> None:
        noted = problem._replace(notes=(*problem.notes, self.note))
        self.outer.add(location, noted, repeats=repeats)


def _report_of(launch: Launch, entry: EntryPoint, report: Report) -> Report:
    """A kernel's own lines do not tell its launches apart, so a note names the one at fault."""
    if sum(each.kernel == launch.kernel for each in entry.launches) == 1:
        return report
    return _WithNote(outer=report, note=launch.note)


class _Launch:
    def __init__(
        self, kernel: KernelFunction, arguments: Sequence[Argument], sizes: Mapping[str, int]
    ) -> None:
        self._kernel, self._arguments, self._sizes = kernel, arguments, sizes
        self._memories = [*dict.fromkeys(e for e in arguments if isinstance(e, Memory))]
        self._scalars: dict[tuple[int, int], bytes] = {}

    def from_graph(self, threads: int) -> bool:
        """Runs the launch unless that needs bytes, and says whether it did."""
        recording = self._recording()
        if (schedule := recording.schedule) is None:
            return False
        try:
            with stage("simulating"):
                schedule.run([each.data for each in self._memories], threads)
        except NeedsBytes:
            return False
        for memory, each in zip(self._memories, recording.marks, strict=True):
            memory.marks = each
        return True

    def on_machine(
        self, report: Report, semantics: Semantics, inspector: Inspector | None = None
    ) -> None:
        kernel, location = self._kernel, location_of(self._kernel.function)
        program = _MachineProgram(kernel, self._sizes, report, MAX_ITERATIONS)
        program.inspector, program.launch = inspector, self
        for parameter, value in zip(kernel.parameters, self._arguments, strict=True):
            if isinstance(value, Memory):
                value = Array(parameter.name, Space.GM, 0, value.data.size, location, value), 0
            program.values[program.slot(parameter.value)] = value
        body = program.block(kernel.function.body.block)
        new_core = inspector.new_core if inspector else None
        machine = Machine(
            report, kernel.soc, shared_lines=False, new_core=new_core, semantics=semantics
        )
        with closing(machine.launch(kernel.cores, kernel.blocks, location)) as cores:
            for program.core in cores:
                body()

    def note_scalar(self, address: Address, data: Bytes) -> None:
        array, offset = address
        self._scalars[self._memories.index(cast(Memory, array.memory)), offset] = data.tobytes()

    def _recording(self) -> _Recording:
        key = *self._sizes.items(), *map(self._key_of, self._arguments)
        known = _recordings_of(self._kernel)
        for recording in known.copy():
            if recording.key == key and all(
                self._memories[position].data[offset : offset + len(data)].tobytes() == data
                for (position, offset), data in recording.scalars.items()
            ):
                with suppress(ValueError):  # Another thread may have moved it.
                    known.remove(recording)
                    known.append(recording)
                return recording
        known.append(recording := self._record(key))
        return recording

    def _key_of(self, argument: Argument) -> Hashable:
        if not isinstance(argument, Memory):
            return np.float64(argument).tobytes() if isinstance(argument, float) else argument
        marks = argument.marks
        defined = marks if isinstance(marks, bool) else marks.tobytes()
        return self._memories.index(argument), argument.data.size, defined

    def _record(self, key: Hashable) -> _Recording:
        # The run changes marks, though no data, and a run on bytes may have to follow it.
        twins = {each: Memory(each.data, written=False) for each in self._memories}
        for memory, twin in twins.items():
            twin.marks = memory.marks
        arguments = [twins[e] if isinstance(e, Memory) else e for e in self._arguments]
        launch = _Launch(self._kernel, arguments, self._sizes)
        recorder = Recorder(launch._memories)
        try:
            launch.on_machine(_NoFindings(), recorder)
            schedule = recorder.schedule()
        except (NeedsBytes, Stop):
            return _Recording(key, launch._scalars, None, ())
        return _Recording(key, launch._scalars, schedule, [e.marks for e in launch._memories])


class _MachineProgram(Program[Core]):
    inspector: Inspector | None
    launch: _Launch

    def block(self, block: Block) -> Closure:
        body, parent, inspector = super().block(block), block.parent_op(), self.inspector
        if inspector is None or not isinstance(parent, scf.ForOp | func.FuncOp):
            return body
        inspector.joins_calls = True
        loop = location_of(parent) if isinstance(parent, scf.ForOp) else None
        return lambda: (inspector.end_visits(loop), body())

    def issuer(self, op: ops.InstructionOp) -> Issuer:
        location = location_of(op)
        return lambda call, addresses: self.core.issue(call, addresses, location)

    def read_scalar(self, address: Address, size: int, location: Location) -> Bytes:
        data = self.core.read_scalar(address, size, location)
        self.launch.note_scalar(address, data)
        return data
