"""The analysis of a call that depends only on its operands and registers, cached for reuse."""

from collections.abc import Mapping

from ...dialect import faults
from ...dialect.diagnostics import Problem, Severity
from ...dialect.target import hazards
from ...dialect.target.effects import Effect
from ...dialect.target.hardware import CoreKind, Cores, Space
from ...dialect.target.instruction import Instruction
from ...dialect.target.instructions.common import UnitFlag
from ...dialect.target.instructions.sync import Synchronisation
from ...dialect.target.registers import CTRL_AT_LAUNCH, Register

_STILL_RUNS = (faults.SIGN_BIT, faults.BAD_SCALE, faults.NUMBER_AS_WORD, faults.SELF_OVERLAP)
_REJECTED = object()
"""What a register holds after a faulty setting. The calls that read it are dropped."""


class CallPlan:
    def __init__(
        self, call: Instruction, core: CoreKind, kernel: Cores, registers: Mapping[Register, object]
    ) -> None:
        usable = {each: value for each, value in registers.items() if value is not _REJECTED}
        self.call = call.issued(core, kernel, {**CTRL_AT_LAUNCH, **usable})
        unset = [each for each in self.call.reads() if each not in usable]
        if reads_rejected := any(each in registers for each in unset):
            unset = []
        self.assumes_saturation_bit = Register.KEEP_INF_NAN in unset
        self.problems = list(self.call.problems())
        self.problems += dict.fromkeys(
            hazards.unset_register(call, each)
            for each in unset
            if each is not Register.KEEP_INF_NAN
        )
        if core not in call.runs_on:
            wanted = call.runs_on[0]
            self.problems = [
                faults.WRONG_CORE(
                    f"{call.name} does nothing on a {core.value}",
                    f"run it on a {wanted.value}: in a mixed kernel, under ASC_IS_{wanted.name}",
                )
            ]
        self.is_for_another_core = core not in call.runs_on or (
            kernel.cube + kernel.vector > 1
            and any(each.kind is faults.PIPE_PAIR for each in self.problems)
        )
        self.runs = not reads_rejected and not any(map(_stops, self.problems))
        self.is_sound = self.runs and not self.problems
        self.unit_flag: int = vars(call).get("unit_flag_mode", UnitFlag.DISABLE)
        # The chip too drops a call on a pipe that it lacks, so what follows from that is real.
        self.synchronises = bool(self.unit_flag) or (
            isinstance(call, Synchronisation)
            and all(each.kind is not faults.PIPE_PAIR for each in self.problems)
        )
        self.settings = {
            register: _REJECTED if value is call and not self.runs else value
            for register, value in call.settings().items()
        }
        self.effects: list[Effect] = self.call.nonempty_effects() if self.runs else []
        self.pitches = self.call.pitches() if self.effects else {}
        self._manners: dict[tuple[Space, bool], hazards.Manner] = {}

    def manner(self, space: Space, *, writes: bool) -> hazards.Manner:
        manner = self._manners.get((space, writes))
        if manner is None:
            manner = hazards.manner_of(self.call, space, writes=writes)
            self._manners[space, writes] = manner
        return manner


def _stops(problem: Problem) -> bool:
    return problem.kind.severity is Severity.ERROR and problem.kind not in _STILL_RUNS
