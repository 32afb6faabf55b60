"""Chooses what a schedule leaves open, by trying the plausible choices in the closed formula."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ...dialect.diagnostics import Kind, Problem, Severity, pass_report, refuse
from ...dialect.ops import location_of
from ...dialect.target.hardware import ceil_div
from . import candidates
from .candidates import USUAL_SIDE, can_stay, clipped, fitted, overflow, usual_plan
from .cost import cycles
from .pins import as_built, conflicts, lack_of_room, reductions
from .product import Product, Tiling
from .schedule import UNCUT, Pair, Plan, Schedule
from .workload import Workload, workload_of

RETILED = Kind("retiled", Severity.REMARK, "The hardware cannot keep a program's tile sizes.")

_SHORTLIST = 8
"""How many tiles get all their pipelines tried."""
_PINS_THAT_TAKE_ROOM = {"k_l0", "k_l1", "l1_buffers", "l0_buffers", "accumulators", "resident"}

# Shares of the time. They make the simpler kernel win a tie.
_FOR_TWICE_THE_STEPS = 0.002
_FOR_EACH_FEATURE = 0.001
_FOR_THE_UNUSUAL = 0.01
"""The formula is least sure where no published run is near."""


def handicap(plan: Plan) -> float:
    """The microseconds that a kernel has to gain before it takes the vector cores too."""
    return 0.5 if plan.through_ub else 0


class Search:
    """Reports the pins, and the sizes of a tiled program, that it cannot keep."""

    def __init__(self, product: Product, pinned: Schedule) -> None:
        self.work = work = workload_of(product)
        self._place, self._sizes = location_of(product.source), work.likely
        self._costs: dict[Plan, float] = {}
        if problem := next(conflicts(work, pinned), None):
            raise refuse(self._place, problem)
        self._given = pinned
        self._pinned = _as_tiled(work, pinned, product.tiling) if product.tiling else pinned
        self._usual_tile = clipped(work, (USUAL_SIDE, USUAL_SIDE))

    def best(self) -> Plan:
        return self.settle(self.ranked()[0])

    def settle(self, plan: Plan) -> Plan:
        """The plan as the kernel will have it."""
        plan = as_built(self.work, plan)
        with pass_report() as report:
            for problem in reductions(self._given, plan):
                report.add(self._place, problem)
        return plan

    def ranked(self, breadth: int = _SHORTLIST) -> list[Plan]:
        """The best plan for each of the `breadth` most promising starts, the best first."""
        starts = sorted(_starts(self.work, self._pinned), key=self.cost)
        if not starts:
            raise refuse(self._place, lack_of_room(self.work, self._pinned))
        plans = (min(self.pipelines(each), key=self.cost) for each in starts[:breadth])
        return sorted((min(self.dealings(each), key=self.cost) for each in plans), key=self.cost)

    def pipelines(self, plan: Plan) -> list[Plan]:
        others = candidates.pipelines(self.work, self._pinned, plan)
        return [plan, *(each for each in others if not overflow(self.work, each))]

    def dealings(self, plan: Plan) -> Iterable[Plan]:
        return candidates.dealings(self.work, self._pinned, plan)

    def cost(self, plan: Plan) -> float:
        """A logarithm of the time, so that shares of it add."""
        if plan not in self._costs:
            work = self.work
            extra = handicap(plan) * work.soc.mhz
            times = [math.log(cycles(each, plan) + extra) for each in self._sizes]
            steps = work.tile_count(plan.tile) * ceil_div(work.k, plan.k_l0)
            features = (plan.tail_split != UNCUT) + (plan.resident != "none") + plan.l1_buffers
            self._costs[plan] = (
                sum(times) / len(times)
                + _FOR_TWICE_THE_STEPS * math.log2(steps)
                + _FOR_EACH_FEATURE * features
                + _FOR_THE_UNUSUAL * (plan.tile != self._usual_tile)
            )
        return self._costs[plan]


def _starts(work: Workload, pinned: Schedule) -> list[Plan]:
    """One plan that fits for each tile, way out and resident operand."""
    every = not _PINS_THAT_TAKE_ROOM.isdisjoint(pinned.pins)
    found: list[Plan] = []
    for tile in candidates.tiles(work, pinned, every=every):
        for through_ub in candidates.routes(work, pinned, tile):
            # A tile that divides a block can have any size, and not every size suits the unit flag.
            if (pinned.block or pinned.unit_flag) and any(
                conflicts(work, replace(pinned, tile=tile, through_ub=through_ub))
            ):
                continue
            usual = usual_plan(work, pinned, tile, through_ub=through_ub)
            for resident in candidates.residents(work, pinned, usual):
                plan = fitted(work, pinned, usual._replace(resident=resident))
                if can_stay(work, tile, resident) and not overflow(work, plan):
                    found.append(plan)
    return found


def _as_tiled(work: Workload, pinned: Schedule, tiling: Tiling) -> Schedule:
    """Keeps the sizes and the order of a program that is tiled already, where no pin overrides."""
    changes: list[Problem] = []
    if not tiling.k_innermost:
        changes.append(
            RETILED(
                "the loop over K goes innermost", "make it the innermost loop of the source too"
            )
        )
    if not pinned.order:
        if work.dynamic == "m" and not tiling.rows_outermost:
            changes.append(RETILED("a run-time M goes outermost", "loop over the rows first"))
        by_rows = tiling.rows_outermost or work.dynamic == "m"
        pinned = replace(pinned, order="rows" if by_rows else "columns")
    pinned = replace(
        pinned, tail_split=pinned.tail_split or UNCUT, resident=pinned.resident or "none"
    )

    def suits(schedule: Schedule) -> bool:
        return not any(conflicts(work, schedule)) and bool(_starts(work, schedule))

    whole = USUAL_SIDE if work.dynamic == "m" else work.m
    tile: Pair = (tiling.m or whole, tiling.n or work.n)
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
    with pass_report() as report:
        for problem in changes:
            report.add(location_of(tiling.loop), problem)
    return pinned
