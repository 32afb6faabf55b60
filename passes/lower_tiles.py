"""The passes from a tile program to instructions."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialect.analysis.indices import IndexAnalysis
from ..dialect.kernel import kernels_of
from ..dialect.target.quant import Scales
from .levels import Level, level_of
from .optimize.settings import PlaceSettingsPass
from .select.cores import SplitCoresPass
from .select.selection import SelectInstructionsPass
from .tile.buffering import RotateSlotsPass
from .tile.check import CheckTilesPass
from .tile.clamps import ClampIndicesPass
from .tile.coverage import CheckCoveragePass
from .tile.halves import SplitRowsPass
from .tile.planning import PlanMemoryPass
from .tile.scales import FitScalesPass
from .tile.staging import StagePass
from .tile.sums import CheckSumsPass
from .tile.sync import InsertSyncPass
from .tile.tails import CutTailsPass
from .tile.tile_pass import TilePass
from .tile.unit_flags import UnitFlagsPass
from .tile.views import FoldViewsPass


@dataclass(frozen=True)
class TileSequence(ModulePass):
    """Runs passes in turn. One that preserves its analysis of indices lends it to the next."""

    name = "ascend-tile-sequence"

    passes: tuple[ModulePass, ...]

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        preserved: dict[func.FuncOp, IndexAnalysis] = {}
        for each in self.passes:
            if isinstance(each, TilePass):
                each.apply_with(op, preserved)
            else:
                preserved.clear()
                each.apply(ctx, op)


def tile_kernels(module: ModuleOp) -> tuple[str, ...]:
    """The names of the kernels that are tile programs."""
    functions = (each.function for each in kernels_of(module))
    return tuple(each.sym_name.data for each in functions if level_of(each) is Level.TILES)


def tile_passes(
    scales: Scales, kernels: tuple[str, ...] | None = None, *, is_generated: bool = False
) -> tuple[ModulePass, ...]:
    """The passes in order. The first verifies the input; the result has yet to be verified.

    The last steps would rewrite hand-written instructions too, unless `kernels` leaves those out.
    A program that `is_generated`, by `ascend-tile`, needs no search for its author's mistakes.
    """
    return (
        CheckTilesPass(is_generated),
        ClampIndicesPass(trust_input=True),
        CutTailsPass(trust_input=True),
        FoldViewsPass(trust_input=True),
        CheckSumsPass(trust_input=True),
        *(() if is_generated else (CheckCoveragePass(trust_input=True),)),
        FitScalesPass(scales=scales.value, trust_input=True),
        StagePass(trust_input=True),
        SplitRowsPass(trust_input=True),
        RotateSlotsPass(trust_input=True),
        PlanMemoryPass(trust_input=True),
        UnitFlagsPass(trust_input=True),
        InsertSyncPass(trust_input=True),
        SelectInstructionsPass(trust_input=True),
        PlaceSettingsPass(kernels=kernels, trust_input=True),
        SplitCoresPass(kernels=kernels, trust_input=True),
    )
