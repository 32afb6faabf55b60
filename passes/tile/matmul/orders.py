"""The order in which the cores take a matmul's tiles."""

import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple, cast

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from ....dialect.builder import Matrix, block_loop, grouped_tiles, minimum, require, select, when
from ....dialect.builder.scalars import Condition, Index, Integer, is_same, value_of
from ....dialect.builder.trace import current
from ....dialect.kernel import MAX_SIZE
from ....dialect.matmul import MatmulOp
from ....dialect.matmul.layouts import GROUP, batch_indices
from ....dialect.schedule import UNCUT, CompleteSchedule, Pair
from ....dialect.target.hardware import ceil_div, round_up
from ..requirements import as_size
from .group_bands import GroupsInBands
from .workload import Workload

_PIECE_MULTIPLE = 32
"""A piece starts on a fractal. Only that of a transposed 4-bit operand is wider than this."""


class IndexRange(NamedTuple):
    start: Integer
    stop: Integer
    """The end of the slice, which may lie past the edge of the array."""


class TilePosition(NamedTuple):
    """Where a tile lies in the result."""

    batch: list[Integer]
    rows: IndexRange
    columns: IndexRange
    group: Integer = 0

    @property
    def by_index(self) -> dict[str, Integer | IndexRange]:
        batch = zip(batch_indices(len(self.batch)), self.batch, strict=True)
        return {**dict(batch), GROUP: self.group, "m": self.rows, "n": self.columns}


def piece_of(work: Workload, tile: Pair, cuts: Pair) -> Pair:
    """The size of one piece of a tile that is cut into `cuts` rows and columns."""
    rows, columns = (
        min(size, round_up(ceil_div(size, parts), max(_PIECE_MULTIPLE, side.line_multiple)))
        for size, parts, side in zip(tile, cuts, (work.a, work.b), strict=True)
    )
    return rows, columns


def pieces_in(work: Workload, tile: Pair, cuts: Pair) -> Pair:
    """The rows and columns of pieces in a tile: fewer than `cuts`, if those would be too small."""
    rows, columns = piece_of(work, tile, cuts)
    return ceil_div(tile[0], rows), ceil_div(tile[1], columns)


def band_height(schedule: CompleteSchedule, rows: int) -> int:
    """The rows of tiles in a band. The order "rows" has bands of one, and "columns" of all."""
    return rows if schedule.order == "columns" else min(schedule.band or 1, rows)


def regions_of(work: Workload, schedule: CompleteSchedule) -> tuple[int, Pair]:
    """For the order "blocks": the number of regions, and the rows and columns of tiles in one."""
    (rows, columns), (tile_m, tile_n) = cast(Pair, schedule.block), schedule.tile
    down, across = ceil_div(min(rows, work.m), tile_m), ceil_div(min(columns, work.n), tile_n)
    return work.tile_count((down * tile_m, across * tile_n)), (down, across)


def places(
    matmul: MatmulOp, work: Workload, schedule: CompleteSchedule, sizes: Mapping[str, Integer]
) -> Generator[TilePosition]:
    """Writes the loop over one core's tiles. `sizes` has the size along each index."""
    if matmul.groups is not None:
        return _by_groups(matmul, schedule, sizes)
    if schedule.order == "blocks":
        return _by_regions(work, schedule)
    if schedule.tail_split != UNCUT:
        return _with_split_tail(work, schedule)
    return _in_turn(work, schedule, sizes)


def places_by_rows(
    work: Workload, schedule: CompleteSchedule, sizes: Mapping[str, Integer], tile: Pair
) -> Generator[TilePosition]:
    """Like `places`, for a second walk over the result in other tiles."""
    return _in_turn(work, schedule._replace(tile=tile, order="rows", band=None), sizes)


