"""Removes the scalars, results and carried values that translating wrote and nothing reads."""

from typing import cast

from xdsl.dialects import func, memref, scf
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue, SSAValues
from xdsl.rewriter import Rewriter

from ....dialect.ops import QueryOp
from ....dialect.scalars import SCALAR_OPS

_PURE = (*SCALAR_OPS, QueryOp, memref.DimOp, memref.LoadOp)


def remove_unused(function: func.FuncOp) -> set[SSAValue]:
    """Gives the values that are left."""
    live = _live_values(function)
    for op in list(function.walk()):
        if isinstance(op, scf.IfOp | scf.ForOp):
            _drop_operands(op, live)
    for op in reversed(list(function.walk(region_first=False))):
        if isinstance(op, _PURE) and op.results[0] not in live:
            Rewriter.erase_op(op, safe_erase=False)
        elif isinstance(op, scf.ForOp):
            for each in [each for each in op.body.block.args[1:] if each not in live]:
                op.body.block.erase_arg(each)
        elif isinstance(op, scf.IfOp) and not op.results and len(op.false_region.block.ops) == 1:
            op.false_region.detach_block(0)
            if len(op.true_region.block.ops) == 1:
                Rewriter.erase_op(op)
    return live


def _ends(op: Operation) -> list[Operation]:
    return [cast(Operation, block.last_op) for region in op.regions for block in region.blocks]


def _live_values(function: func.FuncOp) -> set[SSAValue]:
    pending: list[SSAValue] = []
    for op in function.walk():
        if not isinstance(op, (*_PURE, scf.YieldOp)):
            pending += (op.lb, op.ub, op.step) if isinstance(op, scf.ForOp) else op.operands
    live: set[SSAValue] = set()
    while pending:
        if (value := pending.pop()) not in live:
            live.add(value)
            pending += _needed_for(value)
    return live


def _needed_for(value: SSAValue) -> list[SSAValue]:
    is_argument = isinstance(value, BlockArgument)
    op = cast(
        Operation, value.block.parent_op() if isinstance(value, BlockArgument) else value.owner
    )
    slot = cast(OpResult | BlockArgument, value).index - is_argument
    if isinstance(op, scf.ForOp) and slot >= 0:
        carried = op.iter_args[slot], op.body.block.args[slot + 1], op.results[slot]
        return [*carried, _ends(op)[0].operands[slot]]
    if isinstance(op, scf.IfOp):
        return [end.operands[slot] for end in _ends(op)]
    return list(op.operands)


def _drop_operands(op: scf.IfOp | scf.ForOp, live: set[SSAValue]) -> None:
    kept = [each.index for each in op.results if each in live]
    for end in _ends(op):
        end.operands = [end.operands[slot] for slot in kept]
    if isinstance(op, scf.ForOp):
        op.operands = [op.lb, op.ub, op.step, *(op.iter_args[slot] for slot in kept)]
    op.results = SSAValues(op.results[slot] for slot in kept)
    for index, each in enumerate(op.results):
        each.index = index
