"""Writes a product as a tile program."""

from collections.abc import Sequence
from typing import Literal, cast

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import SSAValue

from ...dialect.builder import DataType, Matrix, alloc, load, loop, minimum, mmad, store, tracing
from ...dialect.builder.scalars import Integer
from ...dialect.target.instructions.multiply import ACCUMULATORS
from ...dialect.tiles import StoreOp
from ..schedule.product import Product
from ..schedule.schedule import Pair, Plan, Schedule
from ..schedule.search import Search
from ..schedule.store_paths import ub_slots
from ..schedule.workload import Workload, workload_of
from .context import ops_in
from .orders import Place, Span, places


def write_tiles(product: Product, plan: Plan | None = None) -> None:
    """Fills the kernel's body. With no plan, the search chooses all of it."""
    work, plan = workload_of(product), plan or Search(product, Schedule()).best()
    with tracing(product.kernel, work.soc, product.source):
        a = _Operand("a", Matrix.whole(product.a, product.a_flatten), work, plan)
        b = _Operand("b", Matrix.whole(product.b, product.b_flatten), work, plan)
        out = Matrix.whole(product.out, product.out_flatten)
        size = next((each for each in out.shape if not isinstance(each, int)), 0)
        sums = DataType(ACCUMULATORS[work.a.element, work.b.element])
        for batch, rows, columns in places(work, plan, size):
            if product.b_nz:  # Its rows are padded, so its edge is not that of the result.
                columns = Span(columns.start, minimum(columns.stop, work.n))
            acc = alloc(plan.tile, sums, buffers=plan.accumulators, unit_flag=plan.unit_flag)
            bias = product.bias and _window(Matrix.whole(product.bias), batch, 0, columns)
            for k in loop(0, work.k, plan.k_l1):
                cast(SSAValue, k.term).name_hint = "k"
                a.load_chunk(batch, rows, k)
                b.load_chunk(batch, columns, k)
                for step in loop(0, minimum(plan.k_l1, work.k - k), plan.k_l0):
                    cast(SSAValue, step.term).name_hint = "slice"
                    first = (k == 0) & (step == 0)
                    mmad(acc, a.load_slice(step), b.load_slice(step), first=first, bias=bias)
            staged = _tile_in_ub(work, plan.tile) if plan.through_ub else None
            _store(product, out, Place(batch, rows, columns), acc, staged)
    if product.scale_source:
        for op in ops_in(product.kernel):
            if isinstance(op, StoreOp):
                op.location = product.scale_source.location


def _window(array: Matrix, batch: Sequence[Integer], rows: Span | int, columns: Span) -> Matrix:
    """An array that lacks an axis, or has one entry on it, shares that entry."""
    picks = [*[0] * len(array.axes), *batch, rows, columns][-len(array.axes) :]
    keys: list[slice | Integer] = []
    for pick, axis in zip(picks, array.axes, strict=True):
        is_single = isinstance(axis.stop, int) and axis.stop == 1
        keys.append(slice(*pick) if isinstance(pick, Span) else 0 if is_single else pick)
    return array[tuple(keys)]


class _Operand:
    """One side of the product. Its `lines` are the rows of A, or the columns of B."""

    def __init__(self, name: Literal["a", "b"], array: Matrix, work: Workload, plan: Plan) -> None:
        self._name, self._depth, self._plan = name, work.k, plan
        self._side, extent = (work.a, work.m) if name == "a" else (work.b, work.n)
        self._array = array.nz if self._side.is_nz else array
        self._mutex = 0 if plan.serial else None
        self._lines = Span(0, extent)
        self._k: Integer = 0
        if plan.resident == name:
            self._tile = load(self._part(self._array, [], self._lines, Span(0, work.k)), "l1")

    def _part(self, array: Matrix, batch: Sequence[Integer], lines: Span, ks: Span) -> Matrix:
        return _window(array, batch, *((lines, ks) if self._side.is_k_contiguous else (ks, lines)))

    def load_chunk(self, batch: Sequence[Integer], lines: Span, k: Integer) -> None:
        """From GM to L1. Of a resident operand, it only notes where the chunk lies."""
        plan = self._plan
        if plan.resident == self._name:
            self._lines, self._k = lines, k
            return
        stop = minimum(k + plan.k_l1, self._depth) if self._side.is_nz else k + plan.k_l1
        window = self._part(self._array, batch, lines, Span(k, stop))
        self._tile = load(window, "l1", buffers=plan.l1_buffers, mutex=self._mutex)
        self._lines = Span(0, plan.tile[self._name == "b"])

    def load_slice(self, step: Integer) -> Matrix:
        """From the chunk to L0."""
        start, plan = self._k + step, self._plan
        stop = start + plan.k_l0
        if plan.resident == self._name:
            stop = minimum(minimum(stop, self._k + plan.k_l1), self._depth)
        window = self._part(self._tile, [], self._lines, Span(start, stop))
        turned = window if self._side.is_k_contiguous == (self._name == "a") else window.T
        return load(turned, f"l0{self._name}", buffers=plan.l0_buffers, mutex=self._mutex)


def _tile_in_ub(work: Workload, tile: Pair) -> Matrix:
    return alloc(tile, DataType(work.out), "ub", buffers=ub_slots(work, tile))


def _store(product: Product, out: Matrix, place: Place, acc: Matrix, staged: Matrix | None) -> None:
    batch, rows, columns = place
    scale = product.scale
    if isinstance(scale, SSAValue) and isinstance(scale.type, MemRefType):
        scale = Matrix.whole(scale)[slice(*columns)]
    window = _window(out, batch, *((columns, rows) if product.out_transposed else (rows, columns)))
    store(
        staged or window,
        acc.T if product.out_transposed else acc,
        scale=scale,
        offset=product.offset or None,
        relu=product.relu,
        mode=product.mode,
        accumulate=product.accumulate,
    )
    if staged:
        store(window, staged)
