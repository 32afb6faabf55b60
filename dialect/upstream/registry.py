"""The repaired dialects by name. Each is loaded when a file first uses it."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.ir import Dialect

_REPAIRED = ("affine", "arith", "bufferization", "linalg", "math", "memref", "scf", "tensor")


def _load(name: str) -> Dialect:
    return import_module(f".{name}", __package__).DIALECT


DIALECTS: dict[str, Callable[[], Dialect]] = {name: partial(_load, name) for name in _REPAIRED}
"""These take the place of xDSL's dialects of the same names."""
