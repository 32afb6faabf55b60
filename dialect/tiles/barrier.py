"""`ascend.tile.barrier`: a wait for every block."""

from typing import Self

from xdsl.irdl import irdl_op_definition, traits_def
from xdsl.parser import Parser
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from .base import TileOp


@irdl_op_definition
class BarrierOp(TileOp):
    """Wait until every block has got here, and has finished its loads and stores.

    Afterwards a block may load what any block has stored, and overwrite what any has loaded.
    All blocks must reach it equally often, so it cannot stand in a grid.
    """

    name = "ascend.tile.barrier"

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    def __init__(self) -> None:
        super().__init__({})

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        """A keyword after this op starts the next one, since it has no fields."""
        return cls()
