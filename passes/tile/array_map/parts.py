"""Prepares an `ascend.map` for tiling, as maps whose outputs all span the same grid of tiles."""

from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, f32, i32
from xdsl.ir import Operation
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
            continue
        if (narrow := old.result.type) in (f32, i32):
            continue
        extend, truncate, wide = (
            (arith.ExtSIOp, arith.TruncIOp, i32)
            if isinstance(narrow, IntegerType)
            else (arith.ExtFOp, arith.TruncFOp, f32)
        )
        widened = extend.create(operands=[old.value], result_types=[wide])
        new = ReduceOp(old.kind.data, widened.results[0])
        narrowed = truncate.create(operands=[new.result], result_types=[narrow])
        for each in (widened, new, narrowed):
            each.location = old.location
        Rewriter.insert_op([widened, new], InsertPoint.before(old))
        Rewriter.replace_op(old, narrowed)
