"""The order in which the cores take a product's tiles."""

import math
from collections.abc import Generator, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from ...dialect.builder import block_loop, minimum, select, when
from ...dialect.hardware import ceil_div, round_up
from .schedule import Schedule

PIECE_MULTIPLE = 32


class Place(NamedTuple):
    batch: list[Any]
    rows: slice
    columns: slice


def piece_of(tile: int, cuts: int) -> int:
    return min(tile, round_up(ceil_div(tile, cuts), PIECE_MULTIPLE))


def places(batches: Sequence[int], m: Any, n: int, schedule: Any) -> Generator[Place]:
    """`schedule` is a complete `Schedule`. Only rows and columns can take a run-time `m`."""
    if schedule.order == "blocks":
        yield from _regions(batches, m, n, schedule)
        return
    tile_m, tile_n = schedule.tile
    rows, columns = ceil_div(m, tile_m), ceil_div(n, tile_n)
    tiles = rows * columns * math.prod(batches)
    spare = 0 if schedule.tail_split == (1, 1) else tiles % schedule.cores
    piece_m, piece_n = map(piece_of, schedule.tile, schedule.tail_split)
    across = ceil_div(tile_n, piece_n)
    pieces, whole = ceil_div(tile_m, piece_m) * across, tiles - spare
    for number in block_loop(whole + spare * pieces, schedule.cores):
        is_piece = number >= whole if spare else False
        tile = select(is_piece, whole + (number - whole) // pieces, number)
        batch, row, column = _position(tile, batches, rows, columns, schedule)
        piece = (number - whole) % pieces
        down = _cut(row * tile_m, tile_m, piece_m, piece // across, is_piece)
        along = _cut(column * tile_n, tile_n, piece_n, piece % across, is_piece)
        is_inside: Any = True
        for cut, size, step, small in ((down, m, tile_m, piece_m), (along, n, tile_n, piece_n)):
            if spare and 0 < size % step <= round_up(step, small) - small:
                is_inside &= cut.start < size
        with nullcontext() if is_inside is True else when(is_inside):
            yield Place(batch, down, along)


def _cut(start: Any, size: int, piece: int, number: Any, is_piece: Any) -> slice:
    if is_piece is False or piece == size:
        return slice(start, start + size)
    skipped = number * piece
    first = start + select(is_piece, skipped, 0)
    length = select(is_piece, piece if size % piece == 0 else minimum(piece, size - skipped), size)
    return slice(first, minimum(first + size, first + length))


def _digits(number: Any, radices: Sequence[Any]) -> list[Any]:
    """The most significant first. Its radix is never divided by."""
    digits: list[Any] = []
    for radix in reversed(radices[1:]):
        digits.insert(0, number % radix if radix > 1 else 0)
        number //= radix
    return [0 if isinstance(radices[0], int) and radices[0] == 1 else number, *digits]


def _position(
    tile: Any, batches: Sequence[int], rows: Any, columns: int, schedule: Schedule
) -> tuple[list[Any], Any, Any]:
    if not isinstance(rows, int):
        row, *batch, column = _digits(tile, [rows, *batches, columns])
        return batch, row, column
    *batch, tile = _digits(tile, [*batches, rows * columns])
    height = {"rows": 1, "columns": rows}.get(str(schedule.order), min(schedule.band or 1, rows))
    bands = rows // height
    last = rows - (bands - 1) * height
    if bands == 1:
        column, row = _digits(tile, [columns, rows])
        return batch, row, column
    start = (bands - 1) * height * columns
    is_last = last != height and tile >= start
    band = select(is_last, bands - 1, tile // (height * columns))
    row = band * height + select(is_last, (tile - start) % last, tile % height)
    column = select(is_last, (tile - start) // last, tile // height % columns)
    if schedule.order == "bands":
        column = select(band % 2 == 0, column, columns - 1 - column)
    return batch, row, column


def _regions(batches: Sequence[int], m: int, n: int, schedule: Any) -> Generator[Place]:
    """One loop, since the proofs' work multiplies with each level of a nest."""
    tile_m, tile_n = schedule.tile
    rows, columns = ceil_div(m, tile_m), ceil_div(n, tile_n)
    down, across = map(min, map(ceil_div, schedule.block, schedule.tile), (rows, columns))
    radices = [*batches, ceil_div(rows, down), ceil_div(columns, across)]
    regions = math.prod(radices)
    cores = min(schedule.cores, regions)
    turns = ceil_div(regions, cores)
    for number in block_loop(turns * down * across * cores, cores):
        turn, i, j, core = _digits(number, [turns, down, across, cores])
        region = turn * cores + core
        *batch, row, column = _digits(region, radices)
        row, column = row * down + i, column * across + j
        is_inside: Any = True
        limits = (region, regions, cores), (row, rows, down), (column, columns, across)
        for place, count, group in limits:
            if count % group:
                is_inside &= place < count
        top, left = row * tile_m, column * tile_n
        with nullcontext() if is_inside is True else when(is_inside):
            yield Place(batch, slice(top, top + tile_m), slice(left, left + tile_n))
