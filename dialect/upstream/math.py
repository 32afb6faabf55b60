"""The math dialect, with one definition for each syntax, since xDSL's is slow to load."""

from typing import ClassVar, cast

from xdsl.dialects import arith
from xdsl.ir import Dialect, Operation
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

FLOAT_FUNCTIONS = (
    *("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf", "sin", "cos", "tan"),
    *("acos", "acosh", "asin", "asinh", "atan", "atanh", "log10", "log1p", "log2"),
)
"""The unary functions that linalg has too, under the same names."""
_OTHER_FUNCTIONS = ("absf", "cbrt", "cosh", "erfc", "exp2", "expm1", "roundeven", "sinh", "trunc")
_ENDING = "(`fastmath` `` $fastmath^)? attr-dict `:`"


class _FloatOp(IRDLOperation):
    """The base of float ops. It has no operand, since xDSL would order a subclass's first."""

    T: ClassVar = VarConstraint("T", arith.floatingPointLike)

    fastmath = prop_def(arith.FastMathFlagsAttr, default_value=arith.FastMathFlagsAttr("none"))
    result = result_def(T)

    traits = traits_def(Pure())


@irdl_op_definition
class _UnaryOp(_FloatOp):
    name = "math.absf"

    x = operand_def(_FloatOp.T)

    assembly_format = f"$x {_ENDING} type($result)"


@irdl_op_definition
class _BinaryOp(_FloatOp):
    name = "math.powf"

    x = operand_def(_FloatOp.T)
    y = operand_def(_FloatOp.T)

    assembly_format = f"$x `,` $y {_ENDING} type($result)"


@irdl_op_definition
class FmaOp(_FloatOp):
    name = "math.fma"

    x = operand_def(_FloatOp.T)
    y = operand_def(_FloatOp.T)
    z = operand_def(_FloatOp.T)

    assembly_format = f"$x `,` $y `,` $z {_ENDING} type($result)"


@irdl_op_definition
class ClampFOp(_FloatOp):
    name = "math.clampf"

    x = operand_def(_FloatOp.T)
    low = operand_def(_FloatOp.T)
    high = operand_def(_FloatOp.T)

    assembly_format = f"$x `to` ` ` `[` $low `,` $high `]` {_ENDING} type($result)"


@irdl_op_definition
class FPowIOp(_FloatOp):
    name = "math.fpowi"

    x = operand_def(_FloatOp.T)
    power = operand_def(arith.signlessIntegerLike)

    assembly_format = f"$x `,` $power {_ENDING} type($result) `,` type($power)"


@irdl_op_definition
class _IntegerOp(IRDLOperation):
    name = "math.absi"

    T: ClassVar = VarConstraint("T", arith.signlessIntegerLike)

    x = operand_def(T)
    result = result_def(T)

    traits = traits_def(Pure())
    assembly_format = "$x attr-dict `:` type($result)"


OPS: dict[str, type[Operation]] = {
    name: cast(type[Operation], type(name, (base,), {"name": f"math.{name}"}))
    for base, names in (
        (_UnaryOp, FLOAT_FUNCTIONS + _OTHER_FUNCTIONS),
        (_BinaryOp, ("atan2", "copysign", "powf")),
        (_IntegerOp, ("absi", "ctlz", "ctpop", "cttz")),
    )
    for name in names
}

DIALECT = Dialect("math", [*OPS.values(), FmaOp, ClampFOp, FPowIOp])
