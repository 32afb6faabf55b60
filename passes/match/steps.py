"""The scalar ops between a sum and the result, as a chain with one spelling for each meaning."""

from typing import Any, NamedTuple, cast

from xdsl.dialects import arith

from ..verify.ops import note
from .terms import (
    ELSEWHERE,
    NO_EPILOGUE,
    NO_MATMUL,
    TILE_PROGRAM,
    Apply,
    Constant,
    Load,
    Refusal,
    Sum,
    Term,
)

_NAMES = {
    **dict.fromkeys(("arith.maximumf", "arith.maxnumf", "arith.maxsi"), "max"),
    **dict.fromkeys(("arith.minimumf", "arith.minnumf", "arith.minsi"), "min"),
    **dict.fromkeys(("arith.addf", "arith.addi"), "add"),
    **dict.fromkeys(("arith.extf", "arith.truncf"), "convert"),
    **dict.fromkeys(("builtin.unrealized_conversion_cast", "arith.bitcast"), "retype"),
    "arith.maxui": "maxu",
    "arith.minui": "minu",
    "arith.subf": "sub",
    "arith.subi": "sub",
}
_COMMUTATIVE = ("max", "min", "maxu", "minu", "add", "mulf", "muli")
_INTEGER_ORDERS = ("", "", "lt", "le", "gt", "ge", "ltu", "leu", "gtu", "geu")


class Step(NamedTuple):
    name: str
    term: Apply
    input: Term
    other: Term | None = None


def chain_of(result: Term) -> tuple[Sum, list[Step]]:
    """The sum that `result` holds, and the steps that follow it, in order."""
    steps: list[Step] = []
    while isinstance(result, Apply):
        steps += _steps(result)
        result = steps[-1].input
    return cast(Sum, result), steps[::-1]


def _steps(term: Apply) -> list[Step]:
    """The steps from the result back to the sum, the last first."""
    name, operands = _NAMES.get(term.name) or term.name.partition(".")[2], term.operands
    if name == "select":
        name, operands = _choice(term)
    inputs = [each for each in operands if each.has_sum]
    if len(inputs) > 1:
        raise _joined(term, inputs)
    if name in _COMMUTATIVE and operands[1].has_sum:
        operands = operands[::-1]
    if not operands[0].has_sum:
        raise unfit(term)
    if name == "clampf":
        value, low, high = operands
        return [Step("min", term, value, high), Step("max", term, value, low)]
    return [Step(name, term, *operands[:2])]


def _choice(select: Apply) -> tuple[str, tuple[Term, ...]]:
    """A select between the two things that it compares is a maximum or a minimum."""
    test, *values = select.operands
    if isinstance(test, Apply) and isinstance(test.op, arith.CmpfOp | arith.CmpiOp):
        predicate = test.op.predicate.value.data
        is_float = isinstance(test.op, arith.CmpfOp)
        order = arith.CMPF_COMPARISON_OPERATIONS[predicate][1:] if is_float else None
        order = order or _INTEGER_ORDERS[predicate]
        for takes_left, sides in ((True, test.operands), (False, test.operands[::-1])):
            if order[:2] in ("lt", "le", "gt", "ge") and all(map(_same, sides, values)):
                name = "max" if (order[0] == "g") == takes_left else "min"
                return name + order[2:], tuple(values)
    message = "this arith.select is neither a ReLU nor a clamp, which are all that the cube has"
    raise Refusal(select.op, NO_EPILOGUE, message, _SPLIT)


def _same(left: Term, right: Term) -> bool:
    match left, right:
        case Constant(), Constant():
            return left.value == right.value
        case Load(), Load():
            return (left.source.origin, left.indices) == (right.source.origin, right.indices)
        case Apply(), Apply() if left is not right and not left.has_sum:
            kinds = [(each.name, each.type, each.op.properties) for each in (left, right)]
            return kinds[0] == kinds[1] and all(map(_same, left.operands, right.operands))
        case _:
            return left is right


_SPLIT = f"return the value before it, and do the rest {ELSEWHERE}"


def unfit(term: Term) -> Refusal:
    name = term.name if isinstance(term, Apply) else term.op.name
    message = f"the cube cannot apply {name} to a matmul here"
    epilogue = "its epilogue is bias, ReLU, scale, rounding, offset and saturation"
    return Refusal(term.op, NO_EPILOGUE, f"{message}: {epilogue}", _SPLIT)


def _joined(term: Apply, inputs: list[Term]) -> Refusal:
    """The refusal of an op where two matmuls meet, or one meets itself, as in GELU."""
    seen: dict[Term, None] = {}
    pending = list(inputs)
    while pending:
        if (each := pending.pop()) not in seen and each.has_sum:
            seen[each] = None
            pending += getattr(each, "operands", ())
    sums: list[Any] = [each for each in seen if isinstance(each, Sum)]
    if len({each.op for each in sums}) > 1:
        message = f"{term.name} combines several matmuls or reductions, and a kernel has one"
        notes = (note(op, "one is here") for op in dict.fromkeys(each.op for each in sums))
        return Refusal(term.op, NO_MATMUL, message, TILE_PROGRAM, *notes)
    functions = (each for each in seen if each.op.dialect_name() == "math")
    return unfit(next(functions, term))
