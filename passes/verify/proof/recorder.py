"""Lists the calls that one core makes, for numbers in place of all unknowns."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import NamedTuple, Self

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import Operation, SSAValue

from ....dialect import ops, scalars
from ....dialect.assertions import AssertInBoundsOp
from ....dialect.diagnostics import Problem
from ....dialect.instructions.copy_out_settings import SetPrequant
from ....dialect.kernel import KernelFunction, callee_of
from ....dialect.ops import InstructionOp
from ....dialect.registers import Register
from ...symbolic.linear import Value, low_of
from .calls import Call, Setting, ctrl_of, templates_of
from .evaluator import CoreId, GiveUp, Path, Reference
from .traits import traits_of
from .walker import Walker, yielded

_DECIDING = (arith.CmpiOp, arith.SelectOp, *scalars.DIVISIONS)

Inputs = Callable[[SSAValue | int], int]


class Issued(NamedTuple):
    call: Call
    references: tuple[Reference, ...]


class Loaded(NamedTuple):
    op: Operation
    at: Reference
    size: int


Event = Issued | Loaded


class Trace:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.registers: dict[Register, Setting] = {}
        self.is_whole = False
        self.fault: tuple[Operation, Problem] | None = None

    def copy(self) -> Self:
        raise AssertionError("a walk on numbers never splits")


class Recorder(Walker[Trace]):
    def __init__(self, kernel: KernelFunction, inputs: Inputs, *, may_skip: bool) -> None:
        """With `may_skip`, it leaves out the middle of loops whose passes all order alike."""
        super().__init__(kernel, 0)
        self._inputs, self._block = inputs, 0
        self._template, self._steers = templates_of(kernel), cache(_steers)
        self._calls: dict[Hashable, Call] = {}
        self._may_skip, self._traits = may_skip, cache(traits_of)
        self._loaded: dict[Reference, int] = {}
        self.used_inputs: dict[SSAValue | int, int] = {}
        """The number that each size, argument or load was given, if it steers the kernel."""
        self.empty_loops: dict[Operation, None] = {}
        """Those that were reached and made no iteration."""

    @property
    def used_scalars(self) -> bool:
        return any(isinstance(each, SSAValue) for each in self.used_inputs)

    def record(self, block: int, core: CoreId, steps: int) -> Trace:
        self._block, self.steps_left, self.calls, trace = block, steps, (), Trace()
        try:
            self.run(self.launch([core], trace))
        except GiveUp:
            return trace
        trace.is_whole = True
        return trace

    def input(self, value: SSAValue | int, low: int, high: int, at: Reference | None) -> int | None:
        if isinstance(value, SSAValue) and not self._steers(value):
            return None
        number = self._loaded.setdefault(at, self._inputs(value)) if at else self._inputs(value)
        self.used_inputs[value] = number if low <= number <= high else number % (high + 1)
        return self.used_inputs[value]

    def opaque(self, value: SSAValue, path: Path[Trace], low: int, high: int) -> Value:
        raise AssertionError("arithmetic on numbers is exact")

    def query(self, op: ops.QueryOp, path: Path[Trace]) -> int:
        return self._block if isinstance(op, ops.BlockIdxOp) else ctrl_of(path.state.registers)

    def require(self, op: Operation, path: Path[Trace], holds: Value, problem: Problem) -> None:
        if low_of(holds) < 0:
            path.state.fault = op, problem
            raise GiveUp(op, problem.message)

    def assert_in_bounds(self, op: AssertInBoundsOp, path: Path[Trace]) -> list[Path[Trace]]:
        index, size = path[op.index], path[op.size]
        self.require(op, path, min(index, size - 1 - index), op.violation(index, size))
        return [path]

    def load(self, op: memref.LoadOp, at: Reference, size: int, path: Path[Trace]) -> None:
        path.state.events.append(Loaded(op, at, size))

    def loop(self, op: scf.ForOp, path: Path[Trace]) -> list[Path[Trace]]:
        block, carried = op.body.block, [path[each] for each in op.iter_args]
        if not (indices := range(path[op.lb], path[op.ub], path[op.step])):
            self.empty_loops[op] = None
        for index in self._passes(op, indices):
            path.assign(block.args, [index, *carried])
            self.block(block, [path])
            carried = yielded(path, block)
        path.assign(op.results, carried)
        return [path]

    def _passes(self, op: scf.ForOp, indices: range) -> Iterable[int]:
        period, _, _, orders_alike = self._traits(op)
        kept = 2 * period
        if not (self._may_skip and orders_alike and indices[4 * kept :]):
            return indices
        resumed = (indices[-1] - indices[0]) // indices.step // period * period - period
        return [*indices[:kept], *indices[resumed:]]

    def issue(self, op: InstructionOp, path: Path[Trace]) -> list[Path[Trace]]:
        template, trace, core = self._template(op), path.state, path.cores[0]
        if core[0] not in op.instruction.runs_on:
            return [path]
        operands, registers = template.operands(path), template.captured(trace.registers)
        if self.used_inputs and op.instruction is SetPrequant:
            operands = (None,) * len(operands)
        key = op, core, operands, tuple(registers.values())
        if key not in self._calls:
            self._calls[key] = Call(template, operands, registers, core, self.kernel.cores)
        trace.events.append(Issued(self._calls[key], template.references(path)))
        trace.registers |= dict.fromkeys(op.instruction.sets, Setting(template, operands))
        return [path]


def _steers(value: SSAValue) -> bool:
    """Whether it is more than data for `set_prequant`."""
    seen, pending = {value}, [value]
    while pending:
        for use in pending.pop().uses:
            op = use.operation
            if isinstance(op, func.CallOp):
                onward = {callee_of(op).args[use.index]}
            elif isinstance(op, scalars.SCALAR_OPS) and not isinstance(op, _DECIDING):
                onward = set[SSAValue](op.results)
            elif isinstance(op, InstructionOp) and op.instruction is SetPrequant:
                continue
            else:
                return True
            pending += onward - seen
            seen |= onward
    return False
