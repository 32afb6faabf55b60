"""The flags of arith ops that xDSL does not know, and the ops that it lacks."""

from functools import cache

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerAttr, IntegerType, UnitAttr, i32
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from .extending import extended

_ROUNDING = "roundingmode"
_ROUNDINGS = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
_UNITS = {"nneg": "nonNeg", "exact": "isExact"}
_PROMISES = ("fastmath", "overflowFlags", *_UNITS.values())
"""Flags that only let a compiler assume more, so that dropping them is safe."""


@irdl_op_definition
class IndexCastUIOp(IRDLOperation):
    name = "arith.index_castui"

    input = operand_def(IntegerType | IndexType)
    result = result_def(IntegerType | IndexType)

    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `to` type($result)"


@irdl_op_definition
class ScalingExtFOp(IRDLOperation):
    """An element of a microscaled array times its block's scale, in a wider type."""

    name = "arith.scaling_extf"

    input = operand_def(AnyFloat)
    scale = operand_def(AnyFloat)
    result = result_def(AnyFloat)

    traits = traits_def(Pure())
    assembly_format = (
        "$input `,` $scale attr-dict `:` type($input) `,` type($scale) `to` type($result)"
    )


class OtherRoundingOp(Operation):
    """A float op that does not round to nearest even.

    It has the op's name but not its class, so that no pass takes it for the usual one.
    """

    traits = traits_def(Pure())

    @property
    def rounding(self) -> str:
        return _rounding_of(self.properties[_ROUNDING])


@cache
def _other_rounding(name: str) -> type[Operation]:
    return type(name, (OtherRoundingOp,), {"name": name})


def _rounding_of(mode: Attribute) -> str:
    for number, name in enumerate(_ROUNDINGS):
        if mode == IntegerAttr(number, i32):
            return name
    raise VerifyException(f"there is no rounding mode {mode}")


def parse_flags(parser: Parser) -> dict[str, Attribute]:
    """Parses the flags between an op's operands and its attributes."""
    flags: dict[str, Attribute] = {}
    while word := parser.parse_optional_keyword_in((*_ROUNDINGS, *_UNITS, "fastmath", "overflow")):
        if word == "fastmath":
            flags[word] = arith.FastMathFlagsAttr(arith.FastMathFlagsAttr.parse_parameter(parser))
        elif word == "overflow":
            promised = arith.IntegerOverflowAttr.parse_parameter(parser)
            flags["overflowFlags"] = arith.IntegerOverflowAttr(promised)
        elif word in _UNITS:
            flags[_UNITS[word]] = UnitAttr()
        else:
            flags[_ROUNDING] = IntegerAttr(_ROUNDINGS.index(word), i32)
    return flags


def settle_flags(op: IRDLOperation) -> Operation:
    """Drops the flags that xDSL has no place for, if the op means the same without them."""
    known = op.get_irdl_definition().properties
    flags = {
        name: holder.pop(name)
        for holder in (op.properties, op.attributes)
        for name in (*_PROMISES, _ROUNDING)
        if name in holder
    }
    op.properties |= {name: each for name, each in flags.items() if name in known}
    if _ROUNDING not in flags or _rounding_of(flags[_ROUNDING]) == _ROUNDINGS[0]:
        return op
    operands, op.operands = tuple(op.operands), ()
    return _other_rounding(op.name).create(
        operands=operands,
        result_types=op.result_types,
        properties=dict(sorted(flags.items())),
        attributes=op.attributes,
    )


DIALECT = extended(arith.Arith, IndexCastUIOp, ScalingExtFOp)
