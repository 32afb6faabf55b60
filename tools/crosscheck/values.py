"""Raw bytes as numbers, and numbers as raw bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...dialect.target.elements import FP4, MX_ONLY, Element
from ...interpreter.numerics import code_dtype, decode, encode, pack_int4, unpack_int4
from ...interpreter.numerics.formats import SPECIAL_CODES

Bytes = NDArray[np.uint8]
Numbers = NDArray[Any]

_EXPONENTS = {
    Element.F16: (-10, 14),
    Element.E4M3: (-5, 8),
    Element.E5M2: (-12, 14),
    Element.HIF8: (-8, 8),
}


def codes_of(data: Bytes, element: Element) -> Numbers:
    return unpack_int4(data) if element.bits == 4 else data.view(code_dtype(element))


def numbers_of(codes: Numbers, element: Element) -> Numbers:
    if element.is_float:
        return decode(codes, element)
    if element is Element.INT4:
        return (codes.astype(np.int8) ^ 8) - 8
    return codes.view(element.dtype_name)


def bytes_of(numbers: Numbers, element: Element) -> bytes:
    if element.is_float:
        codes = encode(numbers.astype(np.float32), element)
        return (pack_int4(codes.astype(np.uint8)) if element in FP4 else codes).tobytes()
    if element is Element.INT4:
        return pack_int4(numbers.astype(np.int64).astype(np.uint8)).tobytes()
    return numbers.astype(np.int64).astype(element.dtype_name).tobytes()


def exponent_limits(element: Element) -> tuple[int, int]:
    """The powers of two between which the largest number of an array of floats should stay."""
    return _EXPONENTS.get(element, (-50, 50))


def extremes(element: Element) -> tuple[float, float]:
    """The least and the greatest finite value."""
    if element in MX_ONLY:
        values = decode(np.arange(1 << element.bits, dtype=np.uint8), element)
        return float(np.nanmin(values)), float(np.nanmax(values))
    if element.is_float:
        code = np.array([SPECIAL_CODES[element].overflow - 1], code_dtype(element))
        largest = float(decode(code, element)[0])
        return -largest, largest
    count = 1 << element.bits
    return (0, count - 1) if element.name.startswith("UINT") else (-count // 2, count // 2 - 1)
