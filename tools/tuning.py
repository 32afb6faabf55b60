"""`--tune`: builds the likeliest schedules, and asks the timing model which is the fastest."""

import math
from collections.abc import Callable
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from ..dialect.diagnostics import Report, collecting
from ..dialect.kernel import KernelFunction
from ..interpreter.timing import estimate
from ..passes.lower.matmul import write_tiles
from ..passes.lower.pipeline import lower_tiles
from ..passes.lower.product import Product
from ..passes.lower.schedule import Schedule
from ..passes.lower.search import LIKELY_ROWS, ranked_schedules
from .options import Options

_TILES = 8
_FOR_EACH_TILE = 3


def fastest_schedule(
    read: Callable[[], tuple[ModuleOp, list[Product]]], place: int, options: Options
) -> Schedule:
    """For the product at `place` among those that `read` gives."""

    def cost(schedule: Schedule) -> float:
        with collecting(Report()):
            module, products = read()
            write_tiles(products[place], schedule)
            lower_tiles(module, options.scales)
            kernel = KernelFunction(products[place].kernel)
            sizes = [dict.fromkeys(kernel.dynamic_sizes, each) for each in LIKELY_ROWS]
            runs = sizes if kernel.dynamic_sizes else sizes[:1]
            return math.prod(estimate(kernel, each).microseconds for each in runs)

    pinned = options.schedule or Schedule()
    with collecting(Report()):
        product = read()[1][place]
        default = next(ranked_schedules(product, pinned))
        by_tile: dict[object, list[Schedule]] = {}
        for each in ranked_schedules(product, pinned, _TILES):
            by_tile.setdefault(each.tile, []).append(each)
    candidates = [default, *(each for group in by_tile.values() for each in group[:_FOR_EACH_TILE])]
    best = min(dict.fromkeys(candidates), key=cost)
    if pinned.order or product.tiling or KernelFunction(product.kernel).dynamic_sizes:
        return best
    return min(
        [best, *(replace(best, order=e) for e in ("rows", "columns", "bands") if e != best.order)],
        key=cost,
    )
