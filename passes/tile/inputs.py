"""What the tile passes need of their input, and the error that names the pass to run first."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialect.diagnostics import Kind, Report, Severity
from ...dialect.hardware_op import NeedsLowering
from ...dialect.ops import location_of
from ...dialect.tiles import TileOp
from ..verify.check import has_structure
from ..verify.ops import add_findings, check_ops
from ..verify.target import part_findings

TOO_EARLY = Kind("pass-order", Severity.ERROR, "A pass ran before one whose results it needs.")


@dataclass(frozen=True)
class Prerequisite:
    """The work of an earlier pass, as it shows in the IR."""

    pass_name: str
    result: str
    is_missing_at: Callable[[Operation], object]

    def require(self, holder: ModuleOp | func.FuncOp, user: str, report: Report) -> None:
        """Stops the pass named `user` at the first op that lacks that work."""
        for op in filter(self.is_missing_at, holder.walk()):
            fix = f"run {self.pass_name} first, or ascend-lower for all the steps"
            report.add(location_of(op), TOO_EARLY(f"{user} needs {self.result}", fix))
            report.raise_if_failed()


_MATCHED = Prerequisite(
    "ascend-match-linalg",
    "a tile program, not linalg",
    lambda op: op.name.startswith(("linalg.", "tensor.")),
)
_TILED = Prerequisite(
    "ascend-tile",
    "a tile program, not ops on whole arrays",
    lambda op: not isinstance(op, TileOp) and op.has_trait(NeedsLowering),
)


def require_kernels(module: ModuleOp, user: str, report: Report) -> None:
    """Stops the pass named `user` unless the module is well-formed tiles or instructions."""
    names = {op.name: op for op in module.walk()}
    for each in (_MATCHED, _TILED):
        if any(map(each.is_missing_at, names.values())):
            each.require(module, user, report)
    require_structure(module, report)


def require_structure(module: ModuleOp, report: Report) -> None:
    """Stops a pass unless all ops are well-formed and modelled, at whichever level.

    Affine ops are expanded on the way, so that no later check or pass has to know them.
    """
    if any(op.name.startswith("affine.") for op in module.walk()) and check_ops(module, report):
        from xdsl.pattern_rewriter import PatternRewriteWalker

        from ..optimize.affine_ops import ExpandAffineOp

        PatternRewriteWalker(ExpandAffineOp(), apply_recursively=False).rewrite_module(module)
    if has_structure(module, report):
        add_findings(part_findings(module), report)
    report.raise_if_failed()
