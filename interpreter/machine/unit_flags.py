"""The full/empty bits through which multiplies and copies hand blocks of L0C to each other."""

import itertools
from typing import NamedTuple

from ...dialect.diagnostics import Location, Problem
from ...dialect.target import hazards
from ...dialect.target.hardware import Pipe
from ...dialect.target.instructions.common import UnitFlag
from .findings import Findings
from .pipes import Clock, PipeState, Task
from .transfer import Transfer

_program_order = itertools.count()
_CUBE, _UPDATES = Pipe.M, UnitFlag.ENABLE_UPDATE


class Handover(NamedTuple):
    """The call that last flipped some of the bits."""

    mask: int
    position: int
    location: Location
    clock: Clock
    """The work that had finished before the call started. The call may still be running."""


class UnitFlags:
    """The unit flags of one L0C."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.full = 0
        self.handovers: list[Handover] = []

    def flip(self, handover: Handover, *, full: bool) -> None:
        mask = handover.mask
        self.full = self.full | mask if full else self.full & ~mask
        others = (each for each in self.handovers if each.mask & ~mask)
        self.handovers = [*(each._replace(mask=each.mask & ~mask) for each in others), handover]

    def report_leftovers(self, findings: Findings) -> None:
        for location in {each.location for each in self.handovers if each.mask & self.full}:
            findings.add(location, hazards.unit_flags_left())


class ClearUnitFlags(Task):
    def __init__(self, flags: UnitFlags) -> None:
        self._flags = flags

    def run(self, pipe: PipeState) -> None:
        self._flags.clear()


class FlaggedTransfer(Task):
    """A multiply that waits until its blocks are empty, or a copy until they are full."""

    __slots__ = ("_flags", "_multiplies", "_position", "_site", "_transfer")

    def __init__(self, transfer: Transfer, flags: UnitFlags) -> None:
        self._site, self._transfer, self._flags = transfer.site, transfer, flags
        self._multiplies = transfer.site.plan.call.pipe is _CUBE
        self._position = next(_program_order)

    def is_ready(self) -> bool:
        mask = self._transfer.unit_flag_mask
        return self._flags.full & mask == (0 if self._multiplies else mask)

    def hang(self) -> tuple[int, Location, Problem]:
        return 2, self._site.location, hazards.unit_flag_hang(self._site.plan.call)

    def run(self, pipe: PipeState) -> None:
        site, mask = self._site, self._transfer.unit_flag_mask
        awaited = [each for each in self._flags.handovers if each.mask & mask]
        if awaited and (last := awaited[-1]).position > self._position:
            site.report(hazards.unit_flag_before_partner(site.plan.call, last.location))
        # A copy has nothing to write until its first block is full. A multiply may read at once.
        if awaited and not self._multiplies:
            pipe.learn(awaited[0].clock)
        if site.plan.unit_flag == _UPDATES:
            handover = Handover(mask, self._position, site.location, pipe.clock.copy())
            self._flags.flip(handover, full=self._multiplies)
        self._transfer.run(pipe)
        if awaited:
            pipe.learn(awaited[-1].clock)
