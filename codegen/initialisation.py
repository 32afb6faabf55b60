"""What the caller has to put in a kernel's outputs before a launch."""

from xdsl.ir import SSAValue

from ..dialect.analysis.cores import core_kinds
from ..dialect.analysis.reaching import reaching_settings, setters
from ..dialect.analysis.slicing import roots
from ..dialect.interface import PARTLY_WRITTEN, attributes_of
from ..dialect.kernel import KernelFunction
from ..dialect.ops import InstructionOp
from ..dialect.target.instructions.control import ATOMIC_ADDS
from ..dialect.target.registers import Register
from .launcher import Launcher


def initialisation_advice(launcher: Launcher) -> list[str]:
    """A sentence for each output whose earlier contents show in the result."""
    added, advice = _added_to(launcher.kernel), list[str]()
    for parameter in launcher.passed:
        name = launcher.name_of(parameter)
        if parameter.value in added:
            advice.append(
                f"Zero '{name}' before each launch, or fill it with the values to add to: "
                "the kernel adds to it atomically."
            )
        elif PARTLY_WRITTEN in attributes_of(parameter.value):
            advice.append(
                f"Initialise '{name}' if you read all of it: the kernel may write only a part."
            )
    return advice


def _added_to(kernel: KernelFunction) -> set[SSAValue]:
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
