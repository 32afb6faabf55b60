"""All that the prover knows at one point of one path."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, Self

from xdsl.ir import Operation

from ....dialect.analysis.affine import Value, depth_of
from ....dialect.target.registers import Register
from .barriers import Barrier
from .calls import FORGOTTEN, Setting
from .evaluator import CoreId
from .ordering import Ledger, Ordering
from .tiles import HeldTile, Tiles, common


class FullTile(NamedTuple):
    """A tile of L0C whose unit flags are set."""

    start: Value
    slabs: Value
    pitch: Value
    low: int
    high: int


class State:
    def __init__(self, ledger: Ledger, ordering: Ordering, cores: list[CoreId]) -> None:
        self._ledger, self.ordering = ledger, ordering
        self.registers: dict[CoreId, dict[Register, Setting]] = {core: {} for core in cores}
        """The inner tables are shared between paths, and replaced instead of changed."""
        self.tiles: Tiles = {}
        self.full: dict[FullTile, Operation] = {}
        self.barriers: dict[CoreId, Barrier] = {}
        """The barrier between blocks that each core arrived at last."""
        self.is_exact = True
        """Every example of the path's facts reaches here, with the path's scalar values."""

    def copy(self) -> Self:
        other = self.__new__(type(self))
        other.__dict__ = vars(self).copy()
        other.ordering, other.registers = self.ordering.copy(), self.registers.copy()
        return other

    def key(self) -> Hashable:
        registers = tuple(frozenset(each.items()) for each in self.registers.values())
        return (
            self.ordering.key(),
            registers,
            frozenset(self.full),
            frozenset(self.barriers.items()),
        )

    def contents(self) -> Hashable:
        """The whole state, as a key. States with equal contents lead to the same results."""
        tiles, full = tuple(self.tiles.items()), tuple(self.full.items())
        return self.key(), self.ordering.contents(), tiles, full, self.is_exact

    def absorb(self, other: Self) -> bool:
        """Keep what holds on the other path too, and say whether anything was lost."""
        known = self.tiles, self.is_exact
        self.tiles = common(self.tiles, other.tiles)
        self.is_exact &= other.is_exact
        return self.ordering.absorb(other.ordering) | (known != (self.tiles, self.is_exact))

    def drop(self, tiles: Iterable[HeldTile]) -> None:
        # A copy keeps the hashes of its keys, which a new dictionary would work out again.
        self.tiles = self.tiles.copy()
        for tile in tiles:
            del self.tiles[tile]

    def leave_iteration(self, depth: int) -> None:
        """Forget the unknowns of loops deeper than `depth`, which are about to change."""
        self.drop([each for each in self.tiles if not each.lives_in(depth)])
        for core, registers in self.registers.items():
            self.registers[core] = registers | {
                register: Setting(template, tuple(_kept(each, depth) for each in operands))
                for register, (template, operands) in registers.items()
                if operands
            }
        for bit, access in self._ledger.with_exprs_below(depth):
            self.ordering.replace(bit, self._ledger.enter(access._replace(expr=None)))


def _kept(value: object, depth: int) -> object:
    return value if depth_of(value) <= depth else FORGOTTEN
