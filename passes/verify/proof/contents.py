"""Tracks, byte by byte, which on-chip memory is defined and who wrote it, in a concrete run."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ....dialect.diagnostics import Note, Problem
from ....dialect.ops import location_of
from ....dialect.target import hazards
from ....dialect.target.effects import Convert, Effect, Fill, Multiply, TransposeNibbles
from ....dialect.target.elements import Element
from ....dialect.target.hardware import MX_ADDRESS_RATIO, SCALE_SPACES, Space, ceil_div
from ....dialect.target.instructions.multiply import Mmad
from ....dialect.target.instructions.vector import VectorFunction
from ....dialect.target.layouts import ArrayId, Written, check_layouts
from ....dialect.target.padding import L1Write, Leftover, tail_of
from .calls import Call, Touch
from .evaluator import CoreId
from .ordering import MemoryUse, memory_of

Marks = NDArray[np.uint16]
_ZERO, _DEFINED, _FRESH = range(3)


class _Write(NamedTuple):
    access: MemoryUse
    written: Written


def _regrouped(marks: Marks, bits: int, new_bits: int) -> Marks:
    """Rows of marks for items of `bits`, as new rows of marks for items of `new_bits`."""
    if new_bits <= bits:
        return marks.repeat(bits // new_bits, axis=1)
    return marks.reshape(len(marks), -1, new_bits // bits).max(-1)


def _window_in(marks: Marks, touch: Touch) -> Marks:
    window = touch.window
    shape, strides = zip(*window.axes, (window.item, 1), strict=True)
    start = 2 * (touch.base + window.offset)
    return np.ndarray(shape, np.uint16, marks, start, [2 * each for each in strides])


class Contents:
    """A mark for each byte: zero, defined, never written, or the number of the read that met it."""

    def __init__(self) -> None:
        self._marks: dict[Hashable, Marks] = {}
        self._used = {e: np.zeros(e.capacity, np.uint16) for e in SCALE_SPACES.values()}
        """The MX scales that a multiply has read since they were loaded."""
        self._origins: list[Note | None] = [None] * (_FRESH + 1)
        self._writes: dict[Hashable, dict[Hashable, _Write]] = defaultdict(dict)

    def layout_problem(self, call: Call, accesses: list[tuple[Touch, MemoryUse]]) -> Problem | None:
        on_chip = [each for each in accesses if each[0].extent.space is not Space.GM]
        reads: dict[str, tuple[ArrayId, Written]] = {}
        for touch, access in on_chip:
            name = touch.window.base
            is_read = not touch.writes or access.manner.accumulates
            if isinstance(name, str) and is_read and (written := self._latest(access)):
                reads.setdefault(name, (touch.extent.place, written))
        problem, pitch = check_layouts(call.issued, call.pitches, reads)
        leftover = self._leftover(call, on_chip[-1][1]) if on_chip else None
        for touch, access in on_chip:
            if touch.writes:
                writes, key = self._writes[access.memory], (access.low, access.footprint)
                writes.pop(key, None)
                written = Written(
                    touch.extent.place, pitch, location_of(access.op), type(call.issued), leftover
                )
                writes[key] = _Write(access, written)
        return problem

    def _leftover(self, call: Call, source: MemoryUse) -> Leftover | None:
        tail = tail_of(call.issued, source.low)
        return tail and tail.leftover(
            L1Write(access.low, *access.footprint, written.instruction, written.writer)
            for access, written in reversed(self._writes[source.memory].values())
            if access.footprint
        )

    def _latest(self, access: MemoryUse) -> Written | None:
        writes = reversed(self._writes[access.memory].values())
        return next((each.written for each in writes if each.access.may_overlap(access)), None)

    def apply(self, call: Call, groups: list[list[Touch]], core: CoreId) -> list[Problem]:
        """Carries the marks from the call's sources to its destinations."""
        if isinstance(call.issued, VectorFunction):
            return self._compute(call, call.issued, groups, core) if groups else []
        pairs = zip(call.effects, groups, strict=True)
        return list(filter(None, [self._move(call, *each, core) for each in pairs]))

    def _compute(
        self, call: Call, function: VectorFunction, groups: list[list[Touch]], core: CoreId
    ) -> list[Problem]:
        shape, program = (function.rows, function.columns), type(function).program()
        touches = {each.window.base: each for each in groups[0][1:]}
        lanes: dict[int, Marks] = {}
        for number, port in enumerate(function.inputs):
            if touch := touches.get(port.name):
                marks = self._read(call, touch, core).reshape(-1, touch.window.item)
                lanes[number] = _regrouped(marks, 8, port.element.bits)[:, : function.columns]
        problems: list[Problem] = []
        for port, result, (dst, *_) in zip(function.outputs, program.results, groups, strict=True):
            marks = np.full(shape, _DEFINED, np.uint16)
            for number in program.inputs_of(result):
                marks = np.maximum(marks, lanes[number])
            if port.spans_columns:
                self._view(dst, core)[...] = _regrouped(marks, port.element.bits, 8)
                continue
            self._view(dst, core)[...] = _DEFINED
            if (mark := int(marks.max())) > _DEFINED:
                problems.append(hazards.unwritten_reduction(function.name, self._origins[mark]))
        return problems

    def _move(
        self, call: Call, effect: Effect, touches: list[Touch], core: CoreId
    ) -> Problem | None:
        dst, *sources = touches
        read = [self._read(call, each, core) for each in sources]
        missing = self._track_scales(call, touches, core)
        marks: Marks | int
        if isinstance(effect, Fill):
            marks = _DEFINED if effect.value else _ZERO
            if effect.value is None:
                marks = self._mark(call, "leaves filler here")
        elif isinstance(effect, Multiply):
            marks = _DEFINED if missing else self._multiplied(call, dst, read)
        elif isinstance(effect, TransposeNibbles):
            pairs = np.maximum(read[0][..., 0::2, :], read[0][..., 1::2, :])
            marks = pairs.swapaxes(-1, -2).repeat(2, axis=-2)
        elif isinstance(effect, Convert) or dst.window.item != sources[0].window.item:
            items: Marks = np.maximum.reduce([each.max(-1, initial=_DEFINED) for each in read])
            marks = items.reshape(*items.shape[: len(dst.window.axes)], -1).max(-1, keepdims=True)
        else:
            marks = read[0]
        if dst.extent.space is not Space.GM:
            self._view(dst, core)[...] = marks
        elif (mark := int(np.max(marks))) > _DEFINED:
            return hazards.unwritten(call.issued, dst.extent.label, self._origins[mark])
        return missing

    def _track_scales(self, call: Call, touches: list[Touch], core: CoreId) -> Problem | None:
        """Used MX scales expire when their operand is replaced. Reports an operand without any."""
        missing = None
        for touch in touches:
            window, extent, base, writes = touch
            if extent.space in self._used:
                _window_in(self._used[extent.space], touch)[...] = not writes
                if not writes and (mark := int(self._view(touch, core).flat[0])) > _DEFINED:
                    problem = hazards.missing_scales(call.issued, extent.label, self._origins[mark])
                    missing = missing or problem
            elif writes and extent.space in SCALE_SPACES:
                first, end = base + window.offset, base + window.end
                beside = slice(first // MX_ADDRESS_RATIO, ceil_div(end, MX_ADDRESS_RATIO))
                if (used := self._used[SCALE_SPACES[extent.space]][beside]).any():
                    marks = self._marks[memory_of(extent.scales, core, None)][beside]
                    expired = (used != 0) & (marks <= _DEFINED)
                    marks[expired] = self._mark(call, hazards.REPLACES_OPERAND)
                    used[...] = 0
        return missing

    def _view(self, touch: Touch, core: CoreId) -> Marks:
        memory = memory_of(touch.extent, core, touch.window.sub_block)
        if memory not in self._marks:
            self._marks[memory] = np.full(touch.extent.space.capacity, _FRESH, np.uint16)
        return _window_in(self._marks[memory], touch)

    def _read(self, call: Call, touch: Touch, core: CoreId) -> Marks:
        if touch.extent.space is Space.GM:
            return np.full(1, _DEFINED, np.uint16)
        marks = self._view(touch, core)
        if not (fresh := marks == _FRESH).any():
            return marks
        origin = self._mark(call, f"reads them here, from {touch.extent.label}")
        return np.where(fresh, np.uint16(origin), marks)

    def _mark(self, call: Call, does: str) -> int:
        origin = Note(location_of(call.template.op), f"{call.issued.name} {does}")
        if origin not in self._origins:
            self._origins.append(origin)
        return self._origins.index(origin)

    def _multiplied(self, call: Call, c: Touch, read: list[Marks]) -> Marks:
        mmad = cast(Mmad, call.issued)
        (slabs, _), (pitch, _) = c.window.axes

        def by_rows(marks: Marks) -> Marks:
            return marks.transpose(1, 0, 2).reshape(marks.shape[1], -1)

        depth = mmad.a_matrix.element.bytes(mmad.k)
        a, b = by_rows(read[0])[: mmad.m, :depth], by_rows(read[1])[: mmad.n, :depth]
        if mmad.a_matrix.element is Element.INT8:  # Zeros cancel any integer, but not inf or NaN.
            a, b = a * b.any(0), b * a.any(0)
        valid = np.maximum(a.max(1, initial=_DEFINED)[:, None], b.max(1))
        scales = read[2 : 2 + len(mmad.scale_pointers)]
        if scales:
            rows, columns = (each.max((1, 3)).ravel() for each in scales)
            valid = np.maximum(valid, np.maximum(rows[: mmad.m, None], columns[: mmad.n]))
        for start in read[2 + len(scales) :]:
            first = by_rows(start) if mmad.accumulates else start[None]
            valid = np.maximum(valid, first[: mmad.m, : 4 * mmad.n : 4])
        padding = self._mark(call, "leaves the padding of its tile")
        tile = np.full((pitch, 16 * slabs), padding, np.uint16)
        tile[: mmad.m, : mmad.n] = valid
        return tile.reshape(pitch, slabs, 16).transpose(1, 0, 2).repeat(4, axis=2)
