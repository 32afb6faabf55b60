"""The clamps and the offset of an epilogue, and whether the copy-out's saturation is the same."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from xdsl.ir import Operation

from ...dialect.target.elements import Element
from ...dialect.target.quant import SATURATIONS
from .terms import ELSEWHERE, NO_EPILOGUE, Refusal


@dataclass
class Clamp:
    """The value so far is `clamp(v + offset, low, high)`, for a v with no clamp in it."""

    low: float = -math.inf
    high: float = math.inf
    offset: int = 0
    low_op: Operation | None = None
    high_op: Operation | None = None
    offset_op: Operation | None = None

    @property
    def is_open(self) -> bool:
        return (self.low, self.high) == (-math.inf, math.inf)

    @property
    def is_relu(self) -> bool:
        return (self.low, self.high) == (0, math.inf)

    @property
    def text(self) -> str:
        return f"[{self.low:.9g}, {self.high:.9g}]"

    def at_least(self, limit: float, op: Operation) -> None:
        if limit > self.low:
            self.low, self.high, self.low_op = limit, max(self.high, limit), op

    def at_most(self, limit: float, op: Operation) -> None:
        if limit < self.high:
            self.low, self.high, self.high_op = min(self.low, limit), limit, op

    def map(self, increasing: Callable[[float], float]) -> None:
        ends = self.low, self.high
        self.low, self.high = (increasing(each) if math.isfinite(each) else each for each in ends)

    def shift(self, offset: int, op: Operation) -> None:
        self.map(lambda each: each + offset)
        self.offset, self.offset_op = self.offset + offset, op

    def clamp_refusal(self, fallback: Operation, can: str) -> Refusal:
        op = self.high_op or self.low_op or fallback
        message = f"{op.name} clamps to {self.text}, but the cube {can}"
        return Refusal(op, NO_EPILOGUE, message, f"leave the clamp out, and apply it {ELSEWHERE}")

    def needs_relu(self, element: Element, end: Operation) -> bool:
        """Refuses unless the copy-out to `element` has these bounds, with its ReLU or without."""
        chip, offset = SATURATIONS[element], self.offset
        low, zero, high = (chip.of(each, offset) for each in (-math.inf, 0, math.inf))
        fits = -chip.first_clamp <= offset < chip.first_clamp
        if fits and self.high == high and self.low in (low, zero):
            return self.low != low
        if not fits or (self.high == chip.high and self.low in (chip.low, zero)):
            op, limit = self.offset_op or end, chip.first_clamp
            message = (
                f"the cube clamps to [{-limit}, {limit - 1}] before it adds an offset, "
                f"which shows with an offset of {offset} on {element.ir_name}"
            )
            fix = (
                f"use a zero point in [{chip.high - limit + 1}, {min(chip.low + limit, limit - 1)}]"
            )
            raise Refusal(op, NO_EPILOGUE, message, fix)
        op = (self.low_op if self.high == chip.high else self.high_op) or end
        whole = f"[{chip.low}, {chip.high}]"
        message = f"{op.name} clamps to {self.text}, but the cube saturates to all of {whole}"
        relu = f", or to [{zero}, {chip.high}] for a ReLU" * (zero > chip.low)
        fix = f"clamp to {whole}{relu}, and do the rest {ELSEWHERE}"
        raise Refusal(op, NO_EPILOGUE, message, fix)
