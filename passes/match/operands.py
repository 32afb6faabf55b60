"""The two operands of a sum, and what is done to them on their way into it."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import cast

from xdsl.ir import Operation

from ...dialect.analysis.affine import Value, high_of, unknown
from ...dialect.attributes import element_of
from ...dialect.scalars import width_of
from ...dialect.target.elements import Element
from ...dialect.target.instructions.multiply import ACCUMULATORS
from ...dialect.tiles import flattened_at
from ..verify.ops import note
from .terms import (
    ELSEWHERE,
    NO_MATMUL,
    TILE_PROGRAM,
    Apply,
    Constant,
    Load,
    Refusal,
    Source,
    Sum,
    Term,
    flattened,
    varies_with,
)

WIDENINGS = ("arith.extsi", "arith.extf")
_SHIFTS = {"arith.subi": 1, "arith.subf": 1, "arith.addi": -1, "arith.addf": -1}
_QUANTISERS = ("arith.fptosi", "arith.fptoui")
_UNSIGNED = ("arith.extui", "arith.uitofp", "builtin.unrealized_conversion_cast")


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
        term = total.summand(k)
        while isinstance(term, Apply) and term.name in WIDENINGS:
            term = term.operands[0]
        if not (isinstance(term, Apply) and term.name in ("arith.muli", "arith.mulf")):
            message = f"{total.op.name} sums something other than the products of two operands"
            raise Refusal(total.op, NO_MATMUL, message, f"do this step {ELSEWHERE}")
        first, second = (_operand(each, k, total.op) for each in term.operands)
        types = first.load.type, second.load.type
        elements = cast("tuple[Element, Element]", tuple(map(element_of, types)))
        if elements not in ACCUMULATORS:
            message = f"the cube cannot multiply {types[0]} by {types[1]}"
            fix = "give both operands one type: i8, f16, bf16, f32, or an 8-bit float"
            raise Refusal(total.op, NO_MATMUL, message, fix)
        return cls(total, k, (first, second), term, ACCUMULATORS[elements])


def _operand(term: Term, k: Value, multiply: Operation) -> Operand:
    steps: list[tuple[Apply, Term | None]] = []
    while isinstance(term, Apply) and not term.has_sum:
        varying = [each for each in term.operands if varies_with(each, k)] or term.operands[:1]
        others = [each for each in term.operands if each is not varying[0]]
        commutes = term.name in ("arith.mulf", "arith.addf", "arith.addi")
        is_binary = commutes or (
            term.name in ("arith.divf", *_SHIFTS) and varying[0] is term.operands[0]
        )
        if is_binary and len(varying) == 1 and others:
            steps.append((term, others[0]))
        elif term.name in (*WIDENINGS, "arith.sitofp", "arith.truncf"):
            steps.append((term, None))
        else:
            raise _misfit(term, multiply)
        term = varying[0]
    if term.has_sum:
        message = f"an operand of {multiply.name} is itself made by a matmul or a reduction"
        raise Refusal(multiply, NO_MATMUL, message, TILE_PROGRAM)
    if isinstance(term, Constant) and term.load:
        term = term.load
    if not isinstance(term, Load):
        message = f"an operand of {multiply.name} is filled with one number"
        raise Refusal(multiply, NO_MATMUL, message, "pass it as an argument or a dense constant")
    operand, is_integer = Operand(term), element_of(term.type) is Element.INT8
    for step, other in reversed(steps):
        is_shift, width = step.name in _SHIFTS, bits_of(step)
        if (is_shift and (operand.scales or width <= 8 or not is_integer)) or (
            step.name == "arith.truncf" and (width <= 8 or not (is_integer or operand.scales))
        ):
            raise _misfit(step, multiply)
        if width < 32 and step.name not in WIDENINGS:
            operand.narrowings.append(step)
        if other and is_shift:
            operand.shifts.append((step, other, _SHIFTS[step.name]))
        elif other:
            operand.scales.append((step, other))
    return operand


def bits_of(term: Term) -> int:
    return getattr(term.type, "bitwidth", None) or width_of(term.type)


def _misfit(term: Apply, multiply: Operation) -> Refusal:
    message = f"the cube cannot apply {term.name} to an operand before it multiplies"
    fix = f"do this step {ELSEWHERE}, and pass its result as the argument"
    if term.name in _QUANTISERS:
        message = f"{term.name} quantises an operand, and the cube only loads its operands"
        fix = f"quantise it {ELSEWHERE}, and pass the i8 array as the argument"
    elif term.name in _UNSIGNED or (term.name in _SHIFTS and bits_of(term) == 8):
        message = f"{term.name} reads an operand as unsigned, but the cube multiplies signed int8"
        fix = "pass it as signed i8, with 128 taken from each element and from its zero point"
    elif term.name in ("arith.mulf", "arith.divf"):
        message = f"{term.name} scales an operand along K, and the cube scales only finished sums"
        fix = f"quantise with one scale for each column, or dequantise {ELSEWHERE}"
    return Refusal(term.op, NO_MATMUL, message, fix, note(multiply, "the matmul is here"))
