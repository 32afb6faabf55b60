"""`ascend.vector`: one fused vector function over windows of UB."""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, Self, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I64,
    ArrayAttr,
    DenseArrayBase,
    MemRefType,
    StringAttr,
    f32,
    i8,
    i16,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove
from xdsl.utils.exceptions import VerifyException

from .. import faults
from ..arguments import OFFSET, Argument, is_integer, parse_argument, print_argument
from ..attributes import IR_TYPES, element_of, pointer_of
from ..clauses import parse_value
from ..diagnostics import Note, Problem, alternatives, choose_from
from ..hardware_op import OperandAccess
from ..ops import InstructionOp, location_of
from ..target.elements import Element
from ..target.hardware import Space
from ..target.instructions.vector import Port, VectorFunction, describe
from .region import (
    ELEMENTS,
    REDUCTIONS,
    RegionInput,
    RegionOutput,
    expand,
    lane_type,
    region_findings,
)
from .signature import parse_inputs, parse_outputs, print_operands, signature_mismatch

SCALAR_TYPES = (f32, i32, i16, i8)
_AXES = ("mn", "n", "m", "")
_MAX_PITCH = 2**20


class VectorOperand(NamedTuple):
    """An input or an output of `ascend.vector`: a memref in UB, or for an input a scalar."""

    value: SSAValue
    axes: str = ""
    """What it varies along: "mn" has an entry per element, "n" per column, "m" per row, "" one."""
    offset: SSAValue | int = 0
    """In elements from the start of the memref."""
    pitch: int | None = None
    """The elements from one row to the next. "mn" needs it, and for "m" it is 1 by default."""
    reduction: str = ""
    """For an output along "m": "sum", "max" or "min"."""

    @property
    def is_scalar(self) -> bool:
        return not isinstance(self.value.type, MemRefType)

    @property
    def element(self) -> Element | None:
        pointer = pointer_of(self.value.type)
        return pointer.element if pointer else element_of(self.value.type)

    @property
    def lane_type(self) -> Attribute:
        """The type of one element inside the region."""
        return lane_type(self.element) if self.element else self.value.type


