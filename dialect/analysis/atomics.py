"""Which arrays a kernel adds to, so that their earlier contents show in its results."""

from xdsl.ir import SSAValue

from ..kernel import KernelFunction
from ..ops import InstructionOp
from ..target.instructions.control import ATOMIC_ADDS
from ..target.registers import Register
from .cores import core_kinds
from .reaching import reaching_settings, setters
from .slicing import roots


def added_to(kernel: KernelFunction) -> set[SSAValue]:
    """The arrays that a copy may write while an atomic add is switched on."""
    switches = {
        op
        for op in kernel.walk()
        if isinstance(op, InstructionOp) and op.instruction in ATOMIC_ADDS.values()
    }
    return {
        array
        for core in (core_kinds(kernel) if switches else ())
        for op, state in reaching_settings(kernel, core).items()
        if isinstance(op, InstructionOp) and setters(state, Register.ATOMIC) & switches
        for access in op.accesses
        if access.writes
        for array in roots(access.value)
    }
