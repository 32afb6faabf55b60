"""`xa.pack_nz`: weights in the layout of L1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...dialect.builder.types import element_named
from ...dialect.diagnostics import alternatives
from ...dialect.target.elements import Element
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, ceil_div, round_up
from ...dialect.target.instructions.multiply import MX_OPERAND_TYPES, OPERAND_TYPES
from ...interpreter.numerics import as_array
from .arrays import portable_dtype
from .kernel import is_tensor
from .options import one_of

_TYPES = {each.name.lower(): each for each in (*OPERAND_TYPES, *MX_OPERAND_TYPES)}
_TYPES["i8"] = Element.INT8


def pack_nz(weights: Any, type: object = None, axis: int = -1) -> Any:
    """Weights `[..., N, K]` as `b_layout="nz"` takes them, padded with zeros.

    The result is `[..., K slabs, N rounded up to 16, the elements of 32 bytes]`, in the same dtype.
    `axis` is K: give -2 for weights `[..., K, N]`. An array of raw codes, such as HiF8 or e1m2 in
    uint8, needs its `type`. An array of fp4 has one entry for each element, before and after.

    A CPU tensor gives a tensor. One of e2m1 is packed, two elements to an entry.
    """
    if not is_tensor(weights):
        values = np.asarray(weights)
        return _in_slabs(values, _element_of(values, type), axis)
    from .torch.tensors import PACKED_FP4, tensor_of, unpacked

    values = as_array(unpacked(weights))
    element = _element_of(values, type or ("e2m1" if weights.dtype is PACKED_FP4 else None))
    return tensor_of(_in_slabs(values, element, axis), element)


def _in_slabs(values: NDArray[Any], element: Element, axis: int) -> NDArray[Any]:
    width = 8 * BLOCK // element.bits
    lines = lines_of(values, axis)
    *outer, n, k = lines.shape
    rows, slabs = round_up(n, FRACTAL_ROWS), ceil_div(k, width)
    padded = np.zeros((*outer, rows, slabs * width), values.dtype)
    padded[..., :n, :k] = lines
    return np.ascontiguousarray(padded.reshape(*outer, rows, slabs, width).swapaxes(-3, -2))


def lines_of(values: NDArray[Any], axis: int) -> NDArray[Any]:
    """An operand with K, which is `axis`, as its last axis."""
    if values.ndim < 2 or axis not in (-2, -1, values.ndim - 2, values.ndim - 1):
        raise ValueError(
            f"axis {axis} of an array of the shape {values.shape} cannot be K; "
            "give a matrix, or a batch of them, and one of its last two axes"
        )
    return np.moveaxis(values, axis, -1)


def _element_of(values: NDArray[Any], type: object) -> Element:
    held = values.dtype.name
    if type is None:
        # Unsigned codes do not tell how wide an element is.
        typed = {e.dtype_name: e for e in _TYPES.values() if e.dtype_name != "uint8"}
        if held not in typed:
            fix = f"give an array of {alternatives(typed)}, or raw codes and their type"
            raise TypeError(f"the cube has no weights of {held}; {fix}, such as xa.hif8")
        return typed[held]
    name = named.name.lower() if (named := element_named(type)) else str(type)
    element = one_of("type", name, _TYPES)
    if held not in (element.dtype_name, portable_dtype(element).name):
        raise TypeError(f"{name} weights are held as {element.dtype_name}, but these are {held}")
    if element.bits == 4 and held == "uint8" and values.max(initial=0) > 0xF:
        fix = "unpack each byte into two codes, the low one first"
        raise ValueError(f"a code of {name} has 4 bits, but the array has {values.max()}; {fix}")
    return element
