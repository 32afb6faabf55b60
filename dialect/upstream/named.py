"""The linalg ops that are a contraction, a cast or one function of each element."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ..kernel import shape_of
from .arith import ScalingExtFOp
from .bodies import ARITIES, Body
from .extending import parse_result_types
from .generic import ImpliedBodyOp, KindAttr, loop_map, parse_operands
from .structured import MAPS, SEGMENTS, StructuredOp


class NamedOp(ImpliedBodyOp):
    """`name indexing_maps = [...] {attributes} ins(...) outs(...) -> type`"""

    own_names = ("cast",)

    def implied_maps(self) -> tuple[AffineMap, ...]:
        rank = len(shape_of(self.outputs[0]))
        return tuple(
            loop_map(rank, range(rank) if shape_of(each) else ()) for each in self.operands
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls._parse_rest(parser, {})

    @classmethod
    def _parse_rest(cls, parser: Parser, properties: dict[str, Attribute]) -> Self:
        def parse_maps() -> None:
            if parser.parse_optional_keyword(MAPS):
                parser.parse_punctuation("=")
                properties[MAPS] = parser.parse_attribute()

        parse_maps()
        properties |= parser.parse_optional_properties_dict()
        attributes = parser.parse_optional_attr_dict()
        operands, properties[SEGMENTS] = parse_operands(parser)
        attributes |= parser.parse_optional_attr_dict()
        types = parse_result_types(parser)
        parse_maps()  # Where MLIR 20 prints them.
        return cls.create(
            operands=operands, result_types=types, properties=properties, attributes=attributes
        )

    def print(self, printer: Printer) -> None:
        if self.name.endswith("contract") or self.indexing_maps != self.implied_maps():
            printer.print_string(f" {MAPS} = {self.properties[MAPS]}")
        printer.print_op_attributes(
            self.properties | self.attributes, reserved_attr_names=[MAPS, SEGMENTS, "kind"]
        )
        self.print_operands(printer)
        self.print_results(printer)


class ContractionOp(NamedOp):
    own_names = ("cast", MAPS)
    subscripts: ClassVar[str] = ""
    """The loops that index each operand. Empty if only `indexing_maps` says."""

    def input_count(self) -> int:
        return self.subscripts.count(",") or 2

    def implied_maps(self) -> tuple[AffineMap, ...]:
        if not self.subscripts:
            return StructuredOp.implied_maps(self)
        loops = [each for each in "bmnkxyz" if each in self.subscripts]
        operands = self.subscripts.split(",")
        return tuple(loop_map(len(loops), [loops.index(x) for x in each]) for each in operands)

    def compute(self, body: Body) -> SSAValue:
        factors: list[SSAValue] = []
        for number, value in enumerate(body.inputs[:2]):
            factors.append(body.cast(value))
            if zero_points := body.inputs[2:]:
                factors[-1] = body.apply("sub", factors[-1], body.cast(zero_points[number]))
        return body.apply("add", body.output, body.apply("mul", *factors))


class ScaledContractOp(ContractionOp):
    """Its inputs are A, the scales of A, B and the scales of B."""

    name = "linalg.scaled_contract"

    def input_count(self) -> int:
        return 4

    def compute(self, body: Body) -> SSAValue:
        pairs = body.inputs[:2], body.inputs[2:]
        if not all(isinstance(each.type, AnyFloat) for each in (*body.inputs, body.output)):
            raise VerifyException(f"{self.name} is read only with float elements and scales")
        factors = [body.add(ScalingExtFOp, each, body.output.type) for each in pairs]
        return body.apply("add", body.output, body.apply("mul", *factors))


class FunctionOp(NamedOp):
    """Applies one scalar function to each element."""

    own_names = ()
    default_function: ClassVar[str] = ""

    @property
    def function(self) -> str:
        return self.default_function

    def input_count(self) -> int:
        if self.function not in ARITIES:
            raise VerifyException(f"{self.name} needs the name of a function, such as add")
        return ARITIES[self.function]

    def compute(self, body: Body) -> SSAValue:
        return body.apply(self.function, *body.inputs)


class CastingFunctionOp(FunctionOp):
    """`elemwise_unary` and `elemwise_binary`, up to MLIR 20."""

    own_names = ("cast", "fun")

    @property
    def function(self) -> str:
        return self.word("fun", self.default_function)

    def compute(self, body: Body) -> SSAValue:
        return body.apply(self.function, *map(body.cast, body.inputs))


class ElementwiseOp(FunctionOp):
    name = "linalg.elementwise"
    own_names = ("kind", MAPS)

    @property
    def function(self) -> str:
        return self.word("kind", "")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        if not parser.parse_optional_keyword("kind"):
            return cls._parse_rest(parser, {"kind": KindAttr(KindAttr.parse_parameter(parser))})
        parser.parse_punctuation("=")
        return cls._parse_rest(parser, {"kind": parser.parse_attribute()})

    def print(self, printer: Printer) -> None:
        printer.print_string(f" kind={self.properties['kind']}")
        super().print(printer)


_CONTRACTIONS = {
    "contract": "",
    "dot": "k,k,",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "matmul": "mk,kn,mn",
    "matmul_unsigned": "mk,kn,mn",
    "matmul_transpose_a": "km,kn,mn",
    "matmul_transpose_b": "mk,nk,mn",
    "quantized_matmul": "mk,kn,,,mn",
    "batch_matvec": "bmk,bk,bm",
    "batch_vecmat": "bk,bkn,bn",
    "batch_matmul": "bmk,bkn,bmn",
    "batch_matmul_transpose_a": "bkm,bkn,bmn",
    "batch_matmul_transpose_b": "bmk,bnk,bmn",
    "quantized_batch_matmul": "bmk,bkn,,,bmn",
    "batch_reduce_matmul": "bmk,bkn,mn",
    "mmt4d": "mkxz,nkyz,mnxy",
    "batch_mmt4d": "bmkxz,bnkyz,bmnxy",
}
_FUNCTIONS = {name: name for name in ARITIES} | {"max": "max_signed", "min": "min_signed"}


def _named(name: str, base: type[NamedOp], **members: str) -> type[Operation]:
    return type(name, (base,), {"name": f"linalg.{name}", **members})


NAMED_OPS = (
    ElementwiseOp,
    ScaledContractOp,
    *(_named(name, NamedOp) for name in ("fill", "copy")),
    *(_named(name, ContractionOp, subscripts=each) for name, each in _CONTRACTIONS.items()),
    *(_named(name, FunctionOp, default_function=each) for name, each in _FUNCTIONS.items()),
    _named("elemwise_unary", CastingFunctionOp, default_function="exp"),
    _named("elemwise_binary", CastingFunctionOp, default_function="add"),
)
