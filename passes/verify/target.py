"""The part that a module is for."""

from dataclasses import dataclass
from difflib import get_close_matches

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...dialect.diagnostics import Kind, Severity
from ...dialect.hardware import DEFAULT_SOC, NPU_ARCH, SOCS
from ...dialect.hazards import launch_problem
from ...dialect.kernel import SOC, kernels_of
from .check import Check, Findings

WRONG_TARGET = Kind("wrong-target", Severity.ERROR, "The target is not an Ascend 950 part.")

_PARTS = {name.lower(): name for name in SOCS}


def _bare(name: str) -> str:
    return name.lower().removeprefix("ascend").lstrip(" _-")


def canonical_part(name: str) -> str:
    """A part in any letter case, with or without `Ascend`. Any other name stays as it is."""
    return _PARTS.get(_bare(name), name)


@dataclass(frozen=True)
class TargetPass(Check):
    """Refuse every product but the Ascend 950, and a launch that the part cannot make."""

    name = "ascend-verify-target"

    def findings(self, module: ModuleOp) -> Findings:
        yield from (wrong := list(part_findings(module)))
        for kernel in () if wrong else kernels_of(module):
            if problem := launch_problem(kernel.cores, kernel.blocks, kernel.soc):
                yield kernel.function, problem


def part_findings(module: ModuleOp) -> Findings:
    part = module.attributes.get(SOC)
    if part is None or (isinstance(part, StringAttr) and part.data in SOCS):
        return
    name = part.data if isinstance(part, StringAttr) else str(part)
    if nearest := get_close_matches(_bare(name), _PARTS, n=1, cutoff=0.8):
        fix = f"did you mean '{_PARTS[nearest[0]]}'?"
    else:
        fix = f"only the 950 ({NPU_ARCH}) is supported: name a part such as {DEFAULT_SOC.name}"
    yield module, WRONG_TARGET(f"'{name}' is not an Ascend 950 part", fix)
