"""Passes from IR to IR."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.passes import ModulePass


def _load(module: str, name: str) -> type[ModulePass]:
    return getattr(import_module(module, __name__), name)


PASSES: dict[str, Callable[[], type[ModulePass]]] = {
    "ascend-verify": partial(_load, ".verify", "VerifyPass"),
    "ascend-verify-structure": partial(_load, ".verify.check", "StructurePass"),
    "ascend-verify-target": partial(_load, ".verify.target", "TargetPass"),
    "ascend-verify-placement": partial(_load, ".verify.placement", "PlacementPass"),
    "ascend-verify-pairing": partial(_load, ".verify.properties", "PairingPass"),
    "ascend-verify-sync": partial(_load, ".verify.properties", "SyncPass"),
    "ascend-verify-memory": partial(_load, ".verify.properties", "MemoryPass"),
    "ascend-lower": partial(_load, ".pipeline", "LowerPass"),
    "ascend-match": partial(_load, ".match", "MatchPass"),
    "ascend-schedule": partial(_load, ".schedule", "SchedulePass"),
    "ascend-tile": partial(_load, ".tile.matmul", "TileMatmulPass"),
    "ascend-match-linalg": partial(_load, ".pipeline", "LinalgToTilesPass"),
    "ascend-tile-check": partial(_load, ".tile.check", "CheckTilesPass"),
    "ascend-tile-clamps": partial(_load, ".tile.clamps", "ClampIndicesPass"),
    "ascend-tile-tails": partial(_load, ".tile.tails", "CutTailsPass"),
    "ascend-tile-views": partial(_load, ".tile.views", "FoldViewsPass"),
    "ascend-tile-sums": partial(_load, ".tile.sums", "CheckSumsPass"),
    "ascend-tile-coverage": partial(_load, ".tile.coverage", "CheckCoveragePass"),
    "ascend-tile-scales": partial(_load, ".tile.scales", "FitScalesPass"),
    "ascend-tile-stage": partial(_load, ".tile.staging", "StagePass"),
    "ascend-tile-halves": partial(_load, ".tile.halves", "SplitRowsPass"),
    "ascend-tile-buffers": partial(_load, ".tile.buffering", "RotateSlotsPass"),
    "ascend-tile-memory": partial(_load, ".tile.planning", "PlanMemoryPass"),
    "ascend-tile-unit-flags": partial(_load, ".tile.unit_flags", "UnitFlagsPass"),
    "ascend-tile-sync": partial(_load, ".tile.sync", "InsertSyncPass"),
    "ascend-tile-select": partial(_load, ".select.selection", "SelectInstructionsPass"),
    "ascend-place-settings": partial(_load, ".optimize.settings", "PlaceSettingsPass"),
    "ascend-split-cores": partial(_load, ".select.cores", "SplitCoresPass"),
    "ascend-clean-indices": partial(_load, ".optimize.indices", "CleanIndicesPass"),
}
"""Each is loaded on first use: every `xdsl-opt` in the environment reads this table."""
