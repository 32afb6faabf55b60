"""The passes from a tile program to instructions."""

from xdsl.passes import ModulePass

from ..dialect.target.quant import Scales
from .optimize.settings import PlaceSettingsPass
from .select.cores import SplitCoresPass
from .select.selection import SelectInstructionsPass
from .tile.buffering import RotateSlotsPass
from .tile.check import CheckTilesPass
from .tile.planning import PlanMemoryPass
from .tile.scales import FitScalesPass
from .tile.staging import StagePass
from .tile.sums import CheckSumsPass
from .tile.sync import InsertSyncPass
from .tile.tails import CutTailsPass
from .tile.unit_flags import UnitFlagsPass
from .tile.views import FoldViewsPass


def tile_passes(scales: Scales) -> tuple[ModulePass, ...]:
    """The passes in order. The first verifies the input; the result has yet to be verified."""
    return (
        CheckTilesPass(),
        CutTailsPass(trust_input=True),
        FoldViewsPass(trust_input=True),
        CheckSumsPass(trust_input=True),
        FitScalesPass(scales.value, trust_input=True),
        StagePass(trust_input=True),
        RotateSlotsPass(trust_input=True),
        PlanMemoryPass(trust_input=True),
        UnitFlagsPass(trust_input=True),
        InsertSyncPass(trust_input=True),
        SelectInstructionsPass(trust_input=True),
        PlaceSettingsPass(trust_input=True),
        SplitCoresPass(trust_input=True),
    )
