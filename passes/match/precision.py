"""The roundings of the source that the kernel does not make."""

from dataclasses import dataclass, field

from xdsl.ir import Operation

from ...dialect import faults
from .terms import BeyondCopyOut, Remarks, Term, bits_of

_PRECISIONS = {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}
EXACT_IN_F32 = 1 << _PRECISIONS["f32"]
"""An f32 holds every whole number up to this."""


def precision_of(term: Term) -> int:
    """The bits of a float's significand. It is 0 for the types that are too coarse to skip."""
    return _PRECISIONS.get(str(term.type), 0)


def keeps_f32(term: Term) -> str:
    return f"rounds to {term.type}, where the kernel keeps f32"


def more_precise(skipped: dict[Operation, str]) -> Remarks:
    """A remark on each op, given what it does that the kernel does not."""
    note = "results may differ in their last bits"
    return [
        (op, faults.MORE_PRECISE(f"{op.name} {what}", "", note=note))
        for op, what in skipped.items()
    ]


@dataclass
class Roundings:
    pending: list[Term] = field(default_factory=list[Term])
    """The roundings to under 32 bits since the last arithmetic. One may be the result's."""
    finer: Term | None = None
    """The first step that is more precise than the copy-out's f32."""
    skipped: dict[Operation, str] = field(default_factory=dict[Operation, str])
    regrouped: list[Operation] = field(default_factory=list[Operation])
    """The ops that round between two parts of the scale."""

    def add(self, term: Term) -> None:
        """Records `term`, a float that may have been rounded."""
        if bits_of(term) < 32:
            self.pending.append(term)
        elif bits_of(term) > 32:
            self.finer = self.finer or term

    def skip(self, term: Term) -> None:
        if not precision_of(term):
            raise BeyondCopyOut
        self.skipped.setdefault(term.op, keeps_f32(term))

    def skip_pending(self) -> None:
        for each in self.pending:
            self.skip(each)
        self.pending.clear()

    def end_in(self, result: Term) -> None:
        for each in self.pending:
            if each.type != result.type:
                if precision_of(each) < precision_of(result):
                    raise BeyondCopyOut
                self.skip(each)

    def remarks(self, scale_may_fit: bool) -> Remarks:
        """The remarks on skipped roundings. A scale that has to be fitted gets its own instead."""
        skipped = dict(self.skipped)
        if self.regrouped and scale_may_fit and not skipped:
            skipped[self.regrouped[0]] = "rounds a part of the scale, which the kernel has in one"
        return more_precise(skipped)
