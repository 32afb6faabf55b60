"""What one element of an array is, as an expression over the function's arguments."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, BlockArgument, Operation

from ...dialect.analysis.affine import Shape, Value, combine, unknowns_of
from ...dialect.diagnostics import Kind, Note, Problem, Severity
from ...dialect.ops import location_of
from ...dialect.upstream.arith import OtherRoundingOp

NO_MATMUL = Kind(
    "no-product", Severity.ERROR, "A linalg function is not one matmul that the cube has."
)
NO_EPILOGUE = Kind("no-epilogue", Severity.ERROR, "No core can do an op that follows the matmul.")
BAD_TILING = Kind(
    "bad-tiling", Severity.ERROR, "Loops over tiles do not cover their work exactly once."
)

ELSEWHERE = "outside the function"
TILE_PROGRAM = "give each matmul a function of its own, or write a tile program"

Indices = tuple[Value, ...]


class Refusal(Exception):
    """The op that does not fit, and why."""

    def __init__(self, op: Operation, kind: Kind, message: str, fix: str, *notes: Note) -> None:
        super().__init__(message)
        self.location = location_of(op)
        elsewhere = tuple(each for each in notes if each.location != self.location)
        self.problem = Problem(kind, message, fix, elsewhere)


class NoReading(Refusal):
    """The arrays are no matrices of a matmul, though another shape of the result may be."""


class BeyondCopyOut(Exception):
    """The copy-out does not compute an epilogue, which is then left to the vector cores."""


@dataclass(eq=False)
class Source:
    """An argument or a constant array. A scalar has no axes."""

    origin: "BlockArgument | DenseIntOrFPElementsAttr[Any]"
    shape: Indices

    @property
    def argument(self) -> BlockArgument | None:
        return self.origin if isinstance(self.origin, BlockArgument) else None


@dataclass(eq=False)
class Term:
    op: Operation
    type: Attribute
    has_sum = False


@dataclass(eq=False)
class Constant(Term):
    value: int | float
    load: "Load | None" = None
    """Where the constant was read, if that is an array with only this number in it."""


@dataclass(eq=False)
class Load(Term):
    source: Source
    indices: Indices

    @property
    def address(self) -> Value:
        return flattened(self.indices, self.source.shape)


@dataclass(eq=False)
class Apply(Term):
    """The scalar work of `op`."""

    operands: tuple[Term, ...]
    name: str = field(init=False)

    def __post_init__(self) -> None:
        # No table has the name of an op that rounds another way.
        rounding = f" {self.op.rounding}" if isinstance(self.op, OtherRoundingOp) else ""
        self.name = self.op.name + rounding
        self.has_sum = any(each.has_sum for each in self.operands)


class Cut(NamedTuple):
    """A loop that takes `size` steps `along` an index at a time, or along K if there is none."""

    loop: Operation
    size: int
    along: Value | None


@dataclass(eq=False)
class Sum(Term):
    """`start` plus `summand(k)` for each k below `size`."""

    start: Term
    summand: Callable[[Value], Term]
    size: Value
    column: Value
    """The index on the last axis of what `op` writes."""
    loops: frozenset[object]
    """The loops that `op` stands in."""
    cuts: tuple[Cut, ...] = ()
    """The loops that tile this sum, the innermost first."""
    has_sum = True


def flattened(indices: Indices, shape: Sequence[Value]) -> Value:
    """An element's position in row order."""
    address: Value = 0
    for index, size in zip(indices, shape, strict=True):
        address = _rejoined(address * size + index)
    return address


def _rejoined(value: Value) -> Value:
    """The value with `x` for each `x // n * n + x % n`, which is what a reshape has made of it."""
    terms = () if isinstance(value, int) else value.terms
    quotients = {atom.parts: (atom, by) for atom, by in terms if atom.shape is Shape.QUOTIENT}
    for atom, factor in terms:
        if atom.shape is Shape.REMAINDER and (quotient := quotients.get(atom.parts)):
            whole, divisor = atom.parts
            if quotient[1] == factor * divisor:
                value += factor * whole - combine([quotient, (atom, factor)], 0)
    return value


def varies_with(term: Term, index: Value) -> bool:
    """A sum is taken to vary with everything."""
    unknowns, seen, pending = unknowns_of(index), {term}, [term]
    while pending and not term.has_sum:
        each = pending.pop()
        if isinstance(each, Load) and not unknowns.isdisjoint(unknowns_of(*each.indices)):
            return True
        if isinstance(each, Apply):
            pending += set(each.operands) - seen
            seen.update(each.operands)
    return term.has_sum


def is_zero(term: Term) -> bool:
    return isinstance(term, Constant) and term.value == 0


def is_power_of_two(value: float) -> bool:
    return abs(math.frexp(value)[0]) == 0.5
