"""Ends each property of a kernel as proved, as a fault, or as unproved."""

from collections.abc import Container, Generator

from xdsl.ir import Operation, SSAValue

from ....dialect import faults
from ....dialect.diagnostics import Kind, Severity
from ....dialect.kernel import KernelFunction
from ...symbolic.solver import example, value_in
from .doubts import Doubt, Standing
from .evaluator import GiveUp
from .ordering import Found
from .prover import Prover
from .recorder import Inputs, Recorder

UNPROVED = Kind("unproved", Severity.REMARK, "A property is left to the run-time checks.")

_STEPS = 20_000
_SAMPLES = (0, 1, 2, 3, 64, 300)
_MAX_EXAMPLES = 3
_LEFT_TO_RUN_TIME = "ascend-run and ascend-check test it for the data that they are given"
_ON_EVERY_PATH = (
    *(faults.RACE, faults.HANG, faults.EVENT_MISUSE, faults.LOCK_MISUSE, faults.FLAG_MISUSE),
    *(faults.LEFT_SET, faults.UNSET_REGISTER, faults.NO_INIT, faults.MODE_LEFT_ON),
    *(faults.SIGN_BIT, faults.OFFSET_IGNORED, faults.MODE_TYPE, faults.UNCONFIRMED),
)
"""No choice of inputs may lead to these. A bound or a pitch can be the caller's duty."""


def verdict(kernel: KernelFunction, kinds: Container[Kind]) -> list[Found]:
    """The faults of these kinds. Without an error among them, also what stays unproved."""
    found, doubts, stop = _examine(kernel)
    found = [each for each in found if each[1].kind in kinds]
    if any(problem.kind.severity is Severity.ERROR for _, problem in found):
        return found
    if stop:
        message = f"the kernel is not proved from this {stop.op.name} on: {stop.reason}"
        found.append((stop.op, UNPROVED(message, _LEFT_TO_RUN_TIME)))
    return [*found, *(_unproved(each) for each in doubts if each.problem.kind in kinds)]


def prove(kernel: KernelFunction) -> tuple[Prover, GiveUp | None]:
    """The prover with its doubts, and where it gave up."""

    def attempt(prover: Prover) -> tuple[Prover, GiveUp | None]:
        try:
            prover.prove()
        except GiveUp as given_up:
            return prover, given_up
        return prover, None

    prover, stop = attempt(Prover(kernel, generalises=True))
    is_open = stop or any(each.standing is not Standing.ON_INPUTS for each in prover.doubts)
    if not is_open:
        return prover, stop
    # What a call touches in any pass may be much more than it does in one.
    again, later_stop = attempt(Prover(kernel, generalises=False))
    # Each attempt stands alone, so a second that only adds open doubts tells nothing.
    is_vaguer = _doubted(prover) < _doubted(again) and all(
        each.standing is Standing.OPEN for each in again.doubts
    )
    return (prover, None) if is_vaguer and not stop else (again, later_stop)


def _doubted(prover: Prover) -> set[tuple[Operation, Kind]]:
    return {(each.op, each.problem.kind) for each in prover.doubts}


def _examine(kernel: KernelFunction) -> tuple[list[Found], list[Doubt], GiveUp | None]:
    prover, stop = prove(kernel)
    on_inputs = [each for each in prover.doubts if each.standing is Standing.ON_INPUTS]
    if stop is None and len(on_inputs) == len(prover.doubts):
        return [], on_inputs, None
    found, is_settled = _witnessed(kernel, prover)
    if is_settled:
        return found, on_inputs, None
    clean, left = set(prover.doubts.clean_visits), list[Doubt]()
    seen = {(op, problem.kind) for op, problem in found}
    has_errors = any(problem.kind.severity is Severity.ERROR for _, problem in found)
    for doubt in prover.doubts:
        if (doubt.op, doubt.problem.kind) in seen:
            continue
        always = doubt.standing is Standing.REAL_IF_ALWAYS and not stop and doubt.op not in clean
        is_real = (doubt.standing is Standing.REAL or always) and example(doubt.facts) is not None
        # After a broken event, the prover's count of the later ones is off too.
        if is_real and not (has_errors and doubt.problem.kind in _ON_EVERY_PATH):
            found.append((doubt.op, doubt.problem))
        else:
            left.append(doubt)
    return found, left, stop


def _unproved(doubt: Doubt) -> Found:
    problem = doubt.problem
    cause = "for some inputs, " if doubt.standing is Standing.ON_INPUTS else ""
    message = f"could not rule out that {cause}{problem.message}"
    return doubt.op, UNPROVED(message, f"{_LEFT_TO_RUN_TIME} ({problem.kind.name})", *problem.notes)


def _witnessed(kernel: KernelFunction, prover: Prover) -> tuple[list[Found], bool]:
    """The faults that walks on numbers meet, and whether those walks were all that there are."""
    from .witness import Witness  # It loads NumPy, which a proved kernel does without.

    found: list[Found] = []
    doubted = _doubted(prover)
    steps = _STEPS // 4 if prover.inputs else _STEPS
    for inputs in _samples(prover):
        witness = Witness(kernel, Recorder(kernel, inputs, may_skip=False), steps)
        if not witness.is_whole and not witness.found:
            # Passes that order alike add no order, so a race without them is one with them too.
            late = Witness(kernel, Recorder(kernel, inputs, may_skip=True), steps).found
            races = ((op, each) for op, each in late if each.kind is faults.RACE)
            witness.found += (each for each in races if (each[0], faults.RACE) in doubted)
        if not witness.recorder.used_inputs:
            return witness.found, witness.is_whole
        # Inputs that put a call out of range may be ones that the kernel is never given.
        kinds = _ON_EVERY_PATH[1:] if witness.has_bad_call else _ON_EVERY_PATH
        found += (each for each in witness.found if each[1].kind in kinds)
        if any(problem.kind.severity is Severity.ERROR for _, problem in found):
            break
    return found, False


def _samples(prover: Prover) -> Generator[Inputs]:
    def same_for_all(number: int) -> Inputs:
        return lambda _: number

    def taken_from(doubt: Doubt) -> Inputs:
        values = example(doubt.facts) or {}

        def number(value: SSAValue | int) -> int:
            return value_in(values, prover.inputs.get(value, 0))

        return number

    yield from map(same_for_all, _SAMPLES)
    paths = {each.facts: each for each in prover.doubts if each.facts}
    yield from map(taken_from, list(paths.values())[:_MAX_EXAMPLES])
