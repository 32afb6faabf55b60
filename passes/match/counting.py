"""Evaluates arithmetic on sizes and positions to affine expressions."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, i1, i64
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr, AffineExpr

from ...dialect import scalars
from ...dialect.analysis.affine import Value, high_of, low_of
from ...dialect.analysis.arithmetic import symbolic_result
from ...dialect.analysis.polynomials import Polynomial
from ...dialect.analysis.solver import Facts
from .arrays import least
from .terms import NO_MATMUL, Refusal

_COUNTING_TYPES = (IndexType(), i64, i1)


def counted(op: Operation, operands: list[Value], facts: Facts) -> Value | None:
    """The result of `op` as an affine expression, or `None` if it is not one."""
    if op.name in ("affine.apply", "affine.min", "affine.max"):
        map_ = cast(Any, op).map.data
        dims, symbols = operands[: map_.num_dims], operands[map_.num_dims :]
        values = [affine_value(each, dims, symbols, op) for each in map_.results]
        sign = -1 if op.name == "affine.max" else 1
        return reduce(least, (each * sign for each in values)) * sign if values else None
    if not (op.operands and isinstance(op, scalars.SCALAR_OPS)) or op.name.endswith("f"):
        return None
    if isinstance(op, arith.IndexCastOp) and isinstance(operands[0], int):
        return scalars.cast_function(op)(operands[0])
    if any(each not in _COUNTING_TYPES for each in (*op.operand_types, *op.result_types)):
        return None
    if isinstance(op, arith.MinSIOp):
        return least(*operands)
    if isinstance(op, arith.MuliOp) and not any(isinstance(each, int) for each in operands):
        return operands[0] * operands[1]  # No array has so many elements that this wraps.
    if isinstance(op, arith.DivSIOp | arith.DivUIOp) and low_of(operands[1]) >= 0:
        dividend, divisor = map(Polynomial.of, operands)
        if divisor and low_of(operands[0]) >= 0 and (whole := dividend.exact_quotient(divisor)):
            return whole.value
    if any(high_of(each) > 2**32 and not isinstance(each, int) for each in operands):
        if isinstance(op, arith.MuliOp | arith.AddiOp):
            return operands[0] * operands[1] if isinstance(op, arith.MuliOp) else sum(operands)
        if isinstance(op, arith.IndexCastOp):
            return operands[0]
    number = symbolic_result(op, operands, facts)
    return (
        number if number is None or -(2**63) <= low_of(number) <= high_of(number) < 2**63 else None
    )


def affine_value(
    expression: AffineExpr, dims: Sequence[Value], symbols: Sequence[Value], op: Operation
) -> Value:
    if isinstance(expression, AffineDimExpr):
        return dims[expression.position]
    try:
        return expression.eval(cast(Any, dims), cast(Any, symbols))
    except (TypeError, ZeroDivisionError):
        message = f"{expression} divides by something other than a positive constant"
        raise Refusal(op, NO_MATMUL, message, "use tiles of a constant size") from None
