"""The schedules that are worth trying."""

import math
from collections.abc import Generator
from dataclasses import replace
from itertools import product, takewhile

from ...dialect.schedule import UNCUT, CompleteSchedule, Order, Pair, Resident, Schedule
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, Space, ceil_div, round_up
from ...dialect.target.instructions.multiply import MAX_EXTENT
from ...dialect.target.rates import FULL_ROW, SECTOR
from ..tile.check import MAX_BIAS_COLUMNS
from ..tile.matmul.legality import can_stay, clipped, conflicts, dynamic_obstacles
from ..tile.matmul.orders import piece_of, pieces_in
from ..tile.matmul.store_paths import ub_obstacle
from ..tile.matmul.workload import Workload
from ..tile.staging import FB_COLUMNS
from .footprint import accumulator_bytes, overflow, padded

USUAL_SIDE = 256
"""A square tile of this side fills L0C."""
USUAL_BAND = 4
_SIDES = (16, 32, 64, 128, 256)
_WIDTHS = (128, 192, 256)
_SLICES = (2, 3, 4, 6, 8)
_SHORT = 128
"""A matmul with no more rows than this is limited by its loads."""
_LONG_LOAD = 64 * 1024
"""The bytes of L1 for one load of a short A that takes several chunks."""
_HEIGHTS_BETWEEN = (96, 160, 192, 224, 320)
"""Where powers of two leave a thin row of tiles or a thin last round, one of these may not."""
_LOW_HEIGHTS = (16, 32, 48)
"""Tile heights for a matmul that is too small to occupy the cores otherwise."""
_MOST_STEPS = 8
"""Multiplies for one load to L1. More would fill MTE1's queue, and hold up the next load."""
_MOST_CUTS = 8
_USUAL_K_SCALES = 2048
"""A row of MX scales for less of K than this is a very short load."""


def tiles(work: Workload, pinned: Schedule, *, every: bool = False) -> list[Pair]:
    """Tiles that the cores share evenly. `every` adds all small ones, for pins that need room.

    An epilogue on the vector cores needs room too.
    """
    if pinned.tile:
        return [clipped(work, pinned.tile)]
    cores, fewest = pinned.cores or work.soc.cube_cores, ceil_div(work.m, USUAL_SIDE)
    heights = {min(work.m, each) for each in _SIDES[2:]}
    if "m" not in work.dynamic:
        counts = fewest, fewest + 1, 2 * fewest, ceil_div(fewest, 2)
        heights |= {_even(work.m, each, max(32, work.a.line_multiple)) for each in counts[2:]}
        is_small = work.tile_count((_SIDES[2], USUAL_SIDE)) < cores
        limits = (*_HEIGHTS_BETWEEN, *(_LOW_HEIGHTS if is_small else ()))
        finer = (*counts[:2], *(ceil_div(work.m, each) for each in limits))
        heights |= {_even(work.m, each, work.a.line_multiple) for each in finer}
    found = {(height, width) for height in heights for width in _widths(work, height, cores)}
    if every or work.vector:
        found |= {clipped(work, (rows, columns)) for rows in _SIDES for columns in _SIDES}
    if block := pinned.block:
        found = {clipped(work, _dividing(work, each, block)) for each in found}
    return sorted(found, reverse=True)


def _even(extent: int, parts: int, multiple: int) -> int:
    return min(extent, round_up(ceil_div(extent, parts), multiple))


