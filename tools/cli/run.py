"""Run a kernel (.mlir, .onnx, .py) or a program (.asc) on the simulator, with all checks.

A .asc file is built by the host's C++ compiler, and its host code runs as any program does.

examples:
  ascend-run kernel.mlir                            seeded random data; shows the results
  ascend-run kernel.mlir -i a.npy b.bin 0.5 -o out.npy
  ascend-run kernel.mlir --profile --timeline pipes.svg     an estimate of its time; needs no data
  ascend-run kernel.py --show 21:acc --visit -1     a tile, after the last time at line 21
  ascend-run sample.asc -DSCENARIO=2 -I include -- input.bin
  ascend-run kernel.asc host.cpp                    a program of several files
  ascend-run kernel.asc -i a.npy 64 -o c.npy:64x32 --blocks 2     a kernel with no main
  ascend-run sample.asc --api portable              refuses calls that some CANN release lacks
"""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from ...dialect.diagnostics import Report, choose_from, decode
from ...dialect.target.hardware import DEFAULT_SOC, SOCS, canonical_part
from ...dialect.target.instruction import Api
from ..frontends.files import read_bytes, require_text, write_files
from .command import (
    SourceGuard,
    kernel_arguments,
    kernel_from,
    new_parser,
    run_command,
    size_argument,
)
from .show import show_arguments, showing


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    parser = _parser()

    def run(options: Namespace, report: Report) -> int | None:
        pictures = [each for each in (options.trace, options.timeline, *options.save) if each]
        sources = [options.file, *options.more_sources]
        is_program = any(each.suffix.lower() == ".asc" for each in sources)
        files = [*(_output_paths(options.outputs) if is_program else options.outputs), *pictures]
        for each in sources:
            SourceGuard(parser, each).check(files)
        for each in options.inputs:
            SourceGuard(parser, Path(each)).check(pictures)
        if len({each.absolute() for each in files}) < len(files):
            parser.error("the outputs name one file twice")
        if is_program:
            return _run_program(parser, options, words[end + 1 :], report)
        if options.defines or options.includes or words[end:]:
            parser.error("-D, -I and -- are for a .asc program")
        if options.more_sources or options.kernel or options.blocks is not None:
            parser.error("several files, --kernel and --blocks are for a .asc program")
        return _run_kernel(parser, options, report)

    return run_command(parser, run, words[:end])


def _output_paths(outputs: Sequence[Path]) -> list[Path]:
    if not outputs:
        return []
    from .entry_files import Word

    return [Path(Word.parse(str(each)).value) for each in outputs]


def _parser() -> ArgumentParser:
    parser = new_parser("ascend-run", __doc__)
    kernel_arguments(parser, takes_asc=True)
    parser.add_argument(
        "more_sources",
        metavar="MORE",
        type=Path,
        nargs="*",
        help="the other .asc and C++ files of a program",
    )
    add = parser.add_argument_group("for a kernel").add_argument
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
        help="one for each result, then each written argument: .npy, or raw bytes "
        "(default: show a short view). For a .asc kernel, add the shape: OUT.npy:64x32[xf16]",
    )
    add = parser.add_argument_group(
        "for a .asc program", "What follows -- is passed to the program."
    ).add_argument
    add("-D", dest="defines", metavar="NAME[=VALUE]", action="append", default=[], help="a macro")
    add("-I", dest="includes", metavar="DIR", action="append", default=[], help="a header folder")
    add("--kernel", metavar="NAME[<ARGS>]", help="the kernel to call with -i and -o, not main")
    add("--blocks", metavar="N", type=int, help="the blocks to launch it on (default: 1)")
    add = parser.add_argument_group(
        "for an estimate of the time", "With no -i and no -o, a kernel in IR is not run."
    ).add_argument
    add("--profile", action="store_true", help="show the time, the busy pipes and the bottleneck")
    add("--trace", metavar="OUT.json", type=Path, help="write a trace that Perfetto opens")
    add("--timeline", metavar="OUT.svg", type=_svg_path, help="draw the pipes over time")
    size_argument(parser, "in place of -i; an estimate also takes a list such as counts=3,0,5")
    show_arguments(parser)
    return parser


def _svg_path(text: str) -> Path:
    if (path := Path(text)).suffix.lower() != ".svg":
        raise ArgumentTypeError(f"the picture is SVG, so its name must end in .svg, got {text!r}")
    return path


def _wants_estimate(options: Namespace) -> bool:
    return bool(options.profile or options.trace or options.timeline)


def _run_program(
    parser: ArgumentParser, options: Namespace, arguments: Sequence[str], report: Report
) -> int:
    from ...interpreter.host import MAX_SOURCE_BYTES, run_program
    from ...interpreter.host.entry import Entry
    from ...interpreter.timing import Chip, Profile, Recording

    if options.sizes:
        parser.error("--size is for a kernel in IR; give a .asc kernel its arguments with -i")
    if options.function is not None:
        parser.error("--function is for IR; name the kernel of a .asc program with --kernel")
    if options.schedule or options.tune:
        parser.error("--schedule and --tune are for linalg; a .asc program has its own loops")
    part = canonical_part(options.soc or DEFAULT_SOC.name)
    if part not in SOCS:
        parser.error(f"'{part}' is not an Ascend 950 part; {choose_from(part, SOCS)}")
    if "" in (*options.defines, *options.includes):
        parser.error("-D and -I cannot be empty")
    # The C++ compiler would not say so plainly why a file cannot be read.
    for each in options.file, *options.more_sources:
        require_text(str(each), decode(read_bytes(each, MAX_SOURCE_BYTES)))
    files = entry = None
    if options.inputs or options.outputs or options.kernel or options.blocks is not None:
        from .entry_files import EntryFiles

        if arguments:
            parser.error("what follows -- is for main, which is not run with -i, -o or --kernel")
        files = EntryFiles(options.inputs, [*map(str, options.outputs)])
        entry = Entry(options.kernel, options.blocks, files.arguments)
    words = [f"-D{each}" for each in options.defines] + [f"-I{each}" for each in options.includes]
    recordings: list[Recording] | None = [] if _wants_estimate(options) else None
    with showing(parser, options, report) as inspector:
        status = run_program(
            options.file,
            report,
            more_sources=options.more_sources,
            options=words,
            arguments=arguments,
            soc=SOCS[part],
            recordings=recordings,
            portable=options.api == Api.PORTABLE.value,
            inspector=inspector,
            entry=entry,
        )
    results = files.contents() if files and status == 0 and not report.failed else {}
    # A program that only dislikes its results has still launched kernels that can be timed.
    if recordings is not None and not report.failed:
        from ..profile.report import show_profiles

        show_profiles([Profile(Chip(each)) for each in recordings], options, results)
    else:
        write_files(results)
    return status


def _run_kernel(parser: ArgumentParser, options: Namespace, report: Report) -> None:
    from .file_run import run_on_files

    runs = options.inputs or options.outputs or options.show or not _wants_estimate(options)
    if options.inputs and options.sizes:
        parser.error("the sizes come from the inputs; leave out --size, or -i")
    kernel = kernel_from(options, report)
    with showing(parser, options, report) as inspector:
        data = options.inputs, options.outputs, dict(options.sizes)
        given, results = run_on_files(kernel, *data, inspector) if runs else ([], {})
    if _wants_estimate(options):
        from ..profile.report import show_profiles, sizes_in

        sizes = sizes_in(kernel.function, given) if runs else dict(options.sizes)
        show_profiles([kernel.profile(**sizes)], options, results, kernel.schedule)
    else:
        write_files(results)
