"""The `ascend` dialect, for an xDSL context."""

from xdsl.ir import Dialect

from .attributes import CoreAttr, HiFloat8Type, SpaceAttr
from .ops import OPS, QUERIES

ASCEND = Dialect("ascend", [*OPS.values(), *QUERIES], [SpaceAttr, CoreAttr, HiFloat8Type])
