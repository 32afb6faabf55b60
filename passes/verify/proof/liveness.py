"""Which values and buffers the rest of a kernel's text still uses."""

from xdsl.dialects import func, scf
from xdsl.ir import Block, Operation, SSAValue

from ....dialect.analysis.slicing import roots
from ....dialect.kernel import KernelFunction
from ....dialect.ops import InstructionOp, IsAicOp, IsAivOp


def last_uses(block: Block) -> tuple[dict[Operation, int], dict[SSAValue, tuple[int, int]]]:
    """The place of each op, and the places between which each result is live."""
    places = {op: place for place, op in enumerate(block.ops)}

    def last_use(value: SSAValue) -> int:
        users = (block.find_ancestor_op_in_block(use.operation) for use in value.uses)
        return max((places[user] for user in users if user), default=0)

    return places, {each: (places[op], last_use(each)) for op in places for each in op.results}


def buffers_read_after(kernel: KernelFunction, op: Operation) -> set[SSAValue]:
    """The buffers that later ops read, with no regard to further iterations of loops around `op`.

    The other arm of a branch on the kind of core runs at the same time, so it counts as later.
    """
    later: list[Operation] = []
    while op is not kernel.function:
        if (parent := op.parent_op()) is None:  # It is in a function that the kernel calls.
            return set(kernel.buffers)
        following = op
        while following := following.next_op:
            later += following.walk()
        if isinstance(parent, scf.IfOp) and isinstance(parent.cond.owner, IsAicOp | IsAivOp):
            others = (each for each in parent.regions if each is not op.parent_region())
            later += (each for region in others for each in region.walk())
        op = parent
    if any(isinstance(each, func.CallOp) for each in later):
        return set(kernel.buffers)
    calls = (each for each in later if isinstance(each, InstructionOp))
    read = {access.value for each in calls for access in each.accesses if not access.writes}
    return {root for each in read for root in roots(each)}
