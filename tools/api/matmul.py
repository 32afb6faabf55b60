"""`xa.matmul`: a kernel from sizes and types, with no IR written."""

import inspect
import operator
from typing import TYPE_CHECKING, Any, Literal, SupportsFloat, SupportsIndex, TypeAlias, cast

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from ...dialect.builder import DataType
from ...dialect.builder.program import declare, module_of, new_kernel
from ...dialect.builder.types import element_named
from ...dialect.diagnostics import Location, Report, alternatives
from ...dialect.epilogue import EpilogueInput
from ...dialect.interface import FACTOR_ELEMENTS, RESULT
from ...dialect.kernel import MAX_SIZE
from ...dialect.matmul import MatmulOp
from ...dialect.matmul.layouts import GROUP, LINE_INDICES, ALayout, BLayout, IndexList
from ...dialect.matmul.scales import scale_count
from ...dialect.schedule import Schedule
from ...dialect.target.elements import Element
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, ceil_div, round_up
from ...dialect.target.instructions.multiply import ACCUMULATORS, MX_ACCUMULATORS, OPERAND_TYPES
from ...dialect.target.quant import SATURATIONS, QuantMode, Scales, modes_for
from .compile import compile_module, logged
from .formula import ACTIVATIONS, VECTOR_RESULTS, Formula
from .kernel import Kernel
from .options import Options, one_of

if TYPE_CHECKING:
    import torch
    from numpy import dtype

TypeName: TypeAlias = "str | DataType | type[Any] | dtype[Any] | torch.dtype"
ScalesLayout: TypeAlias = Literal["rows", "pairs"]

_ELEMENTS = {
    name: each
    for each in reversed(Element)
    for name in (each.dtype_name, each.name.lower(), each.ir_name.removeprefix("!ascend."))
    if each is not Element.VOID
} | {"u8": Element.UINT8}
_LARGEST_PRODUCT = 128 * 128


