"""`ascend.tile.mmad`: a matmul of two tiles into an accumulator."""

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr, i1
from xdsl.ir import SSAValue
from xdsl.irdl import irdl_op_definition

from ..arguments import constant_of
from ..mixed_fields import Accepts, Field, IndicesField
from ..target.instruction import Instruction
from ..target.instructions.multiply import Mmad, MmadMx
from .base import INDEX, MATRIX, TILE, TileAccessOp, has_type, unless_corner
from .load import has_scales
from .windows import Index, TileWindow

_FLAG = Accepts(
    "true, false or an i1",
    lambda each: isinstance(each, bool) or has_type(each, i1),
    i1,
    IntegerAttr,
)


@irdl_op_definition
class MmadOp(TileAccessOp):
    """Add the product of an M x K tile in L0A and a K x N tile in L0B to an accumulator.

    Operands that were loaded with `scales` make it an MX multiply.
    """

    name = "ascend.tile.mmad"

    acc = Field[SSAValue](TILE, required=True)
    """The accumulator, M x N in L0C."""
    a = Field[SSAValue](TILE, required=True)
    """M x K, in L0A."""
    b = Field[SSAValue](TILE, required=True)
    """K x N, in L0B."""
    first = Field[SSAValue | bool](_FLAG, False)
    """Where it holds, the sum starts anew: from zero, or from `bias`."""
    bias = Field[SSAValue | None](MATRIX)
    """A row of N values from which the sum starts."""
    bias_origin = IndicesField(INDEX, of="bias")
    """Where that row starts."""
    depth = Field[Index | None](INDEX)
    """Set by the lowering: the part of K in use."""
    last = Field[SSAValue | bool](_FLAG, False)
    """Set by the lowering: whether this multiply ends the sum."""

    def __init__(
        self,
        acc: SSAValue,
        a: SSAValue,
        b: SSAValue,
        *,
        first: SSAValue | bool | None = None,
        bias: SSAValue | None = None,
        bias_origin: Sequence[Index] = (),
    ) -> None:
        origin = unless_corner(bias, bias_origin)
        super().__init__(
            {"acc": acc, "a": a, "b": b, "first": first, "bias": bias, "bias_origin": origin}
        )

    @property
    def starts_sum(self) -> SSAValue | bool:
        """`first`, as a bool if it is a constant."""
        return self.first if (known := constant_of(self.first)) is None else bool(known)

    @property
    def bias_window(self) -> TileWindow | None:
        return None if self.bias is None else TileWindow.of("bias", self.bias, self.bias_origin)

    @property
    def windows(self) -> list[TileWindow]:
        tiles = [*map(TileWindow.of, ("acc", "a", "b"), (self.acc, self.a, self.b))]
        return [*tiles, bias] if (bias := self.bias_window) else tiles

    @property
    def instruction(self) -> type[Instruction]:
        return MmadMx if has_scales(self.a) else Mmad
