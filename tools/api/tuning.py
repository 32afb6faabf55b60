"""`--tune`: builds the likeliest schedules, and asks the timing model which is the fastest."""

import math
from collections.abc import Callable, Iterable

from xdsl.dialects.builtin import ModuleOp

from ...dialect.diagnostics import CompileError, Report, collecting
from ...dialect.kernel import KernelFunction
from ...interpreter.progress import showing_progress, stage
from ...interpreter.timing.from_ir import estimate
from ...passes.pipeline import lower_tiles
from ...passes.schedule.pins import as_built
from ...passes.schedule.product import Product
from ...passes.schedule.schedule import Plan
from ...passes.schedule.search import Search, handicap
from ...passes.tile.matmul import write_tiles
from .options import Options

Read = Callable[[], tuple[ModuleOp, list[Product]]]

_STARTS = 12
_FINALISTS = 2
_PIPELINES = 6
"""For each finalist."""


def fastest_plan(search: Search, read: Read, place: int, options: Options) -> Plan:
    """For the product at `place` among those that each `read` gives anew.

    The default is tried first, and only a faster plan replaces it.
    """
    default = search.ranked()[0]
    times: dict[Plan, float] = {}

    def time_of(plan: Plan) -> float:
        if (built := as_built(search.work, plan)) not in times:
            times[built] = _estimate(read, place, search, built, options)
            best = min(times.values())
            progress.label = f"tuning: {len(times)} tried, the best at an estimated {best:.1f} us"
        return times[built]

    def score(plan: Plan) -> float:
        return time_of(plan) + handicap(plan)

    def fastest(plans: Iterable[Plan]) -> Plan:
        return min(plans, key=score)

    with showing_progress(), stage("tuning") as progress:
        starts = sorted(dict.fromkeys([default, *search.ranked(_STARTS)]), key=score)
        finalists = (
            fastest([each, *sorted(search.pipelines(each), key=search.cost)[:_PIPELINES]])
            for each in starts[:_FINALISTS]
        )
        best = fastest(finalists)
        best = fastest([default, best, *search.dealings(best)])
        # The handicap may favour a plan that is slower than the default.
        return search.settle(min(default, best, key=time_of))


def _estimate(read: Read, place: int, search: Search, plan: Plan, options: Options) -> float:
    """Microseconds; with a run-time size, their geometric mean over the likely sizes."""
    try:
        with collecting(Report()):
            module, products = read()
            write_tiles(products[place], plan)
            lower_tiles(module, options.scales)
            kernel = KernelFunction(products[place].kernel)
            sizes = [dict.fromkeys(kernel.dynamic_sizes, e) for e in search.work.likely_sizes]
            times = [estimate(kernel, each).microseconds for each in sizes or [{}]]
    except CompileError:
        # If all fail, the default wins, and compiling it reports why.
        return math.inf
    return math.prod(times) ** (1 / len(times))
