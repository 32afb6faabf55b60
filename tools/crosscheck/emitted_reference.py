"""The reference that builds the emitted source with the host's compiler, and runs it."""

import math
import os
import sys
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from ...codegen.program import data_file, runner_source
from ...dialect.constants import Pattern
from ...dialect.diagnostics import Kind, Report, Severity
from ...dialect.interface import Origin
from ...dialect.kernel import Parameter
from ...dialect.ops import location_of
from ...dialect.target.instruction import Api
from ...interpreter.host import run_program
from ...interpreter.workspace import workspace
from ..api.kernel import Kernel
from .cases import Case, Results
from .reference import Awaited, Run, Verdict, difference
from .values import Bytes, codes_of, numbers_of

RUN_FAILED = Kind("run-failed", Severity.ERROR, "The emitted program did not build or finish.")

_ASCEND_RUN = "import sys, xdsl_ascend.tools.cli.launch as c; sys.exit(c.ascend_run())"


def emitted_reference(kernel: Kernel, runs: Sequence[Run], report: Report) -> Verdict:
    """Compares every byte that the kernel may write, and all that the host prepares for it."""
    function = kernel.function
    emitted = [results for each in runs if each.emitted and (results := each.emitted()) is not None]
    if len(emitted) < len(runs):  # If the other process failed, this run reports why.
        emitted = run_emitted(kernel, [each.case for each in runs], report)
    differences = [
        (run, _difference(function.parameters[index], run.case, got[index], expected))
        for run, got in zip(runs, emitted, strict=True)
        for index, expected in (run.case.prepared(function) | run.results).items()
        if not np.array_equal(got[index], expected)
    ]
    compared = sum(data.size for each in emitted for data in each.values())
    standard = f"on all {compared} bytes of {len(runs)} runs ({kernel.api} API)"
    return Verdict("the emitted source", standard, differences)


def _difference(parameter: Parameter, case: Case, got: Bytes, expected: Bytes) -> str:
    element, shape = parameter.element, case.shape(parameter)
    codes = [codes_of(each, element) for each in (got, expected)]
    # The last nibble of an odd count of int4 lies past the shape.
    if codes[0].size == math.prod(shape):
        codes = [each.reshape(shape or 1) for each in codes]
    theirs, interpreted = (numbers_of(each, element) for each in codes)
    return difference(parameter, codes[0] != codes[1], theirs, interpreted)


def write_data_files(kernel: Kernel, folder: Path) -> None:
    for name, data in kernel.data_files().items():
        (folder / name).write_bytes(data)


def run_emitted(kernel: Kernel, cases: Sequence[Case], report: Report) -> list[Results]:
    """Builds `kernel.source` once with the host's compiler, and runs it on the machine."""
    with workspace() as scratch:
        source = _write_program(kernel, cases, scratch.folder)
        report.sources[str(source)] = source.read_text(encoding="utf-8")
        # Its warnings would repeat the interpreter's, at lines of a file that the user never sees.
        own = Report(sources=report.sources)
        status = run_program(source, own, cwd=source.parent, portable=kernel.api is Api.PORTABLE)
        if own.failed:
            report.merge(own)
        elif status:
            problem = RUN_FAILED(
                f"the emitted program ended with status {status}",
                "write it with ascend-compile --emit program, and give that to ascend-run",
            )
            report.add(location_of(kernel.function.function), problem)
        report.raise_if_failed()
        return [_stored(kernel, source.parent, run) for run in range(len(cases))]


@contextmanager
def running_aside(kernel: Kernel, cases: Sequence[Case]) -> Generator[list[Awaited]]:
    """Starts `ascend-run` on the emitted source, so that another core runs the cases meanwhile."""
    with workspace() as scratch:
        source = _write_program(kernel, cases, scratch.folder)
        process = scratch.start(
            [sys.executable, "-c", _ASCEND_RUN, source.name, "--api", kernel.api.value],
            cwd=source.parent,
            variables={"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

        def results(run: int) -> Results | None:
            return None if process.wait() else _stored(kernel, source.parent, run)

        yield [partial(results, run) for run in range(len(cases))]


def _write_program(kernel: Kernel, cases: Sequence[Case], folder: Path) -> Path:
    """Writes a program that runs the cases, and their data. Gives the path of its source."""
    function = kernel.function
    runs = [[*case.arguments, *case.sizes.values()] for case in cases]
    text = runner_source(kernel.source, function, runs)
    for run, arguments in enumerate(runs):
        for index, argument in enumerate(arguments):
            if isinstance(argument, Pattern) and not function.parameters[index].is_supplied:
                (folder / data_file(run, index)).write_bytes(argument.data)
    write_data_files(kernel, folder)
    (source := folder / "emitted.asc").write_text(text, encoding="utf-8")
    return source


def _stored(kernel: Kernel, folder: Path, run: int) -> Results:
    return {
        each.position: np.fromfile(folder / data_file(run, each.position), np.uint8)
        for each in kernel.function.parameters
        if each.is_written or each.origin is Origin.PREPARED
    }
