"""The clamps and the offset of an epilogue, and whether the copy-out's saturation is the same."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...dialect.target.elements import Element
from ...dialect.target.quant import SATURATIONS
from .terms import BeyondCopyOut


@dataclass
class Clamp:
    """The clamps and offsets of an epilogue so far, as one `clamp(v + offset, low, high)`."""

    low: float = -math.inf
    high: float = math.inf
    offset: int = 0

    @property
    def is_open(self) -> bool:
        return (self.low, self.high) == (-math.inf, math.inf)

    @property
    def is_relu(self) -> bool:
        return (self.low, self.high) == (0, math.inf)

    def at_least(self, limit: float) -> None:
        if limit > self.low:
            self.low, self.high = limit, max(self.high, limit)

    def at_most(self, limit: float) -> None:
        if limit < self.high:
            self.low, self.high = min(self.low, limit), limit

    def map(self, increasing: Callable[[float], float]) -> None:
        ends = self.low, self.high
        self.low, self.high = (increasing(each) if math.isfinite(each) else each for each in ends)

    def shift(self, offset: int) -> None:
        self.map(lambda each: each + offset)
        self.offset += offset

    def needs_relu(self, element: Element) -> bool:
        """Whether these bounds need the ReLU. Raises `BeyondCopyOut` if no mode has them."""
        chip, offset = SATURATIONS[element], self.offset
        low, zero, high = (chip.of(each, offset) for each in (-math.inf, 0, math.inf))
        fits = -chip.first_clamp <= offset < chip.first_clamp
        if not (fits and self.high == high and self.low in (low, zero)):
            raise BeyondCopyOut
        return self.low != low
