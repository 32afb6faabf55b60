"""Whether facts about affine expressions can all hold over the integers.

A "no" is a proof. A "yes" comes with an example where one was found, and is otherwise a "maybe".
"""

from collections import deque
from collections.abc import Generator, Iterable
from functools import lru_cache
from itertools import chain, combinations, islice
from operator import attrgetter

from .affine import (
    NONLINEAR,
    Affine,
    Atom,
    Shape,
    Value,
    cofactor,
    conjuncts,
    content_of,
    decided,
    evaluate,
    factors_of,
    high_of,
    linearised,
    low_of,
    replaced,
    substitute,
    unknowns_of,
    value_of_atom,
)
from .elimination import Contradiction, System

Facts = frozenset[Affine]
"""Each is at least zero."""
NO_FACTS: Facts = frozenset()
Example = dict[Atom, int]

_MAX_CASES = 150
_MAX_LINEAR_CASES = 32
_MAX_ASKED_IN_PARTS = 2
"""A longer question is a large system by itself, and is seldom asked twice."""
_TRIAL_SIZES = (1, 33)
_COST_WITH_A_RATIO = 20
"""Such cases are slow to solve, and what the first split leaves open seldom closes."""


class _Point:
    """An example, with the facts that it is known to meet and to break."""

    def __init__(self, values: Example) -> None:
        self.values, self._numbers = values, values.copy()
        self._met, self._broken = set[Affine](), set[Affine]()

    def meets(self, facts: Facts) -> bool:
        if not self._broken.isdisjoint(facts):
            return False
        numbers = self._numbers
        for fact in facts - self._met:
            if evaluate(fact, numbers) < 0 or not all(
                atom.low <= numbers[atom] <= atom.high for atom in _atoms_within(fact)
            ):
                self._broken.add(fact)
                return False
            self._met.add(fact)
        return True


@lru_cache(maxsize=1 << 14)
def _atoms_within(value: Value) -> frozenset[Atom]:
    atoms = () if isinstance(value, int) else [atom for atom, _ in value.terms]
    return frozenset(atoms).union(*[_atoms_within(part) for e in atoms for part in e.parts])


_recent = deque[_Point](maxlen=32)


@lru_cache(maxsize=1 << 14)
def assume(facts: Facts, *more: Value) -> Facts | None:
    """The facts with more of them, unless that is proved impossible."""
    more = tuple([part for each in more for part in conjuncts(each)])
    if any(high_of(each) < 0 for each in more):
        return None
    added = frozenset(each for each in more if isinstance(each, Affine) and each.low < 0) - facts
    if not added:
        return facts
    return facts | added if _may_hold(bearing_on(facts, unknowns_of(*added)), added) else None


@lru_cache(maxsize=1 << 14)
def implies(facts: Facts, value: Value) -> bool:
    """Whether `value` is proved not to be negative."""
    return low_of(value) >= 0 or assume(facts, -value - 1) is None


def at_most(left: Value, right: Value) -> bool:
    """Whether `left <= right` is proved for all values of the unknowns."""
    return implies(NO_FACTS, right - left)


def equal(left: Value, right: Value) -> bool:
    return left == right or (at_most(left, right) and at_most(right, left))


def example(facts: Facts) -> Example | None:
    return _solve(facts)[1]


def shown(facts: Facts, *values: Value) -> list[int | str]:
    """The values in an example of `facts`, for a message. Without one, each unknown is a `?`."""
    if (found := example(facts)) is None:
        return [each if isinstance(each, int) else "?" for each in values]
    return [value_in(found, each) for each in values]


def forget_examples() -> None:
    """Examples from other kernels would make the work on this one depend on them."""
    _recent.clear()


def value_in(values: Example, value: Value) -> int:
    """Unknowns that the example leaves free take their simplest value."""
    return evaluate(value, values.copy())


def counts_of(facts: Facts, value: Value, size: Value) -> list[Value]:
    """What `size` is multiplied by, in `value` and in the facts that bear on it."""
    atoms = _rows([value, *bearing_on(facts, unknowns_of(value))])[1]
    return [cofactor(each, size) for each in atoms if size in factors_of(each)]


