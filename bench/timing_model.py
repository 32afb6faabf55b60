"""Estimate published runs: python bench/timing_model.py FILE.csv [--fit]

Each row of a known type with a result in GM is built as a kernel with the row's schedule. Standard
output has `id microseconds` for each. Standard error names each row that is skipped, and has
the errors where the file has times.
"""

import argparse
import csv
import io
import logging
import math
import sys
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import alternatives, decode
from xdsl_ascend.dialect.kernel import KernelFunction
from xdsl_ascend.dialect.schedule import MAX_BUFFERS
from xdsl_ascend.dialect.target.hardware import SOCS, Soc, canonical_part, ceil_div, round_up
from xdsl_ascend.dialect.target.rates import FITTED, Fitted
from xdsl_ascend.interpreter.timing import Chip, Profile
from xdsl_ascend.interpreter.timing.from_ir import record

Row = dict[str, str]

NEEDED = ("id", "m", "n", "k", "in_dtype")
SCORED_GRADES = ("A", "B", "")
PARTS = {
    "950PR": ("950PR_9589", "950PR_9579", "950PR_9599"),
    "950DT": ("950DT_9581", "950DT_9571", "950DT_9591"),
}
"""What stands for a family: its parts of 32, 28 and 36 cores with the fastest memory."""
FITTED_TYPES = ("f16", "bf16")
"""The constants are fitted to dense runs of these types only."""
OPERANDS: dict[str, dict[str, Any]] = {
    **{each: {"a": each} for each in FITTED_TYPES},
    "mxfp8": {"a": "e4m3", "mx": True},
    "mxfp4": {"a": "e2m1", "mx": True},
    "w8a8": {"a": "i8", "scale": "column", "row_scale": True},
}
"""The options of `xa.matmul` for each `in_dtype`."""
ORDERS = {"row": "rows", "col": "columns", "block": "blocks", "window": "bands"}


class Run(NamedTuple):
    row: Row
    chip: Chip
    measured: float

    @property
    def family(self) -> str:
        """The runs with which it is scored."""
        if self.row.get("groups"):
            return "grouped"
        element = self.row["in_dtype"].lower()
        return "" if element in FITTED_TYPES else "MX" if is_mx(self.row) else element

    def error(self, fitted: Fitted) -> float:
        return Profile(self.chip, fitted).microseconds / self.measured - 1


def read_rows(path: Path) -> list[Row]:
    reader = csv.reader(io.StringIO(decode(path.read_bytes()), newline=""))
    names = [each.strip() for each in next(reader, [])]
    if missing := [each for each in NEEDED if each not in names]:
        raise ValueError(f"the first line lacks the columns {', '.join(missing)}")
    return [dict(zip_longest(names, map(str.strip, cells), fillvalue="")) for cells in reader]


def number(row: Row, name: str) -> int | None:
    return int(float(row[name])) if row.get(name) else None


def pair(row: Row, name: str) -> tuple[int, int] | None:
    m, n = number(row, f"{name}_m"), number(row, f"{name}_n")
    return (m, n) if m and n else None


def part_of(row: Row) -> Soc:
    device, cores = canonical_part(row.get("device", "")), number(row, "cores") or 32
    if device in SOCS:
        return SOCS[device]
    parts = [SOCS[each] for each in PARTS["950DT" if "DT" in device.upper() else "950PR"]]
    return next((each for each in parts if each.cube_cores == cores), parts[0])


def tail_split_of(row: Row, cores: int) -> tuple[int, int] | None:
    text, tile = row.get("tail_split", "").lower(), pair(row, "tile")
    if "x" in text:
        cuts_m, cuts_n = map(int, text.split("x"))
        return cuts_m, cuts_n
    if text != "auto":
        return (1, 1) if text else None
    if tile is None:
        return None
    tiles = ceil_div(int(row["m"]), tile[0]) * ceil_div(int(row["n"]), tile[1])
    pieces = cores // (tiles % cores or cores)
    # The squarest cut that fits, with N cut more often.
    side = math.isqrt(pieces)
    return side, side + (side * (side + 1) <= pieces)


