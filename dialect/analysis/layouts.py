"""How much room a tile takes in its memory, from its shape, its element and how it is used."""

from functools import lru_cache
from typing import NamedTuple

from ..target.elements import Element
from ..target.hardware import BLOCK, FRACTAL_ROWS, MX_PAIR, Space, buffer_alignment, round_up


class TileLayout(NamedTuple):
    """The size of one slot of a tile, with its padding."""

    rows: int
    """In L1, the pitch."""
    columns: int
    slot_bytes: int


def block_elements(element: Element) -> int:
    """The elements in 32 bytes."""
    return BLOCK * 8 // element.bits


def load_unit(element: Element, turns_fractals: bool, has_scales: bool = False) -> tuple[int, int]:
    """The stored rows and columns that a load from L1 to L0 moves as one.

    An MX operand, which `has_scales`, moves by whole pairs of blocks along K.
    """
    width = block_elements(element)
    lines = max(width, FRACTAL_ROWS) if turns_fractals else FRACTAL_ROWS
    depth = MX_PAIR if has_scales else lines if turns_fractals else width
    return (depth, lines) if turns_fractals else (lines, depth)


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
    # Only a load that turns fractals takes more than 16 rows as one, and those run along K.
    k = height if height > FRACTAL_ROWS else depth
    match space:
        case _ if element is Element.E8M0:
            multiples = FRACTAL_ROWS, 2
        case Space.L0A:
            multiples = m, k
        case Space.L0B:
            multiples = k, n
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
