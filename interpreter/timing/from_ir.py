"""Records a kernel in IR with no data. A loop that has run with the same inputs is not rerun."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects import memref, scf
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import faults, ops
from ...dialect.analysis import affine
from ...dialect.analysis.slicing import roots
from ...dialect.analysis.views import offsets_of, subviews_to
from ...dialect.arguments import Argument, constant_of
from ...dialect.assertions import ASSERTIONS
from ...dialect.attributes import pointer_of
from ...dialect.diagnostics import Location, Report, refuse
from ...dialect.kernel import KernelFunction, Parameter
from ...dialect.launch import LaunchOp
from ...dialect.launch_plan import Stop, plan_launches
from ...dialect.launcher import LauncherFunction
from ...dialect.ops import location_of
from ...dialect.target import hazards
from ...dialect.target.hardware import Space
from ...dialect.target.instructions.control import Init, SetCtrl
from ...dialect.target.operands import Pointer
from ...dialect.target.registers import Register
from ..ir_driver import Closure, Issuer, Program
from ..machine import Address, Array
from .chip import Chip
from .demand import PURE, Repeatable, kernel_demand, repeatable
from .given import checked, integers_of, loaded_arrays
from .profile import Profile
from .recording import Patches, Recorder, Recording, Run
from .sequence import LauncherProfile
from .steps import Buffer

MAX_WALKED_ITERATIONS = 2 * 10**6
"""Each iteration that is not skipped takes memory."""


def estimate(kernel: KernelFunction, sizes: Mapping[str, object] | None = None) -> Profile:
    """Profiles a kernel. `sizes` names the sizes, integers and arrays that affect its time."""
    return Profile(Chip(record(kernel, sizes or {})))


def estimate_launcher(launcher: LauncherFunction, sizes: Mapping[str, object]) -> LauncherProfile:
    """Profiles each launch, with the sizes and integers that the launcher gives it."""
    demands = {each: kernel_demand(each.walk()) for each in launcher.kernels}
    needed = {
        each
        for each in launcher.function.args
        if any(not isinstance(use.operation, LaunchOp) for use in each.uses)
    }
    for launch in launcher.launches:
        needed.update(e for e in launch.sizes.values() if isinstance(e, BlockArgument))
        for parameter, source in zip(launch.kernel.parameters, launch.arguments, strict=True):
            if isinstance(source, Parameter) and parameter.value in demands[launch.kernel]:
                needed.add(source.value)
    sizes, entries = checked(launcher, sizes, needed)
    arguments = [sizes.get(each.name, 0) for each in launcher.parameters]
    try:
        planned = plan_launches(launcher, arguments, sizes, checks=False)
    except Stop as stop:
        raise refuse(location_of(stop.op), stop.problem) from None
    profiles: list[Profile] = []
    for launch, given, own in planned:
        integers = {each.name: given[each.position] for each in integers_of(launch.kernel)}
        loaded = loaded_arrays(launch.kernel)
        arrays = {
            parameter.name: entries[source.name].reshape(parameter.shape_for(own))
            for parameter, source in zip(launch.kernel.parameters, launch.arguments, strict=True)
            if isinstance(source, Parameter)
            and source.name in entries
            and parameter.value in loaded
        }
        profiles.append(estimate(launch.kernel, own | integers | arrays))
    return LauncherProfile(launcher.name, profiles)


def record(kernel: KernelFunction, sizes: Mapping[str, object], *, walk: bool = False) -> Recording:
    """Records the kernel's steps. With `walk`, no run of a loop is reused."""
    location = location_of(kernel.function)
    if problem := hazards.launch_problem(kernel.cores, kernel.blocks, kernel.soc):
        raise refuse(location, problem)
    recorder = Recorder(Recording(kernel.name, location, kernel.soc, kernel.cores))
    program = _TimedProgram(kernel, sizes, recorder, walk=walk)
    body = program.block(kernel.function.body.block)
    try:
        for block in range(kernel.blocks):
            for member in kernel.cores.members:
                recorder.start(block, *member)
                body()
    except Stop as stop:
        raise refuse(location_of(stop.op), stop.problem) from None
    recorder.finish()
    return recorder.recording


