"""The sizes, integers and arrays of integers that a profile is given in place of data."""

import math
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects import memref
from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import SSAValue

from ...dialect.analysis.slicing import roots
from ...dialect.diagnostics import Kind, Severity, refuse
from ...dialect.kernel import EntryPoint, Parameter
from ...dialect.launch_plan import checked_sizes
from ...dialect.ops import location_of
from .demand import kernel_demand

PROFILE_SIZE = Kind(
    "profile-size", Severity.ERROR, "A size or an integer that a profile needs is missing or wrong."
)


class Given(NamedTuple):
    sizes: dict[str, int]
    """The dynamic sizes and the integer arguments."""
    tables: dict[str, NDArray[Any]]
    """The arrays whose entries the kernel loads, such as the counts of a grouped matmul."""


def integers_of(entry: EntryPoint) -> list[Parameter]:
    return [e for e in entry.parameters if isinstance(e.value.type, IndexType | IntegerType)]


def loaded_arrays(entry: EntryPoint) -> set[SSAValue]:
    """The caller's arrays of integers whose entries affect the time."""
    found: set[SSAValue] = set()
    for launch in entry.launches:
        owners = (each.owner for each in kernel_demand(launch.kernel.walk()))
        arrays = {e for op in owners if isinstance(op, memref.LoadOp) for e in roots(op.memref)}
        for parameter, source in zip(launch.kernel.parameters, launch.arguments, strict=True):
            is_table = parameter.value in arrays and not parameter.element.is_float
            if is_table and isinstance(source, Parameter) and not source.is_supplied:
                found.add(source.value)
    return found


def checked(entry: EntryPoint, given: Mapping[str, object], needed: Container[SSAValue]) -> Given:
    """Refuses `given` unless it has the integers that are `needed`, and the `loaded_arrays`."""
    loaded = loaded_arrays(entry)
    integers = {each.name: each.value for each in integers_of(entry)}
    tables = {each.name: each for each in entry.parameters if each.value in loaded}
    plain = {name: value for name, value in given.items() if name not in tables}
    sizes = checked_sizes(entry, plain, integers, PROFILE_SIZE)
    names = entry.dynamic_sizes + [name for name, value in integers.items() if value in needed]
    if missing := [name for name in (*names, *tables) if name not in given]:
        message = f"the time of @{entry.name} depends on {', '.join(missing)}"
        in_python = ", ".join(f"{e}=[N, ...]" if e in tables else f"{e}=N" for e in missing)
        options = " ".join(f"{name}=N" for name in missing)
        fix = f"call profile({in_python}), or give ascend-run --size {options}"
        if not tables.keys().isdisjoint(missing):
            fix += "; for an array, give one N for all entries, or a file with -i"
        raise refuse(location_of(entry.function), PROFILE_SIZE(message, fix))
    return Given(sizes, {name: _table(entry, e, given[name], sizes) for name, e in tables.items()})


def _table(
    entry: EntryPoint, parameter: Parameter, value: object, sizes: Mapping[str, int]
) -> NDArray[Any]:
    shape, limits = parameter.shape_for(sizes), np.iinfo(parameter.element.dtype_name)
    entries = np.array(value, object)
    if entries.shape not in ((), shape):
        message = f"{parameter.name} has the shape {shape}, but was given {entries.shape}"
        fix = f"give {math.prod(shape)} integers, or one for all"
        raise refuse(location_of(entry.function), PROFILE_SIZE(message, fix))
    for each in entries.flat:
        if not isinstance(each, int | np.integer) or not limits.min <= each <= limits.max:
            fix = f"give integers from {limits.min} to {limits.max}"
            problem = PROFILE_SIZE(f"an entry of {parameter.name} cannot be {each!r}", fix)
            raise refuse(location_of(entry.function), problem)
    return np.broadcast_to(entries.astype(limits.dtype), shape)
