"""Writes the tile program of a scheduled `ascend.matmul`."""

from collections.abc import Generator, Iterable, Mapping
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import BlockArgument, Region, SSAValue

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
from ....dialect.builder.tiles import barrier
from ....dialect.builder.trace import current
from ....dialect.epilogue import ConvertOp, EpilogueInput
from ....dialect.interface import PARTLY_WRITTEN, set_attribute
from ....dialect.matmul import MatmulOp
from ....dialect.matmul.layouts import GROUP, IndexedArray, Operand
from ....dialect.matmul.scales import scale_count
from ....dialect.schedule import CompleteSchedule, Pair
from ....dialect.target.elements import Element
from ....dialect.target.hardware import MX_PAIR
from ....dialect.tile_map import MapOp
from ....dialect.tiles import StoreOp
from ..positions import place_indices
from .orders import IndexRange, places, places_by_rows
from .partial_sums import partial_sums_type, reducing_epilogue
from .requirements import required_sizes
from .store_paths import reduction_tile, ub_slots
from .workload import Workload, reduction_of
from .workspace import add_temporary

Picks = Mapping[str, Integer | IndexRange]
"""For each index, the entry or the range that a window takes."""


def write_tiles(matmul: MatmulOp, work: Workload, convert: ConvertOp | None) -> None:
    """Appends the tile program to the matmul's kernel. `convert` is its epilogue's, if any."""
    schedule, partial_sums = matmul.pins.complete(), None
    if (slices := work.slices_of(schedule.slices)) > 1:
        dtype = partial_sums_type(matmul, slices)
        partial_sums = add_temporary(cast(func.FuncOp, matmul.parent_op()), "partial_sums", dtype)
    with tracing(kernel := cast(func.FuncOp, matmul.parent_op()), work.soc, matmul):
        if partial_sums:
            _write_split(matmul, work, schedule, partial_sums)
        else:
            _write_whole(matmul, work, schedule, convert)
    _name_position(matmul.indexed("out"))
    if matmul.groups is not None:
        set_attribute(cast(BlockArgument, subviews_to(matmul.out)[0]), PARTLY_WRITTEN, UnitAttr())
    if convert is not None:  # A remark on the scale belongs to the conversion's line.
        for op in kernel.walk():
            if isinstance(op, StoreOp):
                op.location = convert.location


def _write_whole(
    matmul: MatmulOp, work: Workload, schedule: CompleteSchedule, convert: ConvertOp | None
) -> None:
    """Each core sums all of K for its tiles, and finishes them."""
    operands, out = _operands(matmul, work, schedule), matmul.indexed("out")
    sizes = required_sizes(matmul, work)
    for picks in _tiles(matmul, work, schedule, sizes):
        acc = _accumulator(work, schedule)
        bias = matmul.indexed_bias and _window(matmul.indexed_bias, picks)
        _multiply(acc, operands, picks, sizes["k"], work, schedule, bias)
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


def _write_split(
    matmul: MatmulOp, work: Workload, schedule: CompleteSchedule, partial_sums: SSAValue
) -> None:
    """Each cube core stores the sums of a slice of K. After a barrier, vector cores add them."""
    cube = work.on_the_cube(schedule.slices)
    *_, (index, slices) = cube.batch_sizes.items()
    sizes = required_sizes(matmul, work)
    partial = IndexedArray(partial_sums, (*cube.batch_sizes, "m", "n"))
    for picks in _tiles(matmul, cube, schedule, sizes | {index: slices}):
        start = cast(Integer, picks[index]) * cube.k
        depth = cube.k if slices * cube.k == work.k else minimum(cube.k, work.k - start)
        acc = _accumulator(cube, schedule)
        operands = _operands(matmul, cube, schedule, IndexRange(start, start + depth))
        _multiply(acc, operands, picks, depth, cube, schedule)
        store(_window(partial, picks), acc)
    barrier()
    reduction = reduction_of(matmul, work, slices)
    tile = reduction_tile(reduction, schedule.cores)
    for position in places_by_rows(work, schedule, sizes, tile):
        picks, slots = position.by_index, ub_slots(reduction, tile)
        epilogue, given = reducing_epilogue(matmul, slices)
        windows = (_window(partial, picks | {index: each}) for each in range(slices))
        inputs = [load(each, "ub", buffers=slots).base for each in windows]
        inputs += (_map_input(each, picks, slots) for each in given)
        result = _map(reduction, tile, inputs, epilogue, picks)
        store(_window(matmul.indexed("out"), picks), result)


def _tiles(
    matmul: MatmulOp, work: Workload, schedule: CompleteSchedule, sizes: Mapping[str, Integer]
) -> Generator[Picks]:
    for position in places(matmul, work, schedule, sizes):
        if work.b.is_nz:  # Its rows are padded, so its edge is not that of the result.
            start, stop = position.columns
            position = position._replace(columns=IndexRange(start, minimum(stop, work.n)))
        yield position.by_index


def _accumulator(work: Workload, schedule: CompleteSchedule) -> Matrix:
    sums = DataType(work.accumulator)
    return alloc(schedule.tile, sums, buffers=schedule.accumulators, unit_flag=schedule.unit_flag)


