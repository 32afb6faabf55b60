"""Writes terms op by op, as a region for the vector cores."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    TensorType,
    f32,
    i1,
    i8,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialect.array_map import IndexOp, ReduceOp
from ...dialect.attributes import IR_TYPES, element_of
from ...dialect.builder.trace import attribute_of
from ...dialect.diagnostics import alternatives
from ...dialect.epilogue import YieldOp, signless
from ...dialect.ops import location_of
from ...dialect.scalars import wrapped
from ...dialect.target.elements import Element
from ...dialect.vector.op import SCALAR_TYPES
from ...dialect.vector.region import ELEMENTS, op_problem
from .columns import Columns, Numbers
from .inputs import InputAxes
from .microscaled import BITS, decoded
from .ranges import Ranges
from .synthetic import in_f32, resized, wide_to_float, with_number
from .terms import (
    ELSEWHERE,
    LOOKUP,
    NO_EPILOGUE,
    Apply,
    BeyondOneMatmul,
    Constant,
    Index,
    Load,
    Reduced,
    Refusal,
    Source,
    Term,
    bits_of,
    gather,
)

_RETYPES = ("builtin.unrealized_conversion_cast", "arith.bitcast")
_ROLES = {"arith.mulf": "scale", "arith.divf": "scale", "arith.addf": "bias", "arith.addi": "bias"}


class Input(NamedTuple):
    source: Source
    axes: InputAxes
    role: str
    """A name for it, if it has none."""


def stored_type(type_: Attribute) -> Attribute:
    """The type of an element in memory, where a truth value takes a byte."""
    return i8 if type_ == i1 else type_


def loaded_type(type_: Attribute) -> Attribute:
    """The type as which the vector cores load and store an element."""
    return BITS.get(type_) or stored_type(type_)


def is_storable(type_: Attribute) -> bool:
    return element_of(loaded_type(type_)) in ELEMENTS


def stored_element(term: Term) -> Element:
    if not is_storable(term.type):
        message = f"the vector cores cannot store {term.type}"
        fix = f"return {alternatives(IR_TYPES[e] for e in ELEMENTS)}, and convert that {ELSEWHERE}"
        raise Refusal(term.op, NO_EPILOGUE, message, fix)
    return cast(Element, element_of(loaded_type(term.type)))


class RegionWriter:
    """Appends the ops of terms to a block, each term once.

    `axes_of` gives the indices of a load, if an input can have them. The block of an epilogue
    starts with an argument for `total`, the cube's sum.
    """

    def __init__(
        self,
        axes_of: Callable[[Load], InputAxes | None],
        columns: Columns,
        total: Term | None = None,
    ) -> None:
        self._axes_of, self._columns = axes_of, columns
        self.ranges = Ranges(columns)
        self.block = Block()
        self.inputs: list[Input] = []
        self.loads: list[Load] = []
        self._elements: dict[object, SSAValue] = {}
        self._results: dict[object, SSAValue] = {}
        self._values: dict[Term, SSAValue] = {}
        if total:
            self._values[total] = self.block.insert_arg(total.type, 0)
            self.block.args[0].name_hint = "sum"

    def finish(self, results: list[Term], at: Operation) -> None:
        """Ends the block by yielding the results."""
        stored = (resized(e, stored_type(e.type), at, is_unsigned=True) for e in results)
        end = YieldOp(*(self._value(each, each.op) for each in stored))
        end.location = at.location
        self.block.add_op(end)

    def _value(self, term: Term, user: Operation) -> SSAValue:
        if term not in self._values:
            self._values[term] = self._written(term, user)
        return self._values[term]

    def _written(self, term: Term, user: Operation) -> SSAValue:
        numbers = None if term.type in BITS else self._columns.numbers(term)
        if numbers and (len(numbers) == 1 or 1 < bits_of(term) <= 32):
            return self._numbers(numbers, _lane_type(term.type), user)
        match term:
            case Load() if term.type == i1:
                byte = Load(term.op, i8, term.source, term.indices)
                differs = with_number(partial(arith.CmpiOp, arg="ne"), byte, 0, user)
                return self._applied(differs)
            case Load() if term.type in BITS:
                return self._load(Load(term.op, BITS[term.type], term.source, term.indices), user)
            case Constant() if term.type in BITS:
                code = cast(Any, term.type).pack([term.value])[0]
                return self._value(
                    Constant(term.op, BITS[term.type], wrapped(code, bits_of(term))), user
                )
            case Load():
                return self._load(term, user)
            case Index():
                return self._placed(IndexOp(term.axis), term.op)
            case Reduced():
                return self._placed(ReduceOp(term.kind, self._value(term.row, term.op)), term.op)
            case _:
                return self._applied(cast(Apply, term))

    def _placed(self, op: Operation, source: Operation) -> SSAValue:
        """Appends the op, unless its twin is there: a reduction may repeat a part of its user."""
        key = op.name, *op.operands, *op.result_types, *op.properties.values()
        if key in self._results:
            op.drop_all_references()
        else:
            op.location = attribute_of(location_of(source))
            self.block.add_op(op)
            self._results[key] = op.results[0]
        return self._results[key]

    def _add(self, op: Operation, source: Operation) -> SSAValue:
        if problem := op_problem(op):
            fix = f"{problem.fix}, or return the value before it and do the rest {ELSEWHERE}"
            raise Refusal(source, NO_EPILOGUE, problem.message, fix)
        return self._placed(op, source)

    def _numbers(self, numbers: Numbers, type_: Any, user: Operation) -> SSAValue:
        """A constant, or an input with a number for each column."""
        is_integer = not isinstance(type_, AnyFloat)
        if len(numbers) == 1:
            number: Any = (IntegerAttr if is_integer else FloatAttr)(numbers[0], type_)
            return self._add(arith.ConstantOp(number), user)
        row: Any = TensorType(i32 if is_integer else f32, [len(numbers)])
        source = Source(DenseIntOrFPElementsAttr.from_list(row, numbers), (len(numbers),))
        wide = Term(user, row.element_type)
        self._values[wide] = self._input(source, ("n",), row.element_type, user)
        return self._value(resized(wide, type_, user), user)

    def _load(self, load: Load, user: Operation) -> SSAValue:
        if (axes := self._axes_of(load)) is None:
            raise BeyondOneMatmul
        types = SCALAR_TYPES if load.source.is_scalar else [IR_TYPES[each] for each in ELEMENTS]
        if load.type not in types:
            kind = "scalar" if load.source.is_scalar else "array"
            message = f"the vector cores take no {kind} of {load.type}, which {user.name} needs"
            other = ", or an array of one element" * load.source.is_scalar
            raise Refusal(user, NO_EPILOGUE, message, f"pass {alternatives(types)}{other}")
        self.loads.append(load)
        return self._input(load.source, axes, signless(load.type), user)

    def _input(
        self, source: Source, axes: InputAxes, type_: Attribute, user: Operation
    ) -> SSAValue:
        if (key := (id(source.origin), source.shape, axes)) not in self._elements:
            self.inputs.append(Input(source, axes, _ROLES.get(user.name, "input")))
            self._elements[key] = self.block.insert_arg(type_, len(self.block.args))
        return self._elements[key]

    def _in_lanes(self, term: Term, user: Operation) -> Term:
        """The term's value, with the type that it has in the region."""
        retyped = Term(user, _lane_type(term.type))
        self._values[retyped] = self._value(term, user)
        return retyped

    def _applied(self, term: Apply) -> SSAValue:
        op, type_, given = term.op, _lane_type(term.type), term.operands
        if term.name == LOOKUP:
            raise gather(op)
        if term.name == "arith.index_cast":
            return self._value(resized(self._in_lanes(given[0], op), type_, op), op)
        if term.name == "arith.extf" and given[0].type in BITS:
            real = decoded(self._in_lanes(given[0], op), given[0].type, op)
            return self._value(resized(real, type_, op), op)
        if term.type in BITS:
            message = f"the vector cores cannot compute {term.name} to {term.type}"
            raise Refusal(op, NO_EPILOGUE, message, f"quantise {ELSEWHERE}, as xa.quantize_mx does")
        if term.name == "arith.sitofp" and given[0].type == i64 and bits_of(term) in (16, 32):
            if not self.ranges.fits_i32(given[0]):
                return self._value(wide_to_float(given[0], type_, op), op)
            given = (resized(given[0], i32, op),)
        if term.name == "arith.truncf" and (single := in_f32(term)):
            return self._value(single, op)
        operands = [self._value(each, op) for each in given]
        if term.name in _RETYPES and [each.type for each in operands] == [type_]:
            return operands[0]
        scalar = type(op).create(
            operands=operands, result_types=[type_], properties=dict(op.properties)
        )
        return self._add(scalar, op)


def _lane_type(type_: Attribute) -> Attribute:
    return i64 if isinstance(type_, IndexType) else BITS.get(type_) or signless(type_)
