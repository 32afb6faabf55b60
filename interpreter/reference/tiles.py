"""Evaluates a tile program on plain arrays, with no layouts, addresses, registers or pipes."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Barrier, BrokenBarrierError, Lock
from typing import Any, cast

import numpy as np
from xdsl.dialects import memref
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Operation, SSAValue

from ...dialect import faults
from ...dialect.analysis.views import kept_axes, offsets_of, sizes_of
from ...dialect.arguments import Argument, constant_of
from ...dialect.assertions import CheckInBoundsOp
from ...dialect.diagnostics import Report
from ...dialect.kernel import KernelFunction
from ...dialect.ops import location_of
from ...dialect.target.hardware import CoreKind, Space
from ...dialect.target.quant import QuantMode, Scales
from ...dialect.tile_map import MapOp
from ...dialect.tiles import (
    AllocOp,
    BarrierOp,
    LoadOp,
    MmadOp,
    StoreOp,
    TileOp,
    TileWindow,
    flattened_at,
    tile_of,
)
from ..ir_driver import MAX_ITERATIONS, Closure, Program, Stop
from .cube import Epilogue, added, anything, converted, microscaled, multiply_add
from .enclosures import Enclosure, Numbers
from .vector import common_extent, evaluate_region


def is_tile_program(kernel: KernelFunction) -> bool:
    return any(isinstance(op, TileOp) for op in kernel.walk())


def evaluate_tiles(
    kernel: KernelFunction,
    arguments: Sequence[Numbers | int | float],
    sizes: Mapping[str, int],
    scales: Scales,
    report: Report,
) -> dict[int, Enclosure]:
    """What each written argument holds afterwards, by position. Floats come as float32.

    Needs a program that the lowering accepts.
    """
    values = [_Matrix(Enclosure.of(e)) if isinstance(e, np.ndarray) else e for e in arguments]
    turn, barrier = Lock(), Barrier(kernel.blocks)

    def wait_for_all() -> None:
        turn.release()
        try:
            barrier.wait()
        finally:
            turn.acquire()

    def run(block: int) -> None:
        try:
            with turn:
                program = _TileProgram(kernel, sizes, report, scales, wait_for_all)
                program.core = _Core(block)
                for parameter, value in zip(kernel.parameters, values, strict=True):
                    program.values[program.slot(parameter.value)] = value
                program.block(kernel.function.body.block)()
        except BrokenBarrierError:
            pass  # The block that broke it has the error.
        except BaseException:
            barrier.abort()
            raise

    # One block runs at a time. Threads only let a block pause at a barrier.
    has_barrier = any(isinstance(op, BarrierOp) for op in kernel.walk())
    try:
        with ThreadPoolExecutor(kernel.blocks) as threads:
            list((threads.map if has_barrier else map)(run, range(kernel.blocks)))
    except Stop as stop:
        report.add(location_of(stop.op), stop.problem)
    return {
        parameter.value.index: value.held
        for parameter, value in zip(kernel.parameters, values, strict=True)
        if isinstance(value, _Matrix) and parameter.is_written
    }


@dataclass
class _Core:
    block: int
    kind: CoreKind = CoreKind.AIC
    sub_block: int = 0
    ctrl: int = 0


@dataclass
class _Matrix:
    """An array, or a tile in the size that its last load, multiply or store gave it."""

    held: Enclosure
    is_own: bool = False
    """`held` is two arrays that nothing else refers to."""
    filled: tuple[int, int] | None = None
    """The part of a tile that stores have filled."""

    def for_reading(self) -> Enclosure:
        return self.held.corner(*self.filled) if self.filled else self.held

    def for_writing(self) -> Enclosure:
        if not self.is_own:
            self.held, self.is_own = self.held.with_planes(2).map(lambda e: e.copy("C")), True
        return self.held

    def replace(self, held: Enclosure) -> None:
        self.held, self.is_own, self.filled = held, False, None


@dataclass
class _View:
    """A subview. Like a NumPy slice, it ends at the edge of what it is taken of."""

    whole: "_Matrix | _View"
    key: tuple[slice | int, ...]
    shape: tuple[int, ...]
    """The sizes that the op asks for."""

    def for_reading(self) -> Enclosure:
        return self.whole.for_reading().map(lambda each: each[self.key])

    def for_writing(self) -> Enclosure:
        return self.whole.for_writing().map(lambda each: each[self.key])


_AFFINE_OPS = {"affine.apply": min, "affine.min": min, "affine.max": max}
"""What each makes of the results of its map, of which `affine.apply` has one."""


class _Outside(Exception):
    """An index lies outside its axis. In a proved kernel, it was loaded from an array."""


def _require_inside(indices: Sequence[int], shape: Sequence[int]) -> None:
    """0 on an empty axis counts as inside."""
    for index, size in zip(indices, shape, strict=True):
        if index and not 0 <= index < size:
            raise _Outside(f"an index is {index}, on an axis of size {size}")


def _from_origin(array: Numbers, origin: Sequence[int], is_nz: bool) -> Numbers:
    """The matrix from there to its edges. An array of one axis is a row."""
    *batch, row, column = origin if len(origin) > 1 else (0, 0, *origin)[-2:]
    _require_inside(batch, array.shape[: len(batch)])
    if 0 in array.shape[: len(batch)]:
        return np.empty((0, 0), array.dtype)
    matrix = np.atleast_2d(array[tuple(batch)])
    if is_nz:
        slabs, rows, width = matrix.shape
        matrix = matrix.transpose(1, 0, 2).reshape(rows, slabs * width)
    _require_inside((row, column), matrix.shape)
    return matrix[row:, column:]


def _filled(tile: SSAValue, rows: int, columns: int) -> tuple[int, int]:
    """A store's size. Along an axis that stores fill in parts, the tile's own."""
    users = (use.operation for use in tile.uses)
    stores = [op for op in users if isinstance(op, StoreOp) and op.dst is tile]
    in_parts = [
        any(constant_of(op.dst_window.origin[axis]) != 0 for op in stores) for axis in (0, 1)
    ]
    whole = tile_of(tile)
    return whole.rows if in_parts[0] else rows, whole.columns if in_parts[1] else columns


class _TileProgram(Program[_Core]):
    def __init__(
        self,
        kernel: KernelFunction,
        sizes: Mapping[str, int],
        report: Report,
        scales: Scales,
        wait_for_all: Callable[[], None],
    ) -> None:
        super().__init__(kernel, sizes, report, MAX_ITERATIONS)
        self._scales, self._wait_for_all = scales, wait_for_all

    def closure(self, op: Operation) -> Closure | None:
        actions: dict[type[Operation], Callable[[Any], None]] = {
            AllocOp: self._alloc,
            BarrierOp: lambda _: self._wait_for_all(),
            LoadOp: self._load,
            MapOp: self._map,
            MmadOp: self._mmad,
            StoreOp: self._store,
            memref.LoadOp: self._load_scalar,
            memref.SubviewOp: self._subview,
            memref.CastOp: self._cast,
            memref.DimOp: self._dim,
        }
        if action := actions.get(type(op)):

            def run() -> None:
                try:
                    action(op)
                except _Outside as error:
                    fix, note = CheckInBoundsOp.FIX, CheckInBoundsOp.NOTE
                    raise Stop(op, faults.OUT_OF_BOUNDS(str(error), fix, note=note)) from None

            return run
        if op.name in _AFFINE_OPS:
            return lambda: self._affine(op)
        return super().closure(op)

    def _value(self, argument: Argument | None) -> Any:
        return self.values[self.slot(argument)] if isinstance(argument, SSAValue) else argument

    def _extents(self, op: LoadOp | StoreOp | MapOp, rows: int, columns: int) -> tuple[int, int]:
        """`rows` and `columns`, cut shorter if the op says so."""
        pairs = (rows, op.rows), (columns, op.columns)
        limits = [size if own is None else self._value(own) for size, own in pairs]
        return max(0, min(rows, limits[0])), max(0, min(columns, limits[1]))

    def _window(
        self, window: TileWindow, *, writes: bool = False, is_nz: bool = False
    ) -> Enclosure:
        matrix, axis = self._value(window.base), window.flatten
        indices = window.rows_last([self._value(each) for each in window.origin])
        held: Enclosure = matrix.for_writing() if writes else matrix.for_reading()
        if axis is not None:
            held = held.map(lambda each: each.reshape(flattened_at(axis, each.shape)))
        if window.row_axis is not None:
            held = held.map(lambda each: each.transpose(window.rows_last(range(each.ndim))))
        return held.map(lambda each: _from_origin(each, indices, is_nz))

    def _load_scalar(self, op: memref.LoadOp) -> None:
        indices = tuple(map(self._value, op.indices))
        table = self._value(op.memref).for_reading().low
        _require_inside(indices, table.shape)
        self.values[self.slot(op.res)] = table[indices].item()

    def _subview(self, op: memref.SubviewOp) -> None:
        starts, sizes = ([*map(self._value, each(op))] for each in (offsets_of, sizes_of))
        _require_inside(starts, self._value(op.source).for_reading().low.shape)
        kept, steps = kept_axes(op), op.static_strides.get_values()
        key = tuple(
            slice(start, start + max(size, 0) * step, step) if axis in kept else start
            for axis, (start, size, step) in enumerate(zip(starts, sizes, steps, strict=True))
        )
        view = _View(self._value(op.source), key, tuple(sizes[axis] for axis in kept))
        self.values[self.slot(op.result)] = view

    def _cast(self, op: memref.CastOp) -> None:
        self.values[self.slot(op.dest)] = self._value(op.source)

    def _dim(self, op: memref.DimOp) -> None:
        array: _Matrix | _View = self._value(op.source)
        shape = array.shape if isinstance(array, _View) else array.held.low.shape
        self.values[self.slot(op.results[0])] = shape[self._value(op.index)]

    def _affine(self, op: Operation) -> None:
        map_, inputs = (
            cast(AffineMapAttr, op.properties["map"]).data,
            [*map(self._value, op.operands)],
        )
        results = map_.eval(inputs[: map_.num_dims], inputs[map_.num_dims :])
        self.values[self.slot(op.results[0])] = _AFFINE_OPS[op.name](results)

    def _alloc(self, op: AllocOp) -> None:
        shape, element = op.tile[:2], op.tile.element
        # Most tiles are loaded at once, so these bounds take no memory until they are written.
        held = anything(element).map(lambda each: np.broadcast_to(each, shape))
        self.values[self.slot(op.results[0])] = _Matrix(held)

    def _load(self, op: LoadOp) -> None:
        source, tile = self._window(op.src_window, is_nz=op.nz), op.dst
        source = source.map(np.transpose) if op.transposed else source
        part = source.corner(*self._extents(op, *tile_of(tile)[:2]))
        if scales := op.scales_window:
            k_axis = op.lines_and_depth((0, 1))[1]
            part = microscaled(part, self._window(scales).low, k_axis=k_axis)
        self._value(tile).replace(part.map(np.copy))

    def _map(self, op: MapOp) -> None:
        given = {each: self._value(each) for each in op.inputs}
        tiles = {key: e.for_reading() for key, e in given.items() if isinstance(e, _Matrix)}
        extent = common_extent(op.shape, [(tile_of(key)[:2], e.shape) for key, e in tiles.items()])
        extent = self._extents(op, *extent)
        inputs = [
            tiles[each].corner(*extent) if each in tiles else Enclosure.of(given[each])
            for each in op.inputs
        ]
        outputs = [*zip((tile_of(each).element for each in op.outputs), op.reductions, strict=True)]
        results = evaluate_region(op.body.block, inputs, outputs, extent)
        for tile, result in zip(op.outputs, results, strict=True):
            self._value(tile).replace(result)

    def _mmad(self, op: MmadOp) -> None:
        acc, (a, b) = self._value(op.acc), map(self._window, op.windows[1:3])
        element = tile_of(op.acc).element
        depth = min(a.shape[1], b.shape[0])
        left, right = a.corner(a.shape[0], depth), b.corner(depth, b.shape[1])
        shape = left.shape[0], right.shape[1]
        if not self._value(op.first):
            start = acc.held.corner(*shape)
        elif (bias := op.bias_window) is None:
            start = Enclosure.of(np.zeros((1, 1)))
        else:
            start = self._window(bias).corner(1, shape[1])
        acc.replace(multiply_add(start, left, right, element))

    def _store(self, op: StoreOp) -> None:
        source, target = self._window(op.src_window), self._window(op.dst_window, writes=True)
        target = target.map(np.transpose) if op.transposed else target
        rows, columns = self._extents(op, *map(min, source.shape, target.shape))
        if op.dst_window.is_tile:
            self._value(op.dst).filled = _filled(op.dst, rows, columns)
        if not rows or not columns:
            return
        source, target = source.corner(rows, columns), target.corner(rows, columns)
        element = op.dst_window.pointer.element
        if op.src_window.pointer.space is Space.L0C:
            scale = (
                self._window(op.scale_window).low[0, :columns]
                if op.per_column
                else self._value(op.scale)
            )
            mode, offset = cast(QuantMode, op.quant_mode), self._value(op.offset)
            epilogue = Epilogue(mode, scale, offset, op.relu, self._value(op.leaky_relu))
            source = converted(source, epilogue, element, self._scales)
        result = added(target, source, element) if op.accumulate else source
        target.low[...], target.high[...] = result.ends
