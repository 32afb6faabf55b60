"""The syntax `, name = value` and `, flag`, in any order, of the ops on whole arrays."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from xdsl.dialects.builtin import IntegerAttr, StringAttr, UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from .arguments import parse_argument
from .diagnostics import choose_from

ClauseParser = Callable[[], object] | None
"""Parses what follows the `=`. A flag has no value, and so no parser."""


def parse_value(parser: Parser) -> SSAValue:
    """Parses a `%value` that is defined already, so that its type need not be written."""
    start, value = parser.pos, parse_argument(parser)
    if not isinstance(value, SSAValue):
        parser.raise_error("expected a %value", start)
    return value


def parse_optional_indices(parser: Parser) -> tuple[str, ...] | None:
    """Parses `[b0, m, 0]`."""

    def parse_index() -> str:
        return parser.parse_optional_identifier() or str(parser.parse_integer())

    indices = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parse_index)
    return None if indices is None else tuple(indices)


def parse_clauses(parser: Parser, known: Mapping[str, ClauseParser]) -> dict[str, Any]:
    """The value of each clause that is written, with `True` for a flag."""
    clauses: dict[str, Any] = {}
    while parser.parse_optional_punctuation(","):
        start, name = parser.pos, parser.parse_identifier(context_msg=" that names an option")
        if name not in known:
            parser.raise_error(f"there is no option '{name}'; {choose_from(name, known)}", start)
        if name in clauses:
            parser.raise_error(f"'{name}' is given twice", start)
        if parse_value := known[name]:
            parser.parse_punctuation("=")
            clauses[name] = parse_value()
        else:
            # Tile ops spell their flags `relu = true`, so that is welcome too.
            clauses[name] = not parser.parse_optional_punctuation("=") or parser.parse_boolean()
    return clauses


def print_clauses(printer: Printer, op: Operation, names: Iterable[str]) -> None:
    """Prints those of the named properties that the op has."""
    for name in names:
        if (value := op.properties.get(name)) is None:
            continue
        printer.print_string(f", {name}" if isinstance(value, UnitAttr) else f", {name} = ")
        if isinstance(value, StringAttr):
            printer.print_identifier_or_string_literal(value.data)
        elif isinstance(value, IntegerAttr):
            printer.print_string(str(value.value.data))
        elif not isinstance(value, UnitAttr):
            printer.print_attribute(value)
