"""The region of a vector function: which ops and types it may hold, and what they expand to.

The region works on one element. `expand` turns it into the chip's primitive operations, once for
the interpreter, the printer and the timing model. Any op with such a region can use this module.
"""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType, f32, i1, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from .. import faults
from ..attributes import IR_TYPES, element_of
from ..diagnostics import Problem, alternatives
from ..target.elements import Element
from ..target.lanes import LaneProgram, Stage, Step
from ..upstream.arith import OtherRoundingOp
from . import floats, integers
from .index import IndexOp
from .integers import Integer
from .steps import F32, I32, P, StepBuilder

_FLOATS = (F32, Element.F16, Element.BF16, Element.E4M3, Element.E5M2)
ELEMENTS = (
    *_FLOATS,
    *(I32, Element.UINT32, Element.INT16, Element.UINT16),
    *(Element.INT8, Element.UINT8, Element.INT4),
)
"""What inputs and outputs in memory may hold."""
REDUCTIONS = {"sum": P.REDUCE_SUM, "max": P.REDUCE_MAX, "min": P.REDUCE_MIN}


def lane_type(element: Element) -> Attribute:
    """The type of an element inside a region, where integers are signless, as `arith` needs."""
    return IR_TYPES[element] if element.is_float else IntegerType(element.bits)


TYPES = tuple(dict.fromkeys([*map(lane_type, ELEMENTS), i1, i64]))
"""The types of the values in a region."""


class RegionInput(NamedTuple):
    element: Element
    axes: str | None
    """Those of "mn" that it varies along, or `None` for a scalar that is passed by value."""


class RegionOutput(NamedTuple):
    element: Element
    reduction: str = ""
    """A key of `REDUCTIONS` if each row is reduced to one element."""


Value = Step | Integer
"""A float of any type is an f32 register that holds it exactly, and an i1 is a mask."""


def _with(function: Callable[..., Value], *settings: object) -> Callable[..., Value]:
    def expansion(b: StepBuilder, *operands: Value) -> Value:
        return function(b, *settings, *operands)

    return expansion


def _primitive(primitive: P) -> Callable[..., Value]:
    return _with(StepBuilder.__call__, primitive)


def _unchanged(_: StepBuilder, value: Value) -> Value:
    return value


_COSTLY: dict[str, Callable[..., Value]] = {
    "arith.divf": floats.divide,
    "math.exp": _primitive(P.EXP),
    "math.log": floats.log,
    "math.sqrt": floats.sqrt,
    "math.rsqrt": floats.rsqrt,
    "math.erf": floats.erf,
    "math.tanh": floats.tanh,
}
_ROUNDED: dict[str, Callable[..., Value]] = {
    "arith.addf": _primitive(P.ADD),
    "arith.subf": _primitive(P.SUB),
    "arith.mulf": _primitive(P.MUL),
    "arith.truncf": _unchanged,
    "math.fma": _primitive(P.MADD),
    **_COSTLY,
}
"""These work in f32, which is wide enough that rounding again to a narrower type does no harm."""

_PLAIN: dict[str, Callable[..., Value]] = {
    "arith.negf": _primitive(P.NEG),
    "arith.maximumf": _primitive(P.MAX),
    "arith.minimumf": _primitive(P.MIN),
    "arith.maxnumf": _with(floats.ignoring_nan, P.MAX),
    "arith.minnumf": _with(floats.ignoring_nan, P.MIN),
    "arith.extf": _unchanged,
    "math.absf": _primitive(P.ABS),
    "math.roundeven": _primitive(P.RINT),
    "math.round": _primitive(P.ROUND),
    "math.floor": _primitive(P.FLOOR),
    "math.ceil": _primitive(P.CEIL),
    "math.trunc": _primitive(P.TRUNC),
    "math.clampf": floats.clamp,
    "math.copysign": floats.copysign,
    "arith.addi": _with(integers.add, P.ADD),
    "arith.subi": _with(integers.add, P.SUB),
    "arith.muli": integers.multiply,
    "arith.maxsi": _with(integers.extreme, P.MAX, True),
    "arith.minsi": _with(integers.extreme, P.MIN, True),
    "arith.maxui": _with(integers.extreme, P.MAX, False),
    "arith.minui": _with(integers.extreme, P.MIN, False),
    "arith.shli": integers.shift_left,
    "arith.shrsi": _with(integers.shift_right, True),
    "arith.shrui": _with(integers.shift_right, False),
    "math.absi": integers.absolute,
}
_LOGIC = {"arith.andi": P.AND, "arith.ori": P.OR, "arith.xori": P.XOR}
_RESIZES = ("arith.extsi", "arith.extui", "arith.trunci")
_TO_FLOAT, _FROM_FLOAT = ("arith.sitofp", "arith.uitofp"), ("arith.fptosi", "arith.fptoui")
_UNSIGNED = ("arith.extui", "arith.uitofp", "arith.fptoui")
_POSITIONS = {"m": (P.ROW, Stage.ROW_START), "n": (P.COLUMN, Stage.REGISTER)}
_ORDERS = (P.LT, P.LE, P.GT, P.GE)
_INTEGER_PREDICATES = (
    *((each, True) for each in (P.EQ, P.NE, *_ORDERS)),
    *((each, False) for each in _ORDERS),
)
OPS = (
    *("arith.constant", "arith.cmpf", "arith.cmpi", "arith.select", "arith.bitcast"),
    *(*_ROUNDED, *_PLAIN, *_LOGIC, *_RESIZES, *_TO_FLOAT, *_FROM_FLOAT),
)
"""The names of the ops that a region may hold before its terminator."""


