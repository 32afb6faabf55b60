"""Chooses data for a kernel, and checks that every way of running it gives the same bytes."""

import numpy as np

from ...dialect.diagnostics import Report
from ...dialect.ops import location_of
from ..api import Kernel
from ..arrays import from_bytes
from .compare import cross_check
from .device import program_for, require_bisheng, run_on_device
from .tuning import Sampler

__all__ = ["check", "checking_program", "sample_arguments"]


def sample_arguments(kernel: Kernel, seed: int = 0) -> list[object]:
    """Seeded random data that fits the scale: an array or a number for each parameter."""
    case = _sampler(kernel, seed).random.case
    return [
        from_bytes(each, parameter, case.shape(parameter)) if isinstance(each, np.ndarray) else each
        for parameter, each in zip(kernel.function.parameters, case.fresh_arguments(), strict=True)
    ]


def checking_program(kernel: Kernel, seed: int = 0) -> str:
    """The source with a `main` that compares a run with the interpreter's results."""
    return program_for(kernel, _sampler(kernel, seed).random)


def check(kernel: Kernel, seed: int = 0, *, npu: bool = False) -> str:
    """Says what was compared. Raises `CompileError` on a fault or a difference."""
    if npu:
        require_bisheng(kernel)
    sampler = _sampler(kernel, seed)
    lines = cross_check(kernel, sampler)
    kernel.report.merge(sampler.report)
    if npu:
        run_on_device(kernel, sampler.random)
        lines.append("  on the device: built by bisheng, it agrees on the random data")
    return "\n".join(lines)


def _sampler(kernel: Kernel, seed: int) -> Sampler:
    report = Report(kernel.report.werror, kernel.report.sources)
    sampler = Sampler(kernel.function, seed, report)
    for problem in sampler.weaknesses():
        report.add(location_of(kernel.function.function), problem)
    report.raise_if_failed()
    kernel.report.merge(report)
    return sampler
