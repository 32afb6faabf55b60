"""A call that touches memory, at its addresses: bounds, races, pitches, then data."""

import itertools
from collections.abc import Callable, Generator
from functools import lru_cache, partial
from operator import attrgetter, itemgetter
from typing import cast

from ...dialect.diagnostics import Location, Problem
from ...dialect.target import hazards
from ...dialect.target.effects import Copy, Effect, Window
from ...dialect.target.hardware import SCALE_SPACES, Pipe, Space
from ...dialect.target.hazards import Manner
from ...dialect.target.instructions.vector import VectorFunction
from ...dialect.target.layouts import ArrayId, Written, check_layouts
from ...dialect.target.padding import L1Write, Leftover, tail_of
from . import scales
from .findings import Findings
from .memory import Access, Address, Array, Memory, Region
from .moves import Site
from .pipes import PipeState, Task
from .semantics import Semantics
from .views import View, geometry_of

_stamps = itertools.count()
_written_in = attrgetter("written")


class Transfer(Task):
    def __init__(
        self,
        site: Site,
        addresses: tuple[Address, ...],
        memory_of: Callable[[Array, int | None], Memory],
        semantics: Semantics,
    ) -> None:
        self.site, self._memory_of, self._semantics = site, memory_of, semantics
        call = site.plan.call
        self.problems: list[Problem] = []
        self.runs = True
        self._bases: dict[str | Space, Address] = dict(scales.with_scales(call, addresses).items())
        for operand, (array, offset) in zip(call.pointers, addresses, strict=True):
            alignment = operand.alignment(array.space)
            if (address := array.start + offset) % alignment:
                problem = hazards.misaligned(operand.name, array.space, alignment, address)
                self.problems.append(problem)
        self._steps: list[Callable[[], None]] = []
        self._views: list[View] = []
        if isinstance(call, VectorFunction):
            self._bind_function(call)
        else:
            for effect in site.plan.effects:
                self._bind(effect)
        if not self.problems and site.plan.effects:
            starts = {str(name): array.start + at for name, (array, at) in self._bases.items()}
            self.problems += call.address_problems(starts)
        self._on_chip_reads = [
            (each.window.base, each)
            for each in self._views
            if isinstance(each.window.base, str) and each.array.space is not Space.GM
            if not each.manner.writes or each.manner.accumulates
        ]
        self._read_regions = [each.region for _, each in self._on_chip_reads]
        self._tail = tail_of(call, self._on_chip_reads[0][1].start) if self._on_chip_reads else None
        self._leftover: Leftover | None = None
        self._found: list[Written | None] | None = None
        self._layout_problem: Problem | None = None
        self._results: list[tuple[Region, Written]] = []
        self.unit_flag_mask = 0
        for each in self._views:
            if each.manner.unit_flag:
                start = each.start - each.window.offset
                self.unit_flag_mask |= _unit_flag_mask(start, each.window)

    def _bind(self, effect: Effect) -> None:
        dst = self._view(effect.dst, writes=True)
        reads = [dst if each is effect.dst else self._view(each) for each in effect.reads]
        if dst and all(reads):
            inside = cast(list[View], reads)
            self._steps.append(self._semantics.bind(self.site, effect, dst, *inside))
            self._track_scales(dst)
        elif isinstance(effect, Copy):
            self._bind_start_of(effect)

    def _track_scales(self, dst: View) -> None:
        if dst.array.space in SCALE_SPACES:
            beside = self._memory_of(dst.array.scales, None)
            self._steps.append(partial(scales.expire, self.site, beside, dst))
        elif dst.array.space in SCALE_SPACES.values():
            self._steps.append(partial(scales.note_load, dst))

    def _bind_start_of(self, copy: Copy) -> None:
        """A burst that runs off the end of an allocation still moves the bytes before that end."""
        if any(each.end != each.offset + each.item for each in copy):
            return
        for window in copy:
            array, offset = self._bases[window.base]
            first = offset + window.offset
            if array.space is Space.GM and 0 <= first < array.size < first + window.item:
                self._bind(Copy(*(each._replace(item=array.size - first) for each in copy)))

    def _bind_function(self, call: VectorFunction) -> None:
        """Binds all outputs at once, since they share their steps and may overwrite an input."""
        views = {
            port.name: self._view(call.window(port), writes=port in call.outputs)
            for port in call.ports_in_memory()
        }
        if all(views.values()):
            self._steps.append(
                self._semantics.bind_function(self.site, cast(dict[str, View], views))
            )

    def _view(self, window: Window, *, writes: bool = False) -> View | None:
        call, base = self.site.plan.call, window.base
        if isinstance(base, Space):
            self._bases[base] = Array("", base, 0, base.capacity, self.site.location), 0
        array, offset = self._bases[base]
        memory = self._memory_of(array, window.sub_block)
        first, end = offset + window.offset, offset + geometry_of(window).end
        size = min(array.size, memory.data.size - array.start)
        if first < 0 or end > size:
            span = f"{first} to {end - 1}"
            self.problems.append(hazards.out_of_bounds(call.name, writes, str(array), span, size))
            self.site.findings.array_was_left()
        # Past its array the chip goes on, into the neighbour. Past its memory it faults.
        if array.start + first < 0 or array.start + end > memory.data.size:
            self.runs = False
            return None
        manner = self.site.plan.manner(array.space, writes=writes)
        self._views.append(view := View(window, array, memory, array.start + first, manner))
        return view

    def run(self, pipe: PipeState) -> None:
        _, location, findings, _ = self.site
        findings.in_this_call = set()
        pipe.serial += 1
        for view in self._views:
            check_races(findings, location, pipe, view)
        found = [*map(_written_in, self._read_regions)]
        leftover = self._tail and self._tail.leftover(_writes_to(self._read_regions[0]))
        if found != self._found or leftover != self._leftover:
            self._leftover = leftover
            self._check_layouts(found)
        if self._layout_problem:
            findings.add(location, self._layout_problem)
        for view in self._views:
            record(location, pipe, view)
        for region, written in self._results:
            note_write(region, written)
        for step in self._steps:
            step()
        findings.in_this_call = None

    def _check_layouts(self, found: list[Written | None]) -> None:
        """Checks each read's layout against the write that it finds, when that write changes."""
        plan, location, _, _ = self.site
        reads: dict[str, tuple[ArrayId, Written]] = {}
        for (name, view), written in zip(self._on_chip_reads, found, strict=True):
            if written:
                reads.setdefault(name, (view.array.place, written))
        self._found = found
        self._layout_problem, pitch = check_layouts(plan.call, plan.pitches, reads)
        self._results = [
            (
                each.region,
                Written(each.array.place, pitch, location, type(plan.call), self._leftover),
            )
            for each in self._views
            if each.manner.writes and each.array.memory is None
        ]


