"""`ascend.map`: elementwise work and row reductions on whole arrays."""

from collections.abc import Mapping, Sequence
from typing import Self, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, MemRefType, StringAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import EffectInstance, IsolatedFromAbove, MemoryEffect, MemoryEffectKind, Pure
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from .attributes import pointer_of
from .clauses import parse_value
from .diagnostics import alternatives, choose_from
from .epilogue import EpilogueInput, parse_input, print_input
from .hardware_op import NeedsLowering
from .target.hardware import Space
from .vector.index import INDEX_NAME, IndexOp
from .vector.op import SCALAR_TYPES
from .vector.region import REDUCTIONS
from .vector.signature import parse_inputs, parse_outputs, print_operands, signature_mismatch

UNIT = "0"
"""The index of an axis that has one entry."""


@irdl_op_definition
class ReduceOp(IRDLOperation):
    """The `sum`, `max` or `min` of a value along `n`, in the region of an `ascend.map`.

        %peak = ascend.reduce max %size : f32

    The result is the same for the whole row. Floats compare as in `arith.maximumf`, so a NaN wins,
    and integers are signed. The order of a float sum is free.
    """

    name = "ascend.reduce"

    value = operand_def()
    kind = prop_def(StringAttr)
    result = result_def()

    traits = traits_def(Pure())

    def __init__(self, kind: str, value: SSAValue) -> None:
        properties = {"kind": StringAttr(kind)}
        super().__init__(operands=[value], result_types=[value.type], properties=properties)

    def verify_(self) -> None:
        if (kind := self.kind.data) not in REDUCTIONS:
            raise VerifyException(
                f"there is no reduction '{kind}'; {choose_from(kind, REDUCTIONS)}"
            )
        if self.result.type != self.value.type:
            message = f"a reduction of {self.value.type} cannot give {self.result.type}"
            raise VerifyException(f"{message}; convert the value first")
        if not isinstance(self.parent_op(), ArrayMapOp):
            raise VerifyException("ascend.reduce is outside an ascend.map; move it into one")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        kind = parser.parse_identifier(context_msg=": sum, max or min")
        start, value = parser.pos, parse_value(parser)
        parser.parse_punctuation(":", " and the type")
        if (written := parser.parse_type()) != value.type:
            parser.raise_error(f"the value is an {value.type}, not an {written}", start)
        return cls(kind, value)

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.kind.data} ")
        printer.print_ssa_value(self.value)
        printer.print_string(f" : {self.result.type}")


