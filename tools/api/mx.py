"""Quantises an array to MX, in the layouts that the kernels take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...dialect.builder.types import element_named
from ...dialect.target.elements import Element
from ...dialect.target.hardware import MX_BLOCK, MX_PAIR, ceil_div
from ...interpreter.numerics import E8M0_BIAS, E8M0_NAN, as_array, dtype_of, encode
from .kernel import is_tensor
from .packing import lines_of

_LARGEST = {Element.E4M3: 448.0, Element.E5M2: 57344.0, Element.E2M1: 6.0, Element.E1M2: 1.75}


class Microscaled(NamedTuple):
    """Arrays, or CPU tensors if a tensor was quantised."""

    elements: Any
    """In the array's shape, one entry for each element. A tensor of e2m1 is packed."""
    scales: Any


_NAMES = {each.name.lower(): each for each in _LARGEST}


def quantize_mx(array: Any, type: object, axis: int = -1, layout: str = "rows") -> Microscaled:
    """The elements of `type` and the e8m0 scales, one for each block of 32 along `axis`.

    `axis` is K: the last axis, or the last but one. With R entries on the other of these two, the
    scales are `[..., R, 2 * pairs]` in the layout "rows", and `[..., pairs, R, 2]` in "pairs". An
    odd number of blocks is padded with a zero byte.

    A block's scale is its largest magnitude, rounded down to a power of two, over the type's
    largest power of two. Elements round to nearest even and saturate. A block that holds an
    infinity or a NaN gets the scale NaN, and elements of zero.
    """
    element, values = _NAMES.get(str(type)) or element_named(type), as_array(array)
    if element not in _LARGEST:
        raise TypeError(f"MX has no type {type!r}; give xa.e4m3, xa.e5m2, xa.e2m1 or xa.e1m2")
    if layout not in ("rows", "pairs"):
        raise ValueError(f'there is no layout {layout!r}; give "rows" or "pairs"')
    lines = lines_of(values, axis).astype(np.float32)
    *outer, depth = lines.shape
    count, pairs = ceil_div(depth, MX_BLOCK), ceil_div(depth, MX_PAIR)
    blocks = _padded(lines, count * MX_BLOCK).reshape(*outer, count, MX_BLOCK)
    codes, scales = _quantize_blocks(blocks, element)

    codes = np.moveaxis(codes.reshape(*outer, count * MX_BLOCK)[..., :depth], -1, axis)
    scales = _padded(scales, 2 * pairs)
    if layout == "pairs":
        scales = scales.reshape(*outer, pairs, 2).swapaxes(-3, -2)
    if is_tensor(array):
        from .torch.tensors import tensor_of

        return Microscaled(tensor_of(codes, element), tensor_of(scales, Element.E8M0))
    return Microscaled(
        np.ascontiguousarray(codes).view(dtype_of(element)),
        np.ascontiguousarray(scales).view(dtype_of(Element.E8M0)),
    )


def _padded(array: NDArray[Any], length: int) -> NDArray[Any]:
    return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, length - array.shape[-1])])


def _quantize_blocks(
    blocks: NDArray[np.float32], element: Element
) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """The codes of the elements, and of one scale for each run along the last axis."""
    largest = _LARGEST[element]
    # The exponent field of a float32 has the bias of e8m0, and is 255 for an infinity or a NaN.
    fields = (np.abs(blocks).view(np.int32).max(axis=-1) >> 23).astype(np.int32)
    is_finite = fields != E8M0_NAN
    scales = np.where(is_finite, np.maximum(fields - int(np.log2(largest)), 0), E8M0_NAN)
    finite = np.where(is_finite[..., None], blocks, np.float32(0))
    scaled = np.ldexp(finite, E8M0_BIAS - scales[..., None]).clip(-largest, largest)
    return encode(scaled, element), scales.astype(np.uint8)
