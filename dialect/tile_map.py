"""`ascend.tile.map`: elementwise work and row reductions on tiles in UB."""

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects import arith
from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import AnyAttr, irdl_op_definition, prop_def, region_def, traits_def, var_operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsolatedFromAbove

from .arguments import parse_argument, print_argument
from .clauses import parse_value
from .diagnostics import alternatives, choose_from
from .hardware_op import OperandAccess
from .mixed_fields import Accepts, Field, FieldError
from .target.instruction import Instruction
from .target.instructions.vector import VectorFunction
from .tiles import Index, LoadOp, TileAccessOp, TileWindow, is_tile, tile_of
from .tiles.base import TILE
from .vector.index import IndexOp
from .vector.op import SCALAR_TYPES
from .vector.region import REDUCTIONS, lane_type
from .vector.signature import parse_inputs, parse_outputs, print_operands, signature_mismatch


def lane_type_of(value: SSAValue) -> Attribute:
    """The type that stands for an input or an output of a map inside its region."""
    return lane_type(tile_of(value).element) if is_tile(value) else value.type


class _ValuesField(Field[Sequence[SSAValue]]):
    """Any number of SSA values."""

    def _operand_def(self) -> object:
        return var_operand_def(self.accepts.operand)

    def given(self, op: Operation) -> Any:
        return tuple(self.values(op))

    def encode(self, value: Any) -> tuple[list[SSAValue], Attribute | None]:
        for each in value or ():
            self.accepts.check(f"one of the {self.name}", each)
        return list(value or ()), None

    def verify(self, op: Operation) -> None:
        self.encode(self.given(op))


_INPUT = Accepts(
    f"a tile, or a scalar of {alternatives(SCALAR_TYPES)}",
    lambda each: isinstance(each, SSAValue) and (is_tile(each) or each.type in SCALAR_TYPES),
    AnyAttr(),
)


