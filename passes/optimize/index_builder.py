"""Writes affine expressions as `arith` ops, each once and as far out of the loops as it can be."""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import cast

from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import i1, i64
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsolatedFromAbove

from ...dialect.analysis.affine import Affine, Atom, Shape, Value, combine, high_of, low_of
from ...dialect.analysis.indices import ArraySize, IndexAnalysis
from ...dialect.op_kinds import OpKinds, ops_under
from ...dialect.ops import BlockIdxOp, QueryOp
from ...dialect.scalars import COMPARISONS, INDEX, SCALAR_OPS, integer_attr

Condition = SSAValue | bool

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge")
"""The signed predicates of `arith.cmpi`, by their numbers."""

_ARITHMETIC = OpKinds([*SCALAR_OPS, BlockIdxOp, memref.DimOp])
_REMOVABLE = OpKinds([*_ARITHMETIC, QueryOp, memref.SubviewOp, memref.CastOp, memref.LoadOp])
_WITH_LITERAL = OpKinds([arith.ConstantOp, arith.CmpiOp])


def erase_unused_indices(function: func.FuncOp) -> None:
    """Erases the scalar arithmetic, the queries, the views and the loads that nothing uses."""
    for op in reversed(ops_under(function)):
        if _REMOVABLE.has(op) and op.results[0].first_use is None:
            Rewriter.erase_op(op)


def _key(op: Operation) -> Hashable:
    """Ops with one key compute the same value."""
    if _WITH_LITERAL.has(op):
        return type(op), *op.operands, *op.properties.values()
    return type(op), *op.operands


