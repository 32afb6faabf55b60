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
    """Make room for a tile, whose contents are undefined.

    With `buffers` above 1, each execution takes the next of that many slots, so that one can be
    filled while another is read. `unit_flag` says whether an accumulator is handed to its store
    block by block; by default it is where that pays. Tiles with one `mutex` wait for one another.
    The lowering fills in `rows`, `columns`, `slot` and `address`.
    """

    name = "ascend.tile.alloc"

    buffers = Field[int](NUMBER, 1)
    unit_flag = Field[bool | None](SWITCH)
    mutex = Field[int | None](NUMBER)
    rows = Field[Index | None](INDEX)
    columns = Field[Index | None](INDEX)
    slot = Field[Index | None](INDEX)
    address = Field[int | None](NUMBER)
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
