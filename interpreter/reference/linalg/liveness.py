"""Which ops of a function nothing that it gives depends on."""

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue, Use
from xdsl.traits import IsTerminator

from ....dialect.upstream.structured import StructuredOp


def dead_ops(function: func.FuncOp) -> set[Operation]:
    dead: set[Operation] = set()

    def is_idle(use: Use) -> bool:
        user = use.operation
        if user in dead or isinstance(user, memref.DeallocOp):
            return True
        if not isinstance(user, StructuredOp) or use.index >= len(user.inputs):
            return False
        return all(each.operation in dead for each in user.body.args[use.index].uses)

    def is_unread(value: SSAValue, writer: Operation) -> bool:
        if value.owner is not writer:
            # Another name for the memory, or the next iteration of a loop, might read it.
            owner = value.owner
            is_local = isinstance(owner, memref.AllocOp | memref.AllocaOp)
            if not (is_local and owner.parent is writer.parent):
                return False
        return all(use.operation is writer or is_idle(use) for use in value.uses)

    # Backwards, so that an op comes after its users and before its body.
    for op in function.walk(reverse=True):
        written = [] if op is function or op.has_trait(IsTerminator) else _written_by(op)
        if op.parent_op() in dead or (written and all(is_unread(each, op) for each in written)):
            dead.add(op)
    return dead


def _written_by(op: Operation) -> list[SSAValue]:
    """The op's results, and the memrefs that it may write."""
    operands = (each for inner in op.walk() for each in inner.operands)
    places = op.outputs if isinstance(op, StructuredOp) else operands
    return [*op.results, *(each for each in places if isinstance(each.type, MemRefType))]
