"""Which values can change a kernel's time, and which of them tell two runs of a loop apart."""

import math
from collections.abc import Container, Generator, Iterable
from typing import NamedTuple, cast

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import ops, scalars
from ...dialect.analysis import affine
from ...dialect.analysis.slicing import closure, sources_of
from ...dialect.arguments import Argument, constant_of
from ...dialect.attributes import pointer_of
from ...dialect.kernel import element_steps
from ...dialect.target.hardware import Space
from ...dialect.target.instructions.copy_out import CopyL0c
from ...dialect.target.instructions.vector import VectorFunction
from ...dialect.target.operands import Pointer
from .steps import is_timed

Demand = dict[SSAValue, int]
"""For each value that matters, a modulus: only the remainder counts, or with `WHOLE` all of it."""
WHOLE = 0
_Need = tuple[SSAValue, int]
"""One entry of a `Demand`."""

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
    """The operands that decide which steps `op` makes: all but addresses in GM."""
    match op:
        case scf.ForOp():
            return [op.lb, op.ub, op.step]
        case scf.IfOp():
            return [op.cond]
        case ops.InstructionOp() if is_timed(op.instruction):
            # All of a vector function's inputs are data, its scalars too.
            inputs = op.instruction.inputs if issubclass(op.instruction, VectorFunction) else ()
            pointers = {each.name for each in (*op.instruction.pointers, *inputs)}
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
    """The demand on all that `seeds` are computed from, following just the values in `only`."""

    def step(need: _Need) -> Iterable[_Need]:
        return _inputs(*need) if only is None or need[0] in only else ()

    demand: Demand = {}
    starts = ((value, modulus) for value, modulus in seeds if isinstance(value, SSAValue))
    for value, modulus in closure(starts, step):
        demand[value] = math.lcm(modulus, demand.get(value, 1))
    return demand


def _inputs(value: SSAValue, modulus: int) -> list[_Need]:
    """What is needed of other values, to know `value` modulo `modulus`."""
    op = value.owner
    if isinstance(value, BlockArgument) or isinstance(op, scf.ForOp | scf.IfOp | func.CallOp):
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


class Repeatable(NamedTuple):
    """Runs of the loop whose `inputs` agree make the same steps, at addresses moved by `shifts`."""

    invariants: list[Operation]
    """Ops inside the loop that can run before it."""
    inputs: Demand
    shifts: dict[ops.InstructionOp, affine.Value]
    """For each load from GM, the loop-invariant part of its address, in elements."""
    unknowns: dict[affine.Atom, SSAValue]
    """The value behind each unknown of `shifts`. A memref stands for its offset."""


def repeatable(loop: scf.ForOp, demand: Demand) -> Repeatable | None:
    """None if the loop stores a result, which may end a round, calls a function or reads CTRL."""
    inside: set[SSAValue] = set()
    invariants: list[Operation] = []
    loads: list[ops.InstructionOp] = []
    wanted: list[Argument] = []
    for op in loop.walk():
        if isinstance(op.parent_op(), ops.InstructionOp):
            continue  # It is arithmetic on the lanes of a vector function.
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

    outer: dict[SSAValue, affine.Value] = {}

    def invariant_part(value: Argument) -> affine.Value:
        """The terms of an address that no iteration changes. The others join `wanted`."""
        if not isinstance(value, SSAValue):
            return 0
        if value not in inside:
            return outer.setdefault(value, affine.unknown(-(2**63), 2**63))
        match op := value.owner:
            case arith.AddiOp():
                return invariant_part(op.lhs) + invariant_part(op.rhs)
            case arith.SubiOp():
                return invariant_part(op.lhs) - invariant_part(op.rhs)
            case arith.MuliOp() if not inside.issuperset(op.operands):
                wanted.append(op.rhs if op.lhs in inside else op.lhs)  # It scales the other terms.
                return invariant_part(op.lhs) * invariant_part(op.rhs)
            case memref.CastOp():
                return invariant_part(op.source)
            case memref.SubviewOp():
                moves = (invariant_part(index) * stride for index, stride in element_steps(op))
                return invariant_part(op.source) + sum(moves)
            case _:
                wanted.append(value)
                return 0

    shifts = {
        op: sum(invariant_part(each) for pair in pointers_in(op, Space.GM) for each in pair)
        for op in loads
    }
    unknowns = {atom: value for value, each in outer.items() for atom in affine.unknowns_of(each)}
    arrays = [each for each in outer if pointer_of(each.type)]
    seeds = [(each, WHOLE) for each in wanted] + [(each, 1) for each in arrays]
    seeds += [(each, demand[each]) for each in loop.results if each in demand]
    inputs = {
        value: modulus
        for value, modulus in _spread(seeds, inside).items()
        if value not in inside and constant_of(value) is None
    }
    return Repeatable(invariants, inputs, shifts, unknowns)


def _copies_out(op: Operation) -> bool:
    if not isinstance(op, ops.InstructionOp) or not op.instruction.pointers:
        return False
    destination = cast(SSAValue, op.arguments[op.instruction.pointers[0].name])
    return (
        op.instruction is CopyL0c or cast(Pointer, pointer_of(destination.type)).space is Space.GM
    )