@irdl_op_definition
class VectorOp(IRDLOperation, InstructionOp):
    """Compute `rows` x `columns` elements on a vector core, as one fused vector function.

        ascend.vector rows = %rows, columns = 100
            ins(%x: i32 = %sums[%slot] along mn pitch 128, %s: f32 = %scales along n)
            outs(%y along mn pitch 112, %peaks along m reduce max) {
          %f = arith.sitofp %x : i32 to f32
          %p = arith.mulf %f, %s : f32
          %h = arith.truncf %p : f32 to bf16
          ascend.yield %h, %p : bf16, f32
        }

    Each input and output is a memref in UB, with an offset and a pitch in elements. It varies along
    `mn`, along `n` (one row for all), along `m` (one value for each row), or along nothing. An
    input may also be a scalar. An output along `m` is the `sum`, `max` or `min` of each row.

    The region takes an element of each input, and yields an element of each output. With no rows
    or no columns the op does nothing. Diagnostics call the operands `in0`, `out0` and so on.
    """

    name = "ascend.vector"

    input_values = var_operand_def()
    output_values = var_operand_def(MemRefType)
    dynamic_indices = var_operand_def()

    static_indices = prop_def(DenseArrayBase[I64])
    """`rows`, `columns`, then the offset of each input and output, with marks for dynamic ones."""
    axes = prop_def(ArrayAttr[StringAttr])
    pitches = prop_def(DenseArrayBase[I64])
    """-1 where none is given."""
    reductions = prop_def(ArrayAttr[StringAttr])

    body = region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(IsolatedFromAbove())

    def __init__(
        self,
        *,
        rows: SSAValue | int,
        columns: SSAValue | int,
        inputs: Sequence[VectorOperand],
        outputs: Sequence[VectorOperand],
        body: Region | Block,
    ) -> None:
        """`body` takes the `lane_type` of each input, and ends in an `ascend.yield`."""
        ports = (*inputs, *outputs)
        indices = [rows, columns, *(each.offset for each in ports)]
        static = [DYNAMIC_INDEX if isinstance(each, SSAValue) else each for each in indices]
        pitches = [-1 if each.pitch is None else each.pitch for each in ports]
        dynamic = [each for each in indices if isinstance(each, SSAValue)]
        segments = DenseArrayBase.from_list(i32, [len(inputs), len(outputs), len(dynamic)])
        # IRDL's constructor would go on to that of `InstructionOp`, which takes other arguments.
        Operation.__init__(
            self,
            operands=[*(each.value for each in ports), *dynamic],
            properties={
                AttrSizedOperandSegments.attribute_name: segments,
                "static_indices": DenseArrayBase.from_list(i64, static),
                "axes": ArrayAttr(StringAttr(each.axes) for each in ports),
                "pitches": DenseArrayBase.from_list(i64, pitches),
                "reductions": ArrayAttr(StringAttr(each.reduction) for each in ports),
            },
            regions=[body if isinstance(body, Region) else Region(body)],
        )

    @property
    def _indices(self) -> list[SSAValue | int]:
        dynamic = iter(self.dynamic_indices)
        return [
            next(dynamic) if e == DYNAMIC_INDEX else e for e in self.static_indices.get_values()
        ]

    @property
    def rows(self) -> SSAValue | int:
        return self._indices[0]

    @property
    def columns(self) -> SSAValue | int:
        return self._indices[1]

    @property
    def ports(self) -> dict[str, VectorOperand]:
        """The inputs and then the outputs, by their names in the description."""
        names = [f"in{index}" for index in range(len(self.input_values))]
        names += [f"out{index}" for index in range(len(self.output_values))]
        fields = zip(
            (*self.input_values, *self.output_values),
            (each.data for each in self.axes),
            self._indices[2:],
            (None if each == -1 else each for each in self.pitches.get_values()),
            (each.data for each in self.reductions),
            strict=True,
        )
        return dict(zip(names, map(VectorOperand._make, fields), strict=True))

    @property
    def inputs(self) -> list[VectorOperand]:
        return list(self.ports.values())[: len(self.input_values)]

    @property
    def outputs(self) -> list[VectorOperand]:
        return list(self.ports.values())[len(self.input_values) :]

    @property
    def arguments(self) -> dict[str, Argument]:
        arguments: dict[str, Argument] = {"rows": self.rows, "columns": self.columns}
        for name, port in self.ports.items():
            arguments[name] = port.value
            if port.offset != 0:
                arguments[name + OFFSET] = port.offset
        return arguments

    def argument(self, name: str) -> Argument | None:
        return self.arguments.get(name)

    @property
    def accesses(self) -> list[OperandAccess]:
        return [
            OperandAccess(name, port.value, writes=name.startswith("out"))
            for name, port in self.ports.items()
            if not port.is_scalar
        ]

    @property
    def instruction(self) -> type[VectorFunction]:  # pyright: ignore[reportIncompatibleVariableOverride]
        """The description of this function. It is kept until a pass changes the op."""
        steps = [(op, *op.operands, *op.properties.values()) for op in self.body.block.ops]
        key = steps, self.operand_types, tuple(self.properties.values())
        kept = vars(self).get("_description")
        if kept is None or kept[0] != key:
            kept = vars(self)["_description"] = key, self._describe()
        return kept[1]

    def _describe(self) -> type[VectorFunction]:
        ports = [
            Port(
                name,
                cast(Element, each.element),
                None if each.is_scalar else each.axes,
                int(each.axes == "m") if each.pitch is None else each.pitch,
            )
            for name, each in self.ports.items()
        ]
        inputs, outputs = ports[: len(self.input_values)], ports[len(self.input_values) :]
        sources = [RegionInput(each.element, each.axes) for each in inputs]
        results = [RegionOutput(cast(Element, e.element), e.reduction) for e in self.outputs]
        return describe(inputs, outputs, lambda: expand(self.body.block, sources, results))

    def malformations(self) -> Generator[Problem]:
        """What is wrong with the op itself. `region_findings` has the faults inside its region."""
        for op in self.walk():
            if op is not self and not all(self.is_ancestor(each.owner) for each in op.operands):
                message = f"the region of {self.name} uses a value from outside it"
                fix = "pass the value in ins(...), or define it in the region"
                yield faults.INVALID_IR(message, fix, Note(location_of(op), "used here"))
                return
        try:
            self.get_irdl_definition().verify(self)
        except VerifyException as error:
            yield faults.INVALID_IR(f"{self.name}: {' '.join(str(error).split())[:300]}", "")
            return
        count, static = len(self.input_values) + len(self.output_values), self.static_indices
        if {len(self.axes), len(self.pitches), len(self.reductions), len(static) - 2} != {
            count
        } or (static.get_values().count(DYNAMIC_INDEX) != len(self.dynamic_indices)):
            message = f"the properties of {self.name} do not match its operands"
            yield faults.INVALID_IR(message, "write its custom form")
            return
        if not all(map(is_integer, self.dynamic_indices)):
            yield faults.INVALID_IR("rows, columns and offsets are integers", "give an index")
        if not self.output_values:
            yield faults.INVALID_IR(f"{self.name} has no output", "name one in outs(...)")
        problems = [_port_problem(name, port) for name, port in self.ports.items()]
        yield from filter(None, problems if any(problems) else [self._signature_problem()])

    def _signature_problem(self) -> Problem | None:
        types = ([each.lane_type for each in side] for side in (self.inputs, self.outputs))
        return signature_mismatch(self.body.block, *types)

    def problems(self) -> list[Problem]:
        return InstructionOp.problems(self) or [e for _, e in region_findings(self.body.block)]

    def verify_(self) -> None:
        InstructionOp.verify_(self)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        sizes: list[SSAValue | int] = []
        for name in ("rows", "columns"):
            if sizes:
                parser.parse_punctuation(",", " before 'columns'")
            parser.parse_keyword(name)
            parser.parse_punctuation("=")
            sizes.append(_parse_index(parser))
        arguments, inputs = parse_inputs(parser, _parse_operand)
        outputs = parse_outputs(parser, _parse_operand)
        attributes = parser.parse_optional_attr_dict_with_keyword()
        body = parser.parse_region(arguments)
        op = cls(rows=sizes[0], columns=sizes[1], inputs=inputs, outputs=outputs, body=body)
        op.attributes |= attributes.data if attributes else {}
        return op

    def print(self, printer: Printer) -> None:
        for prefix, size in ((" rows = ", self.rows), (", columns = ", self.columns)):
            printer.print_string(prefix)
            print_argument(printer, size)
        print_operands(printer, self.body.block, self.inputs, self.outputs, _print_operand)
        printer.print_op_attributes(self.attributes, print_keyword=True)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)


