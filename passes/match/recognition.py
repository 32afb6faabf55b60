"""Recognises a matmul and its epilogue in the term for one element of a result."""

from contextlib import suppress
from typing import NamedTuple

from ...dialect.target.quant import Scales
from .axes import Axes, readings
from .cube_matmul import CubeMatmul
from .fusion import Fusion, fuse
from .operands import Contraction
from .split import Split, split
from .steps import is_same
from .terms import (
    BeyondCopyOut,
    BeyondOneMatmul,
    Indices,
    Load,
    Remarks,
    Source,
    Sum,
    Term,
    flattened,
    sums_in,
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
    """The matmul and the epilogue that compute `result`. Raises `BeyondOneMatmul` if none do.

    `target` is the argument that the result is written to, if it is not returned.
    """
    contraction = _contraction_in(result)
    total = contraction.total

    def is_target(term: Term | None) -> bool:
        place = target, flattened(indices, shape)
        return isinstance(term, Load) and (term.source, term.address) == place

    matmuls: list[CubeMatmul] = []
    for axes in readings(contraction, indices, shape):
        with suppress(BeyondOneMatmul):
            matmuls.append(CubeMatmul(contraction, axes))
    inexact: Fusion | None = None
    for matmul in matmuls:
        with suppress(BeyondCopyOut):
            fusion = fuse(matmul, result, is_target, policy)
            if policy is not Scales.EXACT or fusion.is_exact:
                return Match(total, matmul.axes, fusion)
            inexact = inexact or fusion
    if not matmuls:
        raise BeyondOneMatmul
    # The vector cores cannot store a tile transposed, but A and B can trade places.
    matmul = min(matmuls, key=lambda each: each.axes.out_transposed)
    ending = split(matmul, result, is_target, policy, inexact and inexact.element)
    return Match(total, matmul.axes, ending)


def _contraction_in(result: Term) -> Contraction:
    """The one matmul of which `result` uses one element, as often as it likes."""
    if not result.has_sum:
        raise BeyondOneMatmul
    total, *others = sums_in(result)
    if total.start.has_sum or any(each.op is not total.op for each in others):
        raise BeyondOneMatmul
    contraction = Contraction.of(total)
    for other in others:
        summands = (each.summand(contraction.k) for each in (total, other))
        if not (
            other.size == total.size and is_same(*summands) and is_same(total.start, other.start)
        ):
            raise BeyondOneMatmul
    return contraction
