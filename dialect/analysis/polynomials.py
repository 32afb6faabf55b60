"""Sums of products of sizes: as text in `ascend.dims`, and in a normal form to compare."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

Formula = list[list[int | str]]
"""The terms of a sum, each as its factors: integers and the names of sizes."""


def parse_formula(text: str) -> Formula:
    """Reads text such as "batch*m + 1". Whatever is no number is taken for a name."""
    terms = ([each.strip() for each in term.split("*")] for term in text.split("+"))
    return [[int(e) if re.fullmatch("[0-9]{1,18}", e) else e for e in term] for term in terms]


def size_of(size: int | str, sizes: Mapping[str, int]) -> int:
    """The value of a static size, of a named one, or of a formula of named ones."""
    if isinstance(size, int):
        return size
    if size in sizes:
        return sizes[size]
    terms = parse_formula(size)
    return sum(math.prod(e if isinstance(e, int) else sizes[e] for e in term) for term in terms)


_Monomial = frozenset[tuple[Hashable, int]]
"""Each unknown with its power."""


@dataclass(frozen=True)
class Polynomial:
    """A polynomial with integer coefficients. Two that agree everywhere are `==`."""

    terms: frozenset[tuple[_Monomial, int]]

    @classmethod
    def of(cls, factor: Hashable) -> "Polynomial":
        """An integer, or anything else as an unknown."""
        term = (_Monomial(), factor) if isinstance(factor, int) else (frozenset([(factor, 1)]), 1)
        return cls._collected([term])

    @classmethod
    def product(cls, factors: "Iterable[Polynomial]") -> "Polynomial":
        result = cls.of(1)
        for each in factors:
            result *= each
        return result

    @classmethod
    def _collected(cls, terms: Iterable[tuple[_Monomial, int]]) -> "Polynomial":
        sums = Counter[_Monomial]()
        for monomial, coefficient in terms:
            sums[monomial] += coefficient
        return cls(frozenset(term for term in sums.items() if term[1]))

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return self._collected([*self.terms, *other.terms])

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + other * self.of(-1)

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        return self._collected(
            (frozenset((Counter(dict(left)) + Counter(dict(right))).items()), first * second)
            for left, first in self.terms
            for right, second in other.terms
        )

    def at(self, number: int) -> int:
        """The value when every unknown is `number`."""
        return sum(
            coefficient * number ** sum(power for _, power in monomial)
            for monomial, coefficient in self.terms
        )
