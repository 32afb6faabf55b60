"""`math.clampf`, which xDSL lacks."""

from typing import ClassVar

from xdsl.dialects import arith, math
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from .extending import extended


@irdl_op_definition
class ClampFOp(IRDLOperation):
    name = "math.clampf"

    T: ClassVar = VarConstraint("T", arith.floatingPointLike)

    value = operand_def(T)
    low = operand_def(T)
    high = operand_def(T)
    fastmath = opt_prop_def(arith.FastMathFlagsAttr)
    result = result_def(T)

    traits = traits_def(Pure())
    assembly_format = (
        "$value `to` ` ` `[` $low `,` $high `]` (`fastmath` `` $fastmath^)? attr-dict"
        " `:` type($result)"
    )


DIALECT = extended(math.Math, ClampFOp)
