"""Makes a kernel that uses UB a mixed one, in which each core runs its own calls."""

from itertools import groupby
from typing import cast

from xdsl.dialects import arith, memref
from xdsl.ir import Block, Operation, SSAValue

from ...dialect.attributes import CoreAttr
from ...dialect.kernel import CORE, KernelFunction
from ...dialect.ops import InstructionOp, IsAicOp, IsAivOp, SubBlockIdOp
from ...dialect.scalars import index_constant
from ...dialect.target.hardware import MIXED_KERNEL, CoreKind, Pipe
from ...dialect.target.instructions.control import DisableDmaAtomic, Init, SetCtrl
from ..tile.context import Lowering, branch, ops_in, put_before

_EVERY_CORE = frozenset(CoreKind)


def split_cores(lowering: Lowering) -> None:
    """The cores share the loops, so that one text shows both sides of each handover."""
    lowering.clean_indices()
    function = lowering.function
    if KernelFunction(function).cores.mixed or any(
        _cores_of(op) == frozenset([CoreKind.AIV]) for op in lowering.ops(InstructionOp)
    ):
        function.attributes[CORE] = CoreAttr(MIXED_KERNEL)
        body, tests = function.body.block, (IsAicOp.new(), IsAivOp.new())
        put_before(next(op for op in body.ops if not isinstance(op, memref.AllocOp)), *tests)
        _split(body, tests[0].results[0], tests[1].results[0])


def _cores_of(op: Operation) -> frozenset[CoreKind]:
    if not isinstance(op, InstructionOp):
        calls = (each for each in ops_in(op) if isinstance(each, InstructionOp))
        return frozenset[CoreKind]().union(*map(_cores_of, calls))
    pipe = Pipe[str(op.arguments.get("on", op.instruction.pipe.name))]
    if op.instruction in (Init, SetCtrl, DisableDmaAtomic) or pipe is Pipe.ALL:
        return _EVERY_CORE
    return frozenset([CoreKind.AIV if pipe is Pipe.MTE3 else CoreKind.AIC])


def _split(block: Block, is_cube: SSAValue, is_vector: SSAValue) -> None:
    for cores, run in groupby(list(block.ops), _cores_of):
        ops = list(run)
        if len(cores) != 1:
            for inner in (b for op in ops for region in op.regions for b in region.blocks):
                _split(inner, is_cube, is_vector)
            continue
        after, place = cast(Operation, ops[-1].next_op), ops[0].location
        for op in ops:
            op.detach()
        if CoreKind.AIV in cores:
            core, zero = SubBlockIdOp.new(), index_constant(0)
            is_first = arith.CmpiOp(core, zero, "eq")
            ops = [core, zero, is_first, branch(is_first.result, *ops)]
        put_before(after, holder := branch(is_cube if CoreKind.AIC in cores else is_vector, *ops))
        holder.location = place
