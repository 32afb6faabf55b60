"""Run a kernel (.mlir) or a whole program (.asc) on the model of the core, with all checks on.

A .asc file is built by the host's C++ compiler, and its host code runs as any program does.

examples:
  ascend-run kernel.mlir                            seeded random data; shows the results
  ascend-run kernel.mlir -i a.npy b.bin 0.5 -o out.npy
  ascend-run sample.asc -DSCENARIO=2 -I include -- input.bin
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from ...dialect.diagnostics import Report
from ..command import kernel_arguments, kernel_from, new_parser, protect_source, run_command
from ..files import read_bytes

_MAX_PROGRAM_BYTES = 1 << 30


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    parser = _parser()

    def run(options: Namespace, report: Report) -> int | None:
        if options.file.suffix.lower() == ".asc":
            return _run_program(parser, options, words[end + 1 :], report)
        if options.defines or options.includes or words[end:]:
            parser.error("-D, -I and -- are for a .asc program")
        return _run_kernel(parser, options, report)

    return run_command(parser, run, words[:end])


def _parser() -> ArgumentParser:
    parser = new_parser("ascend-run", __doc__)
    kernel_arguments(parser)
    add = parser.add_argument_group("for a kernel in IR").add_argument
    add(
        "-i",
        dest="inputs",
        metavar="IN",
        action="extend",
        nargs="+",
        default=[],
        help="one for each input in argument order, or for every argument: .npy, raw bytes, or a "
        "scalar's number (default: seeded random data)",
    )
    add(
        "-o",
        dest="outputs",
        metavar="OUT",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        help="one for each written argument: .npy, or raw bytes (default: show a short view)",
    )
    add = parser.add_argument_group(
        "for a .asc program", "What follows -- is passed to the program."
    ).add_argument
    add("-D", dest="defines", metavar="NAME[=VALUE]", action="append", default=[], help="a macro")
    add("-I", dest="includes", metavar="DIR", action="append", default=[], help="a header folder")
    return parser


def _run_program(
    parser: ArgumentParser, options: Namespace, arguments: Sequence[str], report: Report
) -> int:
    from ...interpreter.host import run_program

    if options.inputs or options.outputs or options.soc:
        parser.error("-i, -o and --soc are for a kernel in IR; a .asc program has its own main")
    if "" in (*options.defines, *options.includes):
        parser.error("-D and -I cannot be empty")
    read_bytes(options.file, _MAX_PROGRAM_BYTES)  # Says plainly why a file cannot be read.
    words = [f"-D{each}" for each in options.defines] + [f"-I{each}" for each in options.includes]
    return run_program(options.file, report, options=words, arguments=arguments)


def _run_kernel(parser: ArgumentParser, options: Namespace, report: Report) -> None:
    from ..file_run import run_on_files

    outputs: list[Path] = options.outputs
    protect_source(parser, options.file, outputs)
    if len({each.absolute() for each in outputs}) < len(outputs):
        parser.error("-o names one file twice")
    run_on_files(kernel_from(options, report), options.inputs, outputs)
