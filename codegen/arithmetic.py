"""The scalar ops as C++ expressions.

IR integers wrap, and signed C++ ones may not overflow. So an op prints as the plain operator where
the bounds of its operands show that the two agree, and as a support function elsewhere.
"""

from collections.abc import Sequence
from typing import cast as assume

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32
from xdsl.ir import Attribute, Operation

from ..dialect.arguments import constant_of
from ..dialect.scalars import BINARY, COMPARISONS, width_of, wrapped
from .expressions import (
    INT,
    INT64,
    Expression,
    IntegerRange,
    Precedence,
    binary,
    cast,
    conditional,
    number,
    real,
    truth,
)
from .support import support_call

# The operator, if there is one, and the support function for what the operator gets wrong.
_SPELLINGS: dict[type[Operation], tuple[str, str]] = {
    arith.AddiOp: ("+", "wrapping_add"),
    arith.SubiOp: ("-", "wrapping_sub"),
    arith.MuliOp: ("*", "wrapping_mul"),
    arith.DivSIOp: ("/", "wrapping_div"),
    arith.DivUIOp: ("/", "unsigned_div"),
    arith.RemSIOp: ("%", "wrapping_rem"),
    arith.RemUIOp: ("%", "unsigned_rem"),
    arith.FloorDivSIOp: ("/", "floor_div"),
    arith.CeilDivSIOp: ("", "ceil_div"),
    arith.CeilDivUIOp: ("", "unsigned_ceil_div"),
    arith.MinSIOp: ("", "min_of"),
    arith.MaxSIOp: ("", "max_of"),
    arith.MinUIOp: ("", "unsigned_min"),
    arith.MaxUIOp: ("", "unsigned_max"),
    arith.AndIOp: ("&", ""),
    arith.OrIOp: ("|", ""),
    arith.XOrIOp: ("^", ""),
    arith.ShLIOp: ("<<", "wrapping_shl"),
    arith.ShRSIOp: (">>", ""),
    arith.ShRUIOp: (">>", "unsigned_shr"),
}
_SIGNED_TWINS = {
    "unsigned_ceil_div": "ceil_div",
    "unsigned_min": "min_of",
    "unsigned_max": "max_of",
}
_FLOAT_OPERATORS: dict[type[Operation], str] = {
    arith.AddfOp: "+",
    arith.SubfOp: "-",
    arith.MulfOp: "*",
    arith.DivfOp: "/",
}
_RELATIONS = ("==", "!=", *("<", "<=", ">", ">=") * 2)
_LOGICAL = {"&": "&&", "|": "||", "^": "!="}
_BOOL = IntegerRange.of_width(1)


def scalar_c_type(type_: Attribute) -> str:
    if type_ == f32:
        return "float"
    return "bool" if (width := width_of(type_)) == 1 else f"int{width}_t"


def scalar_expression(op: Operation, operands: Sequence[Expression]) -> Expression:
    """The C++ expression for the result of one of `SCALAR_OPS`."""
    result = op.results[0]
    width = width_of(result.type)
    if isinstance(op, arith.ConstantOp):
        value = assume(int | float, constant_of(result))
        return real(value) if isinstance(value, float) else _narrowed(number(value), width)
    if isinstance(op, arith.SelectOp):
        return conditional(*operands)
    if symbol := _FLOAT_OPERATORS.get(type(op)):
        return binary(operands[0], symbol, operands[1], "float")
    source_width = width_of(op.operands[0].type)
    if isinstance(op, arith.CmpiOp):
        return _comparison(op.predicate.value.data, operands[0], operands[1], source_width)
    if type(op) in BINARY:
        return _narrowed(_integer_op(type(op), operands[0], operands[1], width), width)
    return _narrowed(_read(operands[0], source_width, isinstance(op, arith.ExtUIOp)), width)


def may_wrap(op: Operation, operands: Sequence[Expression]) -> bool:
    """Whether the bounds allow an op of `BINARY`, or a cast, a result that its type cannot hold."""
    bounds = [each.bounds for each in operands]
    result = _bounds(type(op), *bounds) if type(op) in BINARY else bounds[0]
    return not result.within(IntegerRange.of_width(width_of(op.results[0].type)))


def linear(terms: Sequence[tuple[Expression, int]]) -> Expression:
    """The sum of each index times its stride. It cannot overflow while it stays in an array."""
    fixed = sum(stride * (index.constant or 0) for index, stride in terms)
    varying = [(index, stride) for index, stride in terms if index.constant is None and stride]
    parts = [
        index if stride == 1 else _plain(arith.MuliOp, index, number(stride))
        for index, stride in varying
    ]
    if fixed or not parts:
        parts.append(number(fixed))
    total = parts[0]
    for part in parts[1:]:
        total = _plain(arith.AddiOp, total, part)
    return total


