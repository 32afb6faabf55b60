"""Rows for the machine and its arithmetic, through the Python API."""

import operator
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import xdsl_ascend as xa
from xdsl_ascend.dialect.target.quant import QuantMode, Scaling

from .measure import Row, calling, compared, output_of
from .programs import fresh_scale, operands, rng

_FINDS_THE_BENCHMARK = {"PYTHONPATH": str(Path(__file__).parents[2])}
_TINY_TILES = xa.Schedule(tile=(16, 16), k_l0=32, k_l1=32, cores=1)
_SCALE, _OFFSET = np.float32(2**-7), 3


def matmul_kernel(element, m, k, n, schedule=None):
    scale = fresh_scale() if element == "i8" else None
    return xa.matmul(m, k, n, a=element, out=element, scale=scale, schedule=schedule)


def _sizes(shape):
    return " x ".join(map(str, shape))


def _first_call(kernel, draw):
    """A copy of a kernel has recorded nothing yet."""
    return calling(operator.call, lambda: (replace(kernel), *draw()))


def _blas(*shape):
    return calling(np.matmul, partial(operands, "f32", *shape))


def _converting(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def _with_gelu(m, k, n):
    """W8A8 with a scale for each row and each column, and GELU on the vector cores."""
    kernel = xa.matmul(m, k, n, out="f16", scale="column", row_scale=True, activation="gelu")

    def draw():
        scales = (rng.uniform(2**-10, 2**-9, each).astype(np.float32) for each in (n, m))
        return *operands("i8", m, k, n), *scales

    return kernel, draw


def _mxfp8(m, k, n):
    def draw():
        scales = (rng.integers(120, 130, (each, k // 32), np.uint8) for each in (m, n))
        return *operands("e4m3", m, k, n), *scales

    return xa.matmul(m, k, n, a="e4m3", out="bf16", mx=True), draw


def _plain(element, *shape):
    return matmul_kernel(element, *shape), partial(operands, element, *shape)


def kernel(timer, _peers):
    square, ragged = (2048, 2048, 2048), (2047, 2053, 2039)
    for name, shape, build, target in (
        *((e, s, partial(_plain, e), 2) for e in ("i8", "f16", "bf16") for s in (square, ragged)),
        ("W8A8 with GELU", square, _with_gelu, 3),
        ("MXFP8", square, _mxfp8, 3),
    ):
        built, work = build(*shape), f"{name}, {_sizes(shape)}"
        first, again, blas = timer.medians(_first_call(*built), calling(*built), _blas(*shape))
        yield compared(f"A repeated call: {work}", again, "float32 BLAS", blas, target)
        yield compared(f"A first call: {work}", first, "float32 BLAS", blas, 3)
    for element, *shape, target in (
        ("i8", 16, 4096, 14336, 3),
        ("bf16", 1, 4096, 6144, 3),
        ("i8", 128, 128, 128, None),
    ):
        built, work = _plain(element, *shape), f"{element}, {_sizes(shape)}"
        plain = calling(_converting, built[1])
        first, again, blas = timer.medians(_first_call(*built), calling(*built), plain)
        yield compared(f"A repeated call: {work}", again, "convert, then BLAS", blas, target)
        yield compared(f"A first call: {work}", first, "convert, then BLAS", blas)


def scaling(timer, _peers):
    for tiles, schedule, large, small in (
        ("", None, (5120, 2048, 2048), (512, 2048, 2048)),
        (" in 16 x 16 tiles", _TINY_TILES, (640, 256, 256), (64, 256, 256)),
        (" in 16 x 16 tiles", _TINY_TILES, (32, 20480, 64), (32, 2048, 64)),
    ):
        ours, tenth = (
            _first_call(matmul_kernel("i8", *e, schedule), partial(operands, "i8", *e))
            for e in (large, small)
        )
        work = f"Ten times the work in a first call: i8, {_sizes(large)}{tiles}"
        yield timer.row(work, ours, _sizes(small), tenth, 12)


def memory(_timer, _peers):
    for element, *shape in (
        ("i8", 4096, 4096, 4096),
        ("f16", 4096, 4096, 4096),
        ("i8", 16, 4096, 14336),
    ):
        command = (sys.executable, "-m", f"{__package__}.peak_memory", element, *shape)
        sizes = output_of(*command, environment=_FINDS_THE_BENCHMARK)
        constant, peak, arrays = map(float, sizes.split())
        work = f"Peak memory above {constant:.0f} MiB: {element}, {_sizes(shape)}"
        added = peak - constant
        yield Row(
            work, f"{added:.0f} MiB", "the three arrays", f"{arrays:.0f} MiB", added / arrays, 3
        )


def _plain_req8(sums):
    return np.clip(np.rint(sums.astype(np.float32) * _SCALE) + _OFFSET, -128, 127).astype(np.int8)


def _sums(size, dtype):
    return (rng.integers(-20000, 20000, (size, size), np.int32).astype(dtype, copy=False),)


def _quantizing(mode, size, repeats=1):
    scale = np.full(size, _SCALE) if mode.scaling is Scaling.PER_COLUMN else _SCALE
    word, source = xa.pack_config(scale, _OFFSET), mode.conversions[0][0]
    draw = partial(_sums, size, source.dtype_name)
    return calling(lambda sums: xa.quantize(sums, mode.name, word), draw, repeats)


def quantize(timer, _peers):
    formula = "the plain NumPy formula"
    for size, repeats in ((16, 200), (256, 10)):
        ours = _quantizing(QuantMode.REQ8, size, repeats)
        theirs = calling(_plain_req8, partial(_sums, size, np.int32), repeats)
        yield timer.row(f"`quantize`, {size} x {size}, REQ8", ours, formula, theirs)
    plain, *others = timer.medians(
        calling(_plain_req8, partial(_sums, 4096, np.int32)),
        *(_quantizing(mode, 4096) for mode in QuantMode),
    )
    times, work = dict(zip(QuantMode, others, strict=True)), "`quantize`, 4096 x 4096"
    req8 = times[QuantMode.REQ8]
    yield compared(f"{work}, REQ8", req8, formula, plain, 1)
    to_integers = [each for each in QuantMode if not each.conversions[0][1].is_float]
    mode = max(to_integers, key=times.get)
    yield compared(f"{work}, slowest to integers ({mode.name})", times[mode], formula, plain, 1)
    mode = max(QuantMode, key=times.get)
    yield compared(f"{work}, slowest of all ({mode.name})", times[mode], "REQ8", req8, 4)
