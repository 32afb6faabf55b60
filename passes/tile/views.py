"""`ascend-tile-views`: turns windows of subviews into windows of the kernel's arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects import memref

from ...dialect.analysis.affine import Value
from ...dialect.tiles import Index, LoadOp, MmadOp, StoreOp, TileAccessOp, TileWindow
from ..optimize.index_builder import erase_unused_indices
from .context import Lowering
from .inputs import Prerequisite
from .tails import TAILS_CUT
from .tile_pass import TilePass


def _is_view(window: TileWindow) -> bool:
    return isinstance(window.base.owner, memref.SubviewOp | memref.CastOp)


@dataclass(frozen=True)
class FoldViewsPass(TilePass):
    """Add the offsets of each `memref.subview` to the origins of the windows in it.

    A view's sizes matter only for where windows end. `ascend-tile-tails` has recorded that in each
    op's `rows` and `columns`, so the views can go.
    """

    name = "ascend-tile-views"
    needs: ClassVar = (TAILS_CUT,)

    def lower(self, lowering: Lowering) -> None:
        ops = lowering.ops(TileAccessOp)
        if views := [(op, each) for op in ops for each in op.windows if _is_view(each)]:
            for op, window in views:
                _fold(lowering, op, window)
            erase_unused_indices(lowering.function)


VIEWS_FOLDED = Prerequisite(
    FoldViewsPass.name,
    "windows of arguments, not of subviews",
    lambda op: isinstance(op, TileAccessOp) and any(map(_is_view, op.windows)),
)


def _fold(lowering: Lowering, op: TileAccessOp, window: TileWindow) -> None:
    array, starts, axes, _ = lowering.view(window.base)
    for axis, index in zip(axes, window.origin, strict=True):
        starts[axis] += lowering.indices.expr(index)
    flatten = None
    # With an axis dropped between the rows and the columns, the matrix is in the flattened array.
    if window.name in ("src", "dst") and len(axes) > 1 and axes[-2] != len(starts) - 2:
        flatten, sizes = axes[-2] + 1, lowering.shape(array)
        parts = slice(flatten), slice(flatten, None)
        starts = [_linear(starts[each], sizes[each]) for each in parts]
    origin: list[Index] = [lowering.builder.argument(each) for each in starts]
    match op, window.name:
        case LoadOp(), _:
            op.src, op.origin, op.flatten = array, origin, flatten
        case MmadOp(), _:
            op.bias, op.bias_origin = array, origin
        case StoreOp(), "dst":
            op.dst, op.origin, op.flatten = array, origin, flatten
        case StoreOp(), _:
            op.scale, op.scale_origin = array, origin
        case _:
            raise NotImplementedError(op.name)


def _linear(indices: Sequence[Value], sizes: Sequence[Value]) -> Value:
    """The position of an element among those of a row-major array."""
    position: Value = 0
    for index, size in zip(indices, sizes, strict=True):
        position = position * size + index
    return position
