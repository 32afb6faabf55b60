"""Which values can change a kernel's time, and which of them tell two runs of a loop apart."""

import math
from collections.abc import Container, Generator, Iterable
from typing import NamedTuple, cast

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import ops, scalars
from ...dialect.analysis.slicing import sources_of
from ...dialect.arguments import Argument, constant_of
from ...dialect.attributes import pointer_of
from ...dialect.kernel import element_steps
from ...dialect.target.hardware import Space
from ...dialect.target.instructions.copy_out import CopyL0c
from ...dialect.target.operands import Pointer
from .steps import is_timed

Demand = dict[SSAValue, int]
"""Only a value's remainder by this number matters. With `WHOLE`, all of it does."""
WHOLE = 0

PURE = (*scalars.SCALAR_OPS, memref.SubviewOp, memref.CastOp, memref.DimOp)
_RING = (arith.AddiOp, arith.SubiOp, arith.MuliOp)


def pointers_in(op: ops.InstructionOp, space: Space) -> Generator[tuple[SSAValue, Argument]]:
    """Each pointer into `space`, and its offset."""
    arguments = op.arguments
    for each in op.instruction.pointers:
        value = cast(SSAValue, arguments[each.name])
        if cast(Pointer, pointer_of(value.type)).space is space:
            yield value, arguments.get(each.name + ops.OFFSET, 0)


def timed_operands(op: Operation) -> list[Argument]:
    """What decides the steps that `op` makes: all but addresses in GM."""
    match op:
        case scf.ForOp():
            return [op.lb, op.ub, op.step]
        case scf.IfOp():
            return [op.cond]
        case ops.InstructionOp() if is_timed(op.instruction):
            pointers = {each.name for each in op.instruction.pointers}
            named = op.arguments.items()
            plain = [each for name, each in named if name.removesuffix(ops.OFFSET) not in pointers]
            return [*plain, *(each for pair in pointers_in(op, Space.L0C) for each in pair)]
        case _:
            return []


def kernel_demand(operations: Iterable[Operation]) -> Demand:
    wanted: list[Argument] = []
    for op in operations:
        wanted += timed_operands(op)
        if isinstance(op, ops.InstructionOp):
            wanted += (each for pair in pointers_in(op, Space.GM) for each in pair)
    return _spread((each, WHOLE) for each in wanted)


def _spread(
    seeds: Iterable[tuple[Argument, int]], only: Container[SSAValue] | None = None
) -> Demand:
    """The demand on all that `seeds` are computed from, looking behind the values in `only`."""
    demand: Demand = {}
    pending = list(seeds)
    while pending:
        value, modulus = pending.pop()
        if isinstance(value, SSAValue):
            modulus = math.lcm(modulus, demand.get(value, 1))
            if demand.get(value) != modulus:
                demand[value] = modulus
                if only is None or value in only:
                    pending += _inputs(value, modulus)
    return demand


def _inputs(value: SSAValue, modulus: int) -> list[tuple[Argument, int]]:
    op = value.owner
    if isinstance(value, BlockArgument):
        is_index = value.index == 0 and isinstance(value.block.parent_op(), scf.ForOp)
        return [] if is_index else [(each, modulus) for each in sources_of(value)]
    if isinstance(op, scf.ForOp | scf.IfOp | func.CallOp):
        return [(each, modulus) for each in sources_of(value)]
    if isinstance(op, memref.DimOp):
        return [(op.index, WHOLE)]
    if isinstance(op, arith.RemUIOp | arith.RemSIOp | arith.AndIOp):
        constant = constant_of(op.rhs)
        if isinstance(constant, int) and constant > 0:
            is_mask = isinstance(op, arith.AndIOp)
            return [(op.lhs, 1 << constant.bit_length() if is_mask else constant)]
    keeps = isinstance(op, (*_RING, arith.IndexCastOp))
    return [(each, modulus if keeps else WHOLE) for each in cast(Operation, op).operands]


Term = tuple[int, tuple[SSAValue, ...]]
"""A number times a product of values. A memref stands for its offset."""


class Repeatable(NamedTuple):
    """Runs of the loop whose `inputs` agree make the same steps, at addresses moved by `shifts`."""

    invariants: list[Operation]
    """Ops inside the loop that can run before it."""
    inputs: Demand
    shifts: dict[ops.InstructionOp, list[Term]]
    """In elements, for each load from GM."""


def repeatable(loop: scf.ForOp, demand: Demand) -> Repeatable | None:
    """Nothing for a loop that may end a round, or whose body is not all in sight."""
    inside: set[SSAValue] = set()
    invariants: list[Operation] = []
    loads: list[ops.InstructionOp] = []
    wanted: list[Argument] = []
    for op in loop.walk():
        if isinstance(op, func.CallOp | ops.GetCtrlOp) or _copies_out(op):
            return None
        if isinstance(op, (*PURE, ops.QueryOp, memref.AllocOp, memref.AllocaOp)):
            # A guard in the loop may be all that keeps a divisor from zero.
            may_fault = isinstance(op, scalars.DIVISIONS) and not constant_of(op.operands[1])
            if inside.isdisjoint(op.operands) and not may_fault:
                invariants.append(op)
                continue
        inside.update(op.results, *(each.args for region in op.regions for each in region.blocks))
        wanted += timed_operands(op)
        if isinstance(op, ops.InstructionOp) and any(pointers_in(op, Space.GM)):
            loads.append(op)

    arrays: list[SSAValue] = []

    def terms(value: Argument, factor: int, others: tuple[SSAValue, ...] = ()) -> list[Term]:
        """The part of an address that is the same in every pass. The rest becomes `wanted`."""
        if not isinstance(value, SSAValue):
            return []
        if value not in inside:
            arrays.extend([value] if pointer_of(value.type) else [])
            return [(factor, (value, *others))]
        match op := value.owner:
            case arith.AddiOp() | arith.SubiOp():
                sign = 1 if isinstance(op, arith.AddiOp) else -1
                return terms(op.lhs, factor, others) + terms(op.rhs, sign * factor, others)
            case arith.MuliOp() if not inside.issuperset(op.operands):
                moving, fixed = (op.lhs, op.rhs) if op.lhs in inside else (op.rhs, op.lhs)
                wanted.append(fixed)
                return terms(moving, factor, (fixed, *others))
            case memref.CastOp():
                return terms(op.source, 1)
            case memref.SubviewOp():
                moves = (
                    term for index, stride in element_steps(op) for term in terms(index, stride)
                )
                return [*terms(op.source, 1), *moves]
            case _:
                wanted.append(value)
                return []

    shifts = {
        op: [term for pair in pointers_in(op, Space.GM) for each in pair for term in terms(each, 1)]
        for op in loads
    }
    seeds = [(each, WHOLE) for each in wanted] + [(each, 1) for each in arrays]
    seeds += [(each, demand[each]) for each in loop.results if each in demand]
    inputs = {
        value: modulus
        for value, modulus in _spread(seeds, inside).items()
        if value not in inside and constant_of(value) is None
    }
    return Repeatable(invariants, inputs, shifts)


def _copies_out(op: Operation) -> bool:
    if not isinstance(op, ops.InstructionOp) or not op.instruction.pointers:
        return False
    destination = cast(SSAValue, op.arguments[op.instruction.pointers[0].name])
    return (
        op.instruction is CopyL0c or cast(Pointer, pointer_of(destination.type)).space is Space.GM
    )
