"""What a matmul's launcher has to check about the sizes that are known only at run time."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import DYNAMIC_INDEX

from ....dialect.analysis.affine import Value, high_of
from ....dialect.analysis.indices import IndexAnalysis
from ....dialect.analysis.saturation import LONGEST_SAFE_SUM
from ....dialect.analysis.views import subviews_to
from ....dialect.builder import Matrix, require
from ....dialect.builder.scalars import Integer
from ....dialect.builder.trace import current
from ....dialect.kernel import MAX_SIZE, shape_of
from ....dialect.matmul import MatmulOp
from ....dialect.matmul.layouts import IndexedArray
from ....dialect.target.elements import Element
from ....dialect.target.hardware import MX_PAIR
from ....dialect.tiles import flattened_at
from ..requirements import (
    argument_name,
    as_size,
    require_short_pitch,
    require_small_product,
    require_views_inside,
)
from .workload import Workload


class _Axis(NamedTuple):
    """An axis of one array's matrices, whose size is known only at run time."""

    array: IndexedArray
    along: str
    size: Integer
    expr: Value


def required_sizes(matmul: MatmulOp, work: Workload) -> dict[str, Integer]:
    """The size along each index, after writing the requirements on those that are dynamic."""
    analysis, arrays = IndexAnalysis(current().function), matmul.indexed_arrays
    require_views_inside(analysis, (each.value for each in arrays))
    sizes: dict[str, Integer] = {**matmul.sizes}
    axes = [axis for each in arrays for axis in _axes_of(analysis, each)]
    dynamic = [index for index, size in matmul.sizes.items() if size == DYNAMIC_INDEX]
    for index in dynamic:
        own = [each for each in axes if each.along == index]
        sizes[index] = _bounded(own[0], work)
        _require_agreement(own, is_only_size=len(dynamic) == 1)
    if "k" in work.dynamic:
        require(sizes["k"] >= 1, "K >= 1 (the cube cannot sum no terms)")
        for each in (each for each in axes if each.along in ("scales", "pairs")):
            pairs = (sizes["k"] + (MX_PAIR - 1)) // MX_PAIR
            message = f"{argument_name(each.array.value)} has a pair of scales for each 64 of K"
            require(each.size == (pairs if each.along == "pairs" else 2 * pairs), message)
        if work.accumulator is Element.INT32:
            why = "the chip could saturate a longer sum to int32"
            require(sizes["k"] <= LONGEST_SAFE_SUM, f"K <= {LONGEST_SAFE_SUM} ({why})")
    for role in ("a", "b"):
        array = matmul.indexed(role)
        if matmul.element(role).bits == 4 and (last := array.indices[-1]) in dynamic:
            require(sizes[last] % 2 == 0, f"{last.upper()} is even (a byte of {role} holds two)")
    for each in arrays:
        if each.row_axis is not None and each.flatten is None and not each.is_nz:
            require_short_pitch(each.value, each.row_axis)
    return sizes


def _axes_of(analysis: IndexAnalysis, array: IndexedArray) -> list[_Axis]:
    stored = [analysis.size(array.value, axis) for axis in range(len(shape_of(array.value)))]
    sizes = Matrix.whole(array.value, array.flatten).shape
    triples = zip(array.counted, sizes, flattened_at(array.flatten, stored), strict=False)
    return [_Axis(array, *each) for each in triples if not isinstance(each[1], int)]


def _bounded(axis: _Axis, work: Workload) -> Integer:
    """The axis's size, in a form that shows that counts of tiles cannot overflow."""
    value, indices, flatten, *_ = axis.array
    # Rows that are the only run-time size are multiplied by no other count.
    if flatten is not None and high_of(axis.expr) > MAX_SIZE and work.dynamic - {"m"}:
        stored = Matrix.whole(value).shape
        factors = stored[:flatten] if axis.along == indices[0] else stored[flatten:]
        require_small_product(factors, f"{axis.along.upper()} is under 2^31")
        return as_size(axis.size)
    return as_size(axis.size) if subviews_to(value)[1] else axis.size


def _require_agreement(axes: Sequence[_Axis], *, is_only_size: bool) -> None:
    """Compares each size with the first. Those with one name in `ascend.dims` are equal already."""
    first, known = axes[0], {axes[0].expr}
    for each in axes:
        if each.expr not in known:
            known.add(each.expr)
            pair = " and ".join(argument_name(e.array.value) for e in (each, first))
            message = "" if is_only_size else f"{pair} have one size along {each.along}"
            require(each.size == first.size, message)
