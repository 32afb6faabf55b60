"""Checks and launch requirements, where a kernel takes less than the function's types allow."""

from collections.abc import Generator, Iterable
from functools import reduce
from operator import mul
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import MemRefType, NoneAttr, StridedLayoutAttr, TensorType
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...dialect.analysis.affine import Value, unknowns_of
from ...dialect.builder import Index, require, tracing
from ...dialect.builder.scalars import dimension
from ...dialect.diagnostics import Problem
from ...dialect.kernel import KernelFunction
from .sizes import NARROWED, Monomial, Sizes
from .terms import NO_MATMUL, Indices, Refusal, Source
from .views import dense_strides


def check_layouts(function: func.FuncOp) -> None:
    signature = function.function_type
    for role, types in (("argument", signature.inputs), ("result", signature.outputs)):
        for number, type_ in enumerate(types):
            if not _may_be_dense(type_):
                message = f"{role} {number} is a {type_}, and a kernel takes dense arrays"
                fix = "leave its layout, encoding or memory space out"
                raise Refusal(function, NO_MATMUL, message, fix)


def _may_be_dense(type_: Attribute) -> bool:
    """Warns of arguments whose strides bufferization has left open."""
    if not isa(type_, MemRefType):
        return not isa(type_, TensorType) or isinstance(type_.encoding, NoneAttr)
    if not isinstance(layout := type_.layout, StridedLayoutAttr):
        return isinstance(layout, NoneAttr) and isinstance(type_.memory_space, NoneAttr)
    dense = 0, *dense_strides(type_.get_shape())
    pairs = zip((layout.get_offset(), *layout.get_strides()), dense, strict=False)
    return isinstance(type_.memory_space, NoneAttr) and all(a in (None, b) for a, b in pairs)


def layout_warnings(function: func.FuncOp) -> Generator[tuple[Operation, Problem]]:
    """The launcher takes a pointer for each array, and neither strides nor an offset."""
    open_layouts = [
        str(each.index)
        for each in function.args
        if isa(each.type, MemRefType)
        and isinstance(layout := each.type.layout, StridedLayoutAttr)
        and None in (layout.get_offset(), *layout.get_strides())
    ]
    if open_layouts:
        which = f"argument{'s' * (len(open_layouts) > 1)} {', '.join(open_layouts)}"
        message = (
            f"the strides or the offset of {which} are '?', but the launcher takes "
            "only a pointer to the first element of a dense array"
        )
        fix = "leave the layout out: bufferize with the boundary types of identity-layout-map"
        yield function, NARROWED(message, fix)


def check_result_sizes(function: func.FuncOp, own: list[Source], result: Indices) -> None:
    """A kernel allocates a result from its arguments' sizes, and computes none of them."""
    for axis, size in enumerate(result):
        if not isinstance(size, int) and all(size not in each.shape for each in own):
            message = f"axis {axis} of the result has a run-time size that no argument has"
            fix = (
                "give the result the leading axes of an argument, or write it to a memref argument"
            )
            raise Refusal(function.body.block.last_op or function, NO_MATMUL, message, fix)


def require_sizes(kernel: func.FuncOp, own: list[Source], sizes: Sizes) -> None:
    """Adds a launch check for each size that a reshape has made a multiple of others.

    Equal sizes need none, since they have one name.
    """
    places: dict[Value, tuple[int, int]] = {}
    for number, source in enumerate(own):
        for axis, size in enumerate(source.shape):
            if not isinstance(size, int):
                places.setdefault(size, (number, axis))

    def run_time(size: Value) -> Index:
        number, axis = places[size]
        return dimension(kernel.args[number], axis)

    def name(size: Value) -> str:
        number, axis = places[size]
        return f"axis {axis} of %{kernel.args[number].name_hint}"

    for size, (number, axis) in places.items():
        monomial = cast(Monomial, Monomial.of(size))
        if monomial.sizes == [size]:
            continue
        op = sizes.tied_by[own[number].origin, axis]
        with tracing(kernel, KernelFunction(kernel).soc, op):
            if all(each in places for each in monomial.sizes):
                wanted = reduce(mul, map(run_time, monomial.sizes)) * monomial.constant
                parts = [str(monomial.constant)] * (monomial.constant != 1)
                formula = " times ".join([*parts, *map(name, monomial.sizes)])
                require(run_time(size) == wanted, f"{name(size)} must be {formula}")
            elif len(monomial.sizes) == 1 and _stands_alone(size, places):
                message = f"{name(size)} must be a multiple of {monomial.constant}"
                require(run_time(size) % monomial.constant == 0, message)
            else:
                message = f"{op.name} ties {name(size)} to a size that no argument has"
                fix = "give the arguments the same leading axes, and reshape them outside"
                raise Refusal(op, NO_MATMUL, message, fix)


def _stands_alone(size: Value, others: Iterable[Value]) -> bool:
    return all(each == size or unknowns_of(each).isdisjoint(unknowns_of(size)) for each in others)
