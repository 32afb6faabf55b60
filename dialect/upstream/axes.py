"""`linalg.transpose`, `broadcast`, `map` and `reduce`, which share a syntax."""

from typing import Any, Self, cast

from xdsl.dialects.builtin import (
    DenseArrayBase,
    IntegerType,
    TensorType,
    i64,
)
from xdsl.ir import Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ..kernel import shape_of
from .bodies import Body
from .generic import ImpliedBodyOp, SpelledOp, loop_map, parse_operands
from .structured import StructuredOp, element_of


class _AxesOp(SpelledOp):
    """`name ins(...) outs(...) axes = [...] {attributes}`, with no result types."""

    @property
    def axes(self) -> tuple[int, ...]:
        """The op's `permutation` or `dimensions`."""
        given = self.properties.get(self.own_names[0])
        rank = max(len(shape_of(each)) for each in self.operands)
        axes = given.get_values() if isa(given, DenseArrayBase[IntegerType]) else (-1,)
        if len(set(axes) & set(range(rank))) != len(axes):
            raise VerifyException(f"{self.own_names[0]} must list different axes below {rank}")
        return axes

    def whole_and_rest(self, operand: SSAValue) -> tuple[AffineMap, AffineMap]:
        """The identity on `operand`, and the same without `axes`."""
        loops, axes = range(len(shape_of(operand))), self.axes
        return loop_map(len(loops), loops), loop_map(
            len(loops), [x for x in loops if x not in axes]
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.create(**cls._parse_parts(parser))

    @classmethod
    def _parse_parts(cls, parser: Parser) -> dict[str, Any]:
        attributes = parser.parse_optional_attr_dict()
        operands, segments = parse_operands(parser)
        outputs = operands[cast(DenseArrayBase[IntegerType], segments).get_values()[0] :]
        for name in cls.own_names:
            parser.parse_keyword(name)
            parser.parse_punctuation("=")
            axes = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
            attributes[name] = DenseArrayBase.from_list(i64, axes)
        attributes |= parser.parse_optional_attr_dict()
        types = [each.type for each in outputs if isa(each.type, TensorType)]
        return {"operands": operands, "result_types": types, "attributes": attributes}

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        for name in self.own_names:
            printer.print_string(f" {name} = {list(self.axes)}")
        printer.print_op_attributes(self.attributes)


class _MovingOp(_AxesOp, ImpliedBodyOp):
    def compute(self, body: Body) -> SSAValue:
        return body.inputs[0]


class TransposeOp(_MovingOp):
    name = "linalg.transpose"
    own_names = ("permutation",)

    def implied_maps(self) -> tuple[AffineMap, ...]:
        axes = self.axes
        loops = range(len(axes))
        return loop_map(len(axes), sorted(loops, key=axes.__getitem__)), loop_map(len(axes), loops)


class BroadcastOp(_MovingOp):
    name = "linalg.broadcast"
    own_names = ("dimensions",)

    def implied_maps(self) -> tuple[AffineMap, ...]:
        return self.whole_and_rest(self.outputs[0])[::-1]


class _PayloadOp(_AxesOp):
    """An op with a trailing body, or with a one-op body named first: `{ arith.addf }`."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        if not parser.parse_optional_punctuation("{"):
            parts = cls._parse_parts(parser)
            arguments = parser.parse_comma_separated_list(
                parser.Delimiter.PAREN, lambda: _parse_argument(parser)
            )
            return cls.create(regions=[parser.parse_region(arguments)], **parts)
        payload = parser.ctx.get_op(parser.parse_identifier())
        properties = parser.parse_optional_attr_dict()
        parser.parse_punctuation("}")
        parts = cls._parse_parts(parser)
        body = Body([element_of(each) for each in parts["operands"]])
        operands = [body.output, *body.inputs] if cls is ReduceOp else body.inputs
        block = body.end(body.add(payload, operands, body.output.type, properties))
        return cls.create(regions=[Region(block)], **parts)

    def print(self, printer: Printer) -> None:
        super().print(printer)
        printer.print_string(" (")
        printer.print_list(self.body.args, printer.print_block_argument)
        printer.print_string(") ")
        printer.print_region(self.regions[0], print_entry_block_args=False)


def _parse_argument(parser: Parser) -> Parser.Argument:
    argument = parser.parse_argument()
    parser.parse_optional_location()
    return argument


class MapOp(_PayloadOp):
    name = "linalg.map"

    def implied_maps(self) -> tuple[AffineMap, ...]:
        return (AffineMap.identity(len(shape_of(self.outputs[0]))),) * len(self.operands)

    def completed(self) -> StructuredOp:
        if len(self.body.args) == len(self.inputs):  # Up to MLIR 21, the output has no argument.
            self.body.insert_arg(element_of(self.outputs[0]), len(self.inputs))
        return self


class ReduceOp(_PayloadOp):
    name = "linalg.reduce"
    own_names = ("dimensions",)

    def _input_count(self) -> int:
        return len(self.operands) // 2

    def implied_maps(self) -> tuple[AffineMap, ...]:
        whole, rest = self.whole_and_rest(self.inputs[0])
        return (whole,) * len(self.inputs) + (rest,) * len(self.outputs)
