"""Terms: expressions for one element of an array, over the function's arguments."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ...dialect.analysis.affine import Atom, Shape, Value, combine, substitute, unknowns_of
from ...dialect.diagnostics import Kind, Note, Problem, Severity
from ...dialect.ops import location_of
from ...dialect.scalars import width_of
from ...dialect.upstream.arith import OtherRoundingOp
from ...dialect.upstream.structured import element_of

NO_MATMUL = Kind("no-product", Severity.ERROR, "A linalg function cannot be turned into kernels.")
NO_EPILOGUE = Kind(
    "no-epilogue", Severity.ERROR, "No core supports a scalar op or a type that the source uses."
)
BAD_TILING = Kind(
    "bad-tiling", Severity.ERROR, "Loops over tiles do not cover their work exactly once."
)

Remarks = list[tuple[Operation, Problem]]

ELSEWHERE = "outside the function"
LOOKUP = "tensor.extract"
"""The name of an `Apply` whose operands are a load of a constant table, and indices into it."""

Indices = tuple[Value, ...]


class Refusal(Exception):
    """An op that cannot be matched, and why."""

    def __init__(
        self, op: Operation, kind: Kind, message: str, fix: str, *notes: Note, note: str = ""
    ) -> None:
        super().__init__(message)
        self.location = location_of(op)
        elsewhere = tuple(each for each in notes if each.location != self.location)
        self.problem = kind(message, fix, *elsewhere, note=note)


def gather(op: Operation) -> Refusal:
    message = f"this {op.name} gathers: which element it reads comes from an array"
    return Refusal(op, NO_MATMUL, message, f"look the elements up {ELSEWHERE}, and pass those")


class NoReading(Refusal):
    """The arrays are no matrices of a matmul, though another shape of the result may be."""


class BeyondOneMatmul(Exception):
    """A function is more than one matmul of its arguments as they are, so it is partitioned."""


class BeyondCopyOut(Exception):
    """The copy-out does not compute an epilogue, which is then left to the vector cores."""


@dataclass(eq=False)
class Source:
    """An argument, a temporary or a constant array. A scalar has no axes."""

    origin: "BlockArgument | DenseIntOrFPElementsAttr[Any]"
    shape: Indices

    @property
    def argument(self) -> BlockArgument | None:
        return self.origin if isinstance(self.origin, BlockArgument) else None

    @property
    def type(self) -> Attribute:
        """The type of an element."""
        origin = self.origin
        return (
            element_of(origin) if isinstance(origin, BlockArgument) else origin.get_element_type()
        )

    @property
    def is_scalar(self) -> bool:
        return self.argument is not None and self.argument.type == self.type


@dataclass(eq=False)
class Node:
    """An array that `op` makes, and that a kernel may compute into memory for others to load."""

    op: Operation
    shape: Indices
    compute: "Callable[[Indices], Term]"
    value: SSAValue | None = None
    """The tensor of the source that it is."""
    stored: Source | None = None

    def at(self, indices: Indices) -> "Term":
        if self.stored:
            return Load(self.op, self.stored.type, self.stored, indices)
        term = self.compute(indices)
        if isinstance(term, Apply | Sum) and not term.place and self.op.is_ancestor(term.op):
            term.place = NodeElement(self, indices)
        return term


class NodeElement(NamedTuple):
    node: Node
    indices: Indices


@dataclass(eq=False)
class Term:
    op: Operation
    type: Attribute
    place: NodeElement | None = field(default=None, init=False)
    """The element of an array that the term is, if it is one."""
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
    """The scalar operation of `op`, applied to terms."""

    operands: tuple[Term, ...]
    name: str = field(init=False)

    def __post_init__(self) -> None:
        # No table has the name of an op that rounds another way.
        rounding = f" {self.op.rounding}" if isinstance(self.op, OtherRoundingOp) else ""
        self.name = self.op.name + rounding
        self.has_sum = any(each.has_sum for each in self.operands)


@dataclass(eq=False)
class CubeTotal(Term):
    """The sum that the cube leaves in L0C."""

    has_sum = True


@dataclass(eq=False)
class Position(Term):
    """An index or a size, used as data."""

    value: Value


@dataclass(eq=False)
class Index(Term):
    """A kernel's own index of this name, as an i32."""

    axis: str


