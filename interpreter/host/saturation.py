"""The bits of CTRL that decide what register calls do with a result that does not fit."""

from ...dialect.target.instruction import Instruction
from ...dialect.target.instructions.control import Init, SetCtrl

_KEEP_INF_NAN, _IGNORE_SUFFIX = 1 << 48, 1 << 60
_ALL = _KEEP_INF_NAN | 1 << 50 | 1 << 53 | 1 << 59 | _IGNORE_SUFFIX


class SaturationBits:
    """One core's bits. Those that its kernel has not set hold assumed values."""

    def __init__(self) -> None:
        self.values = _KEEP_INF_NAN | _IGNORE_SUFFIX
        self.set_bits = 0

    def follow(self, call: Instruction) -> None:
        if isinstance(call, SetCtrl):
            self.values, self.set_bits = call.config & _ALL, _ALL
        elif isinstance(call, Init):
            self.values = self.values & _KEEP_INF_NAN | _IGNORE_SUFFIX
            self.set_bits |= _ALL & ~_KEEP_INF_NAN

    def within(self, ctrl: int) -> int:
        """A word of CTRL, with these bits in their places."""
        return ctrl & ~_ALL | self.values
