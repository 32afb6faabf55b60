"""From the expression for one element of a result to a matmul and its epilogue."""

from contextlib import suppress
from typing import NamedTuple

from ...dialect.target.quant import Scales
from ..verify.ops import note
from .axes import Axes, readings
from .fusion import Fusion, fuse
from .operands import Contraction
from .product import Product, Remarks
from .split import Split, split
from .steps import is_same
from .terms import (
    NO_MATMUL,
    TILE_PROGRAM,
    Apply,
    BeyondCopyOut,
    Indices,
    Load,
    Refusal,
    Source,
    Sum,
    Term,
    flattened,
)


class Match(NamedTuple):
    total: Sum
    axes: Axes
    ending: Fusion | Split

    @property
    def remarks(self) -> Remarks:
        return self.ending.remarks

    @property
    def reads(self) -> list[object]:
        """What the kernel reads, apart from the element that it is about to write."""
        operands = [each.load.source.origin for each in (self.axes.a, self.axes.b)]
        return [*operands, *self.ending.reads]


def recognise(
    result: Term, indices: Indices, shape: Indices, target: Source | None, policy: Scales
) -> Match:
    """`target` is the argument that the result is written to, if it is not returned."""
    contraction = _contraction_in(result)
    total = contraction.total

    def is_target(term: Term | None) -> bool:
        place = target, flattened(indices, shape)
        return isinstance(term, Load) and (term.source, term.address) == place

    products: list[Product] = []
    refusals: list[Refusal] = []
    for axes in readings(contraction, indices, shape):
        try:
            products.append(Product(contraction, axes))
        except Refusal as refusal:
            refusals.append(refusal)
    inexact: Fusion | None = None
    for product in products:
        with suppress(BeyondCopyOut):
            fusion = fuse(product, result, is_target, policy)
            if policy is not Scales.EXACT or fusion.is_exact:
                return Match(total, product.axes, fusion)
            inexact = inexact or fusion
    if not products:
        raise refusals[0]
    # The vector cores cannot store a tile transposed, but A and B can trade places.
    product = min(products, key=lambda each: each.axes.out_transposed)
    try:
        ending = split(product, result, is_target, policy, inexact and inexact.element)
    except Refusal as refusal:
        if inexact:
            fix = f"{refusal.problem.fix}; or use the policy 'nearest', which may change last bits"
            refusal.problem = refusal.problem._replace(fix=fix)
        raise
    return Match(total, product.axes, ending)


def _contraction_in(result: Term) -> Contraction:
    """The one matmul of which `result` uses one element, as often as it likes."""
    total, *others = _sums_in(result)
    if total.start.has_sum:
        first = _sums_in(total.start)[0].op
        message = f"{total.op.name} adds to the result of another matmul"
        fix = f"cover K with one loop whose last tile is shorter; or {TILE_PROGRAM}"
        raise Refusal(total.op, NO_MATMUL, message, fix, note(first, "the other is here"))
    if ops := [each.op for each in others if each.op is not total.op]:
        message = "the result combines several matmuls or reductions, and a kernel has one"
        notes = (note(op, "one is here") for op in dict.fromkeys([total.op, *ops]))
        raise Refusal(result.op, NO_MATMUL, message, TILE_PROGRAM, *notes)
    contraction = Contraction.of(total)
    for other in others:
        summands = (each.summand(contraction.k) for each in (total, other))
        if not (
            other.size == total.size and is_same(*summands) and is_same(total.start, other.start)
        ):
            message = f"one element of the result combines several sums of {total.op.name}"
            raise Refusal(result.op, NO_MATMUL, message, TILE_PROGRAM, note(total.op, "it is here"))
    return contraction


def _sums_in(term: Term) -> list[Sum]:
    reached, seen = [term], {term}
    for each in reached:
        for operand in each.operands if isinstance(each, Apply) else ():
            if operand.has_sum and operand not in seen:
                seen.add(operand)
                reached.append(operand)
    return [each for each in reached if isinstance(each, Sum)]
