"""Writes tile programs by tracing Python functions. See docs/tiles.md."""

from .control import block_loop, grid, loop, require, when
from .program import TileProgram, kernel
from .scalars import Index, minimum, select
from .tiles import DataType, Matrix, alloc, load, mmad, store
from .trace import tracing

__all__ = [
    "DataType",
    "Index",
    "Matrix",
    "TileProgram",
    "alloc",
    "block_loop",
    "grid",
    "kernel",
    "load",
    "loop",
    "minimum",
    "mmad",
    "require",
    "select",
    "store",
    "tracing",
    "when",
]
