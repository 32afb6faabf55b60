"""What the copy out of L0C writes for each accumulator element."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...dialect.target.elements import Element
from ...dialect.target.quant import SCALE_MASK, QuantMode, Relu, Scaling, config_fields, float_bits
from . import hif8
from .formats import SPECIAL_CODES, Codes, Floats, code_dtype, round_to_codes

Words = int | NDArray[np.uint64]
# A nested function's annotations are evaluated at every call, and subscripts are slow.
_Sums = NDArray[Any]
_Bits = NDArray[np.uint32]

# Elements converted at a time, so that every intermediate array stays in the processor's cache.
_CHUNK = 1 << 16
# Adding this rounds a small float32 to an integer, ties to even, and leaves it in the low bits.
_ROUNDER = np.float32(1.5 * 2**23)


class _Fields(NamedTuple):
    """Config words as the arithmetic uses them: each field broadcasts against the accumulator."""

    scale: Floats
    low: Floats
    high: Floats
    offset: NDArray[np.uint8]


class _Traits(NamedTuple):
    result: Element
    scaled: bool
    hybrid: bool


def convert(
    acc: NDArray[Any],
    mode: QuantMode,
    word: Words,
    relu: Relu,
    alpha: float | Floats,
    saturate: bool,
    keep_fp8_nan: bool = False,
) -> Codes:
    """The raw result codes, int4 as one nibble a byte. The caller has checked the arguments.

    `word` and `alpha` broadcast against `acc`. `saturate` is CTRL[48] = 0, `keep_fp8_nan` CTRL[50].
    """
    if mode is QuantMode.NoQuant and relu < Relu.SCALAR:
        bits = acc.view(np.uint32)
        return bits * ~(acc < 0) if relu else bits.copy()

    result, scaled, hybrid = _traits(mode)
    word = word if scaled else float_bits(1.0)
    fields = _word_fields(word, result) if isinstance(word, int) else _fields(word, result)
    slope = np.asarray(alpha, np.float32).view(np.uint32)
    from_integer = acc.dtype.kind == "i"
    # An integer sum always saturates, and a float32 result never does.
    saturate = (saturate or from_integer) and result is not Element.F32

    def convert_chunk(chunk: _Sums, slope: _Bits, fields: _Fields) -> Codes:
        product = _product(chunk, fields.scale, relu, slope)
        nans = None if from_integer else _find_nans(product)
        if not result.is_float:
            return _to_integer(product, nans, fields, result)
        codes = hif8.round_hybrid(product) if hybrid else round_to_codes(product, result)
        _settle_specials(codes, nans, result, saturate, keep_fp8_nan)
        return codes

    with np.errstate(all="ignore"):
        if acc.size <= _CHUNK:
            return convert_chunk(acc, slope, fields)
        out: Codes = np.empty(acc.shape, code_dtype(result))
        operands = [np.broadcast_to(x, acc.shape) if x.ndim else x for x in (slope, *fields)]
        for index in _chunks(acc.shape):
            parts: list[Any] = [x[index] if x.ndim else x for x in operands]
            out[index] = convert_chunk(acc[index], parts[0], _Fields(*parts[1:]))
        return out


@cache
def _traits(mode: QuantMode) -> _Traits:
    hybrid = mode.scalar_twin is QuantMode.QF322HIF8_PRE_HYBRID
    return _Traits(mode.conversions[-1][1], mode.scaling is not Scaling.NONE, hybrid)


def _chunks(shape: tuple[int, ...]) -> Iterator[tuple[int | slice, ...]]:
    """Indices that cut an array into pieces of at most `_CHUNK` elements."""
    axis, inner = len(shape) - 1, 1
    while axis and inner * shape[axis] <= _CHUNK:
        axis, inner = axis - 1, inner * shape[axis]
    step = _CHUNK // inner
    for outer in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            yield (*outer, slice(start, start + step))


def word_fields(words: Words) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.int64]]:
    """The scale bits, offsets and sign bits of any number of words."""
    signed_words: Any = np.asarray(words, np.uint64).view(np.int64)
    scale, offset, signed = config_fields(signed_words)
    return np.asarray(scale, np.uint32), np.asarray(offset), np.asarray(signed)


def _fields(words: Words, result: Element) -> _Fields:
    scale, offset, signed = word_fields(words)
    if result.is_float:
        unused = np.zeros((), np.float32)
        return _Fields(scale.view(np.float32), unused, unused, unused.astype(np.uint8))
    # The product is clamped to one bit more than the result, and again after the offset is added.
    # Both clamps fold into one, whose bounds are where the first one's bounds end up.
    span = 1 << result.bits
    lowest = -8 if result is Element.INT4 else -128 * signed
    low, high = (
        np.minimum(np.maximum(bound, lowest - offset), lowest + span - 1 - offset)
        for bound in (-span, span - 1)
    )
    return _Fields(
        scale.view(np.float32),
        low.astype(np.float32),
        high.astype(np.float32),
        offset.astype(np.uint8),
    )


_word_fields = lru_cache(maxsize=256)(_fields)


def _product(acc: NDArray[Any], scale: Floats, relu: Relu, slope: NDArray[np.uint32]) -> Floats:
    """The scaled accumulator. Selects by arithmetic, since masks are slow on random signs."""
    product = acc.astype(np.float32, order="C")
    if relu == Relu.NONE:
        product *= scale
    elif relu == Relu.NORMAL:
        keep = ~(product < 0)
        product *= scale
        bits = product.view(np.uint32)
        bits *= keep
    else:
        scale_bits = scale.view(np.uint32)
        coefficient = (product < 0).astype(np.uint32)
        coefficient *= (slope & SCALE_MASK) ^ scale_bits
        coefficient ^= scale_bits
        product *= coefficient.view(np.float32)
    return product


def _find_nans(values: Floats) -> NDArray[np.bool_] | None:
    nans = np.isnan(values)
    return nans if np.count_nonzero(nans) else None


def _to_integer(
    product: Floats, nans: NDArray[np.bool_] | None, fields: _Fields, result: Element
) -> Codes:
    if nans is not None:
        product[nans] = 0
    if fields.low.ndim:  # `clip` is only quick with scalar bounds.
        np.maximum(product, fields.low, out=product)
        np.minimum(product, fields.high, out=product)
    else:
        product.clip(fields.low, fields.high, out=product)
    product += _ROUNDER
    codes = product.view(np.uint32).astype(np.uint8)
    codes += fields.offset
    if result is Element.INT4:
        codes &= 0xF
    return codes


def _settle_specials(
    codes: Codes,
    nans: NDArray[np.bool_] | None,
    result: Element,
    saturate: bool,
    keep_fp8_nan: bool,
) -> None:
    """Give overflows and NaNs the codes that the control register asks for."""
    special = SPECIAL_CODES[result]
    sign = 1 << (result.bits - 1)
    if saturate:
        codes -= ((codes & (sign - 1)) == special.overflow).view(np.uint8)
    elif result is Element.E4M3:  # It has no infinity, and the chip's NaN has no sign.
        codes -= (codes == sign | special.nan).view(np.uint8) * np.uint8(sign)
    if nans is not None:
        kept = not saturate or (keep_fp8_nan and result is Element.E4M3)
        codes[nans] = special.nan if kept else 0
