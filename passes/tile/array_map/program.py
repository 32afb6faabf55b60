"""Writes the tile program of an `ascend.map`."""

import math
from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import replace
from typing import cast

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f32, i32
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ....dialect import faults
from ....dialect.array_map import UNIT, ArrayMapOp, ReduceOp
from ....dialect.builder import Index, loop, minimum, tracing
from ....dialect.builder.allocation import allocate
from ....dialect.builder.control import Grid
from ....dialect.builder.scalars import Integer, argument_of, is_same, value_of
from ....dialect.builder.trace import current
from ....dialect.diagnostics import Problem, refuse
from ....dialect.epilogue import EpilogueInput, YieldOp
from ....dialect.kernel import KernelFunction
from ....dialect.ops import location_of
from ....dialect.target.elements import Element
from ....dialect.tile_map import MapOp, lane_type_of
from ....dialect.tiles import LoadOp, StoreOp, tile_of
from ..positions import place_indices
from ..requirements import require_short_pitch
from .parts import parts_of
from .sizes import checked_sizes
from .stages import Result, Stage, TileAxes, element_in
from .tiling import BUFFERS, Tiling, best_tiling

_TURN = 13
"""By how many blocks each grid starts later than the last. It spreads small grids evenly."""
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
    with tracing(kernel.function, kernel.soc, op):
        sizes = checked_sizes(op)
        known = {name: size if isinstance(size, int) else None for name, size in sizes.items()}
        for part, own in parts_of(op, known):
            if (tiling := best_tiling(part, own, kernel.soc)) is None:
                raise refuse(location_of(op), _no_tiling(part))
            _Program(part, {name: own[name] or sizes[name] for name in sizes}, tiling).write()
            part.erase()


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
        self._extent: dict[str | None, SSAValue | int] = {}
        self._tiles: dict[SSAValue, SSAValue] = {}
        """The tile that holds each value of the region, or the scalar that it is."""

    def write(self) -> None:
        tiling, sizes = self._tiling, self._sizes
        reads = [each for stage in tiling.stages for each in stage.reads]
        for name, size in {**sizes, UNIT: 1}.items():
            if isinstance(size, int) and size <= tiling.step(name):
                self._start(name, 0)
        loaded = (array for value, array in self._inputs.items() if value in reads)
        for array, names in (*loaded, *self._op.outputs):
            for at, name in enumerate(names):
                if tiling.step(name) > 1:
                    require_short_pitch(array, at)
        self._load(reads, buffers=1)  # What all tiles share.
        chunked = {"n"} if tiling.is_chunked else set[str]()
        for _ in self._each_tile(sizes.keys() - self._origin.keys() - chunked):
            self._load(reads)
            for stage in tiling.stages:
                if tiling.is_looped(stage):
                    self._run_in_chunks(stage)
                else:
                    self._run(stage)

    def _each_tile(self, indices: Collection[str]) -> Generator[None]:
        """The blocks take the tiles in turn, in the order in which an output holds them."""
        order = [*max((each.axes for each in self._op.outputs), key=len), *self._sizes]
        names = [name for name in dict.fromkeys(order) if name in indices]
        dynamic = [name for name in names if not isinstance(self._sizes[name], int)]
        # A grid of two run-time counts would divide by one, which makes proofs slow or fail.
        outer = sorted(dynamic, key=lambda name: name == self._tiling.axes.row)[:-1]
        inner = [name for name in names if name not in outer]
        extents, steps = [self._sizes[e] for e in inner], [*map(self._tiling.step, inner)]
        for turn in self._each_entry(outer):
            for origin in replace(Grid.over(extents or 1, steps or 1), turn=turn).each():
                for name, start in zip(inner, origin, strict=False):
                    self._start(name, start)
                yield

    def _each_entry(self, indices: Sequence[str], turn: Integer = 0) -> Generator[Integer]:
        """Loops that every block runs in full. They give the `turn` for the grid inside them."""
        if not indices:
            yield turn
            return
        (name, *inner), step = indices, self._tiling.step(indices[0])
        for count in loop(0, (self._sizes[name] + (step - 1)) // step, 1):
            self._start(name, count * step)
            yield from self._each_entry(inner, (count + turn) * _TURN)

    def _start(self, index: str, start: Integer) -> None:
        """Notes where the current tile starts along an index, and so how far it goes."""
        axes, step = self._tiling.axes, self._tiling.step(index)
        hint = {axes.row: "row", axes.column: "column"}.get(index, index)
        if not isinstance(start, int):
            start = Index(value_of(start, hint))
        self._origin[index] = start
        if step > 1:
            extent = minimum(step, self._sizes[index] - start)
            self._extent[index] = (
                extent if isinstance(extent, int) else value_of(extent, f"{hint}s")
            )

    def _extents(self, axes: TileAxes) -> tuple[SSAValue | int, SSAValue | int]:
        """The real rows and columns of the current tile."""
        return self._extent.get(axes.row, 1), self._extent.get(axes.column, 1)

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
            self._append(self._map_of(stage, computed), stage.axes)
        for result, tile in zip(stage.results, tiles, strict=True):
            if result.output:
                self._copy(tile, result.output, is_load=False)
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
        axes = axes.reduced if result.reduction else axes
        return self._allocate(result.value.name_hint or f"row_{kind}", axes, result.element)

    def _map_of(self, stage: Stage, results: Sequence[tuple[Result, SSAValue]]) -> MapOp:
        """The map that computes a stage for the current tile. It has yet to be appended."""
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
        return op

    def _append(self, op: MapOp, axes: TileAxes) -> None:
        op.rows, op.columns = self._extents(axes)
        current().append(op)

    def _run_in_chunks(self, stage: Stage) -> None:
        """Runs a stage on each chunk of the row, and joins the chunks' reductions."""
        totals = {e.reduction: self._tile_for(e, stage.axes) for e in stage.results if e.reduction}
        if totals:
            self._append(_started(totals), stage.axes.reduced)
        outside = self._tiles
        for starts in self._each_group_of_chunks(self._tiling.unrolling(stage)):
            parts: list[MapOp] = []
            for start in starts:
                self._tiles = dict(outside)
                self._start("n", start)
                self._load(stage.reads)
                parts.append(self._run_chunk(stage, totals))
            if totals:
                self._append(_joined(totals, parts), stage.axes.reduced)
            for part in parts:
                part.erase()
        del self._origin["n"]
        self._tiles = outside | {each.result: tile for each, tile in totals.items()}

    def _each_group_of_chunks(self, count: int) -> Generator[Sequence[Integer]]:
        """Loops over the row, `count` chunks at a time and then singly. Gives their starts."""
        length, step = self._sizes["n"], self._tiling.step("n")
        group = count * step
        grouped = length // group * group if count > 1 else 0
        if not is_same(grouped, 0):
            for start in loop(0, grouped, group):
                yield [start + offset for offset in range(0, group, step)]
        if not is_same(grouped, length):
            for start in loop(grouped, length, step):
                yield [start]

    def _run_chunk(self, stage: Stage, totals: Mapping[ReduceOp, SSAValue]) -> MapOp:
        """Returns a map, not in the kernel, that yields the chunk's part of each total."""
        if self._tiling.accumulates(stage):  # The chunk is one entry, so there is none to reduce.
            return self._map_of(stage, [*zip(stage.results, totals.values(), strict=True)])
        self._run(stage)
        parts = [self._tiles[each.result] for each in totals]
        for part, total in zip(parts, totals.values(), strict=True):
            part.name_hint = f"{total.name_hint}_part"
        block = Block(arg_types=[*map(lane_type_of, parts)])
        block.add_op(YieldOp(*block.args))
        return MapOp(parts, [*totals.values()], block)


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


def _joined(totals: Mapping[ReduceOp, SSAValue], parts: Sequence[MapOp]) -> MapOp:
    """One map that joins each total, in place, with what the parts yield."""
    inputs = [*dict.fromkeys([*totals.values(), *(e for part in parts for e in part.inputs)])]
    block = Block(arg_types=[*map(lane_type_of, inputs)])
    arguments = dict[SSAValue, SSAValue](zip(inputs, block.args, strict=True))
    running = {each: arguments[tile] for each, tile in totals.items()}
    for part in parts:
        *ops, end = part.body.block.ops
        given = map(arguments.__getitem__, part.inputs)
        copies = dict[SSAValue, SSAValue](zip(part.body.block.args, given, strict=True))
        block.add_ops(each.clone(copies) for each in ops)
        for (each, total), value in zip([*running.items()], end.operands, strict=True):
            kind = _JOINS[each.kind.data][total.type != f32]
            join = kind.create(operands=[total, copies[value]], result_types=[total.type])
            block.add_op(join)
            running[each] = join.results[0]
    block.add_op(YieldOp(*running.values()))
    return MapOp(inputs, [*totals.values()], block)
