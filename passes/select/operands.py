"""Where a window starts, as a pointer and a count of elements."""

from typing import Any, NamedTuple, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import Value, residues
from ...dialect.analysis.layouts import TileLayout
from ...dialect.attributes import memref_type
from ...dialect.kernel import ADDRESS
from ...dialect.tiles import AllocOp, TileOp, TileWindow
from ..tile.context import Lowering
from ..tile.layouts import Layouts


class Placed(NamedTuple):
    """A tile's current slot."""

    buffer: SSAValue
    offset: Any
    layout: TileLayout

    def at(self, elements: Value = 0) -> tuple[SSAValue, Value]:
        return self.buffer, self.offset + elements


class Pointers:
    """Makes a buffer for each tile, and gives the pointers into buffers and arrays."""

    def __init__(self, lowering: Lowering) -> None:
        self._lowering, self.layouts = lowering, Layouts(lowering)
        self._placed: dict[SSAValue, Placed] = {}
        self.buffers: list[memref.AllocOp] = []
        """The buffers, which have yet to be inserted."""
        for alloc in lowering.ops(AllocOp):
            (*_, element, space), layout = alloc.tile, self.layouts.of(alloc)
            size = layout.slot_bytes * 8 // element.bits
            type_ = memref_type(space, element, alloc.buffers, size)
            self.buffers.append(buffer := memref.AllocOp([], [], type_))
            buffer.attributes[ADDRESS] = IntegerAttr(cast(int, alloc.address), i64)
            buffer.location, buffer.memref.name_hint = alloc.location, alloc.results[0].name_hint
            slot = lowering.expr(alloc.slot)
            self._placed[alloc.results[0]] = Placed(buffer.memref, size * slot, layout)

    def tile(self, tile: SSAValue) -> Placed:
        return self._placed[tile]

    def origin(self, op: TileOp, window: TileWindow, multiples: tuple[int, int]) -> tuple[Any, Any]:
        """The row and column of a window that has to start at multiples."""
        name, (*_, row, column) = window.name, self._lowering.origin(window)
        for start, multiple, axis in zip((row, column), multiples, ("row", "column"), strict=True):
            if residues(start, multiple) != {0}:
                message = (
                    f"the window of {name} may start at a {axis} that is no multiple of {multiple}"
                )
                fix = f"make tile sizes and steps multiples of {multiple}"
                self._lowering.add(op, faults.MISALIGNED(message, fix))
        return row, column

    def array(
        self, window: TileWindow, origin: list[Value] | None = None
    ) -> tuple[SSAValue, Value]:
        """A window's array, and the elements before the window or before `origin`."""
        strides, origin = self._lowering.strides(window), origin or self._lowering.origin(window)
        return window.base, sum(at * stride for at, stride in zip(origin, strides, strict=True))
