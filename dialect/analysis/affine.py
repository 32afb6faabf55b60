"""Affine expressions over unknowns, quotients, remainders, minima, choices and products.

An expression with no unknown is a plain `int`. `==` compares terms, and decides nothing else.
"""

import itertools
import math
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import lru_cache, reduce
from typing import cast

_serials = itertools.count()


class Shape(Enum):
    UNKNOWN = auto()
    QUOTIENT = auto()
    REMAINDER = auto()
    MINIMUM = auto()
    CHOICE = auto()
    """The second part if the first is not negative, else the third."""
    PRODUCT = auto()
    RATIO = auto()
    """The first part divided by the second, which is no constant. It is at most the third."""
    MODULO = auto()
    """What that division leaves. It has the same parts."""


class Atom:
    """A term that is not linear in others, with bounds that hold wherever it is used."""

    __slots__ = ("depth", "high", "low", "parts", "serial", "shape", "unknowns")

    def __init__(
        self, shape: Shape, parts: "tuple[Value, ...]", low: int, high: int, depth: int = 0
    ) -> None:
        self.shape, self.parts, self.low, self.high = shape, parts, low, high
        self.serial = next(_serials)
        self.unknowns: frozenset[Atom] = unknowns_of(*parts) if parts else frozenset([self])
        self.depth: int = max(map(depth_of, parts), default=depth)
        """How many loops deep the atom lives. It has a new value in each iteration of those."""


Terms = tuple[tuple[Atom, int], ...]
"""Atoms in the order of their serials, each with a factor that is not zero."""


