"""Whether linear facts can all hold, by Fourier-Motzkin elimination over the integers.

A "no" is a proof. A "yes" comes with an example where one was found, and is otherwise a "maybe".
"""

from collections.abc import Generator, Iterable
from functools import lru_cache
from math import gcd

from .linear import Atom, Linear, Shape, Value, atom_value, high_of, low_of, substitute, unknowns_of

Facts = frozenset[Linear]
"""Each is at least zero."""
Example = dict[Atom, int]

_Terms = tuple[tuple[int, int], ...]
_Rows = dict[_Terms, int]
"""Inequalities: factors by the serial of their atom, and the constant."""
_Stage = tuple[int, list[tuple[_Terms, int]]]

_MAX_ROWS = 600
_MAX_GUESSES = 200
_MAX_SPLITS = 10


class _Contradiction(Exception):
    pass


def assume(facts: Facts, *more: Value) -> Facts | None:
    """The facts with more of them, unless that is proved impossible."""
    if any(high_of(each) < 0 for each in more):
        return None
    added = frozenset(each for each in more if isinstance(each, Linear) and each.low < 0) - facts
    if not added:
        return facts
    return facts | added if _solve(bearing_on(facts, unknowns_of(*added)) | added)[0] else None


def implies(facts: Facts, value: Value) -> bool:
    """Whether `value` is proved not to be negative."""
    return low_of(value) >= 0 or assume(facts, -value - 1) is None


def example(facts: Facts) -> Example | None:
    return _solve(facts)[1]


def value_in(values: Example, value: Value) -> int:
    """Unknowns that the example leaves free take their simplest value."""
    free = {atom: min(max(atom.low, 0), atom.high) for atom in unknowns_of(value)}
    return low_of(substitute(value, free | values))


def upper_bound(facts: Facts, value: Value) -> int:
    if isinstance(value, int):
        return value
    return _upper_bound(bearing_on(facts, value.unknowns), value)


@lru_cache(maxsize=1 << 14)
def _upper_bound(facts: Facts, value: Linear) -> int:
    goal = Atom(Shape.UNKNOWN, (), value.low, value.high)
    try:
        rows = _rows([*facts, value - Linear(((goal, 1),), 0)])[0]
        _eliminate(rows, keep=goal.serial)
    except _Contradiction:
        return value.low
    return rows[((goal.serial, -1),)]


@lru_cache(maxsize=1 << 14)
def bearing_on(facts: Facts, unknowns: frozenset[Atom]) -> Facts:
    """The facts that tell something about these unknowns, directly or through others."""
    while True:
        near = frozenset(each for each in facts if not unknowns.isdisjoint(each.unknowns))
        if (wider := unknowns | unknowns_of(*near)) == unknowns:
            return near
        unknowns = wider


@lru_cache(maxsize=1 << 16)
def _solve(facts: Facts) -> tuple[bool, Example | None]:
    return _search(list(facts), frozenset())


def _search(facts: list[Value], decided: frozenset[Atom]) -> tuple[bool, Example | None]:
    """Solve with minima and choices relaxed, and split on one that the solution gets wrong."""
    try:
        rows, atoms = _rows(facts)
        guess = _back_substitute(_eliminate(rows), {}, [_MAX_GUESSES]) if rows else {}
    except _Contradiction:
        return False, None
    open_cases = [
        atom
        for atom in atoms
        if atom.shape in (Shape.MINIMUM, Shape.CHOICE) and atom not in decided
    ]
    if guess is not None:
        values = {atom: guess.get(atom.serial, atom.low) for atom in atoms if not atom.parts}
        if all(value_in(values, fact) >= 0 for fact in facts):
            return True, values
        open_cases.sort(key=lambda atom: atom_value(atom, values) == guess.get(atom.serial))
    if not open_cases or len(decided) >= _MAX_SPLITS:
        return True, None
    possible = False
    for case in _cases(open_cases[0]):
        holds, found = _search([*facts, *case], decided | {open_cases[0]})
        if found is not None:
            return True, found
        possible |= holds
    return possible, None


def _cases(atom: Atom) -> list[list[Value]]:
    itself = Linear(((atom, 1),), 0)
    if atom.shape is Shape.MINIMUM:
        return [[itself - part] for part in atom.parts]
    test, first, second = atom.parts
    return [[test, itself - first, first - itself], [-test - 1, itself - second, second - itself]]


