"""Turns a verified kernel into closures, once, which issue its calls to a core."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import singledispatchmethod
from typing import Any, Generic, Protocol, TypeVar, cast

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import Block, Operation, SSAValue

from ..dialect import faults, ops, scalars
from ..dialect.analysis.slicing import callee_of
from ..dialect.arguments import Argument, constant_of
from ..dialect.assertions import InBoundsOp, RequireOp
from ..dialect.attributes import pointer_of
from ..dialect.diagnostics import Location, Report
from ..dialect.kernel import Allocation, KernelFunction, element_steps
from ..dialect.launch_plan import Stop
from ..dialect.ops import OFFSET, location_of
from ..dialect.target import hazards
from ..dialect.target.hardware import CoreKind
from ..dialect.target.instruction import Instruction
from ..dialect.target.operands import Pointer, Real, operand_value
from .machine import Address, on_chip_array
from .machine.memory import Bytes

Closure = Callable[[], object]
Issuer = Callable[[Instruction, tuple[Address, ...]], object]

MAX_ITERATIONS = 10**8


class _Identity(Protocol):
    """The properties of its core that a kernel can query."""

    block: int
    kind: CoreKind
    sub_block: int

    @property
    def ctrl(self) -> int: ...


AnyCore = TypeVar("AnyCore", bound=_Identity)


def _getter(slots: Sequence[int]) -> Callable[[list[Any]], tuple[Any, ...]]:
    """Like `itemgetter`, but it gives a tuple for any number of slots."""
    if len(slots) > 1:
        return operator.itemgetter(*slots)
    if not slots:
        return lambda _: ()
    (slot,) = slots
    return lambda values: (values[slot],)


class Program(Generic[AnyCore]):
    """Each SSA value has a slot in `values`. A memref is an array and a count of elements."""

    core: AnyCore

    def __init__(
        self, kernel: KernelFunction, sizes: Mapping[str, int], report: Report, max_iterations: int
    ) -> None:
        self._kernel, self._sizes, self._report = kernel, sizes, report
        self.values: list[Any] = []
        self._slots: dict[SSAValue, int] = {}
        self._functions: dict[func.FuncOp, Closure] = {}
        self._iterations_left = self._max_iterations = max_iterations

    def slot(self, value: Argument) -> int:
        if isinstance(value, SSAValue) and value in self._slots:
            return self._slots[value]
        self.values.append(constant_of(value))
        if isinstance(value, SSAValue):
            self._slots[value] = len(self.values) - 1
        return len(self.values) - 1

    def block(self, block: Block) -> Closure:
        steps = [step for op in block.ops if (step := self.closure(op))]

        def run() -> None:
            for step in steps:
                step()

        return run

    def closure(self, op: Operation) -> Closure | None:
        return self._step(op)

    def issuer(self, op: ops.InstructionOp) -> Issuer:
        """The function that issues the op's calls."""
        raise NotImplementedError

    def read_scalar(self, address: Address, size: int, location: Location) -> Bytes:
        raise NotImplementedError

    def _assign(self, targets: Sequence[SSAValue], sources: Sequence[SSAValue]) -> Closure:
        values, to, of = self.values, [*map(self.slot, targets)], [*map(self.slot, sources)]
        read = _getter(of)

        def run() -> None:
            for slot, value in zip(to, read(values), strict=True):
                values[slot] = value

        return run if to else lambda: None

    def _compute(
        self, op: Operation, function: Callable[..., object], *inputs: Argument
    ) -> Closure:
        values, result, slots = self.values, self.slot(op.results[0]), [*map(self.slot, inputs)]
        given = _getter(slots)

        def run() -> None:
            values[result] = function(*given(values))

        return run

    @singledispatchmethod
    def _step(self, op: Operation) -> Closure | None:
        if type(op) in scalars.FLOAT_BINARY:
            return self._compute(op, scalars.float_function(op), *op.operands)
        if isinstance(op, scalars.CASTS):
            return self._compute(op, scalars.cast_function(op), *op.operands)
        values, compute = self.values, scalars.binary_function(op)
        result, left, right = map(self.slot, (*op.results, *op.operands))

        def run() -> None:
            try:
                values[result] = compute(values[left], values[right])
            except ZeroDivisionError:
                raise Stop(op, hazards.division_by_zero()) from None

        return run

    @_step.register
    def _(self, op: arith.ConstantOp | scf.YieldOp | func.ReturnOp) -> None:
        """Slots start with their constants, and the enclosing op reads what is yielded."""

    @_step.register
    def _(self, op: RequireOp) -> None:
        """A requirement needs no closure: `plan_launches` has tested it."""

    @_step.register
    def _(self, op: InBoundsOp) -> Closure:
        values, operands = self.values, _getter([*map(self.slot, op.operands)])

        def run() -> None:
            index, size = operands(values)
            if not 0 <= index < size:
                raise Stop(op, op.violation(index, size))

        return run

    @_step.register
    def _(self, op: arith.SelectOp) -> Closure:
        def select(condition: int, chosen: object, other: object) -> object:
            return chosen if condition else other

        return self._compute(op, select, *op.operands)

    @_step.register
    def _(self, op: ops.QueryOp) -> Closure:
        answers: dict[type[ops.QueryOp], Callable[[], int]] = {
            ops.BlockIdxOp: lambda: self.core.block,
            ops.BlockNumOp: lambda: self._kernel.blocks,
            ops.SubBlockIdOp: lambda: self.core.sub_block,
            ops.IsAicOp: lambda: self.core.kind is CoreKind.AIC,
            ops.IsAivOp: lambda: self.core.kind is CoreKind.AIV,
            ops.GetCtrlOp: lambda: self.core.ctrl,
        }
        return self._compute(op, answers[type(op)])

    @_step.register
    def _(self, op: Allocation) -> None:
        buffer = self._kernel.buffers[op.results[0]]
        space, location = buffer.pointer.space, location_of(op)
        array = on_chip_array(buffer.name, space, buffer.address, buffer.size, location)
        self.values[self.slot(op.results[0])] = array, 0

    @_step.register
    def _(self, op: memref.CastOp) -> Closure:
        return self._assign(op.results, op.operands)

    @_step.register
    def _(self, op: memref.DimOp) -> Closure:
        shape = next(each.shape for each in self._kernel.parameters if each.value is op.source)
        sizes = [self._sizes[each] if isinstance(each, str) else each for each in shape]
        return self._compute(op, sizes.__getitem__, op.index)

    @_step.register
    def _(self, op: memref.SubviewOp | memref.LoadOp) -> Closure:
        steps = element_steps(op)
        element, location = cast(Pointer, pointer_of(op.operands[0].type)).element, location_of(op)

        def moved(base: Address, *indices: int) -> Address:
            offset = sum(index * stride for index, (_, stride) in zip(indices, steps, strict=True))
            return base[0], base[1] + offset

        def load(base: Address, *indices: int) -> int | float:
            (array, offset), size = moved(base, *indices), element.bytes()
            data = self.read_scalar((array, offset * size), size, location)
            return data.view(element.dtype_name).item()

        def subview(base: Address, *indices: int) -> Address:
            array, offset = moved(base, *indices)
            if offset * element.bits % 8:
                self._report.add(location, hazards.half_byte("the subview"), repeats=True)
                return array, offset - 1
            return array, offset

        function = load if isinstance(op, memref.LoadOp) else subview
        return self._compute(op, function, op.operands[0], *(index for index, _ in steps))

    @_step.register
    def _(self, op: scf.IfOp) -> Closure:
        def arm(block: Block | None) -> Closure:
            if block is None or block.last_op is None:
                return lambda: None
            body, leave = self.block(block), self._assign(op.results, block.last_op.operands)
            return (lambda: (body(), leave())[1]) if op.results else body

        values, condition = self.values, self.slot(op.cond)
        then, otherwise = arm(op.true_region.first_block), arm(op.false_region.first_block)
        return lambda: then() if values[condition] else otherwise()

    @_step.register
    def _(self, op: scf.ForOp) -> Closure:
        block, values = op.body.block, self.values
        index, carried = self.slot(block.args[0]), block.args[1:]
        bounds = _getter([*map(self.slot, (op.lb, op.ub, op.step))])
        enter, leave = self._assign(carried, op.iter_args), self._assign(op.results, carried)
        body, carry = self.block(block), self._assign(carried, cast(Any, block.last_op).operands)

        def run() -> None:
            start, stop, step = bounds(values)
            if step <= 0:
                raise Stop(op, hazards.bad_step(step))
            trips = max(0, -((start - stop) // step))
            if start + trips * step >= 2**63:
                raise Stop(op, hazards.counter_overflow())
            self._iterations_left -= trips
            if self._iterations_left < 0:
                message = f"the kernel's loops run more than {self._max_iterations} iterations"
                raise Stop(op, faults.LIMIT(message, "run a smaller problem, or larger tiles"))
            enter()
            for values[index] in range(start, stop, step):
                body()
                if carried:
                    carry()
            leave()

        return run

    @_step.register
    def _(self, op: func.CallOp) -> Closure:
        callee = callee_of(op)
        block = callee.body.block
        if callee not in self._functions:
            self._functions[callee] = self.block(block)
        enter, body = self._assign(block.args, op.arguments), self._functions[callee]
        leave = self._assign(op.results, cast(Any, block.last_op).operands)
        return lambda: (enter(), body(), leave())[2]

    @_step.register
    def _(self, op: ops.InstructionOp) -> Closure:
        values, issue, arguments = self.values, self.issuer(op), op.arguments
        known = op.known_call()
        operands = [each for name, each in known.operands.items() if name not in vars(known)]
        read = _getter([self.slot(arguments[each.name]) for each in operands])
        pointers = [
            self.address(op, each.name, arguments.get(each.name + OFFSET, 0))
            for each in known.pointers
        ]
        if not operands and not pointers:
            return lambda: issue(known, ())
        calls: dict[object, Instruction] = {}
        has_floats = any(isinstance(each, Real) for each in operands)

        def run() -> None:
            given = read(values)
            # The two zeros are equal as floats, but not as scales.
            key = repr(given) if has_floats else given
            if (call := calls.get(key)) is None:
                named = zip(operands, given, strict=True)
                run_time = {each.name: operand_value(each, value) for each, value in named}
                call = calls[key] = known.partly_known(vars(known) | run_time)
            issue(call, tuple(map(operator.call, pointers)) if pointers else ())

        return run

    def address(self, op: ops.InstructionOp, name: str, offset: Argument) -> Callable[[], Address]:
        value = cast(SSAValue, op.arguments[name])
        values, base, added = self.values, self.slot(value), self.slot(offset)
        bits = cast(Pointer, pointer_of(value.type)).element.bits

        def address() -> Address:
            array, elements = values[base]
            in_bits = (elements + values[added]) * bits
            if in_bits % 8:
                self._report.add(location_of(op), hazards.half_byte(name), repeats=True)
            return array, in_bits // 8

        return address
