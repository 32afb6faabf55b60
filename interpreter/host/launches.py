"""Hands the calls of a program's kernels to the machine."""

from collections.abc import Callable, Generator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from ...dialect import faults
from ...dialect.diagnostics import Location, Note, Problem, Report
from ...dialect.target import hazards
from ...dialect.target.elements import Element
from ...dialect.target.hardware import RELU_AREA, CoreKind, Cores, Soc, Space
from ...dialect.target.instruction import Instruction
from ...dialect.target.instructions.control import Init
from ...dialect.target.operands import CARRIER, Flag, Pointer, operand_value
from ...dialect.target.registers import Register
from ..machine import Address, Array, Core, Machine
from ..machine.vector_work import VectorWork
from ..timing import Recorder, Recording
from .acl import ACL_MISUSE, BAD_POINTER, Acl, Allocation, Misuse
from .channel import PointerField
from .compile_errors import not_modelled
from .on_chip import OnChip
from .saturation import SaturationBits

_ELEMENTS = {element.c_name: element for element in Element}
_KERNELS = {Cores(1, 0, False), Cores(0, 1, False)} | {
    Cores(*counts, mixed=True) for counts in ((1, 0), (0, 1), (1, 1), (1, 2))
}
_NO_CORE = -1


class _Call(NamedTuple):
    instruction: Instruction
    pointers: tuple[tuple[str, int, Space], ...]
    """For each pointer: its name, its slot in the message, and the memory it must be in."""
    clears: bool
    """Whether the call sets a register to zero, which no call that reads it could use."""


