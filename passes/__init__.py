"""Passes from IR to IR."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.passes import ModulePass


def _load(module: str, name: str) -> type[ModulePass]:
    return getattr(import_module(module, __name__), name)


def _step(name: str) -> type[ModulePass]:
    return import_module(".lower_tiles", __name__).step_pass(name)


_TILE_STEPS = (
    "check",
    "tails",
    "sums",
    "scales",
    "stage",
    "buffers",
    "memory",
    "unit-flags",
    "sync",
    "select",
)
_STEPS = (
    *(f"ascend-tile-{each}" for each in _TILE_STEPS),
    "ascend-place-settings",
    "ascend-split-cores",
)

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
    **{name: partial(_step, name) for name in _STEPS},
    "ascend-clean-indices": partial(_load, ".lower_tiles", "CleanIndicesPass"),
}
"""Each is loaded on first use: every `xdsl-opt` in the environment reads this table."""
