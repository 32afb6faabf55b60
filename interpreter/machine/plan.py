"""All that follows from a call and its registers alone. It is worked out once and reused."""

from collections.abc import Mapping

from ...dialect import faults, hazards
from ...dialect.diagnostics import Severity
from ...dialect.effects import Effect
from ...dialect.hardware import CoreKind, Cores
from ...dialect.instruction import Instruction
from ...dialect.registers import CTRL_AT_LAUNCH, Register

_STILL_RUNS = (faults.SIGN_BIT, faults.BAD_SCALE, faults.NUMBER_AS_WORD, faults.SELF_OVERLAP)


class Plan:
    def __init__(
        self, call: Instruction, core: CoreKind, kernel: Cores, registers: Mapping[Register, object]
    ) -> None:
        self.call = call.issued(core, kernel, {**CTRL_AT_LAUNCH, **registers})
        unset = [each for each in self.call.reads() if each not in registers]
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
        self.runs = all(
            each.kind.severity is not Severity.ERROR or each.kind in _STILL_RUNS
            for each in self.problems
        )
        self.settings = call.settings()
        self.effects: list[Effect] = self.call.nonempty_effects() if self.runs else []
        self.pitches = self.call.pitches() if self.effects else {}
