"""How a torch tensor holds a kernel's array: its dtype, and its shape if it is packed."""

from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray

from ....dialect.kernel import Parameter
from ....dialect.target.elements import Element
from ....interpreter.numerics import pack_int4
from ..arrays import bad_argument, portable_dtype

PACKED_FP4 = torch.float4_e2m1fn_x2
Extent = TypeVar("Extent", int, Any)


def torch_dtype(element: Element) -> torch.dtype:
    """torch's own type. It has none that can hold int4, e1m2 or HiF8: those are a byte each."""
    if element is Element.E2M1:
        return PACKED_FP4
    return torch.int8 if element is Element.INT4 else getattr(torch, element.dtype_name)


def check_tensor(tensor: torch.Tensor, parameter: Parameter) -> None:
    """The checks that need no data, and that are the same on every device."""
    element, wanted = parameter.element, torch_dtype(parameter.element)
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise bad_argument(
            parameter, "is an array, but the tensor is not dense", "give a dense one"
        )
    legal = [wanted, getattr(torch, portable_dtype(element).name)]
    if tensor.dtype not in legal + [torch.bool] * (element is Element.INT8):
        raise bad_argument(
            parameter,
            f"holds {element.dtype_name}, but the tensor holds {tensor.dtype}",
            f"give a tensor of {wanted}",
        )
    if not parameter.is_written:
        return
    if tensor.requires_grad:
        message = "is written in place, which autograd would not see"
        raise bad_argument(parameter, message, "give tensor.detach()")
    if any(
        step == 0 and size > 1 for size, step in zip(tensor.shape, tensor.stride(), strict=True)
    ):
        message = "is written in place, but the tensor is expanded, so its elements share memory"
        raise bad_argument(parameter, message, "give tensor.contiguous()")


def packed_axis(tensor: torch.Tensor) -> int:
    """The axis along which a byte holds two elements: the last, unless a view has moved it."""
    adjacent = (at for at in reversed(range(tensor.ndim)) if tensor.stride(at) == 1)
    return next(adjacent, tensor.ndim - 1)


def array_shape(tensor: torch.Tensor) -> tuple[int, ...]:
    """The shape in elements."""
    doubled = packed_axis(tensor) if tensor.dtype is PACKED_FP4 else None
    return tuple(2 * size if at == doubled else size for at, size in enumerate(tensor.shape))


def tensor_shape(parameter: Parameter, shape: Sequence[Extent]) -> tuple[Extent, ...]:
    """The shape of the tensor that holds a result of this many elements."""
    if parameter.element is not Element.E2M1:
        return tuple(shape)
    if not shape or shape[-1] % 2:
        message = f"has the shape {tuple(shape)}, but {PACKED_FP4} needs an even last axis"
        raise bad_argument(parameter, message, "pad that axis, or give NumPy arrays")
    return (*shape[:-1], shape[-1] // 2)


def fp4_codes(tensor: torch.Tensor) -> torch.Tensor:
    """A packed tensor's elements, one code to a byte."""
    axis, pairs = packed_axis(tensor), tensor.view(torch.uint8)
    return torch.stack([pairs & 0xF, pairs >> 4], axis + 1).reshape(array_shape(tensor))


def store_fp4_codes(tensor: torch.Tensor, codes: torch.Tensor) -> None:
    """Undoes `fp4_codes`, in place."""
    axis = packed_axis(tensor)
    low, high = codes.reshape(*tensor.shape[: axis + 1], 2, *tensor.shape[axis + 1 :]).unbind(
        axis + 1
    )
    tensor.view(torch.uint8).copy_(low | high << 4)


def tensor_of(array: NDArray[Any], parameter: Parameter) -> torch.Tensor:
    """A result as a tensor, in memory of torch's own."""
    element = parameter.element
    tensor = torch.empty(
        tensor_shape(parameter, array.shape), dtype=torch_dtype(element), device="cpu"
    )
    data = array.reshape(-1).view(np.uint8)
    if element is Element.INT4:
        data = array.astype(np.int8).reshape(-1).view(np.uint8)
    memory = cast(NDArray[np.uint8], np.asarray(tensor.reshape(-1).view(torch.uint8)))
    memory[:] = pack_int4(data) if element is Element.E2M1 else data
    return tensor
