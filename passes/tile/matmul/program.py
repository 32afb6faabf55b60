"""Writes the tile program of a scheduled `ascend.matmul`."""

from collections.abc import Sequence
from typing import Literal, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import BlockArgument, SSAValue

from ....dialect.builder import (
    DataType,
    Matrix,
    alloc,
    load,
    loop,
    minimum,
    mmad,
    require,
    store,
    tracing,
)
from ....dialect.builder.scalars import Integer
from ....dialect.builder.trace import current
from ....dialect.epilogue import ConvertOp, EpilogueInput
from ....dialect.kernel import KernelFunction, shape_of
from ....dialect.matmul import MatmulOp
from ....dialect.schedule import CompleteSchedule, Pair
from ....dialect.target.elements import Element
from ....dialect.tile_map import MapOp
from ....dialect.tiles import StoreOp
from .orders import IndexRange, TilePosition, places
from .store_paths import ub_slots
from .workload import Workload


def write_tiles(matmul: MatmulOp, work: Workload, convert: ConvertOp | None) -> None:
    """Appends the tile program to the matmul's kernel. `convert` is its epilogue's, if any."""
    kernel, schedule = cast(func.FuncOp, matmul.parent_op()), matmul.pins.complete()
    with tracing(kernel, work.soc, matmul):
        a = _Operand("a", Matrix.whole(matmul.a, matmul.flatten("a")), work, schedule)
        b = _Operand("b", Matrix.whole(matmul.b, matmul.flatten("b")), work, schedule)
        out = Matrix.whole(matmul.out, matmul.flatten("out"))
        size = _dynamic_size(out)
        _require_one_dynamic_size(matmul, KernelFunction(kernel), size)
        sums = DataType(work.accumulator)
        for batch, rows, columns in places(work, schedule, size):
            if work.b.is_nz:  # Its rows are padded, so its edge is not that of the result.
                columns = IndexRange(columns.start, minimum(columns.stop, work.n))
            acc = alloc(
                schedule.tile, sums, buffers=schedule.accumulators, unit_flag=schedule.unit_flag
            )
            bias = matmul.bias and _window(Matrix.whole(matmul.bias), batch, 0, columns)
            for k in loop(0, work.k, schedule.k_l1):
                cast(SSAValue, k.term).name_hint = "k"
                a.load_chunk(batch, rows, k)
                b.load_chunk(batch, columns, k)
                for step in loop(0, minimum(schedule.k_l1, work.k - k), schedule.k_l0):
                    cast(SSAValue, step.term).name_hint = "slice"
                    first = (k == 0) & (step == 0)
                    mmad(acc, a.load_slice(step), b.load_slice(step), first=first, bias=bias)
            if work.vector:
                result = _mapped(matmul, work, acc, TilePosition(batch, rows, columns))
                store(_window(out, batch, rows, columns), result)
                continue
            staged = _tile_in_ub(work, schedule.tile, work.out) if schedule.through_ub else None
            spans = (columns, rows) if work.out_transposed else (rows, columns)
            scale = _scale(matmul, convert, columns)
            window = _window(out, batch, *spans)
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
    _name_position(matmul.out, is_transposed=work.out_transposed)
    if convert is not None:  # A remark on the scale belongs to the conversion's line.
        for op in kernel.walk():
            if isinstance(op, StoreOp):
                op.location = convert.location


def _name_position(out: SSAValue, *, is_transposed: bool) -> None:
    """Names where a tile starts in the result, for the emitted code."""
    names = ("row", "column") if is_transposed else ("column", "row")
    for op in (use.operation for use in out.uses):
        origin = op.origin if isinstance(op, StoreOp) else ()
        for index, name in zip(reversed(origin), names, strict=False):
            if isinstance(index, SSAValue) and not index.name_hint:
                index.name_hint = name


def _dynamic_size(array: Matrix) -> Integer:
    """The size of the array's axis that is known only at run time, or 0 if it has none."""
    return next((each for each in array.shape if not isinstance(each, int)), 0)


def _require_one_dynamic_size(matmul: MatmulOp, kernel: KernelFunction, size: Integer) -> None:
    """Has the launcher compare each operand's run-time size with `size`, which is that of `out`.

    Sizes that have one name in `ascend.dims` are equal already.
    """
    shapes = {cast(SSAValue, each.value): each.shape for each in kernel.parameters}

    def names_in(array: SSAValue) -> object:
        if array not in shapes:
            return array
        return sorted(each for each in shapes[array] if isinstance(each, str))

    arrays = (matmul.a, matmul.flatten("a")), (matmul.b, matmul.flatten("b")), (matmul.bias, None)
    inputs = ((each.value, each.flatten) for each in matmul.epilogue_inputs if each.axes)
    for array, flatten in (*arrays, *inputs):
        if array is None or DYNAMIC_INDEX not in shape_of(array):
            continue
        if (names_in(array), flatten) != (names_in(matmul.out), matmul.flatten("out")):
            require(_dynamic_size(Matrix.whole(array, flatten)) == size)


