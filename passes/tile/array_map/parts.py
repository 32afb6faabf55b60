"""Prepares an `ascend.map` for tiling, as maps whose outputs all span the same grid of tiles."""

from typing import cast

from xdsl.builder import Builder, ImplicitBuilder
from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IntegerType, f32, i32
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ....dialect.array_map import ArrayMapOp, ReduceOp
from ....dialect.epilogue import YieldOp
from .stages import reductions_of
from .tiling import Sizes


def parts_of(op: ArrayMapOp, sizes: Sizes) -> list[tuple[ArrayMapOp, Sizes]]:
    """Maps that together compute the outputs, each with the indices that it runs along.

    An output that lacks an index gets a part without it, so that it is stored only once. Only `n`
    is no reason for that where rows are reduced, since one core then has the whole row.
    """
    _simplify_reductions(op, is_single=sizes["n"] == 1)
    long = {name for name, size in sizes.items() if size != 1}
    undealt = {"n"} if reductions_of(op) else set[str]()
    groups: dict[frozenset[str], list[int]] = {}
    for at, output in enumerate(op.outputs):
        groups.setdefault(frozenset(long.intersection(output.axes) - undealt), []).append(at)
    parts: list[tuple[ArrayMapOp, Sizes]] = []
    # The widest come first, since they may read an array that a narrower part overwrites.
    for indices in sorted(groups, key=len, reverse=True):
        part = _with_outputs(op, groups[indices])
        used = indices.union(*(each.axes for each in part.outputs), "n" * bool(reductions_of(part)))
        parts.append((part, {name: size if name in used else 1 for name, size in sizes.items()}))
    return parts


def _with_outputs(op: ArrayMapOp, positions: list[int]) -> ArrayMapOp:
    body = op.body.clone()
    end = cast(Operation, body.block.last_op)
    Rewriter.replace_op(end, YieldOp(*(end.operands[at] for at in positions)))
    return ArrayMapOp(op.inputs, [op.outputs[at] for at in positions], body)


def _simplify_reductions(op: ArrayMapOp, *, is_single: bool) -> None:
    """Makes each reduction one of f32 or i32, so that the parts of a long row join unrounded.

    If a row `is_single`, with one element, that element replaces the reduction.
    """
    for old in [each for each in op.body.block.ops if isinstance(each, ReduceOp)]:
        if is_single:
            Rewriter.replace_op(old, [], [old.value])
        elif old.result.type not in (f32, i32):
            with ImplicitBuilder(Builder(InsertPoint.before(old))):
                result = _widened(old.kind.data, old.value)
            result.name_hint = old.result.name_hint
            Rewriter.replace_op(old, [], [result])


def _widened(kind: str, value: SSAValue) -> SSAValue:
    if not isinstance(narrow := value.type, IntegerType):
        wide = ReduceOp(kind, arith.ExtFOp(value, f32).result).result
        return arith.TruncFOp(wide, cast(AnyFloat, narrow)).result
    wide = ReduceOp(kind, arith.ExtSIOp(value, i32).result).result
    if kind != "sum":  # An empty row gives the identity of i32, which has to become the type's own.
        half = 1 << narrow.bitwidth - 1
        clamp, limit = (arith.MaxSIOp, -half) if kind == "max" else (arith.MinSIOp, half - 1)
        wide = clamp(wide, arith.ConstantOp.from_int_and_width(limit, i32)).result
    return arith.TruncIOp(wide, IntegerType(narrow.bitwidth)).result
