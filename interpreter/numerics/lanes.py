"""What each primitive operation of a vector core computes, on whole arrays.

A register is an array that broadcasts to rows x columns: of f32, i32 or u32 values, of the codes of
a narrower type, or of booleans for a mask. The chip's NaN payloads are unknown, so arithmetic gives
the NaN that the copy out of L0C gives.
"""

import os
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ...dialect import faults
from ...dialect.diagnostics import Location, refuse
from ...dialect.target.elements import Element
from ...dialect.target.hardware import round_up
from ...dialect.target.lanes import APPROXIMATE, LANES, REDUCTIONS, Primitive, Step
from .formats import SPECIAL_CODES, Floats, decode, encode

P = Primitive
Lanes = NDArray[Any]

ULP_VARIABLE = "ASCEND_VECTOR_ULP"
_F32 = np.finfo(np.float32)
_KEEP_PAYLOADS = (P.ABS, P.NEG, P.SELECT, P.MAX, P.MIN, P.REDUCE_MAX, P.REDUCE_MIN)


def ulp_setting() -> int:
    """By how many ulps the model moves its quotients, exponentials, logarithms and roots."""
    text = os.environ.get(ULP_VARIABLE) or "0"
    if text not in ("-1", "0", "1"):
        problem = faults.OUT_OF_RANGE(f"{ULP_VARIABLE} cannot be '{text}'", "set it to -1, 0 or 1")
        raise refuse(Location("<environment>"), problem)
    return int(text)


def lane_dtype(type_: Element | None) -> str:
    """The NumPy type of an f32, i32 or u32 register."""
    return cast(Element, type_).dtype_name


def compute(step: Step, operands: list[Lanes], shape: tuple[int, ...], ulp: int) -> Lanes:
    """The result of any step but an input. Float warnings must be switched off."""
    primitive = step.primitive
    if primitive is P.CONSTANT:
        return _filled(step.literal, step.type)
    if primitive is P.ROW:
        return np.arange(shape[-2], dtype=np.int32)[:, None]
    if primitive is P.COLUMN:
        return np.arange(shape[-1], dtype=np.int32)[None, :]
    if primitive is P.BITCAST:
        return operands[0].view(lane_dtype(step.type))
    if primitive is P.CONVERT:
        result = _converted(operands[0], step)
    elif primitive in APPROXIMATE:
        result = _approximated(_FUNCTIONS[primitive], operands, ulp)
    elif primitive in REDUCTIONS:
        result = _reduced(np.broadcast_to(operands[0], shape), step)
    else:
        result = _FUNCTIONS[primitive](*operands)
    if step.type is Element.F32 and primitive not in _KEEP_PAYLOADS and np.isnan(result.max()):
        result.view(np.uint32)[np.isnan(result)] = SPECIAL_CODES[Element.F32].nan
    return result


def _filled(bits: int, type_: Element | None, shape: tuple[int, ...] = (1, 1)) -> Lanes:
    return np.full(shape, bits, np.uint32).view(lane_dtype(type_))


def _converted(values: Lanes, step: Step) -> Lanes:
    source, target = (cast(Element, each.type) for each in (step.operands[0], step))
    if target is Element.INT32:
        whole = np.nan_to_num(values.astype(np.float64)).clip(-(2**31), 2**31 - 1)
        return whole.astype(np.int32)
    values = values.astype(np.float32, copy=False) if source.bits == 32 else decode(values, source)
    if target is Element.INT4:
        return values.astype(np.int8).view(np.uint8) & 0xF
    return values if target is Element.F32 else encode(values, target)


def _flushed(values: Floats) -> Floats:
    return np.where(np.abs(values) < _F32.smallest_normal, values * np.float32(0), values)


def _approximated(function: Callable[..., Lanes], operands: list[Lanes], ulp: int) -> Lanes:
    exact = function(*(_flushed(each).astype(np.float64) for each in operands))
    result = _flushed(exact.astype(np.float32))
    if not ulp:
        return result
    moved = (result.view(np.int32) + np.int32(ulp)).view(np.float32)
    return np.where(_is_normal(result) & _is_normal(moved), moved, result)


