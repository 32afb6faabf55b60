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
from .sampling import MANY_BATCHES, NOTHING_COMPARED, Sampler
from .tile_reference import tile_reference

MISMATCH = Kind("mismatch", Severity.ERROR, "Two ways of running a kernel give different bytes.")

REFERENCES: list[Reference] = [emitted_reference, tile_reference, linalg_reference]

_SECONDS_TO_START_A_PROCESS = 1.0
_MOST_PROCESSES = 4
"""Each builds the source again."""
_BYTES_FOR_PROCESSES = 1 << 29


@one_blas_thread()
def cross_check(kernel: Kernel, sampler: Sampler) -> list[str]:
    """The lines that say what was compared. Raises `CompileError` unless all agrees."""
    function, report = kernel.function, sampler.report
    with ExitStack() as stack:
        with stage("running the interpreter"):
            cases = sampler.cases()
            emitted: dict[int, Awaited] = {}
            for share in _shares(sampler, cases):
                started = stack.enter_context(running_aside(kernel, [cases[at] for at in share]))
                emitted.update(zip(share, started, strict=True))
            runs = [
                Run(function, case, *sampler.outcome(case), emitted.get(at))
                for at, case in enumerate(cases)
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
                "do not use the kernel, and report this as a bug in xdsl-ascend",
                note=f"a difference from {subject} is a fault in the compiler",
            )
            report.add(location_of(function.function), problem)
    report.raise_if_failed()
    first, *others = (f"the interpreter agrees with {e.subject} {e.standard}" for e in verdicts)
    details = _details(sampler, [each.case for each in runs])
    return [f"@{function.name}: {first}", *(f"  {each}" for each in (*others, *details))]


def _shares(sampler: Sampler, cases: Sequence[Case]) -> list[list[int]]:
    """The cases of each process that runs the emitted source. A quick or a huge check has none."""
    sizes = [sum(e.size for e in case.arguments if isinstance(e, Pattern)) for case in cases]
    cores = os.cpu_count() or 1
    count = min(
        int(sampler.longest_seconds * len(cases) / _SECONDS_TO_START_A_PROCESS),
        _BYTES_FOR_PROCESSES // max(sum(sizes), 1),
        *(cores, len(cases), _MOST_PROCESSES),
    )
    if not count or cores == 1 or emitted_reference not in REFERENCES:
        return []
    # What all cases have, such as weights, says nothing about which of them is slow.
    work = [each - min(sizes) + 1 for each in sizes]
    shares: list[list[int]] = [[] for _ in range(count)]
    for at in sorted(range(len(cases)), key=work.__getitem__, reverse=True):
        min(shares, key=lambda share: sum(work[each] for each in share)).append(at)
    return shares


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


def _untried(kernel: EntryPoint, cases: list[Case]) -> Generator[str]:
    """The sizes that no run took beyond a small tile, for its requirements or its arrays' size."""
    for name in kernel.dynamic_sizes:
        if (largest := max(each.sizes[name] for each in cases)) < MANY_BATCHES:
            yield f"{name} above {largest}"


def _details(sampler: Sampler, cases: list[Case]) -> Generator[str]:
    kernel, random = sampler.kernel, sampler.random
    kinds = dict.fromkeys(each.plan.data.value for each in cases)
    yield f"data: {', '.join(kinds)} (seed {random.case.plan.seed})"
    for case in cases:
        if case.plan.data is random.case.plan.data and (settings := _settings(kernel, case)):
            yield f"run{settings}"
    if untried := [*_untried(kernel, cases)]:
        yield f"no run has {', or '.join(untried)}"
    for index, quality in random.qualities.items():
        parameter = kernel.parameters[index]
        shape = "x".join(map(str, (*random.case.shape(parameter), parameter.element)))
        yield f"%{parameter.name}, {shape}, on random data: {quality}"
