"""`linalg.generic`, and the syntax that the other structured ops share with it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, cast

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    IntegerType,
    StringAttr,
    i32,
)
from xdsl.ir import Attribute, Data, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.irdl import irdl_attr_definition, irdl_to_attr_constraint
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ..dense_arrays import integer_array
from .bodies import ARITIES, Body, same_body
from .extending import parse_result_types, parse_typed_operands
from .structured import MAPS, SEGMENTS, Iterator, StructuredOp, element_of

ITERATORS = "iterator_types"
_INTEGERS = irdl_to_attr_constraint(DenseArrayBase[IntegerType])


class WordAttr(Data[str]):
    """`#linalg.name<word>`"""

    words: ClassVar[Sequence[str]]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            position, word = parser.pos, parser.parse_identifier()
        if word not in cls.words:
            parser.raise_error(f"expected one of {', '.join(cls.words)}", position)
        return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


def _word_attr(name: str, words: Sequence[str]) -> type[WordAttr]:
    members = {"name": f"linalg.{name}", "words": words}
    return irdl_attr_definition(cast(type[WordAttr], type(name, (WordAttr,), members)))


IteratorAttr = _word_attr("iterator_type", tuple(Iterator))
KindAttr = _word_attr("elementwise_kind", tuple(ARITIES))
WORD_ATTRS = [
    IteratorAttr,
    KindAttr,
    _word_attr("type_fn", ("cast_signed", "cast_unsigned")),
    _word_attr("unary_fn", [name for name, arity in ARITIES.items() if arity == 1]),
    _word_attr("binary_fn", [name for name, arity in ARITIES.items() if arity == 2]),
]


def loop_map(loops: int, used: Sequence[int]) -> AffineMap:
    return AffineMap(loops, 0, tuple(map(AffineDimExpr, used)))


def parse_operands(parser: Parser) -> tuple[list[SSAValue], Attribute]:
    """`ins(...) outs(...)`, and how many there are of each."""
    inputs = parse_typed_operands(parser) if parser.parse_optional_keyword("ins") else []
    parser.parse_keyword("outs")
    outputs = parse_typed_operands(parser)
    return inputs + outputs, integer_array(i32, [len(inputs), len(outputs)])


def _lists(attribute: Attribute | None, *kinds: type[Attribute]) -> bool:
    """As `isa` with an `ArrayAttr[...]`, which builds a constraint each time that it is asked."""
    return isinstance(attribute, ArrayAttr) and all(
        isinstance(each, kinds) for each in cast(ArrayAttr, attribute)
    )


class SpelledOp(StructuredOp):
    own_names: ClassVar[Sequence[str]] = ()
    """The op's properties, which older versions of MLIR write among the attributes."""

    @classmethod
    def create(
        cls,
        *,
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        **parts: Any,
    ) -> Self:
        others = {k: v for k, v in attributes.items() if k != "linalg.memoized_indexing_maps"}
        own = {name: others.pop(name) for name in (*cls.own_names, SEGMENTS) if name in others}
        if unknown := properties.keys() - {*cls.own_names, SEGMENTS}:
            raise VerifyException(f"{cls.name} has no property '{min(unknown)}'")
        own |= properties
        if MAPS in own and not _lists(own[MAPS], AffineMapAttr):
            raise VerifyException(f"{MAPS} must be a list of affine maps, not {own[MAPS]}")
        if SEGMENTS in own and not _INTEGERS.verifies(own[SEGMENTS]):
            raise VerifyException(f"{SEGMENTS} must be an array of integers, not {own[SEGMENTS]}")
        op = super().create(properties=own, attributes=others, **parts)
        # xDSL makes a clone with an empty region, and gives it its operands and body afterwards.
        is_clone = not op.operands and any(not each.blocks for each in op.regions)
        return op if is_clone else cast(Self, op.completed())

    def completed(self) -> StructuredOp:
        """The op, completed with what its text leaves implicit."""
        return self

    def print_operands(self, printer: Printer) -> None:
        for word, values in (("ins", self.inputs), ("outs", self.outputs)):
            if values:
                printer.print_string(f" {word}(")
                printer.print_list(values, printer.print_ssa_value)
                printer.print_string(" : ")
                printer.print_list((each.type for each in values), printer.print_attribute)
                printer.print_string(")")

    def print_results(self, printer: Printer) -> None:
        if self.results:
            types = ", ".join(map(str, self.result_types))
            printer.print_string(f" -> ({types})" if len(self.results) > 1 else f" -> {types}")


