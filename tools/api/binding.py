"""From the arguments of a function to those of its kernel, and back to its results."""

import math
from collections.abc import Mapping, Sequence
from inspect import Signature
from itertools import permutations, takewhile
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import AnyFloat

from ...dialect.diagnostics import choose_from, refuse
from ...dialect.habits import instead_of
from ...dialect.interface import Origin
from ...dialect.kernel import EntryPoint, Parameter
from ...dialect.ops import location_of
from ...dialect.scalars import width_of, wrapped
from ...interpreter.numerics import as_array, dtype_of
from .arrays import (
    BAD_DATA,
    Bytes,
    bad_argument,
    from_bytes,
    match_shape,
    shared_memory,
    to_bytes,
    with_gaps,
    without_gaps,
)
from .preparation import Value, supplied_value


class Binding:
    """The arguments of one run, checked. Written ones are copied, so a fault leaves them alone."""

    def __init__(self, kernel: EntryPoint, arguments: Sequence[object]) -> None:
        self._kernel, own = kernel, own_parameters(kernel, arguments)
        self.sizes: dict[str, int] = {}
        self._arrays: list[tuple[Parameter, NDArray[Any], Bytes]] = []
        self.values = [self._given(*each) for each in zip(own, arguments, strict=True)]
        """One for each parameter of the kernel."""
        for (written, array, _), (other, other_array, _) in permutations(self._arrays, 2):
            if written.is_written and np.shares_memory(array, other_array):
                raise shared_memory(written, other)
        self.values += [self._added(each) for each in kernel.parameters[len(own) :]]

    def _given(self, parameter: Parameter, argument: object) -> Value:
        if parameter.pointer is None:
            return checked_scalar(argument, parameter)
        array = checked_array(argument, parameter)
        match_shape(parameter, array.shape, self.sizes)
        data = with_gaps(to_bytes(array, parameter), parameter, array.shape)
        if parameter.is_written and np.may_share_memory(data, array):
            data = data.copy()
        self._arrays.append((parameter, array, data))
        return data

    def _added(self, parameter: Parameter) -> Value:
        if parameter.is_supplied:
            return supplied_value(self._kernel, parameter, self.values.__getitem__)
        count = math.prod(parameter.shape_for(self.sizes))
        return np.zeros(parameter.element.bytes(count), np.uint8)

    def write_back(self) -> None:
        for parameter, array, data in self._arrays:
            if parameter.is_written:
                elements = without_gaps(data, parameter, array.shape)
                array[...] = from_bytes(elements, parameter, array.shape, array.dtype)

    def results(self) -> list[NDArray[Any]]:
        return [
            from_bytes(cast(Bytes, self.values[each.position]), each, each.shape_for(self.sizes))
            for each in self._kernel.parameters_from(Origin.RESULT)
        ]


def in_order(
    kernel: EntryPoint,
    signature: Signature | None,
    arguments: Sequence[object],
    keywords: Mapping[str, object],
) -> list[object]:
    """A call's arguments by position. A Python kernel's `signature` gives names and defaults."""
    names = [each.name for each in kernel.parameters_from(Origin.OWN)]
    given = dict(keywords)
    if signature:
        names = [*signature.parameters]
        optional = (
            each for each in signature.parameters.values() if each.default is not each.empty
        )
        given = {each.name: each.default for each in optional} | given
    rest = names[len(arguments) :]
    if wrong := next((each for each in keywords if each not in rest), None):
        problem = (
            BAD_DATA(f"@{kernel.name} got '{wrong}' twice", "give it by position or by name")
            if wrong in names
            else BAD_DATA(
                f"@{kernel.name} has no argument '{wrong}'",
                instead_of(wrong) or choose_from(wrong, names),
            )
        )
        raise refuse(location_of(kernel.function), problem)
    if keywords and (missing := ", ".join(each for each in rest if each not in given)):
        problem = BAD_DATA(f"@{kernel.name} got nothing for {missing}", "give every argument")
        raise refuse(location_of(kernel.function), problem)
    return [*arguments, *(given[each] for each in takewhile(given.__contains__, rest))]


def own_parameters(kernel: EntryPoint, arguments: Sequence[object]) -> list[Parameter]:
    """The parameters that a caller gives. Checks that there is an argument for each."""
    own = kernel.parameters_from(Origin.OWN)
    if len(arguments) != len(own):
        names = ", ".join(f"%{each.name}" for each in own)
        receiving = ", with an array for each that is written"
        problem = BAD_DATA(
            f"@{kernel.name} takes {len(own)} arguments, got {len(arguments)}",
            f"give ({names}){receiving * any(each.is_written for each in own)}",
        )
        raise refuse(location_of(kernel.function), problem)
    return own


def _as_array(argument: object, parameter: Parameter) -> NDArray[Any]:
    try:
        return as_array(argument)
    except (TypeError, ValueError, RuntimeError) as error:
        message = f"cannot be read from this {type(argument).__name__}: {error}"
        raise bad_argument(parameter, message, "give a NumPy array or a number") from None


def checked_array(argument: object, parameter: Parameter) -> NDArray[Any]:
    array = _as_array(argument, parameter)
    if parameter.is_written and array.size:
        if getattr(argument, "requires_grad", False):
            message = "is written in place, which autograd would not see"
            raise bad_argument(parameter, message, "give tensor.detach()")
        # Two conversions share memory only if each is a view of the argument.
        is_view = np.may_share_memory(array, _as_array(argument, parameter))
        if not is_view or not array.flags.writeable:
            what = "read-only array" if is_view else type(argument).__name__
            message = f"is written in place, which a {what} cannot be"
            raise bad_argument(parameter, message, "give a writable array")
    return array


def checked_scalar(argument: object, parameter: Parameter) -> int | float:
    type_ = parameter.value.type
    array = _as_array(argument, parameter)
    number = array.item() if array.ndim == 0 else None
    is_float = isinstance(type_, AnyFloat)
    if is_float and isinstance(number, int | float) and array.dtype != object:
        with np.errstate(over="ignore"):
            return float(np.float64(number).astype(dtype_of(parameter.element)))
    if is_float or not isinstance(number, int):
        given = f"an array of shape {array.shape}" if array.ndim else repr(number)
        wanted = "a number" if is_float else "an integer"
        raise bad_argument(parameter, f"is an {type_}, got {given}", f"give {wanted}")
    # IR integers have no sign, so both readings of the bits are welcome.
    width = width_of(type_)
    low, high = -(2**width // 2), 2**width - 1
    if not low <= number <= high:
        message = f"is an {type_}, which cannot hold {number}"
        raise bad_argument(parameter, message, f"keep it in [{low}, {high}]")
    return wrapped(int(number), width)
