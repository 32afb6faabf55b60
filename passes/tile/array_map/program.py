"""Writes the tile program of an `ascend.map`."""

import math
from collections.abc import Generator, Mapping, Sequence
from contextlib import nullcontext
from functools import reduce
from operator import and_
from typing import cast

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f32, i32
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ....dialect import faults
from ....dialect.array_map import UNIT, ArrayMapOp, ReduceOp
from ....dialect.builder import loop, minimum, require, tracing, when
from ....dialect.builder.allocation import allocate
from ....dialect.builder.control import Grid
from ....dialect.builder.scalars import Integer, argument_of, value_of
from ....dialect.builder.trace import current
from ....dialect.diagnostics import Problem, refuse
from ....dialect.epilogue import EpilogueInput, YieldOp
from ....dialect.kernel import KernelFunction
from ....dialect.ops import location_of
from ....dialect.target.elements import Element
from ....dialect.tile_map import MapOp, lane_type_of
from ....dialect.tiles import Index, LoadOp, StoreOp, tile_of
from ..positions import place_indices
from .sizes import checked_sizes
from .stages import Result, Stage, TileAxes, element_in, widen_reductions
from .tiling import BUFFERS, Tiling, best_tiling

_JOINS: dict[str, tuple[type[Operation], type[Operation]]] = {
    "sum": (arith.AddfOp, arith.AddiOp),
    "max": (arith.MaximumfOp, arith.MaxSIOp),
    "min": (arith.MinimumfOp, arith.MinSIOp),
}
_IDENTITIES = {"sum": (0.0, 0), "max": (-math.inf, -(2**31)), "min": (math.inf, 2**31 - 1)}
"""As in `_JOINS`, that of f32 and that of i32."""


def write_map_tiles(op: ArrayMapOp) -> None:
    """Appends the tile program to the map's kernel."""
    kernel = KernelFunction(cast(func.FuncOp, op.parent_op()))
    widen_reductions(op)
    with tracing(kernel.function, kernel.soc, op):
        sizes = checked_sizes(op)
        known = {name: size if isinstance(size, int) else None for name, size in sizes.items()}
        if (tiling := best_tiling(op, known, kernel.soc)) is None:
            raise refuse(location_of(op), _no_tiling(op))
        _Program(op, sizes, tiling).write()


def _no_tiling(op: ArrayMapOp) -> Problem:
    arrays = (each for each in op.indexed_operands if not each.is_scalar)
    if any(element_in(each) is Element.INT4 for each in arrays):
        message = f"a copy moves {Element.INT4} in whole bytes, which no tile of this map allows"
        fix = "end all operands that have its last index with that index, and make its size even"
        return faults.NOT_MODELLED(message, fix)
    message = "the operands of this map do not fit UB, even with one element in a tile"
    return faults.CAPACITY(message, "split it into several maps")


