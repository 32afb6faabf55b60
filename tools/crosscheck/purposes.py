"""What each argument of a whole linalg function is for, judged from the first arithmetic on it."""

import math
from collections.abc import Generator, Iterable
from enum import Enum, auto
from typing import NamedTuple, cast

from xdsl.dialects import arith, func, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, AnyFloat, IntegerType, i1
from xdsl.ir import Operation, SSAValue, Use

from ...dialect.analysis.slicing import callee_of, closure
from ...dialect.kernel import shape_of
from ...dialect.upstream.structured import Iterator, StructuredOp, YieldOp, element_of

_TO_FLOAT = (arith.SIToFPOp, arith.UIToFPOp)
_CASTS = (
    *(arith.ExtFOp, arith.TruncFOp, arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp),
    *(arith.IndexCastOp, *_TO_FLOAT),
)
_NEED_POSITIVE = ("math.sqrt", "math.rsqrt", "math.log")
TYPICAL_SIZE = 32
"""Stands in for a dynamic size in an estimate."""


class Quantity(Enum):
    DATA = auto()
    """Activations, weights and biases."""
    SCALE = auto()
    """A factor of converted integers."""
    STEP = auto()
    """A divisor whose quotient is rounded to an integer."""
    POSITIVE = auto()
    """Any other divisor, or a variance."""
    ZERO_POINT = auto()
    MASK = auto()
    """0 or 1. A gathered index is one too, since those fit any axis."""
    LENGTH = auto()
    """An integer that positions are compared with."""


class Purpose(NamedTuple):
    quantity: Quantity
    terms: int = 0
    """For the right operand of a matmul, how many products each sum has."""
    is_unsigned: bool = False


def purposes_of(function: func.FuncOp) -> list[Purpose]:
    converted = {
        value
        for op in function.walk()
        if isinstance(op, _TO_FLOAT)
        for value in closure(op.results, _scaled)
    }
    return [_purpose(each, converted) for each in function.args]


def _purpose(argument: SSAValue, converted: set[SSAValue]) -> Purpose:
    element = element_of(argument)
    uses = _uses_of(closure([argument], _moved))
    if isinstance(element, AnyFloat):
        return _float_purpose(uses, converted)
    width = element.bitwidth if isinstance(element, IntegerType) else 64
    is_unsigned = any(isinstance(e.operation, arith.ExtUIOp | arith.UIToFPOp) for e in uses)
    if element == i1 or any(isinstance(e.operation, tensor.ExtractOp) and e.index for e in uses):
        return Purpose(Quantity.MASK)
    if width > 16 and any(map(_is_compared_with_variable, uses)):
        return Purpose(Quantity.LENGTH)
    if width == 64:
        return Purpose(Quantity.MASK)
    is_offset = any(isinstance(e.operation, arith.SubiOp | arith.SubfOp) and e.index for e in uses)
    if is_offset or not shape_of(argument):
        return Purpose(Quantity.ZERO_POINT, is_unsigned=is_unsigned)
    return Purpose(Quantity.DATA)


def _float_purpose(uses: list[Use], converted: set[SSAValue]) -> Purpose:
    def results_of(kind: type[Operation]) -> list[SSAValue]:
        return [e.operation.results[0] for e in uses if isinstance(e.operation, kind)]

    divisions = [e.operation for e in uses if isinstance(e.operation, arith.DivfOp) and e.index]
    if any(each.name.startswith("math.round") for each in _later_ops(divisions)):
        return Purpose(Quantity.STEP)
    # A variance has its epsilon added first.
    rooted = [*uses, *_uses_of(closure(results_of(arith.AddfOp), _moved))]
    if divisions or any(each.operation.name in _NEED_POSITIVE for each in rooted):
        return Purpose(Quantity.POSITIVE)
    if terms := [_terms_of(each) for each in uses if _is_summed(each)]:
        return Purpose(Quantity.DATA, max(terms))
    is_scale = not converted.isdisjoint(closure(results_of(arith.MulfOp), _scaled))
    return Purpose(Quantity.SCALE if is_scale else Quantity.DATA)


def _uses_of(values: Iterable[SSAValue]) -> list[Use]:
    return [use for value in values for use in value.uses]


def _later_ops(ops: Iterable[Operation]) -> list[Operation]:
    """The users of the ops' results, seen through moves and offsets."""
    results: list[SSAValue] = [op.results[0] for op in ops]
    values = closure(results, lambda x: _moved(x, arith.AddfOp, arith.MulfOp))
    return [each.operation for each in _uses_of(values)]


def _moved(value: SSAValue, *through: type[Operation]) -> Generator[SSAValue]:
    """The values that hold the elements of `value`: moved, cast, or changed by ops in `through`."""
    for use in value.uses:
        op, at = use.operation, use.index
        if isinstance(op, StructuredOp):
            yield from op.body.args[at : at + 1] if at < len(op.inputs) else ()
        elif isinstance(op, YieldOp):
            parent = cast(StructuredOp, op.parent_op())
            yield (parent.results or parent.outputs)[at]
        elif isinstance(op, func.CallOp):
            yield from callee_of(op).args[at : at + 1]
        elif isinstance(op, (*_CASTS, *through)) and not _is_summed(use):
            yield op.results[0]
        elif op.dialect_name() in ("tensor", "memref", "bufferization") and "dim" not in op.name:
            is_data = at == 0 or shape_of(value)
            yield from op.results if is_data and not isinstance(op, tensor.EmptyOp) else ()


def _scaled(value: SSAValue) -> Generator[SSAValue]:
    return _moved(value, arith.MulfOp, arith.SubfOp)


def _is_summed(use: Use) -> bool:
    """Whether the use is an operand of a product in a reduction."""
    parent = use.operation.parent_op()
    is_reduction = isinstance(parent, StructuredOp) and Iterator.REDUCTION in parent.iterator_types
    return is_reduction and isinstance(use.operation, arith.MulfOp)


def _terms_of(use: Use) -> int:
    product = cast(arith.MulfOp, use.operation)
    if use.index == 0 or product.lhs is product.rhs:
        return 0
    op = cast(StructuredOp, product.parent_op())
    loops = zip(op.loop_sizes(list(map(shape_of, op.operands))), op.iterator_types, strict=True)
    sizes = (size for size, kind in loops if kind is Iterator.REDUCTION)
    return math.prod(TYPICAL_SIZE if each == DYNAMIC_INDEX else each for each in sizes)


def _is_compared_with_variable(use: Use) -> bool:
    op = use.operation
    return isinstance(op, arith.CmpiOp) and not any(
        isinstance(each.owner, arith.ConstantOp) for each in op.operands
    )
