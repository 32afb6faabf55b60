"""The base class of the passes that lower a tile program."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp

from ...dialect.analysis.indices import IndexAnalysis
from ...dialect.diagnostics import Report, pass_report
from ...dialect.kernel import kernels_of
from ...dialect.op_kinds import of_kind
from ...dialect.tiles import TileAccessOp, TileOp
from ..optimize.index_builder import erase_unused_indices
from ..optimize.indices import clean_indices
from ..policy import LoweringPass
from .context import Lowering, ops_in
from .inputs import Prerequisite, require_kernels
from .windows import window_problems


@dataclass(frozen=True)
class TilePass(LoweringPass):
    """Runs `lower` on each kernel that has tile ops, and leaves the others alone.

    The pass first verifies its input, and cleans its indices as `ascend-clean-indices` does.
    """

    needs: ClassVar[tuple[Prerequisite, ...]] = ()
    """The earlier passes that this one cannot do without, in their order."""
    preserves_indices: ClassVar[bool] = False
    """The pass erases no index, and changes no loop and no argument, so its analysis stays true."""

    trust_input: bool = field(default=False, kw_only=True)
    """Skips those first steps, for input that comes straight from the tile pass before. Unused
    indices are then left for `ascend-tile-select` to erase."""

    @abstractmethod
    def lower(self, lowering: Lowering) -> None:
        """Does the pass's work on one kernel."""

    def check_module(self, module: ModuleOp, report: Report) -> None:
        """Stops the pass unless the module is well-formed tiles or instructions."""
        require_kernels(module, self.name, report)

    def check_input(self, lowering: Lowering) -> None:
        """Reports the faults of the input that `lower` could not cope with."""
        for op in lowering.ops(TileAccessOp):
            for problem in window_problems(op):
                lowering.add(op, problem)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.apply_with(op, {})

    def apply_with(self, op: ModuleOp, preserved: dict[func.FuncOp, IndexAnalysis]) -> None:
        """Takes the analyses that the pass before has preserved, and leaves those that it does."""
        with pass_report() as report:
            if not self.trust_input:
                self.check_module(op, report)
            for function in (each.function for each in kernels_of(op)):
                indices = preserved.pop(function, None)
                if not of_kind(TileOp, ops_in(function)):
                    continue
                if not self.trust_input:
                    self._prepare(function, report)
                lowering = Lowering(function, report, indices if self.trust_input else None)
                self.lower(lowering)
                report.raise_if_failed()
                if not self.trust_input:
                    erase_unused_indices(function)
                elif self.preserves_indices:
                    preserved[function] = lowering.indices

    def _prepare(self, function: func.FuncOp, report: Report) -> None:
        self.check_input(Lowering(function, report))
        report.raise_if_failed()
        clean_indices(function)
        for each in self.needs:
            each.require(function, self.name, report)
