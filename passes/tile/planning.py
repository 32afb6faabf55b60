"""`ascend-tile-memory`: memory planning."""

from dataclasses import dataclass
from typing import ClassVar

from ...dialect.diagnostics import Note
from ...dialect.ops import location_of
from ...dialect.target import hazards
from ...dialect.target.hardware import Space
from ...dialect.tile_map import MapOp
from ...dialect.tiles import AllocOp, TileAccessOp
from .accesses import accesses_of, crosses_cores
from .context import Lowering
from .halves import ROWS_SPLIT
from .inputs import Prerequisite
from .layouts import Layouts
from .liveness import live_ranges, pack
from .tile_pass import TilePass

SPARE_BYTES = 256
"""A vector function loads whole registers, so it may read this far past its last tile."""


def bytes_of(alloc: AllocOp, layouts: Layouts) -> int:
    return layouts.of(alloc).slot_bytes * alloc.buffers


@dataclass(frozen=True)
class PlanMemoryPass(TilePass):
    """Give each allocation its `address`.

    Tiles that are not live together share bytes, but only if their memory has no room for both.
    """

    name = "ascend-tile-memory"
    preserves_indices: ClassVar = True
    needs: ClassVar = (ROWS_SPLIT,)

    def lower(self, lowering: Lowering) -> None:
        layouts, ranges = Layouts(lowering), live_ranges(lowering)
        accesses = accesses_of(lowering.ops(TileAccessOp))
        addresses: dict[AllocOp, int] = {}
        for space in Space:
            allocs = [each for each in ranges if each.tile.space is space]
            sizes = [bytes_of(each, layouts) for each in allocs]
            # Only the flags of a tile's own slots say when another core has finished with it.
            lives = [
                ranges[each]._replace(start=0, stop=2**63)
                if crosses_cores(accesses.get(each.result, ()))
                else ranges[each]
                for each in allocs
            ]
            spare = SPARE_BYTES if space is Space.UB and lowering.ops(MapOp) else 0
            starts, end = pack(sizes, lives, space.capacity - spare)
            addresses.update(zip(allocs, starts, strict=True))
            if end + spare > space.capacity:
                last = next(i for i, at in enumerate(starts) if at + sizes[i] == end)
                live = [i for i, each in enumerate(lives) if each.meets(lives[last])]
                names = [(allocs[i].results[0].name_hint or "tile", sizes[i]) for i in live]
                names += [("spare", spare)] if spare else []
                notes = tuple(_note(allocs[i], layouts) for i in live)
                lowering.add(
                    allocs[last], hazards.capacity(space, end + spare, names)._replace(notes=notes)
                )
        for alloc, address in addresses.items():
            alloc.address = address


MEMORY_PLANNED = Prerequisite(
    PlanMemoryPass.name,
    "the address of each tile",
    lambda op: isinstance(op, AllocOp) and op.address is None,
)


def _note(alloc: AllocOp, layouts: Layouts) -> Note:
    rows, columns, size = layouts.of(alloc)
    padded = f"{rows} x {columns} {alloc.tile.element} with its padding"
    return Note(location_of(alloc), f"{alloc.buffers} x {size} bytes, each {padded}")
