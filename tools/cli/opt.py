"""Run passes on linalg, a tile program or instructions, and print the result.

examples:
  ascend-opt kernel.mlir -p ascend-verify
  ascend-opt linear.mlir -p ascend-match-linalg,ascend-tile-tails
  ascend-opt tiles.py -p ascend-lower
  ascend-opt kernel.mlir -p canonicalize,cse,ascend-verify -t 'asc{api=typed}'
"""

import re
import traceback
from argparse import Namespace
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from typing import TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes
from xdsl.utils.arg_spec import ArgSpecConvertible, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError
from xdsl.utils.target import Target

from ...dialect import upstream
from ...dialect.diagnostics import (
    CompileError,
    Diagnostic,
    Kind,
    Location,
    Report,
    Severity,
    choose_from,
    collecting,
    refuse,
)
from ...dialect.ops import location_of
from ...dialect.target.hardware import DEFAULT_SOC
from ...dialect.upstream.printer import UpstreamPrinter
from ...passes import PASSES
from ...passes.verify.check import Check
from ...passes.verify.ops import check_ops
from ...passes.verify.properties import ProofPass
from ..api.limits import within_limits
from ..frontends.files import name_of, write_files
from ..frontends.mlir import has_code, is_python, new_context, parse_module, read_text
from ..frontends.onnx import imported, is_onnx
from ..universe import TARGETS
from .command import (
    SourceGuard,
    allow_unproved_argument,
    file_arguments,
    new_parser,
    run_command,
)
from .expectations import check_expectations, has_expectations

PIPELINE = Kind("pipeline", Severity.ERROR, "A pass or target is unknown, misused, or fails.")

_SEPARATOR = "// -----"
_COMMAND = "ascend-opt"

Step = TypeVar("Step", bound=ArgSpecConvertible)


def main(
    arguments: Sequence[str] | None = None,
    *,
    name: str = _COMMAND,
    dialects: Sequence[Dialect] = (),
    passes: Sequence[type[ModulePass]] = (),
) -> int:
    """Runs `ascend-opt` on `arguments`, or on the command line's, and returns the exit status.

    This is also the public driver for a compiler of your own, called `name`, that has more
    `dialects` and `passes`.
    """
    added = {each.name: (lambda type_=each: type_) for each in passes}
    if taken := sorted(added.keys() & PASSES):
        raise ValueError(f"there is a pass '{taken[0]}' already; give yours another name")
    driver = _Driver(name, dialects, added | PASSES)
    parser = new_parser(name, (__doc__ or "").replace(_COMMAND, name))
    file_arguments(parser, optional=True)
    add = parser.add_argument
    add("-o", dest="output", metavar="OUT", type=Path, default="-", help="default: standard output")
    listed = ", ".join(driver.passes)
    add("-p", "--passes", default="", help=f"{listed} or any of xDSL's, with commas")
    add("-t", "--target", default="mlir", help="mlir (the default), or asc, which verifies first")
    add("--split-input-file", action="store_true", help=f"take each part between '{_SEPARATOR}'")
    add(
        "--verify-diagnostics",
        action="store_true",
        help="compare the diagnostics with the file's expected-error comments, as mlir-opt does; "
        "if it has none, print the diagnostics with the output and exit 0",
    )
    allow_unproved_argument(parser)
    add("--print-op-generic", action="store_true", help="print ops in the generic form")
    add(
        "--print-debuginfo",
        action="store_true",
        help="print each op's location, which the next command in a pipe uses in its diagnostics",
    )

    def optimise(options: Namespace, report: Report) -> None:
        SourceGuard(parser, options.file).check([options.output])
        _optimise(driver, options, report)

    return run_command(parser, optimise, arguments)


