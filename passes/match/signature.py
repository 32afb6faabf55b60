"""Builds the kernel that takes a function's place, and the `ascend.matmul` that it runs."""

import re
import struct
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    MemRefType,
    StringAttr,
    UnitAttr,
    f32,
)
from xdsl.ir import Attribute, BlockArgument, Operation, Region, SSAValue
from xdsl.utils.hints import isa

from ...dialect.analysis.affine import Value
from ...dialect.attributes import IR_TYPES, CoreAttr
from ...dialect.builder.trace import Trace, tracing
from ...dialect.constants import constant_attribute
from ...dialect.epilogue import EpilogueInput
from ...dialect.interface import (
    CONSTANT,
    PREPARED,
    RESULT,
    HostExpression,
    add_argument,
    attributes_of,
)
from ...dialect.kernel import BLOCKS, CORE, DIMS, KernelFunction, shape_of
from ...dialect.matmul import MatmulOp
from ...dialect.ops import location_of
from ...dialect.target.elements import Element
from ...dialect.target.hardware import CUBE_KERNEL
from ...dialect.upstream.structured import element_of
from .columns import Factor, Numbers, rounded
from .epilogue import Epilogue
from .fusion import Fusion
from .inputs import with_batches_as_rows
from .recognition import Match
from .split import Split
from .terms import Indices, Source


def own_name(argument: BlockArgument) -> str | None:
    """An argument's name, unless that only numbers it."""
    return None if re.fullmatch(r"arg_?\d*", argument.name_hint or "") else argument.name_hint


def named_axes(argument: BlockArgument) -> dict[int, str]:
    """The name of each dynamic axis that has one in the argument's `ascend.dims`."""
    if not isa(given := attributes_of(argument).get(DIMS), ArrayAttr[StringAttr]):
        return {}
    dynamic = (axis for axis, size in enumerate(shape_of(argument)) if size == DYNAMIC_INDEX)
    pairs = zip(dynamic, given, strict=False)
    return {axis: name.data for axis, name in pairs if name.data.isidentifier()}


def size_names(own: list[Source], rows: Value, batches: Iterable[Value]) -> dict[Value, str]:
    """The names in the arguments' `ascend.dims`. Other sizes are named after their part."""
    wanted = [
        (source.shape[axis], name)
        for source in own
        for axis, name in named_axes(cast(BlockArgument, source.argument)).items()
    ]
    names: dict[Value, str] = {}
    for size, name in (*wanted, (rows, "m"), *((each, "batch") for each in batches)):
        if not isinstance(size, int):
            names.setdefault(size, fresh_name(name, [*names.values()]))
    return names


def kernel_and_matmul(
    function: func.FuncOp,
    own: list[Source],
    target: Source | None,
    shape: Indices,
    match: Match,
    out_flatten: int | None,
) -> tuple[func.FuncOp, MatmulOp]:
    """A kernel whose body only returns, and the matmul on its arguments. Neither is inserted."""
    axes, ending = match.axes, match.ending
    names = size_names(own, axes.rows[1], [size for _, size in axes.batches])
    kernel = KernelBuilder(function, function.sym_name.data, names)
    fused = ending.epilogue if isinstance(ending, Fusion) else None
    roles: dict[object, str] = {}
    if isinstance(ending, Split):
        roles = {e.source.origin: e.role for e in ending.inputs if e.source.argument}
    elif fused:
        roles = {each.value: "scale" for each in fused.scale.arguments}
    for source, name in ((target, "out"), (axes.b.load.source, "b"), (axes.a.load.source, "a")):
        if source and source.argument:
            roles[source.origin] = name
    if fused and isinstance(fused.bias.value, BlockArgument):
        roles[fused.bias.value] = "bias"
    for source in own:
        argument = cast(BlockArgument, source.argument)
        name = own_name(argument) or roles.get(argument, "unused")
        type_ = IR_TYPES[ending.element] if source is target else element_of(argument)
        is_array = argument.type != element_of(argument)
        kernel.add(name, type_, source.shape if is_array else None)
    if target is None:
        out = kernel.add("out", IR_TYPES[ending.element], shape, {RESULT: UnitAttr()})
    else:
        out = kernel.own(cast(BlockArgument, target.argument))
    tiling, loop = axes.tiling(match.total) or (None, None)
    a_flatten = axes.a.flatten
    splits = ending.inputs if isinstance(ending, Split) else []
    indices = [each.axes for each in splits]
    if axes.batches_are_rows and tiling is None:
        merged = [with_batches_as_rows(each, axes) for each in indices]
        if None not in merged:
            a_flatten, out_flatten = len(axes.a.load.source.shape) - 1, len(shape) - 1
            indices = cast("list[tuple[str, ...]]", merged)
    a, b = kernel.array("a", axes.a.load.source), kernel.array("b", axes.b.load.source)
    operands: dict[str, Any] = {
        "a": a,
        "b": b,
        "out": out,
        "a_layout": "km" if axes.a_transposed else "mk",
        "b_layout": "nk" if axes.b_transposed else "kn",
        "out_layout": "nm" if axes.out_transposed else "mn",
        "a_flatten": a_flatten,
        "b_flatten": axes.b.flatten,
        "out_flatten": out_flatten,
        "source_tiling": tiling,
        "source_loop": None if loop is None else location_of(loop),
    }
    if isinstance(ending, Fusion):
        operands["accumulate"] = ending.accumulate
        matmul = kernel.fused_matmul(ending.epilogue, operands, match.total.op)
    else:
        values = [kernel.array(each.role, each.source) for each in splits]
        inputs = list(map(EpilogueInput, values, indices))
        matmul = MatmulOp(**operands, inputs=inputs, epilogue=Region(ending.block))
        matmul.location = match.total.op.location
    return kernel.function, matmul


