"""The self-checking program, and running it on a device."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...codegen.program import Expected, build_command, program_source
from ...dialect.diagnostics import Kind, Severity, refuse
from ...dialect.ops import location_of
from ..api import Kernel
from .emitted_leg import RUN_FAILED
from .tuning import Trial
from .values import numbers_of

NO_BISHENG = Kind("no-bisheng", Severity.ERROR, "A run on a device needs the vendor's compiler.")

_BUILD = build_command("check.asc", "check")


def program_for(kernel: Kernel, trial: Trial, file: str = "") -> str:
    case, expected = trial.case, dict[int, Expected]()
    for index, data in (case.prepared(kernel.function) | trial.results).items():
        parameter = kernel.function.parameters[index]
        element = parameter.element
        codes = np.arange(256, dtype=np.uint8)
        values: list[float] = (
            numbers_of(codes, element).tolist() if element.is_float and element.bits == 8 else []
        )
        expected[index] = Expected(data.tobytes(), element, case.shape(parameter), values)
    arguments = [*case.arguments, *case.sizes.values()]
    source = kernel.source_for(file) if file else kernel.source
    return program_source(source, kernel.function, arguments, expected, file)


def require_bisheng(kernel: Kernel) -> None:
    if shutil.which(_BUILD[0]) is None:
        problem = NO_BISHENG(
            "--npu needs bisheng, which is not on PATH",
            "source set_env.sh of the CANN toolkit, or leave --npu out",
        )
        raise refuse(location_of(kernel.function.function), problem)


def run_on_device(kernel: Kernel, trial: Trial) -> None:
    """Builds and runs the self-checking program, whose output passes through."""
    with TemporaryDirectory(prefix="ascend-check-") as folder:
        Path(folder, "check.asc").write_text(program_for(kernel, trial), encoding="utf-8")
        for step, command in (("bisheng", _BUILD), ("the program on the device", ["./check"])):
            try:
                status = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL).returncode
                failure = status and f"ended with status {status}"
            except OSError as error:
                failure = f"did not start: {error.strerror}"
            if failure:
                fix = "ascend-compile --emit program writes such a program, to look into"
                problem = RUN_FAILED(f"{step} {failure}", fix)
                raise refuse(location_of(kernel.function.function), problem)
