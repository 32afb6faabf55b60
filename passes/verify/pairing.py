"""Each register that a call reads is set on every path, to something that suits the call."""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from xdsl.dialects.builtin import ModuleOp

from ...dialect import faults
from ...dialect.diagnostics import Kind, Note, Problem, Severity
from ...dialect.hardware import CoreKind, Cores
from ...dialect.instructions import INSTRUCTIONS
from ...dialect.instructions.copy_out_settings import SetL0cCopyConfig
from ...dialect.instructions.loads_to_l1 import SetGm2l1LoopSize
from ...dialect.kernel import kernels_of
from ...dialect.operands import Undecided
from ...dialect.ops import InstructionOp, location_of
from ...dialect.registers import CTRL_AT_LAUNCH, CTRL_FIELDS, Register
from ..cores import core_kinds
from ..reaching import State, reaching_settings, setters
from .check import Check, Findings
from .ops import note

UNUSED_SETTING = Kind("unused-setting", Severity.WARNING, "No call reads what a setter sets.")

_AT_LAUNCH: dict[Register, object] = {**CTRL_AT_LAUNCH, Register.LOOP_SIZE: SetGm2l1LoopSize()}
_READABLE = {capture.register for each in INSTRUCTIONS.values() for capture in each.captures}

Values = Mapping[Register, object]


@dataclass(frozen=True)
class PairingPass(Check):
    """Pair each call with the settings that reach it, on each kind of core."""

    name = "ascend-verify-pairing"

    def findings(self, module: ModuleOp) -> Findings:
        values = cache(_values)
        settings: dict[InstructionOp, None] = {}
        used: set[InstructionOp | None] = set()
        for kernel in kernels_of(module):
            for core in core_kinds(kernel):
                for op, state in reaching_settings(kernel, core).items():
                    if not isinstance(op, InstructionOp):
                        used.update(*(setters(state, each) for each in CTRL_FIELDS))
                        continue
                    if op.instruction.sets:
                        settings[op] = None
                    if op.instruction.captures:
                        reader = _Reader(op, core, kernel.cores, state, values)
                        used.update(*(setters(state, each) for each in reader.reads))
                        yield from ((op, problem) for problem in reader.problems())
        for op in settings:
            if op not in used and _exists_to_be_read(op):
                problem = UNUSED_SETTING(
                    f"nothing uses this {op.name}",
                    "remove it, or follow it with a call in a mode that reads it",
                )
                yield op, problem


def _values(setter: InstructionOp | None) -> Values:
    """What it puts in its registers, as far as constants tell."""
    if setter is None:
        return _AT_LAUNCH
    call = setter.known_call()
    # A bad value has its own error; it should not also fail each call that it reaches.
    if all(each.kind.severity is not Severity.ERROR for each in call.problems()):
        with suppress(Undecided):
            return call.settings()
    return {}


def _exists_to_be_read(op: InstructionOp) -> bool:
    """Not so for a setter that restores the state at launch, or also does something else."""
    call = op.known_call()
    try:
        if isinstance(call, SetGm2l1LoopSize):
            return call.loops
        if isinstance(call, SetL0cCopyConfig):
            return not call.is_clean_unit_flag
        changed = {each for each, value in call.settings().items() if value != _AT_LAUNCH.get(each)}
    except Undecided:
        return False
    return not changed.isdisjoint(_READABLE)


class _Reader:
    """One call, tried with each setting that reaches it.

    One register varies at a time. Those with several settings are otherwise left unknown, since
    two settings that each reach the call need not reach it together.
    """

    def __init__(
        self,
        op: InstructionOp,
        core: CoreKind,
        cores: Cores,
        state: State,
        values: Callable[[InstructionOp | None], Values],
    ) -> None:
        call = op.known_call()
        self._op, self._issued = op, partial(call.issued, core, cores)
        self._options = {
            register: {
                setter: {register: value[register]} if register in (value := values(setter)) else {}
                for setter in _in_order(setters(state, register))
            }
            for register in call.reads()
        }
        self._certain: dict[Register, object] = {}
        for options in self._options.values():
            if len(options) == 1:
                self._certain.update(*options.values())
        self.reads = list(self._options)
        for options in self._options.values():
            calls = [self._issued(self._certain | each) for each in options.values()]
            possible = {register for call in calls for register in call.reads()}
            self.reads = [register for register in self.reads if register in possible]

    def problems(self) -> Generator[Problem]:
        causes: dict[Problem, list[Note]] = {}
        regardless = self._problems({})
        for register in self.reads:
            options = self._options[register]
            if None in options and (problem := self._unset(register)):
                yield problem
            others = {each: value for each, value in self._certain.items() if each is not register}
            for setter, value in options.items():
                for problem in self._problems(others | value):
                    if problem not in regardless and problem not in self._problems(others):
                        notes = causes.setdefault(problem, [])
                        notes += [note(setter, f"this sets {register.holds}")] if setter else []
        for problem, notes in causes.items():
            yield problem._replace(notes=tuple(notes))

    def _problems(self, registers: Values) -> list[Problem]:
        return list(self._issued(registers).problems())

    def _unset(self, register: Register) -> Problem | None:
        some = [each for each in self._options[register] if each]
        notes = [note(each, "set here, but not on every path") for each in some]
        reads = f"{self._op.name} reads {register.holds}, which "
        reads += "some paths do not set" if some else "nothing has set"
        if register not in _AT_LAUNCH:
            fix = f"put ascend.{register.setter} before it"
            fix += ", outside any branch, and any loop that may not run" if some else ""
            return faults.UNSET_REGISTER(reads, fix, *notes)
        if register in CTRL_FIELDS and register is not Register.KEEP_INF_NAN:
            fix = "start the kernel with ascend.init; the kernel before it may leave a mode on"
            return faults.NO_INIT(reads, fix, *notes)
        return None


def _in_order(ops: Iterable[InstructionOp | None]) -> list[InstructionOp | None]:
    return sorted(ops, key=lambda op: location_of(op) if op else ())
