"""Ends each property of a kernel as proved, as a fault, or as unproved."""

from collections.abc import Container, Generator, Iterable, Mapping

from xdsl.ir import BlockArgument

from ....dialect import faults
from ....dialect.analysis.affine import Affine, unknowns_of
from ....dialect.analysis.solver import Facts, example, value_in
from ....dialect.assertions import REQUIREMENT
from ....dialect.diagnostics import Kind, Note, Problem, Severity
from ....dialect.kernel import KernelFunction
from ....dialect.ops import location_of
from .attempts import Attempt, prove
from .evaluator import Refused
from .obligations import Obligation, Status
from .ordering import Found
from .prover import Input, Prover
from .recorder import Inputs, Recorder

__all__ = ["ON_EVERY_PATH", "UNPROVED", "prove", "verdict"]

UNPROVED = Kind("unproved", Severity.ERROR, "A property is neither proved nor shown to fail.")

_STEPS = 20_000
_SAMPLES = (1, 0, 2, 3, 64, 300)
_MAX_EXAMPLES = 3
_WAY_OUT = (
    "clamp an index that is loaded, and state what sizes and scalars obey with xa.require or "
    "ascend.require; --allow-unproved emits the kernel as it is"
)
ON_EVERY_PATH = (
    *(faults.RACE, faults.HANG, faults.EVENT_MISUSE, faults.LOCK_MISUSE, faults.FLAG_MISUSE),
    *(faults.LEFT_SET, faults.UNSET_REGISTER, faults.NO_INIT, faults.MODE_LEFT_ON),
    *(faults.SIGN_BIT, faults.OFFSET_IGNORED, faults.MODE_TYPE, faults.UNCONFIRMED),
)
"""No choice of inputs may lead to these. A bound or a pitch can be the caller's duty."""


def verdict(attempts: Iterable[Attempt], kinds: Container[Kind]) -> list[Found]:
    """The faults of these kinds. Without an error among them, also what stays unproved."""
    found, unproved = list[Found](), list[Found]()
    for attempt in attempts:
        if isinstance(attempt.stop, Refused):
            fix = "compare it with the requirements before it"
            return [(attempt.stop.op, REQUIREMENT("no launch meets this requirement", fix))]
        faulty, obligations, is_settled = _examine(attempt)
        found += (each for each in faulty if each[1].kind in kinds)
        if (stop := attempt.stop) and not is_settled:
            message = f"the kernel is not proved from this {stop.op.name} on: {stop.reason}"
            unproved.append((stop.op, UNPROVED(message, _WAY_OUT)))
        unproved += (_unproved(each) for each in obligations if each.problem.kind in kinds)
    return found if _has_errors(found) else found + unproved


def _has_errors(found: Iterable[Found]) -> bool:
    return any(problem.severity is Severity.ERROR for _, problem in found)


def _examine(attempt: Attempt) -> tuple[list[Found], list[Obligation], bool]:
    """The faults, the doubts that are left, and whether walks on numbers saw every path."""
    prover, stop = attempt
    on_inputs = [each for each in prover.obligations if each.status is Status.ON_INPUTS]
    is_all_on_inputs = len(on_inputs) == len(prover.obligations)
    on_inputs = [each for each in on_inputs if each.problem.severity is Severity.ERROR]
    if stop is None and is_all_on_inputs:
        return [], on_inputs, False
    found, is_settled = _witnessed(attempt)
    if is_settled:
        return found, on_inputs, True
    clean, left = set(prover.obligations.clean_visits), on_inputs
    seen = {(op, problem.kind) for op, problem in found}
    has_errors = _has_errors(found)
    for obligation in prover.obligations:
        if (
            obligation.op,
            obligation.problem.kind,
        ) in seen or obligation.status is Status.ON_INPUTS:
            continue
        always = (
            obligation.status is Status.REAL_IF_ALWAYS and not stop and obligation.op not in clean
        )
        is_real = (obligation.status is Status.REAL or always) and example(
            obligation.facts
        ) is not None
        # After a broken event, the prover's count of the later ones is off too.
        if is_real and not (has_errors and obligation.problem.kind in ON_EVERY_PATH):
            found.append(
                (
                    obligation.op,
                    _for_launch(obligation.problem, prover.kernel, _cause(prover, obligation)),
                )
            )
        else:
            left.append(obligation)
    return found, left, False


