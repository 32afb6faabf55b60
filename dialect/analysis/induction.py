"""Bounds on the integers that a loop carries, guessed and then proved by induction."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ..scalars import INDEX
from .affine import Value, high_of, low_of
from .slicing import trace_backward
from .solver import NO_FACTS, assume, implies, upper_bound

_MOST = 2**52
"""The first guess at a bound. Sums and small multiples of such values are far from wrapping."""


class Invariant(NamedTuple):
    """A carried index is not negative, and at most `high` and each of the `limits`."""

    high: int
    limits: tuple[SSAValue, ...]
    """Values from outside the loop, such as the size of an array."""


Invariants = Mapping[SSAValue, Invariant]
"""By argument of the loop's body. They hold in each iteration, and of the loop's results."""


class Step(NamedTuple):
    """The values of a carried integer in the first iteration and in the next one."""

    initial: SSAValue
    following: SSAValue


def steps_of(loop: scf.ForOp) -> dict[SSAValue, Step]:
    """For each index that the loop carries, by argument of its body."""
    block, count = loop.body.block, len(loop.iter_args)
    yielded = block.last_op.operands if block.last_op else ()
    triples = zip(block.args[len(block.args) - count :], loop.iter_args, yielded, strict=False)
    return {each: Step(*step) for each, *step in triples if each.type == INDEX}


def invariants_of(
    loop: scf.ForOp,
    trips: int | None,
    assuming: Callable[[Invariants], Callable[[SSAValue], Value]],
) -> Invariants:
    """Drops the guesses that one iteration may break, until those that are left imply themselves.

    The loop runs at most `trips` times. `assuming` gives expressions under some bounds.
    """
    if not (steps := steps_of(loop)):
        return {}
    before = assuming({})
    guesses = {
        argument: tuple(
            limit
            for limit in _outer_values(loop, following)
            if implies(NO_FACTS, before(limit) - before(initial))
        )
        for argument, (initial, following) in steps.items()
        if low_of(before(initial)) >= 0
    }
    while guesses:
        expr = assuming({each: Invariant(_MOST, limits) for each, limits in guesses.items()})
        gaps = (expr(limit) - expr(each) for each, limits in guesses.items() for limit in limits)
        facts, kept = assume(NO_FACTS, *gaps) or NO_FACTS, dict[SSAValue, Invariant]()
        for argument, guessed in guesses.items():
            initial, following = map(expr, steps[argument])
            limits = tuple(each for each in guessed if implies(facts, expr(each) - following))
            highs = [upper_bound(facts, following), *(high_of(expr(each)) for each in limits)]
            if trips is not None:
                growth = max(upper_bound(facts, following - expr(argument)), 0)
                highs.append(high_of(initial) + trips * growth)
            if (high := max(min(highs), high_of(initial))) <= _MOST and implies(facts, following):
                kept[argument] = Invariant(high, limits)
        if guesses == (left := {each: invariant.limits for each, invariant in kept.items()}):
            return kept
        guesses = left
    return {}


def _outer_values(loop: scf.ForOp, value: SSAValue) -> tuple[SSAValue, ...]:
    """The indices from before the loop that its body computes `value` from."""

    def is_outer(each: SSAValue) -> bool:
        return not loop.is_ancestor(each.owner)

    def operands(each: SSAValue) -> list[SSAValue]:
        owner = each.owner
        return [*owner.operands] if isinstance(owner, Operation) and not is_outer(each) else []

    return tuple(e for e in trace_backward([value], operands) if is_outer(e) and e.type == INDEX)
