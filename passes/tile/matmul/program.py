"""Writes the tile program of a scheduled `ascend.matmul`."""

from collections.abc import Generator, Iterable, Mapping
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import BlockArgument, SSAValue

from ....dialect.analysis.views import subviews_to
from ....dialect.builder import (
    DataType,
    Matrix,
    alloc,
    load,
    loop,
    minimum,
    mmad,
    store,
    tracing,
)
from ....dialect.builder.scalars import Integer
from ....dialect.builder.trace import current
from ....dialect.epilogue import ConvertOp, EpilogueInput
from ....dialect.interface import PARTLY_WRITTEN, set_attribute
from ....dialect.matmul import MatmulOp
from ....dialect.matmul_layouts import GROUP, IndexedArray, Operand
from ....dialect.matmul_scales import scale_count
from ....dialect.schedule import CompleteSchedule, Pair
from ....dialect.target.elements import Element
from ....dialect.target.hardware import MX_PAIR
from ....dialect.tile_map import MapOp
from ....dialect.tiles import StoreOp
from ..positions import place_indices
from .orders import IndexRange, places
from .requirements import required_sizes
from .store_paths import ub_slots
from .workload import Workload

Picks = Mapping[str, Integer | IndexRange]
"""For each index, the entry or the range that a window takes."""


def write_tiles(matmul: MatmulOp, work: Workload, convert: ConvertOp | None) -> None:
    """Appends the tile program to the matmul's kernel. `convert` is its epilogue's, if any."""
    kernel, schedule = cast(func.FuncOp, matmul.parent_op()), matmul.pins.complete()
    with tracing(kernel, work.soc, matmul):
        a, b = _Operand(matmul, "a", work, schedule), _Operand(matmul, "b", work, schedule)
        sizes, sums = required_sizes(matmul, work), DataType(work.accumulator)
        out, depth = matmul.indexed("out"), sizes["k"]
        stride = work.scale_loads(schedule)[0] if work.is_mx else schedule.k_l1
        for position in places(matmul, work, schedule, sizes):
            if work.b.is_nz:  # Its rows are padded, so its edge is not that of the result.
                start, stop = position.columns
                position = position._replace(columns=IndexRange(start, minimum(stop, work.n)))
            picks = position.by_index
            acc = alloc(
                schedule.tile, sums, buffers=schedule.accumulators, unit_flag=schedule.unit_flag
            )
            bias = matmul.indexed_bias and _window(matmul.indexed_bias, picks)
            for k in _named_loop("k", depth, stride):
                a.load_scales(picks, k)
                b.load_scales(picks, k)
                for chunk in _chunks(minimum(stride, depth - k), stride, schedule.k_l1):
                    a.load_chunk(picks, k, chunk)
                    b.load_chunk(picks, k, chunk)
                    length = minimum(schedule.k_l1, depth - k - chunk)
                    for step in _named_loop("slice", length, schedule.k_l0):
                        first = (k == 0) & (chunk == 0) & (step == 0)
                        mmad(acc, a.load_slice(step), b.load_slice(step), first=first, bias=bias)
            if work.vector:
                store(_window(out, picks), _mapped(matmul, work, acc, picks))
                continue
            staged = _tile_in_ub(work, schedule.tile, work.out) if schedule.through_ub else None
            scale, window = _scale(matmul, convert, picks), _window(out, picks)
            store(
                staged or window,
                acc.T if work.out_transposed else acc,
                scale=scale,
                offset=convert.offset.value.data if convert and convert.offset else None,
                relu=convert is not None and convert.relu is not None,
                mode=convert.mode.data if convert and convert.mode is not None else None,
                accumulate=work.accumulates,
            )
            if staged:
                store(window, staged)
    _name_position(out)
    if matmul.groups is not None:
        set_attribute(cast(BlockArgument, subviews_to(matmul.out)[0]), PARTLY_WRITTEN, UnitAttr())
    if convert is not None:  # A remark on the scale belongs to the conversion's line.
        for op in kernel.walk():
            if isinstance(op, StoreOp):
                op.location = convert.location


def _named_loop(name: str, stop: Integer, step: int) -> Generator[Integer]:
    for index in loop(0, stop, step):
        cast(SSAValue, index.term).name_hint = name
        yield index


def _chunks(length: Integer, most: int, k_l1: int) -> Iterable[Integer]:
    """Where each load to L1 starts in a stretch of K. MX scales are loaded for several at once."""
    return _named_loop("chunk", length, k_l1) if most > k_l1 else [0]


def _name_position(out: IndexedArray) -> None:
    """Names where a tile starts in the result, for the emitted code."""
    for op in (use.operation for use in out.value.uses):
        origin = op.origin if isinstance(op, StoreOp) else ()
        for start, index in zip(reversed(origin), reversed(out.indices), strict=False):
            if isinstance(start, SSAValue) and not start.name_hint:
                start.name_hint = {"m": "row", "n": "column"}.get(index)


def _scale(
    matmul: MatmulOp, convert: ConvertOp | None, picks: Picks
) -> Matrix | SSAValue | float | None:
    """The conversion's scale as a store takes it: a number, a scalar, or a tile's columns."""
    scale = None if convert is None else convert.any_scale
    if not isinstance(scale, SSAValue):
        return scale
    given = matmul.epilogue_inputs[cast(BlockArgument, scale).index - 1]
    if given.is_scalar:
        return given.value
    if "n" in given.axes:
        return _window(IndexedArray.of_input(given), picks)
    return Matrix.whole(given.value)[picks[GROUP]]


