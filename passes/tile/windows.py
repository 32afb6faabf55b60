"""Checks that each window of a tile op lies in something that the lowering can address."""

from collections.abc import Generator, Sequence

from xdsl.dialects import memref

from ...dialect.analysis.views import kept_axes, steps_of, subviews_to
from ...dialect.diagnostics import Problem
from ...dialect.kernel import shape_of, strides_of
from ...dialect.tiles import AllocOp, LoadOp, StoreOp, TileAccessOp, TileWindow
from .context import BAD_TILE, is_argument


def window_problems(op: TileAccessOp) -> Generator[Problem]:
    windows = op.windows
    for name in ("flatten", "row_axis") if isinstance(op, LoadOp | StoreOp) else ():
        if getattr(op, name) is not None and all(getattr(each, name) is None for each in windows):
            yield BAD_TILE(f"'{name}' is for an array, not for a tile", "leave it out")
    for window in windows:
        yield from _problems(window, is_nz=isinstance(op, LoadOp) and op.nz)


def _problems(window: TileWindow, is_nz: bool) -> Generator[Problem]:
    name, base, origin, flatten, row_axis = window
    root, views = subviews_to(base)
    if not (isinstance(base.owner, AllocOp) if window.is_tile else is_argument(root)):
        fix = "index the argument or a subview of it; for ping-pong, give the tile 'buffers = 2'"
        yield BAD_TILE(f"{name} is neither a kernel's argument nor a tile's allocation", fix)
        return
    rank = 2 if window.is_tile else len(shape_of(base)) - is_nz
    if not window.is_tile:
        is_strided = strides_of(root) is not None
        if (is_nz or flatten is not None) and (views or is_strided):
            message = f"'{'nz' if is_nz else 'flatten'}' cannot be applied to {base.type}"
            yield BAD_TILE(message, "give a whole, contiguous array")
        elif views and rank:
            yield from _view_problems(name, views, is_strided)
    if flatten is not None:
        if not 0 <= flatten <= rank or is_nz:
            message = f"{base.type} cannot be flattened at axis {flatten}"
            yield BAD_TILE(message, "name one of its axes, and do not combine it with nz")
        rank = 2
    if row_axis is not None and (is_nz or flatten is not None or not 0 <= row_axis < rank - 1):
        message = f"the rows of a window of {base.type} cannot run along axis {row_axis}"
        yield BAD_TILE(message, "name an axis before the last, and use neither nz nor flatten")
    if len(origin) != rank or not rank:
        message = f"{name} needs {rank or 'an axis'} to index, but has {len(origin)} indices"
        yield BAD_TILE(message, "write where the window starts on each axis, as in %x[%i, 0]")


def _view_problems(
    name: str, views: Sequence[memref.SubviewOp], is_strided: bool
) -> Generator[Problem]:
    axes = range(rank := len(shape_of(views[0].source)))
    for view in views:
        axes = [axes[each] for each in kept_axes(view)]
    if any(step != 1 for view in views for step in steps_of(view)):
        fix = "take subviews with strides of 1, or give the kernel's argument a strided layout"
        yield BAD_TILE(f"the subview of {name} skips rows or columns", fix)
    elif axes[-1] != rank - 1:
        message = f"the subview of {name} drops the last axis, so its rows are not contiguous"
        yield BAD_TILE(message, "keep that axis, with a size of 1")
    elif is_strided and axes[-2:-1] not in ([], [rank - 2]):
        message = f"the subview of {name} drops an inner axis of a strided argument"
        yield BAD_TILE(message, "drop leading axes only, or make the argument contiguous")
