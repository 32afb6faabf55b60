"""The order in which the cores take a product's tiles."""

import math
from collections.abc import Generator, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, cast

from ...dialect.builder import block_loop, minimum, select, when
from ...dialect.builder.scalars import Condition, Integer
from ...dialect.target.hardware import ceil_div, round_up
from ..schedule.schedule import UNCUT, Pair, Plan
from ..schedule.workload import Workload

_PIECE_MULTIPLE = 32
"""A piece starts on a fractal, whatever the type and the layout."""


class Span(NamedTuple):
    start: Integer
    stop: Integer
    """It may lie past the edge."""


class Place(NamedTuple):
    """Where a tile lies in the result."""

    batch: list[Integer]
    rows: Span
    columns: Span


def piece_of(tile: Pair, cuts: Pair) -> Pair:
    rows, columns = tile
    return (
        min(rows, round_up(ceil_div(rows, cuts[0]), _PIECE_MULTIPLE)),
        min(columns, round_up(ceil_div(columns, cuts[1]), _PIECE_MULTIPLE)),
    )


def pieces_in(tile: Pair, cuts: Pair) -> Pair:
    """Fewer than `cuts`, if those would be too small."""
    rows, columns = piece_of(tile, cuts)
    return ceil_div(tile[0], rows), ceil_div(tile[1], columns)


def band_height(plan: Plan, rows: int) -> int:
    """Rows and columns are bands too: of one row of tiles, and of all."""
    return rows if plan.order == "columns" else min(plan.band or 1, rows)


def regions_of(work: Workload, plan: Plan) -> tuple[int, Pair]:
    """For the order "blocks": how many there are, and the rows and columns of tiles in one."""
    (rows, columns), (tile_m, tile_n) = cast(Pair, plan.block), plan.tile
    down, across = ceil_div(min(rows, work.m), tile_m), ceil_div(min(columns, work.n), tile_n)
    return work.tile_count((down * tile_m, across * tile_n)), (down, across)


def places(work: Workload, plan: Plan, size: Integer) -> Generator[Place]:
    """Writes the loop over one core's tiles. `size` is the dynamic one, if there is one."""
    if plan.order == "blocks":
        return _by_regions(work, plan)
    if work.dynamic == "m":
        return _by_dynamic_rows(work, plan, size)
    if plan.tail_split != UNCUT:
        return _with_split_tail(work, plan)
    count = work.tile_count(plan.tile)
    numbers = block_loop(count // work.batches[0] * size if work.dynamic else count, plan.cores)
    return (_place(*_position(work, plan, each), plan.tile) for each in numbers)


def _by_dynamic_rows(work: Workload, plan: Plan, m: Integer) -> Generator[Place]:
    """The rows go outermost, so that nothing divides by their number."""
    rows, columns = (m + (plan.tile[0] - 1)) // plan.tile[0], ceil_div(work.n, plan.tile[1])
    for tile in block_loop(rows * columns * math.prod(work.batches), plan.cores):
        row, *batch, column = _digits(tile, [None, *work.batches, columns])
        yield _place(batch, row, column, plan.tile)


def _with_split_tail(work: Workload, plan: Plan) -> Generator[Place]:
    """The tiles of the full rounds come first, and then the pieces of the others."""
    (tile_m, tile_n), (piece_m, piece_n) = plan.tile, piece_of(plan.tile, plan.tail_split)
    down, across = pieces_in(plan.tile, plan.tail_split)
    pieces, spare = down * across, work.tile_count(plan.tile) % plan.cores
    whole = work.tile_count(plan.tile) - spare
    for number in block_loop(whole + spare * pieces, plan.cores):
        is_piece, piece = number >= whole, (number - whole) % pieces
        tile = select(is_piece, whole + (number - whole) // pieces, number)
        batch, row, column = _position(work, plan, tile)
        rows = _cut(row * tile_m, tile_m, piece_m, piece // across, is_piece)
        columns = _cut(column * tile_n, tile_n, piece_n, piece % across, is_piece)
        axes = (rows, work.m, tile_m, piece_m), (columns, work.n, tile_n, piece_n)
        # The last pieces of a tile at the edge may lie wholly outside.
        with _only_if(
            span.start < extent
            for span, extent, size, small in axes
            if 0 < extent % size <= round_up(size, small) - small
        ):
            yield Place(batch, rows, columns)


def _by_regions(work: Workload, plan: Plan) -> Generator[Place]:
    """One loop, since the proofs' work multiplies with each level of a nest."""
    rows, columns = ceil_div(work.m, plan.tile[0]), ceil_div(work.n, plan.tile[1])
    regions, (down, across) = regions_of(work, plan)
    radices = [*work.batches, ceil_div(rows, down), ceil_div(columns, across)]
    turns = ceil_div(regions, plan.cores)
    for number in block_loop(turns * down * across * plan.cores, plan.cores):
        turn, i, j, core = _digits(number, [turns, down, across, plan.cores])
        region = turn * plan.cores + core
        *batch, row, column = _digits(region, radices)
        row, column = row * down + i, column * across + j
        limits = (region, regions, plan.cores), (row, rows, down), (column, columns, across)
        with _only_if(index < count for index, count, group in limits if count % group):
            yield _place(batch, row, column, plan.tile)


def _position(work: Workload, plan: Plan, tile: Integer) -> tuple[list[Integer], Integer, Integer]:
    """The batch, row and column of a tile. Rows that fill no band join the last."""
    rows, columns = ceil_div(work.m, plan.tile[0]), ceil_div(work.n, plan.tile[1])
    *batch, tile = _digits(tile, [*work.batches, rows * columns])
    height = band_height(plan, rows)
    bands = rows // height
    if bands == 1 or columns == 1:
        column, row = _digits(tile, [columns, rows])
        return batch, row, column
    last, start = rows - (bands - 1) * height, (bands - 1) * height * columns
    is_last = last != height and tile >= start
    band = select(is_last, bands - 1, tile // (height * columns))
    row = band * height + select(is_last, (tile - start) % last, tile % height)
    column = select(is_last, (tile - start) // last, tile // height % columns)
    if plan.order == "bands":
        column = select(band % 2 == 0, column, columns - 1 - column)
    return batch, row, column


def _place(batch: list[Integer], row: Integer, column: Integer, tile: Pair) -> Place:
    top, left = row * tile[0], column * tile[1]
    return Place(batch, Span(top, top + tile[0]), Span(left, left + tile[1]))


def _cut(start: Integer, size: int, piece: int, number: Integer, is_piece: Condition) -> Span:
    if piece == size:
        return Span(start, start + size)
    skipped = number * piece
    first = start + select(is_piece, skipped, 0)
    length = select(is_piece, piece if size % piece == 0 else minimum(piece, size - skipped), size)
    # The first bound shows the builder how large a tile the window needs.
    return Span(first, minimum(first + size, first + length))


def _digits(number: Integer, radices: Sequence[int | None]) -> list[Integer]:
    """The most significant first. Its radix is never divided by, so it may be unknown."""
    digits: list[Integer] = []
    for radix in reversed(cast(Sequence[int], radices[1:])):
        digits.insert(0, number % radix if radix > 1 else 0)
        number //= radix
    return [0 if radices[0] == 1 else number, *digits]


def _only_if(conditions: Iterable[Condition | bool]) -> AbstractContextManager[None]:
    holds: Condition | bool = True
    for each in conditions:
        holds &= each
    return nullcontext() if holds is True else when(holds)
