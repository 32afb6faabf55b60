"""How much room a tile takes in its memory, from its shape, its element and how it is used."""

from functools import lru_cache
from typing import NamedTuple

from ..target.elements import Element
from ..target.hardware import BLOCK, FRACTAL_ROWS, Space, buffer_alignment, round_up


class TileLayout(NamedTuple):
    """The size of one slot of a tile, with its padding."""

    rows: int
    """In L1, the pitch."""
    columns: int
    slot_bytes: int


def block_elements(element: Element) -> int:
    """The elements in 32 bytes."""
    return BLOCK * 8 // element.bits


def load_unit(element: Element, turns_fractals: bool) -> tuple[int, int]:
    """The stored rows and columns that a load from L1 to L0 moves as one."""
    width = BLOCK // element.bytes()
    side = max(width, FRACTAL_ROWS)
    return (side, side) if turns_fractals else (FRACTAL_ROWS, width)


@lru_cache(4096)  # A search for a schedule asks for the same few tiles many times.
def tile_layout(
    shape: tuple[int, int],
    element: Element,
    space: Space,
    *,
    load_units: tuple[tuple[int, int], ...] = (),
    granules: tuple[int, int] = (FRACTAL_ROWS, FRACTAL_ROWS),
    stored_together: int = 1,
    packs_column: bool = False,
) -> TileLayout:
    """The padded size of a tile.

    `load_units` has the `load_unit` of each load to L0 that reads or fills the tile. `granules` are
    what the kernel's multiplies round M and N up to. `stored_together` is how many columns of an
    accumulator its stores read as one. With `packs_column`, the entries of a tile of one column in
    UB lie back to back.
    """
    width, (m, n) = block_elements(element), granules
    height, depth = (max(each) for each in zip((FRACTAL_ROWS, width), *load_units, strict=True))
    match space:
        case Space.L0A:
            multiples = m, depth
        case Space.L0B:
            multiples = depth, n
        case Space.L0C:
            multiples = m, max(n, stored_together)
        case Space.UB:
            multiples = (width, 1) if packs_column and shape[1] == 1 else (1, width)
        case _ if shape[0] == 1 and not load_units:
            # A row for a table is plain, and is read 16 entries at a time.
            multiples = 1, max(FRACTAL_ROWS, width)
        case _:
            multiples = height, depth
    rows, columns = map(round_up, shape, multiples)
    size = round_up(element.bytes(rows * columns), buffer_alignment(space))
    return TileLayout(rows, columns, size)
