"""Chooses the tiles of an `ascend.map`: the indices that they span, and their size."""

import math
from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import BlockArgument

from ....dialect.analysis.layouts import tile_layout
from ....dialect.array_map import UNIT, ArrayMapOp
from ....dialect.epilogue import EpilogueInput
from ....dialect.target.elements import Element
from ....dialect.target.hardware import Soc, Space, ceil_div, round_up
from ....dialect.target.instructions.ub_copies import MAX_BURSTS
from ....dialect.target.lanes import LANES
from ....dialect.target.rates import CORE_LOAD_RATE, load_weight
from ....dialect.target.vector_costs import DRAIN_CYCLES, START_CYCLES
from ..planning import SPARE_BYTES
from .stages import Stage, TileAxes, element_in, reductions_of, stages_of

BUFFERS = 2
"""The slots of a tile that is copied in a loop, so that the copies overlap the arithmetic."""
_GUESSES, _BATCH_GUESSES = {"m": (128, 4096), "n": (128, 4096)}, (2, 256)
"""A small and a large value that a run-time size may have."""
_COPY_CYCLES = 230
"""How long a copy holds its pipe, beyond the time of its bytes."""
_CHUNK_CYCLES = 1
"""A charge for each further chunk on any block: of tilings about as fast, the least work wins."""
_UNROLLED_LOADS, _UNROLLED_OPS = 4, 32
"""The most that an unrolled loop holds, since each load and op adds to the compile time."""
_MAX_SIDE = 2**15

Sizes = Mapping[str, int | None]
"""The size of each index. `None` is one that only the launch knows."""


