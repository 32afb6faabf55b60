"""`ascend-tile-memory`: memory planning."""

from dataclasses import dataclass

from ...dialect.diagnostics import Note
from ...dialect.ops import location_of
from ...dialect.target import hazards
from ...dialect.target.hardware import Space
from ...dialect.tiles import AllocOp
from .context import Lowering
from .inputs import Prerequisite
from .layouts import Layouts
from .liveness import live_ranges, pack
from .tile_pass import TilePass


def bytes_of(alloc: AllocOp, layouts: Layouts) -> int:
    return layouts.of(alloc).slot_bytes * alloc.buffers


@dataclass(frozen=True)
class PlanMemoryPass(TilePass):
    """Give each allocation its `address`.

    Tiles that are not live together share bytes, but only if their memory has no room for both.
    """

    name = "ascend-tile-memory"

    def lower(self, lowering: Lowering) -> None:
        layouts, ranges = Layouts(lowering), live_ranges(lowering)
        addresses: dict[AllocOp, int] = {}
        for space in Space:
            allocs = [each for each in ranges if each.tile.space is space]
            sizes = [bytes_of(each, layouts) for each in allocs]
            # Another core reads UB, and only the flags of its own slots say when it has finished.
            lives = [
                ranges[each]._replace(start=0, stop=2**63) if space is Space.UB else ranges[each]
                for each in allocs
            ]
            starts, end = pack(sizes, lives, space.capacity)
            addresses.update(zip(allocs, starts, strict=True))
            if end > space.capacity:
                last = next(i for i, at in enumerate(starts) if at + sizes[i] == end)
                live = [i for i, each in enumerate(lives) if each.meets(lives[last])]
                names = ((allocs[i].results[0].name_hint or "tile", sizes[i]) for i in live)
                notes = tuple(_note(allocs[i], layouts) for i in live)
                lowering.add(
                    allocs[last], hazards.capacity(space, end, names)._replace(notes=notes)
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
