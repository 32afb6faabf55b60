"""Integers of any width up to 64 bits, in lanes of 32."""

from collections.abc import Callable
from typing import NamedTuple

from ..target.elements import Element
from ..target.lanes import Step
from .steps import F32, I32, P, StepBuilder


class Integer(NamedTuple):
    """The bits of `low` above `width` are arbitrary, until an op needs them extended."""

    width: int
    low: Step
    high: Step | None = None
    """The upper word of an i64."""
    is_extended: bool = False
    """`low` holds the signed value."""

    @property
    def words(self) -> tuple[Step, ...]:
        return (self.low,) if self.high is None else (self.low, self.high)


def constant(b: StepBuilder, number: int, width: int) -> Integer:
    number = (number + (1 << width - 1)) % (1 << width) - (1 << width - 1)
    high = b.constant(number >> 32, I32) if width == 64 else None
    return Integer(width, b.constant(number, I32), high, is_extended=True)


def extended(b: StepBuilder, x: Integer, signed: bool) -> Step:
    """The low word, sign- or zero-extended to 32 bits."""
    if x.width >= 32 or (signed and x.is_extended):
        return x.low
    if not signed:
        mask = (1 << x.width) - 1
        is_constant = x.low.primitive is P.CONSTANT
        return b.constant(x.low.literal & mask, I32) if is_constant else b(P.AND, x.low, mask)
    return b(P.SHIFTRIGHT, b.shift_left(x.low, 32 - x.width), 32 - x.width)


def resized(b: StepBuilder, x: Integer, width: int, signed: bool) -> Integer:
    if width <= x.width:
        return x if width == x.width else Integer(width, x.low)
    low = extended(b, x, signed)
    high = _sign_word(b, low) if signed else b.constant(0, I32)
    return Integer(width, low, high if width == 64 else None, is_extended=True)


def _sign_word(b: StepBuilder, word: Step) -> Step:
    if word.primitive is P.CONSTANT:
        return b.constant(-(word.literal >> 31), I32)
    return b(P.SHIFTRIGHT, word, 31)


def bitwise(b: StepBuilder, primitive: P, x: Integer, y: Integer) -> Integer:
    return Integer(x.width, *_pairs(x, y, lambda one, other: b(primitive, one, other)))


def select(b: StepBuilder, mask: Step, x: Integer, y: Integer) -> Integer:
    words = _pairs(x, y, lambda one, other: b.select(mask, one, other))
    return Integer(x.width, *words, is_extended=x.is_extended and y.is_extended)


def _pairs(
    x: Integer, y: Integer, combine: Callable[[Step, Step], Step]
) -> tuple[Step, Step | None]:
    return combine(x.low, y.low), x.high and y.high and combine(x.high, y.high)


def add(b: StepBuilder, primitive: P, x: Integer, y: Integer) -> Integer:
    """A sum or a difference."""
    low, high = _pairs(x, y, lambda one, other: b(primitive, one, other))
    if high is not None:
        carries = b.unsigned(P.LT, *((low, x.low) if primitive is P.ADD else (x.low, y.low)))
        high = b.select(carries, b(primitive, high, 1), high)
    return Integer(x.width, low, high)


def multiply(b: StepBuilder, x: Integer, y: Integer) -> Integer:
    low = b(P.MUL, x.low, y.low)
    if x.high is None or y.high is None:
        return Integer(x.width, low)
    if x.high is _sign_word(b, x.low) and y.high is _sign_word(b, y.low):
        return Integer(64, low, b(P.MULL, x.low, y.low))
    crossed = b(P.ADD, b(P.MUL, x.low, y.high), b(P.MUL, x.high, y.low))
    return Integer(64, low, b(P.ADD, b.unsigned(P.MULL, x.low, y.low), crossed))


def compare(b: StepBuilder, primitive: P, signed: bool, x: Integer, y: Integer) -> Step:
    test = b if signed else b.unsigned
    if x.high is None or y.high is None:
        return test(primitive, extended(b, x, signed), extended(b, y, signed))
    by_low = b.unsigned(primitive, x.low, y.low)
    return b.select(b(P.EQ, x.high, y.high), by_low, test(primitive, x.high, y.high))


