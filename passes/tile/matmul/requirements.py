"""What a matmul's launcher has to check about the sizes that are known only at run time."""

import math
from collections.abc import Sequence
from typing import cast

from xdsl.dialects import func
from xdsl.ir import BlockArgument, SSAValue

from ....dialect.analysis.affine import Value, high_of, low_of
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
        for at, (index, size, expr) in enumerate(zip(array.indices, shape, exprs, strict=False)):
            if index not in dynamic or expr in known.get(index, ()):
                continue
            if index in known:
                pair = f"{_name_of(array.value)} and {_name_of(owners[index])}"
                message = f"{pair} have one size along {index}" if len(dynamic) > 1 else ""
                require(size == sizes[index], message)
            else:
                # Rows that are the only run-time size are multiplied by no other count.
                is_product = high_of(expr) > MAX_SIZE and dynamic != {"m"}
                if is_product and array.flatten is not None:
                    axes = Matrix.whole(array.value).shape
                    factors = axes[array.flatten :] if at else axes[: array.flatten]
                    _require_small_product(factors, f"{index.upper()} is under 2^31")
                is_bounded = not (is_product or subviews_to(array.value)[1])
                sizes[index], owners[index] = size if is_bounded else as_size(size), array.value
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
            tests = (first, start >= 0), (count, length >= 0), (rest, length <= ends[axis] - start)
            for margin, holds in tests:
                if low_of(margin) < 0:
                    require(holds, f"the subview of {_name_of(value)} lies inside axis {axis}")


def _require_short_pitch(array: IndexedArray) -> None:
    """A copy takes the distance between two rows in 32 bits, and one size always fits those."""
    rows = [at for at, each in enumerate(array.indices[:-1]) if each in ("m", "n", "k")]
    root = subviews_to(array.value)[0]
    if not rows or array.is_nz or array.flatten is not None:
        return
    message = f"the rows of {_name_of(root)} are under 2^31 elements apart"
    _require_small_product(Matrix.whole(root).shape[rows[0] + 1 :], message)


def _require_small_product(sizes: Sequence[Integer], message: str) -> None:
    """Bounds it one factor at a time, so that no condition overflows itself."""
    total: Integer = math.prod(each for each in sizes if isinstance(each, int))
    for size in (each for each in sizes if not isinstance(each, int)):
        is_one_size, total = is_same(total, 1), total * size
        if not is_one_size:
            require(total <= MAX_SIZE, message)


def _name_of(array: SSAValue) -> str:
    root = cast(BlockArgument, subviews_to(array)[0])
    return root.name_hint or f"arg{root.index}"
