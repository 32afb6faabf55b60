"""Sizes and addresses with their products multiplied out, so that equal ones compare equal."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .affine import Atom, Shape, Value, evaluate, low_of, unknowns_of, value_of_atom

Factors = tuple[Atom, ...]


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[tuple[Factors, int], ...] = ()
    """The factors and the coefficient of each term, those of the highest degree first."""

    @classmethod
    def of(cls, value: Value) -> "Polynomial":
        return _expanded(value)

    @classmethod
    def sum_of(cls, terms: Iterable[tuple[Iterable[Atom], int]]) -> "Polynomial":
        totals = Counter[Factors]()
        for factors, coefficient in terms:
            totals[tuple(sorted(factors, key=lambda each: each.serial))] += coefficient
        kept = (each for each in totals.items() if each[1])
        return cls(tuple(sorted(kept, key=lambda e: (-len(e[0]), [a.serial for a in e[0]]))))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.sum_of([*self.terms, *other.terms])

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.sum_of([*self.terms, *((e, -by) for e, by in other.terms)])

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.sum_of((a + b, x * y) for a, x in self.terms for b, y in other.terms)

    def __divmod__(self, divisor: "Polynomial") -> "tuple[Polynomial, Polynomial]":
        """Long division. What it leaves need not be less than the divisor."""
        (lead, by), quotient, left, rest = divisor.terms[0], ZERO, ZERO, self
        while rest:
            factors, coefficient = rest.terms[0]
            if not Counter(lead) - Counter(factors) and (times := coefficient // by):
                step = Polynomial.sum_of([((Counter(factors) - Counter(lead)).elements(), times)])
                quotient, rest = quotient + step, rest - step * divisor
            else:
                left, rest = left + Polynomial(rest.terms[:1]), Polynomial(rest.terms[1:])
        return quotient, left

    def exact_quotient(self, divisor: "Polynomial") -> "Polynomial | None":
        quotient, rest = divmod(self, divisor)
        return None if rest else quotient

    @property
    def atoms(self) -> set[Atom]:
        return {atom for factors, _ in self.terms for atom in factors}

    @property
    def value(self) -> Value:
        total: Value = 0
        for factors, coefficient in self.terms:
            product: Value = coefficient
            for atom in factors:
                product *= value_of_atom(atom)
            total += product
        return total

    @property
    def is_never_negative(self) -> bool:
        return low_of(self.value) >= 0

    @property
    def magnitude(self) -> int:
        """The value where all run-time sizes are large. It orders strides that divide others."""
        return evaluate(value := self.value, {each: each.high for each in unknowns_of(value)})

    def at(self, number: int) -> int:
        """The value when every atom is `number`."""
        return sum(by * number ** len(factors) for factors, by in self.terms)

    def linear_in(
        self, indices: Mapping[Atom, object]
    ) -> "tuple[dict[Atom, Polynomial], Polynomial]":
        """The coefficient of each of the indices that occurs, and the terms without any."""
        strides: dict[Atom, Polynomial] = {}
        offset = ZERO
        for factors, coefficient in self.terms:
            if index := next((each for each in factors if each in indices), None):
                others = Counter(factors) - Counter([index])
                stride = Polynomial.sum_of([(others.elements(), coefficient)])
                strides[index] = strides.get(index, ZERO) + stride
            else:
                offset += Polynomial(((factors, coefficient),))
        return strides, offset


ZERO, ONE = Polynomial(), Polynomial((((), 1),))


def computed(
    atom: Atom, parts: list[Any], minimum: Callable[..., Any], select: Callable[..., Any]
) -> Any:
    """An atom's value from those of its parts, in any arithmetic that has these two functions."""
    match atom.shape:
        case Shape.QUOTIENT | Shape.RATIO:
            return parts[0] // parts[1]
        case Shape.REMAINDER | Shape.MODULO:
            return parts[0] % parts[1]
        case Shape.PRODUCT:
            return parts[0] * parts[1]
        case Shape.MINIMUM:
            return minimum(*parts)
        case _:
            return select(parts[0] >= 0, *parts[1:])


def product(sizes: Iterable[Polynomial]) -> Polynomial:
    return math.prod(sizes, start=ONE)


@lru_cache(maxsize=1 << 12)
def _expanded(value: Value) -> Polynomial:
    if isinstance(value, int):
        return Polynomial.sum_of([((), value)])
    total = _expanded(value.constant)
    for atom, factor in value.terms:
        if atom.shape is Shape.PRODUCT:
            total += product(map(_expanded, (*atom.parts, factor)))
        else:
            total += Polynomial((((atom,), factor),))
    return total
