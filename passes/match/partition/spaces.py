"""The indices of a kernel: one for each axis at first, and more where a reshape splits an axis."""

from collections.abc import Callable
from typing import TypeVar, cast

from ....dialect.analysis.affine import Affine, Atom, Value
from ....dialect.analysis.polynomials import ONE, Polynomial
from ..positions import Indivisible, Positions
from ..terms import Indices, flattened

T = TypeVar("T")


def over(shape: Indices, positions: Positions, body: Callable[[Indices, list[Atom]], T]) -> T:
    """Calls `body` with the position on each axis, and with the indices that those are made of.

    If it cannot divide a position, the index in its way becomes two, and it is called again.
    """
    factors = [[size] for size in shape]
    while True:
        parts = [tuple(map(positions.index, sizes)) for sizes in factors]
        places = {
            cast(Atom, index.atom): (sizes, at)
            for sizes, indices in zip(factors, parts, strict=True)
            for at, index in enumerate(indices)
            if isinstance(index, Affine)
        }
        try:
            return body(tuple(map(flattened, parts, factors)), list(places))
        except Indivisible as indivisible:
            if not (found := _split(indivisible, positions)) or found[0] not in places:
                raise
            sizes, at = places[found[0]]
            sizes[at : at + 1] = found[1]


def _split(need: Indivisible, positions: Positions) -> tuple[Atom, list[Value]] | None:
    """The index whose steps cross a multiple of the divisor, and the sizes of its two parts."""
    for index, stride in need.position.linear_in(positions.extents)[0].items():
        inner = need.divisor.exact_quotient(stride)
        outer = inner and positions.extents[index].exact_quotient(inner)
        if inner and outer and ONE not in (inner, outer) and _are_sizes(inner, outer):
            return index, [outer.value, inner.value]
    return None


def _are_sizes(*values: Polynomial) -> bool:
    return all(each.is_never_negative for each in values)
