"""The arrays that constants, slices and reshapes are."""

from collections.abc import Callable
from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.dialects.utils import get_dynamic_index_list
from xdsl.ir import Operation, SSAValue

from ...dialect import faults
from ...dialect.foreign.structured import element_of
from ...dialect.kernel import shape_of
from ..symbolic.linear import Value
from ..symbolic.solver import Facts, assume, example
from .arrays import Array, Buffer, Layer, Merged, Reshape, Slice, Span, product_of, whole
from .terms import BAD_TILING, NO_PRODUCT, Constant, Indices, Load, Refusal, Source, Term


def slice_of(
    parent: Array,
    op: Operation,
    part: SSAValue,
    number: Callable[[SSAValue | int], Value],
    facts: Facts,
) -> Array:
    """`part` is the operand or result that has the slice's type, which may lack unit axes."""

    def listed(name: str) -> list[SSAValue | int]:
        static = getattr(op, f"static_{name}").get_values()
        if len(static) != len(parent.shape):
            raise _malformed(op)
        return list(get_dynamic_index_list(static, getattr(op, name), DYNAMIC_INDEX))

    starts, sizes, strides = (map(number, listed(e)) for e in ("offsets", "sizes", "strides"))
    window = tuple(map(Span, starts, sizes))
    if any(stride != 1 and span.size != 1 for stride, span in zip(strides, window, strict=True)):
        message = f"{op.name} takes elements that are not next to each other"
        raise Refusal(op, NO_PRODUCT, message, "use strides of 1")
    for axis, ((start, size), limit) in enumerate(zip(window, parent.shape, strict=True)):
        if isinstance(limit, int) and any(
            _may_hold(facts, e) for e in (start + size - limit - 1, -start - 1)
        ):
            message = f"{op.name} leaves axis {axis} of its array, which has {limit} elements"
            raise Refusal(op, BAD_TILING, message, "shorten the last tile with affine.min")
    axes: list[int] = []
    wanted = list(shape_of(part))
    spare = len(window) - len(wanted)
    for axis, span in enumerate(window):
        if spare and span.size == 1 and wanted[len(axes) : len(axes) + 1] != [1]:
            spare -= 1
        else:
            axes.append(axis)
    kept = (window[axis].size for axis in axes)
    if spare or any(
        a not in (DYNAMIC_INDEX, b) for a, b in zip(wanted, kept, strict=True) if isinstance(b, int)
    ):
        raise _malformed(op)
    is_all = window == whole(parent.shape) and len(axes) == len(window)
    return parent if is_all else Slice(parent, window, tuple(axes))


def _may_hold(facts: Facts, value: Value) -> bool:
    """Whether an example shows that it can be 0 or more."""
    return (both := assume(facts, value)) is not None and example(both) is not None


def reshape_of(parent: Array, op: Operation, merged: Merged) -> Reshape:
    groups: list[list[int]] = [
        [axis.value.data for axis in group] for group in cast(Any, op).reassociation
    ]
    static, old = shape_of(op.results[0]), parent.shape
    is_collapse = "collapse" in op.name
    fine, coarse = (old, static) if is_collapse else (static, old)
    listed = [axis for group in groups for axis in group]
    if len(groups) != len(coarse) or (groups and listed != list(range(len(fine)))):
        raise _malformed(op)
    if is_collapse:
        sizes = tuple(product_of([old[axis] for axis in group]) for group in groups)
        return Reshape(parent, sizes, tuple((e, [i]) for i, e in enumerate(groups)), op, merged)
    shape: list[Value] = list(static)
    for size, group in zip(old, groups, strict=True):
        dynamic = [axis for axis in group if static[axis] == DYNAMIC_INDEX]
        rest = cast(int, product_of([static[axis] for axis in group if axis not in dynamic]))
        if len(dynamic) > 1 or not rest:
            message = f"{op.name} splits an axis into sizes that are known only at run time"
            fix = "multiply the arrays in the shape that they have, as a batch"
            raise Refusal(op, NO_PRODUCT, message, fix)
        if dynamic:
            shape[dynamic[0]] = size // rest
        elif size != rest:
            raise _malformed(op)
    return Reshape(parent, tuple(shape), tuple(([i], e) for i, e in enumerate(groups)), op, merged)


def _malformed(op: Operation) -> Refusal:
    return Refusal(op, faults.INVALID_IR, f"the shapes of this {op.name} do not agree", "")


class _ReadOnly(Buffer):
    def write(self, layer: Layer) -> None:
        message = f"{layer.op.name} writes a constant global"
        raise Refusal(layer.op, NO_PRODUCT, message, "write to an argument or to a memref.alloc")


def constant_array(op: Operation, dense: Any) -> Buffer:
    source, type_ = Source(dense, dense.get_shape()), element_of(op.results[0])
    data: bytes = dense.data.data
    is_uniform = data and data == data[: len(data) // len(dense)] * len(dense)

    def at(indices: Indices) -> Term:
        load = Load(op, type_, source, indices)
        return Constant(op, type_, next(dense.iter_values()), load) if is_uniform else load

    return (_ReadOnly if op.name == "memref.get_global" else Buffer).of(source.shape, at, op)
