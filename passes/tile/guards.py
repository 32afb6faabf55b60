"""What the loops, branches and requirements around an op say about its indices."""

from functools import cache
from typing import cast

from xdsl.dialects import arith, scf
from xdsl.ir import Block, Operation, SSAValue

from ...dialect.analysis.affine import Value, replaced
from ...dialect.analysis.arithmetic import symbolic_result
from ...dialect.analysis.indices import IndexAnalysis
from ...dialect.analysis.solver import NO_FACTS, Facts, assume
from ...dialect.assertions import RequireOp


class Guards:
    """Facts about indices, for the solver."""

    def __init__(self, indices: IndexAnalysis) -> None:
        self._indices = indices
        self.facts_in = cache(self._facts_in)
        # A condition may depend on all those before it, each of which does too.
        self.truth = cache(self._truth)

    def _truth(self, condition: SSAValue | bool) -> Value:
        """1 where a condition holds and 0 elsewhere, in terms of the loops' counters."""
        op = condition.owner if isinstance(condition, SSAValue) else None
        expr = None
        if isinstance(op, arith.CmpiOp):
            expr = symbolic_result(op, [*map(self.expr, op.operands)], frozenset())
        elif isinstance(op, arith.AndIOp | arith.OrIOp | arith.XOrIOp):
            expr = symbolic_result(op, [*map(self.truth, op.operands)], frozenset())
        return self._indices.expr(condition) if expr is None else expr

    def expr(self, value: SSAValue) -> Value:
        return self.resolved(self._indices.expr(value))

    def resolved(self, expr: Value) -> Value:
        """`expr` with the comparison that each condition of a select stands for."""
        for atom in () if isinstance(expr, int) else expr.unknowns:
            if (condition := self._indices.condition_of(atom)) is not None:
                expr = replaced(expr, atom, self.truth(condition))
        return expr

    def _facts_in(self, block: Block) -> Facts:
        """The facts that hold whenever the block runs."""
        op = cast(Operation, block.parent_op())
        if isinstance(op, scf.ForOp):
            index = self.expr(block.args[0])
            own = [index - self.expr(op.lb), self.expr(op.ub) - 1 - index]
        elif isinstance(op, scf.IfOp):
            holds = self.truth(op.cond)
            own = [holds - 1 if block.parent is op.true_region else -holds]
        else:
            required = (each.condition for each in block.ops if isinstance(each, RequireOp))
            return assume(NO_FACTS, *(self.truth(each) - 1 for each in required)) or NO_FACTS
        outer = self.facts_in(cast(Block, op.parent))
        return assume(outer, *own) or outer
