"""Runs the lane program of a vector function on UB, with the marks of undefined lanes."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from ...dialect.target import hazards
from ...dialect.target.elements import Element
from ...dialect.target.instructions.vector import Port, VectorFunction
from ...dialect.target.lanes import REDUCTIONS, Primitive, Step
from ..numerics import code_dtype, pack_int4, unpack_int4
from ..numerics.lanes import Lanes, compute, lane_dtype, ulp_setting
from .memory import Bytes
from .moves import Site
from .views import View


class VectorRun:
    """A vector function at its addresses. `views` has the window of each port in memory."""

    def __init__(self, site: Site, views: Mapping[str, View]) -> None:
        self._site, self._views = site, views
        self._call = call = cast(VectorFunction, site.plan.call)
        self._program, self._shape = call.program(), (call.rows, call.columns)
        self._ulp = ulp_setting()

    def __call__(self) -> None:
        values: dict[Step, Lanes] = {}
        marks: dict[Step, Bytes] = {}  # Only for the steps that may have undefined lanes.
        with np.errstate(all="ignore"):
            for step in self._program.steps:
                if step.primitive in (Primitive.LOAD, Primitive.SCALAR):
                    values[step], stale = self._input(step)
                else:
                    operands = [values[each] for each in step.operands]
                    values[step] = compute(step, operands, self._shape, self._ulp)
                    stale = self._undefined_lanes(step, operands, marks) if marks else None
                if stale is not None:
                    marks[step] = stale
        for port, result in zip(self._call.outputs, self._program.results, strict=True):
            self._store(port, values[result], marks.get(result))

    def _input(self, step: Step) -> tuple[Lanes, Bytes | None]:
        port = self._call.inputs[step.literal]
        if port.axes is None:
            return np.full((1, 1), getattr(self._call, port.name), lane_dtype(step.type)), None
        view, element = self._views[port.name], port.element
        data = view.bytes_in(view.memory.data).copy().reshape(-1, view.window.item)
        if element is Element.INT4:
            codes = unpack_int4(data)[:, : self._call.columns]
        else:
            codes = data.view(code_dtype(element))
        values = codes
        if step.type in (Element.F32, Element.INT32):
            values = codes.astype(np.uint32, copy=False).view(lane_dtype(step.type))
        if view.is_defined:
            return values, None
        stale = self._site.stale(view).reshape(len(data), -1, element.bytes()).max(-1)
        if element is Element.INT4:
            stale = stale.repeat(2, axis=1)[:, : self._call.columns]
        return values, stale

    def _undefined_lanes(
        self, step: Step, operands: list[Lanes], marks: Mapping[Step, Bytes]
    ) -> Bytes | None:
        if not any(each in marks for each in step.operands):
            return None
        stale = [marks.get(each, np.zeros((1, 1), np.uint8)) for each in step.operands]
        if step.primitive in REDUCTIONS:
            if mark := int(stale[0].max()):
                origin = self._site.findings.origin_of(mark)
                self._site.report(hazards.unwritten_reduction(self._call.name, origin))
            return None
        if step.primitive is Primitive.SELECT:
            stale = [np.where(operands[2], stale[0], stale[1]), stale[2]]
        return np.max(np.broadcast_arrays(*stale), axis=0)

    def _store(self, port: Port, values: Lanes, stale: Bytes | None) -> None:
        view, element = self._views[port.name], port.element
        shape = self._shape if port.spans_columns else (self._call.rows, 1)
        values = np.broadcast_to(values, shape)
        codes = values.view(f"u{values.itemsize}")
        if element is Element.INT4:
            codes = pack_int4(codes)
        data = np.ascontiguousarray(codes, code_dtype(element)).view(np.uint8)
        view.bytes_in(view.memory.data)[...] = data
        if stale is None or not stale.any():
            view.set_defined()
        elif element is Element.INT4:
            view.set_stale(np.broadcast_to(stale, shape).reshape(len(data), -1, 2).max(-1))
        else:
            view.set_stale(np.broadcast_to(stale, shape).repeat(element.bytes(), axis=1))
