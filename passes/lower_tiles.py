"""The steps from a tile program to instructions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialect.diagnostics import Report, pass_report
from ..dialect.kernel import KernelFunction, kernels_of
from ..dialect.target.quant import Scales
from ..dialect.tiles import TileOp
from .optimize.indices import Indices
from .optimize.settings import PlaceSettingsPass
from .select.cores import SplitCoresPass
from .select.selection import select_instructions
from .tile.buffering import rotate_slots
from .tile.check import check_tiles
from .tile.context import Lowering
from .tile.planning import plan_memory
from .tile.scales import fit_scales
from .tile.staging import stage
from .tile.sums import check_sums
from .tile.sync import insert_sync
from .tile.tails import cut_tails
from .tile.unit_flags import use_unit_flags
from .verify.check import has_structure
from .verify.ops import add_findings
from .verify.target import part_findings

Step = Callable[[Lowering], None]

STEPS: dict[str, Step] = {
    "ascend-tile-check": check_tiles,
    "ascend-tile-tails": cut_tails,
    "ascend-tile-sums": check_sums,
    "ascend-tile-scales": fit_scales,
    "ascend-tile-stage": stage,
    "ascend-tile-buffers": rotate_slots,
    "ascend-tile-memory": plan_memory,
    "ascend-tile-unit-flags": use_unit_flags,
    "ascend-tile-sync": insert_sync,
    "ascend-tile-select": select_instructions,
    "ascend-place-settings": lambda lowering: PlaceSettingsPass().apply_to_kernel(
        KernelFunction(lowering.function)
    ),
    "ascend-split-cores": lambda lowering: (
        lowering.clean_indices()
        or SplitCoresPass().apply_to_kernel(KernelFunction(lowering.function))
    ),
}


def lower_tiles(module: ModuleOp, scales: Scales) -> None:
    """The instructions have yet to be verified."""
    with pass_report() as report:
        for function in _kernels(module, report):
            if any(isinstance(op, TileOp) for op in function.walk()):
                _run(function, scales, report, *STEPS.values())


def _kernels(module: ModuleOp, report: Report) -> list[func.FuncOp]:
    if has_structure(module, report):
        add_findings(part_findings(module), report)
    report.raise_if_failed()
    return [each.function for each in kernels_of(module)]


def _run(function: func.FuncOp, scales: Scales, report: Report, *steps: Step) -> None:
    lowering = Lowering(function, scales, report)
    for step in steps:
        step(lowering)
        report.raise_if_failed()
    lowering.clean_indices()


@dataclass(frozen=True)
class WithPolicy(ModulePass):
    scales: Literal["nearest", "truncate", "exact"] = "nearest"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            for function in _kernels(op, report):
                _run(function, Scales(self.scales), report, STEPS[self.name])


def step_pass(name: str) -> type[ModulePass]:
    return type("StepPass", (WithPolicy,), {"name": name})


@dataclass(frozen=True)
class CleanIndicesPass(ModulePass):
    """Fold index arithmetic, compute each value once, and move it out of the loops."""

    name = "ascend-clean-indices"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            for function in _kernels(op, report):
                Indices(function).sweep()


def tile_passes(scales: Scales) -> tuple[ModulePass, ...]:
    """The passes from a tile program to instructions, in order."""
    return (_LowerTilesPass(scales.value),)


@dataclass(frozen=True)
class _LowerTilesPass(WithPolicy):
    name = "ascend-lower-tiles"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        lower_tiles(op, Scales(self.scales))
