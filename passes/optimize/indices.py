"""`ascend-clean-indices`: rewrites a function's index arithmetic into a canonical form."""

from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.analysis.affine import Value, high_of
from ...dialect.analysis.indices import IndexAnalysis
from ...dialect.arguments import constant_of
from ...dialect.diagnostics import pass_report
from ...dialect.kernel import kernels_of
from ...dialect.op_kinds import OpKinds
from ...dialect.scalars import DIVISIONS, INDEX, SCALAR_OPS
from ..tile.inputs import require_kernels
from .index_builder import (
    PREDICATES,
    Condition,
    IndexBuilder,
    blocks_in_scope,
    erase_unused_indices,
)

_MOVABLE = OpKinds({*SCALAR_OPS} - {*DIVISIONS})


@dataclass(frozen=True)
class CleanIndicesPass(ModulePass):
    """Fold index arithmetic, compute each value once, and move it out of the loops.

    Every loop over an index comes to count from 0 by 1, so that offsets are sums of multiples.
    Loops and branches that run once or never are removed. Takes tiles or instructions.
    """

    name = "ascend-clean-indices"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report:
            require_kernels(op, self.name, report)
            for kernel in kernels_of(op):
                clean_indices(kernel.function)


def clean_indices(function: func.FuncOp) -> None:
    _Cleaner(function).rewrite_block(function.body.block)
    erase_unused_indices(function)


class _Cleaner:
    """Visits ops in program order, and writes anew each index that an op uses."""

    def __init__(self, function: func.FuncOp) -> None:
        self._analysis = IndexAnalysis(function)
        self._builder = IndexBuilder(self._analysis)

    def rewrite_block(self, block: Block) -> None:
        ops = list(block.ops)
        self._builder.define(block.args, block)
        for op in ops:
            self._rewrite(op)

    def _rewrite(self, op: Operation) -> None:
        if (expr := self._analysis.result_of(op)) is not None:
            self._analysis.record(op.results[0], expr)
            if name := op.results[0].name_hint:
                self._builder.reserve_name(expr, name)
        elif isinstance(op, scf.ForOp) and (count := self._analysis.iterations(op)) is not None:
            self._rewrite_loop(op, count)
        elif isinstance(op, scf.IfOp) and not op.results and constant_of(op.cond) is not None:
            self._inline(op, op.regions[not constant_of(op.cond)].first_block)
        elif (condition := self._condition_of(op)) is not None:
            if isinstance(condition, bool):
                truth = arith.ConstantOp.from_int_and_width(int(condition), 1)
                condition = self._builder.place(truth)
            op.results[0].replace_all_uses_with(condition)
        else:
            self._rewrite_operands(op)

    def _rewritten(self, value: SSAValue) -> SSAValue:
        return self._builder.value(self._analysis.expr(value)) if value.type == INDEX else value

    def _rewrite_operands(self, op: Operation) -> None:
        builder = self._builder
        op.operands = [*map(self._rewritten, op.operands)]
        if _MOVABLE.has(op):
            op.detach()
            builder.place(op, op.results[0].name_hint)
            return
        for block in blocks_in_scope(op):
            self.rewrite_block(block)
        if op.results:
            builder.define(op.results, op)

    def _condition_of(self, op: Operation) -> Condition | None:
        if isinstance(op, arith.CmpiOp) and op.lhs.type == INDEX:
            if (predicate := op.predicate.value.data) < len(PREDICATES):
                operands = self._analysis.expr(op.lhs), self._analysis.expr(op.rhs)
                return self._builder.test(PREDICATES[predicate], *operands, op.result.name_hint)
        elif isinstance(op, arith.AndIOp | arith.OrIOp) and op.result.type == i1:
            known = [e if (c := constant_of(e)) is None else bool(c) for e in op.operands]
            return self._builder.joined(type(op), known, op.result.name_hint or "both")
        return None

    def _rewrite_loop(self, loop: scf.ForOp, count: Value) -> None:
        analysis, builder, block = self._analysis, self._builder, loop.body.block
        start, step = analysis.expr(loop.lb), cast(int, analysis.expr(loop.step))
        index, ops = block.args[0], list(block.ops)
        if not loop.results and (high_of(count) <= 0 or count == 1):
            analysis.record(index, start)
            self._inline(loop, block if count == 1 else None)
            return
        bounds = builder.value(0), builder.value(count, "iterations"), builder.value(1)
        loop.operands = [*bounds, *map(self._rewritten, loop.iter_args)]
        counter = block.insert_arg(INDEX, 0)
        builder.define([counter, *block.args[2:]], block)
        analysis.record(index, expr := start + step * analysis.expr(counter))
        counter.name_hint = name = index.name_hint or "i"
        if start != 0 or step != 1:
            counter.name_hint = f"{name}_iter"
            builder.reserve_name(expr, name)
        for op in ops:
            self._rewrite(op)
        index.replace_all_uses_with(counter)
        block.erase_arg(index)
        if loop.results:
            builder.define(loop.results, loop)

    def _inline(self, holder: Operation, block: Block | None) -> None:
        """Replaces a loop or a branch by the one block, if any, that runs once."""
        for op in list(block.ops)[:-1] if block else ():
            op.detach()
            Rewriter.insert_op(op, InsertPoint.before(holder))
            self._rewrite(op)
        Rewriter.erase_op(holder, safe_erase=False)
