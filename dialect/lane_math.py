"""The steps of a quantising epilogue as `arith` and `math` ops, under an `ImplicitBuilder`."""

from typing import Any

from xdsl.dialects import arith
from xdsl.dialects import math as math_ops
from xdsl.dialects.builtin import FloatAttr, f32, i32
from xdsl.ir import SSAValue

from .attributes import IR_TYPES
from .epilogue import signless
from .target.elements import Element
from .target.quant import SATURATIONS, float_bits, float_from_bits


def number(value: float) -> SSAValue:
    return arith.ConstantOp(FloatAttr(float_from_bits(float_bits(value)), f32)).result


def times(x: SSAValue, y: SSAValue) -> SSAValue:
    return arith.MulfOp(x, y).result


def plus(x: SSAValue, y: SSAValue) -> SSAValue:
    return arith.AddfOp(x, y).result


def as_f32(x: SSAValue) -> SSAValue:
    """An i32 or an f32, as an f32."""
    return x if x.type == f32 else arith.SIToFPOp(x, f32).result


def clamped(x: SSAValue, low: float, high: float) -> SSAValue:
    return arith.MinimumfOp(arith.MaximumfOp(x, number(low)), number(high)).result


def rounded(x: SSAValue) -> SSAValue:
    """The nearest whole number, with ties to even. A NaN counts as 0, as in the copy-out."""
    return math_ops.RoundEvenOp(arith.SelectOp(arith.CmpfOp(x, x, "uno"), number(0), x)).result


def narrowed(x: SSAValue, result: Element) -> SSAValue:
    """An f32 in the result's type. For an integer type it must be whole, and is clamped."""
    type_: Any = signless(IR_TYPES[result])
    if (limits := SATURATIONS.get(result)) is None:
        return x if type_ == f32 else arith.TruncFOp(x, type_).result
    return arith.TruncIOp(arith.FPToSIOp(clamped(x, limits.low, limits.high), i32), type_).result
