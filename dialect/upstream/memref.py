"""The custom forms of memref ops that xDSL reads only in generic form, or not at all."""

from typing import Any, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    MemRefType,
    StringAttr,
    TensorType,
    UnitAttr,
)
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.utils.hints import isa

from .extending import extended, parse_types, respelled, with_optional_output_shape
from .parser import UpstreamParser


def _parse_copy(parser: Parser) -> Operation:
    position = parser.pos
    operands = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, parser.parse_unresolved_operand
    )
    attributes = parser.parse_optional_attr_dict()
    values = parser.resolve_operands(operands, parse_types(parser, "to"), position)
    return memref.CopyOp.create(operands=values, attributes=attributes)


def _parse_cast(parser: Parser) -> Operation:
    operand, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
    source, result = parse_types(parser, "to")
    return memref.CastOp.create(
        operands=[parser.resolve_operand(operand, source)],
        result_types=[result],
        attributes=attributes,
    )


def _parse_global(parser: Parser) -> Operation:
    properties: dict[str, Attribute] = {"initial_value": UnitAttr()}
    if visibility := parser.parse_optional_str_literal():
        properties["sym_visibility"] = StringAttr(visibility)
    if parser.parse_optional_keyword("constant"):
        properties["constant"] = UnitAttr()
    properties["sym_name"] = parser.parse_symbol_name()
    parser.parse_punctuation(":")
    position = parser.pos
    properties["type"] = type_ = parser.parse_type()
    if not isa(type_, MemRefType):
        parser.raise_error("expected a memref type", position)
    if parser.parse_optional_punctuation("=") and not parser.parse_optional_keyword(
        "uninitialized"
    ):
        tensor = TensorType(type_.element_type, type_.get_shape())
        properties["initial_value"] = cast(UpstreamParser, parser).parse_elements(tensor)
    attributes = parser.parse_optional_attr_dict()
    if "alignment" in attributes:
        properties["alignment"] = attributes.pop("alignment")
    return _create_global(properties=properties, attributes=attributes)


def _create_global(*, properties: dict[str, Attribute], **parts: Any) -> Operation:
    defaults = {"sym_visibility": StringAttr("public"), "initial_value": UnitAttr()}
    return memref.GlobalOp.create(properties=defaults | properties, **parts)


DIALECT = extended(
    memref.MemRef,
    respelled(memref.CopyOp, _parse_copy),
    respelled(memref.CastOp, _parse_cast),
    respelled(memref.GlobalOp, _parse_global, _create_global),
    with_optional_output_shape(memref.ExpandShapeOp),
)