class _Program:
    def __init__(self, op: ArrayMapOp, sizes: Mapping[str, Integer], tiling: Tiling) -> None:
        self._op, self._sizes, self._tiling = op, sizes, tiling
        self._inputs = dict(zip(op.body.block.args, op.inputs, strict=True))
        self._origin: dict[str, Integer] = {}
        """Where the current tile starts, along each index that has one yet."""
        self._tiles: dict[SSAValue, SSAValue] = {}
        """The tile that holds each value of the region, or the scalar that it is."""

    def write(self) -> None:
        tiling, sizes = self._tiling, self._sizes
        reads = [each for stage in tiling.stages for each in stage.reads]
        for array in (e for e in self._op.indexed_operands if e.axes):
            if element_in(array) is Element.INT4 and not isinstance(sizes[array.axes[-1]], int):
                require(sizes[array.axes[-1]] % 2 == 0, "the rows of an i4 array are whole bytes")
        is_whole = {
            name: isinstance(e, int) and e <= tiling.step(name) for name, e in sizes.items()
        }
        self._origin = {UNIT: 0} | {name: 0 for name in sizes if is_whole[name]}
        self._load(reads, buffers=1)
        dealt = [
            name for name in sizes if not (is_whole[name] or (tiling.is_chunked and name == "n"))
        ]
        for _ in self._each_tile(dealt):
            self._load(reads)
            for stage in tiling.stages:
                if tiling.is_chunked and stage.axes.column:
                    self._run_in_chunks(stage)
                else:
                    self._run(stage)

    def _each_tile(self, indices: list[str]) -> Generator[None]:
        """The blocks take the tiles in turn, in the order in which an output holds them."""
        order = max((each.axes for each in self._op.outputs), key=len)
        indices = sorted(indices, key=lambda each: order.index(each) if each in order else -1)
        counts = [self._sizes[each] for each in indices] or [1]
        for origin in Grid.over(counts, [*map(self._tiling.step, indices)] or [1]).each():
            for name, start in zip(indices, origin, strict=False):
                self._start(name, start)
            yield

    def _start(self, index: str, start: Integer) -> None:
        axes = self._tiling.axes
        hint = {axes.row: "row", axes.column: "column"}.get(index, index)
        self._origin[index] = start
        value_of(start, hint)

    def _extents(self, axes: TileAxes) -> tuple[Index, Index]:
        """The real rows and columns of the current tile."""
        rows, columns = (
            minimum(step, self._sizes[name] - self._origin[name]) if name and step > 1 else 1
            for name, step in zip(axes, self._tiling.shape(axes), strict=True)
        )
        return argument_of(rows), argument_of(columns)

    def _allocate(self, name: str, axes: TileAxes, element: Element, buffers: int = 1) -> SSAValue:
        return allocate(name, self._tiling.shape(axes), element, "ub", buffers=buffers)

    def _copy(self, tile: SSAValue, array: EpilogueInput, *, is_load: bool) -> None:
        """Loads the current tile of an array, or stores it."""
        axes, names = self._tiling.axes.among(array.axes), list(array.axes)
        row, column = (
            name if size > 1 else None for name, size in zip(axes, tile_of(tile)[:2], strict=True)
        )
        # A window's columns are the array's last axis. Otherwise, the tile is one row or column.
        is_turned = bool(names) and (names[-1] == row or column not in (None, names[-1]))
        down = column if is_turned else row
        origin = [argument_of(self._origin[each]) for each in names] or [0, 0]
        rows, columns = self._extents(axes)
        op = LoadOp(tile, array.value, origin) if is_load else StoreOp(array.value, tile, origin)
        op.rows, op.columns, op.flatten = rows, columns, None if names else 0
        op.transposed = is_turned or None
        op.row_axis = names.index(down) if down and down != names[-2] else None
        current().append(op)

    def _load(self, values: Sequence[SSAValue], buffers: int = BUFFERS) -> None:
        """Loads each input among the values that is not in UB yet, if its place is known."""
        for value in values:
            array = self._inputs.get(cast(BlockArgument, value))
            if array is None or value in self._tiles or not self._origin.keys() >= {*array.axes}:
                continue
            self._tiles[value] = array.value
            if not array.is_scalar:
                name, axes = _name_of(array), self._tiling.axes.among(array.axes)
                self._tiles[value] = self._allocate(name, axes, element_in(array), buffers)
                self._copy(self._tiles[value], array, is_load=True)

    def _store(self, tile: SSAValue, output: EpilogueInput) -> None:
        """Only the first of the tiles along an index stores an output that lacks the index."""
        starts = (start for name, start in self._origin.items() if name not in output.axes)
        is_first = [start == 0 for start in starts if not isinstance(start, int)]
        with when(reduce(and_, is_first)) if is_first else nullcontext():
            self._copy(tile, output, is_load=False)

    def _run(self, stage: Stage) -> None:
        """Computes a stage for the current tile, and stores its outputs."""
        given = [self._held_as(each, stage.axes) for each in stage.results]
        tiles = [
            e or self._tile_for(each, stage.axes)
            for each, e in zip(stage.results, given, strict=True)
        ]
        computed = [
            (e, tile) for e, tile, held in zip(stage.results, tiles, given, strict=True) if not held
        ]
        if stage.filler:
            computed.append((stage.filler, self._tile_for(stage.filler, stage.axes)))
        if computed:
            self._compute(stage, computed)
        for result, tile in zip(stage.results, tiles, strict=True):
            if result.output:
                self._store(tile, result.output)
            else:
                self._tiles[result.value] = tile

    def _held_as(self, result: Result, axes: TileAxes) -> SSAValue | None:
        """A tile that holds an output already, as that of a transposed input does."""
        tile = self._tiles.get(result.value)
        if tile is None or tile in self._op.input_values:
            return None
        return tile if tile_of(tile)[:3] == (*self._tiling.shape(axes), result.element) else None

    def _tile_for(self, result: Result, axes: TileAxes) -> SSAValue:
        if result.output:
            return self._allocate(_name_of(result.output), axes, result.element, BUFFERS)
        kind = result.reduction.kind.data if result.reduction else "value"
        axes = axes._replace(column=None) if result.reduction else axes
        return self._allocate(result.value.name_hint or f"row_{kind}", axes, result.element)

    def _compute(self, stage: Stage, results: Sequence[tuple[Result, SSAValue]]) -> None:
        inputs = [self._tiles[each] for each in stage.reads]
        block = Block(arg_types=[each.type for each in stage.reads])
        copies = dict[SSAValue, SSAValue](zip(stage.reads, block.args, strict=True))
        for value, copy in copies.items():
            copy.name_hint = value.name_hint
        block.add_ops(each.clone(copies) for each in stage.ops)
        block.add_op(YieldOp(*(copies[each.yielded] for each, _ in results)))
        kinds = [each.reduction.kind.data if each.reduction else "" for each, _ in results]
        op = MapOp(inputs, [tile for _, tile in results], block, reductions=kinds)
        place_indices(op, *stage.axes, self._origin)
        self._append(op, stage.axes)

    def _append(self, op: MapOp, axes: TileAxes) -> None:
        op.rows, op.columns = self._extents(axes)
        current().append(op)

    def _run_in_chunks(self, stage: Stage) -> None:
        """Runs a stage on each chunk of the row, and joins the chunks' reductions."""
        per_row = stage.axes._replace(column=None)
        totals = {e.reduction: self._tile_for(e, stage.axes) for e in stage.results if e.reduction}
        if totals:
            self._append(_started(totals), per_row)
        outside = dict(self._tiles)
        for start in loop(0, self._sizes["n"], self._tiling.columns):
            self._start("n", start)
            self._load(stage.reads)
            self._run(stage)
            if totals:
                parts = [self._tiles[each.result] for each in totals]
                for part, total in zip(parts, totals.values(), strict=True):
                    part.name_hint = f"{total.name_hint}_part"
                self._append(_joined(totals, parts), per_row)
        del self._origin["n"]
        self._tiles = outside | {each.result: tile for each, tile in totals.items()}


