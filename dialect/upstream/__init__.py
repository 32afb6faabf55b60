"""Upstream MLIR as real tools print it: every repair of xDSL's dialects, parser and printer.

An op that xDSL has keeps its class, so passes may test for `arith.TruncIOp` or `tensor.DimOp`.
Only math, linalg (see `structured.StructuredOp`), `tensor.reshape` and the ops in `bufferization`
are replaced.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.ir import Dialect

_REPAIRED = ("affine", "arith", "bufferization", "linalg", "math", "memref", "scf", "tensor")


def _load(name: str) -> Dialect:
    return import_module(f"{__name__}.{name}").DIALECT


DIALECTS: dict[str, Callable[[], Dialect]] = {name: partial(_load, name) for name in _REPAIRED}
"""These take the place of xDSL's dialects of the same names."""