class GenericOp(SpelledOp):
    name = "linalg.generic"
    own_names = ("doc", MAPS, ITERATORS, "library_call")

    @property
    def iterator_types(self) -> tuple[Iterator, ...]:
        listed = cast("ArrayAttr[WordAttr]", self.properties.get(ITERATORS))
        if not _lists(listed, WordAttr, StringAttr) or any(
            each.data not in IteratorAttr.words for each in listed
        ):
            raise VerifyException(f'{ITERATORS} must list "parallel" or "reduction" for each loop')
        return tuple(Iterator(each.data) for each in listed)

    def completed(self) -> StructuredOp:
        self.properties[ITERATORS] = ArrayAttr(IteratorAttr(x.value) for x in self.iterator_types)
        return self

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        position, given = parser.pos, parser.parse_attribute()
        if not isinstance(given, DictionaryAttr):
            parser.raise_error(f"expected {{{MAPS} = ..., {ITERATORS} = ...}}", position)
        attributes = dict(given.data)
        operands, attributes[SEGMENTS] = parse_operands(parser)
        if parser.parse_optional_keyword("attrs"):
            parser.parse_punctuation("=")
            attributes |= parser.parse_optional_attr_dict()
        regions = [parser.parse_region()]
        types = parse_result_types(parser)
        return cls.create(
            operands=operands, result_types=types, attributes=attributes, regions=regions
        )

    def print(self, printer: Printer) -> None:
        words = ArrayAttr(StringAttr(each.value) for each in self.iterator_types)
        printer.print_op_attributes(
            self.properties | {ITERATORS: words}, reserved_attr_names=[SEGMENTS]
        )
        self.print_operands(printer)
        if self.attributes:
            printer.print_string(" attrs =")
            printer.print_op_attributes(self.attributes)
        printer.print_string(" ")
        printer.print_region(self.regions[0])
        self.print_results(printer)


class ImpliedBodyOp(SpelledOp):
    """A structured op whose custom form shows no body."""

    def input_count(self) -> int:
        return 1

    def compute(self, body: Body) -> SSAValue:
        return body.cast(body.inputs[0])

    def word(self, name: str, default: str) -> str:
        given = self.properties.get(name)
        if given is not None and not isinstance(given, WordAttr):
            raise VerifyException(f"{name} cannot be {given}")
        return default if given is None else given.data

    def completed(self) -> StructuredOp:
        if (len(self.inputs), len(self.outputs)) != (self.input_count(), 1):
            raise VerifyException(f"{self.name} takes {self.input_count()} ins and 1 outs")
        unsigned = self.word("cast", "") == "cast_unsigned" or self.name == "linalg.matmul_unsigned"
        body = Body([element_of(each) for each in self.operands], unsigned)
        implied = body.end(self.compute(body))
        if not self.regions:
            self.add_region(Region(implied))
        elif not same_body(self.body, implied):
            return self._as_generic()  # The body is what counts, and only this form prints it.
        return self

    def _as_generic(self) -> StructuredOp:
        operands = tuple(self.operands)
        properties = {
            MAPS: ArrayAttr(map(AffineMapAttr, self.indexing_maps)),
            ITERATORS: ArrayAttr(StringAttr(each.value) for each in self.iterator_types),
            SEGMENTS: integer_array(i32, [len(operands) - 1, 1]),
        }
        self.operands = ()
        return GenericOp.create(
            operands=operands,
            result_types=self.result_types,
            properties=properties,
            attributes=self.attributes,
            regions=[self.detach_region(0)],
        )
