"""The cube's arithmetic on enclosures, for the evaluator of tile programs.

Floats of all types are held as float32. The cube's order of summation is undocumented, so the
bounds of a float sum cover every order.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...dialect.target.elements import Element
from ...dialect.target.hardware import MX_BLOCK
from ...dialect.target.quant import QuantMode, Scales, modes_for
from ..numerics import code_dtype, decode, encode, pack_config, quantize, unpack_config
from .enclosures import Enclosure, Mask, Numbers, finite_sizes, sum_error

_FLOAT32 = np.finfo(np.float32)
_LARGEST, _TINIEST = float(_FLOAT32.max), float(_FLOAT32.smallest_subnormal)


def anything(element: Element) -> Enclosure:
    """A scalar that may be any value of the type."""
    return Enclosure.of(*(np.array(each, dtype_of(element)) for each in _range(element)))


def microscaled(operand: Enclosure, scales: Numbers, *, k_axis: int) -> Enclosure:
    """An MX operand times its scales, a row for each line. Only float64 has the range."""
    lines, depth = operand.shape if k_axis else operand.shape[::-1]
    factors = np.repeat(scales[:lines].astype(np.float64), MX_BLOCK, axis=1)[:, :depth]
    if factors.shape != (lines, depth):
        held = " x ".join(map(str, scales.shape))
        raise IndexError(f"{held} scales are too few for {lines} lines of {depth} elements")
    return operand.map(lambda each: each * (factors if k_axis else factors.T))


def _widened(values: Enclosure, where: Mask, element: Element) -> Enclosure:
    """`values`, with the type's whole range at the places in `where`."""
    return values.replaced(where, *_range(element))


def dtype_of(element: Element) -> str:
    return "float32" if element.is_float else element.dtype_name.replace("int4", "int8")


def _range(element: Element) -> tuple[float, float]:
    if element.is_float:
        return -math.inf, math.inf
    limits = np.iinfo(dtype_of(element))
    return (-8, 7) if element is Element.INT4 else (limits.min, limits.max)


def _is_unbounded(values: Enclosure) -> Mask:
    return values.is_inexact() & (np.isinf(values.low) | np.isinf(values.high))


def _grid(numbers: Numbers) -> tuple[float, float]:
    """The largest finite magnitude, and a power of two that divides all numbers, or else 0."""
    sizes = finite_sizes(numbers)
    if not (largest := float(sizes.max(initial=0))):
        return 0, math.inf
    unit = math.ldexp(1, math.frexp(largest)[1] - 52)
    sizes /= unit
    bits = int(np.bitwise_or.reduce(whole := sizes.astype(np.int64), axis=None))
    return largest, unit * (bits & -bits) if np.array_equal(whole, sizes) else 0


def _is_exactly_summable(start: Numbers, a: Numbers, b: Numbers) -> bool:
    (start_size, start_step), (a_size, a_step), (b_size, b_step) = map(_grid, (start, a, b))
    step = min(start_step, a_step * b_step if a_size and b_size else math.inf)
    return step >= _TINIEST and start_size + len(b) * a_size * b_size <= min(2**24 * step, _LARGEST)


@np.errstate(all="ignore")
def multiply_add(start: Enclosure, a: Enclosure, b: Enclosure, element: Element) -> Enclosure:
    """`start + a @ b` in an int32 that saturates, or in a float32 that is summed in any order."""
    (first, left, right), radii = zip(*(each.centred() for each in (start, a, b)), strict=True)
    total = first + left @ right

    def narrowed(numbers: Numbers) -> Numbers:
        return (numbers if element.is_float else numbers.clip(*_range(element))).astype(
            dtype_of(element)
        )

    is_known = not any(each.any() for each in radii)
    if is_known and (not element.is_float or _is_exactly_summable(first, left, right)):
        return Enclosure.of(narrowed(total))

    sizes = [finite_sizes(each) for each in (first, left, right)]
    most = [e + finite_sizes(r) if r.any() else e for e, r in zip(sizes, radii, strict=True)]
    magnitude = most[0] + most[1] @ most[2]
    radius = 0 if is_known else magnitude - (sizes[0] + sizes[1] @ sizes[2])
    if not element.is_float:
        return Enclosure.of(narrowed(np.ceil(total - radius)), narrowed(np.floor(total + radius)))
    # Each product and each sum is rounded once, to within 2^-24 of its size.
    radius += sum_error(magnitude, len(right) + 2, 2**-24, _TINIEST) * (magnitude > 0)

    def reached_by(marks: Callable[[Enclosure], Mask]) -> Mask:
        return marks(start) | marks(a).any(axis=1, keepdims=True) | marks(b).any(axis=0)

    # An infinity gives either sign, or NaN, with a factor that is inexact.
    is_lost = reached_by(_is_unbounded) | (~np.isfinite(total) & reached_by(Enclosure.is_inexact))
    bounds = Enclosure.of(narrowed(total - radius), narrowed(total + radius))
    return _widened(bounds, is_lost | (magnitude + radius > _LARGEST), element)


