"""`ascend-tile-coverage`: whether a tile program covers its outputs, and K exactly once."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects.builtin import UnitAttr

from ....dialect.interface import PARTLY_WRITTEN, set_attribute
from ....dialect.kernel import KernelFunction
from ....dialect.tiles import StoreOp
from ..context import Lowering
from ..tails import TAILS_CUT
from ..tile_pass import TilePass
from ..views import VIEWS_FOLDED
from .depth import depth_findings
from .evaluation import IllegalLaunch, SampleLaunch, TooLong
from .outputs import output_coverage, stores_to
from .terms import SumTrace

_SIZES = (333, 77, 768, 48, 1103)
"""Odd sizes, which no tile divides, and then multiples, for kernels that need them."""


@dataclass(frozen=True)
class CheckCoveragePass(TilePass):
    """Warn of an output that is not all written, of steps along K that overlap or leave a gap,
    and of a bias, ReLU or offset in several parts of a split K.

    The pass runs the index arithmetic on numbers, for a few run-time sizes and a bounded number of
    steps, so each warning has an example and silence proves nothing. It marks an output that may
    be written only in part, even on purpose, with `ascend.partly_written`.
    """

    name = "ascend-tile-coverage"
    needs: ClassVar = (TAILS_CUT, VIEWS_FOLDED)

    def lower(self, lowering: Lowering) -> None:
        kernel = KernelFunction(lowering.function)
        for check in (_check_outputs, _check_depth):
            with suppress(TooLong):
                for launch in _launches(kernel):
                    with suppress(IllegalLaunch):
                        check(lowering, launch)


def _launches(kernel: KernelFunction) -> Generator[SampleLaunch]:
    """All run-time sizes are equal, because those of two arrays often have to be."""
    names = kernel.dynamic_sizes
    for size in _SIZES if names else _SIZES[:1]:
        yield SampleLaunch(kernel, dict.fromkeys(names, size))


def _check_outputs(lowering: Lowering, launch: SampleLaunch) -> None:
    for output in launch.kernel.parameters:
        if stores_to(output.value):
            coverage = output_coverage(launch, output)
            if not coverage.is_whole:
                set_attribute(output.value, PARTLY_WRITTEN, UnitAttr())
            if coverage.warning:
                lowering.add(*coverage.warning)


def _check_depth(lowering: Lowering, launch: SampleLaunch) -> None:
    """A sample of the tiles shows most mistakes. Only a split K needs all of its parts."""
    is_split = any(op.accumulate for op in lowering.ops(StoreOp))
    trace = SumTrace(launch, abridge=True)
    if is_split and not trace.is_exhaustive:
        with suppress(TooLong):
            trace = SumTrace(launch, abridge=False)
    for finding in depth_findings(launch, trace):
        lowering.add(*finding)
