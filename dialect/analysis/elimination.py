"""Fourier-Motzkin elimination, tightened for integers. Atoms are plain variables here.

Dropping a row only weakens a system, so a contradiction is always one of the whole.
"""

from collections.abc import Collection, Generator, Iterable
from functools import lru_cache
from math import gcd

from .affine import Affine, Atom, Value
from .budget import spend

_Terms = tuple[tuple[int, int], ...]
"""Factors by the serial of their atom. With a constant, their sum is not negative."""

_MAX_ROWS = 300
_MAX_GUESSES = 100


class Contradiction(Exception):
    pass


class _Form:
    """The terms of a row, with no common factor.

    The systems of one kernel differ in little but their constants. So each form is made once, and
    so is what eliminating a variable makes of two.
    """

    __slots__ = ("_opposite", "factors", "terms")

    def __init__(self, terms: _Terms) -> None:
        self.terms, self.factors = terms, dict(terms)
        self._opposite: _Form | None = None

    @property
    def opposite(self) -> "_Form":
        if self._opposite is None:
            self._opposite = _form(tuple([(serial, -factor) for serial, factor in self.terms]))
        return self._opposite


_form = lru_cache(maxsize=1 << 15)(_Form)


def _reduced(terms: list[tuple[int, int]]) -> tuple[_Form, int]:
    """The form, and the common factor. Rounding by that makes this reasoning about integers."""
    if (common := gcd(*[factor for _, factor in terms])) > 1:
        terms = [(serial, factor // common) for serial, factor in terms]
    return _form(tuple(terms)), common or 1


@lru_cache(maxsize=1 << 14)
def _row(fact: Value) -> tuple[_Form, int]:
    terms, constant = (fact.terms, fact.constant) if isinstance(fact, Affine) else ((), fact)
    form, common = _reduced([(atom.serial, factor) for atom, factor in terms])
    return form, constant // common


@lru_cache(maxsize=1 << 12)
def _variable(serial: int) -> _Form:
    return _form(((serial, 1),))


@lru_cache(maxsize=1 << 15)
def _resolvent(lower: _Form, upper: _Form, serial: int) -> tuple[_Form, int, int, int]:
    """Their sum without that variable: its form, what each is multiplied by, and the divisor."""
    a, b = -upper.factors[serial], lower.factors[serial]
    factors = {each: factor * a for each, factor in lower.terms}
    for each, factor in upper.terms:
        factors[each] = factors.get(each, 0) + factor * b
    form, common = _reduced(sorted([term for term in factors.items() if term[1]]))
    return form, a, b, common


_Side = dict[_Form, int]
"""The rows that bound a variable from one side, each with the size of its factor there."""
_Rows = list[tuple[_Form, int]]
_Stage = tuple[int, _Rows, _Rows]
"""A variable, and the rows that bounded it from below and from above when it was eliminated."""


class System:
    def __init__(self, atoms: Collection[Atom], facts: Iterable[Value]) -> None:
        self._lows = {atom.serial: atom.low for atom in atoms}
        self._highs = {atom.serial: atom.high for atom in atoms}
        self._rows: dict[_Form, int] = {}
        self._sides: dict[int, tuple[_Side, _Side]] = {each: ({}, {}) for each in self._lows}
        self._changed: set[int] = set()
        """The variables that have gained or lost a row since their cost was worked out."""
        self._equations: list[_Form] = []
        for fact in facts:
            self._add(*_row(fact))

    def greatest(self, atom: Atom) -> int:
        self._eliminate(keep=(atom.serial,))
        return self._highs[atom.serial]

    def project(self, keep: Collection[int]) -> list[tuple[_Terms, int]]:
        """The rows and bounds that are left once only the variables `keep` are."""
        self._eliminate(keep)
        lows = ((((each, 1),), -self._lows[each]) for each in keep)
        highs = ((((each, -1),), self._highs[each]) for each in keep)
        return [*((form.terms, constant) for form, constant in self._rows.items()), *lows, *highs]

    def guess(self) -> dict[int, int] | None:
        """Values by serial that are likely to satisfy it."""
        stages, highs = self._eliminate(), self._highs
        values = {each: max(low, min(0, highs[each])) for each, low in self._lows.items()}
        return values if _back_substitute(stages, len(stages), values, [_MAX_GUESSES]) else None

    def _add(self, form: _Form, constant: int) -> None:
        """A row of one variable narrows its bounds, and one that the bounds imply is dropped."""
        least = most = constant
        lows, highs, terms = self._lows, self._highs, form.terms
        for serial, factor in terms:
            if factor > 0:
                least += factor * lows[serial]
                most += factor * highs[serial]
            else:
                least += factor * highs[serial]
                most += factor * lows[serial]
        if most < 0:
            raise Contradiction
        if least >= 0:
            return
        if len(terms) == 1:
            ((serial, factor),) = terms
            (lows if factor > 0 else highs)[serial] = -factor * constant
            return
        rows = self._rows
        if (known := rows.get(form)) is None:
            for serial, factor in terms:
                self._sides[serial][factor < 0][form] = abs(factor)
            self._changed.update(form.factors)
        elif known <= constant:
            return
        rows[form] = constant
        if (other := rows.get(form.opposite)) is not None and constant + other <= 0:
            if constant + other < 0:
                raise Contradiction
            self._equations.append(form)

    def _take(self, side: _Side) -> _Rows:
        """Removes the rows of a side from the system."""
        taken = [(form, self._rows.pop(form)) for form in side]
        for form, _ in taken:
            for serial, factor in form.terms:
                del self._sides[serial][factor < 0][form]
            self._changed.update(form.factors)
        return taken

    def _eliminate(self, keep: Collection[int] = ()) -> list[_Stage]:
        """Project variables away one by one, those first that lose no integer precision."""
        stages: list[_Stage] = []
        rows, costs = self._rows, dict[int, tuple[int, int, int]]()
        while True:
            for serial in self._changed.difference(keep):
                below, above = self._sides[serial]
                if below and above:
                    roughness = min(max(below.values()), max(above.values()))
                    costs[serial] = roughness, len(below) * len(above), -serial
                elif below or above:
                    costs[serial] = 1, 0, -serial
                else:
                    costs.pop(serial, None)
            self._changed.clear()
            if not costs:
                return stages
            serial, equation = self._equation(keep) or (-min(costs.values())[2], ())
            lower, upper = map(self._take, self._sides[serial])
            lower.append((_variable(serial), -self._lows[serial]))
            upper.append((_variable(serial).opposite, self._highs[serial]))
            spend(len(rows) + len(lower) * len(upper))
            stages.append((serial, lower, upper))
            for low, low_constant in lower:
                for high, high_constant in upper:
                    if equation and low not in equation and high not in equation:
                        continue
                    # A full system takes only bounds, and a variable of one row alone stays.
                    is_full = len(rows) >= _MAX_ROWS
                    if is_full and len(low.factors.keys() ^ high.factors.keys()) > 1:
                        continue
                    form, a, b, common = _resolvent(low, high, serial)
                    if not is_full or len(form.terms) < 2:
                        self._add(form, (low_constant * a + high_constant * b) // common)

    def _equation(self, keep: Collection[int]) -> tuple[int, tuple[_Form, ...]] | None:
        """A variable that two opposite rows give exactly. Pairs with those say all there is."""
        while self._equations:
            if (form := self._equations.pop(0)) in self._rows and form.opposite in self._rows:
                for serial, factor in reversed(form.terms):
                    if abs(factor) == 1 and serial not in keep:
                        return serial, (form, form.opposite)
        return None


def _back_substitute(
    stages: list[_Stage], count: int, values: dict[int, int], tries_left: list[int]
) -> bool:
    """Gives values to the variables of the first `count` stages, and says whether it could."""
    if not count:
        return True
    serial, lower, upper = stages[count - 1]
    spend(len(lower) + len(upper))
    values[serial] = 0
    low = -min([_slack(row, serial, values) for row in lower])
    high = min([_slack(row, serial, values) for row in upper])
    for values[serial] in _simplest(low, high):
        if _back_substitute(stages, count - 1, values, tries_left):
            return True
        tries_left[0] -= 1
        if tries_left[0] <= 0:
            break
    return False


def _slack(row: tuple[_Form, int], serial: int, values: dict[int, int]) -> int:
    """How far a variable can move against a row before that fails."""
    form, total = row
    for each, factor in form.terms:
        total += factor * values[each]
    return total // abs(form.factors[serial])


def _simplest(low: int, high: int) -> Generator[int]:
    first = max(low, min(0, high))
    yield from range(first, min(high, first + 3) + 1)
    if high > first + 3:
        yield high