def op_problem(op: Operation) -> Problem | None:
    """Why the vector cores cannot compute a well-formed op, if so."""
    if isinstance(op, IndexOp):
        message = f"this region has no index {op.axis.data}"
        fix = "use m for the row or n for the column, and pass any other position as a scalar"
        return None if op.axis.data in _POSITIONS else faults.INVALID_IR(message, fix)
    if op.name not in OPS:
        fix = "use the arith and math ops that docs/vector.md lists"
        return faults.NOT_MODELLED(f"the vector cores cannot compute {op.name}", fix)
    if isinstance(op, OtherRoundingOp):
        message = f"the vector cores do not round {op.name} {op.rounding}"
        return faults.NOT_MODELLED(message, "round to nearest even")
    types = (*op.operand_types, *op.result_types)
    for type_ in types:
        if type_ not in TYPES:
            message = f"the vector cores cannot compute in {type_}"
            return faults.NOT_MODELLED(message, f"use {alternatives(TYPES)}")
    if op.name in (*_TO_FLOAT, *_FROM_FLOAT) and i64 in types:
        message = "the vector cores do not convert between i64 and floats"
        return faults.NOT_MODELLED(message, "convert by way of i32")
    if op.name in ("math.fma", "arith.bitcast") and f32 not in types:
        return faults.NOT_MODELLED(f"{op.name} of {types[0]} is not modelled", "extend it to f32")
    return _malformation(op)


def _malformation(op: Operation) -> Problem | None:
    """What xDSL's verifiers let through."""
    operands, (result,) = op.operand_types, op.result_types
    match op:
        case arith.ConstantOp():
            value = op.value
            is_sound = isinstance(value, IntegerAttr | FloatAttr) and value.get_type() == result
        case arith.CmpiOp() | arith.CmpfOp():
            is_float = isinstance(op, arith.CmpfOp)
            is_sound = op.predicate.value.data in range(16 if is_float else 10)
            is_sound &= operands[0] == operands[1] and _is_float(operands[0]) == is_float
        case arith.SelectOp():
            is_sound = operands == (i1, result, result)
        case _ if op.name in (*_RESIZES, "arith.extf", "arith.truncf"):
            growth = _width(result) - _width(operands[0])
            is_sound = growth > 0 if "ext" in op.name else growth < 0
        case _:
            is_sound = op.name != "arith.bitcast" or _width(operands[0]) == _width(result)
    if is_sound:
        return None
    given = ", ".join(map(str, operands)) or "this value"
    return faults.INVALID_IR(f"{op.name} cannot make {result} of {given}", "check its types")


def is_costly(op: Operation) -> bool:
    """Whether the op needs the chip's divide, exp, ln or sqrt, which take several cycles."""
    return op.name in _COSTLY


def region_findings(
    block: Block, also: tuple[type[Operation], ...] = ()
) -> Generator[tuple[Operation, Problem]]:
    """Each op before the terminator that the vector cores cannot compute, with the reason.

    Ops of the types in `also` are accepted, since a lowering replaces them.
    """
    defined: set[SSAValue] = set(block.args)
    for op in block.ops:
        if not defined.issuperset(op.operands):
            message = f"{op.name} uses a value that its region has not defined yet"
            yield op, faults.INVALID_IR(message, "pass the value as an input, or define it here")
        elif op is not block.last_op and not isinstance(op, also) and (problem := op_problem(op)):
            yield op, problem
        defined.update(op.results)


