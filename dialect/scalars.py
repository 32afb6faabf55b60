"""The scalar ops that a kernel may use, and what each computes."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, f32, i1, i8, i16, i32, i64
from xdsl.ir import Attribute, Operation

from .target.quant import float_bits, float_from_bits

INDEX = IndexType()
SCALAR_TYPES: tuple[Attribute, ...] = (INDEX, i1, i8, i16, i32, i64, f32)


@dataclass(frozen=True)
class Binary:
    """An integer op on Python numbers. The result wraps to the op's width."""

    compute: Callable[[int, int], int]
    unsigned: bool = False
    """The operands are read as unsigned."""


def _toward_zero(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else -(-left // right)


BINARY: dict[type[Operation], Binary] = {
    arith.AddiOp: Binary(operator.add),
    arith.SubiOp: Binary(operator.sub),
    arith.MuliOp: Binary(operator.mul),
    arith.DivSIOp: Binary(_toward_zero),
    arith.DivUIOp: Binary(lambda left, right: left // right, unsigned=True),
    arith.RemSIOp: Binary(lambda left, right: left - right * _toward_zero(left, right)),
    arith.RemUIOp: Binary(operator.mod, unsigned=True),
    arith.FloorDivSIOp: Binary(lambda left, right: left // right),
    arith.CeilDivSIOp: Binary(lambda left, right: -(-left // right)),
    arith.CeilDivUIOp: Binary(lambda left, right: -(-left // right), unsigned=True),
    arith.MinSIOp: Binary(min),
    arith.MaxSIOp: Binary(max),
    arith.MinUIOp: Binary(min, unsigned=True),
    arith.MaxUIOp: Binary(max, unsigned=True),
    arith.AndIOp: Binary(lambda left, right: left & right),
    arith.OrIOp: Binary(lambda left, right: left | right),
    arith.XOrIOp: Binary(lambda left, right: left ^ right),
    arith.ShLIOp: Binary(lambda left, right: left << right % 64),
    arith.ShRSIOp: Binary(lambda left, right: left >> right % 64),
    arith.ShRUIOp: Binary(lambda left, right: left >> right % 64, unsigned=True),
}

_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
COMPARISONS = (
    Binary(operator.eq),
    Binary(operator.ne),
    *(Binary(each) for each in _ORDERS),
    *(Binary(each, unsigned=True) for each in _ORDERS),
)
"""By the predicate of `arith.cmpi`."""

FLOAT_BINARY: dict[type[Operation], Callable[[float, float], float]] = {
    arith.AddfOp: operator.add,
    arith.SubfOp: operator.sub,
    arith.MulfOp: operator.mul,
    arith.DivfOp: lambda left, right: left / right,
}

DIVISIONS = (
    *(arith.DivSIOp, arith.DivUIOp, arith.RemSIOp, arith.RemUIOp),
    *(arith.FloorDivSIOp, arith.CeilDivSIOp, arith.CeilDivUIOp),
)
CASTS = (arith.IndexCastOp, arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp)
SCALAR_OPS = (arith.ConstantOp, arith.CmpiOp, arith.SelectOp, *BINARY, *FLOAT_BINARY, *CASTS)


@lru_cache(1 << 12, typed=True)
def integer_attr(number: int, type_: IntegerType | IndexType) -> IntegerAttr:
    """Attributes are immutable, and building one verifies it, so equal ones are shared."""
    return IntegerAttr(number, type_)


def index_constant(number: int) -> Operation:
    value = {"value": integer_attr(number, INDEX)}
    return arith.ConstantOp.create(result_types=[INDEX], properties=value)


def width_of(type_: Attribute) -> int:
    return type_.bitwidth if isinstance(type_, IntegerType) else 64


def wrapped(value: int, width: int) -> int:
    """The signed number with the low `width` bits of `value`. An i1 is 0 or 1."""
    half = 1 << width - 1 if width > 1 else 0
    return (value + half) % (1 << width) - half


def binary_of(op: Operation) -> Binary:
    return (
        COMPARISONS[op.predicate.value.data] if isinstance(op, arith.CmpiOp) else BINARY[type(op)]
    )


def binary_function(op: Operation) -> Callable[[int, int], int]:
    """What an op of `BINARY` or an `arith.cmpi` gives for two wrapped numbers."""
    binary, width = binary_of(op), width_of(op.operands[0].type)
    compute, modulus, half = binary.compute, 1 << width, 1 << width - 1

    def signed(left: int, right: int) -> int:
        result = compute(left, right)
        return result if -half <= result < half else wrapped(result, width)

    if binary.unsigned:
        return lambda left, right: wrapped(compute(left % modulus, right % modulus), width)
    return signed if width > 1 else lambda left, right: compute(-left, -right) % 2


def float_function(op: Operation) -> Callable[[float, float], float]:
    """What an op of `FLOAT_BINARY` gives. A float64 is wide enough to round only once."""

    def compute(left: float, right: float) -> float:
        try:
            return float_from_bits(float_bits(FLOAT_BINARY[type(op)](left, right)))
        except ZeroDivisionError:
            return left * math.copysign(math.inf, right)

    return compute


def cast_function(op: Operation) -> Callable[[int], int]:
    """What an op of `CASTS` gives for a wrapped number."""
    source, width = width_of(op.operands[0].type), width_of(op.results[0].type)
    if isinstance(op, arith.ExtUIOp):
        return lambda value: value % (1 << source)
    return lambda value: wrapped(-value if source == 1 else wrapped(value, source), width)
