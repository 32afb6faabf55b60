"""Has every reference judge the interpreter's results, on every case."""

import os
from collections.abc import Generator, Sequence
from contextlib import ExitStack

import numpy as np

from ...dialect.constants import Pattern
from ...dialect.diagnostics import Kind, Severity
from ...dialect.kernel import EntryPoint
from ...dialect.ops import location_of
from ...interpreter.blas import one_blas_thread
from ...interpreter.progress import stage
from ..api.kernel import Kernel
from .cases import Case
from .emitted_reference import emitted_reference, running_aside
from .linalg_reference import linalg_reference
from .reference import Awaited, Reference, Run
from .sampling import NOTHING_COMPARED, Sampler
from .tile_reference import tile_reference

MISMATCH = Kind("mismatch", Severity.ERROR, "Two ways of running a kernel give different bytes.")

REFERENCES: list[Reference] = [emitted_reference, tile_reference, linalg_reference]

_SECONDS_TO_START_A_PROCESS = 1.0
_MOST_BYTES_IN_TWO_PROCESSES = 1 << 29


@one_blas_thread()
def cross_check(kernel: Kernel, sampler: Sampler) -> list[str]:
    """The lines that say what was compared. Raises `CompileError` unless all agrees."""
    function, report = kernel.function, sampler.report
    with ExitStack() as stack:
        with stage("running the interpreter"):
            cases = sampler.cases()
            emitted: Sequence[Awaited | None] = [None] * len(cases)
            if _is_worth_a_process(sampler, cases):
                emitted = stack.enter_context(running_aside(kernel, cases))
            runs = [
                Run(function, case, *sampler.outcome(case), awaited)
                for case, awaited in zip(cases, emitted, strict=True)
            ]
        if not any(map(_writes, runs)):
            problem = NOTHING_COMPARED(
                f"@{function.name} wrote nothing in {len(runs)} runs, "
                "so there is nothing to compare",
                "store a result to an argument, "
                "or check the conditions and loops around the stores",
            )
            report.add(location_of(function.function), problem)
        report.raise_if_failed()
        with stage("comparing"):
            # The emitted source is listed first, and is given the most time to finish.
            answers = [reference(kernel, runs, report) for reference in reversed(REFERENCES)]
    verdicts = [each for each in reversed(answers) if each]
    for subject, _, differences in verdicts:
        for run, difference in differences:
            problem = MISMATCH(
                f"{subject} and the interpreter disagree on {run.case.plan.data.value} data"
                f"{_settings(function, run.case)}: {difference}",
                f"do not trust the kernel; a difference from {subject} is a fault in the compiler",
            )
            report.add(location_of(function.function), problem)
    report.raise_if_failed()
    first, *others = (f"the interpreter agrees with {e.subject} {e.standard}" for e in verdicts)
    details = _details(sampler, [each.case for each in runs])
    return [f"@{function.name}: {first}", *(f"  {each}" for each in (*others, *details))]


def _is_worth_a_process(sampler: Sampler, cases: Sequence[Case]) -> bool:
    """Whether to run the emitted source beside the other work. That needs memory for both."""
    arrays = (each for case in cases for each in case.arguments if isinstance(each, Pattern))
    return (
        emitted_reference in REFERENCES
        and (os.cpu_count() or 1) > 1
        and sampler.longest_seconds * len(cases) > _SECONDS_TO_START_A_PROCESS
        and sum(each.size for each in arrays) <= _MOST_BYTES_IN_TWO_PROCESSES
    )


def _writes(run: Run) -> bool:
    return any(not np.array_equal(run.case.value(at), data) for at, data in run.results.items())


def _settings(kernel: EntryPoint, case: Case) -> str:
    scalars = [
        f"%{parameter.name} = {value:{'#x' if isinstance(value, int) and value >> 24 > 0 else ''}}"
        for parameter, value in zip(kernel.parameters, case.arguments, strict=True)
        if not isinstance(value, Pattern) and not parameter.is_supplied
    ]
    listed = [*(f"{name} = {size}" for name, size in case.sizes.items()), *scalars]
    return f" with {', '.join(listed)}" if listed else ""


def _details(sampler: Sampler, cases: list[Case]) -> Generator[str]:
    kernel, random = sampler.kernel, sampler.random
    kinds = dict.fromkeys(each.plan.data.value for each in cases)
    yield f"data: {', '.join(kinds)} (seed {random.case.plan.seed})"
    for case in cases:
        if case.plan.data is random.case.plan.data and (settings := _settings(kernel, case)):
            yield f"run{settings}"
    for index, quality in random.qualities.items():
        parameter = kernel.parameters[index]
        shape = "x".join(map(str, (*random.case.shape(parameter), parameter.element)))
        yield f"%{parameter.name}, {shape}, on random data: {quality}"
