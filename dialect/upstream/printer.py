"""Repairs of xDSL's printer."""

from typing import Any, cast

from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, TensorType
from xdsl.ir import Attribute
from xdsl.printer import Printer

from ..constants import splat_element

_LONGEST_LIST = 100
_PIECE = 1 << 20


class UpstreamPrinter(Printer):
    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, DenseIntOrFPElementsAttr) and len(cast(Any, attribute)) > 1:
            self._print_table(cast(DenseIntOrFPElementsAttr, attribute))
        else:
            super().print_attribute(cast(Attribute, attribute))

    def _print_table(self, attribute: DenseIntOrFPElementsAttr) -> None:
        """xDSL prints `[0.0, -0.0]` as one number, and unpacks every element of a large table."""
        data = attribute.data.data
        if first := splat_element(attribute):
            scalar = cast(Any, TensorType(attribute.get_element_type(), ()))
            DenseIntOrFPElementsAttr(scalar, BytesAttr(first)).print_without_type(self)
        elif len(attribute) > _LONGEST_LIST or attribute.is_splat():
            self.print_string('dense<"0x')
            for start in range(0, len(data), _PIECE):
                self.print_string(data[start : start + _PIECE].hex().upper())
            self.print_string('">')
        else:
            attribute.print_without_type(self)
        self.print_string(f" : {attribute.type}")
