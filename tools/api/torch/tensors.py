"""How a torch tensor holds a kernel's array: its dtype, and its shape if it is packed."""

from collections.abc import Sequence
from itertools import permutations
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ....dialect.kernel import Parameter
from ....dialect.target.elements import Element
from ....interpreter.numerics import pack_int4
from ..arrays import bad_argument, portable_dtype, shared_memory

PACKED_FP4 = torch.float4_e2m1fn_x2


def torch_dtype(element: Element) -> torch.dtype:
    """torch's own type. It has none for int4, e1m2 or HiF8, whose elements take a byte each."""
    if element is Element.E2M1:
        return PACKED_FP4
    return torch.int8 if element is Element.INT4 else getattr(torch, element.dtype_name)


def bits_of(tensor: torch.Tensor) -> torch.Tensor:
    """A view as integers, which have operators that the small float types lack."""
    return tensor.detach().view(getattr(torch, f"int{8 * tensor.element_size()}"))


def check_tensor(tensor: torch.Tensor, parameter: Parameter) -> None:
    """The checks that need neither data nor sizes, and that are the same on every device."""
    element, wanted = parameter.element, torch_dtype(parameter.element)
    if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_neg():
        message = "is a dense array, but the tensor is sparse, nested or a negated view"
        raise bad_argument(parameter, message, "give a dense tensor that holds its values")
    legal = [wanted, getattr(torch, portable_dtype(element).name)]
    if tensor.dtype not in legal + [torch.bool] * (element is Element.INT8):
        message = f"holds {element.ir_name}, but the tensor holds {tensor.dtype}"
        raise bad_argument(parameter, message, f"give a tensor of {wanted}")
    if parameter.is_written and tensor.requires_grad:
        message = "is written in place, which autograd would not see"
        raise bad_argument(parameter, message, "give tensor.detach()")


def check_overlaps(tensors: Sequence[tuple[Parameter, torch.Tensor]]) -> None:
    """Refuses a written tensor that shares memory with itself, or with another."""
    for parameter, tensor in tensors:
        axes = zip(tensor.shape, tensor.stride(), strict=True)
        if parameter.is_written and tensor.numel() and any(n > 1 and not step for n, step in axes):
            message = "is written, but the tensor is expanded, so its elements share memory"
            raise bad_argument(parameter, message, "give tensor.contiguous()")
    for (written, first), (other, second) in permutations(tensors, 2):
        is_candidate = written.is_written and first.device == second.device
        if is_candidate and np.shares_memory(_addresses(first), _addresses(second)):
            raise shared_memory(written, other)


def _addresses(tensor: torch.Tensor) -> NDArray[Any]:
    """An array at the tensor's addresses, for NumPy's exact test. It must never be read."""
    if not tensor.numel():
        return np.empty(0)
    size = tensor.element_size()
    interface = {
        "data": (tensor.data_ptr(), True),
        "shape": tuple(tensor.shape),
        "strides": tuple(size * each for each in tensor.stride()),
        "typestr": f"|V{size}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def packed_axis(tensor: torch.Tensor) -> int:
    """The axis along which a byte holds two elements: the last, unless a view has moved it."""
    adjacent = (at for at in reversed(range(tensor.ndim)) if tensor.stride(at) == 1)
    return next(adjacent, tensor.ndim - 1)


def array_shape(tensor: torch.Tensor) -> tuple[int, ...]:
    """The tensor's shape in elements."""
    doubled = packed_axis(tensor) if tensor.dtype is PACKED_FP4 else None
    return tuple(2 * size if at == doubled else size for at, size in enumerate(tensor.shape))


def empty_tensor(element: Element, shape: Sequence[int], device: torch.device) -> torch.Tensor:
    """A tensor for an array of this shape. fp4 rows that end inside a byte are left unpacked."""
    dtype = torch_dtype(element)
    if dtype is PACKED_FP4 and shape and shape[-1] % 2 == 0:
        shape = (*shape[:-1], shape[-1] // 2)
    elif dtype is PACKED_FP4:
        dtype = torch.uint8
    return torch.empty(shape, dtype=dtype, device=device)


def tensor_of(array: NDArray[Any], element: Element) -> torch.Tensor:
    """A copy of an array, in a CPU tensor."""
    tensor = empty_tensor(element, array.shape, torch.device("cpu"))
    data = (array.astype(np.int8) if element is Element.INT4 else array).ravel().view(np.uint8)
    memory = np.asarray(bits_of(tensor)).reshape(-1).view(np.uint8)
    memory[:] = pack_int4(data) if tensor.dtype is PACKED_FP4 else data
    return tensor


def unpacked(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor with an entry for each element: itself, or the codes of a packed one."""
    if tensor.dtype is not PACKED_FP4:
        return tensor
    return split_nibbles(tensor.view(torch.uint8), packed_axis(tensor))


def store_codes(tensor: torch.Tensor, codes: torch.Tensor) -> None:
    """Writes 4-bit codes, one to a byte, into a tensor of either form."""
    if tensor.dtype is PACKED_FP4:
        tensor.view(torch.uint8).copy_(join_nibbles(codes, packed_axis(tensor)))
    else:
        tensor.copy_((codes.view(torch.int8) ^ 8) - 8 if tensor.dtype is torch.int8 else codes)


def split_nibbles(pairs: torch.Tensor, axis: int) -> torch.Tensor:
    """Doubles an axis of bytes, the low half of each first."""
    return torch.stack([pairs & 0xF, pairs >> 4], axis + 1).flatten(max(axis, 0), axis + 1)


def join_nibbles(codes: torch.Tensor, axis: int) -> torch.Tensor:
    """Undoes `split_nibbles`."""
    pairs = codes.reshape(*codes.shape[:axis], codes.shape[axis] // 2, 2, *codes.shape[axis + 1 :])
    return pairs.select(axis + 1, 0) & 0xF | pairs.select(axis + 1, 1) << 4
