"""Expands `affine.apply`, `affine.min` and `affine.max` into `arith` ops."""

from collections.abc import Sequence
from functools import reduce
from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialect.scalars import INDEX, index_constant

AFFINE_OPS = ("affine.apply", "affine.min", "affine.max")
"""By name: the affine dialect is loaded only for a program that has them."""

_BINARY = {
    AffineBinaryOpKind.Add: arith.AddiOp,
    AffineBinaryOpKind.Mul: arith.MuliOp,
    AffineBinaryOpKind.FloorDiv: arith.FloorDivSIOp,
    AffineBinaryOpKind.CeilDiv: arith.CeilDivSIOp,
}


class ExpandAffineOp(RewritePattern):
    """xDSL's `lower-affine` has no pattern for `affine.min` or `affine.max`."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op.name not in AFFINE_OPS:
            return
        map_, ops = cast(AffineMapAttr, op.properties["map"]).data, list[Operation]()
        if not map_.results:
            return  # The structure check refuses what is left.

        def emit(kind: type[Operation], *operands: SSAValue) -> SSAValue:
            ops.append(kind.create(operands=operands, result_types=[INDEX]))
            return ops[-1].results[0]

        def expand(expr: AffineExpr, operands: Sequence[SSAValue]) -> SSAValue:
            if isinstance(expr, AffineDimExpr):
                return operands[expr.position]
            if isinstance(expr, AffineSymExpr):
                return operands[map_.num_dims + expr.position]
            if isinstance(expr, AffineConstantExpr):
                ops.append(index_constant(expr.value))
                return ops[-1].results[0]
            expr = cast(AffineBinaryOpExpr, expr)
            left, right = expand(expr.lhs, operands), expand(expr.rhs, operands)
            if expr.kind is not AffineBinaryOpKind.Mod:
                return emit(_BINARY[expr.kind], left, right)
            # An affine remainder is never negative, and that of `arith.remsi` may be.
            whole = emit(arith.MuliOp, emit(arith.FloorDivSIOp, left, right), right)
            return emit(arith.SubiOp, left, whole)

        join = arith.MaxSIOp if op.name == "affine.max" else arith.MinSIOp
        results = [expand(each, op.operands) for each in map_.results]
        result = reduce(lambda left, right: emit(join, left, right), results)
        for each in ops:
            each.location = op.location
        rewriter.replace(op, ops, [result])
