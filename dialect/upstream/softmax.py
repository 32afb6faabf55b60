"""`linalg.softmax`, which is read as the structured ops that MLIR decomposes it into."""

from collections.abc import Callable, Sequence
from typing import Any, Self, cast

from xdsl.builder import Builder
from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I64,
    AffineMapAttr,
    AnyFloat,
    ArrayAttr,
    DenseArrayBase,
    FloatAttr,
    IndexType,
    IntegerAttr,
    StringAttr,
    TensorType,
    i32,
    i64,
)
from xdsl.ir import Region, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, var_result_def
from xdsl.parser import Parser
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ..kernel import shape_of
from .bodies import Body
from .extending import parse_result_types
from .generic import ITERATORS, GenericOp, loop_map, parse_operands
from .structured import MAPS, SEGMENTS, Iterator, element_of


@irdl_op_definition
class SoftmaxOp(IRDLOperation):
    """It exists only while a file is read: the parser calls `decompose`."""

    name = "linalg.softmax"

    input = operand_def()
    output = operand_def()
    dimension = prop_def(IntegerAttr[I64])
    result = var_result_def()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes = parser.parse_optional_attr_dict()
        parser.parse_keyword("dimension")
        with parser.in_parens():
            dimension = IntegerAttr(parser.parse_integer(), i64)
        return cls.create(
            operands=parse_operands(parser)[0],
            result_types=parse_result_types(parser),
            properties={"dimension": dimension},
            attributes=attributes,
        )

    def verify_(self) -> None:
        type_ = self.input.type
        if not isa(type_, TensorType[AnyFloat]):
            raise VerifyException(f"linalg.softmax is read only on tensors of floats, not {type_}")
        if [self.output.type, *self.result_types] != [type_, type_]:
            raise VerifyException(f"linalg.softmax must have {type_} as its output and its result")
        if self.dimension.value.data not in range(len(shape_of(self.input))):
            raise VerifyException(f"{type_} has no dimension {self.dimension.value.data}")

    def decompose(self) -> None:
        """Replaces the op by exp(x - max) / sum, with a `linalg.generic` for each step."""
        x, builder = self.input, _Builder(self)
        peak = builder.reduce(x, -float("inf"), arith.MaxnumfOp)
        powers = builder.generic(
            [x, peak, self.output], lambda body: body.apply("exp", body.apply("sub", *body.inputs))
        )
        total = builder.reduce(powers, 0.0, arith.AddfOp)
        shares = builder.generic(
            [powers, total, self.output], lambda body: body.apply("div", *body.inputs)
        )
        Rewriter.replace_op(self, [], [shares])


class _Builder:
    """Inserts ops before a softmax, at its location."""

    def __init__(self, softmax: SoftmaxOp) -> None:
        self._softmax, self._builder = softmax, Builder(InsertPoint.before(softmax))
        self._rank, self._axis = len(shape_of(softmax.input)), softmax.dimension.value.data
        self._others = [each for each in range(self._rank) if each != self._axis]

    def _insert(self, op: Any) -> SSAValue:
        for each in op.walk():
            each.location = self._softmax.location
        return self._builder.insert(op).results[0]

    def reduce(self, x: SSAValue, start: float, combine: Any) -> SSAValue:
        element, shape = cast(AnyFloat, element_of(x)), shape_of(x)
        axes = (
            self._insert(arith.ConstantOp(IntegerAttr(each, IndexType())))
            for each in self._others
            if shape[each] == DYNAMIC_INDEX
        )
        sizes = [self._insert(tensor.DimOp(x, each)) for each in axes]
        type_ = TensorType(element, [shape[each] for each in self._others])
        first = self._insert(arith.ConstantOp(FloatAttr(start, element)))
        room = self._insert(tensor.EmptyOp(sizes, type_))
        filled = self.generic([first, room], lambda body: body.inputs[0])
        return self.generic(
            [x, filled], lambda body: body.add(combine, [*body.inputs, body.output], element)
        )

    def generic(
        self, operands: Sequence[SSAValue], compute: Callable[[Body], SSAValue]
    ) -> SSAValue:
        """An operand of a lower rank than the others is a scalar, or lacks the softmax's axis."""
        ranks = [len(shape_of(each)) for each in operands]
        loops = max(ranks)
        used = [range(rank) if rank in (0, loops) else self._others for rank in ranks]
        kinds = (Iterator.PARALLEL if e in used[-1] else Iterator.REDUCTION for e in range(loops))
        body = Body([element_of(each) for each in operands])
        op = GenericOp.create(
            operands=operands,
            result_types=[operands[-1].type],
            properties={
                MAPS: ArrayAttr(AffineMapAttr(loop_map(loops, each)) for each in used),
                ITERATORS: ArrayAttr(StringAttr(each.value) for each in kinds),
                SEGMENTS: DenseArrayBase.from_list(i32, [len(operands) - 1, 1]),
            },
            regions=[Region(body.end(compute(body)))],
        )
        return self._insert(op)
