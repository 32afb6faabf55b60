"""Writes a reduction of the source as one that the vector cores have, and work on its result."""

import math
from collections.abc import Callable
from functools import partial

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, f32, i32

from ....dialect.analysis.affine import high_of
from ..columns import Columns
from ..ranges import Ranges
from ..synthetic import REDUCTION_KINDS, applied, identity_of, resized, with_number
from ..terms import ELSEWHERE, NO_EPILOGUE, Constant, Reduced, Refusal, Sum, Term, bits_of

_IGNORING_NAN = ("arith.maxnumf", "arith.minnumf")
_BITWISE = ("arith.ori", "arith.andi")


def joined(total: Sum, part: Term) -> Term:
    """The start of the reduction, combined with all of its summands, which come to `part`."""
    if Columns(0, 1).number(total.start) == identity_of(total.combiner).value:
        return part
    return applied(type(total.combiner), total.combiner, total.start, part)


def row_reduction(total: Sum, summand: Term, along_row: Callable[[Term], Term]) -> Term:
    """A reduction of the source, as one that the vector cores compute along a row.

    `along_row` makes a term fit to be computed in the kernel, for each element of the row.
    """
    op, name, type_ = total.combiner, total.combiner.name, total.type
    kind, is_integer = REDUCTION_KINDS[name], isinstance(type_, IntegerType)
    times = high_of(total.size) if kind == "sum" else 1
    is_too_wide = bits_of(total) > 32 and not (is_integer and Ranges().fits_i32(summand, times))
    if is_too_wide or (name in _BITWISE and bits_of(total) > 1):
        message = f"the vector cores cannot reduce {type_} with {name}"
        raise Refusal(op, NO_EPILOGUE, message, f"reduce in f32 or i32, or do it {ELSEWHERE}")
    row = along_row(resized(summand, i32 if is_integer else f32, op, is_unsigned=name in _BITWISE))
    if name not in _IGNORING_NAN:
        return joined(total, resized(Reduced(op, row.type, kind, row), type_, op))
    worst = -math.inf if kind == "max" else math.inf
    best: Term = Reduced(op, f32, kind, with_number(type(op), row, worst, op))
    if (start := Columns(0, 1).number(total.start)) is None or math.isnan(start):
        # A row that holds only NaN leaves the start as it is.
        is_number = applied(partial(arith.CmpfOp, arg="ord"), op, row, row)
        count = Reduced(op, i32, "max", resized(is_number, i32, op, is_unsigned=True))
        has_number = with_number(partial(arith.CmpiOp, arg="ne"), count, 0, op)
        best = applied(arith.SelectOp, op, has_number, best, Constant(op, f32, math.nan))
    return applied(type(op), op, total.start, resized(best, type_, op))
