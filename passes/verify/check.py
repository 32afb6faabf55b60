"""What the checking passes share: each runs only on sound structure."""

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialect.diagnostics import pass_report
from .ops import Findings, add_findings, check_ops
from .structure import structure_findings

__all__ = ["Check", "Findings", "StructurePass"]


@dataclass(frozen=True)
class Check(ModulePass):
    """A pass that changes nothing, and fails once it has reported all its errors."""

    @abstractmethod
    def findings(self, module: ModuleOp) -> Findings:
        """May rely on the structure, but not on operands being in range."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            if check_ops(op, report) and not add_findings(structure_findings(op), report):
                add_findings(self.findings(op), report)


@dataclass(frozen=True)
class StructurePass(Check):
    """Check only that the backend and the interpreter can take the module."""

    name = "ascend-verify-structure"

    def findings(self, module: ModuleOp) -> Findings:
        return ()
