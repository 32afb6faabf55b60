"""The elements that one structured linalg op writes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, MemRefType
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineExpr

from ...dialect.analysis.affine import Affine, Value, unknown
from ...dialect.analysis.solver import NO_FACTS
from ...dialect.arguments import constant_of
from ...dialect.diagnostics import Kind, Severity
from ...dialect.upstream.structured import IndexOp, Iterator, StructuredOp
from .arrays import Array, Elements, product_of, whole
from .counting import affine_value, counted
from .sizes import Sizes
from .synthetic import REDUCTION_KINDS, identity_of, inlined
from .terms import (
    ELSEWHERE,
    LOOKUP,
    NO_MATMUL,
    Apply,
    Constant,
    Indices,
    Load,
    Position,
    Refusal,
    Sum,
    Term,
    gather,
)

ASSERTION_DROPPED = Kind(
    "assertion-dropped", Severity.REMARK, "An assertion on elements is left out of the kernel."
)

Scalar = Callable[[], Term]
"""Raises a `Refusal` if the value cannot be told."""

_OF_VALUES = ("arith", "math", "linalg", "tensor", "builtin", "affine", "complex", "tosa")


def may_have_effects(op: Operation) -> bool:
    """Whether `op` has to be evaluated even if no result depends on it."""
    return any(
        each.dialect_name() not in _OF_VALUES
        or any(isinstance(type_, MemRefType) for type_ in (*each.operand_types, *each.result_types))
        for each in op.walk()
    )


def scalar_term(op: Operation, operands: Callable[[SSAValue], Term], result: SSAValue) -> Term:
    if isinstance(op, arith.ConstantOp) and isinstance(op.value, IntegerAttr | FloatAttr):
        return Constant(op, result.type, cast(Any, op.value).value.data)
    if op.dialect_name() in ("linalg", "tensor", "affine") or len(op.results) > 1:
        message = f"a kernel cannot compute an element with {op.name}"
        raise Refusal(op, NO_MATMUL, message, f"do this step {ELSEWHERE}")
    return inlined(op, result.type, tuple(map(operands, op.operands)))


class Nest:
    """The loop nest of a structured op, with a snapshot of its operands and captured values."""

    def __init__(
        self,
        op: StructuredOp,
        operands: Sequence[Array | Scalar],
        captured: Mapping[SSAValue, Array | Scalar],
        sizes: Sizes,
        loops: frozenset[object],
    ) -> None:
        self._op, self._loops = op, loops
        self._scalars = {value: each for value, each in captured.items() if callable(each)}
        self._arrays = {v: e.read(whole(e.shape)) for v, e in captured.items() if not callable(e)}
        self._positions = sizes.positions
        self._maps = [each.results for each in op.indexing_maps]
        self._first_output = len(operands) - len(op.outputs)
        self._reductions = [i for i, e in enumerate(op.iterator_types) if e is Iterator.REDUCTION]
        self._sizes: dict[int, Value] = {}
        self._reads: list[Elements] = []
        for each, results in zip(operands, self._maps, strict=True):
            if callable(each):
                self._reads.append(lambda _, scalar=each: scalar())
                continue
            self._reads.append(each.read(whole(each.shape)))
            for size, index in zip(each.shape, results, strict=True):
                if isinstance(index, AffineDimExpr):
                    known = self._sizes.setdefault(index.position, size)
                    if not sizes.require_equal(known, size, op):
                        message = f"the operands of {op.name} differ in size along loop {index}"
                        raise self._refusal(message, "give their tiles the same size")
        for inner in op.body.ops:
            if inner.name == "cf.assert":
                message = "a kernel cannot stop, so it computes on where this assertion fails"
                sizes.warnings.append(
                    (
                        inner,
                        ASSERTION_DROPPED(message, "if it can fail, check the data on the host"),
                    )
                )
            elif pair := self._broadcast_at_run_time(inner):
                size, loop = self._number(self._scalars[pair[0]]()), self._sizes[pair[1]]
                if size is None or not sizes.require_equal(size, loop, inner):
                    message = "an axis is broadcast if its size turns out to be 1"
                    raise Refusal(inner, NO_MATMUL, message, "give it the static size 1, or none")
            elif inner.regions or may_have_effects(inner):
                message = f"the body of {op.name} holds {inner.name}"
                raise Refusal(inner, NO_MATMUL, message, "use only arith and math ops there")

    def _broadcast_at_run_time(self, op: Operation) -> tuple[SSAValue, int] | None:
        """The size and the loop of torch's `size == 1 ? 0 : counter`, read as `counter`."""
        if not isinstance(op, arith.SelectOp):
            return None
        test, counter = op.cond.owner, op.rhs.owner
        if isinstance(test, arith.CmpiOp) and isinstance(counter, IndexOp):
            numbers = constant_of(test.rhs), constant_of(op.lhs)
            if test.predicate.value.data == 0 and numbers == (1, 0) and test.lhs in self._scalars:
                return test.lhs, counter.dim.value.data
        return None

    def _number(self, term: Term) -> Value | None:
        """An index that the body computes, unless it comes from an array."""
        if isinstance(term, Constant | Position):
            return term.value if isinstance(term.value, int | Affine) else None
        if not isinstance(term, Apply):
            return None
        if self._broadcast_at_run_time(term.op):
            return self._number(term.operands[2])
        operands = list(map(self._number, term.operands))
        return (
            None if None in operands else counted(term.op, cast("list[Value]", operands), NO_FACTS)
        )

    def _extracted(self, op: Operation, indices: list[Term]) -> Term:
        at, numbers = self._arrays[op.operands[0]], tuple(map(self._number, indices))
        if None not in numbers:
            return at(cast(Indices, numbers))
        probe = tuple(unknown(0, 1) for _ in indices)
        table = at(probe)
        if isinstance(table, Load) and table.indices == probe and not table.source.argument:
            return Apply(op, table.type, (replace(table, indices=(0,) * len(probe)), *indices))
        raise gather(op)

    def _refusal(self, message: str, fix: str) -> Refusal:
        return Refusal(self._op, NO_MATMUL, message, fix)

    def output(self, number: int, shape: Indices) -> Elements:
        return cache(partial(self._element, number, shape))

    def _element(self, number: int, shape: Indices, indices: Indices) -> Term:
        position, name = self._first_output + number, self._op.name
        point: dict[int, Value] = {}
        for index, size, value in zip(self._maps[position], shape, indices, strict=True):
            if isinstance(index, AffineDimExpr) and index.position not in point:
                point[index.position] = value
            elif index != AffineConstantExpr(0) or size != 1:
                message = f"{name} does not write each element of its output once"
                raise self._refusal(message, "index each axis of the output with a loop of its own")
        others = [loop for loop in sorted(self._sizes) if loop not in point]
        summed = [loop for loop in others if self._sizes[loop] != 1] or others[-1:]
        counters = [point.get(loop, 0) for loop in range(len(self._sizes))]
        yielded = self._op.yielded[number]
        if not summed or (self._sizes[summed[0]] == 1 and summed[0] not in self._reductions):
            return self._evaluator(counters, False)(yielded)
        total, combiner = self._op.body.args[position], yielded.owner
        if not (
            isinstance(combiner, Operation)
            and combiner.name in REDUCTION_KINDS
            and total in combiner.operands
            and set(summed) <= set(self._reductions)
        ):
            message = f"{name} reduces a loop by an op that the vector cores cannot reduce by"
            fix = f"use a sum, or a float or signed extreme; do others, such as argmax, {ELSEWHERE}"
            raise self._refusal(message, fix)
        left, right = combiner.operands
        part, column = right if left is total else left, indices[-1] if indices else 0

        def reduced(start: Term, loops: list[int], inner: list[int], at: list[Value]) -> Sum:
            sizes = tuple(self._sizes[each] for each in loops)

            def summand(k: Value) -> Term:
                moved = dict(zip(loops, self._positions.split(k, sizes, self._op), strict=True))
                point = [moved.get(loop, counter) for loop, counter in enumerate(at)]
                if inner:
                    return reduced(identity_of(combiner), inner, [], point)
                return self._evaluator(point, True)(part)

            size = product_of(sizes)
            return Sum(self._op, total.type, combiner, start, summand, size, column, self._loops)

        # Rows are reduced first, so that all cores have work. A matmul takes all loops as its K.
        is_product = isinstance(part.owner, arith.MuliOp | arith.MulfOp)
        is_matmul = is_product and len(set(cast(Operation, part.owner).operands)) > 1
        cut = len(summed) if is_matmul or len(summed) == 1 else -1
        return reduced(self._reads[position](indices), summed[:cut], summed[cut:], counters)

    def _evaluator(self, counters: list[Value], is_summand: bool) -> Callable[[SSAValue], Term]:
        terms: dict[SSAValue, Term] = {}

        def evaluate(value: SSAValue) -> Term:
            if value not in terms:
                terms[value] = compute(value)
            return terms[value]

        def compute(value: SSAValue) -> Term:
            if value in self._scalars:
                return self._scalars[value]()
            if isinstance(value, OpResult) and value.op.name == LOOKUP:
                return self._extracted(value.op, list(map(evaluate, value.op.operands[1:])))
            if isinstance(value.owner, IndexOp):
                return Position(value.owner, value.type, counters[value.owner.dim.value.data])
            if isinstance(value, OpResult):
                return scalar_term(value.op, evaluate, value)
            position = cast(BlockArgument, value).index
            if is_summand and position >= self._first_output:
                message = f"what {self._op.name} adds to its sum depends on that sum"
                raise self._refusal(message, "add only the product of two operands")
            return self._reads[position](tuple(map(index_at, self._maps[position])))

        def index_at(index: AffineExpr) -> Value:
            return affine_value(index, counters, (), self._op)

        return evaluate


def check_overlaps(op: StructuredOp, operands: list[Array | Scalar]) -> None:
    """Refuses an op that reads what it has written, and so depends on its loop order."""
    arrays = [
        (each, map_)
        for each, map_ in zip(operands, op.indexing_maps, strict=True)
        if not callable(each)
    ]
    for position in range(len(arrays) - len(op.outputs), len(arrays)):
        output, map_ = arrays[position]
        for other, other_map in arrays[:position]:
            in_place = (other, other_map) == (output, map_) and len(map_.results) == map_.num_dims
            if other.root is output.root and not in_place:
                message = f"{op.name} writes a memref that it also reads at other places"
                raise Refusal(op, NO_MATMUL, message, "write to another memref")
