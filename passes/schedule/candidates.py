"""The schedules that are worth trying, and whether one fits on chip."""

import math
from collections.abc import Generator
from itertools import product

from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, Space, ceil_div, round_up
from ...dialect.target.instructions.multiply import MAX_EXTENT
from ...dialect.target.rates import FULL_ROW, SECTOR
from ..tile.check import MAX_BIAS_COLUMNS
from ..tile.orders import piece_of, pieces_in
from ..tile.staging import FB_COLUMNS
from .schedule import UNCUT, Order, Pair, Plan, Resident, Schedule
from .store_paths import ub_columns, ub_obstacle, ub_slot_bytes
from .workload import Workload

USUAL_SIDE = 256
"""A square of it fills L0C."""
USUAL_BAND = 4
_SUM_BYTES = 4
_SUMS = Space.L0C.capacity // _SUM_BYTES
_SIDES = (16, 32, 64, 128, 256)
_WIDTHS = (128, 192, 256)
_HEIGHTS_BETWEEN = (96, 160, 192, 224, 320)
"""Where powers of two leave a thin row of tiles or a thin last round, one of these may not."""
_LOW_HEIGHTS = (16, 32, 48)
"""For a product that is too small to occupy the cores otherwise."""
_MOST_STEPS = 8
"""For one load to L1. More would fill the queue of MTE1, and so hold up the next load."""
_MOST_CUTS = 8


def padded(work: Workload, tile: Pair) -> Pair:
    return round_up(tile[0], work.a.line_multiple), round_up(tile[1], work.b.line_multiple)


def _sums_in(work: Workload, tile: Pair, *, through_ub: bool) -> int:
    """Of one accumulator, with all the padding that its store reads."""
    rows, columns = padded(work, tile)
    return rows * (ub_columns(work, columns) if through_ub else columns)


def clipped(work: Workload, tile: Pair) -> Pair:
    return tile[0] if work.dynamic == "m" else min(tile[0], work.m), min(tile[1], work.n)


def overflow(work: Workload, plan: Plan) -> tuple[Space, int] | None:
    """A memory that is too small, and the bytes that the plan needs in it."""
    rows, columns = padded(work, plan.tile)
    depth = work.depth_multiple
    step = work.size * round_up(plan.k_l0, depth) * plan.l0_buffers
    streamed = rows * (plan.resident != "a") + columns * (plan.resident != "b")
    l1 = streamed * round_up(plan.k_l1, depth) * plan.l1_buffers
    if plan.resident != "none":
        l1 += padded(work, (work.m, work.n))[plan.resident == "b"] * round_up(work.k, depth)
    tables = 2 * (work.bias_bytes + work.scale_bytes) * columns
    sums = _sums_in(work, plan.tile, through_ub=plan.through_ub)
    for space, needed in (
        (Space.L0C, sums * _SUM_BYTES * plan.accumulators),
        (Space.L0A, rows * step),
        (Space.L0B, columns * step),
        (Space.BT, columns * _SUM_BYTES if work.bias_bytes else 0),
        (Space.L1, l1 * work.size + tables),
        (Space.UB, ub_slot_bytes(work, plan.tile) if plan.through_ub else 0),
    ):
        if needed > space.capacity:
            return space, needed
    return None


def tiles(work: Workload, pinned: Schedule, *, every: bool = False) -> list[Pair]:
    """Those that deal evenly to the cores. `every` adds all small ones, for pins that need room."""
    if pinned.tile:
        return [clipped(work, pinned.tile)]
    cores, fewest = pinned.cores or work.soc.cube_cores, ceil_div(work.m, USUAL_SIDE)
    heights = {min(work.m, each) for each in _SIDES[2:]}
    if work.dynamic != "m":
        counts = fewest, fewest + 1, 2 * fewest, ceil_div(fewest, 2)
        heights |= {_even(work.m, each, max(32, work.a.line_multiple)) for each in counts[2:]}
        is_small = work.tile_count((_SIDES[2], USUAL_SIDE)) < cores
        limits = (*_HEIGHTS_BETWEEN, *(_LOW_HEIGHTS if is_small else ()))
        finer = (*counts[:2], *(ceil_div(work.m, each) for each in limits))
        heights |= {_even(work.m, each, work.a.line_multiple) for each in finer}
    found = {(height, width) for height in heights for width in _widths(work, height, cores)}
    if every:
        found |= {clipped(work, (rows, columns)) for rows in _SIDES for columns in _SIDES}
    if block := pinned.block:
        found = {clipped(work, _dividing(work, each, block)) for each in found}
    return sorted(found, reverse=True)


