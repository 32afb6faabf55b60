"""`ascend.tile.store`, and the conversion that it applies to an accumulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import FloatAttr, StringAttr, f32
from xdsl.ir import SSAValue
from xdsl.irdl import base, irdl_op_definition

from ..mixed_fields import Accepts, Field, FieldError, IndicesField
from ..target.elements import Element
from ..target.hardware import Space
from ..target.instruction import Instruction
from ..target.instructions import ub_copies
from ..target.instructions.copy_out import CopyL0c
from ..target.instructions.vector import VectorFunction
from ..target.quant import QuantMode, Scaling, modes_for
from .base import (
    INDEX,
    MATRICES,
    MATRIX,
    NUMBER,
    SWITCH,
    TileAccessOp,
    has_type,
    is_matrix,
    unless_corner,
)
from .windows import Index, TileWindow

_SCALE = Accepts(
    "a float, an f32, or an array of them",
    lambda each: isinstance(each, float) or has_type(each, f32) or is_matrix(each),
    MATRICES | base(type(f32)),
    FloatAttr,
    is_float=True,
)
_COEFFICIENT = Accepts(
    "a float or an f32",
    lambda each: isinstance(each, float) or has_type(each, f32),
    base(type(f32)),
    FloatAttr,
    is_float=True,
)
_MODE = Accepts(
    "a quant_pre_mode, such as REQ8", lambda each: each in QuantMode.__members__, literal=StringAttr
)


@dataclass(frozen=True)
class Conversion:
    """What a store does to an accumulator's values. Each field is the store's of that name."""

    relu: bool | None = None
    scale: SSAValue | float | None = None
    scale_origin: Sequence[Index] = ()
    offset: Index | None = None
    mode: str | None = None
    leaky_relu: SSAValue | float | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it asks for no more than the change of type."""
        has_factor = self.scale is not None or self.leaky_relu is not None
        return not (self.relu or self.offset or self.mode or has_factor)


@irdl_op_definition
class StoreOp(TileAccessOp):
    """Write an accumulator to a window of an array, or of a tile in L1 or UB.

    On the way it goes through `relu`, is multiplied by `scale`, is rounded to the type of `dst`,
    and gets `offset`. A tile in UB is stored as it is, to an array or to a tile in L1. Only the
    lowering transposes on the way to UB, and from UB adds to an array or stores to a tile in UB.
    """

    name = "ascend.tile.store"

    dst = Field[SSAValue](MATRIX, required=True)
    """What the window lies in. The window has the size of `src`."""
    origin = IndicesField(INDEX, of="dst")
    """Where the window starts, with one index for each axis."""
    src = Field[SSAValue](MATRIX, required=True)
    """The accumulator, or a tile in UB."""
    src_origin = IndicesField(INDEX, of="src")
    """Where the stored part of `src` starts."""
    scale = Field[SSAValue | float | None](_SCALE)
    """One factor for all sums, or a row of an array, with one for each column."""
    scale_origin = IndicesField(INDEX, of="scale")
    """Where that row starts."""
    offset = Field[Index](INDEX, 0)
    """The zero point, which is added to an integer result."""
    relu = Field[bool](SWITCH, False)
    """Negative sums become zero."""
    mode = Field[str | None](_MODE)
    """The hardware's conversion. By default it follows from the types."""
    transposed = Field[bool](SWITCH, False)
    """The array gets the transpose."""
    accumulate = Field[bool](SWITCH, False)
    """Adds the result to the array."""
    flatten = Field[int | None](NUMBER)
    """Treats the array as one matrix, whose rows span this many axes."""
    row_axis = Field[int | None](NUMBER)
    """The axis of the array that the window's rows run along, if not the last but one."""
    rows = Field[Index | None](INDEX)
    """Cuts the window to this many rows."""
    columns = Field[Index | None](INDEX)
    """Cuts the window to this many columns."""
    leaky_relu = Field[SSAValue | float | None](_COEFFICIENT)
    """Negative sums are multiplied by this too."""
    negative_scale = Field[SSAValue | float | None](_COEFFICIENT)
    """Set by the lowering, in place of `leaky_relu`: its product with the scale."""
    split = Field[bool](SWITCH, False)
    """Set by the lowering: each vector core's UB gets half of the rows."""

    def __init__(
        self,
        dst: SSAValue,
        src: SSAValue,
        origin: Sequence[Index] = (),
        *,
        src_origin: Sequence[Index] = (),
        conversion: Conversion | None = None,
        transposed: bool = False,
        accumulate: bool = False,
        flatten: int | None = None,
        row_axis: int | None = None,
        rows: Index | None = None,
        columns: Index | None = None,
    ) -> None:
        super().__init__(
            {
                "dst": dst,
                "origin": unless_corner(dst, origin),
                "src": src,
                "src_origin": unless_corner(src, src_origin),
                **vars(conversion or Conversion()),
                "transposed": transposed or None,
                "accumulate": accumulate or None,
                "flatten": flatten,
                "row_axis": row_axis,
                "rows": rows,
                "columns": columns,
            }
        )

    def verify_(self) -> None:
        super().verify_()
        if self.scale_origin and not self.per_column:
            raise FieldError("a scale that is one number takes no indices", "leave them out")

    @property
    def conversion(self) -> Conversion:
        given = {name: self.fields()[name].given(self) for name in vars(Conversion())}
        return Conversion(**{name: each for name, each in given.items() if each is not None})

    @property
    def dst_window(self) -> TileWindow:
        return TileWindow.of("dst", self.dst, self.origin, self.flatten, self.row_axis)

    @property
    def src_window(self) -> TileWindow:
        return TileWindow.of("src", self.src, self.src_origin)

    @property
    def per_column(self) -> bool:
        """Whether each column has a scale of its own."""
        return is_matrix(self.scale)

    @property
    def scale_window(self) -> TileWindow:
        """The row of scales. Needs a store that is `per_column`."""
        return TileWindow.of("scale", cast(SSAValue, self.scale), self.scale_origin)

    @property
    def windows(self) -> list[TileWindow]:
        windows = [self.dst_window, self.src_window]
        return [*windows, self.scale_window] if self.per_column else windows

    @property
    def instruction(self) -> type[Instruction]:
        if self.src_window.pointer.space is not Space.UB:
            return CopyL0c
        space, element = self.dst_window.pointer
        if space is Space.L1:
            return ub_copies.CopyUb2l1
        if space is Space.UB:
            return VectorFunction
        return ub_copies.CopyUb2gm if element is Element.INT4 else ub_copies.CopyUb2gmAlign

    @property
    def quant_mode(self) -> QuantMode | None:
        """The mode that `mode` names, else the plainest that does the work, if there is one."""
        if self.mode:
            return QuantMode[self.mode]
        wanted = Scaling.PER_COLUMN if self.per_column else Scaling.SCALAR
        modes = modes_for(self.src_window.pointer.element, self.dst_window.pointer.element)
        scalings = (Scaling.NONE, wanted) if self.scale is None else (wanted,)
        return next((mode for each in scalings for mode in modes if mode.scaling is each), None)
