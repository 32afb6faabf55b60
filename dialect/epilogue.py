"""The epilogue region of an `ascend.matmul`, which works on one element: its inputs and ops."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, Self, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I64,
    Float32Type,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    MemRefType,
    StringAttr,
    UnitAttr,
    f32,
    i64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure
from xdsl.utils.exceptions import VerifyException

from .arguments import parse_argument, print_argument
from .clauses import ClauseParser, parse_clauses, parse_optional_indices, parse_value, print_clauses
from .diagnostics import alternatives, choose_from
from .target.quant import QuantMode, float_bits, float_from_bits


def signless(type_: Attribute) -> Attribute:
    """The type that stands for an element inside a region, since `arith` has no other integers."""
    return IntegerType(type_.bitwidth) if isinstance(type_, IntegerType) else type_


class EpilogueInput(NamedTuple):
    """An extra input of an epilogue: a scalar, or an array and the element that is read of it."""

    value: SSAValue
    axes: Sequence[str] = ()
    """The index on each axis: "m", "n", "b0" and its like for a batch index, or "0".

    Neighbouring axes with the same index count it together, as the rows of a flattened array do.
    """

    @property
    def is_scalar(self) -> bool:
        return not isinstance(self.value.type, MemRefType)

    @property
    def element_type(self) -> Attribute:
        type_ = self.value.type
        return signless(type_ if self.is_scalar else cast(MemRefType, type_).element_type)

    @property
    def flatten(self) -> int | None:
        """With no axes, or some that share an index, the array is one matrix: its rows' axes."""
        if not (axes := list(self.axes)):
            return 0
        if axes.count("m") < 2 and axes.count("n") < 2:
            return None
        return axes.index("n") if "n" in axes else len(axes) - axes[::-1].index("m")

    def misfit(self, sizes: Mapping[str, int], *, may_be_transposed: bool = False) -> str | None:
        """What to change, unless the indices, which have these `sizes`, suit the value."""
        type_, axes = self.value.type, list(self.axes)
        shape = () if self.is_scalar else cast(MemRefType, type_).get_shape()
        if len(shape) != len(axes):
            return "give an index for each axis of an array, as in %scales[n]"
        if not sizes.keys() >= set(axes):
            return f"index it by {alternatives(sizes)}"
        if not (is_loadable(axes) or (may_be_transposed and is_loadable(transposed(axes)))):
            return "keep the columns on its last axis, and the axes that share an index together"
        pairs = [(axis, size) for axis, size in zip(axes, shape, strict=True) if axis != "0"]
        counted = [(axis, [e for _, e in run]) for axis, run in groupby(pairs, lambda e: e[0])]
        counted += [("0", [size]) for axis, size in zip(axes, shape, strict=True) if axis == "0"]
        for axis, run in counted:
            if (DYNAMIC_INDEX if DYNAMIC_INDEX in run else math.prod(run)) != sizes[axis]:
                wanted = "?" if sizes[axis] == DYNAMIC_INDEX else sizes[axis]
                return f"the index {axis} needs an axis of {wanted}"
        return None


def transposed(indices: Iterable[str]) -> tuple[str, ...]:
    """The indices with `m` and `n` exchanged."""
    return tuple({"m": "n", "n": "m"}.get(each, each) for each in indices)


def is_loadable(axes: Sequence[str]) -> bool:
    """Whether one copy can take a tile's part of an input that is indexed so."""
    used = [each for each in axes if each != "0"]
    if len(set(used)) < len(used):
        return re.fullmatch("m*n*", "".join(used)) is not None
    return "m" not in used or "n" not in used or axes[-1] == "n"


def parse_input(parser: Parser) -> EpilogueInput:
    """Parses `%x[m, n]`, or a scalar `%x`."""
    return EpilogueInput(parse_value(parser), parse_optional_indices(parser) or ())


def print_input(printer: Printer, given: EpilogueInput) -> None:
    printer.print_ssa_value(given.value)
    printer.print_string(f"[{', '.join(given.axes)}]" if given.axes else "")


@irdl_op_definition
class ConvertOp(IRDLOperation):
    """Convert one sum exactly as the copy-out does.

    The sum goes through `relu`, is multiplied by `scale` (an f32 value or a literal), is rounded
    to the result's type, and gets `offset`. `mode` names the `quant_pre_mode`; by default it
    follows from the types. The policy `scales` says how the scale is fitted to the hardware.

        %q = ascend.convert %sum, scale = %s, offset = 3, relu : i32 to i8
    """

    name = "ascend.convert"

    sum = operand_def()
    scale = opt_operand_def(f32)
    constant_scale = opt_prop_def(FloatAttr[Float32Type])
    offset = opt_prop_def(IntegerAttr[I64])
    relu = opt_prop_def(UnitAttr)
    mode = opt_prop_def(StringAttr)
    result = result_def()

    traits = traits_def(Pure())

    def __init__(
        self,
        sum: SSAValue,
        result_type: Attribute,
        *,
        scale: SSAValue | float | None = None,
        offset: int = 0,
        relu: bool = False,
        mode: str | None = None,
    ) -> None:
        is_literal = isinstance(scale, int | float)
        super().__init__(
            operands=[sum, None if is_literal else scale],
            result_types=[result_type],
            properties={
                "constant_scale": _f32_attribute(scale) if is_literal else None,
                "offset": IntegerAttr(offset, i64) if offset else None,
                "relu": UnitAttr() if relu else None,
                "mode": None if mode is None else StringAttr(mode),
            },
        )

    @property
    def any_scale(self) -> SSAValue | float | None:
        """The scale, whether it is a value or a literal."""
        return self.scale if self.constant_scale is None else self.constant_scale.value.data

    def verify_(self) -> None:
        if self.scale is not None and self.constant_scale is not None:
            raise VerifyException("the scale is both a value and a literal; keep one")
        if self.mode is not None and self.mode.data not in QuantMode.__members__:
            advice = choose_from(self.mode.data, QuantMode.__members__)
            raise VerifyException(f"mode cannot be {self.mode.data}; {advice}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, sum = parser.pos, parse_value(parser)
        known: Mapping[str, ClauseParser] = {
            "scale": lambda: parse_argument(parser, as_float=True),
            "offset": lambda: parser.parse_integer(allow_boolean=False),
            "relu": None,
            "mode": parser.parse_identifier,
        }
        clauses = parse_clauses(parser, known)
        if not isinstance(clauses.get("scale"), SSAValue | float | None):
            parser.raise_error("the scale is a float or an f32 value", start)
        parser.parse_punctuation(":", " and the types, such as i32 to i8")
        if (written := parser.parse_type()) != sum.type:
            parser.raise_error(f"the sum is an {sum.type}, not an {written}", start)
        parser.parse_keyword("to")
        return cls(sum, parser.parse_type(), **clauses)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.sum)
        if (scale := self.any_scale) is not None:
            printer.print_string(", scale = ")
            print_argument(printer, scale)
        print_clauses(printer, self, ("offset", "relu", "mode"))
        printer.print_string(f" : {self.sum.type} to {self.result.type}")


def _f32_attribute(number: float) -> FloatAttr[Float32Type]:
    return FloatAttr(float_from_bits(float_bits(number)), f32)


@irdl_op_definition
class YieldOp(IRDLOperation):
    """End an epilogue or a vector function with the element that is stored to each output."""

    name = "ascend.yield"

    values = var_operand_def()

    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "$values attr-dict `:` type($values)"

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values])

    @property
    def value(self) -> SSAValue:
        """The first element, which is an epilogue's only one."""
        return self.values[0]
