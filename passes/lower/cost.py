"""A closed formula for a schedule's time. It only ranks schedules; the timing model estimates."""

import math
from typing import NamedTuple

from ...dialect import rates
from ...dialect.hardware import FRACTAL_ROWS, Space, ceil_div, round_up
from ...dialect.instructions.multiply import SELF_ORDERING_TILES
from .orders import piece_of
from .workload import Side, Workload

_CALLS_IN_A_STEP = 7


class Choice(NamedTuple):
    """The parts of a schedule that the formula sees."""

    tile: tuple[int, int]
    k_l0: int
    k_l1: int
    l1_buffers: int
    l0_buffers: int
    accumulators: int
    tail_split: tuple[int, int]
    resident: str
    cores: int
    band: int


def cycles(work: Workload, m: int, choice: Choice) -> float:
    tile_m, tile_n = min(choice.tile[0], m), choice.tile[1]
    rows, columns = ceil_div(m, tile_m), ceil_div(work.n, tile_n)
    tiles = rows * columns * math.prod(work.batches)
    rounds, spare = divmod(tiles, choice.cores)
    misses = _miss_share(work, m, choice, tiles)
    total = last = 0.0
    if rounds:
        steady, last = _tile_cycles(work, choice, tile_m, tile_n, choice.cores, misses)
        total += rounds * steady
    if spare:
        piece_m, piece_n = map(piece_of, (tile_m, tile_n), choice.tail_split)
        busy = spare * ceil_div(tile_m, piece_m) * ceil_div(tile_n, piece_n)
        steady, last = _tile_cycles(work, choice, piece_m, piece_n, busy, misses)
        total += steady
    resident = {"a": m, "b": work.n}.get(choice.resident, 0) * work.a.element.bytes(work.k)
    busy = min(tiles, choice.cores)
    return total + last + resident * rates.load_cycles_per_byte(work.soc, busy, 1 / busy)


def _miss_share(work: Workload, m: int, choice: Choice, tiles: int) -> float:
    """The share of the loaded bytes that come from HBM, in lines along K."""
    (tile_m, tile_n), batches = choice.tile, math.prod(work.batches)
    a, b = m * (1 if work.a.is_shared else batches), work.n * (1 if work.b.is_shared else batches)
    room = work.soc.l2_bytes / work.a.element.bytes(work.k)
    bands = max(1, m // (tile_m * choice.band))
    missed = a + b * (bands if b + tile_m * choice.band > 0.8 * room else 1)
    loaded = tiles * (min(tile_m, m) * (choice.resident != "a") + tile_n * (choice.resident != "b"))
    return min(1, missed / loaded)


def _tile_cycles(
    work: Workload, choice: Choice, rows: int, columns: int, busy: int, misses: float
) -> tuple[float, float]:
    """From one tile to the next, and what filling and draining the pipes adds once."""
    element, depth = work.a.element, work.k
    steps, chunks = ceil_div(depth, choice.k_l0), ceil_div(depth, choice.k_l1)
    cube = rates.mmad_cycles(rows, depth, columns, element) + steps * rates.MMAD_GAP
    if not any(
        rows >= FRACTAL_ROWS * a and columns >= FRACTAL_ROWS * b for a, b in SELF_ORDERING_TILES
    ):
        cube += steps * rates.MMAD_LATENCY
    padded = round_up(rows, FRACTAL_ROWS) + round_up(columns, FRACTAL_ROWS)
    to_l0 = element.bytes(padded * depth) / rates.L1_READ_RATES[Space.L0A]
    handover = cube + to_l0 + steps * (rates.MMAD_LATENCY + rates.ON_CHIP_LATENCY)
    on_chip = max(
        cube, to_l0, handover / choice.l0_buffers, steps * _CALLS_IN_A_STEP * rates.CALL_CYCLES
    )
    weighed = sum(
        _weighed_bytes(work, side, lines, extent, choice.k_l1)
        for name, side, lines, extent in (
            ("a", work.a, rows, work.m or 0),
            ("b", work.b, columns, work.n),
        )
        if choice.resident != name
    )
    starts = chunks * (1 if choice.resident in ("a", "b") else 2) * rates.FITTED.load_start
    load = max(
        starts + weighed * rates.load_cycles_per_byte(work.soc, busy, 0),
        weighed * rates.load_cycles_per_byte(work.soc, busy, misses),
    )
    refill = (load - starts + on_chip + chunks * rates.LOAD_LATENCY) / choice.l1_buffers
    store = _store_cycles(work, rows, columns, busy)
    steady = max(on_chip, load, refill, store)
    if choice.accumulators == 1:
        steady = max(steady, on_chip + store - cube / steps)
    # Whichever of loading and multiplying is not the bottleneck shows for one chunk.
    ends = rates.LOAD_LATENCY + min(load, on_chip) / chunks + min(cube, to_l0) / steps
    return steady, ends + max(0, store - (steady - max(on_chip, load, refill)))


def _weighed_bytes(work: Workload, side: Side, lines: int, extent: int, chunk: int) -> float:
    size = side.element.bytes
    row, pitch = (chunk, work.k) if side.is_k_contiguous else (lines, math.gcd(extent, lines))
    return size(lines * work.k) * (1 if side.is_nz else rates.load_weight(size(row), size(pitch)))


def _store_cycles(work: Workload, rows: int, columns: int, busy: int) -> float:
    starts = math.gcd(work.m or 0, rows) if work.out_transposed else math.gcd(work.n, columns)
    extra = rates.FITTED.misaligned_row if work.out.bytes(starts) % rates.SECTOR else 0
    weight = 1 + extra / work.out.bytes(columns)
    per_byte = weight * rates.store_cycles_per_byte(work.soc, busy, 0)
    return max(
        rates.copy_out_cycles(rows * columns, work.out), work.out.bytes(rows * columns) * per_byte
    )
