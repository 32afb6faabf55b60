"""The op interface that says where an op runs and what it touches, for tiles and instructions."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from xdsl.ir import Operation, OpTrait, SSAValue
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind, Resource

from .target.hardware import CoreKind, Pipe
from .target.registers import Register

READ, WRITE = MemoryEffectKind.READ, MemoryEffectKind.WRITE


class OperandAccess(NamedTuple):
    """An op's access to the memref or tile that is its operand `name`."""

    name: str
    value: SSAValue
    writes: bool
    """A write may read too, as a multiply does that adds to its accumulator."""


class HardwareOp(Operation):
    """An op that a core issues to one of its pipes.

    An implementation also lists `HardwareEffects()` among its traits.
    """

    @property
    @abstractmethod
    def pipe(self) -> Pipe:
        """The pipe that does the op's work, or that the op holds up or signals from."""

    @property
    @abstractmethod
    def runs_on(self) -> tuple[CoreKind, ...]:
        """The kinds of core that can issue the op."""

    @property
    @abstractmethod
    def accesses(self) -> Sequence[OperandAccess]:
        """One entry for each operand that is a memref or a tile, in the order of the operands."""

    @property
    def reads_tables(self) -> bool:
        """Whether the op may also read the bias table or FB, which no operand of it names."""
        return False

    @property
    def registers_read(self) -> Iterable[Register]:
        """The registers that the op may read."""
        return ()

    @property
    def registers_written(self) -> Iterable[Register]:
        return ()


@dataclass(frozen=True)
class RegisterResource(Resource):
    """A register or a field of CTRL, as something that an effect applies to."""

    register: Register

    def name(self) -> str:
        return self.register.name


@dataclass(frozen=True)
class PipeResource(Resource):
    """The queue of work on a pipe, as something that an effect applies to."""

    pipe: Pipe

    def name(self) -> str:
        return f"PIPE_{self.pipe.name}"


class HardwareEffects(MemoryEffect):
    """The effects of a `HardwareOp`, for xDSL's passes.

    Every such op writes the queue of its pipe. That keeps waits and barriers alive: xDSL deletes
    an op that has no results and only reads.
    """

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        op = cast(HardwareOp, op)
        return {
            EffectInstance(WRITE, resource=PipeResource(op.pipe)),
            *(EffectInstance(WRITE if each.writes else READ, each.value) for each in op.accesses),
            *[EffectInstance(READ)] * op.reads_tables,
            *(EffectInstance(READ, resource=RegisterResource(r)) for r in op.registers_read),
            *(EffectInstance(WRITE, resource=RegisterResource(r)) for r in op.registers_written),
        }


class NeedsLowering(OpTrait):
    """Marks an op above the instruction level, which `ascend-lower` replaces.

    Such an op's own verifier answers for its regions: the kernel's structure check skips them.
    """
