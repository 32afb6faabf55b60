"""The bytes of constants. Weights are shared and never copied, and a splat stays one element."""

import math
from typing import Any, NamedTuple, cast

from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    MemRefType,
    StringAttr,
    TensorType,
    i8,
)
from xdsl.ir import Attribute

from .attributes import pointer_of
from .target.elements import Element
from .target.operands import Pointer

_LARGEST_STRING = 1 << 16
"""The most bytes of an `ascend.constant` that are written as a string."""


class Pattern(NamedTuple):
    """An array of `size` bytes, filled by repeating `data`."""

    data: bytes
    size: int

    @property
    def repeats(self) -> bool:
        return len(self.data) < self.size

    def expanded(self) -> bytes:
        copies = -(-self.size // len(self.data)) if self.repeats else 1
        return (self.data * copies)[: self.size]


def pattern_of(constant: Attribute) -> Pattern:
    """The bytes of a dense attribute, or of a verified `ascend.constant`."""
    if isinstance(constant, StringAttr):
        data = bytes.fromhex(constant.data)
        return Pattern(data, len(data))
    dense = cast(DenseIntOrFPElementsAttr, constant)
    step = dense.get_element_type().compile_time_size
    return Pattern(dense.data.data, step * math.prod(dense.get_shape()))


def splat_element(dense: DenseIntOrFPElementsAttr[Any]) -> bytes | None:
    """The bytes of the one element, if all elements have the same bits."""
    data, step = dense.data.data, dense.get_element_type().compile_time_size
    return data[:step] if data and data.startswith(memoryview(data)[step:]) else None


def dense_type(memref: MemRefType) -> TensorType[Any]:
    """The type of a dense `ascend.constant`. 4-bit types and HiF8 are given as their bytes."""
    element, shape = cast(Pointer, pointer_of(memref)).element, memref.get_shape()
    if element.bits == 4 or element is Element.HIF8:
        return TensorType(i8, [element.bytes(math.prod(shape))])
    return TensorType(memref.element_type, shape)


def constant_attribute(memref: MemRefType, data: bytes) -> Attribute:
    """The `ascend.constant` of an argument, given all of its bytes or those of a splat."""
    dense = DenseIntOrFPElementsAttr(dense_type(memref), BytesAttr(data))
    if (pattern := pattern_of(dense)).size <= _LARGEST_STRING:
        return StringAttr(pattern.expanded().hex())
    return DenseIntOrFPElementsAttr(dense.type, BytesAttr(splat_element(dense) or data))
