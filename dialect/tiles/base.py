"""What the tile ops share: their base classes, and the kinds of value that their fields take."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, MemRefType
from xdsl.ir import SSAValue
from xdsl.irdl import base, traits_def

from ..arguments import Argument, is_integer
from ..attributes import pointer_of
from ..hardware_op import HardwareEffects, HardwareOp, NeedsLowering, OperandAccess
from ..mixed_fields import Accepts, FieldsOp, IndicesField
from ..target.hardware import CoreKind, Pipe
from ..target.instruction import Instruction
from .windows import Index, TileType, TileWindow, is_tile


def has_type(argument: Argument | None, type_: object) -> bool:
    return isinstance(argument, SSAValue) and argument.type == type_


def is_matrix(argument: Argument | None) -> bool:
    return is_tile(argument) or (isinstance(argument, SSAValue) and bool(pointer_of(argument.type)))


def unless_corner(matrix: Argument | None, origin: Sequence[Index]) -> Sequence[Index]:
    """The origin to store: a tile's corner goes without saying."""
    return () if is_tile(matrix) and tuple(origin) == (0, 0) else origin


MATRICES = base(TileType) | base(MemRefType)
TILE = Accepts("a tile", is_tile, TileType)
MATRIX = Accepts("an array or a tile", is_matrix, MATRICES)
INDEX = Accepts("an integer or an index", is_integer, IndexType | IntegerType, IntegerAttr)
NUMBER = Accepts("an integer", lambda each: type(each) is int, literal=IntegerAttr)
SWITCH = Accepts("true or false", lambda each: isinstance(each, bool), literal=IntegerAttr)


class TileOp(FieldsOp):
    """An op of the tile level."""

    traits = traits_def(NeedsLowering())


class TileAccessOp(TileOp, HardwareOp):
    """A tile op that reads and writes windows. It runs where its instruction does."""

    traits = traits_def(HardwareEffects())

    @property
    @abstractmethod
    def instruction(self) -> type[Instruction]:
        """The instruction that will do the op's work."""

    @property
    @abstractmethod
    def windows(self) -> list[TileWindow]:
        """The window that the op writes, and then those that it reads."""

    def move(self, name: str, base: SSAValue, origin: Sequence[Index]) -> None:
        """Gives the window of the operand `name` another base and origin."""
        setattr(self, name, base)
        setattr(self, cast(IndicesField, self._indices_of(name)).name, origin)

    @property
    def pipe(self) -> Pipe:
        return self.instruction.pipe

    @property
    def runs_on(self) -> tuple[CoreKind, ...]:
        return self.instruction.runs_on

    @property
    def accesses(self) -> Sequence[OperandAccess]:
        return [OperandAccess(e.name, e.base, not place) for place, e in enumerate(self.windows)]