def is_mx(row: Row) -> bool:
    return "mx" in OPERANDS[row["in_dtype"].lower()]


def schedule_of(row: Row, soc: Soc) -> "xa.Schedule":
    """What the row leaves empty is left to the compiler."""
    cores = min(number(row, "cores") or soc.cube_cores, soc.cube_cores)
    order = row.get("order", "").lower()
    family, band = order.rstrip("0123456789"), order.lstrip("abcdefghijklmnopqrstuvwxyz")
    if family and family not in ORDERS:
        raise ValueError(f"the order {order!r} is unknown")
    l1_buffers, unit_flag = number(row, "l1_buffers"), number(row, "unit_flag")
    tile, block = pair(row, "tile"), pair(row, "block") if family == "block" else None
    if tile and block:
        block = round_up(block[0], tile[0]), round_up(block[1], tile[1])
    k_l0, k_l1 = number(row, "k_l0"), number(row, "k_l1")
    resident = row.get("resident", "").lower()
    fields: dict[str, Any] = {
        "tile": tile,
        "k_l0": min(k_l0, k_l1) if k_l0 and k_l1 else k_l0,
        "k_l1": k_l1,
        "k_scales": number(row, "scale_k_l1") if is_mx(row) else None,
        "l1_buffers": None if l1_buffers is None else min(max(l1_buffers, 1), MAX_BUFFERS),
        "serial": l1_buffers == 0,
        "l0_buffers": number(row, "l0_buffers"),
        "accumulators": 1 if tile else None,
        "unit_flag": None if unit_flag is None else bool(unit_flag),
        "order": ORDERS.get(family) if block or family != "block" else None,
        "band": int(band) if band and family == "window" else None,
        "block": block,
        "tail_split": None if block else tail_split_of(row, cores),
        "resident": resident or None,
        "through_ub": None if row["in_dtype"].lower() == "w8a8" else False,
        "cores": cores,
    }
    return xa.Schedule(**{name: value for name, value in fields.items() if value is not None})


def kernel_of(row: Row, soc: Soc, schedule: "xa.Schedule") -> KernelFunction:
    element, layout = row["in_dtype"].lower(), row.get("b_layout", "").lower() or "nk"
    return xa.matmul(
        *(int(row[each]) for each in "mkn"),
        **OPERANDS[element],
        out=row.get("out_dtype", "").lower() or (element if element in FITTED_TYPES else "bf16"),
        b_layout=layout,
        # Scales are stored the same way round as their operand.
        b_scales_layout="pairs" if is_mx(row) and layout == "kn" else "rows",
        groups=number(row, "groups"),
        activation=row.get("activation", "").lower() or None,
        soc=soc.name,
        schedule=schedule,
    ).function


