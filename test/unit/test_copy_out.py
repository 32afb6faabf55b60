"""The copy out of L0C puts each element where its formula says, and touches nothing else."""

from itertools import product

import numpy as np
import pytest
from legal_kernels_bench import Bench

from xdsl_ascend import pack_config
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import Space
from xdsl_ascend.dialect.target.instructions.copy_out import CopyL0c, DualDst
from xdsl_ascend.dialect.target.instructions.copy_out_settings import (
    SetL0cCopyChannelPara,
    SetL0cCopyConfig,
    SetL0cCopyNzPara,
    SetPrequant,
)
from xdsl_ascend.dialect.target.operands import Pointer
from xdsl_ascend.dialect.target.quant import QuantMode

GM, L1, UB = Space.GM, Space.L1, Space.UB
START, PITCH, NEXT_MATRIX = 3, 48, 5
"""In rows of L0C. The copies begin inside a tile, and their matrices share rows."""
ROWS = np.random.default_rng(0).integers(-4, 4, (4096, 16), np.int32)
RESULTS = {
    Element.INT32: ("NoQuant", np.int32),
    Element.F16: ("VDEQF16", np.float16),
    Element.INT8: ("VREQ8", np.int8),
    Element.INT4: ("VREQ4", None),
}
SCALES = np.random.default_rng(1).choice([1, 2], 128)
"""Whole numbers, so that the results need no rounding."""


def run(space, result, m, n, dst_stride, *settings, **operands):
    bench = Bench()
    bench.put(Space.L0C, ROWS)
    bench.put(Space.FB, pack_config(SCALES.astype(np.float32)), 256)
    copy = CopyL0c(
        dst=Pointer(space, result),
        src=Pointer(Space.L0C, Element.INT32),
        n_size=n,
        m_size=m,
        dst_stride=dst_stride,
        src_stride=PITCH,
        quant_pre_mode=QuantMode[RESULTS[result][0]],
        **operands,
    )
    return bench.run(SetL0cCopyConfig(quant_pre_addr=2), *settings, (copy, 0, 64 * START))


