"""Repairs of xDSL's printer."""

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute
from xdsl.printer import Printer
from xdsl.utils.hints import isa

_LONGEST_LIST = 100


class ForeignPrinter(Printer):
    def print_attribute(self, attribute: Attribute) -> None:
        """xDSL prints `[0.0, -0.0]` as one number, and unpacks every element of a large table."""
        if isa(attribute, DenseIntOrFPElementsAttr) and len(attribute):
            data = attribute.data.data
            is_uniform = data == data[: len(data) // len(attribute)] * len(attribute)
            if not is_uniform and (len(attribute) > _LONGEST_LIST or attribute.is_splat()):
                self.print_string(f'dense<"0x{data.hex().upper()}"> : {attribute.type}')
                return
        super().print_attribute(attribute)
