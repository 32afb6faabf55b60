"""What a matmul's launcher has to check about the sizes that are known only at run time."""

import math
from collections.abc import Sequence
from typing import cast

from xdsl.dialects import func
from xdsl.ir import BlockArgument, SSAValue

from ....dialect.analysis.affine import Value, low_of
from ....dialect.analysis.indices import IndexAnalysis
from ....dialect.analysis.saturation import LONGEST_SAFE_SUM
from ....dialect.analysis.views import offsets_of, sizes_of, subviews_to
from ....dialect.builder import Matrix, minimum, require
from ....dialect.builder.scalars import Index, Integer, is_same, maximum
from ....dialect.kernel import MAX_SIZE, shape_of
from ....dialect.matmul import MatmulOp
from ....dialect.matmul_layouts import IndexedArray
from ....dialect.target.elements import Element
from ....dialect.tiles import flattened_at
from .workload import Workload


def required_sizes(matmul: MatmulOp, work: Workload) -> dict[str, Integer]:
    """The size along each index, after writing the requirements on those that are dynamic."""
    analysis = IndexAnalysis(cast(func.FuncOp, matmul.parent_op()))
    arrays = matmul.indexed_arrays
    for value in dict.fromkeys(each.value for each in arrays):
        _require_views_inside(analysis, value)
    sizes: dict[str, Integer] = {**matmul.sizes}
    sizes |= _require_agreement(analysis, arrays, work.dynamic)
    if "k" in work.dynamic:
        require(sizes["k"] >= 1, "K >= 1 (the cube cannot sum no terms)")
        if work.accumulator is Element.INT32:
            why = "the chip could saturate a longer sum to int32"
            require(sizes["k"] <= LONGEST_SAFE_SUM, f"K <= {LONGEST_SAFE_SUM} ({why})")
    if work.out.bits == 4 and (last := "m" if work.out_transposed else "n") in work.dynamic:
        require(sizes[last] % 2 == 0, f"{last.upper()} is even (the result has 4 bits)")
    for each in arrays:
        _require_short_pitch(each)
    return sizes


def as_size(value: Integer) -> Integer:
    """Changes nothing where the requirements hold, but shows the lowering the range of a size."""
    return maximum(minimum(value, MAX_SIZE), 0)


def _require_agreement(
    analysis: IndexAnalysis, arrays: Sequence[IndexedArray], dynamic: frozenset[str]
) -> dict[str, Integer]:
    """Each dynamic size is that of the first array with its index. The others have to equal it.

    Sizes that have one name in `ascend.dims` are equal already.
    """
    sizes, known = dict[str, Integer](), dict[str, list[Value]]()
    owners: dict[str, SSAValue] = {}
    for array in arrays:
        axes = range(len(shape_of(array.value)))
        exprs = flattened_at(array.flatten, [analysis.size(array.value, each) for each in axes])
        shape = Matrix.whole(array.value, array.flatten).shape
        for index, size, expr in zip(array.indices, shape, exprs, strict=False):
            if index not in dynamic or expr in known.get(index, ()):
                continue
            if index in known:
                pair = f"{_name_of(array.value)} and {_name_of(owners[index])}"
                message = f"{pair} have one size along {index}" if len(dynamic) > 1 else ""
                require(size == sizes[index], message)
            else:
                is_view = bool(subviews_to(array.value)[1])
                sizes[index], owners[index] = as_size(size) if is_view else size, array.value
            known.setdefault(index, []).append(expr)
    return sizes


def _require_views_inside(analysis: IndexAnalysis, value: SSAValue) -> None:
    """A window is cut off at the edge of its array, which would leave terms out in silence."""
    for view in subviews_to(value)[1]:
        ends = Matrix.whole(view.source).shape
        for axis, (offset, size) in enumerate(zip(offsets_of(view), sizes_of(view), strict=True)):
            start, length = (
                each if isinstance(each, int) else Index(each) for each in (offset, size)
            )
            first, count = analysis.expr(offset), analysis.expr(size)
            rest = analysis.size(view.source, axis) - first - count
            tests = (first, start >= 0), (count, length >= 0), (rest, start + length <= ends[axis])
            for margin, holds in tests:
                if low_of(margin) < 0:
                    require(holds, f"the subview of {_name_of(value)} lies inside axis {axis}")


def _require_short_pitch(array: IndexedArray) -> None:
    """A copy takes the distance between two rows in 32 bits, and one size always fits those."""
    rows = [at for at, each in enumerate(array.indices[:-1]) if each in ("m", "n", "k")]
    root = subviews_to(array.value)[0]
    if not rows or array.is_nz or array.flatten is not None:
        return
    inner = Matrix.whole(root).shape[rows[0] + 1 :]
    pitch: Integer = math.prod(each for each in inner if isinstance(each, int))
    # One factor at a time, so that no condition overflows itself.
    for size in (each for each in inner if not isinstance(each, int)):
        is_one_size, pitch = is_same(pitch, 1), pitch * size
        if not is_one_size:
            require(
                pitch <= MAX_SIZE, f"the rows of {_name_of(root)} are under 2^31 elements apart"
            )


def _name_of(array: SSAValue) -> str:
    root = cast(BlockArgument, subviews_to(array)[0])
    return root.name_hint or f"arg{root.index}"