def _is_normal(values: Floats) -> Lanes:
    return (np.abs(values) >= _F32.smallest_normal) & np.isfinite(values)


def _reduced(values: Lanes, step: Step) -> Lanes:
    (*rows, columns), combine = values.shape, _FUNCTIONS[REDUCTIONS[step.primitive]]
    padded = _filled(step.identity, step.type, (*rows, round_up(columns, LANES)))
    padded[..., :columns] = values
    gathered = _filled(step.identity, step.type)
    for start in range(0, columns, LANES):
        gathered = combine(gathered, padded[..., start : start + LANES])
    while gathered.shape[-1] > 1:  # Of two NaNs, the one in the lower lane stays.
        gathered = combine(gathered[..., 1::2], gathered[..., 0::2])
    return gathered


def _multiply_add(a: Floats, b: Floats, c: Floats) -> Floats:
    """One rounding: the product is exact in float64, and the sum is rounded to odd there."""
    product, addend = a.astype(np.float64) * b, c.astype(np.float64)
    total = product + addend
    share = total - product
    error = (product - (total - share)) + (addend - share)
    bits = total.view(np.int64)
    is_inexact = np.abs(error) > 0
    bits -= is_inexact & (np.signbit(error) != np.signbit(total))
    bits |= is_inexact
    return total.astype(np.float32)


def _extreme(pick: np.ufunc, join_signs: np.ufunc) -> Callable[[Lanes, Lanes], Lanes]:
    def extreme(a: Lanes, b: Lanes) -> Lanes:
        result = pick(a, b)
        if result.dtype != np.float32 or not ((ties := a == b).any() or np.isnan(result.max())):
            return result
        # NumPy leaves open the choice between the two zeros, and between two NaNs.
        result = np.where(np.isnan(b), b, np.where(np.isnan(a), a, result))
        joined = join_signs(a.view(np.uint32), b.view(np.uint32)).view(np.float32)
        return np.where(ties, joined, result)

    return extreme


def _round_away(values: Floats) -> Floats:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


def _high_product(a: Lanes, b: Lanes) -> Lanes:
    return (a.astype(f"{a.dtype.kind}8") * b >> 32).astype(a.dtype)


def _shift(shift: np.ufunc) -> Callable[[Lanes, Lanes], Lanes]:
    return lambda values, count: shift(values, count.view(values.dtype))


def _select(chosen: Lanes, other: Lanes, mask: Lanes) -> Lanes:
    return np.where(mask, chosen, other)


_FUNCTIONS: Mapping[Primitive, Callable[..., Lanes]] = {
    P.ADD: np.add,
    P.SUB: np.subtract,
    P.MUL: np.multiply,
    P.MULL: _high_product,
    P.MADD: _multiply_add,
    P.MAX: _extreme(np.maximum, np.bitwise_and),
    P.MIN: _extreme(np.minimum, np.bitwise_or),
    P.ABS: np.abs,
    P.NEG: np.negative,
    P.DIV: np.divide,
    P.EXP: np.exp,
    P.LN: np.log,
    P.SQRT: np.sqrt,
    P.RINT: np.rint,
    P.ROUND: _round_away,
    P.FLOOR: np.floor,
    P.CEIL: np.ceil,
    P.TRUNC: np.trunc,
    P.SHIFTLEFT: _shift(np.left_shift),
    P.SHIFTRIGHT: _shift(np.right_shift),
    P.AND: np.bitwise_and,
    P.OR: np.bitwise_or,
    P.XOR: np.bitwise_xor,
    P.NOT: np.invert,
    P.EQ: np.equal,
    P.NE: np.not_equal,
    P.LT: np.less,
    P.LE: np.less_equal,
    P.GT: np.greater,
    P.GE: np.greater_equal,
    P.SELECT: _select,
}
