"""Whether a mode of the copy-out ends an epilogue as the source does."""

import math
from typing import cast

from xdsl.dialects.builtin import IntegerType, Signedness

from ...dialect import faults
from ...dialect.attributes import element_of
from ...dialect.diagnostics import alternatives
from ...dialect.target.elements import Element
from ...dialect.target.quant import SATURATIONS, QuantMode, modes_for
from .epilogue import Epilogue
from .steps import unfit
from .terms import ELSEWHERE, NO_EPILOGUE, Refusal, Term, is_power_of_two

_LARGEST_HALF = 65504


def result_element(epilogue: Epilogue, result: Term) -> Element:
    """The element type that the kernel writes."""
    element = element_of(result.type)
    if element in SATURATIONS:
        element = _saturated(epilogue, result, element)
    elif element is None or not modes_for(epilogue.accumulator, element):
        pairs = (pair for mode in QuantMode for pair in mode.conversions)
        types = {
            r.ir_name: 0 for a, r in pairs if a is epilogue.accumulator and r is not Element.HIF8
        }
        message = f"the cube cannot turn a sum in {epilogue.accumulator.ir_name} into {result.type}"
        fix = f"return {alternatives(types)}, and convert that {ELSEWHERE}"
        raise Refusal(result.op, NO_EPILOGUE, message, fix)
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
        message = f"{finer.op.name} computes in {finer.type}, but the cube in f32"
        raise Refusal(finer.op, faults.INEXACT_SCALE, message, "compute in f32")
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
    if bounds.needs_relu(element, result.op):
        epilogue.take_relu()
    return element


def _require_plain(epilogue: Epilogue, result: Term, element: Element) -> None:
    bounds = epilogue.bounds
    step = epilogue.early_offset or epilogue.rounding
    is_scaled = element is Element.INT32 and epilogue.scale.factors
    if bounds.offset or is_scaled or (step and element is not Element.INT32):
        op = bounds.offset_op or (step.term if step else result).op
        message = f"the cube rounds and offsets only results of 8 or 4 bits, not {result.type}"
        raise Refusal(op, NO_EPILOGUE, message, f"return i8, or do this step {ELSEWHERE}")
    if (
        epilogue.rounding
        and epilogue.rounding.name in ("roundeven", "fptosi", "fptoui")
        and not epilogue.sum_is_exact
    ):
        raise unfit(epilogue.rounding.term)
    if epilogue.direct:
        message = "arith.sitofp rounds once to bf16, but the cube rounds to f32 first"
        raise Refusal(epilogue.direct.op, NO_EPILOGUE, message, "convert to f32, then truncate")
    if epilogue.is_integer and element is Element.F16:
        # The chip saturates there anyway.
        bounds.low = -math.inf if bounds.low == -_LARGEST_HALF else bounds.low
        bounds.high = math.inf if bounds.high == _LARGEST_HALF else bounds.high
    if bounds.is_relu:
        epilogue.take_relu()
    elif not bounds.is_open:
        raise bounds.clamp_refusal(result.op, f"has only a ReLU for results of {result.type}")
    epilogue.roundings.end_in(result)
