"""The roundings of the source that the kernel does not make, judged by the `scales` policy."""

from dataclasses import dataclass, field

from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.diagnostics import Problem
from ...dialect.target.quant import Scales
from .operands import bits_of
from .terms import ELSEWHERE, NO_EPILOGUE, Refusal, Term

_PRECISIONS = {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}


def precision_of(term: Term) -> int:
    """The bits of a float's significand. It is 0 for the types that are too coarse to skip."""
    return _PRECISIONS.get(str(term.type), 0)


@dataclass
class Roundings:
    policy: Scales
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
            raise _coarse(term)
        self.skipped.setdefault(term.op, f"rounds to {term.type}, where the kernel keeps f32")

    def skip_pending(self) -> None:
        for each in self.pending:
            self.skip(each)
        self.pending.clear()

    def end_in(self, result: Term) -> None:
        for each in self.pending:
            if each.type != result.type:
                if precision_of(each) < precision_of(result):
                    raise _coarse(each)
                self.skip(each)

    def remarks(self, scale_may_fit: bool) -> list[tuple[Operation, Problem]]:
        """A scale that is fitted has a remark of its own, which covers its parts."""
        skipped = dict(self.skipped)
        if self.regrouped and scale_may_fit and not skipped:
            skipped[self.regrouped[0]] = "rounds a part of the scale, which the kernel has in one"
        remarks: list[tuple[Operation, Problem]] = []
        for op, what in skipped.items():
            message = f"{op.name} {what}"
            if self.policy is Scales.EXACT:
                fix = "compute in f32 with one scale and round once, or use the policy 'nearest'"
                raise Refusal(op, faults.INEXACT_SCALE, f"{message}, so bits may differ", fix)
            fix = "results may differ in their last bits; the policy 'exact' refuses this"
            remarks.append((op, faults.MORE_PRECISE(message, fix)))
        return remarks


def _coarse(term: Term) -> Refusal:
    message = f"{term.op.name} rounds to {term.type} on the way, and the cube rounds only once"
    fix = f"return the {term.type} value, and do the rest {ELSEWHERE}"
    return Refusal(term.op, NO_EPILOGUE, message, fix)
