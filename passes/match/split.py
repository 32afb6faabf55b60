"""Writes an epilogue op by op, as a region for the vector cores."""

import math
import operator
from collections.abc import Callable
from functools import cache
from itertools import product as pairs
from typing import Any, NamedTuple, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    TensorType,
    f32,
    i8,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialect import faults
from ...dialect.attributes import IR_TYPES, element_of
from ...dialect.builder.trace import attribute_of
from ...dialect.diagnostics import alternatives
from ...dialect.epilogue import YieldOp, signless
from ...dialect.ops import location_of
from ...dialect.target.elements import Element
from ...dialect.target.quant import Scales
from ...dialect.vector.op import SCALAR_TYPES
from ...dialect.vector.region import ELEMENTS, op_problem
from .columns import Numbers
from .inputs import InputAxes, input_axes
from .operands import bits_of
from .precision import more_precise
from .product import Product, Remarks
from .terms import ELSEWHERE, NO_EPILOGUE, Apply, Load, Refusal, Source, Sum, Term

_EXACT_IN_F32 = 1 << 24
_RETYPES = ("builtin.unrealized_conversion_cast", "arith.bitcast")
_ROLES = {"arith.mulf": "scale", "arith.divf": "scale", "arith.addf": "bias", "arith.addi": "bias"}
_MONOTONE: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("arith.extsi", "arith.trunci", "arith.fptosi", "math.roundeven"), round),
    **dict.fromkeys(("arith.maxsi", "arith.maximumf", "arith.maxnumf"), max),
    **dict.fromkeys(("arith.minsi", "arith.minimumf", "arith.minnumf"), min),
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
}


class Input(NamedTuple):
    source: Source
    axes: InputAxes
    role: str
    """A name for it, if it has none."""


class Split(NamedTuple):
    block: Block
    """It takes the cube's sum, which starts from zero, and an element of each input."""
    inputs: list[Input]
    element: Element
    remarks: Remarks
    reads: list[object]


def split(
    product: Product,
    result: Term,
    is_target: Callable[[Term | None], bool],
    policy: Scales,
    element: Element | None,
) -> Split:
    """`element` is the result's, if the copy-out would have stored it: no policy changes that."""
    total = product.total
    if product.axes.out_transposed:
        message = "the vector cores, which compute this epilogue, cannot store it transposed"
        fix = f"transpose the result {ELSEWHERE}"
        raise Refusal(result.op, NO_EPILOGUE, message, fix)
    skipped = product.skipped(sum_is_exact=product.largest_sum <= _EXACT_IN_F32)
    if product.accumulator is Element.F32:
        skipped = {op: what for op, what in skipped.items() if op not in product.narrow_sum}
        for op, what in skipped.items() if policy is Scales.EXACT else ():
            message = f"{op.name} {what}, so bits may differ"
            fix = "multiply the operands as they are, in f32, and scale the sum"
            raise Refusal(op, faults.INEXACT_SCALE, message, fix)
    writer = _Writer(product)
    value = writer.value(result, result.op)
    writer.block.add_op(end := YieldOp(value))
    end.location = total.op.location
    element = element or element_of(result.type)
    if element not in ELEMENTS:
        message = f"the vector cores cannot store {result.type}"
        fix = f"return {alternatives(IR_TYPES[e] for e in ELEMENTS)}, and convert that {ELSEWHERE}"
        raise Refusal(result.op, NO_EPILOGUE, message, fix)
    if result.type == i8 and writer.is_unsigned(result):
        element = Element.UINT8
    reads: list[object] = [each.source.origin for each in writer.loads if not is_target(each)]
    remarks = more_precise(skipped) + product.saturation([0])
    return Split(writer.block, writer.inputs, element, remarks, reads)


