"""The passes that prove settings, synchronisation and memory accesses on every path."""

from collections.abc import Container
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from ...dialect import faults
from ...dialect.diagnostics import Kind
from ...dialect.kernel import kernels_of
from .check import Check, Findings
from .proof.verdict import verdict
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


def _proofs(module: ModuleOp, kinds: Container[Kind]) -> Findings:
    for kernel in kernels_of(module):
        if faults.CAPACITY in kinds:
            yield from kernel.buffer_problems()
        yield from verdict(kernel, kinds)
    if faults.UNSET_REGISTER in kinds:
        yield from unused_settings(module)


def all_properties(module: ModuleOp) -> Findings:
    """What the three passes find, from one walk."""
    return _proofs(module, set(Kind.catalogue.values()))


@dataclass(frozen=True)
class PairingPass(Check):
    """Each register that a call reads is set on every path, to something that suits the call."""

    name = "ascend-verify-pairing"

    def findings(self, module: ModuleOp) -> Findings:
        return _proofs(module, _STATE | _OF_OPERANDS_OR_STATE)


@dataclass(frozen=True)
class SyncPass(Check):
    """No race, no hang, and every event, lock and flag used as it must be."""

    name = "ascend-verify-sync"

    def findings(self, module: ModuleOp) -> Findings:
        return _proofs(module, _SYNC)


@dataclass(frozen=True)
class MemoryPass(Check):
    """Buffers fit, operands are in range, and calls read what was written, as it was written."""

    name = "ascend-verify-memory"

    def findings(self, module: ModuleOp) -> Findings:
        return _proofs(module, set(Kind.catalogue.values()) - _STATE - _SYNC)