def _by_groups(
    matmul: MatmulOp, schedule: CompleteSchedule, sizes: Mapping[str, Integer]
) -> Generator[TilePosition]:
    """The cores take each group's tiles in turn, and carry on into the next group."""
    grid = Matrix.whole(cast(SSAValue, matmul.groups)), sizes["m"], sizes["n"], schedule.tile
    options: dict[str, Any] = {"ends": matmul.group_ends is not None, "blocks": schedule.cores}
    tiles = grouped_tiles(*grid, **options)
    if (band := schedule.band or 1) > 1:
        tiles = replace(GroupsInBands.over(*grid, **options), band=band).each()
    for group, rows, columns in tiles:
        yield TilePosition([], IndexRange(*rows), IndexRange(*columns), group)


def _in_turn(
    work: Workload, schedule: CompleteSchedule, sizes: Mapping[str, Integer]
) -> Generator[TilePosition]:
    """The cores take the tiles of all batches in turn, in one loop."""
    batches = [sizes[index] for index in work.batch_sizes]
    rows, columns = (
        (sizes[index] + (side - 1)) // side for index, side in zip("mn", schedule.tile, strict=True)
    )
    counts = [*batches, rows, columns] if work.forced_order else [*batches, rows * columns]
    axes = _slowest_first(counts, len(batches))
    radices = [counts[axis] for axis in axes]
    for tile in block_loop(_product(radices), schedule.cores):
        digits = dict(zip(axes, _digits(tile, radices), strict=True))
        coordinates = [digits[axis] for axis in range(len(counts))]
        if work.forced_order:
            *batch, row, column = coordinates
        else:
            *batch, number = coordinates
            row, column = _row_and_column(work, schedule, number)
        yield _place(batch, row, column, schedule.tile)


def _product(counts: Sequence[Integer]) -> Integer:
    """The number of tiles in a grid. The launcher keeps a product of run-time counts below 2^31."""
    dynamic = [each for each in counts if not isinstance(each, int)]
    total: Integer = dynamic[0] if dynamic else 1
    for count in dynamic[1:]:
        require(total * count <= MAX_SIZE, "there are fewer than 2^31 tiles")
        total = as_size(total * count)
    return total * math.prod(each for each in counts if isinstance(each, int))


def _slowest_first(counts: Sequence[Integer], batch_axes: int) -> list[int]:
    """The axes of a grid. Run-time counts vary slowest, so the fewest digits divide by them."""
    dynamic = [axis for axis, count in enumerate(counts) if not isinstance(count, int)]
    # If the two slowest digits were batch indices, the proofs would merge them in an address.
    dynamic[1:] = sorted(dynamic[1:], key=lambda axis: axis < batch_axes)
    return dynamic + [axis for axis in range(len(counts)) if axis not in dynamic]