class MapEffects(MemoryEffect):
    """A map reads its inputs and writes its outputs."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        assert isinstance(op, ArrayMapOp)
        arrays = (each for each in op.input_values if isinstance(each.type, MemRefType))
        reads = {EffectInstance(MemoryEffectKind.READ, each) for each in arrays}
        return reads | {EffectInstance(MemoryEffectKind.WRITE, each) for each in op.output_values}


@irdl_op_definition
class ArrayMapOp(IRDLOperation):
    """Compute a kernel's arrays from others, element by element, on the vector cores.

        ascend.map ins(%e: f32 = %x[b0, m, n], %g: f32 = %w[n]) outs(%y[m, b0, n], %top[b0, m]) {
          %scaled = arith.mulf %e, %g : f32
          %peak = ascend.reduce max %scaled : f32
          %shifted = arith.subf %scaled, %peak : f32
          ascend.yield %shifted, %peak : f32, f32
        }

    Each array names an index for each of its axes: `m`, `n`, `b0`, `b1`..., or `0` for an axis with
    one entry. An input is shared along the indices that it lacks, and may also be a scalar. The
    value of an output must not vary along an index that the output lacks.

    The region takes an element of each input, and yields one of each output. It holds the `arith`
    and `math` ops of `ascend.vector`, `ascend.reduce` along `n`, and `ascend.index`.
    """

    name = "ascend.map"

    input_values = var_operand_def()
    output_values = var_operand_def(MemRefType)
    axes = prop_def(ArrayAttr[ArrayAttr[StringAttr]])
    """The indices of each input, and then of each output."""

    body = region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(MapEffects(), NeedsLowering(), IsolatedFromAbove())

    def __init__(
        self, inputs: Sequence[EpilogueInput], outputs: Sequence[EpilogueInput], body: Region
    ) -> None:
        """`body` takes the `element_type` of each input, and ends in an `ascend.yield`."""
        axes = ArrayAttr(ArrayAttr(map(StringAttr, each.axes)) for each in (*inputs, *outputs))
        operands = [[each.value for each in side] for side in (inputs, outputs)]
        super().__init__(operands=operands, properties={"axes": axes}, regions=[body])

    @property
    def indexed_operands(self) -> list[EpilogueInput]:
        """The inputs and then the outputs."""
        pairs = zip(self.operands, self.axes, strict=True)
        return [EpilogueInput(value, tuple(e.data for e in axes)) for value, axes in pairs]

    @property
    def inputs(self) -> list[EpilogueInput]:
        return self.indexed_operands[: len(self.input_values)]

    @property
    def outputs(self) -> list[EpilogueInput]:
        return self.indexed_operands[len(self.input_values) :]

    @property
    def variation(self) -> dict[SSAValue, frozenset[str]]:
        """The indices along which each value of the region may vary."""
        named = {axis for each in self.indexed_operands for axis in each.axes} - {UNIT}
        pairs = zip(self.body.block.args, self.inputs, strict=True)
        along: dict[SSAValue, frozenset[str]] = {
            element: frozenset(named.intersection(each.axes)) for element, each in pairs
        }
        for op in self.body.block.ops:
            indices = frozenset[str]().union(*(along.get(each, ()) for each in op.operands))
            if isinstance(op, IndexOp):
                indices = frozenset(named & {op.axis.data})
            elif isinstance(op, ReduceOp):
                indices -= {"n"}
            along |= dict.fromkeys(op.results, indices)
        return along

    def verify_(self) -> None:
        if len(self.axes) != len(self.operands):
            raise VerifyException("axes needs a list of indices for each input and output")
        if not self.output_values:
            raise VerifyException("the map has no output; name one in outs(...)")
        operands = {f"input {at}": each for at, each in enumerate(self.inputs, 1)}
        operands |= {f"output {at}": each for at, each in enumerate(self.outputs, 1)}
        for name, each in operands.items():
            _verify_operand(name, each)
        _verify_sizes(operands)
        self._verify_region(self.body.block)

    def _verify_region(self, block: Block) -> None:
        types = ([each.element_type for each in side] for side in (self.inputs, self.outputs))
        if mismatch := signature_mismatch(block, *types):
            raise VerifyException(f"{mismatch.message}; {mismatch.fix}")
        end = cast(Operation, block.last_op)
        variation = self.variation
        for at, (value, output) in enumerate(zip(end.operands, self.outputs, strict=True), 1):
            if lacked := sorted(variation.get(value, frozenset[str]()) - set(output.axes)):
                fix = "give the output that index" + (", or reduce it" if lacked[0] == "n" else "")
                message = f"the value of output {at} varies along {lacked[0]}, which it lacks"
                raise VerifyException(f"{message}; {fix}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        arguments, inputs = parse_inputs(parser, parse_input)
        outputs = parse_outputs(parser, parse_input)
        attributes = parser.parse_optional_attr_dict_with_keyword()
        op = cls(inputs, outputs, parser.parse_region(arguments))
        op.attributes |= attributes.data if attributes else {}
        return op

    def print(self, printer: Printer) -> None:
        print_operands(printer, self.body.block, self.inputs, self.outputs, print_input)
        printer.print_op_attributes(self.attributes, print_keyword=True)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)


def _shape(operand: EpilogueInput) -> Sequence[int]:
    type_ = operand.value.type
    return type_.get_shape() if isa(type_, MemRefType) else ()


def _verify_operand(name: str, operand: EpilogueInput) -> None:
    type_, axes = operand.value.type, operand.axes
    pointer = pointer_of(type_)
    if type_ not in SCALAR_TYPES and (pointer is None or pointer.space is not Space.GM):
        fix = f"give an array in GM, or for an input a scalar of {alternatives(SCALAR_TYPES)}"
        raise VerifyException(f"{name} cannot be a {type_}; {fix}")
    if len(axes) != len(_shape(operand)):
        fix = "give an index for each axis of an array, as in %x[m, n]"
        raise VerifyException(f"{name} is a {type_}; {fix}")
    for axis, size in zip(axes, _shape(operand), strict=True):
        if axis == UNIT and size != 1:
            raise VerifyException(f"{name} is a {type_}; use the index 0 only on an axis of 1")
        if axis != UNIT and not INDEX_NAME.fullmatch(axis):
            raise VerifyException(
                f"{name} cannot have the index '{axis}'; use m, n, b0, b1... or 0"
            )
        if axis != UNIT and axes.count(axis) > 1:
            raise VerifyException(f"{name} has the index {axis} twice; give each axis its own")


def _verify_sizes(operands: Mapping[str, EpilogueInput]) -> None:
    """Run-time sizes are left to the lowering, which knows their names."""
    first: dict[str, tuple[str, int]] = {}
    for name, operand in operands.items():
        for axis, size in zip(operand.axes, _shape(operand), strict=True):
            if size != DYNAMIC_INDEX and first.setdefault(axis, (name, size))[1] != size:
                other, wanted = first[axis]
                message = f"{name} has {size} entries along {axis}, but {other} has {wanted}"
                raise VerifyException(f"{message}; make them equal, or take a memref.subview")


MAP_OPS = (ArrayMapOp, ReduceOp, IndexOp)
