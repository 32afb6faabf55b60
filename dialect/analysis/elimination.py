"""Fourier-Motzkin elimination, tightened for integers. Atoms are plain variables here.

Dropping a row only weakens a system, so a contradiction is always one of the whole.
"""

from collections.abc import Collection, Generator, Iterable
from math import gcd

from .affine import Atom, Value
from .budget import spend

_Terms = tuple[tuple[int, int], ...]
"""Factors by the serial of their atom. With a constant, their sum is not negative."""
_Side = list[tuple[int, _Terms]]
_Stage = tuple[int, list[tuple[_Terms, int]]]

_MAX_ROWS = 300
_MAX_GUESSES = 100


class Contradiction(Exception):
    pass


class System:
    def __init__(self, atoms: Iterable[Atom], facts: Iterable[Value]) -> None:
        self._lows = {atom.serial: atom.low for atom in atoms}
        self._highs = {atom.serial: atom.high for atom in atoms}
        self._rows: dict[_Terms, int] = {}
        for fact in facts:
            if isinstance(fact, int):
                self._add((), fact)
            else:
                self._add(tuple([(a.serial, factor) for a, factor in fact.terms]), fact.constant)

    def greatest(self, atom: Atom) -> int:
        self._eliminate(keep=(atom.serial,))
        return self._highs[atom.serial]

    def project(self, keep: Collection[int]) -> list[tuple[_Terms, int]]:
        """The rows and bounds that are left once only the variables `keep` are."""
        self._eliminate(keep)
        lows = ((((each, 1),), -self._lows[each]) for each in keep)
        highs = ((((each, -1),), self._highs[each]) for each in keep)
        return [*self._rows.items(), *lows, *highs]

    def guess(self) -> dict[int, int] | None:
        """Values by serial that are likely to satisfy it."""
        stages = self._eliminate()
        free = {each: next(_simplest(low, self._highs[each])) for each, low in self._lows.items()}
        return self._back_substitute(stages, free, [_MAX_GUESSES])

    def _add(self, terms: _Terms, constant: int) -> None:
        """A row of one variable narrows its bounds, and one that the bounds imply is dropped."""
        least = most = constant
        lows, highs = self._lows, self._highs
        for serial, factor in terms:
            least += factor * (lows[serial] if factor > 0 else highs[serial])
            most += factor * (highs[serial] if factor > 0 else lows[serial])
        if most < 0:
            raise Contradiction
        if least >= 0:
            return
        # Dividing by the common factor and rounding is what makes this reasoning about integers.
        if (common := gcd(*[factor for _, factor in terms])) > 1:
            terms = tuple([(serial, factor // common) for serial, factor in terms])
            constant //= common
        if len(terms) > 1:
            self._rows[terms] = min(constant, self._rows.get(terms, constant))
            return
        for serial, factor in terms:
            (lows if factor > 0 else highs)[serial] = -factor * constant

    def _eliminate(self, keep: Collection[int] = ()) -> list[_Stage]:
        """Project variables away one by one, those first that lose no integer precision."""
        stages: list[_Stage] = []
        rows = self._rows
        while rows:
            sides: dict[int, tuple[_Side, _Side]] = {}
            for terms in rows:
                for serial, factor in terms:
                    if serial not in keep:
                        sides.setdefault(serial, ([], []))[factor < 0].append((abs(factor), terms))
            if not sides:
                break
            equation = self._equation(keep)
            serial = equation[0] if equation else min(sides, key=lambda each: _cost(*sides[each]))
            lower, upper = ([(a, t, rows.pop(t)) for a, t in side] for side in sides[serial])
            lower.append((1, ((serial, 1),), -self._lows[serial]))
            upper.append((1, ((serial, -1),), self._highs[serial]))
            spend(len(rows) + len(lower) * len(upper))
            stages.append((serial, [row[1:] for row in (*lower, *upper)]))
            for a, low_terms, low_constant in lower:
                for b, high_terms, high_constant in upper:
                    if equation and low_terms not in equation and high_terms not in equation:
                        continue
                    factors = {each: factor * b for each, factor in low_terms}
                    for each, factor in high_terms:
                        factors[each] = factors.get(each, 0) + factor * a
                    terms = tuple(sorted([term for term in factors.items() if term[1]]))
                    if len(rows) < _MAX_ROWS or len(terms) < 2:
                        self._add(terms, low_constant * b + high_constant * a)
        return stages

    def _equation(self, keep: Collection[int]) -> tuple[int, _Terms, _Terms] | None:
        """A variable that two opposite rows give exactly. Pairs with those say all there is."""
        for terms, constant in self._rows.items():
            if terms[0][1] > 0:
                opposite = tuple([(serial, -factor) for serial, factor in terms])
                if self._rows.get(opposite) == -constant:
                    for serial, factor in reversed(terms):
                        if abs(factor) == 1 and serial not in keep:
                            return serial, terms, opposite
        return None

    def _back_substitute(
        self, stages: list[_Stage], values: dict[int, int], budget: list[int]
    ) -> dict[int, int] | None:
        if not stages:
            return values
        serial, rows = stages[-1]
        spend(len(rows))
        lows, highs = list[int](), list[int]()
        for terms, constant in rows:
            rest = constant + sum([f * values[each] for each, f in terms if each != serial])
            factor = next(factor for each, factor in terms if each == serial)
            lows.append(-(rest // factor)) if factor > 0 else highs.append(rest // -factor)
        for value in _simplest(max(lows), min(highs)):
            found = self._back_substitute(stages[:-1], values | {serial: value}, budget)
            budget[0] -= 1
            if found is not None or budget[0] <= 0:
                return found
        return None


def _cost(lower: _Side, upper: _Side) -> tuple[int, int]:
    roughness = min(max(lower, default=(1,))[0], max(upper, default=(1,))[0])
    return roughness, len(lower) * len(upper)


def _simplest(low: int, high: int) -> Generator[int]:
    first = max(low, min(0, high))
    yield from range(first, min(high, first + 3) + 1)
    if high > first + 3:
        yield high
