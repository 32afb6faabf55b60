"""The two operands of a sum, and what is done to them on their way into it."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import cast

from ...dialect.analysis.affine import Value, high_of, unknown
from ...dialect.attributes import element_of
from ...dialect.target.elements import Element
from ...dialect.target.instructions.multiply import ACCUMULATORS
from ...dialect.tiles import flattened_at
from .terms import (
    Apply,
    BeyondOneMatmul,
    Constant,
    Load,
    Source,
    Sum,
    Term,
    bits_of,
    flattened,
    varies_with,
)

WIDENINGS = ("arith.extsi", "arith.extf")
SHIFTS = {"arith.subi": 1, "arith.subf": 1, "arith.addi": -1, "arith.addf": -1}
"""The sign with which the other operand of each is a zero point."""
UNSIGNED = ("arith.extui", "arith.uitofp")


@dataclass
class Operand:
    """`(load - shifts) * scales`, with each step as the source has it."""

    load: Load
    shifts: list[tuple[Apply, Term, int]] = field(default_factory=list[tuple[Apply, Term, int]])
    """The op, its other operand, and the sign with which that is a zero point."""
    scales: list[tuple[Apply, Term]] = field(default_factory=list[tuple[Apply, Term]])
    narrowings: list[Term] = field(default_factory=list[Term])
    """The steps whose results have fewer than 32 bits."""
    flatten: int | None = None
    """`load` takes its array as one matrix, whose rows are counted by this many axes."""

    def views(self) -> "Generator[Operand]":
        """The operand with its array's shape, and then as each matrix of the same elements."""
        yield self
        source, indices = self.load.source, self.load.indices
        for axis in range(1, len(indices)) if len(indices) > 2 else ():
            matrix = Source(source.origin, tuple(flattened_at(axis, source.shape)))
            at = tuple(
                flattened(indices[e], source.shape[e]) for e in (slice(axis), slice(axis, None))
            )
            load = replace(self.load, source=matrix, indices=at)
            yield replace(self, load=load, flatten=axis if source.argument else None)


@dataclass
class Contraction:
    total: Sum
    k: Value
    operands: tuple[Operand, Operand]
    multiply: Apply
    accumulator: Element

    @classmethod
    def of(cls, total: Sum) -> "Contraction":
        # Never a constant, so that the operands can be told from their scales when K is 1.
        k = unknown(0, max(high_of(total.size) - 1, 1))
        if not total.is_addition or not (multiply := multiply_of(total.summand(k))):
            raise BeyondOneMatmul
        first, second = (_operand(each, k) for each in multiply.operands)
        elements = element_of(first.load.type), element_of(second.load.type)
        if not (accumulator := ACCUMULATORS.get(cast("tuple[Element, Element]", elements))):
            raise BeyondOneMatmul
        return cls(total, k, (first, second), multiply, accumulator)


Steps = list[tuple[Apply, Term | None]]
"""Ops on an operand, the innermost first, each with its other operand if it has one."""


def multiply_of(summand: Term) -> Apply | None:
    while isinstance(summand, Apply) and summand.name in WIDENINGS:
        summand = summand.operands[0]
    is_product = isinstance(summand, Apply) and summand.name in ("arith.muli", "arith.mulf")
    return cast(Apply, summand) if is_product else None


def peeled(term: Term, k: Value) -> tuple[Term, Steps]:
    """An operand without its casts, zero points and scales, none of which varies along K."""
    steps: Steps = []
    while isinstance(term, Apply) and bits_of(term) > 8:
        varying = [each for each in term.operands if varies_with(each, k)] or term.operands[:1]
        others = [each for each in term.operands if each is not varying[0]]
        commutes = term.name in ("arith.mulf", "arith.addf", "arith.addi")
        is_binary = commutes or (
            term.name in ("arith.divf", *SHIFTS) and varying[0] is term.operands[0]
        )
        if is_binary and len(varying) == 1 and others:
            steps.append((term, others[0]))
        elif term.name in (*WIDENINGS, *UNSIGNED, "arith.sitofp", "arith.truncf"):
            steps.append((term, None))
        else:
            break
        term = varying[0]
    return term.load if isinstance(term, Constant) and term.load else term, steps[::-1]


def _operand(term: Term, k: Value) -> Operand:
    if term.has_sum:
        raise BeyondOneMatmul
    base, steps = peeled(term, k)
    if not isinstance(base, Load):
        raise BeyondOneMatmul
    operand, is_integer = Operand(base), element_of(base.type) is Element.INT8
    for step, other in steps:
        is_shift, width = step.name in SHIFTS, bits_of(step)
        if (
            step.name in UNSIGNED
            or (is_shift and (operand.scales or not is_integer))
            or (step.name == "arith.truncf" and not (is_integer or operand.scales))
        ):
            raise BeyondOneMatmul
        if width < 32 and step.name not in WIDENINGS:
            operand.narrowings.append(step)
        if other and is_shift:
            operand.shifts.append((step, other, SHIFTS[step.name]))
        elif other:
            operand.scales.append((step, other))
    return operand