def _scale(
    matmul: MatmulOp, convert: ConvertOp | None, columns: IndexRange
) -> Matrix | SSAValue | float | None:
    """The conversion's scale as a store takes it: a number, a scalar, or a tile's columns."""
    scale = None if convert is None else convert.any_scale
    if not isinstance(scale, SSAValue):
        return scale
    given = matmul.inputs[cast(BlockArgument, scale).index - 1]
    return Matrix.whole(given)[slice(*columns)] if isinstance(given.type, MemRefType) else given


def _window(
    array: Matrix, batch: Sequence[Integer], rows: IndexRange | int, columns: IndexRange
) -> Matrix:
    """A tile's window of an array. An axis that is missing, or has one entry, is broadcast."""
    picks = [*[0] * len(array.axes), *batch, rows, columns][-len(array.axes) :]
    keys: list[slice | Integer] = []
    for pick, axis in zip(picks, array.axes, strict=True):
        is_single = isinstance(axis.stop, int) and axis.stop == 1
        keys.append(slice(*pick) if isinstance(pick, IndexRange) else 0 if is_single else pick)
    return array[tuple(keys)]


class _Operand:
    """One operand of the matmul. Its `lines` are the rows of A, or the columns of B."""

    def __init__(
        self, name: Literal["a", "b"], array: Matrix, work: Workload, schedule: CompleteSchedule
    ) -> None:
        self._name, self._depth, self._schedule = name, work.k, schedule
        self._side, extent = (work.a, work.m) if name == "a" else (work.b, work.n)
        self._array = array.nz if self._side.is_nz else array
        self._mutex = 0 if schedule.serial else None
        self._lines = IndexRange(0, extent)
        self._k: Integer = 0
        if schedule.resident == name:
            self._tile = load(self._part(self._array, [], self._lines, IndexRange(0, work.k)), "l1")

    def _part(
        self, array: Matrix, batch: Sequence[Integer], lines: IndexRange, ks: IndexRange
    ) -> Matrix:
        return _window(array, batch, *((lines, ks) if self._side.is_k_contiguous else (ks, lines)))

    def load_chunk(self, batch: Sequence[Integer], lines: IndexRange, k: Integer) -> None:
        """Loads a chunk of K from GM to L1. For a resident operand, only notes where it lies."""
        schedule = self._schedule
        if schedule.resident == self._name:
            self._lines, self._k = lines, k
            return
        stop = minimum(k + schedule.k_l1, self._depth) if self._side.is_nz else k + schedule.k_l1
        window = self._part(self._array, batch, lines, IndexRange(k, stop))
        self._tile = load(window, "l1", buffers=schedule.l1_buffers, mutex=self._mutex)
        self._lines = IndexRange(0, schedule.tile[self._name == "b"])

    def load_slice(self, step: Integer) -> Matrix:
        """Loads one multiply's slice of the chunk from L1 to L0."""
        start, schedule = self._k + step, self._schedule
        stop = start + schedule.k_l0
        if schedule.resident == self._name:
            stop = minimum(minimum(stop, self._k + schedule.k_l1), self._depth)
        window = self._part(self._tile, [], self._lines, IndexRange(start, stop))
        turned = window if self._side.is_k_contiguous == (self._name == "a") else window.T
        return load(turned, f"l0{self._name}", buffers=schedule.l0_buffers, mutex=self._mutex)


def _tile_in_ub(work: Workload, tile: Pair, element: Element) -> Matrix:
    return alloc(tile, DataType(element), "ub", buffers=ub_slots(work, tile))


def _mapped(matmul: MatmulOp, work: Workload, acc: Matrix, position: TilePosition) -> Matrix:
    """A tile in UB with the epilogue of the sums in `acc`."""
    tile = cast(Pair, acc.shape)
    # The inputs come first, so that they arrive while the cube is still at work.
    inputs = [_map_input(each, position, ub_slots(work, tile)) for each in matmul.epilogue_inputs]
    sums = _tile_in_ub(work, tile, work.accumulator)
    sums.base.name_hint = "sums_ub"
    store(sums, acc)
    result = _tile_in_ub(work, tile, work.out)
    current().append(MapOp([sums.base, *inputs], [result.base], matmul.epilogue.clone()))
    return result


def _map_input(given: EpilogueInput, position: TilePosition, slots: int) -> SSAValue:
    """A scalar, or a tile in UB with the part of an epilogue's input that a result tile needs."""
    if given.is_scalar:
        return given.value
    axes = given.axes
    if given.flatten is not None:
        axes = [axis if axis in axes else "0" for axis in "mn"]
    picks: dict[str, slice | Integer] = {f"b{at}": e for at, e in enumerate(position.batch)}
    picks |= {"0": 0, "m": slice(*position.rows), "n": slice(*position.columns)}
    *keys, last = (picks[axis] for axis in axes)
    last = last if isinstance(last, slice) else slice(last, last + 1)
    window = Matrix.whole(given.value, given.flatten)[(*keys, last)]
    is_turned = axes[-1] == "m" or "n" in axes[:-1]
    return load(window.T if is_turned else window, "ub", buffers=slots).base