class Epilogue(NamedTuple):
    """What a store asks for, before a policy has fitted its scales."""

    mode: QuantMode
    scale: Numbers | float | None
    """One, or one for each column."""
    offset: int
    relu: bool
    leaky_relu: float | None


def _as_used(scale: Any, scales: Scales) -> Numbers:
    """The float32 values that a kernel multiplies by. The copy-out refuses some."""
    given = np.array(scale, np.float32)
    if scales is Scales.EXACT:
        return given
    fitted = scales.fitted_bits(given.reshape(-1).view(np.uint32)).view(np.float32)
    return np.asarray(unpack_config(pack_config(fitted.reshape(given.shape))).scale, np.float32)


@np.errstate(all="ignore")
def converted(acc: Enclosure, epilogue: Epilogue, to: Element, scales: Scales) -> Enclosure:
    """What a store makes of an accumulator, with float sums that overflow as IEEE's do."""
    mode, given, offset, relu, slope = epilogue
    given = np.array(1 if given is None else given, np.float32)
    scale = _as_used(given, scales)
    alpha = None if slope is None else _as_used(np.float32(slope) * given, scales)
    word = pack_config(1.0, offset, to is not Element.UINT8)
    is_hybrid = mode.scalar_twin is QuantMode.QF322HIF8_PRE_HYBRID

    def convert(numbers: Numbers) -> Numbers:
        if to is Element.INT32:
            return np.maximum(numbers, 0) if relu else numbers
        sums = numbers.astype(np.float32)
        product = sums * scale
        if relu or alpha is not None:
            product = np.where(sums < 0, np.float32(0) if alpha is None else sums * alpha, product)
        # The product keeps every bit of the scale, so the copy-out is left only to round it.
        rounding = mode.scalar_twin if is_hybrid else modes_for(Element.F32, to)[0].scalar_twin
        result = quantize(product, rounding, word, saturate=numbers.dtype.kind == "i")
        return (
            decode(result.view(code_dtype(to)), to) if to.is_float else result.astype(dtype_of(to))
        )

    if not (inexact := acc.is_inexact()).any():
        return Enclosure.of(convert(acc.low))
    low, high = map(convert, acc.ends)
    # A negative scale turns the bounds round. Hybrid rounding keeps no order at all.
    is_lost = _is_unbounded(acc) | (inexact & (is_hybrid | np.isnan(low) | np.isnan(high)))
    # Where the two scales differ in sign, the result turns at a sum of zero.
    ends = (
        [low, high]
        if alpha is None
        else [low, high, convert(np.zeros_like(acc.low).clip(*acc.ends))]
    )
    return _widened(Enclosure.of(np.min(ends, axis=0), np.max(ends, axis=0)), is_lost, to)


@np.errstate(all="ignore")
def added(first: Enclosure, second: Enclosure, element: Element) -> Enclosure:
    """The sum in the element's own type, in which integers wrap."""
    sums = Enclosure.of(first.low + second.low, first.high + second.high)
    if not element.is_float:
        return _widened(sums, first.is_inexact() | second.is_inexact(), element)
    rounded = sums.map(lambda each: decode(encode(each, element), element))
    return _widened(rounded, _is_unbounded(first) | _is_unbounded(second), element)
