"""`--tune`: builds the likeliest schedules, and asks the timing model which is the fastest."""

import math
import sys
import time
from collections.abc import Callable, Iterable

from xdsl.dialects.builtin import ModuleOp

from ..dialect.diagnostics import CompileError, Report, collecting
from ..dialect.kernel import KernelFunction
from ..interpreter.timing.from_ir import estimate
from ..passes.lower.matmul import write_tiles
from ..passes.lower.pins import as_built
from ..passes.lower.pipeline import lower_tiles
from ..passes.lower.product import Product
from ..passes.lower.schedule import Plan
from ..passes.lower.search import Search
from .options import Options

Read = Callable[[], tuple[ModuleOp, list[Product]]]

_STARTS = 12
_FINALISTS = 2
_PIPELINES = 6
"""For each finalist."""
_QUIET_SECONDS = 2.0


def fastest_plan(search: Search, read: Read, place: int, options: Options) -> Plan:
    """For the product at `place` among those that each `read` gives anew.

    The default is tried first, and only a faster plan replaces it.
    """
    default = search.ranked()[0]
    times: dict[Plan, float] = {}
    progress = _Progress()

    def time_of(plan: Plan) -> float:
        if (built := as_built(search.work, plan)) not in times:
            times[built] = _estimate(read, place, search, built, options)
            progress.show(len(times), min(times.values()))
        return times[built]

    def fastest(plans: Iterable[Plan]) -> Plan:
        return min(plans, key=time_of)

    try:
        starts = sorted(dict.fromkeys([default, *search.ranked(_STARTS)]), key=time_of)
        finalists = (
            fastest([each, *sorted(search.pipelines(each), key=search.cost)[:_PIPELINES]])
            for each in starts[:_FINALISTS]
        )
        best = fastest(finalists)
        return search.settle(fastest([default, best, *search.dealings(best)]))
    finally:
        progress.clear()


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


class _Progress:
    """One line on a terminal, once the search has taken a while."""

    def __init__(self) -> None:
        self._due, self._line = time.monotonic() + _QUIET_SECONDS, ""

    def show(self, tried: int, best: float) -> None:
        if time.monotonic() >= self._due and sys.stderr.isatty():
            self.clear()
            self._line = f"tuning: {tried} schedules tried, the best at an estimated {best:.1f} us"
            print(self._line, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._line:
            print(f"\r{' ' * len(self._line)}\r", end="", file=sys.stderr, flush=True)
