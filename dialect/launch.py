"""Launchers: host functions that run several kernels in order, with temporaries between them."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import IndexType, SymbolRefAttr
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind

from .arguments import parse_argument

LAUNCHER = "ascend.launcher"
"""The unit attribute that makes a function a launcher."""
HOLDS = "ascend.holds"
"""On a launcher's allocation, as `array<i64: P, R>`: it ends up holding result R of the op at
position P of the source function."""
TOP_BIT_FLIPPED = "ascend.top_bit_flipped"
"""Beside `ascend.holds`: each byte differs from the source's value in its top bit."""


class LaunchEffects(MemoryEffect):
    """Only the kernel says which arrays a launch reads and writes, so passes must assume all."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        return {EffectInstance(MemoryEffectKind.READ), EffectInstance(MemoryEffectKind.WRITE)}


@irdl_op_definition
class LaunchOp(IRDLOperation):
    """Run a kernel, after the launches above it have finished. It stands in a launcher.

    The arguments are the kernel's own, in order. An array is passed as its dense elements, so the
    kernel may give it any shape with as many. `sizes` has one value for each of the kernel's
    run-time sizes, in the order in which its arguments first name them.
    """

    name = "ascend.launch"

    callee = prop_def(SymbolRefAttr)
    arguments = var_operand_def()
    sizes = var_operand_def(IndexType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(LaunchEffects())

    def __init__(
        self, callee: str, arguments: Sequence[SSAValue], sizes: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(operands=[arguments, sizes], properties={"callee": SymbolRefAttr(callee)})

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def operand() -> SSAValue:
            start = parser.pos
            if not isinstance(value := parse_argument(parser), SSAValue):
                parser.raise_error("expected a %value; write a number as an arith.constant", start)
            return value

        def operands() -> list[SSAValue]:
            return parser.parse_comma_separated_list(parser.Delimiter.PAREN, operand)

        callee, arguments = parser.parse_symbol_name().data, operands()
        op = cls(callee, arguments, operands() if parser.parse_optional_keyword("sizes") else ())
        op.attributes |= parser.parse_optional_attr_dict()
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.callee}")
        printer.print_operands(self.arguments)
        if self.sizes:
            printer.print_string(" sizes")
            printer.print_operands(self.sizes)
        printer.print_op_attributes(self.attributes)
