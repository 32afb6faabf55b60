"""Finds the checks that a launcher must make for its kernel to be provable.

Nothing here is trusted. The conditions go into the IR as `ascend.require`, and the kernel is then
proved again from those ops, so a wrong guess can only refuse a launch or leave a kernel unproved.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple, cast

from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import faults
from ...dialect.analysis.affine import (
    Affine,
    Atom,
    Shape,
    Value,
    combine,
    factors_of,
    minimum,
    substitute,
    unknowns_of,
)
from ...dialect.analysis.budget import OutOfBudget, budget
from ...dialect.analysis.cases import TooHard
from ...dialect.analysis.projection import irredundant, project
from ...dialect.analysis.slicing import backward_slice
from ...dialect.analysis.solver import (
    NO_FACTS,
    Facts,
    assume,
    example,
    forget_examples,
    implies,
    value_in,
)
from ...dialect.assertions import AssertInBoundsOp
from ...dialect.diagnostics import Severity
from ...dialect.kernel import MAX_SIZE, KernelFunction
from .conditions import ConditionWriter, is_writable
from .proof.attempts import Attempt, prove
from .proof.boxes import Box
from .proof.evaluator import GiveUp, Refused, range_of
from .proof.issuing import MayBeEmpty
from .proof.obligations import Obligation
from .proof.prover import Input, Prover
from .proof.verdict import ON_EVERY_PATH, witnessed

SIMPLIFY_INDICES = "make a dynamic size static, above all the length of a result's rows"
"""The fix for a proof that exceeds the solver's budget."""

_BUDGET = 2_000_000
"""Rows of the solver for one kernel, inference included: some seconds."""
_MAX_ROUNDS = 8
_MAX_EXCLUSIONS = 24
_MAX_INTEGER = 2**40
"""For an argument whose arithmetic could overflow. It is far above the size of any array."""
_NEVER_A_DUTY = set(ON_EVERY_PATH) - {faults.SIGN_BIT}
"""A caller cannot be asked to steer a kernel past a fault in its control flow."""


class _Exclusion(NamedTuple):
    """The launches in which none of `exprs` is negative are refused, for the sake of `op`."""

    exprs: tuple[Affine, ...]
    op: Operation
    reason: str
    prevents_overflow: bool = False

    @property
    def admits(self) -> Value:
        """Not negative for the launches that it lets through."""
        return -reduce(minimum, self.exprs) - 1

    @property
    def bounds_an_input(self) -> bool:
        (expr, *others) = self.exprs
        return not others and len(expr.terms) == 1 and not expr.terms[0][0].parts


def prove_with_requirements(kernel: KernelFunction) -> list[Attempt]:
    """Like `prove`, but it adds to the kernel the requirements that its proof needs."""
    forget_examples()
    given = set(kernel.function.body.block.ops)
    try:
        with budget(_BUDGET):
            return _prove_and_infer(kernel)
    except OutOfBudget:
        for op in reversed([op for op in kernel.function.body.block.ops if op not in given]):
            Rewriter.erase_op(op)
    # The witness may still find a fault, or see every path, once the prover has named the inputs.
    (prover := Prover(kernel, {})).arguments()
    reason = "its index arithmetic takes more work than the solver's budget allows"
    return [Attempt(prover, GiveUp(kernel.function, reason, SIMPLIFY_INDICES))]


def _prove_and_infer(kernel: KernelFunction) -> list[Attempt]:
    inference = _Inference(kernel)
    for _ in range(_MAX_ROUNDS):
        attempts = inference.prove_and_learn()
        if not inference.has_news:
            break
        inference.write()
    else:
        attempts = prove(kernel)
    has_failed = any(each.has_errors for each in attempts)
    return prove(kernel) if has_failed and inference.drop_guesses(attempts) else attempts


def launch_example(
    kernel: KernelFunction, least_size: int, chosen: Mapping[Input, int]
) -> dict[Input, int] | None:
    """Sizes and integers that meet the requirements beside `chosen`, if the solver finds any."""
    prover = Prover(kernel, {})
    facts, inputs = prover.enter().facts, prover.launch_inputs
    bounds = [inputs[e] - least_size for e in inputs if isinstance(e, int) and e not in chosen]
    for name in chosen.keys() & inputs.keys():
        bounds += [inputs[name] - chosen[name], chosen[name] - inputs[name]]
    if (wanted := assume(facts, *bounds)) is None or (values := example(wanted)) is None:
        return None
    used = unknowns_of(*wanted)
    return {
        name: value_in(values, each) for name, each in inputs.items() if unknowns_of(each) <= used
    }


