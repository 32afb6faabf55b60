"""Arguments as files: `.npy`, or raw little-endian bytes under any other name."""

import math
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import AnyFloat

from ...dialect.diagnostics import CompileError, Location, refuse
from ...dialect.kernel import Parameter
from ...dialect.scalars import width_of
from ...dialect.target.elements import Element
from ...dialect.target.hardware import ceil_div
from ...interpreter.numerics import dtype_of
from ..api.arrays import (
    BAD_DATA,
    MAX_ARRAY_BYTES,
    bad_argument,
    from_bytes,
    portable_dtype,
    to_bytes,
)
from ..frontends.files import name_of, read_bytes

# Read as raw bytes, one of these could pass for an array with a run-time size.
_CONTAINERS = (".csv", ".json", ".npz", ".pickle", ".pkl", ".pt", ".pth", ".safetensors", ".txt")


def read_argument(text: str, parameter: Parameter, sizes: dict[str, int]) -> object:
    """`text` names a file, or for a scalar may be the number. `sizes` are those known so far."""
    if parameter.pointer is None and (number := number_in(text)) is not None:
        return number
    path = Path(text)
    if not isinstance(data := read_untyped(path), bytes):
        array = _typed(data, parameter)
        return array.reshape(()) if parameter.pointer is None and array.size == 1 else array
    if parameter.pointer is None:
        return _load_raw_scalar(path, data, parameter)
    return _load_raw(path, data, parameter, sizes)


def read_untyped(path: Path) -> NDArray[Any] | bytes:
    """The array of a `.npy` file, or the bytes of any other."""
    data = _read_array_file(path)
    is_array = _is_npy(path) or data.startswith(np.lib.format.MAGIC_PREFIX)
    return _load_npy(path, data) if is_array else data


def read_npy(path: Path) -> NDArray[Any]:
    return _load_npy(path, _read_array_file(path))


def array_contents(path: Path, array: NDArray[Any]) -> bytes:
    if path.suffix.lower() in _CONTAINERS:
        raise _bad_file(path, f"a {path.suffix} file is never written", "name it .npy or .bin")
    if not _is_npy(path):
        return array.tobytes()
    file = BytesIO()
    np.save(file, array)
    return file.getvalue()


def file_contents(path: Path, array: NDArray[Any], parameter: Parameter) -> bytes:
    data = to_bytes(array, parameter)
    if _is_npy(path):
        data = from_bytes(data, parameter, array.shape, portable_dtype(parameter.element))
    return array_contents(path, data)


def _read_array_file(path: Path) -> bytes:
    if path.suffix.lower() in _CONTAINERS:
        fix = "save the one array with numpy.save, or name raw bytes .bin"
        raise _bad_file(path, f"a {path.suffix} file is never loaded", fix)
    return read_bytes(path, MAX_ARRAY_BYTES)


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def number_in(text: str) -> int | float | None:
    if text in ("true", "false"):
        return text == "true"
    try:
        return int(text, 0)
    except ValueError:
        try:
            return float(text)
        except ValueError:
            return None


def _bad_file(path: Path, message: str, fix: str) -> CompileError:
    return refuse(Location(name_of(path)), BAD_DATA(message, fix))


def _load_npy(path: Path, data: bytes) -> NDArray[Any]:
    header = data[: data.find(b"\n") + 1]
    if b"'|O'" in header:
        fix = "save an array of numbers with numpy.save"
        raise _bad_file(path, "the file holds pickled objects, which are never loaded", fix)
    # NumPy saves e5m2 under a type name that it cannot read.
    data = data.replace(header, header.replace(b"'<f1'", b"'|V1'"), 1)
    try:
        return np.lib.format.read_array(BytesIO(data), allow_pickle=False)
    except Exception as error:  # A damaged header fails in NumPy's tokenizer or in Python's.
        message = f"this is not a whole .npy file: {str(error)[:200]}"
        raise _bad_file(path, message, "write it with numpy.save, or name raw data .bin") from None


def _typed(array: NDArray[Any], parameter: Parameter) -> NDArray[Any]:
    if parameter.pointer and array.dtype.kind == "V" and not array.dtype.names:
        # That is how NumPy saves the other types of ml_dtypes.
        element = parameter.element
        if array.itemsize == element.bytes() and not hasattr(np, element.dtype_name):
            codes = array.view(portable_dtype(element))
            return codes << 4 >> 4 if element is Element.INT4 else codes
    return array


def _load_raw_scalar(path: Path, data: bytes, parameter: Parameter) -> int | float:
    type_ = parameter.value.type
    is_float = isinstance(type_, AnyFloat)
    dtype = dtype_of(parameter.element) if is_float else f"<i{ceil_div(width_of(type_), 8)}"
    if len(data) != (size := np.dtype(dtype).itemsize):
        message = f"the file has {len(data)} bytes, but %{parameter.name} is an {type_} of {size}"
        raise _bad_file(path, message, "give the number itself after -i")
    return np.frombuffer(data, dtype).item()


def _load_raw(path: Path, data: bytes, parameter: Parameter, sizes: dict[str, int]) -> NDArray[Any]:
    element = parameter.element
    shape = [sizes.get(each, each) if isinstance(each, str) else each for each in parameter.shape]
    known = math.prod(each for each in shape if isinstance(each, int))
    if sum(isinstance(each, str) for each in shape) > 1:
        message = f"has several unknown sizes, which {name_of(path)} cannot tell"
        raise bad_argument(parameter, message, "give a .npy file")
    inferred = 8 * len(data) // element.bits // max(known, 1)
    full = [each if isinstance(each, int) else inferred for each in shape]
    if len(data) != element.bytes(math.prod(full)):
        each_row = "" if full == shape else "a multiple of "
        raise _bad_file(
            path,
            f"the file has {len(data)} bytes, but %{parameter.name} takes "
            f"{each_row}{element.bytes(known)}",
            f"give the raw bytes of a {parameter.value.type}, row by row",
        )
    return from_bytes(np.frombuffer(data, np.uint8), parameter, full, portable_dtype(element))
