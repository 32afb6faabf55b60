"""Runs a structured op on whole arrays, which get one axis for each of its loops."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import Operation
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineMap

from ....dialect.upstream.structured import IndexOp, StructuredOp
from ..enclosures import Enclosure, Numbers
from . import sums
from .arithmetic import integer_op
from .formats import Integer, Unsupported
from .reductions import reductions_of, rounded_sum
from .scalars import Scalars, format_for

_WIDENINGS = (arith.ExtFOp, arith.ExtSIOp, arith.ExtUIOp)
_TERMS_AT_ONCE = 1 << 22


class Contraction(NamedTuple):
    """A body that ends in `output + left * right`."""

    add: Operation
    multiply: Operation
    own: tuple[Operation, ...]
    """The multiply, the add, and any widening between them."""


def contraction_of(op: StructuredOp) -> Contraction | None:
    add, output = op.yielded[0].owner, op.body.args[-1]
    if len(op.outputs) != 1 or not isinstance(add, arith.AddfOp | arith.AddiOp):
        return None
    if not output.has_one_use() or output not in add.operands:
        return None
    own: list[Any] = [add, (add.rhs if add.lhs is output else add.lhs).owner]
    if isinstance(own[-1], _WIDENINGS):
        own.append(own[-1].input.owner)
    if not isinstance(own[-1], arith.MulfOp | arith.MuliOp):
        return None
    is_local = all(each.parent is op.body and each.results[0].has_one_use() for each in own)
    return Contraction(add, own[-1], tuple(own)) if is_local else None


def _loops_of(map_: AffineMap) -> list[int]:
    return [each.position for each in map_.results if isinstance(each, AffineDimExpr)]


def _is_plain(map_: AffineMap) -> bool:
    """Whether each axis is indexed by a loop of its own, or by 0."""
    zeros = map_.results.count(AffineConstantExpr(0))
    return len(set(_loops_of(map_))) + zeros == len(map_.results)


def _spread(map_: AffineMap, counters: Sequence[Numbers], array: Numbers) -> Numbers:
    """The operand with one axis for each loop, of size 1 where the loop does not matter."""
    if not _is_plain(map_):
        indices = [np.asarray(each) for each in map_.eval(cast(Any, counters), ())]
        if any((each < 0).any() for each in indices):
            raise IndexError("an index is negative")
        return array[tuple(indices)].reshape(
            np.broadcast_shapes(*map(np.shape, indices), (1,) * map_.num_dims)
        )
    loops = _loops_of(map_)
    picks = (slice(None) if isinstance(each, AffineDimExpr) else 0 for each in map_.results)
    others = [each for each in range(map_.num_dims) if each not in loops]
    return np.expand_dims(array[*picks, ...].transpose(np.argsort(loops)), others)


def _filling(sizes: Sequence[int], array: Numbers) -> Numbers:
    return np.broadcast_to(array, np.broadcast_shapes(array.shape, tuple(sizes)))


def _gathered(
    map_: AffineMap, sizes: Sequence[int], shape: Sequence[int], array: Numbers
) -> Numbers:
    """Undoes `_spread`."""
    loops = _loops_of(map_)
    whole = np.broadcast_to(array, [x if loop in loops else 1 for loop, x in enumerate(sizes)])
    return np.moveaxis(whole, loops, range(len(loops))).reshape(shape)


class Nest:
    """One run of a structured op."""

    def __init__(
        self, op: StructuredOp, scalars: Scalars, run: Callable[[Iterable[Operation]], None]
    ) -> None:
        self._op, self._scalars, self._run = op, scalars, run
        self._maps = op.indexing_maps
        self._operands = [scalars.held(each).simplified() for each in op.operands]
        self._sizes = op.loop_sizes([each.shape for each in self._operands])
        self._counters = np.ix_(*(np.arange(size) for size in self._sizes))
        self._first_output = len(op.inputs)

    def outputs(self) -> list[Enclosure]:
        """The contents of each output after the op."""
        first, sizes = self._first_output, self._sizes
        maps, shapes = self._maps[first:], [each.shape for each in self._operands[first:]]
        loops = set(_loops_of(maps[0]))
        for map_, shape in zip(maps, shapes, strict=True):
            is_whole = all(
                x == 1
                for x, at in zip(shape, map_.results, strict=True)
                if not isinstance(at, AffineDimExpr)
            )
            if not (_is_plain(map_) and is_whole and set(_loops_of(map_)) == loops):
                raise Unsupported(f"the output map {map_}")
        spread = [
            each.map(partial(_spread, map_, self._counters))
            for each, map_ in zip(self._operands, self._maps, strict=True)
        ]
        summed = [each for each in range(len(sizes)) if each not in loops]
        total = self._contracted(spread, summed) if summed else None
        reduced = self._reduced(spread, summed) if summed and not total else None
        results = [total] if total else reduced or self._iterated(spread, summed)
        return [
            each.map(partial(_gathered, map_, sizes, shape))
            for each, map_, shape in zip(results, maps, shapes, strict=True)
        ]

    def _run_body(
        self,
        arguments: Sequence[Enclosure],
        counters: Sequence[Numbers],
        but: Sequence[Operation] = (),
    ) -> None:
        values, ops = self._scalars.values, list(self._op.body.ops)[:-1]
        values.update(zip(self._op.body.args, arguments, strict=True))
        for op in ops:
            if isinstance(op, IndexOp):
                values[op.result] = Enclosure.of(counters[op.dim.value.data])
        self._run(op for op in ops if op not in but and not isinstance(op, IndexOp))

    def _iterated(self, spread: Sequence[Enclosure], summed: Sequence[int]) -> list[Enclosure]:
        """Runs the reduction loops one iteration at a time, and the parallel loops at once."""
        inputs, outputs = spread[: self._first_output], list(spread[self._first_output :])
        for iteration in product(*(range(self._sizes[each]) for each in summed)):

            def at_trip(array: Numbers, iteration: Sequence[int] = iteration) -> Numbers:
                for axis, index in zip(summed, iteration, strict=True):
                    array = array.take([index % array.shape[axis]], axis)
                return array

            arguments = [*(each.map(at_trip) for each in inputs), *outputs]
            self._run_body(arguments, [at_trip(each) for each in self._counters])
            outputs = [self._scalars.held(each) for each in self._op.yielded]
        return outputs

    def _reduced(self, spread: Sequence[Enclosure], summed: Sequence[int]) -> list[Enclosure]:
        """The outputs, from many iterations at once. It is empty if their order matters."""
        if (found := reductions_of(self._op)) is None:
            return []
        (reductions, needed), scalars = found, self._scalars
        idle = [op for op in self._op.body.ops if op.results and needed.isdisjoint(op.results)]
        totals, axis = list(spread[self._first_output :]), summed[0]
        size = self._sizes[axis]
        step = max(1, size * _TERMS_AT_ONCE // max(math.prod(self._sizes), 1))
        for start in range(0, size if all(self._sizes) else 0, step):
            full = [count if loop in summed else 1 for loop, count in enumerate(self._sizes)]
            full[axis] = min(step, size - start)

            def part(array: Numbers, span: slice = slice(start, start + step)) -> Numbers:
                return array[*[slice(None)] * axis, span] if array.shape[axis] > 1 else array

            self._run_body([e.map(part) for e in spread], list(map(part, self._counters)), idle)
            for at, reduction in reductions.items():
                terms = scalars.numbers(reduction.term).map(partial(_filling, full))
                totals[at] = reduction.joined(scalars, totals[at], terms, summed)
        for at, reduction in reductions.items():
            totals[at] = reduction.finished(scalars, totals[at])
        return totals

    def _contracted(self, spread: Sequence[Enclosure], summed: Sequence[int]) -> Enclosure | None:
        """The result by BLAS, if the body sums products that are not rounded or wrapped first."""
        if (body := contraction_of(self._op)) is None:
            return None
        self._run_body(spread, self._counters, body.own)
        full = [size if loop in summed else 1 for loop, size in enumerate(self._sizes)]
        unsigned = isinstance(body.own[1], arith.ExtUIOp)
        left, right = (
            self._scalars.numbers(each, unsigned).map(partial(_filling, full))
            for each in body.multiply.operands
        )
        type_, product_type = (format_for(each.results[0]) for each in (body.add, body.multiply))
        is_narrow = product_type != type_
        if isinstance(type_, Integer):
            most = sums.largest_size(left) * sums.largest_size(right)
            if is_narrow and most > cast(Integer, product_type).limits(unsigned)[1]:
                return None
            terms = spread[-1], sums.integer_products(left, right, summed, type_)
            return integer_op("arith.addi", [type_.signed(each) for each in terms], type_)
        if is_narrow and body.multiply not in self._scalars.relaxations.unrounded:
            return None
        total = sums.joined(spread[-1], sums.float_products(left, right, summed))
        return rounded_sum(self._scalars, body.add, total)
