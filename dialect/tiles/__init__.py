"""The tile level: logical matrices that are loaded, multiplied and stored.

A tile's type gives its largest size. A window is cut off at the edge of what it lies in, as a
NumPy slice is. The passes of the lowering record their decisions as more fields of these ops.
"""

from .alloc import AllocOp, alloc_of
from .barrier import BarrierOp
from .base import TileAccessOp, TileOp
from .load import LoadOp, has_scales, loads_into
from .mmad import MmadOp
from .store import Conversion, StoreOp
from .windows import Index, Tile, TileType, TileWindow, flattened_at, is_tile, tile_of

__all__ = [
    "TILE_OPS",
    "AllocOp",
    "BarrierOp",
    "Conversion",
    "Index",
    "LoadOp",
    "MmadOp",
    "StoreOp",
    "Tile",
    "TileAccessOp",
    "TileOp",
    "TileType",
    "TileWindow",
    "alloc_of",
    "flattened_at",
    "has_scales",
    "is_tile",
    "loads_into",
    "tile_of",
]

TILE_OPS = (AllocOp, BarrierOp, LoadOp, MmadOp, StoreOp)
