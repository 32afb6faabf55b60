"""What the host computes and checks, for given sizes, before it launches the first kernel."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple, cast

from xdsl.dialects import arith, memref
from xdsl.ir import Operation, SSAValue

from . import faults, scalars
from .analysis.slicing import backward_slice
from .arguments import constant_of
from .assertions import REQUIREMENT, RequireOp
from .diagnostics import Kind, Problem, Severity, choose_from, refuse
from .kernel import MAX_SIZE, EntryPoint, Launch, Parameter, Size
from .launcher import (
    EXACT_OPS,
    MAX_WORKSPACE,
    WORKSPACE_ALIGNMENT,
    LauncherFunction,
    Temporary,
)
from .ops import location_of
from .size_formulas import size_of
from .target.hardware import round_up

ELEMENT_COUNT = Kind(
    "element-count", Severity.ERROR, "A launch passes an array with the wrong number of elements."
)


class Stop(Exception):
    """A fault after which a launch cannot start, or a kernel cannot go on."""

    def __init__(self, op: Operation, problem: Problem) -> None:
        self.op, self.problem = op, problem


class Allocated(NamedTuple):
    """A temporary, and its shape in this run."""

    temporary: Temporary
    shape: tuple[int, ...]


class PlannedLaunch(NamedTuple):
    launch: Launch
    arguments: list[Any]
    """For each parameter of the kernel: what the caller gave, an `Allocated`, or a number."""
    sizes: dict[str, int]


def plan_launches(
    entry: EntryPoint, arguments: Sequence[object], sizes: Mapping[str, int], *, checks: bool = True
) -> list[PlannedLaunch]:
    """The launches of one call. Raises `Stop` where the emitted launcher would refuse the call.

    It reads no array among the `arguments`. Without `checks`, requirements are not tested.
    """
    host = _Host(entry, arguments, sizes)
    given: dict[SSAValue, object] = {}
    if isinstance(entry, LauncherFunction):
        host.run(op for op in entry.launch_checks if checks or not isinstance(op, RequireOp))
        host.lay_out(entry)
        host.check_counts(entry)
        given = {v: Allocated(e, host.shape(e.shape)) for v, e in entry.temporaries.items()}
    given |= host.values
    planned: list[PlannedLaunch] = []
    for launch in entry.launches:
        passed = [
            arguments[each.position] if isinstance(each, Parameter) else given[each]
            for each in launch.arguments
        ]
        own = {name: host.run_time_size(launch.op, name, e) for name, e in launch.sizes.items()}
        try:
            _Host(launch.kernel, passed, own).run(launch.kernel.launch_checks if checks else ())
        except Stop as stop:
            if launch.kernel is not entry:
                stop.problem = stop.problem._replace(notes=(launch.note,))
            raise
        planned.append(PlannedLaunch(launch, passed, own))
    return planned


def workspace_size(entry: EntryPoint, sizes: Mapping[str, int]) -> int:
    """The bytes of the workspace. Raises `Stop` if the sizes give a temporary no legal size."""
    if not isinstance(entry, LauncherFunction):
        return 0
    return _Host(entry, [None] * len(entry.parameters), sizes).lay_out(entry)


def checked_sizes(
    entry: EntryPoint, sizes: Mapping[str, object], integers: Mapping[str, SSAValue], kind: Kind
) -> dict[str, int]:
    """Refuses what is neither a dynamic size nor one of `integers`, or is out of its range."""
    location, names = location_of(entry.function), [*entry.dynamic_sizes, *integers]
    for name, value in sizes.items():
        if name not in names:
            message = f"@{entry.name} has no size or integer argument '{name}'"
            raise refuse(location, kind(message, choose_from(name, names)))
        low, high = 0, MAX_SIZE
        if name in integers:
            half = 2 ** (scalars.width_of(integers[name].type) - 1)
            low, high = (-half, half - 1) if half > 1 else (0, 1)
        if not isinstance(value, Integral) or not low <= int(value) <= high:
            fix = f"give an integer from {low} to {high}"
            raise refuse(location, kind(f"{name} cannot be {value!r}", fix))
    return {name: int(cast(Integral, value)) for name, value in sizes.items()}


class _Host:
    """Evaluates the scalar ops at the top level of a kernel or a launcher."""

    def __init__(
        self, entry: EntryPoint, arguments: Sequence[object], sizes: Mapping[str, int]
    ) -> None:
        self._entry, self._sizes = entry, sizes
        pairs = zip(entry.parameters, arguments, strict=True)
        self.values: dict[SSAValue, Any] = {each.value: value for each, value in pairs}
        for each in entry.derived_sizes:
            self.run_time_size(entry.function, each, each)

    def run(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if not isinstance(op, RequireOp):
                self.values[op.results[0]] = self._result(op)
            elif not self.values[op.condition]:
                reason = f": {op.message.data}" if op.message.data else ""
                message = f"a launch with {self._inputs_of(op)} breaks this requirement{reason}"
                raise Stop(op, REQUIREMENT(message, "give sizes and integers that meet it"))

    def shape(self, sizes: Sequence[Size]) -> tuple[int, ...]:
        return tuple(
            self.values[each] if isinstance(each, SSAValue) else size_of(each, self._sizes)
            for each in sizes
        )

    def run_time_size(self, op: Operation, name: str, size: Size) -> int:
        (number,) = self.shape([size])
        if not 0 <= number <= MAX_SIZE:
            raise self._too_large(op, f"the size {name} is {number}, which is not in [0, 2^31)")
        return number

    def lay_out(self, launcher: LauncherFunction) -> int:
        """Gives the bytes of the workspace."""
        self.run(launcher.layout_ops)
        end = 0
        for slot in launcher.slots:
            start = end
            for each in slot:
                count = math.prod(shape := self.shape(each.shape))
                end = max(end, round_up(start + each.element.bytes(count), WORKSPACE_ALIGNMENT))
                if min(shape, default=0) < 0 or max(count, end) > MAX_WORKSPACE:
                    message = f"%{each.name} has the shape {shape}, which no workspace can hold"
                    raise self._too_large(each.op, message)
        return end

    def check_counts(self, launcher: LauncherFunction) -> None:
        for launch, parameter, *shapes in launcher.count_checks:
            for name, size in launch.sizes.items():
                self.run_time_size(launch.op, name, size)
            given, taken = map(self.shape, shapes)
            if math.prod(given) != math.prod(taken):
                problem = ELEMENT_COUNT(
                    f"{self._occasion}an array of shape {given} is passed for %{parameter.name} of "
                    f"@{launch.kernel.name}, which has the shape {taken}",
                    "give both as many elements, or rule such sizes out with ascend.require",
                )
                raise Stop(launch.op, problem)

    def _result(self, op: Operation) -> object:
        if isinstance(op, arith.ConstantOp):
            return constant_of(op.result)
        if isinstance(op, memref.DimOp):
            return size_of(self._entry.size_read_by(op), self._sizes)
        operands = [self.values[each] for each in op.operands]
        if isinstance(op, arith.SelectOp):
            return operands[1] if operands[0] else operands[2]
        if type(op) in scalars.FLOAT_BINARY:
            return scalars.float_function(op)(*operands)
        if isinstance(op, scalars.CASTS):
            result, exact = scalars.cast_function(op)(*operands), operands[0]
        else:
            result = scalars.binary_function(op)(*operands)
            exact = scalars.binary_of(op).compute(*operands)
        if result != exact and refuses_overflow(self._entry, op):
            raise self._too_large(op, f"{op.name} gives {exact}, which is no {op.results[0].type}")
        return result

    @property
    def _occasion(self) -> str:
        sizes = ", ".join(f"{name} = {value}" for name, value in self._sizes.items())
        return sizes and f"with {sizes}, "

    def _too_large(self, op: Operation, message: str) -> Stop:
        return Stop(op, faults.LIMIT(self._occasion + message, "give other sizes"))

    def _inputs_of(self, op: Operation) -> str:
        used = {value for each in backward_slice([op]) for value in each.operands}
        given: dict[str, object] = {}
        for each in self._entry.parameters:
            if each.value in used and each.pointer is None:
                given[each.name] = self.values[each.value]
            elif each.value in used:
                given |= {e: size_of(e, self._sizes) for e in each.shape if isinstance(e, str)}
        return ", ".join(f"{name} = {value}" for name, value in given.items())


def refuses_overflow(entry: EntryPoint, op: Operation) -> bool:
    """Whether a call in which the op wraps is refused, as for a launcher's indices."""
    is_exact = type(op) in EXACT_OPS or isinstance(op, arith.IndexCastOp)
    return isinstance(entry, LauncherFunction) and is_exact and op.operands[0].type == scalars.INDEX
