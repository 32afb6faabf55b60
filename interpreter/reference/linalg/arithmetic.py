"""The scalar ops of a source program, on whole arrays of bounds."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import Operation

from ..enclosures import Enclosure, Mask, Numbers, at_corners
from .formats import Float, Format, Integer, Unsupported

Function = Callable[..., Numbers]


def _round_away(x: Numbers) -> Numbers:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _toward_zero(left: Numbers, right: Numbers) -> Numbers:
    return (left - np.fmod(left, right)) // right


def _divide_up(left: Numbers, right: Numbers) -> Numbers:
    return left // right + (left % right != 0)


def _clamp(x: Numbers, low: Numbers, high: Numbers) -> Numbers:
    return np.maximum(np.minimum(x, high), low)


def _inverse_root(x: Numbers) -> Numbers:
    return 1 / np.sqrt(x)


def _fused(x: Numbers, y: Numbers, z: Numbers) -> Numbers:
    return x * y + z


FLOAT_ROUNDING: dict[str, Function] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "math.fma": _fused,
    "math.sqrt": np.sqrt,
    "math.rsqrt": _inverse_root,
}
FLOAT_EXACT: dict[str, Function] = {
    "arith.negf": np.negative,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "math.absf": np.abs,
    "math.clampf": _clamp,
    "math.roundeven": np.rint,
    "math.round": _round_away,
    "math.floor": np.floor,
    "math.ceil": np.ceil,
    "math.trunc": np.trunc,
}
_MONOTONE: dict[str, Function] = {
    "arith.addi": np.add,
    "arith.subi": np.subtract,
    "arith.muli": np.multiply,
    **dict.fromkeys(("arith.maxsi", "arith.maxui"), np.maximum),
    **dict.fromkeys(("arith.minsi", "arith.minui"), np.minimum),
    **dict.fromkeys(("arith.shrsi", "arith.shrui"), np.right_shift),
}
_DIVISIONS: dict[str, Function] = {
    **dict.fromkeys(("arith.divsi", "arith.divui"), _toward_zero),
    **dict.fromkeys(("arith.remsi", "arith.remui"), np.fmod),
    **dict.fromkeys(("arith.ceildivsi", "arith.ceildivui"), _divide_up),
    "arith.floordivsi": np.floor_divide,
}
INTEGER: dict[str, Function] = {
    **_MONOTONE,
    **_DIVISIONS,
    "arith.shli": np.left_shift,
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
    "math.absi": np.abs,
}

_INTEGER_OUTCOMES = ("=", "<>", *("<", "<=", ">", ">=") * 2)
_ORDERED = ("=", ">", ">=", "<", "<=", "<>")
_FLOAT_OUTCOMES = ("", *_ORDERED, "<=>", *(f"{each}?" for each in _ORDERED), "?", "<=>?")
"""For each predicate, the outcomes for which it holds. `?` stands for a NaN."""
_FIRST_UNSIGNED = 6


def is_unsigned(op: Operation) -> bool:
    """Whether the op reads or produces its integers as unsigned."""
    if isinstance(op, arith.CmpiOp):
        return op.predicate.value.data >= _FIRST_UNSIGNED
    return op.name.endswith("ui") or isinstance(op, arith.UIToFPOp)


def _either(masks: Sequence[Mask]) -> Mask:
    return reduce(np.logical_or, masks, np.asarray(False))


def float_op(function: Function, operands: Sequence[Enclosure], type_: Float) -> Enclosure:
    """The result of a float op, before any rounding."""
    corners = at_corners(function, *operands)
    if len(corners) == 1:
        return Enclosure.of(*corners)
    low, high = reduce(np.fmin, corners), reduce(np.fmax, corners)
    lost = [each.is_unknown() for each in operands if not each.is_point]
    lost.append(np.isnan(reduce(np.minimum, corners)) & ~np.isnan(low))
    last = operands[-1]
    spans_zero = (last.low <= 0) & (last.high >= 0) & last.is_inexact()
    if function is np.abs:
        low = np.where(spans_zero, 0, low)
    elif function is np.divide:
        lost.append(spans_zero)
    return type_.unknown(_either(lost), Enclosure.of(low, high))


def rounded(bounds: Enclosure, type_: Float) -> Enclosure:
    result = bounds.map(type_.rounded)
    if result.is_point or np.isinf(type_.overflow):
        return result
    return type_.unknown(bounds.is_inexact() & np.isnan(result.low + result.high), result)


def integer_op(name: str, operands: Sequence[Enclosure], type_: Integer) -> Enclosure:
    """The result of an integer op on signed operands. An undefined result may be any number."""
    operands = [each.map(_widened) for each in operands]
    corners = at_corners(INTEGER[name], *operands)
    result = Enclosure.of(reduce(np.minimum, corners), reduce(np.maximum, corners)).simplified()
    lost: list[Mask] = []
    if name in _DIVISIONS:
        lost.append(operands[1].low == 0)
    elif name.startswith("arith.sh"):
        lost.append((operands[1].low < 0) | (operands[1].high >= type_.width))
    if len(corners) > 1:
        inexact = _either([each.is_inexact() for each in operands])
        large = [(each.low < -(2**31)) | (each.high > 2**31) for each in operands]
        lost.append(inexact & _either(large) if name in _MONOTONE else inexact)
    return type_.unknown(_either(lost), result)


def _widened(numbers: Numbers) -> Numbers:
    return numbers if numbers.itemsize == 8 else numbers.astype(np.int64)


def to_integer(bounds: Enclosure, type_: Integer, unsigned: bool) -> Enclosure:
    whole, (least, most) = bounds.map(np.trunc), type_.limits(unsigned)
    fits = (whole.low >= least) & (whole.high < most + 1)
    dtype = np.uint64 if unsigned else np.int64
    return type_.unknown(~fits, whole.map(lambda each: np.where(fits, each, 0).astype(dtype)))


def bitcast(bounds: Enclosure, source: Format, target: Format) -> Enclosure:
    if isinstance(source, Integer) and isinstance(target, Integer):
        return bounds
    if source.dtype.itemsize != target.dtype.itemsize:
        raise Unsupported("a bitcast to another width")
    same_bits = target.read(bounds.low.astype(source.dtype).view(target.dtype))
    return target.unknown(bounds.is_inexact(), same_bits)


def outcomes_of(op: arith.CmpiOp | arith.CmpfOp) -> str:
    table = _INTEGER_OUTCOMES if isinstance(op, arith.CmpiOp) else _FLOAT_OUTCOMES
    return table[op.predicate.value.data]


def compare(outcomes: str, left: Enclosure, right: Enclosure) -> Enclosure:
    """1 where the comparison has one of the outcomes, and 0 elsewhere."""
    possible = {
        "<": left.low < right.high,
        ">": left.high > right.low,
        "=": (left.low <= right.high) & (left.high >= right.low),
        "?": left.may_be_nan() | right.may_be_nan(),
    }
    may_hold, may_fail = (
        _either([mask for sign, mask in possible.items() if (sign in outcomes) is holds])
        for holds in (True, False)
    )
    return Enclosure.of(~may_fail, may_hold).map(lambda each: each.astype(np.int64)).simplified()


def select(op: Operation, operand: Callable[[Any], Enclosure], type_: Format) -> Enclosure:
    """The result of `arith.select`. `operand` looks up any value, as signed."""
    condition, one, other = map(operand, op.operands)
    if condition.is_point:
        return chosen(condition, one, other, type_)
    first, second = (_where_chosen(op, holds, operand) for holds in (True, False))
    signs = Enclosure.of(condition.high, condition.low)  # True is -1.
    return chosen(signs, one, other, type_, (first, second))


def chosen(
    condition: Enclosure,
    if_true: Enclosure,
    if_false: Enclosure,
    type_: Format,
    if_open: tuple[Enclosure, Enclosure] | None = None,
) -> Enclosure:
    """A choice by 1 or 0. `if_open` has tighter bounds for where the condition may be either."""
    surely, maybe = condition.low != 0, condition.high != 0
    if condition.is_point and if_true.is_point and if_false.is_point:
        return Enclosure.of(np.where(surely, if_true.low, if_false.low))
    first, second = if_open or (if_true, if_false)
    low, high = (
        np.where(surely, sure, np.where(maybe, extreme(one, another), otherwise))
        for extreme, sure, otherwise, one, another in (
            (np.minimum, if_true.low, if_false.low, first.low, second.low),
            (np.maximum, if_true.high, if_false.high, first.high, second.high),
        )
    )
    lost = if_true.is_unknown() | if_false.is_unknown() | np.isnan(low)
    return type_.unknown(maybe & ~surely & lost, Enclosure.of(low, high))


def _where_chosen(op: Operation, holds: bool, operand: Callable[[Any], Enclosure]) -> Enclosure:
    """A choice that the condition compares is cut off at what it is compared with."""
    value, test = op.operands[2 - holds], op.operands[0].owner
    bounds = operand(value)
    if not isinstance(test, arith.CmpiOp | arith.CmpfOp) or is_unsigned(test):
        return bounds
    below, above = ((sign in outcomes_of(test)) is holds for sign in "<>")
    if value is test.rhs:
        below, above, limit = above, below, operand(test.lhs)
    elif value is test.lhs:
        limit = operand(test.rhs)
    else:
        return bounds
    return Enclosure.of(
        bounds.low if below else np.maximum(bounds.low, limit.low),
        bounds.high if above else np.minimum(bounds.high, limit.high),
    )
