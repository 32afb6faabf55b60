"""The `ascend` dialect, for an xDSL context."""

from xdsl.ir import Dialect

from .assertions import ASSERTIONS
from .attributes import CoreAttr, HiFloat8Type, SpaceAttr
from .ops import OPS, QUERIES
from .tiles import TILE_OPS, TileType

ASCEND = Dialect(
    "ascend",
    [*OPS.values(), *QUERIES, *ASSERTIONS, *TILE_OPS],
    [SpaceAttr, CoreAttr, HiFloat8Type, TileType],
)
