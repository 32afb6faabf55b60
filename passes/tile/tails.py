"""`ascend-tile-tails`: the real size of each tile op, at the edges of the arrays too."""

from dataclasses import dataclass
from typing import NamedTuple, cast

from xdsl.dialects import memref, scf
from xdsl.ir import Block, Operation, SSAValue

from ...dialect.analysis.affine import Affine, Value, high_of, low_of, residues, unknowns_of
from ...dialect.analysis.arithmetic import least
from ...dialect.analysis.solver import NO_FACTS, Facts, assume, at_most, equal, implies
from ...dialect.assertions import AssertInBoundsOp
from ...dialect.diagnostics import Kind, Note, Problem, Severity
from ...dialect.habits import FILL_FIRST, REDUCE_CHUNKS
from ...dialect.op_kinds import OpKinds
from ...dialect.ops import location_of
from ...dialect.scalars import INDEX
from ...dialect.target.elements import FP4
from ...dialect.target.hardware import MX_BLOCK, MX_PAIR, Space
from ...dialect.tile_map import MapOp
from ...dialect.tiles import (
    LoadOp,
    MmadOp,
    StoreOp,
    TileOp,
    TileWindow,
    alloc_of,
    has_scales,
    tile_of,
)
from ..optimize.indices import clean_indices
from .check import check_tiles
from .context import BAD_TILE, Lowering, ops_in, put_before, users_of
from .guards import Guards
from .inputs import Prerequisite
from .microscaling import is_whole_or_last
from .tile_pass import TilePass

UNEVEN_DEPTH = Kind("uneven-depth", Severity.WARNING, "A multiply's operands differ along K.")

Extents = tuple[Value, Value]

_SIZED = OpKinds([memref.LoadOp, TileOp])
_CONSUMERS = OpKinds([MmadOp, StoreOp, MapOp])


class _Filled(NamedTuple):
    """What a tile holds."""

    extents: Extents
    left: Extents
    """How far the source goes on from the window's origin."""
    writer: Operation
    is_constant: bool = False
    """Computed from scalars alone, so that cutting it shorter loses nothing."""


class _Index(NamedTuple):
    """An index that has to lie in [0, `size`) for `op` to mean anything."""

    op: Operation
    value: Value
    size: Value
    subject: str


def _least(first: Value, *others: Value) -> Value:
    for each in others:
        first = least(NO_FACTS, first, each)
    return first


def _advice_on_sums(writer: Operation) -> str:
    """A map whose size varies is most often a running total of a row's chunks."""
    return f"; {REDUCE_CHUNKS}" if isinstance(writer, MapOp) else ""


@dataclass(frozen=True)
class CutTailsPass(TilePass):
    """Give each op its `rows` and `columns`, or its `depth`, as the edges of the arrays cut them.

    An index that may leave its array gets an assertion for the proofs, and a loop over the slices
    of a short chunk ends with the chunk. Needs a program that `ascend-tile-check` accepts, and
    makes those checks itself when it runs alone.
    """

    name = "ascend-tile-tails"

    def check_input(self, lowering: Lowering) -> None:
        check_tiles(lowering)

    def lower(self, lowering: Lowering) -> None:
        tails = _Tails(lowering)
        if tails.end_loops_with_their_data():
            clean_indices(lowering.function)
            tails = _Tails(Lowering(lowering.function, lowering.report))
        tails.record()


def _has_no_size(op: Operation) -> bool:
    if isinstance(op, LoadOp | StoreOp | MapOp):
        return op.rows is None or op.columns is None
    return isinstance(op, MmadOp) and op.depth is None


TAILS_CUT = Prerequisite(CutTailsPass.name, "the real size of each tile op", _has_no_size)


