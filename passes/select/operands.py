"""Where a window starts, as a pointer and a count of elements."""

import math
from typing import Any, NamedTuple, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Operation, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import Value, residues
from ...dialect.attributes import memref_type
from ...dialect.kernel import ADDRESS
from ...dialect.tiles import AllocOp, TileOp
from ..tile.context import Lowering, put_before
from ..tile.layouts import Layout, Layouts


class Placed(NamedTuple):
    """A tile's current slot."""

    buffer: SSAValue
    offset: Any
    layout: Layout

    def at(self, elements: Value = 0) -> tuple[SSAValue, Value]:
        return self.buffer, self.offset + elements


class Pointers:
    """Gives each tile its buffer, at the top of the kernel."""

    def __init__(self, lowering: Lowering) -> None:
        self._lowering, self.layouts = lowering, Layouts(lowering)
        self._placed: dict[SSAValue, Placed] = {}
        top = cast(Operation, lowering.function.body.block.first_op)
        for alloc in lowering.ops(AllocOp):
            (*_, element, space), layout = alloc.tile, self.layouts.of(alloc)
            size = layout.slot_bytes // element.bytes()
            type_ = memref_type(space, element, alloc.get("buffers", 1), size)
            put_before(top, buffer := memref.AllocOp([], [], type_))
            buffer.attributes[ADDRESS] = IntegerAttr(alloc.get("address"), i64)
            buffer.location, buffer.memref.name_hint = alloc.location, alloc.results[0].name_hint
            slot = lowering.expr(alloc, "slot")
            self._placed[alloc.results[0]] = Placed(buffer.memref, size * slot, layout)

    def tile(self, op: TileOp, name: str) -> Placed:
        return self._placed[op.get(name)]

    def origin(self, op: TileOp, name: str, multiples: tuple[int, int]) -> tuple[Any, Any]:
        """The row and column of a window that starts only at certain ones."""
        *_, row, column = self._lowering.origin(op, name)
        for start, multiple, axis in zip((row, column), multiples, ("row", "column"), strict=True):
            if residues(start, multiple) != {0}:
                message = (
                    f"the window of {name} may start at a {axis} that is no multiple of {multiple}"
                )
                fix = f"make tile sizes and steps multiples of {multiple}"
                self._lowering.add(op, faults.MISALIGNED(message, fix))
        return row, column

    def array(
        self, op: TileOp, name: str, origin: list[Value] | None = None
    ) -> tuple[SSAValue, Value]:
        sizes, origin = self._lowering.sizes(op, name), origin or self._lowering.origin(op, name)
        return op.get(name), sum(
            at * math.prod(sizes[axis + 1 :]) for axis, at in enumerate(origin)
        )
