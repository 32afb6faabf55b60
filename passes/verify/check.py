"""Base classes for passes on instructions. Each first checks the structure of its input."""

from abc import abstractmethod
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...dialect import faults
from ...dialect.diagnostics import Report, pass_report
from ...dialect.kernel import KernelFunction, kernels_of
from ...dialect.ops import location_of
from ..policy import LoweringPass
from .ops import Findings, add_findings, check_ops
from .structure import needs_lowering, structure_findings

__all__ = ["Check", "Findings", "InstructionPass", "StructurePass", "has_structure"]


@dataclass(frozen=True)
class Check(ModulePass):
    """A pass that checks kernels without changing what they do. It reports all its errors."""

    @abstractmethod
    def findings(self, module: ModuleOp) -> Findings:
        """The faults in a module whose structure is sound. Operands may be out of range."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            if _is_instruction_level(op, report):
                add_findings(self.findings(op), report)


@dataclass(frozen=True)
class InstructionPass(LoweringPass):
    """A pass that rewrites each kernel, and needs a module that holds only instructions."""

    kernels: tuple[str, ...] | None = field(default=None, kw_only=True)
    """The names of the kernels to rewrite. By default, all are rewritten."""
    trust_input: bool = field(default=False, kw_only=True)
    """Skips the check of the input, for one that comes straight from the pass before."""

    @abstractmethod
    def apply_to_kernel(self, kernel: KernelFunction) -> None:
        """Rewrites one kernel, whose structure has been checked."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            if self.trust_input or _is_instruction_level(op, report):
                for kernel in kernels_of(op):
                    if self.kernels is None or kernel.function.sym_name.data in self.kernels:
                        self.apply_to_kernel(kernel)


def has_structure(module: ModuleOp, report: Report) -> bool:
    """Whether all ops are well-formed and modelled. Reports those that are not."""
    return check_ops(module, report) and not add_findings(structure_findings(module), report)


def _is_instruction_level(module: ModuleOp, report: Report) -> bool:
    # Only the first op of each name can be the first of its level.
    firsts: dict[str, Operation] = {}
    for each in module.walk():
        firsts.setdefault(each.name, each)
    op = next((each for name, each in firsts.items() if name.startswith("linalg.")), None)
    if op is None and not has_structure(module, report):
        return False
    if op := op or next(filter(needs_lowering, firsts.values()), None):
        problem = faults.NOT_MODELLED(f"{op.name} is no instruction", "run ascend-lower first")
        report.add(location_of(op), problem)
    return op is None


@dataclass(frozen=True)
class StructurePass(Check):
    """Check only that the backend and the interpreter can take the module."""

    name = "ascend-verify-structure"

    def findings(self, module: ModuleOp) -> Findings:
        return ()