@irdl_op_definition
class MapOp(TileAccessOp):
    """Compute tiles in UB from others, element by element, on the vector cores.

        ascend.tile.map ins(%x: i32 = %sums, %s: f32 = %scales) outs(%y, %peaks reduce max) {
          %f = arith.sitofp %x : i32 to f32
          %p = arith.mulf %f, %s : f32
          %h = arith.truncf %p : f32 to bf16
          ascend.yield %h, %p : bf16, f32
        }

    The region is that of `ascend.vector`: it takes an element of each input, and yields one of
    each output. The map is R x C, the largest of its tiles along each axis. An input is R x C,
    1 x C, R x 1 or 1 x 1, and is broadcast as in NumPy, or it is a scalar. An output is R x C, or
    it is R x 1 and takes the `sum`, `max` or `min` of each row. It may also be an input.

    At an edge, the map ends with the shortest input that is not broadcast along that axis, and so
    do its outputs and its reductions. `rows` and `columns` cut it shorter, as they do a load.

    `ascend.tile.load` fills a tile in UB from a window of an array; an R x 1 tile may come from a
    transposed row. `ascend.tile.store` takes an accumulator to a tile in UB, and a tile in UB to
    an array (an R x 1 tile also transposed, to a row) or to a tile in L1, for the cube to multiply.
    """

    name = "ascend.tile.map"

    inputs = _ValuesField(_INPUT)
    outputs = _ValuesField(TILE)
    rows = Field[Index | None](LoadOp.rows.accepts)
    columns = Field[Index | None](LoadOp.columns.accepts)
    reduction_names = prop_def(ArrayAttr[StringAttr], prop_name="reductions")
    body = region_def("single_block")

    traits = traits_def(IsolatedFromAbove())

    def __init__(
        self,
        inputs: Sequence[SSAValue],
        outputs: Sequence[SSAValue],
        body: Region | Block,
        *,
        reductions: Sequence[str] = (),
    ) -> None:
        """`body` takes the `lane_type_of` each input. `reductions` has "" for a plain output."""
        super().__init__({"inputs": inputs, "outputs": outputs})
        self.reduction_names = ArrayAttr(map(StringAttr, reductions or [""] * len(outputs)))
        self.add_region(body if isinstance(body, Region) else Region(body))

    @property
    def reductions(self) -> list[str]:
        """For each output: "sum", "max", "min", or "" if it is no reduction."""
        return [each.data for each in self.reduction_names]

    @property
    def shape(self) -> tuple[int, int]:
        tiles = [tile_of(each.base) for each in self.windows]
        return max(each.rows for each in tiles), max(each.columns for each in tiles)

    @property
    def windows(self) -> list[TileWindow]:
        """The outputs, and then the inputs that are tiles."""
        outputs = [TileWindow.of(f"out{at}", each) for at, each in enumerate(self.outputs)]
        inputs = [TileWindow.of(f"in{at}", e) for at, e in enumerate(self.inputs) if is_tile(e)]
        return [*outputs, *inputs]

    @property
    def accesses(self) -> Sequence[OperandAccess]:
        count = len(self.outputs)
        return [OperandAccess(e.name, e.base, at < count) for at, e in enumerate(self.windows)]

    @property
    def instruction(self) -> type[Instruction]:
        return VectorFunction

    def add_scalar(self, scalar: SSAValue) -> SSAValue:
        """Adds a scalar to the inputs, and returns the region's argument for it."""
        self.inputs = [*self.inputs, scalar]
        return self.body.block.insert_arg(scalar.type, len(self.body.block.args))

    def offset_index(self, index: IndexOp, start: SSAValue) -> None:
        """Makes an `ascend.index` of the region count from the i32 scalar `start`."""
        users = list(index.result.uses)
        shifted = arith.AddiOp(index.result, self.add_scalar(start))
        Rewriter.insert_op(shifted, InsertPoint.after(index))
        for use in users:
            use.operation.operands[use.index] = shifted.result

    def verify_(self) -> None:
        super().verify_()
        if not self.outputs or len(self.reductions) != len(self.outputs):
            raise FieldError("a map has outputs, and a reduction or none for each", "use outs(...)")
        for each in self.reductions:
            if each and each not in REDUCTIONS:
                raise FieldError(f"there is no reduction '{each}'", choose_from(each, REDUCTIONS))
        types = ([*map(lane_type_of, side)] for side in (self.inputs, self.outputs))
        if mismatch := signature_mismatch(self.body.block, *types):
            raise FieldError(mismatch.message, mismatch.fix)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, sizes = parser.pos, dict[str, Any]()
        for name in ("rows", "columns"):
            if parser.parse_optional_keyword(name):
                parser.parse_punctuation("=")
                sizes[name] = parse_argument(parser)
                parser.parse_optional_punctuation(",")
        arguments, inputs = parse_inputs(parser, parse_value)
        outputs = parse_outputs(parser, _parse_output)
        body = parser.parse_region(arguments)
        try:
            op = cls(inputs, [e for e, _ in outputs], body, reductions=[e for _, e in outputs])
            op.rows, op.columns = sizes.get("rows"), sizes.get("columns")
        except FieldError as error:
            parser.raise_error(str(error), start)
        return op

    def print(self, printer: Printer) -> None:
        separator = " "
        for name, size in (("rows", self.rows), ("columns", self.columns)):
            if size is not None:
                printer.print_string(f"{separator}{name} = ")
                print_argument(printer, size)
                separator = ", "
        inputs = [(each, "") for each in self.inputs]
        outputs = [*zip(self.outputs, self.reductions, strict=True)]
        print_operands(printer, self.body.block, inputs, outputs, _print_operand)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)


def _parse_output(parser: Parser) -> tuple[SSAValue, str]:
    tile = parse_value(parser)
    return tile, parser.parse_identifier() if parser.parse_optional_keyword("reduce") else ""


def _print_operand(printer: Printer, operand: tuple[SSAValue, str]) -> None:
    value, reduction = operand
    printer.print_ssa_value(value)
    printer.print_string(f" reduce {reduction}" if reduction else "")
