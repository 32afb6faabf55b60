"""The sums in L0C. A run of multiplies into one tile is gathered, and computed as one matmul.

A multiply is short along K, so its product costs less than converting it and adding it into L0C.
The bytes of its operands are therefore put aside, until a call looks at that part of L0C.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...dialect.target.elements import Element
from ...dialect.target.hardware import BLOCK, MX_BLOCK, Space
from ..numerics import products, round_hf32
from ..numerics.formats import Floats
from ..numerics.products import DEPTH, INT32_MAX, INT32_MIN, LARGEST_INT8_PRODUCT
from .memory import Bytes, Region

_ROW = np.dtype(f"V{BLOCK}")


class Factor(NamedTuple):
    """How to read one operand: slabs of `pitch` rows, of which `rows` count."""

    element: Element
    rows: int
    pitch: int


class SumFormat(NamedTuple):
    """What multiplies must share to be gathered."""

    a: Factor
    b: Factor
    hf32: bool
    ties_away: bool
    saturates: bool
    assumes_saturation_bit: bool
    is_scaled: bool

    def rounded(self, values: Floats) -> Floats:
        """An operand as the cube multiplies it."""
        return round_hf32(values, self.ties_away) if self.hf32 else values

    def ends_before(self, gathered: int, depth: int) -> bool:
        """Whether a matmul with `gathered` elements of K is computed before `depth` more come.

        These cuts fix the order of a float sum.
        """
        return gathered + depth > DEPTH or self.a.element.bytes(gathered) % BLOCK != 0


class Term(NamedTuple):
    """One multiply. `a` and `b` are its operands, live in L0A and L0B."""

    a: Bytes
    b: Bytes
    scales: tuple[Bytes, ...]
    """Their MX scales if they have any, live too, with the axes (16 lines, pair, line, scale)."""
    depth: int
    saturated: Callable[[int, int, int], None]
    """Takes the row, the column and the exact value of an integer sum that leaves int32."""
    overflowed: Callable[[], None]
    """Called when a float sum depends on CTRL[48]."""


class Scratch:
    """Arrays that are used again, since fresh ones cost more in page faults than in arithmetic."""

    def __init__(self) -> None:
        self._buffers: dict[str, Bytes] = {}

    def array(self, name: str, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if name not in self._buffers or self._buffers[name].size < size:
            self._buffers[name] = np.empty(size, np.uint8)
        return np.ndarray(shape, dtype, self._buffers[name])


class Accumulators:
    """The open sums of one L0C. No two of them overlap."""

    def __init__(self, l0c: Bytes) -> None:
        self.sums: dict[Region, Sum] = {}
        self.spare: list[Scratch] = []
        self._values = l0c.view(np.int32)
        self._headroom = 0
        """How much any int32 in L0C can grow without overflow, at least."""

    def close(self, region: Region) -> None:
        """Completes the open sums in a region, so that its bytes are up to date."""
        for each in region.neighbours:
            if each in self.sums:
                self.sums.pop(each).close()

    def close_all(self) -> None:
        while self.sums:
            self.sums.popitem()[1].close()

    def headroom(self, wanted: int) -> int:
        if self._headroom < wanted:
            self._headroom = products.headroom(self._values)
        return self._headroom

    def limit_headroom(self, left: int) -> None:
        self._headroom = min(self._headroom, left)


class Sum:
    """A tile of L0C, and the terms that have yet to be added to it."""

    def __init__(
        self,
        owner: Accumulators,
        form: SumFormat,
        tile: NDArray[Any],
        start: NDArray[Any] | None,
    ) -> None:
        """`tile` has the axes (row, slab, column). `start` is it, a bias or nothing for zero."""
        self.form = form
        self.stale: Bytes | None = None
        """The marks of the tile's undefined bytes."""
        self.marker: object = None
        """The place of the call that set those."""
        self._owner, self._tile, self._start = owner, tile, start
        self._scratch = scratch = owner.spare.pop() if owner.spare else Scratch()
        # One multiply may be deeper than `DEPTH`, but its operands fit in L0A and L0B.
        row = form.a.element.bytes(DEPTH)
        self._a = scratch.array("a", np.uint8, max(form.a.pitch * row, Space.L0A.capacity))
        self._b = scratch.array("b", np.uint8, max(form.b.pitch * row, Space.L0B.capacity))
        self._terms: list[Term] = []
        self._scales: list[list[Bytes]] = []
        self._depth = self._a_end = self._b_end = 0

    def add(self, term: Term) -> None:
        """Operands are stored slab after slab, so joining their bytes joins them along K."""
        a, b, scales, depth, _, _ = term
        if self.form.ends_before(self._depth, depth):
            self._settle()
        a_start, b_start = self._a_end, self._b_end
        self._a_end, self._b_end = a_start + a.size, b_start + b.size
        self._a[a_start : self._a_end] = a
        self._b[b_start : self._b_end] = b
        self._depth += depth
        self._terms.append(term)
        if scales:
            self._scales.append([each.copy() for each in scales])

    def mark(self, stale: Bytes | None, marker: object) -> None:
        """Sets which bytes are undefined from the next term on."""
        if self._tile.dtype == np.int32 or self.form.assumes_saturation_bit:
            self._settle()  # The overflows of earlier terms count where those were defined.
        self.stale, self.marker = stale, marker

    def close(self) -> None:
        self._settle()
        self._owner.spare.append(self._scratch)

    def _settle(self) -> None:
        if not self._terms:
            return
        with np.errstate(all="ignore"):
            left = self._values("left", self._a[: self._a_end], self.form.a)
            right = self._values("right", self._b[: self._b_end], self.form.b)
            if self.form.is_scaled:
                left, right = self._scaled(left, right)
            add = self._add_integers if self._tile.dtype == np.int32 else self._add_floats
            if not add(left, right, None):
                # Each multiply saturates by itself, so an overflow needs them one at a time.
                end = 0
                for term in self._terms:
                    start, end = end, end + term.depth
                    add(left[:, start:end], right[:, start:end], term)
                    self._start = self._tile
        self._start, self._terms, self._scales = self._tile, [], []
        self._depth = self._a_end = self._b_end = 0

    def _values(self, name: str, blocked: Bytes, factor: Factor) -> Floats:
        """An operand with K as its last axis."""
        slabs = blocked.view(_ROW).reshape(-1, factor.pitch)[:, : factor.rows].T
        width = slabs.shape[1] * BLOCK * 8 // factor.element.bits
        values = self._scratch.array(name, np.float32, factor.rows, width)
        products.operand_values(slabs, factor.element, values)
        return self.form.rounded(values[:, : self._depth])

    def _scaled(self, *operands: Floats) -> list[NDArray[Any]]:
        """The operands times their MX scales, in float64 if float32 could lose some of that."""
        if self.stale is not None:  # What an undefined line holds must not decide that.
            (a, b), undefined = operands, cast(NDArray[np.bool_], self._undefined())
            undefined = undefined.reshape(len(a), -1)[:, : len(b)]
            a[undefined.all(1)], b[undefined.all(0)] = 0, 0
        scaled: list[tuple[Floats, Bytes]] = []
        for values, parts in zip(operands, zip(*self._scales, strict=True), strict=True):
            by_line = np.concatenate(parts, axis=1).transpose(0, 2, 1, 3)
            scaled.append((values, by_line.reshape(-1, self._depth // MX_BLOCK)[: len(values)]))
        fits = [products.prepare_mx_operand(*e, saturates=self.form.saturates) for e in scaled]
        return [
            products.apply_scales(values if all(fits) else values.astype(np.float64), scales)
            for values, scales in scaled
        ]

    def _product(self, left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
        """The product in the tile's shape, whose last slab may have columns to spare."""
        product = products.multiply(left, right, is_integer=self._tile.dtype == np.int32)
        if spare := self._tile[0].size - len(right):
            product = np.pad(product, ((0, 0), (0, spare)))
        return product.reshape(self._tile.shape)

    def _add_integers(self, left: NDArray[Any], right: NDArray[Any], term: Term | None) -> bool:
        """Adds integer terms. Without a `term`, gives up if the sum could overflow."""
        start, tile, depth = self._start, self._tile, left.shape[1]
        growth = depth * LARGEST_INT8_PRODUCT
        if start is None:
            room = INT32_MAX
        elif start is not tile or (room := self._owner.headroom(growth)) < growth:
            room = products.headroom(start)
        if start is not None and room < growth:
            if term is None:
                return False
            self._add_near_the_limit(start, left, right, term)
        else:
            product = self._product(left, right)
            if start is None:
                tile[...] = product
            else:
                np.add(start, self._blocked(product), out=tile)
        self._owner.limit_headroom(room - growth)
        return True

    def _add_near_the_limit(
        self, start: NDArray[Any], left: Floats, right: Floats, term: Term
    ) -> None:
        """Checks the sum after each slab of K, since the chip may saturate inside a multiply.

        Every schedule cuts K between slabs, so none of them hides a saturation that another meets.
        """
        total = np.broadcast_to(start, self._tile.shape).astype(np.int64)
        watched = ~self._undefined()
        for first in range(0, term.depth, BLOCK):
            slab = slice(first, first + BLOCK)
            total += self._product(left[:, slab], right[:, slab]).astype(np.int64)
            outside = ((total < INT32_MIN) | (total > INT32_MAX)) & watched
            if outside.any():
                row, column = np.argwhere(outside.reshape(len(total), -1))[0].tolist()
                term.saturated(row, column, int(total[outside][0]))
                watched = np.False_
        self._tile[...] = total.clip(INT32_MIN, INT32_MAX)

    def _add_floats(self, left: Floats, right: Floats, term: Term | None) -> bool:
        """Adds float terms. Without a `term`, gives up at an overflow that CTRL[48] affects."""
        form, total = self.form, self._blocked(self._product(left, right))
        if self._start is not None:
            products.accumulate(total, self._start)
        if (form.saturates or form.assumes_saturation_bit) and self._overflows(total):
            if term is None:
                return False
            if form.saturates:
                np.nan_to_num(total, copy=False)
            else:
                term.overflowed()
        self._tile[...] = total
        self._owner.limit_headroom(0)
        return True

    def _blocked(self, product: NDArray[Any]) -> NDArray[Any]:
        """A copy with the tile's type and layout, so that adding the two is one flat loop."""
        rows, slabs, columns = product.shape
        blocked = self._scratch.array("blocked", self._tile.dtype, slabs, rows, columns)
        blocked = blocked.transpose(1, 0, 2)
        blocked[...] = product
        return blocked

    def _overflows(self, total: Floats) -> bool:
        is_finite = np.isfinite(total)
        return not (is_finite.all() or (is_finite | self._undefined()).all())

    def _undefined(self) -> NDArray[np.bool_] | np.bool_:
        """Which elements of the tile hold no promised value, so that their overflow is no fault."""
        if self.stale is None:
            return np.False_
        return self.stale[:, : len(self._tile), ::4].transpose(1, 0, 2) != 0