def _operands(
    matmul: MatmulOp, work: Workload, schedule: CompleteSchedule, part: IndexRange | None = None
) -> "tuple[_Operand, _Operand]":
    return _Operand(matmul, "a", work, schedule, part), _Operand(matmul, "b", work, schedule, part)


def _multiply(
    acc: Matrix,
    operands: "tuple[_Operand, _Operand]",
    picks: Picks,
    depth: Integer,
    work: Workload,
    schedule: CompleteSchedule,
    bias: Matrix | None = None,
) -> None:
    """Writes the loops that sum `depth` elements of K into an accumulator."""
    a, b = operands
    stride = work.long_loads(schedule)[0] if work.is_mx or a.loads_ahead else schedule.k_l1
    for k in _named_loop("k", depth, stride):
        a.load_ahead(picks, k)
        b.load_ahead(picks, k)
        for chunk in _chunks(minimum(stride, depth - k), stride, schedule.k_l1):
            a.load_chunk(picks, k, chunk)
            b.load_chunk(picks, k, chunk)
            length = minimum(schedule.k_l1, depth - k - chunk)
            for step in _named_loop("slice", length, schedule.k_l0):
                first = (k == 0) & (chunk == 0) & (step == 0)
                mmad(acc, a.load_slice(step), b.load_slice(step), first=first, bias=bias)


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
    """One operand of the matmul. Its `lines` are the rows of A, or the columns of B.

    With a split K, it is only the `part` along K, from whose start all other positions count.
    """

    def __init__(
        self,
        matmul: MatmulOp,
        name: Operand,
        work: Workload,
        schedule: CompleteSchedule,
        part: IndexRange | None,
    ) -> None:
        array, self._scales = matmul.indexed(name), matmul.indexed_scales(name)
        self._long_loads = work.long_loads(schedule)
        self._name, self._array, self._depth, self._schedule = name, array, work.k, schedule
        self._is_part, (self._start, self._stop) = part is not None, part or (0, work.k)
        self._index, extent = ("m", work.m) if name == "a" else ("n", work.n)
        self._mutex = 0 if schedule.serial else None
        self._lines: Integer | IndexRange = IndexRange(0, extent)
        is_long = name == "a" and self._long_loads[0] > schedule.k_l1
        self.loads_ahead = is_long and schedule.k_l1_a is not None
        """Whether one load to L1 takes several chunks."""
        # Where along K the chunk starts in the operand's tile in L1, and in that of its scales.
        self._k: Integer = 0
        self._k_in_scales: Integer = 0
        if schedule.resident == name:
            whole = {self._index: self._lines, "k": IndexRange(0, work.k)}
            self._tile = load(_window(array, whole), "l1")
            if self._scales:
                window = _window(self._scales, {**whole, "k": _scales_of(0, work.k)})
                self._scales_tile = load(window, "l1")

    def load_ahead(self, picks: Picks, k: Integer) -> None:
        """Loads what serves several chunks from `k` on: the MX scales, or the operand itself."""
        depth, slots = self._long_loads
        if self.loads_ahead:
            self._load(picks, k, depth, slots)
        elif self._scales and self._schedule.resident != self._name:
            window = _window(self._scales, {**picks, "k": _scales_of(self._start + k, depth)})
            self._scales_tile = load(window, "l1", buffers=slots, mutex=self._mutex)

    def load_chunk(self, picks: Picks, k: Integer, chunk: Integer) -> None:
        """Loads the chunk at `k + chunk` from GM to L1. If L1 has it, only notes where it lies."""
        schedule = self._schedule
        if schedule.resident == self._name:
            self._lines, self._k = picks[self._index], k + chunk
            self._k_in_scales = self._k
        elif self.loads_ahead:
            self._k = chunk
        else:
            self._k_in_scales = chunk
            self._load(picks, k + chunk, schedule.k_l1, schedule.l1_buffers)

    def _load(self, picks: Picks, k: Integer, depth: int, slots: int) -> None:
        start = self._start + k if self._is_part else k
        # The array's edge ends a load too, but not before the padding of Nz or the next part.
        may_overrun = self._array.is_nz or (self._is_part and self._depth % depth)
        stop = minimum(start + depth, self._stop) if may_overrun else start + depth
        window = _window(self._array, {**picks, "k": IndexRange(start, stop)})
        self._tile = load(window, "l1", buffers=slots, mutex=self._mutex)
        self._lines = IndexRange(0, self._schedule.tile[self._name == "b"])

    def load_slice(self, step: Integer) -> Matrix:
        """Loads one multiply's slice of the chunk from L1 to L0."""
        start, schedule = self._k + step, self._schedule
        stop = start + schedule.k_l0
        if schedule.resident == self._name:
            stop = minimum(minimum(stop, self._k + schedule.k_l1), self._depth)
        elif self.loads_ahead and schedule.k_l1 % schedule.k_l0:
            stop = minimum(stop, self._k + schedule.k_l1)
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
    return _map(work, tile, [sums.base, *inputs], matmul.epilogue.clone(), picks)


def _map(
    work: Workload, tile: Pair, inputs: list[SSAValue], epilogue: Region, picks: Picks
) -> Matrix:
    """A tile in UB with the result of an epilogue on the vector cores."""
    result = _tile_in_ub(work, tile, work.out)
    op = MapOp(inputs, [result.base], epilogue)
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
