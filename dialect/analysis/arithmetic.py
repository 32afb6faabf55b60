"""The `arith` ops on affine expressions."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import Operation

from .. import scalars
from .affine import Value, choice, high_of, low_of, minimum, ratio
from .solver import Facts, counts_of, implies

_FLOORS = (arith.DivSIOp, arith.DivUIOp, arith.FloorDivSIOp)
_REMAINDERS = (arith.RemSIOp, arith.RemUIOp)


@lru_cache(maxsize=1 << 12)
def least(facts: Facts, left: Value, right: Value) -> Value:
    """The minimum, as simple and as well bounded as the facts allow."""
    for lesser, other in ((left, right), (right, left)):
        if high_of(lesser) <= high_of(other) and implies(facts, other - lesser):
            return lesser
    floors = (each for each in (1, 0) if all(implies(facts, side - each) for side in (left, right)))
    return minimum(left, right, next(floors, None))


def symbolic_result(op: Operation, inputs: Sequence[Any], facts: Facts) -> Value | None:
    """The result without wrapping, where an expression can express it."""

    def test(value: Value, holds: Value, fails: Value) -> Value:
        if implies(facts, value):
            return holds
        return fails if implies(facts, -value - 1) else choice(value, holds, fails)

    def not_negative() -> bool:
        return all(implies(facts, each) for each in inputs)

    if type(op) is arith.SelectOp:
        return test(inputs[0] - 1, inputs[1], inputs[2])
    is_bit = scalars.width_of(op.operands[0].type) == 1
    if type(op) is arith.ExtUIOp:
        return inputs[0] if not_negative() else None
    if type(op) in scalars.CASTS:
        return -inputs[0] if is_bit else inputs[0]
    if scalars.binary_of(op).unsigned and not not_negative():
        return None
    left, right = inputs
    if all(low_of(each) >= 0 and high_of(each) <= 1 for each in inputs):
        match op:
            case arith.AndIOp():
                return test(left + right - 2, 1, 0)
            case arith.OrIOp():
                return test(left + right - 1, 1, 0)
            case arith.XOrIOp():
                return (left + right) % 2
            case _:
                pass
    if type(op) is arith.CmpiOp:
        predicate, gap = op.predicate.value.data, left - right
        if predicate < 2:
            return test(gap, test(-gap, 1 - predicate, predicate), predicate)
        return None if is_bit else test((-gap - 1, -gap, gap - 1, gap)[(predicate - 2) % 4], 1, 0)
    return None if is_bit else _integer_result(op, left, right, facts)


def result_in_a_proof(op: Operation, inputs: Sequence[Any], facts: Facts) -> Value | None:
    """Like `symbolic_result`, but also for any sign, any mask and a run-time divisor.

    Those help to decide facts, but not to simplify code.
    """
    if _is_unsigned(op):
        modulus = 1 << scalars.width_of(op.operands[0].type)
        inputs = [e if implies(facts, e) else choice(e, e, e + modulus) for e in inputs]
    if (result := symbolic_result(op, inputs, facts)) is not None:
        return result
    if isinstance(op, arith.AndIOp):
        value, mask = sorted(inputs, key=lambda each: isinstance(each, int))
        return _masked(value, mask) if isinstance(mask, int) else None
    if not isinstance(op, _FLOORS + _REMAINDERS):
        return None
    value, divisor = inputs
    if isinstance(divisor, int):
        if divisor <= 0:
            return None
        if isinstance(op, _REMAINDERS):
            return choice(value, value % divisor, -(-value % divisor))
        return choice(value, value // divisor, -(-value // divisor))
    if not (implies(facts, value) and implies(facts, divisor - 1)):
        return None
    # A tile's number is below `rows * columns`, so its row is below `rows`.
    # That count is the latest product: the others bound pitches, and are slow to rule out.
    counts = reversed(counts_of(facts, value, divisor))
    lasts = (each - 1 for each in counts if implies(facts, each * divisor - 1 - value))
    whole = ratio(value, divisor, next(lasts, value))
    return whole if isinstance(op, _FLOORS) else value - whole * divisor


def _masked(value: Value, mask: int) -> Value:
    """`value & mask`, as a sum over the mask's runs of ones."""
    if mask <= 0:
        return value - _masked(value, ~mask) if mask else 0
    lowest = mask & -mask
    carried = mask + lowest
    return value // lowest % ((carried & -carried) // lowest) * lowest + _masked(
        value, mask & carried
    )


def _is_unsigned(op: Operation) -> bool:
    if type(op) in (arith.SelectOp, *scalars.CASTS):
        return type(op) is arith.ExtUIOp
    return scalars.binary_of(op).unsigned


def _integer_result(op: Operation, left: Value, right: Value, facts: Facts) -> Value | None:
    match op:
        case arith.AddiOp() | arith.SubiOp() | arith.MuliOp():
            compute: Any = scalars.binary_of(op).compute
            return compute(left, right)
        case arith.MinSIOp() | arith.MinUIOp():
            return least(facts, left, right)
        case arith.MaxSIOp() | arith.MaxUIOp():
            return -least(facts, -left, -right)
        case _ if not isinstance(right, int) or right < 0:
            return None
        case arith.ShLIOp() if right < 64:
            return left * (1 << right)
        case arith.ShRSIOp() | arith.ShRUIOp() if right < 64:
            return left // (1 << right)
        case arith.AndIOp() if right & (right + 1) == 0:
            return left % (right + 1)
        case arith.CeilDivSIOp() | arith.CeilDivUIOp():
            return (left + (right - 1)) // right
        case _ if isinstance(op, _FLOORS):
            return (
                left // right
                if isinstance(op, arith.FloorDivSIOp) or implies(facts, left)
                else None
            )
        case _ if isinstance(op, _REMAINDERS):
            return left % right if implies(facts, left) else None
        case _:
            return None
