"""What the checking passes share: each runs only on sound structure."""

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialect import faults
from ...dialect.diagnostics import Report, pass_report
from ...dialect.tiles import TileOp
from .ops import Findings, add_findings, check_ops
from .structure import structure_findings

__all__ = ["Check", "Findings", "StructurePass", "has_structure"]


@dataclass(frozen=True)
class Check(ModulePass):
    """A pass that leaves what a kernel does alone. It fails after reporting all its errors."""

    @abstractmethod
    def findings(self, module: ModuleOp) -> Findings:
        """May rely on the structure, but not on operands being in range."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            if has_structure(op, report) and not add_findings(_tiles(op), report):
                add_findings(self.findings(op), report)


def has_structure(module: ModuleOp, report: Report) -> bool:
    return check_ops(module, report) and not add_findings(structure_findings(module), report)


def _tiles(module: ModuleOp) -> Findings:
    for op in (each for each in module.walk() if isinstance(each, TileOp)):
        yield op, faults.NOT_MODELLED(f"{op.name} is no instruction", "run ascend-lower first")
        return


@dataclass(frozen=True)
class StructurePass(Check):
    """Check only that the backend and the interpreter can take the module."""

    name = "ascend-verify-structure"

    def findings(self, module: ModuleOp) -> Findings:
        return ()