class _Outcome(NamedTuple):
    """What one run of a loop did. The patches count from the shift of their load."""

    run: Run
    patches: Patches
    registers: dict[Register, object]
    results: list[object]


class _TimedProgram(Program[Recorder]):
    def __init__(
        self, kernel: KernelFunction, sizes: Mapping[str, object], recorder: Recorder, *, walk: bool
    ) -> None:
        self._demand, self._loaded = kernel_demand(kernel.walk()), loaded_arrays(kernel)
        sizes, self._tables = checked(kernel, sizes, self._demand)
        super().__init__(kernel, sizes, Report(), MAX_WALKED_ITERATIONS)
        self.core, self._walk = recorder, walk
        self._closures: dict[Operation, Closure | None] = {}
        for each in kernel.parameters:
            value: object = sizes.get(each.name, 0)
            if each.pointer:
                value = Array(each.name, Space.GM, 0, 0, recorder.recording.location), 0
            self.values[self.slot(each.value)] = value

    def closure(self, op: Operation) -> Closure | None:
        self._closures[op] = closure = self._needed(op)
        return closure

    def _needed(self, op: Operation) -> Closure | None:
        if isinstance(op, ASSERTIONS):
            return None
        if isinstance(op, (*PURE, memref.LoadOp)) and op.results[0] not in self._demand:
            if self.values[slot := self.slot(op.results[0])] is None:
                self.values[slot] = 0
            return None
        if isinstance(op, memref.LoadOp) and not roots(op.memref) <= self._loaded:
            message = "the kernel's time depends on this value, and a profile has no data"
            raise refuse(location_of(op), faults.NOT_MODELLED(message, "pass it as an argument"))
        closure = super().closure(op)
        if closure is None or self._walk or not isinstance(op, scf.ForOp):
            return closure
        plan = repeatable(op, self._demand)
        closure = self._remembered(op, closure, plan) if plan else closure
        return self._foreseen(op, closure) if op.parent_op() is self._kernel.function else closure

    def _foreseen(self, loop: scf.ForOp, run_loop: Closure) -> Closure:
        """Refuses the loop in the first block, if a later block would exceed the limit."""
        slots = [*map(self.slot, (loop.lb, loop.ub, loop.step))]
        blocks = min(self._kernel.blocks, self._kernel.soc.cube_cores)

        def run() -> None:
            start, stop, step = (self.values[each] for each in slots)
            if step > 0 and (stop - start) // step * blocks > MAX_WALKED_ITERATIONS:
                message = f"the kernel's loops run more than {MAX_WALKED_ITERATIONS} iterations"
                raise Stop(loop, faults.LIMIT(message, "profile a smaller problem"))
            run_loop()

        return run

    def read_scalar(self, address: Address, size: int, location: Location) -> NDArray[np.uint8]:
        array, offset = address
        table = self._tables[array.name]
        if not 0 <= (at := offset // size) < table.size:
            span, label = f"{offset} to {offset + size - 1}", f"'{array.name}' in {Space.GM}"
            raise refuse(location, hazards.out_of_bounds("load", False, label, span, table.nbytes))
        return table.flat[at : at + 1].view(np.uint8)

    def issuer(self, op: ops.InstructionOp) -> Issuer:
        issue = self.core.issue
        if op.instruction is Init:
            # The emitted code follows `asc_init` with a write of CTRL, for older toolkits.
            return lambda call, _: (
                issue(call, (), op),
                issue(SetCtrl(config=self.core.ctrl), (), op),
            )
        return lambda call, addresses: issue(call, addresses, op)

    def address(self, op: ops.InstructionOp, name: str, offset: Argument) -> Callable[[], Address]:
        space = _pointer(op.arguments[name]).space
        if space in (Space.GM, Space.L0C):
            return super().address(op, name, offset)
        # No other address changes a time. Its buffer names the cause of a stall.
        pointer = cast(SSAValue, op.arguments[name])
        root, views = subviews_to(pointer)
        array = self.values[self.slot(root)][0] if root in self._kernel.buffers else None
        array = array or Array("", space, 0, 0, self.core.recording.location)
        indices = [offset, *(index for view in views for index in offsets_of(view))]
        numbers = tuple(each if isinstance(each, int) else constant_of(each) for each in indices)
        if None in numbers and any(each.writes and each.name == name for each in op.accesses):
            self.core.recording.rotating.add(Buffer.of(array))
        place = array, sum(each for each in numbers if isinstance(each, int))
        return lambda: place

    def _remembered(self, loop: scf.ForOp, run_loop: Closure, plan: Repeatable) -> Closure:
        values, recorder = self.values, self.core
        invariants = [closure for op in plan.invariants if (closure := self._closures[op])]
        whole = [self.slot(each) for each, modulus in plan.inputs.items() if not modulus]
        partial = [(self.slot(each), modulus) for each, modulus in plan.inputs.items() if modulus]
        results = [*map(self.slot, loop.results)]
        shifts = {op: self._shift(op, plan) for op in plan.shifts}
        calls = [op.instruction for op in loop.walk() if isinstance(op, ops.InstructionOp)]
        written = {register for each in calls for register in each.sets}
        read = {capture.register for each in calls for capture in each.captures}
        registers = [*written | read | {Register.DIRECTION_N}]
        outcomes: dict[object, _Outcome] = {}

        def first_run() -> _Outcome:
            outer = recorder.parts, recorder.patches
            recorder.parts, recorder.patches = [], {}
            run_loop()
            patches: Patches = {}
            for key, touched in recorder.patches.items():
                shift = shifts[cast(Any, key[0])]()
                patches[key] = [each._replace(start=each.start - shift) for each in touched]
            left = {each: value for each, value in recorder.registers.items() if each in written}
            run = recorder.run_of(recorder.parts)
            recorder.parts, recorder.patches = outer
            return _Outcome(run, patches, left, [values[each] for each in results])

        def run() -> None:
            for closure in invariants:
                closure()
            key = (
                recorder.kind,
                *[values[each] for each in whole],
                *[_remainder(values[each], modulus) for each, modulus in partial],
                *map(recorder.registers.get, registers),
            )
            outcome = outcomes.get(key) or outcomes.setdefault(key, first_run())
            recorder.parts.append(outcome.run)
            for place, patches in outcome.patches.items():
                recorder.touch(place, patches, shifts[cast(Any, place[0])]())
            recorder.registers.update(outcome.registers)
            for slot, value in zip(results, outcome.results, strict=True):
                values[slot] = value

        return run

    def _shift(self, op: ops.InstructionOp, plan: Repeatable) -> Callable[[], int]:
        """A function that gives the loop-invariant part of the load's address, in bytes."""
        values, elements = self.values, plan.shifts[op]
        slots = [(atom, self.slot(plan.unknowns[atom])) for atom in affine.unknowns_of(elements)]
        bits = _pointer(op.arguments[op.instruction.pointers[-1].name]).element.bits

        def shift() -> int:
            numbers = {atom: _number(values[slot]) for atom, slot in slots}
            return affine.evaluate(elements, numbers) * bits // 8

        return shift


def _pointer(value: Argument) -> Pointer:
    return cast(Pointer, pointer_of(cast(SSAValue, value).type))


def _number(value: int | Address) -> int:
    return value[1] if isinstance(value, tuple) else value


def _remainder(value: int | Address, modulus: int) -> object:
    """`value` modulo `modulus`. A memref gives its array, since its offset is in a shift."""
    return value[0] if isinstance(value, tuple) else value % modulus
