"""A module as text: for users to read, and for `pickle` to store."""

from io import StringIO
from typing import NamedTuple

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr, UnknownLoc

from ...dialect.diagnostics import Location, Report
from ...dialect.ops import location_of
from ...dialect.upstream.printer import UpstreamPrinter
from ..frontends.mlir import new_context, parse_module


def module_text(module: ModuleOp, *, generic: bool = False) -> str:
    text = StringIO()
    UpstreamPrinter(text, print_generic_format=generic).print_op(module)
    text.write("\n")
    return text.getvalue()


class StoredModule(NamedTuple):
    """A module in plain data. The generic form shows every op, so each has its entry in a list."""

    text: str
    locations: list[Location | None]
    """For each op, in the order of a walk."""

    @classmethod
    def of(cls, module: ModuleOp) -> "StoredModule":
        locations = [
            location_of(op) if isinstance(op.location, FileLineColLoc) else None
            for op in module.walk()
        ]
        return cls(module_text(module, generic=True), locations)

    def load(self) -> ModuleOp:
        """A new module, whose ops have the locations that they had when they were stored."""
        module = parse_module(new_context(), "<stored>", self.text, Report())
        for op, place in zip(module.walk(), self.locations, strict=True):
            op.location = UnknownLoc()
            if place is not None:
                file, line, column = place
                op.location = FileLineColLoc(StringAttr(file), IntAttr(line), IntAttr(column))
        return module
