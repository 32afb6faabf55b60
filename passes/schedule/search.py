"""Chooses what a schedule leaves open, by trying the plausible choices in the closed formula."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, cast

from xdsl.dialects import func

from ...dialect.diagnostics import Kind, Problem, Severity, pass_report, refuse
from ...dialect.matmul import MatmulOp
from ...dialect.matmul.attributes import SourceTiling
from ...dialect.ops import location_of
from ...dialect.schedule import UNCUT, CompleteSchedule, Pair, Schedule
from ...dialect.target.hardware import ceil_div
from ..tile.matmul.legality import can_stay, clipped, conflicts
from ..tile.matmul.workload import Workload, reduction_of, workload_of
from ..tile.matmul.workspace import has_workspace
from . import candidates
from .candidates import USUAL_SIDE, fitted, usual_schedule
from .cost import cycles, least_cycles, reduction_cycles
from .pins import as_built, lack_of_room, reductions

RETILED = Kind("retiled", Severity.REMARK, "The hardware cannot keep a program's tile sizes.")

_SHORTLIST = 8
"""How many tiles get all their bufferings tried."""
_ORDER_GAIN = 0.03
"""A schedule that is behind by more than this share rarely catches up by another tile order."""
_PINS_THAT_TAKE_ROOM = {
    *("k_l0", "k_l1", "k_l1_a", "resident"),
    *("l1_buffers", "l0_buffers", "accumulators"),
}

# Penalties, as shares of the time. They make the simpler kernel win a tie.
_FOR_TWICE_THE_STEPS = 0.002
_FOR_TWICE_THE_TILES = 0.004
_FOR_EACH_FEATURE = 0.001
_FOR_THE_UNUSUAL = 0.01
"""The formula is least sure where no published run is near."""


def handicap(schedule: CompleteSchedule) -> float:
    """The microseconds that a kernel has to gain before it takes the vector cores too."""
    return 0.5 if schedule.through_ub or schedule.slices > 1 else 0


class _Split(NamedTuple):
    """The search's problem for one number of slices of K."""

    work: Workload
    pinned: Schedule
    launches: list[tuple[Workload, float]]
    """The cube's work in each likely launch, and the cycles that adding partial sums then takes."""


class Search:
    """The search for one matmul's schedule. It reports the pins and tilings that it cannot keep."""

    def __init__(self, matmul: MatmulOp, pinned: Schedule) -> None:
        self.work = work = workload_of(matmul)
        self._place = location_of(matmul)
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
        counts = _counts_of_slices(matmul, work, self._pinned)
        splits = [_split(matmul, work, replace(self._pinned, k_split=each)) for each in counts]
        self._splits = {each.pinned.k_split: each for each in splits}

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
        if not (starts := sorted(self._promising_starts(), key=self.cost)):
            raise refuse(self._place, lack_of_room(self.work, self._pinned))
        buffered = [min(self.bufferings(each), key=self.cost) for each in starts[:breadth]]
        limit = min(map(self.cost, buffered)) + _ORDER_GAIN
        ordered = (
            min(self.tile_orders(each), key=self.cost) if self.cost(each) <= limit else each
            for each in buffered
        )
        return sorted(ordered, key=self.cost)

    def _promising_starts(self) -> list[CompleteSchedule]:
        """The starts for each tile, but for tiles that cannot beat a start that was found."""
        options = [
            (_mean_log(least_cycles(e, tile) + after for e, after in each.launches), tile, each)
            for each in self._splits.values()
            for tile in _tiles(each.work, each.pinned)
        ]
        found, best = list[CompleteSchedule](), math.inf
        for bound, tile, (work, pinned, _) in sorted(options, key=lambda each: each[0]):
            if bound > best:
                break
            found += (starts := _starts(work, pinned, tile))
            best = min([best, *map(self.cost, starts)])
        # Of two that tie, the larger tile comes first.
        return sorted(found, key=lambda each: each.tile, reverse=True)

    def bufferings(self, schedule: CompleteSchedule) -> list[CompleteSchedule]:
        work, pinned, _ = self._splits[schedule.k_split]
        return [schedule, *candidates.bufferings(work, pinned, schedule)]

    def tile_orders(self, schedule: CompleteSchedule) -> Iterable[CompleteSchedule]:
        work, pinned, _ = self._splits[schedule.k_split]
        return candidates.tile_orders(work, pinned, schedule)

    def cost(self, schedule: CompleteSchedule) -> float:
        """The logarithm of a schedule's estimated time, so that penalties add as shares of it."""
        if schedule not in self._costs:
            work, _, launches = self._splits[schedule.k_split]
            extra = handicap(schedule) * work.soc.mhz
            features = (schedule.tail_split != UNCUT) + (schedule.resident != "none")
            features += schedule.l1_buffers + 2 * (schedule.k_l1_a is not None)
            self._costs[schedule] = (
                _mean_log(cycles(each, schedule) + after + extra for each, after in launches)
                + _FOR_TWICE_THE_STEPS * math.log2(ceil_div(work.k, schedule.k_l0))
                + _FOR_EACH_FEATURE * features
                + _FOR_TWICE_THE_TILES * math.log2(work.tile_count(schedule.tile))
                + _FOR_THE_UNUSUAL * (schedule.tile != self._usual_tile)
            )
        return self._costs[schedule]