def upper_bound(facts: Facts, value: Value) -> int:
    if isinstance(value, int):
        return value
    return _upper_bound(bearing_on(facts, value.unknowns), value, is_linear=False)


@lru_cache(maxsize=1 << 14)
def _upper_bound(facts: Facts, value: Affine, *, is_linear: bool) -> int:
    goal = Atom(Shape.UNKNOWN, (), value.low, value.high)
    try:
        rows = [*facts, value - value_of_atom(goal)]
        return system_of(rows, is_linear=is_linear)[0].greatest(goal)
    except Contradiction:
        return value.low


@lru_cache(maxsize=1 << 14)
def bearing_on(facts: Facts, unknowns: frozenset[Atom]) -> Facts:
    """The facts that tell something about these unknowns, directly or through others."""
    while True:
        near = frozenset(each for each in facts if not unknowns.isdisjoint(each.unknowns))
        if (wider := unknowns | unknowns_of(*near)) == unknowns:
            return near
        unknowns = wider


@lru_cache(maxsize=1 << 16)
def _may_hold(facts: Facts, added: Facts) -> bool:
    """A recent example often fits, and trying it costs far less than solving.

    Most refutations need one fact or none. So it takes the facts in parts that grow, whose small
    systems many paths share. That also keeps products from tying unrelated sizes together.
    """
    everything, points = facts | added, tuple(_recent)
    if any(each.meets(everything) for each in points):
        return True
    asked = unknowns_of(*added)
    own = frozenset([each for each in facts if each.unknowns <= asked])
    if len(added) <= _MAX_ASKED_IN_PARTS:
        parts = [NO_FACTS, _without_products(own), own]
    else:
        parts = [own] if any(each.has_product for each in facts - own) else []
    for part in dict.fromkeys((*parts, facts)):
        system = part | added
        if any(each.meets(system) for each in points):
            continue
        is_possible, found = _solve(system)
        if not is_possible:
            return False
        if found is not None and (point := _completed(found, facts, everything)):
            _recent.appendleft(point)
            break
    return True


def _completed(found: Example, known: Facts, everything: Facts) -> _Point | None:
    """An example of some facts may meet all, with its other values from an example of `known`."""
    others = islice((each.values for each in tuple(_recent) if each.meets(known)), 2)
    points = (_Point(each | found) for each in chain([found], others))
    return next((each for each in points if each.meets(everything)), None)


@lru_cache(maxsize=1 << 16)
def _solve(facts: Facts) -> tuple[bool, Example | None]:
    """Products make systems large and guesses wrong, so it first tries two ways without them."""
    known = [*facts, *_factored_out(facts), *ratio_bounds(facts)]
    if sizes := _sizes_in(known):
        is_possible, guess = _search(known, [_MAX_LINEAR_CASES], is_linear=True)
        if not is_possible:
            return False, None
        if (found := _example_with_fixed(facts, sizes, guess or {})) is not None:
            return True, found
    return _search(known, [_MAX_CASES])


def _sizes_in(facts: list[Value]) -> frozenset[Atom]:
    """Unknowns whose values would make every product and ratio linear."""
    return unknowns_of(*(each.parts[1] for each in _rows(facts)[1] if each.shape in NONLINEAR))


def _example_with_fixed(facts: Facts, sizes: frozenset[Atom], guess: Example) -> Example | None:
    """An example whose `sizes` are those of `guess`, or else a little larger."""
    for least in _TRIAL_SIZES:
        fixed = {e: min(max(guess.get(e, least), least, e.low), e.high) for e in sizes}
        found = _search([substitute(each, fixed) for each in facts], [_MAX_LINEAR_CASES])[1]
        if found is not None and _Point(found := found | fixed).meets(facts):
            return found
    return None


def ratio_bounds(facts: Iterable[Affine]) -> Generator[Value]:
    """A constant bound on `a // b` is a linear bound on `a`, in terms of `b`."""
    for fact in facts:
        (atom, factor), *others = fact.terms
        if atom.shape is Shape.RATIO and not others:
            (value, divisor, _), bound = atom.parts, fact.constant // abs(factor)
            yield value + bound * divisor if factor > 0 else (bound + 1) * divisor - 1 - value


