"""The possible faults and memory accesses of one call with symbolic operands, in all its cases."""

from collections.abc import Callable, Generator, Hashable
from typing import Any, NamedTuple

from ....dialect.analysis.affine import Value, high_of, low_of
from ....dialect.analysis.cases import Case, explore, plain
from ....dialect.analysis.solver import Facts, implies, upper_bound
from ....dialect.diagnostics import Problem
from ....dialect.kernel import shape_of
from ....dialect.target import hazards
from ....dialect.target.hardware import Space
from ....dialect.target.instructions.copy_out import CopyL0c
from ....dialect.target.instructions.ub_copies import CopyUb2l1
from .boxes import Box, Stripes
from .calls import Call, Touch
from .evaluator import CoreId, MemrefValue
from .ordering import MemoryUse, memory_of


class Fault(NamedTuple):
    problem: Problem
    facts: Facts
    in_every_case: bool


Build = Callable[[Callable[[Any], Any]], Call]
"""Makes a call, given what wraps each operand that is an affine expression."""


class OperandCheck:
    """What may be wrong with a call's operands and registers, wherever its pointers are."""

    def __init__(self, build: Build, facts: Facts) -> None:
        cases = explore(facts, lambda case: ((call := build(case.number)).problems, call.is_faulty))
        self.faults = list(_faults([(facts, problems) for facts, (problems, _) in cases]))
        self.is_faulty = all(is_faulty for _, (_, is_faulty) in cases)


class Analysis:
    """The possible faults of a call, and its accesses to memory.

    `box` holds all but the geometry of the call's accesses to GM.

    With `is_tight`, accesses on chip are bounded as well as possible, and not only by their slots.
    """

    def __init__(
        self,
        build: Build,
        operands: OperandCheck,
        references: tuple[MemrefValue, ...],
        core: CoreId,
        box: Box,
        *,
        is_tight: bool,
    ) -> None:
        self._is_tight = is_tight
        self._build, self._references, self._core, self.box = build, references, core, box
        self.faults, self.is_faulty = list(operands.faults), operands.is_faulty
        self.accesses: list[MemoryUse] = []
        self.empty_cases: list[Facts] = []
        """The cases in which a size is zero, so that the call does nothing."""
        if references and not self.is_faulty:
            self._examine_memory()

    @property
    def writes(self) -> dict[str, list[MemoryUse]]:
        """The accesses that write, by the name of their pointer."""
        writes: dict[str, list[MemoryUse]] = {}
        for each in self.accesses:
            if each.manner.writes:
                writes.setdefault(each.pointer, []).append(each)
        return writes

    def _examine_memory(self) -> None:
        hulls: dict[Hashable, MemoryUse] = {}
        cases = explore(self.box.facts, self._touches)
        self.faults += _faults([(facts, problems) for facts, (problems, _) in cases])
        self.empty_cases = [facts for facts, (_, accesses) in cases if accesses is None]
        for access in (access for _, (_, accesses) in cases for access in accesses or ()):
            key = access if access.footprint else access._replace(low=0, high=0)
            known = hulls.get(key, access)
            low, high = min(known.low, access.low), max(known.high, access.high)
            hulls[key] = access._replace(low=low, high=high)
        self.accesses = list(hulls.values())

    def _touches(self, case: Case) -> tuple[list[Problem], list[MemoryUse] | None]:
        call = self._build(case.number)
        groups = call.touches(self._references)
        problems = list(call.address_problems(self._references, groups))
        touches = [touch for group in groups for touch in group if touch.extent.is_written]
        return problems, [self._access(call, touch, case) for touch in touches] if groups else None

    def _access(self, call: Call, touch: Touch, case: Case) -> MemoryUse:
        window, extent, base, writes = touch
        manner = hazards.manner_of(call.issued, extent.space, writes=writes)
        start, end = plain(base + window.offset), plain(base + window.end)
        axes = tuple((plain(count), plain(stride)) for count, stride in window.axes)
        footprint = expr = None
        if all(isinstance(each, int) for each in (start, end, *sum(axes, ()))):
            footprint = window.footprint()
        if extent.space is Space.GM:
            expr = self._box_of(call, touch, case, start, axes)
        elif extent.space is Space.L0C and writes and not footprint:
            expr = start, axes
        elif isinstance(call.issued, CopyUb2l1) and writes:
            expr = Stripes(start, plain(window.item), *axes[0], tuple(self.box.facts))
        low, high = low_of(start), high_of(end)
        if extent.space is not Space.GM and not footprint:
            low, high = _hull(touch, start, end, case.facts, is_tight=self._is_tight)
        memory = memory_of(extent, self._core, plain(window.sub_block))
        op, name = call.template.op, str(window.base)
        return MemoryUse(op, self._core, manner, extent, memory, low, high, footprint, expr, name)

    def _box_of(
        self, call: Call, touch: Touch, case: Case, start: Value, axes: tuple[Any, ...]
    ) -> Box:
        copy = call.issued
        if not isinstance(copy, CopyL0c):
            run = plain(touch.window.item)
            return self.box._replace(start=start, run=run, axes=axes, facts=case.facts)
        # One box for all its pieces and cases keeps the number of pairs small.
        run, lines = copy.result_lines
        batch = [] if copy.is_nz else [(copy.batch.matrix_num, copy.batch.dst_matrix_stride)]
        size = copy.result.bytes
        axes = tuple((plain(count), plain(size(stride))) for count, stride in (lines, *batch))
        return self.box._replace(start=plain(touch.base), run=plain(size(run)), axes=axes)


def _hull(
    touch: Touch, start: Value, end: Value, facts: Facts, *, is_tight: bool
) -> tuple[int, int]:
    """Bytes that a window stays inside. That it stays in its buffer is checked on its own."""
    extent, base = touch.extent, plain(touch.base)
    size = low_of(extent.size)
    slot = max(size // (*shape_of(extent.value), 1)[0], 1)
    first = low_of(base) - (low_of(base) - extent.start) % slot
    last = high_of(base) - (high_of(base) - extent.start) % slot + slot
    low, high = max(low_of(start), extent.start), min(high_of(end), extent.start + size)
    if is_tight:
        low, high = max(low, -upper_bound(facts, -start)), min(high, upper_bound(facts, end))
    # Such bounds take no cases, and for a ragged tile can reach into the buffer's other slots.
    if low < first and implies(facts, start - first):
        low = first
    ends = (each for each in sorted({first + slot, last}) if high > each)
    return low, next((each for each in ends if implies(facts, each - end)), high)


def _faults(cases: list[tuple[Facts, list[Problem]]]) -> Generator[Fault]:
    for facts, problems in cases:
        for problem in problems:
            always = all(any(each.kind is problem.kind for each in found) for _, found in cases)
            yield Fault(problem, facts, always)