class IndexBuilder:
    """Materialises the expressions of one `IndexAnalysis`.

    Each block, and each op that is not arithmetic but has results, starts a *rank*. A new op goes
    at the end of the arithmetic of its operands' highest rank, so it dominates every possible use.
    """

    def __init__(self, analysis: IndexAnalysis) -> None:
        """A builder that knows no value yet: `define` and `place` tell it of them, in order."""
        self._analysis = analysis
        self._values: dict[Value, SSAValue] = {}
        self._results: dict[Hashable, SSAValue] = {}
        """The result of each op that can be used again, by the op's `_key`."""
        self._names: dict[Value, str] = {}
        self._first_uses: dict[SSAValue, str | None] = {}
        self._ranks: dict[SSAValue, int] = {}
        self._ends: list[Block | Operation] = []
        """For each rank, what the next op goes after."""

    @classmethod
    def extending(cls, analysis: IndexAnalysis) -> "IndexBuilder":
        """A builder that adds to the function's arithmetic, and reuses what is in its place."""
        builder = cls(analysis)
        builder._scan(analysis.function.body.block)
        return builder

    def _scan(self, block: Block) -> None:
        self.define(block.args, block)
        for op in block.ops:
            if _ARITHMETIC.has(op):
                rank = self._rank_after(op)
                if self._ends[rank] is (op.prev_op or block):
                    self._ends[rank], self._ranks[result := op.results[0]] = op, rank
                    if result.type == INDEX or result.type == i1:
                        self._results.setdefault(_key(op), result)
                    continue
            for inner in blocks_in_scope(op):
                self._scan(inner)
            if op.results:
                self.define(op.results, op)

    def define(self, values: Sequence[SSAValue], after: Block | Operation) -> None:
        """Starts a rank with the arguments of a block or the results of an op."""
        self._ranks.update(dict.fromkeys(values, len(self._ends)))
        self._ends.append(after)

    def place(self, op: Operation, name: str | None = None) -> SSAValue:
        """Inserts a pure op as early as its operands allow."""
        rank = self._rank_after(op)
        end, result = self._ends[rank], op.results[0]
        Rewriter.insert_op(
            op, InsertPoint.at_start(end) if isinstance(end, Block) else InsertPoint.after(end)
        )
        self._ends[rank], self._ranks[result], result.name_hint = op, rank, name
        return result

    def reserve_name(self, expr: Value, name: str) -> None:
        """Names the value of `expr`, if it has been written without a name or ever is."""
        if isinstance(expr, Affine):
            self._names.setdefault(expr, name)
            if expr in self._values:
                self.value(expr, name)
            # Offsets are multiples of a tile's number, so that often outlives the tile's start.
            (atom, factor), *others = expr.terms
            if factor > 1 and not others and not expr.constant and atom.parts:
                self.reserve_name(combine([(atom, 1)], 0), f"{name}_tile")

    def argument(self, expr: Value, name: str | None = None) -> SSAValue | int:
        """A literal if `expr` is constant, and otherwise its `value`."""
        return expr if isinstance(expr, int) else self.value(expr, name)

    def value(self, expr: Value, name: str | None = None) -> SSAValue:
        """The SSA value of `expr`. It takes `name` unless it has a name of its own."""
        if expr not in self._values:
            self._values[expr] = value = self._write(expr)
            self._analysis.record(value, expr)
            hint = f"c{expr}" if isinstance(expr, int) else self._names.get(expr)
            value.name_hint = value.name_hint or hint
        value = self._values[expr]
        if name and isinstance(expr, Affine) and isinstance(value, OpResult):
            value.name_hint = value.name_hint or name
        return value

    def operand(self, expr: Value, name: str) -> SSAValue | int:
        """Like `argument`, but `name` says only what one user takes the value for.

        So a value that two users take for different things keeps neither name, and one with a
        single term, which is as clear as a formula, gets none.
        """
        if isinstance(expr, int):
            return expr
        value = self.value(expr)
        if len(expr.terms) > 1 and (not value.name_hint or value in self._first_uses):
            is_agreed = self._first_uses.setdefault(value, name) == name
            value.name_hint = self._first_uses[value] = name if is_agreed else None
        return value

    def test(self, predicate: str, left: Value, right: Value, name: str | None = None) -> Condition:
        """A signed comparison, as a bool if the bounds of the expressions decide it."""
        holds, gap = COMPARISONS[PREDICATES.index(predicate)].compute, left - right
        low, high = low_of(gap), high_of(gap)
        if len({holds(each, 0) for each in (low, high, min(max(low, 0), high))}) == 1:
            return bool(holds(low, 0))
        number = integer_attr(PREDICATES.index(predicate), i64)
        operands = self.value(left), self.value(right)
        return self._op(arith.CmpiOp, operands, i1, name, predicate=number)

    def joined(self, op: type[Operation], conditions: Sequence[Condition], name: str) -> Condition:
        """The conditions joined by `arith.AndIOp` or `arith.OrIOp`."""
        neutral = op is arith.AndIOp
        if any(each is (not neutral) for each in conditions):
            return not neutral
        values = sorted(
            (e for e in conditions if not isinstance(e, bool)), key=self._ranks.__getitem__
        )
        while len(values) > 1:
            values[:2] = [self._op(op, values[:2], i1, name)]
        return values[0] if values else neutral

    def _source(self, atom: Atom) -> SSAValue:
        source = self._analysis.sources[atom]
        if isinstance(source, ArraySize):
            return self._op(memref.DimOp, [source.array, self.value(source.axis)])
        return source if isinstance(source, SSAValue) else self._op(source, [], name="block")

    def _rank_after(self, op: Operation) -> int:
        return max(map(self._ranks.__getitem__, op.operands), default=0)

    def _rank_of(self, atom: Atom) -> int:
        # A source is written when it is first asked for, so the order must not be the set's.
        unknowns = sorted(atom.unknowns, key=lambda each: each.serial)
        return max(self._ranks[self._source(each)] for each in unknowns)

    def _write(self, expr: Value) -> SSAValue:
        if isinstance(expr, int):
            return self._op(arith.ConstantOp, (), value=integer_attr(expr, INDEX))
        *outer, (atom, factor) = sorted(expr.terms, key=lambda t: (self._rank_of(t[0]), -t[1]))
        if (rest := combine(outer, expr.constant)) != 0:
            term = self.value(combine([(atom, abs(factor))], 0))
            if isinstance(rest, int) and factor > 0:
                op = arith.AddiOp if rest > 0 else arith.SubiOp
                return self._op(op, [term, self.value(abs(rest))])
            return self._op(arith.AddiOp if factor > 0 else arith.SubiOp, [self.value(rest), term])
        if factor == -1 and atom.shape is Shape.MINIMUM:
            return self._op(arith.MaxSIOp, [self.value(-each) for each in atom.parts])
        if factor != 1:
            return self._op(arith.MuliOp, [self.value(combine([(atom, 1)], 0)), self.value(factor)])
        return self._write_atom(atom)

    def _write_atom(self, atom: Atom) -> SSAValue:
        def apply(op: type[Operation], *exprs: Value) -> SSAValue:
            return self._op(op, [self.value(each) for each in exprs])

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
                return self.value(value - divisor * (value // divisor))
            case Shape.CHOICE, (test, chosen, otherwise):
                condition = self._source(cast(Affine, test).terms[0][0])
                arms = (self.value(each) for each in (chosen, otherwise))
                return self._op(arith.SelectOp, [condition, *arms])
            case Shape.UNKNOWN, _:
                value = self._source(atom)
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
        **properties: Attribute,
    ) -> SSAValue:
        """The result of a new op, or of an equal one that is there already."""
        if (result := self._results.get(key := (op, *operands, *properties.values()))) is None:
            new = op.create(operands=operands, result_types=[type_], properties=properties)
            result = self._results[key] = self.place(new, name)
        return result


def blocks_in_scope(op: Operation) -> list[Block]:
    """The op's blocks, unless they cannot use the values around it, like a vector function's."""
    if not op.regions or not sees_outer_values(op):
        return []
    return [block for region in op.regions for block in region.blocks]


def sees_outer_values(op: Operation) -> bool:
    return not _is_isolated(type(op))


@cache
def _is_isolated(kind: type[Operation]) -> bool:
    return kind.has_trait(IsolatedFromAbove, value_if_unregistered=False)
