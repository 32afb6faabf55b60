"""Decodes the MX types, which only the cube has, from their bits on the vector cores."""

from functools import partial

from xdsl.dialects import arith
from xdsl.dialects.builtin import Float4E2M1FNType, Float8E8M0FNUType, IntegerType, f32, i8, i32
from xdsl.ir import Attribute, Operation

from .synthetic import applied, converted, resized, with_number
from .terms import Constant, Term

E8M0, E2M1 = Float8E8M0FNUType(), Float4E2M1FNType()
BITS: dict[Attribute, Attribute] = {E8M0: i8, E2M1: IntegerType(4)}
"""The type of the bits of each."""

_FRACTION_BITS = 23
_QUIET = 1 << _FRACTION_BITS - 1


def decoded(bits: Term, type_: Attribute, at: Operation) -> Term:
    """The f32 that these bits stand for."""
    code = resized(bits, i32, at, is_unsigned=True)

    def where(test: Term, predicate: str, number: int, chosen: Term, other: Term) -> Term:
        holds = with_number(partial(arith.CmpiOp, arg=predicate), test, number, at)
        return applied(arith.SelectOp, at, holds, chosen, other)

    if type_ == E8M0:
        power = with_number(arith.ShLIOp, code, _FRACTION_BITS, at)
        # The top fraction bit makes 2^-127 of the code 0, and NaN of the code 255.
        marked = with_number(arith.OrIOp, power, _QUIET, at)
        result = where(code, "eq", 0, marked, where(code, "eq", 255, marked, power))
    else:
        # From 1 up, the exponent and the one fraction bit move into place. Below are 0 and 0.5.
        size, half = with_number(arith.AndIOp, code, 7, at), 126 << _FRACTION_BITS
        moved = with_number(arith.ShLIOp, size, _FRACTION_BITS - 1, at)
        normal = with_number(arith.AddiOp, moved, half, at)
        small = where(size, "eq", 0, Constant(at, i32, 0), Constant(at, i32, half))
        sign = with_number(arith.ShLIOp, with_number(arith.AndIOp, code, 8, at), 28, at)
        result = applied(arith.OrIOp, at, sign, where(size, "slt", 2, small, normal))
    return converted(arith.BitcastOp, result, f32, at)