def _window(array: IndexedArray, picks: Picks) -> Matrix:
    """The part of an array that `picks` take. It always has a range of the last axis."""
    whole = Matrix.whole(array.value, array.flatten)
    chosen = (0 if index == "0" else picks[index] for index in array.indices)
    *keys, last = (slice(*each) if isinstance(each, IndexRange) else each for each in chosen)
    last = last if isinstance(last, slice) else slice(last, last + 1)
    matrices = whole.nz if array.is_nz else whole.pair_major if array.is_pair_major else whole
    return matrices[(*keys, last)]


class _Operand:
    """One operand of the matmul. Its `lines` are the rows of A, or the columns of B."""

    def __init__(
        self, matmul: MatmulOp, name: Operand, work: Workload, schedule: CompleteSchedule
    ) -> None:
        array, self._scales = matmul.indexed(name), matmul.indexed_scales(name)
        self._scale_loads = work.scale_loads(schedule)
        self._name, self._array, self._depth, self._schedule = name, array, work.k, schedule
        self._index, extent = ("m", work.m) if name == "a" else ("n", work.n)
        self._mutex = 0 if schedule.serial else None
        self._lines: Integer | IndexRange = IndexRange(0, extent)
        # Where along K the chunk starts in the operand's tile in L1, and in that of its scales.
        self._k: Integer = 0
        self._k_in_scales: Integer = 0
        if schedule.resident == name:
            whole = {self._index: self._lines, "k": IndexRange(0, work.k)}
            self._tile = load(_window(array, whole), "l1")
            if self._scales:
                window = _window(self._scales, {**whole, "k": _scales_of(0, work.k)})
                self._scales_tile = load(window, "l1")

    def load_scales(self, picks: Picks, k: Integer) -> None:
        """Loads the MX scales of the chunks from `k` on, unless L1 has them all."""
        if self._scales and self._schedule.resident != self._name:
            depth, slots = self._scale_loads
            window = _window(self._scales, {**picks, "k": _scales_of(k, depth)})
            self._scales_tile = load(window, "l1", buffers=slots, mutex=self._mutex)

    def load_chunk(self, picks: Picks, scales_start: Integer, chunk: Integer) -> None:
        """Loads a chunk of K from GM to L1. For a resident operand, only notes where it lies."""
        schedule, k = self._schedule, scales_start + chunk
        if schedule.resident == self._name:
            self._lines, self._k, self._k_in_scales = picks[self._index], k, k
            return
        self._k_in_scales = chunk
        stop = minimum(k + schedule.k_l1, self._depth) if self._array.is_nz else k + schedule.k_l1
        window = _window(self._array, {**picks, "k": IndexRange(k, stop)})
        self._tile = load(window, "l1", buffers=schedule.l1_buffers, mutex=self._mutex)
        self._lines = IndexRange(0, schedule.tile[self._name == "b"])

    def load_slice(self, step: Integer) -> Matrix:
        """Loads one multiply's slice of the chunk from L1 to L0."""
        start, schedule = self._k + step, self._schedule
        stop = start + schedule.k_l0
        if schedule.resident == self._name:
            stop = minimum(minimum(stop, self._k + schedule.k_l1), self._depth)
        in_l1 = IndexedArray(self._tile.base, self._array.stored_order(self._index, "k"))
        window = _window(in_l1, {self._index: self._lines, "k": IndexRange(start, stop)})
        turned = window if in_l1.indices in (("m", "k"), ("k", "n")) else window.T
        scales = None
        if self._scales:
            columns = _scales_of(self._k_in_scales + step, schedule.k_l0)
            in_l1 = IndexedArray(self._scales_tile.base, (self._index, "k"))
            scales = _window(in_l1, {self._index: self._lines, "k": columns})
        memory, slots = f"l0{self._name}", schedule.l0_buffers
        return load(turned, memory, buffers=slots, mutex=self._mutex, scales=scales)


def _scales_of(k: Integer, depth: int) -> IndexRange:
    """The columns of scales for `depth` elements from `k` on."""
    start = k // MX_PAIR * 2
    return IndexRange(start, start + scale_count(depth))


def _tile_in_ub(work: Workload, tile: Pair, element: Element) -> Matrix:
    return alloc(tile, DataType(element), "ub", buffers=ub_slots(work, tile))


def _mapped(matmul: MatmulOp, work: Workload, acc: Matrix, picks: Picks) -> Matrix:
    """A tile in UB with the epilogue of the sums in `acc`."""
    tile = cast(Pair, acc.shape)
    # The inputs come first, so that they arrive while the cube is still at work.
    inputs = [_map_input(each, picks, ub_slots(work, tile)) for each in matmul.epilogue_inputs]
    sums = _tile_in_ub(work, tile, work.accumulator)
    sums.base.name_hint = "sums_ub"
    store(sums, acc)
    result = _tile_in_ub(work, tile, work.out)
    op = MapOp([sums.base, *inputs], [result.base], matmul.epilogue.clone())
    origin = {name: e.start if isinstance(e, IndexRange) else e for name, e in picks.items()}
    place_indices(op, "m", "n", origin)
    current().append(op)
    return result


def _map_input(given: EpilogueInput, picks: Picks, slots: int) -> SSAValue:
    """A scalar, or a tile in UB with the part of an epilogue's input that a result tile needs."""
    if given.is_scalar:
        return given.value
    array = IndexedArray.of_input(given)
    window, is_turned = _window(array, picks), array.stored_order("m", "n") == ("n", "m")
    return load(window.T if is_turned else window, "ub", buffers=slots).base
