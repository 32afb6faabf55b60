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
}
"""Each is loaded on first use: every `xdsl-opt` in the environment reads this table."""
