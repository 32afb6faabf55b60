"""Terms for arithmetic that the source does not spell, though it means it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from xdsl.dialects import arith
from xdsl.dialects import math as math_ops
from xdsl.dialects.builtin import Float8E8M0FNUType, IntegerType, f32, f64, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from .terms import Apply, Constant, Term, bits_of

REDUCTION_KINDS = {
    **dict.fromkeys(("arith.addf", "arith.addi"), "sum"),
    **dict.fromkeys(("arith.maximumf", "arith.maxnumf", "arith.maxsi", "arith.ori"), "max"),
    **dict.fromkeys(("arith.minimumf", "arith.minnumf", "arith.minsi", "arith.andi"), "min"),
}
"""The ops that may join the parts of a reduction. The two bitwise ones may join only i1."""
_KEEP_SMALL_NUMBERS = ("arith.sitofp", "arith.truncf", "arith.extf")


def identity_of(combiner: Operation) -> Constant:
    """The value that changes nothing when it is joined with another."""
    type_: Any = combiner.results[0].type
    if combiner.name in ("arith.maxnumf", "arith.minnumf"):
        return Constant(combiner, type_, math.nan)
    if combiner.name in ("arith.ori", "arith.andi"):
        return Constant(combiner, type_, -(combiner.name == "arith.andi"))
    low, high = (-math.inf, math.inf)
    if not combiner.name.endswith("f"):
        low, high = -(1 << type_.bitwidth - 1), (1 << type_.bitwidth - 1) - 1
    number = {"sum": 0, "max": low, "min": high}[REDUCTION_KINDS[combiner.name]]
    return Constant(combiner, type_, number)


def applied(make: Callable[..., Operation], at: Operation, *operands: Term) -> Apply:
    """The term of a new op at the location of `at`. `make` builds it from its operands' values."""
    op = make(*Block(arg_types=[each.type for each in operands]).args)
    op.location = at.location
    return Apply(op, op.results[0].type, operands)


def converted(kind: Callable[..., Operation], term: Term, type_: Attribute, at: Operation) -> Apply:
    def make(value: SSAValue) -> Operation:
        return kind(value, type_)

    return applied(make, at, term)


def resized(term: Term, type_: Any, at: Operation, *, is_unsigned: bool = False) -> Term:
    """The term in another width of its kind of type."""
    if term.type == type_:
        return term
    widens: bool = type_.bitwidth > bits_of(term)
    casts = (arith.TruncFOp, arith.ExtFOp)
    if isinstance(term.type, IntegerType):
        casts = (arith.TruncIOp, arith.ExtUIOp if is_unsigned else arith.ExtSIOp)
    return converted(casts[widens], term, type_, at)


def with_number(make: Callable[..., Operation], term: Term, number: float, at: Operation) -> Apply:
    return applied(make, at, term, Constant(at, term.type, number))


def from_halves(low: Term, high: Term, at: Operation) -> Term:
    """The i64 of two i32. The vector cores compute in i64, but load none."""
    upper = with_number(arith.ShLIOp, resized(high, i64, at), 32, at)
    return applied(arith.OrIOp, at, upper, resized(low, i64, at, is_unsigned=True))


def wide_to_float(number: Term, type_: Attribute, at: Operation) -> Term:
    """`sitofp` of an i64, by way of i32.

    A large number is shifted until it fits, with a 1 in its last bit if any is lost. At least 26
    bits stay, so it still rounds as it would have.
    """
    result: Term | None = None
    for shift in range(35, -1, -5):
        kept = with_number(arith.ShRSIOp, number, shift, at)
        lost = with_number(arith.AndIOp, number, (1 << shift) - 1, at)
        is_inexact = with_number(partial(arith.CmpiOp, arg="ne"), lost, 0, at)
        short = resized(kept, i32, at)
        odd = applied(arith.OrIOp, at, short, resized(is_inexact, i32, at, is_unsigned=True))
        real = converted(arith.SIToFPOp, odd, type_, at)
        real = resized(with_number(arith.MulfOp, resized(real, f32, at), 2.0**shift, at), type_, at)
        fits = applied(partial(arith.CmpiOp, arg="eq"), at, resized(short, i64, at), kept)
        result = applied(arith.SelectOp, at, fits, real, result) if result else real
    return cast(Term, result)


def inlined(op: Operation, type_: Attribute, operands: tuple[Term, ...]) -> Term:
    """The term of a scalar op. No core has powers, so the common ones become other ops."""
    if op.name == "arith.scaling_extf" and isinstance(operands[1].type, Float8E8M0FNUType):
        return applied(arith.MulfOp, op, *(resized(each, type_, op) for each in operands))
    exponent = operands[-1] if op.name in ("math.powf", "math.fpowi") else None
    while isinstance(exponent, Apply) and exponent.name in _KEEP_SMALL_NUMBERS:
        exponent = exponent.operands[0]
    if not isinstance(exponent, Constant) or exponent.value not in (-0.5, 0.5, 1, 2, 3):
        return Apply(op, type_, operands)
    base = operands[0]
    if abs(exponent.value) == 0.5:  # Unlike a root, a power takes -0 and -inf for 0 and inf.
        is_infinite = with_number(partial(arith.CmpfOp, arg="oeq"), base, -math.inf, op)
        base = applied(arith.SelectOp, op, is_infinite, Constant(op, type_, math.inf), base)
        root = applied(math_ops.SqrtOp if exponent.value > 0 else math_ops.RsqrtOp, op, base)
        return applied(math_ops.AbsFOp, op, root)
    # A square is rounded once in any type. A cube is taken in f32, like the other functions.
    if exponent.value == 3 and bits_of(base) < 32:
        base = resized(base, f32, op)
    power = base
    for _ in range(int(exponent.value) - 1):
        power = applied(arith.MulfOp, op, power, base)
    return resized(power, type_, op)


def in_f32(narrowing: Apply) -> Term | None:
    """The same value without f64, if that is one step on two f32: rounding twice does no harm."""
    step = narrowing.operands[0]
    if (step.type, narrowing.type) != (f64, f32) or not isinstance(step, Apply):
        return None
    extended = [e for e in step.operands if isinstance(e, Apply) and e.name == "arith.extf"]
    sources = [resized(each.operands[0], f32, each.op) for each in extended]
    if step.name in ("arith.addf", "arith.subf", "arith.mulf", "arith.divf") and len(sources) == 2:
        return applied(type(step.op), step.op, *sources)
    return resized(step.operands[0], f32, step.op) if step.name == "arith.extf" else None
