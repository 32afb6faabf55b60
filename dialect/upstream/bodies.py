"""The scalar bodies that named linalg ops imply, op for op as MLIR builds them."""

from collections.abc import Mapping, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType, IntegerType, Signedness, f32, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from . import math
from .structured import YieldOp

_BINARY: dict[str, tuple[type[Operation] | None, type[Operation]]] = {
    "add": (arith.AddfOp, arith.AddiOp),
    "sub": (arith.SubfOp, arith.SubiOp),
    "mul": (arith.MulfOp, arith.MuliOp),
    "div": (arith.DivfOp, arith.DivSIOp),
    "div_unsigned": (None, arith.DivUIOp),
    "max_signed": (arith.MaximumfOp, arith.MaxSIOp),
    "min_signed": (arith.MinimumfOp, arith.MinSIOp),
    "max_unsigned": (arith.MaximumfOp, arith.MaxUIOp),
    "min_unsigned": (arith.MinimumfOp, arith.MinUIOp),
}
"""The op of each binary function on floats, and on integers."""
_ON_BITS: dict[str, type[Operation]] = {"add": arith.OrIOp, "mul": arith.AndIOp}
_UNARY = (*math.FLOAT_FUNCTIONS, "abs", "negf", "reciprocal", "square")
ARITIES = dict.fromkeys(_UNARY, 1) | dict.fromkeys(_BINARY, 2) | {"powf": 2, "select": 3}
"""The functions of `linalg.elementwise`."""


class Body:
    """A block that grows by one scalar op at a time."""

    def __init__(self, types: Sequence[Attribute], unsigned: bool = False) -> None:
        self.block = Block(arg_types=types)
        *self.inputs, self.output = self.block.args
        self._unsigned = unsigned

    def add(
        self,
        op: type[Operation],
        operands: Sequence[SSAValue],
        type_: Attribute,
        properties: Mapping[str, Attribute] | None = None,
    ) -> SSAValue:
        for each in (type_, *(operand.type for operand in operands)):
            if isa(each, IntegerType) and each.signedness.data != Signedness.SIGNLESS:
                raise VerifyException(
                    f"linalg computes on signless integers, not {each}: write i{each.bitwidth}, "
                    "and {cast = #linalg.type_fn<cast_unsigned>} if it is unsigned"
                )
        new = op.create(operands=operands, result_types=[type_], properties=properties or {})
        self.block.add_op(new)
        return new.results[0]

    def end(self, value: SSAValue) -> Block:
        self.block.add_op(YieldOp(value))
        return self.block

    def cast(self, value: SSAValue) -> SSAValue:
        """Casts `value` to the type of the output."""
        source, target = value.type, self.output.type
        if source == target:
            return value
        match source, target:
            case IntegerType(), IntegerType() if source.bitwidth > target.bitwidth:
                op = arith.TruncIOp
            case IntegerType(), IntegerType():
                op = arith.ExtUIOp if self._unsigned else arith.ExtSIOp
            case (IndexType(), IntegerType()) | (IntegerType(), IndexType()):
                op = arith.IndexCastOp
            case IntegerType(), _ if isinstance(target, AnyFloat):
                op = arith.UIToFPOp if self._unsigned else arith.SIToFPOp
            case _, IntegerType() if isinstance(source, AnyFloat):
                op = arith.FPToUIOp if self._unsigned else arith.FPToSIOp
            case _ if isinstance(source, AnyFloat) and isinstance(target, AnyFloat):
                if source.bitwidth == target.bitwidth:
                    value = self.add(arith.ExtFOp, [value], f32)
                op = arith.ExtFOp if source.bitwidth < target.bitwidth else arith.TruncFOp
            case _:
                raise VerifyException(f"there is no cast from {source} to {target}")
        return self.add(op, [value], target)

    def apply(self, function: str, *operands: SSAValue) -> SSAValue:
        """Applies one of the functions in `ARITIES`."""
        type_ = operands[-1].type
        is_float = isinstance(type_, AnyFloat)
        op: type[Operation] | None
        if function == "select":
            op = arith.SelectOp
        elif function in _BINARY:
            op = _ON_BITS.get(function) if type_ == i1 else _BINARY[function][not is_float]
        elif not is_float:
            op = None
        elif function == "square":
            return self.apply("mul", *operands, *operands)
        elif function == "reciprocal":
            one = {"value": FloatAttr(1.0, type_)}
            return self.apply("div", self.add(arith.ConstantOp, [], type_, one), *operands)
        else:
            op = arith.NegfOp if function == "negf" else math.OPS[function.replace("abs", "absf")]
        if op is None:
            raise VerifyException(f"{function} is not defined on {type_}")
        return self.add(op, operands, type_)


def same_body(first: Block, second: Block) -> bool:
    return _summary(first) == _summary(second)


def _summary(block: Block) -> list[object]:
    values: list[SSAValue] = [*block.args, *(result for op in block.ops for result in op.results)]
    numbers = {value: number for number, value in enumerate(values)}
    steps = (
        (type(op), [numbers.get(each) for each in op.operands], op.properties, op.attributes)
        for op in block.ops
    )
    return [*(value.type for value in values), *steps]
