"""`ascend-tile-clamps`: keeps what a kernel loads from leading it outside its arrays."""

import math
from dataclasses import dataclass
from typing import cast

from xdsl.dialects import memref
from xdsl.ir import Block, Operation, SSAValue

from ...dialect.analysis.affine import Affine, Value, low_of
from ...dialect.analysis.arithmetic import least
from ...dialect.analysis.indices import is_small
from ...dialect.analysis.solver import NO_FACTS, implies
from ...dialect.analysis.views import offsets_of
from ...dialect.assertions import CheckInBoundsOp
from ...dialect.kernel import shape_of
from ...dialect.tiles import Index, LoadOp, StoreOp, TileAccessOp, TileWindow, tile_of
from .context import Lowering, put_before
from .guards import Guards
from .tile_pass import TilePass

_WRAP = 1 << 32


@dataclass(frozen=True)
class ClampIndicesPass(TilePass):
    """Clamp each origin, extent and table index that depends on an integer loaded from an array.

    No proof can cover such data. An `ascend.check_in_bounds` before each clamp lets the simulator
    report the data that needs it. What the kernel's own loops and branches bound is left alone.
    """

    name = "ascend-tile-clamps"

    def lower(self, lowering: Lowering) -> None:
        if not lowering.ops(memref.LoadOp):
            return
        clamps = _Clamps(lowering)
        for op in lowering.ops(Operation):
            if isinstance(op, memref.LoadOp):
                op.operands = [op.memref, *clamps.entry(op, op.memref, [*op.indices])]
            elif isinstance(op, memref.SubviewOp):
                clamps.subview(op)
            elif isinstance(op, TileAccessOp):
                clamps.tile_op(op)


def _at_least_zero(value: Value) -> Value:
    """A maximum is written with negations, so a value that they could overflow is masked."""
    return -least(NO_FACTS, -value, 0) if is_small(value) else value % _WRAP


def _name(array: SSAValue) -> str:
    return f"'{array.name_hint}'" if array.name_hint else "an array"


class _Clamps:
    def __init__(self, lowering: Lowering) -> None:
        self._lowering, self._guards = lowering, Guards(lowering.indices)

    def entry(self, op: Operation, array: SSAValue, indices: list[Index]) -> list[SSAValue]:
        """The indices of an element or of a subview's corner, without those that are literals."""
        sizes = self._lowering.view(array).sizes
        clamped = (
            self._index(op, index, size, f"the index on axis {axis} of {_name(array)}")
            for axis, (index, size) in enumerate(zip(indices, sizes, strict=True))
        )
        return [each for each in clamped if isinstance(each, SSAValue)]

    def subview(self, op: memref.SubviewOp) -> None:
        offsets = self.entry(op, op.source, [*offsets_of(op)])
        subject = f"the last index of the subview of {_name(op.source)}"
        sizes = [cast(SSAValue, self._extent(op, each, subject)) for each in op.sizes]
        op.operands = [op.source, *offsets, *sizes, *op.strides]

    def tile_op(self, op: TileAccessOp) -> None:
        for window in op.windows:
            subject = f"the window's first index on axis {{}} of {_name(window.base)}"
            origin = [
                self._index(op, index, size, subject.replace("{}", str(axis), 1))
                for axis, (index, size) in enumerate(
                    zip(window.origin, self._sizes(op, window), strict=True)
                )
            ]
            if origin != list(window.origin):
                op.move(window.name, window.base, origin)
        if isinstance(op, LoadOp | StoreOp):
            name = _name(op.src if isinstance(op, LoadOp) else op.dst)
            if op.rows is not None:
                op.rows = self._extent(op, op.rows, f"the last row of the window of {name}")
            if op.columns is not None:
                subject = f"the last column of the window of {name}"
                op.columns = self._extent(op, op.columns, subject)

    def _sizes(self, op: TileAccessOp, window: TileWindow) -> list[Value]:
        """The size that each index of the window's origin has to stay below."""
        if window.is_tile:
            return [*tile_of(window.base)[:2]]
        sizes = self._lowering.sizes(window._replace(row_axis=None))
        if isinstance(op, LoadOp) and op.nz:
            *batch, slabs, rows, _ = sizes
            return [*batch, rows, slabs * shape_of(window.base)[-1]]
        return sizes[-len(window.origin) :]

    def _holds(self, op: Operation, bound: Value) -> bool:
        facts = self._guards.facts_in(cast(Block, op.parent))
        return low_of(bound) >= 0 or implies(facts, self._guards.resolved(bound))

    def _check(self, op: Operation, index: Value, size: Value, subject: str) -> None:
        value = self._lowering.builder.value
        put_before(op, CheckInBoundsOp(value(index), value(size), subject))

    def _index(self, op: Operation, index: Index, size: Value, subject: str) -> Index:
        expr = self._lowering.expr(index)
        if not isinstance(expr, Affine) or not self._lowering.depends_on_data(index):
            return index
        if self._holds(op, expr) and self._holds(op, size - 1 - expr):
            return index
        self._check(op, expr, size, subject)
        self._lowering.require_not_empty(op, size, frozenset(), "an index into it is loaded")
        # A window of a tile has to start at a multiple, so the clamp keeps the index's factor.
        unit = math.gcd(expr.constant, *(factor for _, factor in expr.terms))
        clamped = least(NO_FACTS, _at_least_zero(expr // unit), (size - 1) // unit)
        return self._lowering.builder.argument(clamped * unit, "clamped")

    def _extent(self, op: Operation, extent: Index, subject: str) -> Index:
        """The edge of its source cuts a window that is too long. This keeps it from being empty."""
        last = self._lowering.expr(extent) - 1
        if not self._lowering.depends_on_data(extent) or self._holds(op, last):
            return extent
        clamped = _at_least_zero(last) + 1
        self._check(op, last, clamped, subject)
        return self._lowering.builder.argument(clamped, "clamped")
