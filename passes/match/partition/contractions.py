"""Writes a sum of products as the cube's sum of two plain operands, and work on that sum."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, f32, i8, i32, i64
from xdsl.ir import Attribute

from ....dialect.analysis.affine import Value, high_of, unknowns_of
from ....dialect.analysis.saturation import LONGEST_SAFE_SUM
from ....dialect.attributes import IR_TYPES, element_of
from ....dialect.epilogue import signless
from ....dialect.target.elements import Element
from ....dialect.target.hardware import MX_BLOCK
from ....dialect.target.instructions.multiply import ACCUMULATORS, MX_ACCUMULATORS
from ..columns import Columns
from ..cube_matmul import INT8_LIMIT
from ..microscaled import E2M1, E8M0
from ..operands import SHIFTS, UNSIGNED, multiply_of, peeled
from ..positions import Positions
from ..ranges import Ranges
from ..split import source_sum
from ..synthetic import applied, resized, with_number
from ..terms import Apply, Constant, Position, Sum, Term, bits_of, is_zero, unknowns_in

_BLOCK_LENGTHS = (MX_BLOCK, 64, 128, 256)
"""A longer block's scale is repeated."""
_E4M3 = IR_TYPES[Element.E4M3]
_INT32 = 1 << 31
_USUAL_DEPTH = 1 << 13
"""A run-time K is limited for the sake of an integer sum only if it may still be this long."""


class CubeOperand(NamedTuple):
    """The source's operand is `(stored(base) - zero_point) * scales`."""

    base: Term
    type: Attribute
    """The type in which the cube loads `base`."""
    is_unsigned: bool = False
    zero_point: Term | None = None
    scales: tuple[tuple[Apply, Term], ...] = ()
    reach: float = 0
    """The largest magnitude of `stored - zero_point`."""
    block_scale: Callable[[Value], Term] | None = None
    """For an MX operand, the scale of each block of 32 along K."""
    repeats: int = 1
    """How many of those blocks in a row share a scale."""

    @property
    def is_flipped(self) -> bool:
        """Whether the operand is u8, which the cube takes as i8 with its top bit flipped."""
        return self.is_unsigned and self.base.type == i8

    def stored(self, base: Term) -> Term:
        """What the cube loads, given `base` or another element of its array."""
        if self.is_flipped:
            return with_number(arith.XOrIOp, base, -INT8_LIMIT, base.op)
        if base.type == E2M1 != self.type:
            base = resized(base, f32, base.op)
        return resized(base, self.type, base.op, is_unsigned=self.is_unsigned)


class CubeSum(NamedTuple):
    total: Sum
    operands: tuple[CubeOperand, CubeOperand]
    accumulator: Attribute
    longest: int | None = None
    """The greatest K for which the sum, with its zero points, surely fits i32, if it has to."""

    def source_value(self, cube: Term, sum_of: Callable[[int], Term]) -> Term:
        """`total`, from the cube's sum. `sum_of` sums one of the stored operands along K."""
        op, (a, b), value = self.total.op, self.operands, cube

        def less(term: Term, factor: Term, other: Term) -> Term:
            return applied(arith.SubiOp, op, term, applied(arith.MuliOp, op, factor, other))

        # The sum of (a - y)(b - z) is that of ab, less y times that of (b - z), less z times a's.
        if a.zero_point:
            shifted = sum_of(1)
            if b.zero_point:
                size = self.total.size
                count = (
                    Constant(op, i32, size) if isinstance(size, int) else Position(op, i32, size)
                )
                shifted = less(shifted, b.zero_point, count)
            value = less(value, a.zero_point, shifted)
        if b.zero_point:
            value = less(value, b.zero_point, sum_of(0))
        return source_sum(self.total, value, [*a.scales, *b.scales])


def cube_sum(total: Sum, k: Value, positions: Positions) -> CubeSum | None:
    """The source's sum as a sum on the cube, or `None` if no work around one can make it so."""
    multiply = multiply_of(total.summand(k)) if total.is_addition else None
    if multiply is None or bits_of(total) > (64 if multiply.name == "arith.muli" else 32):
        return None
    first, second = (_quantised(each, k) for each in multiply.operands)
    if first and second and (found := _in_integers(total, multiply, first, second)):
        return found
    if multiply.name == "arith.muli" or multiply.type != total.type or bits_of(total) < 16:
        return None
    if total.type == f32 and (found := _microscaled(total, multiply, positions)):
        return found
    bases = [_unwidened(each) for each in multiply.operands]
    pair = cast("tuple[Element, Element]", tuple(element_of(each.type) for each in bases))
    a, b = (CubeOperand(each, each.type if pair in ACCUMULATORS else f32) for each in bases)
    return CubeSum(total, (a, b), f32)


