"""The lowering as a whole, and each of its steps as a pass of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialect.diagnostics import Report, pass_report
from ...dialect.kernel import KernelFunction, kernels_of
from ...dialect.quant import Scales
from ...dialect.tiles import TileOp
from ..optimize.indices import Indices
from ..optimize.settings import place_settings
from ..verify import VerifyPass
from ..verify.check import has_structure
from ..verify.ops import add_findings
from ..verify.target import part_findings
from . import Level, level_of
from .buffering import rotate_slots
from .check import check_tiles
from .context import Lowering
from .cores import split_cores
from .matmul import write_tiles
from .planning import plan_memory
from .product import Product
from .scales import fit_scales
from .selection import select_instructions
from .staging import stage
from .sums import check_sums
from .sync import insert_sync
from .tails import cut_tails
from .unit_flags import use_unit_flags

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
    "ascend-place-settings": lambda lowering: place_settings(KernelFunction(lowering.function)),
    "ascend-split-cores": split_cores,
}


def products_in(module: ModuleOp, scales: Scales) -> list[Product]:
    """Replaces each function in linalg by an empty kernel, and says what that has to do."""
    with pass_report() as report:
        add_findings(part_findings(module), report)
    if level_of(module) is not Level.LINALG:
        return []
    from ..match import products  # Tile programs do without it.

    return products(module, scales)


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
class _WithPolicy(ModulePass):
    scales: Literal["nearest", "truncate", "exact"] = "nearest"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            for function in _kernels(op, report):
                _run(function, Scales(self.scales), report, STEPS[self.name])


def step_pass(name: str) -> type[ModulePass]:
    return type("StepPass", (_WithPolicy,), {"name": name})


@dataclass(frozen=True)
class LowerPass(_WithPolicy):
    """Lower linalg and tile programs to instructions, and verify those."""

    name: ClassVar[str] = "ascend-lower"

    allow_unproved: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        MatchPass(self.scales).apply(ctx, op)
        lower_tiles(op, Scales(self.scales))
        VerifyPass(self.allow_unproved).apply(ctx, op)


@dataclass(frozen=True)
class MatchPass(_WithPolicy):
    """Turn each function in linalg into a tile program."""

    name: ClassVar[str] = "ascend-match-linalg"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for product in products_in(op, Scales(self.scales)):
            write_tiles(product)


@dataclass(frozen=True)
class CleanIndicesPass(ModulePass):
    """Fold index arithmetic, compute each value once, and move it out of the loops."""

    name = "ascend-clean-indices"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            for function in _kernels(op, report):
                Indices(function).sweep()