def _unproved(obligation: Obligation) -> Found:
    problem = obligation.problem
    cause = "for some inputs, " if obligation.status is Status.ON_INPUTS else ""
    message = f"could not rule out that {cause}{problem.message}"
    if problem.severity is not Severity.ERROR:
        return obligation.op, problem._replace(message=message, is_remark=True)
    return obligation.op, UNPROVED(f"{message} ({problem.kind.name})", _WAY_OUT, *problem.notes)


def _cause(prover: Prover, obligation: Obligation) -> dict[Input, int]:
    """Sizes and integers that lead to the doubt, as far as it depends on them."""
    values, used = example(obligation.facts) or {}, unknowns_of(*obligation.facts)
    return {
        name: value_in(values, value)
        for name, value in prover.launch_inputs.items()
        if not isinstance(value, Affine) or value.unknowns <= used
    }


def _for_launch(
    problem: Problem, kernel: KernelFunction, inputs: Mapping[Input, int], *notes: Note
) -> Problem:
    """The problem, with the launch that shows it."""
    named = [
        f"{kernel.input_name(name)} = {number}"
        for name, number in inputs.items()
        if isinstance(name, int | BlockArgument)
    ]
    message = f"{problem.message}, when {' and '.join(named)}" if named else problem.message
    return problem._replace(message=message, notes=(*problem.notes, *notes))


def _witnessed(attempt: Attempt) -> tuple[list[Found], bool]:
    """The faults that walks on numbers meet, and whether those walks were all that there are."""
    from .witness import Witness  # It loads NumPy, which a proved kernel does without.

    kernel, found = attempt.prover.kernel, list[Found]()
    steps = _STEPS // 4 if attempt.prover.inputs else _STEPS
    for inputs in _samples(attempt.prover):
        recorder = Recorder(kernel, inputs, None)
        witness = Witness(kernel, recorder, steps)
        if not witness.is_whole and not witness.found:
            # Iterations that order alike add no order, so a race without them is one with them too.
            stops = attempt.prover.turning_points()
            late = Witness(kernel, Recorder(kernel, inputs, stops), steps).found
            races = ((op, each) for op, each in late if each.kind is faults.RACE)
            witness.found += (each for each in races if (each[0], faults.RACE) in attempt.left_open)
        skipped = [
            Note(location_of(each), "on that path, this loop runs zero times")
            for each in recorder.empty_loops
        ]
        if not recorder.used_inputs:
            return witness.found, witness.is_whole
        # Integers that put a call out of range may be ones that the kernel is never given.
        kinds = ON_EVERY_PATH[1:] if witness.has_bad_call else ON_EVERY_PATH
        found += (
            (op, _for_launch(problem, kernel, recorder.used_inputs, *skipped[:1]))
            for op, problem in witness.found
            if problem.kind in kinds or not recorder.used_scalars
        )
        if _has_errors(found):
            break
    return found, False


def _samples(prover: Prover) -> Generator[Inputs]:
    """Inputs to try. Those that break a requirement end their walk at once."""

    def nearest_to(number: int, zero: Input | None = None) -> Inputs:
        def within_limits(name: Input) -> int:
            wanted = 0 if name == zero else number
            low, high = prover.limits.get(name, (wanted, wanted))
            return min(max(wanted, low), high)

        return within_limits

    def example_of(facts: Facts) -> Inputs:
        values = example(facts) or {}
        return lambda name: value_in(values, prover.inputs.get(name, 0))

    yield nearest_to(_SAMPLES[0])
    yield from (nearest_to(_SAMPLES[0], each) for each in prover.launch_inputs)
    yield from map(nearest_to, _SAMPLES[1:])
    paths = dict.fromkeys(each.facts for each in prover.obligations if each.facts)
    yield from map(example_of, [*list(paths)[:_MAX_EXAMPLES], *filter(None, [prover.required])])
