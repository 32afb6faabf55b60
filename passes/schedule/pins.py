"""Holds what a schedule pins against the product: each pin is kept, refused or remarked on."""

from collections.abc import Generator

from ...dialect.diagnostics import Kind, Problem, Severity
from ...dialect.faults import BAD_SCHEDULE
from ...dialect.target.hardware import BLOCK, ceil_div
from ...dialect.target.instructions.multiply import MAX_EXTENT
from ..tile.orders import pieces_in, regions_of
from .candidates import can_stay, clipped, fitted, overflow, tiles, usual_plan
from .schedule import UNCUT, Plan, Schedule, spelled
from .store_paths import ub_obstacle, unit_flag_conflicts
from .workload import Workload

PIN_REDUCED = Kind("pin-reduced", Severity.REMARK, "A product is too small for what is pinned.")


def conflicts(work: Workload, pinned: Schedule) -> Generator[Problem]:
    """What no choice of the rest can mend, but for a lack of room."""
    for name, value in pinned.pins.items():
        if work.dynamic and _needs_static(work.dynamic, name, value):
            size = "M" if work.dynamic == "m" else "the batch size"
            message = f"{name}={spelled(value)} needs {size} to be known when compiling"
            yield BAD_SCHEDULE(message, f"leave {name} out, or give {size}")
    if (pinned.cores or 0) > (most := work.soc.cube_cores):
        message = f"cores is {pinned.cores}, but {work.soc.name} has {most} cube cores"
        yield BAD_SCHEDULE(message, f"give at most {most}, or name another part")
    if pinned.resident in ("a", "b") and not getattr(work, pinned.resident).is_shared:
        message = f"{pinned.resident} cannot be resident, since each batch has its own"
        yield BAD_SCHEDULE(message, "leave resident out")
    if pinned.through_ub and (obstacle := ub_obstacle(work, pinned.tile)):
        message = f"the result cannot go through UB, since {obstacle}"
        yield BAD_SCHEDULE(message, "leave through_ub out")
    yield from _depth_conflicts(work, pinned)
    yield from _tile_conflicts(work, pinned)
    if pinned.unit_flag:
        yield from unit_flag_conflicts(work, pinned.tile, through_ub=bool(pinned.through_ub))


def _needs_static(size: str, pin: str, value: object) -> bool:
    if pin == "tail_split":
        return value != UNCUT
    if pin == "order":
        return value != "rows" if size == "m" else value == "blocks"
    return size == "m" and (pin, value) == ("resident", "a")


def _depth_conflicts(work: Workload, pinned: Schedule) -> Generator[Problem]:
    k_l0, k_l1 = min(pinned.k_l0 or 0, work.k), min(pinned.k_l1 or work.k, work.k)
    if k_l0 > MAX_EXTENT:
        message = f"k_l0 is {pinned.k_l0}, but one multiply takes at most {MAX_EXTENT}"
        yield BAD_SCHEDULE(message, "make it shorter")
    if k_l0 < k_l1 and k_l0 % (multiple := work.depth_multiple):
        message = f"k_l0 is {k_l0}, so a load from L1 would start inside a fractal"
        yield BAD_SCHEDULE(message, f"make k_l0 a multiple of {multiple}")
    multiple = BLOCK // work.size if work.b.is_nz else 1
    multiple = work.depth_multiple if pinned.resident in ("a", "b") else multiple
    if k_l1 < work.k and k_l1 % multiple:
        message = f"k_l1 is {k_l1}, so a load would start inside a fractal"
        yield BAD_SCHEDULE(message, f"make k_l1 a multiple of {multiple}")


def _tile_conflicts(work: Workload, pinned: Schedule) -> Generator[Problem]:
    if not pinned.tile:
        return
    tile = clipped(work, pinned.tile)
    if work.out.bits == 4 and tile[not work.out_transposed] % 2:
        message = f"a tile of {spelled(tile)} would end inside a byte of the 4-bit result"
        yield BAD_SCHEDULE(message, "give it an even number of columns")
    if not can_stay(work, tile, pinned.resident or "none"):
        side, lines = (work.a, "rows") if pinned.resident == "a" else (work.b, "columns")
        message = f"a tile of {spelled(tile)} would start inside a fractal of the resident operand"
        yield BAD_SCHEDULE(message, f"make its {lines} a multiple of {side.line_multiple}")
    sides = zip(pinned.block or tile, tile, (work.m, work.n), strict=True)
    if any(block < extent and block % size for block, size, extent in sides):
        message = f"a block of {spelled(pinned.block)} holds no whole number of tiles"
        yield BAD_SCHEDULE(message, f"make it a multiple of the tile, {spelled(tile)}")


def lack_of_room(work: Workload, pinned: Schedule) -> Problem:
    """For pins with which no plan fits."""
    smallest = min(tiles(work, pinned, every=True), key=sum)
    usual = usual_plan(work, pinned, smallest, through_ub=bool(pinned.through_ub))
    plan = fitted(work, pinned, usual)
    fix = "pin a smaller tile, shorter K steps or fewer buffers, or keep no operand resident"
    if (lacking := overflow(work, plan)) is None:
        return BAD_SCHEDULE(f"no tile suits {pinned}", "pin the tile too")
    space, needed = lacking
    message = f"{pinned} needs at least {needed} bytes of {space}, which has {space.capacity}"
    return BAD_SCHEDULE(message, fix)


def as_built(work: Workload, plan: Plan) -> Plan:
    """Without the cores, slots and cuts that the product is too small to use."""
    plan = plan._replace(band=plan.band and min(plan.band, ceil_div(work.m, plan.tile[0])))
    if work.dynamic:
        return plan
    count, split = work.tile_count(plan.tile), UNCUT
    if plan.order == "blocks":
        regions, size = regions_of(work, plan)
        cores = min(plan.cores, regions)
        turns = ceil_div(regions, cores) * size[0] * size[1]
    else:
        if spare := count % plan.cores:
            split = pieces_in(plan.tile, plan.tail_split)
        count += spare * (split[0] * split[1] - 1)
        # Fewer cores would leave no partial round to split.
        cores = min(plan.cores, count) if split == UNCUT else plan.cores
        turns = ceil_div(count, cores)
    chunks = turns * ceil_div(work.k, plan.k_l1)
    return plan._replace(
        l1_buffers=min(plan.l1_buffers, chunks),
        l0_buffers=min(plan.l0_buffers, chunks * ceil_div(plan.k_l1, plan.k_l0)),
        accumulators=min(plan.accumulators, turns),
        tail_split=split,
        cores=cores,
    )


def reductions(pinned: Schedule, plan: Plan) -> Generator[Problem]:
    changes = [
        f"{name}={spelled(value)} becomes {spelled(getattr(plan, name))}"
        for name, value in pinned.pins.items()
        if value != getattr(plan, name)
    ]
    if changes:
        yield PIN_REDUCED(f"the product is too small for a pin: {', '.join(changes)}", "")
