"""Chooses data for a kernel, and checks that every way of running it gives the same bytes."""

from collections.abc import Mapping

from ...dialect.diagnostics import collecting
from ...dialect.interface import Origin
from ...dialect.ops import location_of
from ...interpreter.blas import one_blas_thread
from ...interpreter.progress import showing_progress, stage
from ..api.kernel import Kernel
from .cases import pins_for
from .roles import Roles
from .sampling import Sampler
from .source import linalg_source

__all__ = ["check", "checking_program", "sample_arguments"]


def sample_arguments(
    kernel: Kernel, seed: int = 0, *, sizes: Mapping[str, object] | None = None
) -> list[object]:
    """Seeded random data that fits the scale: an array or a number for each own argument."""
    case = _sampler(kernel, seed, sizes).random.case
    return [case.given(each) for each in kernel.function.parameters_from(Origin.OWN)]


def checking_program(
    kernel: Kernel, seed: int = 0, file: str = "", *, sizes: Mapping[str, object] | None = None
) -> str:
    """The source with a `main` that compares a run with the interpreter's results."""
    from .device import program_for

    return program_for(kernel, _sampler(kernel, seed, sizes).random, file)


def check(
    kernel: Kernel, seed: int = 0, *, sizes: Mapping[str, object] | None = None, npu: bool = False
) -> str:
    """Cross-checks a kernel, and says what was compared. Raises `CompileError` on a failure.

    `sizes` gives dynamic sizes and integer arguments by name. The check chooses the rest.
    """
    # These load the host's toolchain and the plain evaluators, which sampling does without.
    from .compare import cross_check
    from .device import build_with_bisheng, require_bisheng, run_on_device

    if npu:
        require_bisheng(kernel)
    with showing_progress():
        with stage("choosing data"):
            sampler = _sampler(kernel, seed, sizes)
        lines = cross_check(kernel, sampler)
    kernel.conclude(sampler.report)
    if npu:
        run_on_device(kernel, sampler.random)
        lines.append("  on the device: built by bisheng, it agrees on the random data")
    elif built := build_with_bisheng(kernel):
        lines.append(built)
    return "\n".join(lines)


@one_blas_thread()
def _sampler(kernel: Kernel, seed: int, sizes: Mapping[str, object] | None) -> Sampler:
    report = kernel.new_report()
    with collecting(report):
        chosen = pins_for(kernel.function, sizes or {})
        source = linalg_source(kernel)
        roles = Roles(kernel.function, source, takes_any_scale=kernel.original is not None)
        sampler = Sampler(kernel.function, roles, seed, report, source, chosen)
    for problem in sampler.weaknesses():
        report.add(location_of(kernel.function.function), problem)
    kernel.conclude(report)
    return sampler
