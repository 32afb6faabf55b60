"""The arrays that constants, slices, concatenations and reshapes are."""

import math
from collections.abc import Callable, Sequence
from itertools import chain, pairwise, product
from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.dialects.utils import get_dynamic_index_list
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from ...dialect import faults
from ...dialect.analysis.affine import Value
from ...dialect.analysis.solver import Facts, assume, example
from ...dialect.constants import splat_element
from ...dialect.kernel import shape_of
from ...dialect.upstream.structured import element_of
from .arrays import (
    Array,
    AxisRange,
    Buffer,
    Layer,
    Reshape,
    Slice,
    Window,
    product_of,
    refusing,
    whole,
)
from .sizes import Sizes, same_size
from .terms import BAD_TILING, NO_MATMUL, Constant, Indices, Load, Refusal, Source, Term


def mixed_list(op: Operation, name: str, number: Callable[[SSAValue | int], Value]) -> list[Value]:
    """The entries of a list that MLIR keeps as `static_NAME` and the operands `NAME`."""
    static = getattr(op, f"static_{name}").get_values()
    return list(map(number, get_dynamic_index_list(static, getattr(op, name), DYNAMIC_INDEX)))


def slice_of(
    parent: Array,
    op: Operation,
    part: SSAValue,
    number: Callable[[SSAValue | int], Value],
    facts: Facts,
    known: Sizes,
) -> Array:
    """The slice of `parent` that `op` takes.

    `part` is the operand or result that has the slice's type, which may lack unit axes.
    """
    starts, sizes, strides = (mixed_list(op, e, number) for e in ("offsets", "sizes", "strides"))
    if {len(starts), len(sizes), len(strides)} != {len(parent.shape)}:
        raise _malformed(op)
    window = tuple(map(AxisRange, starts, sizes))
    steps = tuple(1 if span.size == 1 else by for by, span in zip(strides, window, strict=True))
    if any(each != 1 for each in steps):
        if op.name != "tensor.extract_slice" or not all(
            isinstance(e, int) and e > 0 for e in steps
        ):
            message = f"{op.name} takes elements that are not next to each other"
            raise Refusal(op, NO_MATMUL, message, "use strides of 1")
        parent = _sampled(parent, window, steps, op)
        window = whole(parent.shape)
    for axis, ((start, size), limit) in enumerate(zip(window, parent.shape, strict=True)):
        if isinstance(limit, int):
            known.require_at_most(start + size, limit, op)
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


def _sampled(parent: Array, window: Window, steps: Indices, op: Operation) -> Buffer:
    at = parent.read(whole(parent.shape))

    def sample(indices: Indices) -> Term:
        axes = zip(window, steps, indices, strict=True)
        return at(tuple(span.start + step * index for span, step, index in axes))

    return Buffer.of(tuple(span.size for span in window), sample, op)


def concatenated(parts: Sequence[Array], axis: int, op: Operation, sizes: Sizes) -> Buffer:
    shape = list(parts[0].shape)
    for part in parts[1:]:
        others = (e for at, e in enumerate(zip(shape, part.shape, strict=True)) if at != axis)
        if not all(sizes.require_equal(*pair, op) for pair in others):
            raise _malformed(op)
        shape[axis] += part.shape[axis]
    result, start = Buffer.of(tuple(shape), refusing(_malformed(op)), op), 0
    for part in parts:
        window = list(whole(part.shape))
        window[axis] = AxisRange(start, part.shape[axis])
        layer = Layer(whole(part.shape), part.read(whole(part.shape)), op)
        Slice(result, tuple(window), tuple(range(len(shape)))).write(layer)
        start += part.shape[axis]
    return result


def _may_hold(facts: Facts, value: Value) -> bool:
    """Whether an example shows that the value can be 0 or more."""
    return (both := assume(facts, value)) is not None and example(both) is not None


def regrouped(parent: Array, op: Operation, given: Sequence[Value | None], sizes: Sizes) -> Reshape:
    """A `collapse_shape` or an `expand_shape`. `given` has the result's sizes, where known."""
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
        shape = tuple(product_of([old[axis] for axis in group]) for group in groups)
        pairs = tuple((group, [axis]) for axis, group in enumerate(groups))
        return Reshape(parent, shape, pairs, op, sizes.positions)
    if len(given) != len(static):
        raise _malformed(op)
    parts = (
        _split(size, [static[i] for i in group], [given[i] for i in group], op, sizes)
        for size, group in zip(old, groups, strict=True)
    )
    shape = tuple(chain.from_iterable(parts)) if groups else static
    pairs = tuple(([axis], group) for axis, group in enumerate(groups))
    return Reshape(parent, shape, pairs, op, sizes.positions)


