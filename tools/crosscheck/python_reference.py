"""Runs a Python kernel's function as plain Python, in place of evaluating its translation."""

import io
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

from ...dialect.diagnostics import CompileError, Location, Report
from ...dialect.target.quant import Scales
from ...interpreter.reference.enclosures import Enclosure
from ..frontends.python.program import TileProgram
from .emitted_reference import RUN_FAILED


def evaluate_function(
    program: TileProgram, arguments: Sequence[Any], scales: Scales, report: Report
) -> dict[int, Enclosure]:
    """Each array afterwards, by position: also one that the translation never writes."""
    try:
        with redirect_stdout(io.StringIO()):
            return program.bounds(arguments, scales)
    except Exception as error:
        file, first = program.location[:2]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [first, *(each.lineno or first for each in frames if each.filename == file)]
        problem = RUN_FAILED(
            f"run as plain Python, this raises {type(error).__name__}: {error}",
            "call the function on NumPy arrays, to look into it",
        )
        report.add(Location(file, lines[-1]), problem)
        raise CompileError(report) from error