def _counts_of_slices(matmul: MatmulOp, work: Workload, pinned: Schedule) -> list[int | None]:
    """The values of `k_split` to try. No caller is asked for a workspace that it did not expect."""
    if pinned.workspace:
        return [pinned.k_split or 1, *candidates.splits(work, pinned)]
    # Other pins were chosen for a whole K.
    counts = candidates.splits(work, pinned) if pinned.pins.keys() <= {"cores"} else []
    may_split = bool(counts) and has_workspace(cast(func.FuncOp, matmul.parent_op()))
    return [pinned.k_split, *counts * may_split]


def _split(matmul: MatmulOp, work: Workload, pinned: Schedule) -> _Split:
    slices = work.slices_of(pinned.k_split or 1)
    pinned = replace(pinned, k_split=pinned.k_split and slices)
    cube, cores = work.on_the_cube(slices), pinned.cores or work.soc.cube_cores
    if slices == 1:
        return _Split(work, pinned, [(each, 0) for each in work.likely])
    reduction = reduction_of(matmul, work, slices)
    after = (reduction_cycles(each, slices, cores) for each in reduction.likely)
    return _Split(cube, pinned, [*zip(cube.likely, after, strict=True)])


def _mean_log(times: Iterable[float]) -> float:
    logarithms = [math.log(each) for each in times]
    return sum(logarithms) / len(logarithms)


def _tiles(work: Workload, pinned: Schedule) -> list[Pair]:
    return candidates.tiles(work, pinned, every=not _PINS_THAT_TAKE_ROOM.isdisjoint(pinned.pins))


def _starts(work: Workload, pinned: Schedule, tile: Pair) -> list[CompleteSchedule]:
    """One schedule that fits for each store path, and each way to keep an operand in L1."""
    found: list[CompleteSchedule] = []
    for through_ub in candidates.store_paths(work, pinned, tile):
        # A tile that divides a block can have any size, and not every size suits the unit flag.
        if (pinned.block or pinned.unit_flag) and any(
            conflicts(work, replace(pinned, tile=tile, through_ub=through_ub, k_split=None))
        ):
            continue
        usual = usual_schedule(work, pinned, tile, through_ub=through_ub)
        for kept in candidates.keepings(work, pinned, usual):
            schedule, lacking = fitted(work, pinned, kept)
            if not lacking and can_stay(work, tile, kept.resident):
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
        cube = work.on_the_cube(schedule.k_split or 1)
        if any(conflicts(work, schedule)):
            return False
        return any(_starts(cube, schedule, each) for each in _tiles(cube, schedule))

    tile: Pair = (
        tiling.m or (USUAL_SIDE if "m" in work.dynamic else work.m),
        tiling.n or (USUAL_SIDE if "n" in work.dynamic else work.n),
    )
    if not pinned.tile and suits(kept := replace(pinned, tile=tile)):
        pinned = kept
    elif not pinned.tile:
        message = f"tiles of {tile[0]} x {tile[1]} do not fit on chip"
        changes.append(
            RETILED(message, "", note="the kernel has its own tiles, which --profile shows")
        )
    if tiling.k and not pinned.k_l1 and (pinned.k_l0 or 0) <= tiling.k:
        if suits(kept := replace(pinned, k_l1=tiling.k)):
            pinned = kept
        else:
            message = f"a K step of {tiling.k} does not fit L1"
            changes.append(
                RETILED(message, "", note="the kernel has a shorter step, which --profile shows")
            )
    return pinned, changes