def _port_problem(name: str, port: VectorOperand) -> Problem | None:
    invalid, is_output = faults.INVALID_IR, name.startswith("out")
    if port.is_scalar:
        if port.value.type not in SCALAR_TYPES:
            fix = f"give a memref in UB, {alternatives(SCALAR_TYPES)}"
            return invalid(f"{name} cannot be {port.value.type}", fix)
        if port != VectorOperand(port.value):
            return invalid(f"{name} is a scalar", "leave out its offset, axes and pitch")
        return None
    pointer = pointer_of(port.value.type)
    if pointer is None or pointer.element not in ELEMENTS:
        fix = f"use a memref of {alternatives(IR_TYPES[each] for each in ELEMENTS)}"
        return faults.WRONG_TYPE(f"{name} cannot be {port.value.type}", fix)
    if pointer.space is not Space.UB:
        return faults.WRONG_TYPE(f"{name} is in {pointer.space}", "copy it to or from UB")
    if port.axes not in (("mn", "m") if is_output else _AXES):
        fix = "write 'along mn' or 'along m'" if is_output else "use mn, n or m, or leave it out"
        return invalid(f"{name} cannot vary along '{port.axes}'", fix)
    if pointer.element is Element.INT4 and "n" not in port.axes:
        return invalid(f"{name} holds int4, so it must vary along n", "use a wider type")
    if port.pitch is None and port.axes == "mn":
        return invalid(f"{name} needs a pitch", "add 'pitch N', the elements from row to row")
    if port.pitch is not None and "m" not in port.axes:
        return invalid(f"{name} has one row, and so no pitch", "leave it out")
    if not 0 <= (port.pitch or 0) <= _MAX_PITCH:
        message = f"the pitch of {name} cannot be {port.pitch}"
        return faults.OUT_OF_RANGE(message, f"keep it in [0, {_MAX_PITCH}]")
    if not (is_output and port.axes == "m"):
        fix = "reduce only into an output along m"
        return invalid(f"{name} cannot be a reduction", fix) if port.reduction else None
    if port.reduction not in REDUCTIONS:
        message = f"{name} has one element for each row, so it needs a reduction after 'reduce'"
        return invalid(message, choose_from(port.reduction, REDUCTIONS))
    return None


def _parse_index(parser: Parser) -> SSAValue | int:
    start, index = parser.pos, parse_argument(parser)
    if not isinstance(index, SSAValue) and not (type(index) is int and abs(index) < 2**63):
        parser.raise_error("expected an integer below 2^63, or a %value", start)
    return cast(Any, index)


def _parse_operand(parser: Parser) -> VectorOperand:
    operand = VectorOperand(parse_value(parser))
    if parser.parse_optional_punctuation("["):
        operand = operand._replace(offset=_parse_index(parser))
        parser.parse_punctuation("]", ": an offset is one count of elements")
    if parser.parse_optional_keyword("along"):
        operand = operand._replace(axes=parser.parse_identifier(context_msg=": mn, n or m"))
    if parser.parse_optional_keyword("pitch"):
        start, pitch = parser.pos, _parse_index(parser)
        if isinstance(pitch, SSAValue) or pitch < 0:
            parser.raise_error("a pitch is a literal count of elements", start)
        operand = operand._replace(pitch=pitch)
    if parser.parse_optional_keyword("reduce"):
        operand = operand._replace(reduction=parser.parse_identifier())
    return operand


def _print_operand(printer: Printer, operand: VectorOperand) -> None:
    printer.print_ssa_value(operand.value)
    if operand.offset != 0:
        with printer.in_square_brackets():
            print_argument(printer, operand.offset)
    clauses = {"along": operand.axes, "pitch": operand.pitch, "reduce": operand.reduction}
    for keyword, value in clauses.items():
        if value not in ("", None):
            printer.print_string(f" {keyword} {value}")
