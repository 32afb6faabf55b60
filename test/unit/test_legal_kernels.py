"""Seeded kernels give the same bytes in plain NumPy, in the interpreter and as emitted source."""

from functools import cache

import numpy as np
import pytest
from legal_kernels import LegalKernel, legal_kernel
from legal_kernels_plan import ATOMICS, CONVERSIONS, FLOAT_PAIRS, RELUS, SCALE_SOURCES
from legal_kernels_writer import Writer

import xdsl_ascend as xa
from xdsl_ascend.dialect.target.quant import QuantMode

SEEDS = range(400)
EMITTED = [(0, "integer"), (54, "integer"), (271, "integer"), (20, "integer")]
EMITTED += [(54, "typed"), (258, "typed"), (33, "typed")]

case_of = cache(legal_kernel)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_interpreter_agrees_with_numpy(seed):
    case = case_of(seed)
    kernel = xa.compile(case.text, werror=True)
    assert case.matches(case.run(kernel)), case.plan


@pytest.mark.parametrize("seed, api", EMITTED)
def test_the_emitted_source_agrees_with_numpy(seed, api):
    case = case_of(seed)
    assert case.matches(case.run_source(xa.compile(case.text, api=api, werror=True))), case.plan


def test_both_apis_are_sampled_for_every_memory():
    sampled = {(api, case_of(seed).plan.destination) for seed, api in EMITTED}
    assert sampled >= pairs(["integer", "typed"], ["GM", "L1"])
    assert {api for seed, api in EMITTED if case_of(seed).plan.to_ub} == {"integer", "typed"}


def other_copies():
    """The copies that no product needs. The operands of each differ, so that a swap shows."""
    out = Writer()
    l1, ub = out.buffer("l1", "l1", "i8", 8192), out.buffer("ub", "ub", "i8", 12288)

    def step(line):
        out.line(f"ascend.{line}")
        out.op("sync_pipe", "ALL")

    out.op("init")
    with out.region(f"scf.if {out.value('ascend.is_aic')}"):
        step("fill_l1 %l1, value = 0x01020304, blk_num = 256")
        step("fill_l1 %l1[32], value = 0x15161718, repeat = 2, blk_num = 3, dst_gap = 4")
        step("copy_gm2l1 %l1[512], %in, n_burst = 2, len_burst = 3, src_stride = 5, dst_stride = 4")
        step("set_gm2l1_padding value = 0x21222324")
        step(
            "copy_gm2l1 %l1[1024], %in, n_burst = 3, len_burst = 1, dst_stride = 2,"
            " pad_func_mode = EXPAND_8B"
        )
        step("copy_gm2l1_fractals %l1[1536], %in, m_start_position = 3, m_step = 2")
        step("set_gm2l1_pad pad_val = 0x31")
        bursts = "n_burst = 2, len_burst = 20, burst_src_stride = 23, burst_dst_stride = 64"
        margins = "left_padding_count = 3, right_padding_count = 11"
        step(f"copy_gm2l1_align %l1[2560], %in, {bursts}, {margins}")
        step("set_gm2l1_loop_size loop1_size = 2, loop2_size = 3")
        step("set_gm2l1_loop1_stride src_stride = 96, dst_stride = 128")
        step("set_gm2l1_loop2_stride src_stride = 320, dst_stride = 256")
        step(f"copy_gm2l1_align %l1[3072], %in, {bursts}, data_select_bit = true")
        step("set_gm2l1_loop_size")
        step("sync_intra_arrive MTE2, 18")
        step("sync_block_wait MTE1, 0")
        gaps = "burst_count = 2, burst_len = 100, src_gap = 3, dst_gap = 4"
        step(f"copy_l12ub {ub}, {l1}, sub_blockid = 1, {gaps}")
        step("sync_block_arrive MTE1, 1")
    with out.region(f"scf.if {out.value('ascend.is_aiv')}"):
        is_second = out.arith("cmpi eq,", out.value("ascend.get_sub_block_id"), 1)
        step("copy_gm2ub %ub, %in, burst_len = 12288")
        gaps = "burst_count = 2, burst_len = 3, src_gap = 5, dst_gap = 4"
        with out.region(f"scf.if {is_second}"):
            strides = "burst_count = 3, burst_len = 64, src_stride = 160, dst_stride = 96"
            step(f"copy_gm2ub %ub[8192], %in, {strides}")
            step(f"copy_gm2ub_align %ub[9216], %in, {strides}")
            step(f"copy_ub2ub %ub[10240], %ub, {gaps}")
            step("sync_intra_wait MTE3, 2")
            step(f"copy_ub2l1 %l1[4096], %ub, {gaps}")
        step("sync_block_arrive MTE3, 0")
        step("sync_block_wait MTE3, 1")
        with out.region(f"scf.if {is_second}"):
            step("copy_ub2gm %out, %ub, burst_len = 11264")
            step(f"copy_ub2gm %out[11264], %ub[512], {strides}")
            step(f"copy_ub2gm_align %out[11776], %ub[512], {strides}")
    return out.kernel(["%in: memref<12288xi8>", "%out: memref<12288xi8>"], "mix")


