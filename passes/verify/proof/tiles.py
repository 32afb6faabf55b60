"""What on-chip memory is sure to hold: matrices of unknown size, at their pitches.

Layouts come from each instruction's `matrices()`. A call without one leaves no tile, and so an open
obligation where its bytes are used, which the witness then settles byte by byte.
"""

from collections.abc import Hashable, Mapping
from functools import singledispatchmethod
from typing import NamedTuple, cast

from xdsl.ir import Operation

from ....dialect.analysis.affine import Value, high_of, low_of, unknowns_of
from ....dialect.analysis.arithmetic import least
from ....dialect.analysis.solver import Facts, assume, bearing_on, example, implies, value_in
from ....dialect.diagnostics import Problem
from ....dialect.ops import InstructionOp, location_of
from ....dialect.target import hazards
from ....dialect.target.effects import BlockedMatrix, plain_run
from ....dialect.target.hardware import (
    BLOCK,
    FRACTAL,
    FRACTAL_ROWS,
    Space,
)
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions import loads_to_l0, loads_to_l1, ub_copies
from ....dialect.target.instructions.copy_out import CopyL0c
from ....dialect.target.instructions.multiply import Mmad
from ....dialect.target.layouts import ROW_PITCH, pitch_problem
from ....dialect.target.quant import Relu
from .evaluator import CoreId, Extent
from .ordering import memory_of

Address = tuple[Extent, Value]
"""An extent, and a byte address in its memory."""


Defined = BlockedMatrix[Value]
"""The bytes from some address on that are sure to have been written."""


class HeldTile(NamedTuple):
    memory: Hashable
    extent: Extent
    start: Value
    defined: Defined
    low: int
    high: int

    def lives_in(self, depth: int) -> bool:
        return all(isinstance(e, int) or e.depth <= depth for e in (self.start, *self.defined))


Tiles = dict[HeldTile, Operation]
"""Each tile, with the op that wrote it."""


def common(mine: Tiles, theirs: Tiles) -> Tiles:
    """The tiles of both paths. Each path's facts may have bounded the same tile differently."""
    bounds = {tile[:4]: tile for tile in theirs}
    return {
        HeldTile(*tile[:4], min(tile.low, other.low), max(tile.high, other.high)): op
        for tile, op in mine.items()
        if (other := bounds.get(tile[:4]))
    }


def _divided(distance: Value, pitch: Value, facts: Facts) -> tuple[Value, Value]:
    """Whole slabs and the rest. By a run-time pitch, it guesses a constant number of slabs."""
    if isinstance(pitch, int):
        return distance // pitch, distance % pitch
    values = example(bearing_on(facts, unknowns_of(distance, pitch))) or {}
    slabs = value_in(values, distance) // max(value_in(values, pitch), 1)
    return slabs, distance - slabs * pitch


def joined(tiles: Tiles, tile: HeldTile) -> HeldTile:
    """Takes out of `tiles` those that it continues, to their right or below them."""
    pitch, row, rows, width = tile.defined
    for other in tiles:
        known = other.defined
        if other[:2] != tile[:2] or known[:2] != (pitch, row) or not isinstance(row, int):
            continue
        slabs, is_whole = known.width // row, known.width % row == 0
        if (
            pitch != 0
            and is_whole
            and known.rows == rows
            and tile.start == other.start + slabs * pitch
        ):
            defined = known._replace(width=known.width + width)
        elif known.width == width and tile.start == other.start + known.rows * row:
            defined = known._replace(rows=known.rows + rows)
        else:
            continue
        del tiles[other]
        low, high = min(other.low, tile.low), max(other.high, tile.high)
        return joined(tiles, other._replace(defined=defined, low=low, high=high))
    return tile


class Unproved(Exception):
    def __init__(self, problem: Problem, facts: Facts | None = None) -> None:
        """With `facts`, the fault is real wherever they hold."""
        self.problem, self.facts = problem, facts


