"""Decides whether each property of a kernel is proved, has a fault, or stays unproved."""

from collections.abc import Container, Generator, Iterable, Mapping

from xdsl.ir import BlockArgument, Operation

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

__all__ = ["ON_EVERY_PATH", "UNPROVED", "prove", "verdict", "witnessed"]

UNPROVED = Kind("unproved", Severity.ERROR, "A property is neither proved nor shown to fail.")

_STEPS = 20_000
_SAMPLES = (1, 0, 2, 3, 64, 300)
_MAX_EXAMPLES = 3
_ADMIT = "or pass --allow-unproved to emit the kernel as it is"
_MAKE_PROVABLE = (
    "clamp an index that is loaded, and state what sizes and scalars obey with xa.require or "
    f"ascend.require; {_ADMIT}"
)
_REQUIRE = "rule such launches out with xa.require or ascend.require"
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
            fix = "correct it, or the requirement before it that it contradicts"
            return [(attempt.stop.op, REQUIREMENT("no launch meets this requirement", fix))]
        faulty, obligations, is_settled = _examine(attempt)
        found += (each for each in faulty if each[1].kind in kinds)
        if (stop := attempt.stop) and not is_settled:
            message = f"the kernel is not proved from this {stop.op.name} on: {stop.reason}"
            fix = f"{stop.fix}; {_ADMIT}" if stop.fix else _MAKE_PROVABLE
            unproved.append((stop.op, UNPROVED(message, fix)))
        unproved += (_unproved(attempt.prover, e) for e in obligations if e.problem.kind in kinds)
    return found if _has_errors(found) else found + unproved


def _has_errors(found: Iterable[Found]) -> bool:
    return any(problem.severity is Severity.ERROR for _, problem in found)


def _examine(attempt: Attempt) -> tuple[list[Found], list[Obligation], bool]:
    """The faults, the obligations that are left, and whether concrete runs saw every path."""
    prover, stop, is_case_of_a_scalar = attempt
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
        op, problem, status, facts, _ = obligation
        if (op, problem.kind) in seen or status is Status.ON_INPUTS:
            continue
        always = status is Status.REAL_IF_ALWAYS and not stop and op not in clean
        is_real = (status is Status.REAL or always) and example(facts) is not None
        # After a broken event, the prover's count of the later ones is off too.
        is_unsure = has_errors if problem.kind in ON_EVERY_PATH else is_case_of_a_scalar
        if is_real and not is_unsure:
            found.append((op, _for_launch(problem, prover.kernel, _cause(prover, obligation))))
        else:
            left.append(obligation)
    return found, left, False


def _unproved(prover: Prover, obligation: Obligation) -> Found:
    problem = obligation.problem
    cause = "for some inputs, " if obligation.status is Status.ON_INPUTS else ""
    launch = "" if obligation.reached is None else _when(prover.kernel, _cause(prover, obligation))
    message = f"could not rule out that {cause}{problem.message}{launch}"
    if problem.severity is not Severity.ERROR:
        return obligation.op, problem._replace(message=message, is_remark=True)
    places = (note for note in problem.notes if note.location)  # The others explain its own fix.
    return obligation.op, UNPROVED(f"{message} ({problem.kind.name})", _MAKE_PROVABLE, *places)


def _cause(prover: Prover, obligation: Obligation) -> dict[Input, int]:
    """Sizes and integers that lead to the obligation, as far as it depends on them."""
    if (values := example(obligation.facts)) is None:
        return {}
    used = unknowns_of(*obligation.facts)
    return {
        name: value_in(values, value)
        for name, value in prover.launch_inputs.items()
        if not isinstance(value, Affine) or value.unknowns <= used
    }


def _for_launch(
    problem: Problem, kernel: KernelFunction, inputs: Mapping[Input, int], *notes: Note
) -> Problem:
    """The problem, with the launch that shows it."""
    if not (launch := _when(kernel, inputs)):
        return problem._replace(notes=(*problem.notes, *notes))
    fix = problem.fix or _REQUIRE
    if "require" not in fix:
        fix += f"; or {_REQUIRE}"
    return problem._replace(
        message=problem.message + launch, fix=fix, notes=(*problem.notes, *notes)
    )


def _when(kernel: KernelFunction, inputs: Mapping[Input, int]) -> str:
    named = [
        f"{kernel.input_name(name)} = {number}"
        for name, number in inputs.items()
        if isinstance(name, int | BlockArgument)
    ]
    return f", when {' and '.join(named)}" if named else ""


def _witnessed(attempt: Attempt) -> tuple[list[Found], bool]:
    """The faults that concrete runs meet, and whether those runs were all that there are."""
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
        if not recorder.used_inputs:
            return witness.found, witness.is_whole
        # Integers that put a call out of range may be ones that the kernel is never given.
        kinds = ON_EVERY_PATH[1:] if witness.has_bad_call else ON_EVERY_PATH
        found += (
            (op, _for_launch(problem, kernel, recorder.used_inputs, *_skipped(recorder, op)))
            for op, problem in witness.found
            if problem.kind in kinds or not recorder.used_scalars
        )
        if _has_errors(found):
            break
    return found, False


def witnessed(prover: Prover, obligations: Iterable[Obligation]) -> Generator[Obligation]:
    """The obligations whose fault a concrete run meets, on an example of their launches."""
    from .witness import Witness

    walks: dict[tuple[int, ...], set[tuple[Operation, Kind]]] = {}
    for each in obligations:
        inputs = _example_of(prover, each.facts)
        if (launch := tuple(map(inputs, prover.inputs))) not in walks:
            found = Witness(prover.kernel, Recorder(prover.kernel, inputs, None), _STEPS // 4).found
            walks[launch] = {(op, problem.kind) for op, problem in found}
        if (each.op, each.problem.kind) in walks[launch]:
            yield each


def _example_of(prover: Prover, facts: Facts) -> Inputs:
    values = example(facts) or {}
    return lambda name: value_in(values, prover.inputs.get(name, 0))


def _skipped(recorder: Recorder, fault: Operation) -> list[Note]:
    """A note on the first loop that ran zero times wherever the faulting op was reached."""
    walks = [each for each in recorder.walks if fault in each.issued] or recorder.walks
    loops = (
        loop
        for loop in walks[0].empty_loops
        if not loop.is_ancestor(fault) and all(loop in each.empty_loops for each in walks)
    )
    return [Note(location_of(e), "on that path, this loop runs zero times") for e in loops][:1]


def _samples(prover: Prover) -> Generator[Inputs]:
    """Inputs to try. Those that break a requirement end their walk at once."""

    def nearest_to(number: int, zero: Input | None = None) -> Inputs:
        def within_limits(name: Input) -> int:
            wanted = 0 if name == zero else number
            low, high = prover.limits.get(name, (wanted, wanted))[:2]
            return min(max(wanted, low), high)

        return within_limits

    yield nearest_to(_SAMPLES[0])
    yield from (nearest_to(_SAMPLES[0], each) for each in prover.launch_inputs)
    yield from map(nearest_to, _SAMPLES[1:])
    paths = dict.fromkeys(each.facts for each in prover.obligations if each.facts)
    for facts in (*list(paths)[:_MAX_EXAMPLES], *filter(None, [prover.required])):
        yield _example_of(prover, facts)