def _widths(work: Workload, height: int, cores: int) -> set[int]:
    most = Space.L0C.capacity // work.accumulator.bytes(round_up(height, work.a.line_multiple))
    most = min(most, FB_COLUMNS if work.scale_bytes else MAX_BIAS_COLUMNS) // BLOCK * BLOCK
    # Rows of the result start on a sector, and so do those of a B that is stored as [K, N].
    bits = work.out.bits if work.b.is_k_contiguous else min(work.out.bits, work.b.element.bits)
    aligned = max(work.b.line_multiple, 8 * SECTOR // bits)
    # Beyond this width, two loads of full rows do not fit L1.
    with_full_rows = (Space.L1.capacity // (2 * FULL_ROW) - height) // aligned * aligned
    widths = {min(work.n, each) for each in (most, max(with_full_rows, aligned), *_WIDTHS)}
    if not work.b.is_k_contiguous:  # The tile's width is then the length of a load's rows.
        full = work.elements_in(FULL_ROW)
        widths |= {min(work.n, each) for each in (full - work.elements_in(SECTOR), full)}
        if "n" not in work.dynamic:
            widths.add(_even(work.n, max(1, work.n // full), work.b.line_multiple))
    for each in () if "n" in work.dynamic else work.likely:
        rows = ceil_div(each.m, height) * math.prod(each.batches)
        rounds = ceil_div(rows * ceil_div(work.n, most), cores)
        for turns in (rounds,) if work.has_dynamic_grid else (rounds, rounds + 1):
            parts = max(1, turns * cores // rows)
            widths |= {_even(work.n, parts, each) for each in (aligned, work.b.line_multiple)}
    return {each for each in widths if each <= most}


def _dividing(work: Workload, tile: Pair, block: Pair) -> Pair:
    """The largest tile within `tile` of which a block holds a whole number."""

    def side(most: int, whole: int, extent: int) -> int:
        sizes = (each for each in range(most, 0, -1) if whole % each == 0)
        return most if whole >= extent else next(sizes)

    return side(tile[0], block[0], work.m), side(tile[1], block[1], work.n)


def splits(work: Workload, pinned: Schedule) -> list[int]:
    """The slices of K that are worth trying. They pay only where wide tiles leave cores idle."""
    if pinned.k_split or work.split_obstacle or work.dynamic:
        return []
    tiles = work.tile_count(pinned.tile or (_SHORT, 2 * USUAL_SIDE))
    most = (pinned.cores or work.soc.cube_cores) // tiles
    counts = (each for each in _SLICES if each <= most and work.slices_of(each) == each)
    return [each for each in counts if not any(conflicts(work, replace(pinned, k_split=each)))]


def usual_schedule(
    work: Workload, pinned: Schedule, tile: Pair, *, through_ub: bool
) -> CompleteSchedule:
    """The default for a tile: double buffering, full rows, bands, a split tail. It may not fit."""
    rows, columns = padded(work, tile)
    k_l1 = min(pinned.k_l1 or work.k, work.k)
    l0_buffers = pinned.l0_buffers or 2
    slot = Space.L0A.capacity // l0_buffers
    deepest = min(work.elements_in(slot // max(rows, columns)), MAX_EXTENT)
    k_l0 = k_l1 if round_up(k_l1, work.depth_multiple) <= deepest else _power_of_two(deepest)
    k_l0 = min(pinned.k_l0 or max(k_l0, work.depth_multiple), k_l1)
    cores = pinned.cores or work.soc.cube_cores
    two_fit = 2 * accumulator_bytes(work, tile, through_ub=through_ub) <= Space.L0C.capacity
    has_two = two_fit and not pinned.unit_flag
    has_rounds = work.tile_count(tile) > cores
    has_bands = has_rounds and not work.forced_order and work.m > tile[0] and work.n > tile[1]
    # With groups in bands, a ragged last column of tiles can exceed the solver's budget.
    has_bands = has_bands and not (work.group_rows and work.n % tile[1])
    order = pinned.order or work.forced_order or ("bands" if has_bands else "rows")
    row = FULL_ROW // 2 if work.is_mx else FULL_ROW  # Two full rows leave L1 no room for scales.
    k_scales = pinned.k_scales or (_USUAL_K_SCALES if _loads_scales_ahead(work) else None)
    return CompleteSchedule(
        tile=tile,
        k_l0=k_l0,
        k_l1=k_l1 if pinned.k_l1 else min(work.k, round_up(work.elements_in(row), k_l0)),
        k_l1_a=pinned.k_l1_a,
        k_split=pinned.k_split,
        workspace=pinned.workspace,
        k_scales=min(k_scales, work.k) if k_scales else None,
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


def _loads_scales_ahead(work: Workload) -> bool:
    """That takes a third loop along K, which with a run-time K has too many paths to prove."""
    return work.is_mx and "k" not in work.dynamic


def _power_of_two(most: int) -> int:
    return 1 << most.bit_length() >> 1


def _finest_split(work: Workload, tile: Pair, cores: int, order: Order) -> Pair:
    """The cut with the least to load for each piece, among those that the idle cores allow."""
    count = work.tile_count(tile)
    idle = cores // (count % cores or cores)
    if work.has_dynamic_grid or order == "blocks" or count < cores or idle < 2:
        return UNCUT
    # Of two that tie, the one that cuts M keeps the rows of the result long.
    cuts = [(each, min(idle // each, _MOST_CUTS)) for each in range(min(idle, _MOST_CUTS), 0, -1)]
    return pieces_in(work, tile, min(cuts, key=lambda each: sum(piece_of(work, tile, each))))


def fitted(
    work: Workload, pinned: Schedule, schedule: CompleteSchedule
) -> tuple[CompleteSchedule, tuple[Space, int] | None]:
    """Shrinks what is not pinned, least useful first. Gives the `overflow` that is left too."""
    while lacking := overflow(work, schedule):
        in_l1, in_l0 = lacking[0] is Space.L1, lacking[0] in (Space.L0A, Space.L0B)
        shorter = round_up(schedule.k_l0 // 2, work.depth_multiple)
        if in_l1 and not pinned.k_l1 and schedule.k_l1 > schedule.k_l0:
            schedule = schedule._replace(
                k_l1=round_up(schedule.k_l1, schedule.k_l0) - schedule.k_l0
            )
        elif in_l1 and not pinned.k_scales and (schedule.k_scales or 0) > schedule.k_l1:
            schedule = schedule._replace(k_scales=schedule.k_l1)
        elif in_l1 and not (pinned.k_l1 or pinned.k_l0) and 0 < shorter < schedule.k_l0:
            schedule = schedule._replace(k_l0=shorter, k_l1=shorter)
        elif in_l1 and not pinned.l1_buffers and schedule.l1_buffers > 1:
            schedule = schedule._replace(l1_buffers=schedule.l1_buffers - 1)
        elif in_l0 and not pinned.l0_buffers and schedule.l0_buffers > 1:
            schedule = schedule._replace(l0_buffers=1)
        else:
            break
    return schedule, lacking


def keepings(
    work: Workload, pinned: Schedule, schedule: CompleteSchedule
) -> Generator[CompleteSchedule]:
    """The schedule with each resident operand, and with long loads of A. They may not fit."""
    yield from (schedule._replace(resident=each) for each in _residents(work, pinned, schedule))
    is_open = not (pinned.k_l1 or pinned.k_l1_a or pinned.resident or work.is_mx or work.dynamic)
    if is_open and work.m <= _SHORT and schedule.k_l0 % work.depth_multiple == 0:
        most = _power_of_two(work.elements_in(_LONG_LOAD // padded(work, schedule.tile)[0]))
        for depth in {min(work.k, most), *[work.k] * (work.k <= 4 * most)}:
            if depth > schedule.k_l0:
                yield schedule._replace(k_l1_a=depth)


def _residents(work: Workload, pinned: Schedule, schedule: CompleteSchedule) -> list[Resident]:
    """Keeping an operand saves its loads, if they repeat or are too small to be worth a start."""
    if pinned.resident:
        return [pinned.resident]
    found: list[Resident] = ["none"]
    loads = ceil_div(work.tile_count(schedule.tile), schedule.cores) * ceil_div(
        work.k, schedule.k_l1
    )
    if loads > 1 and (schedule.k_l1 % work.depth_multiple == 0 or schedule.k_l1 == work.k):
        sides: list[tuple[Resident, int]] = [("b", work.n), ("a", work.m)]
        for name, extent in sides:
            if dynamic_obstacles(work, "resident", name) or (name == "a" and pinned.k_l1_a):
                continue
            size = work.bytes(work.k * round_up(extent, FRACTAL_ROWS))
            if size < Space.L1.capacity and can_stay(work, schedule.tile, name):
                found.append(name)
    return found


def store_paths(work: Workload, pinned: Schedule, tile: Pair) -> list[bool]:
    """Whether to store through UB. Published runs gain by it only with a misaligned result."""
    if work.vector or (pinned.k_split or 1) > 1:
        return [work.vector is not None]
    if pinned.through_ub is not None:
        return [pinned.through_ub]
    is_aligned = work.stores_sectors((work.m, work.n))
    return [False] if is_aligned or ub_obstacle(work, tile) else [False, True]


def bufferings(
    work: Workload, pinned: Schedule, schedule: CompleteSchedule
) -> Generator[CompleteSchedule]:
    """The schedule with other lengths of a load and other numbers of slots, where they fit."""
    lengths = {schedule.k_l1}
    if not pinned.k_l1:
        # Only a power of two lets the loads of MX scales start on sectors.
        steps = (1, 2, 4, _MOST_STEPS) if work.is_mx else (1, 2, 3, 4, 6, _MOST_STEPS)
        lengths |= {min(work.k, schedule.k_l0 * each) for each in steps}
        lengths |= {_even(work.k, ceil_div(work.k, each), schedule.k_l0) for each in lengths}
        is_a_apart = schedule.resident == "a" or schedule.k_l1_a
        if work.b.is_k_contiguous or not is_a_apart:  # A short chunk would have short rows.
            lengths = {e for e in lengths if e == schedule.k_l1 or work.bytes(e) >= 2 * SECTOR}
    depths = [pinned.l1_buffers] if pinned.l1_buffers else (2, 3, 4)
    spans = [schedule.k_scales]
    if _loads_scales_ahead(work) and not pinned.k_scales:
        spans = sorted({min(work.k, _USUAL_K_SCALES * each // 2) for each in (1, 2, 4, 8)})
    for k_l1, span in product(sorted(lengths), spans):
        deeper = (schedule._replace(k_l1=k_l1, l1_buffers=e, k_scales=span) for e in depths)
        yield from takewhile(lambda each: not overflow(work, each), deeper)


def tile_orders(
    work: Workload, pinned: Schedule, schedule: CompleteSchedule
) -> Generator[CompleteSchedule]:
    """The schedule with other tile orders, with and without the tail split."""
    orders: list[tuple[Order, int | None]] = [(schedule.order, schedule.band)]
    if schedule.order == "bands" and not pinned.band:
        orders.extend([("bands", 2), ("bands", 2 * USUAL_BAND)])
    if schedule.order == "bands" and not pinned.order:
        orders.extend([("rows", None)] if work.group_rows else [("rows", None), ("columns", None)])
    for (order, band), split in product(orders, {schedule.tail_split, pinned.tail_split or UNCUT}):
        yield schedule._replace(order=order, band=band, tail_split=split)
