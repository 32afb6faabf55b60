"""Which code each kind of core runs."""

from xdsl.dialects import scf
from xdsl.ir import Region

from ..kernel import KernelFunction
from ..ops import IsAicOp, IsAivOp
from ..target.hardware import CoreKind


def core_kinds(kernel: KernelFunction) -> list[CoreKind]:
    return list(dict.fromkeys(kind for kind, _ in kernel.cores.members))


def arms_on(core: CoreKind, branch: scf.IfOp) -> tuple[Region, ...]:
    """The arms that this kind of core may take."""
    test = branch.cond.owner
    if not isinstance(test, IsAicOp | IsAivOp):
        return branch.regions
    holds = isinstance(test, IsAicOp) == (core is CoreKind.AIC)
    return (branch.true_region if holds else branch.false_region,)