class _Tails:
    """Works out the sizes of a kernel's ops in program order. `record` writes them down."""

    def __init__(self, lowering: Lowering) -> None:
        self._lowering, self._indices = lowering, lowering.indices
        self._filled: dict[SSAValue, _Filled] = {}
        self._sizes: dict[TileOp, dict[str, Value]] = {}
        self._problems: list[tuple[Operation, Problem]] = []
        self._indexed: list[_Index] = []
        self._not_empty: list[tuple[TileOp, Value]] = []
        """The rows and the columns of each multiply, and of each load to UB."""
        self._uneven: list[tuple[MmadOp, Value]] = []
        for op in filter(_SIZED.has, lowering.ops(Operation)):
            match op:
                case memref.LoadOp():
                    self._element(op)
                case LoadOp():
                    self._load(op)
                case MmadOp():
                    self._mmad(op)
                case MapOp():
                    self._map(op)
                case StoreOp():
                    self._store(op)
                case _:
                    pass

    def record(self) -> None:
        for op, problem in self._problems:
            self._lowering.add(op, problem)
        self._lowering.report.raise_if_failed()
        self._assert_bounds()
        for tile, filled in self._filled.items():
            if tile_of(tile).space is Space.L0C:
                self._sizes[alloc_of(tile)] = dict(
                    zip(("rows", "columns"), filled.extents, strict=True)
                )
        # The matmul's own sizes come first, so that the values go by their names.
        for op in sorted(self._sizes, key=lambda op: isinstance(op, LoadOp)):
            for name, size in self._sizes[op].items():
                hint = self._load_size_name(op, name) if isinstance(op, LoadOp) else name
                setattr(op, name, self._lowering.builder.argument(size, hint))

    def _load_size_name(self, op: LoadOp, field: str) -> str:
        """A size that varies as a multiply's depth does is that of a chunk of K."""
        depths = (sizes["depth"] for sizes in self._sizes.values() if "depth" in sizes)
        if unknowns_of(self._sizes[op][field]) <= unknowns_of(*depths):
            return "chunk_depth"
        return f"{op.dst.name_hint or 'tile'}_{field}"

    def _assert_bounds(self) -> None:
        """Leaves to the proofs each index that its loops and branches do not keep in bounds."""
        guards, asserted = Guards(self._indices), dict[Block, Facts]()

        def facts_at(op: Operation) -> Facts:
            around = (facts for block, facts in asserted.items() if block.is_ancestor(op))
            return guards.facts_in(cast(Block, op.parent)).union(*around)

        for op, index, size, subject in self._indexed:
            bounds = [guards.resolved(e) for e in (index, size - 1 - index) if low_of(e) < 0]
            if not all(implies(facts_at(op), each) for each in bounds):
                operands = self._lowering.builder.value(index), self._lowering.builder.value(size)
                put_before(op, AssertInBoundsOp(*operands, subject))
                asserted[cast(Block, op.parent)] = assume(facts_at(op), *bounds) or frozenset()
        # The loads cannot take a tile of no rows. An empty array has an empty result anyway.
        for op, extent in self._not_empty:
            self._lowering.require_not_empty(op, extent, facts_at(op), "a tile cannot be empty")
        for op, gap in self._uneven:
            if not all(implies(facts_at(op), guards.resolved(each)) for each in (gap, -gap)):
                message = "A may have more or fewer columns than B has rows"
                fix = "give both arrays the same K, and both windows the same start along it"
                problem = (
                    BAD_TILE(f"{message}, which an MX multiply cannot take", fix)
                    if has_scales(op.a)
                    else UNEVEN_DEPTH(f"{message}; the rest is left out of the sum", fix)
                )
                self._lowering.add(op, problem)

    def end_loops_with_their_data(self) -> bool:
        """A loop over the slices of a short chunk stops where the chunk does."""
        shortened = False
        for loop in self._lowering.ops(scf.ForOp):
            ops = [*filter(_CONSUMERS.has, ops_in(loop))]
            fills = [self._filled.get(op.a) if isinstance(op, MmadOp) else None for op in ops]
            lefts = {each and each.left[1] for each in fills}
            counter = self._indices.expr(loop.body.block.args[0])
            if (
                len(lefts) != 1
                or loop.step.type != INDEX
                or loop.results
                or not isinstance(left := lefts.pop(), Affine)
                or not isinstance(counter, Affine)
            ):
                continue
            step = -dict(left.terms).get(counter.terms[0][0], 0)
            if step > 0 and self._indices.is_known_at(total := left + step * counter, loop):
                needed, iterations = (total + (step - 1)) // step, self._indices.expr(loop.ub)
                if not at_most(iterations, needed):
                    loop.operands[1] = self._lowering.builder.value(
                        _least(iterations, needed), "iterations"
                    )
                    shortened = True
        return shortened

    def _refuse(self, op: Operation, message: str, fix: str, *notes: Note) -> None:
        self._problems.append((op, BAD_TILE(message, fix, *notes)))

    def _held(self, op: TileOp, window: TileWindow) -> Extents:
        """What a tile holds when `op` reads it."""
        name, tile = window.name, window.base
        if isinstance(op, MapOp):  # The names of its operands are only positions.
            name = f"'{tile.name_hint}'" if tile.name_hint else "an input"
        if (filled := self._filled.get(tile)) is None:
            self._refuse(op, f"nothing has filled {name} yet", FILL_FIRST)
        elif all(self._indices.is_known_at(each, op) for each in filled.extents):
            return filled.extents
        else:
            self._refuse(
                op,
                f"the size of {name} depends on a loop that has ended",
                "use it inside the loop" + _advice_on_sums(filled.writer),
                Note(location_of(filled.writer), "filled here"),
            )
        return tile_of(tile)[:2]

    def _left(self, op: TileOp, window: TileWindow, *, is_read: bool = True) -> Extents:
        """The rows and columns from a window's origin to the edge."""
        name, (*batch, row, column) = window.name, self._lowering.origin(window)
        outer: list[Value] = []
        if window.is_tile:
            rows, columns = self._held(op, window) if is_read else tile_of(window.base)[:2]
        else:
            *outer, rows, columns = self._lowering.sizes(window)
            self._require_view_inside(op, window)
            columns *= outer[-1] if isinstance(op, LoadOp) and op.nz else 1
        if min(high_of(rows - row), high_of(columns - column)) <= 0:
            self._refuse(op, f"the window starts outside {name}", "check its origin")
            return rows, columns
        axes = window.rows_last(range(len(window.origin)))
        starts = [(f"index on axis {axes[at]}", each, outer[at]) for at, each in enumerate(batch)]
        # As in NumPy, a window may start at 0 on an axis that is empty.
        starts += (e for e in (("row", row, rows), ("column", column, columns)) if e[1] != 0)
        source = f"'{window.base.name_hint}'" if window.base.name_hint else name
        self._indexed += (
            _Index(op, start, size, f"the window's first {axis} in {source}")
            for axis, start, size in starts
        )
        return rows - row, columns - column

    def _require_view_inside(self, op: TileOp, window: TileWindow) -> None:
        array, offsets, _, _ = self._lowering.view(window.base)
        source = f"'{array.name_hint}'" if array.name_hint else window.name
        for axis, (start, size) in enumerate(
            zip(offsets, self._lowering.shape(array), strict=True)
        ):
            if start != 0:
                subject = f"the subview's first index on axis {axis} in {source}"
                self._indexed.append(_Index(op, start, size, subject))

    def _size(self, op: LoadOp | StoreOp | MapOp, *limits: Extents) -> Extents:
        rows, columns = (
            _least(
                *(each[axis] for each in limits), *[self._lowering.expr(own)] * (own is not None)
            )
            for axis, own in enumerate((op.rows, op.columns))
        )
        self._sizes[op] = {"rows": rows, "columns": columns}
        return rows, columns

    def _fill(self, tile: SSAValue, filled: _Filled) -> None:
        first = self._filled.setdefault(tile, filled)
        pairs = list(zip(first.extents, filled.extents, strict=True))
        # A running maximum starts as a constant of full size, and then ends with its inputs.
        if first.is_constant and all(at_most(b, a) for a, b in pairs):
            self._filled[tile] = filled
        elif not all(equal(a, b) for a, b in pairs):
            self._refuse(
                filled.writer,
                "this fills a tile to another size than it has elsewhere",
                "allocate a tile for each window" + _advice_on_sums(filled.writer),
                Note(location_of(first.writer), "first filled here"),
            )

    def _element(self, op: memref.LoadOp) -> None:
        source = f"'{op.memref.name_hint}'" if op.memref.name_hint else "an array"
        sizes = self._lowering.view(op.memref).sizes
        for axis, (index, size) in enumerate(zip(op.indices, sizes, strict=True)):
            subject = f"the index on axis {axis} of {source}"
            self._indexed.append(_Index(op, self._lowering.expr(index), size, subject))

    def _load(self, op: LoadOp) -> None:
        left = self._left(op, op.src_window)[:: -1 if op.transposed else 1]
        left = cast(Extents, left)
        tile = op.dst
        self._fill(tile, _Filled(size := self._size(op, tile_of(tile)[:2], left), left, op))
        if tile_of(tile).space is Space.UB:
            self._not_empty += ((op, each) for each in size)
        elif tile_of(tile).element in FP4 and not op.src_window.is_tile:
            axis = 0 if op.transposed else 1
            if not is_whole_or_last(self._lowering.required, size[axis], left[axis], 2):
                message = "this window may end in the middle of a byte"
                self._refuse(op, message, "give it an even size along the array's last axis")
        if scales := op.scales_window:
            self._scaled_load(op, scales, size, left)

    def _scaled_load(self, op: LoadOp, scales: TileWindow, size: Extents, left: Extents) -> None:
        """The multiply rounds K up, so what follows the window in L1 has to be zeros."""
        lines, depth = op.lines_and_depth(size)
        rows, columns = self._left(op, scales)
        source = f"'{scales.base.name_hint}'" if scales.base.name_hint else "the scales"
        self._indexed += (
            _Index(op, lines - 1, rows, f"the operand's last row of scales in {source}"),
            _Index(op, (depth - 1) // MX_BLOCK, columns, f"the operand's last block in {source}"),
        )
        if not op.src_window.is_tile:
            return
        message = (
            f"an MX multiply takes K in steps of {MX_PAIR}, but this window may end within one"
        )
        if any(isinstance(each, StoreOp) for each in users_of(op.src)):
            if residues(depth, MX_PAIR) != {0}:
                fix = f"store a multiple of {MX_PAIR} along K"
                self._refuse(op, message, fix, Note(None, "only a load pads with zeros"))
        elif not is_whole_or_last(
            self._lowering.required, depth, op.lines_and_depth(left)[1], MX_PAIR
        ):
            fix = f"make it a multiple of {MX_PAIR} deep, or let it end where its tile in L1 does"
            self._refuse(op, message, fix)

    def _map(self, op: MapOp) -> None:
        inputs = op.windows[len(op.outputs) :]
        held = [(tile_of(each.base), self._held(op, each)) for each in inputs]
        fills = (self._filled.get(each.base) for each in inputs)
        data = [
            pair for pair, fill in zip(held, fills, strict=True) if not (fill and fill.is_constant)
        ]
        full = [extents for tile, extents in data if tile[:2] == op.shape]
        # One axis may vary, as a grid's rows do, while the other is known to differ.
        if any(len({e[axis] for e in full if not unknowns_of(e[axis])}) > 1 for axis in (0, 1)):
            known = sorted({" x ".join("?" if unknowns_of(n) else str(n) for n in e) for e in full})
            message = f"the inputs hold {' and '.join(known)} elements, so some would be left out"
            fix = f"cut the windows to one size; {REDUCE_CHUNKS}"
            self._refuse(op, message, fix)
        # No tile is empty, so an axis of one element is whole.
        rows, columns = (
            _least(whole, *(extents[axis] for tile, extents in held if tile[axis] == whole != 1))
            for axis, whole in enumerate(op.shape)
        )
        rows, columns = self._size(op, (rows, columns))
        for tile, reduction in zip(op.outputs, op.reductions, strict=True):
            extents = rows, 1 if reduction else columns
            self._fill(tile, _Filled(extents, extents, op, is_constant=not data))

    def _mmad(self, op: MmadOp) -> None:
        (rows, a_depth), (b_depth, columns) = (self._held(op, each) for each in op.windows[1:3])
        self._not_empty += (op, rows), (op, columns)
        if a_depth != b_depth:
            self._uneven.append((op, a_depth - b_depth))
        self._sizes[op] = {"depth": (depth := _least(a_depth, b_depth))}
        # A multiply over no K does nothing, not even start the sum: the old one would be stored.
        if low_of(depth) < 1:
            needed = self._indices.select(op.first, depth, 1)
            self._indexed.append(_Index(op, 0, needed, "the sum's first index along K"))
        alloc = alloc_of(op.acc)
        if not all(self._indices.is_known_at(each, alloc) for each in (rows, columns)):
            message = "the accumulator's size changes while it is allocated"
            note = Note(location_of(alloc), "allocated here")
            self._refuse(op, message, "allocate it inside the loops over rows and columns", note)
        self._fill(alloc.results[0], _Filled((rows, columns), (rows, columns), op))
        if bias := op.bias_window:
            self._require_row(op, bias, columns)

    def _require_row(self, op: TileOp, row: TileWindow, columns: Value) -> None:
        if not implies(self._lowering.required, self._left(op, row)[1] - columns):
            fix = "give it one entry for each column, from the tile's first column on"
            self._refuse(op, f"the {row.name} may end before the tile does", fix)

    def _store(self, op: StoreOp) -> None:
        room = self._left(op, op.dst_window, is_read=False)[:: -1 if op.transposed else 1]
        size = self._size(op, self._left(op, op.src_window), cast(Extents, room))
        if op.per_column:
            self._require_row(op, op.scale_window, size[1])
        if (window := op.dst_window).is_tile:
            # Along an axis that is filled in parts, the parts are taken to fill it.
            whole = tile_of(window.base)[:2]
            rows, columns = (
                size[axis] if self._spans(op, axis) else whole[axis] for axis in (0, 1)
            )
            self._fill(window.base, _Filled((rows, columns), (rows, columns), op))

    def _spans(self, op: StoreOp, axis: int) -> bool:
        written = (each.windows[0] for each in users_of(op.dst))
        return all(
            self._lowering.origin(each)[axis] == 0 for each in written if each.base is op.dst
        )
