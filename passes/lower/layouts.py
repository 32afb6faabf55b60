"""How a tile lies in its memory."""

from typing import Any, NamedTuple

from ...dialect.hardware import BLOCK, FRACTAL_ROWS, Space, round_up
from ...dialect.kernel import buffer_alignment
from ...dialect.tiles import AllocOp, LoadOp, StoreOp, TileOp, tile_of
from ..symbolic.linear import Value, residues
from .context import Lowering, users_of

_WORDS_IN_A_BLOCK = BLOCK // 8


def up(value: Value, multiple: int) -> Any:
    return (value + (multiple - 1)) // multiple * multiple


def turns_fractals(load: LoadOp) -> bool:
    """L0A and L0B both hold K along their slabs, so a plain K x N window has to be turned."""
    space = tile_of(load.get("dst")).space
    return space in (Space.L0A, Space.L0B) and (space is Space.L0B) != bool(load.get("transposed"))


def square_of(load: LoadOp) -> tuple[int, int]:
    """The stored rows and columns that a load from L1 moves as one."""
    width = BLOCK // tile_of(load.get("dst")).element.bytes()
    return (max(width, FRACTAL_ROWS),) * 2 if turns_fractals(load) else (FRACTAL_ROWS, width)


def columns_stored_together(store: TileOp) -> int:
    """On chip, rows are whole blocks."""
    space, element = store.window("dst").pointer
    return 1 if space is Space.GM else BLOCK // element.bytes()


def words_read_together(store: StoreOp) -> int:
    return max(_WORDS_IN_A_BLOCK, columns_stored_together(store))


class Layout(NamedTuple):
    rows: int
    """In L1, the pitch."""
    columns: int
    slot_bytes: int


class Layouts:
    def __init__(self, lowering: Lowering) -> None:
        self._granules = dict.fromkeys((Space.L0A, Space.L0B), FRACTAL_ROWS)
        for load in lowering.ops(LoadOp):
            if turns_fractals(load):
                space = tile_of(load.get("dst")).space
                self._granules[space] = max(self._granules[space], square_of(load)[1])

    def multiplied(self, extent: Value, side: Space) -> Value:
        """The M or N to give the multiply, whose pitch must be that of the loads.

        A transposed 8-bit load leaves an even number of fractals, and all others follow suit.
        """
        granule = self._granules[side]
        is_even = all(not 0 < each <= granule - FRACTAL_ROWS for each in residues(extent, granule))
        return extent if is_even else up(extent, granule)

    def of(self, alloc: AllocOp) -> Layout:
        rows, columns, element, space = alloc.tile
        users, width = users_of(alloc.results[0]), BLOCK // element.bytes()
        a, b = self._granules.values()
        # K is padded as a transposed load writes it.
        depth = (
            max(width, FRACTAL_ROWS)
            if any(isinstance(e, LoadOp) and turns_fractals(e) for e in users)
            else width
        )
        multiples = {Space.L0A: (a, depth), Space.L0B: (depth, b), Space.UB: (1, width)}.get(space)
        if space is Space.L0C:
            stores = (each for each in users if isinstance(each, StoreOp))
            multiples = a, max([b, *map(columns_stored_together, stores)])
        elif multiples is None:
            loads = (
                each
                for each in users
                if isinstance(each, LoadOp) and each.get("src") is alloc.results[0]
            )
            squares = [square_of(e) for e in loads if tile_of(e.get("dst")).space in self._granules]
            # A row for a table is plain, and is read 16 entries at a time.
            is_plain = rows == 1 and not squares
            least = (1, FRACTAL_ROWS) if is_plain else (FRACTAL_ROWS, width)
            multiples = tuple(map(max, zip(least, *squares, strict=True)))
        rows, columns = round_up(rows, multiples[0]), round_up(columns, multiples[1])
        return Layout(
            rows, columns, round_up(element.bytes(rows * columns), buffer_alignment(space))
        )
