"""Between users' arrays and the raw bytes that a kernel works on."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.diagnostics import CompileError, Kind, Severity, refuse
from ...dialect.kernel import MAX_SIZE, EntryPoint, Parameter
from ...dialect.ops import location_of
from ...dialect.target.elements import Element
from ...interpreter.numerics import code_dtype, decode, dtype_of, encode, pack_int4, unpack_int4

BAD_DATA = Kind("bad-data", Severity.ERROR, "Data does not fit the kernel's arguments.")

Bytes = NDArray[np.uint8]

MAX_ARRAY_BYTES = 4 << 30
"""For arrays that are read from files or made up, and not given by a caller."""


def bad_argument(
    parameter: Parameter, message: str, fix: str, kind: Kind = BAD_DATA, note: str = ""
) -> CompileError:
    function = cast(Operation, parameter.value.owner.parent_op())
    return refuse(location_of(function), kind(f"%{parameter.name} {message}", fix, note=note))


def check_size(parameter: Parameter, shape: Sequence[int]) -> None:
    if parameter.pointer and parameter.element.bytes(math.prod(shape)) > MAX_ARRAY_BYTES:
        message = f"is larger than {MAX_ARRAY_BYTES >> 30} GiB"
        raise bad_argument(parameter, message, "run a smaller shape", faults.LIMIT)


def check_known_sizes(kernel: EntryPoint, known: Mapping[str, int]) -> None:
    """Refuses an array that is too large even if each other dynamic size is 1."""
    for parameter in kernel.parameters:
        check_size(
            parameter, parameter.shape_for({**dict.fromkeys(kernel.dynamic_sizes, 1), **known})
        )


def shared_memory(written: Parameter, other: Parameter) -> CompileError:
    message = f"is written, and shares memory with %{other.name}"
    return bad_argument(written, message, "pass a copy for one of them")


def wrong_shape(
    parameter: Parameter, shape: Sequence[int], sizes: Mapping[str, int]
) -> CompileError:
    wanted = (
        f"{each}={sizes[each]}" if each in sizes else each for each in map(str, parameter.shape)
    )
    comma = "," * (len(parameter.shape) == 1)  # As NumPy prints a shape.
    return bad_argument(
        parameter,
        f"has shape ({', '.join(wanted)}{comma}), but the array has {tuple(shape)}",
        "give the arrays in argument order, each in its argument's shape",
    )


def portable_dtype(element: Element) -> np.dtype[Any]:
    """A type of NumPy's own that holds the element: itself, int8 for int4, else its raw bits."""
    if element is Element.INT4:
        return np.dtype(np.int8)
    return dtype_of(element) if hasattr(np, element.dtype_name) else code_dtype(element)


