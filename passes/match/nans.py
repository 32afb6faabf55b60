"""ReLUs and clamps that replace a NaN, where the copy-out passes it on."""

from collections.abc import Sequence

from xdsl.dialects import arith

from ...dialect import faults
from .steps import Step
from .terms import Apply, Remarks


def nan_remarks(steps: Sequence[Step]) -> Remarks:
    """A remark on the first step after a float sum that replaces a NaN, if there is one."""
    ops = [each.term.op for each in steps if _replaces_nan(each.term)][:1]
    fix = "to say what the kernel does, use arith.maximumf or arith.minimumf"
    note = "results differ only where a sum is NaN"
    return [
        (
            op,
            faults.KEEPS_NAN(
                f"{op.name} replaces a NaN, which the kernel passes on", fix, note=note
            ),
        )
        for op in ops
    ]


def _replaces_nan(term: Apply) -> bool:
    if term.name == "arith.select" and isinstance(test := term.operands[0].op, arith.CmpfOp):
        holds = arith.CMPF_COMPARISON_OPERATIONS[test.predicate.value.data].startswith("u")
        return not term.operands[1 if holds else 2].has_sum
    return term.name in ("arith.maxnumf", "arith.minnumf")