class Flow:
    """Checks what one call reads, and gives the part of its result that is defined."""

    def __init__(
        self,
        call: Instruction,
        places: dict[str, Address],
        core: CoreId,
        facts: Facts,
        tiles: Tiles,
    ) -> None:
        self._call, self._places, self._core = call, places, core
        self._facts, self._tiles = facts, tiles
        self._matrices = cast("Mapping[str, Defined]", call.matrices())

    def result(self) -> Defined | None:
        return self._result(self._call)

    def _holds(self, *values: Value) -> bool:
        return all(implies(self._facts, each) for each in values)

    def _equal(self, left: Value, right: Value) -> bool:
        return left == right or self._holds(left - right, right - left)

    def _least(self, left: Value, right: Value) -> Value:
        """The minimum, if possible without the path's facts, so that paths agree on a tile."""
        found = least(frozenset(), left, right)
        return found if found in (left, right) else least(self._facts, left, right)

    def _unwritten(self) -> Unproved:
        label = self._places[self._call.pointers[0].name][0].label
        return Unproved(hazards.unwritten(self._call, label, None))

    def _require(self, *conditions: bool) -> None:
        if not all(conditions):
            raise self._unwritten()

    def _find(self, name: str) -> tuple[HeldTile, Value]:
        """The tile that a pointer is at or inside, and how far inside."""
        extent, address = self._places[name]
        return self._find_at(memory_of(extent, self._core, None), extent, address)

    def _find_at(
        self, memory: Hashable, extent: Extent | None, address: Value
    ) -> tuple[HeldTile, Value]:
        for tile in self._tiles:
            is_near = tile.low <= high_of(address) and low_of(address) < tile.high
            if is_near and tile.memory == memory and extent in (None, tile.extent):
                if self._equal(address, tile.start):
                    return tile, 0
                if self._holds(address - tile.start, tile.high - 1 - address):
                    return tile, address - tile.start
        raise self._unwritten()

    def _run(self, found: tuple[HeldTile, Value]) -> Value:
        """How many bytes in a row are defined from there."""
        (pitch, row, rows, width), inside = found[0].defined, found[1]
        if not self._equal(pitch, row):
            is_dense = self._equal(width, row) or self._equal(pitch, row * rows)
            self._require(is_dense, self._equal(width % BLOCK, 0))
            return rows * width - inside
        return width - inside

    def _table(self, space: Space, address: Value) -> Value:
        return self._run(self._find_at((space, 0), None, address))

    def _available(self, name: str, read: Defined) -> tuple[Value, Value]:
        """The rows and bytes of width that are defined from a pointer, in the layout of `read`."""
        pitch, row = read.pitch, cast(int, read.row)
        tile, inside = self._find(name)
        defined, written = tile.defined, tile.defined.pitch
        self._require(self._equal(defined.row, row))
        if not self._holds(row - read.width) and not self._equal(written, pitch):
            raise self._wrong_pitch(tile, pitch, read.width - row - 1)
        if inside == 0:
            return defined.rows, defined.width
        self._require(written != 0, self._equal(inside % row, 0))
        slab, below = _divided(inside, written, self._facts)
        self._require(self._holds(below, written - 1 - below))
        return defined.rows - below // row, defined.width - slab * row

    def _wrong_pitch(self, tile: HeldTile, pitch: Value, has_slabs: Value) -> Unproved:
        written, writer = tile.defined.pitch, location_of(op := self._tiles[tile])
        # Bytes that were copied or filled as they are have no layout to disagree with.
        if not cast(InstructionOp, op).instruction.has_layout or written == 0:
            return self._unwritten()
        both_have_slabs = has_slabs, tile.defined.width - tile.defined.row - 1
        gaps = pitch - written - 1, written - pitch - 1
        cases = (assume(self._facts, gap, *both_have_slabs) for gap in gaps)
        facts = next((each for each in cases if each is not None), None)
        values = example(self._facts if facts is None else facts) or {}
        pitches = value_in(values, pitch), value_in(values, written)
        space, label = tile.extent.space, tile.extent.label
        return Unproved(pitch_problem(self._call, space, label, *pitches, writer), facts)

    def _defined(self, name: str, *, skipped: tuple[Value, Value] = (0, 0)) -> tuple[Value, Value]:
        """The rows and bytes of width that the call reads at a pointer and that are defined."""
        wanted = self._matrices[name]
        rows, width = self._available(name, wanted)
        return (
            self._least(wanted.rows - skipped[0], rows - skipped[0]),
            self._least(wanted.width - skipped[1], width - skipped[1]),
        )

    @singledispatchmethod
    def _result(self, call: Instruction) -> Defined | None:
        """A load from GM defines all that it writes, and a copy on chip carries a run along."""
        result = self._matrices.get("dst")
        if "src" not in self._places or self._places["src"][0].space is Space.GM:
            is_batch = isinstance(call, loads_to_l1.LoadToNz) and call.geometry.matrix_num != 1
            return None if is_batch else result
        if result is None:
            raise self._unwritten()
        wanted = self._matrices["src"].width
        widening = 2 if result.width == 2 * wanted else 1
        return plain_run(self._least(wanted, self._run(self._find("src"))) * widening)

    @_result.register
    def _(self, call: loads_to_l0.LoadFractals) -> Defined:
        if call.keeps_layout and (found := self._find("src"))[0].defined.pitch == ROW_PITCH:
            self._require(call.m_start_position == 0)
            left = self._run(found) - FRACTAL * call.k_start_position
            return plain_run(self._least(FRACTAL * call.k_step, left))
        skipped = FRACTAL_ROWS * call.m_start_position, BLOCK * call.k_start_position
        rows, width = self._defined("src", skipped=skipped)
        if call.transposes:
            size = call.dst.element.bytes()
            rows, width = width // size, rows * size
        return self._matrices["dst"]._replace(rows=rows, width=width)

    @_result.register
    def _(self, call: Mmad) -> Defined:
        self._require(call.disable_gemv or call.m == 1 or self._holds(call.m - 2))
        rows, a_depth = self._available("a_matrix", self._matrices["a_matrix"])
        columns, b_depth = self._available("b_matrix", self._matrices["b_matrix"])
        self._require(self._holds(a_depth - call.depth, b_depth - call.depth))
        rows, width = self._least(call.m, rows), 4 * self._least(call.n, columns)
        result = self._matrices["c_matrix"]
        if call.accumulates:
            start = self._available("c_matrix", result)
            rows, width = self._least(start[0], rows), self._least(start[1], width)
        elif not call.c_matrix_init_val:
            width = self._least(width, self._table(Space.BT, call.bias))
        return result._replace(rows=rows, width=width)

    @_result.register
    def _(self, call: CopyL0c) -> Defined | None:
        rows, width = self._available("src", self._matrices["src"])
        columns = self._least(call.n_size, width // 4)
        if call.per_column:
            words = self._table(Space.FB, 128 * call.tables.quant_pre_addr) // 8
            columns = self._least(columns, words)
        if call.relu_pre_mode is Relu.VECTOR:
            alphas = self._table(Space.FB_RELU, 64 * call.tables.relu_pre_addr) // 4
            columns = self._least(columns, alphas)
        self._require(call.is_nz or call.batch.matrix_num == 1)
        self._require(not call.enable_nz2dn or call.channel.src_nz_fractal_stride == 1)
        rows = self._least(call.m_size, rows)
        if call.dst.space is Space.GM or call.dual_dst_ctrl:
            self._require(self._holds(rows - call.m_size, columns - call.n_size))
            rows, columns = call.part_size
        if call.result.bits == 4 or (
            call.is_nz and not self._equal(call.n_size % call.nz_width, 0)
        ):
            return None
        return cast(Defined, call.result_matrix(cast(int, rows), cast(int, columns)))

    @_result.register
    def _(self, call: ub_copies.CopyUb2gm) -> None:
        (tile, inside), wanted = self._find("src"), self._matrices["src"]
        pitch, row, rows, width = tile.defined
        if wanted.rows == 1 and pitch == 0 and self._equal(row, width):
            self._require(self._holds(rows * width - inside - wanted.width))
            return
        same_rows = self._holds(1 - wanted.rows) or self._equal(row, wanted.row)
        self._require(pitch == 0, same_rows, row != 0 or inside == 0)
        down, across = (0, 0) if inside == 0 else _divided(inside, row, self._facts)
        left = rows - down - wanted.rows, width - across - wanted.width
        self._require(self._holds(down, across, *left))
