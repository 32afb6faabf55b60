"""The instructions of a tile's multiply and of its store."""

from collections.abc import Generator
from typing import Any, cast

from xdsl.ir import Operation

from ...dialect.target.elements import Element
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, MX_PAIR, CoreKind, Space
from ...dialect.target.instructions import control, copy_out_settings
from ...dialect.target.instructions.common import UnitFlag
from ...dialect.target.instructions.copy_out import DualDst
from ...dialect.target.quant import QuantMode, Relu, Scaling
from ...dialect.tiles import MmadOp, StoreOp, alloc_of, has_scales
from ..tile.context import Lowering, on_core_of, users_of
from ..tile.layouts import columns_stored_together, up
from .operands import Pointers


def select_mmad(lowering: Lowering, pointers: Pointers, op: MmadOp) -> Generator[Operation]:
    acc, first = alloc_of(op.acc), op.starts_sum
    (rows, columns), depth = lowering.extents(acc), lowering.expr(op.depth)
    mode: Any = UnitFlag.DISABLE
    if acc.unit_flag:
        store = next(each for each in users_of(op.acc) if isinstance(each, StoreOp))
        space, result = store.dst_window.pointer
        by_rows = result.bits <= 8 if space is Space.L1 else not store.transposed
        yield lowering.call(control.SetMmadDirectionN if by_rows else control.SetMmadDirectionM)
        mode = lowering.indices.select(op.last, UnitFlag.ENABLE_UPDATE, UnitFlag.ENABLE_KEEP)
    yield lowering.call(
        op.instruction,
        c_matrix=pointers.tile(op.acc).at(),
        a_matrix=pointers.tile(op.a).at(),
        b_matrix=pointers.tile(op.b).at(),
        m=pointers.layouts.multiplied(rows, Space.L0A),
        k=up(depth, MX_PAIR) if has_scales(op.a) else depth,
        n=pointers.layouts.multiplied(columns, Space.L0B),
        unit_flag_mode=mode,
        **{"c_matrix_source" if op.bias is not None else "c_matrix_init_val": first},
    )


def select_store(lowering: Lowering, pointers: Pointers, op: StoreOp) -> Generator[Operation]:
    acc, mode = alloc_of(op.src), cast(QuantMode, op.quant_mode)
    (rows, columns), (space, result) = lowering.extents(op), op.dst_window.pointer
    if mode.scaling is Scaling.SCALAR:
        fields = {"scale": 1.0 if op.scale is None else op.scale, "offset": op.offset}
        yield lowering.call(
            copy_out_settings.SetPrequant, **fields, signed=result is not Element.UINT8
        )
    elif mode.scaling is Scaling.PER_COLUMN:
        yield lowering.call(copy_out_settings.SetL0cCopyConfig)
    relu = Relu.NORMAL if op.relu else Relu.NONE
    if op.negative_scale is not None:
        relu = Relu.SCALAR
        yield lowering.call(copy_out_settings.SetL0cCopyReluAlpha, alpha=op.negative_scale)
    if space is not Space.L1:
        yield lowering.call(copy_out_settings.SetL0cCopyNzPara)
    if is_transposed := bool(op.transposed):
        yield lowering.call(copy_out_settings.SetL0cCopyChannelPara)
    if space is Space.GM:
        yield from select_atomic_mode(lowering, op)
    if space is Space.UB and (op.split or is_transposed):
        # Both cores get equally many rows, and a transposed line is whole blocks.
        rows = up(rows, 2 if op.split else BLOCK // result.bytes())
    pitch = up(pointers.layouts.multiplied(lowering.expr(acc.rows), Space.L0A), FRACTAL_ROWS)
    row, column = pointers.origin(op, op.src_window, (1, FRACTAL_ROWS))
    destination, stride = _destination(lowering, pointers, op)
    yield lowering.call(
        op.instruction,
        dst=destination,
        src=pointers.tile(op.src).at(column * pitch + row * FRACTAL_ROWS),
        n_size=up(columns, columns_stored_together(op)),
        m_size=rows,
        dst_stride=stride,
        src_stride=pitch,
        quant_pre_mode=mode,
        relu_pre_mode=relu,
        enable_nz2nd=space is not Space.L1 and not is_transposed,
        enable_nz2dn=is_transposed,
        dual_dst_ctrl=DualDst.DUAL_DST_SPLIT_M if op.split else DualDst.DUAL_DST_DISABLE,
        unit_flag_mode=UnitFlag.ENABLE_UPDATE if acc.unit_flag else UnitFlag.DISABLE,
    )


def select_atomic_mode(lowering: Lowering, op: StoreOp) -> Generator[Operation]:
    """The mode that a store to an array needs, if its kind of core adds to any."""
    adders = {core for each in lowering.ops(StoreOp) if each.accumulate for core in each.runs_on}
    if op.runs_on[0] not in adders:
        return
    result = op.dst_window.pointer.element
    call = lowering.call(control.ATOMIC_ADDS[result] if op.accumulate else control.DisableDmaAtomic)
    # Each core has a mode of its own, and the call does not say whose is meant.
    yield from on_core_of(op, call) if CoreKind.AIV in adders else [call]


def _destination(lowering: Lowering, pointers: Pointers, op: StoreOp) -> tuple[Any, Any]:
    """The pointer, and the elements from one row, or slab, to the next."""
    space, result = op.dst_window.pointer
    if space is Space.GM:
        return pointers.array(op.dst_window), lowering.strides(op.dst_window)[-2]
    tile, width = pointers.tile(op.dst), BLOCK // result.bytes()
    row, column = pointers.origin(op, op.dst_window, (1, width))
    if space is Space.UB:
        return tile.at(row * tile.layout.columns + column), tile.layout.columns
    return tile.at(column * tile.layout.rows + row * width), tile.layout.rows * width
