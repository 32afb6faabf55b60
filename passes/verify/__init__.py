"""The checks that a program passes before anything is emitted or run."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from .check import Check, Findings
from .placement import PlacementPass
from .properties import all_properties
from .target import TargetPass


@dataclass(frozen=True)
class VerifyPass(Check):
    """Run every check, and report all that they find."""

    name = "ascend-verify"

    def findings(self, module: ModuleOp) -> Findings:
        yield from TargetPass().findings(module)
        yield from PlacementPass().findings(module)
        yield from all_properties(module)
