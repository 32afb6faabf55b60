"""The instructions of the tile ops that run on a vector core."""

from typing import Any, cast

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import Value, high_of, residues
from ...dialect.analysis.layouts import block_elements
from ...dialect.epilogue import YieldOp
from ...dialect.scalars import INDEX
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space
from ...dialect.tile_map import MapOp, lane_type_of
from ...dialect.tiles import LoadOp, StoreOp, TileType, tile_of
from ...dialect.vector.index import IndexOp
from ...dialect.vector.op import VectorOp, VectorOperand
from ..optimize.index_builder import Condition
from ..tile.context import Lowering, put_before
from ..tile.halves import differs_by_vector_core
from ..tile.layouts import up
from .operands import Pointers
from .results import select_atomic_mode


def select_map(lowering: Lowering, pointers: Pointers, op: MapOp) -> Operation:
    (rows, columns), builder = op.shape, lowering.builder
    # Columns of one value for each row lie back to back, so they are computed as one row.
    as_one_row = columns == 1 and pointers.layouts.packs_columns

    def operand(value: SSAValue, reduction: str = "") -> VectorOperand:
        if not isinstance(value.type, TileType):
            return VectorOperand(value)
        tile, placed = tile_of(value), pointers.tile(value)
        axes = "m" * (tile.rows == rows) + "n" * (tile.columns == columns and not reduction)
        pitch = placed.layout.columns if "m" in axes else None
        if as_one_row:
            axes, pitch, reduction = ("mn", placed.layout.rows, "") if pitch else ("", None, "")
        return VectorOperand(placed.buffer, axes, builder.argument(placed.offset), pitch, reduction)

    body = op.body.clone()
    for index in body.ops if as_one_row else ():
        if isinstance(index, IndexOp):
            index.axis = StringAttr("n" if index.axis.data == "m" else "m")
    return VectorOp(
        rows=1 if as_one_row else cast(Any, op.rows),
        columns=cast(Any, op.rows if as_one_row else op.columns),
        inputs=[*map(operand, op.inputs)],
        outputs=[*map(operand, op.outputs, op.reductions)],
        body=body,
    )


def put_ub_copy(lowering: Lowering, pointers: Pointers, op: LoadOp | StoreOp) -> None:
    """Inserts the copy before the op. A core whose share has no rows skips it."""
    space = op.windows[0].pointer.space
    if isinstance(op, StoreOp) and space is Space.UB:
        put_before(op, _within_ub(lowering, pointers, op))
        return
    if isinstance(op, StoreOp) and space is Space.GM:
        put_before(op, *select_atomic_mode(lowering, op))
    has_rows: Condition = True
    if differs_by_vector_core(lowering, op.rows):
        has_rows = lowering.builder.test("sgt", lowering.expr(op.rows), 0, "has_rows")
    if isinstance(op, StoreOp) and space is Space.L1:
        put_before(op, _to_l1(lowering, pointers, op), condition=has_rows)
    else:
        put_before(op, _with_array(lowering, pointers, op), condition=has_rows)


def _within_ub(lowering: Lowering, pointers: Pointers, op: StoreOp) -> Operation:
    """A vector function that copies a tile to a window of another."""
    source, target, builder = pointers.tile(op.src), pointers.tile(op.dst), lowering.builder
    row, column = pointers.origin(op, op.dst_window, (1, block_elements(tile_of(op.src).element)))
    start = target.offset + row * target.layout.columns + column
    src, dst = (
        VectorOperand(tile.buffer, "mn", builder.argument(offset), tile.layout.columns)
        for tile, offset in ((source, source.offset), (target, start))
    )
    body = Block(arg_types=[lane_type_of(op.src)])
    body.add_op(YieldOp(body.args[0]))
    rows, columns = map(builder.argument, lowering.extents(op))
    return VectorOp(rows=rows, columns=columns, inputs=[src], outputs=[dst], body=Region(body))


def _start_in_ub(pointers: Pointers, op: StoreOp) -> Value:
    pitch, width = pointers.tile(op.src).layout.columns, block_elements(tile_of(op.src).element)
    row, column = pointers.origin(op, op.src_window, (width if pitch == 1 else 1, width))
    return row * pitch + column


def _with_array(lowering: Lowering, pointers: Pointers, op: LoadOp | StoreOp) -> Operation:
    """A load from an array, or a store to one."""
    is_load = isinstance(op, LoadOp)
    window, tile = (op.src_window, op.dst) if is_load else (op.dst_window, op.src)
    placed, element = pointers.tile(tile), tile_of(tile).element
    (count, length), array = lowering.extents(op), pointers.array(window)
    ub_step, array_step = placed.layout.columns, lowering.strides(window)[-2]
    if op.transposed and tile_of(tile).columns == 1:
        array_step = 1
    elif op.transposed:  # The tile's one row is a column of the array.
        count, length, ub_step = length, 1, 1
    if ub_step == 1 and array_step == 1:
        count, length, ub_step, array_step = 1, count, 0, 0
    if element is Element.INT4 and any(
        residues(e, 2) != {0} for e in (array[1], length, array_step)
    ):
        message = f"the rows of this window of {element} may start or end inside a byte"
        lowering.add(op, faults.MISALIGNED(message, "make its columns and its origin even"))
    in_ub = placed.at(0 if is_load else _start_in_ub(pointers, op))
    ends = [(in_ub, ub_step), (array, array_step)]
    (dst, dst_step), (src, src_step) = ends if is_load else ends[::-1]
    return lowering.call(
        op.instruction,
        dst=dst,
        src=src,
        burst_count=count,
        burst_len=length * element.bits // 8,
        src_stride=src_step * element.bits // 8,
        dst_stride=dst_step * element.bits // 8,
    )


def _to_l1(lowering: Lowering, pointers: Pointers, op: StoreOp) -> Operation:
    """L1 holds Nz, so each slab, 32 bytes of every row, is a copy of its own."""
    source, target, builder = pointers.tile(op.src), pointers.tile(op.dst), lowering.builder
    (rows, columns), width = lowering.extents(op), block_elements(tile_of(op.src).element)
    row, column = pointers.origin(op, op.dst_window, (1, width))
    block = Block(arg_types=[INDEX])
    slab = block.args[0]
    slab.name_hint = "slab"

    def offset(start: Value, step: int) -> SSAValue:
        block.add_op(distance := arith.MuliOp(slab, builder.value(step)))
        block.add_op(total := arith.AddiOp(builder.value(start), distance))
        return total.result

    dst = target.offset + column * target.layout.rows + row * width
    call = lowering.call(
        op.instruction,
        dst=(target.buffer, offset(dst, target.layout.rows * width)),
        src=(source.buffer, offset(source.offset + _start_in_ub(pointers, op), width)),
        burst_count=rows,
        burst_len=1,
        src_gap=source.layout.columns // width - 1,
    )
    call.location = op.location
    block.add_ops([call, scf.YieldOp()])
    count = up(columns, width) // width
    # A ragged tile copies its spare slabs too, since a constant count is far quicker to prove.
    slabs = builder.value(high_of(count) if isinstance(column, int) else count, "slabs")
    return scf.ForOp(builder.value(0), slabs, builder.value(1), [], block)
