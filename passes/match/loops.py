"""Proves that a loop over tiles does what one op on whole arrays would.

The body is evaluated once, for an iteration whose number is unknown. What it writes must be that
iteration's tile along one axis, or the old value plus that iteration's share of a sum. If an
element's expression then no longer depends on the iteration, it holds for the whole array.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

from xdsl.ir import Operation

from ...dialect.analysis.affine import (
    Affine,
    Atom,
    Shape,
    Value,
    high_of,
    substitute,
    unknown,
    unknowns_of,
)
from ...dialect.analysis.solver import equal
from ..verify.ops import note
from .arrays import AxisRange, Buffer, Layer, least, refusing, whole
from .terms import (
    BAD_TILING,
    Apply,
    Constant,
    Cut,
    Indices,
    Load,
    Position,
    Refusal,
    Sum,
    Term,
    is_zero,
)

_FIX = (
    "let each iteration take the next tile of one axis, from the same place in every operand; "
    "unroll a loop over anything else, such as layers"
)


def iterations(extent: Value, step: int) -> Value:
    return (extent + (step - 1)) // step


@dataclass(eq=False)
class Carry:
    """An array that lives through a loop."""

    loop: "Loop"
    before: Buffer
    entered: tuple[Layer, ...] = ()
    is_written: bool = False
    tile: tuple[int, Value, int] | None = None
    """If each iteration writes a tile of its own: the axis, the start and the step."""


@dataclass(eq=False)
class CarriedElement(Term):
    """An element at the start of an iteration. It is `first` until an iteration writes it."""

    carry: Carry
    indices: Indices
    first: Term


@dataclass(eq=False)
class Loop:
    """A loop that may run more than one iteration."""

    op: Operation
    extent: Value
    step: int
    is_parallel: bool
    number: Affine = field(init=False)
    """The number of the iteration."""

    def __post_init__(self) -> None:
        number = unknown(0, high_of(iterations(self.extent, self.step)) - 1)
        assert isinstance(number, Affine)
        self.number = number

    def enter(self, before: Buffer) -> Carry:
        carry = Carry(self, before.copy())

        def marked(layer: Layer) -> Layer:
            def at(indices: Indices) -> Term:
                first = layer.at(indices)
                if not carry.is_written:
                    return first
                return CarriedElement(first.op, first.type, carry, indices, first)

            return layer._replace(at=at)

        carry.entered = tuple(map(marked, before.layers))
        return carry

    def leave(self, carry: Carry, layers: tuple[Layer, ...]) -> Buffer:
        """The array after the last iteration, given its layers after one."""
        after = carry.before.copy()
        if layers == carry.entered:
            return after
        carry.is_written = True
        *kept, top = layers
        moving = [axis for axis, span in enumerate(top.window) if self._moves(*span)]
        try:
            if any(each not in carry.entered for each in kept):
                raise self._refusal("writes several windows of an array in one iteration", top.op)
            if len(moving) > 1:
                raise self._refusal("moves along two axes at once, and so skips tiles", top.op)
            layer = self._tiles(carry, top, *moving) if moving else self._sum(carry, top)
        except Refusal as refusal:
            layer = Layer(whole(after.shape), refusing(refusal), self.op)
        after.write(layer)
        return after

    def _moves(self, *values: Value) -> bool:
        return self.number.unknowns <= unknowns_of(*values)

    def _refusal(self, what: str, other: Operation) -> Refusal:
        message = f"this {self.op.name} {what}"
        return Refusal(self.op, BAD_TILING, message, _FIX, note(other, "in this op"))

    def _covered(self, size: Value, step: int, op: Operation) -> Value:
        """The length that tiles of `size`, `step` apart, add up to."""
        count, done = iterations(self.extent, self.step), self.number * step
        atoms = [atom for atom, _ in size.terms] if isinstance(size, Affine) else []
        gaps = [atom.parts[1] for atom in atoms if atom.shape is Shape.MINIMUM]
        for length in (self.extent, count * step, *(gap + step + done for gap in gaps)):
            if (
                not self._moves(length)
                and equal(iterations(length, step), count)
                and equal(least(step, length - done), size)
            ):
                return length
        raise self._refusal(f"takes tiles {step} apart that leave gaps, overlap or overrun", op)

    def _tiles(self, carry: Carry, top: Layer, axis: int) -> Layer:
        start, size = top.window[axis]
        ((atom, _),) = self.number.terms
        step = dict(start.terms).get(atom, 0) if isinstance(start, Affine) else 0
        first = start - self.number * step
        if step < 1 or self._moves(first):
            raise self._refusal("does not take its tiles in equal steps forward", top.op)
        window = list(top.window)
        window[axis] = AxisRange(first, self._covered(size, step, top.op))
        carry.tile = axis, start, step

        def at(indices: Indices) -> Term:
            cut = Cut(self.op, step, indices[axis])
            # A tile of one element has no index of its own: the iteration is the index.
            number = {atom: indices[axis] - first} if step == 1 else {}
            return self._leaving(cut, indices[axis] - start, number)(top.at(indices))

        return Layer(tuple(window), cache(at), self.op)

    def _sum(self, carry: Carry, top: Layer) -> Layer:
        def at(indices: Indices) -> Term:
            term = _as_one_sum(top.at(indices))
            if not (
                isinstance(term, Sum)
                and isinstance(start := term.start, CarriedElement)
                and (start.carry, start.indices) == (carry, indices)
            ):
                raise self._refusal("writes the same elements in every iteration", top.op)
            if self.is_parallel:
                raise self._refusal("adds to one sum in iterations that may run at once", term.op)
            step = max(high_of(term.size), 1)
            size, cut = self._covered(term.size, step, term.op), Cut(self.op, step, None)
            ((atom, _),) = self.number.terms

            def summand(k: Value) -> Term:
                leaving = self._leaving(cut, None, {atom: k} if step == 1 else {})
                return leaving(term.summand(k - self.number * step))

            cuts = (*term.cuts, cut)
            return replace(term, start=start.first, summand=summand, size=size, cuts=cuts)

        return Layer(top.window, cache(at), self.op)

    def _leaving(
        self, cut: Cut, inside: Value | None, number: dict[Atom, Value]
    ) -> Callable[[Term], Term]:
        """A rewrite that removes this loop from terms. `inside` is the index in the tile."""

        def fixed(indices: Indices) -> Indices:
            indices = tuple(substitute(each, number) for each in indices)
            if self._moves(*indices):
                raise self._refusal("reads a tile that does not move with its work", self.op)
            return indices

        def is_untouched(term: CarriedElement) -> bool:
            if term.carry.tile is None or inside is None:
                return False
            axis, start, step = term.carry.tile
            return step == cut.size and not substitute(term.indices[axis] - start - inside, number)

        @cache
        def leaving(term: Term) -> Term:
            match term:
                case Apply():
                    return Apply(term.op, term.type, tuple(map(leaving, term.operands)))
                case Constant(load=Load() as load):
                    moves = self._moves(*(substitute(each, number) for each in load.indices))
                    return replace(term, load=None if moves else leaving(load))
                case Load():
                    return replace(term, indices=fixed(term.indices))
                case Position():
                    return replace(term, value=fixed((term.value,))[0])
                case CarriedElement() if term.carry.loop is not self:
                    indices = fixed(term.indices)
                    return replace(term, indices=indices, first=leaving(term.first))
                case CarriedElement():
                    if not is_untouched(term):
                        raise self._refusal("uses what an earlier iteration has written", self.op)
                    return leaving(term.first)
                case Sum():
                    if self._moves(term.size):
                        raise self._refusal("uses a sum over only a part of K", term.op)

                    def summand(k: Value) -> Term:
                        return leaving(term.summand(k))

                    return replace(
                        term,
                        start=leaving(term.start),
                        summand=summand,
                        column=substitute(term.column, number),
                        cuts=(*term.cuts, cut) if self in term.loops else term.cuts,
                    )
                case _:
                    return term

        return leaving


def _as_one_sum(term: Term) -> Term:
    """Rewrites `total + (a tile's sum from zero)` as one sum that starts from `total`."""
    if isinstance(term, Apply) and term.name in ("arith.addi", "arith.addf"):
        for total, part in (term.operands, term.operands[::-1]):
            if isinstance(part, Sum) and part.is_addition and is_zero(part.start):
                return replace(part, start=total)
    return term
