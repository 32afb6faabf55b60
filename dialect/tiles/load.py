"""`ascend.tile.load`, and the instruction that each kind of load becomes."""

from collections.abc import Sequence
from typing import Any

from xdsl.ir import SSAValue
from xdsl.irdl import irdl_op_definition

from ..mixed_fields import Field, IndicesField
from ..target.elements import Element
from ..target.hardware import Space
from ..target.instruction import Instruction
from ..target.instructions import loads_to_l0, loads_to_l1, ub_copies
from .base import INDEX, MATRIX, NUMBER, SWITCH, TILE, TileAccessOp, unless_corner
from .windows import Index, TileWindow, tile_of

_LOADS_TO_L0 = {
    (Space.L0A, False): loads_to_l0.CopyL12l0a,
    (Space.L0A, True): loads_to_l0.CopyL12l0aTranspose,
    (Space.L0B, False): loads_to_l0.CopyL12l0b,
    (Space.L0B, True): loads_to_l0.CopyL12l0bTranspose,
}
_LOADS_TO_TABLES = {Space.BT: loads_to_l0.CopyL12bt, Space.FB: loads_to_l0.CopyL12fb}


@irdl_op_definition
class LoadOp(TileAccessOp):
    """Fill a tile from a window of an array, or a tile in L0A or L0B from one of a tile in L1.

    With `scales`, a tile in L0A or L0B is an MX operand. They are a window of an e8m0 tile in L1,
    with a row for each row of A or column of B, and a column for each 32 elements of K. The slabs
    of an array of scales are one pair wide, so `nz` takes it as pair-major: [pairs, rows, 2].
    """

    name = "ascend.tile.load"

    dst = Field[SSAValue](TILE, required=True)
    """The tile to fill."""
    src = Field[SSAValue](MATRIX, required=True)
    """What the window lies in. The window has the tile's size."""
    origin = IndicesField(INDEX, of="src")
    """Where the window starts, with one index for each axis."""
    transposed = Field[bool](SWITCH, False)
    """The window is the tile's transpose."""
    nz = Field[bool](SWITCH, False)
    """The array is in slabs, [slabs, rows, 32 bytes]. `origin` is still a row and a column."""
    flatten = Field[int | None](NUMBER)
    """Treats the array as one matrix, whose rows span this many axes."""
    row_axis = Field[int | None](NUMBER)
    """The axis of the array that the window's rows run along, if not the last but one."""
    rows = Field[Index | None](INDEX)
    """Cuts the window to this many rows."""
    columns = Field[Index | None](INDEX)
    """Cuts the window to this many columns."""
    scales = Field[SSAValue | None](MATRIX)
    """The MX scales of the operand."""
    scales_origin = IndicesField(INDEX, of="scales")
    """Where their window starts."""

    def __init__(
        self,
        dst: SSAValue,
        src: SSAValue,
        origin: Sequence[Index] = (),
        *,
        transposed: bool = False,
        nz: bool = False,
        flatten: int | None = None,
        row_axis: int | None = None,
        rows: Index | None = None,
        columns: Index | None = None,
        scales: SSAValue | None = None,
        scales_origin: Sequence[Index] = (),
    ) -> None:
        super().__init__(
            {
                "dst": dst,
                "src": src,
                "origin": unless_corner(src, origin),
                "transposed": transposed or None,
                "nz": nz or None,
                "flatten": flatten,
                "row_axis": row_axis,
                "rows": rows,
                "columns": columns,
                "scales": scales,
                "scales_origin": unless_corner(scales, scales_origin),
            }
        )

    @property
    def src_window(self) -> TileWindow:
        return TileWindow.of("src", self.src, self.origin, self.flatten, self.row_axis)

    @property
    def scales_window(self) -> TileWindow | None:
        scales = self.scales
        return None if scales is None else TileWindow.of("scales", scales, self.scales_origin)

    @property
    def windows(self) -> list[TileWindow]:
        windows = [TileWindow.of("dst", self.dst), self.src_window]
        return [*windows, scales] if (scales := self.scales_window) else windows

    def lines_and_depth(self, rows_and_columns: Sequence[Any]) -> tuple[Any, Any]:
        """Two sizes of the tile in L0, as that along M or N and that along K."""
        rows, columns = rows_and_columns
        return (columns, rows) if tile_of(self.dst).space is Space.L0B else (rows, columns)

    @property
    def turns_fractals(self) -> bool:
        """Whether a load to L0 transposes what L1 holds.

        L0A and L0B both hold K along their slabs, so a plain K x N window has to be turned.
        """
        space = tile_of(self.dst).space
        return space in (Space.L0A, Space.L0B) and (space is Space.L0B) != self.transposed

    @property
    def instruction(self) -> type[Instruction]:
        """For a load from an array to L0, which takes two instructions, the second."""
        _, _, element, space = tile_of(self.dst)
        if space in (Space.L0A, Space.L0B):
            return _LOADS_TO_L0[space, self.turns_fractals]
        if space in _LOADS_TO_TABLES:
            return _LOADS_TO_TABLES[space]
        if space is Space.UB:
            return ub_copies.CopyGm2ub if element is Element.INT4 else ub_copies.CopyGm2ubAlign
        if element is Element.E8M0:  # L1 holds scales with a row for each pair.
            return loads_to_l1.CopyGm2l1Nd2nz if self.nz else loads_to_l1.CopyGm2l1Dn2nz
        if self.nz or element is Element.INT64:
            return loads_to_l1.CopyGm2l1
        return loads_to_l1.CopyGm2l1Dn2nz if self.transposed else loads_to_l1.CopyGm2l1Nd2nz


def loads_into(tile: SSAValue) -> list[LoadOp]:
    users = dict.fromkeys(use.operation for use in tile.uses)
    return [each for each in users if isinstance(each, LoadOp) and each.dst is tile]


def has_scales(operand: SSAValue) -> bool:
    """Whether a tile in L0A or L0B is an MX operand."""
    return any(each.scales is not None for each in loads_into(operand))
