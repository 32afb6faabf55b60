"""Explains pins that do not fit on chip, and those that the matmul is too small to use."""

from collections.abc import Generator

from ...dialect.diagnostics import Kind, Problem, Severity
from ...dialect.faults import BAD_SCHEDULE
from ...dialect.schedule import UNCUT, CompleteSchedule, Schedule, spelled
from ...dialect.target.hardware import Space, ceil_div
from ..tile.matmul.orders import pieces_in, regions_of
from ..tile.matmul.workload import Workload
from .candidates import fitted, tiles, usual_schedule

PIN_REDUCED = Kind("pin-reduced", Severity.REMARK, "A matmul is too small for what is pinned.")


def lack_of_room(work: Workload, pinned: Schedule) -> Problem:
    """The error for pins with which no schedule fits on chip."""
    work = work.on_the_cube(pinned.k_split or 1)
    smallest = min(tiles(work, pinned, every=True), key=sum)
    through_ub = bool(pinned.through_ub or work.vector)
    usual = usual_schedule(work, pinned, smallest, through_ub=through_ub)
    _, lacking = fitted(work, pinned, usual)
    fix = "pin a smaller tile, shorter K steps or fewer buffers, or keep no operand resident"
    if lacking is None:
        return BAD_SCHEDULE(f"no tile suits {pinned}", "pin the tile too")
    space, needed = lacking
    if space is Space.UB and work.vector:
        fix += "; or use the policy 'nearest', which keeps a plain scale out of UB"
    message = f"{pinned} needs at least {needed} bytes of {space}, which has {space.capacity}"
    return BAD_SCHEDULE(message, fix)


def as_built(work: Workload, schedule: CompleteSchedule) -> CompleteSchedule:
    """The schedule without the cores, slots and cuts that the matmul is too small to use."""
    slices = schedule.k_split and work.slices_of(schedule.k_split)
    work = work.on_the_cube(schedule.slices)
    schedule = schedule._replace(
        band=schedule.band and min(schedule.band, ceil_div(work.m, schedule.tile[0])),
        k_split=slices,
    )
    if work.has_dynamic_grid:
        return schedule
    count, split = work.tile_count(schedule.tile), UNCUT
    if schedule.order == "blocks":
        regions, size = regions_of(work, schedule)
        cores = min(schedule.cores, regions)
        turns = ceil_div(regions, cores) * size[0] * size[1]
    else:
        if spare := count % schedule.cores:
            split = pieces_in(work, schedule.tile, schedule.tail_split)
        count += spare * (split[0] * split[1] - 1)
        # Fewer cores would leave no partial round to split.
        cores = min(schedule.cores, count) if split == UNCUT else schedule.cores
        turns = ceil_div(count, cores)
    chunks = turns * ceil_div(work.k, schedule.k_l1)
    return schedule._replace(
        l1_buffers=min(schedule.l1_buffers, chunks),
        l0_buffers=min(schedule.l0_buffers, chunks * ceil_div(schedule.k_l1, schedule.k_l0)),
        accumulators=min(schedule.accumulators, turns),
        tail_split=split,
        # The vector cores of all blocks add the partial sums.
        cores=schedule.cores if schedule.slices > 1 else cores,
    )


def reductions(pinned: Schedule, schedule: CompleteSchedule) -> Generator[Problem]:
    changes = [
        f"{name}={spelled(value)} becomes {spelled(getattr(schedule, name))}"
        for name, value in pinned.pins.items()
        if value != getattr(schedule, name)
    ]
    if changes:
        yield PIN_REDUCED(f"the matmul is too small for a pin: {', '.join(changes)}", "")
