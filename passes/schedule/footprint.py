"""The on-chip memory that a schedule's tiles take, by the layouts that the lowering gives them."""

from functools import lru_cache

from ...dialect.analysis.layouts import load_unit, tile_layout
from ...dialect.matmul.scales import scale_count
from ...dialect.schedule import CompleteSchedule, Pair
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space, round_up
from ..tile.matmul.store_paths import ub_columns, ub_slot_bytes
from ..tile.matmul.workload import Side, Workload

_TABLE_SLOTS = 2
"""The rows of bias and of scales are double-buffered in L1."""


def padded(work: Workload, tile: Pair) -> Pair:
    """The M and N that the multiplies of a tile run with."""
    return round_up(tile[0], work.a.line_multiple), round_up(tile[1], work.b.line_multiple)


def accumulator_bytes(work: Workload, tile: Pair, *, through_ub: bool) -> int:
    """The size of one accumulator, with all the padding that its store reads."""
    return tile_layout(
        tile,
        work.accumulator,
        Space.L0C,
        granules=(work.a.line_multiple, work.b.line_multiple),
        stored_together=ub_columns(work, 1) if through_ub else 1,
    ).slot_bytes


def overflow(work: Workload, schedule: CompleteSchedule) -> tuple[Space, int] | None:
    """A memory that is too small, and the bytes that the schedule needs in it."""
    (rows, columns), (_, table_length) = schedule.tile, padded(work, schedule.tile)
    l1 = _TABLE_SLOTS * (work.bias_bytes + work.scale_bytes) * table_length
    long_loads = work.long_loads(schedule)
    for name, side, lines, extent in (("a", work.a, rows, work.m), ("b", work.b, columns, work.n)):
        loads = (schedule.k_l1, schedule.l1_buffers), long_loads
        if schedule.resident == name:
            lines, loads = extent, ((work.k, 1), (work.k, 1))
        elif name == "a" and schedule.k_l1_a:
            loads = long_loads, long_loads
        (depth, slots), (scaled_depth, scale_slots) = loads
        l1 += _operand_bytes(side, lines, work.padded_depth(depth), Space.L1) * slots
        if side.scales:
            l1 += _scales_bytes(side, lines, scaled_depth) * scale_slots
    sums = accumulator_bytes(work, schedule.tile, through_ub=schedule.through_ub)
    step, slots = work.padded_depth(schedule.k_l0), schedule.l0_buffers
    for space, needed in (
        (Space.L0C, sums * schedule.accumulators),
        (Space.L0A, _operand_bytes(work.a, rows, step, Space.L0A) * slots),
        (Space.L0B, _operand_bytes(work.b, columns, step, Space.L0B) * slots),
        (Space.BT, work.accumulator.bytes(table_length) if work.bias_bytes else 0),
        (Space.L1, l1),
        (Space.UB, ub_slot_bytes(work, schedule.tile) if schedule.through_ub else 0),
    ):
        if needed > space.capacity:
            return space, needed
    return None


def _scales_bytes(side: Side, lines: int, depth: int) -> int:
    """The size of one slot of L1 that holds the MX scales for `depth` elements of each line."""
    shape = round_up(lines, side.line_multiple), scale_count(depth)
    return tile_layout(shape, Element.E8M0, Space.L1).slot_bytes


@lru_cache(4096)  # A search asks for the same few tiles many times.
def _operand_bytes(side: Side, lines: int, depth: int, space: Space) -> int:
    """The size of one slot that holds `depth` elements of K for each of an operand's `lines`."""
    is_k_last = side.is_k_contiguous if space is Space.L1 else space is Space.L0A
    return tile_layout(
        (lines, depth) if is_k_last else (depth, lines),
        side.element,
        space,
        load_units=(load_unit(side.element, turns_fractals=not side.is_k_contiguous),),
        granules=(side.line_multiple, side.line_multiple),
    ).slot_bytes
