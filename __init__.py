"""A compiler, verifier and simulator for the cube and vector cores of the Ascend 950."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .dialect.builder.groups import i64
    from .dialect.builder.types import (
        bf16,
        e1m2,
        e2m1,
        e4m3,
        e5m2,
        e8m0,
        f16,
        f32,
        hif8,
        i4,
        i8,
        i32,
        u8,
    )
    from .dialect.diagnostics import CompileError
    from .dialect.schedule import Schedule
    from .interpreter.numerics import pack_config, quantize, unpack_config
    from .tools.api.compile import compile
    from .tools.api.hand_written import load_asc
    from .tools.api.kernel import Kernel
    from .tools.api.library import write_library
    from .tools.api.matmul import matmul
    from .tools.api.mx import quantize_mx
    from .tools.api.packing import pack_nz
    from .tools.api.scales import fit_scales
    from .tools.api.torch.operator import torch_operator
    from .tools.crosscheck import check
    from .tools.frontends.python.language import (
        alloc,
        barrier,
        ceil,
        clip,
        erf,
        exp,
        floor,
        gelu,
        grid,
        grouped_tiles,
        load,
        log,
        maximum,
        minimum,
        mmad,
        range,
        require,
        rint,
        rsqrt,
        select,
        sigmoid,
        silu,
        sqrt,
        store,
        tanh,
        when,
        where,
    )
    from .tools.frontends.python.program import kernel

# fmt: off
__all__ = [
    "CompileError",
    "Kernel",
    "Schedule",
    "alloc",
    "barrier",
    "bf16",
    "ceil",
    "check",
    "clip",
    "compile",
    "e1m2",
    "e2m1",
    "e4m3",
    "e5m2",
    "e8m0",
    "erf",
    "exp",
    "f16",
    "f32",
    "fit_scales",
    "floor",
    "gelu",
    "grid",
    "grouped_tiles",
    "hif8",
    "i4",
    "i8",
    "i32",
    "i64",
    "kernel",
    "load",
    "load_asc",
    "log",
    "matmul",
    "maximum",
    "minimum",
    "mmad",
    "pack_config",
    "pack_nz",
    "quantize",
    "quantize_mx",
    "range",
    "require",
    "rint",
    "rsqrt",
    "select",
    "sigmoid",
    "silu",
    "sqrt",
    "store",
    "tanh",
    "torch_operator",
    "u8",
    "unpack_config",
    "when",
    "where",
    "write_library",
]
# fmt: on

# Loaded on first use: compiling needs no NumPy, and the arithmetic needs no xDSL.
_NAMES = {
    ".tools.frontends.python.language": (
        "alloc barrier grid grouped_tiles load maximum minimum mmad range require select store "
        "when ceil clip erf exp floor gelu log rint rsqrt sigmoid silu sqrt tanh where"
    ),
    ".tools.frontends.python.program": "kernel",
    ".dialect.builder.groups": "i64",
    ".dialect.builder.types": "bf16 e1m2 e2m1 e4m3 e5m2 e8m0 f16 f32 hif8 i4 i8 i32 u8",
    ".dialect.diagnostics": "CompileError",
    ".interpreter.numerics": "pack_config quantize unpack_config",
    ".dialect.schedule": "Schedule",
    ".tools.api.compile": "compile",
    ".tools.api.hand_written": "load_asc",
    ".tools.api.kernel": "Kernel",
    ".tools.api.library": "write_library",
    ".tools.api.matmul": "matmul",
    ".tools.api.mx": "quantize_mx",
    ".tools.api.packing": "pack_nz",
    ".tools.api.scales": "fit_scales",
    ".tools.api.torch.operator": "torch_operator",
    ".tools.crosscheck": "check",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        from .dialect.habits import no_attribute

        raise no_attribute(f"module {__name__!r}", name)
    home = import_module(_HOMES[name], __name__)
    globals()[name] = value = getattr(home, name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
