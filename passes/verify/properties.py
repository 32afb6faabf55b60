"""The passes that prove settings, synchronisation and memory accesses on every path."""

from collections.abc import Container
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr

from ...dialect import faults
from ...dialect.diagnostics import Kind
from ...dialect.kernel import UNPROVED as UNPROVED_LIST
from ...dialect.kernel import KernelFunction, kernels_of
from ...dialect.ops import location_of
from .check import Check, Findings
from .proof.ordering import Found
from .proof.verdict import UNPROVED, verdict
from .requirements import prove_with_requirements
from .settings import unused_settings

_STATE = {
    *(faults.UNSET_REGISTER, faults.NO_INIT, faults.MODE_LEFT_ON),
    *(faults.SIGN_BIT, faults.OFFSET_IGNORED, faults.MODE_TYPE, faults.BAD_SCALE),
}
_OF_OPERANDS_OR_STATE = {faults.ILLEGAL_OPERANDS, faults.SELF_OVERLAP, faults.NOT_MODELLED}
_SYNC = {
    *(faults.RACE, faults.HANG, faults.LEFT_SET, faults.UNCONFIRMED),
    *(faults.EVENT_MISUSE, faults.LOCK_MISUSE, faults.FLAG_MISUSE),
}


@dataclass(frozen=True)
class ProofPass(Check):
    """Proves kernels. It adds to each the `ascend.require` ops that its proof needs."""

    allow_unproved: bool = False
    """What is neither proved nor refuted is only a remark, and is listed on the kernel."""

    def proofs(self, module: ModuleOp, kinds: Container[Kind]) -> Findings:
        proved: list[KernelFunction] = []
        for kernel in kernels_of(module):
            if faults.CAPACITY in kinds:
                yield from kernel.buffer_problems()
            kernel.function.attributes.pop(UNPROVED_LIST, None)
            if any(_differ_only_in_name(kernel.function, each.function) for each in proved):
                continue
            if not (attempts := prove_with_requirements(kernel)):
                proved.append(kernel)
            found = verdict(attempts, kinds)
            yield from _admitted(kernel, found) if self.allow_unproved else found
        if faults.UNSET_REGISTER in kinds:
            yield from unused_settings(module)


def _differ_only_in_name(one: func.FuncOp, other: func.FuncOp) -> bool:
    """The layers of a model give such kernels, and a proof of one is a proof of all."""
    return (
        one.properties | {"sym_name": other.sym_name} == other.properties
        and one.attributes == other.attributes
        and one.body.is_structurally_equivalent(other.body)
        # xDSL leaves the types of results out, and those hold the sizes of buffers.
        and all(
            a.result_types == b.result_types for a, b in zip(one.walk(), other.walk(), strict=True)
        )
    )


def _admitted(kernel: KernelFunction, found: list[Found]) -> list[Found]:
    unproved = {op: problem for op, problem in reversed(found) if problem.kind is UNPROVED}
    if unproved:
        lines = sorted((location_of(op).line, each.message) for op, each in unproved.items())
        listed = (StringAttr(f"line {line}: {message}") for line, message in lines)
        kernel.function.attributes[UNPROVED_LIST] = ArrayAttr(listed)
    fix = "test the kernel with ascend-check, and on your own data with ascend-run"
    return [
        (op, each._replace(fix=fix, is_remark=True) if each.kind is UNPROVED else each)
        for op, each in found
    ]


@dataclass(frozen=True)
class PairingPass(ProofPass):
    """Each register that a call reads is set on every path, to something that suits the call."""

    name = "ascend-verify-pairing"

    def findings(self, module: ModuleOp) -> Findings:
        return self.proofs(module, _STATE | _OF_OPERANDS_OR_STATE)


@dataclass(frozen=True)
class SyncPass(ProofPass):
    """No race, no hang, and every event, lock and flag used as it must be."""

    name = "ascend-verify-sync"

    def findings(self, module: ModuleOp) -> Findings:
        return self.proofs(module, _SYNC)


@dataclass(frozen=True)
class MemoryPass(ProofPass):
    """Buffers fit, operands are in range, and calls read what was written, as it was written."""

    name = "ascend-verify-memory"

    def findings(self, module: ModuleOp) -> Findings:
        return self.proofs(module, set(Kind.catalogue.values()) - _STATE - _SYNC)
