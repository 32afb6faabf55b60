"""The arithmetic of an `ascend.vector` as a pure function of arrays, which any thread may call."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...dialect.target.elements import Element
from ...dialect.target.instructions.vector import VectorFunction
from ...dialect.target.lanes import REDUCTIONS, Primitive, Step
from .formats import code_dtype
from .lanes import Lanes, compute, lane_dtype

P = Primitive
Shape = tuple[int, ...]
Marks = NDArray[np.uint8]


class Undefined(NamedTuple):
    """Where the marks of undefined input lanes end up. Of several marks, the largest stays."""

    outputs: list[Marks | None]
    """For each output, marks that broadcast to it, or `None` if it is defined."""
    reduced: list[int]
    """A mark for each reduction that gathers an undefined lane."""


class LaneFunction:
    """A vector function over a shape `(..., rows, columns)`, whose leading axes are a batch.

    An array holds elements or their codes: only its item size matters, and an int4 takes a byte.
    An input in memory is an array that broadcasts to the shape, with any strides. A scalar input
    is a number, or an array of numbers that broadcasts.
    """

    def __init__(self, description: type[VectorFunction]) -> None:
        self._inputs, self._outputs = description.inputs, description.outputs
        self._program = description.program()
        used = {step.primitive for step in self._program.steps}
        self.joins_rows = P.ROW not in used
        """Tiles that lie one below another may be computed as one."""
        self.joins_columns = used.isdisjoint([P.COLUMN, *REDUCTIONS])
        """Tiles that lie side by side may be computed as one."""

    def __call__(
        self,
        inputs: Sequence[ArrayLike],
        shape: Shape,
        ulp: int,
        out: Sequence[NDArray[Any]] | None = None,
    ) -> Sequence[NDArray[Any]]:
        """The codes of each output, in `out` or in fresh arrays. A reduction has one column.

        An array of `out` may have any strides, and may be exactly one of the inputs.
        """
        if out is None:
            out = [
                np.empty(
                    shape if port.spans_columns else (*shape[:-1], 1), code_dtype(port.element)
                )
                for port in self._outputs
            ]
        values = self._values(inputs, shape, ulp)
        results = [values[each].copy() for each in self._program.results]
        for array, result in zip(out, results, strict=True):
            codes = result.view(f"u{result.itemsize}")
            np.copyto(array.view(f"u{array.itemsize}"), codes, "unsafe")
        return out

    def undefined(
        self, inputs: Sequence[ArrayLike], marks: Sequence[Marks | None], shape: Shape, ulp: int
    ) -> Undefined:
        """Follows the marks of each input's lanes, of which 0 means defined, to the outputs."""
        values = self._values(inputs, shape, ulp)
        found: dict[Step, Marks] = {}
        reduced: list[int] = []
        for step in self._program.steps:
            if step.primitive is P.LOAD and (given := marks[step.literal]) is not None:
                found[step] = given
            if not any(each in found for each in step.operands):
                continue
            stale = [found.get(each, np.zeros((1, 1), np.uint8)) for each in step.operands]
            if step.primitive in REDUCTIONS:
                reduced += filter(None, [int(stale[0].max())])
                continue
            if step.primitive is P.SELECT:
                stale = [np.where(values[step.operands[2]], stale[0], stale[1]), stale[2]]
            found[step] = np.max(np.broadcast_arrays(*stale), axis=0)
        return Undefined([found.get(each) for each in self._program.results], reduced)

    def _values(self, inputs: Sequence[ArrayLike], shape: Shape, ulp: int) -> dict[Step, Lanes]:
        values: dict[Step, Lanes] = {}
        with np.errstate(all="ignore"):
            for step in self._program.steps:
                if step.primitive is P.SCALAR:
                    values[step] = np.array(inputs[step.literal], lane_dtype(step.type), ndmin=2)
                elif step.primitive is P.LOAD:
                    codes = np.asarray(inputs[step.literal])
                    codes = codes.view(f"u{codes.itemsize}")
                    if step.type in (Element.F32, Element.INT32):
                        codes = codes.astype(np.uint32, copy=False).view(lane_dtype(step.type))
                    values[step] = codes
                else:
                    operands = [values[each] for each in step.operands]
                    values[step] = compute(step, operands, shape, ulp)
        return values


@lru_cache(maxsize=256)
def lane_function(description: type[VectorFunction]) -> LaneFunction:
    """The function of an op's description, prepared once."""
    return LaneFunction(description)
