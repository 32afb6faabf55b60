"""The order "bands" within each group of a grouped matmul."""

from dataclasses import dataclass
from typing import cast

from ....dialect.builder import select
from ....dialect.builder.control import Grid, OpenLoop
from ....dialect.builder.groups import Groups
from ....dialect.builder.scalars import Index, Integer, value_of


@dataclass(frozen=True)
class _GridInBands(Grid):
    """The row varies fastest in each full band. Nothing divides by the run-time count of rows."""

    band: int = 1

    def open(self) -> OpenLoop:
        rows, columns = self.counts[0], cast(int, self.counts[1])
        opened = Grid([rows * columns], [1], self.blocks, self.turn).open()

        def item() -> tuple[Index, ...]:
            tile: Integer = opened.item()
            top, inside = tile // (self.band * columns) * self.band, tile % (self.band * columns)
            is_full = top + self.band <= rows
            row = top + select(is_full, inside % self.band, inside // columns)
            column = select(is_full, inside // self.band, inside % columns)
            origin = row * self.steps[0], column * self.steps[1]
            return tuple(Index(value_of(each)) for each in origin)

        return opened._replace(item=item)


@dataclass(frozen=True)
class GroupsInBands(Groups):
    """Tiles that share weights run side by side, so no round takes all its weights from HBM."""

    band: int = 1

    def grid_of(self, rows: Integer, turn: Integer) -> Grid:
        return _GridInBands(**vars(super().grid_of(rows, turn)), band=self.band)