class Tiling(NamedTuple):
    axes: TileAxes
    rows: int
    columns: int
    stages: Sequence[Stage]
    is_chunked: bool
    """Each stage loops over chunks of the row. Otherwise a tile is loaded once for all stages."""

    def step(self, index: str) -> int:
        return {self.axes.row: self.rows, self.axes.column: self.columns}.get(index, 1)

    def shape(self, axes: TileAxes) -> tuple[int, int]:
        return self.rows if axes.row else 1, self.columns if axes.column else 1

    def is_looped(self, stage: Stage) -> bool:
        return self.is_chunked and stage.is_along_row

    def accumulates(self, stage: Stage) -> bool:
        """Whether the stage reduces across tiles, each of which holds one entry of `n`."""
        return self.axes.column != "n" and any(each.reduction for each in stage.results)

    def unrolling(self, stage: Stage) -> int:
        """How many chunks of the row one vector function takes."""
        if not self.accumulates(stage):
            return 1
        inputs = sum(isinstance(each, BlockArgument) for each in stage.reads)
        ops = len(stage.ops) + len(stage.results)
        return max(min(_UNROLLED_LOADS // max(inputs, 1), _UNROLLED_OPS // ops), 1)


def best_tiling(op: ArrayMapOp, sizes: Sizes, soc: Soc) -> Tiling | None:
    """The tiling that is estimated to be fastest, unless none fits."""
    search = _Search(op, sizes, soc)
    return min(search.candidates(), key=search.cost, default=None)


class _Buffer(NamedTuple):
    """A tile in UB."""

    axes: TileAxes
    element: Element
    array: EpilogueInput | None
    """What it is loaded from or stored to."""
    pipe: str = "stores"
    instances: int = 1


def _sides(size: int | None, multiple: int, parts: int) -> list[int]:
    """A side of a tile: a power of two, or an even share of the size. The largest comes first."""
    sides = {1 << power for power in range(1, _MAX_SIDE.bit_length())}
    if size is not None:
        sides |= {ceil_div(size, count * each) for count in range(1, 5) for each in (1, parts)}
    limit = min(size or _MAX_SIDE, _MAX_SIDE)
    return sorted({min(round_up(each, multiple), limit) for each in sides} - {1}, reverse=True)


def _likely_launches(sizes: Sizes) -> list[dict[str, int]]:
    """All run-time sizes small, and then each of them large in turn."""
    guesses = {name: _GUESSES.get(name, _BATCH_GUESSES) for name, e in sizes.items() if not e}
    small = {name: size or guesses[name][0] for name, size in sizes.items()}
    return [small, *(small | {name: large} for name, (_, large) in guesses.items())]


class _Search:
    def __init__(self, op: ArrayMapOp, sizes: Sizes, soc: Soc) -> None:
        self._op, self._sizes, self._blocks = op, sizes, soc.cube_cores
        self._reduces, self._inputs = bool(reductions_of(op)), op.inputs
        self._likely_launches = _likely_launches(sizes)
        self._buffers: dict[tuple[TileAxes, bool], list[_Buffer]] = {}

    def candidates(self) -> Generator[Tiling]:
        long = [name for name, size in self._sizes.items() if size != 1]
        operands = [each.axes for each in self._op.indexed_operands if each.axes]
        lasts = {axes[-1] for axes in operands if "n" in axes or not self._reduces}
        # A reduction runs along the columns of a tile, or across tiles, but never along the rows.
        reduced = {"n"} if self._reduces else set[str]()
        for column in (*(each for each in long if each in lasts | reduced), None):
            for row in (*(each for each in long if each not in {column, *reduced}), None):
                yield from filter(self._fits, self._along(TileAxes(row, column)))

    def _along(self, axes: TileAxes) -> Generator[Tiling]:
        cores = self._blocks
        heights = _sides(self._sizes[axes.row], 2, cores) if axes.row else [1]
        length = self._sizes[axes.column] if axes.column else 1
        widths = _sides(length, LANES, cores) if axes.column else [1]
        staged: dict[bool, list[Stage]] = {}
        for columns in widths:
            is_chunked = self._reduces and (axes.column != "n" or columns != length)
            if is_chunked not in staged:
                staged[is_chunked] = stages_of(self._op, axes, keeps_rows=not is_chunked)
            for rows in heights:
                yield Tiling(axes, rows, columns, staged[is_chunked], is_chunked)

    def _buffers_of(self, tiling: Tiling) -> list[_Buffer]:
        key = tiling.axes, tiling.is_chunked
        if key not in self._buffers:
            self._buffers[key] = list(self._find_buffers(tiling))
        return self._buffers[key]

    def _find_buffers(self, tiling: Tiling) -> Generator[_Buffer]:
        loaded: set[int] = set()
        for stage in tiling.stages:
            for at in (each.index for each in stage.reads if isinstance(each, BlockArgument)):
                array = self._inputs[at]
                axes = tiling.axes.among(array.axes)
                is_looped = tiling.is_chunked and "n" in array.axes
                if not array.is_scalar and (at not in loaded or is_looped):
                    loaded.add(at)
                    # An unrolled loop has a tile for each chunk, and so has the loop for the rest.
                    unrolling = tiling.unrolling(stage) if is_looped else 1
                    instances = unrolling + (unrolling > 1)
                    yield _Buffer(axes, element_in(array), array, "loads", instances)
            for result in stage.results:
                if result.reduction:  # The whole row's, in two slots, and one chunk's.
                    yield _Buffer(stage.axes.reduced, result.element, None, instances=3)
                else:
                    yield _Buffer(stage.axes, result.element, result.output)
            if stage.filler:
                yield _Buffer(stage.axes, stage.filler.element, None)

    def _fits(self, tiling: Tiling) -> bool:
        total = SPARE_BYTES
        for axes, element, array, _, instances in self._buffers_of(tiling):
            rows, columns = tiling.shape(axes)
            if array and not _is_copyable(array, axes, (rows, columns)):
                return False
            own = ceil_div(rows, 2), columns
            size = tile_layout(own, element, Space.UB, packs_column=True).slot_bytes
            total += size * instances * (BUFFERS if array else 1)
        return total <= Space.UB.capacity

    def cost(self, tiling: Tiling) -> float:
        """Times are multiplied, so that a launch of small sizes counts as much as a large one."""
        return math.prod(self._cycles(tiling, each) for each in self._likely_launches)

    def _cycles(self, tiling: Tiling, sizes: Mapping[str, int]) -> float:
        """An estimate for the busiest vector core, whose pipes overlap after the first tile."""
        counts = {name: ceil_div(size, tiling.step(name)) for name, size in sizes.items()}
        chunks = counts.pop("n") if tiling.is_chunked else 1
        height, width = (min(tiling.step(e), sizes[e]) if e else 1 for e in tiling.axes)
        real = tiling._replace(rows=height, columns=width)
        pipes = {"loads": 0.0, "stores": 0.0, "vector": 0.0}
        for axes, element, array, pipe, _ in self._buffers_of(tiling):
            if array:
                count, length = _bursts(array, axes, real.shape(axes))
                size = element.bytes(length)
                time = _COPY_CYCLES + count * size * load_weight(size, 0) / CORE_LOAD_RATE
                pipes[pipe] += time * (chunks if "n" in array.axes else 1)
        for stage in tiling.stages:
            rows, columns = real.shape(stage.axes)
            own = ceil_div(rows, 2)
            # A tile of one column is computed as one row. Any other row has a start and an end.
            registers = (
                own * (ceil_div(columns, LANES) + 1) if columns > 1 else ceil_div(own, LANES)
            )
            overhead = (START_CYCLES + DRAIN_CYCLES) / tiling.unrolling(stage)
            time = overhead + registers * (1 + len(stage.ops) / 2)
            pipes["vector"] += time * (chunks if stage.is_along_row else 1)
        tiles, slowest = math.prod(counts.values()), max(pipes.values())
        busiest = ceil_div(tiles, self._blocks) * slowest + (sum(pipes.values()) - slowest) / chunks
        return busiest + tiles * (chunks - 1) * _CHUNK_CYCLES


def _bursts(array: EpilogueInput, axes: TileAxes, shape: tuple[int, int]) -> tuple[int, int]:
    """How many runs of the array one vector core copies for a tile, and the elements of each."""
    rows, columns = ceil_div(shape[0], 2), shape[1]
    last = array.axes[-1] if array.axes else UNIT
    if columns > 1:
        return (rows, columns) if last == axes.column else (columns, 1)
    return (1, rows) if last == axes.row else (rows, 1)


def _is_copyable(array: EpilogueInput, axes: TileAxes, shape: tuple[int, int]) -> bool:
    """Whether one copy moves the tile. None can transpose a matrix, or move half a byte."""
    count, length = _bursts(array, axes, shape)
    in_rows = shape[1] > 1 and array.axes[-1] == axes.column
    if element_in(array) is Element.INT4:
        return in_rows and length % 2 == 0 and count <= MAX_BURSTS
    return (in_rows or 1 in shape) and count <= MAX_BURSTS
