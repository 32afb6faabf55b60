"""Chooses what a schedule leaves open, by trying the plausible choices in the closed formula."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ...dialect.diagnostics import Kind, Problem, Severity, pass_report, refuse
from ...dialect.matmul import MatmulOp
from ...dialect.matmul_attributes import SourceTiling
from ...dialect.ops import location_of
from ...dialect.schedule import UNCUT, CompleteSchedule, Pair, Schedule
from ...dialect.target.hardware import ceil_div
from ..tile.matmul.legality import can_stay, clipped, conflicts
from ..tile.matmul.workload import Workload, workload_of
from . import candidates
from .candidates import USUAL_SIDE, fitted, usual_schedule
from .cost import cycles
from .footprint import overflow
from .pins import as_built, lack_of_room, reductions

RETILED = Kind("retiled", Severity.REMARK, "The hardware cannot keep a program's tile sizes.")

_SHORTLIST = 8
"""How many tiles get all their bufferings tried."""
_PINS_THAT_TAKE_ROOM = {"k_l0", "k_l1", "l1_buffers", "l0_buffers", "accumulators", "resident"}

# Penalties, as shares of the time. They make the simpler kernel win a tie.
_FOR_TWICE_THE_STEPS = 0.002
_FOR_EACH_FEATURE = 0.001
_FOR_THE_UNUSUAL = 0.01
"""The formula is least sure where no published run is near."""


def handicap(schedule: CompleteSchedule) -> float:
    """The microseconds that a kernel has to gain before it takes the vector cores too."""
    return 0.5 if schedule.through_ub else 0


class Search:
    """The search for one matmul's schedule. It reports the pins and tilings that it cannot keep."""

    def __init__(self, matmul: MatmulOp, pinned: Schedule) -> None:
        self.work = work = workload_of(matmul)
        self._place, self._sizes = location_of(matmul), work.likely
        self._costs: dict[CompleteSchedule, float] = {}
        if problem := next(conflicts(work, pinned), None):
            raise refuse(self._place, problem)
        self._given = self._pinned = pinned
        if matmul.source_tiling is not None:
            self._pinned, changes = _as_tiled(work, pinned, matmul.source_tiling.data)
            with pass_report() as report:
                for problem in changes:
                    report.add(matmul.source_loop_location or self._place, problem)
        self._usual_tile = clipped(work, (USUAL_SIDE, USUAL_SIDE))

    def best(self) -> CompleteSchedule:
        return self.settle(self.ranked()[0])

    def settle(self, schedule: CompleteSchedule) -> CompleteSchedule:
        """The schedule as the kernel will have it, with a remark on each pin that shrinks."""
        schedule = as_built(self.work, schedule)
        with pass_report() as report:
            for problem in reductions(self._given, schedule):
                report.add(self._place, problem)
        return schedule

    def ranked(self, breadth: int = _SHORTLIST) -> list[CompleteSchedule]:
        """The best schedule for each of the `breadth` most promising starts, the best first."""
        starts = sorted(_starts(self.work, self._pinned), key=self.cost)
        if not starts:
            raise refuse(self._place, lack_of_room(self.work, self._pinned))
        schedules = (min(self.bufferings(each), key=self.cost) for each in starts[:breadth])
        return sorted(
            (min(self.tile_orders(each), key=self.cost) for each in schedules), key=self.cost
        )

    def bufferings(self, schedule: CompleteSchedule) -> list[CompleteSchedule]:
        others = candidates.bufferings(self.work, self._pinned, schedule)
        return [schedule, *(each for each in others if not overflow(self.work, each))]

    def tile_orders(self, schedule: CompleteSchedule) -> Iterable[CompleteSchedule]:
        return candidates.tile_orders(self.work, self._pinned, schedule)

    def cost(self, schedule: CompleteSchedule) -> float:
        """The logarithm of a schedule's estimated time, so that penalties add as shares of it."""
        if schedule not in self._costs:
            work = self.work
            extra = handicap(schedule) * work.soc.mhz
            times = [math.log(cycles(each, schedule) + extra) for each in self._sizes]
            steps = work.tile_count(schedule.tile) * ceil_div(work.k, schedule.k_l0)
            features = (
                (schedule.tail_split != UNCUT) + (schedule.resident != "none") + schedule.l1_buffers
            )
            self._costs[schedule] = (
                sum(times) / len(times)
                + _FOR_TWICE_THE_STEPS * math.log2(steps)
                + _FOR_EACH_FEATURE * features
                + _FOR_THE_UNUSUAL * (schedule.tile != self._usual_tile)
            )
        return self._costs[schedule]


def _starts(work: Workload, pinned: Schedule) -> list[CompleteSchedule]:
    """One schedule that fits for each tile, store path and resident operand."""
    every = not _PINS_THAT_TAKE_ROOM.isdisjoint(pinned.pins)
    found: list[CompleteSchedule] = []
    for tile in candidates.tiles(work, pinned, every=every):
        for through_ub in candidates.store_paths(work, pinned, tile):
            # A tile that divides a block can have any size, and not every size suits the unit flag.
            if (pinned.block or pinned.unit_flag) and any(
                conflicts(work, replace(pinned, tile=tile, through_ub=through_ub))
            ):
                continue
            usual = usual_schedule(work, pinned, tile, through_ub=through_ub)
            for resident in candidates.residents(work, pinned, usual):
                schedule = fitted(work, pinned, usual._replace(resident=resident))
                if can_stay(work, tile, resident) and not overflow(work, schedule):
                    found.append(schedule)
    return found


def _as_tiled(
    work: Workload, pinned: Schedule, tiling: SourceTiling
) -> tuple[Schedule, list[Problem]]:
    """Pins a source's own tile sizes and order where no pin overrides them, and says what fails."""
    changes: list[Problem] = []
    if not tiling.k_innermost:
        changes.append(
            RETILED(
                "the loop over K goes innermost", "make it the innermost loop of the source too"
            )
        )
    if not pinned.order:
        order = "rows" if tiling.rows_outermost else "columns"
        order = "rows" if work.group_rows else order
        if work.forced_order not in (None, order):
            size = "M" if work.forced_order == "rows" else "N"
            fix = f"loop over the {work.forced_order} first"
            changes.append(RETILED(f"a run-time {size} goes outermost", fix))
        pinned = replace(pinned, order=work.forced_order or order)
    pinned = replace(
        pinned, tail_split=pinned.tail_split or UNCUT, resident=pinned.resident or "none"
    )

    def suits(schedule: Schedule) -> bool:
        return not any(conflicts(work, schedule)) and bool(_starts(work, schedule))

    tile: Pair = (
        tiling.m or (USUAL_SIDE if "m" in work.dynamic else work.m),
        tiling.n or (USUAL_SIDE if "n" in work.dynamic else work.n),
    )
    if not pinned.tile and suits(kept := replace(pinned, tile=tile)):
        pinned = kept
    elif not pinned.tile:
        message = f"tiles of {tile[0]} x {tile[1]} do not fit on chip"
        changes.append(RETILED(message, "the kernel has its own, which --profile shows"))
    if tiling.k and not pinned.k_l1 and (pinned.k_l0 or 0) <= tiling.k:
        if suits(kept := replace(pinned, k_l1=tiling.k)):
            pinned = kept
        else:
            message = f"a K step of {tiling.k} does not fit L1"
            changes.append(RETILED(message, "the kernel has a shorter one, which --profile shows"))
    return pinned, changes
