"""The arithmetic of the cube's multiply: operands as float32, their MX scales, and the product.

An operand has the axes (line, K), where a line is a row of A or a column of B.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...dialect.target.elements import Element
from ...dialect.target.hardware import MX_BLOCK
from .formats import E8M0_BIAS, Floats, code_dtype, decode, unpack_int4

LARGEST_INT8_PRODUCT = 128 * 128
DEPTH = 2**24 // LARGEST_INT8_PRODUCT
"""Up to this K, float32 sums int8 products exactly."""
INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1

_CHUNK = 1 << 16
"""Elements decoded at a time, so that they stay in the processor's cache."""
_MODERATE_EXPONENT = 40
"""With MX scales up to this far from 1, no product or sum leaves the normal range of float32."""
_LARGEST_E5M2 = 57344


def operand_values(codes: NDArray[Any], element: Element, out: Floats | None = None) -> Floats:
    """The values of codes, as a matrix with a row for each entry of their first axis."""
    width = codes[0].nbytes * 8 // element.bits
    values = np.empty((len(codes), width), np.float32) if out is None else out
    is_cast = element is Element.INT8 and codes.itemsize == 1
    step = len(codes) if is_cast else max(_CHUNK // width, 1)
    for first in range(0, len(codes), step):
        part = codes[first : first + step]
        part = (part if is_cast else np.ascontiguousarray(part)).reshape(len(part), -1)
        part = part.view(code_dtype(element))
        decode(unpack_int4(part) if element.bits == 4 else part, element, values[first:][:step])
    return values


def prepare_mx_operand(values: Floats, scales: NDArray[np.uint8], *, saturates: bool) -> bool:
    """Readies both for `apply_scales`, in place. Returns whether float32 can hold the product."""
    if saturates and not np.isfinite(values).all():
        np.nan_to_num(values, copy=False, posinf=_LARGEST_E5M2, neginf=-_LARGEST_E5M2)
    extreme = np.abs(scales.astype(np.int16) - E8M0_BIAS) > _MODERATE_EXPONENT
    if not extreme.any():
        return True
    # Padding is zeros under a scale of 2^-127, which is no reason to be slow.
    matters = values.reshape(len(values), -1, MX_BLOCK)[extreme].any(-1)
    scales[extreme] = np.where(matters, scales[extreme], E8M0_BIAS)
    return not matters.any()


def apply_scales(values: NDArray[Any], scales: NDArray[np.uint8]) -> NDArray[Any]:
    blocks = values.reshape(len(values), -1, MX_BLOCK)
    blocks *= decode(scales, Element.E8M0)[..., None]
    return blocks.reshape(len(values), -1)


def multiply(left: NDArray[Any], right: NDArray[Any], *, is_integer: bool) -> NDArray[Any]:
    """`left` times `right` transposed. An integer product is exact, though held in floats."""
    if is_integer and left.shape[1] > DEPTH:
        left, right = left.astype(np.float64), right.astype(np.float64)
    # BLAS is up to twice as fast on a thin product when its long side comes first.
    return (right @ left.T).T if 2 * len(left) <= len(right) else left @ right.T


def accumulate(sums: NDArray[Any], start: NDArray[Any]) -> None:
    """Adds `start` in place. Which of two NaNs NumPy keeps depends on the layout, so neither is."""
    sums += start
    if sums.dtype.kind == "f" and np.isnan(sums.max()):
        sums[np.isnan(sums)] = np.nan


def headroom(sums: NDArray[np.int32]) -> int:
    """By how much any of the sums may change and stay in int32."""
    return INT32_MAX - max(int(sums.max()), -int(sums.min()))
