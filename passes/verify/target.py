"""The part that a module is for."""

from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...dialect.diagnostics import Kind, Severity
from ...dialect.kernel import SOC, kernels_of
from ...dialect.target.hardware import DEFAULT_SOC, NPU_ARCH, PARTS_BY_BARE_NAME, SOCS, bare_part
from ...dialect.target.hazards import launch_problem
from .check import Check, Findings

WRONG_TARGET = Kind("wrong-target", Severity.ERROR, "The target is not an Ascend 950 part.")


@dataclass(frozen=True)
class TargetPass(Check):
    """Refuse every chip but the Ascend 950, and a launch that the part cannot make."""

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
    from difflib import get_close_matches  # Only a mistake needs it.

    name = part.data if isinstance(part, StringAttr) else str(part)
    if nearest := get_close_matches(bare_part(name), PARTS_BY_BARE_NAME, n=1, cutoff=0.8):
        fix = f"did you mean '{PARTS_BY_BARE_NAME[nearest[0]]}'?"
    else:
        fix = f"name a part of the 950 ({NPU_ARCH}), such as {DEFAULT_SOC.name}"
    by_cores: dict[int, list[str]] = defaultdict(list)
    for each in SOCS.values():
        by_cores[each.cube_cores].append(each.name)
    parts = (f"\n    {cores:2}: {' '.join(names)}" for cores, names in by_cores.items())
    note = f"the parts, by their number of cube cores, are{''.join(parts)}"
    yield module, WRONG_TARGET(f"'{name}' is not an Ascend 950 part", fix, note=note)
