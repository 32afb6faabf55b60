"""Which code each kind of core runs."""

from xdsl.dialects import scf
from xdsl.ir import Region

from ..dialect.hardware import CoreKind
from ..dialect.kernel import KernelFunction
from ..dialect.ops import IsAicOp, IsAivOp


def core_kinds(kernel: KernelFunction) -> list[CoreKind]:
    return list(dict.fromkeys(kind for kind, _ in kernel.cores.members))


def arms_on(core: CoreKind, branch: scf.IfOp) -> tuple[Region, ...]:
    """The arms that this kind of core may take."""
    test = branch.cond.owner
    if not isinstance(test, IsAicOp | IsAivOp):
        return branch.regions
    holds = isinstance(test, IsAicOp) == (core is CoreKind.AIC)
    return (branch.true_region if holds else branch.false_region,)
