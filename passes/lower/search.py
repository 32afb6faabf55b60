"""Chooses what a schedule leaves open, by trying the plausible choices in the closed formula."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace

from ...dialect.diagnostics import Kind, Severity, pass_report, refuse
from ...dialect.faults import BAD_SCHEDULE
from ...dialect.hardware import BLOCK, FRACTAL_ROWS, Space, ceil_div, round_up
from ...dialect.instructions.multiply import MAX_EXTENT
from ...dialect.ops import location_of
from ...dialect.rates import SECTOR
from .check import MAX_BIAS_COLUMNS
from .cost import Choice, cycles
from .orders import piece_of
from .product import Product
from .schedule import Schedule
from .staging import FB_COLUMNS
from .workload import Side, Workload, workload_of

RETILED = Kind("retiled", Severity.REMARK, "The hardware cannot keep a program's tile sizes.")

_ACCUMULATORS = Space.L0C.capacity // 4
LIKELY_ROWS = (16, 256, 2048)
"""A run-time M is planned for all of these."""
_BANDS = (4, 5, 6, 3, 7, 8)
"""Heights, of which one that divides the rows makes the simplest code."""
_SHORTLIST = 4
_SPLIT_GAIN = 0.01
"""What a tail split has to save, to be worth its longer code."""


def ranked_schedules(
    product: Product, pinned: Schedule, breadth: int = _SHORTLIST
) -> Iterator[Schedule]:
    """Complete schedules, the likely fastest first, from the `breadth` most promising tiles."""
    work = workload_of(product)
    _check(work, pinned, product)
    pinned = _as_tiled(work, pinned, product)
    rows = LIKELY_ROWS if work.m is None else (work.m,)

    def cost(choice: Choice) -> float:
        extra = _SPLIT_GAIN if choice.tail_split != (1, 1) else 0
        return extra + sum(math.log(cycles(work, each, choice)) for each in rows)

    plain = [next(_choices(work, pinned, tile), None) for tile in _tiles(work, pinned)]
    shortlist = sorted(filter(None, plain), key=cost)[:breadth]
    choices = [each for choice in shortlist for each in _choices(work, pinned, choice.tile)]
    if not choices:
        message = "no schedule with what is pinned fits L1, L0A, L0B and L0C"
        fix = "pin smaller tiles, shorter K steps or fewer buffers"
        raise refuse(location_of(product.source), BAD_SCHEDULE(message, fix))
    return (_schedule(work, pinned, each) for each in sorted(choices, key=cost))


def _check(work: Workload, pinned: Schedule, product: Product) -> None:
    needs_m = pinned.order not in (None, "rows") or pinned.tail_split not in (None, (1, 1))
    multiple = _depth_multiple(work)
    is_sliced = pinned.k_l0 and pinned.k_l0 < min(pinned.k_l1 or work.k, work.k)
    resident = {"a": work.a, "b": work.b}.get(str(pinned.resident))
    for is_wrong, message, fix in (
        (
            work.m is None and (needs_m or pinned.resident == "a"),
            "this schedule needs a static M",
            "leave the order, the tail split and a resident A out",
        ),
        (
            pinned.order == "blocks" and not pinned.block,
            "the order 'blocks' needs their size",
            "give block=(rows, columns)",
        ),
        (
            is_sliced and (pinned.k_l0 or 0) % multiple,
            f"k_l0 is {pinned.k_l0}",
            f"make it a multiple of {multiple}",
        ),
        (
            resident and not resident.is_shared,
            "a resident operand must be the same in every batch",
            "leave 'resident' out",
        ),
    ):
        if is_wrong:
            raise refuse(location_of(product.source), BAD_SCHEDULE(message, fix))


def _as_tiled(work: Workload, pinned: Schedule, product: Product) -> Schedule:
    """Keeps the sizes and the order of a program that is tiled already, as far as they fit."""
    if (tiling := product.tiling) is None:
        return pinned
    order = "rows" if tiling.rows_outermost or work.m is None else "columns"
    pinned = replace(pinned, order=pinned.order or order, tail_split=pinned.tail_split or (1, 1))
    tile = pinned.tile or (tiling.m or work.m or 256, tiling.n or work.n)
    kept = replace(
        pinned, tile=tile, k_l1=pinned.k_l1 or tiling.k, resident=pinned.resident or "none"
    )
    options = [kept, replace(kept, k_l1=pinned.k_l1)]
    fitting = (e for e in options if any(next(_choices(work, e, t), None) for t in _tiles(work, e)))
    chosen = next(fitting, pinned)
    changes = [f"tiles of {tile[0]} x {tile[1]} do not fit on chip"] * (chosen is pinned)
    changes += [f"a K step of {tiling.k} does not fit L1"] * (chosen is options[1])
    changes += ["the loop over K goes innermost"] * (not tiling.k_innermost)
    changes += ["a run-time M goes outermost"] * (order == "rows" and not tiling.rows_outermost)
    with pass_report() as report:
        for change in changes:
            fix = "the kernel chooses its own; ascend-opt -p ascend-match-linalg shows them"
            report.add(location_of(tiling.loop), RETILED(change, fix))
    return chosen


def _depth_multiple(work: Workload) -> int:
    return max(BLOCK // work.a.element.bytes(), FRACTAL_ROWS)


def _tiles(work: Workload, pinned: Schedule) -> set[tuple[int, int]]:
    m, n, cores = work.m or LIKELY_ROWS[-1], work.n, pinned.cores or work.soc.cube_cores
    if pinned.tile:
        return {(min(pinned.tile[0], work.m or pinned.tile[0]), min(pinned.tile[1], n))}

    def even(extent: int, parts: int, multiple: int) -> int:
        return min(extent, round_up(ceil_div(extent, parts), multiple))

    fewest = ceil_div(m, 256)
    heights = {
        even(m, each, work.a.line_multiple) for each in (ceil_div(m, 512), fewest, fewest + 1)
    }
    tiles: set[tuple[int, int]] = set()
    for height in heights | {min(m, each) for each in (64, 128, 256)}:
        most = _ACCUMULATORS // round_up(height, work.a.line_multiple)
        most = min(most, FB_COLUMNS if work.column_bytes else MAX_BIAS_COLUMNS) // 32 * 32
        bands = ceil_div(m, height) * math.prod(work.batches)
        rounds = ceil_div(bands * ceil_div(n, most), cores)
        sector = (
            SECTOR * 8 // min(work.out.bits, 32 if work.b.is_k_contiguous else work.b.element.bits)
        )
        widths = {
            even(n, max(1, each * cores // bands), multiple)
            for each in (rounds, rounds + 1, 2 * rounds)
            for multiple in (work.b.line_multiple, sector)
        }
        tiles |= {(height, each) for each in (*widths, min(n, most), min(n, 256)) if each <= most}
    return tiles


def _choices(work: Workload, pinned: Schedule, tile: tuple[int, int]) -> Generator[Choice]:
    """Those that fit, the usual one first."""
    size, multiple = work.a.element.bytes(), _depth_multiple(work)
    lines = {
        name: round_up(each, side.line_multiple)
        for name, each, side in zip("ab", tile, (work.a, work.b), strict=True)
    }
    room = _ACCUMULATORS // (lines["a"] * lines["b"])
    accumulators = pinned.accumulators or (1 if pinned.unit_flag else min(2, room))
    l0_buffers = pinned.l0_buffers or 2
    deepest = Space.L0A.capacity // (l0_buffers * size * max(lines.values())) // multiple * multiple
    usual = min(
        deepest if deepest * size < SECTOR else deepest // (SECTOR // size) * (SECTOR // size),
        MAX_EXTENT // 256 * 256,
    )
    k_l0 = min(pinned.k_l0 or usual, pinned.k_l1 or work.k, work.k)
    if (
        not 0 < accumulators <= room
        or not 0 < k_l0 <= deepest
        or (work.has_bias and tile[1] > MAX_BIAS_COLUMNS)
    ):
        return
    cores = pinned.cores or work.soc.cube_cores
    band = {None: _BANDS[0], "bands": pinned.band or _BANDS[0], "columns": 2**30}.get(
        pinned.order, 1
    )
    splits = _tail_splits(work, pinned, tile, cores)
    for resident in (
        [pinned.resident] if pinned.resident else ["none", *_residents(work, tile, cores)]
    ):
        kept = {"a": work.m or 0, "b": work.n}.get(resident, 0)
        free = Space.L1.capacity - 2 * work.column_bytes * round_up(tile[1], 32)
        free -= size * round_up(kept, 32) * round_up(work.k, 32)
        streamed = size * sum(each for name, each in lines.items() if name != resident)
        usual_steps = max(1, 4 * SECTOR // (size * k_l0))
        steps = (usual_steps, 3 * usual_steps // 4, usual_steps // 2, 2 * usual_steps, 1)
        for k_l1 in dict.fromkeys(
            min(pinned.k_l1 or k_l0 * each, work.k) for each in steps if each
        ):
            fitting = free // (streamed * round_up(k_l1, multiple))
            depths = [pinned.l1_buffers] if pinned.l1_buffers else [2, 4]
            for buffers, split in ((b, s) for b in depths if b <= fitting for s in splits):
                yield Choice(
                    tile,
                    k_l0,
                    k_l1,
                    buffers,
                    l0_buffers,
                    accumulators,
                    split,
                    resident,
                    cores,
                    band,
                )


def _residents(work: Workload, tile: tuple[int, int], cores: int) -> list[str]:
    """Keeping an operand pays only if a core would otherwise load it more than once."""

    def may_stay(side: Side, extent: int | None, lines: int) -> bool:
        return side.is_shared and extent is not None and (lines >= extent or lines % 32 == 0)

    tiles = ceil_div(work.m or LIKELY_ROWS[-1], tile[0]) * ceil_div(work.n, tile[1])
    if tiles * math.prod(work.batches) <= cores:
        return []
    sides = zip("ab", (work.a, work.b), (work.m, work.n), tile, strict=True)
    return [name for name, *rest in sides if may_stay(*rest)]


def _tail_splits(
    work: Workload, pinned: Schedule, tile: tuple[int, int], cores: int
) -> list[tuple[int, int]]:
    if pinned.tail_split or work.m is None or pinned.order == "blocks":
        return [pinned.tail_split or (1, 1)]
    tiles = ceil_div(work.m, tile[0]) * ceil_div(work.n, tile[1]) * math.prod(work.batches)
    if tiles < cores or (idle := cores // (tiles % cores or cores)) < 2:
        return [(1, 1)]
    cuts = [(a, b) for a in (1, 2, 4) for b in (1, 2, 4) if a * b <= idle]
    return [min(cuts, key=lambda each: sum(map(piece_of, tile, each))), (1, 1)]


def _schedule(work: Workload, pinned: Schedule, choice: Choice) -> Schedule:
    """Bands pay only when B does not stay in L2 from one row of tiles to the next."""
    is_large = work.a.element.bytes(work.k * work.n) > work.soc.l2_bytes // 4
    rows = ceil_div(work.m or 1, choice.tile[0])
    order = pinned.order or ("bands" if is_large and rows > 1 else "rows")
    band = pinned.band or next((each for each in _BANDS if rows % each == 0), _BANDS[0])
    return replace(pinned, **choice._asdict() | {"order": order, "band": band})
