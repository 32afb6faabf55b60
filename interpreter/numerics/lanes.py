"""What each primitive operation of a vector core computes, as NumPy functions in a graph.

A register is an array that broadcasts to rows x columns: of f32, i32 or u32 values, of the codes of
a narrower type, or of booleans for a mask. The chip's NaN payloads are unknown, so arithmetic gives
the NaN that the copy out of L0C gives.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ...dialect import faults
from ...dialect.diagnostics import Location, refuse
from ...dialect.target.elements import Element
from ...dialect.target.lanes import APPROXIMATE, COMPARISONS, LANES, REDUCTIONS, Primitive, Step
from ...dialect.target.quant import float_bits
from .array_graph import Graph, Node
from .formats import SPECIAL_CODES, Floats, decode, encode

P = Primitive
Lanes = NDArray[Any]

ULP_VARIABLE = "ASCEND_VECTOR_ULP"
_F32 = np.finfo(np.float32)
_SIGN = np.uint32(1 << 31)
_EXTREMES = {P.MAX: np.maximum, P.MIN: np.minimum}
_KEEP_PAYLOADS = (P.ABS, P.NEG, P.SELECT, P.MAX, P.MIN, P.REDUCE_MAX, P.REDUCE_MIN)
_view, _astype = np.ndarray.view, np.ndarray.astype


class Demand(IntEnum):
    """How much of an f32 result can show in an output. What cannot show is not computed."""

    VALUE = 0
    SIGNED_ZERO = 1
    NAN_PAYLOAD = 2

    def of_operands(self, step: Step) -> "Demand":
        """What a step needs of its operands, to meet this demand on its result."""
        if step.primitive is P.BITCAST:
            return Demand.NAN_PAYLOAD
        if step.primitive in COMPARISONS or step.type is Element.INT32:
            return Demand.VALUE
        return self if step.primitive in _KEEP_PAYLOADS else Demand.SIGNED_ZERO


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


def node_of(graph: Graph, step: Step, operands: Sequence[Node], demand: Demand, ulp: int) -> Node:
    """The result of any step but an input or a position.

    A reduction takes the numbers of the columns as a second operand.
    """
    primitive = step.primitive
    if primitive is P.CONSTANT:
        return graph(_filled, step.literal, step.type)
    if primitive is P.BITCAST:
        return graph(_view, *operands, lane_dtype(step.type))
    if primitive in _EXTREMES and step.type is Element.F32:
        return _float_extreme(graph, _EXTREMES[primitive], operands, demand)
    if primitive is P.CONVERT:
        result = _converted(graph, operands[0], step)
    elif primitive is P.MADD:
        result = _fused(graph, *operands)
    elif primitive in APPROXIMATE:
        result = _approximated(graph, primitive, operands, ulp)
    elif primitive in REDUCTIONS:
        result = graph(_reduced, *operands, step)
    elif primitive in _EXTREMES:
        result = graph(_picked, _EXTREMES[primitive], *operands)
    elif primitive in (P.SHIFTLEFT, P.SHIFTRIGHT):
        count = graph(_view, operands[1], lane_dtype(step.type))
        result = graph(_FUNCTIONS[primitive], operands[0], count)
    else:
        result = graph(_FUNCTIONS[primitive], *operands)
    makes_nans = step.type is Element.F32 and primitive not in _KEEP_PAYLOADS
    return graph(_with_one_nan, result) if makes_nans and demand is Demand.NAN_PAYLOAD else result


def _filled(bits: int, type_: Element | None, shape: tuple[int, ...] = (1, 1)) -> Lanes:
    return np.full(shape, bits, np.uint32).view(lane_dtype(type_))


def _has_nan(values: Floats) -> bool:
    return bool(np.isnan(values.max()))


def _with_one_nan(values: Floats) -> Floats:
    if not _has_nan(values):
        return values
    return _select(_filled(SPECIAL_CODES[Element.F32].nan, Element.F32), values, np.isnan(values))


def _select(chosen: Lanes, other: Lanes, mask: Lanes) -> Lanes:
    """Bit operations are several times faster than `numpy.where`, which branches on each lane."""
    if (count := np.count_nonzero(mask)) in (0, mask.size):
        return chosen if count else other
    bits = (chosen.view(np.uint32) ^ other.view(np.uint32)) * mask
    bits ^= other.view(np.uint32)
    return bits.view(other.dtype)


def _converted(graph: Graph, values: Node, step: Step) -> Node:
    source, target = (cast(Element, each.type) for each in (step.operands[0], step))
    if target is Element.INT32:
        return graph(_astype, graph(_saturated, values), np.int32)
    if source is not Element.F32:
        is_word = source.bits == 32
        values = graph(_astype, values, np.float32) if is_word else graph(decode, values, source)
    if target is Element.INT4:
        return graph(_nibbles, values)
    return values if target is Element.F32 else graph(encode, values, target)


def _saturated(values: Floats) -> Lanes:
    """Floats in the range of an i32, with 0 for NaN."""
    if values.min() >= -(2**31) and values.max() < 2**31:
        return values
    return np.nan_to_num(values.astype(np.float64)).clip(-(2**31), 2**31 - 1)


def _nibbles(values: Floats) -> Lanes:
    return values.astype(np.int8).view(np.uint8) & 0xF


def _approximated(graph: Graph, primitive: Primitive, operands: Sequence[Node], ulp: int) -> Node:
    """The nearest f32, moved by `ulp`. Subnormal operands and results count as zero."""
    function = _FUNCTIONS[primitive]
    if primitive is not P.EXP:  # Its result is 1 either way.
        operands = [graph(_flushed, each) for each in operands]
    if primitive in (P.DIV, P.SQRT):  # IEEE 754 has these rounded correctly.
        result = graph(function, *operands)
    else:
        result = graph(_astype, graph(function, graph(_astype, *operands, np.float64)), np.float32)
    if primitive in (P.DIV, P.EXP):  # No root or logarithm is subnormal.
        result = graph(_flushed, result)
    return graph(_moved, result, ulp) if ulp else result


def _flushed(values: Floats) -> Floats:
    is_tiny = np.abs(values) < _F32.smallest_normal
    return values * ~is_tiny if is_tiny.any() else values


def _moved(values: Floats, ulp: int) -> Floats:
    moved = (values.view(np.int32) + np.int32(ulp)).view(np.float32)
    return _select(moved, values, _is_normal(values) & _is_normal(moved))


def _is_normal(values: Floats) -> Lanes:
    return (np.abs(values) >= _F32.smallest_normal) & np.isfinite(values)


def _fused(graph: Graph, a: Node, b: Node, c: Node) -> Node:
    """`a * b + c` with one rounding. The steps of a polynomial share their widened `b`."""
    if a is graph(_filled, float_bits(1), Element.F32):
        return graph(np.add, b, c)
    b, wide = (graph(_astype, each, np.float64) for each in (b, c))
    return graph(_multiply_add, a, b, wide, graph(_is_tiny_addend, c))


def _is_tiny_addend(c: Floats) -> Lanes:
    """Only with such an addend can a sum be both subnormal in f32 and inexact in float64."""
    return (np.abs(c) < 2 * _F32.smallest_normal) & (c != 0)


def _multiply_add(a: Floats, b: Lanes, c: Lanes, is_tiny_addend: Lanes) -> Floats:
    """The product is exact in float64. Rounding the sum there matters only if it makes a tie."""
    total = np.empty(np.broadcast(a, b, c).shape)
    total[...] = a
    total *= b
    total += c
    result = total.astype(np.float32)
    dropped = total.view(np.int64)
    dropped <<= 64 - 29  # Of the bits that a normal f32 has no room for, a tie has only the first.
    if dropped.view(np.int32).min() == -(2**31) or np.count_nonzero(is_tiny_addend):
        lanes = np.nonzero((dropped == -(2**63)) | is_tiny_addend)
        a, b, c = (np.broadcast_to(each, total.shape)[lanes] for each in (a, b, c))
        result[lanes] = _sum_rounded_to_odd(a * b, c)
    return result


def _sum_rounded_to_odd(first: Lanes, second: Lanes) -> Lanes:
    """A float64 that rounds to f32 as the exact sum does."""
    total = first + second
    share = total - first
    error = (first - (total - share)) + (second - share)
    bits = total.view(np.int64)
    is_inexact = np.abs(error) > 0
    bits -= is_inexact & (np.signbit(error) != np.signbit(total))
    bits |= is_inexact
    return total


def _float_extreme(graph: Graph, pick: np.ufunc, operands: Sequence[Node], demand: Demand) -> Node:
    """NumPy leaves open the choice between the two zeros, and between two NaNs."""
    result = graph(_picked, pick, *operands)
    has_nonzero = any(each.value is not None and _is_nonzero(each.value) for each in operands)
    if demand >= Demand.SIGNED_ZERO and not has_nonzero:
        result = graph(_with_joined_signs, pick, result, *operands)
    return graph(_with_last_nan, result, *operands) if demand is Demand.NAN_PAYLOAD else result


def _is_nonzero(values: Floats) -> bool:
    """Tests the bits, since a signalling NaN would raise a warning."""
    return bool((values.view(np.uint32) << 1).all())


def _picked(pick: np.ufunc, a: Lanes, b: Lanes) -> Lanes:
    """The maximum or the minimum. NumPy's is three times slower if an operand is broadcast."""
    if a.shape == b.shape:
        return pick(a, b)
    a, b = (a, b) if a.size > b.size else (b, a)
    result = np.empty(np.broadcast(a, b).shape, a.dtype)
    result[...] = b
    return pick(a, result, out=result)


