"""Rewords the simulator's fixes, which name ops of the IR, for a program that is written in C."""

import re
from contextlib import suppress

from ...dialect import faults
from ...dialect.diagnostics import Report
from ...dialect.target.instruction import Api, Instruction, Spelling
from ...dialect.target.instructions.common import UnitFlag
from ...dialect.target.instructions.control import Init
from ...dialect.target.operands import Undecided
from ...dialect.target.registers import CTRL_FIELDS
from .portable import PREQUANT_WORD

_MODES = sum((1 << CTRL_FIELDS[each][1]) - 1 << CTRL_FIELDS[each][0] for each in Init.sets)
_RESET_MODES = f"asc_set_ctrl(asc_get_ctrl() & ~{_MODES:#x}ull)"
_INIT_OF_9_1 = "the asc_init of CANN 9.1.0 resets no mode of a cube core"
_PHRASES = {
    r"(?<=\bsync_pipe\()(?!PIPE_)": "PIPE_",
    r"(?<!\()\bENABLE_UPDATE\b": f"the unit flag {UnitFlag.ENABLE_UPDATE.value} (ENABLE_UPDATE)",
    r"\bwith pack_config\b": f"from a scale of type float, as {PREQUANT_WORD}",
}
# A name of one word, such as lock, is prose. A name in quotes is the program's own.
_OP_NAME = re.compile(r"(?<![\w'])[a-z0-9]+(?:_[a-z0-9]+)+\b")


def spell_fixes_in_c(report: Report) -> None:
    """Gives each call that a fix names the spelling that every CANN release from 9.1.0 has."""
    for each in report.diagnostics:
        if each.problem.kind is faults.NO_INIT and Init.name in each.problem.fix.split():
            fix = f"start the kernel with asc_init() and then {_RESET_MODES}"
            each.problem = each.problem._replace(fix=fix).with_note(_INIT_OF_9_1)
        each.problem = each.problem._replace(fix=_in_c(each.problem.fix))


def _in_c(fix: str) -> str:
    for phrase, in_c in _PHRASES.items():
        fix = re.sub(phrase, in_c, fix)
    return re.sub(r"\ba (?=asc_)", "an ", _OP_NAME.sub(_c_name, fix))


def _c_name(word: re.Match[str]) -> str:
    if instruction := Instruction.by_name.get(word[0]):
        # Which function copies out of L0C depends on the destination.
        with suppress(Undecided):
            for api in Api:
                if isinstance(spelling := instruction.partly_known({}).spelling(api), Spelling):
                    return spelling.function
    return word[0]
