"""`affine.max`, which xDSL lacks."""

from typing import Self

from xdsl.dialects import affine
from xdsl.dialects.builtin import AffineMapAttr, IndexType
from xdsl.irdl import IRDLOperation, irdl_op_definition, prop_def, result_def, var_operand_def
from xdsl.parser import Parser
from xdsl.utils.exceptions import VerifyException

from .extending import extended


@irdl_op_definition
class MaxOp(IRDLOperation):
    name = "affine.max"

    arguments = var_operand_def(IndexType)
    map = prop_def(AffineMapAttr)
    result = result_def(IndexType)

    def verify_(self) -> None:
        if len(self.arguments) != (count := self.map.data.num_dims + self.map.data.num_symbols):
            raise VerifyException(f"its map takes {count} operands, not {len(self.arguments)}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        twin = affine.MinOp.parse(parser)
        operands, twin.operands = tuple(twin.operands), ()
        return cls.create(operands=operands, result_types=[IndexType()], properties=twin.properties)


DIALECT = extended(affine.Affine, MaxOp)