def extreme(b: StepBuilder, primitive: P, signed: bool, x: Integer, y: Integer) -> Integer:
    """A maximum or a minimum."""
    if x.high is not None:
        return select(b, compare(b, P.GT if primitive is P.MAX else P.LT, signed, x, y), x, y)
    result = (b if signed else b.unsigned)(primitive, *(extended(b, e, signed) for e in (x, y)))
    return Integer(x.width, result, is_extended=signed)


def absolute(b: StepBuilder, x: Integer) -> Integer:
    if x.high is None:
        return Integer(x.width, b(P.ABS, extended(b, x, signed=True)))
    return select(b, b(P.LT, x.high, 0), add(b, P.SUB, constant(b, 0, 64), x), x)


def _count(b: StepBuilder, count: Step) -> Step:
    """A count in 0..31. The chip's result for others is undefined or unknown."""
    is_constant = count.primitive is P.CONSTANT
    return b.constant(count.literal & 31, I32) if is_constant else b(P.AND, count, 31)


def _by_word(b: StepBuilder, count: Step, far: Integer, near: Integer) -> Integer:
    """`far` where an i64 is shifted by 32 or more, else `near`."""
    if count.primitive is P.CONSTANT:
        return far if count.literal & 32 else near
    return select(b, b(P.GE, count, 32), far, near)


def shift_left(b: StepBuilder, x: Integer, y: Integer) -> Integer:
    whole = extended(b, y, signed=False)
    low = b.shift_left(x.low, count := _count(b, whole))
    if x.high is None:
        return Integer(x.width, low)
    # Two shifts, since one by 32 - count could be by the whole width.
    crossing = b.shift_right_unsigned(b.shift_right_unsigned(x.low, 1), b(P.XOR, count, 31))
    near = Integer(64, low, b(P.OR, b.shift_left(x.high, count), crossing))
    return _by_word(b, whole, Integer(64, b.constant(0, I32), low), near)


def shift_right(b: StepBuilder, signed: bool, x: Integer, y: Integer) -> Integer:
    count = _count(b, whole := extended(b, y, signed=False))
    top = x.high or extended(b, x, signed)
    top = b(P.SHIFTRIGHT, top, count) if signed else b.shift_right_unsigned(top, count)
    if x.high is None:
        return Integer(x.width, top, is_extended=signed)
    crossing = b.shift_left(b.shift_left(x.high, 1), b(P.XOR, count, 31))
    near = Integer(64, b(P.OR, b.shift_right_unsigned(x.low, count), crossing), top)
    return _by_word(b, whole, resized(b, Integer(32, top), 64, signed), near)


def to_float(b: StepBuilder, x: Integer, signed: bool, final: Element) -> Step:
    """An f32 that rounds to `final` as the integer itself does."""
    word = extended(b, x, signed)
    if signed and x.width == 4 and word.primitive is P.CONVERT:
        return word.operands[0]  # An i4 is loaded by way of f32.

    def converted(word: Step) -> Step:
        if signed or x.width < 32:
            return b.convert(word, F32)
        upper = b.convert(b.shift_right_unsigned(word, 16), F32)
        return b(P.ADD, b(P.MUL, upper, 65536), b.convert(b(P.AND, word, 0xFFFF), F32))

    nearest = converted(word)
    if final is not Element.BF16 or x.width < 32:
        return nearest
    # Rounding twice could break a tie wrongly, so a large number is first rounded to odd.
    odd = b(P.OR, b(P.AND, word, ~0xFF), b(P.AND, b(P.ADD, b(P.AND, word, 0xFF), 0xFF), 0x100))
    return b.select(b(P.LT, b(P.ABS, nearest), 2.0**24), nearest, converted(odd))


def from_float(b: StepBuilder, x: Step, width: int, signed: bool) -> Integer:
    """Rounds toward zero. MLIR leaves the result open for a number out of range."""
    word = b.convert(x, I32)
    if not signed and width == 32:
        above = b(P.OR, b.convert(b(P.ADD, x, -(2.0**31)), I32), 1 << 31)
        word = b.select(b(P.GE, x, 2.0**31), above, word)
    return Integer(width, word)