class Affine:
    __slots__ = ("_hash", "constant", "depth", "has_product", "high", "low", "terms", "unknowns")

    def __init__(self, terms: Terms, constant: int) -> None:
        self.terms, self.constant = terms, constant
        low, high, digest = constant, constant, 2 * constant
        depth, unknowns, self.has_product = 0, terms[0][0].unknowns, False
        for atom, factor in terms:
            # By serial and not by address, so that sets of facts have one order in every run.
            digest = hash((digest, atom.serial, 2 * factor))
            low += factor * (atom.low if factor > 0 else atom.high)
            high += factor * (atom.high if factor > 0 else atom.low)
            if atom.shape is Shape.PRODUCT:
                self.has_product = True
            if atom.depth > depth:
                depth = atom.depth
            if not atom.unknowns <= unknowns:
                unknowns |= atom.unknowns
        self.low, self.high, self.depth, self.unknowns = low, high, depth, unknowns
        self._hash = digest

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Affine)
            and self.terms == other.terms
            and self.constant == other.constant
        )

    def __add__(self, other: "Value") -> "Value":
        if isinstance(other, int):
            return _value(self.terms, self.constant + other)
        return _value(_sum(self.terms, other.terms, 1), self.constant + other.constant)

    def __mul__(self, other: "Value") -> "Value":
        if isinstance(other, int):
            return _value(_sum((), self.terms, other), self.constant * other)
        (a, left), (b, right) = self._factored(), other._factored()
        for quotient, divisor in ((left, right), (right, left)):
            atom = quotient.atom
            if atom and atom.shape is Shape.RATIO and atom.parts[1] == divisor:
                return a * b * (atom.parts[0] - modulo(*atom.parts))
        return self.times(other)

    def times(self, other: "Affine") -> "Value":
        """Like `*`, but a ratio times its divisor stays a product, as in an address."""
        (a, left), (b, right) = self._factored(), other._factored()
        return a * b * _product(left, right)

    @property
    def atom(self) -> Atom | None:
        """The atom that this expression is, if it is just one."""
        (atom, factor), *others = self.terms
        return atom if factor == 1 and not others and not self.constant else None

    def _factored(self) -> "tuple[int, Affine]":
        common = content_of(self)
        terms = tuple((atom, factor // common) for atom, factor in self.terms)
        return common, cast(Affine, _value(terms, self.constant // common))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Value":
        return self * -1

    def __sub__(self, other: "Value") -> "Value":
        if isinstance(other, int):
            return _value(self.terms, self.constant - other)
        return _value(_sum(self.terms, other.terms, -1), self.constant - other.constant)

    def __rsub__(self, other: int) -> "Value":
        return _value(_sum((), self.terms, -1), other - self.constant)

    def __floordiv__(self, divisor: int) -> "Value":
        whole, rest = self.split(divisor)
        low, high = low_of(rest) // divisor, high_of(rest) // divisor
        return whole + _atom(Shape.QUOTIENT, (rest, divisor), low, high)

    def __mod__(self, divisor: int) -> "Value":
        rest = self.split(divisor)[1]
        if (turns := low_of(rest) // divisor) == high_of(rest) // divisor:
            return rest - turns * divisor
        return _atom(Shape.REMAINDER, (rest, divisor), 0, divisor - 1)

    def split(self, divisor: int) -> "tuple[Value, Value]":
        """The multiples of `divisor`, divided by it, and the other terms."""
        whole = tuple([(atom, by // divisor) for atom, by in self.terms if by % divisor == 0])
        rest = tuple([term for term in self.terms if term[1] % divisor])
        return _value(whole, self.constant // divisor), _value(rest, self.constant % divisor)

    def sizes(self) -> "list[Value]":
        """The factors of its products, but for the first of each. In an address, the axes."""
        return list(dict.fromkeys(e for atom, _ in self.terms for e in factors_of(atom)[:0:-1]))

    def split_by(self, size: "Value") -> "tuple[Value, Value]":
        """Its products with `size`, divided by that, and the other terms."""
        multiples = [(atom, factor) for atom, factor in self.terms if size in factors_of(atom)]
        count = sum(cofactor(atom, size) * factor for atom, factor in multiples)
        return count, self - combine(multiples, 0)

    def split_whole(self, size: "Value") -> "tuple[Value, Value]":
        """Like `split_by`, but a constant multiple of `size` counts as a product with it too."""
        count, rest = self.split_by(size)
        if isinstance(size, Affine) and isinstance(rest, Affine) and size.atom:
            times = dict(rest.terms).get(size.atom, 0)
            return count + times, rest - times * size
        return count, rest

    def without(self, unknowns: frozenset[Atom]) -> "Value":
        """The terms that depend on more than these unknowns."""
        return combine((term for term in self.terms if not term[0].unknowns <= unknowns), 0)


Value = int | Affine


@lru_cache(maxsize=1 << 12)
def factors_of(atom: Atom) -> tuple[Value, ...]:
    """The factors of a product, however it is bracketed. Any other atom has none."""
    factors: list[Value] = []
    for part in atom.parts if atom.shape is Shape.PRODUCT else ():
        inner = cast(Affine, part).atom
        factors += (inner and factors_of(inner)) or [part]
    return tuple(factors)


def cofactor(product: Atom, factor: Value) -> Value:
    """`product` without `factor`."""
    others = list(factors_of(product))
    others.remove(factor)
    # With `*`, a ratio times its divisor would cancel, and that axis of an address would be lost.
    return reduce(_product, others)


def _product(left: Value, right: Value) -> Value:
    corners = [
        x * y for x in (low_of(left), high_of(left)) for y in (low_of(right), high_of(right))
    ]
    return _atom(Shape.PRODUCT, (left, right), min(corners), max(corners))


@lru_cache(maxsize=1 << 16)
def _value(terms: Terms, constant: int) -> Value:
    """Equal expressions are mostly one object, which sets and caches then need not compare."""
    return Affine(terms, constant) if terms else constant


def value_of_atom(atom: Atom) -> Affine:
    return cast(Affine, _value(((atom, 1),), 0))


@lru_cache(maxsize=1 << 15)
def _sum(left: Terms, right: Terms, times: int) -> Terms:
    return _collected([*left, *[(atom, factor * times) for atom, factor in right]])


def _collected(terms: Iterable[tuple[Atom, int]]) -> Terms:
    factors: dict[Atom, int] = {}
    for atom, factor in terms:
        factors[atom] = factors.get(atom, 0) + factor
    return tuple(sorted([term for term in factors.items() if term[1]], key=lambda e: e[0].serial))


def combine(terms: Iterable[tuple[Atom, int]], constant: int) -> Value:
    return _value(_collected(terms), constant)


def low_of(value: Value) -> int:
    return value if isinstance(value, int) else value.low


def high_of(value: Value) -> int:
    return value if isinstance(value, int) else value.high


def content_of(value: Value) -> int:
    """The greatest common divisor of its factors and its constant."""
    if isinstance(value, int):
        return abs(value)
    return math.gcd(value.constant, *(factor for _, factor in value.terms))


def depth_of(value: object) -> int:
    """The depth of the deepest expression in a value, or in nested tuples of them."""
    if isinstance(value, tuple):
        return max(map(depth_of, cast("tuple[object, ...]", value)), default=0)
    return value.depth if isinstance(value, Affine) else 0


def exprs_in(values: object) -> list[Affine]:
    """The expressions in a value, or in nested tuples of them."""
    if isinstance(values, tuple):
        return [expr for each in cast("tuple[object, ...]", values) for expr in exprs_in(each)]
    return [values] if isinstance(values, Affine) else []


_NO_ATOMS = frozenset[Atom]()


def unknowns_of(*values: Value) -> frozenset[Atom]:
    return _NO_ATOMS.union(*[each.unknowns for each in values if isinstance(each, Affine)])


def unknown(low: int, high: int, depth: int = 0) -> Value:
    return low if low == high else value_of_atom(Atom(Shape.UNKNOWN, (), low, high, depth))


@lru_cache(maxsize=1 << 16)
def _atom(shape: Shape, parts: tuple[Value, ...], low: int, high: int) -> Value:
    return low if low == high else value_of_atom(Atom(shape, parts, low, high))


def minimum(left: Value, right: Value, at_least: int | None = None) -> Value:
    """`at_least` is a bound that the caller has proved, and that intervals cannot see."""
    gap = right - left
    if low_of(gap) >= 0 or high_of(gap) <= 0:
        return left if low_of(gap) >= 0 else right
    low, high = min(low_of(left), low_of(right)), min(high_of(left), high_of(right))
    return _atom(
        Shape.MINIMUM, (left, right), low if at_least is None else max(low, at_least), high
    )


def ratio(value: Value, divisor: Value, last: Value) -> Value:
    """The caller has proved that the divisor is positive, and the quotient in [0, `last`]."""
    if isinstance(divisor, int):
        return value // max(divisor, 1)  # An example may stray from the path that proved it.
    return _atom(Shape.RATIO, (value, divisor, last), 0, max(high_of(last), 0))


def modulo(value: Value, divisor: Value, last: Value) -> Value:
    """What `ratio` leaves."""
    if isinstance(divisor, int):
        return value % max(divisor, 1)
    return _atom(Shape.MODULO, (value, divisor, last), 0, max(high_of(divisor) - 1, 0))


def choice(test: Value, if_not_negative: Value, otherwise: Value) -> Value:
    if low_of(test) >= 0 or high_of(test) < 0 or if_not_negative == otherwise:
        return if_not_negative if low_of(test) >= 0 else otherwise
    low = min(low_of(if_not_negative), low_of(otherwise))
    high = max(high_of(if_not_negative), high_of(otherwise))
    return _atom(Shape.CHOICE, (test, if_not_negative, otherwise), low, high)


def bare_test(test: Value) -> Value:
    """An expression with the sign of `test`. For a comparison's result, what it compares."""
    if isinstance(test, Affine) and len(test.terms) == 1:
        ((atom, factor),) = test.terms
        match atom.shape, atom.parts:
            case Shape.CHOICE, (inner, int(first), int(second)):
                holds, fails = (factor * each + test.constant >= 0 for each in (first, second))
                if holds != fails:
                    return bare_test(inner if holds else -inner - 1)
            case _:
                pass
    return test


@lru_cache(maxsize=1 << 14)
def conjuncts(test: Value) -> tuple[Value, ...]:
    """The comparisons that an `and` joins: all are at least zero just where `test` is."""
    test = bare_test(test)
    if isinstance(test, int) or any(atom.shape is not Shape.CHOICE for atom, _ in test.terms):
        return (test,)
    if len(test.terms) == 1:
        ((atom, factor),) = test.terms
        condition, *outcomes = atom.parts
        chosen, otherwise = (factor * each + test.constant for each in outcomes)
        # An equality is a choice on one bound, which holds only with the other.
        is_chain = isinstance(otherwise, int) and otherwise < 0 and bare_test(chosen) != chosen
        return (*conjuncts(condition), *conjuncts(chosen)) if is_chain else (test,)
    if test.high:
        return (test,)
    terms = (Affine((term,), 0) for term in test.terms)
    return tuple(part for term in terms for part in conjuncts(term - term.high))


def residues(value: Value, modulus: int) -> set[int]:
    """A superset of the remainders that `value` can leave."""
    if isinstance(value, int):
        return {value % modulus}
    found = {value.constant % modulus}
    for atom, factor in value.terms:
        outcomes = {Shape.MINIMUM: atom.parts, Shape.CHOICE: atom.parts[1:]}.get(atom.shape)
        own = set(range(atom.low, min(atom.high, atom.low + modulus) + 1))
        if outcomes and factor % modulus:
            own = {each for part in outcomes for each in residues(part, modulus)}
        found = {(a + b) % modulus for a in found for b in {factor * e % modulus for e in own}}
    return found


def evaluate(value: Value, numbers: dict[Atom, int]) -> int:
    """Adds each atom of `value` to `numbers`. Unknowns not in it take their simplest value."""
    if isinstance(value, int):
        return value
    total = value.constant
    for atom, factor in value.terms:
        if (number := numbers.get(atom)) is None:
            parts: list[Value] = [evaluate(each, numbers) for each in atom.parts]
            number = low_of(_rebuilt(atom, parts)) if parts else min(max(atom.low, 0), atom.high)
            numbers[atom] = number
        total += factor * number
    return total


def substitute(value: Value, values: Mapping[Atom, Value]) -> Value:
    """`value` with unknowns replaced."""
    if isinstance(value, int) or value.unknowns.isdisjoint(values):
        return value
    total: Value = value.constant
    for atom, factor in value.terms:
        total += factor * _substituted(atom, values)
    return total


def _substituted(atom: Atom, values: Mapping[Atom, Value]) -> Value:
    if atom.unknowns.isdisjoint(values):
        return value_of_atom(atom)
    return (
        _rebuilt(atom, [substitute(e, values) for e in atom.parts]) if atom.parts else values[atom]
    )


@lru_cache(maxsize=1 << 14)
def replaced(value: Value, old: Atom, new: Value) -> Value:
    """`value` with an atom replaced, also inside other atoms."""
    if isinstance(value, int) or not old.unknowns <= value.unknowns:
        return value
    total: Value = value.constant
    for atom, factor in value.terms:
        parts = (
            [replaced(each, old, new) for each in atom.parts] if atom.serial > old.serial else []
        )
        is_kept = not parts or tuple(parts) == atom.parts
        total += factor * (
            new if atom is old else value_of_atom(atom) if is_kept else _rebuilt(atom, parts)
        )
    return total


NONLINEAR = (Shape.PRODUCT, Shape.RATIO, Shape.MODULO)


@lru_cache(maxsize=1 << 14)
def linearised(value: Value) -> Value:
    """`value` with an unknown for each product and run-time division. It says less, but quickly."""
    if isinstance(value, int):
        return value
    return value.constant + sum(factor * _linearised(atom) for atom, factor in value.terms)


@lru_cache(maxsize=1 << 14)
def _linearised(atom: Atom) -> Value:
    if atom.shape in NONLINEAR:
        return unknown(atom.low, atom.high, atom.depth)
    parts = [*map(linearised, atom.parts)]
    return value_of_atom(atom) if tuple(parts) == atom.parts else _rebuilt(atom, parts)


@lru_cache(maxsize=1 << 14)
def decided(value: Value, test: Value, holds: bool) -> Value:
    """`value` with every choice on this test made."""
    while atom := _choice_on(value, test):
        value = replaced(value, atom, atom.parts[1 if holds else 2])
    return value


@lru_cache(maxsize=1 << 14)
def _choice_on(value: Value, test: Value) -> Atom | None:
    """The first choice on a test. Parts are shared, so each is searched once."""
    for atom, _ in () if isinstance(value, int) else value.terms:
        if atom.shape is Shape.CHOICE and atom.parts[0] == test:
            return atom
        for part in atom.parts if unknowns_of(test) <= atom.unknowns else ():
            if found := _choice_on(part, test):
                return found
    return None


def _rebuilt(atom: Atom, parts: list[Value]) -> Value:
    match atom.shape, parts:
        case Shape.QUOTIENT, [value, int(divisor)]:
            return value // divisor
        case Shape.REMAINDER, [value, int(divisor)]:
            return value % divisor
        case Shape.MINIMUM, [left, right]:
            return minimum(left, right)
        case Shape.RATIO, [value, divisor, last]:
            return ratio(value, divisor, last)
        case Shape.MODULO, [value, divisor, last]:
            return modulo(value, divisor, last)
        case Shape.PRODUCT, [left, right]:
            return left * right
        case _:
            return choice(*parts)