def _with_joined_signs(pick: np.ufunc, result: Floats, a: Floats, b: Floats) -> Floats:
    """A maximum is negative if both operands are, and a minimum if either is."""
    join, others = (np.bitwise_and, ~_SIGN) if pick is np.maximum else (np.bitwise_or, _SIGN)
    bits = join(a.view(np.uint32), b.view(np.uint32))
    (np.bitwise_or if pick is np.maximum else np.bitwise_and)(bits, others, out=bits)
    return join(bits, result.view(np.uint32), out=bits).view(np.float32)


def _with_last_nan(result: Floats, a: Floats, b: Floats) -> Floats:
    if not _has_nan(result):
        return result
    return _select(b, _select(a, result, np.isnan(a)), np.isnan(b))


def _reduced(values: Lanes, columns: Lanes, step: Step) -> Lanes:
    values = np.broadcast_to(values, (*values.shape[:-1], columns.size))
    if step.primitive is P.REDUCE_SUM:
        # NumPy adds in order along any axis but the innermost.
        gathered = np.add.reduce(_registers(values, step), -2, values.dtype, initial=0)
        return _folded(np.add, gathered)
    pick = _EXTREMES[REDUCTIONS[step.primitive]]
    result = pick.reduce(values, -1, keepdims=True)
    if step.type is not Element.F32:
        return result
    if not _is_nonzero(result):
        join = np.bitwise_and if pick is np.maximum else np.bitwise_or
        signs = join.reduce(values.view(np.uint32), -1, keepdims=True).view(np.float32)
        result = np.copysign(result, signs)
    if _has_nan(result):  # The last NaN of the lowest lane that has one.
        by_lane = _registers(values, step)[..., ::-1, :].swapaxes(-1, -2)
        by_lane = by_lane.reshape(*values.shape[:-1], -1)
        nans = np.take_along_axis(by_lane, np.isnan(by_lane).argmax(-1, keepdims=True), -1)
        result = _select(nans, result, np.isnan(result))
    return result


