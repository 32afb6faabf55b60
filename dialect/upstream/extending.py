"""How one of xDSL's dialects gets more ops, and its ops more spellings."""

from collections.abc import Callable
from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IndexType, ShapedType, i64
from xdsl.dialects.utils import parse_dynamic_index_list_without_types
from xdsl.ir import Attribute, Dialect, Operation, SSAValue
from xdsl.parser import Parser


def extended(dialect: Dialect, *ops: type[Operation]) -> Dialect:
    """`dialect` with `ops` added. Each replaces the op of its name, if there is one."""
    by_name = {op.name: op for op in (*dialect.operations, *ops)}
    return Dialect(dialect.name, list(by_name.values()), list(dialect.attributes))


def respelled(
    op: type[Operation],
    parse: Callable[[Parser], Operation],
    create: Callable[..., Operation] | None = None,
    name: str | None = None,
) -> type[Operation]:
    """A stand-in for `op` in a dialect, which parses another syntax but builds an `op`."""
    members: dict[str, Any] = {
        "name": name or op.name,
        "parse": staticmethod(parse),
        "create": staticmethod(create or op.create),
    }
    return type(op.__name__, (op,), members)


def with_optional_output_shape(op: type[Operation]) -> type[Operation]:
    """An `expand_shape` as MLIR 18 prints it, too: only the result's type gives its shape."""

    def create(*, properties: dict[str, Attribute], **parts: Any) -> Operation:
        shape = cast(ShapedType, parts["result_types"][0]).get_shape()
        implied = {"static_output_shape": DenseArrayBase.from_list(i64, shape)}
        return op.create(properties=implied | properties, **parts)

    def parse(parser: Parser) -> Operation:
        source = parser.parse_unresolved_operand()
        properties = {"reassociation": parser.parse_attribute()}
        sizes: list[SSAValue] = []
        if parser.parse_optional_keyword("output_shape"):
            sizes, properties["static_output_shape"] = parse_indices(parser)
        attributes = parser.parse_optional_attr_dict()
        source_type, result = parse_types(parser, "into")
        operands = [parser.resolve_operand(source, source_type), *sizes]
        return create(
            operands=operands, result_types=[result], properties=properties, attributes=attributes
        )

    return respelled(op, parse, create)


def parse_indices(
    parser: Parser, delimiter: Parser.Delimiter = Parser.Delimiter.SQUARE
) -> tuple[list[SSAValue], Attribute]:
    """`[%i, 4]`: the values, and all the entries with `DYNAMIC_INDEX` in the values' places."""
    values, entries = parse_dynamic_index_list_without_types(
        parser, DYNAMIC_INDEX, delimiter=delimiter
    )
    resolved: list[SSAValue] = [parser.resolve_operand(each, IndexType()) for each in values]
    return resolved, DenseArrayBase.from_list(i64, entries)


def parse_types(parser: Parser, word: str) -> tuple[Attribute, Attribute]:
    """`: type word type`"""
    parser.parse_punctuation(":")
    first = parser.parse_type()
    parser.parse_keyword(word)
    return first, parser.parse_type()


def parse_typed_operands(parser: Parser) -> list[SSAValue]:
    """`(%a, %b : type, type)`"""
    with parser.in_parens():
        position = parser.pos
        operands = parser.parse_optional_undelimited_comma_separated_list(
            parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
        )
        if not operands:
            return []
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        return list(parser.resolve_operands(operands, types, position))


def parse_result_types(parser: Parser) -> list[Attribute]:
    """`-> type`, `-> (type, type)` or nothing."""
    if not parser.parse_optional_punctuation("->"):
        return []
    several = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if several is None else list(several)
