"""Which code each kind of core runs."""

from xdsl.dialects import scf
from xdsl.ir import Operation, Region

from ..kernel import KernelFunction
from ..ops import IsAicOp, IsAivOp
from ..target.hardware import CoreKind


def core_kinds(kernel: KernelFunction) -> list[CoreKind]:
    return list(dict.fromkeys(kind for kind, _ in kernel.cores.members))


def is_core_branch(op: Operation) -> bool:
    """Whether the op is an `scf.if` on the kind of core."""
    return isinstance(op, scf.IfOp) and isinstance(op.cond.owner, IsAicOp | IsAivOp)


def arms_on(core: CoreKind, branch: scf.IfOp) -> tuple[Region, ...]:
    """The arms that this kind of core may take."""
    if not is_core_branch(branch):
        return branch.regions
    holds = isinstance(branch.cond.owner, IsAicOp) == (core is CoreKind.AIC)
    return (branch.true_region if holds else branch.false_region,)
