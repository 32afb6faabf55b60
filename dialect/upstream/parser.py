"""Repairs of xDSL's parser: locations, foreign attributes, flags and constants."""

import math
import re
from functools import cached_property
from typing import Any, cast

from xdsl.context import Context
from xdsl.dialects.builtin import (
    AnyDenseElement,
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    LocationAttr,
    ModuleOp,
    RankedStructure,
    TensorType,
    UnknownLoc,
    i64,
)
from xdsl.ir import Attribute, BuiltinAttribute, Data, Operation, TypeAttribute
from xdsl.ir.affine import AffineMap
from xdsl.irdl import IRDLOperation
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRTokenKind

from .arith import parse_flags, settle_flags
from .hexadecimal import HexadecimalLexer, decoded
from .semi_affine import SemiAffineParser

MAX_CONSTANT_BYTES = 1 << 30
_MAX_ATTRIBUTE_LENGTH = 1 << 20
_LARGEST_EXPANDED = 1 << 20
"""A splat of more bytes holds one element, as in MLIR. xDSL's own passes expect all of them."""

_OWN_DIALECTS = ("ascend", "arith", "builtin", "linalg", "transform")
"""The dialects whose attributes are parsed. Those of other dialects are kept as text."""
_STRING_OR_ALIAS = re.compile(r'"(?:[^"\\]|\\.)*+"|[#!][\w$.-]++(?!<)')
_RESOURCE = re.compile(
    r'(?:"(?P<quoted>[^"]*+)"|(?P<bare>[\w$.-]++))(?:\s*+:\s*+"0x(?P<hex>[^"]*+)")?'
)
_PLAIN_TYPE = re.compile(r"(?:tensor|memref)<[\w?]++>|(?:index|b?f\d++|[su]?i\d++)(?![\w$.])")
"""A type whose text alone says what it is: it has no alias, layout or comment."""
_ONE_NUMBER = re.compile(r"<\s*+[-\w]")
_HEXADECIMAL = re.compile(r'<\s*+"0x')
_ALIGNMENT_BYTES = 4
"""A resource starts with its alignment."""

Shaped = RankedStructure[AnyDenseElement]


class ForeignAttr(Data[str], BuiltinAttribute):
    """An attribute of another tool's dialect, as it was written."""

    name = "foreign"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return parser.parse_str_literal()

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)

    def print_builtin(self, printer: Printer) -> None:
        self.print_parameter(printer)


class ForeignType(ForeignAttr, TypeAttribute):
    pass