@lru_cache(maxsize=1 << 14)
def _definition(atom: Atom) -> tuple[Value, ...]:
    """What is linear about an atom."""
    itself = Linear(((atom, 1),), 0)
    facts = [itself - atom.low, atom.high - itself]
    match atom.shape, atom.parts:
        case Shape.QUOTIENT, (value, int(divisor)):
            facts += [value - divisor * itself, divisor * itself + divisor - 1 - value]
        case Shape.REMAINDER, (value, int(divisor)):
            gap = value - divisor * (value // divisor) - itself
            facts += [gap, -gap]
        case Shape.MINIMUM, parts:
            facts += [part - itself for part in parts]
        case Shape.PRODUCT, (left, right):
            # A product of two distances from bounds is not negative.
            for a, a_sign in ((low_of(left), 1), (high_of(left), -1)):
                for b, b_sign in ((low_of(right), 1), (high_of(right), -1)):
                    facts.append(a_sign * b_sign * (itself - a * right - b * left + a * b))
        case _:
            pass
    return tuple(facts)


def _rows(facts: Iterable[Value]) -> tuple[_Rows, list[Atom]]:
    rows: _Rows = {}
    atoms: set[Atom] = set()
    pending = list(facts)
    while pending:
        fact = pending.pop()
        terms = () if isinstance(fact, int) else fact.terms
        constant = fact if isinstance(fact, int) else fact.constant
        _add(rows, tuple([(atom.serial, factor) for atom, factor in terms]), constant)
        for atom, _ in terms:
            for new in {atom, *atom.unknowns} - atoms:
                atoms.add(new)
                pending += _definition(new)
    return rows, sorted(atoms, key=lambda atom: atom.serial)


def _add(rows: _Rows, terms: _Terms, constant: int) -> None:
    if not terms:
        if constant < 0:
            raise _Contradiction
        return
    # Dividing by the common factor and rounding is what makes this reasoning about integers.
    if (common := gcd(*[factor for _, factor in terms])) > 1:
        terms = tuple([(serial, factor // common) for serial, factor in terms])
        constant //= common
    if constant < rows.get(terms, constant + 1):
        rows[terms] = constant


def _eliminate(rows: _Rows, keep: int | None = None) -> list[_Stage]:
    """Project unknowns away one by one, those first that lose no integer precision."""
    stages: list[_Stage] = []
    while True:
        bounds: dict[int, tuple[list[tuple[int, _Terms]], list[tuple[int, _Terms]]]] = {}
        for terms in rows:
            for serial, factor in terms:
                if serial != keep:
                    bounds.setdefault(serial, ([], []))[factor < 0].append((abs(factor), terms))
        if not bounds:
            return stages
        serial = min(bounds, key=lambda each: _cost(*bounds[each]))
        lower, upper = (
            [(size, terms, rows.pop(terms)) for size, terms in side] for side in bounds[serial]
        )
        stages.append((serial, [row[1:] for row in (*lower, *upper)]))
        for a, low_terms, low_constant in lower:
            for b, high_terms, high_constant in upper:
                factors = {each: factor * b for each, factor in low_terms}
                for each, factor in high_terms:
                    factors[each] = factors.get(each, 0) + factor * a
                # Dropping a row only weakens the facts, so a contradiction is still one.
                if len(rows) < _MAX_ROWS:
                    terms = tuple(sorted([term for term in factors.items() if term[1]]))
                    _add(rows, terms, low_constant * b + high_constant * a)


def _cost(lower: list[tuple[int, _Terms]], upper: list[tuple[int, _Terms]]) -> tuple[int, int]:
    roughness = min(max(lower, default=(1,))[0], max(upper, default=(1,))[0])
    return roughness, len(lower) * len(upper) - len(lower) - len(upper)


def _back_substitute(
    stages: list[_Stage], values: dict[int, int], budget: list[int]
) -> dict[int, int] | None:
    if not stages:
        return values
    serial, rows = stages[-1]
    lows, highs = list[int](), list[int]()
    for terms, constant in rows:
        rest = constant + sum([f * values.get(each, 0) for each, f in terms if each != serial])
        factor = next(factor for each, factor in terms if each == serial)
        lows.append(-(rest // factor)) if factor > 0 else highs.append(rest // -factor)
    for value in _simplest(max(lows, default=-(2**63)), min(highs, default=2**63)):
        if budget[0] <= 0:
            break
        if (found := _back_substitute(stages[:-1], values | {serial: value}, budget)) is not None:
            return found
        budget[0] -= 1
    return None


def _simplest(low: int, high: int) -> Generator[int]:
    first = max(low, min(0, high))
    yield from range(first, min(high, first + 3) + 1)
    if high > first + 3:
        yield high
