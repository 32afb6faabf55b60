"""Hoists register settings out of loops, and removes those that change nothing."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects import func, scf
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.analysis.cores import core_kinds
from ...dialect.analysis.reaching import Setters, reaching_settings, setters
from ...dialect.instruction_ops import SetL0cCopyConfigOp
from ...dialect.kernel import KernelFunction
from ...dialect.op_kinds import of_kind, ops_under
from ...dialect.ops import GetCtrlOp, InstructionOp
from ...dialect.target.hardware import CoreKind
from ...dialect.target.hazards import LASTING_MODES
from ...dialect.target.quant import float_bits
from ...dialect.target.registers import CTRL_FIELDS, Register
from ..verify.check import InstructionPass


@dataclass(frozen=True)
class PlaceSettingsPass(InstructionPass):
    """Move each register setting out of the loops that keep it, and erase redundant settings.

    A setting leaves a loop if every read of the register in the loop sees that same value, and no
    read after the loop sees it. A setting is redundant if the register holds its value on every
    path to it. Calls that set several registers, or do more than set one, stay where they are.
    """

    name = "ascend-place-settings"

    def apply_to_kernel(self, kernel: KernelFunction) -> None:
        # Until the kernel is split, it may hold calls for a kind of core that it does not have.
        calls = (op.instruction for op in of_kind(InstructionOp, kernel.walk()))
        needed = (each.runs_on[0] for each in calls if len(each.runs_on) == 1)
        cores = list(dict.fromkeys([*core_kinds(kernel), *needed]))
        _hoist(kernel, cores)
        _erase_redundant(kernel, cores)


class _Read(NamedTuple):
    """An op that reads a register, and the settings that may reach it."""

    op: Operation
    reaching: Setters


def _erase_redundant(kernel: KernelFunction, cores: list[CoreKind]) -> None:
    states = [reaching_settings(kernel, core) for core in cores]
    for op in _movable_setters(kernel):
        (register,), value = op.registers_written, _value_set(op)
        earlier = [each for state in states if op in state for each in setters(state[op], register)]
        if earlier and all(each and _value_set(each) == value for each in earlier):
            Rewriter.erase_op(op)


def _value_set(op: InstructionOp) -> Hashable:
    """A key that is equal for two settings that leave the same value in their register."""
    # The two zeros are equal as floats, but not as scales.
    values = ((k, float_bits(v) if isinstance(v, float) else v) for k, v in op.arguments.items())
    return op.instruction, frozenset(values)


def _movable_setters(kernel: KernelFunction) -> list[InstructionOp]:
    """The ops that set one register, and do nothing else."""
    return [
        op
        for op in of_kind(InstructionOp, ops_under(kernel.function))
        if len(op.registers_written) == 1
        if not isinstance(op, SetL0cCopyConfigOp) or op.is_clean_unit_flag is False
    ]


def _registers_read(op: Operation) -> Iterable[Register]:
    """A return counts as reading the modes that outlast the kernel."""
    if isinstance(op, InstructionOp):
        return op.registers_read
    return CTRL_FIELDS if isinstance(op, GetCtrlOp) else LASTING_MODES


def _hoist(kernel: KernelFunction, cores: list[CoreKind]) -> None:
    reads: dict[Register, list[_Read]] = defaultdict(list)
    writers: dict[Register, list[InstructionOp]] = defaultdict(list)
    for core in cores:
        for op, state in reaching_settings(kernel, core).items():
            for register in _registers_read(op):
                reads[register].append(_Read(op, setters(state, register)))
            if isinstance(op, InstructionOp):
                for register in op.registers_written:
                    writers[register].append(op)
    moves: dict[tuple[Operation, Register], list[InstructionOp]] = defaultdict(list)
    for op in _movable_setters(kernel):
        (register,), outermost = op.registers_written, None
        loop = op.parent_op()
        while isinstance(loop, scf.ForOp):
            inside = {each for each in writers[register] if loop.is_ancestor(each)}
            if not _can_leave(loop, op, inside, reads[register]):
                break
            outermost, loop = loop, loop.parent_op()
        if outermost:
            moves[outermost, register].append(op)
    for (loop, _), (op, *repeats) in moves.items():
        op.detach()
        Rewriter.insert_op(op, InsertPoint.before(loop))
        for each in repeats:
            Rewriter.erase_op(each)


def _can_leave(
    loop: scf.ForOp, setter: InstructionOp, inside: set[InstructionOp], reads: list[_Read]
) -> bool:
    """Whether every read in the loop sees this setting's value, and no read outside it does.

    `inside` holds the loop's settings of the same register.
    """
    value = _value_set(setter)
    return (
        all(_value_set(each) == value for each in inside)
        and not any(_is_defined_in(loop, each) for each in setter.operands)
        and all(
            reaching <= inside if loop.is_ancestor(op) else reaching.isdisjoint(inside)
            for op, reaching in reads
        )
        and not of_kind(func.CallOp, ops_under(loop))
    )


def _is_defined_in(loop: scf.ForOp, value: SSAValue) -> bool:
    return loop.is_ancestor(value.owner)