def _read(value: Expression, width: int, unsigned: bool) -> Expression:
    """The number that the bits stand for. At 64 bits, the caller deals with unsigned ones."""
    if width == 1 and not unsigned:
        return number(-value.constant) if value.constant is not None else _mask_of(value)
    if not unsigned or width == 64 or value.bounds.low >= 0:
        return value
    if value.constant is not None:
        return number(value.constant % (1 << width))
    return _plain(arith.AndIOp, value, number((1 << width) - 1))


def _mask_of(flag: Expression) -> Expression:
    return conditional(flag, number(-1), number(0))


def _narrowed(value: Expression, width: int) -> Expression:
    if value.constant is not None:
        return truth(value.constant & 1) if width == 1 else number(wrapped(value.constant, width))
    if width == 1 and value.c_type != "bool":
        return binary(_plain(arith.AndIOp, value, number(1)), "!=", number(0), "bool", _BOOL)
    if value.bounds.within(bounds := IntegerRange.of_width(width)):
        return value
    return cast(value, f"int{width}_t")._replace(bounds=bounds)


def _comparison(predicate: int, left: Expression, right: Expression, width: int) -> Expression:
    unsigned = COMPARISONS[predicate].unsigned
    left, right = (_read(each, width, unsigned or predicate < 2) for each in (left, right))
    if predicate < 2:
        left, right = (_narrowed(each, width) for each in (left, right))
    elif unsigned and min(left.bounds.low, right.bounds.low) < 0:
        left, right = cast(left, "uint64_t"), cast(right, "uint64_t")
    return binary(left, _RELATIONS[predicate], right, "bool", _BOOL)


def _integer_op(
    kind: type[Operation], left: Expression, right: Expression, width: int
) -> Expression:
    symbol, function = _SPELLINGS[kind]
    if width == 1 and symbol in _LOGICAL:
        if symbol == "^" and right.constant == 1:
            return Expression(f"!{left.operand(Precedence.UNARY)}", "bool", _BOOL, Precedence.UNARY)
        return binary(left, _LOGICAL[symbol], right, "bool", _BOOL)
    unsigned = BINARY[kind].unsigned
    left, right = _read(left, width, unsigned), _read(right, width, unsigned)
    if symbol in ("<<", ">>") and not right.bounds.within(IntegerRange(0, 63)):
        right = _plain(arith.AndIOp, right, number(63))
    natural = min(left.bounds.low, right.bounds.low) >= 0
    if unsigned and not natural:
        return support_call(function, left, right)
    bounds = _bounds(kind, left.bounds, right.bounds)
    if bounds.low == bounds.high:
        return number(bounds.low)
    needs_naturals = kind in (arith.FloorDivSIOp, arith.ShLIOp)
    if symbol and bounds.within(INT64) and (natural or not needs_naturals):
        return _plain(kind, left, right)
    function = _SIGNED_TWINS.get(function, function)
    return support_call(function, left, right, bounds=bounds if bounds.within(INT64) else INT64)


def _plain(kind: type[Operation], left: Expression, right: Expression) -> Expression:
    symbol, bounds = _SPELLINGS[kind][0], _bounds(kind, left.bounds, right.bounds)
    is_shift = symbol in ("<<", ">>")
    is_wide = left.c_type == "int64_t" or (right.c_type == "int64_t" and not is_shift)
    if not is_wide and (not bounds.within(INT) or (is_shift and right.bounds.high > 31)):
        left, is_wide = cast(left, "int64_t"), True
    return binary(left, symbol, right, "int64_t" if is_wide else "int32_t", bounds)


def _bounds(kind: type[Operation], left: IntegerRange, right: IntegerRange) -> IntegerRange:
    """The range of the op's result before it wraps."""
    symbol, function = _SPELLINGS[kind]
    compute = BINARY[kind].compute
    divides = symbol == "%" or function.endswith("div")
    if left.low == left.high and right.low == right.high and (right.low or not divides):
        return IntegerRange(*[compute(left.low, right.low)] * 2)
    if symbol in _LOGICAL:
        if symbol == "&" and (masks := [each.high for each in (left, right) if each.low >= 0]):
            return IntegerRange(0, min(masks))
        both = left.join(right)
        top = 1 << max(both.high, ~both.low).bit_length()
        return IntegerRange(0 if both.low >= 0 else -top, top - 1)
    if divides and right.low <= 0:
        # The least integer over -1 overflows, and C++ leaves even its remainder undefined.
        size = max(-left.low, left.high, 1)
        return IntegerRange(0 if min(left.low, right.low) >= 0 else -size, size)
    if symbol == "%":
        return IntegerRange(0 if left.low >= 0 else 1 - right.high, right.high - 1)
    corners = [compute(first, second) for first in left for second in right]
    return IntegerRange(min(corners), max(corners))
