"""The other ways of running a kernel, each of which must agree with the interpreter."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...codegen.program import Pattern, data_file, runner_source
from ...dialect.diagnostics import Kind, Report, Severity
from ...dialect.ops import location_of
from ...interpreter.host import run_program
from ..api import Kernel
from .cases import Case, Results

RUN_FAILED = Kind("run-failed", Severity.ERROR, "The emitted program did not build or finish.")

Leg = Callable[[Kernel, Sequence[Case], Report], list[Results]]
"""Gives the results of each case, or raises `CompileError`."""


def run_emitted(kernel: Kernel, cases: Sequence[Case], report: Report) -> list[Results]:
    """Builds `kernel.source` once with the host's compiler, and runs it on the machine."""
    function = kernel.function
    runs = [[*case.arguments, *case.sizes.values()] for case in cases]
    text = runner_source(kernel.source, function, runs)
    with TemporaryDirectory(prefix="ascend-check-") as name:
        folder = Path(name)
        for run, arguments in enumerate(runs):
            for index, argument in enumerate(arguments):
                if isinstance(argument, Pattern):
                    (folder / data_file(run, index)).write_bytes(argument.data)
        source = folder / "emitted.asc"
        source.write_text(text, encoding="utf-8")
        report.sources[str(source)] = text
        # Its warnings would repeat the interpreter's, at lines of a file that the user never sees.
        own = Report(sources=report.sources)
        status = run_program(source, own, cwd=folder)
        if own.failed:
            report.merge(own)
        elif status:
            problem = RUN_FAILED(
                f"the emitted program ended with status {status}",
                "write it with ascend-compile --emit program, and give that to ascend-run",
            )
            report.add(location_of(function.function), problem)
        report.raise_if_failed()
        written = [index for index, each in enumerate(function.parameters) if each.is_written]
        return [
            {index: np.fromfile(folder / data_file(run, index), np.uint8) for index in written}
            for run in range(len(runs))
        ]


LEGS: dict[str, Leg] = {"the emitted source": run_emitted}
