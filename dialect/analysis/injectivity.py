"""Whether the values of some expressions determine others, as an address determines a tile.

The solver would need both solutions at once, in every pair of their cases. Here it is asked only
about one: where an expression's digits lie, and which side of a choice gives which values.
"""

from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache

from .affine import (
    Affine,
    Atom,
    Shape,
    Value,
    content_of,
    decided,
    factors_of,
    high_of,
    low_of,
    unknowns_of,
    value_of_atom,
)
from .differences import Differences
from .solver import NO_FACTS, Facts, assume, example, implies, upper_bound, value_in

_MAX_SPLITS = 6


def determines(
    facts: Facts, same: frozenset[Atom], known: Iterable[Value], goals: Sequence[Sequence[Value]]
) -> bool:
    """Whether agreeing on the unknowns `same` and on `known` is agreeing on all of some goal."""
    return _determines(facts, same, known, goals, _MAX_SPLITS)


def _determines(
    facts: Facts,
    same: frozenset[Atom],
    known: Iterable[Value],
    goals: Sequence[Sequence[Value]],
    splits_left: int,
) -> bool:
    digits = [digit for each in known for digit in _digits(facts, same, each)]
    differences = Differences(facts, same, digits, [each for goal in goals for each in goal])
    if any(all(map(differences.is_zero, goal)) for goal in goals):
        return True
    test = next(_shared_tests(facts, digits, differences), None) if splits_left else None
    if test is None:
        return False
    for holds in (True, False):
        if (case := _case(facts, test, holds)) is not None:
            left = [[decided(each, test, holds) for each in goal] for goal in goals]
            narrowed = [decided(each, test, holds) for each in digits]
            if not _determines(case, same, narrowed, left, splits_left - 1):
                return False
    return True


@lru_cache(maxsize=1 << 12)
def _digits(facts: Facts, same: frozenset[Atom], value: Value) -> tuple[Affine, ...]:
    """Expressions that agree wherever `value` does, and that together say as much."""
    if isinstance(value, int):
        return ()
    for high, low, radix in _splits(value, same):
        if _stays_below(facts, low, radix):
            return *_digits(facts, same, high), *_digits(facts, same, low)
    return (value,)


def _stays_below(facts: Facts, digit: Value, radix: Value) -> bool:
    """Whether any two of its values are less than `radix` apart."""
    if high_of(digit) - low_of(digit) < low_of(radix):
        return True
    if isinstance(radix, int):
        digit -= value_in(example(facts) or {}, digit) // radix * radix
    return implies(facts, radix - 1 - digit) and implies(facts, digit)


def _splits(value: Affine, same: frozenset[Atom]) -> Generator[tuple[Value, Value, Value]]:
    """Ways to write it as `high * radix + low`, but for a constant, with a radix that agrees."""
    for size in dict.fromkeys(each for atom, _ in value.terms for each in factors_of(atom)):
        if unknowns_of(size) <= same:
            for count, low in dict.fromkeys([value.split_by(size), value.split_whole(size)]):
                common = content_of(count) or 1
                yield count // common, low, size * common
    for radix in sorted({abs(factor) for _, factor in value.terms}, reverse=True):
        high, low = value.split(radix)
        if isinstance(low, Affine):
            # An offset that agrees, such as a subview's, need not be a multiple of the radix.
            yield from ((high, each, radix) for each in dict.fromkeys([low, low.without(same)]))


def _shared_tests(facts: Facts, digits: list[Affine], differences: Differences) -> Generator[Value]:
    """The tests of choices that both solutions take the same way."""
    choices = [each for each in differences.atoms if each.shape is Shape.CHOICE]
    tests = dict.fromkeys(each.parts[0] for each in choices)
    yield from filter(differences.is_zero, tests)
    alone = [value_of_atom(each) for each in choices]
    for expr in dict.fromkeys([*filter(differences.is_zero, alone), *digits]):
        own = [atom for atom, _ in expr.terms if atom.shape is Shape.CHOICE]
        for test in dict.fromkeys(each.parts[0] for each in own):
            if _passes_a_bound(facts, expr, test, differences) or _tells(facts, expr, test):
                yield test


def _passes_a_bound(facts: Facts, expr: Affine, test: Value, differences: Differences) -> bool:
    """Whether one side of the test adds a bound that agrees, and that the other stays below.

    So the second vector core's rows start where those of the first end, in a tile of any size.
    """
    for holds in (True, False):
        greater, lesser = decided(expr, test, holds), decided(expr, test, not holds)
        if differences.agree_on(bound := greater - lesser) and isinstance(lesser, Affine):
            lesser = lesser.without(differences.same)
            above, below = _case(facts, test, holds), _case(facts, test, not holds)
            if above and below and implies(above, lesser) and implies(below, bound - 1 - lesser):
                return True
    return False


def _tells(facts: Facts, expr: Affine, test: Value) -> bool:
    """Whether its values on one side of the test all lie above those on the other."""
    holds, fails = _case(facts, test, True), _case(facts, test, False)
    if holds is None or fails is None:
        return True
    sides = (holds, decided(expr, test, True)), (fails, decided(expr, test, False))
    if high_of(sides[0][1]) < high_of(sides[1][1]):
        sides = sides[::-1]
    return any(
        implies(below, -upper_bound(above, -greater) - 1 - lesser)
        or implies(above, greater - upper_bound(below, lesser) - 1)
        for (above, greater), (below, lesser) in (sides, sides[::-1])
    )


@lru_cache(maxsize=1 << 10)
def _case(facts: Facts, test: Value, holds: bool) -> Facts | None:
    narrowed = (decided(each, test, holds) for each in facts)
    return assume(NO_FACTS, *narrowed, test if holds else -test - 1)
