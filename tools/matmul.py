"""`xa.matmul`: a kernel from sizes and types, with no IR written."""

import inspect
import operator
from typing import Any, Literal, cast

from xdsl.dialects.builtin import ModuleOp, UnitAttr

from ..dialect.builder import DataType
from ..dialect.builder.program import declare, module_of, new_kernel
from ..dialect.diagnostics import Location, Report
from ..dialect.elements import Element
from ..dialect.hardware import BLOCK, ceil_div, round_up
from ..dialect.instructions.multiply import ACCUMULATORS, OPERAND_TYPES
from ..dialect.interface import RESULT
from ..dialect.kernel import MAX_SIZE
from ..passes.lower.matmul import write_tiles
from ..passes.lower.product import Product
from ..passes.lower.schedule import Schedule
from .api import Kernel, logged, lowered
from .options import Options, one_of

_ELEMENTS = {
    name: each
    for each in reversed(Element)
    for name in (each.dtype_name, each.name.lower(), each.ir_name.removeprefix("!ascend."))
    if each is not Element.VOID
}


def matmul(
    m: int | None,
    k: int,
    n: int,
    *,
    a: str = "i8",
    b: str | None = None,
    out: str | None = None,
    a_layout: Literal["mk", "km"] = "mk",
    b_layout: Literal["kn", "nk", "nz"] = "kn",
    batch: int | None = None,
    bias: bool | str = False,
    scale: float | Literal["scalar", "column"] | None = None,
    offset: int = 0,
    relu: bool = False,
    mode: str | None = None,
    schedule: Schedule | None = None,
    tune: bool = False,
    scales: str = "nearest",
    api: str = "integer",
    soc: str | None = None,
    werror: bool = False,
) -> Kernel:
    """The kernel of `epilogue(a @ b + bias)`. Call it with a, b, the bias and the scale, in that
    order, as far as it has them; it returns the result.

    `m=None` leaves M to run time. Types are named as in IR or NumPy: `b` defaults to `a`, and `out`
    to the accumulator's type, as does a `bias` that is just true. "nz" weights have the shape
    [K slabs, N rounded up to 16, 32 bytes]. A `scale` of "scalar" or "column" is a float32
    argument. The other options are those of `compile` and of a tile's store.
    """
    sizes = {"m": 1 if m is None else m, "k": k, "n": n, "batch": 1 if batch is None else batch}
    for name, size in sizes.items():
        if not 1 <= operator.index(size) <= MAX_SIZE:
            raise ValueError(f"{name} must be in [1, 2^31), got {size}")
    options = Options.checked(scales, soc, api, schedule, tune)
    left, right = _element("a", a), _element("b", b or a)
    if (accumulator := ACCUMULATORS.get((left, right))) is None:
        legal = ", ".join(each.name.lower() for each in OPERAND_TYPES)
        raise ValueError(f"the cube cannot multiply {a} by {b or a}; give both one of {legal}")
    rows, width, outer = "m" if m is None else m, BLOCK // right.bytes(), [batch] * bool(batch)
    weights = {"kn": (k, n), "nk": (n, k), "nz": (ceil_div(k, width), round_up(n, 16), width)}
    arguments = {
        "a": DataType(
            left, (*outer, *one_of("a_layout", a_layout, {"mk": (rows, k), "km": (k, rows)}))
        ),
        "b": DataType(right, (*outer, *one_of("b_layout", b_layout, weights))),
    }
    if bias:
        arguments["bias"] = DataType(accumulator if bias is True else _element("bias", bias), (n,))
    if isinstance(scale, str):
        arguments["scale"] = DataType(
            Element.F32, one_of("scale", scale, {"scalar": None, "column": (n,)})
        )
    result = DataType(_element("out", out) if out else accumulator, (*outer, rows, n))
    caller = cast(Any, inspect.currentframe()).f_back
    place = Location(caller.f_code.co_filename, caller.f_lineno)

    def read() -> tuple[ModuleOp, list[Product]]:
        kernel = new_kernel("matmul", place)
        values = {name: declare(kernel, name, each) for name, each in arguments.items()}
        product = Product(
            kernel,
            kernel,
            values["a"],
            values["b"],
            declare(kernel, "out", result, {RESULT: UnitAttr()}),
            a_transposed=a_layout == "km",
            b_transposed=b_layout != "kn",
            b_nz=b_layout == "nz",
            bias=values.get("bias"),
            scale=values.get(
                "scale", None if scale is None or isinstance(scale, str) else float(scale)
            ),
            offset=operator.index(offset),
            relu=bool(relu),
            mode=mode,
        )
        return options.targeted(module_of(kernel)), [product]

    def as_tiles() -> ModuleOp:
        module, (product,) = read()
        write_tiles(product, schedule)
        return module

    return logged(lowered(read, as_tiles, options, Report(werror)))


def _element(role: str, name: str) -> Element:
    return one_of(role, name, _ELEMENTS)
