"""Lower linalg, a tile program or instructions to a verified kernel, and write it as .asc source.

Its header has the bisheng line that builds it. Nothing is written if a check fails.
Over 1 MiB of constants go to OUT.data, beside the source, which reads them at run time.
With --library, any number of files become sources, a C header and a CMake target in a folder.

examples:
  ascend-compile linear.mlir -o linear.asc
  ascend-compile tiles.py --emit mlir
  ascend-compile kernel.mlir --emit program --soc Ascend950PR_9599 -o self_test.asc
  ascend-compile --library layers up=first.mlir down=second.mlir -o generated
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...dialect.diagnostics import Location, Report, refuse
from ..frontends.files import STANDARD_STREAM, write_files
from .command import (
    SourceGuard,
    kernel_arguments,
    kernel_from,
    new_parser,
    run_command,
    size_argument,
)

if TYPE_CHECKING:
    from ..api.kernel import Kernel


def _program(kernel: "Kernel", options: Namespace) -> str:
    from ..crosscheck import checking_program  # Loads NumPy, which the other forms do without.

    return checking_program(kernel, file=options.output.name, sizes=dict(options.sizes))


def _data_files(kernel: "Kernel", output: Path) -> dict[Path, bytes]:
    from ...codegen.source import data_file_of
    from ...dialect.ops import location_of

    data = data_file_of(kernel.module, output.name)
    if not data or output == Path(os.devnull):
        return {}
    if output == STANDARD_STREAM or (output.exists() and not output.is_file()):
        place = Location(location_of(kernel.module).file)
        raise refuse(place, data.has_no_place("give -o FILE.asc, which also writes FILE.asc.data"))
    return {Path(os.path.realpath(output)).with_name(data.name): data.contents()}


_FORMS: dict[str, Callable[["Kernel", Namespace], str]] = {
    "asc": lambda kernel, options: kernel.source_for(options.output.name),
    "mlir": lambda kernel, _: kernel.ir,
    "program": _program,
}


def _named_file(word: Path) -> tuple[str | None, Path]:
    """Splits `NAME=FILE`, unless the whole word is the path of a file."""
    name, equals, file = str(word).partition("=")
    is_named = equals and os.sep not in name and not os.path.exists(word)
    return (name, Path(file)) if is_named else (None, word)


def _write_library(parser: ArgumentParser, options: Namespace, report: Report) -> None:
    from ..api.library import checked_name, write_members

    if options.output == STANDARD_STREAM:
        parser.error("--library writes several files; give their folder with -o")
    if options.emit != "asc":
        parser.error(f"a library holds sources; leave out --emit {options.emit}")
    files = [*map(_named_file, [options.file, *options.more_files])]
    try:
        for name in (options.library, *(name for name, _ in files if name is not None)):
            checked_name(name)
    except ValueError as error:
        parser.error(str(error))
    members = [
        (name, kernel_from(Namespace(**vars(options) | {"file": file}), report))
        for name, file in files
    ]
    write_members(members, options.output, options.library, report)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = new_parser("ascend-compile", __doc__)
    kernel_arguments(parser)
    add = parser.add_argument
    add("more_files", metavar="MORE", type=Path, nargs="*", default=[], help="for --library")
    add(
        "--library",
        metavar="NAME",
        help="write NAME.h, NAME.cmake and a source for each FILE to the folder OUT; "
        "the form KERNEL=FILE renames a file's kernel",
    )
    add("-o", dest="output", metavar="OUT", type=Path, default="-", help="default: standard output")
    add(
        "--emit",
        choices=_FORMS,
        default="asc",
        help="asc: the kernel and its launcher (default); mlir: instruction-level IR; "
        "program: adds a main that compares with the interpreter's results",
    )
    size_argument(parser, "for the main of --emit program")

    def compile_file(options: Namespace, report: Report) -> None:
        if options.function is not None and options.emit != "program":
            parser.error("--function is for --emit program; the other forms hold every function")
        if options.sizes and options.emit != "program":
            parser.error("--size is for --emit program; the kernel itself takes every size")
        if options.library is not None:
            _write_library(parser, options, report)
            return
        if options.more_files:
            parser.error("several files make a library; give --library NAME and -o FOLDER")
        guard = SourceGuard(parser, options.file)
        guard.check([options.output])
        kernel = kernel_from(options, report)
        files = {} if options.emit == "mlir" else _data_files(kernel, options.output)
        guard.check(files)
        text = _FORMS[options.emit](kernel, options)
        report.raise_if_failed()
        write_files(files | {options.output: text.encode(errors="surrogateescape")})

    return run_command(parser, compile_file, arguments)
