"""Where a kernel's arguments cannot be all that the function's types allow."""

from collections.abc import Generator
from itertools import combinations

from xdsl.dialects import func
from xdsl.dialects.builtin import MemRefType, NoneAttr, StridedLayoutAttr, TensorType
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...dialect.diagnostics import Problem
from ..symbolic.linear import unknowns_of
from .sizes import NARROWED, Sizes
from .terms import NO_PRODUCT, Indices, Refusal, Source
from .views import dense_strides


def check_layouts(function: func.FuncOp) -> None:
    signature = function.function_type
    for role, types in (("argument", signature.inputs), ("result", signature.outputs)):
        for number, type_ in enumerate(types):
            if not _may_be_dense(type_):
                message = f"{role} {number} is a {type_}, and a kernel takes dense arrays"
                fix = "leave its layout, encoding or memory space out"
                raise Refusal(function, NO_PRODUCT, message, fix)


def _may_be_dense(type_: Attribute) -> bool:
    """Bufferization leaves the strides of arguments open."""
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


def check_sizes(function: func.FuncOp, own: list[Source], result: Indices, sizes: Sizes) -> None:
    """A kernel can require two sizes to be equal, but cannot compute one from another."""
    fix = "give the arguments and the result the same leading axes, and reshape them outside"
    dynamic = [
        ((each.origin, axis), f"axis {axis} of argument {number}", size)
        for number, each in enumerate(own)
        for axis, size in enumerate(each.shape)
        if not isinstance(size, int)
    ]
    for (first_key, first, left), (key, second, right) in combinations(dynamic, 2):
        if left != right and unknowns_of(left) & unknowns_of(right):
            op = sizes.tied_by.get(key) or sizes.tied_by[first_key]
            message = (
                f"{op.name} ties the size of {second} to that of {first} without making them "
                "equal, and a kernel cannot check that"
            )
            raise Refusal(op, NO_PRODUCT, message, fix)
    for axis, size in enumerate(result):
        if not isinstance(size, int) and all(size != each for _, _, each in dynamic):
            message = f"axis {axis} of the result has a run-time size that no argument has"
            raise Refusal(function.body.block.last_op or function, NO_PRODUCT, message, fix)