@lru_cache(maxsize=1024)
def _unit_flag_mask(start: int, window: Window) -> int:
    return hazards.unit_flag_mask(start, [window])


def _writes_to(region: Region) -> Generator[L1Write]:
    """The latest write to each footprint that shares a byte with the region, newest first."""
    owned = [(*each.own, each) for each in region.neighbours if each.own]
    for _, written, each in sorted(owned, key=itemgetter(0), reverse=True):
        yield L1Write(each.start, each.run, each.axes, written.instruction, written.writer)


def note_write(region: Region, written: Written) -> None:
    region.own = next(_stamps), written
    for each in region.neighbours:
        each.written = written


def check_races(findings: Findings, location: Location, pipe: PipeState, view: View) -> None:
    clock, writes = pipe.clock, view.writes
    for region in view.region.neighbours:
        if region.writes:
            for earlier in region.writes.values():
                if clock.get(earlier[0], 0) < earlier[1]:
                    _judge(findings, location, pipe, view, earlier, region)
        if writes and region.reads:
            for earlier in region.reads.values():
                if clock.get(earlier[0], 0) < earlier[1]:
                    _judge(findings, location, pipe, view, earlier, region)


def record(location: Location, pipe: PipeState, view: View) -> None:
    accesses = view.region.writes if view.writes else view.region.reads
    # An access that is exempt from some conflicts cannot stand for one that is not.
    key = (pipe,) if view.is_exempt else pipe
    if len(accesses) > 1 and key not in accesses:
        _forget_retired(accesses)
    accesses[key] = pipe, pipe.serial, view.manner, location


def _forget_retired(accesses: dict[object, Access]) -> None:
    """Nothing can wait for a block that has ended, so one access stands for all that are alike."""
    kept: set[tuple[Manner, Location]] = set()
    for key, (pipe, _, manner, location) in [*accesses.items()]:
        if pipe.is_retired:
            if (manner, location) in kept:
                del accesses[key]
            kept.add((manner, location))


def _judge(
    findings: Findings,
    location: Location,
    pipe: PipeState,
    view: View,
    earlier: Access,
    region: Region,
) -> None:
    """Report an access to `region` that nothing orders before this one, if the two conflict."""
    other, _, manner, other_location = earlier
    array, same_bytes = view.array, region is view.region
    kind = hazards.conflict(
        array.space, manner, view.manner, same_pipe=other is pipe, same_bytes=same_bytes
    )
    if kind is None:
        return
    first = hazards.Party(manner, other_location, other.core, other.sub_block)
    second = hazards.Party(view.manner, location, pipe.core, pipe.sub_block)
    for scalar, writer in ((first, second), (second, first)):
        if scalar.manner.pipe is Pipe.S:
            problem = hazards.scalar_read_of_result(str(array), writer.location)
            findings.add(scalar.location, problem)
            return
    same_block = other.block == pipe.block
    findings.add(location, hazards.race(kind, str(array), first, second, same_block=same_block))
