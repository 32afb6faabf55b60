"""What on-chip memory is sure to hold: matrices of unknown size, at their pitches.

This knows the usual ways to move a matrix. Any other leaves no tile, and so a doubt where the
bytes are used, which the walk on numbers then settles byte by byte.
"""

from collections.abc import Hashable
from functools import singledispatchmethod
from typing import Any, NamedTuple, cast

from xdsl.ir import Operation

from ....dialect.analysis.affine import Value, high_of, low_of, unknowns_of
from ....dialect.analysis.arithmetic import least
from ....dialect.analysis.solver import Facts, assume, bearing_on, example, implies, value_in
from ....dialect.diagnostics import Problem
from ....dialect.ops import InstructionOp, location_of
from ....dialect.target import hazards
from ....dialect.target.elements import Element
from ....dialect.target.hardware import BLOCK, FRACTAL, L0C_ROW, Space, ceil_div, round_up
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions import loads_to_l0, loads_to_l1, ub_copies
from ....dialect.target.instructions.copy_out import CopyL0c
from ....dialect.target.instructions.multiply import Mmad
from ....dialect.target.layouts import ROW_PITCH, pitch_problem
from ....dialect.target.quant import Relu
from .evaluator import CoreId, Extent
from .ordering import memory_of

Place = tuple[Extent, Value]
"""An extent, and a byte address in its memory."""


class Shape(NamedTuple):
    """`rows` x `width` defined bytes, in slabs of `row` bytes a row that lie `pitch` apart.

    Plain rows are one slab, with a `pitch` of 0.
    """

    pitch: Value
    row: Value
    rows: Value
    width: Value


class Tile(NamedTuple):
    memory: Hashable
    extent: Extent
    start: Value
    shape: Shape
    low: int
    high: int

    def lives_in(self, depth: int) -> bool:
        return all(isinstance(e, int) or e.depth <= depth for e in (self.start, *self.shape))


Tiles = dict[Tile, Operation]
"""Each with the op that wrote it."""


def common(mine: Tiles, theirs: Tiles) -> Tiles:
    """Those of both paths. Each path's facts may have bounded the same tile differently."""
    bounds = {tile[:4]: tile for tile in theirs}
    return {
        Tile(*tile[:4], min(tile.low, other.low), max(tile.high, other.high)): op
        for tile, op in mine.items()
        if (other := bounds.get(tile[:4]))
    }


def plain_run(length: Value) -> Shape:
    return Shape(ROW_PITCH, BLOCK, 1, length)


def _divided(distance: Value, pitch: Value, facts: Facts) -> tuple[Value, Value]:
    """Whole slabs and the rest. By a run-time pitch, it guesses a constant number of slabs."""
    if isinstance(pitch, int):
        return distance // pitch, distance % pitch
    values = example(bearing_on(facts, unknowns_of(distance, pitch))) or {}
    slabs = value_in(values, distance) // max(value_in(values, pitch), 1)
    return slabs, distance - slabs * pitch


def joined(tiles: Tiles, tile: Tile) -> Tile:
    """Takes out of `tiles` those that it continues, to their right or below them."""
    pitch, row, rows, width = tile.shape
    for other in tiles:
        known = other.shape
        if other[:2] != tile[:2] or known[:2] != (pitch, row) or not isinstance(row, int):
            continue
        slabs, is_whole = known.width // row, known.width % row == 0
        if (
            pitch != 0
            and is_whole
            and known.rows == rows
            and tile.start == other.start + slabs * pitch
        ):
            shape = known._replace(width=known.width + width)
        elif known.width == width and tile.start == other.start + known.rows * row:
            shape = known._replace(rows=known.rows + rows)
        else:
            continue
        del tiles[other]
        low, high = min(other.low, tile.low), max(other.high, tile.high)
        return joined(tiles, other._replace(shape=shape, low=low, high=high))
    return tile


class Unproved(Exception):
    def __init__(self, problem: Problem, facts: Facts | None = None) -> None:
        """With `facts`, the fault is real wherever they hold."""
        self.problem, self.facts = problem, facts