@pytest.mark.parametrize("api", ["integer", "typed"])
def test_the_other_copies_are_emitted_as_they_are_interpreted(api):
    arguments = tuple(np.random.default_rng(0).integers(-128, 128, (2, 12288), np.int8))
    case = LegalKernel(other_copies(), arguments, arguments[-1], None, False)
    kernel = xa.compile(case.text, api=api, werror=True)
    interpreted = case.run(kernel)
    assert not case.matches(interpreted)
    assert (case.run_source(kernel) == interpreted).all()


def test_the_integer_api_refuses_just_the_calls_that_it_lacks():
    for case in map(case_of, SEEDS[:60]):
        kernel = xa.compile(case.text)
        if "integer" in case.plan.apis:
            assert "asc_mmad(" in kernel.source
        else:
            with pytest.raises(xa.CompileError, match="--api typed"):
                _ = kernel.source


def drawn(*names, seeds=SEEDS):
    rows = {tuple(getattr(case_of(seed).plan, name) for name in names) for seed in seeds}
    return rows if len(names) > 1 else {each for (each,) in rows}


def pairs(firsts, seconds):
    return {(first, second) for first in firsts for second in seconds}


def test_the_seeds_cover_the_arithmetic():
    assert drawn("a_type", "b_type") == {("i8", "i8"), *FLOAT_PAIRS}
    assert len(FLOAT_PAIRS) == 8
    assert drawn("accumulator", "mode", "result") == set(CONVERSIONS)
    assert drawn("mode") == set(QuantMode.__members__)
    assert drawn("relu", "per_column") == pairs(RELUS, [False, True])
    assert drawn("bias") == {None, "i32", "f32", "f16", "bf16"}
    assert max(drawn("bias_address")) > 0
    assert drawn("hf32") == {None, "NEAREST_EVEN", "NEAREST_AWAY"}
    assert drawn("hif8_mode") == {False, True}
    assert drawn("scale_source") == {None, *SCALE_SOURCES}
    overflowing = [seed for seed in SEEDS if case_of(seed).overflows]
    assert drawn("saturate", seeds=overflowing) == {False, True}


def test_the_seeds_cover_the_schedules():
    assert drawn("a_route", "c0") == pairs("PTD", [8, 16, 32])
    assert drawn("b_route", "c0") == pairs([*"PTD", "trans"], [8, 16, 32])
    assert drawn("gemv", "c0") == pairs([False, True], [8, 16, 32])
    sliced = [seed for seed in SEEDS if case_of(seed).plan.k > 2 * case_of(seed).plan.depth]
    assert len(drawn("buffers", "sync", "unit_flag", seeds=sliced)) == 8
    assert drawn("blocks") == {1, 2, 3}
    for size in "mkn":
        assert 1 in drawn(size)
        assert {each % 16 for each in drawn(size)} == set(range(16))


def test_the_seeds_cover_the_destinations():
    layouts = ["Nz", "ND", "DN"]
    assert drawn("destination", "layout") == {
        *pairs(["GM", "L1", "UB"], layouts),
        *pairs(["split M", "split N"], layouts[:2]),
        ("second product", "Nz"),
    }
    assert drawn("destination", "sub_block") >= pairs(["L1", "UB"], [0, 1])
    assert drawn("layout", "batch") >= pairs(layouts[1:], [1, 2, 3])
    assert drawn("layout", "result") >= pairs(layouts, ["i4", "i8", "f16", "f32"])
    assert drawn("layout", "width") >= pairs(["Nz"], [8, 16, 32, 64])
    assert ("Nz", 32, 48) in drawn("layout", "width", "n")
    assert drawn("atomic", "result") >= pairs([True], ATOMICS)
    assert drawn("shares_output", "blocks") & pairs([True], [2, 3])


def test_the_results_are_varied():
    """A result that is mostly saturated or constant would hide a misplaced element."""
    shares = []
    for case in map(case_of, SEEDS):
        codes = f"u{case.expected.itemsize}"
        after, before = case.expected.view(codes), case.arguments[-1].view(codes)
        if (written := after[after != before]).size >= 64:
            shares.append(np.unique(written, return_counts=True)[1].max() / written.size)
    # A normal ReLU makes half of the elements equal.
    assert np.mean(np.array(shares) < 0.7) > 0.95