class _Writer:
    """Appends the ops of terms to a block, each term once."""

    def __init__(self, product: Product) -> None:
        self._product, self._columns = product, product.columns
        self.block = Block(arg_types=[IR_TYPES[product.accumulator]])
        self.block.args[0].name_hint = "sum"
        self.inputs: list[Input] = []
        self.loads: list[Load] = []
        self._values: dict[Term, SSAValue] = {}
        self._range = cache(self._range_of)

    def value(self, term: Term, user: Operation) -> SSAValue:
        term = self._product.total if isinstance(term, Sum) else term
        if term not in self._values:
            if isinstance(term, Sum):
                value = self._sum(term)
            elif (numbers := self._columns.numbers(term)) and (
                len(numbers) == 1 or 1 < bits_of(term) <= 32
            ):
                value = self._numbers(numbers, signless(term.type), user)
            elif isinstance(term, Load):
                value = self._load(term, user)
            else:
                value = self._applied(cast(Apply, term))
            self._values[term] = value
        return self._values[term]

    def _add(self, op: Operation, source: Operation) -> SSAValue:
        if problem := op_problem(op):
            fix = f"{problem.fix}, or return the value before it and do the rest {ELSEWHERE}"
            raise Refusal(source, NO_EPILOGUE, problem.message, fix)
        op.location = attribute_of(location_of(source))
        self.block.add_op(op)
        return op.results[0]

    def _resized(self, value: SSAValue, type_: Any, source: Operation) -> SSAValue:
        if value.type == type_:
            return value
        widens: bool = type_.bitwidth > cast(Any, value.type).bitwidth
        casts = (arith.TruncFOp, arith.ExtFOp)
        if isinstance(value.type, IntegerType):
            casts = (arith.TruncIOp, arith.ExtSIOp)
        return self._add(casts[widens](value, type_), source)

    def _sum(self, total: Sum) -> SSAValue:
        """The source's sum, from the cube's."""
        product, op, value = self._product, total.op, cast(SSAValue, self.block.args[0])
        if product.zero_point:
            if not product.is_integer and product.largest_sum >= 1 << 31:
                message = f"with the zero point of A, the sums of {op.name} may not fit i32"
                raise Refusal(op, NO_EPILOGUE, message, "split K")
            wrapped = [(each + 2**31) % 2**32 - 2**31 for each in product.correction()]
            value = self._add(arith.AddiOp(value, self._numbers(wrapped, i32, op)), op)
        if not product.is_integer and value.type == i32:
            value = self._add(arith.SIToFPOp(value, f32), op)
        for step, other in product.scales:
            scale = self._resized(self.value(other, step.op), f32, step.op)
            scaling = arith.DivfOp if step.name == "arith.divf" else arith.MulfOp
            value = self._add(scaling(value, scale), step.op)
        type_ = signless(total.type)
        if self._columns.number(total.start) != 0:
            wide = type_ if product.is_integer else f32
            start = self._resized(self.value(total.start, op), wide, op)
            addition = arith.AddiOp if product.is_integer else arith.AddfOp
            value = self._add(addition(self._resized(value, wide, op), start), op)
        return self._resized(value, type_, op)

    def _numbers(self, numbers: Numbers, type_: Any, user: Operation) -> SSAValue:
        """A constant, or an input with a number for each column."""
        is_integer = not isinstance(type_, AnyFloat)
        if len(numbers) == 1:
            number: Any = (IntegerAttr if is_integer else FloatAttr)(numbers[0], type_)
            return self._add(arith.ConstantOp(number), user)
        row: Any = TensorType(i32 if is_integer else f32, [len(numbers)])
        source = Source(DenseIntOrFPElementsAttr.from_list(row, numbers), (len(numbers),))
        return self._resized(self._input(source, ("n",), row.element_type, user), type_, user)

    def _load(self, load: Load, user: Operation) -> SSAValue:
        if (axes := input_axes(load, self._product.axes)) is None:
            message = f"{user.name} takes a part of an array, or takes it transposed"
            fix = f"slice or transpose it {ELSEWHERE}, so that it broadcasts to the result"
            raise Refusal(user, NO_EPILOGUE, message, fix)
        is_scalar = (argument := load.source.argument) is not None and argument.type == load.type
        types = SCALAR_TYPES if is_scalar else [IR_TYPES[each] for each in ELEMENTS]
        if load.type not in types:
            kind, other = ("scalar", ", or an array of one element") if is_scalar else ("array", "")
            message = f"the vector cores take no {kind} of {load.type}, which {user.name} needs"
            fix = f"pass {alternatives(types)}{other}"
            raise Refusal(user, NO_EPILOGUE, message, fix)
        self.loads.append(load)
        return self._input(load.source, axes, signless(load.type), user)

    def _input(
        self, source: Source, axes: InputAxes, type_: Attribute, user: Operation
    ) -> SSAValue:
        for each, element in zip(self.inputs, self.block.args[1:], strict=True):
            if each.source.origin is source.origin and each.axes == axes:
                return element
        role = "bias" if user is self._product.total.op else _ROLES.get(user.name, "input")
        self.inputs.append(Input(source, axes, role))
        return self.block.insert_arg(type_, len(self.block.args))

    def _applied(self, term: Apply) -> SSAValue:
        op, type_ = term.op, signless(term.type)
        operands = [self.value(each, op) for each in term.operands]
        if term.name in _RETYPES and [each.type for each in operands] == [type_]:
            return operands[0]
        if term.name == "arith.sitofp" and operands[0].type == i64:
            # ONNX takes zero points off in i64, which the vector cores convert only by way of i32.
            low, high = self._range(term.operands[0])
            if low >= -(2**31) and high < 2**31:
                operands = [self._resized(operands[0], i32, op)]
        scalar = type(op).create(
            operands=operands, result_types=[type_], properties=dict(op.properties)
        )
        return self._add(scalar, op)

    def is_unsigned(self, term: Term) -> bool:
        """Whether the source means an i8 as a number in [0, 255]."""
        if not isinstance(term, Apply) or term.name not in ("arith.trunci", "arith.fptoui"):
            return False
        low, high = self._range(term.operands[0])
        return term.name == "arith.fptoui" or 0 <= low <= 127 < high <= 255

    def _range_of(self, term: Term) -> tuple[float, float]:
        """Bounds on a number that is no NaN. Integers count as signed."""
        if numbers := self._columns.numbers(term):
            return min(numbers), max(numbers)
        limit = 1 << bits_of(term) - 1 if isinstance(term.type, IntegerType) else 2**128
        if isinstance(term, Apply) and term.name == "arith.extui":
            return 0, (1 << bits_of(term.operands[0])) - 1
        if isinstance(term, Apply) and (compute := _MONOTONE.get(term.name)):
            ranges = list(map(self._range, term.operands))
            if all(math.isfinite(end) for each in ranges for end in each):
                corners = [compute(*each) for each in pairs(*ranges)]
                if -limit <= min(corners) and max(corners) < limit:
                    return min(corners), max(corners)
        return -limit, limit - 1
