"""Quantifier elimination: what a set of facts says about some of its unknowns."""

from collections.abc import Generator, Iterable

from .affine import Affine, Atom, Shape, Value, combine, unknowns_of
from .cases import TooHard
from .elimination import Contradiction
from .solver import Facts, assume, bearing_on, implies, split_cases, system_of

_MAX_CASES = 64


def project(facts: Facts, kept: frozenset[Atom]) -> list[Facts]:
    """Sets of facts about `kept` alone, of which one holds wherever `facts` can hold.

    They may also admit values for which `facts` cannot hold, where integers and reals differ.
    """
    pending, projections = [bearing_on(facts, kept)], list[Facts]()
    for _ in range(_MAX_CASES):
        if not pending:
            return projections
        case = pending.pop()
        try:
            system, atoms = system_of(case)
            parameters = {each.serial: each for each in atoms if each.unknowns <= kept}
            if forks := [e for e in atoms if e.shape in (Shape.MINIMUM, Shape.CHOICE)]:
                narrower = (assume(frozenset(), *each) for each in split_cases([*case], forks[0]))
                pending += (each for each in narrower if each is not None)
                continue
            rows = system.project(parameters.keys())
        except Contradiction:
            continue
        exprs = (combine([(parameters[s], f) for s, f in terms], rest) for terms, rest in rows)
        if (projection := assume(frozenset(), *exprs)) is not None:
            projections.append(frozenset(irredundant(projection)))
    raise TooHard


def irredundant(facts: Iterable[Affine], given: Facts = frozenset()) -> Generator[Affine]:
    """Those that neither `given` nor the others imply. Of two equivalent ones, the simpler."""
    left = sorted(facts, key=_complexity)
    for fact in reversed(left.copy()):
        if implies(given | frozenset(left) - {fact}, fact):
            left.remove(fact)
    yield from left


def _complexity(expr: Affine) -> tuple[int, ...]:
    """Orders forms the same way in every run."""
    parts: list[Value] = [part for atom, _ in expr.terms for part in atom.parts]
    serials = sorted(each.serial for each in unknowns_of(expr))
    return len(parts), len(expr.terms), *serials, -expr.terms[0][1], expr.constant
