"""What needs the vendor's compiler: building the kernel, and checking it on a device."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...codegen.program import SUCCESS, Expected, program_source
from ...codegen.source import COMPILER, build_command
from ...dialect.diagnostics import Kind, Severity, refuse
from ...dialect.ops import location_of
from ...interpreter.workspace import run_tool, workspace
from ..api.kernel import Kernel
from .emitted_reference import RUN_FAILED, write_data_files
from .sampling import Trial
from .values import numbers_of

NO_BISHENG = Kind("no-bisheng", Severity.ERROR, "A run on a device needs the vendor's compiler.")

_LINES_SHOWN = 20
_PROGRAM = ("./check",)


def program_for(kernel: Kernel, trial: Trial, file: str = "") -> str:
    case, expected = trial.case, dict[int, Expected]()
    for index, data in (case.prepared(kernel.function) | trial.results).items():
        parameter = kernel.function.parameters[index]
        element = parameter.element
        codes = np.arange(256, dtype=np.uint8)
        values: list[float] = (
            numbers_of(codes, element).tolist() if element.is_float and element.bits == 8 else []
        )
        shape = case.shape(parameter)
        # The gaps of a strided array are compared too: the kernel must leave them alone.
        shape = (parameter.span(shape),) if parameter.strides else shape
        expected[index] = Expected(data.tobytes(), element, shape, values)
    arguments = [*case.arguments, *case.sizes.values()]
    source = kernel.source_for(file) if file else kernel.source
    return program_source(source, kernel.function, arguments, expected, file)


def require_bisheng(kernel: Kernel) -> None:
    if shutil.which(COMPILER) is None:
        problem = NO_BISHENG(
            "--npu needs bisheng, which is not on PATH",
            "source set_env.sh of the CANN toolkit, or leave --npu out",
        )
        raise refuse(location_of(kernel.function.function), problem)


def build_with_bisheng(kernel: Kernel) -> str | None:
    """Compiles the kernel, which needs no device. Gives the summary's line, if bisheng is there."""
    if shutil.which(COMPILER) is None:
        return None
    fix = (
        f"for --api {kernel.api}, use {kernel.api.toolkits}; "
        "to see the source and the command that builds it, run ascend-compile"
    )
    steps = {COMPILER: build_command("kernel.asc", "kernel.o", "-c")}
    _run_steps(kernel, "kernel.asc", kernel.source, steps, fix, quiet=True)
    return f"  {COMPILER} compiles the emitted source"


def run_on_device(kernel: Kernel, trial: Trial) -> None:
    """Builds and runs the self-checking program, whose output passes through."""
    steps = {COMPILER: build_command("check.asc", "check"), "the program on the device": _PROGRAM}
    command = [
        *("ascend-compile", location_of(kernel.module).file, "--function", kernel.function.name),
        *("--soc", kernel.function.soc.name, "--scales", kernel.scales.value, "--api", kernel.api),
        *("--emit", "program", "-o", "check.asc"),
    ]
    fix = f"to look into such a program, run {shlex.join(command)}"
    _run_steps(kernel, "check.asc", program_for(kernel, trial), steps, fix)


def _run_steps(
    kernel: Kernel,
    file: str,
    text: str,
    steps: Mapping[str, Sequence[str]],
    fix: str,
    *,
    quiet: bool = False,
) -> None:
    """Runs commands beside a source file. A `quiet` one shows its output only in its error."""
    with workspace() as scratch:
        (scratch.folder / file).write_text(text, encoding="utf-8")
        write_data_files(kernel, scratch.folder)
        for step, command in steps.items():
            if failure := _failure(command, scratch.folder, quiet):
                problem = RUN_FAILED(f"{step} {failure}", fix)
                raise refuse(location_of(kernel.function.function), problem)


def _failure(command: Sequence[str], folder: Path, quiet: bool) -> str | None:
    try:
        done = run_tool(command, cwd=folder, stderr=subprocess.STDOUT if quiet else None)
    except OSError as error:
        return f"did not start: {error.strerror}"
    output = done.stdout.decode(errors="replace")
    if not quiet:
        sys.stdout.write(output)
        sys.stdout.flush()
    if done.returncode:
        said = output.splitlines()[:_LINES_SHOWN] if quiet else []
        return "\n    ".join([f"ended with status {done.returncode}", *said])
    if command == _PROGRAM and SUCCESS not in output.splitlines():
        return f"ended with status 0, but did not print {SUCCESS}"
    return None
