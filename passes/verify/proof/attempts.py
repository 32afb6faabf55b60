"""Runs the prover over all launches of a kernel, in as few cases as it can."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

from xdsl.ir import Operation

from ....dialect.analysis.affine import Affine, high_of, low_of
from ....dialect.analysis.solver import implies, upper_bound
from ....dialect.diagnostics import Kind, Severity
from ....dialect.kernel import KernelFunction
from .evaluator import GiveUp, Refused, TooLong
from .issuing import MayBeEmpty
from .obligations import Status
from .prover import Input, Limit, Limits, Prover

_MAX_SPLITS = 4


class Attempt(NamedTuple):
    """A run of the prover, with its open obligations and the place where it gave up."""

    prover: Prover
    stop: GiveUp | None
    is_case_of_a_scalar: bool = False
    """The attempt covers only some values of an integer argument, so its faults depend on that."""

    @property
    def is_proof(self) -> bool:
        """Whether nothing is left open, apart from warnings that only some inputs lead to."""
        return self.stop is None and all(
            each.status is Status.ON_INPUTS and each.problem.severity is not Severity.ERROR
            for each in self.prover.obligations
        )

    @property
    def has_errors(self) -> bool:
        severities = (each.problem.severity for each in self.prover.obligations)
        return self.stop is not None or Severity.ERROR in severities

    @property
    def left_open(self) -> set[tuple[Operation, Kind]]:
        return {(each.op, each.problem.kind) for each in self.prover.obligations}


def prove(
    kernel: KernelFunction, is_enough: Callable[[Attempt], bool] = lambda attempt: False
) -> list[Attempt]:
    """The attempts that fell short. With none, the kernel is proved.

    If the first attempt fails and `is_enough` for the caller, no other is made.
    """
    try:
        limits, aliases = _required_of_inputs(kernel)
    except Refused as refused:
        return [Attempt(Prover(kernel, {}), refused)]
    first = _attempt(Prover(kernel, limits, aliases))
    return [first] if first.has_errors and is_enough(first) else _retry(first, _MAX_SPLITS)


def _required_of_inputs(kernel: KernelFunction) -> tuple[Limits, dict[Input, Input]]:
    """The range that the requirements leave each input, and the first size that it equals.

    The solver bounds a product by the ranges of its factors, so those should be narrow. It takes an
    address apart by its sizes, so equal ones should be one unknown.
    """
    if not kernel.launch_checks:
        return {}, {}
    prover = Prover(kernel, {})
    facts, inputs = prover.enter().facts, prover.inputs
    limits: dict[Input, Limit] = {}
    for name, value in inputs.items():
        # As twice an unknown, a row of 4-bit elements has a whole number of bytes in every product.
        step = 2 if isinstance(name, int) and implies(facts, -(value % 2)) else 1
        limits[name] = Limit(-upper_bound(facts, -value), upper_bound(facts, value), step)
    aliases: dict[Input, Input] = {}
    for first, later in combinations(inputs, 2):
        gap = inputs[later] - inputs[first]
        is_open = isinstance(first, int) and later not in aliases
        if is_open and implies(facts, gap) and implies(facts, -gap):
            aliases[later] = first
    return limits, aliases


def _retry(attempt: Attempt, splits_left: int) -> list[Attempt]:
    """The attempts that still fall short once this one has been split into cases.

    A call that may be empty leaves no one state, so an input that may be 0 makes two cases.
    """
    kernel, limits, aliases = attempt.prover.kernel, attempt.prover.limits, attempt.prover.aliases
    if attempt.is_proof or isinstance(attempt.stop, Refused):
        return []
    if isinstance(attempt.stop, TooLong):  # Another attempt would take as many steps.
        return [attempt]
    if isinstance(attempt.stop, MayBeEmpty) and splits_left:
        for name, value in attempt.prover.launch_inputs.items():
            low, high = low_of(value), high_of(value)
            is_used = isinstance(value, Affine) and value.unknowns <= attempt.stop.unknowns
            if is_used and low <= 0 < high:
                step = limits[name].step if name in limits else 1
                halves = ({**limits, name: Limit(*each, step)} for each in ((1, high), (low, 0)))
                cases = (Prover(kernel, each, aliases) for each in halves)
                found = [e for case in cases for e in _retry(_attempt(case), splits_left - 1)]
                is_size = isinstance(name, int)
                return found if is_size else [e._replace(is_case_of_a_scalar=True) for e in found]
    if not attempt.stop and all(e.status is Status.ON_INPUTS for e in attempt.prover.obligations):
        return [attempt]
    # What a call touches in any iteration may be much more than it does in one.
    again = _attempt(Prover(kernel, limits, aliases, generalises=False))
    if again.is_proof:
        return []
    # Each attempt stands alone, so a second that only adds open obligations tells nothing.
    is_vaguer = attempt.left_open < again.left_open and all(
        each.status is Status.OPEN for each in again.prover.obligations
    )
    tells_less = is_vaguer or isinstance(again.stop, TooLong)
    return [attempt if tells_less and not attempt.stop else again]


def _attempt(prover: Prover) -> Attempt:
    try:
        prover.prove()
    except GiveUp as given_up:
        return Attempt(prover, given_up)
    return Attempt(prover, None)
