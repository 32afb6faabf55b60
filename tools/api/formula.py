"""The epilogue of `xa.matmul`, and its ops for the vector cores."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith
from xdsl.dialects import math as math_ops
from xdsl.dialects.builtin import IntegerAttr, f32, i32
from xdsl.ir import Block, Region, SSAValue

from ...dialect.attributes import IR_TYPES
from ...dialect.epilogue import EpilogueInput, YieldOp
from ...dialect.lane_math import as_f32, narrowed, number, plus, rounded, times
from ...dialect.target.elements import Element
from ...dialect.target.instructions.copy_out_settings import coefficient_problem
from ...dialect.target.quant import SATURATIONS, Scales, float_bits, float_from_bits, stays_finite
from ...dialect.upstream.math import FmaOp
from ...dialect.vector.region import ELEMENTS

_LOG_NORMAL_TAIL = (
    -math.log(2),
    -0.797885299,
    -0.318298876,
    -0.0363875777,
    0.00489599025,
    -9.49175082e-05,
    -0.00012905011,
    2.72944926e-05,
    -1.9650081e-06,
)
"""A minimax fit of `log(P(N > x))`, lowest power first. It puts P within 1e-8."""
_GELU_LIMIT = 12
"""From here on that tail is zero in f32, and must not multiply an infinity."""


def _relu(x: SSAValue) -> SSAValue:
    if x.type == i32:
        return arith.MaxSIOp(x, arith.ConstantOp(IntegerAttr(0, i32))).result
    return arith.MaximumfOp(x, number(0)).result


def _gelu(x: SSAValue) -> SSAValue:
    """`max(x, 0) - |x| * P(N > |x|)` for a normal N. It takes 17 issue slots, and `erf` 23."""
    size = arith.MinimumfOp(math_ops.AbsFOp(x), number(_GELU_LIMIT)).result
    logarithm, *lower = map(number, reversed(_LOG_NORMAL_TAIL))
    for coefficient in lower:
        logarithm = FmaOp.create(operands=[logarithm, size, coefficient], result_types=[f32]).result
    return arith.SubfOp(_relu(x), times(size, math_ops.ExpOp(logarithm).result)).result


def _gelu_tanh(x: SSAValue) -> SSAValue:
    cubic = plus(x, times(times(times(x, x), x), number(0.044715)))
    tanh = math_ops.TanhOp(times(cubic, number(math.sqrt(2 / math.pi)))).result
    return times(times(x, number(0.5)), plus(tanh, number(1)))


def _silu(x: SSAValue) -> SSAValue:
    return arith.DivfOp(x, plus(math_ops.ExpOp(arith.NegfOp(x)).result, number(1))).result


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
            x = as_f32(x)
            if self.constant_scale is not None:
                x = times(x, number(self.constant_scale))
            for name, value in given.items():
                x = (plus if name == "float_bias" else times)(x, value)
            x = ACTIVATIONS[self.activation](x) if self.activation else x
            if self.result in SATURATIONS:
                x = plus(rounded(x), number(self.offset)) if self.offset else rounded(x)
            YieldOp(narrowed(x, self.result))
        return Region(block)
