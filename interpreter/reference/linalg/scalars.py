"""Gives scalar ops their values, with the relaxations that a lowering has taken."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    Float8E8M0FNUType,
    FloatAttr,
    IntegerAttr,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.hints import isa

from ....dialect.upstream.arith import IndexCastUIOp, OtherRoundingOp, ScalingExtFOp
from ....dialect.upstream.structured import element_of
from ..enclosures import Enclosure
from . import arithmetic, sums
from .approximations import APPROXIMATIONS, approximated, flushed, power
from .arithmetic import FLOAT_EXACT, FLOAT_ROUNDING, INTEGER, float_op, is_unsigned
from .buffers import Buffer
from .formats import Float, Format, Integer, Unsupported, format_of
from .sums import F32

_RESIZES = (arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp, arith.IndexCastOp, IndexCastUIOp)
FOLDING = Enclosure.of(1 - 2.0**-20, 1 + 2.0**-20)
"""The relative error of folding a scale's factors into one f32."""


@dataclass(frozen=True)
class Relaxations:
    """Where a kernel may differ from its source."""

    unrounded: Collection[Operation] = ()
    """Ops that may skip their rounding."""
    integer_biases: Collection[Operation] = ()
    """Ops that add two floats whose scales the kernel takes to be the same."""
    scale_errors: Mapping[Operation, Enclosure] = field(default_factory=dict[Operation, Enclosure])
    """A factor on the result of an op, before it is rounded."""
    keeping_nan: Collection[Operation] = ()
    """Ops that replace a NaN, where the kernel may propagate it."""

    def union(self, other: "Relaxations") -> "Relaxations":
        return Relaxations(
            {*self.unrounded, *other.unrounded},
            {*self.integer_biases, *other.integer_biases},
            {**self.scale_errors, **other.scale_errors},
            {*self.keeping_nan, *other.keeping_nan},
        )


def format_for(value: SSAValue) -> Format:
    return format_of(element_of(value))


def _times(bounds: Enclosure, factor: Enclosure) -> Enclosure:
    return float_op(np.multiply, [sums.closed(bounds), factor], F32)


def constant(attribute: Attribute) -> Enclosure:
    if isa(attribute, DenseIntOrFPElementsAttr):
        type_ = format_of(attribute.get_element_type())
        elements = np.frombuffer(attribute.data.data, type_.dtype)
        shape = attribute.get_shape()
        bounds = type_.read(elements.reshape(shape if elements.size != 1 else ()))
        return bounds.map(lambda each: np.broadcast_to(each, shape))
    if isa(attribute, FloatAttr):
        number = np.array(attribute.value.data, np.float64)
        return Enclosure.of(cast(Float, format_of(attribute.type)).rounded(number))
    if isa(attribute, IntegerAttr):
        return format_of(attribute.type).read(np.array(attribute.value.data))
    raise Unsupported(f"the constant {attribute}")


@dataclass
class Scalars:
    relaxations: Relaxations
    values: dict[SSAValue, Enclosure | Buffer] = field(
        default_factory=dict[SSAValue, Enclosure | Buffer]
    )

    def held(self, value: SSAValue) -> Enclosure:
        """The value as it is stored: a sum is still open, and an integer has no sign."""
        stored = self.values[value]
        return stored.contents() if isinstance(stored, Buffer) else stored

    def numbers(self, value: SSAValue, unsigned: bool = False) -> Enclosure:
        if isinstance(type_ := format_for(value), Integer):
            return type_.signed(self.held(value), unsigned)
        return sums.closed(self.held(value))

    def rounded(self, op: Operation, exact: Enclosure) -> Enclosure:
        """Rounds to the type of the op's result."""
        type_ = cast(Float, format_for(op.results[0]))
        if error := self.relaxations.scale_errors.get(op):
            exact = _times(exact, error)
        if exact.is_sum and type_ == F32:
            return exact
        before = sums.closed(exact)
        after = arithmetic.rounded(before, type_)
        if op not in self.relaxations.unrounded:
            return after
        # Either way. A sum stays open, since the kernel may go on with it.
        low = exact.low + np.fmin(after.low - before.low, 0)
        high = exact.high + np.fmax(after.high - before.high, 0)
        is_lost = np.isnan(after.low) != np.isnan(before.low)
        return type_.unknown(
            is_lost | after.is_unknown(), Enclosure.of(low, high, *exact.planes[2:])
        )

    def compute(self, op: Operation) -> Enclosure:
        if isinstance(op, OtherRoundingOp):
            raise Unsupported(f"the rounding {op.rounding}")
        if isinstance(op, arith.ConstantOp):
            return constant(op.value)
        if isinstance(op, arith.ExtFOp):
            return self.held(op.input)
        if isinstance(op, arith.TruncFOp):
            return self.rounded(op, self.held(op.input))
        if isinstance(op, arith.AddfOp | arith.SubfOp):
            left, right = map(self.held, op.operands)
            if left.is_sum or right.is_sum:
                right = sums.negated(right) if isinstance(op, arith.SubfOp) else right
                return self.rounded(op, sums.joined(left, right))
        if len(op.results) != 1 or op.regions:
            raise Unsupported(op.name)
        result = self._on_numbers(op, type_ := format_for(op.results[0]))
        for each in map(self.numbers, op.operands if op in self.relaxations.keeping_nan else ()):
            result = type_.unknown(each.may_be_nan(), result)
        return result

    def _on_numbers(self, op: Operation, type_: Any) -> Enclosure:
        if isinstance(op, arith.SelectOp):
            return arithmetic.select(op, cache(self.numbers), type_)
        operands = [self.numbers(each, is_unsigned(op)) for each in op.operands]
        if op.name in INTEGER:
            return arithmetic.integer_op(op.name, operands, type_)
        if op.name in FLOAT_EXACT:
            return float_op(FLOAT_EXACT[op.name], operands, type_)
        if (name := op.name.removeprefix("math.")) in APPROXIMATIONS and type_.digits <= F32.digits:
            return approximated(name, operands[0], type_)
        if isinstance(op, ScalingExtFOp) and isinstance(op.scale.type, Float8E8M0FNUType):
            return self.rounded(op, float_op(np.multiply, operands, type_))
        if name in ("fpowi", "powf"):
            return power(operands[0], operands[1], type_)
        if name == "copysign":
            size, sign = float_op(np.abs, operands[:1], type_), operands[1]
            is_negative = Enclosure.of(np.signbit(sign.high), np.signbit(sign.low))
            return arithmetic.chosen(is_negative, sums.negated(size), size, type_)
        if op.name in FLOAT_ROUNDING:
            if op in self.relaxations.integer_biases:
                operands = [_times(each, FOLDING) for each in operands]
            exact = float_op(FLOAT_ROUNDING[op.name], operands, type_)
            return self.rounded(op, flushed(exact) if isinstance(op, arith.DivfOp) else exact)
        if isinstance(op, _RESIZES):
            return operands[0]
        match op:
            case arith.CmpiOp() | arith.CmpfOp():
                return arithmetic.compare(arithmetic.outcomes_of(op), *operands)
            case arith.SIToFPOp() | arith.UIToFPOp():
                return self.rounded(op, operands[0])
            case arith.FPToSIOp() | arith.FPToUIOp():
                return arithmetic.to_integer(operands[0], type_, is_unsigned(op))
            case _ if op.name.endswith((".bitcast", ".unrealized_conversion_cast")):
                return arithmetic.bitcast(operands[0], format_for(op.operands[0]), type_)
            case _:
                raise Unsupported(op.name)