def _with_split_tail(work: Workload, schedule: CompleteSchedule) -> Generator[TilePosition]:
    """The tiles of the full rounds come first, and then the pieces of the others."""
    (tile_m, tile_n), (piece_m, piece_n) = (
        schedule.tile,
        piece_of(work, schedule.tile, schedule.tail_split),
    )
    down, across = pieces_in(work, schedule.tile, schedule.tail_split)
    pieces, spare = down * across, work.tile_count(schedule.tile) % schedule.cores
    whole = work.tile_count(schedule.tile) - spare
    for number in block_loop(whole + spare * pieces, schedule.cores):
        is_piece, piece = number >= whole, (number - whole) % pieces
        tile = select(is_piece, whole + (number - whole) // pieces, number)
        batch, row, column = _position(work, schedule, tile)
        rows = _cut(row * tile_m, tile_m, piece_m, piece // across, is_piece)
        columns = _cut(column * tile_n, tile_n, piece_n, piece % across, is_piece)
        axes = (rows, work.m, tile_m, piece_m), (columns, work.n, tile_n, piece_n)
        # The last pieces of a tile at the edge may lie wholly outside.
        with _only_if(
            span.start < extent
            for span, extent, size, small in axes
            if 0 < extent % size <= round_up(size, small) - small
        ):
            yield TilePosition(batch, rows, columns)


def _by_regions(work: Workload, schedule: CompleteSchedule) -> Generator[TilePosition]:
    """Writes a single loop, since the proofs' work multiplies with each level of a nest."""
    rows, columns = ceil_div(work.m, schedule.tile[0]), ceil_div(work.n, schedule.tile[1])
    regions, (down, across) = regions_of(work, schedule)
    radices = [*work.batches, ceil_div(rows, down), ceil_div(columns, across)]
    turns = ceil_div(regions, schedule.cores)
    for number in block_loop(turns * down * across * schedule.cores, schedule.cores):
        turn, i, j, core = _digits(number, [turns, down, across, schedule.cores])
        region = turn * schedule.cores + core
        *batch, row, column = _digits(region, radices)
        row, column = row * down + i, column * across + j
        limits = (region, regions, schedule.cores), (row, rows, down), (column, columns, across)
        with _only_if(index < count for index, count, group in limits if count % group):
            yield _place(batch, row, column, schedule.tile)


def _position(
    work: Workload, schedule: CompleteSchedule, tile: Integer
) -> tuple[list[Integer], Integer, Integer]:
    """The batch, row and column of a tile."""
    rows, columns = ceil_div(work.m, schedule.tile[0]), ceil_div(work.n, schedule.tile[1])
    *batch, tile = _digits(tile, [*work.batches, rows * columns])
    return batch, *_row_and_column(work, schedule, tile)


def _row_and_column(
    work: Workload, schedule: CompleteSchedule, tile: Integer
) -> tuple[Integer, Integer]:
    """Where a tile lies in its matrix. Rows that fill no band join the last."""
    rows, columns = ceil_div(work.m, schedule.tile[0]), ceil_div(work.n, schedule.tile[1])
    height = band_height(schedule, rows)
    bands = rows // height
    if bands == 1 or columns == 1:
        column, row = _digits(tile, [columns, rows])
        return row, column
    last, start = rows - (bands - 1) * height, (bands - 1) * height * columns
    is_last = last != height and tile >= start
    band = select(is_last, bands - 1, tile // (height * columns))
    row = band * height + select(is_last, (tile - start) % last, tile % height)
    column = select(is_last, (tile - start) // last, tile // height % columns)
    if schedule.order == "bands":
        column = select(band % 2 == 0, column, columns - 1 - column)
    return row, column


def _place(batch: list[Integer], row: Integer, column: Integer, tile: Pair) -> TilePosition:
    top, left = row * tile[0], column * tile[1]
    return TilePosition(batch, IndexRange(top, top + tile[0]), IndexRange(left, left + tile[1]))


def _cut(start: Integer, size: int, piece: int, number: Integer, is_piece: Condition) -> IndexRange:
    if piece == size:
        return IndexRange(start, start + size)
    skipped = number * piece
    first = start + select(is_piece, skipped, 0)
    length = select(is_piece, piece if size % piece == 0 else minimum(piece, size - skipped), size)
    # The first bound shows the builder how large a tile the window needs.
    return IndexRange(first, minimum(first + size, first + length))


def _digits(number: Integer, radices: Sequence[Integer]) -> list[Integer]:
    """A number's mixed-radix digits, most significant first."""
    digits: list[Integer] = []
    for radix in reversed(radices[1:]):
        number, digit = _divide(number, radix)
        digits.insert(0, digit)
    return [0 if is_same(radices[0], 1) else number, *digits]


def _divide(number: Integer, count: Integer) -> tuple[Integer, Integer]:
    """The quotient and the remainder. Neither operand is negative, so C's rounding serves."""
    if isinstance(count, int):
        return number // count, number % count if count > 1 else 0
    operands = value_of(number), value_of(count)
    quotient, rest = (current().append(op(*operands)) for op in (arith.DivSIOp, arith.RemSIOp))
    return Index(quotient.result), Index(rest.result)


def _only_if(conditions: Iterable[Condition | bool]) -> AbstractContextManager[None]:
    holds: Condition | bool = True
    for each in conditions:
        holds &= each
    return nullcontext() if holds is True else when(holds)
