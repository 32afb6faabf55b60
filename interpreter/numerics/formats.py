"""Between float32 values and the raw codes of each element type."""

import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...dialect.target.elements import FP4, Element
from . import hif8

Codes = NDArray[np.unsignedinteger[Any]]
Floats = NDArray[np.float32]

_FRACTION_BITS = 23
_EXPONENT_MASK = 0x7F800000
E8M0_BIAS = 127
E8M0_NAN = 255


@dataclass(frozen=True)
class SpecialCodes:
    """The code of a positive overflow, which follows the largest finite value's, and of NaN."""

    overflow: int
    nan: int


SPECIAL_CODES = {
    Element.F32: SpecialCodes(0x7F800000, 0x7FFFFFFF),
    Element.F16: SpecialCodes(0x7C00, 0x7FFF),
    Element.BF16: SpecialCodes(0x7F80, 0x7FFF),
    Element.E4M3: SpecialCodes(0x7F, 0x7F),
    Element.E5M2: SpecialCodes(0x7C, 0x7F),
    Element.HIF8: SpecialCodes(hif8.INFINITY, hif8.NAN),
}

# Fraction bits and the smallest normal exponent of the formats with less range than float32.
_MINIFLOATS = {
    Element.F16: (10, -14),
    Element.E4M3: (3, -6),
    Element.E5M2: (2, -14),
    Element.E2M1: (1, 0),
    Element.E1M2: (2, 0),
}


@cache
def dtype_of(element: Element) -> np.dtype[Any]:
    """The type in which users see this element."""
    if hasattr(np, element.dtype_name):
        return np.dtype(element.dtype_name)
    import ml_dtypes  # Slow to load, and most programs never need it.

    return np.dtype(getattr(ml_dtypes, element.dtype_name))


def as_array(value: Any) -> NDArray[Any]:
    """`numpy.asarray`, and a view too of the torch tensors that it refuses."""
    torch = sys.modules.get("torch")  # Whoever holds a tensor has loaded it.
    if torch is None or not isinstance(value, torch.Tensor):
        return np.asarray(value)
    for element in (Element.BF16, Element.E4M3, Element.E5M2, Element.E8M0):
        if str(value.dtype) == f"torch.{element.dtype_name}":
            bits = value.detach().view(getattr(torch, f"int{element.bits}"))
            return np.asarray(bits).view(dtype_of(element))
    return np.asarray(value.detach())


@cache
def code_dtype(element: Element) -> np.dtype[Any]:
    """The unsigned type that holds one element's bits."""
    return np.dtype(f"u{element.bytes()}")


