"""Writes tile programs from Python code, for the Python frontend and for passes."""

from .control import block_loop, loop, require, when
from .groups import grouped_tiles
from .scalars import Index, minimum, select
from .tiles import Matrix, alloc, load, mmad, store
from .trace import tracing
from .types import DataType

__all__ = [
    "DataType",
    "Index",
    "Matrix",
    "alloc",
    "block_loop",
    "grouped_tiles",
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
