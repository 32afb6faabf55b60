"""The scalar ops between a sum and the result, as a chain with one spelling for each meaning."""

from typing import NamedTuple, cast

from xdsl.dialects import arith

from .terms import Apply, BeyondCopyOut, Constant, Load, Sum, Term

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
    if sum(each.has_sum for each in operands) > 1:
        raise BeyondCopyOut
    if name in _COMMUTATIVE and operands[1].has_sum:
        operands = operands[::-1]
    if not operands[0].has_sum:
        raise BeyondCopyOut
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
            if order[:2] in ("lt", "le", "gt", "ge") and all(map(is_same, sides, values)):
                name = "max" if (order[0] == "g") == takes_left else "min"
                return name + order[2:], tuple(values)
    raise BeyondCopyOut


def is_same(left: Term, right: Term) -> bool:
    """Whether two terms surely have one value."""
    match left, right:
        case Constant(), Constant():
            return left.value == right.value
        case Load(), Load():
            return (left.source.origin, left.indices) == (right.source.origin, right.indices)
        case Apply(), Apply() if left is not right and not left.has_sum:
            kinds = [(each.name, each.type, each.op.properties) for each in (left, right)]
            return kinds[0] == kinds[1] and all(map(is_same, left.operands, right.operands))
        case _:
            return left is right
