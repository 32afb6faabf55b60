"""How a tile lies in its memory."""

from typing import Any, NamedTuple

from ...dialect.analysis.affine import Value, residues
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, Space, buffer_alignment, round_up
from ...dialect.tiles import AllocOp, LoadOp, StoreOp, TileOp, tile_of
from .context import Lowering, users_of

_WORDS_IN_A_BLOCK = BLOCK // 8


def up(value: Value, multiple: int) -> Any:
    return (value + (multiple - 1)) // multiple * multiple


def may_gain_a_fractal(extent: Value, multiple: int) -> bool:
    """When it is rounded up."""
    return any(0 < each <= multiple - FRACTAL_ROWS for each in residues(extent, multiple))


def padded_to(extent: Value, multiple: int) -> Value:
    """Rounded up, unless that adds no fractal anyway."""
    return up(extent, multiple) if may_gain_a_fractal(extent, multiple) else extent


def turns_fractals(load: LoadOp) -> bool:
    """L0A and L0B both hold K along their slabs, so a plain K x N window has to be turned."""
    space = tile_of(load.get("dst")).space
    return space in (Space.L0A, Space.L0B) and (space is Space.L0B) != bool(load.get("transposed"))


def square_of(load: LoadOp) -> tuple[int, int]:
    """The stored rows and columns that a load from L1 moves as one."""
    width = BLOCK // tile_of(load.get("dst")).element.bytes()
    side = max(width, FRACTAL_ROWS)
    return (side, side) if turns_fractals(load) else (FRACTAL_ROWS, width)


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
        self._granules = {Space.L0A: FRACTAL_ROWS, Space.L0B: FRACTAL_ROWS}
        for load in lowering.ops(LoadOp):
            if turns_fractals(load):
                space = tile_of(load.get("dst")).space
                self._granules[space] = max(self._granules[space], square_of(load)[1])

    def multiplied(self, extent: Value, side: Space) -> Value:
        """The M or N to give the multiply, whose pitch must be that of the loads.

        A transposed 8-bit load leaves an even number of fractals, and all others follow suit.
        """
        return padded_to(extent, self._granules[side])

    def of(self, alloc: AllocOp) -> Layout:
        _, _, element, space = alloc.tile
        rows, columns = map(round_up, alloc.tile[:2], self._multiples(alloc))
        size = round_up(element.bytes(rows * columns), buffer_alignment(space))
        return Layout(rows, columns, size)

    def _multiples(self, alloc: AllocOp) -> tuple[int, int]:
        """What the rows and the columns are padded to."""
        rows, _, element, space = alloc.tile
        users, width = users_of(alloc.results[0]), BLOCK // element.bytes()
        to_l0 = (
            e
            for e in users
            if isinstance(e, LoadOp) and tile_of(e.get("dst")).space in self._granules
        )
        squares = [square_of(each) for each in to_l0]
        height, depth = (max(each) for each in zip((FRACTAL_ROWS, width), *squares, strict=True))
        m, n = self._granules.values()
        match space:
            case Space.L0A:
                return m, depth
            case Space.L0B:
                return depth, n
            case Space.L0C:
                stores = (each for each in users if isinstance(each, StoreOp))
                return m, max([n, *map(columns_stored_together, stores)])
            case Space.UB:
                return 1, width
            case _:
                # A row for a table is plain, and is read 16 entries at a time.
                return (
                    (1, max(FRACTAL_ROWS, width)) if rows == 1 and not squares else (height, depth)
                )