def _without_quotient(expr: Affine) -> Affine:
    """A bound on a count of tiles, as a bound on the size that is counted."""
    (atom, factor), *others = expr.terms
    if others or atom.shape is not Shape.QUOTIENT or abs(factor) != 1:
        return expr
    size, divisor = cast("tuple[Affine, int]", atom.parts)
    return cast(Affine, factor * size + expr.constant * divisor + (divisor - 1) * (factor < 0))


def _guards(exprs: Iterable[Value], op: Operation, reason: str) -> Generator[_Exclusion]:
    for expr in exprs:
        if isinstance(expr, Affine) and is_writable(expr):
            yield _Exclusion((_without_quotient(expr),), op, reason, prevents_overflow=True)


def _bears_on_the_failure(attempt: Attempt) -> Callable[[SSAValue], bool]:
    """A test for opaque values. Arithmetic that only makes data may wrap as it likes."""
    prover = attempt.prover
    failed = [each for each in prover.obligations if each.problem.severity is Severity.ERROR]
    if attempt.stop or not all(each.facts for each in failed):
        return lambda _: True
    unknowns = unknowns_of(*(fact for each in failed for fact in each.facts))
    values = [value for atom, value in prover.opaque_values.items() if atom in unknowns]
    ops = backward_slice(each.op for each in values if isinstance(each, OpResult))
    return lambda value: value.owner in ops


def _empty_cases(attempt: Attempt) -> list[Obligation]:
    return attempt.stop.obligations if isinstance(attempt.stop, MayBeEmpty) else []


def _short_pitches(prover: Prover) -> Generator[Obligation]:
    """A race may come from a row stride, given at run time, that is shorter than the rows."""
    races = {each.op: each for each in prover.obligations if each.problem.kind is faults.RACE}
    for access in prover.accesses:
        if access.op in races and isinstance(box := access.expr, Box):
            strides = [each for _, each in box.axes if isinstance(each, Affine)]
            for stride in (*strides, *_scalar_strides(box.start, prover)):
                column, pitch = box.start, combine([(stride.terms[0][0], 1)], 0)
                column = column.split_by(pitch)[1] if isinstance(column, Affine) else column
                if (facts := assume(box.facts, column + box.run - stride - 1)) is not None:
                    yield races[access.op]._replace(facts=facts, reached=box.facts)


def _scalar_strides(address: Value, prover: Prover) -> Generator[Affine]:
    """The steps of an address whose block or loop index is multiplied by an integer argument."""
    scalars = [v for name, v in prover.launch_inputs.items() if not isinstance(name, int)]
    for atom, factor in () if isinstance(address, int) else address.terms:
        yield from (cast(Affine, abs(factor) * e) for e in factors_of(atom) if e in scalars)


