"""Ops that state what a kernel relies on. Neither becomes code on the device."""

from dataclasses import dataclass

from xdsl.dialects.builtin import IndexType, StringAttr, i1
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, traits_def
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind, Resource

from . import faults
from .diagnostics import Kind, Problem, Severity

REQUIREMENT = Kind(
    "requirement", Severity.ERROR, "A launch's sizes or scalars break a requirement."
)


@dataclass(frozen=True)
class AssertionResource(Resource):
    def name(self) -> str:
        return "assertions"


class Asserts(MemoryEffect):
    """An assertion touches no memory. It writes a resource so that no pass deletes or hoists it."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        return {EffectInstance(MemoryEffectKind.WRITE, resource=AssertionResource())}


@irdl_op_definition
class RequireOp(IRDLOperation):
    """A condition on the kernel's sizes and integer arguments, which the proofs assume.

    The launcher and `Kernel(...)` check it before anything runs, and refuse a launch that breaks
    it. It stands directly in the kernel's body, outside all loops and branches.
    """

    name = "ascend.require"

    condition = operand_def(i1)
    message = prop_def(StringAttr)

    traits = traits_def(Asserts())
    assembly_format = "$condition `,` $message attr-dict"

    def __init__(self, condition: SSAValue | Operation, message: str) -> None:
        super().__init__(operands=[condition], properties={"message": StringAttr(message)})


@irdl_op_definition
class AssertInBoundsOp(IRDLOperation):
    """A proof obligation: `0 <= index < size` wherever this op is reached.

    The lowering writes one for each window that may start outside its source, since the
    instructions keep only a byte offset. `subject` says what the index is, for the diagnostic.
    """

    name = "ascend.assert_in_bounds"

    index = operand_def(IndexType)
    size = operand_def(IndexType)
    subject = prop_def(StringAttr)

    traits = traits_def(Asserts())
    assembly_format = "$index `,` $size `,` $subject attr-dict"

    def __init__(
        self, index: SSAValue | Operation, size: SSAValue | Operation, subject: str
    ) -> None:
        super().__init__(operands=[index, size], properties={"subject": StringAttr(subject)})

    def violation(self, index: int | str, size: int | str) -> Problem:
        return faults.OUT_OF_BOUNDS(
            f"{self.subject.data} is {index}, on an axis of size {size}",
            "clamp the index, skip the op with xa.when or scf.if, "
            "or rule such launches out with xa.require or ascend.require",
        )


ASSERTIONS = (RequireOp, AssertInBoundsOp)