class Flow:
    """Checks what one call reads, and gives the shape of what it writes."""

    def __init__(
        self, call: Instruction, places: dict[str, Place], core: CoreId, facts: Facts, tiles: Tiles
    ) -> None:
        self._call, self._places, self._core = call, places, core
        self._facts, self._tiles = facts, tiles

    def result(self) -> Shape | None:
        return self._result(self._call)

    def _holds(self, *values: Value) -> bool:
        return all(implies(self._facts, each) for each in values)

    def _equal(self, left: Value, right: Value) -> bool:
        return left == right or self._holds(left - right, right - left)

    def _least(self, left: Value, right: Value) -> Value:
        """Where it can, it does without the path's facts, so that paths agree on a tile's form."""
        found = least(frozenset(), left, right)
        return found if found in (left, right) else least(self._facts, left, right)

    def _unwritten(self) -> Unproved:
        label = self._places[self._call.pointers[0].name][0].label
        return Unproved(hazards.unwritten(self._call, label, None))

    def _require(self, *conditions: bool) -> None:
        if not all(conditions):
            raise self._unwritten()

    def _find(self, name: str) -> tuple[Tile, Value]:
        """The tile that a pointer is at or inside, and how far inside."""
        extent, address = self._places[name]
        return self._find_at(memory_of(extent, self._core, None), extent, address)

    def _find_at(
        self, memory: Hashable, extent: Extent | None, address: Value
    ) -> tuple[Tile, Value]:
        for tile in self._tiles:
            is_near = tile.low <= high_of(address) and low_of(address) < tile.high
            if is_near and tile.memory == memory and extent in (None, tile.extent):
                if self._equal(address, tile.start):
                    return tile, 0
                if self._holds(address - tile.start, tile.high - 1 - address):
                    return tile, address - tile.start
        raise self._unwritten()

    def _run(self, found: tuple[Tile, Value]) -> Value:
        """How many bytes in a row are defined from there."""
        (pitch, row, rows, width), inside = found[0].shape, found[1]
        if not self._equal(pitch, row):
            is_dense = self._equal(width, row) or self._equal(pitch, row * rows)
            self._require(is_dense, self._equal(width % BLOCK, 0))
            return rows * width - inside
        return width - inside

    def _table(self, space: Space, address: Value) -> Value:
        return self._run(self._find_at((space, 0), None, address))

    def _matrix(self, name: str, pitch: Value, row: int, slabs: Value) -> tuple[Value, Value]:
        """The rows and bytes of width that are defined from a pointer, read at `pitch`."""
        tile, inside = self._find(name)
        shape, written = tile.shape, tile.shape.pitch
        self._require(self._equal(shape.row, row))
        if not self._holds(1 - slabs) and not self._equal(written, pitch):
            raise self._wrong_pitch(tile, pitch, slabs - 2)
        if inside == 0:
            return shape.rows, shape.width
        self._require(written != 0, self._equal(inside % row, 0))
        slab, below = _divided(inside, written, self._facts)
        self._require(self._holds(below, written - 1 - below))
        return shape.rows - below // row, shape.width - slab * row

    def _wrong_pitch(self, tile: Tile, pitch: Value, has_slabs: Value) -> Unproved:
        written, writer = tile.shape.pitch, location_of(op := self._tiles[tile])
        # Bytes that were copied or filled as they are have no layout to disagree with.
        if cast(InstructionOp, op).instruction.pitches is Instruction.pitches or written == 0:
            return self._unwritten()
        both_have_slabs = has_slabs, tile.shape.width - tile.shape.row - 1
        gaps = pitch - written - 1, written - pitch - 1
        cases = (assume(self._facts, gap, *both_have_slabs) for gap in gaps)
        facts = next((each for each in cases if each is not None), None)
        values = example(self._facts if facts is None else facts) or {}
        pitches = value_in(values, pitch), value_in(values, written)
        space, label = tile.extent.space, tile.extent.label
        return Unproved(pitch_problem(self._call, space, label, *pitches, writer), facts)

    @singledispatchmethod
    def _result(self, call: Instruction) -> Shape | None:
        """A copy of one burst carries a run along."""
        match call:
            case loads_to_l1.CopyGm2l1() if not call.pad_func_mode and call.dst_stride == 0:
                return plain_run(BLOCK * call.len_burst)
            case loads_to_l1.CopyGm2l1() if not call.pad_func_mode:
                return Shape(BLOCK * call.dst_stride, BLOCK, call.len_burst, BLOCK * call.n_burst)
            case ub_copies.CopyGm2ub():
                row = call.burst_len if call.burst_count == 1 else call.dst_stride
                return Shape(0, row, call.burst_count, call.burst_len)
            case loads_to_l1.FillL1() if call.repeat == 1:
                return plain_run(BLOCK * call.blk_num)
            case loads_to_l0.CopyL12bt() if call.n_burst == 1:
                element = call.src.element
                self._require(element is not Element.F16 or call.conv_control == 1)
                length = self._least(BLOCK * call.len_burst, self._run(self._find("src")))
                return plain_run(length * (4 // element.bytes()))
            case loads_to_l0.CopyL12fb() if call.n_burst == 1:
                return plain_run(self._least(64 * call.len_burst, self._run(self._find("src"))))
            case _ if "src" in self._places and self._places["src"][0].space is not Space.GM:
                raise self._unwritten()
            case _:
                return None

    @_result.register
    def _(self, call: loads_to_l1.LoadToNz) -> Shape | None:
        geometry = call.geometry
        if geometry.matrix_num != 1 or geometry.dst_nz_n_stride != 1:
            return None
        width = round_up(call.dst.element.bytes(call.d_value), BLOCK)
        return Shape(BLOCK * geometry.dst_nz_c0_stride, BLOCK, call.n_value, width)

    @_result.register
    def _(self, call: loads_to_l0.LoadFractals) -> Shape:
        if call.keeps_layout and (found := self._find("src"))[0].shape.pitch == ROW_PITCH:
            self._require(call.m_start_position == 0)
            left = self._run(found) - FRACTAL * call.k_start_position
            return plain_run(self._least(FRACTAL * call.k_step, left))
        slabs = call.k_start_position + call.k_step
        rows, width = self._matrix("src", FRACTAL * call.src_stride, BLOCK, slabs)
        rows = self._least(16 * call.m_step, rows - 16 * call.m_start_position)
        width = self._least(BLOCK * call.k_step, width - BLOCK * call.k_start_position)
        if call.transposes:
            size = call.dst.element.bytes()
            rows, width = width // size, rows * size
        return Shape(FRACTAL * call.dst_stride, BLOCK, rows, width)

    @_result.register
    def _(self, call: Mmad) -> Shape:
        self._require(call.disable_gemv or call.m == 1 or self._holds(call.m - 2))
        depth = call.a_matrix.element.bytes(call.k)
        pitch, slabs = round_up(call.m, 16), ceil_div(depth, BLOCK)
        rows, a_depth = self._matrix("a_matrix", BLOCK * (call.is_gemv or pitch), BLOCK, slabs)
        columns, b_depth = self._matrix("b_matrix", BLOCK * round_up(call.n, 16), BLOCK, slabs)
        self._require(self._holds(a_depth - depth, b_depth - depth))
        rows, width = self._least(call.m, rows), 4 * self._least(call.n, columns)
        if call.accumulates:
            start = self._matrix("c_matrix", L0C_ROW * pitch, L0C_ROW, ceil_div(call.n, 16))
            rows, width = self._least(start[0], rows), self._least(start[1], width)
        elif not call.c_matrix_init_val:
            width = self._least(width, self._table(Space.BT, call.bias))
        return Shape(L0C_ROW * pitch, L0C_ROW, rows, width)

    @_result.register
    def _(self, call: CopyL0c) -> Shape | None:
        slabs = ceil_div(call.n_size, 16)
        rows, width = self._matrix("src", L0C_ROW * call.src_stride, L0C_ROW, slabs)
        columns = self._least(call.n_size, width // 4)
        if call.per_column:
            words = self._table(Space.FB, 128 * call.tables.quant_pre_addr) // 8
            columns = self._least(columns, words)
        if call.relu_pre_mode is Relu.VECTOR:
            alphas = self._table(Space.FB_RELU, 64 * call.tables.relu_pre_addr) // 4
            columns = self._least(columns, alphas)
        self._require(call.is_nz or call.batch.matrix_num == 1)
        self._require(not call.enable_nz2dn or call.channel.src_nz_fractal_stride == 1)
        rows, size = self._least(call.m_size, rows), cast(Any, call.result.bytes)
        if call.dst.space is Space.GM or call.dual_dst_ctrl:
            self._require(self._holds(rows - call.m_size, columns - call.n_size))
            rows, columns = call.part_size
        if call.result.bits == 4:
            return None
        stride = size(call.dst_stride)
        if call.is_nz:
            is_whole = self._equal(call.n_size % call.nz_width, 0)
            return Shape(stride, size(call.nz_width), rows, size(columns)) if is_whole else None
        lines, length = (rows, columns) if call.enable_nz2nd else (columns, rows)
        return Shape(0, stride, lines, size(length))

    @_result.register
    def _(self, call: ub_copies.CopyUb2gm) -> None:
        tile, inside = self._find("src")
        pitch, row, rows, width = tile.shape
        if call.burst_count == 1 and pitch == 0 and self._equal(row, width):
            self._require(self._holds(rows * width - inside - call.burst_len))
            return
        same_rows = self._holds(1 - call.burst_count) or self._equal(row, call.src_stride)
        self._require(pitch == 0, same_rows, row != 0 or inside == 0)
        down, across = (0, 0) if inside == 0 else _divided(inside, row, self._facts)
        left = rows - down - call.burst_count, width - across - call.burst_len
        self._require(self._holds(down, across, *left))
