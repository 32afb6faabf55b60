"""`ascend-tile-unit-flags`: lets a store follow the last multiply block by block."""

from dataclasses import dataclass
from typing import ClassVar, cast

from xdsl.dialects import arith, scf
from xdsl.ir import Block, Operation

from ...dialect.analysis.affine import low_of
from ...dialect.analysis.solver import implies
from ...dialect.target.hardware import FRACTAL_ROWS, Space
from ...dialect.tiles import AllocOp, MmadOp, StoreOp, TileAccessOp, TileOp
from .buffering import SLOTS_ROTATED
from .context import BAD_TILE, Lowering, loops_around, users_of
from .guards import Guards
from .layouts import Layouts, columns_stored_together, padded_to, up
from .staging import STAGED, StagePass
from .tile_pass import TilePass


@dataclass(frozen=True)
class UnitFlagsPass(TilePass):
    """Set `unit_flag` on each accumulator that can use it, and mark its `last` multiply.

    By default only an accumulator with one slot gets it: with more, the slots overlap the work.
    """

    name = "ascend-tile-unit-flags"
    preserves_indices: ClassVar = True
    needs: ClassVar = (*StagePass.needs, STAGED, SLOTS_ROTATED)

    def lower(self, lowering: Lowering) -> None:
        indices, layouts = lowering.indices, Layouts(lowering)
        order = {op: place for place, op in enumerate(lowering.ops(TileOp))}
        for alloc in [op for op in lowering.ops(AllocOp) if op.tile.space is Space.L0C]:
            wanted = alloc.unit_flag
            if wanted is False or (wanted is None and alloc.buffers > 1):
                continue
            users = sorted(users_of(alloc.results[0]), key=order.__getitem__)
            if obstacle := _obstacle(lowering, layouts, alloc, users):
                if wanted:
                    message = f"this accumulator cannot use the unit flag: {obstacle}"
                    lowering.add(alloc, BAD_TILE(message, "leave unit_flag out"))
                continue
            ends = [
                lowering.builder.test(
                    "eq", indices.expr(e.body.block.args[0]), indices.expr(e.ub) - 1, "is_last"
                )
                for e in reversed(loops_around(users[-2], alloc.parent))
            ]
            cast(MmadOp, users[-2]).last = lowering.builder.joined(arith.AndIOp, ends, "is_last")
            alloc.unit_flag = True


def _obstacle(
    lowering: Lowering, layouts: Layouts, alloc: AllocOp, users: list[TileAccessOp]
) -> str:
    """Why an accumulator cannot use the unit flag, or nothing if it can."""
    if len(users) < 2 or not all(isinstance(each, MmadOp) for each in users[:-1]):
        return "it needs multiplies and then one store"
    last, store = users[-2:]
    if not isinstance(store, StoreOp) or store.parent is not alloc.parent:
        return "its store must stand beside its allocation"
    if not _always_runs(lowering, last, alloc):
        return "its last multiply may not run"
    (rows, columns), (stored_rows, stored_columns) = map(lowering.extents, (alloc, store))
    written = layouts.multiplied(rows, Space.L0A), layouts.multiplied(columns, Space.L0B)
    read = stored_rows, padded_to(stored_columns, columns_stored_together(store))
    if any(up(a, FRACTAL_ROWS) != up(b, FRACTAL_ROWS) for a, b in zip(written, read, strict=True)):
        return "the store may not read exactly the blocks that the multiply writes"
    return ""


def _always_runs(lowering: Lowering, op: Operation, alloc: AllocOp) -> bool:
    """Whether `op` runs at least once in each life of the accumulator.

    Ranges alone settle most loops. The solver is asked only if the program demands the unit flag.
    """
    indices, guards = lowering.indices, Guards(lowering.indices)
    while op.parent is not alloc.parent:
        op = cast(Operation, op.parent_op())
        if not isinstance(op, scf.ForOp) or [indices.expr(e) for e in (op.lb, op.step)] != [0, 1]:
            return False
        if low_of(indices.expr(op.ub)) < 1 and not (
            alloc.unit_flag
            and implies(guards.facts_in(cast(Block, op.parent)), guards.expr(op.ub) - 1)
        ):
            return False
    return True
