"""Builds a lane program, in which equal steps are shared."""

import math
from collections.abc import Sequence

from ..target.elements import Element
from ..target.lanes import COMPARISONS, REDUCTIONS, LaneProgram, Primitive, Stage, Step, needed
from ..target.quant import float_bits, float_from_bits

P = Primitive
F32, I32, U32 = Element.F32, Element.INT32, Element.UINT32


class StepBuilder:
    def __init__(self) -> None:
        self._steps: dict[object, Step] = {}
        self._corrections: dict[Step, Step] = {}

    def step(
        self,
        primitive: Primitive,
        type_: Element | None,
        *operands: Step,
        literal: int = 0,
        stage: Stage = Stage.ONCE,
    ) -> Step:
        """A step at the earliest stage, from `stage` on, where its operands are known."""
        stage = max([stage, *(each.stage for each in operands)])
        step = Step(primitive, type_, operands, literal, stage)
        return self._steps.setdefault((primitive, type_, operands, literal), step)

    def __call__(self, primitive: Primitive, first: Step, *others: Step | float) -> Step:
        """An operation on registers of one type. A number stands for a constant of that type."""
        rest = (e if isinstance(e, Step) else self.constant(e, first.type) for e in others)
        type_ = None if primitive in COMPARISONS else first.type
        stage = Stage.ROW_END if primitive in REDUCTIONS else Stage.ONCE
        return self.step(primitive, type_, first, *rest, stage=stage)

    def constant(self, number: float, type_: Element | None) -> Step:
        if type_ is None:
            return self(P.EQ if number else P.NE, self.constant(0, I32), 0)
        bits = float_bits(number) if type_ is F32 else int(number) % 2**32
        return self._bits(bits, type_)

    def _bits(self, bits: int, type_: Element) -> Step:
        if type_ is F32 and math.isnan(float_from_bits(bits)):  # No C++ literal keeps a payload.
            return self.step(P.BITCAST, F32, self._bits(bits, I32))
        return self.step(P.CONSTANT, type_, literal=bits)

    def select(self, mask: Step, chosen: Step, other: Step | float) -> Step:
        if chosen.type is not None:
            return self(P.SELECT, chosen, other, mask)
        return self(P.OR, self(P.AND, mask, chosen), self(P.AND, self(P.NOT, mask), other))

    def bitcast(self, value: Step, type_: Element) -> Step:
        if value.primitive is P.BITCAST:
            value = value.operands[0]
        if value.primitive is P.CONSTANT:
            return self._bits(value.literal, type_)
        return value if value.type is type_ else self.step(P.BITCAST, type_, value)

    def convert(self, value: Step, type_: Element) -> Step:
        # Narrowing what was just widened gives it back. An i32 may not survive the trip.
        if value.primitive is P.CONVERT and value.operands[0].type is type_ and type_.bits < 32:
            return value.operands[0]
        return value if value.type is type_ else self.step(P.CONVERT, type_, value)

    def unsigned(self, primitive: Primitive, *operands: Step) -> Step:
        """An operation that reads i32 registers as unsigned."""
        result = self(primitive, *(self.bitcast(each, U32) for each in operands))
        return result if result.type is None else self.bitcast(result, I32)

    def shift_left(self, value: Step, count: Step | int) -> Step:
        # The manuals disagree on what a signed left shift does to the sign.
        return self._shift_bits(P.SHIFTLEFT, value, count)

    def shift_right_unsigned(self, value: Step, count: Step | int) -> Step:
        return self._shift_bits(P.SHIFTRIGHT, value, count)

    def _shift_bits(self, primitive: Primitive, value: Step, count: Step | int) -> Step:
        count = count if isinstance(count, Step) else self.constant(count, I32)
        return self.bitcast(self(primitive, self.bitcast(value, U32), count), I32)

    def correction(self, estimate: Step, corrected: Step) -> Step:
        """Records that `corrected` has the bits of `estimate`, if that is correctly rounded."""
        self._corrections[corrected] = estimate
        return corrected

    def program(self, results: Sequence[Step]) -> LaneProgram:
        return LaneProgram(needed(list(self._steps.values()), results), results, self._corrections)
