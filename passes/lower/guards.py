"""What the loops, branches and requirements around an op say about its indices."""

from functools import cache
from typing import cast

from xdsl.dialects import arith, scf
from xdsl.ir import Block, Operation, SSAValue

from ...dialect.assertions import RequireOp
from ..optimize.indices import Indices
from ..symbolic.arithmetic import symbolic_result
from ..symbolic.linear import Value, replaced
from ..symbolic.solver import Facts, assume


class Guards:
    def __init__(self, indices: Indices) -> None:
        self._indices = indices
        self.facts_in = cache(self._facts_in)

    def truth(self, condition: SSAValue | bool) -> Value:
        """1 where it holds and 0 elsewhere, in terms of the loops' counters."""
        op = condition.owner if isinstance(condition, SSAValue) else None
        form = None
        if isinstance(op, arith.CmpiOp):
            form = symbolic_result(op, [*map(self.form, op.operands)], frozenset())
        elif isinstance(op, arith.AndIOp | arith.OrIOp):
            form = symbolic_result(op, [*map(self.truth, op.operands)], frozenset())
        return self._indices.form(condition) if form is None else form

    def form(self, value: SSAValue) -> Value:
        return self.resolved(self._indices.form(value))

    def resolved(self, form: Value) -> Value:
        """`Indices` takes the condition of a select for an unknown. This puts in its comparison."""
        for atom in () if isinstance(form, int) else form.unknowns:
            if (condition := self._indices.condition_of(atom)) is not None:
                form = replaced(form, atom, self.truth(condition))
        return form

    def _facts_in(self, block: Block) -> Facts:
        """They hold whenever the block runs."""
        op = cast(Operation, block.parent_op())
        if isinstance(op, scf.ForOp):
            index = self.form(block.args[0])
            own = [index - self.form(op.lb), self.form(op.ub) - 1 - index]
        elif isinstance(op, scf.IfOp):
            holds = self.truth(op.cond)
            own = [holds - 1 if block.parent is op.true_region else -holds]
        else:
            required = (each.condition for each in block.ops if isinstance(each, RequireOp))
            return assume(frozenset(), *(self.truth(each) - 1 for each in required)) or frozenset()
        outer = self.facts_in(cast(Block, op.parent))
        return assume(outer, *own) or outer
