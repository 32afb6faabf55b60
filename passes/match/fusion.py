"""Fuses an epilogue into the copy-out, and judges whether the result is bit-exact."""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

from xdsl.ir import BlockArgument

from ...dialect.attributes import element_of
from ...dialect.kernel import shape_of
from ...dialect.target.elements import Element
from ...dialect.target.instructions.copy_out_settings import coefficient_problem
from ...dialect.target.quant import Scales, float_bits, stays_finite
from .columns import Columns
from .cube_matmul import INT8_LIMIT, CubeMatmul
from .ending import result_element
from .epilogue import Epilogue
from .nans import nan_remarks
from .precision import Roundings
from .scale import Scale
from .steps import Step, chain_of
from .terms import BeyondCopyOut, Remarks, Term, bits_of

_TAME = 2.0**90
"""No i32 leaves the normal range of f32 or bf16 when it is multiplied or divided by this."""


class Fusion(NamedTuple):
    epilogue: Epilogue
    element: Element
    accumulate: bool
    remarks: Remarks
    is_exact: bool

    @property
    def reads(self) -> list[object]:
        return [self.epilogue.bias.value, *(each.value for each in self.epilogue.scale.factors)]


def fuse(
    matmul: CubeMatmul, result: Term, is_target: Callable[[Term | None], bool], policy: Scales
) -> Fusion:
    """The epilogue from the matmul's sum to `result`, fused into the copy-out.

    Raises `BeyondCopyOut` unless the copy-out comes as close as `nearest` promises.
    """
    steps, start = chain_of(result)[1], matmul.total.start
    if accumulate := is_target(start):
        start = None
    elif steps and steps[-1].name == "add" and is_target(steps[-1].other):
        accumulate, steps = True, steps[:-1]
    epilogue = _epilogue(matmul, start, steps)
    element, scale, bias = result_element(epilogue, result), epilogue.scale, epilogue.bias.value
    is_plain = not scale.factors and not epilogue.relu and element is epilogue.accumulator
    if accumulate and not is_plain:
        raise BeyondCopyOut
    if element is Element.F32 and policy is Scales.NEAREST and not _fits(scale):
        raise BeyondCopyOut  # An f32 result would show the rounded scale.
    if policy is Scales.EXACT and not scale.factors and result.type == matmul.total.type:
        for op in matmul.narrow_sum:
            epilogue.roundings.skipped.pop(op, None)
    fusion = _judged(epilogue, element, steps)._replace(accumulate=accumulate)
    # A bias that is an argument counts as 0: only a run can tell more.
    if saturation := matmul.saturation(bias if isinstance(bias, list) else [0]):
        return fusion._replace(remarks=[*fusion.remarks, *saturation], is_exact=False)
    return fusion


def fuse_exactly(result: Term, cube: Term, depth: int, columns: Columns) -> Fusion | None:
    """The epilogue that gives every bit of `result`, from a sum of at most `depth` products."""
    accumulator = cast(Element, element_of(cube.type))
    largest = min(depth * INT8_LIMIT**2, 2**31 - 1)
    epilogue = Epilogue(accumulator, largest, columns, Roundings())
    try:
        _follow(epilogue, steps := chain_of(result)[1])
        fusion = _judged(epilogue, result_element(epilogue, result), steps)
    except BeyondCopyOut:
        return None
    bias = epilogue.bias.value
    largest_bias = max(max(bias), -min(bias)) if isinstance(bias, list) else 0
    may_saturate = epilogue.is_integer and largest_bias + largest >= 2**31
    return fusion if fusion.is_exact and not (epilogue.scale.arguments or may_saturate) else None


def _judged(epilogue: Epilogue, element: Element, steps: list[Step]) -> Fusion:
    """How close the copy-out comes to the steps. Raises `BeyondCopyOut` for an illegal scale."""
    scale = epilogue.scale
    if any(coefficient_problem("the scale", float_bits(each)) for each in scale.constant):
        raise BeyondCopyOut
    remarks = epilogue.roundings.remarks(epilogue.may_fit)
    remarks += [] if epilogue.is_integer else nan_remarks(steps)
    is_exact = _fits(scale) and not remarks and _keeps_extremes(epilogue, element)
    return Fusion(epilogue, element, False, remarks, is_exact)


def _fits(scale: Scale) -> bool:
    return scale.is_short_argument if scale.arguments else all(scale.fits())


def _epilogue(matmul: CubeMatmul, start: Term | None, steps: list[Step]) -> Epilogue:
    total, columns, roundings = matmul.total, matmul.columns, Roundings()
    epilogue = Epilogue(matmul.accumulator, matmul.largest_sum, columns, roundings)
    if not matmul.is_integer:  # The operands' scales move behind the sum.
        epilogue.start_as_float()
        for step, other in matmul.scales:
            factors = columns.factors(other, roundings.regrouped)
            epilogue.multiply(factors, step, step.name == "arith.divf")
        roundings.pending.clear()
        roundings.skipped |= matmul.skipped(sum_is_exact=epilogue.sum_is_exact)
        if bits_of(total) > 32:
            roundings.add(total)
    if start:
        epilogue.add_bias(start, 1, total)
    if not matmul.is_integer:
        roundings.add(total)
    if matmul.zero_point:
        epilogue.bias.add(matmul.correction(), matmul.axes.a.shifts[0][0].op)
    _follow(epilogue, steps)
    return epilogue


def _follow(epilogue: Epilogue, steps: list[Step]) -> None:
    epilogue.follow(steps)
    bias = epilogue.bias.value
    if isinstance(bias, BlockArgument) and shape_of(bias)[-1:] != (epilogue.columns.count,):
        raise BeyondCopyOut
    if (
        isinstance(bias, list)
        and epilogue.is_integer
        and not -(2**31) <= max(bias, key=abs) < 2**31
    ):
        raise BeyondCopyOut


def _keeps_extremes(epilogue: Epilogue, element: Element) -> bool:
    """Whether the copy-out agrees with the source on overflow, infinity and negative zeros too."""
    scale = epilogue.scale
    most = math.inf if scale.arguments else max(abs(float(e)) for e in scale.constant)
    is_positive = not scale.arguments and min(scale.constant) > 0
    # The chip's ReLU gives +0 whatever the scale, where the source may give -0 or NaN.
    shows_sign = element.is_float or not epilogue.is_integer
    if scale.not_negative or (epilogue.relu and shows_sign and not is_positive):
        return False
    if not epilogue.is_integer:  # A float sum may overflow or underflow between two scalings.
        return len(epilogue.scalings) < 2 and not epilogue.may_wrap
    partial_scales = [Scale(each) for each in epilogue.scalings[:-1]]
    return (
        # The chip saturates a sum that its bias takes out of i32, and the source wraps.
        not isinstance(epilogue.bias.value, BlockArgument)
        and not any(each.arguments for each in partial_scales)
        and all(1 / _TAME < abs(e) < _TAME for each in partial_scales for e in each.constant)
        and (epilogue.is_finite or stays_finite(epilogue.reach * most, element))
        and not (epilogue.may_wrap and epilogue.reach * most > 2**30)
    )
