"""The modes in the CTRL register."""

from collections.abc import Mapping
from enum import IntEnum
from typing import ClassVar

from ...diagnostics import Problem
from ..instruction import AIC_ONLY, ANY_CORE, Api, Implied, Instruction, Spelling
from ..operands import choice, integer
from ..registers import ATOMIC_TYPES, CTRL_FIELDS, Register, split_ctrl


class Switch(Instruction, family=True):
    value: ClassVar[int] = 0
    runs_on = AIC_ONLY

    def settings(self) -> Mapping[Register, object]:
        return dict.fromkeys(self.sets, self.value)


class Init(Switch):
    """Switch off atomics and the multiply's modes. Call it first. It keeps CTRL[48]."""

    runs_on = ANY_CORE
    sets = tuple(each for each in CTRL_FIELDS if each is not Register.KEEP_INF_NAN)

    def spelling(self, api: Api) -> Spelling:
        return Spelling("asc_init", (), followed_by="reset_modes")


class SetCtrl(Instruction):
    """Write all of CTRL. With bit 48 set, results keep inf and NaN; with it clear, they saturate.

    Read the word with `ascend.get_ctrl`, change the bit, and restore the word at the end.
    """

    runs_on = ANY_CORE
    sets = tuple(CTRL_FIELDS)
    config: int = integer("uint64_t", 0, 2**64 - 1, "bits", positional=True)

    def settings(self) -> Mapping[Register, object]:
        return split_ctrl(self.config)


class AtomicSwitch(Switch, family=True):
    runs_on = ANY_CORE
    sets = (Register.ATOMIC,)


class DisableDmaAtomic(AtomicSwitch):
    """Make copies to GM overwrite again."""

    older_c_name = "asc_set_atomic_none"


class SetAtomicAddFloat(AtomicSwitch):
    """Make copies of `float` to GM add to what it holds."""

    value = 1


class SetAtomicAddFloat16(AtomicSwitch):
    """Make copies of `half` to GM add to what it holds."""

    value = 2


class SetAtomicAddInt32(AtomicSwitch):
    """Make copies of `int32_t` to GM add to what it holds."""

    older_c_name = "asc_set_atomic_add_int"
    value = 4


class SetAtomicAddInt8(AtomicSwitch):
    """Make copies of `int8_t` to GM add to what it holds."""

    value = 5


class SetAtomicAddBfloat(AtomicSwitch):
    """Make copies of `bfloat16_t` to GM add to what it holds."""

    value = 6


ATOMIC_ADDS = {
    ATOMIC_TYPES[each.value]: each for each in AtomicSwitch.__subclasses__() if each.value
}


class EnableHif8(Switch):
    """Make the multiply read a pair of e4m3 operands as HiF8."""

    sets = (Register.HIF8,)
    value = 1


class DisableHif8(Switch):
    """Make the multiply read e4m3 operands as e4m3."""

    older_c_name = "asc_enable_fp8"
    sets = (Register.HIF8,)


class EnableHf32(Switch):
    """Make the multiply round `float` operands to 10 fraction bits."""

    sets = (Register.HF32,)
    value = 1


class DisableHf32(Switch):
    """Make the multiply use all bits of `float` operands."""

    older_c_name = "asc_set_fp32_mode"
    sets = (Register.HF32,)


class Hf32Rounding(IntEnum):
    NEAREST_AWAY = 0
    NEAREST_EVEN = 1


class SetHf32RoundMode(Instruction):
    """Choose where HF32 ties go."""

    sets = (Register.HF32_TIES_AWAY,)
    mode: int = choice(
        Hf32Rounding,
        "asc_hf32_round_mode",
        c_prefix="asc_hf32_round_mode::",
        static=True,
        positional=True,
    )

    def settings(self) -> Mapping[Register, object]:
        return {Register.HF32_TIES_AWAY: int(self.mode == Hf32Rounding.NEAREST_AWAY)}

    def spelling(self, api: Api) -> Spelling | Problem:
        if api is not Api.PORTABLE:
            return super().spelling(api)
        # The older call takes the bit of CTRL itself, which is the reverse of the enum's value.
        ties_away = vars(self).get("mode") == Hf32Rounding.NEAREST_AWAY
        return Spelling("asc_enable_hf32_trans", [Implied("ties_away", str(int(ties_away)))])


class SetMmadDirectionM(Switch):
    """Produce result fractals column by column. The values are the same."""

    sets = (Register.DIRECTION_N,)


class SetMmadDirectionN(Switch):
    """Produce result fractals row by row, the order in which an ND copy reads them."""

    sets = (Register.DIRECTION_N,)
    value = 1