def _name_of(array: EpilogueInput) -> str:
    return f"{array.value.name_hint or 'tile'}_ub"


def _started(totals: Mapping[ReduceOp, SSAValue]) -> MapOp:
    """A map that fills each total with the identity of its reduction."""
    constants: list[arith.ConstantOp] = []
    for each in totals:
        real, whole = _IDENTITIES[each.kind.data]
        is_float = each.result.type == f32
        value = FloatAttr(real, f32) if is_float else IntegerAttr(whole, i32)
        constants.append(arith.ConstantOp(value))
    return MapOp(
        [], [*totals.values()], Block([*constants, YieldOp(*(e.result for e in constants))])
    )


def _joined(totals: Mapping[ReduceOp, SSAValue], parts: Sequence[SSAValue]) -> MapOp:
    """A map that joins each total with its part, in place."""
    inputs = [*totals.values(), *parts]
    block = Block(arg_types=[*map(lane_type_of, inputs)])
    for each, total, part in zip(totals, block.args, block.args[len(parts) :], strict=False):
        join = _JOINS[each.kind.data][total.type != f32]
        block.add_op(join.create(operands=[total, part], result_types=[total.type]))
    block.add_op(YieldOp(*(each.results[0] for each in block.ops)))
    return MapOp(inputs, [*totals.values()], block)
