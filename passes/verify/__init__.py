"""The checks that a program passes before anything is emitted or run."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from ...dialect.diagnostics import Kind
from .check import Findings
from .placement import PlacementPass
from .properties import ProofPass
from .target import TargetPass


@dataclass(frozen=True)
class VerifyPass(ProofPass):
    """Run every check, and report all that they find."""

    name = "ascend-verify"

    def findings(self, module: ModuleOp) -> Findings:
        yield from TargetPass().findings(module)
        yield from PlacementPass().findings(module)
        yield from self.proofs(module, set(Kind.catalogue.values()))