def matmul(
    m: int | None,
    k: int,
    n: int,
    *,
    a: TypeName = "i8",
    b: "TypeName | None" = None,
    out: "TypeName | None" = None,
    a_layout: ALayout = "mk",
    b_layout: BLayout = "kn",
    batch: int | None = None,
    groups: int | None = None,
    group_ends: bool = False,
    mx: bool | None = None,
    a_scales_layout: ScalesLayout = "rows",
    b_scales_layout: ScalesLayout = "rows",
    bias: "bool | TypeName | None" = False,
    scale: float | Literal["scalar", "column"] | None = None,
    row_scale: bool = False,
    float_bias: "bool | TypeName" = False,
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] | None = None,
    offset: int = 0,
    relu: bool = False,
    mode: str | None = None,
    name: str = "matmul",
    schedule: Schedule | None = None,
    tune: bool = False,
    scales: str = "exact",
    api: str = "portable",
    soc: str | None = None,
    werror: bool = False,
    allow_unproved: bool = False,
) -> Kernel:
    """The kernel of `activation(relu(a @ b + bias) * scale * row_scale + float_bias)`, rounded to
    `out`. Call it with a, b, counts, bias, a_scales, b_scales, scale, row_scale and float_bias, in
    that order, as far as it has them; it returns the result.

    `m=None` leaves M to run time. A type is a name, `xa.f16`, or a type of NumPy or torch. `b`
    defaults to `a`, and `out` to the accumulator's type, as does a `bias` that is just true. "nz"
    weights have the shape [K slabs, N rounded up to 16, 32 bytes]. A `scale` of "scalar" or
    "column" is a float32 argument, and so is `row_scale`, with an entry for each row of each batch.
    `float_bias` is f32 if it is just true.
    The other options are those of `compile` and of a tile's store.

    With `mx`, which fp4 types imply, both operands have e8m0 scales as `quantize_mx` lays them out.

    With `groups`, the rows of A are in that many groups, and `counts` is an int64 array of their
    sizes. `group_ends` puts `ends` in its place, the row at which each ends. B, its scales, the
    biases and a `scale` that is an argument have a first axis for the group. Rows of the result
    past the last group are not written.
    """
    m, k, n = None if m is None else _size("m", m), _size("k", k), _size("n", n)
    switches = {"relu": relu, "row_scale": row_scale, "group_ends": group_ends, "mx": mx or False}
    for option, switch in switches.items():
        if switch not in (True, False):
            raise TypeError(f"{option} must be True or False, got {switch!r}")
    outer = [] if batch is None else [_size("batch", batch)]
    each_group = [] if groups is None else [_size("groups", groups)]
    if outer and each_group:
        raise ValueError("a grouped matmul has no batches; give batch or groups")
    if group_ends and not each_group:
        raise ValueError("group_ends describes groups; give groups too")
    options = Options.checked(scales, soc, api, schedule, tune, allow_unproved)
    left, right = _element("a", a), _element("b", a if b is None else b)
    mx = any(e.is_float and e.bits == 4 for e in (left, right)) if mx is None else mx
    accumulator = _accumulator(left, right, mx=mx)
    rows, width = "m" if m is None else m, 8 * BLOCK // right.bits
    inputs = {"mk": (rows, k), "km": (k, rows)}
    slabs = ceil_div(k, width), round_up(n, FRACTAL_ROWS), width
    weights = {"kn": (k, n), "nk": (n, k), "nz": slabs}
    arguments = {
        "a": DataType(left, (*outer, *one_of("a_layout", a_layout, inputs))),
        "b": DataType(right, (*outer, *each_group, *one_of("b_layout", b_layout, weights))),
    }
    for role, layout in (("a", a_layout), ("b", b_layout)):
        if left.bits == 4 and (size := {"m": m, "k": k, "n": n}.get(layout[1])) and size % 2:
            message = f"a byte holds two fp4 elements of {role}, so {layout[1]} must be even"
            raise ValueError(f"{message}, got {size}; pad {role} with zeros")
    counts = "ends" if group_ends else "counts"
    if each_group:
        arguments[counts] = DataType(Element.INT64, (*each_group,))
    row = (*each_group, n)
    if bias is not False and bias is not None:
        arguments["bias"] = DataType(accumulator if bias is True else _element("bias", bias), row)
    scales_layouts: dict[str, Any] = {}
    given_layouts = (a_scales_layout, rows), (b_scales_layout, n)
    for (role, line), (layout, lines) in zip(LINE_INDICES.items(), given_layouts, strict=True):
        option = f"{role}_scales_layout"
        shapes = {"rows": (lines, scale_count(k)), "pairs": (scale_count(k) // 2, lines, 2)}
        shape = one_of(option, layout, shapes)
        if mx:
            first = outer or (each_group if role == "b" else [])
            arguments[f"{role}_scales"] = DataType(Element.E8M0, (*first, *shape))
            if layout == "pairs":
                index = "0" if first == [1] else "b0" if outer else GROUP
                scales_layouts[option] = (*[index] * len(first), "k", line, "k")
        elif layout != "rows":
            raise ValueError(f"{option} describes MX scales; give mx=True too")
    constant = None
    if isinstance(scale, str):
        shape = one_of("scale", scale, {"scalar": (*each_group,) or None, "column": row})
        arguments["scale"] = DataType(Element.F32, shape)
    elif scale is not None:
        constant = _constant_scale(scale)
    if abs(offset := _integer("offset", offset)) >= 2**63:
        raise ValueError(f"offset must fit 64 bits, got {offset}")
    if mode is not None:
        one_of("mode", mode, QuantMode.__members__)
    by_column: IndexList = (GROUP,) * len(each_group) + ("n",)
    axes: dict[str, IndexList] = {"scale": by_column if scale == "column" else by_column[:-1]}
    if row_scale:
        arguments["row_scale"] = DataType(Element.F32, (*outer, rows))
        axes["row_scale"] = ("b0",) * len(outer) + ("m",)
    if float_bias is not False:
        arguments["float_bias"], axes["float_bias"] = DataType(_float(float_bias), row), by_column
    if activation is not None:
        one_of("activation", activation, ACTIVATIONS)
    if not (isinstance(cast(object, name), str) and name.isascii() and name.isidentifier()):
        raise ValueError(f"name must be a C identifier, got {name!r}")
    result = DataType(accumulator if out is None else _element("out", out), (*outer, rows, n))
    caller = cast(Any, inspect.currentframe()).f_back
    place = Location(caller.f_code.co_filename, caller.f_lineno)

    kernel = new_kernel(name, place)
    values = {role: declare(kernel, role, each) for role, each in arguments.items()}
    given = {role: EpilogueInput(values[role], axes[role]) for role in axes if role in values}
    formula = Formula(accumulator, result.element, given, constant, offset, bool(relu), activation)
    reach = 2**31 if "bias" in values else k * _LARGEST_PRODUCT
    is_split = _needs_vector_cores(formula, mode, options.scales, reach)
    op = MatmulOp(
        a=values["a"],
        b=values["b"],
        out=declare(kernel, "out", result, {RESULT: UnitAttr()}),
        bias=values.get("bias"),
        a_scales=values.get("a_scales"),
        b_scales=values.get("b_scales"),
        groups=values.get(counts),
        group_ends=bool(group_ends),
        inputs=[*given.values()],
        epilogue=formula.region() if is_split else None,
        a_layout=a_layout,
        b_layout=b_layout,
        **scales_layouts,
    )
    if not is_split:
        factor = values.get("scale") or constant
        op.with_conversion(scale=factor, offset=offset, relu=bool(relu), mode=mode)
    for each in op.walk():
        each.location = kernel.location
    kernel.body.block.insert_op_before(op, cast(Operation, kernel.body.block.last_op))
    return logged(compile_module(module_of(kernel), options, Report(werror)))


def _accumulator(left: Element, right: Element, *, mx: bool) -> Element:
    if accumulator := (MX_ACCUMULATORS if mx else ACCUMULATORS).get((left, right)):
        return accumulator
    pair = f"{left.name.lower()} by {right.name.lower()}"
    fix = f"give both one of {', '.join(each.name.lower() for each in OPERAND_TYPES)}"
    if mx:
        pair, fix = f"{pair} with MX scales", "give two of e4m3 and e5m2, or two of e2m1 and e1m2"
    elif (left, right) in MX_ACCUMULATORS:
        pair, fix = f"{pair} without MX scales", "leave mx out"
    raise ValueError(f"the cube cannot multiply {pair}; {fix}")


def _needs_vector_cores(formula: Formula, mode: str | None, policy: Scales, reach: int) -> bool:
    """What neither kind of core can do is left to the copy-out, whose checks explain it."""
    result = formula.result
    obstacle = None
    if mode is not None:
        obstacle = "mode names a conversion of the copy-out; leave it out"
    elif result not in VECTOR_RESULTS:
        obstacle = f"out must be {alternatives(each.ir_name for each in VECTOR_RESULTS)}"
    elif formula.offset and result not in SATURATIONS:
        obstacle = "an offset needs an integer result"
    if formula.activation or formula.inputs.keys() - {"scale"}:
        if obstacle:
            raise ValueError(f"with row_scale, float_bias or activation, {obstacle}")
        return True
    if obstacle:
        return False
    is_inexact = policy is Scales.EXACT and not formula.is_exact_on_the_cube(reach)
    return is_inexact or not modes_for(formula.accumulator, result)


def _float(given: object) -> Element:
    element = Element.F32 if given is True else _element("float_bias", given)
    if element not in FACTOR_ELEMENTS:
        legal = alternatives(each.ir_name for each in FACTOR_ELEMENTS)
        raise ValueError(f"float_bias must be {legal}, got {element.ir_name}")
    return element


def _integer(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    return operator.index(value)


def _size(name: str, value: object) -> int:
    if not 1 <= (size := _integer(name, value)) <= MAX_SIZE:
        raise ValueError(f"{name} must be in [1, 2^31), got {size}")
    return size


def _constant_scale(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, SupportsFloat) or getattr(value, "ndim", 0):
        fix = 'for an array, give "column" here and the array when you call the kernel'
        raise TypeError(f'scale must be a number, "scalar" or "column", got {value!r}; {fix}')
    return float(value)


def _element(role: str, given: object) -> Element:
    """The element type given by a name, one of `xa`'s types, or a NumPy or torch type."""
    if getattr(given, "shape", None) is None and (element := element_named(given)):
        return element
    name = given.__name__ if isinstance(given, type) else str(given)
    return one_of(role, name, _ELEMENTS)
