"""An NPU tensor's elements in the layout that a kernel reads and writes."""

import sys

import torch

from ....dialect.kernel import Parameter
from ..arrays import bad_argument
from .tensors import (
    PACKED_FP4,
    array_shape,
    bits_of,
    join_nibbles,
    packed_axis,
    split_nibbles,
    store_codes,
    unpacked,
)

_PLAIN_FORMATS = {"NCHW": 0, "ND": 2, "NCDHW": 30}
"""The storage formats of torch_npu in which a tensor's strides tell where its elements are."""


def checked_on(device: torch.device, argument: object, parameter: Parameter) -> torch.Tensor:
    """The argument, if the kernel can be given its address."""
    if not isinstance(argument, torch.Tensor) or argument.device != device:
        given = f"on {argument.device}" if isinstance(argument, torch.Tensor) else "no tensor"
        message = f"is {given}, but the kernel runs on {device}"
        raise bad_argument(parameter, message, f'give a tensor moved there with .to("{device}")')
    # A weight that was cast to Nz keeps its shape and its strides.
    if (found := sys.modules["torch_npu"].get_npu_format(argument)) not in _PLAIN_FORMATS.values():
        raise bad_argument(
            parameter,
            f"is read by its strides, but the tensor has the storage format {found}",
            f"give torch_npu.npu_format_cast(tensor, {_PLAIN_FORMATS['ND']})",
        )
    return argument


def staged(tensor: torch.Tensor, parameter: Parameter) -> torch.Tensor:
    """The tensor itself if it has the parameter's layout, and else a copy that has."""
    if parameter.element.bits == 4:
        is_packed = tensor.dtype is PACKED_FP4 and packed_axis(tensor) == tensor.ndim - 1
        if is_packed and tensor.is_contiguous():
            return tensor
        codes = unpacked(tensor).view(torch.uint8).reshape(-1)
        return join_nibbles(torch.cat([codes, codes.new_zeros(codes.numel() % 2)]), 0)
    if parameter.strides is None:
        return tensor if tensor.is_contiguous() else bits_of(tensor).contiguous()
    if tensor.stride() == parameter.strides:
        return tensor
    bits = bits_of(tensor)
    return bits.new_empty_strided(bits.shape, parameter.strides).copy_(bits)


def write_back(tensor: torch.Tensor, copy: torch.Tensor, parameter: Parameter) -> None:
    """Undoes `staged`."""
    if parameter.element.bits == 4:
        shape = torch.Size(array_shape(tensor))
        store_codes(tensor, split_nibbles(copy, 0)[: shape.numel()].reshape(shape))
    else:
        bits_of(tensor).copy_(copy)