def _even(extent: int, parts: int, multiple: int) -> int:
    return min(extent, round_up(ceil_div(extent, parts), multiple))


def _widths(work: Workload, height: int, cores: int) -> set[int]:
    most = _SUMS // round_up(height, work.a.line_multiple)
    most = min(most, FB_COLUMNS if work.scale_bytes else MAX_BIAS_COLUMNS) // BLOCK * BLOCK
    # Rows of the result start on a sector, and so do those of a B that is stored as [K, N].
    bits = work.out.bits if work.b.is_k_contiguous else min(work.out.bits, work.b.element.bits)
    aligned = max(work.b.line_multiple, 8 * SECTOR // bits)
    # Beyond this width, two loads of full rows do not fit L1.
    with_full_rows = (Space.L1.capacity // (2 * FULL_ROW) - height) // aligned * aligned
    widths = {min(work.n, each) for each in (most, max(with_full_rows, aligned), *_WIDTHS)}
    for each in work.likely:
        rows = ceil_div(each.m, height) * math.prod(each.batches)
        rounds = ceil_div(rows * ceil_div(work.n, most), cores)
        for turns in (rounds,) if work.dynamic else (rounds, rounds + 1):
            parts = max(1, turns * cores // rows)
            widths |= {_even(work.n, parts, each) for each in (aligned, work.b.line_multiple)}
    return {each for each in widths if each <= most}


def _dividing(work: Workload, tile: Pair, block: Pair) -> Pair:
    """The largest tile within `tile` of which a block holds a whole number."""

    def side(most: int, whole: int, extent: int) -> int:
        sizes = (each for each in range(most, 0, -1) if whole % each == 0)
        return most if whole >= extent else next(sizes)

    return side(tile[0], block[0], work.m), side(tile[1], block[1], work.n)


def usual_plan(work: Workload, pinned: Schedule, tile: Pair, *, through_ub: bool) -> Plan:
    """Double buffering, loads of whole rows, bands and a split tail. It may not fit."""
    rows, columns = padded(work, tile)
    k_l1 = min(pinned.k_l1 or work.k, work.k)
    l0_buffers = pinned.l0_buffers or 2
    deepest = min(Space.L0A.capacity // (l0_buffers * work.size * max(rows, columns)), MAX_EXTENT)
    k_l0 = k_l1 if round_up(k_l1, work.depth_multiple) <= deepest else _power_of_two(deepest)
    k_l0 = min(pinned.k_l0 or max(k_l0, work.depth_multiple), k_l1)
    cores = pinned.cores or work.soc.cube_cores
    has_two = not pinned.unit_flag and 2 * _sums_in(work, tile, through_ub=through_ub) <= _SUMS
    has_rounds = work.tile_count(tile) > cores
    has_bands = has_rounds and work.dynamic != "m" and work.m > tile[0] and work.n > tile[1]
    order = pinned.order or ("bands" if has_bands else "rows")
    return Plan(
        tile=tile,
        k_l0=k_l0,
        k_l1=k_l1 if pinned.k_l1 else min(work.k, round_up(FULL_ROW // work.size, k_l0)),
        l1_buffers=pinned.l1_buffers or 2,
        l0_buffers=l0_buffers,
        accumulators=pinned.accumulators or (2 if has_two and has_rounds else 1),
        unit_flag=pinned.unit_flag,
        order=order,
        band=(pinned.band or USUAL_BAND) if order == "bands" else None,
        block=pinned.block,
        tail_split=pinned.tail_split or _finest_split(work, tile, cores, order),
        resident=pinned.resident or "none",
        through_ub=through_ub,
        cores=cores,
        serial=pinned.serial,
    )


def _power_of_two(most: int) -> int:
    return 1 << most.bit_length() >> 1


def _finest_split(work: Workload, tile: Pair, cores: int, order: Order) -> Pair:
    """The cut with the least to load for each piece, among those that the idle cores allow."""
    count = work.tile_count(tile)
    idle = cores // (count % cores or cores)
    if work.dynamic or order == "blocks" or count < cores or idle < 2:
        return UNCUT
    # Of two that tie, the one that cuts M keeps the rows of the result long.
    cuts = [(each, min(idle // each, _MOST_CUTS)) for each in range(min(idle, _MOST_CUTS), 0, -1)]
    return pieces_in(tile, min(cuts, key=lambda each: sum(piece_of(tile, each))))


def fitted(work: Workload, pinned: Schedule, plan: Plan) -> Plan:
    """Gives up what is not pinned, the least useful first, until it fits or nothing is left."""
    while lacking := overflow(work, plan):
        in_l1, in_l0 = lacking[0] is Space.L1, lacking[0] in (Space.L0A, Space.L0B)
        shorter = round_up(plan.k_l0 // 2, work.depth_multiple)
        if in_l1 and not pinned.k_l1 and plan.k_l1 > plan.k_l0:
            plan = plan._replace(k_l1=round_up(plan.k_l1, plan.k_l0) - plan.k_l0)
        elif in_l1 and not (pinned.k_l1 or pinned.k_l0) and 0 < shorter < plan.k_l0:
            plan = plan._replace(k_l0=shorter, k_l1=shorter)
        elif in_l1 and not pinned.l1_buffers and plan.l1_buffers > 1:
            plan = plan._replace(l1_buffers=plan.l1_buffers - 1)
        elif in_l0 and not pinned.l0_buffers and plan.l0_buffers > 1:
            plan = plan._replace(l0_buffers=1)
        else:
            break
    return plan


def can_stay(work: Workload, tile: Pair, resident: Resident) -> bool:
    """Whether each tile's part of a resident operand starts where a load from L1 can."""
    if resident == "none":
        return True
    side, lines, extent = (
        (work.a, tile[0], work.m) if resident == "a" else (work.b, tile[1], work.n)
    )
    return side.is_shared and (lines >= extent or lines % side.line_multiple == 0)


def residents(work: Workload, pinned: Schedule, plan: Plan) -> list[Resident]:
    """Keeping an operand saves its loads, if they repeat or are too small to be worth a start."""
    if pinned.resident:
        return [pinned.resident]
    found: list[Resident] = ["none"]
    loads = ceil_div(work.tile_count(plan.tile), plan.cores) * ceil_div(work.k, plan.k_l1)
    if loads > 1 and (plan.k_l1 % work.depth_multiple == 0 or plan.k_l1 == work.k):
        sides: list[tuple[Resident, int]] = [("b", work.n), ("a", work.m)]
        for name, extent in sides[: 1 if work.dynamic == "m" else 2]:
            size = work.size * work.k * round_up(extent, FRACTAL_ROWS)
            if size < Space.L1.capacity and can_stay(work, plan.tile, name):
                found.append(name)
    return found


def routes(work: Workload, pinned: Schedule, tile: Pair) -> list[bool]:
    """Whether to store through UB. Published runs gain by it only with a misaligned result."""
    if pinned.through_ub is not None:
        return [pinned.through_ub]
    is_aligned = work.stores_sectors((work.m, work.n))
    return [False] if is_aligned or ub_obstacle(work, tile) else [False, True]


def pipelines(work: Workload, pinned: Schedule, plan: Plan) -> Generator[Plan]:
    """Other lengths of a load, and other numbers of slots. They may not fit."""
    lengths = {plan.k_l1}
    if not pinned.k_l1:
        lengths |= {min(work.k, plan.k_l0 * each) for each in (1, 2, 3, 4, 6, _MOST_STEPS)}
        lengths |= {_even(work.k, ceil_div(work.k, each), plan.k_l0) for each in lengths}
        lengths = {e for e in lengths if e == plan.k_l1 or work.size * e >= 2 * SECTOR}
    depths = [pinned.l1_buffers] if pinned.l1_buffers else (2, 3, 4)
    for k_l1, depth in product(sorted(lengths), depths):
        yield plan._replace(k_l1=k_l1, l1_buffers=depth)


def dealings(work: Workload, pinned: Schedule, plan: Plan) -> Generator[Plan]:
    """Other orders of the tiles, with and without the tail split."""
    orders: list[tuple[Order, int | None]] = [(plan.order, plan.band)]
    if plan.order == "bands" and not pinned.band:
        orders.extend([("bands", 2), ("bands", 2 * USUAL_BAND)])
    if plan.order == "bands" and not pinned.order:
        orders.extend([("rows", None), ("columns", None)])
    for (order, band), split in product(orders, {plan.tail_split, pinned.tail_split or UNCUT}):
        yield plan._replace(order=order, band=band, tail_split=split)