def _holds(element: Element, array: NDArray[Any]) -> bool:
    """Whether an integer type has every value of an array of real numbers."""
    values = array if array.dtype.kind in "iu" else array.astype(np.float64)
    low = 0 if element.dtype_name.startswith("u") else -(2**element.bits // 2)
    if not array.size:
        return True
    is_whole = values.dtype.kind in "iu" or bool((values == np.rint(values)).all())
    return is_whole and low <= values.min().item() and values.max().item() < low + 2**element.bits


@np.errstate(all="ignore")
def _overflows(element: Element, array: NDArray[Any]) -> bool:
    """Whether a finite value would become an infinity or a NaN in a float type."""
    values = array.astype(np.float64)
    rounded = decode(encode(values[np.isfinite(values)].astype(np.float32), element), element)
    return not np.isfinite(rounded).all()


def _conversion_advice(array: NDArray[Any], element: Element) -> str:
    """`astype` is advice only where it at most rounds to a float, and never cuts or wraps."""
    name = element.dtype_name
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        return f"give an array of {name}"
    if "int" not in name:
        if _overflows(element, array):
            return f"clamp or scale the values to the range of {name}, and then convert them"
        return f"convert it with astype({name})"
    if element.name.lower() != name:  # NumPy has no such float, so the array holds its codes.
        return f"give the {element.ir_name} code of each element, as {name}"
    if element.bits == 64 and "int" not in array.dtype.name and array.dtype != np.bool_:
        return (
            "for a table of scales, make config words with xa.pack_config or ascend-quant table; "
            f"for other data, give whole numbers as {name}"
        )
    if _holds(element, array):
        return f"convert it with astype({name})"
    return f"quantise the values to whole numbers that {name} holds, and give those"


def to_bytes(array: NDArray[Any], parameter: Parameter) -> Bytes:
    """Flat, little-endian and in row order, with 4-bit types packed. Checks the type."""
    element = parameter.element
    if array.dtype == np.bool_ and element is Element.INT8:  # A source's i1 is held as 0 or 1.
        return array.astype(np.uint8).ravel()
    names = [element.dtype_name, portable_dtype(element).name]
    if element is Element.INT64 and array.dtype.name == "uint64" and not parameter.is_written:
        names += ["uint64"] * _holds(element, array)  # As xa.pack_config gives config words.
    if array.dtype.name not in names:
        raise bad_argument(
            parameter,
            f"holds {element.dtype_name}, but the array holds {array.dtype.name}",
            _conversion_advice(array, element),
        )
    is_swapped = not array.dtype.isnative
    data = (array.byteswap() if is_swapped else array).ravel().view(np.uint8)
    if element.bits != 4:
        return data
    if array.dtype == np.uint8 and data.max(initial=0) > 0xF:
        message = f"holds one 4-bit code for each element, but the array has {data.max()}"
        raise bad_argument(parameter, message, "unpack each byte into two codes, the low one first")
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
    shape = cast(Sequence[int], parameter.shape) if shape is None else shape
    return array_of(data, parameter.element, shape, dtype)


def array_of(
    data: Bytes, element: Element, shape: Sequence[int], dtype: np.dtype[Any] | None = None
) -> NDArray[Any]:
    dtype = dtype_of(element) if dtype is None else dtype.newbyteorder("=")
    if element.bits == 4:
        data = unpack_int4(data)[: math.prod(shape)]
        if dtype == np.int8:
            data = (data ^ np.uint8(8)) - np.uint8(8)
    return data.view(dtype).reshape(shape)


def _elements_in(memory: Bytes, parameter: Parameter, shape: Sequence[int]) -> Bytes:
    size = parameter.element.bytes()
    strides = [size * each for each in parameter.strides or ()]
    return np.lib.stride_tricks.as_strided(memory, (*shape, size), (*strides, 1))


def with_gaps(data: Bytes, parameter: Parameter, shape: Sequence[int]) -> Bytes:
    """An array's bytes as the kernel sees them: spread out, if the parameter is strided."""
    if parameter.strides is None:
        return data
    memory = np.zeros(parameter.element.bytes(parameter.span(shape)), np.uint8)
    elements = _elements_in(memory, parameter, shape)
    elements[...] = data.reshape(elements.shape)
    return memory


def without_gaps(memory: Bytes, parameter: Parameter, shape: Sequence[int]) -> Bytes:
    """Undoes `with_gaps`."""
    return memory if parameter.strides is None else _elements_in(memory, parameter, shape).ravel()


def match_shape(parameter: Parameter, shape: Sequence[int], sizes: dict[str, int]) -> None:
    """Checks a shape, and adds the run-time sizes that it is the first to show."""
    found = dict(sizes)
    fits = len(shape) == len(parameter.shape) and all(
        size == (found.setdefault(wanted, size) if isinstance(wanted, str) else wanted)
        for wanted, size in zip(parameter.shape, shape, strict=True)
    )
    if not fits:
        raise wrong_shape(parameter, shape, sizes)
    for name, size in found.items():
        if size > MAX_SIZE:
            message = f"has the size {name} = {size}, but a run-time size must be below 2^31"
            raise bad_argument(parameter, message, "split the array", faults.LIMIT)
    sizes.update(found)
