"""Between users' arrays and the raw bytes that a kernel works on."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import f32
from xdsl.ir import Operation

from ..dialect.diagnostics import CompileError, Kind, Severity, refuse
from ..dialect.elements import Element
from ..dialect.kernel import KernelFunction, Parameter
from ..dialect.operands import Pointer
from ..dialect.ops import location_of
from ..dialect.quant import float_bits, float_from_bits
from ..dialect.scalars import width_of, wrapped
from ..interpreter.numerics import code_dtype, dtype_of, pack_int4, unpack_int4

BAD_DATA = Kind("bad-data", Severity.ERROR, "Data does not fit the kernel's arguments.")

Bytes = NDArray[np.uint8]


def bad_argument(
    parameter: Parameter, message: str, fix: str, kind: Kind = BAD_DATA
) -> CompileError:
    function = cast(Operation, parameter.value.owner.parent_op())
    return refuse(location_of(function), kind(f"%{parameter.name} {message}", fix))


def element_in(parameter: Parameter) -> Element:
    return cast(Pointer, parameter.pointer).element


def portable_dtype(element: Element) -> np.dtype[Any]:
    """A type of NumPy's own that holds the element: itself, int8 for int4, else its raw bits."""
    if element is Element.INT4:
        return np.dtype(np.int8)
    return dtype_of(element) if hasattr(np, element.dtype_name) else code_dtype(element)


def to_bytes(array: NDArray[Any], parameter: Parameter) -> Bytes:
    """A fresh, flat, little-endian copy in row order, with int4 packed. Checks the type."""
    element = element_in(parameter)
    if array.dtype.name not in (element.dtype_name, portable_dtype(element).name):
        raise bad_argument(
            parameter,
            f"holds {element.dtype_name}, but the array holds {array.dtype.name}",
            f"convert it with astype({element.dtype_name})",
        )
    is_swapped = not array.dtype.isnative
    data = (array.byteswap() if is_swapped else array).flatten().view(np.uint8)
    if element is not Element.INT4:
        return data
    if array.dtype == np.int8 and ((array < -8) | (array > 7)).any():
        message = f"holds int4, but the array has values from {array.min()} to {array.max()}"
        raise bad_argument(parameter, message, "keep them in [-8, 7]")
    return pack_int4(data)


def from_bytes(
    data: Bytes,
    parameter: Parameter,
    shape: Sequence[int] | None = None,
    dtype: np.dtype[Any] | None = None,
) -> NDArray[Any]:
    """Undoes `to_bytes`. The defaults are the parameter's static shape and its own type."""
    element = element_in(parameter)
    shape = cast(Sequence[int], parameter.shape) if shape is None else shape
    dtype = dtype_of(element) if dtype is None else dtype.newbyteorder("=")
    if element is Element.INT4:
        data = unpack_int4(data)[: math.prod(shape)]
        if dtype == np.int8:
            data = (data ^ np.uint8(8)) - np.uint8(8)
    return data.view(dtype).reshape(shape)


def match_shape(parameter: Parameter, shape: Sequence[int], sizes: dict[str, int]) -> None:
    """Checks a shape, and adds the run-time sizes that it is the first to show."""
    found = dict(sizes)
    fits = len(shape) == len(parameter.shape) and all(
        size == (found.setdefault(wanted, size) if isinstance(wanted, str) else wanted)
        for wanted, size in zip(parameter.shape, shape, strict=True)
    )
    if not fits:
        wanted = (f"{each}={sizes[each]}" if each in sizes else each for each in parameter.shape)
        raise bad_argument(
            parameter,
            f"has shape ({', '.join(map(str, wanted))}), but the array has {tuple(shape)}",
            "give the arrays in argument order, each in its argument's shape",
        )
    sizes.update(found)


class Binding:
    """The arguments of one run: checked, and copied so that a fault leaves them as they were."""

    def __init__(self, kernel: KernelFunction, arguments: Sequence[object]) -> None:
        parameters = kernel.parameters
        if len(arguments) != len(parameters):
            names = ", ".join(f"%{each.name}" for each in parameters)
            problem = BAD_DATA(
                f"@{kernel.name} takes {len(parameters)} arguments, got {len(arguments)}",
                f"give ({names}), with an array to receive each result",
            )
            raise refuse(location_of(kernel.function), problem)
        self.sizes: dict[str, int] = {}
        self.values: list[Bytes | int | float] = []
        self._arrays: list[tuple[Parameter, NDArray[Any], Bytes]] = []
        for parameter, argument in zip(parameters, arguments, strict=True):
            if parameter.pointer is None:
                self.values.append(_scalar(argument, parameter))
                continue
            array = _array(argument, parameter)
            match_shape(parameter, array.shape, self.sizes)
            self.values.append(data := to_bytes(array, parameter))
            self._arrays.append((parameter, array, data))
        for (written, array, _), (other, other_array, _) in permutations(self._arrays, 2):
            if written.is_written and np.shares_memory(array, other_array):
                message = f"is written, and shares memory with %{other.name}"
                raise bad_argument(written, message, "pass a copy for one of them")

    def write_back(self) -> None:
        for parameter, array, data in self._arrays:
            if parameter.is_written:
                array[...] = from_bytes(data, parameter, array.shape, array.dtype)


def _as_array(argument: object, parameter: Parameter) -> NDArray[Any]:
    try:
        return np.asarray(argument)
    except (TypeError, ValueError, RuntimeError) as error:
        message = f"cannot be read from this {type(argument).__name__}: {error}"
        raise bad_argument(parameter, message, "give a NumPy array or a number") from None


def _array(argument: object, parameter: Parameter) -> NDArray[Any]:
    array = _as_array(argument, parameter)
    if parameter.is_written and array.size:
        # Two conversions share memory only if each is a view of the argument.
        is_view = np.may_share_memory(array, _as_array(argument, parameter))
        if not is_view or not array.flags.writeable:
            what = "read-only array" if is_view else type(argument).__name__
            message = f"is written in place, which a {what} cannot be"
            raise bad_argument(parameter, message, "give a writable array")
    return array


def _scalar(argument: object, parameter: Parameter) -> int | float:
    type_ = parameter.value.type
    array = _as_array(argument, parameter)
    number = array.item() if array.ndim == 0 else None
    if type_ == f32 and isinstance(number, int | float) and array.dtype != object:
        return float_from_bits(float_bits(number))
    if not isinstance(number, int):
        given = f"an array of shape {array.shape}" if array.ndim else repr(number)
        wanted = "a number" if type_ == f32 else "an integer"
        raise bad_argument(parameter, f"is an {type_}, got {given}", f"give {wanted}")
    # IR integers have no sign, so both readings of the bits are welcome.
    width = width_of(type_)
    low, high = -(2**width // 2), 2**width - 1
    if not low <= number <= high:
        message = f"is an {type_}, which cannot hold {number}"
        raise bad_argument(parameter, message, f"keep it in [{low}, {high}]")
    return wrapped(int(number), width)
