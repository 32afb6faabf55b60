"""How a matmul's tile can leave L0C: through UB, and under the unit flag."""

from collections.abc import Generator
from functools import lru_cache

from ....dialect.analysis.layouts import tile_layout
from ....dialect.diagnostics import Problem
from ....dialect.faults import BAD_SCHEDULE
from ....dialect.schedule import Pair
from ....dialect.target.hardware import FRACTAL_ROWS, Space, ceil_div, round_up
from ....dialect.target.rates import FULL_ROW
from ....dialect.vector.region import RegionInput
from ..layouts import may_gain_a_fractal
from ..planning import SPARE_BYTES
from ..staging import FB_COLUMNS
from .workload import Workload

_IN_PARTS = f"a tile has more than {FB_COLUMNS} columns, each with its own scale"
_WHOLE_UNITS = (4 * FRACTAL_ROWS, 4 * FRACTAL_ROWS)
"""Stands for a tile that is not chosen yet: no load or store pads it."""
_NARROW = "an 8-bit store to UB", "leave through_ub out"


def ub_obstacle(work: Workload, tile: Pair | None) -> str | None:
    """Why the result cannot be stored through UB, if it cannot."""
    if work.vector:
        return None
    if work.out_transposed:
        return "it is stored transposed"
    if work.accumulates:
        return "it is added to an array"
    if work.out.bits == 4:
        return "it has 4 bits"
    return _IN_PARTS if _is_stored_in_parts(work, tile) else None


def _is_stored_in_parts(work: Workload, tile: Pair | None) -> bool:
    return tile is not None and work.scale_bytes > 0 and min(tile[1], work.n) > FB_COLUMNS


def ub_columns(work: Workload, columns: int) -> int:
    """The columns of a result tile in UB, with their padding."""
    return tile_layout((1, columns), work.copied_out, Space.UB).columns


def ub_slot_bytes(work: Workload, tile: Pair) -> int:
    """The UB that one tile takes of a vector core. Each computes half of an epilogue's rows."""
    if work.vector is None:
        return tile_layout(tile, work.out, Space.UB).slot_bytes
    tiles = (*work.vector.inputs, RegionInput(work.out, "mn"))
    return _ub_bytes(tiles, ceil_div(tile[0], 2), tile[1])


@lru_cache(1024)  # A search asks for the same few tiles many times.
def _ub_bytes(tiles: tuple[RegionInput, ...], rows: int, columns: int) -> int:
    return sum(
        tile_layout(
            (rows if "m" in axes else 1, columns if "n" in axes else 1), element, Space.UB
        ).slot_bytes
        for element, axes in tiles
        if axes is not None
    )


def ub_slots(work: Workload, tile: Pair) -> int:
    return 2 if 2 * ub_slot_bytes(work, tile) <= Space.UB.capacity else 1


def reduction_tile(reduction: Workload, cores: int) -> Pair:
    """The tile in which the vector cores add partial sums: one for each block, if UB has room."""
    unit = FULL_ROW // reduction.accumulator.bytes()
    rows = FRACTAL_ROWS if "m" in reduction.dynamic else min(reduction.m, FRACTAL_ROWS)
    across = max(1, cores // reduction.tile_count((rows, reduction.n)))
    columns = round_up(ceil_div(reduction.n, across), unit)
    while 2 * ub_slot_bytes(reduction, (rows, columns)) > Space.UB.capacity - SPARE_BYTES:
        if columns == unit and rows <= 2:
            break
        rows, columns = (rows, columns - unit) if columns > unit else (rows // 2, columns)
    return rows, columns if "n" in reduction.dynamic else min(columns, reduction.n)


def unit_flag_conflicts(
    work: Workload, tile: Pair | None, *, through_ub: bool
) -> Generator[Problem]:
    """Under the unit flag, one store must read exactly the fractals that the multiply writes."""
    if _is_stored_in_parts(work, tile):
        message = f"the unit flag cannot be used, since {_IN_PARTS}"
        yield BAD_SCHEDULE(message, "leave unit_flag out, or make the tile narrower")
    stored = FRACTAL_ROWS, ub_columns(work, FRACTAL_ROWS) if through_ub else FRACTAL_ROWS
    for name, side, read, lines, extent in zip(
        "mn", (work.a, work.b), stored, tile or _WHOLE_UNITS, (work.m, work.n), strict=True
    ):
        if side.line_multiple == read:
            continue
        turned = f"a transposed {side.element.bits}-bit load", "store the operand with K last"
        cause, remedy = turned if side.line_multiple > read else _NARROW
        unit = max(side.line_multiple, read)
        pads = f"the unit flag cannot be used: {cause} pads {name.upper()} to a multiple of {unit}"
        sizes = (1,) if name in work.dynamic else (min(lines, extent), extent % lines)
        if any(may_gain_a_fractal(each, unit) for each in sizes):
            message = f"{pads}, so the multiply and the store differ by a fractal"
            yield BAD_SCHEDULE(message, f"leave unit_flag out, or {remedy}")
        # The lowering sees the size at an edge as `extent - lines * i`, for any `i`.
        elif lines < extent and lines % unit:
            message = f"{pads}, so in tiles of {lines} the multiply and the store may differ"
            fix = f"leave unit_flag out, or make that side of the tile a multiple of {unit}"
            yield BAD_SCHEDULE(message, fix)
