"""From the `torch` dialect, which IREE's importers of ONNX and PyTorch write, to linalg."""

import re
import subprocess
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Literal

from ...dialect.diagnostics import Kind, Location, Severity, refuse
from ...interpreter.workspace import run_tool

MISSING_EXTRA = Kind("missing-extra", Severity.ERROR, "The input needs an optional dependency.")
NOT_IMPORTED = Kind(
    "not-imported", Severity.ERROR, "IREE cannot turn an op of a model into linalg."
)

Source = Literal["onnx", "torch"]

_TO_TORCH: dict[Source, str] = {
    "onnx": "--torch-onnx-to-torch-backend-pipeline",
    "torch": "--torchdynamo-export-to-torch-backend-pipeline",
}
_TO_LINALG = ("--torch-backend-to-linalg-on-tensors-backend-pipeline", "--symbol-dce")
_MAX_SECONDS = 120
"""Some input sends IREE into an endless loop. Large weights never reach it."""
_ERROR = re.compile(r"^.*?error: (?:loc\(.*?\): )?(.*)", re.MULTILINE)


def require_extra(source: Source, location: Location) -> None:
    """Raises `CompileError`, with the install line, unless the extra of that name is installed."""
    if not all(find_spec(each) for each in (source, "iree", "iree.compiler")):
        fix = f'in a clone of xdsl-ascend, run: pip install ".[{source}]"'
        raise refuse(location, MISSING_EXTRA(f"this input needs the extra '{source}'", fix))


def linalg_of(
    module: object, source: Source, locate: Callable[[str], Location] | None = None
) -> str:
    """The linalg text of an importer's module, or of its text. Raises `CompileError`.

    With `locate`, which finds the place that a line of IREE's names, each op is followed by its
    `loc(...)`. IREE runs in a process of its own, because it crashes on some input.
    """
    location = Location(f"<{source}>")
    require_extra(source, location)
    find_tool = import_module("iree.compiler.tools.binaries").find_tool
    printing = ("--mlir-print-debuginfo",) if locate else ()
    command = [find_tool("iree-opt"), _TO_TORCH[source], *_TO_LINALG, *printing]
    command.append("--mlir-print-op-on-diagnostic=false")
    try:
        done = run_tool(command, str(module).encode(), timeout=_MAX_SECONDS)
    except subprocess.TimeoutExpired:
        message = f"IREE has not lowered this to linalg after {_MAX_SECONDS} seconds"
        raise refuse(location, NOT_IMPORTED(message, "compile the model in parts")) from None
    if done.returncode == 0:
        return done.stdout.decode(errors="replace")
    reason, line = f"it crashed with status {done.returncode}", ""
    if error := _ERROR.search(done.stderr.decode(errors="replace")):
        reason, line = error[1][:300], error[0]
    if reason.startswith("failed to legalize"):
        reason = "it lacks the op, or these attributes or types of it"
    location = locate(line) if locate else location
    raise refuse(
        location,
        NOT_IMPORTED(
            f"IREE cannot lower this to linalg: {reason}",
            "replace the op, or run it outside the compiled model",
        ),
    )
