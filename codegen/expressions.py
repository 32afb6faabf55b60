"""C++ expressions: one precedence table decides every parenthesis."""

import math
from enum import IntEnum
from typing import NamedTuple

from ..dialect.target.quant import float_bits, float_text


class Precedence(IntEnum):
    CONDITIONAL = 0
    LOGICAL = 1
    BITWISE = 2
    COMPARISON = 3
    SHIFT = 4
    SUM = 5
    PRODUCT = 6
    UNARY = 7
    ATOM = 8


_OPERATORS = {
    symbol: precedence
    for precedence, symbols in {
        Precedence.LOGICAL: "&& ||",
        Precedence.BITWISE: "& | ^",
        Precedence.COMPARISON: "== != < <= > >=",
        Precedence.SHIFT: "<< >>",
        Precedence.SUM: "+ -",
        Precedence.PRODUCT: "* / %",
    }.items()
    for symbol in symbols.split()
}


class IntegerRange(NamedTuple):
    """The least and greatest value that an integer can have."""

    low: int
    high: int

    @staticmethod
    def of_width(width: int) -> "IntegerRange":
        return (
            IntegerRange(0, 1)
            if width == 1
            else IntegerRange(-(1 << width - 1), (1 << width - 1) - 1)
        )

    def within(self, other: "IntegerRange") -> bool:
        return other.low <= self.low and self.high <= other.high

    def join(self, other: "IntegerRange") -> "IntegerRange":
        return IntegerRange(min(self.low, other.low), max(self.high, other.high))


INT, INT64 = IntegerRange.of_width(32), IntegerRange.of_width(64)


class Expression(NamedTuple):
    """An integer is always signed in C++, and has the value that it has in the IR."""

    text: str
    c_type: str
    bounds: IntegerRange = INT64
    precedence: Precedence = Precedence.ATOM

    def __str__(self) -> str:
        return self.text

    def operand(self, least: int) -> str:
        return self.text if self.precedence >= least else f"({self.text})"

    @property
    def constant(self) -> int | None:
        return self.bounds.low if self.bounds.low == self.bounds.high else None


def number(value: int) -> Expression:
    digits = f"{value:#x}" if value >= 1 << 24 else str(value)
    # The least value of a type has no literal of that type.
    text = "INT64_MIN" if value == INT64.low else digits
    precedence = Precedence.UNARY if text.startswith("-") else Precedence.ATOM
    fits_int = abs(value) <= INT.high
    if not fits_int and 0 < value < 1 << 32:
        text = str(value)  # In hexadecimal it would be unsigned.
    return Expression(
        text, "int32_t" if fits_int else "int64_t", IntegerRange(value, value), precedence
    )


def truth(value: object) -> Expression:
    return Expression("true" if value else "false", "bool", IntegerRange(bool(value), bool(value)))


def real(value: float) -> Expression:
    sign = "-" if float_bits(value) >> 31 else ""
    if math.isfinite(value):
        text = f"{float_text(abs(value))}f"
    else:
        text = '__builtin_nanf("")' if math.isnan(value) else "__builtin_inff()"
    return Expression(sign + text, "float", precedence=Precedence.UNARY)


def binary(
    left: Expression, symbol: str, right: Expression, c_type: str, bounds: IntegerRange = INT64
) -> Expression:
    precedence = _OPERATORS[symbol]
    # Few readers know the order of the looser operators, and compilers warn of it.
    tight = {
        Precedence.LOGICAL: Precedence.COMPARISON,
        Precedence.BITWISE: Precedence.UNARY,
        Precedence.COMPARISON: Precedence.SUM,
        Precedence.SHIFT: Precedence.UNARY,
    }.get(precedence)
    text = f"{left.operand(tight or precedence)} {symbol} {right.operand(tight or precedence + 1)}"
    return Expression(text, c_type, bounds, precedence)


def conditional(condition: Expression, yes: Expression, no: Expression) -> Expression:
    test, first, second = (each.operand(Precedence.LOGICAL) for each in (condition, yes, no))
    promoted = "int64_t" if "int64_t" in (yes.c_type, no.c_type) else "int32_t"
    c_type = yes.c_type if yes.c_type == no.c_type else promoted
    bounds = yes.bounds.join(no.bounds)
    return Expression(f"{test} ? {first} : {second}", c_type, bounds, Precedence.CONDITIONAL)


def cast(value: Expression, c_type: str) -> Expression:
    if value.c_type == c_type:
        return value
    kind = "reinterpret" if c_type.endswith("*") else "static"
    return Expression(f"{kind}_cast<{c_type}>({value})", c_type, value.bounds)