def _search(
    facts: list[Value], cases_left: list[int], *, is_linear: bool = False
) -> tuple[bool, Example | None]:
    """Solve with minima and choices relaxed, and split on one that the solution gets wrong.

    With `is_linear` it leaves out the facts with products, so its example is only a guess.
    """
    if is_linear:
        facts = [each for each in facts if not _has_product(each)]
    try:
        system, atoms = system_of(facts, is_linear=is_linear)
        guess = system.guess()
    except Contradiction:
        return False, None
    forks = [atom for atom in atoms if atom.shape in (Shape.MINIMUM, Shape.CHOICE)]
    if guess is not None:
        values = {atom: guess.get(atom.serial, atom.low) for atom in atoms if not atom.parts}
        numbers = values.copy()
        if all(evaluate(fact, numbers) >= 0 for fact in facts) or (is_linear and not forks):
            return True, values

        def urgency(atom: Atom) -> int:
            """A condition comes before what it chooses, and deciding it removes all of those."""
            is_right = evaluate(value_of_atom(atom), numbers) == guess.get(atom.serial)
            return 0 if atom.shape is Shape.CHOICE else 1 + is_right

        forks.sort(key=urgency)
    cases = _product_cases(facts, atoms) or (
        split_cases(facts, forks[0]) if forks else _tightened(facts, atoms)
    )
    has_ratio = not is_linear and any(atom.shape in (Shape.RATIO, Shape.MODULO) for atom in atoms)
    cases_left[0] -= len(cases) * (_COST_WITH_A_RATIO if has_ratio else 1)
    if not cases or cases_left[0] < 0:
        return True, None
    possible = False
    for case in cases:
        holds, found = _search(case, cases_left, is_linear=is_linear)
        if found is not None:
            return True, found
        possible |= holds
    return possible, None


def split_cases(facts: list[Value], atom: Atom) -> list[list[Value]]:
    """The facts for each of the two values that a minimum or a choice can have."""
    *test, first, second = atom.parts
    if test:
        return [
            [*(decided(each, test[0], holds) for each in facts), *conjuncts(condition)]
            for holds, condition in ((True, test[0]), (False, -test[0] - 1))
        ]
    return [
        [*(replaced(each, atom, outcome) for each in facts), holds]
        for holds, outcome in ((second - first, first), (first - second - 1, second))
    ]


def _has_product(value: Value) -> bool:
    return isinstance(value, Affine) and value.has_product


def _without_products(facts: Facts) -> Facts:
    return frozenset(each for each in facts if not _has_product(each))


def _factored_out(facts: Facts) -> Generator[Value]:
    """What follows where each `count * size` has the greatest count that there can be.

    So an address is inside an array of run-time pitch if its row and its column are.
    """
    for fact in facts:
        if fact.sizes():
            yield from _relaxations(_without_products(facts), fact)


def _relaxations(facts: Facts, value: Affine) -> Generator[Value]:
    """Expressions that are at least `value`, each with one size factored out."""
    for size in (each for each in value.sizes() if low_of(each) >= 0):
        count, rest = value.split_by(size)
        yield _greatest(facts, count) * size + rest


@lru_cache(maxsize=1 << 12)
def _greatest(facts: Facts, value: Value) -> int:
    """Like `upper_bound`, but it takes an address apart axis by axis."""
    if isinstance(value, int):
        return value
    if not _has_product(value):
        bound = _upper_bound(bearing_on(facts, value.unknowns), value, is_linear=True)
        # Elimination loses some rounding, and with it that a row lies before its array's end.
        below_zero = -content_of(value)
        is_loose = below_zero < bound < value.high and implies(facts, below_zero - value)
        return below_zero if is_loose else bound
    ratios = [e for e, f in value.terms if e.shape is Shape.RATIO and f > 0]
    lasts = (value + dict(value.terms)[e] * (e.parts[2] - value_of_atom(e)) for e in ratios)
    bounds = [_greatest(facts, each) for each in (*_relaxations(facts, value), *lasts)]
    # The rows of a flattened array are a product of sizes, and a tile ends where they do.
    whole = upper_bound(NO_FACTS, linearised(value))
    return min(whole, *bounds) if bounds else upper_bound(facts, value)