class KernelBuilder:
    """A function whose body only returns, and to which arguments are added."""

    def __init__(self, source: func.FuncOp, name: str, size_names: dict[Value, str]) -> None:
        self.function = func.FuncOp(name, ((), ()))
        self.function.body.block.add_op(end := func.ReturnOp())
        self.function.location = end.location = source.location
        self.function.attributes[CORE] = CoreAttr(CUBE_KERNEL)
        if BLOCKS in source.attributes:
            self.function.attributes[BLOCKS] = source.attributes[BLOCKS]
        self.size_names = size_names
        """The name of each run-time size. `add` names those that it does not find."""

    def tracing(self, at: Operation) -> AbstractContextManager[Trace]:
        """Lets the builder's functions append ops, which get the location of `at`."""
        return tracing(self.function, KernelFunction(self.function).soc, at)

    def own(self, argument: BlockArgument) -> BlockArgument:
        return self.function.args[argument.index]

    def add(
        self,
        name: str,
        type_: Attribute,
        shape: Indices | None,
        attributes: dict[str, Attribute] | None = None,
    ) -> BlockArgument:
        """Adds an argument to the kernel. A scalar has no shape."""
        attributes = attributes or {}
        if shape is not None:
            names = self.size_names
            if dynamic := [each for each in shape if not isinstance(each, int)]:
                for each in dynamic:
                    names.setdefault(each, fresh_name("size", [*names.values()]))
                attributes[DIMS] = ArrayAttr(StringAttr(names[each]) for each in dynamic)
            type_ = MemRefType(type_, [e if isinstance(e, int) else DYNAMIC_INDEX for e in shape])
        taken = [each.name_hint or "" for each in self.function.args]
        return add_argument(self.function, fresh_name(name, taken), type_, attributes)

    def constant(self, name: str, type_: Attribute, shape: Indices, data: bytes) -> BlockArgument:
        memref = MemRefType(type_, cast("tuple[int, ...]", shape))
        if getattr(type_, "bitwidth", 0) == 4:
            data = _packed(data)
        return self.add(name, type_, shape, {CONSTANT: constant_attribute(memref, data)})

    def _row(self, name: str, element: Element, values: Numbers) -> BlockArgument:
        if element is Element.F32:
            values = [rounded(each, f32) for each in values]
        data = struct.pack(f"<{len(values)}{'f' if element is Element.F32 else 'i'}", *values)
        return self.constant(name, IR_TYPES[element], (len(values),), data)

    def array(self, name: str, source: Source) -> SSAValue:
        if argument := source.argument:
            return self.own(argument)
        dense = cast(Any, source.origin)
        return self.constant(name, dense.get_element_type(), source.shape, dense.data.data)

    def fused_matmul(self, epilogue: Epilogue, operands: dict[str, Any], at: Operation) -> MatmulOp:
        """A matmul whose epilogue the copy-out computes. `operands` are its other fields."""
        bias, scale = self._bias(epilogue), self._scale(epilogue)
        is_input = isinstance(scale, SSAValue)
        inputs = [EpilogueInput(scale, "n" if shape_of(scale) else "")] if is_input else []
        matmul = MatmulOp(**operands, bias=bias, inputs=inputs)
        matmul.location = at.location
        matmul.with_conversion(scale=scale, offset=epilogue.bounds.offset, relu=epilogue.relu)
        for op in matmul.epilogue.ops:
            op.location = (epilogue.scale.source or matmul).location
        return matmul

    def _bias(self, epilogue: Epilogue) -> SSAValue | None:
        bias = epilogue.bias
        if isinstance(bias.value, list):
            copies = epilogue.columns.count // len(bias.value)
            return self._row("bias", epilogue.accumulator, bias.value * copies)
        return bias.value and self.own(bias.value)

    def _scale(self, epilogue: Epilogue) -> SSAValue | float | None:
        scale = epilogue.scale
        if not scale.arguments:
            values = scale.constant
            if values.count(values[0]) < len(values):
                return self._row("scale", Element.F32, values)
            return None if values[0] == 1 else values[0]
        parts = [(each.divides, self._part(each)) for each in scale.factors]
        times, over = (tuple(e for divides, e in parts if divides == side) for side in (0, 1))
        checked = tuple(sorted({each.index for each in scale.not_negative}))
        is_row = any(each.per_column for each in scale.factors)
        shape = (epilogue.columns.count,) if is_row else None
        if len(parts) == len(times) == 1 and not checked:
            only = self.function.args[cast(int, times[0])]
            if only.type == (MemRefType(f32, shape) if shape else f32):
                return only
        expression = HostExpression(times, over, not_negative=checked)
        return self.add("scale", f32, shape, {PREPARED: expression.attribute})

    def _part(self, factor: Factor) -> int | float:
        if not isinstance(factor.value, list):
            return factor.value.index
        if factor.per_column:
            return self._row("scale", Element.F32, factor.value).index
        return rounded(factor.value[0], f32)


def _packed(nibbles: bytes) -> bytes:
    """Packs 4-bit values in pairs. An odd last one is repeated, so that a splat stays a splat."""
    import numpy as np  # Only here: compiling is otherwise without it.

    from ...interpreter.numerics import pack_int4

    paired = nibbles + nibbles[-1:] * (len(nibbles) % 2)
    return pack_int4(np.frombuffer(paired, np.uint8)).tobytes()


def fresh_name(name: str, taken: list[str]) -> str:
    """A name that is not taken. It has no underscore before its number, which xDSL would drop."""
    numbered = (f"{name}{number}" for number in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)
