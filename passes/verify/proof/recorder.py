"""Lists the calls that one core makes in a concrete run, where each input is a number."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from typing import NamedTuple, Self

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import Operation, SSAValue, Use

from ....dialect import ops, scalars
from ....dialect.analysis.affine import Value, low_of
from ....dialect.analysis.slicing import trace_forward
from ....dialect.assertions import AssertInBoundsOp
from ....dialect.diagnostics import Problem
from ....dialect.kernel import KernelFunction
from ....dialect.ops import InstructionOp
from ....dialect.target.instructions.copy_out_settings import SetPrequant
from ....dialect.target.registers import Register
from .calls import Call, Setting, ctrl_of, is_data, templates_of
from .evaluator import CoreId, GiveUp, MemrefValue, Path
from .traits import LoopTraits
from .walker import Walker, yielded

_DECIDING = (arith.CmpiOp, arith.SelectOp, *scalars.DIVISIONS)

Inputs = Callable[[SSAValue | int], int]


class Issued(NamedTuple):
    call: Call
    references: tuple[MemrefValue, ...]


class Loaded(NamedTuple):
    op: Operation
    at: MemrefValue
    size: int


class Iteration(NamedTuple):
    """The walk has jumped ahead in a loop, and goes on at this index, or after the loop."""

    loop: Operation
    position: int | None
    follows_a_gap: bool


Event = Issued | Loaded | Iteration


class CallTrace:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.registers: dict[Register, Setting] = {}
        self.is_whole = False
        self.fault: tuple[Operation, Problem] | None = None
        self.empty_loops: dict[Operation, None] = {}
        """The loops that were reached and made no iteration."""

    @property
    def issued(self) -> set[Operation]:
        return {each.call.template.op for each in self.events if isinstance(each, Issued)}

    def copy(self) -> Self:
        raise AssertionError("a concrete run never splits")


class Recorder(Walker[CallTrace]):
    def __init__(
        self, kernel: KernelFunction, inputs: Inputs, stops: Mapping[Operation, set[int]] | None
    ) -> None:
        """With `stops`, it leaves out the middle of loops whose iterations all order alike.

        In other long loops it then jumps to the indices that `stops` gives.
        """
        super().__init__(kernel, 0)
        self._inputs, self._block = inputs, 0
        self._template, self._steers = templates_of(kernel), cache(_steers)
        self._calls: dict[Hashable, Call] = {}
        self.may_skip, self._stops = stops is not None, stops or {}
        self._traits = cache(LoopTraits)
        self._loaded: dict[MemrefValue, int] = {}
        self.used_inputs: dict[SSAValue | int, int] = {}
        """The number that each size, argument or load was given, if it steers the kernel."""
        self.walks: list[CallTrace] = []

    @property
    def used_scalars(self) -> bool:
        return any(isinstance(each, SSAValue) for each in self.used_inputs)

    def record(self, block: int, core: CoreId, steps: int) -> CallTrace:
        self._block, self.steps_left, self.calls, trace = block, steps, (), CallTrace()
        self.walks.append(trace)
        try:
            self.run(self.launch([core], trace))
        except GiveUp:
            return trace
        trace.is_whole = True
        return trace

    def input(
        self, value: SSAValue | int, low: int, high: int, at: MemrefValue | None
    ) -> int | None:
        if isinstance(value, SSAValue) and not self._steers(value):
            return None
        number = self._loaded.setdefault(at, self._inputs(value)) if at else self._inputs(value)
        self.used_inputs[value] = number if low <= number <= high else number % (high + 1)
        return self.used_inputs[value]

    def opaque(self, value: SSAValue, path: Path[CallTrace], low: int, high: int) -> Value:
        raise AssertionError("arithmetic on numbers is exact")

    def query(self, op: ops.QueryOp, path: Path[CallTrace]) -> int:
        return self._block if isinstance(op, ops.BlockIdxOp) else ctrl_of(path.state.registers)

    def require(self, op: Operation, path: Path[CallTrace], holds: Value, problem: Problem) -> None:
        if low_of(holds) < 0:
            path.state.fault = op, problem
            raise GiveUp(op, problem.message)

    def assert_in_bounds(
        self, op: AssertInBoundsOp, path: Path[CallTrace]
    ) -> list[Path[CallTrace]]:
        index, size = path[op.index], path[op.size]
        self.require(op, path, min(index, size - 1 - index), op.violation(index, size))
        return [path]

    def load(self, op: memref.LoadOp, at: MemrefValue, size: int, path: Path[CallTrace]) -> None:
        path.state.events.append(Loaded(op, at, size))

    def loop(self, op: scf.ForOp, path: Path[CallTrace]) -> list[Path[CallTrace]]:
        block, carried = op.body.block, [path[each] for each in op.iter_args]
        if not (indices := range(path[op.lb], path[op.ub], path[op.step])):
            path.state.empty_loops[op] = None
        if self._jump_through(op, indices, path):
            return [path]
        for index in self._iterations(op, indices):
            path.assign(block.args, [index, *carried])
            self.block(block, [path])
            carried = yielded(path, block)
        path.assign(op.results, carried)
        return [path]

    def _jump_through(self, op: scf.ForOp, indices: range, path: Path[CallTrace]) -> bool:
        """Takes only the iterations around the loop's stops and its ends, if that is sound."""
        traits, block, events = self._traits(op), op.body.block, path.state.events
        if op not in self._stops or traits.orders_alike or not traits.can_be_entered_late:
            return False
        reach = traits.period + 1
        if not indices[4 * reach :]:
            return False
        stops = (indices[0], *self._stops[op], indices[-1])
        near = {stop + indices.step * e for stop in stops for e in range(-reach, reach + 1)}
        for index in sorted(each for each in near if each in indices):
            path.assign(block.args, [index])
            if index == indices[0] or index - indices.step in near:
                events.append(Iteration(op, index, follows_a_gap=False))
                self.block(block, [path])
                continue
            # Its transfers may have read stale registers. It only brings those up to date.
            first = len(events)
            self.block(block, [path])
            events[first:] = [
                each for each in events[first:] if isinstance(each, Issued) and not each.references
            ]
            events.append(Iteration(op, index, follows_a_gap=True))
        events.append(Iteration(op, None, follows_a_gap=False))
        return True

    def _iterations(self, op: scf.ForOp, indices: range) -> Iterable[int]:
        period = self._traits(op).period
        kept = 2 * period
        if not (self.may_skip and self._traits(op).orders_alike and indices[4 * kept :]):
            return indices
        resumed = (indices[-1] - indices[0]) // indices.step // period * period - period
        return [*indices[:kept], *indices[resumed:]]

    def issue(self, op: InstructionOp, path: Path[CallTrace]) -> list[Path[CallTrace]]:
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
    """Whether an input is more than data for `set_prequant` or a vector function."""

    def is_steering(use: Use) -> bool:
        if isinstance(op := use.operation, InstructionOp):
            names = (name for name, each in op.arguments.items() if each is op.operands[use.index])
            return op.instruction is not SetPrequant and not all(is_data(op, e) for e in names)
        return isinstance(op, _DECIDING) or not isinstance(op, (func.CallOp, *scalars.SCALAR_OPS))

    reached = trace_forward([value], stop=is_steering)
    return any(is_steering(use) for each in reached for use in each.uses)