def _product_cases(facts: list[Value], atoms: list[Atom]) -> list[list[Value]]:
    """Two multiples of one size are equal, or at least that size apart."""
    products = [each for each in atoms if each.shape is Shape.PRODUCT]
    for one, other in combinations(products, 2):
        (count, size), (other_count, other_size) = one.parts, other.parts
        gap, first, second = count - other_count, *(value_of_atom(e) for e in (one, other))
        is_split = gap - 1 in facts or -gap - 1 in facts or first - second in facts
        if size == other_size and low_of(size) >= 0 and not is_split:
            # A ratio's definition would bring back a product that was only replaced.
            equal = gap, -gap, first - second, second - first
            return [
                [*(replaced(each, other, first) for each in facts), *equal],
                [*facts, gap - 1, first - second - size],
                [*facts, -gap - 1, second - first - size],
            ]
    return []


def _tightened(facts: list[Value], atoms: list[Atom]) -> list[list[Value]]:
    """One case, which says more of products whose factors the facts bound better from below."""
    known = frozenset(each for each in facts if isinstance(each, Affine))
    plain = _without_products(known)
    added: list[Value] = []
    for atom in atoms if plain != known else ():
        if atom.shape is Shape.PRODUCT and min(map(low_of, atom.parts)) < 0:
            left, right = (-upper_bound(plain, -each) for each in atom.parts)
            added += (e for e in _envelope(atom, left, right) if low_of(e) < 0 and e not in known)
    return [[*facts, *added]] if added else []


def _envelope(product: Atom, left_low: int, right_low: int) -> list[Value]:
    """A product of two distances from bounds is not negative."""
    (left, right), itself = product.parts, value_of_atom(product)
    return [
        a_sign * b_sign * (itself - a * right - b * left + a * b)
        for a, a_sign in ((left_low, 1), (high_of(left), -1))
        for b, b_sign in ((right_low, 1), (high_of(right), -1))
    ]


@lru_cache(maxsize=1 << 14)
def _definition(atom: Atom, is_linear: bool) -> tuple[Value, ...]:
    """What is linear about an atom."""
    itself = value_of_atom(atom)
    facts: list[Value] = []
    match atom.shape, atom.parts:
        case Shape.QUOTIENT, (value, int(divisor)):
            facts += [value - divisor * itself, divisor * itself + divisor - 1 - value]
        case Shape.REMAINDER, (value, int(divisor)):
            gap = value - divisor * (value // divisor) - itself
            facts += [gap, -gap]
        case Shape.RATIO, (value, divisor, last):
            left = value - itself * divisor
            facts += [left, divisor - 1 - left, last - itself]
        case Shape.MODULO, (value, divisor, last):
            facts += [divisor - 1 - itself, value - itself, last]
        case Shape.MINIMUM, parts:
            facts += [part - itself for part in parts]
        case Shape.PRODUCT, (left, right):
            facts += _envelope(atom, low_of(left), low_of(right))
        case _:
            pass
    return tuple(each for each in facts if not (is_linear and _has_product(each)))


def system_of(facts: Iterable[Value], *, is_linear: bool = False) -> tuple[System, list[Atom]]:
    """With `is_linear`, the system has no row with a product."""
    rows, atoms = _rows(facts, is_linear=is_linear)
    return System(atoms, rows), atoms


def _rows(facts: Iterable[Value], *, is_linear: bool = False) -> tuple[list[Value], list[Atom]]:
    """The facts with the definitions of their atoms, and those atoms."""
    rows: list[Value] = []
    atoms: set[Atom] = set()
    for fact in facts:
        if not (is_linear and _has_product(fact)):
            rows.append(fact)
            atoms |= _variables(fact, is_linear)
    ordered = sorted(atoms, key=attrgetter("serial"))
    for atom in ordered:
        rows += _definition(atom, is_linear)
    return rows, ordered


@lru_cache(maxsize=1 << 14)
def _variables(fact: Value, is_linear: bool) -> frozenset[Atom]:
    """The atoms of a fact, with their unknowns and with the atoms of their definitions."""
    atoms: set[Atom] = set()
    pending = [fact]
    while pending:
        row = pending.pop()
        for atom, _ in () if isinstance(row, int) else row.terms:
            if atom not in atoms:
                atoms |= {atom, *atom.unknowns}
                pending += _definition(atom, is_linear)
    return frozenset(atoms)
