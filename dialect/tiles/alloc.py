"""`ascend.tile.alloc`: room for a tile."""

from typing import cast

from xdsl.ir import SSAValue
from xdsl.irdl import irdl_op_definition, result_def, traits_def
from xdsl.traits import MemoryAllocEffect

from ..mixed_fields import Field
from .base import INDEX, NUMBER, SWITCH, TileOp
from .windows import Index, Tile, TileType, tile_of


@irdl_op_definition
class AllocOp(TileOp):
    """Make room for a tile, whose contents are undefined."""

    name = "ascend.tile.alloc"

    buffers = Field[int](NUMBER, 1)
    """Each execution takes the next of this many slots, so one is filled while another is read."""
    unit_flag = Field[bool | None](SWITCH)
    """Whether an accumulator goes to its store fractal by fractal. By default, where that pays."""
    mutex = Field[int | None](NUMBER)
    """Tiles with the same number wait for one another."""
    rows = Field[Index | None](INDEX)
    """Set by the lowering: the rows in use."""
    columns = Field[Index | None](INDEX)
    """Set by the lowering: the columns in use."""
    slot = Field[Index | None](INDEX)
    """Set by the lowering: which of the `buffers` this execution takes."""
    address = Field[int | None](NUMBER)
    """Set by the lowering: the tile's address in bytes."""
    result = result_def(TileType)

    traits = traits_def(MemoryAllocEffect())

    def __init__(
        self,
        tile: Tile,
        *,
        buffers: int | None = None,
        unit_flag: bool | None = None,
        mutex: int | None = None,
    ) -> None:
        given = {"buffers": buffers, "unit_flag": unit_flag, "mutex": mutex}
        super().__init__(given, TileType(tile))

    @property
    def tile(self) -> Tile:
        return tile_of(self.results[0])


def alloc_of(tile: SSAValue) -> AllocOp:
    return cast(AllocOp, tile.owner)
