"""Settings that no call reads."""

from collections.abc import Generator
from contextlib import suppress

from xdsl.dialects.builtin import ModuleOp

from ...dialect.analysis.cores import core_kinds
from ...dialect.analysis.reaching import State, reaching_settings, setters
from ...dialect.diagnostics import Kind, Severity
from ...dialect.kernel import KernelFunction, kernels_of
from ...dialect.ops import GetCtrlOp, InstructionOp
from ...dialect.target.hardware import CoreKind
from ...dialect.target.hazards import REGISTERS_AT_LAUNCH
from ...dialect.target.instructions import INSTRUCTIONS
from ...dialect.target.instructions.copy_loops import SetLoopSize
from ...dialect.target.instructions.copy_out_settings import SetL0cCopyConfig
from ...dialect.target.operands import Undecided
from ...dialect.target.registers import CTRL_AT_LAUNCH, CTRL_FIELDS, Register
from .ops import Findings

UNUSED_SETTING = Kind("unused-setting", Severity.WARNING, "No call reads what a setter sets.")

_AT_LAUNCH = {**CTRL_AT_LAUNCH, **REGISTERS_AT_LAUNCH}
_READABLE = {capture.register for each in INSTRUCTIONS.values() for capture in each.captures}


def unused_settings(module: ModuleOp) -> Findings:
    settings: dict[InstructionOp, None] = {}
    used: set[InstructionOp | None] = set()
    for kernel in kernels_of(module):
        for core in core_kinds(kernel):
            for op, state in reaching_settings(kernel, core).items():
                if isinstance(op, GetCtrlOp):
                    used.update(*(setters(state, each) for each in CTRL_FIELDS))
                elif not isinstance(op, InstructionOp):
                    continue
                elif op.instruction.sets:
                    settings[op] = None
                elif op.instruction.captures:
                    used.update(*(setters(state, each) for each in _reads(op, core, kernel, state)))
    for op in settings:
        if op not in used and _exists_to_be_read(op):
            fix = "remove it, or follow it with a call in a mode that reads it"
            yield op, UNUSED_SETTING(f"nothing uses this {op.name}", fix)


def _reads(
    op: InstructionOp, core: CoreKind, kernel: KernelFunction, state: State
) -> Generator[Register]:
    """The registers that the op may read. One register can decide that for another."""
    call = op.known_call()
    certain: dict[Register, object] = {}
    for register in call.reads():
        setter, *others = setters(state, register)
        with suppress(Undecided):
            values = setter.known_call().settings() if setter else _AT_LAUNCH
            if not others and register in values:
                certain[register] = values[register]
    yield from call.issued(core, kernel.cores, certain).reads()


def _exists_to_be_read(op: InstructionOp) -> bool:
    """Whether the setter is useless unread: it neither restores a mode nor does more."""
    call = op.known_call()
    try:
        if isinstance(call, SetLoopSize):
            return call.loops
        if isinstance(call, SetL0cCopyConfig):
            return not call.is_clean_unit_flag
        changed = {each for each, value in call.settings().items() if value != _AT_LAUNCH.get(each)}
    except Undecided:
        return False
    return not changed.isdisjoint(_READABLE)
