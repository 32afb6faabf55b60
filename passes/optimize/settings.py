"""Places settings: out of the loops that keep them, and not where they hold already."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import cast

from xdsl.dialects import func, scf
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.analysis.cores import core_kinds
from ...dialect.analysis.reaching import reaching_settings, setters
from ...dialect.kernel import KernelFunction
from ...dialect.ops import GetCtrlOp, InstructionOp
from ...dialect.target.hazards import LASTING_MODES
from ...dialect.target.quant import float_bits
from ...dialect.target.registers import CTRL_FIELDS, Register


def place_settings(kernel: KernelFunction) -> None:
    _hoist(kernel)
    states = [reaching_settings(kernel, core) for core in core_kinds(kernel)]
    for op in _movable_setters(kernel):
        (register,), meaning = op.instruction.sets, _meaning(op)
        earlier = [each for state in states if op in state for each in setters(state[op], register)]
        if earlier and all(each and _meaning(each) == meaning for each in earlier):
            Rewriter.erase_op(op)


def _meaning(op: InstructionOp) -> Hashable:
    # The two zeros are equal as floats, but not as scales.
    values = ((k, float_bits(v) if isinstance(v, float) else v) for k, v in op.arguments.items())
    return op.instruction, frozenset(values)


def _movable_setters(kernel: KernelFunction) -> list[InstructionOp]:
    """Those that set one register, and do nothing else."""
    return [
        op
        for op in kernel.function.walk()
        if isinstance(op, InstructionOp) and len(op.instruction.sets) == 1
        if op.arguments.get("is_clean_unit_flag", False) is False
    ]


def _reads(op: Operation) -> Iterable[Register]:
    if isinstance(op, InstructionOp):
        return op.known_call().reads() if op.instruction.captures else ()
    return CTRL_FIELDS if isinstance(op, GetCtrlOp) else LASTING_MODES


def _hoist(kernel: KernelFunction) -> None:
    sources: dict[Register, list[tuple[Operation, frozenset[InstructionOp | None]]]] = defaultdict(
        list
    )
    writers: dict[Register, list[InstructionOp]] = defaultdict(list)
    for core in core_kinds(kernel):
        for op, state in reaching_settings(kernel, core).items():
            for register in _reads(op):
                sources[register].append((op, setters(state, register)))
            for register in op.instruction.sets if isinstance(op, InstructionOp) else ():
                writers[register].append(cast(InstructionOp, op))
    movable, moves = (
        _movable_setters(kernel),
        dict[tuple[Operation, Register], list[InstructionOp]](),
    )
    for op in movable:
        (register,), target = op.instruction.sets, None
        loop = op.parent_op()
        while isinstance(loop, scf.ForOp):
            inside = {each for each in writers[register] if loop.is_ancestor(each)}
            if not _keeps(loop, op, inside, sources[register]):
                break
            target, loop = loop, loop.parent_op()
        if target:
            moves.setdefault((target, register), []).append(op)
    for (loop, _), (op, *repeats) in moves.items():
        op.detach()
        Rewriter.insert_op(op, InsertPoint.before(loop))
        for each in repeats:
            Rewriter.erase_op(each)


def _keeps(
    loop: scf.ForOp,
    setter: InstructionOp,
    inside: set[InstructionOp],
    readers: list[tuple[Operation, frozenset[InstructionOp | None]]],
) -> bool:
    """Whether all that is read in the loop is this setting, and nothing after the loop reads it."""
    meaning = _meaning(setter)
    return (
        all(_meaning(each) == meaning for each in inside)
        and not any(_is_defined_in(loop, each) for each in setter.operands)
        and all(
            reaching <= inside if loop.is_ancestor(op) else reaching.isdisjoint(inside)
            for op, reaching in readers
        )
        and not any(isinstance(each, func.CallOp) for each in loop.walk())
    )


def _is_defined_in(loop: scf.ForOp, value: SSAValue) -> bool:
    return loop.is_ancestor(value.owner)
