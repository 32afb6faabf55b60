"""The epilogue of `xa.matmul`, and its ops for the vector cores."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith
from xdsl.dialects import math as math_ops
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f32, i32
from xdsl.ir import Block, Region, SSAValue

from ...dialect.attributes import IR_TYPES
from ...dialect.epilogue import EpilogueInput, YieldOp, signless
from ...dialect.target.elements import Element
from ...dialect.target.instructions.copy_out_settings import coefficient_problem
from ...dialect.target.quant import SATURATIONS, Scales, float_bits, float_from_bits, stays_finite
from ...dialect.vector.region import ELEMENTS


def _number(value: float) -> SSAValue:
    return arith.ConstantOp(FloatAttr(float_from_bits(float_bits(value)), f32)).result


def _times(x: SSAValue, y: SSAValue) -> SSAValue:
    return arith.MulfOp(x, y).result


def _plus(x: SSAValue, y: SSAValue) -> SSAValue:
    return arith.AddfOp(x, y).result


def _relu(x: SSAValue) -> SSAValue:
    if x.type == i32:
        return arith.MaxSIOp(x, arith.ConstantOp(IntegerAttr(0, i32))).result
    return arith.MaximumfOp(x, _number(0)).result


def _gelu(x: SSAValue) -> SSAValue:
    erf = math_ops.ErfOp(_times(x, _number(math.sqrt(0.5)))).result
    return _times(_times(x, _number(0.5)), _plus(erf, _number(1)))


def _gelu_tanh(x: SSAValue) -> SSAValue:
    cubic = _plus(x, _times(_times(_times(x, x), x), _number(0.044715)))
    tanh = math_ops.TanhOp(_times(cubic, _number(math.sqrt(2 / math.pi)))).result
    return _times(_times(x, _number(0.5)), _plus(tanh, _number(1)))


def _silu(x: SSAValue) -> SSAValue:
    return arith.DivfOp(x, _plus(math_ops.ExpOp(arith.NegfOp(x)).result, _number(1))).result


ACTIVATIONS: dict[str, Callable[[SSAValue], SSAValue]] = {
    "relu": _relu,
    "gelu": _gelu,
    "gelu_tanh": _gelu_tanh,
    "silu": _silu,
}
VECTOR_RESULTS = tuple(e for e in ELEMENTS if e.is_float or e in SATURATIONS)


class Formula(NamedTuple):
    """`activation(relu(sum) * scale * row_scale + float_bias)` in f32, and its conversion."""

    accumulator: Element
    result: Element
    inputs: Mapping[str, EpilogueInput]
    """Those of "scale", "row_scale" and "float_bias" that are arguments."""
    constant_scale: float | None
    offset: int
    relu: bool
    activation: str | None

    def is_exact_on_the_cube(self, reach: float) -> bool:
        """Whether `ascend.convert` gives the formula's bits. `reach` bounds an integer sum."""
        scale = float_from_bits(
            float_bits(1 if self.constant_scale is None else self.constant_scale)
        )
        if self.inputs or self.activation or (self.relu and scale <= 0):
            return False
        if (
            coefficient_problem("scale", float_bits(scale))
            or Scales.TRUNCATE.fitted(scale) != scale
        ):
            return False
        if chip := SATURATIONS.get(self.result):
            ends = [chip.of(each, self.offset) for each in (-math.inf, math.inf)]
            return ends == [chip.low, chip.high] and self.offset < chip.first_clamp
        return self.accumulator.is_float or stays_finite(reach * abs(scale), self.result)

    def region(self) -> Region:
        """The formula op by op."""
        types = (each.element_type for each in self.inputs.values())
        block = Block(arg_types=[IR_TYPES[self.accumulator], *types])
        for argument, name in zip(block.args, ("sum", *self.inputs), strict=True):
            argument.name_hint = name
        with ImplicitBuilder(block) as (x, *elements):
            given = {
                name: each if each.type == f32 else arith.ExtFOp(each, f32).result
                for name, each in zip(self.inputs, elements, strict=True)
            }
            x = _relu(x) if self.relu else x
            x = x if x.type == f32 else arith.SIToFPOp(x, f32).result
            if self.constant_scale is not None:
                x = _times(x, _number(self.constant_scale))
            for name, value in given.items():
                x = (_plus if name == "float_bias" else _times)(x, value)
            YieldOp(self._converted(ACTIVATIONS[self.activation](x) if self.activation else x))
        return Region(block)

    def _converted(self, x: SSAValue) -> SSAValue:
        type_: Any = signless(IR_TYPES[self.result])
        if (limits := SATURATIONS.get(self.result)) is None:
            return x if type_ == f32 else arith.TruncFOp(x, type_).result
        # A NaN counts as 0, as it does in the copy-out.
        x = arith.SelectOp(arith.CmpfOp(x, x, "uno"), _number(0), x).result
        x = math_ops.RoundEvenOp(x).result
        x = _plus(x, _number(self.offset)) if self.offset else x
        x = arith.MinimumfOp(arith.MaximumfOp(x, _number(limits.low)), _number(limits.high)).result
        return arith.TruncIOp(arith.FPToSIOp(x, i32), type_).result
