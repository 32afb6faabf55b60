"""What all commands share: options, the printing of diagnostics, and exit statuses."""

import os
import sys
from argparse import (
    Action,
    ArgumentError,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, cast

from ...dialect import faults
from ...dialect.diagnostics import CompileError, Location, Report, choose_from, collecting
from ...dialect.target.hardware import DEFAULT_SOC
from ...dialect.target.instruction import Api
from ...dialect.target.quant import Scales
from ..frontends.files import FILE_ERROR, STANDARD_STREAM
from ..frontends.onnx import data_files_of

if TYPE_CHECKING:
    from ..api.kernel import Kernel

_STATUSES = "exit status: 0 if all is well, 1 for a fault in the program or its data, 2 for misuse"


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version  # Slow to load.

        print(f"{parser.prog} (xdsl-ascend) {version('xdsl-ascend')}")
        parser.exit()


class _Parser(ArgumentParser):
    # No public hook sees both the values of options and the names of subcommands.
    def _check_value(self, action: Action, value: str) -> None:
        if action.choices is not None and value not in action.choices:
            advice = choose_from(value, action.choices)
            raise ArgumentError(action, f"cannot be {value!r}; {advice}")


def new_parser(name: str, description: str | None) -> ArgumentParser:
    parser = _Parser(
        name,
        description=description,
        epilog=_STATUSES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser


def file_arguments(
    parser: ArgumentParser, *, optional: bool = False, takes_asc: bool = False
) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        type=Path,
        nargs="?" if optional else None,
        default=STANDARD_STREAM,
        help="MLIR text (linalg, tile ops or instructions; - is standard input), an .onnx "
        "model, or a .py file with one @xa.kernel tile program, which is run to find it"
        + ("; or a .asc program" if takes_asc else ""),
    )
    werror_argument(parser)


def werror_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--werror", action="store_true", help="treat warnings as errors")


def kernel_arguments(parser: ArgumentParser, *, takes_asc: bool = False) -> None:
    """Adds FILE, and the options that `kernel_from` reads."""
    api_of_asc = ". A .asc program may use every generation, unless you give --api portable"
    file_arguments(parser, takes_asc=takes_asc)
    parser.add_argument(
        "--function", metavar="NAME", help="the function to use, if the file has several"
    )
    scales_argument(parser)
    parser.add_argument(
        "--schedule",
        type=_schedule,
        metavar="NAME=VALUE,...",
        help="pin parts of each matmul's schedule, such as tile=128x256,k_l1=512,order=bands",
    )
    parser.add_argument(
        "--tune", action="store_true", help="search more schedules, with the timing model"
    )
    parser.add_argument(
        "--api",
        choices=[each.value for each in Api],
        help="the generation of the C API to write (default: portable, which every CANN release "
        f"from 9.1.0 has){api_of_asc if takes_asc else ''}",
    )
    allow_unproved_argument(parser)
    parser.add_argument(
        "--soc",
        metavar="NAME",
        help=f"the Ascend 950 part (default: the module's ascend.soc, else {DEFAULT_SOC.name})",
    )


def allow_unproved_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-unproved",
        action="store_true",
        help="accept a kernel that is neither proved nor shown to be faulty; "
        "the header of its source lists what is unproved",
    )


def scales_argument(parser: ArgumentParser, default: Scales = Scales.EXACT) -> None:
    parser.add_argument(
        "--scales",
        choices=[each.value for each in Scales],
        default=default.value,
        help="how to treat a scale that does not fit 10 mantissa bits (default: %(default)s)",
    )


def size_argument(parser: ArgumentParser, use: str) -> None:
    parser.add_argument(
        "--size",
        dest="sizes",
        metavar="NAME=N",
        type=_size,
        action="extend",
        nargs="+",
        default=[],
        help=f"a dynamic size or an integer argument, {use}",
    )


def _size(text: str) -> tuple[str, int | list[int]]:
    name, _, numbers = text.partition("=")
    try:
        return name, list(map(int, numbers.split(","))) if "," in numbers else int(numbers)
    except ValueError:
        advice = "" if "=" in text else "; give a file before --size"
        raise ArgumentTypeError(f"expected NAME=INTEGER, got {text!r}{advice}") from None


def _schedule(text: str) -> object:
    from ...dialect.schedule import Schedule

    try:
        return Schedule.parse(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def kernel_from(options: Namespace, report: Report) -> "Kernel":
    """The verified kernel. Its warnings, and those of its runs, go to `report`."""
    # These load xDSL, which --help and a .asc program do without.
    from ..api.compile import compile_text
    from ..api.options import Options

    chosen = Options.checked(
        options.scales,
        options.soc,
        options.api or Api.PORTABLE,
        options.schedule,
        options.tune,
        options.allow_unproved,
    )
    kernel = compile_text(options.file, chosen, report)
    return kernel if options.function is None else kernel.select(options.function.removeprefix("@"))


class SourceGuard:
    """Refuses outputs that would replace an input file, or the files that hold its weights."""

    def __init__(self, parser: ArgumentParser, source: Path) -> None:
        self._parser, self._source = parser, source

    @cached_property
    def _weights(self) -> set[str]:
        """Finding them means parsing a model, so it waits for an output that exists already."""
        return {os.path.realpath(each) for each in data_files_of(self._source)}

    def check(self, outputs: Iterable[Path]) -> None:
        for output in (each for each in outputs if each != STANDARD_STREAM):
            if (path := os.path.realpath(output)) == os.path.realpath(self._source):
                self._parser.error(f"the output {output} would replace the input itself")
            if os.path.isfile(path) and path in self._weights:
                self._parser.error(f"the output {output} would replace the input's weights")


def run_command(
    parser: ArgumentParser,
    action: Callable[[Namespace, Report], int | None],
    arguments: Sequence[str] | None = None,
) -> int:
    """Calls `action(options, report)`, prints the report, and returns the exit status.

    The status is 1 if the action raises `CompileError`, reports an error or returns other than 0.
    """
    # The model wants one BLAS thread. NumPy reads this as it loads, and then starts no others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = parser.parse_args(arguments)
    if cast(object, sys.stdout) is None:
        parser.error("standard output is closed")
    report = Report(werror=options.werror)
    status = None
    try:
        with collecting(report):
            status = action(options, report)
        sys.stdout.flush()
    except CompileError as error:
        report.merge(error.report)
    except MemoryError:
        problem = faults.LIMIT("there is not enough memory", "use smaller arrays")
        report.add(Location(parser.prog), problem)
    except (KeyboardInterrupt, BrokenPipeError):
        # What was found so far may be why the program never ended.
        sys.stderr.write(str(report))
        raise
    except OSError as error:
        report.add(Location(str(error.filename or parser.prog)), FILE_ERROR(str(error), ""))
        # Python flushes standard output once more when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    sys.stderr.write(str(report))
    return int(bool(status) or report.failed)
