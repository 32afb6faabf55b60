"""Rows for the commands, each as a whole process. Their files are in the current folder."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

import xdsl_ascend as xa

from .measure import running, script
from .programs import filled, fresh_scale, matrix, pipelined_by_hand, rng, w8a8_linalg

_SIZES = (128, 1024)
_RUN_ON_FILES = ("w8a8.mlir", "-i", "x.bin", "w.bin", "-o", "ir.bin")


def _write_program(size):
    Path("w8a8.mlir").write_text(w8a8_linalg(size))


def _write_data(size):
    for name in ("x.bin", "w.bin"):
        matrix("i8", size, size).tofile(name)


def _command(name, size, *words):
    def write():
        _write_program(size)
        if "-i" in words:
            _write_data(size)

    return running(script(name), *words, before=write)


def compile_command(timer, peers):
    for size, target in zip(_SIZES, (None, 1), strict=True):
        ours = _command("ascend-compile", size, "w8a8.mlir", "-o", "w8a8.asc")
        work = f"`ascend-compile`, W8A8 {size}^3"
        yield timer.row(work, ours, "cannbot-dsl", peers.cannbot(size), target)


def opt_command(timer, peers):
    for size in _SIZES:
        ours = _command("ascend-opt", size, "w8a8.mlir", "-p", "ascend-lower")
        work = f"`ascend-opt -p ascend-lower`, W8A8 {size}^3"
        yield timer.row(work, ours, "cannbot-dsl", peers.cannbot(size))
    Path("pipelined.mlir").write_text(text := pipelined_by_hand(100))
    ours = running(script("ascend-opt"), "pipelined.mlir", "-p", "ascend-verify")
    yield timer.row(f"`ascend-opt -p ascend-verify`, {len(text.splitlines()):,} lines", ours)


def run_command(timer, peers):
    for how, size, words, target in (
        ("FILE.mlir -i .. -o ..", 128, _RUN_ON_FILES, None),
        ("FILE.mlir -i .. -o ..", 1024, _RUN_ON_FILES, 5),
        ("FILE.mlir", 1024, ("w8a8.mlir",), 5),
        ("FILE.mlir --profile", 8192, ("w8a8.mlir", "--profile"), None),
    ):
        ours = _command("ascend-run", size, *words)
        work = f"`ascend-run {how}`, W8A8 {size}^3"
        yield timer.row(work, ours, "one ptoas compile", peers.ptoas(size), target)


def _write_both_forms(size):
    _write_program(size)
    kernel = xa.compile(Path("w8a8.mlir"))
    Path("w8a8.asc").write_text(kernel.source + filled("main.inc", size=size))


def asc_command(timer, _peers):
    run = script("ascend-run")
    for size, target in zip(_SIZES, (None, 2), strict=True):
        _write_both_forms(size)
        ours = running(run, "w8a8.asc", before=partial(_write_data, size))
        work = f"`ascend-run FILE.asc`, unchanged, W8A8 {size}^3"
        row = timer.row(work, ours, "the IR route", running(run, *_RUN_ON_FILES), target)
        if Path("asc.bin").read_bytes() != Path("ir.bin").read_bytes():
            sys.exit("the .asc route and the IR route disagree")
        yield row
    edited = running(run, "w8a8.asc", before=partial(_write_both_forms, 1024))
    work = "`ascend-run FILE.asc`, edited and so built again, W8A8 1024^3"
    yield timer.row(work, edited, "unchanged", running(run, "w8a8.asc"))


def check_command(timer, _peers):
    for size in _SIZES:
        ours = _command("ascend-check", size, "w8a8.mlir")
        theirs = running(script("ascend-run"), "w8a8.mlir")
        yield timer.row(f"`ascend-check`, W8A8 {size}^3", ours, "`ascend-run`", theirs)


def quant_command(timer, _peers):
    def write_scales():
        np.save("scales.npy", rng.uniform(1e-4, 1e-2, 14336).astype(np.float32))

    quant = script("ascend-quant")
    numpy = "Python loading NumPy", running(sys.executable, "-c", "import numpy")
    yield timer.row("`ascend-quant pack`", running(quant, "pack", fresh_scale()), *numpy)
    ours = running(quant, "table", "scales.npy", "-o", "words.npy", before=write_scales)
    yield timer.row("`ascend-quant table`, 14,336 scales", ours, *numpy)
