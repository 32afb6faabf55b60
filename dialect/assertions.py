"""Ops that state what a kernel relies on. None becomes code on the device."""

from abc import ABC
from dataclasses import dataclass
from typing import ClassVar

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


class InBoundsOp(IRDLOperation, ABC):
    """States that `0 <= index < size`. `subject` says what the index is, for the diagnostic."""

    index = operand_def(IndexType)
    size = operand_def(IndexType)
    subject = prop_def(StringAttr)

    traits = traits_def(Asserts())
    assembly_format = "$index `,` $size `,` $subject attr-dict"

    FIX: ClassVar[str]
    NOTE: ClassVar[str] = ""

    def __init__(
        self, index: SSAValue | Operation, size: SSAValue | Operation, subject: str
    ) -> None:
        super().__init__(operands=[index, size], properties={"subject": StringAttr(subject)})

    def violation(self, index: int | str, size: int | str) -> Problem:
        message = f"{self.subject.data} is {index}, on an axis of size {size}"
        return faults.OUT_OF_BOUNDS(message, self.FIX, note=self.NOTE)


@irdl_op_definition
class AssertInBoundsOp(InBoundsOp):
    """A proof obligation: `0 <= index < size` wherever this op is reached.

    The lowering writes one for each window that may start outside its source, since the
    instructions keep only a byte offset. `subject` says what the index is, for the diagnostic.
    """

    name = "ascend.assert_in_bounds"

    FIX: ClassVar[str] = (
        "clamp the index, skip the op with xa.when or scf.if, "
        "or rule such launches out with xa.require or ascend.require"
    )


@irdl_op_definition
class CheckInBoundsOp(InBoundsOp):
    """A check of data: the simulator reports an error unless `0 <= index < size`.

    The lowering writes one where it clamps an index that the kernel loads. The proofs neither need
    nor assume it, and the device goes on with the clamped index.
    """

    name = "ascend.check_in_bounds"

    FIX: ClassVar[str] = "correct the array that it is loaded from, or skip the op with an if"
    NOTE: ClassVar[str] = "on a device, the kernel clamps the index and goes on"


ASSERTIONS = (RequireOp, AssertInBoundsOp, CheckInBoundsOp)
