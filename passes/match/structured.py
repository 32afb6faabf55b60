"""The elements that one structured linalg op writes."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, MemRefType
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineExpr

from ...dialect.analysis.affine import Value
from ...dialect.upstream.structured import Iterator, StructuredOp
from .arrays import Array, Elements, whole
from .counting import affine_value
from .sizes import Sizes
from .terms import ELSEWHERE, NO_MATMUL, Apply, Constant, Indices, Refusal, Sum, Term

Scalar = Callable[[], Term]
"""Raises a `Refusal` if the value cannot be told."""

_OF_VALUES = ("arith", "math", "linalg", "tensor", "builtin", "affine", "complex", "tosa")


def may_have_effects(op: Operation) -> bool:
    """Any other op may be left out if the result does not depend on it."""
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
    return Apply(op, result.type, tuple(map(operands, op.operands)))


class Nest:
    """An op with the arrays and scalars that it finds. It reads them when it is made."""

    def __init__(
        self,
        op: StructuredOp,
        operands: Sequence[Array | Scalar],
        captured: Mapping[SSAValue, Scalar],
        sizes: Sizes,
        loops: frozenset[object],
    ) -> None:
        self._op, self._captured, self._loops = op, captured, loops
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
            if inner.regions or may_have_effects(inner):
                message = f"the body of {op.name} holds {inner.name}"
                raise Refusal(inner, NO_MATMUL, message, "use only arith and math ops there")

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
        if len(summed) > 1:
            message = f"{name} sums over {len(summed)} loops, and a matmul over one"
            raise self._refusal(message, "merge those axes of the arguments into one")
        (loop,), total, add = summed, self._op.body.args[position], yielded.owner
        is_add = isinstance(add, arith.AddiOp | arith.AddfOp) and total in add.operands
        if not is_add or loop not in self._reductions:
            message = f"{name} reduces a loop with something other than an addition to its output"
            raise self._refusal(message, f"do this step {ELSEWHERE}")
        left, right = cast(Operation, add).operands

        def summand(k: Value) -> Term:
            at = [k if each == loop else counter for each, counter in enumerate(counters)]
            return self._evaluator(at, True)(right if left is total else left)

        start, column = self._reads[position](indices), indices[-1] if indices else 0
        return Sum(self._op, total.type, start, summand, self._sizes[loop], column, self._loops)

    def _evaluator(self, counters: list[Value], is_summand: bool) -> Callable[[SSAValue], Term]:
        terms: dict[SSAValue, Term] = {}

        def evaluate(value: SSAValue) -> Term:
            if value not in terms:
                terms[value] = compute(value)
            return terms[value]

        def compute(value: SSAValue) -> Term:
            if value in self._captured:
                return self._captured[value]()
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
    """An op that reads what it has written depends on the order of its loops."""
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
