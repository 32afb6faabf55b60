"""Writes a product as a tile program."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import SSAValue

from ...dialect.builder import DataType, Matrix, alloc, load, loop, minimum, mmad, store, tracing
from ...dialect.instructions.multiply import ACCUMULATORS
from ...dialect.kernel import KernelFunction
from ...dialect.tiles import StoreOp
from .context import ops_in
from .orders import Place, places
from .product import Product
from .schedule import Schedule
from .search import ranked_schedules
from .workload import workload_of


def write_tiles(product: Product, schedule: Schedule | None = None) -> None:
    """Fills the kernel's body. What `schedule` leaves open is chosen here."""
    work = workload_of(product)
    chosen: Any = next(ranked_schedules(product, schedule or Schedule()))
    with tracing(product.kernel, KernelFunction(product.kernel).soc, product.source):
        a = _Operand(Matrix.whole(product.a), product.a_transposed, "a", work.k, chosen)
        weights = Matrix.whole(product.b)
        b = _Operand(
            weights.nz if product.b_nz else weights, not product.b_transposed, "b", work.k, chosen
        )
        out = Matrix.whole(product.out)
        m = work.m or (1, *out.shape)[-1 if product.out_transposed else -2]
        dtype = DataType(ACCUMULATORS[work.a.element, work.b.element])
        for place in places(work.batches, m, work.n, chosen):
            if product.b_nz:  # Its rows are padded.
                place = place._replace(
                    columns=slice(place.columns.start, minimum(place.columns.stop, work.n))
                )
            acc = alloc(chosen.tile, dtype, buffers=chosen.accumulators, unit_flag=chosen.unit_flag)
            bias = product.bias and _window(
                Matrix.whole(product.bias), place.batch, 0, place.columns
            )
            for k in loop(0, work.k, chosen.k_l1):
                k.term.name_hint = "k"
                a.load_chunk(place.batch, place.rows, k)
                b.load_chunk(place.batch, place.columns, k)
                for step in loop(0, minimum(chosen.k_l1, work.k - k), chosen.k_l0):
                    step.term.name_hint = "slice"
                    first = (k == 0) & (step == 0)
                    mmad(acc, a.load_slice(step), b.load_slice(step), first=first, bias=bias)
            _store(product, out, place, acc)
    for op in ops_in(product.kernel) if product.scale_source else ():
        if isinstance(op, StoreOp):
            op.location = cast(Any, product.scale_source).location


def _window(array: Matrix, batch: Sequence[Any], rows: Any, columns: slice) -> Matrix:
    """An array that lacks an axis, or has one entry on it, shares that entry."""
    picks = [*batch, rows, columns][-len(array.axes) :]
    picks[:0] = [0] * (len(array.axes) - len(picks))
    pairs = zip(picks, array.axes, strict=True)
    return array[
        tuple(0 if not isinstance(at, slice) and _is_one(e.stop) else at for at, e in pairs)
    ]


class _Operand:
    """One side of the product. Its `lines` are the rows of A, or the columns of B."""

    def __init__(self, array: Matrix, k_first: bool, side: str, depth: int, schedule: Any) -> None:
        self._array, self._k_first, self._side, self._depth = array, k_first, side, depth
        self._schedule, self._mutex = schedule, 0 if schedule.serial else None
        self._is_resident = schedule.resident == side
        self._lines, self._k = slice(None), cast(Any, 0)
        if self._is_resident:
            self._tile = load(self._ordered(array, [], slice(None), slice(None)), "l1")

    def _ordered(self, array: Matrix, batch: Sequence[Any], lines: slice, ks: slice) -> Matrix:
        return _window(array, batch, *((ks, lines) if self._k_first else (lines, ks)))

    def load_chunk(self, batch: Sequence[Any], lines: slice, k: Any) -> None:
        if self._is_resident:
            self._lines, self._k = lines, k
            return
        stop = k + self._schedule.k_l1
        window = self._ordered(
            self._array,
            batch,
            lines,
            slice(k, minimum(stop, self._depth) if self._array.is_nz else stop),
        )
        self._tile = load(window, "l1", buffers=self._schedule.l1_buffers, mutex=self._mutex)

    def load_slice(self, step: Any) -> Matrix:
        start, schedule = self._k + step, self._schedule
        stop = start + schedule.k_l0
        if self._is_resident:
            stop = minimum(minimum(stop, self._k + schedule.k_l1), self._depth)
        window = self._ordered(self._tile, [], self._lines, slice(start, stop))
        turned = window.T if self._k_first == (self._side == "a") else window
        return load(turned, f"l0{self._side}", buffers=schedule.l0_buffers, mutex=self._mutex)


def _store(product: Product, out: Matrix, place: Place, acc: Matrix) -> None:
    batch, rows, columns = place
    scale: Any = product.scale
    if isinstance(scale, SSAValue) and isinstance(scale.type, MemRefType):
        scale = Matrix.whole(cast(SSAValue, scale))[columns]
    store(
        _window(out, batch, *((columns, rows) if product.out_transposed else (rows, columns))),
        acc.T if product.out_transposed else acc,
        scale=scale,
        offset=product.offset or None,
        relu=product.relu,
        mode=product.mode,
        accumulate=product.accumulate,
    )


def _is_one(size: object) -> bool:
    return isinstance(size, int) and size == 1