class Launches:
    """Each public method with an `at` but `issue` answers the request of that name."""

    def __init__(
        self,
        acl: Acl,
        decode: Callable[[bytes], tuple[str, dict[str, Any]]],
        machine: Machine,
        report: Report,
        soc: Soc,
        recordings: list[Recording] | None,
        *,
        portable: bool,
    ) -> None:
        """If `recordings` is given, each launch appends its recording."""
        self._acl, self._decode, self._report = acl, decode, report
        self._machine, self._portable = machine, portable
        self._soc, self._recordings = soc, recordings
        self._recorder: Recorder | None = None
        self._unrecorded: list[Callable[[], None]] = []
        """All from a launch's first vector function on, whose cost is known only once it runs."""
        self.on_chip = OnChip()
        self.saturation = SaturationBits()
        self.core: Core | None = None
        self._cores: Generator[Core] | None = None
        self._vector_cores, self._stream, self.location = 0, 0, Location("")
        self._arguments_are_sound = True
        self._arguments: list[Allocation] = []
        self._is_abandoned = False
        self._addresses: dict[int, Address] = {}
        self._kinds: set[CoreKind] = set()
        self._cleared: dict[Register, tuple[Instruction, Location]] = {}
        """The registers that were cleared to an illegal value, which matters only to a reader."""
        self._call = lru_cache(maxsize=1 << 14)(self._decode_call)

    def argument(self, at: Location, name: str, pointer: int) -> None:
        # A null argument is fine as long as the kernel does not use it.
        if pointer and (problem := self._acl.pointer_problem(f"the argument '{name}'", pointer)):
            self._report.add(at, problem, repeats=True)
            self._arguments_are_sound = False
        elif (allocation := self._acl.find(pointer)) and isinstance(allocation.array, Array):
            if allocation not in self._arguments:
                allocation.array.name = name
            self._arguments.append(allocation)

    def launch(
        self, at: Location, cube: int, vector: int, mixed: int, blocks: int, stream: int
    ) -> bool:
        """Begins a launch, and returns whether the kernel starts."""
        cores = Cores(cube, vector, bool(mixed))
        if problem := self._launch_problem(cores, blocks, stream):
            self._report.add(at, problem, repeats=True)
        if starts := self._arguments_are_sound and not problem:
            self._cores = self._machine.launch(cores, blocks, at)
            self._vector_cores, self._stream, self.location = vector, stream, at
            self._kinds = {kind for kind, _ in cores.members}
            self._is_abandoned = self.on_chip.overflows
            if self._recordings is not None:
                name = f"{Path(at.file).name}:{at.line}"
                self._recordings.append(Recording(name, at, self._soc, cores))
                self._recorder = Recorder(self._recordings[-1])
            for allocation in self._arguments:
                self._acl.mark_busy(allocation, stream, at)
        self._arguments_are_sound, self._arguments = True, []
        return starts

    def _launch_problem(self, cores: Cores, blocks: int, stream: int) -> Problem | None:
        if self.core:
            return faults.NOT_MODELLED("a kernel cannot launch a kernel", "launch it from the host")
        if cores not in _KERNELS:
            what = f"is {cores.qualifier}" if cores.mixed else "does not say which cores it runs on"
            fix = "mark it __cube__, __vector__, or __mix__ with (1, 0), (0, 1), (1, 1) or (1, 2)"
            return faults.WRONG_CORE(f"the kernel {what}", fix)
        try:
            self._acl.check_stream(stream)
        except Misuse as misuse:
            return ACL_MISUSE(*misuse.args)
        return hazards.launch_problem(cores, blocks, self._soc)

    def next_core(self, at: Location) -> int:
        """The block, sub-block, count of sub-blocks and kind, packed as runtime.cpp reads them."""
        is_over = self._is_abandoned or self._cores is None
        core = self.core = None if is_over else next(self._cores or iter(()), None)
        if core is None:
            self.end_launch()
            return _NO_CORE
        self._cleared.clear()
        self.saturation = SaturationBits()
        if self._recorder:
            self._record(partial(self._recorder.start, core.block, core.kind, core.sub_block))
        is_cube = core.kind is CoreKind.AIC
        sub_blocks = 1 if is_cube else self._vector_cores
        return core.block << 4 | core.sub_block << 3 | sub_blocks << 1 | is_cube

    def end_launch(self) -> None:
        for location, problem in self.on_chip.problems():
            self._report.add(location, problem)
        if self._recorder:
            for step in self._unrecorded:
                step()
            self._unrecorded.clear()
            self._recorder.finish()
        self.on_chip.end_launch()
        self._addresses.clear()
        self._cores = None

    def declare(self, at: Location, name: str, space: str, size: int, alignment: int) -> int:
        pointer = self.on_chip.declare(name, Space[space], size, alignment, at)
        if self.core is None:
            self.on_chip.keep_for_every_launch()
        # The core goes on declaring, so that the report lists every array, but nothing more runs.
        self._is_abandoned |= self.on_chip.overflows
        return pointer

    def unmodelled(self, at: Location, what: str) -> None:
        self._report.add(at, not_modelled(what), repeats=True)
        # What the kernel does from here on would be checked against wrong data.
        self._is_abandoned = True

    def get_ctrl(self, at: Location) -> int:
        if self.core is None:
            self._report.add(at, outside_kernel("get_ctrl"))
            return 0
        return self.saturation.within(self.core.ctrl)

    def issue(self, at: Location, body: bytes, values: list[int]) -> None:
        call = self._call(body, False)
        if isinstance(call, Problem):
            self._report.add(at, call, repeats=True)
            return
        if self.core is None:
            self._report.add(at, outside_kernel(call.instruction.name), repeats=True)
            return
        if self._is_abandoned or self._is_inert(self.core, call, at):
            return
        if call.instruction.sets:
            self.saturation.follow(call.instruction)
        addresses: list[Address] = []
        for name, slot, space in call.pointers:
            address = self._addresses.get(values[slot])
            if address is None or address[0].space is not space:
                address = self.resolve(name, values[slot], space, at)
                if isinstance(address, Problem):
                    if self.core.kind in call.instruction.runs_on:
                        self._report.add(at, address, repeats=True)
                    return
                if space is Space.FB and values[slot] >= RELU_AREA:
                    call = self._call(body, True)
                    assert isinstance(call, _Call)
            addresses.append(address)
        if self._accepts(self.core, call.instruction, addresses, at) and self._recorder:
            self._record(partial(self._recorder.issue, call.instruction, addresses, at))

    def _accepts(
        self, core: Core, call: Instruction, addresses: list[Address], at: Location
    ) -> bool:
        # The asc_init of CANN 9.1.0 does nothing on a cube core.
        if self._portable and isinstance(call, Init) and core.kind is CoreKind.AIC:
            core.perhaps_set(call.settings())
            return True
        return core.issue(call, tuple(addresses), at)

    def issue_vector_work(self, name: str, run: Callable[[VectorWork], int], at: Location) -> None:
        """Queues a vector function. `run` returns how many cycles it took."""
        if self.core is None or self._is_abandoned:
            return
        cycles: list[int] = []
        self.core.issue_vector_work(name, lambda work: cycles.append(run(work)), at)
        if recorder := self._recorder:
            self._unrecorded.append(lambda: recorder.vector_work(name, sum(cycles)))

    def _record(self, step: Callable[[], None]) -> None:
        if self._unrecorded:
            self._unrecorded.append(step)
        else:
            step()

    def _is_inert(self, core: Core, call: _Call, at: Location) -> bool:
        """Whether a call sets what nothing reads so far. Issues the held settings that it reads."""
        instruction = call.instruction
        if instruction.sets and self._kinds.isdisjoint(instruction.runs_on):
            return True
        if self._cleared:
            for register in instruction.sets:
                self._cleared.pop(register, None)
            for register in instruction.reads():
                if held := self._cleared.pop(register, None):
                    core.issue(held[0], (), held[1])
        if call.clears:
            self._cleared.update(dict.fromkeys(instruction.sets, (instruction, at)))
        return call.clears

    def _decode_call(self, body: bytes, in_relu_area: bool) -> _Call | Problem:
        name, fields = self._decode(body)
        instruction = Instruction.by_name[name]
        values: dict[str, Any] = {}
        for key, value in fields.items():
            operand = instruction.operands[key]
            if not isinstance(value, PointerField):
                is_flag = isinstance(operand, Flag)
                values[key] = bool(value) if is_flag else operand_value(operand, value)
                continue
            element = _ELEMENTS[value.element]
            if operand.c_type == CARRIER and element.carrier is not element:
                message = f"{key} holds {element}, which asc_{name} does not take"
                return faults.WRONG_TYPE(message, f"cast both pointers to {element.carrier}")
            space = Space.FB_RELU if in_relu_area and value.space is Space.FB else value.space
            values[key] = Pointer(space, element)
        names = [each.name for each in instruction.pointers]
        pointers = tuple((key, fields[key].slot, fields[key].space) for key in names)
        call = instruction(**values)
        clears = bool(call.sets) and not any(values.values()) and any(call.problems())
        return _Call(call, pointers, clears)

    def resolve(self, name: str, pointer: int, space: Space, at: Location) -> Address | Problem:
        if address := self.on_chip.raw(pointer, space, at):
            return address
        address = self.on_chip.tagged(pointer)
        allocation = self._acl.find(pointer)
        if allocation and isinstance(allocation.array, Array):
            self._acl.mark_busy(allocation, self._stream, self.location)
            address = allocation.array, pointer - allocation.start
        fix = f"pass a {space.qualifier} pointer"
        if address is None:
            problem = self._acl.pointer_problem(name, pointer) if space is Space.GM else None
            return problem or BAD_POINTER(f"{name} is host memory, where {space} belongs", fix)
        array = address[0]
        if array.space is not space:
            message = f"{name} must be in {space}, but it is {array}"
            return faults.WRONG_TYPE(message, fix, Note(array.location, "it comes from here"))
        self._addresses[pointer] = address
        return address


def outside_kernel(name: str) -> Problem:
    return faults.WRONG_CORE(f"host code calls {name}", "move the call into a __global__ function")
