"""`ascend-run --show`: its options, and the printing and saving of snapshots."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ...dialect.diagnostics import CompileError, Location, Report
from ..frontends.files import name_of, write_files

if TYPE_CHECKING:
    from ...interpreter.machine.inspection import Inspector
    from ...interpreter.machine.snapshots import Snapshot


def show_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("to look inside a running kernel").add_argument
    add(
        "--show",
        metavar="[FILE:]LINE[:NAME]",
        type=_place,
        action="append",
        default=[],
        help="after the call at this line, show the matrix that it wrote; NAME is a buffer, a "
        "register, or 'registers' for all of those",
    )
    add("--block", metavar="N", type=int, help="the block to look at (default: 0)")
    add(
        "--visit", metavar="N", type=int, help="which time at the line: 0 (default), or -1 the last"
    )
    add(
        "--save",
        metavar="OUT.npy",
        type=Path,
        action="append",
        default=[],
        help="write the matrix of each --show; unwritten elements become NaN",
    )


def _place(text: str) -> tuple[str | None, int, str | None]:
    if not (match := re.fullmatch(r"(?:(.+?):)??(\d{1,9})(?::%?([^:]+))?", text)):
        raise ArgumentTypeError(f"expected LINE, LINE:NAME or FILE:LINE:NAME, got {text!r}")
    return match[1], int(match[2]), match[3]


@contextmanager
def showing(
    parser: ArgumentParser, options: Namespace, report: Report
) -> Generator["Inspector | None"]:
    """Gives the inspector for a run, and shows what it saw, even if the run then faults."""
    if not options.show:
        if options.save or options.block is not None or options.visit is not None:
            parser.error("--block, --visit and --save go with --show")
        yield None
        return
    from ...interpreter.machine.inspection import Inspector, Watch

    if options.save and len(options.save) != len(options.show):
        parser.error("give one --save for each --show")
    if (block := options.block or 0) < 0:
        parser.error("--block counts from 0")
    watches = [
        Watch(Location(file or name_of(options.file), line), name, block, options.visit or 0)
        for file, line, name in options.show
    ]
    inspector = Inspector(watches)
    try:
        yield inspector
    except CompileError:
        _show(inspector, options.save, report)
        raise
    _show(inspector, options.save, report)


def _show(inspector: "Inspector", paths: list[Path], report: Report) -> None:
    from ...interpreter.machine.inspection import NOTHING_TO_SHOW

    if inspector.blocks == 0 and report.failed:
        return
    for index, watch in enumerate(inspector.watches):
        if problem := inspector.problem(watch):
            report.add(watch.location, problem)
            continue
        (snapshot,) = watch.snapshots
        title, _, body = str(snapshot).partition("\n")
        print(f"{title} (of 0 to {watch.visits - 1})\n{body}")
        if paths and snapshot.tiles:
            _save(snapshot, paths[index])
        elif paths:
            problem = NOTHING_TO_SHOW("there is no matrix to save", "name a buffer: LINE:NAME")
            report.add(watch.location, problem)


def _save(snapshot: "Snapshot", path: Path) -> None:
    import numpy as np

    from .array_files import array_contents

    for index, tile in enumerate(snapshot.tiles):
        values, mask = np.asarray(tile.values), np.ma.getmaskarray(tile.values)
        if mask.any():
            values = np.where(mask, np.float16(np.nan), values)
        own = path.with_stem(f"{path.stem}.{index}") if len(snapshot.tiles) > 1 else path
        write_files({own: array_contents(own, values)})
