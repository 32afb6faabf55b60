"""Calls a kernel's function on arrays."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ....dialect.builder.types import DataType
from ....dialect.habits import advised, fix_for
from ....dialect.target.elements import Element
from ....dialect.target.quant import Scales
from ...numerics import as_array, code_dtype
from ..enclosures import Enclosure
from .arrays import Storage, View
from .operations import Settings, running, store

Types = Mapping[str, DataType]


def run_eagerly(body: Callable[..., object], types: Types, given: Mapping[str, object]) -> None:
    """Written arrays change in place. A mistake raises an ordinary exception, for the debugger."""
    sizes: dict[str, int] = {}
    arguments = {name: _argument(name, each, given[name], sizes) for name, each in types.items()}
    try:
        with running(Settings(Scales.EXACT, keeps_bounds=False)):
            body(**arguments)
    except Exception as error:
        advised(error, fix_for(error))
        raise


def bounds_after(
    body: Callable[..., object], types: Types, given: Sequence[Any], scales: Scales
) -> dict[int, Enclosure]:
    """The bounds of each array after the call, by position. Floats come as float32."""
    arguments = {
        name: View.whole(Storage(name, dtype.element, (each.copy(), each.copy()), store))
        if dtype.shape
        else each
        for (name, dtype), each in zip(types.items(), given, strict=True)
    }
    with running(Settings(scales, keeps_bounds=True)):
        body(**arguments)
    views = ((at, each) for at, each in enumerate(arguments.values()) if isinstance(each, View))
    return {at: Enclosure(each.storage.planes) for at, each in views}


def _argument(name: str, dtype: DataType, value: Any, sizes: dict[str, int]) -> object:
    element = dtype.element
    if dtype.shape is None:
        return float(np.float32(value)) if element.is_float else value.__index__()
    array = as_array(value)
    raw = "int8" if element is Element.INT4 else code_dtype(element).name
    if array.dtype.name != element.dtype_name and (
        hasattr(np, element.dtype_name) or array.dtype.name != raw
    ):
        raise TypeError(f"{name} holds {element.dtype_name}, but the array holds {array.dtype}")
    wanted = tuple(
        sizes.setdefault(size, actual) if isinstance(size, str) else size
        for size, actual in zip(dtype.shape, array.shape, strict=False)
    )
    if array.ndim != len(dtype.shape) or array.shape != wanted:
        shape = wanted if array.ndim == len(dtype.shape) else dtype.shape
        raise ValueError(f"{name} has the shape {shape}, but the array has {array.shape}")
    return View.whole(Storage(name, element, (array,), store))
