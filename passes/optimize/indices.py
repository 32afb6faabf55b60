"""Index arithmetic as affine expressions, each computed once and as far out as it can be.

Every loop over an index comes to count from 0 by 1, so that offsets are sums of multiples.
"""

from collections.abc import Hashable, Sequence
from typing import cast

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, i1
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.analysis.affine import (
    Affine,
    Atom,
    Shape,
    Value,
    choice,
    combine,
    high_of,
    low_of,
    unknown,
)
from ...dialect.analysis.arithmetic import symbolic_result
from ...dialect.arguments import Argument, constant_of
from ...dialect.kernel import CORE, MAX_SIZE, KernelFunction, shape_of
from ...dialect.ops import BlockIdxOp, BlockNumOp, QueryOp
from ...dialect.scalars import (
    COMPARISONS,
    DIVISIONS,
    INDEX,
    SCALAR_OPS,
    binary_function,
    index_constant,
    width_of,
)

Condition = SSAValue | bool

_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge")
_REMOVABLE = (*SCALAR_OPS, QueryOp, memref.DimOp)


def _is_small(expr: Value) -> bool:
    """Whether it is far from wrapping around, which forms do not do."""
    return max(-low_of(expr), high_of(expr)) < 2**62


def _divisor_of(op: arith.SubiOp) -> int | None:
    """The d of `x - x // d * d`."""
    if isinstance(whole := op.rhs.owner, arith.MuliOp):
        quotient, divisor = whole.lhs.owner, constant_of(whole.rhs)
        if (
            isinstance(quotient, arith.FloorDivSIOp)
            and quotient.lhs is op.lhs
            and isinstance(divisor, int)
            and 0 < divisor == constant_of(quotient.rhs)
        ):
            return divisor
    return None


