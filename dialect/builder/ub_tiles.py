"""Decides what only the whole kernel shows: which tiles in UB it needs, and how many buffers."""

from typing import cast

from xdsl.dialects import func, scf
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ..analysis.layouts import tile_layout
from ..target.hardware import UB_RESERVE, Space
from ..tile_map import MapOp
from ..tiles import AllocOp, StoreOp, TileAccessOp, alloc_of


def settle_ub_tiles(function: func.FuncOp) -> None:
    for op in [op for op in function.walk() if isinstance(op, MapOp)]:
        if _is_needless_copy(op):
            copy, source = op.outputs[0], op.inputs[0]
            Rewriter.erase_op(op)
            copy.replace_all_uses_with(source)
            Rewriter.erase_op(alloc_of(copy))
    for op in [op for op in function.walk() if isinstance(op, MapOp)]:
        _merge_inputs(op)
    allocs = (op for op in function.walk() if isinstance(op, AllocOp))
    _add_buffers([op for op in allocs if op.tile.space is Space.UB])


def _is_left_to_us(op: AllocOp) -> bool:
    return AllocOp.buffers.given(op) is None and op.mutex is None


def _users(tile: SSAValue) -> set[Operation]:
    return {use.operation for use in tile.uses}


def _writers(tile: SSAValue) -> set[Operation]:
    users = (op for op in _users(tile) if isinstance(op, TileAccessOp))
    return {op for op in users if any(e.writes and e.value is tile for e in op.accesses)}


def _is_needless_copy(op: MapOp) -> bool:
    """Arithmetic copies each tile that it reads, in case a store comes before the map does."""
    if len(op.body.block.ops) > 1 or op.reductions != [""]:
        return False
    copy, source = op.outputs[0], op.inputs[0]
    if copy.type != source.type or _writers(copy) != {op} or not _is_left_to_us(alloc_of(copy)):
        return False
    readers, writers = _users(copy) - {op}, _writers(source)
    later = cast(Operation, op)
    while readers:
        later = cast(Operation, later.next_op)
        readers -= (inner := set(later.walk()))
        is_in_place = isinstance(later, MapOp) and not any(later.reductions) and not readers
        if inner & writers and not is_in_place:
            return False
    return True


def _merge_inputs(op: MapOp) -> None:
    """Gives each input one argument of the region."""
    block, first = op.body.block, dict[SSAValue, SSAValue]()
    for value, argument in zip(op.inputs, block.args, strict=True):
        if first.setdefault(value, argument) is not argument:
            argument.replace_all_uses_with(first[value])
            block.erase_arg(argument)
    op.inputs = list(first)


def _add_buffers(allocs: list[AllocOp]) -> None:
    """Gives a second buffer to tiles that a loop copies in or out, as far as UB has room.

    Those from the cube come first, since it would otherwise wait for the vector cores.
    """
    # Each vector core holds half of the rows, unless the kernel fills or takes tiles in parts.
    stores = [op for each in allocs for op in _users(each.result) if isinstance(op, StoreOp)]
    is_split = not any(
        op.src_origin or (op.dst_window.is_tile and (op.origin or op.quant_mode or op.relu))
        for op in stores
    )

    def size(op: AllocOp) -> int:
        rows, columns, element, space = op.tile
        shape = (rows + 1) // 2 if is_split else rows, columns
        return tile_layout(shape, element, space).slot_bytes

    def is_from_cube(op: AllocOp) -> bool:
        return any(isinstance(each, StoreOp) for each in _writers(op.result))

    room = Space.UB.capacity - UB_RESERVE - sum(size(op) * op.buffers for op in allocs)
    for op in sorted(allocs, key=lambda op: (not is_from_cube(op), size(op))):
        is_copied = not all(isinstance(each, MapOp) for each in _users(op.result))
        if _is_left_to_us(op) and is_copied and _is_in_loop(op) and size(op) <= room:
            op.buffers, room = 2, room - size(op)


def _is_in_loop(op: Operation) -> bool:
    parent = op.parent_op()
    return parent is not None and (isinstance(parent, scf.ForOp) or _is_in_loop(parent))
