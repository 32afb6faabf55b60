"""`ascend.index`: an element's position, in any region that works on one element."""

import re
from typing import Self

from xdsl.dialects.builtin import StringAttr, i32
from xdsl.irdl import IRDLOperation, irdl_op_definition, prop_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

INDEX_NAME = re.compile(r"m|n|b(0|[1-9][0-9]?)")


@irdl_op_definition
class IndexOp(IRDLOperation):
    """Give the position of the element along an index, counted from 0, as an i32.

        %column = ascend.index n

    In `ascend.map` and in a matmul's epilogue, it is the position in the whole arrays, along `m`,
    `n` or a batch index. In `ascend.tile.map` and `ascend.vector`, `m` counts the op's own rows
    and `n` its columns.
    """

    name = "ascend.index"

    axis = prop_def(StringAttr)
    result = result_def(i32)

    traits = traits_def(Pure())

    def __init__(self, axis: str) -> None:
        super().__init__(result_types=[i32], properties={"axis": StringAttr(axis)})

    def verify_(self) -> None:
        if not INDEX_NAME.fullmatch(self.axis.data):
            raise VerifyException(f"there is no index '{self.axis.data}'; use m, n, b0, b1...")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls(parser.parse_identifier(context_msg=" that names an index"))

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.axis.data}")
