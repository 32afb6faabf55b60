"""Gives each tile op the rows and columns that it really has, at the edges of the arrays too."""

from typing import NamedTuple, cast

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue

from ...dialect.analysis.affine import Affine, Value, high_of, low_of, unknowns_of
from ...dialect.analysis.arithmetic import least
from ...dialect.analysis.solver import Facts, assume, implies
from ...dialect.assertions import AssertInBoundsOp, RequireOp
from ...dialect.diagnostics import Kind, Note, Problem, Severity
from ...dialect.ops import location_of
from ...dialect.scalars import INDEX
from ...dialect.target.hardware import Space
from ...dialect.tiles import LoadOp, MmadOp, StoreOp, TileOp, alloc_of, tile_of
from .context import BAD_TILE, Lowering, ops_in, put_before, users_of
from .guards import Guards

UNEVEN_DEPTH = Kind("uneven-depth", Severity.WARNING, "A multiply's operands differ along K.")

Extents = tuple[Value, Value]


class _Filled(NamedTuple):
    extents: Extents
    left: Extents
    """How far the source goes on from the window's origin."""
    writer: Operation


class _Index(NamedTuple):
    """One that has to lie in [0, `size`) for `op` to mean anything."""

    op: TileOp
    value: Value
    size: Value
    subject: str


def _least(first: Value, *others: Value) -> Value:
    for each in others:
        first = least(frozenset(), first, each)
    return first


def _at_most(left: Value, right: Value) -> bool:
    return implies(frozenset(), right - left)


def cut_tails(lowering: Lowering) -> None:
    tails = _Tails(lowering)
    if tails.end_loops_with_their_data():
        lowering.clean_indices()
        tails = _Tails(lowering)
    tails.record()


