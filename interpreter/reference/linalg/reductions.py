"""Reductions whose order is free: each output combines itself with one term for each iteration."""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from xdsl.dialects import arith, cf
from xdsl.ir import Operation, SSAValue

from ....dialect.analysis.slicing import closure
from ....dialect.upstream.structured import StructuredOp
from ..enclosures import Enclosure, Numbers
from . import sums
from .formats import Float
from .scalars import Scalars, format_for

_ASSOCIATIVE = (
    *(arith.AddiOp, arith.MuliOp, arith.AndIOp, arith.OrIOp, arith.XOrIOp),
    *(arith.MaxSIOp, arith.MinSIOp, arith.MaxUIOp, arith.MinUIOp),
    *(arith.MaximumfOp, arith.MinimumfOp, arith.MaxnumfOp, arith.MinnumfOp),
)


class Reduction(NamedTuple):
    """A yielded value that is `combine(output, term)`, with the operands in either order."""

    combine: Operation
    output: SSAValue
    term: SSAValue

    def joined(
        self, scalars: Scalars, total: Enclosure, terms: Enclosure, axes: Sequence[int]
    ) -> Enclosure:
        """`total` combined with every element of `terms` along `axes`. A float sum stays open."""
        if isinstance(self.combine, arith.AddfOp):
            return sums.joined(total, sums.of_terms(terms, axes))

        def combined(one: Enclosure, other: Enclosure) -> Enclosure:
            operands = Scalars(scalars.relaxations, {self.output: one, self.term: other})
            return operands.compute(self.combine)

        def stacked(array: Numbers) -> Numbers:
            kept = [1 if axis in axes else size for axis, size in enumerate(array.shape)]
            count = math.prod(array.shape[axis] for axis in axes)
            return np.moveaxis(array, axes, range(len(axes))).reshape(count, *kept)

        terms = terms.map(stacked)
        while count := terms.shape[0]:
            if count % 2:
                total = combined(total, _part(terms, count - 1))
            half = count // 2
            terms = combined(_part(terms, slice(half)), _part(terms, slice(half, 2 * half)))
        return total

    def finished(self, scalars: Scalars, total: Enclosure) -> Enclosure:
        is_float_sum = isinstance(self.combine, arith.AddfOp)
        return rounded_sum(scalars, self.combine, total) if is_float_sum else total


def _part(terms: Enclosure, index: slice | int) -> Enclosure:
    return terms.map(lambda each: each[index])


def rounded_sum(scalars: Scalars, add: Operation, total: Enclosure) -> Enclosure:
    """The open sum `total`, where each of its additions rounds as `add` does."""
    type_ = cast(Float, format_for(add.results[0]))
    if type_ == sums.F32 or add in scalars.relaxations.unrounded:
        return scalars.rounded(add, total)
    return sums.closed(total, type_)


def reductions_of(op: StructuredOp) -> tuple[dict[int, Reduction], set[SSAValue]] | None:
    """The reduction of each output in use, and the values that their terms and assertions need.

    An unused output does not count: importers compute a position beside each maximum.
    """
    outputs, found = op.body.args[len(op.inputs) :], dict[int, Reduction]()
    for at, (output, value) in enumerate(zip(outputs, op.yielded, strict=True)):
        if op.results and not op.results[at].first_use:
            continue
        combine = value.owner
        if not isinstance(combine, (arith.AddfOp, *_ASSOCIATIVE)) or output not in combine.operands:
            return None
        found[at] = Reduction(combine, output, combine.operands[combine.operands[0] is output])

    def sources(value: SSAValue) -> list[SSAValue]:
        owner = value.owner
        if not isinstance(owner, Operation) or owner.parent is not op.body:
            return []
        return [operand for each in owner.walk() for operand in each.operands]

    asserted = [each.arg for each in op.body.ops if isinstance(each, cf.AssertOp)]
    needed = set(closure([*asserted, *(each.term for each in found.values())], sources))
    return (found, needed) if needed.isdisjoint(outputs) else None
