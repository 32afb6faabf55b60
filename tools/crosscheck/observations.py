"""What a run left in its results and temporaries, as values of the linalg source."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import AnyFloat, DenseArrayBase, IntegerType, MemRefType, i1
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from ...dialect.interface import Origin
from ...dialect.kernel import KernelFunction, Parameter, shape_of
from ...dialect.launch import HOLDS, TOP_BIT_FLIPPED
from ...dialect.ops import location_of
from ...dialect.upstream.structured import element_of
from ..api.arrays import array_of
from .reference import Run
from .values import Numbers


class Observation(NamedTuple):
    name: str
    value: SSAValue
    array: Numbers
    is_written: bool = True
    is_result: bool = False
    is_checkpoint: bool = False
    """Whether later launches may have read it, so that the reference goes on from it."""
    window: tuple[slice, ...] = ()
    """The part of the array that `value` stands for."""
    whole: int = 0
    """The size of the axis that the window cuts."""

    @property
    def is_unsigned(self) -> bool:
        return self.array.dtype.kind == "u" or element_of(self.value) == i1

    def within(self, copy: SSAValue, window: Sequence[slice]) -> "Observation":
        """The same for a block of the function, in which `copy` may be cut along one axis."""
        sizes = zip(shape_of(self.value), shape_of(copy), strict=True)
        for axis, (whole, part) in enumerate(sizes):
            if whole != part:
                cut = *[slice(None)] * axis, window[-1]
                return self._replace(value=copy, window=cut, whole=whole)
        return self._replace(value=copy)

    def numbers(self, shape: tuple[int, ...], unsigned: bool = False) -> Numbers | None:
        """The elements in the value's shape, or `None` if they do not fit it."""
        array, element, sizes = self.array, element_of(self.value), list(shape)
        if self.window:
            sizes[len(self.window) - 1] = self.whole
        # A temporary may have any shape.
        if array.size != math.prod(sizes) or (self.is_result and list(array.shape) != sizes):
            return None
        array = array.reshape(sizes)[*self.window, ...]
        if array.dtype.kind in "iu" and getattr(element, "bitwidth", 0) == 8 * array.itemsize:
            array = array.view(f"{'u' if unsigned else 'i'}{array.itemsize}")
        is_float = isinstance(element, AnyFloat) or "float" in array.dtype.name
        return array.astype(np.float64 if is_float else np.int64)

    def misfit(self, shape: Sequence[int]) -> str:
        return (
            f"%{self.name} has the shape {self.array.shape}, and the source's value {tuple(shape)}"
        )


def values_of(function: func.FuncOp) -> list[SSAValue]:
    return [*function.args, *(each for op in function.body.block.ops for each in op.results)]


def observations_of(
    source: func.FuncOp, arguments: Sequence[Any], run: Run
) -> tuple[list[Observation], list[str]]:
    """The observations in the source's order, and a complaint for each `HOLDS` that names nothing.

    A buffer that the kernel leaves alone is among them, since the source must then do so too.
    """
    own, results = map(run.function.parameters_from, (Origin.OWN, Origin.RESULT))
    ops = list(source.body.block.ops)
    # A function may also return the memref that it writes, and its kernel then has no result.
    values: dict[Parameter, SSAValue] = dict(zip(results, ops[-1].operands, strict=bool(results)))
    for parameter, value in zip(own, source.args, strict=True):
        if isinstance(value.type, MemRefType):
            values[parameter] = value
    after = dict(zip(own, arguments, strict=True)) | run.outputs
    is_launcher = not isinstance(run.function, KernelFunction)
    found = [
        Observation(each.name, value, after[each], each.is_written, each.is_written, is_launcher)
        for each, value in values.items()
    ]
    strays: list[str] = []
    for (temporary, shape), data in run.temporaries.items():
        if (value := _held_by(temporary.op, ops)) is None:
            strays.append(f"the {HOLDS} of %{temporary.name} names no value of the source")
            continue
        array = array_of(data, temporary.element, shape)
        if TOP_BIT_FLIPPED in temporary.op.attributes:
            array = array.view(np.uint8) ^ np.uint8(0x80)
        name = f"{temporary.name} (line {location_of(cast(Operation, value.owner)).line})"
        found.append(Observation(name, value, array, is_checkpoint=True))
    order = {value: at for at, value in enumerate(values_of(source))}
    return sorted(found, key=lambda each: order[each.value]), strays


def _held_by(allocation: Operation, ops: Sequence[Operation]) -> SSAValue | None:
    holds = allocation.attributes[HOLDS]
    match holds.get_values() if isa(holds, DenseArrayBase[IntegerType]) else ():
        case (position, result) if 0 <= position < len(ops) and result >= 0:
            return next(iter(ops[position].results[result:]), None)
        case _:
            return None