class _Tails:
    def __init__(self, lowering: Lowering) -> None:
        self._lowering, self._indices = lowering, lowering.indices
        self._filled: dict[SSAValue, _Filled] = {}
        self._sizes: dict[TileOp, dict[str, Value]] = {}
        self._problems: list[tuple[Operation, Problem]] = []
        self._indexed: list[_Index] = []
        self._multiplied: list[tuple[MmadOp, Value]] = []
        """The rows and the columns of each multiply."""
        self._not_empty: set[str] = set()
        self._uneven: list[tuple[MmadOp, Value]] = []
        for op in lowering.ops(TileOp):
            match op:
                case LoadOp():
                    self._load(op)
                case MmadOp():
                    self._mmad(op)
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
        # The product's own sizes come first, so that the values go by their names.
        for op in sorted(self._sizes, key=lambda op: isinstance(op, LoadOp)):
            sizes = self._sizes[op]
            op.changed(**{name: self._indices.argument(each, name) for name, each in sizes.items()})

    def _assert_bounds(self) -> None:
        """Leaves to the proofs each index that its loops and branches do not keep in bounds."""
        guards, asserted = Guards(self._indices), dict[Block, Facts]()

        def facts_at(op: Operation) -> Facts:
            around = (facts for block, facts in asserted.items() if block.is_ancestor(op))
            return guards.facts_in(cast(Block, op.parent)).union(*around)

        for op, index, size, subject in self._indexed:
            bounds = [guards.resolved(e) for e in (index, size - 1 - index) if low_of(e) < 0]
            if not all(implies(facts_at(op), each) for each in bounds):
                operands = self._indices.value(index), self._indices.value(size)
                put_before(op, AssertInBoundsOp(*operands, subject))
                asserted[cast(Block, op.parent)] = assume(facts_at(op), *bounds) or frozenset()
        for op, extent in self._multiplied:
            self._require_not_empty(op, extent, facts_at(op))
        for op, gap in self._uneven:
            if not all(implies(facts_at(op), guards.resolved(each)) for each in (gap, -gap)):
                problem = UNEVEN_DEPTH(
                    "A may have more or fewer columns than B has rows; "
                    "the rest is left out of the sum",
                    "give both arrays the same K, and both windows the same start along it",
                )
                self._lowering.add(op, problem)

    def _require_not_empty(self, op: MmadOp, extent: Value, facts: Facts) -> None:
        """The loads cannot take a tile of no rows. Where only an empty array gives one, the
        result is empty too, so the launcher may as well refuse it."""
        for name, size in self._indices.sizes.items():
            if (
                unknowns_of(extent) == unknowns_of(size)
                and name not in self._not_empty
                and not implies(facts, extent - 1)
                and implies(assume(facts, size - 1) or facts, extent - 1)
            ):
                self._not_empty.add(name)
                holds = cast(SSAValue, self._indices.test("sge", size, 1))
                required = RequireOp(holds, f"{name} >= 1 (a tile cannot be empty)")
                top = self._lowering.function.body.block.find_ancestor_op_in_block(op)
                put_before(cast(Operation, top), required)
                required.location = op.location

    def end_loops_with_their_data(self) -> bool:
        """A loop over the slices of a short chunk stops where the chunk does."""
        shortened = False
        for loop in self._lowering.ops(scf.ForOp):
            ops = [op for op in ops_in(loop) if isinstance(op, MmadOp | StoreOp)]
            fills = [self._filled.get(op.get("a")) for op in ops]
            lefts = {each and each.left[1] for each in fills}
            counter = self._indices.expr(loop.body.block.args[0])
            if (
                len(lefts) != 1
                or loop.step.type != INDEX
                or not isinstance(left := lefts.pop(), Affine)
                or not isinstance(counter, Affine)
            ):
                continue
            step = -dict(left.terms).get(counter.terms[0][0], 0)
            if step > 0 and self._indices.is_known_at(total := left + step * counter, loop):
                needed, passes = (total + (step - 1)) // step, self._indices.expr(loop.ub)
                if not _at_most(passes, needed):
                    loop.operands[1] = self._indices.value(_least(passes, needed), "passes")
                    shortened = True
        return shortened

    def _refuse(self, op: Operation, message: str, fix: str, *notes: Note) -> None:
        self._problems.append((op, BAD_TILE(message, fix, *notes)))

    def _held(self, op: TileOp, name: str) -> Extents:
        """What a tile holds when `op` reads it."""
        tile = op.get(name)
        if (filled := self._filled.get(tile)) is None:
            self._refuse(
                op, f"nothing has filled {name} yet", "load, multiply or store into it first"
            )
        elif all(self._indices.is_known_at(each, op) for each in filled.extents):
            return filled.extents
        else:
            note = Note(location_of(filled.writer), "filled here")
            self._refuse(
                op, f"the size of {name} depends on a loop that has ended", "use it inside", note
            )
        return tile_of(tile)[:2]

    def _left(self, op: TileOp, name: str, *, is_read: bool = True) -> Extents:
        """The rows and columns from a window's origin to the edge."""
        window, (*batch, row, column) = op.window(name), self._lowering.origin(op, name)
        outer: list[Value] = []
        if window.is_tile:
            rows, columns = self._held(op, name) if is_read else tile_of(window.base)[:2]
        else:
            *outer, rows, columns = self._lowering.sizes(op, name)
            columns *= outer[-1] if op.get("nz") else 1
        if min(high_of(rows - row), high_of(columns - column)) <= 0:
            self._refuse(op, f"the window starts outside {name}", "check its origin")
            return rows, columns
        starts = [(f"index on axis {at}", each, outer[at]) for at, each in enumerate(batch)]
        # As in NumPy, a window may start at 0 on an axis that is empty.
        starts += (e for e in (("row", row, rows), ("column", column, columns)) if e[1] != 0)
        source = f"'{window.base.name_hint}'" if window.base.name_hint else name
        self._indexed += (
            _Index(op, start, size, f"the window's first {axis} in {source}")
            for axis, start, size in starts
        )
        return rows - row, columns - column

    def _size(self, op: TileOp, *limits: Extents) -> Extents:
        rows, columns = (
            _least(
                *(each[axis] for each in limits),
                *[self._lowering.expr(op, name)] * (name in op.arguments),
            )
            for axis, name in enumerate(("rows", "columns"))
        )
        self._sizes[op] = {"rows": rows, "columns": columns}
        return rows, columns

    def _fill(self, tile: SSAValue, filled: _Filled) -> None:
        first = self._filled.setdefault(tile, filled)
        pairs = zip(first.extents, filled.extents, strict=True)
        if not all(a == b or (_at_most(a, b) and _at_most(b, a)) for a, b in pairs):
            self._refuse(
                filled.writer,
                "this fills a tile to another size than it has elsewhere",
                "allocate a tile for each window",
                Note(location_of(first.writer), "first filled here"),
            )

    def _load(self, op: LoadOp) -> None:
        left = self._left(op, "src")[:: -1 if op.get("transposed") else 1]
        left = cast(Extents, left)
        tile = op.get("dst")
        self._fill(tile, _Filled(self._size(op, tile_of(tile)[:2], left), left, op))

    def _mmad(self, op: MmadOp) -> None:
        (rows, a_depth), (b_depth, columns) = self._held(op, "a"), self._held(op, "b")
        self._multiplied += (op, rows), (op, columns)
        if a_depth != b_depth:
            self._uneven.append((op, a_depth - b_depth))
        self._sizes[op] = {"depth": (depth := _least(a_depth, b_depth))}
        # A multiply over no K does nothing, not even start the sum: the old one would be stored.
        if low_of(depth) < 1:
            needed = self._indices.select(op.get("first", False), depth, 1)
            self._indexed.append(_Index(op, 0, needed, "the sum's first index along K"))
        alloc = alloc_of(op.get("acc"))
        if not all(self._indices.is_known_at(each, alloc) for each in (rows, columns)):
            message = "the accumulator's size changes while it is allocated"
            note = Note(location_of(alloc), "allocated here")
            self._refuse(op, message, "allocate it inside the loops over rows and columns", note)
        self._fill(alloc.results[0], _Filled((rows, columns), (rows, columns), op))
        if "bias" in op.arguments:
            self._require_row(op, "bias", columns)

    def _require_row(self, op: TileOp, name: str, columns: Value) -> None:
        if not _at_most(columns, self._left(op, name)[1]):
            fix = "give it one entry for each column, from the tile's first column on"
            self._refuse(op, f"the {name} may end before the tile does", fix)

    def _store(self, op: StoreOp) -> None:
        room = self._left(op, "dst", is_read=False)[:: -1 if op.get("transposed") else 1]
        size = self._size(op, self._left(op, "src"), cast(Extents, room))
        if op.per_column:
            self._require_row(op, "scale", size[1])
        if (window := op.window("dst")).is_tile:
            # Along an axis that is filled in parts, the parts are taken to fill it.
            whole = tile_of(window.base)[:2]
            rows, columns = (
                size[axis] if self._spans(op, axis) else whole[axis] for axis in (0, 1)
            )
            self._fill(window.base, _Filled((rows, columns), (rows, columns), op))

    def _spans(self, op: StoreOp, axis: int) -> bool:
        stores = (each for each in users_of(op.get("dst")) if each.get("dst") is op.get("dst"))
        return all(self._lowering.origin(each, "dst")[axis] == 0 for each in stores)
