"""Tuning: builds the likeliest schedules, and asks the timing model which is the fastest."""

import math
from collections.abc import Iterable
from typing import cast

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ...dialect.analysis.views import subviews_to
from ...dialect.diagnostics import CompileError, Report, collecting
from ...dialect.kernel import KernelFunction, kernels_of
from ...dialect.matmul import MatmulOp
from ...dialect.matmul.attributes import ScheduleAttr
from ...dialect.matmul.layouts import GROUP
from ...dialect.matmul.scales import scale_count
from ...dialect.schedule import CompleteSchedule
from ...dialect.target.quant import Scales
from ...interpreter.progress import showing_progress, stage
from ...interpreter.timing.from_ir import estimate
from ..lower_tiles import tile_passes
from ..tile.matmul import TileMatmulPass
from .pins import as_built
from .search import Search, handicap

_STARTS = 12
_FINALISTS = 2
_BUFFERINGS = 6
"""How many lengths of a load, with their numbers of slots, are built for each finalist."""


def fastest_schedule(matmul: MatmulOp, search: Search, scales: Scales) -> CompleteSchedule:
    """The default schedule, unless the timing model finds a faster one."""
    default = search.ranked()[0]
    times: dict[CompleteSchedule, float] = {}

    def time_of(schedule: CompleteSchedule) -> float:
        if (built := as_built(search.work, schedule)) not in times:
            times[built] = _estimate(matmul, built, search.work.likely_sizes, scales)
            best = min(times.values())
            progress.label = f"tuning: {len(times)} tried, the best at an estimated {best:.1f} us"
        return times[built]

    def score(schedule: CompleteSchedule) -> float:
        return time_of(schedule) + handicap(schedule)

    def fastest(schedules: Iterable[CompleteSchedule]) -> CompleteSchedule:
        return min(schedules, key=score)

    with showing_progress(), stage("tuning") as progress:
        starts = sorted(dict.fromkeys([default, *search.ranked(_STARTS)]), key=score)
        finalists = (
            fastest([each, *sorted(search.bufferings(each), key=search.cost)[:_BUFFERINGS]])
            for each in starts[:_FINALISTS]
        )
        best = fastest(finalists)
        best = fastest([default, best, *search.tile_orders(best)])
        # The handicap may favour a schedule that is slower than the default.
        return search.settle(min(default, best, key=time_of))


def _estimate(
    matmul: MatmulOp, schedule: CompleteSchedule, likely_sizes: list[dict[str, int]], scales: Scales
) -> float:
    """The microseconds of a copy of the matmul's kernel, lowered with this schedule.

    With run-time sizes, it is their geometric mean over the likely sizes.
    """
    function, outer = (
        cast(Operation, matmul.parent_op()),
        cast(ModuleOp, matmul.get_toplevel_object()),
    )
    module = ModuleOp([function.clone()], dict(outer.attributes))
    copy = next(op for op in module.walk() if isinstance(op, MatmulOp))
    copy.schedule = ScheduleAttr(schedule.as_pins())
    launches = [_by_name(copy, each) for each in likely_sizes]
    try:
        with collecting(Report()):
            for each in (TileMatmulPass(), *tile_passes(scales, is_generated=True)):
                each.apply(Context(), module)
            (kernel,) = kernels_of(module)
            times = [estimate(kernel, each).microseconds for each in launches]
    except CompileError:
        # If all fail, the default wins, and compiling it reports why.
        return math.inf
    return math.prod(times) ** (1 / len(times))


def _by_name(matmul: MatmulOp, sizes: dict[str, int]) -> dict[str, object]:
    """The kernel's run-time sizes for a launch with these sizes along the matmul's indices.

    With groups, the size along `m` is that of each, and their counts are named too.
    """
    kernel = KernelFunction(cast(func.FuncOp, matmul.parent_op()))
    shapes = {cast(SSAValue, each.value): each.shape for each in kernel.parameters}
    found: dict[str, object] = dict.fromkeys(kernel.dynamic_sizes, max(sizes.values(), default=1))
    if matmul.groups is not None:
        rows, count = sizes["m"], matmul.outer_sizes[GROUP]
        ends = [rows * (group + 1) for group in range(count)]
        counts = subviews_to(matmul.groups)[0]
        name = next(each.name for each in kernel.parameters if each.value is counts)
        is_whole = counts is matmul.groups
        found[name] = ends if matmul.group_ends is not None and is_whole else rows
        sizes = sizes | {"m": ends[-1]}
    if "k" in sizes:
        sizes = sizes | {"scales": scale_count(sizes["k"]), "pairs": scale_count(sizes["k"]) // 2}
    for array in matmul.indexed_arrays:
        if array.flatten is None:
            pairs = zip(shapes.get(subviews_to(array.value)[0], ()), array.counted, strict=False)
            found |= {
                e: sizes[index] for e, index in pairs if isinstance(e, str) and index in sizes
            }
    return found
