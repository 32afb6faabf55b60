"""The padding of the tiles of one kernel, which depends on the ops that use them."""

from typing import Any

from ...dialect.analysis.affine import Value, residues
from ...dialect.analysis.layouts import TileLayout, load_unit, tile_layout
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, Space, round_up
from ...dialect.target.instructions.multiply import MX_FP8_ALIGNMENT
from ...dialect.tiles import AllocOp, LoadOp, StoreOp, tile_of
from .context import Lowering, users_of

_WORDS_IN_A_BLOCK = BLOCK // 8


def up(value: Value, multiple: int) -> Any:
    return (value + (multiple - 1)) // multiple * multiple


def may_gain_a_fractal(extent: Value, multiple: int) -> bool:
    """Whether rounding an extent up to a multiple may add a fractal."""
    return any(0 < each <= multiple - FRACTAL_ROWS for each in residues(extent, multiple))


def padded_to(extent: Value, multiple: int) -> Value:
    """An extent rounded up, unless that adds no fractal anyway."""
    return up(extent, multiple) if may_gain_a_fractal(extent, multiple) else extent


def square_of(load: LoadOp) -> tuple[int, int]:
    """The stored rows and columns that a load from L1 moves as one."""
    return load_unit(tile_of(load.dst).element, load.turns_fractals, load.scales is not None)


def columns_stored_together(store: StoreOp) -> int:
    """What a store rounds its columns up to: on chip, rows are whole blocks."""
    space, element = store.dst_window.pointer
    return 1 if space is Space.GM or store.transposed else BLOCK // element.bytes()


def words_read_together(store: StoreOp) -> int:
    return max(_WORDS_IN_A_BLOCK, columns_stored_together(store))


class Layouts:
    """The layout of each tile of a kernel."""

    def __init__(self, lowering: Lowering) -> None:
        self._granules = {Space.L0A: FRACTAL_ROWS, Space.L0B: FRACTAL_ROWS}
        for load in lowering.ops(LoadOp):
            if load.turns_fractals:
                space = tile_of(load.dst).space
                self._granules[space] = max(self._granules[space], square_of(load)[1])
        self._has_scales = any(each.scales is not None for each in lowering.ops(LoadOp))
        # Copies from L0C and to L1 move whole blocks of each row.
        self.packs_columns = not any(
            tile_of(each.base).columns == 1 and each.pointer.space is Space.UB
            for store in lowering.ops(StoreOp)
            if store.dst_window.is_tile
            for each in (store.dst_window, store.src_window)
        )

    def multiplied(self, extent: Value, side: Space) -> Value:
        """The M or N to give the multiply, whose pitch must be that of the loads.

        A transposed 8-bit load leaves an even number of fractals, and all others follow suit.
        """
        return padded_to(extent, self._granules[side])

    def of(self, alloc: AllocOp) -> TileLayout:
        rows, columns, element, space = alloc.tile
        users = users_of(alloc.result)
        loads = (each for each in users if isinstance(each, LoadOp))
        stores = (each for each in users if isinstance(each, StoreOp) and space is Space.L0C)
        layout = tile_layout(
            (rows, columns),
            element,
            space,
            load_units=tuple(square_of(e) for e in loads if tile_of(e.dst).space in self._granules),
            granules=(self._granules[Space.L0A], self._granules[Space.L0B]),
            stored_together=max(map(columns_stored_together, stores), default=1),
            packs_column=self.packs_columns,
        )
        if self._has_scales and space in self._granules:
            # An MX operand of fp8 starts at an even fractal, whatever lies before it.
            return layout._replace(slot_bytes=round_up(layout.slot_bytes, MX_FP8_ALIGNMENT))
        return layout
