"""Follows the defined bytes through one call, from the tiles that it reads to those it writes.

Layouts come from each instruction's `matrices()`. A call without one leaves no tile, and so an open
obligation where its bytes are used, which the witness then settles byte by byte.
"""

from collections.abc import Generator, Mapping
from functools import partial
from typing import cast

from xdsl.ir import Operation

from ....dialect.analysis.affine import Affine, Value, high_of, low_of, unknowns_of
from ....dialect.analysis.arithmetic import least
from ....dialect.analysis.solver import Facts, assume, bearing_on, example, implies, value_in
from ....dialect.diagnostics import Problem
from ....dialect.ops import InstructionOp, location_of
from ....dialect.target import hazards
from ....dialect.target.effects import plain_run
from ....dialect.target.hardware import BLOCK, FRACTAL, FRACTAL_ROWS, Pipe, Space, round_up
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions import loads_to_l0, loads_to_l1, ub_copies
from ....dialect.target.instructions.copy_out import CopyL0c
from ....dialect.target.instructions.multiply import Mmad
from ....dialect.target.instructions.vector import Port, VectorFunction
from ....dialect.target.layouts import ROW_PITCH, pitch_problem
from ....dialect.target.quant import Relu
from .evaluator import CoreId, Extent
from .ordering import memory_of
from .tiles import Defined, HeldTile, Tiles, are_equal, joined

Address = tuple[Extent, Value]
"""An extent, and a byte address in its memory."""

Results = dict[tuple[str, int], Defined | None]
"""By the pointer that is written through, and by the share where a result is split over two UBs."""

Size = tuple[Value, Value]
"""Rows, and bytes of width."""


def _has_layout(writer: Operation) -> bool:
    """Whether `writer` gives its bytes a layout. A plain copy or a fill does not."""
    return cast(InstructionOp, writer).instruction.has_layout