@dataclass(frozen=True)
class _Driver:
    """A command's name, the dialects that a user has added, and its passes other than xDSL's."""

    name: str
    dialects: Sequence[Dialect]
    passes: Mapping[str, Callable[[], type[ModulePass]]]

    def steps(
        self, text: str, known: Mapping[str, Callable[[], type[Step]]], noun: str
    ) -> list[Step]:
        steps: list[Step] = []
        command = Location(self.name)
        with _blamed(command, f"cannot use the {noun} '{text}'"):
            for spec in parse_pipeline(text):
                if spec.name not in known:
                    fix = choose_from(spec.name, known)
                    fix = fix if len(fix) < 200 else f"use a name that {self.name} --help lists"
                    raise refuse(command, PIPELINE(f"there is no {noun} '{spec.name}'", fix))
                steps.append(known[spec.name]().from_spec(spec))
        return steps

    def module_in(
        self, file: Path, text: str, first_line: int, report: Report, *, is_checked: bool
    ) -> AbstractContextManager[ModuleOp]:
        """If the text `is_checked`, its comments expect diagnostics at its own lines."""
        if is_onnx(file):
            return imported(file, report)
        if is_python(file):
            from ..frontends.python.files import program_in

            return nullcontext(program_in(file).translate(DEFAULT_SOC))
        context, added = new_context(self.dialects), [each.name for each in self.dialects]
        module = parse_module(
            context,
            name_of(file),
            text,
            report,
            first_line,
            added=added,
            ignore_locations=is_checked,
        )
        return nullcontext(module)

    def apply(self, passes: Sequence[ModulePass], module: ModuleOp, report: Report) -> None:
        context = new_context(self.dialects)
        for each in passes:
            if isinstance(each, Check):
                each.apply(context, module)
                continue
            report.raise_if_failed()
            is_added = each.name in self.passes and each.name not in PASSES
            home = type(each).__module__ if is_added else ""
            with _blamed(location_of(module), f"the pass {each.name} failed", home):
                if each.name in PASSES:
                    each.apply(context, module)
                else:
                    _apply_stock_pass(each, context, module)
            if not check_ops(module, report):
                break
        report.raise_if_failed()


def _optimise(driver: _Driver, options: Namespace, report: Report) -> None:
    passes = driver.steps(options.passes, {**get_all_passes(), **driver.passes}, "pass")
    targets = [] if options.target == "mlir" else driver.steps(options.target, TARGETS, "target")
    if targets:
        passes.append(PASSES["ascend-verify"]()())
    if options.allow_unproved:
        provers = (ProofPass, PASSES["ascend-lower"]())
        passes = [replace(e, allow_unproved=True) if isinstance(e, provers) else e for e in passes]
    name, text = (
        (str(options.file), "") if is_onnx(options.file) else read_text(options.file, report)
    )
    is_checked = options.verify_diagnostics and has_expectations(text)
    outputs: list[str] = []
    produced: list[Diagnostic] = []
    for first_line, chunk in _chunks(text) if options.split_input_file else [(1, text)]:
        own, output = Report(report.werror, report.sources), ""
        with (
            suppress(CompileError),
            collecting(own),
            within_limits(Location(name)),
            driver.module_in(options.file, chunk, first_line, own, is_checked=is_checked) as module,
        ):
            driver.apply(passes, module, own)
            output = _emit(module, targets, options)
        if is_checked:
            produced += own.diagnostics
        elif options.verify_diagnostics:
            output = f"{own}{output}"
        else:
            report.merge(own)
        outputs.append(output)
    if is_checked:
        check_expectations(name, text, produced, report)
    report.raise_if_failed()
    result = f"{_SEPARATOR}\n".join(outputs)
    write_files({options.output: result.encode(errors="surrogateescape")})


def _chunks(text: str) -> list[tuple[int, str]]:
    """Each part of a split file that has ops, with the number of its first line."""
    chunks: list[tuple[int, str]] = []
    line = 1
    for chunk in re.split(rf"(?m)^{_SEPARATOR}[^\S\n]*$", text):
        if has_code(chunk):
            chunks.append((line, chunk))
        line += chunk.count("\n")
    return chunks or [(1, text)]


def _apply_stock_pass(stock_pass: ModulePass, context: Context, module: ModuleOp) -> None:
    """xDSL's patterns match only xDSL's op classes, so the module has those while the pass runs."""
    upstream.to_stock(module)
    stock_pass.apply(context, module)
    if stock_pass.name == "linalg-fuse-multiply-add":
        from ...dialect.upstream.stock_linalg import repair_fused_maps

        repair_fused_maps(module)
    upstream.adopt(module)


def _emit(module: ModuleOp, targets: Sequence[Target], options: Namespace) -> str:
    output = StringIO()
    for target in targets:
        target.emit(new_context(), module, output)
    if not targets:
        generic, located = options.print_op_generic, options.print_debuginfo
        UpstreamPrinter(output, print_generic_format=generic, print_debuginfo=located).print_op(
            module
        )
        output.write("\n")
    return output.getvalue()


@contextmanager
def _blamed(location: Location, message: str, home: str = "") -> Generator[None]:
    """Other people's passes and xDSL's pipeline parser fail with exceptions of any type.

    `home` is the module of a user's pass. A note then has the last line that ran in its package.
    """
    try:
        yield
    except (CompileError, RecursionError, OverflowError):  # The last two are limits.
        raise
    except (Exception, ArgSpecParseError) as error:
        reason = str(error).strip().rpartition("\n")[2].strip() or type(error).__name__
        package, note = home.partition(".")[0], ""
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__", "?").partition(".")[0] == package:
                note = f"the {type(error).__name__} comes from {frame.f_code.co_filename}:{line}"
        raise refuse(location, PIPELINE(f"{message}: {reason}", "", note=note)) from None
