"""Quantifier elimination: what a set of facts says about some of its unknowns."""

from collections.abc import Generator, Iterable

from .affine import Affine, Atom, Shape, Value, combine, factors_of, replaced, unknown, unknowns_of
from .cases import TooHard
from .elimination import Contradiction
from .solver import (
    NO_FACTS,
    Facts,
    assume,
    bearing_on,
    implies,
    ratio_bounds,
    split_cases,
    system_of,
)

_MAX_CASES = 64
_MAX_END = 1 << 20
_DIVISIONS = (Shape.RATIO, Shape.MODULO)


def project(facts: Facts, kept: frozenset[Atom]) -> list[Facts]:
    """Sets of facts about `kept` alone, of which one holds wherever `facts` can hold.

    This is an estimate, to guess requirements from. It may admit more where integers and reals
    differ, and less where a counter is in a product, since it tries only the counter's two ends.
    """
    pending, projections = [_without_ratios(bearing_on(facts, kept), kept)], list[Facts]()
    for _ in range(_MAX_CASES):
        if not pending:
            return projections
        case = pending.pop()
        try:
            system, atoms = system_of(case)
            parameters = {each.serial: each for each in atoms if each.unknowns <= kept}
            if forks := [e for e in atoms if e.shape in (Shape.MINIMUM, Shape.CHOICE)]:
                pending += _possible(split_cases([*case], forks[0]))
                continue
            if counter := next(_counters_in_products(atoms, kept), None):
                ends = _ends(case, counter, kept)
                pending += _possible([replaced(e, counter, end) for e in case] for end in ends)
                continue
            rows = system.project(parameters.keys())
        except Contradiction:
            continue
        exprs = (combine([(parameters[s], f) for s, f in terms], rest) for terms, rest in rows)
        if (projection := assume(NO_FACTS, *exprs)) is not None:
            projections.append(frozenset(irredundant(projection)))
    raise TooHard


def _possible(cases: Iterable[list[Value]]) -> list[Facts]:
    return [facts for case in cases if (facts := assume(NO_FACTS, *case)) is not None]


def _without_ratios(facts: Facts, kept: frozenset[Atom]) -> Facts:
    """The row and the column that a tile's number is divided into become counters of their own."""
    rows: list[Value] = [*facts, *ratio_bounds(facts)]
    grids: list[tuple[frozenset[Atom], frozenset[Atom]]] = []
    while atom := next(_divisions_in(rows, set()), None):
        value, divisor, last = atom.parts
        counter = unknown(atom.low, atom.high)
        own, other = (last, divisor - 1) if atom.shape is Shape.RATIO else (divisor - 1, last)
        rows = [*(replaced(each, atom, counter) for each in rows), own - counter, other]
        if last != value:
            grids.append((unknowns_of(value) - kept, unknowns_of(divisor)))
        elif atom.shape is Shape.MODULO:
            rows.append(value - counter)
    # The bounds of the new counters say what that of the tile's number did, without a product.
    return frozenset(
        row
        for row in rows
        if isinstance(row, Affine)
        and not any(
            sizes <= row.unknowns <= kept | tile and tile & row.unknowns for tile, sizes in grids
        )
    )


def _divisions_in(values: Iterable[Value], seen: set[Atom]) -> Generator[Atom]:
    """Each atom is entered once, since a chain of selects shares its parts exponentially often."""
    for atom in (atom for each in values if isinstance(each, Affine) for atom, _ in each.terms):
        if atom not in seen:
            seen.add(atom)
            yield from [atom] if atom.shape in _DIVISIONS else _divisions_in(atom.parts, seen)


def _counters_in_products(atoms: list[Atom], kept: frozenset[Atom]) -> Generator[Atom]:
    for factor in (each for atom in atoms for each in factors_of(atom)):
        yield from sorted(unknowns_of(factor) - kept, key=lambda each: each.serial)


def _ends(facts: Facts, counter: Atom, kept: frozenset[Atom]) -> list[Value]:
    """The least and greatest values of `counter`, in terms of `kept`."""
    system, atoms = system_of(facts, is_linear=True)
    others = {each.serial: each for each in atoms if each.unknowns <= kept}
    ends: list[Value] = [counter.low, counter.high]
    for terms, constant in system.project({counter.serial, *others} & {e.serial for e in atoms}):
        if factor := dict(terms).get(counter.serial):
            rest = combine([(others[s], f) for s, f in terms if s != counter.serial], constant)
            ends.append(-(rest // factor) if factor > 0 else rest // -factor)
    # The end of a run-time count's range is only where its type ends.
    return [e for e in dict.fromkeys(ends) if not isinstance(e, int) or abs(e) <= _MAX_END]


def irredundant(facts: Iterable[Affine], given: Facts = frozenset()) -> Generator[Affine]:
    """Those that neither `given` nor the others imply. Of two equivalent ones, the simpler."""
    left = sorted(facts, key=_complexity)
    for fact in reversed(left.copy()):
        if implies(given | frozenset(left) - {fact}, fact):
            left.remove(fact)
    yield from left


def _complexity(expr: Affine) -> tuple[int, ...]:
    """Orders expressions the same way in every run."""
    parts: list[Value] = [part for atom, _ in expr.terms for part in atom.parts]
    serials = sorted(each.serial for each in unknowns_of(expr))
    return len(parts), len(expr.terms), *serials, -expr.terms[0][1], expr.constant
