"""What the cores take from L2 and HBM, and so what a byte costs each of them.

The cores keep roughly in step, so their first rounds make one wave, their second rounds the next,
and so on. L2 keeps what was used last.
"""

from bisect import bisect_left
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Generator, Iterable, Sequence
from typing import NamedTuple

from ...dialect.target import rates
from ...dialect.target.hardware import Soc
from ..machine import Array
from .recording import Round, Totals
from .steps import Patch, Use

_Plane = tuple[Array, int]
"""An array, seen as rows of one pitch."""
_Cell = tuple[_Plane, int, int]
_Touch = tuple[Array, Use, Patch]


class Prices(NamedTuple):
    """The costs of memory traffic in one wave, in cycles."""

    load_start: int
    l2_byte: float
    """The cost of each weighted byte of a load that hits L2."""
    weighted_byte: float
    load_latency: int
    stored_byte: float
    misaligned_row: float


class Wave(NamedTuple):
    """The memory traffic of one wave, in bytes for the whole chip."""

    totals: list[Totals]
    """The totals of each core."""
    missed: int
    cold: int
    """The loaded bytes that no earlier wave has touched, once for each core that wants them."""
    written_back: int

    def prices(self, soc: Soc, fitted: rates.Fitted) -> Prices:
        loaded = sum(each.loaded for each in self.totals) or 1
        weighted = [each.weighted for each in self.totals]
        stored = [each.stored for each in self.totals]
        # Whatever takes room in L2 pays its share of writing back what it displaces.
        spill = self.written_back / (self.missed + sum(stored) or 1)
        weight = sum(weighted) / loaded or 1
        miss_share = self.missed * (1 + spill) / loaded * min(1, rates.MAX_HBM_WEIGHT / weight)
        load = rates.load_cycles_per_byte(soc, _crowd(weighted), miss_share)
        store = rates.store_cycles_per_byte(soc, _crowd(stored), spill, fitted)
        from_l2 = rates.load_cycles_per_byte(soc, _crowd(weighted), 0)
        latency = max(0, rates.LOAD_LATENCY - 2 * fitted.load_start)
        latency += fitted.cold_latency * min(1, self.cold / loaded)
        return Prices(
            round(fitted.load_start),
            from_l2,
            load,
            round(latency),
            store,
            store * fitted.misaligned_row,
        )


def _crowd(amounts: Sequence[float]) -> float:
    """How many cores as busy as the busiest would move as much."""
    return sum(amounts) / (max(amounts) or 1)


def waves_of(rounds: Sequence[Sequence[Round]], capacity: int) -> Generator[Wave]:
    """The traffic of each wave, given the rounds of each."""
    touches = [Counter(touch for each in wave for touch in _touches(each)) for wave in rounds]
    grid = _Grid({(array, patch) for wave in touches for array, _, patch in wave})
    cache = _Cache(capacity)
    first_wave: dict[_Cell, int] = {}
    for number, (wave, counts) in enumerate(zip(rounds, touches, strict=True)):
        # The cores work through their patches side by side, so a wave fetches a cell at most once.
        missed: dict[_Cell, int] = {}
        cold, before = 0, cache.written_back
        for (array, use, patch), count in counts.items():
            for cell, size in grid.cells[array, patch]:
                is_hit = cache.use(cell, size, use)
                is_cold = first_wave.setdefault(cell, number) == number
                if use is not Use.STORE:
                    missed.setdefault(cell, 0 if is_hit else size)
                    cold += count * size * is_cold
        totals = [each.run.totals for each in wave]
        yield Wave(totals, sum(missed.values()), cold, cache.written_back - before)


class _Cache:
    def __init__(self, capacity: int) -> None:
        self._room, self.written_back = capacity, 0
        self._held: OrderedDict[_Cell, int] = OrderedDict()
        self._dirty: set[_Cell] = set()

    def use(self, cell: _Cell, size: int, use: Use) -> bool:
        """Touches a cell, and returns whether it was already cached."""
        if use is Use.STORE:
            self._dirty.add(cell)
        if cell in self._held:
            self._held.move_to_end(cell)
            return True
        if use is not Use.BYPASS:
            self._held[cell] = size
            self._room -= size
        while self._room < 0:
            oldest, freed = self._held.popitem(last=False)
            self._room += freed
            if oldest in self._dirty:
                self._dirty.remove(oldest)
                self.written_back += freed
        return False


def _touches(round_: Round) -> list[_Touch]:
    return [(array, use, each) for (_, array, use), all_ in round_.patches.items() for each in all_]


class _Grid:
    """Cuts each plane at the edges of all its patches, so that patches share whole cells."""

    def __init__(self, patches: Iterable[tuple[Array, Patch]]) -> None:
        boxes = {(array, patch): _box(patch) for array, patch in patches}
        edges: dict[_Plane, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
        for (array, patch), box in boxes.items():
            for known, ends in zip(edges[array, patch.pitch], box, strict=True):
                known.update(ends)
        cuts = {plane: [sorted(each) for each in both] for plane, both in edges.items()}
        self.cells: dict[tuple[Array, Patch], list[tuple[_Cell, int]]] = {}
        for (array, patch), box in boxes.items():
            plane = array, patch.pitch
            down, across = map(_pieces, cuts[plane], box)
            self.cells[array, patch] = [
                ((plane, row, column), height * width)
                for row, height in down
                for column, width in across
            ]


def _box(patch: Patch) -> tuple[tuple[int, int], tuple[int, int]]:
    row, column = divmod(patch.start, patch.pitch) if patch.pitch else (0, patch.start)
    return (row, row + patch.rows), (column, column + patch.run)


def _pieces(cuts: list[int], ends: tuple[int, int]) -> list[tuple[int, int]]:
    between = range(bisect_left(cuts, ends[0]), bisect_left(cuts, ends[1]))
    return [(cuts[each], cuts[each + 1] - cuts[each]) for each in between]