class _Inference:
    def __init__(self, kernel: KernelFunction) -> None:
        self._kernel = kernel
        # Each attempt has unknowns of its own. The exclusions are all in terms of these.
        prover = Prover(kernel, {})
        self._given: Facts = frozenset()
        with suppress(Refused):  # The proof reports it.
            self._given = prover.enter().facts
        self.has_news = False
        self._inputs = prover.launch_inputs
        self._names = {a: name for name, value in self._inputs.items() for a in unknowns_of(value)}
        self._exclusions: list[_Exclusion] = []
        self._written: list[Operation] = []

    def prove_and_learn(self) -> list[Attempt]:
        """The attempts that fell short. They are all there only if it found no new exclusion."""
        self.has_news = False
        first: list[Attempt] = []

        def learn_early(attempt: Attempt) -> bool:
            """The first attempt covers all launches, so it gives the simplest conditions."""
            first.append(attempt)
            if isinstance(attempt.stop, MayBeEmpty) and attempt.prover.overflows:
                return False
            return self._learn([attempt], self._arithmetic, self._assertions, self._faults)

        attempts = prove(self._kernel, learn_early)
        if first and attempts and not self.has_news:
            finders = self._arithmetic, self._assertions, self._faults, self._races
            if not self._learn(first, self._empty_calls):
                self._learn(attempts, *finders, self._empty_calls, self._empty_accumulators)
        return attempts

    def _learn(
        self, attempts: list[Attempt], *finders: Callable[[Attempt], Iterable[_Exclusion]]
    ) -> bool:
        """Stops at the first finder with news, since later faults may follow from those."""
        self.has_news = any(
            self._add(each for attempt in attempts for each in find(attempt)) for find in finders
        )
        return self.has_news

    def drop_guesses(self, failed: list[Attempt]) -> bool:
        """Keeps only the exclusions whose op is now proved, and says whether any went."""
        before = len(self._exclusions)
        unproved = {op for each in failed for op, _ in each.left_open}
        is_whole = not any(each.stop for each in failed)
        # Arithmetic may be meant to wrap, so a guard against that needs the whole proof.
        self._exclusions = [
            each
            for each in self._exclusions
            if is_whole and not each.prevents_overflow and each.op not in unproved
        ]
        self.write()
        return len(self._exclusions) < before

    def write(self) -> None:
        self._simplify()
        for op in reversed(self._written):
            Rewriter.erase_op(op)
        writer = ConditionWriter(self._kernel, self._names)
        # A condition must not overflow itself, so the plain bounds come first.
        for each in sorted(self._exclusions, key=lambda each: not each.bounds_an_input):
            writer.require_one_negative(each.exprs, each.reason).location = each.op.location
        self._written = writer.ops
        checks = [op for op in self._kernel.launch_checks if not op.results]
        body = self._kernel.function.body.block
        point = InsertPoint.after(checks[-1]) if checks else InsertPoint.at_start(body)
        Rewriter.insert_op(writer.ops, point)

    def _add(self, found: Iterable[_Exclusion]) -> bool:
        is_new = False
        for each in found:
            kept = self._exclusions
            if len(kept) >= _MAX_EXCLUSIONS or self._follows(each, kept):
                continue
            if assume(self._given, each.admits, *(other.admits for other in kept)) is not None:
                kept.append(each)
                for other in kept[:-1]:
                    if self._follows(other, [e for e in kept if e is not other]):
                        kept.remove(other)
                is_new = True
        return is_new

    def _simplify(self) -> None:
        """Widens each exclusion by what the others refuse anyway, which makes it shorter."""
        for each in [e for e in self._exclusions if len(e.exprs) > 1]:
            if each in self._exclusions:
                self._exclusions.remove(each)
                known = assume(self._given, *(other.admits for other in self._exclusions))
                exprs = tuple(irredundant(each.exprs, known or self._given))
                self._add([each._replace(exprs=exprs or each.exprs)])

    def _follows(self, exclusion: _Exclusion, others: Iterable[_Exclusion]) -> bool:
        if exclusion.prevents_overflow:
            others = (e for e in others if e.bounds_an_input or e.exprs == exclusion.exprs)
        return assume(self._given, *(each.admits for each in others), *exclusion.exprs) is None

    def _translated(self, prover: Prover, expr: Value) -> Value:
        pairs = ((unknowns_of(value), name) for name, value in prover.launch_inputs.items())
        return substitute(expr, {a: self._inputs[name] for atoms, name in pairs for a in atoms})

    def _arithmetic(self, attempt: Attempt) -> Generator[_Exclusion]:
        """Guards for what the prover took as opaque. A product gets the limit of one size."""
        prover = attempt.prover
        of_launch = unknowns_of(*prover.launch_inputs.values())

        def limited(expr: Value, limit: int) -> Generator[Value]:
            for atom, _ in () if isinstance(expr, int) else expr.terms:
                own = MAX_SIZE if atom.shape is Shape.PRODUCT else limit
                yield from (each for part in atom.parts for each in limited(part, own))
                if atom.shape in (Shape.PRODUCT, Shape.UNKNOWN) and atom.unknowns <= of_launch:
                    term = self._translated(prover, combine([(atom, 1)], 0))
                    yield from [term - own - 1] * (atom.high > own)
                    yield from [-term - own - 2] * (atom.low < -own - 1)

        matters = _bears_on_the_failure(attempt)
        for value, result in (each for each in prover.overflows if matters(each[0])):
            op = value.op if isinstance(value, OpResult) else self._kernel.function
            exprs = list(limited(result, _MAX_INTEGER))
            low, high = range_of(value)
            if high < _MAX_INTEGER and unknowns_of(result) <= of_launch:
                exprs += (
                    self._translated(prover, e) for e in (result - high - 1, low - 1 - result)
                )
            yield from _guards(exprs, op, "so that index arithmetic cannot overflow")
        for op, operands in (e for e in prover.signed_divisions if matters(e[0].results[0])):
            known = (each for each in operands if unknowns_of(each) <= of_launch)
            exprs = [self._translated(prover, -each - 1) for each in known]
            yield from _guards(exprs, op, "so that a division has no negative operand")

    def _assertions(self, attempt: Attempt) -> Iterable[_Exclusion]:
        """Assertions give the simplest conditions, and later faults often follow from them."""
        found = (e for e in attempt.prover.obligations if isinstance(e.op, AssertInBoundsOp))
        return self._excluding(attempt.prover, found)

    def _faults(self, attempt: Attempt) -> Iterable[_Exclusion]:
        prover = attempt.prover
        errors = (
            each
            for each in prover.obligations
            if each.problem.severity is Severity.ERROR and each.problem.kind not in _NEVER_A_DUTY
        )
        return self._excluding(prover, errors, _empty_cases(attempt))

    def _races(self, attempt: Attempt) -> Iterable[_Exclusion]:
        return self._excluding(attempt.prover, _short_pitches(attempt.prover))

    def _empty_calls(self, attempt: Attempt) -> Iterable[_Exclusion]:
        return filter(self._has_a_scalar, self._excluding(attempt.prover, _empty_cases(attempt)))

    def _empty_accumulators(self, attempt: Attempt) -> Iterable[_Exclusion]:
        """A scalar may leave a loop with no iteration, and what it computes unwritten.

        The whole path is then to blame. The prover may only have lost track of the bytes, so
        the witness has to confirm the fault.
        """
        prover = attempt.prover
        if all(isinstance(name, int) for name in self._inputs):
            return ()
        unwritten = (each for each in prover.obligations if each.problem.kind is faults.UNWRITTEN)
        whole_paths = (e._replace(reached=prover.required) for e in witnessed(prover, unwritten))
        return filter(self._has_a_scalar, self._excluding(prover, whole_paths))

    def _has_a_scalar(self, exclusion: _Exclusion) -> bool:
        return any(not isinstance(self._names[e], int) for e in unknowns_of(*exclusion.exprs))

    def _excluding(
        self, prover: Prover, found: Iterable[Obligation], harmless: Sequence[Obligation] = ()
    ) -> Iterable[_Exclusion]:
        """Where a scalar shares the blame for an op, all launches that fault there are refused.

        That includes launches that lead to one of `harmless`, which are otherwise let through.
        """
        candidates: list[tuple[_Exclusion, bool]] = []
        for obligation in dict.fromkeys((*found, *harmless)):
            op, problem = obligation.op, obligation.problem
            reason = f"against {problem.kind.name}, such as: {problem.message}"
            with suppress(TooHard):
                for exprs, is_duty in self._launches_with(prover, obligation):
                    candidates.append(
                        (_Exclusion(exprs, op, reason), is_duty and obligation not in harmless)
                    )
        steered = {each.op for each, is_duty in candidates if is_duty and self._has_a_scalar(each)}
        chosen = [each for each, is_duty in candidates if is_duty or each.op in steered]
        return sorted(chosen, key=lambda each: len(each.exprs))

    def _launches_with(
        self, prover: Prover, obligation: Obligation
    ) -> Generator[tuple[tuple[Affine, ...], bool]]:
        """The launches that may lead to the fault, and whether a caller must avoid them."""
        if obligation.reached is None:
            return
        of_launch = unknowns_of(*prover.launch_inputs.values())
        cause = obligation.facts - obligation.reached
        unchecked = (prover.obligations.inputs - of_launch) | prover.obligations.opaque
        if not unchecked.isdisjoint(unknowns_of(*cause)):
            return
        case = [
            each
            for name, (low, high, _) in prover.limits.items()
            for each in (self._inputs[name] - low, high - self._inputs[name])
        ]

        def launches(facts: Facts, *more: Value) -> list[Facts]:
            own = project(facts - prover.required, of_launch)
            found = (
                assume(NO_FACTS, *more, *(self._translated(prover, f) for f in e)) for e in own
            )
            return [each for each in found if each is not None]

        reaching = launches(obligation.reached)
        known = self._given.union(
            e.admits for e in self._exclusions if isinstance(e.admits, Affine)
        )
        for faulty in launches(obligation.facts, *case):
            exprs = tuple(map(_without_quotient, irredundant(faulty, known)))
            causes = [f for f in exprs if not all(implies(each | known, f) for each in reaching)]
            path = unknowns_of(*(each for facts in reaching for each in facts))
            if causes and all(map(is_writable, exprs)):
                yield exprs, any(self._is_a_duty(each, path) for each in causes)

    def _is_a_duty(self, cause: Affine, path: frozenset[Atom]) -> bool:
        """A kernel has to take every value of one size. How two relate is up to its caller.

        `path` has the inputs that decide whether the op is reached.
        """
        has_integer = any(not isinstance(self._names[each], int) for each in cause.unknowns)
        other_sizes = (each for each in path if isinstance(self._names[each], int))
        is_relation = len(cause.unknowns) > 1 or (
            path.isdisjoint(cause.unknowns) and any(other_sizes)
        )
        return has_integer or is_relation
