"""The ops between tensors and memrefs, in the spellings of MLIR 18 to 24.

They replace xDSL's, which know one spelling and refuse a memref that has a layout.
"""

from typing import ClassVar, Self

from xdsl.dialects import bufferization
from xdsl.dialects.builtin import MemRefType, TensorType, UnitAttr
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    opt_result_def,
    result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ..kernel import shape_of
from .extending import extended, respelled
from .structured import element_of


class _ConversionOp(IRDLOperation):
    """`name %operand flags {attributes} : type to type`. Up to MLIR 19, only the memref's type."""

    FLAGS: ClassVar[tuple[str, ...]]
    GIVES_TENSOR: ClassVar[bool]

    def verify_(self) -> None:
        source, result = self.operands[0], self.results[0]
        if (shape_of(source), element_of(source)) != (shape_of(result), element_of(result)):
            message = f"{source.type} and {result.type} differ in shape or element type"
            raise VerifyException(message)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operand = parser.parse_unresolved_operand()
        flags = {each: UnitAttr() for each in cls.FLAGS if parser.parse_optional_keyword(each)}
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        position, source = parser.pos, parser.parse_type()
        result: Attribute
        if parser.parse_optional_keyword("to"):
            result = parser.parse_type()
        elif isa(source, MemRefType):
            tensor = TensorType(source.element_type, source.get_shape())
            source, result = (source, tensor) if cls.GIVES_TENSOR else (tensor, source)
        else:
            parser.raise_error("expected a memref type, or two types with 'to' between", position)
        return cls.create(
            operands=[parser.resolve_operand(operand, source)],
            result_types=[result],
            properties=flags,
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.operands[0])
        printer.print_string("".join(f" {each}" for each in self.FLAGS if each in self.properties))
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.operands[0].type} to {self.results[0].type}")


@irdl_op_definition
class ToTensorOp(_ConversionOp):
    name = "bufferization.to_tensor"

    FLAGS: ClassVar = ("restrict", "writable")
    GIVES_TENSOR: ClassVar = True

    memref = operand_def(MemRefType)
    tensor = result_def(TensorType)
    restrict = opt_prop_def(UnitAttr)
    writable = opt_prop_def(UnitAttr)


@irdl_op_definition
class ToBufferOp(_ConversionOp):
    name = "bufferization.to_buffer"

    FLAGS: ClassVar = ("read_only",)
    GIVES_TENSOR: ClassVar = False

    tensor = operand_def(TensorType)
    memref = result_def(MemRefType)
    read_only = opt_prop_def(UnitAttr)


@irdl_op_definition
class MaterializeInDestinationOp(IRDLOperation):
    name = "bufferization.materialize_in_destination"

    source = operand_def(TensorType)
    dest = operand_def(TensorType | MemRefType)
    result = opt_result_def(TensorType)
    restrict = opt_prop_def(UnitAttr)
    writable = opt_prop_def(UnitAttr)

    assembly_format = bufferization.MaterializeInDestinationOp.assembly_format

    def verify_(self) -> None:
        """Either side may leave a size to run time, so the sizes are compared where it is used."""
        source, dest = self.operands
        if (len(shape_of(source)), element_of(source)) != (len(shape_of(dest)), element_of(dest)):
            raise VerifyException(f"{source.type} and {dest.type} differ in rank or element type")
        if list(self.result_types) != [dest.type] * isa(dest.type, TensorType):
            raise VerifyException("it must return a tensor destination, and nothing for a memref")


_TO_MEMREF: type[Operation] = respelled(
    ToBufferOp, ToBufferOp.parse, name="bufferization.to_memref"
)
"""The name of `to_buffer` up to MLIR 20."""

DIALECT = extended(
    bufferization.Bufferization, ToTensorOp, ToBufferOp, _TO_MEMREF, MaterializeInDestinationOp
)
