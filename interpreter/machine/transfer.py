"""A call that touches memory, at its addresses: bounds, races, pitches, then data."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...dialect import hazards
from ...dialect.diagnostics import Location, Problem
from ...dialect.effects import Convert, Copy, Effect, Fill, Multiply, Widen, Window
from ...dialect.hardware import Pipe, Space
from ...dialect.layouts import Place, Written, check_layouts
from . import cube, moves
from .findings import Findings
from .memory import Access, Address, Array, Content, Memory
from .moves import Site
from .pipes import PipeState, Task
from .views import View

_SEMANTICS: dict[type[Effect], Callable[..., None]] = {
    Copy: moves.copy,
    Fill: moves.fill,
    Widen: moves.widen,
    Multiply: cube.multiply,
    Convert: cube.copy_out,
}
_stamps = itertools.count()


class Transfer(Task):
    def __init__(
        self,
        site: Site,
        addresses: tuple[Address, ...],
        memory_of: Callable[[Array, int | None], Memory],
    ) -> None:
        self._site, self._memory_of = site, memory_of
        call = site.plan.call
        self.problems: list[Problem] = []
        self.runs = True
        self._bases: dict[str | Space, Address] = {}
        for operand, (array, offset) in zip(call.pointers, addresses, strict=True):
            self._bases[operand.name] = array, offset
            alignment = operand.alignment(array.space)
            if (address := array.start + offset) % alignment:
                problem = hazards.misaligned(operand.name, array.space, alignment, address)
                self.problems.append(problem)
        self._steps: list[tuple[Callable[..., None], tuple[Any, ...]]] = []
        self._views: list[View] = []
        for effect in site.plan.effects:
            self._bind(effect)
        self._on_chip_reads = [
            (each.window.base, each)
            for each in self._views
            if isinstance(each.window.base, str) and each.array.space is not Space.GM
            if not each.manner.writes or each.manner.accumulates
        ]
        self.unit_flag_mask = 0
        for each in self._views:
            if each.manner.unit_flag:
                start = each.start - each.window.offset
                self.unit_flag_mask |= hazards.unit_flag_mask(start, [each.window])

    def _bind(self, effect: Effect) -> None:
        dst = self._view(effect.dst, writes=True)
        reads = [dst if each is effect.dst else self._view(each) for each in effect.reads]
        if dst and all(reads):
            self._steps.append((_SEMANTICS[type(effect)], (self._site, effect, dst, *reads)))

    def _view(self, window: Window, *, writes: bool = False) -> View | None:
        call, base = self._site.plan.call, window.base
        if isinstance(base, Space):
            self._bases[base] = Array("", base, 0, base.capacity, self._site.location), 0
        array, offset = self._bases[base]
        memory = self._memory_of(array, window.sub_block)
        first, end = offset + window.offset, offset + window.end
        size = min(array.size, memory.data.size - array.start)
        if first < 0 or end > size:
            span = f"{first} to {end - 1}"
            self.problems.append(hazards.out_of_bounds(call.name, writes, str(array), span, size))
            self._site.findings.array_was_left()
        # Past its array the chip goes on, into the neighbour. Past its memory it faults.
        if array.start + first < 0 or array.start + end > memory.data.size:
            self.runs = False
            return None
        manner = hazards.manner_of(call, array.space, writes=writes)
        self._views.append(view := View(window, array, memory, array.start + first, manner))
        return view

    def run(self, pipe: PipeState) -> None:
        with self._site.findings.one_call():
            self._run(pipe)

    def _run(self, pipe: PipeState) -> None:
        site = self._site
        pipe.serial += 1
        for view in self._views:
            check_races(site.findings, site.location, pipe, view)
        stamp, pitch = next(_stamps), self._check_layouts()
        for view in self._views:
            record(site.location, pipe, view)
            if view.manner.writes:
                view.region.content = Content(
                    stamp, Written(view.array.place, pitch, site.location)
                )
        with np.errstate(all="ignore"):
            for semantics, arguments in self._steps:
                semantics(*arguments)

    def _check_layouts(self) -> int | None:
        """Report a reader that disagrees with the writer, and give the pitch of the result."""
        reads: dict[str, tuple[Place, Written]] = {}
        for name, view in self._on_chip_reads:
            contents = [each.content for each in view.region.neighbours if each.content]
            if contents and name not in reads:
                reads[name] = view.array.place, max(contents).written
        problem, pitch = check_layouts(self._site.plan.call, self._site.plan.pitches, reads)
        if problem:
            self._site.report(problem)
        return pitch


def check_races(findings: Findings, location: Location, pipe: PipeState, view: View) -> None:
    clock, writes = pipe.clock, view.manner.writes
    for region in view.region.neighbours:
        for accesses in (region.writes, region.reads) if writes else (region.writes,):
            for earlier in accesses.values():
                if clock.get(earlier.pipe, 0) < earlier.serial:
                    later = Access(pipe, pipe.serial, view.manner, location)
                    _judge(findings, view.array, earlier, later, region is view.region)


def record(location: Location, pipe: PipeState, view: View) -> None:
    manner, region = view.manner, view.region
    accesses = region.writes if manner.writes else region.reads
    # An access that is exempt from some conflicts cannot stand for one that is not.
    is_exempt = manner.atomic or (manner.unit_flag and not manner.writes)
    accesses[(pipe,) if is_exempt else pipe] = Access(pipe, pipe.serial, manner, location)


def _judge(findings: Findings, array: Array, first: Access, second: Access, same: bool) -> None:
    same_pipe = first.pipe is second.pipe
    kind = hazards.conflict(
        array.space, first.manner, second.manner, same_pipe=same_pipe, same_bytes=same
    )
    if kind is None:
        return
    for scalar, writer in ((first, second), (second, first)):
        if scalar.manner.pipe is Pipe.S:
            problem = hazards.scalar_read_of_result(str(array), writer.location)
            findings.add(scalar.location, problem)
            return
    parties = (
        hazards.Party(each.manner, each.location, each.pipe.core, each.pipe.sub_block)
        for each in (first, second)
    )
    same_block = first.pipe.block == second.pipe.block
    findings.add(second.location, hazards.race(kind, str(array), *parties, same_block=same_block))