class UpstreamParser(Parser):
    """Reads what MLIR 18 to 24 print, given a context with `upstream.DIALECTS`."""

    def __init__(self, ctx: Context, input: str, name: str = "<unknown>") -> None:
        super().__init__(ctx, input, name)
        lexer = HexadecimalLexer(self.lexer.input)
        lexer.pos = self.lexer.pos
        self._parser_state.lexer = lexer
        self._composites: list[Any] = []
        self._types: dict[str, TypeAttribute | None] = {}

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        module = super().parse_module(allow_implicit_module)
        for op in self._composites:
            op.decompose()
        return module

    def parse_optional_type(self) -> TypeAttribute | None:
        """A few types make up much of a file, so each is parsed and verified once."""
        if not (found := _PLAIN_TYPE.match(self.lexer.input.content, self.pos)):
            return super().parse_optional_type()
        if (type_ := self._types.get(found[0])) is not None:
            self._resume_from(found.end())
            return type_
        type_ = self._types[found[0]] = super().parse_optional_type()
        return type_

    def parse_affine_map(self) -> AffineMap:
        return SemiAffineParser(self._parser_state).parse_affine_map()

    def parse_optional_location(self) -> LocationAttr | None:
        """Skips a `loc(...)`: it names some other file, which the user may not even have."""
        if not self.parse_optional_keyword("loc"):
            return None
        self._skip_group(MLIRTokenKind.L_PAREN, MLIRTokenKind.R_PAREN)
        return UnknownLoc()

    def _skip_group(self, opening: MLIRTokenKind, closing: MLIRTokenKind) -> None:
        self._parse_token(opening, f"expected '{opening.value}'")
        depth = 1
        while depth:
            if self._current_token.kind is MLIRTokenKind.EOF:
                self.raise_error(f"expected '{closing.value}'")
            kind = self._consume_token().kind
            depth += (kind is opening) - (kind is closing)

    def _is_known_attribute(self, name: str) -> bool:
        """Whether an attribute or a type is parsed, and not kept as foreign text."""
        return name.partition(".")[0] in _OWN_DIALECTS

    def _parse_extended_type_or_attribute(self, attr_or_dialect_name: str, is_type: bool) -> Any:
        name, has_body = attr_or_dialect_name, self._current_token.kind is MLIRTokenKind.LESS
        if self._is_known_attribute(name) or not (has_body or "." in name):
            return super()._parse_extended_type_or_attribute(name, cast(Any, is_type))
        if has_body:
            name += f"<{self._without_aliases(self._parse_dialect_symbol_body())}>"
        if is_type:
            return ForeignType(f"!{name}")
        if self.parse_optional_punctuation(":"):
            name += f" : {self.parse_type()}"
        return ForeignAttr(f"#{name}")

    def _without_aliases(self, text: str) -> str:
        room = _MAX_ATTRIBUTE_LENGTH

        def spelled_out(found: re.Match[str]) -> str:
            nonlocal room
            if found[0] not in self.attribute_aliases:
                return found[0]
            value = str(self.attribute_aliases[found[0]])
            if (room := room - len(value)) < 0:
                self.raise_error(f"an attribute is longer than {_MAX_ATTRIBUTE_LENGTH} characters")
            return value

        return _STRING_OR_ALIAS.sub(spelled_out, text)

    def parse_optional_attr_dict(self) -> dict[str, Attribute]:
        """Parses the attributes, and the clauses that newer versions print before them."""
        clauses: dict[str, Attribute] = {}
        if self._current_token.kind is MLIRTokenKind.BARE_IDENT:
            dialect = self._parser_state.dialect_stack[-1]
            if dialect == "arith":
                clauses = parse_flags(self)
            elif dialect == "memref" and self.parse_optional_keyword("alignment"):
                self.parse_punctuation("=")
                clauses = {"alignment": IntegerAttr(self.parse_integer(), i64)}
        return clauses | super().parse_optional_attr_dict()

    def parse_operation(self) -> Operation:
        op = super().parse_operation()
        if op.name == "linalg.softmax":
            op.verify()
            self._composites.append(op)
        if not (op.name.startswith("arith.") and isinstance(op, IRDLOperation)):
            return op
        settled = settle_flags(op)
        if settled is not op:
            renamed = dict(zip(op.results, settled.results, strict=True))
            for old, new in renamed.items():
                old.replace_all_uses_with(new)
            for name, values in self.ssa_values.items():
                self.ssa_values[name] = tuple(renamed.get(cast(Any, x), x) for x in values)
        return settled

    def parse_elements(self, type_: Any) -> Attribute:
        """`dense<...>` or `dense_resource<...>`, where the type is known and not written."""
        if self.parse_optional_keyword("dense_resource"):
            return self._parse_builtin_dense_resource_attr(type_)
        self.parse_keyword("dense")
        return self.parse_dense_int_or_fp_elements_attr(type_)

    def parse_dense_int_or_fp_elements_attr(self, type: Shaped | None) -> DenseIntOrFPElementsAttr:
        if _HEXADECIMAL.match(self.lexer.input.content, self.pos):
            return self._parse_hexadecimal(type)
        if not _ONE_NUMBER.match(self.lexer.input.content, self.pos):
            return super().parse_dense_int_or_fp_elements_attr(type)
        with self.in_angle_brackets():  # xDSL would convert it once for each element.
            element = self._parse_tensor_literal_element()
        type = type or self._parse_constant_type()
        scalar = DenseIntOrFPElementsAttr.from_list(
            cast(Any, TensorType(type.element_type, ())),
            cast(Any, [element.to_type(self, type.element_type)]),
        )
        return _splat(type, scalar.data.data)

    def _parse_hexadecimal(self, type_: Shaped | None) -> DenseIntOrFPElementsAttr:
        with self.in_angle_brackets():
            string = self._consume_token().span
        type_ = type_ or self._parse_constant_type()
        data = self._decoded(string.start + len('"0x'), string.end - 1)
        if len(data) == type_.element_type.compile_time_size:
            return _splat(type_, data)
        return self._dense("the string", type_, data, string.start)

    def _decoded(self, start: int, end: int) -> bytes:
        try:
            return decoded(self.lexer.input.content, start, end)
        except ValueError:
            self.raise_error("expected two hexadecimal digits for each byte", start)

    def _dense(
        self, subject: str, type_: Shaped, data: bytes, position: int
    ) -> DenseIntOrFPElementsAttr:
        if len(data) != _size_of(type_):
            message = f"{subject} has {len(data)} bytes, but {type_} needs {_size_of(type_)}"
            self.raise_error(message, position)
        return DenseIntOrFPElementsAttr(type_, BytesAttr(data))

    def _parse_constant_type(self) -> Shaped:
        self.parse_punctuation(":")
        return self._parse_dense_literal_type()

    def _parse_dense_literal_type(self) -> Shaped:
        position, type_ = self.pos, super()._parse_dense_literal_type()
        if _size_of(type_) > MAX_CONSTANT_BYTES:
            self.raise_error(f"a constant may have at most {MAX_CONSTANT_BYTES} bytes", position)
        return type_

    class _TensorLiteralElement(Parser._TensorLiteralElement):  # pyright: ignore[reportPrivateUsage]
        def to_type(self, parser: AttrParser, type: AnyDenseElement) -> Any:
            """A float in hexadecimal is its bits, where xDSL takes it for a whole number."""
            if not (isinstance(type, AnyFloat) and "0x" in self.span.text):
                return super().to_type(parser, type)
            bits = cast(int, self.value)
            if bits not in range(1 << type.bitwidth):
                parser.raise_error(f"these are not the bits of an {type}", self.span)
            return next(type.iter_unpack(bits.to_bytes(type.compile_time_size, "little")))

    def _parse_builtin_dense_resource_attr(self, type_: Shaped | None = None) -> Any:
        """Gives a plain dense attribute, so that a constant has only one form."""
        position = self.pos
        with self.in_angle_brackets():
            name = self.expect(self.parse_optional_identifier_or_str_literal, "expected a name")
        type_ = type_ or self._parse_constant_type()
        if name not in self._resources:
            message = f"the file has no data for '{name}'; print it without eliding constants"
            self.raise_error(message, position)
        return self._dense(f"'{name}'", type_, self._resources[name], position)

    @cached_property
    def _resources(self) -> dict[str, bytes]:
        """The file's resources by name. They follow their uses, at the end of the file."""
        text, resources = self.lexer.input.content, dict[str, bytes]()
        for found in _RESOURCE.finditer(text, text.find("{-#")) if "{-#" in text else ():
            start, end = found.span("hex")
            if start >= 0:
                name = found["quoted"] or found["bare"]
                resources[name] = self._decoded(start + 2 * _ALIGNMENT_BYTES, end)
        return resources

    def _parse_file_metadata_dictionary(self) -> None:
        self._skip_group(MLIRTokenKind.FILE_METADATA_BEGIN, MLIRTokenKind.FILE_METADATA_END)


def _splat(type_: Shaped, element: bytes) -> DenseIntOrFPElementsAttr:
    count = 1 if _size_of(type_) > _LARGEST_EXPANDED else math.prod(type_.get_shape())
    return DenseIntOrFPElementsAttr(type_, BytesAttr(element * count))


def _size_of(type_: Shaped) -> int:
    return math.prod(type_.get_shape()) * type_.element_type.compile_time_size
