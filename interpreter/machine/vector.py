"""Runs a vector function on UB, with the marks of undefined lanes."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ...dialect.target import hazards
from ...dialect.target.elements import Element
from ...dialect.target.instructions.vector import Port, VectorFunction
from ...dialect.target.lanes import Primitive
from ..numerics import code_dtype, pack_int4, unpack_int4
from ..numerics.lane_function import lane_function
from ..numerics.lanes import ulp_setting
from .memory import Bytes
from .moves import Site
from .views import View


def lanes_of(port: Port, held: NDArray[Any], columns: int) -> NDArray[Any]:
    """What memory holds for a port, with an item for each lane."""
    return unpack_int4(held)[..., :columns] if port.element is Element.INT4 else held


def as_held(ports: Sequence[Port], lanes: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    """Undoes `lanes_of` for each port."""
    pairs = zip(ports, lanes, strict=True)
    return [pack_int4(each) if port.element is Element.INT4 else each for port, each in pairs]


class VectorRun:
    """A vector function at its addresses. `views` has the window of each port in memory."""

    def __init__(self, site: Site, views: Mapping[str, View]) -> None:
        self._site, self._views = site, views
        self._call = call = cast(VectorFunction, site.plan.call)
        self._function, self._shape = lane_function(type(call)), (call.rows, call.columns)
        self._loaded = [e.literal for e in call.program().steps if e.primitive is Primitive.LOAD]
        self._ulp = ulp_setting()

    def __call__(self) -> None:
        call = self._call
        inputs = [self._input(port) for port in call.inputs]
        marks: list[Bytes | None] = [None] * len(inputs)
        for number in self._loaded:
            marks[number] = self._marks(call.inputs[number])
        stale: list[Bytes | None] = [None] * len(call.outputs)
        if any(each is not None for each in marks):
            stale, reduced = self._function.undefined(inputs, marks, self._shape, self._ulp)
            for mark in reduced:
                origin = self._site.findings.origin_of(mark)
                self._site.report(hazards.unwritten_reduction(call.name, origin))
        results = as_held(call.outputs, self._function(inputs, self._shape, self._ulp))
        for port, codes, undefined in zip(call.outputs, results, stale, strict=True):
            self._store(port, codes, undefined)

    def _input(self, port: Port) -> Any:
        if port.axes is None:
            return getattr(self._call, port.name)
        view = self._views[port.name]
        data = view.bytes_in(view.memory.data).reshape(-1, view.window.item)
        return lanes_of(port, data.view(code_dtype(port.element)), self._call.columns)

    def _marks(self, port: Port) -> Bytes | None:
        view = self._views[port.name]
        if view.is_defined:
            return None
        size = port.element.bytes()
        stale = self._site.stale(view).reshape(-1, view.window.item // size, size).max(-1)
        if port.element is Element.INT4:
            return stale.repeat(2, axis=1)[:, : self._call.columns]
        return stale

    def _store(self, port: Port, codes: NDArray[Any], stale: Bytes | None) -> None:
        view, element = self._views[port.name], port.element
        shape = len(codes), self._call.columns if port.spans_columns else 1
        view.bytes_in(view.memory.data)[...] = codes.view(np.uint8)
        if stale is None or not stale.any():
            view.set_defined()
        elif element is Element.INT4:
            view.set_stale(np.broadcast_to(stale, shape).reshape(len(codes), -1, 2).max(-1))
        else:
            view.set_stale(np.broadcast_to(stale, shape).repeat(element.bytes(), axis=1))