def reshaped(parent: Array, op: Operation, given: Sequence[Value | None], sizes: Sizes) -> Reshape:
    """A `tensor.reshape`, whose groups of axes end wherever both shapes have as many elements."""
    static, old = shape_of(op.results[0]), parent.shape
    if len(given) != len(static):
        raise _malformed(op)
    known = [
        each if size == DYNAMIC_INDEX and isinstance(each, int) else size
        for size, each in zip(static, given, strict=True)
    ]
    new = tuple(_split(product_of(old), known, given, op, sizes))
    ends = [(0, 0)]
    for i, j in product(range(1, len(old)), range(1, len(new))):
        is_later = i > ends[-1][0] and j > ends[-1][1]
        if is_later and same_size(product_of(old[:i]), product_of(new[:j])):
            ends.append((i, j))
    pairs = pairwise([*ends, (len(old), len(new))])
    groups = tuple((range(i, last_i), range(j, last_j)) for (i, j), (last_i, last_j) in pairs)
    return Reshape(parent, new, groups, op, sizes.positions)


def _split(
    size: Value, static: Sequence[int], given: Sequence[Value | None], op: Operation, sizes: Sizes
) -> list[Value]:
    """The sizes of the axes that `size` elements are spread over. Their product is tied to it."""
    shape: list[Value] = list(static)
    dynamic = [axis for axis, each in enumerate(static) if each == DYNAMIC_INDEX]
    rest = math.prod(each for each in static if each != DYNAMIC_INDEX)
    if len(dynamic) == 1 and rest > 0:
        sizes.require_multiple(size, rest, op)
        shape[dynamic[0]] = quotient = size // rest
        stated = given[dynamic[0]]
        # The quotient is the only size that can be right, even if `stated` cannot be tied to it.
        differs = stated is not None and not sizes.require_equal(quotient, stated, op)
        if (isinstance(size, int) and size % rest) or (
            differs and isinstance(quotient - cast(Value, stated), int)
        ):
            raise _malformed(op)
        return shape
    for axis in dynamic:
        if (stated := given[axis]) is None:
            message = f"{op.name} splits an axis into sizes that no argument's shape tells"
            fix = "take them from the arguments with tensor.dim or memref.dim"
            raise Refusal(op, NO_MATMUL, message, fix)
        shape[axis] = stated
    if sizes.require_equal(size, product_of(shape), op):
        return shape
    if isinstance(size - product_of(shape), int):
        raise _malformed(op)
    message = f"the sizes before and after this {op.name} cannot be shown to have one product"
    raise Refusal(op, NO_MATMUL, message, "multiply the arrays in the shape that they have")


def require_type(array: Array, op: Operation, result: SSAValue, sizes: Sizes) -> None:
    """The sizes and strides that a cast makes static become conditions on the arguments."""
    claims = [("size", *each) for each in zip(array.shape, shape_of(result), strict=True)]
    if isa(result.type, MemRefType) and (strides := _strides(array)):
        before = cast(MemRefType, op.operands[0].type).get_strides() or ()
        axes = zip(array.shape, strides, before, result.type.get_strides() or (), strict=False)
        claims += [
            ("stride", stride, new)
            for size, stride, old, new in axes
            if old is None and new is not None and size != 1
        ]
    for what, actual, claimed in claims:
        if (
            claimed != DYNAMIC_INDEX
            and sizes.are_fixed_by_arguments(actual)
            and not sizes.require_equal(actual, claimed, op)
        ):
            has = f"has {actual}" if isinstance(actual, int) else "may have another"
            message = f"{op.name} needs the {what} {claimed}, but in the kernel this array {has}"
            fix = "give the arguments static shapes that agree with it"
            raise Refusal(op, NO_MATMUL, message, fix, note="a kernel takes dense arrays")


def _strides(array: Array) -> list[Value] | None:
    """An array's layout, given that its root is dense. `None` for a reshape of a slice."""
    if isinstance(array, Slice):
        outer = _strides(array.parent)
        return outer and [outer[axis] for axis in array.axes]
    if isinstance(array, Reshape) and _strides(array.parent) != dense_strides(array.parent.shape):
        return None
    return dense_strides(array.shape)


def dense_strides(shape: Sequence[Value]) -> list[Value]:
    return [product_of(shape[axis + 1 :]) for axis in range(len(shape))]


def _malformed(op: Operation) -> Refusal:
    return Refusal(
        op, faults.INVALID_IR, f"the shapes of this {op.name} do not agree", "correct its types"
    )


class _ReadOnly(Buffer):
    def write(self, layer: Layer) -> None:
        message = f"{layer.op.name} writes a constant global"
        raise Refusal(layer.op, NO_MATMUL, message, "write to an argument or to a memref.alloc")


def constant_array(op: Operation, dense: Any) -> Buffer:
    source, type_ = Source(dense, dense.get_shape()), element_of(op.results[0])
    is_uniform = splat_element(dense) is not None

    def at(indices: Indices) -> Term:
        load = Load(op, type_, source, indices)
        return Constant(op, type_, next(dense.iter_values()), load) if is_uniform else load

    return (_ReadOnly if op.name == "memref.get_global" else Buffer).of(source.shape, at, op)
