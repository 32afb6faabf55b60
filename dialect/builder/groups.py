"""The loop nest of a grouped matmul, whose groups' sizes the kernel reads from GM."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple, cast

from xdsl.dialects import scf
from xdsl.ir import Operation

from ..target.elements import Element
from ..target.hardware import Space
from .control import Grid, Iterations, OpenLoop, among_blocks, new_loop
from .scalars import Index, Integer, describe, element, integer, maximum, minimum, value_of
from .tiles import Matrix
from .trace import misuse
from .types import DataType

i64 = DataType(Element.INT64)

_COUNT_TYPES = (Element.INT64, Element.INT32)

Span = tuple[Integer, Integer]
"""The start and the stop of a slice."""


class GroupTile(NamedTuple):
    group: Integer
    rows: Span
    """They count from the first row of the first group, and stop at the end of their own."""
    columns: Span
    """They may stop past the edge of the array."""


@dataclass(frozen=True)
class _TilesOfGroup(Iterations):
    group: Integer
    rows: Span
    grid: Grid

    def open(self) -> OpenLoop:
        opened = self.grid.open()
        (start, stop), (height, width) = self.rows, self.grid.steps

        def item() -> GroupTile:
            down, column = opened.item()
            row = Index(value_of(start + down, "row"))
            rows = row, minimum(row + height, stop)
            return GroupTile(self.group, rows, (column, column + width))

        return opened._replace(item=item)


@dataclass(frozen=True)
class Groups(Iterations):
    counts: Matrix
    m: Integer
    n: Integer
    tile: Sequence[int]
    ends: bool
    blocks: int | None

    is_shared_out = True

    @classmethod
    def over(
        cls,
        counts: Matrix,
        m: Integer,
        n: Integer,
        tile: Sequence[int],
        *,
        ends: bool = False,
        blocks: int | None = None,
    ) -> "Groups":
        """`(group, rows, columns)` for each tile of an `m` x `n` array whose rows are in groups.

        `rows` and `columns` are (start, stop) pairs. `counts` holds the number of rows in each
        group, or with `ends` the row at which each ends. A group is cut to the rows that are left.
        The blocks take the tiles in turn, and carry on from one group to the next.
        """
        given = cast(object, counts)
        is_list = isinstance(given, Matrix) and given.space is Space.GM and len(given.axes) == 1
        if not is_list or counts.is_window or counts.dtype.element not in _COUNT_TYPES:
            shown = repr(given) if isinstance(given, Matrix) else describe(given)
            fix = "give a whole argument such as counts: xa.i64[8]"
            raise misuse(f"the groups' sizes cannot be {shown}", fix)
        if not isinstance(cast(object, ends), bool):
            raise misuse(f"ends= cannot be {describe(ends)}", "give True or False")
        return cls(counts, maximum(m, 0), integer(n), tile, ends, blocks)

    def open(self) -> OpenLoop:
        groups = self.counts.shape[0]
        op, group = new_loop(0, groups, 1, carried=(0, 0))
        for argument, name in zip(op.body.block.args, ("group", "start", "turn"), strict=True):
            argument.name_hint = name
        return OpenLoop(op, lambda: self._tiles_of(op, group), group, groups)

    def grid_of(self, rows: Integer, turn: Integer) -> Grid:
        """The tiles of a group of so many rows. A subclass may take them in another order."""
        return replace(Grid.over((rows, self.n), self.tile, blocks=self.blocks), turn=turn)

    def _tiles_of(self, op: scf.ForOp, group: Index) -> _TilesOfGroup:
        """Writes what one group's iteration computes before its tiles, and what it hands on."""
        start, turn = map(Index, op.body.block.args[1:3])
        # The entry may be any 64-bit number, so it is clamped before anything is added to it.
        entry = minimum(maximum(element(self.counts.base, [group]), 0), self.m)
        end = maximum(entry, start) if self.ends else start + entry
        stop = Index(value_of(minimum(end, self.m), "stop"))
        grid = self.grid_of(stop - start, turn)
        rows, columns = grid.counts
        next_turn = value_of(among_blocks(turn - rows * columns), "next_turn")
        cast(Operation, op.body.block.last_op).operands = [value_of(stop), next_turn]
        return _TilesOfGroup(group, (start, stop), grid)


def grouped_tiles(
    counts: Matrix, m: Integer, n: Integer, tile: Sequence[int], **options: Any
) -> Generator[GroupTile]:
    """For a pass that writes tile programs. The arguments are those of `Groups.over`."""
    return Groups.over(counts, m, n, tile, **options).each()


def tiles_on_numbers(
    counts: Sequence[int],
    m: int,
    n: int,
    tile: Sequence[int],
    *,
    ends: bool = False,
    blocks: int | None = None,
) -> Generator[GroupTile]:
    """The tiles of all blocks, for an eager run."""
    (height, width), start = tile, 0
    for group in range(len(counts)):
        stop = min(max(counts[group] if ends else start + counts[group], start), m)
        for row, column in product(range(start, stop, height), range(0, n, width)):
            yield GroupTile(group, (row, min(row + height, stop)), (column, column + width))
        start = stop
