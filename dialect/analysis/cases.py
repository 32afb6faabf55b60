"""Runs code that was written for plain integers on unknown ones, once for each way it can go."""

import itertools
import math
from collections.abc import Callable, Collection, Generator
from functools import lru_cache
from typing import Any, NoReturn, TypeVar

from ..target.operands import Undecided
from .affine import Affine, Atom, Shape, Value, high_of, low_of
from .solver import Facts, assume, shown

Result = TypeVar("Result")

_MAX_CASES = 200


class TooHard(Exception):
    """The arithmetic is beyond affine expressions, or has too many cases."""


class Case:
    """One run. Where a comparison can go either way, it takes one and notes the other."""

    def __init__(self, facts: Facts, others: list[Facts]) -> None:
        self.facts, self._others = facts, others

    def number(self, value: Value) -> Any:
        return value if isinstance(value, int) else Number(value, self)

    def is_not_negative(self, value: Value) -> bool:
        if low_of(value) >= 0 or high_of(value) < 0:
            return low_of(value) >= 0
        if value in self.facts or -value - 1 in self.facts:
            return value in self.facts
        if (otherwise := assume(self.facts, -value - 1)) is None:
            return True
        if (holds := assume(self.facts, value)) is None:
            return False
        self._others.append(otherwise)
        self.facts = holds
        return True


def explore(facts: Facts, run: Callable[[Case], Result]) -> list[tuple[Facts, Result]]:
    """The result of each case, with the facts that lead to it."""
    pending, results = [facts], list[tuple[Facts, Result]]()
    while pending:
        if len(results) >= _MAX_CASES:
            raise TooHard
        case = Case(pending.pop(), pending)
        result = run(case)
        results.append((case.facts, result))
    return results


@lru_cache(maxsize=1 << 12)
def value_count(value: Affine) -> int:
    """How many values it can take, at most."""
    return math.prod(len(_values(atom)) for atom, _ in value.terms)


def _values(atom: Atom) -> Collection[int]:
    outcomes = atom.parts[1:] if atom.shape is Shape.CHOICE else ()
    numbers = [each for each in outcomes if isinstance(each, int)]
    return numbers if len(numbers) == 2 else range(atom.low, min(atom.high, atom.low + 999) + 1)


def assignments(facts: Facts, values: list[Affine]) -> Generator[tuple[Facts, dict[Value, int]]]:
    """Each combination of numbers that the values can be, with the facts for it."""
    if not values:
        yield facts, {}
        return
    first, *rest = values
    parts = [[factor * each for each in _values(atom)] for atom, factor in first.terms]
    for number in sorted({first.constant + sum(each) for each in itertools.product(*parts)}):
        if (narrowed := assume(facts, first - number, number - first)) is not None:
            for final, numbers in assignments(narrowed, rest):
                yield final, numbers | {first: number}


def plain(number: object) -> Any:
    """The expression behind a `Number`."""
    return number.value if isinstance(number, Number) else number


class Number:
    """Stands in for an `int`. In a message it shows as an example of its case."""

    __slots__ = ("case", "value")

    def __init__(self, value: Affine, case: Case) -> None:
        self.value, self.case = value, case

    def __add__(self, other: Any) -> Any:
        return self.case.number(self.value + plain(other))

    def __mul__(self, other: Any) -> Any:
        return self.case.number(self.value * plain(other))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> Any:
        return self.case.number(self.value - plain(other))

    def __rsub__(self, other: Any) -> Any:
        return self.case.number(plain(other) - self.value)

    def __neg__(self) -> Any:
        return self * -1

    def __floordiv__(self, other: Any) -> Any:
        return self.case.number(self.value // _divisor(other))

    def __mod__(self, other: Any) -> Any:
        return self.case.number(self.value % _divisor(other))

    def __ge__(self, other: Any) -> bool:
        return self.case.is_not_negative(self.value - plain(other))

    def __le__(self, other: Any) -> bool:
        return self.case.is_not_negative(plain(other) - self.value)

    def __gt__(self, other: Any) -> bool:
        return not self <= other

    def __lt__(self, other: Any) -> bool:
        return not self >= other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | Number) and self >= other and self <= other

    def __bool__(self) -> bool:
        return self != 0

    def __str__(self) -> str:
        return str(*shown(self.case.facts, self.value))

    def _too_hard(self, *_: object) -> NoReturn:
        raise TooHard

    def _bits(self, _: object) -> NoReturn:
        """Only config words are taken apart, and those are data, like a scale."""
        raise Undecided

    __index__ = __rfloordiv__ = __rmod__ = _too_hard
    __and__ = __rshift__ = _bits


def _divisor(value: object) -> int:
    if isinstance(value, int) and value > 0:
        return value
    raise TooHard
