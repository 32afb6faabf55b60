"""Lower linalg, a tile program or instructions to a verified kernel, and write it as .asc source.

Its header has the bisheng line that builds it. Nothing is written if a check fails.

examples:
  ascend-compile linear.mlir -o linear.asc
  ascend-compile tiles.py --emit mlir
  ascend-compile kernel.mlir --emit program --soc Ascend950PR_9599 -o self_test.asc
"""

from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...dialect.diagnostics import Report
from ..frontends.files import write_files
from .command import kernel_arguments, kernel_from, new_parser, protect_source, run_command

if TYPE_CHECKING:
    from ..api.kernel import Kernel


def _program(kernel: "Kernel", file: str) -> str:
    from ..crosscheck import checking_program  # Loads NumPy, which the other forms do without.

    return checking_program(kernel, file=file)


_FORMS: dict[str, Callable[["Kernel", str], str]] = {
    "asc": lambda kernel, file: kernel.source_for(file),
    "mlir": lambda kernel, _: kernel.ir,
    "program": _program,
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = new_parser("ascend-compile", __doc__)
    kernel_arguments(parser)
    add = parser.add_argument
    add("-o", dest="output", metavar="OUT", type=Path, default="-", help="default: standard output")
    add(
        "--emit",
        choices=_FORMS,
        default="asc",
        help="asc: the kernel and its launcher (default); mlir: instruction-level IR; "
        "program: adds a main that compares with the interpreter's results",
    )

    def compile_file(options: Namespace, report: Report) -> None:
        protect_source(parser, options.file, [options.output])
        text = _FORMS[options.emit](kernel_from(options, report), options.output.name)
        report.raise_if_failed()
        write_files({options.output: text.encode(errors="surrogateescape")})

    return run_command(parser, compile_file, arguments)
