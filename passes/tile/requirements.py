"""Requirements on run-time sizes that any op on whole arrays needs, before it can be tiled."""

import math
from collections.abc import Iterable, Sequence
from typing import cast

from xdsl.ir import BlockArgument, SSAValue

from ...dialect.analysis.affine import low_of
from ...dialect.analysis.indices import IndexAnalysis
from ...dialect.analysis.views import kept_axes, offsets_of, sizes_of, subviews_to
from ...dialect.builder import Matrix, minimum, require
from ...dialect.builder.scalars import Index, Integer, is_same, maximum
from ...dialect.kernel import MAX_SIZE


def require_views_inside(analysis: IndexAnalysis, arrays: Iterable[SSAValue]) -> None:
    """A window is cut off at the edge of its array, which would leave elements out in silence."""
    for view in dict.fromkeys(view for each in arrays for view in subviews_to(each)[1]):
        ends, name = Matrix.whole(view.source).shape, argument_name(view.source)
        for axis, (offset, size) in enumerate(zip(offsets_of(view), sizes_of(view), strict=True)):
            start, length = (e if isinstance(e, int) else Index(e) for e in (offset, size))
            first, count = analysis.expr(offset), analysis.expr(size)
            rest = analysis.size(view.source, axis) - first - count
            tests = (first, start >= 0), (count, length >= 0), (rest, length <= ends[axis] - start)
            for margin, holds in tests:
                if low_of(margin) < 0:
                    require(holds, f"the subview of {name} lies inside axis {axis}")


def require_short_pitch(array: SSAValue, axis: int) -> None:
    """A copy takes its step along an axis in as few as 32 bits, which one size always fits."""
    root, views = subviews_to(array)
    for view in reversed(views):
        axis = kept_axes(view)[axis]
    message = f"the entries of axis {axis} of {argument_name(root)} are under 2^31 elements apart"
    require_small_product(Matrix.whole(root).shape[axis + 1 :], message)


def require_small_product(sizes: Sequence[Integer], message: str) -> None:
    """Keeps a product under 2^31 one factor at a time, so that no condition overflows itself."""
    total: Integer = math.prod(each for each in sizes if isinstance(each, int))
    for size in (each for each in sizes if not isinstance(each, int)):
        is_one_size, total = is_same(total, 1), total * size
        if not is_one_size:
            require(total <= MAX_SIZE, message)


def as_size(value: Integer) -> Integer:
    """Changes nothing where the requirements hold, but shows the lowering the range of a size."""
    return maximum(minimum(value, MAX_SIZE), 0)


def argument_name(array: SSAValue) -> str:
    """The name of the kernel's argument that `array` is, or is a view of."""
    root = cast(BlockArgument, subviews_to(array)[0])
    return root.name_hint or f"arg{root.index}"