def _in_integers(total: Sum, multiply: Apply, a: CubeOperand, b: CubeOperand) -> CubeSum | None:
    is_integer, largest = multiply.name == "arith.muli", a.reach * b.reach
    # What wraps to 32 bits or fewer in the source may wrap on the way. The cube itself saturates.
    wraps = is_integer and bits_of(total) <= 32
    may_overflow = is_integer and largest >= 1 << bits_of(multiply) - 1
    if may_overflow and not (wraps and bits_of(multiply) == bits_of(total)):
        return None
    longest = LONGEST_SAFE_SUM if wraps else min(LONGEST_SAFE_SUM, int((_INT32 - 1) // largest))
    if longest < (total.size if isinstance(total.size, int) else _USUAL_DEPTH):
        return None
    return CubeSum(total, (a, b), i32, longest if high_of(total.size) > longest else None)


def _microscaled(total: Sum, multiply: Apply, positions: Positions) -> CubeSum | None:
    """The sum, if both operands are fp8 or fp4 times an e8m0 scale for each block of K."""
    sides = [_elements_and_scale(each) for each in multiply.operands]
    if None in sides:
        return None

    def scale_at(side: int, k: Value) -> Term:
        operand = cast(Apply, multiply_of(total.summand(k))).operands[side]
        return cast("tuple[Term, Term]", _elements_and_scale(operand))[1]

    def block_scale(side: int, block: Value) -> Term:
        return scale_at(side, block * MX_BLOCK)

    def is_blocked(side: int, length: int) -> bool:
        """Whether the scale varies only with its block, and with the line that it belongs to."""
        block = positions.index((total.size + (length - 1)) // length)
        used = unknowns_in(scale_at(side, block * length + positions.index(length)))
        return used & positions.extents.keys() <= unknowns_in(bases[side]) | unknowns_of(block)

    bases = [each[0] for each in sides if each]
    lengths = [next((e for e in _BLOCK_LENGTHS if is_blocked(side, e)), 0) for side in (0, 1)]
    if not all(lengths):
        return None
    is_mixed = len(set(map(bits_of, bases))) > 1  # The cube has no such pair, but fp8 holds fp4.
    a, b = (
        CubeOperand(
            base,
            _E4M3 if is_mixed and base.type == E2M1 else base.type,
            block_scale=partial(block_scale, side),
            repeats=lengths[side] // MX_BLOCK,
        )
        for side, base in enumerate(bases)
    )
    pair = cast("tuple[Element, Element]", (element_of(a.type), element_of(b.type)))
    return CubeSum(total, (a, b), f32) if pair in MX_ACCUMULATORS else None


def blocks_in(depth: Value) -> Value:
    return (depth + (MX_BLOCK - 1)) // MX_BLOCK


def _elements_and_scale(operand: Term) -> tuple[Term, Term] | None:
    if not isinstance(operand, Apply) or operand.name != "arith.mulf":
        return None
    elements, scale = sorted(map(_unwidened, operand.operands), key=lambda e: e.type == E8M0)
    return (elements, scale) if scale.type == E8M0 and bits_of(elements) <= 8 else None


def _unwidened(term: Term) -> Term:
    while isinstance(term, Apply) and term.name == "arith.extf":
        term = term.operands[0]
    return term


def _quantised(operand: Term, k: Value) -> CubeOperand | None:
    """The operand as integers of at most 8 bits, less an integer, times scales."""
    base, steps = peeled(operand, k)
    if not isinstance(base.type, IntegerType) or bits_of(base) > 8:
        return None
    op, ranges = base.op, Ranges()
    is_unsigned = bool(steps) and steps[0][0].name in UNSIGNED
    count = 1 << bits_of(base)
    low, high = (0, count - 1) if is_unsigned else (-count // 2, count // 2 - 1)
    zero_point: Term | None = Constant(op, i32, -INT8_LIMIT) if high >= INT8_LIMIT else None
    scales: list[tuple[Apply, Term]] = []
    for step, other in steps:
        if step.name in UNSIGNED and low < 0:
            return None
        if other and step.name in SHIFTS:
            if scales or (shift := _integer(other)) is None:
                return None
            ends = [SHIFTS[step.name] * each for each in ranges.of(shift)]
            low, high = low - max(ends), high - min(ends)
            join = arith.AddiOp if SHIFTS[step.name] > 0 else arith.SubiOp
            if not is_zero(shift):
                zero_point = applied(join, op, zero_point or Constant(op, i32, 0), shift)
        elif other:
            scales.append((step, other))
        is_narrow = isinstance(step.type, IntegerType) and bits_of(step) != 32
        if is_narrow and max(-low, high + 1) > 1 << bits_of(step) - 1:
            return None
    if zero_point and Columns(0, 1).number(zero_point) == 0:
        zero_point = None
    return CubeOperand(base, i8, is_unsigned, zero_point, tuple(scales), max(-low, high))


def _integer(term: Term) -> Term | None:
    """A zero point as an i32, if it surely is a whole number."""
    number = Columns(0, 1).number(term)
    if number is not None:
        return (
            Constant(term.op, i32, int(number))
            if number % 1 == 0 and abs(number) < _INT32
            else None
        )
    if isinstance(term, Apply) and term.name in ("arith.sitofp", "arith.uitofp"):
        source = term.operands[0]
        wide = resized(source, i64, term.op, is_unsigned=term.name in UNSIGNED)
        is_exact = max(map(abs, Ranges().of(wide))) <= 1 << 8  # Even bf16 holds those.
        return (
            resized(source, i32, term.op, is_unsigned=term.name in UNSIGNED) if is_exact else None
        )
    is_extension = isinstance(term, Apply) and term.name in ("arith.extsi", "arith.extui")
    if is_extension and bits_of(source := cast(Apply, term).operands[0]) < 32:
        return resized(source, i32, term.op, is_unsigned=term.op.name in UNSIGNED)
    is_integer = isinstance(signless(term.type), IntegerType)
    return resized(term, i32, term.op) if is_integer and Ranges().fits_i32(term) else None
