"""Upstream MLIR as real tools print it: every repair of xDSL's dialects, parser and printer.

An op that xDSL has keeps its class, so passes may test for `arith.TruncIOp` or `tensor.DimOp`.
Only math, linalg (see `structured.StructuredOp`), `tensor.reshape` and the ops in `bufferization`
are replaced. `adopt` and `to_stock` convert a module between xDSL's classes and those.
"""

from .registry import DIALECTS
from .stock import adopt, to_stock

__all__ = ["DIALECTS", "adopt", "to_stock"]
