"""Each load moves the bytes that its formula names, and no others."""

from itertools import product

import ml_dtypes
import numpy as np
import pytest
from legal_kernels_bench import Bench
from legal_kernels_plan import cd, up

from xdsl_ascend.dialect import faults
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import Space
from xdsl_ascend.dialect.target.instructions import control, ub_copies
from xdsl_ascend.dialect.target.instructions import loads_to_l0 as l0
from xdsl_ascend.dialect.target.instructions import loads_to_l1 as l1
from xdsl_ascend.dialect.target.operands import Pointer

GM, L1, L0A, L0B, BT, UB = Space.GM, Space.L1, Space.L0A, Space.L0B, Space.BT, Space.UB
UBS = UB, (UB, 1)
OF_SIZE = {1: Element.INT8, 2: Element.F16, 4: Element.F32}
PATTERN = bytes([0x11, 0x22, 0x33, 0x44])
WORD = int.from_bytes(PATTERN, "little")
all_sizes = pytest.mark.parametrize("s", OF_SIZE)


def between(dst, src, s=1):
    return {"dst": Pointer(dst, OF_SIZE[s]), "src": Pointer(src, OF_SIZE[s])}


def loops(*counts):
    return product(*map(range, counts))


@all_sizes
@pytest.mark.parametrize("load", [l1.CopyGm2l1Nd2nz, l1.CopyGm2l1Dn2nz])
@pytest.mark.parametrize("columns", [1, 32, 45])
@pytest.mark.parametrize("row, slab, matrix", [(1, 7, 50), (2, 11, 70), (19, 1, 6), (3, 16, 1)])
def test_to_nz(s, load, columns, row, slab, matrix):
    c0, stored, next_matrix = 32 // s, 203, 10007
    geometry = {"dst_nz_n_stride": row, "dst_nz_c0_stride": slab, "dst_nz_matrix_stride": matrix}
    strides = {"loop1_src_stride": stored, "loop4_src_stride": next_matrix}
    bench = Bench().run(
        l1.SetGm2l1NzPara(matrix_num=3, **geometry),
        (load(**between(L1, GM, s), **strides, n_value=5, d_value=columns), 64, 3),
    )
    for q, r, c in loops(3, 5, up(columns, c0)):
        at = 64 + (q * matrix + r * row + c // c0 * slab) * 32 + c % c0 * s
        inside = r * stored + c * s if load is l1.CopyGm2l1Nd2nz else c * stored + r * s
        if c < columns:
            bench.move(L1, at, GM, 3 + q * next_matrix + inside, s)
        else:
            bench.write(L1, at, bytes(s))
    bench.check()


@pytest.mark.parametrize("matrices, rows, columns", [(0, 3, 5), (1, 0, 5), (1, 3, 0)])
def test_an_empty_load_to_nz_does_nothing(matrices, rows, columns):
    load = l1.CopyGm2l1Nd2nz(**between(L1, GM), loop1_src_stride=8, n_value=rows, d_value=columns)
    Bench().run(l1.SetGm2l1NzPara(matrix_num=matrices, dst_nz_c0_stride=16), load).check()


@pytest.mark.parametrize("src_stride", [0, 1, 7])
def test_bursts(src_stride):
    load = l1.CopyGm2l1(
        **between(L1, GM), n_burst=3, len_burst=2, src_stride=src_stride, dst_stride=5
    )
    bench = Bench().run(load)
    for b in range(3):
        bench.move(L1, 32 * b * 5, GM, 32 * b * src_stride, 64)
    bench.check()


@pytest.mark.parametrize("mode, kept", [(1, 1), (2, 2), (3, 4), (4, 8), (5, 16)])
def test_bursts_that_expand(mode, kept):
    sizes = {"n_burst": 5, "len_burst": 1, "dst_stride": 2}
    load = l1.CopyGm2l1(**between(L1, GM), **sizes, pad_func_mode=l1.ChannelPad(mode))
    bench = Bench().run(l1.SetGm2l1Padding(value=WORD), load)
    for b in range(5):
        bench.write(L1, 64 * b, PATTERN * 8)
        bench.move(L1, 64 * b, GM, kept * b, kept)
    bench.check()


@pytest.mark.parametrize("mode, kept", [(6, 4), (7, 8), (8, 16)])
def test_bursts_that_compact(mode, kept):
    sizes = {"n_burst": 3, "len_burst": 8, "src_stride": 11}
    bench = Bench().run(l1.CopyGm2l1(**between(L1, GM), **sizes, pad_func_mode=l1.ChannelPad(mode)))
    for b, block in loops(3, 8):
        bench.move(L1, (8 * b + block) * kept, GM, 32 * (11 * b + block), kept)
    bench.check()


@all_sizes
@pytest.mark.parametrize("m_step, k_step", [(3, 1), (0, 1), (3, 0)])
def test_fractals_from_gm(s, m_step, k_step):
    steps = {"m_start_position": 2, "m_step": m_step, "k_step": k_step, "dst_stride": 9}
    bench = Bench().run(l1.CopyGm2l1Fractals(**between(L1, GM, s), **steps))
    for _, i in loops(k_step, m_step):
        bench.move(L1, 512 * i, GM, 512 * (2 + i), 512)
    bench.check()


def align(s, bursts, length, dst_stride, **more):
    sizes = {"n_burst": bursts, "len_burst": length, "burst_dst_stride": dst_stride}
    return l1.CopyGm2l1Align(**between(L1, GM, s), **sizes, burst_src_stride=101, **more)


@all_sizes
@pytest.mark.parametrize("selects", [False, True])
@pytest.mark.parametrize("left, right", [(0, 0), (3, 0), (0, 8), (8, 5)])
@pytest.mark.parametrize("length", [4, 32, 44])
def test_aligned_bursts_are_padded(s, selects, left, right, length):
    margins = {"left_padding_count": left, "right_padding_count": right}
    load = align(s, 3, length, 160, **margins, data_select_bit=selects)
    bench = Bench().run(l1.SetGm2l1Pad(pad_val=WORD), load)
    for b in range(3):
        first = bench.before[GM][101 * b :][:s].tobytes()
        pad = PATTERN[:s] if selects or left or right else first
        bench.write(L1, 160 * b, pad * (up(length + (left + right) * s, 32) // s))
        bench.move(L1, 160 * b + left * s, GM, 101 * b, length)
    bench.check()


@all_sizes
@pytest.mark.parametrize("dst_stride", [12, 64])
@pytest.mark.parametrize("inner, outer", [(1, 1), (2, 3), (1, 2), (3, 1), (0, 2)])
def test_aligned_bursts_in_loops(s, dst_stride, inner, outer):
    bench = Bench().run(
        l1.SetGm2l1Pad(pad_val=WORD),
        l1.SetGm2l1LoopSize(loop1_size=inner, loop2_size=outer),
        l1.SetGm2l1Loop1Stride(src_stride=500, dst_stride=224),
        l1.SetGm2l1Loop2Stride(src_stride=3001, dst_stride=1024),
        align(s, 3, 12, dst_stride, data_select_bit=True),
        l1.SetGm2l1LoopSize(),
    )
    for y, x in loops(outer, inner):
        at = 1024 * y + 224 * x
        for block in (0, 32) if dst_stride == 12 else (0, 64, 128):
            bench.write(L1, at + block, PATTERN[:s] * (32 // s))
        for b in range(3):
            bench.move(L1, at + b * dst_stride, GM, 3001 * y + 500 * x + 101 * b, 12)
    bench.check()


def test_compact_bursts_have_no_known_first_element_to_pad_with():
    bench = Bench().run(align(2, 3, 12, 12))
    for b in range(3):
        bench.move(L1, 12 * b, GM, 101 * b, 12)
    bench.spoil(L1, 36, 64)
    bench.check()


@pytest.mark.parametrize("gap", [0, 3])
def test_fill(gap):
    fill = l1.FillL1(dst=Pointer(L1, Element.UINT32), value=WORD, repeat=4, blk_num=2, dst_gap=gap)
    bench = Bench().run((fill, 96))
    for t in range(4):
        bench.write(L1, 96 + 32 * t * (2 + gap), PATTERN * 16)
    bench.check()


def window(*values):
    names = "m_start_position k_start_position m_step k_step src_stride dst_stride"
    return dict(zip(names.split(), values, strict=True))


@all_sizes
@pytest.mark.parametrize("load, space", [(l0.CopyL12l0a, L0A), (l0.CopyL12l0b, L0B)])
def test_window(s, load, space):
    bench = Bench().run((load(**between(space, L1, s), **window(1, 2, 3, 4, 7, 5)), 512, 32))
    for j, i in loops(4, 3):
        bench.move(space, 512 + 512 * (5 * j + i), L1, 32 + 512 * ((2 + j) * 7 + 1 + i), 512)
    bench.check()


@all_sizes
@pytest.mark.parametrize(
    "load, space", [(l0.CopyL12l0aTranspose, L0A), (l0.CopyL12l0bTranspose, L0B)]
)
@pytest.mark.parametrize("m_step, k_step", [(4, 2), (2, 4), (0, 2)])
def test_transposed_window(s, load, space, m_step, k_step):
    bench = Bench().run(load(**between(space, L1, s), **window(1, 3, m_step, k_step, 7, 9)))
    c0, start = 32 // s, 512 * (3 * 7 + 1)
    for r, c in loops(16 * m_step, c0 * k_step):
        at = 512 * (r // c0) * 9 + 32 * c + r % c0 * s
        bench.move(space, at, L1, start + 512 * (c // c0) * 7 + 32 * r + c % c0 * s, s)
    bench.check()


@all_sizes
@pytest.mark.parametrize("dst_gap, dst_frac_gap, src_frac_gap", [(1, 0, 0), (0, 4, 2), (5, 2, 6)])
def test_transposed_squares(s, dst_gap, dst_frac_gap, src_frac_gap):
    gaps = {"dst_gap": dst_gap, "dst_frac_gap": dst_frac_gap, "src_frac_gap": src_frac_gap}
    load = l0.CopyL12l0bTrans(**between(L0B, L1, s), index_id=2, repeat=3, src_stride=5, **gaps)
    bench, c0 = Bench().run(load), 32 // s
    for t, r, c in loops(3, max(16, c0), max(16, c0)):
        to = t * (dst_gap + 1) + (c // 16 + r // c0) * (dst_frac_gap + 1)
        of = 2 + t * 5 + (r // 16 + c // c0) * (src_frac_gap + 1)
        at = 512 * to + 32 * (c % 16) + r % c0 * s
        bench.move(L0B, at, L1, 512 * of + 32 * (r % 16) + c % c0 * s, s)
    bench.check()


@pytest.mark.parametrize("element", [Element.INT16, Element.UINT16])
def test_squares_of_16_bit_integers_have_no_overload(element):
    pointers = {"dst": Pointer(L0B, element), "src": Pointer(L1, element)}
    load = l0.CopyL12l0bTrans(**pointers, repeat=1, src_stride=1)
    assert {problem.kind for problem in load.problems()} == {faults.WRONG_TYPE}


@pytest.mark.parametrize(
    "s, a_window, a_offset, b_pitch, b_window, b_offset",
    [
        (1, (0, 0, 2, 3, 2, 2), 1701, 96, (0, 0, 6, 2, 6, 4), 1073),
        (2, (0, 0, 2, 5, 2, 2), 2730, 80, (0, 0, 5, 3, 5, 3), 2594),
        (4, (0, 0, 2, 9, 2, 2), 4788, 80, (0, 0, 5, 6, 5, 3), 4132),
    ],
)
def test_known_offsets_at_30_by_70_by_40(s, a_window, a_offset, b_pitch, b_window, b_offset):
    def stage(rows, columns, pitch):
        sizes = {"loop1_src_stride": columns * s, "n_value": rows, "d_value": columns}
        load = l1.CopyGm2l1Nd2nz(**between(L1, GM, s), **sizes)
        return l1.SetGm2l1NzPara(dst_nz_c0_stride=pitch), load

    bench = Bench().run(
        *stage(30, 70, 32),
        l0.CopyL12l0a(**between(L0A, L1, s), **window(*a_window)),
        *stage(70, 40, b_pitch),
        l0.CopyL12l0bTranspose(**between(L0B, L1, s), **window(*b_window)),
    )
    items = bench.before[GM].reshape(-1, s)
    assert (bench.after[L0A][a_offset:][:s] == items[21 * 70 + 37]).all()
    assert (bench.after[L0B][b_offset:][:s] == items[17 * 40 + 33]).all()


@pytest.mark.parametrize(
    "element, dtype, converts",
    [
        (Element.INT32, np.int32, 0),
        (Element.F32, np.float32, 0),
        (Element.BF16, ml_dtypes.bfloat16, 0),
        (Element.F16, np.float16, 1),
        (Element.F16, np.float16, 0),
    ],
)
def test_bias_bursts(element, dtype, converts):
    bench, s = Bench(), np.dtype(dtype).itemsize
    values = (np.random.default_rng(0).normal(size=400) * 1000).astype(dtype)
    bench.put(L1, values)
    sizes = {"n_burst": 3, "len_burst": 2, "source_gap": 3, "dst_gap": 4}
    pointers = {"dst": Pointer(BT, element), "src": Pointer(L1, element)}
    bench.run((l0.CopyL12bt(**pointers, **sizes, conv_control=converts), 128, 0))
    widens = converts or element is Element.BF16
    for b, e in loops(3, 64 // s):
        at, value = 128 + 32 * b * (8 // s + 4) + 4 * e, values[32 * b * 5 // s + e]
        bench.write(BT, at, (np.float32(value) if widens else value).tobytes())
        if s == 2 and not widens:
            bench.spoil(BT, at + 2, at + 4)
    bench.check()


@pytest.mark.parametrize("area, at, length", [(Space.FB, 256, 4), (Space.FB_RELU, 64, 3)])
def test_tables(area, at, length):
    bench = Bench().run((l0.CopyL12fb(**between(area, L1), len_burst=length), at, 32))
    bench.move(area, at, L1, 32, 64 * length)
    bench.check()


@pytest.mark.parametrize("core", [0, 1])
@pytest.mark.parametrize("copy", [ub_copies.CopyL12ub, ub_copies.CopyUb2l1, ub_copies.CopyUb2ub])
def test_blocks_to_and_from_ub(copy, core):
    sizes = {"burst_count": 3, "burst_len": 2, "src_gap": 1, "dst_gap": 4}
    if copy is ub_copies.CopyL12ub:
        dst, src = UBS[core], L1
        bench = Bench().run((copy(**between(UB, L1), **sizes, sub_blockid=core), 1024, 32))
    else:
        space = L1 if copy is ub_copies.CopyUb2l1 else UB
        dst, src = L1 if space is L1 else UBS[core], UBS[core]
        bench = Bench().run((copy(**between(space, UB), **sizes), 1024, 32), vector_core=core)
    for b in range(3):
        bench.move(dst, 1024 + 32 * b * 6, src, 32 + 32 * b * 3, 64)
    bench.check()


@pytest.mark.parametrize("copy", [ub_copies.CopyGm2ub, ub_copies.CopyGm2ubAlign])
@pytest.mark.parametrize("length, stride", [(38, 38), (38, 96), (32, 32), (64, 96)])
def test_bytes_into_ub(copy, length, stride):
    sizes = {"burst_count": 3, "burst_len": length, "src_stride": 77, "dst_stride": stride}
    bench = Bench().run((copy(**between(UB, GM, 2), **sizes), 0, 5), vector_core=1)
    for b in range(3):
        bench.move(UBS[1], b * stride, GM, 5 + 77 * b, length)
        end = b * stride + length
        if copy is ub_copies.CopyGm2ubAlign and stride != length:
            for at in range(end, 32 * cd(end, 32), 2):
                bench.move(UBS[1], at, GM, 5 + 77 * b, 2)
        elif stride != length or b == 2:
            bench.spoil(UBS[1], end, 32 * cd(end, 32))
    bench.check()


@pytest.mark.parametrize("copy", [ub_copies.CopyUb2gm, ub_copies.CopyUb2gmAlign])
@pytest.mark.parametrize("stride", [38, 96])
def test_bytes_out_of_ub(copy, stride):
    sizes = {"burst_count": 3, "burst_len": 38, "src_stride": stride, "dst_stride": 77}
    bench = Bench().run((copy(**between(GM, UB, 2), **sizes), 5, 0), vector_core=0)
    for b in range(3):
        bench.move(GM, 5 + 77 * b, UB, b * stride, 38)
    bench.check()


@pytest.mark.parametrize("length", [1, 2, 5])
def test_atomic_add_out_of_ub(length):
    bench, values = Bench(), np.arange(64, dtype=np.float32)
    bench.put(UB, values)
    bench.put(GM, 100 * values)
    sizes = {"burst_count": 3, "burst_len": 4 * length, "src_stride": 32, "dst_stride": 40}
    copy = ub_copies.CopyUb2gmAlign(**between(GM, UB, 4), **sizes)
    bench.run(control.SetAtomicAddFloat(), copy, control.DisableDmaAtomic(), vector_core=0)
    for b, e in loops(3, length):
        bench.write(GM, 40 * b + 4 * e, np.float32(100 * (10 * b + e) + 8 * b + e).tobytes())
    bench.check()
