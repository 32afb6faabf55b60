"""`ascend-tile-select`: instruction selection."""

from dataclasses import dataclass
from typing import ClassVar, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import i64
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.ops import GetCtrlOp
from ...dialect.target.elements import Element
from ...dialect.target.hardware import CoreKind, Pipe
from ...dialect.target.instructions import control
from ...dialect.target.instructions.sync import SyncPipe
from ...dialect.target.registers import CTRL_FIELDS, Register
from ...dialect.tile_map import MapOp
from ...dialect.tiles import AllocOp, LoadOp, MmadOp, StoreOp, TileOp, tile_of
from ..optimize.index_builder import erase_unused_indices
from ..tile.context import Lowering, put_before
from ..tile.sync import SYNCHRONISED, InsertSyncPass
from ..tile.tile_pass import TilePass
from .loads import select_load
from .operands import Pointers
from .results import select_mmad, select_store
from .vector import put_ub_copy, select_map

_OFF_FOR = {Element.F32: control.DisableHf32, Element.E4M3: control.DisableHif8}


@dataclass(frozen=True)
class SelectInstructionsPass(TilePass):
    """Replace tile ops by instructions, and tiles by buffers at the top of the kernel.

    Each instruction gets its settings just before it; `ascend-place-settings` moves them.
    """

    name = "ascend-tile-select"
    needs: ClassVar = (*InsertSyncPass.needs, SYNCHRONISED)

    def lower(self, lowering: Lowering) -> None:
        ops, pointers = lowering.ops(TileOp), Pointers(lowering)
        _set_modes(lowering, ops)
        for op in ops:
            match op:
                case MapOp():
                    put_before(op, select_map(lowering, pointers, op))
                case LoadOp() | StoreOp() if CoreKind.AIV in op.runs_on:
                    put_ub_copy(lowering, pointers, op)
                case LoadOp():
                    put_before(op, *select_load(lowering, pointers, op))
                case MmadOp():
                    put_before(op, *select_mmad(lowering, pointers, op))
                case StoreOp():
                    put_before(op, *select_store(lowering, pointers, op))
                case _:
                    pass
        for op in reversed(ops):
            op.detach()
            op.erase()
        Rewriter.insert_op(pointers.buffers, InsertPoint.at_start(lowering.function.body.block))
        erase_unused_indices(lowering.function)


def _set_modes(lowering: Lowering, ops: list[TileOp]) -> None:
    """The kernel sets every mode that it depends on, since some versions of `init` do nothing."""
    body = lowering.function.body.block
    start = next(op for op in body.ops if op.regions or not op.results)
    end = cast(Operation, body.last_op)
    operands = {tile_of(op.a).element for op in ops if isinstance(op, MmadOp)}
    results = {op.dst_window.pointer.element for op in ops if isinstance(op, StoreOp)}
    switches = [control.Init, control.DisableDmaAtomic]
    switches += [switch for element, switch in _OFF_FOR.items() if element in operands]
    put_before(start, *map(lowering.call, switches))
    put_before(end, lowering.call(SyncPipe, on=Pipe.ALL))
    if any(isinstance(op, StoreOp) and op.accumulate for op in ops):
        put_before(end, lowering.call(control.DisableDmaAtomic))
    if any(each.is_float for each in operands):
        saved = GetCtrlOp()
        saved.results[0].name_hint = "ctrl"
        word = _with_bit(saved, Register.KEEP_INF_NAN, True)
        if Element.E4M3 in results:
            word += _with_bit(word[-1], Register.KEEP_FP8_NAN, False)
        put_before(start, saved, *word, lowering.call(control.SetCtrl, config=word[-1].results[0]))
        put_before(end, lowering.call(control.SetCtrl, config=saved.results[0]))
    elif any(isinstance(op, AllocOp) and op.unit_flag for op in ops):
        put_before(end, lowering.call(control.SetMmadDirectionM))


def _with_bit(word: Operation, register: Register, is_set: bool) -> list[Operation]:
    bit = 1 << CTRL_FIELDS[register][0]
    mask = arith.ConstantOp.from_int_and_width(bit if is_set else ~bit, i64)
    return [mask, (arith.OrIOp if is_set else arith.AndIOp)(word.results[0], mask.result)]