def chip_of(row: Row) -> Chip:
    soc = part_of(row)
    schedule = schedule_of(row, soc)
    if (number(row, "k_split") or 1) > 1:
        note(f"{row['id']}: warning: the compiler does not split K, so this kernel has it whole")
    try:
        kernel = kernel_of(row, soc, schedule)
    except xa.CompileError as error:
        note(f"{row['id']}: warning: keeping only the tile and the cores of its schedule: {error}")
        kept = xa.Schedule(tile=schedule.tile, through_ub=schedule.through_ub, cores=schedule.cores)
        kernel = kernel_of(row, soc, kept)
    groups = number(row, "groups")
    return Chip(record(kernel, {"counts": int(row["m"]) // groups} if groups else {}))


def reason_to_skip(row: Row) -> str | None:
    if row["in_dtype"].lower() not in OPERANDS:
        return f"in_dtype is {row['in_dtype']!r}, not {alternatives(OPERANDS)}"
    if row.get("out_path", "").lower() not in ("gm", ""):
        return f"out_path is {row['out_path']!r}, not gm"
    return None


def measured_time(row: Row) -> float | None:
    try:
        time = float(row.get("total_us", ""))
    except ValueError:
        return None
    return time if 0 < time < math.inf else None


def summary(runs: Sequence[Run], errors: Sequence[float]) -> str:
    worst, run = max(zip(map(abs, errors), runs, strict=True), key=lambda each: each[0])
    usual = f"mean error {np.abs(errors).mean():.1%}, median {np.median(np.abs(errors)):.1%}"
    return f"{len(runs)} runs, {usual}, worst {worst:.1%} ({run.row['id']})"


def fit(runs: Sequence[Run]) -> Fitted:
    """Least absolute error, by reweighted Gauss-Newton steps on the constants' logarithms.

    It starts from rough values, so that runs which are left out have no say.
    """
    start = np.log(Fitted(1000, 30, 100, 200, 100, 1000))

    def errors(point: Any) -> Any:
        return np.array([each.error(Fitted(*np.exp(point).tolist())) for each in runs])

    point, size = start, len(start)
    for _ in range(8):
        here = errors(point)
        slopes = np.array([(errors(point + 0.1 * each) - here) / 0.1 for each in np.eye(size)]).T
        weights = 1 / np.sqrt(np.abs(here) + 0.01)
        # The pull to the start holds a constant that no run depends on.
        system = np.vstack([slopes * weights[:, None], 0.1 * np.eye(size)])
        target = np.concatenate([-here * weights, 0.1 * (start - point)])
        point = point + np.linalg.lstsq(system, target)[0].clip(-0.5, 0.5)
    return Fitted(*(float(f"{each:.2g}") for each in np.exp(point)))


def cross_validate(runs: Sequence[Run]) -> None:
    fitted = fit(runs)
    note(f"{fitted}: {summary(runs, [each.error(fitted) for each in runs])}")
    errors: dict[int, float] = {}
    sources = [each.row.get("source", "") for each in runs]
    for source in dict.fromkeys(sources):
        if others := [run for run, each in zip(runs, sources, strict=True) if each != source]:
            fitted = fit(others)
            errors |= {i: runs[i].error(fitted) for i, each in enumerate(sources) if each == source}
    for index, error in errors.items():
        note(f"{runs[index].row['id']:32} left out, error {error:+7.1%}")
    if errors:
        held_out = summary([runs[each] for each in errors], [*errors.values()])
        note(f"each of {len(set(sources))} sources, with constants from the others: {held_out}")


def note(text: str) -> None:
    print(text, file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE.csv", type=Path)
    parser.add_argument("--fit", action="store_true", help="fit the constants, and cross-validate")
    options = parser.parse_args()
    try:
        rows = read_rows(options.file)
    except (OSError, ValueError, csv.Error) as error:
        note(f"{options.file}: error: {error}")
        return 1
    runs: list[Run] = []
    status = 0
    for row in rows:
        if not any(row.values()):
            continue
        if reason := reason_to_skip(row):
            note(f"{row['id']}: skipped: {reason}")
            continue
        try:
            chip = chip_of(row)
        except (ValueError, OverflowError, xa.CompileError) as error:
            note(f"{row['id']}: error: {error}")
            status = 1
            continue
        print(f"{row['id']} {Profile(chip).microseconds:.3f}", flush=True)
        if measured := measured_time(row):
            runs.append(Run(row, chip, measured))
    for run in runs:
        name, grade = run.row["id"], run.row.get("grade", "")
        note(
            f"{name:32} {grade:1} measured {run.measured:12.2f} us, error {run.error(FITTED):+7.1%}"
        )
    graded = [each for each in runs if each.row.get("grade", "") in SCORED_GRADES]
    for family in sorted({each.family for each in graded}, reverse=True):
        scored = [each for each in graded if each.family == family]
        errors = [each.error(FITTED) for each in scored]
        note(f"{family and family + ', '}grades A and B: {summary(scored, errors)}")
        if options.fit and not family:
            cross_validate(scored)
    return status


if __name__ == "__main__":
    logging.getLogger("xdsl_ascend").setLevel(logging.ERROR)  # Remarks would bury the errors.
    sys.exit(main())
