"""Whether a mode of the copy-out ends an epilogue as the source does."""

import math
from typing import cast

from xdsl.dialects.builtin import IntegerType, Signedness

from ...dialect.attributes import element_of
from ...dialect.target.elements import Element
from ...dialect.target.quant import SATURATIONS, modes_for
from .epilogue import Epilogue
from .terms import BeyondCopyOut, Term, is_power_of_two

_LARGEST_HALF = 65504


def result_element(epilogue: Epilogue, result: Term) -> Element:
    """The element type that the kernel writes."""
    element = element_of(result.type)
    if element in SATURATIONS:
        element = _saturated(epilogue, result, element)
    elif element is None or not modes_for(epilogue.accumulator, element):
        raise BeyondCopyOut
    else:
        _require_plain(epilogue, result, element)
    scales = [] if epilogue.scale.arguments else epilogue.scale.constant
    is_exact = scales and epilogue.sum_is_exact and all(map(is_power_of_two, scales))
    finer = epilogue.roundings.finer
    if (
        finer
        and epilogue.may_fit
        and not (is_exact and epilogue.is_integer and not epilogue.roundings.skipped)
    ):
        raise BeyondCopyOut
    return element


def _saturated(epilogue: Epilogue, result: Term, declared: Element) -> Element:
    bounds, element = epilogue.bounds, declared
    signedness = cast(IntegerType, result.type).signedness.data
    if declared is Element.INT8 and signedness is Signedness.SIGNLESS:
        ceiling = SATURATIONS[Element.UINT8].of(math.inf, bounds.offset)
        is_unsigned = bounds.high > 127 or (bounds.low, bounds.high) == (0, ceiling)
        element = Element.UINT8 if is_unsigned else element
    if bounds.low != SATURATIONS[element].of(-math.inf, bounds.offset):
        epilogue.use_relu_as_bound()
    if bounds.needs_relu(element):
        epilogue.take_relu()
    return element


def _require_plain(epilogue: Epilogue, result: Term, element: Element) -> None:
    bounds = epilogue.bounds
    step = epilogue.early_offset or epilogue.rounding
    is_scaled = element is Element.INT32 and epilogue.scale.factors
    if bounds.offset or is_scaled or (step and element is not Element.INT32):
        raise BeyondCopyOut
    if (
        epilogue.rounding
        and epilogue.rounding.name in ("roundeven", "fptosi", "fptoui")
        and not epilogue.sum_is_exact
    ):
        raise BeyondCopyOut
    if epilogue.direct:  # The source rounds once to bf16, but the cube rounds to f32 first.
        raise BeyondCopyOut
    if epilogue.is_integer and element is Element.F16:
        # The chip saturates there anyway.
        epilogue.is_finite = bounds.high == _LARGEST_HALF and bounds.low in (0, -_LARGEST_HALF)
        bounds.low = -math.inf if bounds.low == -_LARGEST_HALF else bounds.low
        bounds.high = math.inf if bounds.high == _LARGEST_HALF else bounds.high
    if bounds.is_relu:
        epilogue.take_relu()
    elif not bounds.is_open:
        raise BeyondCopyOut
    epilogue.roundings.end_in(result)
