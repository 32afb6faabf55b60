"""Follows tiles from their arrays to the multiplies, to learn which part of K each sum holds."""

from collections.abc import Callable, Hashable
from typing import NamedTuple, cast

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ....dialect.tiles import LoadOp, MmadOp, StoreOp, TileWindow, alloc_of
from ..context import ops_in
from .boxes import Interval
from .evaluation import Evaluation, Number, SampleLaunch, Step, Unknown


class Operands(NamedTuple):
    """Two arrays that are multiplied, and how they are aligned along K."""

    a: SSAValue
    b: SSAValue
    shift: int
    """The index along K in `a`, less that in `b`. The taps of a convolution differ in it."""
    depth: int | None
    """The size of K, if the arrays agree on it and are not shifted."""


class Term(NamedTuple):
    """What one multiply adds to a sum."""

    op: MmadOp
    operands: Operands
    lines: Hashable
    """Which rows of A and columns of B it takes. Terms that agree on them are of one matmul."""
    k: Interval


class StoredSum(NamedTuple):
    op: StoreOp
    place: Hashable
    """The array and the origin that it is stored to."""
    terms: tuple[Term, ...]
    bias: Hashable | None
    """The array and the origin of its bias."""


class _Source(NamedTuple):
    """Where a tile's corner comes from. A tile that no load has filled is its own source."""

    array: SSAValue
    batch: Hashable
    corner: tuple[Number, ...]
    """The index in the array along the tile's rows, and along its columns."""
    sizes: tuple[int | None, ...]
    """The array's sizes, in the same order."""


class SumTrace:
    """The sums that a launch stores. With `abridge`, only a sample of its tiles is run."""

    def __init__(self, launch: SampleLaunch, *, abridge: bool) -> None:
        self.sums: list[StoredSum] = []
        self.has_unknown_terms = False
        """Whether a sum is left out, because data decides which part of K it holds."""
        self._evaluation = Evaluation(launch)
        self._sources: dict[SSAValue, _Source] = {}
        self._terms: dict[SSAValue, list[Term] | None] = {}
        self._biases: dict[SSAValue, Hashable] = {}
        ops = ops_in(launch.kernel.function)
        observers = {op: step for op in ops if (step := self._observer(op))}
        self._evaluation.run(observers, filter(_is_loop_over_tiles, ops) if abridge else ())
        self.is_exhaustive = self._evaluation.is_exhaustive and not self.has_unknown_terms

    def _observer(self, op: Operation) -> Step | None:
        match op:
            case LoadOp():
                return self._load_observer(op)
            case MmadOp():
                return self._multiply_observer(op)
            case StoreOp():
                return self._store_observer(op)
            case _:
                return None

    def _source(self, tile: SSAValue) -> _Source:
        if tile not in self._sources:
            self._sources[tile] = _Source(tile, Unknown(), (0, 0), (None, None))
        return self._sources[tile]

    def _skip_test(self, tile: SSAValue) -> Callable[[], bool]:
        """Tells whether the running op is under a guess that the tile's allocation is not under."""
        guesses, around = self._evaluation.guesses, set[Operation]()
        op = alloc_of(tile).parent_op()
        while op is not None:
            around.add(op)
            op = op.parent_op()
        return lambda: not around.issuperset(guesses)

    def _load_observer(self, op: LoadOp) -> Step:
        tile, window, turn = op.dst, op.src_window, -1 if op.transposed else 1
        read_origin, may_be_skipped = self._evaluation.origin_reader(window), self._skip_test(tile)
        is_from_tile, array_sizes = window.is_tile, (None, None)
        if not is_from_tile and not op.nz:
            array_sizes = tuple(self._evaluation.launch.extents(window)[-2:])

        def load() -> None:
            origin, sizes = read_origin(), array_sizes
            array, batch, corner = window.base, cast(Hashable, origin[:-2]), origin[-2:]
            if is_from_tile:
                array, batch, start, sizes = self._source(array)
                corner = tuple(map(_plus, start, corner))
            if may_be_skipped():
                corner = Unknown(), Unknown()
            self._sources[tile] = _Source(array, batch, corner[::turn], sizes[::turn])

        return load

    def _multiply_observer(self, op: MmadOp) -> Step:
        acc, tiles, read = op.acc, (op.a, op.b), self._evaluation.reader(op.first, op.depth)
        bias_place = (bias := op.bias_window) and self._place_reader(bias)
        may_be_skipped = self._skip_test(acc)

        def multiply() -> None:
            first, depth = read()
            if first == 1:
                self._terms[acc], self._biases[acc] = [], bias_place and bias_place()
            a, b = map(self._source, tiles)
            (row, a_k), (b_k, column) = a.corner, b.corner
            if (
                not (isinstance(a_k, int) and isinstance(b_k, int) and isinstance(depth, int))
                or isinstance(first, Unknown)
                or may_be_skipped()
            ):
                self._terms[acc] = None
            elif (terms := self._terms.get(acc)) is not None and depth > 0:
                size = a.sizes[1] if a.sizes[1] == b.sizes[0] and a_k == b_k else None
                operands = Operands(a.array, b.array, a_k - b_k, size)
                lines = a.batch, row, b.batch, column
                terms.append(Term(op, operands, lines, Interval(a_k, a_k + depth)))

        return multiply

    def _store_observer(self, op: StoreOp) -> Step:
        src, dst, evaluation = op.src, op.dst, self._evaluation
        target, start = self._place_reader(op.dst_window), evaluation.origin_reader(op.src_window)

        def store() -> None:
            self._sources.pop(dst, None)
            if (terms := self._terms.get(src)) is not None:
                place = Unknown() if evaluation.guesses else (target(), start())
                self.sums.append(StoredSum(op, place, tuple(terms), self._biases[src]))
            elif src in self._terms:
                self.has_unknown_terms = True

        return store

    def _place_reader(self, window: TileWindow) -> Callable[[], Hashable]:
        base, is_tile, origin = window.base, window.is_tile, self._evaluation.origin_reader(window)
        return lambda: (self._source(base) if is_tile else base, origin())


def _plus(left: Number, right: Number) -> Number:
    if isinstance(left, int) and isinstance(right, int):
        return left + right
    return left if right == 0 else Unknown()


def _is_loop_over_tiles(op: Operation) -> bool:
    """Whether the op is a loop in which each sum starts and ends within one iteration."""
    if not isinstance(op, scf.ForOp):
        return False
    filled = [each.windows[0] for each in ops_in(op) if isinstance(each, LoadOp | MmadOp)]
    return bool(filled) and all(op.is_ancestor(alloc_of(each.base)) for each in filled)