def expect(bench, memory, result, e, b, m, n, row_step=1):
    value = int(ROWS[START + b * NEXT_MATRIX + n // 16 * PITCH + m * row_step, n % 16])
    value *= 1 if result is Element.INT32 else int(SCALES[n])
    if result is Element.INT4:
        shift, held = 4 * (e % 2), int(bench.expected[memory][e // 2])
        bench.expected[memory][e // 2] = held & ~(15 << shift) | (value & 15) << shift
    else:
        data = RESULTS[result][1](value).tobytes()
        bench.write(memory, e * len(data), data)


def batch(matrices, stride):
    return SetL0cCopyNzPara(
        matrix_num=matrices, src_nz_matrix_stride=NEXT_MATRIX, dst_matrix_stride=stride
    )


@pytest.mark.parametrize("result", RESULTS)
@pytest.mark.parametrize("m, n", [(1, 2), (5, 16), (3, 38)])
@pytest.mark.parametrize("dst_stride, matrix_stride", [(40, 300), (200, 42)])
def test_nd(result, m, n, dst_stride, matrix_stride):
    bench = run(GM, result, m, n, dst_stride, batch(3, matrix_stride), enable_nz2nd=True)
    for b, i, j in product(range(3), range(m), range(n)):
        expect(bench, GM, result, b * matrix_stride + i * dst_stride + j, b, i, j)
    bench.check()


@pytest.mark.parametrize("result", RESULTS)
@pytest.mark.parametrize("m, n", [(2, 1), (6, 16), (10, 37)])
@pytest.mark.parametrize("row_step", [1, 3])
def test_dn(result, m, n, row_step):
    settings = batch(2, 500), SetL0cCopyChannelPara(src_nz_fractal_stride=row_step)
    bench = run(GM, result, m, n, 12, *settings, enable_nz2dn=True)
    for b, i, j in product(range(2), range(m), range(n)):
        expect(bench, GM, result, b * 500 + j * 12 + i, b, i, j, row_step)
    bench.check()


@pytest.mark.parametrize("space", [GM, L1, UB])
@pytest.mark.parametrize(
    "result, width, n",
    [
        (Element.INT32, 16, 48),
        (Element.F16, 16, 48),
        (Element.INT8, 32, 16),
        (Element.INT8, 32, 64),
        (Element.INT8, 32, 80),
        (Element.INT4, 64, 128),
    ],
)
def test_nz_ignores_the_batch(space, result, width, n):
    bench = run(space, result, 5, n, 7 * width, batch(3, 1000))
    for i, j in product(range(5), range(n)):
        group = j // width
        e = group * 7 * width + i * min(width, n - group * width) + j % width
        expect(bench, space, result, e, 0, i, j)
    bench.check()


def test_a_short_last_group_needs_no_room_for_a_whole_one():
    bench = run(GM, Element.INT8, 5, 16, 2)
    for i, j in product(range(5), range(16)):
        expect(bench, GM, Element.INT8, 16 * i + j, 0, i, j)
    bench.check()


@pytest.mark.parametrize("split", [DualDst.DUAL_DST_SPLIT_M, DualDst.DUAL_DST_SPLIT_N])
@pytest.mark.parametrize("is_nd", [False, True])
def test_both_ubs(split, is_nd):
    operands = {"dual_dst_ctrl": split, "enable_nz2nd": is_nd}
    bench = run(UB, Element.INT32, 6, 96, 104, batch(2, 800), **operands)
    for b, i, j in product(range(2 if is_nd else 1), range(6), range(96)):
        by_rows = split is DualDst.DUAL_DST_SPLIT_M
        core, row, column = (i // 3, i % 3, j) if by_rows else (j // 48, i, j % 48)
        e = b * 800 + row * 104 + column if is_nd else column // 16 * 104 + row * 16 + column % 16
        expect(bench, (UB, 1) if core else UB, Element.INT32, e, b, i, j)
    bench.check()


@pytest.mark.parametrize("n", [8, 16, 40])
def test_channel_split(n):
    bench, values = Bench(), ROWS.astype(np.float32)
    bench.put(Space.L0C, values)
    pointers = {"dst": Pointer(GM, Element.F32), "src": Pointer(Space.L0C, Element.F32)}
    sizes = {"n_size": n, "m_size": 5, "dst_stride": 56, "src_stride": PITCH}
    bench.run(CopyL0c(**pointers, **sizes, enable_channel_split=True))
    for i, j in product(range(5), range(n)):
        e = j // 8 * 56 + i * 8 + j % 8
        bench.write(GM, 4 * e, values[j // 16 * PITCH + i, j % 16].tobytes())
    bench.check()


@pytest.mark.parametrize("matrices, m, n", [(0, 4, 20), (1, 0, 20), (1, 4, 0)])
def test_an_empty_copy_does_nothing(matrices, m, n):
    run(GM, Element.INT8, m, n, 32, batch(matrices, 0), enable_nz2nd=True).check()


def test_each_copy_uses_the_scale_before_it():
    bench = Bench()
    bench.put(Space.L0C, ROWS)
    pointers = {"dst": Pointer(GM, Element.INT8), "src": Pointer(Space.L0C, Element.INT32)}
    sizes = {"n_size": 16, "m_size": 2, "dst_stride": 64, "src_stride": 16}
    copy = CopyL0c(**pointers, **sizes, quant_pre_mode=QuantMode.REQ8)
    bench.run(SetPrequant(scale=2.0), copy, SetPrequant(scale=3.0, offset=-5), (copy, 32, 0))
    bench.write(GM, 0, np.concatenate([2 * ROWS[:2], 3 * ROWS[:2] - 5]).astype(np.int8).tobytes())
    bench.check()
