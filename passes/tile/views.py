"""`ascend-tile-views`: turns windows of subviews into windows of the kernel's arguments."""

from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects import memref

from ...dialect.tiles import LoadOp, StoreOp, TileAccessOp, TileWindow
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
    op.move(window.name, array, [lowering.builder.argument(each) for each in starts])
    if isinstance(op, LoadOp | StoreOp) and window.name in ("src", "dst") and len(axes) > 1:
        row_axis = window.rows_last(axes)[-2]
        op.row_axis = None if row_axis == len(starts) - 2 else row_axis