def expand(
    block: Block, inputs: Sequence[RegionInput], outputs: Sequence[RegionOutput]
) -> LaneProgram:
    """The primitive operations for a block that has no `region_findings`."""
    b = StepBuilder()
    values: dict[SSAValue, Value] = {
        argument: _loaded(b, argument.index, each)
        for argument, each in zip(block.args, inputs, strict=True)
    }
    *body, end = block.ops
    for op in body:
        values[op.results[0]] = _expanded(b, op, [values[each] for each in op.operands])
    stored = zip(end.operands, outputs, strict=True)
    return b.program([_stored(b, values[value], output) for value, output in stored])


def _is_float(type_: Attribute) -> bool:
    return not isinstance(type_, IntegerType)


def _width(type_: Attribute) -> int:
    return cast(Any, type_).bitwidth


def _loaded(b: StepBuilder, number: int, source: RegionInput) -> Value:
    element, axes = source
    stage = Stage.REGISTER if "n" in (axes or "") else Stage.ROW_START if axes else Stage.ONCE
    primitive = P.SCALAR if axes is None else P.LOAD
    load = partial(b.step, primitive, literal=number, stage=stage)
    if element.is_float:
        return b.convert(load(element), F32)
    if element is Element.INT4:
        widened = b.convert(b.convert(load(element), Element.F16), F32)
        return Integer(4, b.convert(widened, I32), is_extended=True)
    return Integer(element.bits, load(I32))


def _stored(b: StepBuilder, value: Value, output: RegionOutput) -> Step:
    element, reduction = output
    if isinstance(value, Step):
        return b.convert(b(REDUCTIONS[reduction], value) if reduction else value, element)
    if element is Element.INT4:
        return b.convert(b.convert(integers.to_float(b, value, True, F32), Element.F16), element)
    if not reduction:
        return value.low
    word = integers.extended(b, value, signed=not element.name.startswith("U"))
    if element is Element.UINT32 and reduction != "sum":  # Flipping the top bit keeps the order.
        return b(P.XOR, b(REDUCTIONS[reduction], b(P.XOR, word, 1 << 31)), 1 << 31)
    return b(REDUCTIONS[reduction], word)


def _expanded(b: StepBuilder, op: Operation, operands: Sequence[Any]) -> Value:
    name, type_ = op.name, op.result_types[0]
    width, signed = _width(type_), name not in _UNSIGNED
    match op:
        case arith.ConstantOp():
            number = cast(Any, op.value).value.data
            if _is_float(type_) or type_ == i1:
                return b.constant(number, None if type_ == i1 else F32)
            return integers.constant(b, number, width)
        case IndexOp():
            # An epilogue may be expanded for its cost while it still has a batch index.
            primitive, stage = _POSITIONS.get(op.axis.data, _POSITIONS["m"])
            return Integer(32, b.step(primitive, I32, stage=stage))
        case arith.SelectOp():
            is_integer = isinstance(operands[1], Integer)
            return integers.select(b, *operands) if is_integer else b.select(*operands)
        case arith.CmpfOp():
            return floats.compare(b, op.predicate.value.data, *operands)
        case _ if name in _LOGIC and type_ == i1:
            return b(_LOGIC[name], *operands)
        case _:
            operands = [_as_number(b, each) for each in operands]
    first = operands[0]
    if isinstance(op, arith.CmpiOp):
        return integers.compare(b, *_INTEGER_PREDICATES[op.predicate.value.data], *operands)
    if name in _ROUNDED or name in _TO_FLOAT:
        element = cast(Element, element_of(type_))
        compute = _ROUNDED.get(name) or partial(integers.to_float, signed=signed, final=element)
        return b.convert(b.convert(cast(Step, compute(b, *operands)), element), F32)
    if name == "arith.bitcast":
        word = first.low if isinstance(first, Integer) else first
        return b.bitcast(word, F32) if type_ == f32 else Integer(32, b.bitcast(word, I32))
    if name in _RESIZES:
        result = integers.resized(b, first, width, signed)
    elif name in _FROM_FLOAT:
        result = integers.from_float(b, first, width, signed)
    elif name in _LOGIC:
        result = integers.bitwise(b, _LOGIC[name], *operands)
    else:
        result = _PLAIN[name](b, *operands)
    return b(P.NE, b(P.AND, cast(Integer, result).low, 1), 0) if type_ == i1 else result


def _as_number(b: StepBuilder, value: Value) -> Value:
    """The value itself, but a mask as an integer of one bit."""
    if isinstance(value, Integer) or value.type is not None:
        return value
    return Integer(1, b.select(value, b.constant(-1, I32), 0), is_extended=True)
