"""The values that come with a kernel: its constants, and those that the host computes."""

from collections.abc import Callable

import numpy as np

from ...dialect.diagnostics import Kind, Severity
from ...dialect.interface import Origin
from ...dialect.kernel import EntryPoint, Parameter
from ...dialect.target.quant import Scales
from ...interpreter.numerics import pack_config
from ...interpreter.numerics.formats import Floats
from .arrays import Bytes, bad_argument, from_bytes

ILLEGAL_SCALE = Kind(
    "illegal-scale", Severity.ERROR, "Data gives a scale that the chip cannot use."
)

Value = Bytes | int | float
Given = Callable[[int], Value]
"""The value of the function's own argument at a position."""


def supplied_value(kernel: EntryPoint, parameter: Parameter, given: Given) -> Value:
    if parameter.origin is Origin.CONSTANT:
        return np.frombuffer(parameter.constant, np.uint8)
    expression, scales = parameter.host_expression, _scales(kernel, parameter, given)
    if parameter.pointer is None:
        return scales.item()
    padded = np.pad(scales, (0, parameter.length - scales.size), "edge")
    if parameter.element.is_float:
        return padded.view(np.uint8)
    return np.asarray(pack_config(padded, expression.offset, expression.signed)).view(np.uint8)


def factor_values(kernel: EntryPoint, factor: int | float, given: Given) -> Floats:
    """One, or one for each column."""
    if isinstance(factor, float):
        return np.array([factor], np.float32)
    parameter = kernel.parameters[factor]
    value = supplied_value(kernel, parameter, given) if parameter.is_supplied else given(factor)
    numbers = from_bytes(value, parameter) if isinstance(value, np.ndarray) else value
    return np.asarray(numbers).astype(np.float32).ravel()


def _scales(kernel: EntryPoint, parameter: Parameter, given: Given) -> Floats:
    expression = parameter.host_expression
    for factor in expression.not_negative:
        if (negative := np.flatnonzero((values := factor_values(kernel, factor, given)) < 0)).size:
            message = f"has {values[negative[0]]!s} at index {negative[0]}, but a ReLU follows it"
            fix = "negate that column's weights and bias instead"
            note = "the cube applies its ReLU before the scale"
            raise bad_argument(kernel.parameters[factor], message, fix, ILLEGAL_SCALE, note)
    scales: Floats = np.ones(1, np.float32)
    with np.errstate(all="ignore"):
        for factors, apply in ((expression.times, np.multiply), (expression.over, np.divide)):
            for factor in factors:
                scales = apply(scales, factor_values(kernel, factor, given))
    bits = scales.view(np.uint32)
    for column, each in enumerate(bits.tolist()):
        if refusal := (expression.scales or Scales.TRUNCATE).defect(each):
            defect, fix = refusal
            where = f" for column {column}" if scales.size > 1 else ""
            scale = f"{_formula(kernel, parameter)} = {scales[column]!s}"
            message = f"gets the scale {scale}{where}, which is {defect}"
            raise bad_argument(parameter, message, fix, ILLEGAL_SCALE)
    return (expression.scales.fitted_bits(bits) if expression.scales else bits).view(np.float32)


def _formula(kernel: EntryPoint, parameter: Parameter) -> str:
    return parameter.host_expression.formula([f"%{each.name}" for each in kernel.parameters])
