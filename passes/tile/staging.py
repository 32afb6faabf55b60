"""`ascend-tile-stage`: adds the stops that data makes on its way from an array to the cube."""

from dataclasses import dataclass
from typing import ClassVar, cast

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ...dialect.analysis.affine import Value, high_of
from ...dialect.analysis.arithmetic import least
from ...dialect.analysis.solver import NO_FACTS
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space
from ...dialect.tiles import (
    AllocOp,
    BarrierOp,
    LoadOp,
    MmadOp,
    StoreOp,
    Tile,
    TileOp,
    TileWindow,
    alloc_of,
    tile_of,
)
from .context import Lowering, moved_origin, put_before, put_tile_before
from .inputs import Prerequisite
from .layouts import up, words_read_together
from .scales import SCALES_FITTED
from .tails import TAILS_CUT
from .tile_pass import TilePass
from .views import VIEWS_FOLDED

FB_COLUMNS = Space.FB.capacity // 8


@dataclass(frozen=True)
class StagePass(TilePass):
    """Route operands through L1, a bias through L1 and the bias table, and scales through FB.

    Afterwards each tile op is one instruction.
    """

    name = "ascend-tile-stage"
    needs: ClassVar = (TAILS_CUT, VIEWS_FOLDED, SCALES_FITTED)

    def lower(self, lowering: Lowering) -> None:
        for op in lowering.ops(LoadOp):
            if _skips_a_stop(op):
                _stage_operand(op)
        if biased := [op for op in lowering.ops(MmadOp) if _skips_a_stop(op)]:
            # One table serves all, because the integer API reads it from address 0 only.
            table = _table(lowering, "bias_table", Element.INT32, Space.BT)
            for op in biased:
                _stage_bias(lowering, op, table)
        if scaled := [op for op in lowering.ops(StoreOp) if _skips_a_stop(op)]:
            table = _table(lowering, "scale_table", Element.INT64, Space.FB)
            for op in scaled:
                _stage_words(lowering, op, table)


def _skips_a_stop(op: Operation) -> bool:
    match op:
        case LoadOp():
            return _is_in_l0(op) and not op.src_window.is_tile
        case MmadOp():
            return (bias := op.bias_window) is not None and bias.pointer.space is not Space.BT
        case _:
            return isinstance(op, StoreOp) and op.per_column and not op.scale_window.is_tile


STAGED = Prerequisite(StagePass.name, "the stops in L1, the bias table and FB", _skips_a_stop)


def _table(lowering: Lowering, name: str, element: Element, space: Space) -> SSAValue:
    first = next(
        op for op in lowering.function.body.block.ops if op.regions or isinstance(op, TileOp)
    )
    return put_tile_before(first, name, Tile(1, space.capacity // element.bytes(), element, space))


def _is_in_l0(op: AllocOp | LoadOp) -> bool:
    tile = op.tile if isinstance(op, AllocOp) else tile_of(op.dst)
    return tile.space in (Space.L0A, Space.L0B)


def _stage_operand(op: LoadOp) -> None:
    source, (rows, columns, element, _) = op.src_window, tile_of(op.dst)
    turn = -1 if op.transposed else 1
    height, width = (rows, columns)[::turn]
    tile = Tile(height, width, element, Space.L1)
    buffers = AllocOp.buffers.given(alloc_of(op.dst))
    # Ahead of the loads to L0 just before, so that the operands can share their mutexes.
    place: Operation = op
    while isinstance(previous := place.prev_op, AllocOp | LoadOp) and _is_in_l0(previous):
        place = previous
    staged = put_tile_before(place, f"{source.base.name_hint or 'tile'}_l1", tile, buffers=buffers)
    rows, columns = (op.rows, op.columns)[::turn]
    load = LoadOp(
        staged,
        op.src,
        op.origin,
        nz=op.nz,
        flatten=op.flatten,
        row_axis=op.row_axis,
        rows=rows,
        columns=columns,
    )
    put_before(place, load)
    op.src = staged
    op.origin = op.nz = op.flatten = op.row_axis = None


def _row_in_l1(
    lowering: Lowering, op: TileOp, source: TileWindow, width: int, columns: Value
) -> SSAValue:
    """A tile in L1 that holds a row of an array, loaded outside the loops that keep that row."""
    indices, place = lowering.indices, cast(Operation, op)
    origin = lowering.origin(source)
    while (
        isinstance(loop := place.parent_op(), scf.ForOp)
        and all(indices.is_known_at(each, loop) for each in (*origin, columns))
        and not any(isinstance(each, BarrierOp) for each in loop.walk())
    ):
        place = loop
    tile = Tile(1, width, source.pointer.element, Space.L1)
    row = put_tile_before(place, f"{source.base.name_hint or source.name}_l1", tile, buffers=2)
    count = lowering.builder.argument(columns)
    put_before(place, LoadOp(row, source.base, source.origin, rows=1, columns=count))
    return row


def _stage_bias(lowering: Lowering, op: MmadOp, table: SSAValue) -> None:
    acc, bias = alloc_of(op.acc), cast(TileWindow, op.bias_window)
    if not bias.is_tile:
        row = _row_in_l1(lowering, op, bias, acc.tile.columns, lowering.expr(acc.columns))
        bias = TileWindow.of(bias.name, row)
    load = LoadOp(table, bias.base, bias.origin, rows=1, columns=acc.columns)
    put_before(op, load, condition=op.starts_sum)
    op.bias, op.bias_origin = table, None


def _stage_words(lowering: Lowering, op: StoreOp, table: SSAValue) -> None:
    """Loads a store's scales into FB. A tile that is wider than FB is stored in parts."""
    builder, group = lowering.builder, words_read_together(op)
    columns = lowering.expr(op.columns)
    row = _row_in_l1(lowering, op, op.scale_window, up(high_of(columns), group), up(columns, group))

    for start in range(0, high_of(columns), FB_COLUMNS):
        part = least(NO_FACTS, columns - start, FB_COLUMNS)
        load = LoadOp(table, row, (0, start), rows=1, columns=builder.argument(up(part, group)))
        store = op.clone()
        store.scale, store.scale_origin = table, None
        if start:
            store.origin = moved_origin(lowering, op.dst_window, -2 if op.transposed else -1, start)
            store.src_origin = moved_origin(lowering, op.src_window, -1, start)
        store.columns = builder.argument(part, "columns")
        put_before(op, load, store, condition=not start or builder.test("sgt", columns, start))
    op.detach()
    op.erase()
