"""Catches a running total that a short chunk has cut, at the op that misses the lost elements.

A result ends with its shortest operand, so `total + chunk` drops what lies past the edge of the
last chunk. That is harmless where only the part up to the edge is used afterwards.

An eager run sees no assignments to variables, and cannot tell which sizes the compiler knows. So a
total is a tile that is updated from its own data, or a result that combines consecutive chunks.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ....dialect.habits import REDUCE_CHUNKS, advised


@dataclass(frozen=True)
class Cut:
    """An update of a total, which has left it smaller."""

    before: tuple[int, ...]
    after: tuple[int, ...]
    variable: str = ""
    """Known only for a tile."""


@dataclass(eq=False)
class Origin:
    """Stands for an array or a tile, in all that is computed from its data."""

    cut: Cut | None = None


Chunks = Mapping[tuple[Origin, int], int]
"""By source and by axis of a value: where the last window that it is computed from starts."""


def along(chunks: Chunks, axis: int) -> Chunks:
    return {key: start for key, start in chunks.items() if key[1] == axis}


def merged(*parts: Chunks) -> Chunks:
    starts = (each for part in parts for each in part.items())
    return dict(sorted(starts, key=lambda each: each[1]))


def follows(chunk: Chunks, total: Chunks, axis: int, size: int) -> bool:
    """Whether the chunk starts, along this axis, where the total's last one ends."""
    return any(total.get(key) == start - size for key, start in along(chunk, axis).items())


def require_uncut(origins: Iterable[Origin], extent: Sequence[int], wanted: Sequence[int]) -> None:
    """Raises if values of this extent are short of what an op wants because of a `Cut`."""
    cuts = [each.cut for each in origins if each.cut]
    for cut in sorted(cuts, key=lambda each: each.variable, reverse=True):
        axes = zip(cut.before, cut.after, extent, wanted, strict=True)
        if any(got <= after < before and got < room for before, after, got, room in axes):
            before, after = (" x ".join(map(str, each)) for each in (cut.before, cut.after))
            message = (
                f"{cut.variable or 'a running total'} held {before} elements, "
                f"but a short chunk has cut it to {after}, so the rest would be left out"
            )
            raise advised(ValueError(message), REDUCE_CHUNKS)
