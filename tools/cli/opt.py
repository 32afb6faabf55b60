"""Run passes on linalg, a tile program or instructions, and print the result.

examples:
  ascend-opt kernel.mlir -p ascend-verify
  ascend-opt linear.mlir -p ascend-match-linalg,ascend-tile-tails
  ascend-opt tiles.py -p ascend-lower
  ascend-opt kernel.mlir -p canonicalize,cse,ascend-verify -t 'asc{api=typed}'
"""

import re
from argparse import Namespace
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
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
from ...passes import PASSES
from ...passes.verify.check import Check
from ...passes.verify.ops import check_ops
from ...passes.verify.properties import ProofPass
from ..api.limits import within_limits
from ..api.storage import module_text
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
_COMMAND = Location("ascend-opt")

Step = TypeVar("Step", bound=ArgSpecConvertible)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = new_parser("ascend-opt", __doc__)
    file_arguments(parser, optional=True)
    add = parser.add_argument
    add("-o", dest="output", metavar="OUT", type=Path, default="-", help="default: standard output")
    add("-p", "--passes", default="", help=f"{', '.join(PASSES)} or any of xDSL's, with commas")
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

    def optimise(options: Namespace, report: Report) -> None:
        SourceGuard(parser, options.file).check([options.output])
        _optimise(options, report)

    return run_command(parser, optimise, arguments)


def _optimise(options: Namespace, report: Report) -> None:
    passes = _steps(options.passes, get_all_passes() | PASSES, "pass")
    targets = [] if options.target == "mlir" else _steps(options.target, TARGETS, "target")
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
            _module_in(options.file, chunk, first_line, own) as module,
        ):
            _apply(passes, module, own)
            output = _emit(module, targets, options.print_op_generic)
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


def _module_in(
    file: Path, text: str, first_line: int, report: Report
) -> AbstractContextManager[ModuleOp]:
    if is_onnx(file):
        return imported(file, report)
    if is_python(file):
        from ..frontends.python.files import program_in

        return nullcontext(program_in(file).translate(DEFAULT_SOC))
    return nullcontext(parse_module(new_context(), name_of(file), text, report, first_line))


def _chunks(text: str) -> list[tuple[int, str]]:
    """Each part of a split file that has ops, with the number of its first line."""
    chunks: list[tuple[int, str]] = []
    line = 1
    for chunk in re.split(rf"(?m)^{_SEPARATOR}[^\S\n]*$", text):
        if has_code(chunk):
            chunks.append((line, chunk))
        line += chunk.count("\n")
    return chunks or [(1, text)]


def _steps(text: str, known: Mapping[str, Callable[[], type[Step]]], noun: str) -> list[Step]:
    steps: list[Step] = []
    with _blamed(_COMMAND, f"cannot use the {noun} '{text}'"):
        for spec in parse_pipeline(text):
            if spec.name not in known:
                fix = choose_from(spec.name, known)
                fix = fix if len(fix) < 200 else "use a name that ascend-opt --help lists"
                raise refuse(_COMMAND, PIPELINE(f"there is no {noun} '{spec.name}'", fix))
            steps.append(known[spec.name]().from_spec(spec))
    return steps


def _apply(passes: Sequence[ModulePass], module: ModuleOp, report: Report) -> None:
    context = new_context()
    for each in passes:
        if isinstance(each, Check):
            each.apply(context, module)
            continue
        report.raise_if_failed()
        with _blamed(location_of(module), f"the pass {each.name} failed"):
            if each.name in PASSES:
                each.apply(context, module)
            else:
                _apply_stock_pass(each, context, module)
        if not check_ops(module, report):
            break
    report.raise_if_failed()


def _apply_stock_pass(stock_pass: ModulePass, context: Context, module: ModuleOp) -> None:
    """xDSL's patterns match only xDSL's op classes, so the module has those while the pass runs."""
    upstream.to_stock(module)
    stock_pass.apply(context, module)
    if stock_pass.name == "linalg-fuse-multiply-add":
        from ...dialect.upstream.stock_linalg import repair_fused_maps

        repair_fused_maps(module)
    upstream.adopt(module)


def _emit(module: ModuleOp, targets: Sequence[Target], generic: bool) -> str:
    output = StringIO()
    for target in targets:
        target.emit(new_context(), module, output)
    return output.getvalue() if targets else module_text(module, generic=generic)


@contextmanager
def _blamed(location: Location, message: str) -> Generator[None]:
    """xDSL's passes and its pipeline parser fail with exceptions of any type."""
    try:
        yield
    except (CompileError, RecursionError, OverflowError):  # The last two are limits.
        raise
    except (Exception, ArgSpecParseError) as error:
        reason = str(error).strip().rpartition("\n")[2].strip() or type(error).__name__
        raise refuse(location, PIPELINE(f"{message}: {reason}", "")) from None
