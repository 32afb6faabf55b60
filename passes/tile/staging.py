"""Adds the steps that the hardware needs between an array and L0, the bias table or FB."""

from typing import Any, cast

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ...dialect.analysis.affine import Value, high_of
from ...dialect.analysis.arithmetic import least
from ...dialect.arguments import constant_of
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space
from ...dialect.tiles import (
    AllocOp,
    LoadOp,
    MmadOp,
    StoreOp,
    Tile,
    TileOp,
    TileType,
    Window,
    alloc_of,
    tile_of,
)
from .context import Lowering, put_before
from .layouts import up, words_read_together

FB_COLUMNS = Space.FB.capacity // 8


def stage(lowering: Lowering) -> None:
    for op in lowering.ops(LoadOp):
        if not op.window("src").is_tile and _is_in_l0(op):
            _stage_operand(op)
    if biased := [op for op in lowering.ops(MmadOp) if "bias" in op.arguments]:
        # One table serves all, because the integer API reads it from address 0 only.
        table = _table(lowering, "bias_table", Element.INT32, Space.BT)
        for op in biased:
            _stage_bias(lowering, op, table)
    if scaled := [op for op in lowering.ops(StoreOp) if op.per_column]:
        table = _table(lowering, "scale_table", Element.INT64, Space.FB)
        for op in scaled:
            _stage_words(lowering, op, table)


def _allocate(place: Operation, name: str, tile: Tile, **options: Any) -> SSAValue:
    put_before(place, alloc := AllocOp.new(TileType(tile), **options))
    alloc.results[0].name_hint = name
    return alloc.results[0]


def _table(lowering: Lowering, name: str, element: Element, space: Space) -> SSAValue:
    first = next(
        op for op in lowering.function.body.block.ops if op.regions or isinstance(op, TileOp)
    )
    return _allocate(first, name, Tile(1, space.capacity // element.bytes(), element, space))


def _is_in_l0(op: AllocOp | LoadOp) -> bool:
    tile = op.tile if isinstance(op, AllocOp) else tile_of(op.get("dst"))
    return tile.space in (Space.L0A, Space.L0B)


def _stage_operand(op: LoadOp) -> None:
    source, (rows, columns, element, _) = op.window("src"), tile_of(op.get("dst"))
    turn = -1 if op.get("transposed") else 1
    height, width = (rows, columns)[::turn]
    tile = Tile(height, width, element, Space.L1)
    buffers = alloc_of(op.get("dst")).get("buffers")
    # Ahead of the loads to L0 just before, so that the operands can share their mutexes.
    place: Operation = op
    while isinstance(previous := place.prev_op, AllocOp | LoadOp) and _is_in_l0(previous):
        place = previous
    staged = _allocate(place, f"{source.base.name_hint or 'tile'}_l1", tile, buffers=buffers)
    extents = dict(
        zip(("rows", "columns")[::turn], (op.get("rows"), op.get("columns")), strict=True)
    )
    layout = {name: op.get(name) for name in ("nz", "flatten")}
    put_before(place, LoadOp.new(dst=staged, src=source, **layout, **extents))
    op.changed(src=staged, **dict.fromkeys(layout))


def _row_in_l1(lowering: Lowering, op: TileOp, name: str, width: int, columns: Value) -> SSAValue:
    """Loads it once for all the passes that it is the same in."""
    indices, source, place = lowering.indices, op.window(name), cast(Operation, op)
    origin = lowering.origin(op, name)
    while isinstance(loop := place.parent_op(), scf.ForOp) and all(
        indices.is_known_at(each, loop) for each in (*origin, columns)
    ):
        place = loop
    tile = Tile(1, width, source.pointer.element, Space.L1)
    row = _allocate(place, f"{source.base.name_hint or name}_l1", tile, buffers=2)
    put_before(place, LoadOp.new(dst=row, src=source, rows=1, columns=indices.argument(columns)))
    return row


def _stage_bias(lowering: Lowering, op: MmadOp, table: SSAValue) -> None:
    acc, bias = alloc_of(op.get("acc")), op.window("bias")
    if not bias.is_tile:
        row = _row_in_l1(lowering, op, "bias", acc.tile.columns, lowering.expr(acc, "columns"))
        bias = Window(row, (0, 0))
    load = LoadOp.new(dst=table, src=bias, rows=1, columns=acc.get("columns"))
    put_before(op, load, condition=first_of(op))
    op.changed(bias=table)


def first_of(op: MmadOp) -> SSAValue | bool:
    first = op.get("first", False)
    return first if (known := constant_of(first)) is None else bool(known)


def _stage_words(lowering: Lowering, op: StoreOp, table: SSAValue) -> None:
    """A tile that is wider than FB is stored in parts."""
    indices, group = lowering.indices, words_read_together(op)
    columns = lowering.expr(op, "columns")
    row = _row_in_l1(lowering, op, "scale", up(high_of(columns), group), up(columns, group))

    def moved(name: str, axis: int, distance: int) -> Window:
        base, origin = op.window(name)
        at = list(origin)
        at[axis] = indices.argument(indices.expr(at[axis]) + distance)
        return Window(base, at)

    for start in range(0, high_of(columns), FB_COLUMNS):
        part = least(frozenset(), columns - start, FB_COLUMNS)
        words = Window(row, (0, start))
        load = LoadOp.new(dst=table, src=words, rows=1, columns=indices.argument(up(part, group)))
        store = op.variant(
            dst=moved("dst", -2 if op.get("transposed") else -1, start),
            src=moved("src", -1, start),
            scale=table,
            columns=indices.argument(part, "columns"),
        )
        put_before(op, load, store, condition=not start or indices.test("sgt", columns, start))
    op.detach()
    op.erase()
