"""The checks that a program passes before anything is emitted or run."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from .check import Check, Findings
from .pairing import PairingPass
from .placement import PlacementPass
from .target import TargetPass

CHECKS: tuple[Check, ...] = (TargetPass(), PlacementPass(), PairingPass())


@dataclass(frozen=True)
class VerifyPass(Check):
    """Run every check, and report all that they find."""

    name = "ascend-verify"

    def findings(self, module: ModuleOp) -> Findings:
        for check in CHECKS:
            yield from check.findings(module)
