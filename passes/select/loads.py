"""The instructions of a tile's load."""

from collections.abc import Generator
from functools import partial
from typing import Any

from xdsl.ir import Operation

from ...dialect.analysis.affine import Value
from ...dialect.analysis.layouts import block_elements
from ...dialect.target.elements import FP4, Element
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, Space
from ...dialect.target.instructions import loads_to_l1
from ...dialect.tiles import LoadOp, tile_of
from ..tile.context import Lowering
from ..tile.layouts import square_of, up
from .microscaling import require_even_rows, scales_to_l0, scales_to_l1, with_padding
from .operands import Pointers


def select_load(lowering: Lowering, pointers: Pointers, op: LoadOp) -> Generator[Operation]:
    _, _, element, space = tile_of(op.dst)
    if element is Element.E8M0:
        yield from scales_to_l1(lowering, pointers, op)
    elif space is Space.L1:
        yield from with_padding(lowering, pointers, op, partial(_to_l1, lowering, pointers, op))
    elif space in (Space.BT, Space.FB):
        yield _to_table(lowering, pointers, op, space)
    else:
        yield _to_l0(lowering, pointers, op, space)
        if scales := op.scales_window:
            yield scales_to_l0(lowering, pointers, op, scales)


def _to_l1(
    lowering: Lowering, pointers: Pointers, op: LoadOp, rows: Value, columns: Value
) -> Generator[Operation]:
    dst, element = pointers.tile(op.dst), tile_of(op.dst).element
    width, pitch = block_elements(element), dst.layout.rows
    if element is Element.INT64:
        source = pointers.array(op.src_window)
        yield lowering.call(op.instruction, dst=dst.at(), src=source, len_burst=columns // width)
    elif op.nz:
        row, column = pointers.origin(op, op.src_window, (1, width))
        origin = [*lowering.origin(op.src_window)[:-2], column // width, row, 0]
        yield lowering.call(
            op.instruction,
            dst=dst.at(),
            src=pointers.array(op.src_window, origin),
            n_burst=up(columns, width) // width,
            len_burst=rows,
            src_stride=lowering.sizes(op.src_window)[-2],
            dst_stride=pitch,
        )
    else:
        stride = lowering.strides(op.src_window)[-2]
        if element in FP4:  # It travels as bytes.
            require_even_rows(lowering, op, "a byte holds two elements of fp4")
            stride, columns = stride // 2, columns // 2
        yield lowering.call(loads_to_l1.SetGm2l1NzPara, dst_nz_c0_stride=pitch)
        yield lowering.call(
            op.instruction,
            dst=dst.at(),
            src=pointers.array(op.src_window),
            loop1_src_stride=element.carrier.bytes() * stride,
            n_value=rows,
            d_value=columns,
        )


def _to_l0(lowering: Lowering, pointers: Pointers, op: LoadOp, space: Space) -> Operation:
    """The call's rows and slabs are those of the matrix as L1 stores it."""
    extents, source, square = lowering.extents(op), pointers.tile(op.src), square_of(op)
    rows, columns = extents[::-1] if op.transposed else extents
    row, column = pointers.origin(op, op.src_window, square)
    width = block_elements(tile_of(op.dst).element)
    pitch = pointers.layouts.multiplied(extents[space is Space.L0B], space)
    return lowering.call(
        op.instruction,
        dst=pointers.tile(op.dst).at(),
        src=source.at(),
        m_start_position=row // FRACTAL_ROWS,
        k_start_position=column // width,
        m_step=up(rows, square[0]) // FRACTAL_ROWS,
        k_step=up(columns, square[1]) // width,
        src_stride=source.layout.rows // FRACTAL_ROWS,
        dst_stride=up(pitch, FRACTAL_ROWS) // FRACTAL_ROWS,
    )


def _to_table(lowering: Lowering, pointers: Pointers, op: LoadOp, space: Space) -> Operation:
    element = tile_of(op.src).element
    _, column = pointers.origin(op, op.src_window, (1, FRACTAL_ROWS))
    size = element.bytes(up(lowering.expr(op.columns), FRACTAL_ROWS))
    ends: dict[str, Any] = {
        "dst": pointers.tile(op.dst).at(),
        "src": pointers.tile(op.src).at(column),
    }
    if space is Space.FB:
        return lowering.call(op.instruction, **ends, len_burst=size // (2 * BLOCK))
    widens = int(element is Element.F16)
    return lowering.call(op.instruction, **ends, conv_control=widens, len_burst=size // BLOCK)
