"""The custom syntax of `ascend.matmul`."""

from collections.abc import Mapping
from typing import Any, cast

from xdsl.ir import Attribute, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from ..clauses import (
    ClauseParser,
    parse_clauses,
    parse_optional_indices,
    parse_value,
    print_clauses,
)
from ..epilogue import EpilogueInput, parse_input, print_input
from .attributes import ScheduleAttr, SourceTilingAttr
from .base import MatmulBase
from .layouts import LAYOUT_NAMES, LINE_INDICES, IndexList

_OPTIONAL_ARRAYS = ("bias", "a_scales", "b_scales", "groups")


def parse_matmul(parser: Parser) -> tuple[dict[str, Any], dict[str, Attribute]]:
    """The arguments of `MatmulOp`'s constructor, and the op's attributes."""
    a = parse_value(parser)
    parser.parse_punctuation(",", " before the operand 'b'")
    b = parse_value(parser)
    parser.parse_keyword("into", " before the operand 'out'")
    out = parse_value(parser)

    def parse_attribute(kind: type[Attribute]) -> Attribute:
        start, attribute = parser.pos, parser.parse_attribute()
        if not isinstance(attribute, kind):
            parser.raise_error(f"expected a {kind.name} attribute, got {attribute}", start)
        return attribute

    def parse_layout() -> str | IndexList:
        indices = parse_optional_indices(parser)
        return parser.parse_identifier() if indices is None else indices

    def parse_indices() -> IndexList:
        return parse_optional_indices(parser) or parser.raise_error("expected a list of indices")

    known: Mapping[str, ClauseParser] = {
        **dict.fromkeys(_OPTIONAL_ARRAYS, lambda: parse_value(parser)),
        "group_ends": None,
        **{f"{role}_scales_layout": parse_indices for role in LINE_INDICES},
        **{f"{role}_layout": parse_layout for role in LAYOUT_NAMES},
        **{f"{role}_flatten": parser.parse_integer for role in LAYOUT_NAMES},
        "accumulate": None,
        "schedule": lambda: cast(ScheduleAttr, parse_attribute(ScheduleAttr)).data,
        "source_tiling": lambda: cast(SourceTilingAttr, parse_attribute(SourceTilingAttr)).data,
        "source_loop": parser.parse_str_literal,
    }
    clauses = parse_clauses(parser, known)
    attributes = parser.parse_optional_attr_dict()
    if parser.parse_optional_keyword("epilogue"):
        clauses["inputs"], clauses["epilogue"] = _parse_epilogue(parser)
    return {"a": a, "b": b, "out": out, **clauses}, attributes


def _parse_epilogue(parser: Parser) -> tuple[list[EpilogueInput], Region]:
    """Parses `(%sum: i32, %s: f32 = %scales[n]) { ... }`."""
    inputs: list[EpilogueInput] = []
    parser.parse_punctuation("(")
    arguments = [parser.parse_argument()]
    while parser.parse_optional_punctuation(","):
        arguments.append(parser.parse_argument())
        parser.parse_punctuation("=", " and the input that this is an element of")
        inputs.append(parse_input(parser))
    parser.parse_punctuation(")")
    return inputs, parser.parse_region(arguments)


def print_matmul(op: MatmulBase, printer: Printer) -> None:
    operands: dict[str, SSAValue | None] = {" ": op.a, ", ": op.b, " into ": op.out}
    operands |= {f", {name} = ": getattr(op, name) for name in _OPTIONAL_ARRAYS}
    for prefix, value in operands.items():
        if value is not None:
            printer.print_string(prefix)
            printer.print_ssa_value(value)
    for role in LAYOUT_NAMES:
        if isinstance(layout := op.layout(role), str):
            print_clauses(printer, op, [f"{role}_layout"])
        else:
            printer.print_string(f", {role}_layout = [{', '.join(layout)}]")
    for role in LINE_INDICES:
        if (indices := op.scales_layout(role)) is not None:
            printer.print_string(f", {role}_scales_layout = [{', '.join(indices)}]")
    names = ["group_ends", *(f"{role}_flatten" for role in LAYOUT_NAMES)]
    print_clauses(printer, op, [*names, "accumulate", "schedule", "source_tiling"])
    if op.source_loop is not None:
        printer.print_string(", source_loop = ")
        printer.print_attribute(op.source_loop)
    printer.print_op_attributes(op.attributes)
    sum, *elements = op.epilogue.block.args
    if not elements and len(op.epilogue.block.ops) == 1:
        return
    printer.print_string(" epilogue(")
    printer.print_block_argument(sum)
    for element, given in zip(elements, op.epilogue_inputs, strict=True):
        printer.print_string(", ")
        printer.print_block_argument(element)
        printer.print_string(" = ")
        print_input(printer, given)
    printer.print_string(") ")
    printer.print_region(op.epilogue, print_entry_block_args=False)
