"""When a product's result can pass through UB, and the room that it takes there."""

from ...dialect.hardware import BLOCK, Space, round_up
from .schedule import Pair
from .staging import FB_COLUMNS
from .workload import Workload


def ub_obstacle(work: Workload, tile: Pair | None) -> str | None:
    if work.out_transposed:
        return "it is stored transposed"
    if work.accumulates:
        return "it is added to an array"
    if work.out.bits == 4:
        return "it has 4 bits"
    if tile and work.scale_bytes and min(tile[1], work.n) > FB_COLUMNS:
        return f"a tile has more than {FB_COLUMNS} columns, each with its own scale"
    return None


def ub_columns(work: Workload, columns: int) -> int:
    """In UB, rows are whole blocks."""
    return round_up(columns, BLOCK // work.out.bytes())


def ub_slot_bytes(work: Workload, tile: Pair) -> int:
    return work.out.bytes(tile[0] * ub_columns(work, tile[1]))


def ub_slots(work: Workload, tile: Pair) -> int:
    return 2 if 2 * ub_slot_bytes(work, tile) <= Space.UB.capacity else 1
