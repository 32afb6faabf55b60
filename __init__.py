"""A compiler, verifier and simulator for the cube path of the Ascend 950."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .dialect.diagnostics import CompileError
    from .interpreter.numerics import pack_config, quantize, unpack_config
    from .tools.api import Kernel, compile

__all__ = ["CompileError", "Kernel", "compile", "pack_config", "quantize", "unpack_config"]

# Loaded on first use: compiling needs no NumPy, and the arithmetic needs no xDSL.
_HOMES = {
    "CompileError": ".dialect.diagnostics",
    "Kernel": ".tools.api",
    "compile": ".tools.api",
    "pack_config": ".interpreter.numerics",
    "quantize": ".interpreter.numerics",
    "unpack_config": ".interpreter.numerics",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