@dataclass(eq=False)
class Reduced(Term):
    """The "sum", "max" or "min" of `row` along the last index of a kernel."""

    kind: str
    row: Term


class Cut(NamedTuple):
    """A loop that takes `size` steps `along` an index at a time, or along K if there is none."""

    loop: Operation
    size: int
    along: Value | None


@dataclass(eq=False)
class Sum(Term):
    """`start` combined with `summand(k)` for each k below `size`. Any reduction counts as a sum."""

    combiner: Operation
    """The scalar op that joins two parts, such as an `arith.addf` or an `arith.maxsi`."""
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

    @property
    def is_addition(self) -> bool:
        return self.combiner.name in ("arith.addi", "arith.addf")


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


def subterms(term: Term, enters: Callable[[Term], bool] = lambda _: True) -> list[Term]:
    """The term and all that it is made of, each once, outermost first. Sums are not entered."""
    reached, seen = [term], {term}
    for each in reached:
        for operand in operands_of(each) if enters(each) else ():
            if operand not in seen:
                seen.add(operand)
                reached.append(operand)
    return reached


def operands_of(term: Term) -> tuple[Term, ...]:
    if isinstance(term, Reduced):
        return (term.row,)
    return term.operands if isinstance(term, Apply) else ()


def sums_in(term: Term) -> list[Sum]:
    return [each for each in subterms(term, lambda each: each.has_sum) if isinstance(each, Sum)]


def rewritten(term: Term, replacement: Callable[[Term], Term | None]) -> Term:
    """The term with each outermost part replaced for which `replacement` gives another."""
    return rewriter(replacement)(term)


def substituted(term: Term, old: Term, new: Term) -> Term:
    return rewritten(term, lambda each: new if each is old else None)


def rewriter(replacement: Callable[[Term], Term | None]) -> Callable[[Term], Term]:
    """As `rewritten`, for several terms, which still share their common parts afterwards."""

    @cache
    def visit(old: Term) -> Term:
        if new := replacement(old):
            return new
        if (operands := tuple(map(visit, operands_of(old)))) == operands_of(old):
            return old
        new = _with_operands(old, operands)
        new.place = old.place
        return new

    return visit


def reindexer(values: Mapping[Atom, Value]) -> Callable[[Term], Term]:
    """Replaces indices in terms that hold no `Sum`."""

    def moved(indices: Indices) -> Indices:
        return tuple(substitute(each, values) for each in indices)

    @cache
    def visit(old: Term) -> Term:
        match old:
            case Load():
                return replace(old, indices=moved(old.indices))
            case Position():
                return replace(old, value=substitute(old.value, values))
            case _:
                new = _with_operands(old, tuple(map(visit, operands_of(old))))
                new.place = old.place and NodeElement(old.place.node, moved(old.place.indices))
                return new

    return visit


def _with_operands(term: Term, operands: tuple[Term, ...]) -> Term:
    if isinstance(term, Reduced):
        return Reduced(term.op, term.type, term.kind, *operands)
    return Apply(term.op, term.type, operands) if isinstance(term, Apply) else term


def unknowns_in(term: Term) -> frozenset[Atom]:
    """The indices and the sizes that a term may vary with."""
    found: set[Atom] = set()

    def is_placed(each: Term) -> bool:
        return each.place is not None and (each.has_sum or isinstance(each, Reduced))

    for each in subterms(term, lambda each: not is_placed(each)):
        if each.place and is_placed(each):  # Following its sums would mean following the program.
            found |= unknowns_of(*each.place.indices)
        elif isinstance(each, Load | Position):
            found |= unknowns_of(*(each.indices if isinstance(each, Load) else [each.value]))
        elif isinstance(each, Sum):
            found |= unknowns_in(each.start) | unknowns_in(each.summand(0)) | unknowns_of(each.size)
    return frozenset(found)


def varies_with(term: Term, index: Value) -> bool:
    return not unknowns_of(index).isdisjoint(unknowns_in(term))


def bits_of(term: Term) -> int:
    return getattr(term.type, "bitwidth", None) or width_of(term.type)


def is_zero(term: Term) -> bool:
    return isinstance(term, Constant) and term.value == 0


def is_power_of_two(value: float) -> bool:
    return abs(math.frexp(value)[0]) == 0.5