def _registers(values: Lanes, step: Step) -> Lanes:
    """Each row as whole registers, on a new last axis, padded with a reduction's identity."""
    *rows, columns = values.shape
    if missing := -columns % LANES:
        values = np.concatenate([values, _filled(step.identity, step.type, (*rows, missing))], -1)
    return np.ascontiguousarray(values).reshape(*rows, -1, LANES)


def _folded(combine: np.ufunc, register: Lanes) -> Lanes:
    while register.shape[-1] > 1:
        register = combine(register[..., 1::2], register[..., 0::2])
    return register


def _round_away(values: Floats) -> Floats:
    """Adding the float just under a half carries at a tie, and not below one."""
    return np.trunc(values + np.copysign(np.nextafter(np.float32(0.5), np.float32(0)), values))


def _high_product(a: Lanes, b: Lanes) -> Lanes:
    return (a.astype(f"{a.dtype.kind}8") * b >> 32).astype(a.dtype)


_FUNCTIONS: Mapping[Primitive, Callable[..., Lanes]] = {
    P.ADD: np.add,
    P.SUB: np.subtract,
    P.MUL: np.multiply,
    P.MULL: _high_product,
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
    P.SHIFTLEFT: np.left_shift,
    P.SHIFTRIGHT: np.right_shift,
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
