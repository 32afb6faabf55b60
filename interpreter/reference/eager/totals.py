"""Catches a running total that a short chunk has cut, at the op that misses the lost elements.

A result ends with its shortest operand, so `total[...] = total + chunk` drops what lies past the
edge of the last chunk. That is harmless where only the part up to the edge is used afterwards.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ....dialect.habits import REDUCE_CHUNKS, advised


@dataclass(frozen=True)
class Cut:
    """An update of a tile from its own data, which has left it smaller."""

    variable: str
    before: tuple[int, ...]
    after: tuple[int, ...]


@dataclass(eq=False)
class Origin:
    """Stands for an array or a tile, in all that is computed from its data."""

    cut: Cut | None = None


def require_uncut(origins: Iterable[Origin], extent: Sequence[int], wanted: Sequence[int]) -> None:
    """Raises if values of this extent are short of what an op wants because of a `Cut`."""
    for cut in filter(None, (each.cut for each in origins)):
        axes = zip(cut.before, cut.after, extent, wanted, strict=True)
        if any(got <= after < before and got < room for before, after, got, room in axes):
            before, after = (" x ".join(map(str, each)) for each in (cut.before, cut.after))
            message = (
                f"{cut.variable} held {before} elements, but a short chunk has cut it to {after}, "
                "so the rest would be left out"
            )
            raise advised(ValueError(message), REDUCE_CHUNKS)