def _divided(distance: Value, pitch: Value, facts: Facts) -> tuple[Value, Value]:
    """A distance as whole slabs and a rest. With a dynamic pitch, the count of slabs is a guess."""
    if isinstance(pitch, int):
        return distance // pitch, distance % pitch
    values = example(bearing_on(facts, unknowns_of(distance, pitch))) or {}
    slabs = value_in(values, distance) // max(value_in(values, pitch), 1)
    return slabs, distance - slabs * pitch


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
        matrices: Mapping[str, Defined],
    ) -> None:
        self._call, self._places, self._core = call, places, core
        self._facts, self._tiles = facts, tiles
        self._matrices = matrices
        self.read: list[HeldTile] = []
        """The tiles that `results` has relied on."""
        self.scales: list[HeldTile] = []
        """The MX scales that `results` has found the call to use."""

    def results(self) -> Results:
        if isinstance(call := self._call, VectorFunction):
            return {(name, 0): each for name, each in self._computed(call).items()}
        if isinstance(call, CopyL0c):
            return {("dst", share): each for share, each in enumerate(self._copied_out(call))}
        return {(call.destination, 0): self._result(call)}

    def defines_all(self, name: str, result: Defined | None) -> bool:
        """Whether the call is a vector function that leaves only defined bytes at `name`."""
        return isinstance(self._call, VectorFunction) and result == self._matrices[name]

    def _holds(self, *values: Value) -> bool:
        return all(implies(self._facts, each) for each in values)

    def _equal(self, left: Value, right: Value) -> bool:
        return are_equal(self._facts, left, right)

    def _least(self, left: Value, right: Value) -> Value:
        """The minimum, if possible without the path's facts, so that paths agree on a tile."""
        found = least(frozenset[Affine](), left, right)
        return found if found in (left, right) else least(self._facts, left, right)

    def _unwritten(self) -> Unproved:
        label = self._places[self._call.pointers[0].name][0].label
        return Unproved(hazards.unwritten(self._call, label, None))

    def _require(self, *conditions: bool) -> None:
        if not all(conditions):
            raise self._unwritten()

    def _near(self, name: str) -> Tiles:
        """The tiles in the buffer of a pointer."""
        extent = self._places[name][0]
        place = memory_of(extent, self._core, None), extent
        tiles = self._tiles.items()
        return {e: by for e, by in tiles if e.extent.value is extent.value and e[:2] == place}

    def _joined(self, name: str, read: Defined) -> Tiles:
        """The tiles within reach of a read, with the parts of each matrix put together."""
        address, (pitch, row, rows, width) = self._places[name][1], read
        later_slabs = high_of(width - 1) // max(low_of(row), 1) * high_of(pitch)
        last = high_of(address) + later_slabs + max(high_of(rows * row), high_of(width))
        near = self._near(name).items()
        parts = {tile: op for tile, op in near if low_of(address) < tile.high and tile.low < last}
        self.read += parts
        self._tiles = self._tiles | (tiles := joined(parts, self._facts))
        return tiles

    def _around(self, tiles: Tiles, address: Value) -> Generator[tuple[HeldTile, Value]]:
        """The tiles that an address is at or inside, latest first, and how far inside."""
        for tile in reversed(tiles):
            if tile.low <= high_of(address) and low_of(address) < tile.high:
                self.read.append(tile)
                if self._equal(address, tile.start):
                    yield tile, 0
                elif self._holds(address - tile.start, tile.high - 1 - address):
                    yield tile, address - tile.start

    def _latest(self, tiles: Tiles, address: Value) -> tuple[HeldTile, Value]:
        if (latest := next(self._around(tiles, address), None)) is None:
            raise self._unwritten()
        return latest

    def _find(self, name: str) -> tuple[HeldTile, Value]:
        """The tile that the cube core reads at a pointer. Only stores fill L1 in parts."""
        tiles = self._near(name)
        writers = (cast(InstructionOp, each).instruction.pipe for each in tiles.values())
        if len(tiles) > 1 and any(each in (Pipe.FIX, Pipe.MTE3) for each in writers):
            tiles = self._joined(name, self._matrices[name])
        return self._latest(tiles, self._places[name][1])

    def _length(self, defined: Defined) -> Value | None:
        """How many bytes a matrix has, if it has no gaps."""
        pitch, row, rows, width = defined
        if pitch == 0:
            return rows * width if rows == 1 or self._equal(width, row) else None
        if self._equal(pitch, row):
            return width
        is_dense = self._equal(width, row) or self._equal(pitch, row * rows)
        is_whole = isinstance(row, int) and self._equal(width % row, 0)
        return rows * width if is_dense and is_whole else None

    def _run(self, found: tuple[HeldTile, Value]) -> Value:
        """How many consecutive bytes are defined from an offset into a tile."""
        if (length := self._length(found[0].defined)) is None:
            raise self._unwritten()
        return length - found[1]

    def _table(self, space: Space, address: Value) -> Value:
        tiles = {tile: op for tile, op in self._tiles.items() if tile.memory == (space, 0)}
        return self._run(self._latest(tiles, address))

    def _plain(self, name: str, wanted: Defined) -> Size:
        """How much is defined of the plain rows that the call reads at a pointer."""
        if wanted.row == 0:  # All its rows are the same bytes.
            wanted = wanted._replace(rows=1)
        part: Size | None = None
        for find in (self._near, partial(self._joined, read=wanted)):
            for tile, inside in self._around(find(name), self._places[name][1]):
                for rows, width in self._readings(tile.defined, inside, wanted):
                    if self._holds(rows - wanted.rows, width - wanted.width):
                        return wanted.rows, wanted.width
                    if part is None or self._holds(rows - part[0], width - part[1]):
                        part = self._least(wanted.rows, rows), self._least(wanted.width, width)
        if part is None:
            raise self._unwritten()
        return part

    def _readings(self, defined: Defined, inside: Value, wanted: Defined) -> Generator[Size]:
        """Each way to see the bytes of a tile, from `inside` on, as rows like those of `wanted`."""
        pitch, row, rows, width = defined
        if pitch != 0:  # Each whole slab is a plain row.
            row, rows, width = pitch, width // cast(int, row), rows * row
        length, is_one_row = self._length(defined), self._holds(1 - wanted.rows)
        runs = [] if length is None else [length - inside]
        if is_one_row:
            yield from ((1, each) for each in runs)
        if row != 0:
            down, across = (0, 0) if inside == 0 else _divided(inside, row, self._facts)
            if self._holds(down, across):
                if is_one_row or self._equal(row, wanted.row):
                    yield rows - down, width - across
                elif self._holds(rows - down - 1):
                    runs.append(width - across)
        for run in () if is_one_row else runs:
            if self._holds(run - (wanted.rows - 1) * wanted.row - wanted.width):
                yield wanted.rows, wanted.width
            elif isinstance(wanted.row, int):
                yield run // wanted.row, wanted.row

    def _computed(self, call: VectorFunction) -> dict[str, Defined | None]:
        """An element is defined if those that it is computed from are. A reduction needs all."""
        sizes = {e.name: self._elements(call, e) for e in call.inputs if e.axes is not None}
        program, results = type(call).program(), dict[str, Defined | None]()
        for port, result in zip(call.outputs, program.results, strict=True):
            rows, columns = whole = call.rows, call.columns
            for number in sorted(program.inputs_of(result)):
                height, width = sizes[call.inputs[number].name]
                rows, columns = self._least(rows, height), self._least(columns, width)
            matrix = self._matrices[port.name]
            if (rows, columns) == whole:
                results[port.name] = matrix
            elif port.spans_columns:
                results[port.name] = matrix._replace(
                    rows=rows, width=columns * port.element.bits // 8
                )
            else:
                raise Unproved(hazards.unwritten_reduction(call.name, None))
        return results

    def _elements(self, call: VectorFunction, port: Port) -> tuple[Value, Value]:
        """The rows and columns of a vector function for which an input is defined."""
        wanted = self._matrices[port.name]
        rows, width = self._plain(port.name, wanted)
        if not (port.spans_rows and port.pitch):
            self._require(self._holds(rows - 1))
            rows = call.rows
        self._require(port.spans_columns or width == wanted.width)
        return rows, call.columns if width == wanted.width else width * 8 // port.element.bits

    def _available(self, name: str, read: Defined) -> tuple[Value, Value]:
        """The rows and bytes of width that are defined from a pointer, in the layout of `read`."""
        pitch, row = read.pitch, cast(int, read.row)
        tile, inside = self._find(name)
        defined, written = tile.defined, tile.defined.pitch
        self._require(self._equal(defined.row, row))
        if not self._holds(row - read.width) and not self._equal(written, pitch):
            if not _has_layout(self._tiles[tile]) and isinstance(pitch, int) and pitch:
                return pitch // row, self._run((tile, inside)) // pitch * row
            raise self._wrong_pitch(tile, pitch, read.width - row - 1)
        if inside == 0:
            return defined.rows, defined.width
        self._require(self._equal(inside % row, 0))
        if written == 0:
            return defined.rows - inside // row, defined.width
        slab, below = _divided(inside, written, self._facts)
        self._require(self._holds(below, written - 1 - below))
        return defined.rows - below // row, defined.width - slab * row

    def _wrong_pitch(self, tile: HeldTile, pitch: Value, has_slabs: Value) -> Unproved:
        written, writer = tile.defined.pitch, location_of(op := self._tiles[tile])
        if not _has_layout(op) or written == 0:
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

    def _result(self, call: Instruction) -> Defined | None:
        match call:
            case loads_to_l0.CopyL12l0aMx():
                return self._loaded_scales(call)
            case loads_to_l0.LoadFractals():
                return self._loaded_fractals(call)
            case Mmad():
                return self._multiplied(call)
            case ub_copies.CopyGm2ubAlign():
                return self._loaded_rows(call)
            case ub_copies.CopyUb2gm():
                return self._check_stored_rows()
            case ub_copies.BlockCopy():
                return self._copied_bursts(call)
            case _:
                return self._carried(call)

    def _carried(self, call: Instruction) -> Defined | None:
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

    def _loaded_fractals(self, call: loads_to_l0.LoadFractals) -> Defined:
        if call.keeps_layout and (found := self._find("src"))[0].defined.pitch == ROW_PITCH:
            self._require(call.m_start_position == 0)
            left = self._run(found) - FRACTAL * call.k_start_position
            return plain_run(self._least(FRACTAL * call.k_step, left))
        skipped = FRACTAL_ROWS * call.m_start_position, BLOCK * call.k_start_position
        rows, width = self._defined("src", skipped=skipped)
        if call.transposes:
            size = call.dst.element.bytes()
            is_packed = call.dst.element.bits == 4
            rows, width = (2 * width, rows // 2) if is_packed else (width // size, rows * size)
        return self._matrices["dst"]._replace(rows=rows, width=width)

    def _loaded_scales(self, call: loads_to_l0.CopyL12l0aMx) -> Defined:
        pairs, width = self._defined("src", skipped=(call.y_start_pos, BLOCK * call.x_start_pos))
        return self._matrices[call.destination]._replace(rows=pairs, width=width)

    def _scaled_lines(self, name: str) -> Value:
        """How many lines of an operand have all the MX scales that the multiply reads."""
        extent, address = self._places[name]
        if (found := next(self._around(self._near(name), address), None)) is None:
            raise Unproved(hazards.missing_scales(self._call, extent.label, None))
        self.scales.append(found[0])
        pairs, width = self._available(name, self._matrices[name])
        self._require(self._holds(pairs - self._matrices[name].rows, width - 1))
        return width // 2

    def _multiplied(self, call: Mmad) -> Defined:
        self._require(call.disable_gemv or call.m == 1 or self._holds(call.m - 2))
        scaled = [self._scaled_lines(name) for name in call.scale_pointers]
        rows, a_depth = self._available("a_matrix", self._matrices["a_matrix"])
        columns, b_depth = self._available("b_matrix", self._matrices["b_matrix"])
        self._require(self._holds(a_depth - call.depth, b_depth - call.depth))
        if call.kernel.vector:
            # With or without the second vector core's share, paths must agree on a whole operand.
            rows, columns = (
                wanted if self._holds(held - wanted) else held
                for wanted, held in ((call.m, rows), (call.n, columns))
            )
        rows, columns = self._least(call.m, rows), self._least(call.n, columns)
        if scaled:
            # Without the path's facts, so that paths agree on the tile.
            rows, columns = map(partial(least, frozenset[Affine]()), (rows, columns), scaled)
        result, width = self._matrices["c_matrix"], 4 * columns
        if call.accumulates:
            start = self._available("c_matrix", result)
            rows, width = self._least(start[0], rows), self._least(start[1], width)
        elif not call.c_matrix_init_val:
            width = self._least(width, self._table(Space.BT, call.bias))
        return result._replace(rows=rows, width=width)

    def _copied_out(self, call: CopyL0c) -> list[Defined | None]:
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
        if call.dst.space is Space.GM:
            self._require(self._holds(rows - call.m_size, columns - call.n_size))
        if call.result.bits == 4 or (
            call.is_nz and not self._equal(call.n_size % call.nz_width, 0)
        ):
            return []
        sizes = [(rows, columns)]
        if call.dual_dst_ctrl:
            height, width = call.part_size
            starts = (0, 0), (call.m_size - height, call.n_size - width)
            sizes = [
                (self._least(height, rows - top), self._least(width, columns - left))
                for top, left in starts
            ]
        return [cast(Defined, call.result_matrix(*cast(tuple[int, int], e))) for e in sizes]

    def _loaded_rows(self, call: ub_copies.CopyGm2ubAlign) -> Defined | None:
        """What a copy from GM to UB defines, which includes the padding of each row."""
        if (result := self._matrices.get("dst")) is None:
            return None
        margin = call.right_padding_num * call.dst.element.bytes()
        padded = round_up(call.burst_len + margin, BLOCK)
        if call.burst_count == 1:
            return result._replace(row=padded, width=padded)
        return result._replace(width=padded) if self._equal(result.row % BLOCK, 0) else result

    def _check_stored_rows(self) -> None:
        self._require("src" in self._matrices)
        wanted = self._matrices["src"]
        rows, width = self._plain("src", wanted)
        self._require(rows == (1 if wanted.row == 0 else wanted.rows), width == wanted.width)

    def _copied_bursts(self, call: ub_copies.BlockCopy) -> Defined:
        source = call.bursts.src
        ((count, stride),) = source.axes
        return _landed(call, *self._plain("src", Defined(0, stride, count, source.item)))


def _landed(call: ub_copies.BlockCopy, bursts: Value, length: Value) -> Defined:
    """Where the first bytes of the first bursts land. L1 is read as slabs of 32 bytes a row."""
    ((_, stride),) = call.bursts.dst.axes
    if call.dst.space is Space.UB or stride == BLOCK:
        return Defined(0, stride, bursts, length)
    return Defined(0 if bursts == 1 else stride, BLOCK, length // BLOCK, BLOCK * bursts)