class Indices:
    """Rewrites a function's index arithmetic, and then writes more of it on demand."""

    def __init__(self, function: func.FuncOp) -> None:
        self._function = function
        self._kernel = KernelFunction(function) if CORE in function.attributes else None
        self._exprs: dict[SSAValue, Value] = {}
        self._values: dict[Hashable, SSAValue] = {}
        self._names: dict[Value, str] = {}
        self.sizes: dict[str, Value] = {}
        """The run-time sizes that have been asked for, by name."""
        self._ranks: dict[SSAValue, int] = {}
        """Orders the definitions. What follows from several stands after the last of them."""
        self._ends: list[Block | Operation] = []
        """For each rank, what the next op goes after."""
        self._adopt_block(function.body.block, function.args)

    def expr(self, argument: Argument) -> Value:
        if not isinstance(argument, SSAValue):
            return int(argument)
        if argument not in self._exprs:
            half = 1 << width_of(argument.type) - 1
            self._leaf(argument, *((0, 1) if argument.type == i1 else (-half, half - 1)))
        return self._exprs[argument]

    def size(self, array: SSAValue, axis: int) -> Value:
        if (static := shape_of(array)[axis]) != DYNAMIC_INDEX:
            return static
        parameters = cast(KernelFunction, self._kernel).parameters
        name = next(str(each.shape[axis]) for each in parameters if each.value is array)
        if name not in self.sizes:
            self.sizes[name] = self._leaf(
                self._op(memref.DimOp, [array, self.value(axis)]), 0, MAX_SIZE
            )
        return self.sizes[name]

    def argument(self, expr: Value, name: str | None = None) -> SSAValue | int:
        return expr if isinstance(expr, int) else self.value(expr, name)

    def value(self, expr: Value, name: str | None = None) -> SSAValue:
        """The first to ask for it by name names it, unless the program has."""
        value = self._part(expr, name)
        if (
            name
            and isinstance(expr, Affine)
            and expr not in self._names
            and isinstance(value, OpResult)
        ):
            self._names[expr] = value.name_hint = name
        return value

    def _part(self, expr: Value, of: str | None) -> SSAValue:
        if expr not in self._values:
            name = self._names.get(expr, of)
            self._values[expr] = value = self._write(expr, name)
            self._exprs[value] = expr
            hint = (
                f"c{expr}" if isinstance(expr, int) else self._names.get(expr, of and f"{of}_part")
            )
            value.name_hint = value.name_hint or hint
            if value.name_hint != hint and isinstance(expr, Affine):
                self._names.setdefault(expr, value.name_hint or "")
        return self._values[expr]

    def test(self, predicate: str, left: Value, right: Value, name: str | None = None) -> Condition:
        holds, gap = COMPARISONS[_PREDICATES.index(predicate)].compute, left - right
        low, high = low_of(gap), high_of(gap)
        if len({holds(each, 0) for each in (low, high, min(max(low, 0), high))}) == 1:
            return bool(holds(low, 0))
        operands = [self.value(left), self.value(right)]
        if (key := (predicate, left, right)) not in self._values:
            self._values[key] = self._place(arith.CmpiOp(operands[0], operands[1], predicate), name)
        return self._values[key]

    def joined(self, op: type[Operation], conditions: Sequence[Condition], name: str) -> Condition:
        """By `arith.AndIOp` or `arith.OrIOp`."""
        neutral = op is arith.AndIOp
        if any(each is (not neutral) for each in conditions):
            return not neutral
        values = sorted(
            (e for e in conditions if not isinstance(e, bool)), key=self._ranks.__getitem__
        )
        while len(values) > 1:
            values[:2] = [self._op(op, values[:2], i1, name)]
        return values[0] if values else neutral

    def select(self, condition: Condition, chosen: Value, otherwise: Value) -> Value:
        return choice(self.expr(condition) - 1, chosen, otherwise)

    def condition_of(self, atom: Atom) -> SSAValue | None:
        """The comparison, or the join of several, that an unknown stands for."""
        value = self._values[atom]
        is_test = isinstance(value.owner, arith.CmpiOp | arith.AndIOp | arith.OrIOp)
        return value if is_test and value.type == i1 else None

    def is_known_at(self, expr: Value, op: Operation) -> bool:
        for atom in expr.unknowns if isinstance(expr, Affine) else ():
            owner = self._values[atom].owner
            block = owner if isinstance(owner, Block) else cast(Block, owner.parent)
            user = block.find_ancestor_op_in_block(op)
            if user is None or not (isinstance(owner, Block) or owner.is_before_in_block(user)):
                return False
        return True

    def sweep(self) -> None:
        """Removes what nothing uses. No more can be written after this."""
        for op in reversed(list(self._function.walk())):
            if isinstance(op, _REMOVABLE) and op.results[0].first_use is None:
                Rewriter.erase_op(op)

    def _leaf(self, value: SSAValue, low: int, high: int) -> Value:
        self._exprs[value] = expr = unknown(low, high)
        if isinstance(expr, Affine):
            self._values[expr.terms[0][0]] = value
        return expr

    def _rank_of(self, atom: Atom) -> int:
        return max(self._ranks[self._values[each]] for each in atom.unknowns)

    def _write(self, expr: Value, name: str | None) -> SSAValue:
        if isinstance(expr, int):
            return self._place(index_constant(expr), None)
        *outer, (atom, factor) = sorted(expr.terms, key=lambda t: (self._rank_of(t[0]), -t[1]))
        if (rest := combine(outer, expr.constant)) != 0:
            term = self._part(combine([(atom, abs(factor))], 0), name)
            if isinstance(rest, int) and factor > 0:
                op = arith.AddiOp if rest > 0 else arith.SubiOp
                return self._op(op, [term, self.value(abs(rest))])
            return self._op(
                arith.AddiOp if factor > 0 else arith.SubiOp, [self._part(rest, name), term]
            )
        if factor != 1:
            return self._op(
                arith.MuliOp, [self._part(combine([(atom, 1)], 0), name), self.value(factor)]
            )
        return self._write_atom(atom, name)

    def _write_atom(self, atom: Atom, name: str | None) -> SSAValue:
        def apply(op: type[Operation], *exprs: Value) -> SSAValue:
            return self._op(op, [self._part(each, name) for each in exprs])

        match atom.shape, atom.parts:
            case Shape.QUOTIENT, (value, int(divisor)) if divisor.bit_count() == 1:
                return apply(arith.ShRSIOp, value, divisor.bit_length() - 1)
            case Shape.QUOTIENT, (value, divisor):
                return apply(
                    arith.DivSIOp if low_of(value) >= 0 else arith.FloorDivSIOp, value, divisor
                )
            case Shape.REMAINDER, (value, int(divisor)) if divisor.bit_count() == 1:
                return apply(arith.AndIOp, value, divisor - 1)
            case Shape.REMAINDER, (value, int(divisor)) if low_of(value) < 0:
                return self._part(value - divisor * (value // divisor), name)
            case Shape.CHOICE, (test, chosen, otherwise):
                condition = self._values[cast(Affine, test).terms[0][0]]
                arms = (self._part(each, name) for each in (chosen, otherwise))
                return self._op(arith.SelectOp, [condition, *arms])
            case Shape.UNKNOWN, _:
                value = self._values[atom]
                return value if value.type == INDEX else self._op(arith.IndexCastOp, [value])
            case shape, parts:
                ops = {Shape.REMAINDER: arith.RemSIOp, Shape.MINIMUM: arith.MinSIOp}
                return apply(ops.get(shape, arith.MuliOp), *parts)

    def _op(
        self,
        op: type[Operation],
        operands: Sequence[SSAValue],
        type_: Attribute = INDEX,
        name: str | None = None,
    ) -> SSAValue:
        if (key := (op, *operands)) not in self._values:
            self._values[key] = self._place(
                op.create(operands=operands, result_types=[type_]), name
            )
        return self._values[key]

    def _place(self, op: Operation, name: str | None) -> SSAValue:
        rank = max((self._ranks[each] for each in op.operands), default=0)
        end, result = self._ends[rank], op.results[0]
        Rewriter.insert_op(
            op, InsertPoint.at_start(end) if isinstance(end, Block) else InsertPoint.after(end)
        )
        self._ends[rank], self._ranks[result], result.name_hint = op, rank, name
        return result

    def _define(self, values: Sequence[SSAValue], after: Block | Operation) -> None:
        self._ranks.update(dict.fromkeys(values, len(self._ends)))
        self._ends.append(after)

    def _adopt_block(self, block: Block, arguments: Sequence[BlockArgument]) -> None:
        ops = list(block.ops)
        self._define(arguments, block)
        for op in ops:
            self._adopt(op)

    def _adopt(self, op: Operation) -> None:
        if (expr := self._expr_of(op)) is not None:
            self._exprs[result := op.results[0]] = expr
            if result.name_hint and isinstance(expr, Affine):
                self._names.setdefault(expr, result.name_hint)
        elif isinstance(op, scf.ForOp) and self._counts_simply(op):
            self._adopt_loop(op)
        elif isinstance(op, scf.IfOp) and not op.results and constant_of(op.cond) is not None:
            self._inline(op, op.regions[not constant_of(op.cond)].first_block)
        elif (condition := self._condition_of(op)) is not None:
            op.results[0].replace_all_uses_with(
                self._truth(condition) if isinstance(condition, bool) else condition
            )
        else:
            self._adopt_other(op)

    def _adopt_other(self, op: Operation) -> None:
        op.operands = [self.value(self.expr(e)) if e.type == INDEX else e for e in op.operands]
        if isinstance(op, SCALAR_OPS) and not isinstance(op, DIVISIONS):
            op.detach()
            self._place(op, op.results[0].name_hint)
            return
        for block in (block for region in op.regions for block in region.blocks):
            self._adopt_block(block, block.args)
        if op.results:
            self._define(op.results, op)

    def _truth(self, holds: bool) -> SSAValue:
        return self._place(arith.ConstantOp.from_int_and_width(int(holds), 1), None)

    def _expr_of(self, op: Operation) -> Value | None:
        if len(op.results) != 1 or op.results[0].type != INDEX:
            return None
        match op:
            case BlockNumOp() if self._kernel:
                return self._kernel.blocks
            case BlockIdxOp() if self._kernel:
                block = self._op(BlockIdxOp, [], name="block")
                return (
                    self._exprs[block]
                    if block in self._exprs
                    else self._leaf(block, 0, self._kernel.blocks - 1)
                )
            case memref.DimOp():
                return self.size(op.source, cast(int, constant_of(op.index)))
            case arith.ConstantOp():
                return cast(int, constant_of(op.result))
            case arith.SelectOp():
                known = constant_of(op.cond)
                condition = op.cond if known is None else bool(known)
                return self.select(condition, self.expr(op.lhs), self.expr(op.rhs))
            case arith.SubiOp() if (divisor := _divisor_of(op)) is not None:
                return self.expr(op.lhs) % divisor
            case _ if isinstance(op, SCALAR_OPS) and op.operands[0].type != i1:
                inputs = [self.expr(each) for each in op.operands]
                if isinstance(op, DIVISIONS) and inputs[1] == 0:
                    return None
                if len(inputs) == 2 and all(isinstance(each, int) for each in inputs):
                    return binary_function(op)(*cast(list[int], inputs))
                expr = symbolic_result(op, inputs, frozenset())
                # A choice that no condition of the program makes could not be written back.
                is_plain = not isinstance(op, arith.AndIOp | arith.OrIOp) or high_of(inputs[0]) > 1
                return expr if is_plain and expr is not None and _is_small(expr) else None
            case _:
                return None

    def _condition_of(self, op: Operation) -> Condition | None:
        if isinstance(op, arith.CmpiOp) and op.lhs.type == INDEX:
            if (predicate := op.predicate.value.data) < len(_PREDICATES):
                operands = self.expr(op.lhs), self.expr(op.rhs)
                return self.test(_PREDICATES[predicate], *operands, op.result.name_hint)
        elif isinstance(op, arith.AndIOp | arith.OrIOp) and op.result.type == i1:
            known = [e if (c := constant_of(e)) is None else bool(c) for e in op.operands]
            return self.joined(type(op), known, op.result.name_hint or "both")
        return None

    def _counts_simply(self, loop: scf.ForOp) -> bool:
        if loop.iter_args or loop.step.type != INDEX:
            return False
        step, span = self.expr(loop.step), self.expr(loop.ub) - self.expr(loop.lb)
        return isinstance(step, int) and step > 0 and _is_small(span)

    def _adopt_loop(self, loop: scf.ForOp) -> None:
        block, start, step = loop.body.block, self.expr(loop.lb), cast(int, self.expr(loop.step))
        trips = (self.expr(loop.ub) - start + (step - 1)) // step
        index, ops = block.args[0], list(block.ops)[:-1]
        if high_of(trips) <= 0 or trips == 1:
            self._exprs[index] = start
            self._inline(loop, block if trips == 1 else None)
            return
        loop.operands = [self.value(0), self.value(trips, "passes"), self.value(1)]
        counter = block.insert_arg(INDEX, 1)
        self._define([counter], block)
        self._exprs[index] = expr = start + step * self._leaf(counter, 0, high_of(trips) - 1)
        counter.name_hint = name = index.name_hint or "i"
        if start != 0 or step != 1:
            counter.name_hint = f"{name}_pass"
            self._names.setdefault(expr, name)
        for op in ops:
            self._adopt(op)
        index.replace_all_uses_with(counter)
        block.erase_arg(index)

    def _inline(self, holder: Operation, block: Block | None) -> None:
        """Replaces a loop or a branch by the one block, if any, that runs once."""
        for op in list(block.ops)[:-1] if block else ():
            op.detach()
            Rewriter.insert_op(op, InsertPoint.before(holder))
            self._adopt(op)
        Rewriter.erase_op(holder, safe_erase=False)
