"""`ascend-tile-halves`: deals the rows of the tiles in UB to the two vector cores."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import ClassVar, cast

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import i32
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.analysis.affine import Value
from ...dialect.analysis.arithmetic import least
from ...dialect.analysis.slicing import closure
from ...dialect.analysis.solver import NO_FACTS, implies
from ...dialect.arguments import Argument
from ...dialect.diagnostics import Kind, Severity
from ...dialect.ops import SubBlockIdOp
from ...dialect.target.hardware import CoreKind, Space
from ...dialect.tile_map import MapOp
from ...dialect.tiles import (
    LoadOp,
    StoreOp,
    TileAccessOp,
    TileType,
    TileWindow,
    alloc_of,
    tile_of,
)
from ...dialect.vector.index import IndexOp
from .accesses import accesses_of
from .context import Lowering, influenced_by, moved_origin, put_before
from .inputs import Prerequisite
from .scales import SCALES_FITTED
from .tails import TAILS_CUT
from .tile_pass import TilePass
from .views import VIEWS_FOLDED

ONE_VECTOR_CORE = Kind(
    "one-vector-core", Severity.REMARK, "The second vector core has no share in some work."
)

VectorWork = LoadOp | StoreOp | MapOp


@dataclass(frozen=True)
class SplitRowsPass(TilePass):
    """Give each vector core half of the rows of each tile in UB.

    Tiles that meet in a map are split at the same row, or all stay on the first core. A tile of one
    row is kept on both cores if both need it. Afterwards a tile's type, and the `rows` and origin
    of each op on a vector core, are those of the core's own part, which may be empty.

    A kernel that only passes accumulators through UB to arrays is left to the first core.
    """

    name = "ascend-tile-halves"
    needs: ClassVar = (TAILS_CUT, VIEWS_FOLDED, SCALES_FITTED)

    def lower(self, lowering: Lowering) -> None:
        if _is_unsplit(lowering.function):
            core = SubBlockIdOp()
            core.result.name_hint, core.location = "vector_core", lowering.function.location
            Rewriter.insert_op(core, InsertPoint.at_start(lowering.function.body.block))
            _Halves(Lowering(lowering.function, lowering.report), core.result).split()


def _is_unsplit(op: Operation) -> bool:
    """Whether the op is a kernel with work for both vector cores, and does not tell them apart."""
    if not isinstance(op, func.FuncOp):
        return False
    ops = list(op.walk())
    needs_both = any(
        isinstance(each, TileAccessOp) and CoreKind.AIV in each.runs_on and each.windows[0].is_tile
        for each in ops
    )
    return needs_both and not any(isinstance(each, SubBlockIdOp) for each in ops)


ROWS_SPLIT = Prerequisite(SplitRowsPass.name, "each vector core's share of the rows", _is_unsplit)


def uses_both_vector_cores(lowering: Lowering) -> bool:
    return bool(lowering.ops(SubBlockIdOp))


def differs_by_vector_core(lowering: Lowering, field: Argument | None) -> bool:
    return field in influenced_by([op.result for op in lowering.ops(SubBlockIdOp)])


def _in_ub(op: TileAccessOp) -> list[TileWindow]:
    return [each for each in op.windows if each.pointer.space is Space.UB]


def _is_row(tile: SSAValue) -> bool:
    return tile_of(tile).rows == 1


def _is_from_cube(op: TileAccessOp) -> bool:
    return CoreKind.AIC in op.runs_on


class _Halves:
    def __init__(self, lowering: Lowering, core: SSAValue) -> None:
        self._lowering, self._core = lowering, lowering.expr(core)
        self._ops = [cast(VectorWork, op) for op in lowering.ops(TileAccessOp) if _in_ub(op)]
        self._accesses = accesses_of(self._ops)

    def split(self) -> None:
        half_of: dict[SSAValue, Value] = {}
        on_both: set[SSAValue] = set()
        for tiles in self._groups():
            ops = [op for op in self._ops if any(each.base in tiles for each in _in_ub(op))]
            rows = self._rows_feeding(ops)
            if (half := self._half(tiles, ops, rows)) is not None:
                half_of.update(dict.fromkeys(tiles, half))
                on_both.update(rows)
        for op in self._ops:
            tiles = [each.base for each in _in_ub(op)]
            half = next((half_of[each] for each in tiles if each in half_of), None)
            if _is_from_cube(op):
                cast(StoreOp, op).split = True if half is not None else None
            elif half is not None:
                self._take_half(op, half)
            elif not any(each.writes and each.value in on_both for each in op.accesses):
                self._set_rows(op, (1 - self._core) * self._lowering.expr(op.rows))
        for tile in half_of:
            whole = tile_of(tile)
            own = TileType(whole._replace(rows=(whole.rows + 1) // 2))
            Rewriter.replace_value_with_new_type(tile, own)

    def _groups(self) -> Generator[list[SSAValue]]:
        """The tiles of several rows, in the sets that maps connect."""

        def neighbours(tile: SSAValue) -> Iterable[SSAValue]:
            windows = (each for access in self._accesses[tile] for each in _in_ub(access.op))
            return (each.base for each in windows if not _is_row(each.base))

        seen: set[SSAValue] = set()
        for tile in (each.base for op in self._ops for each in _in_ub(op)):
            if tile not in seen and not _is_row(tile):
                seen.update(group := closure([tile], neighbours))
                yield group

    def _rows_feeding(self, ops: list[VectorWork]) -> list[SSAValue]:
        """The tiles of one row that the ops read, and those that they are computed from."""

        def rows_of(users: Iterable[TileAccessOp]) -> Iterable[SSAValue]:
            return (each.base for op in users for each in _in_ub(op) if _is_row(each.base))

        return closure(
            rows_of(ops), lambda tile: rows_of(e.op for e in self._accesses[tile] if e.writes)
        )

    def _half(
        self, tiles: list[SSAValue], ops: list[VectorWork], rows: list[SSAValue]
    ) -> Value | None:
        """The rows that the first core takes, unless the group cannot be split."""
        expr = self._lowering.expr
        from_cube = [cast(StoreOp, op) for op in ops if _is_from_cube(op)]
        results = [expr(op.rows) for op in ops if isinstance(op, StoreOp) and op not in from_cube]
        # A copy from L0C cuts at its own middle. Otherwise the real rows balance the edge too.
        counts = [expr(op.rows) for op in from_cube] or [*results, tile_of(tiles[0]).rows]
        usable = (
            count
            for count in counts
            if all(count == expr(op.rows) for op in from_cube)
            and all(implies(NO_FACTS, count - each) for each in results)
            and all(self._is_steady(count, each) for each in tiles)
        )
        count, obstacle = next(usable, None), next(self._obstacles(ops, rows), None)
        if count is None and not from_cube:  # No op has more rows than its tile, proved or not.
            count = counts[-1]
        if count is None:
            reason = "the accumulators that it takes may have other rows than its tiles"
            obstacle = obstacle or (from_cube[0], reason, "allocate the tiles in UB beside them")
        elif obstacle is None:
            return (count + 1) // 2
        if any(isinstance(op, MapOp) for op in ops):
            op, reason, fix = obstacle
            message = f"one vector core does all the work on this tile, since {reason}"
            self._lowering.add(op, ONE_VECTOR_CORE(message, fix))
        return None

    def _obstacles(
        self, ops: list[VectorWork], rows: list[SSAValue]
    ) -> Generator[tuple[Operation, str, str]]:
        for op in ops:
            if isinstance(op, StoreOp) and _is_from_cube(op) and (op.quant_mode or op.relu):
                reason = "a copy to both cores cannot convert or apply ReLU"
                yield op, reason, "store the accumulator as it is, and convert it in UB"
            if isinstance(op, StoreOp) and StoreOp.split.given(op) is False:
                reason = "its store is transposed, goes to UB, or may overlap another"
                yield op, reason, "store it to a window of its own, and not transposed"
            if any(self._lowering.origin(each)[0] != 0 for each in _in_ub(op)):
                yield op, "its rows are taken in parts", "use one tile for each part"
        for access in (each for tile in rows for each in self._accesses[tile]):
            if _is_from_cube(access.op):
                reason = "an accumulator of one row goes to one core only"
                yield access.op, reason, "pass that row through an array"

    def _is_steady(self, count: Value, tile: SSAValue) -> bool:
        """Whether a count has one value from the filling of a tile to its last use."""
        first, *others = (each.op for each in self._accesses[tile])
        fills_anew = all(cast(Block, first.parent).is_ancestor(each) for each in others)
        return self._lowering.indices.is_known_at(count, first if fills_anew else alloc_of(tile))

    def _take_half(self, op: VectorWork, half: Value) -> None:
        lowering, start = self._lowering, self._core * half
        rows = lowering.expr(op.rows)
        if implies(NO_FACTS, rows - 2 * half):
            own = half
        elif implies(NO_FACTS, 2 * half - rows) and implies(NO_FACTS, rows - 2 * half + 1):
            own = half - self._core * (2 * half - rows)
        else:
            own = -least(NO_FACTS, 0, -least(NO_FACTS, half, rows - start))
        self._set_rows(op, own)
        if isinstance(op, MapOp):
            self._count_rows_from(op, start)
        if not isinstance(op, MapOp) and len(_in_ub(op)) == 1:
            window = op.src_window if isinstance(op, LoadOp) else op.dst_window
            origin = moved_origin(lowering, window, -1 if op.transposed else -2, start)
            op.move(window.name, window.base, origin)

    def _count_rows_from(self, op: MapOp, start: Value) -> None:
        """An `ascend.index` gives the row in the whole tile, and not in the core's half."""
        for index in list(op.body.block.ops):
            if isinstance(index, IndexOp) and index.axis.data == "m":
                put_before(op, first := arith.IndexCastOp(self._lowering.builder.value(start), i32))
                op.offset_index(index, first.result)

    def _set_rows(self, op: VectorWork, rows: Value) -> None:
        op.rows = self._lowering.builder.argument(rows, "own_rows")