def pack_int4(nibbles: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Two to a byte along the last axis, the even one low. An odd last one gets a zero partner."""
    packed = nibbles[..., 0::2] & np.uint8(0xF)
    packed[..., : nibbles.shape[-1] // 2] |= nibbles[..., 1::2] << np.uint8(4)
    return packed


def unpack_int4(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """One nibble to a byte along the last axis."""
    pairs = packed.astype("<u2", order="C")
    pairs |= pairs << 4
    pairs &= 0x0F0F
    return pairs.view(np.uint8)


def transpose_nibbles(squares: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Transposes packed half bytes over the last two axes."""
    even, odd = squares[..., 0::2, :].swapaxes(-1, -2), squares[..., 1::2, :].swapaxes(-1, -2)
    result = np.empty(squares.shape, np.uint8)
    result[..., 0::2, :] = even & 0xF | odd << 4
    result[..., 1::2, :] = even >> 4 | odd & 0xF0
    return result


def decode(codes: Codes, element: Element, out: Floats | None = None) -> Floats:
    """The values of raw codes, in `out` or a fresh C-contiguous array."""
    values = np.empty(codes.shape, np.float32) if out is None else out
    if element in (Element.INT8, Element.UINT8, Element.F32):
        values[...] = codes.view(element.dtype_name)
    elif element is Element.BF16:
        bits = values.view(np.uint32)
        bits[...] = codes
        bits <<= 16
    elif element is Element.F16 and _are_finite_halves(codes):
        # Twice as fast as the table: move the fields into place, then mend the exponent's bias.
        bits = values.view(np.int32)
        bits[...] = codes.view(np.int16)
        bits <<= 13
        bits &= ~0x70000000
        values *= np.float32(2.0**112)
    else:
        _value_table(element).take(codes, out=values, mode="wrap")
    return values


def _are_finite_halves(codes: Codes) -> bool:
    infinity = SPECIAL_CODES[Element.F16].overflow
    positive, negative = codes.view(np.int16).max(initial=0), codes.max(initial=0)
    return bool(positive < infinity and negative < 0x8000 + infinity)


@cache
def _value_table(element: Element) -> Floats:
    if element is Element.INT4:
        return ((np.arange(16) ^ 8) - 8).astype(np.float32)
    if element is Element.HIF8:
        return hif8.value_table()
    if element is Element.E8M0:
        return np.append(2.0 ** (np.arange(E8M0_NAN) - E8M0_BIAS), np.nan).astype(np.float32)
    codes = np.arange(1 << (element.bits - 1))
    magnitudes = _minifloat_magnitudes(codes, element)
    if special := SPECIAL_CODES.get(element):
        magnitudes[special.overflow] = np.inf
        magnitudes[(codes > special.overflow) | (codes == special.nan)] = np.nan
    return np.concatenate([magnitudes, -magnitudes])


def _minifloat_magnitudes(codes: NDArray[np.intp], element: Element) -> Floats:
    """What unsigned codes would stand for if none were special."""
    fraction_bits, min_exponent = _MINIFLOATS[element]
    binade = np.maximum((codes >> fraction_bits) - 1, 0)
    steps = codes - (binade << fraction_bits)
    return np.ldexp(steps.astype(np.float32), binade + min_exponent - fraction_bits)


def encode(values: Floats, element: Element) -> Codes:
    """The nearest codes, overflowing as IEEE does. Ties go to even, in HiF8 away from zero.

    The MX types have no infinity, so they saturate. fp4 has no NaN either, and takes it as 0.
    """
    flat = values.reshape(-1)
    with np.errstate(all="ignore"):
        codes = round_to_codes(flat, element)
    codes[np.isnan(flat)] = _nan_code(element)
    return codes.reshape(values.shape)


def _nan_code(element: Element) -> int:
    if element in FP4:
        return 0
    return E8M0_NAN if element is Element.E8M0 else SPECIAL_CODES[element].nan


def round_to_codes(values: Floats, element: Element) -> Codes:
    """`encode`, but what a NaN gives is left to the caller."""
    if element is Element.F32:
        return values.view(np.uint32).copy()
    if element is Element.BF16:
        return _shift_to_even(values.view(np.uint32), 16).astype(np.uint16)
    if element is Element.HIF8:
        return hif8.round_half_away(values)
    if element is Element.E8M0:
        exponents = _shift_to_even(np.abs(values).view(np.uint32), _FRACTION_BITS)
        return exponents.clip(0, E8M0_NAN - 1).astype(np.uint8)
    return _round_minifloat(values, element)


def round_hf32(values: Floats, ties_away: bool) -> Floats:
    """Round to 10 fraction bits, as the multiply does to its operands in HF32 mode."""
    bits = values.view(np.uint32)
    kept = (bits + 0x1000) >> 13 if ties_away else _shift_to_even(bits, 13)
    kept <<= 13
    rounded = kept.view(np.float32)
    np.copyto(rounded, values, where=np.isnan(values))
    return rounded


def _shift_to_even(bits: NDArray[np.uint32], count: int) -> NDArray[np.uint32]:
    """`bits >> count`, rounded to nearest with ties to even."""
    result = bits >> np.uint32(count)
    result &= 1
    result += (1 << (count - 1)) - 1
    result += bits
    result >>= count
    return result


@cache
def _minifloat_limits(element: Element) -> tuple[np.float32, np.float32]:
    """The smallest normal magnitude, and the one that the overflow code would stand for."""
    last = 0b111 if element in FP4 else SPECIAL_CODES[element].overflow
    codes = np.array([1 << _MINIFLOATS[element][0], last])
    smallest, overflow = _minifloat_magnitudes(codes, element)
    return smallest, overflow


def _round_minifloat(values: Floats, element: Element) -> Codes:
    """Several times faster than NumPy's cast to float16, and needs no ml_dtypes for fp8.

    Adding a power of two whose last place is one step of the format makes the processor round,
    and leaves the number of steps in the low bits of the sum.
    """
    fraction_bits, min_exponent = _MINIFLOATS[element]
    smallest, overflow = _minifloat_limits(element)
    dropped = _FRACTION_BITS - fraction_bits

    magnitude = np.abs(values)
    magnitude.clip(np.float32(0), overflow, out=magnitude)
    power = magnitude.clip(smallest, overflow).view(np.uint32)
    power &= _EXPONENT_MASK
    power += dropped << _FRACTION_BITS
    magnitude += power.view(np.float32)

    power >>= dropped
    power += magnitude.view(np.uint32)
    codes: Codes = power.astype(code_dtype(element))
    codes -= ((127 + min_exponent + dropped) << fraction_bits) % (1 << element.bits)
    if element in FP4:
        codes &= 0xF
    sign: Codes = np.signbit(values).astype(codes.dtype)
    sign *= 1 << (element.bits - 1)
    codes |= sign
    return codes
